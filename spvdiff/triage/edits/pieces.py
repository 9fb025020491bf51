"""The pieces of edits, from the trees that differ, and their words."""

from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import NamedTuple

from spvdiff.align.correspondence import NEW, OLD
from spvdiff.base.text import shorten
from spvdiff.lift.local import LocalTrees
from spvdiff.lift.nodes import Node, Op
from spvdiff.lift.tree_diff import Difference, shared_parts
from spvdiff.present.statements import operators
from spvdiff.present.statements.contrast import Contrast, new_alignments
from spvdiff.present.statements.expression_printer import Detail, Text
from spvdiff.present.statements.printer import Printer
from spvdiff.present.statements.symbol_names import SymbolNames
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.opcodes import VARIABLES
from spvdiff.triage.edits.constructs import Token
from spvdiff.triage.edits.kinds import (
    ARROW_WORD,
    Circumstance,
    Facet,
    Occurrence,
    Word,
    WordRole,
    fixed,
    from_words,
)
from spvdiff.triage.edits.patterns import Holes, PatternPrinter

SIGNS = "- ", "+ "
_DEEPEST_DEFINITION = 3
_LONGEST_DEFINITION = 60  # characters
_MOST_OPERANDS = 8  # of a definition whose operands are described too


@dataclass
class Piece:
    """An edit, or a part of one: a rewrite, statements that came or went, or else plain words."""

    function: int  # 0 for a declaration
    # The lines of each side: statements, or the one expression of a rewrite.
    sides: tuple[list[Sequence[Token]], list[Sequence[Token]]] = field(
        default_factory=lambda: ([], [])
    )
    words: Sequence[Word] = ()  # after the lines, or in their place
    is_rewrite: bool = False
    shared: Mapping[Hashable, Hashable] = field(default_factory=dict)
    details: Mapping[Node, Detail] = field(default_factory=dict)
    remark: str = ""  # for where the pattern alone would say little; no part of its value
    is_idle_block: bool = False  # an empty block or a block boundary, which computes nothing
    circumstances: list[Circumstance] = field(default_factory=list)
    # What it is made of, on each side. Where it stands is where the last of them does.
    instructions: tuple[Sequence[Instruction], Sequence[Instruction]] = (), ()

    def nodes(self, side: int) -> list[Node]:
        return [token for line in self.sides[side] for token in line if isinstance(token, Node)]

    @property
    def is_statement(self) -> bool:
        return any(self.sides) and not self.is_rewrite


def lone(
    function: int, side: int, tokens: Sequence[Token], instructions: Sequence[Instruction]
) -> Piece:
    """A statement that only one side has."""
    if side == OLD:
        return Piece(function, ([tokens], []), instructions=(instructions, ()))
    return Piece(function, ([], [tokens]), instructions=((), instructions))


