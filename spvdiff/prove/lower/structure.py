"""The order in which a function's blocks are lowered, and the rules of structured control flow."""

from typing import NamedTuple

from spvdiff.analysis.cfg import Cfg
from spvdiff.base.graphs import preorder
from spvdiff.prove.ir.types import Malformed, Obstacle
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Function
from spvdiff.spirv.opcodes import CONDITIONAL_BRANCHES, MERGES


def labels_of(instruction: Instruction) -> tuple[int, ...]:
    """The labels that an instruction defines or jumps to."""
    name = instruction.form.name
    if name in CONDITIONAL_BRANCHES:
        return instruction.ids[1:]
    if name == "OpBranch" or name in MERGES:
        return instruction.ids
    return (instruction.result,) if name == "OpLabel" else ()


class _Construct(NamedTuple):
    opcode: str  # of the header's branch, or that of a loop's merge instruction
    header: int
    merge: int
    continue_target: int = 0


class Structure:
    """A function's blocks in an order in which each loop is one range.

    A loop that states its merge block has all blocks up to that one, also those that leave.
    """

    def __init__(self, function: Function, *, is_structured: bool) -> None:
        self.cfg = cfg = Cfg(function)
        self.order = cfg.order
        self.loop_ends: dict[int, int] = {}  # for each header, the position after its loop
        self.rejoins: dict[int, int] = {}  # for each merge block and continue target, its header
        self._check_blocks(function)
        if is_structured:
            self._find_constructs()
        else:
            self._find_natural_loops()

    def _check_blocks(self, function: Function) -> None:
        cfg = self.cfg
        if len(cfg.order) != len(function.blocks) or cfg.predecessors[cfg.order[0]]:
            raise Malformed("a label that is defined twice, or a branch to the first block")
        if not set(cfg.variables).issubset(function.blocks[0].instructions):
            raise Malformed("a variable outside the first block")
        for label, code in cfg.code.items():
            branch, merge = cfg.branches.get(label), cfg.merges.get(label)
            named = [target for jump in (branch, merge) if jump for target in labels_of(jump)]
            if not code or not all(target in cfg.code for target in named):
                raise Malformed("a block without an end, or a branch to no block")
            if merge and merge.ids[0] in (label, *merge.ids[1:]):
                raise Malformed("a merge block that is its own header, or its continue target")
            if merge and merge.form.unknown:
                raise Obstacle(f"{merge.form.name}, which the grammar does not explain")

    def _find_constructs(self) -> None:
        cfg = self.cfg
        position = {label: n for n, label in enumerate(self.order)}
        enclosing: list[_Construct] = []
        around: dict[int, _Construct | None] = {}  # the innermost that a block is in but not heads
        stacks: dict[int, list[_Construct | None]] = {}
        for label in self.order:
            if enclosing and enclosing[-1].merge == label:
                enclosing.pop()
            around[label] = enclosing[-1] if enclosing else None
            if merge := cfg.merges.get(label):
                is_loop, branch = cfg.is_loop_header(label), cfg.branches[label].form.name
                construct = _Construct(merge.form.name if is_loop else branch, label, *merge.ids)
                end = position[enclosing[-1].merge] if enclosing else len(position)
                is_nested = position[label] < position[construct.merge] < end
                if not is_nested or branch == ("OpSwitch" if is_loop else "OpBranch"):
                    raise Malformed("a merge block that is shared, or lies outside its construct")
                enclosing.append(construct)
                self.rejoins[construct.merge] = label
                if is_loop:
                    self.loop_ends[label] = position[construct.merge]
                    inside = range(position[label], position[construct.merge])
                    if position[construct.continue_target] not in inside:
                        raise Malformed("a continue target outside its loop")
                    if construct.continue_target != label:
                        self.rejoins[construct.continue_target] = label
            stacks[label] = self._ways_out(enclosing)
        reached = preorder(self.order[:1], lambda label: cfg.exits[label].successors)
        for label in reached:
            self._check_branch(label, stacks[label], around, position)

    def _ways_out(self, enclosing: list[_Construct]) -> list[_Construct | None]:
        """The innermost construct, the innermost loop, and the innermost switch within that."""
        switch = None
        for construct in reversed(enclosing):
            if construct.opcode in MERGES:
                return [enclosing[-1], construct, switch]
            if construct.opcode == "OpSwitch" and not switch:
                switch = construct
        return [enclosing[-1] if enclosing else None, None, switch]

    def _check_branch(
        self,
        label: int,
        ways_out: list[_Construct | None],
        around: dict[int, _Construct | None],
        position: dict[int, int],
    ) -> None:
        innermost, loop, _ = ways_out
        exits = {construct.merge for construct in ways_out if construct}
        inside, targets = set(), self.cfg.exits[label].successors
        is_in_continue = loop and position[label] >= position[loop.continue_target]
        if loop and is_in_continue and loop.header not in (loop.continue_target, *targets):
            exits.discard(loop.merge)  # only the last block of a continue construct may leave
        for target in targets:
            if position[target] <= position[label]:
                if not (loop and is_in_continue and target == loop.header):
                    raise Malformed("a branch back that does not end a loop's continue construct")
            elif target not in exits and not (loop and target == loop.continue_target):
                if around[target] is not innermost:
                    raise Malformed("a branch into or out of the middle of a construct")
                inside.add(target)
        is_switch = label in self.cfg.branches and self.cfg.branches[label].form.name == "OpSwitch"
        in_switch = innermost and innermost.opcode == "OpSwitch"  # one way may be the next case
        if label not in self.cfg.merges and (is_switch or (len(inside) > 1 and not in_switch)):
            raise Malformed("a selection without a merge block")

    def _find_natural_loops(self) -> None:
        cfg = self.cfg
        position = {label: n for n, label in enumerate(cfg.order)}
        bodies: dict[int, set[int]] = {}
        for header, sources in cfg.predecessors.items():
            if latches := [source for source in sources if position[source] >= position[header]]:

                def earlier(label: int, start: int = position[header]) -> list[int]:
                    before = cfg.predecessors[label] if position[label] > start else ()
                    return [x for x in before if position[x] > start]

                bodies[header] = {header, *preorder(latches, earlier)}
        placed: dict[int, None] = {}

        def place(labels: list[int]) -> None:
            for label in labels:
                if label not in placed:
                    placed[label] = None
                    if label in bodies:
                        place(sorted(bodies[label], key=position.__getitem__))
                        self.loop_ends[label] = len(placed)

        place(cfg.order)
        self.order = list(placed)
