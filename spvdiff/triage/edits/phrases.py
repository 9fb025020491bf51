"""An edit to an instruction that no statement shows, in words.

Its kind decides the group, and its value may vary within one.

A kind keeps the operation, the keywords, which operand changed, and what sort of thing that is. A
value adds the numbers, strings, constants and types. Neither has an id in it.

    -%9 = OpIAdd %2 %7 %5       kind:  OpIAdd: operand 2 is another constant
    +%9 = OpIAdd %2 %7 %6       value: uint 3 -> uint 4
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache

from spvdiff.align.sequences import common_runs, gaps
from spvdiff.spirv.annotations import decode
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.instruction import Instruction
from spvdiff.triage.edits.occurrence import Occurrence
from spvdiff.triage.edits.operands import Glossary, Term

_ONE_OF = {
    **{sort: f"a {sort}" for sort in ("number", "string", "constant", "type")},
    "id": "an existing value",
    "added id": "a new value",
    "removed id": "a removed value",
}
_SET, _NAME = 1, 2  # among an extended instruction's operands, after its type


class Instance:
    """An instruction, with what its operands mean."""

    def __init__(self, instruction: Instruction, glossary: Glossary) -> None:
        form = self.form = instruction.form
        self.operands = instruction.typed_operands
        self.terms = [glossary.term(operand, form.name) for operand in self.operands]
        self.decoration = decode(instruction)
        self.operation = f"{form.name} {form.operation}" if form.extended else form.name

    def arguments(self) -> list[Term]:
        """The terms of the operands. A type that is only decorated counts as a plain id."""
        terms = self.terms[:_SET] + self.terms[_NAME + 1 :] if self.form.extended else self.terms
        if self.form.has_result:
            return terms
        return [Term("id", "%") if term.sort == "type" else term for term in terms]

    def keywords(self) -> list[str]:
        return [term.value for term in self.arguments() if term.sort == "keyword"]


def whole(verb: str, instance: Instance) -> Occurrence:
    """The edit for an instruction that was added, removed or moved."""
    kind = " ".join([verb, instance.operation, *instance.keywords()])
    return Occurrence(kind, _values(instance.arguments()))


def changed(old: Instance, new: Instance, grammar: Grammar) -> Occurrence:
    if old.operation == new.operation:
        subject = old.operation
        if old.decoration and old.keywords()[:1] == new.keywords()[:1]:
            subject = " ".join([subject, *old.keywords()[:1]])
    else:
        subject = f"{old.operation} -> {new.operation}"
    is_same_sort = bool(old.form.extended) == bool(new.form.extended)
    if is_same_sort and len(old.operands) == len(new.operands):
        details = list(_in_place(old, new, grammar))
    else:
        details = list(_reshaped(old, new))
    kinds = ", ".join(dict.fromkeys(detail.kind for detail in details))
    value = ", ".join(detail.value for detail in details)
    return Occurrence(f"{subject}: {kinds}" if kinds else subject, value)


def _in_place(old: Instance, new: Instance, grammar: Grammar) -> Iterator[Occurrence]:
    before, after = old.operands, new.operands
    places = [n for n in range(len(before)) if before[n] != after[n]]
    if old.form.extended:
        places = [n for n in places if n != _NAME]  # which is in the subject
    pairs = [(old.terms[n], new.terms[n]) for n in places]
    labels = [_label(old, n, grammar) for n in places]
    if places and Counter(before[n] for n in places) == Counter(after[n] for n in places):
        sides = map(_values, zip(*pairs, strict=True))
        yield Occurrence(" and ".join(dict.fromkeys(labels)) + " swapped", " -> ".join(sides))
        return
    for label, (was, now) in zip(labels, pairs, strict=True):
        value = f"{was.value} -> {now.value}"
        if was.sort == now.sort == "keyword":
            yield Occurrence(value, value)
        elif was.sort == now.sort:
            yield Occurrence(f"{label} is another {was.sort}", value)
        else:
            yield Occurrence(f"{label} was {_sorts([was])}, is now {_sorts([now])}", value)


def _reshaped(old: Instance, new: Instance) -> Iterator[Occurrence]:
    """Describes an instruction that gained or lost operands, by their sorts and not places."""
    before, after = old.operands, new.operands
    stretches = list(gaps(common_runs(before, after), len(before), len(after)))
    was = [old.terms[n] for stretch, _ in stretches for n in stretch]
    now = [new.terms[n] for _, stretch in stretches for n in stretch]
    value = f"{_values(was) or 'nothing'} -> {_values(now) or 'nothing'}"
    if old.operation != new.operation:  # which is why it takes other operands
        was, now = ([term for term in side if term.sort == "keyword"] for side in (was, now))
    changes = [f"{verb} {_sorts(side)}" for verb, side in (("loses", was), ("gains", now)) if side]
    if old.form.name == "OpEntryPoint":  # whose list holds nothing but variables
        changes = [change.replace(" value", " variable") for change in changes]
    yield Occurrence(", ".join(changes), value)


def _label(instance: Instance, at: int, grammar: Grammar) -> str:
    """What to call an operand.

    Operands count from 1, after the result type. The items of a list share one label.
    """
    form = instance.form
    if form.extended:
        return ("result type", "set")[at] if at < _NAME else f"operand {at - _NAME}"
    is_last = at == len(instance.operands) - 1
    if instance.decoration and is_last and instance.terms[at - 1].sort == "keyword":
        return "its value"
    if form.has_type and at == 0:
        return "result type"
    list_start = _list_start(form.name, grammar)
    if list_start is not None and at >= list_start:
        return "a listed operand"
    return f"operand {at + 1 - form.has_type}"


@cache
def _list_start(opcode: str, grammar: Grammar) -> int | None:
    """Where an instruction's list of any length starts."""
    signature = grammar.core.by_name(opcode)
    kinds = [kind for kind in signature.operands if kind != "IdResult"] if signature else []
    return next((at for at, kind in enumerate(kinds) if kind.endswith("*")), None)


def _sorts(terms: list[Term]) -> str:
    return " and ".join(sorted({_ONE_OF.get(term.sort, term.value) for term in terms}))


def _values(terms: Iterable[Term]) -> str:
    return " ".join(term.value for term in terms)
