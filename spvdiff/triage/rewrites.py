"""The changed statements of two modules as edits.

An edit is the smallest subtree that differs, or a statement that came or went, with all that it
encloses. A temporary that came or went is part of the edit that uses it.
"""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import zip_longest

from spvdiff.align.sides import NEW, OLD
from spvdiff.base.text import plural, shorten
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.lift.diff import StatementDiff, StatementRow
from spvdiff.lift.expressions import plain_call_name
from spvdiff.lift.nodes import POSTFIX, Node, Piece, bound, call, with_leaves
from spvdiff.lift.operators import DECORATION_CALLS
from spvdiff.lift.statement import Statement
from spvdiff.lift.vocabulary import literal
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.triage.patterns import Describe, differences, pattern, shared_parts
from spvdiff.triage.phrases import Phrase

_MARKS = "- ", "+ "
_NUMBERED = re.compile(r"\b(_|Struct)[0-9]+\b")
_LONGEST_SUBSTITUTED = 1_000  # characters; a value that is used twice at each step would double
_LONGEST_DEFINITION = 60
_OPERATIONS = {"": "a call", "=": "an assignment", "[]": "an index", ".": "a selection"}


def rewrites(statements: StatementDiff, diff: ModuleDiff) -> Iterator[Phrase]:
    """Rows that concern only debug information are left out."""
    code = {i for row in diff.changed if row not in diff.debug for i in row.sides}
    debug = {i for row in diff.changed if row in diff.debug for i in row.sides}

    def without_renames(rows: Sequence[StatementRow]) -> Iterator[StatementRow]:
        for row in rows:
            own = [
                i for side in row.sides for i in side.instructions if i.form.name != "OpTypeStruct"
            ]
            is_alike = row.old and row.new and row.old.signature == row.new.signature
            is_rename = is_alike and code.isdisjoint(own) and not debug.isdisjoint(own)
            yield row._replace(same=True) if is_rename else row

    swaps = {
        new: f"{old.form.name} -> {new.form.name}"
        for old, new, _ in diff.changed
        if old and new and old.form.name != new.form.name and old.ids[1:] == new.ids[1:]
    }
    sections = [[*without_renames(rows)] for rows in statements.functions.values()]
    moved = _moved([row for rows in sections for row in rows])
    yield from _Section([*without_renames(statements.declarations)], (), is_code=False).edits(swaps)
    for rows in sections:
        yield from _Section(rows, moved, is_code=True).edits(swaps)


def keyword_rewrites(diff: ModuleDiff) -> list[Phrase] | None:
    """The same as `rewrites`, if each change is to one keyword of a call: that needs no lifting."""
    if (
        diff.debug
        or diff.broken_rules
        or diff.space.distinct
        or not diff.space.has_same_declarations
    ):
        return None
    found = []
    for old, new, _ in diff.changed:
        if not (old and new and (name := plain_call_name(old.form))):
            return None
        if (old.form.name, old.result, old.ids) != (new.form.name, new.result, new.ids):
            return None
        match [pair for pair in zip_longest(old.form.parts, new.form.parts) if pair[0] != pair[1]]:
            case [(Literal() as was, Literal() as now)] if not new.form.unknown:
                before, after = literal(was), literal(now)
            case _:
                return None
        if before.role != "keyword" or after.role != "keyword":
            return None
        found.append(_rewrite(before, after, call(name, ()), "", lambda node: node.text))
    return found


def _rewrite(was: Node, now: Node, around: Node | None, opcodes: str, describe: Describe) -> Phrase:
    if qualifier := _qualifier(was, now):
        return Phrase(qualifier, qualifier, "code")
    place = _operation(around) if around else ""
    found = pattern((was, " -> ", now), shared_parts(was, now), describe)
    # Where the pattern alone would say little.
    if not was.children and not now.children:
        remark = place and f" (in {place})"
    else:
        remark = f" ({opcodes})" if opcodes and _wraps(now, was) else ""
    return found._replace(around=place, words=(*found.words, ("", remark)))


