"""Small local variables, which are held as one term for each scalar."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, product

from spvdiff.prove.check.algebra import Algebra
from spvdiff.prove.check.terms import CONSTANT, Term
from spvdiff.prove.ir.code import Access, Address, Intrinsic, Program, Region, Storage
from spvdiff.prove.ir.layouts import Layout, leaves
from spvdiff.prove.ir.types import Obstacle, Type

_MOST_CELLS = 1024


@lru_cache(256)
def _cells(layout: Layout) -> dict[int, tuple[int, Type]]:
    """The number and the type of the scalar at each offset."""
    scalars = leaves(layout)
    spans = sorted((offset, offset + scalar.extent) for offset, scalar in scalars)
    if any(stop > start for (_, stop), (start, _) in pairwise(spans)):
        raise Obstacle("a variable whose parts overlap")
    return {offset: (n, scalar.type) for n, (offset, scalar) in enumerate(scalars)}


def local_variables(program: Program) -> dict[Region, Sequence[Type]]:
    """The types of the scalars of each local variable. Empty for one that is held as a memory."""
    held: dict[Region, Sequence[Type]] = {}
    for statement in program.statements():
        if not statement.address or statement.address.variable.storage is not Storage.LOCAL:
            continue
        variable, start, indexes = statement.address
        layout, name = variable.layout, variable.name or "a local variable"
        if isinstance(statement, Intrinsic):
            raise Obstacle(f"a pointer into {name} that is kept or shared")
        cells = _cells(layout) if layout.is_sized and layout.scalars <= _MOST_CELLS else {}
        if variable.region not in held:
            held[variable.region] = [type_ for _, type_ in cells.values()]
        if isinstance(statement, Access):
            stored = [cells.get(start + offset, (0, None))[1] for offset in statement.offsets]
            wanted = [value.type for value in statement.results or statement.args]
            if stored != wanted or not all(index.count_ for index in indexes):
                held[variable.region] = ()
    return held


class Cells:
    """The scalars that an address may point to. An index out of bounds counts as the last."""

    def __init__(self, terms: Algebra, address: Address, indexes: Sequence[Term]) -> None:
        self._terms = terms
        self._address = address
        self._cells = _cells(address.variable.layout)
        # For each index, the distances that it may lead, each with its condition.
        self._steps: list[list[tuple[Term, int]]] = []
        for index, (_, stride, count) in zip(indexes, address.indexes, strict=True):
            if index.op == CONSTANT:
                self._steps.append([(terms.true, min(index.bits, count - 1) * stride)])
            else:
                self._steps.append([(terms.equal(index, n), n * stride) for n in range(count)])

    def load(self, held: Sequence[Term], offset: int, depth: int = 0) -> Term:
        if depth == len(self._steps):
            return held[self._number(offset)]
        *others, (_, last) = self._steps[depth]
        loaded = self.load(held, offset + last, depth + 1)
        for test, step in reversed(others):
            loaded = self._terms.select(test, self.load(held, offset + step, depth + 1), loaded)
        return loaded

    def store(self, held: Sequence[Term], values: dict[int, Term]) -> tuple[Term, ...]:
        """What the variable holds after values are stored, each at its offset."""
        terms, stored = self._terms, list(held)
        terms.spend(len(held) >> 5)
        for choice in product(*self._steps):
            is_chosen = terms.true
            for test, _ in choice:
                is_chosen = terms.both(test, is_chosen)
            for offset, value in values.items():
                n = self._number(offset + sum(step for _, step in choice))
                stored[n] = terms.select(is_chosen, value, stored[n])
        return tuple(stored)

    def _number(self, offset: int) -> int:
        variable, start, _ = self._address
        if start + offset not in self._cells:
            raise Obstacle(f"a pointer that leaves {variable.name or 'a local variable'}")
        return self._cells[start + offset][0]
