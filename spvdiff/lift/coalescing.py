"""Turning phis back into variables: a phi shares one with its values if they never overlap.

`s1 = phi(0, s2); s2 = s1 + x` is then `s = 0; s += x`. The two sides are coalesced together, so
that a variable has the same values on each. It only exists on a side that has a phi of it.
"""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from itertools import combinations, product

from spvdiff.align.by_key import bucket
from spvdiff.analysis.cfg import Cfg
from spvdiff.analysis.liveness import Liveness
from spvdiff.lift.leaves import Leaves
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.opcodes import TYPED_ACCESS_CHAINS
from spvdiff.spirv.types import Scalar

_LARGEST_VARIABLE = 24  # values


class PhiVariables:
    """One side's phis, and after `coalesce` their variables."""

    def __init__(self, leaves: Leaves, cfg: Cfg, wanted: Container[Instruction] | None) -> None:
        self.leaves = leaves
        self._cfg = cfg
        every = (phi for phis in cfg.phis.values() for phi in phis)
        self.phis = {phi.result: phi for phi in every if wanted is None or phi in wanted}
        self.liveness = Liveness(cfg)
        self.symbols: dict[int, int] = {}
        self.sharing: dict[int, list[int]] = {}  # each value, with all that share its variable

    def candidates(self) -> Iterator[tuple[int, int]]:
        """Each phi with each of its values that the function computes."""
        for phi in self.phis.values():
            if self.leaves.types[phi.ids[0]] != Scalar("bool"):
                values = sorted(phi.ids[1::2])
                yield from ((phi.result, v) for v in values if v in self.liveness.homes)

    def watch(self, values: set[int]) -> None:
        """Tells the liveness analysis which values to track.

        A place such as `a[i]` is repeated at its uses, so `i` must live until the last one.
        """
        indexes: dict[int, set[int]] = {}
        if values and self.phis:
            blocks = self._cfg.code.values()
            for chain in (i for code in blocks for i in code if i.form.name in TYPED_ACCESS_CHAINS):
                inherited = indexes.get(chain.ids[1], set())
                if used := inherited.union(values.intersection(chain.ids)):
                    indexes[chain.result] = used
        self.liveness.watch(values, indexes)

    def may_merge(self, first: Sequence[int], second: Sequence[int]) -> bool:
        """Whether two groups of values can share one variable on this side."""
        has_phi = [not self.phis.keys().isdisjoint(group) for group in (first, second)]
        if not any(has_phi):
            return True
        module, homes = self.leaves.module, self.liveness.homes
        values = [id_ for id_ in (*first, *second) if id_ in module.definitions]
        if (
            not all(id_ in homes and module.type_of(id_) for id_ in values)
            or len(set(map(module.type_of, values))) > 1
            or any(self.leaves.symbols.is_named(module, id_) for id_ in values)
            or any(id_ in self.leaves.decorations for id_ in values if id_ in self.phis)
        ):
            return False
        pairs = product(first, second) if all(has_phi) else combinations(values, 2)
        return not any(self.liveness.overlap(a, b) for a, b in pairs)

    def may_hoist(self, phi: int, block: int) -> bool:
        """Whether the phi's variable holds nothing that is needed at the end of the block."""
        others = self.sharing.get(phi, ())
        return not any(self.liveness.is_live_at_end(id_, block) for id_ in others)

    @cached_property
    def variables(self) -> dict[int, Instruction]:
        return {variable.result: variable for variable in self._cfg.variables}

    @cached_property
    def accessed(self) -> dict[int, list[int]]:
        """Each value, with the function's variables that it is loaded from or stored to."""
        if not self.variables:
            return {}
        code = [i for code in self._cfg.code.values() for i in code]
        loads = [(i.result, i.ids[1]) for i in code if i.form.name == "OpLoad"]
        stores = [(i.ids[1], i.ids[0]) for i in code if i.form.name == "OpStore"]
        declared = self.leaves.module.declarations  # a constant may be stored to anything
        pairs = (pair for pair in loads + stores if pair[0] not in declared)
        return bucket(pair for pair in pairs if pair[1] in self.variables)


def coalesce(sides: Sequence[PhiVariables]) -> None:
    """Gives each phi its symbol, and finds the values that share it."""
    if not any(side.phis for side in sides):
        return
    groups = {phi: [phi] for side in sides for phi in side.phis}
    candidates = [pair for side in sides for pair in side.candidates()]
    for side in sides:
        side.watch({id_ for pair in candidates for id_ in pair})
    for phi, value in candidates:
        first, second = groups[phi], groups.get(value, [value])
        if first is second or len(first) + len(second) > _LARGEST_VARIABLE:
            continue
        if all(side.may_merge(first, second) for side in sides):
            groups |= dict.fromkeys(merged := first + second, merged)
    for group in {id(group): group for group in groups.values()}.values():
        owners = [side for side in sides if not side.phis.keys().isdisjoint(group)]
        symbol = _symbol(group, owners, sides)
        for side in owners:
            present = [id_ for id_ in group if id_ in side.liveness.homes]
            side.symbols |= dict.fromkeys(present, symbol)
            if len(group) > 1:
                side.sharing |= dict.fromkeys(present, present)


def _symbol(group: list[int], owners: list[PhiVariables], sides: Sequence[PhiVariables]) -> int:
    """The symbol of the variable that the group stands for, if the group has replaced that.

    The variable is the one that its values, or their partners, are loaded from or stored to.
    """
    leaves = owners[0].leaves
    phis = [phi for side in owners for id_ in group if (phi := side.phis.get(id_))]
    own = min(map(leaves.symbol, group), key=abs)
    if any(leaves.symbols.is_named(leaves.module, id_) for id_ in group):
        return own
    values = [*group, *(value for phi in phis for value in phi.ids[1::2])]
    votes = Counter(
        side.leaves.symbol(id_)
        for side in sides
        for value in values
        for id_ in side.accessed.get(value, ())
        if side.leaves.types.held_by(side.variables[id_]) == phis[0].ids[0]
    )
    for variable, _ in votes.most_common(1):
        kept = (
            side.leaves.module for side in owners if abs(variable) in side.leaves.module.definitions
        )
        is_gone = all(leaves.symbols.of(module, abs(variable)) != variable for module in kept)
        if is_gone and variable not in leaves.symbols.promoted:
            leaves.symbols.promoted.add(variable)
            return variable
        leaves.symbols.stands_for[own] = variable
    return own
