"""The edits of rows that no tree shows, such as misplaced instructions and unknown opcodes.

A kind keeps the operation, the keywords, which operand changed, and what sort of thing that is. A
value adds the numbers, strings, constants and types. Neither has an id or a name in it.

    -%9 = OpIAdd %2 %7 %5       kind:  OpIAdd: operand 2 is another constant
    +%9 = OpIAdd %2 %7 %6       value: uint 3 -> uint 4
"""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from typing import Literal as OneOf
from typing import NamedTuple

from spvdiff.align.sequences import common_runs, gaps
from spvdiff.compare.causes import one_sided_results
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.operands import in_old_order
from spvdiff.compare.rows import Row
from spvdiff.spirv.annotations import decode
from spvdiff.spirv.glsl import Speller
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.indexing import member_steps
from spvdiff.spirv.instruction import Instruction, Literal, Operand
from spvdiff.spirv.module import Module
from spvdiff.spirv.sections import is_type, matters_only_where_used
from spvdiff.triage.edits.kinds import ARROW, Occurrence, with_digest

_Sort = OneOf["keyword", "number", "string", "constant", "type", "id", "added id", "removed id"]

_STRINGS_ARE_KEYWORDS = ("OpExtension", "OpExtInstImport")
_LONGEST_DECLARATION = 72
_AGES = {"id": "an existing", "added id": "a new", "removed id": "a removed"}
_SET, _NAME = 1, 2  # among an extended instruction's operands, after its type


class _Argument(NamedTuple):
    """An operand without ids and names."""

    sort: _Sort
    text: str


class InstructionEdits:
    def __init__(self, diff: ModuleDiff, grammar: Grammar) -> None:
        one_sided = one_sided_results(diff.changed)
        self._diff = diff
        self._grammar = grammar
        self._old = _Glossary(diff.old, one_sided, "removed id")
        self._new = _Glossary(diff.new, one_sided, "added id")

    def in_row(self, row: Row) -> Iterator[Occurrence]:
        diff, (old, new, _) = self._diff, row
        if old and new and diff.moved.isdisjoint(row.sides):
            was, now = _Instance(old, self._old), _Instance(in_old_order(old, new), self._new)
            yield _changed(was, now, self._grammar)
            if diff.space.members and self._members(diff.old, old) != self._members(diff.new, new):
                yield Occurrence(f"{new.form.name} selects another member", "")
            return
        if old:
            yield _whole("moved" if old in diff.moved else "removed", _Instance(old, self._old))
        if new:
            yield _whole("moved" if new in diff.moved else "added", _Instance(new, self._new))

    def _members(self, module: Module, instruction: Instruction) -> list[tuple[int, int]]:
        """The struct members that an instruction selects, by numbers that both sides share."""
        return [
            (struct, self._diff.space.member_number(module, struct, index or 0))
            for _, struct, index in member_steps(module, instruction)
        ]


class _Glossary:
    """What the operands of a diff mean in one of its two modules."""

    def __init__(self, module: Module, one_sided: Container[int], one_sided_sort: _Sort) -> None:
        self._module = module
        self._speller = Speller(module, with_names=False)
        self._one_sided = one_sided  # ids that the other module lacks
        self._one_sided_sort = one_sided_sort

    def argument(self, operand: Operand, opcode: str) -> _Argument:
        if isinstance(operand, Literal):
            if operand.is_string and opcode not in _STRINGS_ARE_KEYWORDS:
                return _Argument("string", operand.text)
            is_number = not operand.is_string and isinstance(operand.value, int)
            return _Argument("number" if is_number else "keyword", operand.text)
        declaration = self._module.declarations.get(operand)
        if declaration and matters_only_where_used(declaration.form):
            text = self._spell(declaration)
            return _Argument("type" if is_type(declaration.form) else "constant", text)
        return _Argument(self._one_sided_sort if operand in self._one_sided else "id", "%")

    def _spell(self, declaration: Instruction) -> str:
        """Spells a declaration, as in `vec2` or `uint 3`. A digest stands for what is left out."""
        spell, id_ = self._speller.spell, declaration.result
        text = spell(id_)
        if self._module.constants.literal(id_):
            text = f"{spell(declaration.ids[0])} {text}"
        if len(text) > _LONGEST_DECLARATION or "..." in text or "struct" in text:
            return with_digest(text, self._structure[id_], _LONGEST_DECLARATION)
        return text

    @cached_property
    def _structure(self) -> dict[int, int]:
        hashes: dict[int, int] = {}
        for id_, i in self._module.declarations.items():
            hashes[id_] = hash((i.form.hash, *[hashes.get(used, 0) for used in i.ids]))
        return hashes


