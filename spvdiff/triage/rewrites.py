"""The changed statements of two modules as edits.

An edit is the smallest subtree that differs, or a statement that came or went, with all that it
encloses. A temporary that came or went is part of the edit that uses it.
"""

from collections import Counter
from collections.abc import Container, Hashable, Iterator, Mapping, Sequence
from functools import partial

from spvdiff.align.sides import NEW, OLD
from spvdiff.analysis.effects import PURE
from spvdiff.base.text import plural, shorten
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.lift.alignment import StatementRow
from spvdiff.lift.diff import StatementDiff
from spvdiff.lift.nodes import Node, Op, keyword
from spvdiff.lift.statement import Statement
from spvdiff.lift.tree_diff import Difference
from spvdiff.present import operators
from spvdiff.present.contrast import Contrast, new_alignments
from spvdiff.present.expression_printer import Detail
from spvdiff.present.printer import Printer, ending
from spvdiff.present.symbol_names import SymbolNames
from spvdiff.triage.patterns import Holes, PatternPrinter, Word, as_phrase
from spvdiff.triage.phrases import Phrase

_MARKS = "- ", "+ "
_LARGEST_SUBSTITUTED = 250  # nodes; a value that is used twice at each step would double
_LONGEST_DEFINITION = 60  # characters


class Rewrites:
    """Rows that concern only debug information are left out."""

    def __init__(self, statements: StatementDiff, diff: ModuleDiff) -> None:
        self.names = SymbolNames(statements.lifter.symbols)
        self.printers = [Printer(side, self.names, anonymous=True) for side in (diff.old, diff.new)]
        self.patterns = [PatternPrinter(side, self.names) for side in (diff.old, diff.new)]
        self.is_clear = True  # whether every pattern shows its change
        self._code = {i for row in diff.changed if row not in diff.debug for i in row.sides}
        self._debug = {i for row in diff.changed if row in diff.debug for i in row.sides}
        self.opcodes = {  # of the instructions that only got another opcode
            new: f" ({old.form.name} -> {new.form.name})"
            for old, new, _ in diff.changed
            if old and new and old.form.name != new.form.name and old.ids[1:] == new.ids[1:]
        }
        sections = {0: statements.declarations, **statements.functions}
        sections = {id_: list(map(self._unless_renamed, rows)) for id_, rows in sections.items()}
        moved = _moved([row for id_, rows in sections.items() if id_ for row in rows])
        self.phrases = [
            phrase
            for id_, rows in sections.items()
            for phrase in _Section(self, id_, rows, moved if id_ else ()).edits()
        ]

    def _unless_renamed(self, row: StatementRow) -> StatementRow:
        if row.same or not row.old or not row.new or row.old.signature != row.new.signature:
            return row
        own = [i for side in row.sides for i in side.instructions if i.form.name != "OpTypeStruct"]
        return row._replace(same=self._code.isdisjoint(own) and not self._debug.isdisjoint(own))


def _moved(rows: Sequence[StatementRow]) -> set[Hashable]:
    """The plain statements that are removed in one place and added in another."""
    changed = [row for row in rows if not row.same]
    old = Counter(row.old.key for row in changed if row.old and row.old.kind == "simple")
    new = Counter(row.new.key for row in changed if row.new)
    return {key for key in old if old[key] == new[key]}


def _temporaries(side: Sequence[Statement]) -> dict[int, Statement]:
    """The statements that give a symbol its only value."""
    heads = (part for s in side if s.node.op is Op.FOR for part in s.node.children)
    targets = (n.children[0] for n in (*heads, *(s.node for s in side)) if n.op is Op.ASSIGN)
    names = (n for t in targets for n in (t.children if t.op in (Op.LOCAL, Op.TUPLE) else [t]))
    assigned = Counter(n.value for n in names if n.op in (Op.NAME, Op.DECLARED_NAME))
    return {s.target: s for s in side if s.expression and s.target and assigned[s.target] == 1}