class PieceSpeller:
    def __init__(self, trees: Sequence[LocalTrees]) -> None:
        self._trees = trees
        self._names = names = SymbolNames(trees[OLD].leaves.symbols)
        self._printers = [Printer(side.module, names, anonymous=True) for side in trees]
        self._numbering = [Printer(side.module, names) for side in trees]
        self.patterns = [PatternPrinter(side.module, names) for side in trees]

    def contrast(self, function: int, old: Node, new: Node) -> Contrast:
        return Contrast(self._numbering, function, old, new)

    def rewrite(self, function: int, difference: Difference, contrast: Contrast) -> Piece:
        old, new, around, shared = difference
        if difference.is_attribute and around and around.op is not Op.MODE:
            return self.qualifier(function, old, new, is_global=around.op in (Op.GLOBAL, Op.STRUCT))
        assert old and new
        if around and around.op is Op.ATTRIBUTE:  # as in `LocalSize(8, 1, 1)`
            old, new, shared = contrast.old, contrast.new, {}
        piece = Piece(function, ([[old]], [[new]]), (), True, shared, contrast.details)
        if function and around and not old.children and not new.children:
            piece.remark = f" (in {self.patterns[NEW].operation(around)})"
        return piece

    def qualifier(
        self, function: int, old: Node | None, new: Node | None, *, is_global: bool = False
    ) -> Piece:
        """The piece for one changed decoration, on a result or on a declaration."""

        def words(side: int, node: Node) -> list[Word]:
            if name := operators.DECORATION_CALLS.get(node.value):
                return [fixed(name)]
            spell = partial(PatternPrinter.qualifier, function=function, attribute=node)
            return self.patterns[side].words(spell, Holes({}), partial(self.text, side, function))

        if old and new:
            start, end = map(fixed, ("layout(", ")") if is_global else ("[[", "]]"))
            sides = [start, *words(OLD, old), end], [start, *words(NEW, new), end]
            return Piece(function, words=[*sides[OLD], ARROW_WORD, *sides[NEW]])
        side, only = (NEW, new) if new else (OLD, old)
        assert only
        sign = fixed(SIGNS[side] + "qualifier ", WordRole.QUALIFIER_SIGN)
        return Piece(function, words=[sign, *words(side, only)])

    def occurrence(self, pieces: Sequence[Piece]) -> Occurrence:
        """One edit from pieces that belong together. Statements in a row become one rewrite."""
        merged: list[Piece] = []
        for is_statement, run in groupby(pieces, lambda piece: piece.is_statement):
            in_a_row = list(run)
            merged += [_as_one(in_a_row)] if is_statement else in_a_row
        is_alone = len(pieces) == 1 and pieces[0].is_rewrite
        holes = Holes(pieces[0].shared, _repeated(pieces[0])) if is_alone else _holes(merged)
        words: list[Word] = []
        for piece in merged:
            if words:
                words.append(fixed(" " if words[-1].kind.endswith(";") else "; "))
            words += self._piece(piece, holes)
        circumstances = [c for piece in pieces for c in piece.circumstances]
        if len(merged) == 1 and all(merged[0].sides):  # it stands where it stood
            circumstances = [c for c in circumstances if c[0] is not Facet.ARM]
        occurrence = from_words(words, dict.fromkeys(circumstances))
        if is_alone:
            return occurrence._replace(words=(*words, Word("", pieces[0].remark)))
        return occurrence

    def text(self, side: int, function: int, node: Node, within: Node | None = None) -> str:
        """Spells a tree without ids, as it reads `within` another.

        A value without a name goes by how it was computed.
        """
        return self._spell(side, function, node, within or node, lambda leaf: leaf)

    def mention(self, side: int, function: int, node: Node) -> str:
        """Spells a tree for an edit in words. A variable without a name is `<local vec4>`."""
        trees = self._trees[side]

        def by_type(leaf: Node) -> Node:
            definition = trees.module.definitions.get(trees.id_of(leaf.value))
            if not definition or not definition.form.has_type:
                return leaf
            role = "parameter" if definition.form.name == "OpFunctionParameter" else "some"
            type_ = definition.ids[0]
            if definition.form.name in VARIABLES:
                role = "global" if definition.result in trees.module.declarations else "local"
                type_ = trees.module.types.held_by(definition) or type_
            spelled = self.text(side, function, trees.leaves.type(type_))
            return Node(Op.KEYWORD, (), leaf.type, f"<{role} {spelled}>")

        return self._spell(side, function, node, node, by_type)

    def _spell(
        self, side: int, function: int, node: Node, whole: Node, nameless: Callable[[Node], Node]
    ) -> str:
        """`nameless` gives what to put for a leaf that has neither a name nor a description."""
        describer = _Describer(
            self._trees[side],
            spell=partial(self._printers[side].spell, function),
            name_of=partial(self._names.common, function),
            nameless=nameless,
            alone=(whole, *whole.children[1:]) if whole.op is Op.ASSIGN else (whole,),
        )
        return describer.spell(describer.described(node, 0)).text

    def _piece(self, piece: Piece, holes: Holes) -> Iterator[Word]:
        old, new = (list(self._lines(piece, side, holes)) for side in (OLD, NEW))
        if old and new:
            for side in (old, new):
                if side[-1] == fixed(";"):
                    side.pop()
            yield from (*old, ARROW_WORD, *new)
        elif old or new:
            yield from (fixed(SIGNS[NEW if new else OLD], WordRole.SIGN), *old, *new)
        yield from piece.words

    def _lines(self, piece: Piece, side: int, holes: Holes) -> Iterator[Word]:
        """The words of one side of a piece. Statements that repeat a pattern become `...`."""

        def words(token: Token) -> list[Word]:
            if isinstance(token, str):
                return [fixed(token)]
            details = piece.details if piece.is_rewrite else self._alignments(side, token)
            spell = partial(
                PatternPrinter.spell, function=piece.function, node=token, details=details
            )
            fill = partial(self.text, side, piece.function, within=token)
            return self.patterns[side].words(spell, holes, fill)

        lines = [[word for token in line for word in words(token)] for line in piece.sides[side]]
        for n, (_, run) in enumerate(groupby(lines, lambda line: [word.kind for word in line])):
            first, *rest = run
            if n:
                yield fixed(" ")
            yield from first
            if rest:
                value = "".join(" " + from_words(line).value for line in rest)
                yield Word(" ...", value, WordRole.BLANK)

    def _alignments(self, side: int, node: Node) -> dict[Node, Detail]:
        return new_alignments(self._printers[side], node.walk())


