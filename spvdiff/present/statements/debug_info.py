"""Changed debug information as what it describes: `member "view" -> "projection", line 42 -> 41`.

This is for the extended sets, such as `NonSemantic.Shader.DebugInfo.100`. Their operands have the
names that the grammar gives them. Two records are one that changed if they have the same id, or
stand in the same place of a record that changed.
"""

import re
from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from spvdiff.align.by_key import pair_in_order
from spvdiff.align.correspondence import NEW, OLD
from spvdiff.align.sequences import differences
from spvdiff.base.text import one_line, shorten
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.rows import Row
from spvdiff.lift.expressions import enumerant_name
from spvdiff.lift.leaves import stated_name
from spvdiff.present.statements.leaves import literal_text
from spvdiff.spirv.glsl import Speller
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.instruction import Instruction, Literal, Operand
from spvdiff.spirv.module import Module
from spvdiff.spirv.sections import is_type

POSITIONS = ("line", "column", "scope line")
_FIRST_OPERAND = 3  # after the type, the set and the name
_DEEPEST_TITLE = 3
_LONGEST_TITLE = 60
_ENUMERATIONS = {
    "flags": "DebugInfoFlags",
    "tag": "DebugCompositeType",
    "encoding": "DebugBaseTypeAttributeEncoding",
    "type qualifier": "DebugTypeQualifier",
    "opcode": "DebugOperation",
    "storage class": "StorageClass",
    "language": "SourceLanguage",
}
_NOUNS = {"DebugTypeMember": "member", "DebugInfoNone": "none"}

Fields = dict[str, str]  # by the operands' names


class DebugChange(NamedTuple):
    """A record that came, went or changed."""

    noun: str
    old: Fields | None
    new: Fields | None
    changed: Sequence[str] = ()  # the names of the fields that differ

    @property
    def sentence(self) -> str:
        old, new = self.old, self.new
        if old is None or new is None:
            return record_text(self.noun, old or new or {})
        shown = {
            label: f"{old.get(label, 'nothing')} -> {new.get(label, 'nothing')}"
            for label in self.changed
        }
        return record_text(self.noun, {"name": new["name"]} | shown if "name" in new else shown)


def record_text(noun: str, fields: Fields) -> str:
    """Spells a record, as in `member "view", type mat4, line 42`."""
    head = f"{noun} {fields['name']}" if "name" in fields else noun
    rest = ", ".join(f"{label} {text}" for label, text in fields.items() if label != "name")
    return f"{head}{',' if 'name' in fields else ':'} {rest}" if rest else head


class DebugChanges:
    """The changes that some rows make, and in `rest` the rows that those do not account for."""

    def __init__(self, diff: ModuleDiff, rows: Sequence[Row], grammar: Grammar) -> None:
        self._modules = diff.old, diff.new
        self._readers = [_Reader(module, grammar) for module in self._modules]
        # The changed records of each side that have no partner yet.
        self._free = [
            {i.result: i for i in side if i and _is_record(i) and i not in diff.moved}
            for side in ([row.old for row in rows], [row.new for row in rows])
        ]
        self._pairs: set[tuple[int, int]] = set()
        self._waiting: deque[tuple[int, int]] = deque()
        self._shown: list[Instruction] = []
        self.changes: list[DebugChange] = []
        altered = [id_ for id_ in self._free[OLD] if id_ in self._free[NEW]]
        self._compare((id_, id_) for id_ in (*altered, *self._users_of_altered(rows)))
        self._compare(list(pair_in_order(*map(self._by_name, (OLD, NEW)))))
        for side, free in enumerate(self._free):
            for record in free.values():
                fields = self._readers[side].fields(record)
                sides = (fields, None) if side == OLD else (None, fields)
                self.changes.append(DebugChange(_noun(record), *sides))
                self._shown.append(record)
        used = {id_ for i in self._shown for id_ in i.ids[2:]}
        leaves = (i for row in rows for i in row.sides if i.result in used and not _is_record(i))
        done = {*self._shown, *(i for i in leaves if i not in diff.moved and not i.form.unknown)}
        self.rest = [row for row in rows if not done.issuperset(row.sides)]

    def _users_of_altered(self, rows: Iterable[Row]) -> Iterator[int]:
        """The records that read the same, but name a string or a number that does not."""
        altered = {a.result for a, b, _ in rows if a and b and not _is_record(a)} - {0}
        if not altered:
            return
        old, new = self._modules
        for record in filter(_is_record, old.globals):
            partner = new.definitions.get(record.result)
            if partner and _is_record(partner) and not altered.isdisjoint(record.ids):
                yield record.result

    def _by_name(self, side: int) -> Iterator[tuple[Hashable, int]]:
        for id_, record in self._free[side].items():
            name = self._readers[side].fields(record).get("name")
            yield name and (record.form.operation, name), id_

    def _add_pair(self, was: int, now: int) -> None:
        if (was, now) not in self._pairs:
            self._pairs.add((was, now))
            self._waiting.append((was, now))
            self._free[OLD].pop(was, None)
            self._free[NEW].pop(now, None)

    def _compare(self, pairs: Iterable[tuple[int, int]]) -> None:
        for pair in pairs:
            self._add_pair(*pair)
        while self._waiting:
            was, now = self._waiting.popleft()
            old, new = self._modules[OLD].definitions[was], self._modules[NEW].definitions[now]
            change = self._change(old, new)
            if change.changed:
                self.changes.append(change)
            if change.changed or was != now or old.ids != new.ids:
                self._shown += old, new

    def _change(self, old: Instruction, new: Instruction) -> DebugChange:
        operands = _labelled(old), _labelled(new)
        before, after = self._readers[OLD].fields(old), self._readers[NEW].fields(new)
        changed = []
        for label in operands[OLD] | operands[NEW]:
            was, now = (side.get(label, []) for side in operands)
            if was != now:
                self._pair_operands(was, now)
            if len(was) != len(now) or not all(map(self._are_alike, was, now)):
                changed.append(label)
                if before.get(label) == after.get(label):
                    after[label] = f"another {after[label]}"
        if old.form.operation != new.form.operation:
            before["kind"], after["kind"] = _noun(old), _noun(new)
            changed.append("kind")
        return DebugChange(_noun(new), before, after, changed)

    def _pair_operands(self, was: Sequence[Operand], now: Sequence[Operand]) -> None:
        """Pairs the records that two versions of a record refer to.

        In a list that keeps its length, a record that both sides have may have a new place.
        """
        is_list = len(was) == len(now) > 1 and set(was) != set(now)
        places = [(range(len(was)),) * 2] if is_list else differences(was, now)
        for i, j in (pair for stretches in places for pair in zip(*stretches, strict=False)):
            a, b = was[i], now[j]
            if isinstance(a, Literal) or isinstance(b, Literal) or a == b:
                continue
            old, new = self._modules[OLD].definitions.get(a), self._modules[NEW].definitions.get(b)
            if old and new and _is_record(old) and old.form.operation == new.form.operation:
                is_member = is_list and new.form.operation == "DebugTypeMember"
                if is_member or (a in self._free[OLD] and b in self._free[NEW]):
                    self._add_pair(a, b)

    def _are_alike(self, was: Operand, now: Operand) -> bool:
        """Whether two operands agree: strings and numbers by text, the rest by identity."""
        if isinstance(was, Literal) or isinstance(now, Literal):
            return was == now
        old, new = self._readers
        if old.is_plain(was) and new.is_plain(now):
            return old.text(was, "") == new.text(now, "")
        return was == now or (was, now) in self._pairs