class _Instance:
    """An instruction, with what its operands mean."""

    def __init__(self, instruction: Instruction, glossary: _Glossary) -> None:
        form = self.form = instruction.form
        self.operands = instruction.typed_operands
        self.arguments = [glossary.argument(operand, form.name) for operand in self.operands]
        self.is_decoration = bool(decode(instruction))
        self.operation = f"{form.name} {form.operation}" if form.extended else form.name

    def shown(self) -> list[_Argument]:
        """The arguments that the operation does not imply. A decorated type counts as an id."""
        arguments = self.arguments
        if self.form.extended:
            arguments = arguments[:_SET] + arguments[_NAME + 1 :]
        if self.form.has_result:
            return arguments
        return [_Argument("id", "%") if a.sort == "type" else a for a in arguments]

    def keywords(self) -> list[str]:
        return [argument.text for argument in _keywords(self.shown())]


def _whole(verb: str, instance: _Instance) -> Occurrence:
    """The edit for an instruction that was added, removed or moved."""
    kind = " ".join([verb, instance.operation, *instance.keywords()])
    return Occurrence(kind, _values(instance.shown()))


def _changed(old: _Instance, new: _Instance, grammar: Grammar) -> Occurrence:
    subject = old.operation
    if old.operation != new.operation:
        subject += ARROW + new.operation
    elif old.is_decoration and old.keywords()[:1] == new.keywords()[:1]:
        subject = " ".join([subject, *old.keywords()[:1]])
    is_same_sort = bool(old.form.extended) == bool(new.form.extended)
    if is_same_sort and len(old.operands) == len(new.operands):
        details = list(_in_place(old, new, grammar))
    else:
        details = [_reshaped(old, new)]
    kinds = ", ".join(dict.fromkeys(detail.kind for detail in details))
    value = ", ".join(detail.value for detail in details)
    is_rewrite = old.operation != new.operation or any(detail.is_rewrite for detail in details)
    return Occurrence(f"{subject}: {kinds}" if kinds else subject, value, is_rewrite=is_rewrite)


def _in_place(old: _Instance, new: _Instance, grammar: Grammar) -> Iterator[Occurrence]:
    before, after = old.operands, new.operands
    places = [n for n in range(len(before)) if before[n] != after[n]]
    if old.form.extended:
        places = [n for n in places if n != _NAME]  # which is in the subject
    pairs = [(old.arguments[n], new.arguments[n]) for n in places]
    labels = [_label(old, n, grammar) for n in places]
    if places and Counter(before[n] for n in places) == Counter(after[n] for n in places):
        sides = map(_values, zip(*pairs, strict=True))
        yield Occurrence(" and ".join(dict.fromkeys(labels)) + " swapped", ARROW.join(sides))
        return
    for label, (was, now) in zip(labels, pairs, strict=True):
        value = was.text + ARROW + now.text
        if was.sort == now.sort == "keyword":
            yield Occurrence(value, value, is_rewrite=True)
        elif was.sort == now.sort:
            yield Occurrence(f"{label} is another {was.sort}", value)
        else:
            yield Occurrence(f"{label} was {_sort_of(was)}, is now {_sort_of(now)}", value)


def _reshaped(old: _Instance, new: _Instance) -> Occurrence:
    """Describes an instruction that gained or lost operands, by their sorts and not places."""
    before, after = old.operands, new.operands
    stretches = list(gaps(common_runs(before, after), len(before), len(after)))
    lost = [old.arguments[n] for stretch, _ in stretches for n in stretch]
    gained = [new.arguments[n] for _, stretch in stretches for n in stretch]
    value = ARROW.join(_values(side) or "nothing" for side in (lost, gained))
    if old.operation != new.operation:  # which is why it takes other operands
        lost, gained = _keywords(lost), _keywords(gained)
    noun = "variable" if old.form.name == "OpEntryPoint" else "value"
    changes = [
        f"{verb} {' and '.join(sorted({_sort_of(argument, noun) for argument in side}))}"
        for verb, side in (("loses", lost), ("gains", gained))
        if side
    ]
    return Occurrence(", ".join(changes), value)


def _label(instance: _Instance, at: int, grammar: Grammar) -> str:
    """What to call an operand.

    Operands count from 1, after the result type. The items of a list share one label.
    """
    form = instance.form
    if form.extended:
        return ("result type", "set")[at] if at < _NAME else f"operand {at - _NAME}"
    is_last = at == len(instance.operands) - 1
    if instance.is_decoration and is_last and instance.arguments[at - 1].sort == "keyword":
        return "its value"
    if form.has_type and at == 0:
        return "result type"
    signature = grammar.core.by_name(form.name)
    kinds = [kind for kind in signature.operands if kind != "IdResult"] if signature else []
    if any(kind.endswith("*") for kind in kinds[: at + 1]):
        return "a listed operand"
    return f"operand {at if form.has_type else at + 1}"


def _sort_of(argument: _Argument, noun_for_an_id: str = "value") -> str:
    if argument.sort in _AGES:
        return f"{_AGES[argument.sort]} {noun_for_an_id}"
    return argument.text if argument.sort == "keyword" else f"a {argument.sort}"


def _keywords(arguments: Iterable[_Argument]) -> list[_Argument]:
    return [argument for argument in arguments if argument.sort == "keyword"]


def _values(arguments: Iterable[_Argument]) -> str:
    return " ".join(argument.text for argument in arguments)
