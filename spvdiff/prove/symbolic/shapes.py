"""A function's blocks in the order of evaluation, in which each loop is one range."""

from spvdiff.analysis.cfg import Cfg
from spvdiff.prove.values import Doubt, Stop
from spvdiff.spirv.module import Function


class Shape:
    """A function's blocks in the order of evaluation, with the range of each loop.

    A loop that states its merge block has all blocks up to that one, also those that leave.
    """

    def __init__(self, function: Function) -> None:
        if not function.blocks:
            raise Stop(Doubt.NOT_MODELLED, "a call of a function that has no body")
        self.cfg = cfg = Cfg(function)
        position = {label: n for n, label in enumerate(cfg.order)}
        self.ends: dict[int, int] = {}  # for the position of a header, the one after its loop
        for at in reversed(range(len(cfg.order))):
            label = cfg.order[at]
            end = max((position[source] + 1 for source in cfg.predecessors[label]), default=0)
            if cfg.is_loop_header(label):
                end = max(position[cfg.exits[label].merges[0]], at + 1)
            if end > at:
                inner = at + 1
                while inner < end:
                    inner = self.ends.get(inner, inner + 1)
                self.ends[at] = inner
        self.escaping = self._escaping(position) if self.ends else {}

    def defined_in(self, header: int) -> list[int]:
        """The escaping ids of the loop at this position."""
        return [id_ for id_, at in self.escaping.items() if header <= at < self.ends[header]]

    def _escaping(self, position: dict[int, int]) -> dict[int, int]:
        """The ids that a loop defines and that are used after it, with that loop's last block."""
        cfg, ends = self.cfg, list[int]()
        last_within: dict[int, int] = {}
        for at, label in enumerate(cfg.order):
            while ends and ends[-1] <= at:
                ends.pop()
            ends += [self.ends[at]] if at in self.ends else []
            for instruction in (*cfg.phis.get(label, ()), *cfg.code[label]) if ends else ():
                last_within[instruction.result] = ends[-1] - 1
        uses = [(at, i.ids) for at, label in enumerate(cfg.order) for i in cfg.code[label]]
        for phi in (phi for phis in cfg.phis.values() for phi in phis):
            sources = zip(phi.ids[1::2], phi.ids[2::2], strict=True)
            uses += [(position[source], (value,)) for value, source in sources]
        return {
            id_: last_within[id_]
            for at, ids in uses
            for id_ in ids
            if last_within.get(id_, at) < at
        }