class _Reader:
    """Spells the records of one module."""

    def __init__(self, module: Module, grammar: Grammar) -> None:
        self._module = module
        self._grammar = grammar
        self._set = ""
        self._titles: dict[int, str] = {}

    def fields(self, record: Instruction) -> Fields:
        self._set = record.form.extended.set_name if record.form.extended else ""
        texts = {
            label: [self.text(operand, label) for operand in operands]
            for label, operands in _labelled(record).items()
        }
        return {k: v[0] if len(v) == 1 else f"({', '.join(v)})" for k, v in texts.items()}

    def is_plain(self, id_: int) -> bool:
        """Whether it is a string, or a number that cannot be specialized."""
        definition, constants = self._module.definitions.get(id_), self._module.constants
        if constants.literal(id_) and not constants.is_specializable(id_):
            return True
        return definition is not None and definition.form.name == "OpString"

    def text(self, operand: Operand, label: str, depth: int = 0) -> str:
        if isinstance(operand, Literal):
            return one_line(literal_text(operand))
        module = self._module
        definition = module.definitions.get(operand)
        if definition and definition.form.name == "OpString":
            return self.text(definition.typed_operands[0], label)
        if self.is_plain(operand):
            number = module.constants.integer(operand)
            return self._enumerant(label, number) or module.constants.text(operand) or ""
        if definition and _is_record(definition):
            return self._title(definition, depth)
        if definition and is_type(definition.form):
            return one_line(Speller(module).spell(operand))
        return one_line(stated_name(module, operand)) or "_"

    def _title(self, record: Instruction, depth: int) -> str:
        """What another record calls it: `"Light"`, or `vector("float", 3)`."""
        if record.result not in self._titles:
            operands, noun = _labelled(record), _noun(record).removesuffix(" type")
            named = operands.get("name") or operands.get("file")
            if depth >= _DEEPEST_TITLE:
                return noun
            if named:
                title = self.text(named[0], "", depth + 1)
            else:
                shown = [
                    (o, label)
                    for label in operands
                    if label not in POSITIONS
                    for o in operands[label]
                ]
                parts = [self.text(operand, label, depth + 1) for operand, label in shown[:2]]
                title = f"{noun}({', '.join(parts)})" if parts else noun
            self._titles[record.result] = shorten(title, _LONGEST_TITLE)
        return self._titles[record.result]

    def _enumerant(self, label: str, number: int | None) -> str | None:
        kind, extended = _ENUMERATIONS.get(label), self._grammar.extended(self._set)
        if not kind or not extended:
            return None
        return enumerant_name(
            extended.enumeration(kind) or self._grammar.core.enumeration(kind), number
        )


def _is_record(instruction: Instruction) -> bool:
    form = instruction.form
    return bool(form.extended and form.is_debug and not form.unknown and instruction.result)


def _noun(record: Instruction) -> str:
    """What to call a record: `vector type` for `DebugTypeVector`, for example."""
    name = record.form.operation
    words = re.findall(r"[A-Z][a-z]*", name.removeprefix("Debug"))
    words = [*words[1:], "type"] if words[:1] == ["Type"] and words[1:] else words
    return _NOUNS.get(name) or " ".join(words).lower()


def _labelled(record: Instruction) -> dict[str, list[Operand]]:
    """Its operands by their names. The last name stands for all that are left."""
    labels = record.form.extended.labels if record.form.extended else ()
    names = [label.lower().strip(" .") or "operand" for label in labels] or ["operand"]
    by_name: dict[str, list[Operand]] = {}
    for n, operand in enumerate(record.typed_operands[_FIRST_OPERAND:]):
        by_name.setdefault(names[min(n, len(names) - 1)], []).append(operand)
    return by_name