def _moved(rows: Sequence[StatementRow]) -> set[str]:
    """The plain statements that are removed in one place and added in another."""
    changed = [row for row in rows if not row.same]
    old = Counter(row.old.text for row in changed if row.old and _is_simple(row.old))
    new = Counter(row.new.text for row in changed if row.new)
    return {text for text in old if old[text] == new[text]}


def _is_simple(statement: Statement) -> bool:
    return statement.kind == "simple"


def _assigned_once(side: Sequence[Statement]) -> list[Statement]:
    assigned = Counter(statement.target for statement in side)
    return [statement for statement in side if statement.term and assigned[statement.target] == 1]


class _Section:
    """A function's rows, or the declarations."""

    def __init__(
        self, rows: Sequence[StatementRow], moved: Container[str], *, is_code: bool
    ) -> None:
        self._moved = moved
        self._is_code = is_code
        self._pairs: list[tuple[Statement, Statement]] = []
        self._lone: set[Statement] = set()
        for old, new, same in rows:
            if old and new and not same and self._are_alike(old, new):
                self._pairs.append((old, new))
            elif not same:
                self._lone.update(filter(None, (old, new)))
        self._sides = [row.old for row in rows if row.old], [row.new for row in rows if row.new]
        self._changed = self._lone.union(*self._pairs)
        self._definitions = {s.target: s for side in self._sides for s in _assigned_once(side)}
        self._trees: dict[Statement, Node] = {}
        self._absorbed: set[Statement] = set()
        for side in self._sides:
            self._substitute(side)

    def _are_alike(self, old: Statement, new: Statement) -> bool:
        return old.text not in self._moved and new.text not in self._moved

    def edits(self, swaps: Mapping[Instruction, str]) -> Iterator[Phrase]:
        """`swaps` tells of the instructions that only got another opcode."""
        for old, new in self._pairs:
            before, after = self._trees[old], self._trees[new]
            opcodes = {swaps[i] for i in new.instructions if i in swaps}
            swap = opcodes.pop() if len(opcodes) == 1 else ""
            if self._is_code:
                yield from (_rewrite(*d, swap, self._describe) for d in differences(before, after))
            else:
                yield from self._declared(before, after)
        for mark, side in zip(_MARKS, self._sides, strict=True):
            yield from self._whole(mark, side)
        yield from self._moves()

    def _substitute(self, side: Sequence[Statement]) -> None:
        """A value is not moved past a write: where it was computed is then part of the edit."""
        assigned_once = set(_assigned_once(side))
        ready: dict[int, Statement] = {}
        for statement in side:
            if statement in self._changed:
                self._trees[statement] = self._with_values(statement.node, ready)
            is_temporary = _is_simple(statement) and statement in assigned_once
            only_reads = is_temporary or statement.node.label.startswith("if ")
            if not only_reads or (statement.term and statement.term.has_effects):
                ready = {id_: s for id_, s in ready.items() if s.term and _is_timeless(s)}
            if is_temporary and statement in self._lone and statement.text not in self._moved:
                tree = self._trees[statement]
                if tree.label == "=" and len(tree.text) < _LONGEST_SUBSTITUTED:
                    ready[statement.target] = statement

    def _with_values(self, root: Node, ready: dict[int, Statement]) -> Node:
        made: dict[Node, Node] = {}
        for node in reversed(root.walk() if ready else ()):
            parts: list[Piece] = []
            for part in node.parts:
                if isinstance(part, Node) and part.role == "name" and part.id in ready:
                    self._absorbed.add(ready[part.id])
                    value = self._trees[ready[part.id]].children[-1]
                    is_argument = (
                        "()" in node.label or node.label in ("[]", "=") or "$" in node.label[1:]
                    )
                    parts += (value,) if is_argument else bound(value, node.precedence + 1)
                else:
                    parts.append(made.get(part, part) if isinstance(part, Node) else part)
            made[node] = Node(node.label, parts, node.precedence, node.role, node.id)
        return made.get(root, root)

    def _declared(self, old: Node, new: Node) -> Iterator[Phrase]:
        """Each qualifier of a layout is an edit of its own."""
        (before, old), (after, new) = _without_layout(old), _without_layout(new)
        for label in before | after:
            was, now = before.get(label), after.get(label)
            if was and now and was.text != now.text:
                yield pattern(("layout(", was, ") -> layout(", now, ")"), (), self._describe)
            elif not (was and now) and (only := was or now):
                found = pattern((_MARKS[bool(now)], "qualifier ", only), (), self._describe)
                yield Phrase(
                    found.kind, found.value, "a declaration", found.words * bool(only.children)
                )
        for was, now, around in differences(old, new):
            if around and around.label.endswith("()"):  # as in `LocalSize(8, 1, 1)`
                yield pattern((old, " -> ", new), (), self._describe)
                break
            yield pattern((was, " -> ", now), shared_parts(was, now), self._describe)

    def _whole(self, mark: str, side: Sequence[Statement]) -> Iterator[Phrase]:
        """Each statement that came or went. A construct is one edit, with what it encloses."""
        pieces: list[Piece] = []
        depth = enclosed = 0
        for statement in side:
            if statement in self._absorbed:
                continue
            if statement in self._lone and statement.text not in self._moved:
                self._definitions.pop(statement.target, None)  # it shows in the pattern
                pieces += (" ", self._trees[statement], statement.text[len(statement.node.text) :])
                depth += (statement.kind == "open") - (statement.kind == "close")
            elif pieces:
                pieces += [" ..."] * (pieces[-1] != " ...")
                enclosed += 1
            if pieces and (depth <= 0 or statement is side[-1]):
                span = f"a span of {plural(enclosed, 'statement')}" if enclosed else ""
                yield pattern((mark, *pieces[1:]), (), self._describe)._replace(around=span)
                pieces, depth, enclosed = [], 0, 0

    def _moves(self) -> Iterator[Phrase]:
        """What a new function takes over is part of that edit."""
        if self._sides[OLD]:
            for statement in self._sides[NEW]:
                if statement in self._lone and statement.text in self._moved:
                    yield Phrase("statement moved", _NUMBERED.sub(r"\1", statement.text))

    def _describe(self, node: Node) -> str:
        return _NUMBERED.sub(r"\1", with_leaves(node, self._describe_leaf).text)

    def _describe_leaf(self, leaf: Node) -> str:
        """A value without a name goes by how it was computed."""
        found = self._definitions.get(leaf.id) if _NUMBERED.fullmatch(leaf.text) else None
        if not found or not found.term:
            return leaf.text
        value = found.term.node
        text = shorten(_NUMBERED.sub(r"\1", value.text), _LONGEST_DEFINITION)
        return text if value.precedence == POSTFIX else f"({text})"


