"""Undoing the ways that compilers spell one expression as several instructions.

Each idiom is exact: it applies only if the instructions that it absorbs do nothing else.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from spvdiff.spirv.indexing import index_path
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module
from spvdiff.spirv.types import Matrix, Vector

LONGEST_SWIZZLE = 4
_OPERATOR_CLASSES = ("Arithmetic", "Bit", "Relational_and_Logical")
_STORE_LENGTH = 3  # an access chain, an extract and a store


class Idiom(NamedTuple):
    """One expression that an instruction makes together with those that it absorbs."""

    form: Literal["construct", "swizzle", "swizzle store", "update", "with"]
    operands: tuple[int, ...]  # the ids that its tree has, without the type
    absorbed: Sequence[Instruction] = ()
    components: tuple[int, ...] = ()


class IdiomFinder:
    """Finds idioms. `is_plain` says whether an instruction has no name and no decoration."""

    def __init__(
        self, module: Module, uses: Counter[int], is_plain: Callable[[Instruction], bool]
    ) -> None:
        self._module = module
        self._uses = uses
        self._is_plain = is_plain
        self._block: dict[int, Instruction] = {}

    def in_block(self, code: Sequence[Instruction]) -> Iterator[tuple[Instruction, Idiom]]:
        self._block = {i.result: i for i in code}
        absorbed: set[Instruction] = set()
        for at in reversed(range(len(code))):
            instruction, idiom = code[at], None
            if instruction in absorbed or instruction.form.unknown:
                continue
            match instruction.form.name:
                case "OpCompositeConstruct":
                    idiom = self._matrix(instruction) or self._vector(instruction)
                case "OpVectorShuffle":
                    idiom = self._shuffle(instruction)
                case "OpCompositeInsert":
                    idiom = self._inserts(instruction)
                case "OpStore" if len(instruction.form.parts) == 2:
                    idiom = (
                        self._shuffled_store(code, at)
                        or self._component_stores(code, at)
                        or self._update(instruction)
                    )
            if idiom:
                absorbed.update(idiom.absorbed)
                yield instruction, idiom

    def alone(self, instruction: Instruction) -> Idiom | None:
        """The idiom that one instruction is by itself: a swizzle, or a vector of one value."""
        if instruction.form.name == "OpVectorShuffle":
            return self._shuffle(instruction)
        is_construct = instruction.form.name == "OpCompositeConstruct"
        return self._vector(instruction) if is_construct else None

    def _absorbable(self, id_: int, opcode: str) -> Instruction | None:
        """The definition of a value that has one use, no name and no decoration."""
        definition = self._block.get(id_)
        if not definition or definition.form.name != opcode or definition.form.unknown:
            return None
        return definition if self._uses[id_] == 1 and self._is_plain(definition) else None

    def _size(self, value: int) -> int:
        """The number of a value's components; 0 unless it is a vector that can be swizzled."""
        type_ = self._module.types[self._module.type_of(value)]
        return type_.size if isinstance(type_, Vector) and type_.size <= LONGEST_SWIZZLE else 0

    def _whole_vector(self, ids: Sequence[int]) -> list[Instruction]:
        """The extracts of all of a vector's components in order, if these ids start with those."""
        first = self._absorbable(ids[0], "OpCompositeExtract")
        vector = first.ids[1] if first else 0
        parts = [self._absorbable(id_, "OpCompositeExtract") for id_ in ids[: self._size(vector)]]
        extracts = [i for n, i in enumerate(parts) if i and i.operands[1:] == [vector, n]]
        return extracts if len(extracts) == self._size(vector) else []

    def _vector(self, construct: Instruction) -> Idiom | None:
        """Recognises `vec3(x)` and `vec4(v, 1.0)`."""
        ids = construct.ids[1:]
        if not ids or not self._size(construct.result):
            return None
        if len(ids) == self._size(construct.result) and len(set(ids)) == 1:
            return Idiom("construct", ids[:1])
        operands: list[int] = []
        absorbed: list[Instruction] = []
        while ids:
            extracts = self._whole_vector(ids)
            operands.append(extracts[0].ids[1] if extracts else ids[0])
            absorbed += extracts
            ids = ids[len(extracts) or 1 :]
        return Idiom("construct", tuple(operands), absorbed) if absorbed else None

    def _matrix(self, construct: Instruction) -> Idiom | None:
        """Recognises `mat3(m)`: the upper left of a larger matrix, by columns or components."""
        types = self._module.types
        matrix = types[construct.ids[0]]
        column = types[matrix.element] if isinstance(matrix, Matrix) else None
        if not isinstance(column, Vector):
            return None
        rows, sources = list(range(column.size)), set()
        absorbed: list[Instruction] = []
        for n, id_ in enumerate(construct.ids[1:]):
            built = self._absorbable(id_, "OpCompositeConstruct")
            if shuffle := self._absorbable(id_, "OpVectorShuffle"):
                whole = self._block.get(shuffle.ids[1])
                if not whole or shuffle.operands[2:] != [whole.result, *rows]:
                    return None
                is_column = whole.form.name == "OpCompositeExtract"
                is_absorbable = (
                    is_column and self._uses[whole.result] == 2 and self._is_plain(whole)
                )
                parts, expected = [whole if is_absorbable else None], [[n]]
                absorbed.append(shuffle)
            elif built and len(built.ids) == len(rows) + 1:
                parts = [self._absorbable(part, "OpCompositeExtract") for part in built.ids[1:]]
                expected = [[n, row] for row in rows]
                absorbed.append(built)
            else:
                return None
            for part, indexes in zip(parts, expected, strict=True):
                if not part or part.operands[2:] != indexes:
                    return None
                sources.add(part.ids[1])
                absorbed.append(part)
        return Idiom("construct", tuple(sources), absorbed) if len(sources) == 1 else None

    def _shuffle(self, shuffle: Instruction) -> Idiom | None:
        """Recognises `v.zyx` and `with(v, .xy = w)` in a shuffle."""
        _, first, second = shuffle.ids
        picks, size = [int(n) for n in shuffle.operands[3:]], self._size(first)
        if first == second:
            is_swizzle = len(picks) > 1 and max(picks) < size
            return Idiom("swizzle", (first,), (), tuple(picks)) if is_swizzle else None
        replaced = sorted((n for n, pick in enumerate(picks) if pick != n), key=picks.__getitem__)
        taken = [picks[n] - size for n in replaced]
        if len(picks) == size and taken and taken == list(range(self._size(second))):
            return Idiom("with", (first, second), (), tuple(replaced))
        return None

    def _inserts(self, last: Instruction) -> Idiom | None:
        """Recognises `with(v, .xy = w)`, written as an insert for each component."""
        first = self._block.get(last.ids[1])
        count = self._size(first.ids[1]) if first and first.form.name == "OpCompositeExtract" else 0
        chain = [last]
        while len(chain) < count and (
            inner := self._absorbable(chain[0].ids[2], "OpCompositeInsert")
        ):
            chain.insert(0, inner)
        extracts = self._whole_vector([insert.ids[1] for insert in chain]) if count else []
        places = [insert.operands[3:] for insert in chain]
        if not extracts or any(len(p) != 1 or int(p[0]) >= self._size(last.result) for p in places):
            return None
        components = tuple(int(place[0]) for place in places)
        return Idiom(
            "with", (chain[0].ids[2], extracts[0].ids[1]), [*chain[:-1], *extracts], components
        )

    def _update(self, store: Instruction) -> Idiom | None:
        """Recognises `a[i] += x`, with one access chain to load and an equal one to store."""
        chain = self._absorbable(store.ids[0], "OpAccessChain")
        value = self._block.get(store.ids[1])
        is_operator = value and value.form.category in _OPERATOR_CLASSES and len(value.ids) == 3
        load = self._absorbable(value.ids[1], "OpLoad") if value and is_operator else None
        twin = load and self._absorbable(load.ids[1], "OpAccessChain")
        if chain and twin and chain.ids == twin.ids:
            return Idiom("update", (twin.result, store.ids[1]), [chain])
        return None

    def _shuffled_store(self, code: Sequence[Instruction], at: int) -> Idiom | None:
        """Recognises `v.xy = w`, written as a load, a shuffle and a store."""
        pointer, value = code[at].ids
        shuffle = self._absorbable(value, "OpVectorShuffle")
        load = shuffle and self._absorbable(shuffle.ids[1], "OpLoad")
        if not shuffle or not load or list(code[max(at - 2, 0) : at]) != [load, shuffle]:
            return None
        idiom = self._shuffle(shuffle)
        if not idiom or idiom.form != "with" or load.operands[1:] != [pointer]:
            return None
        return Idiom("swizzle store", (pointer, shuffle.ids[2]), [load, shuffle], idiom.components)

    def _component_stores(self, code: Sequence[Instruction], at: int) -> Idiom | None:
        """Recognises `v.xy = w`, written as a store to each component."""
        last = self._absorbable(code[at].ids[1], "OpCompositeExtract")
        count = self._size(last.ids[1]) if last else 0
        run = code[max(at + 1 - _STORE_LENGTH * count, 0) : at + 1]
        stores = run[_STORE_LENGTH - 1 :: _STORE_LENGTH]
        if not count or len(stores) < count or any(s.form.key != code[at].form.key for s in stores):
            return None
        chains = [c for store in stores if (c := self._absorbable(store.ids[0], "OpAccessChain"))]
        extracts = self._whole_vector([store.ids[1] for store in stores])
        places = [self._module.constants.integer(chain.ids[-1]) for chain in chains]
        if len(chains) < count or not extracts or {*chains, *extracts, *stores} != set(run):
            return None
        path = index_path(self._module, chains[0])
        if not path or not path.steps or len({chain.ids[1:-1] for chain in chains}) > 1:
            return None
        vector = self._module.types[path.steps[-1].container]
        size = min(vector.size, LONGEST_SWIZZLE) if isinstance(vector, Vector) else 0
        picks = [place for place in places if place is not None and 0 <= place < size]
        if len(picks) < count:
            return None
        operands = (*chains[0].ids[1:-1], extracts[0].ids[1])
        absorbed = [chains[0], *(i for i in run[:-1] if i is not chains[0])]
        return Idiom("swizzle store", operands, absorbed, tuple(picks))