class _Describer(NamedTuple):
    """Replaces each value without a name by how it was computed."""

    trees: LocalTrees
    spell: Callable[[Node], Text]
    name_of: Callable[[int], str | None]
    nameless: Callable[[Node], Node]
    alone: Sequence[Node]  # the nodes that need no parentheses

    def described(self, node: Node, depth: int) -> Node:
        name = node.children[0] if node.op is Op.DEREFERENCE else node
        if name.op is not Op.NAME or self.name_of(name.value):
            children = [self.described(child, depth) for child in node.children]
            return node.replace(children) if children else node
        if self.trees.is_phi(node):
            return Node(Op.KEYWORD, (), node.type, "phi(...)")
        definition = self.trees.definition(name)
        deepest = _DEEPEST_DEFINITION
        if definition and definition.form.name == "OpLoad":
            deepest += 1  # however deep it is, a read is told by the name of what it reads
        if not definition or depth >= deepest:
            return self.nameless(node) if name is node else node.replace([self.nameless(name)])
        depth += 1
        if len(definition.ids) > _MOST_OPERANDS:
            depth = max(depth, _DEEPEST_DEFINITION)
        tree = self.trees.tree(definition)
        value = self.spell(self.described(tree.value if name is node else tree.place, depth))
        text = shorten(value.text, _LONGEST_DEFINITION)
        if value.precedence != operators.POSTFIX and node not in self.alone:
            text = f"({text})"
        return Node(Op.KEYWORD, (), node.type, text)


def _as_one(pieces: Sequence[Piece]) -> Piece:
    old, new = ([line for piece in pieces for line in piece.sides[side]] for side in (OLD, NEW))
    return Piece(pieces[0].function, (old, new))


def _holes(pieces: Sequence[Piece]) -> Holes:
    """The holes of an edit: whatever any old tree has in common with any new one."""
    old, new = ([node for piece in pieces for node in piece.nodes(side)] for side in (OLD, NEW))
    shared = shared_parts(old, new) if old and new else {}
    declared = {n.value for tree in old + new for n in tree.walk() if n.op is Op.DECLARED_NAME}
    holes = Holes(shared | {key: hole for piece in pieces for key, hole in piece.shared.items()})
    holes.declared = declared
    return holes


def _repeated(rewrite: Piece) -> dict[Hashable, int]:
    """The shared operands that the old operation takes several times, and the new tree as often."""
    (old,), (new,) = rewrite.nodes(OLD), rewrite.nodes(NEW)
    direct = Counter(child.key for child in old.children)
    if len(direct) == len(old.children) or old.op is Op.CONSTRUCT or len(old.children) > 2:
        return {}
    before, after = (Counter(_shared_keys(tree, rewrite.shared)) for tree in (old, new))
    return {key: n for key, n in direct.items() if n == before[key] == after[key] > 1}


def _shared_keys(node: Node, shared: Container[Hashable]) -> Iterator[Hashable]:
    if node.key in shared:
        yield node.key
    else:
        yield from (key for child in node.children for key in _shared_keys(child, shared))
