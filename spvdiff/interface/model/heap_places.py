"""Where in a descriptor heap each pointer points.

A place is a sum such as `i * 32 + 2 * sizeof(sampler)`. Only the device knows the size of a
descriptor, and only the running shader knows a computed index, so these stay symbols.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from spvdiff.base.graphs import postorder
from spvdiff.interface.model.module import ItemTrait, ModuleInterface, Traits
from spvdiff.spirv import opcodes
from spvdiff.spirv.annotations import AnnotationTarget
from spvdiff.spirv.constants import SpecOperation
from spvdiff.spirv.glsl import brief
from spvdiff.spirv.indexing import Path, index_path
from spvdiff.spirv.instruction import Instruction, Literal

_COMPUTED = ItemTrait("computed", "i")
_MOST_ADDITIONS = 3  # of a constant, that are followed back from one index
_MOST_PLACES = 4096  # of one pointer; an index that would give more counts as computed


class _Term(NamedTuple):
    """A product of a number and any symbols."""

    factor: int
    symbols: tuple[ItemTrait, ...] = ()


_Sum = tuple[_Term, ...]
_ANY_INDEX: _Sum = (_Term(1, (_COMPUTED,)),)


class HeapPlace(NamedTuple):
    heap: str
    offset: _Sum

    def traits(self, opcode: str) -> Traits:
        """The place of a descriptor whose type has this opcode. If it can be, that is a slot."""
        terms, unit = self.offset, "offset"
        if all(term.symbols and term.symbols[-1].key == opcode for term in terms):
            terms, unit = _added([_Term(t.factor, t.symbols[:-1]) for t in terms]), "slot"
        key = frozenset((t.factor, *(symbol.key for symbol in t.symbols)) for t in terms)
        text = " + ".join(map(_spelled, terms)).replace("+ -", "- ") or "0"
        return {f"{self.heap} {unit}": ItemTrait(key, brief(text))}


class HeapPlaces:
    def __init__(self, side: ModuleInterface) -> None:
        self._side = side
        self._values = cache(self._find_values)
        self._places = {id_: [HeapPlace(heap, ())] for id_, heap in side.heaps.items()}
        chains = {
            chain.result: (chain, path)
            for chain in side.instructions_of(*opcodes.ACCESS_CHAINS)
            if side.storage_of(chain.result) == "UniformConstant"
            and (path := index_path(side.module, chain))
        }

        def bases(id_: int) -> list[int]:
            return side.flow.origins(chains[id_][1].base) if id_ in chains else []

        for id_ in postorder(list(reversed(chains)), bases):
            if id_ in chains:
                starts = [place for base in bases(id_) for place in self.of(base)]
                self._places[id_] = self._stepped(starts, *chains[id_]) if starts else []

    def of(self, pointer: int) -> list[HeapPlace]:
        """Where a heap's variable or an access chain may point. Any other id has no place."""
        return self._places.get(pointer, [])

    def _stepped(self, places: list[HeapPlace], chain: Instruction, path: Path) -> list[HeapPlace]:
        for indexes, stride in self._steps(chain, path):
            if len(indexes) > 1 and len(places) * len(indexes) > _MOST_PLACES:
                indexes = [_ANY_INDEX]
            moved = (
                HeapPlace(place.heap, _added([*place.offset, *(_times(t, stride) for t in index)]))
                for place in places
                for index in indexes
            )
            places = list(dict.fromkeys(moved))
        return places[:_MOST_PLACES]

    def _steps(self, chain: Instruction, path: Path) -> Iterator[tuple[list[_Sum], _Term]]:
        """For each index of a chain: the values that it may have, and the bytes for each one."""
        if "PtrAccessChain" in chain.form.name:
            element = chain.ids[len(chain.ids) - len(path.steps) - 1]
            pointer = self._side.module.type_of(path.base)
            yield self._values(element), self._stated(pointer, "ArrayStride")
        for step in path.steps:
            if self._side.types.members(step.container):
                yield [(_Term(1),)], self._stated((step.container, step.number or 0), "Offset")
            else:
                yield self._values(chain.ids[step.at]), self._stated(step.container, "ArrayStride")

    def _stated(self, target: AnnotationTarget, name: str) -> _Term:
        """An offset or a stride. A formula is a symbol, and so is what no decoration states."""
        side = self._side
        type_, member = target if isinstance(target, tuple) else (target, None)
        decoration = side.annotations.decoration(target, name)
        match decoration.operands if decoration else ():
            case [Literal(_, int(value))]:
                return _Term(value)
            case [int(id_)] if not isinstance(side.module.constants[id_], SpecOperation):
                return self._term(id_)
            case operands:
                key = side.value(operands).key if operands else (side.shapes.of(type_), member)
        owner = side.speller.spell(type_)
        text = "stride" if member is None else f"offsetof({owner}, {side.name(target) or member})"
        return _Term(1, (ItemTrait(key, text),))

    def _term(self, constant: int) -> _Term:
        side = self._side
        if (value := side.module.constants.integer(constant)) is not None:
            return _Term(value)
        definition = side.module.declarations.get(constant)
        if definition and definition.form.name == "OpConstantSizeOfEXT":
            opcode = side.types.opcode(
                definition.ids[1]
            )  # all buffers have one size, and all images
            noun = opcode.removeprefix("OpType").removesuffix("EXT").lower()
            return _Term(1, (ItemTrait(opcode, f"sizeof({noun})"),))
        return _Term(1, (side.value([constant]),))

    def _find_values(self, index: int, additions: int = _MOST_ADDITIONS) -> list[_Sum]:
        """What an index may be: constants, or computed values with a constant added."""
        origins = self._side.flow.origins(index)
        sums = {origin: self._as_sum(origin) for origin in origins}
        if any(parts and id_ in self._side.flow.origins(parts[0]) for id_, parts in sums.items()):
            return [_ANY_INDEX]  # a loop's counter
        values: list[_Sum] = []
        for origin, parts in sums.items():
            if self._is_constant(origin):
                values.append((self._term(origin),))
            elif parts and additions and len(values) < _MOST_PLACES:
                values += ((*rest, parts[1]) for rest in self._values(parts[0], additions - 1))
            else:
                values.append(_ANY_INDEX)
        return list(dict.fromkeys(map(_added, values)))

    def _as_sum(self, id_: int) -> tuple[int, _Term] | None:
        """If an id is another one plus or minus a constant: that other id, and what is added."""
        definition = self._side.module.definitions.get(id_)
        match (definition.form.name, *definition.ids[1:]) if definition else ():
            case ("OpIAdd", int(value), int(constant)) if self._is_constant(constant):
                return value, self._term(constant)
            case ("OpIAdd", int(constant), int(value)) if self._is_constant(constant):
                return value, self._term(constant)
            case ("OpISub", int(value), int(constant)) if self._is_constant(constant):
                return value, _times(self._term(constant), _Term(-1))
        return None

    def _is_constant(self, id_: int) -> bool:
        definition = self._side.module.declarations.get(id_)
        return bool(definition and "Constant" in definition.form.name)


def _times(first: _Term, second: _Term) -> _Term:
    return _Term(first.factor * second.factor, first.symbols + second.symbols)


def _added(terms: Sequence[_Term]) -> _Sum:
    """The sum, with like terms joined and those of most symbols first."""
    factors = Counter[tuple[ItemTrait, ...]]()
    for factor, symbols in terms:
        factors[symbols] += factor
    joined = [_Term(factor, symbols) for symbols, factor in factors.items() if factor]
    return tuple(sorted(joined, key=lambda term: -len(term.symbols)))


def _spelled(term: _Term) -> str:
    texts = [symbol.text for symbol in term.symbols]
    return " * ".join(texts if texts and term.factor == 1 else [str(term.factor), *texts])