class _Section:
    """The rows of a function, or of the declarations for the id 0."""

    def __init__(
        self,
        whole: Rewrites,
        function: int,
        rows: Sequence[StatementRow],
        moved: Container[Hashable],
    ) -> None:
        self._whole = whole
        self._function = function
        self._moved = moved
        self._pairs: list[tuple[Statement, Statement]] = []
        self._lone: set[Statement] = set()
        for old, new, same in rows:
            if old and new and not same and old.key not in moved and new.key not in moved:
                self._pairs.append((old, new))
            elif not same:
                self._lone.update(filter(None, (old, new)))
        self._sides = [row.old for row in rows if row.old], [row.new for row in rows if row.new]
        self._definitions = [_temporaries(side) for side in self._sides]
        self._trees: dict[Statement, Node] = {}
        self._absorbed: set[Statement] = set()
        changed = self._lone.union(*self._pairs)
        for side, temporaries in zip(self._sides, self._definitions, strict=True):
            self._substitute(side, temporaries, changed)

    def edits(self) -> Iterator[Phrase]:
        for old, new in self._pairs:
            trees = self._trees[old], self._trees[new]
            contrast = Contrast(self._whole.printers, self._function, *trees)
            self._whole.is_clear &= contrast.is_clear
            opcodes = set(filter(None, map(self._whole.opcodes.get, new.instructions)))
            for difference in contrast.differences:
                yield from self._rewrite(
                    difference, contrast, "".join(opcodes) * (len(opcodes) == 1)
                )
        for side in (OLD, NEW):
            yield from self._whole_statements(side)
        if self._sides[OLD]:  # what a new function takes over is part of that edit
            for statement in self._sides[NEW]:
                if statement in self._lone and statement.key in self._moved:
                    text = self._whole.printers[NEW].line(self._function, statement).text
                    yield Phrase("statement moved", text)

    def _substitute(
        self,
        side: Sequence[Statement],
        temporaries: Mapping[int, Statement],
        changed: set[Statement],
    ) -> None:
        """Puts the values of lone temporaries into the trees that use them.

        A value with effects is not moved past a write: where it was computed is part of the edit.
        """
        ready: dict[int, Statement] = {}
        with_effects: set[int] = set()
        for statement in side:
            if statement in changed:
                self._trees[statement] = self._with_values(statement.node, ready)
            expression, is_temporary = statement.expression, statement.target in temporaries
            only_reads = is_temporary or statement.node.op in (Op.IF, Op.UNLESS)
            if not only_reads or (expression and expression.effects.is_observable):
                while with_effects:
                    del ready[with_effects.pop()]
            if expression and is_temporary and statement in self._lone:
                is_small = self._trees[statement].size < _LARGEST_SUBSTITUTED
                if is_small and statement.key not in self._moved:
                    ready[statement.target] = statement
                    if expression.effects is not PURE or expression.variables:
                        with_effects.add(statement.target)

    def _with_values(self, node: Node, ready: Mapping[int, Statement]) -> Node:
        if node.op is Op.NAME and node.value in ready:
            self._absorbed.add(ready[node.value])
            return self._trees[ready[node.value]].children[-1].with_attributes(node.attributes)
        if not ready or not node.children:
            return node
        return node.replace([self._with_values(child, ready) for child in node.children])

    def _rewrite(
        self, difference: Difference, contrast: Contrast, opcodes: str
    ) -> Iterator[Phrase]:
        old, new, around, shared = difference
        if difference.is_attribute and around and around.op is not Op.MODE:
            yield self._qualifier(old, new, around)
            return
        if not old or not new or (old.op is Op.DECLARED_NAME and old.value == new.value):
            return  # a new name is a debug edit
        if around and around.op is Op.ATTRIBUTE:  # as in `LocalSize(8, 1, 1)`
            old, new, shared = contrast.old, contrast.new, {}
        holes, details = Holes(shared), contrast.details
        words = [*self._words(OLD, old, holes, details), (" -> ", " -> ")]
        words += self._words(NEW, new, holes, details)
        if not self._function:
            yield as_phrase(words)
            return
        place = self._whole.patterns[NEW].operation(around) if around else ""
        # Where the pattern alone would say little.
        remark = f" (in {place})" if place and not old.children and not new.children else ""
        remark = opcodes if new.op is Op.IN_BOUNDS and new.children[0].key == old.key else remark
        yield as_phrase(words)._replace(around=place, words=(*words, ("", remark)))

    def _qualifier(self, old: Node | None, new: Node | None, around: Node) -> Phrase:
        """Each decoration is an edit of its own, on a result as on a declaration."""
        holes, is_global = Holes({}), around.op in (Op.GLOBAL, Op.STRUCT)

        def words(side: int, node: Node) -> Iterator[Word]:
            if name := operators.DECORATION_CALLS.get(node.value):
                return iter([(name, name)])
            spell = partial(PatternPrinter.qualifier, function=self._function, attribute=node)
            return self._whole.patterns[side].words(spell, holes, partial(self._describe, side))

        if old and new:
            start, end = ("layout(", ")") if is_global else ("[[", "]]")
            middle = f"{end} -> {start}"
            return as_phrase(
                [(start, start), *words(OLD, old), (middle, middle), *words(NEW, new), (end, end)]
            )
        side, only = (NEW, new) if new else (OLD, old)
        assert only
        mark = _MARKS[side] + "qualifier "
        phrase = as_phrase([(mark, mark), *words(side, only)])
        place = "code" if self._function else "a declaration"
        return phrase._replace(around=place, words=phrase.words * bool(only.children))

    def _whole_statements(self, side: int) -> Iterator[Phrase]:
        """Each statement that came or went. A construct is one edit, with what it encloses."""
        words: list[Word] = []
        holes, depth, enclosed = Holes({}), 0, 0
        statements = self._sides[side]
        for statement in statements:
            if statement in self._absorbed:
                continue
            if statement in self._lone and statement.key not in self._moved:
                self._definitions[side].pop(statement.target, None)  # it shows in the pattern
                tree, start = self._trees[statement], " " if words else _MARKS[side]
                details = new_alignments(self._whole.printers[side], tree.walk())
                words += ((start, start), *self._words(side, tree, holes, details))
                words.append((ending(statement), ending(statement)))
                depth += (statement.kind == "open") - (statement.kind == "close")
            elif words:
                words += [(" ...", " ...")] * (words[-1][0] != " ...")
                enclosed += 1
            if words and (depth <= 0 or statement is statements[-1]):
                span = f"a span of {plural(enclosed, 'statement')}" if enclosed else ""
                yield as_phrase(words)._replace(around=span)
                words, holes, depth, enclosed = [], Holes({}), 0, 0

    def _words(
        self, side: int, node: Node, holes: Holes, details: Mapping[Node, Detail]
    ) -> Iterator[Word]:
        spell = partial(PatternPrinter.spell, function=self._function, node=node, details=details)
        return self._whole.patterns[side].words(spell, holes, partial(self._describe, side))

    def _describe(self, side: int, node: Node) -> str:
        """Its text without ids. A value without a name goes by how it was computed."""
        spell = partial(self._whole.printers[side].spell, self._function)

        def described(part: Node) -> Node:
            found = self._definitions[side].get(part.value) if part.op is Op.NAME else None
            if (
                not found
                or not found.expression
                or self._whole.names.common(self._function, part.value)
            ):
                return part.replace(list(map(described, part.children))) if part.children else part
            value = spell(found.expression.node)
            text = shorten(value.text, _LONGEST_DEFINITION)
            return keyword(text if value.precedence == operators.POSTFIX else f"({text})")

        return spell(described(node)).text
