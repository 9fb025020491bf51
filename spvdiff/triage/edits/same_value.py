"""Rewrites whose two sides would read alike, or are the same constant."""

from collections.abc import Hashable, Sequence

from spvdiff.align.correspondence import NEW, OLD
from spvdiff.analysis.effects import PURE
from spvdiff.lift.local import LocalTrees
from spvdiff.lift.nodes import Node, Op
from spvdiff.spirv.constants import Composite, Null, Number
from spvdiff.spirv.instruction import Instruction
from spvdiff.triage.edits.kinds import ARROW_WORD, Word, WordRole, fixed
from spvdiff.triage.edits.pieces import Piece, PieceSpeller

_DEEPEST = 8
_MOST_DEFINITIONS = 16  # that are looked up to find two trees alike
_ZERO = 0


class SameValues:
    def __init__(self, trees: Sequence[LocalTrees], speller: PieceSpeller) -> None:
        self._trees = trees
        self._speller = speller
        self._numbers: dict[Hashable, int] = {}  # of the values of composites
        self._constants: dict[tuple[int, int], Hashable] = {}

    def piece(self, function: int, old: Node, new: Node) -> Piece | None:
        """The piece for two trees that differ, if they only write one value in two ways."""
        words = self._constant(function, old, new) or self._computation(function, old, new)
        return Piece(function, words=words) if words else None

    def _constant(self, function: int, old: Node, new: Node) -> list[Word]:
        value = self._value(OLD, old, 0) if old.type == new.type else None
        if value is None or value != self._value(NEW, new, 0):
            return []
        was, now = self._blank(OLD, function, old), self._blank(NEW, function, new)
        if was.value == now.value:
            constant = Word("#", now.value, WordRole.BLANK)
            return [constant, fixed(" is another declaration of the same constant")]
        return [was, ARROW_WORD, now, fixed(" (same value, written otherwise)")]

    def _blank(self, side: int, function: int, node: Node) -> Word:
        module, id_ = self._trees[side].module, self._id(side, node)
        text = self._speller.text(side, function, node)
        if isinstance(module.constants[id_], Null):
            return Word("null<T>", text)
        return Word("#" if id_ in module.declarations else "T{#}", text, WordRole.BLANK)

    def _value(self, side: int, node: Node, depth: int) -> Hashable:
        """A key that is equal for equal constants however they are written; otherwise None."""
        if node.attributes or depth > _DEEPEST:
            return None
        if node.op is Op.CONSTRUCT:
            return self._composite([self._value(side, n, depth + 1) for n in node.children[1:]])
        if node.op not in (Op.CONSTANT, Op.NAME, Op.DEFINITION):
            return None
        return self._value_of(side, self._id(side, node), depth)

    def _id(self, side: int, node: Node) -> int:
        if node.op is Op.NAME:
            return self._trees[side].id_of(node.value)
        return 0 if node.op is Op.CONSTRUCT else int(node.value)

    def _value_of(self, side: int, id_: int, depth: int) -> Hashable:
        if (side, id_) not in self._constants:
            self._constants[side, id_] = None  # should it be a part of itself
            self._constants[side, id_] = self._decoded(side, id_, depth)
        return self._constants[side, id_]

    def _decoded(self, side: int, id_: int, depth: int) -> Hashable:
        module = self._trees[side].module
        if module.constants.is_specializable(id_) or depth > _DEEPEST:
            return None
        definition = module.definitions.get(id_)
        match module.constants[id_]:
            case Number(_, bits):
                return bits
            case Null():
                return _ZERO
            case Composite(_, parts):
                pass
            case _ if definition and definition.form.name == "OpCompositeConstruct":
                parts = definition.ids[1:]
            case _:
                return None
        return self._composite([self._value_of(side, part, depth + 1) for part in parts])

    def _composite(self, parts: Sequence[Hashable]) -> Hashable:
        if None in parts:
            return None
        if all(part == _ZERO for part in parts):
            return _ZERO
        key = tuple(parts[:1] if len(set(parts)) == 1 else parts)
        return "composite", self._numbers.setdefault(key, len(self._numbers))

    def _computation(self, function: int, old: Node, new: Node) -> list[Word]:
        """Words for a value that one side computes again and the other reuses; empty if none."""
        kept: tuple[list[Instruction], list[Instruction]] = [], []
        if not self._are_alike(old, new, kept):
            return []
        reads = any(
            i.form.name == "OpLoad" or trees.effects(i) is not PURE
            for trees, definitions in zip(self._trees, kept, strict=True)
            for i in definitions
        )
        was_kept, is_kept = (
            bool(t.definition(n)) for t, n in zip(self._trees, (old, new), strict=True)
        )
        if was_kept == is_kept:
            what = "is read at another point" if reads else "is computed at another point"
        elif is_kept:
            what = "is now shared, not read again" if reads else "is now shared"
        else:
            what = "is read again" if reads else "is computed again"
        side, node = (OLD, old) if is_kept else (NEW, new)
        return [
            Word("$1", self._speller.mention(side, function, node), WordRole.HOLE),
            fixed(f" {what}"),
        ]

    def _are_alike(self, old: Node, new: Node, kept: Sequence[list[Instruction]]) -> bool:
        """Whether two trees are equal once leaves are expanded. Notes the definitions in `kept`."""
        if old.key == new.key:
            return True
        for side, node in enumerate((old, new)):
            if definition := self._trees[side].definition(node):
                if len(kept[side]) == _MOST_DEFINITIONS:
                    return False
                kept[side].append(definition)
                value = self._trees[side].tree(definition).value
                return self._are_alike(*((value, new) if side == OLD else (old, value)), kept)
        return (
            (old.operation, old.key[3], len(old.children))
            == (new.operation, new.key[3], len(new.children))
        ) and all(
            self._are_alike(a, b, kept) for a, b in zip(old.children, new.children, strict=True)
        )