def _wraps(outer: Node, inner: Node) -> bool:
    return bool(outer.children) and outer.children[-1].text == inner.text


def _qualifier(was: Node, now: Node) -> str:
    """A decoration that came or went is one edit, on a result as on a declaration."""
    for mark, outer, inner in zip(_MARKS, (was, now), (now, was), strict=True):
        name = outer.label.removesuffix("()")
        if outer.label == "[[]]" and len(outer.children) == 2:
            name = DECORATION_CALLS.get(outer.children[0].text, "")
        if name in DECORATION_CALLS.values() and _wraps(outer, inner):
            return f"{mark}qualifier {name}"
    return ""


def _is_timeless(statement: Statement) -> bool:
    return bool(statement.term and not statement.term.reads and not statement.term.has_effects)


def _without_layout(node: Node) -> tuple[dict[str, Node], Node]:
    """Its qualifiers by their names, and the rest."""
    if node.label == "=" and node.children[0].label == "layout":
        *qualifiers, head = node.children[0].children
        node = Node("=", (head, *node.parts[1:]), node.precedence)
    elif node.label == "layout":
        *qualifiers, node = node.children
    else:
        qualifiers = []
    return {qualifier.label: qualifier for qualifier in qualifiers}, node


def _operation(node: Node) -> str:
    name = re.sub(r"<>|\(\)|[${;]", "", node.label).strip(" ,()")
    return _OPERATIONS.get(name, name)
