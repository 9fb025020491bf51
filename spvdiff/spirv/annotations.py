"""What a module says about its ids: names, decorations and execution modes."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from spvdiff.spirv.instruction import FORMS_KEPT, Form, Instruction, Literal, Operand
from spvdiff.spirv.opcodes import NAMES

_APPLY_GROUPS = ("OpGroupDecorate", "OpGroupMemberDecorate")
_LARGEST_GROUP = 64  # decorations; far more than can apply to one thing

AnnotationTarget = int | tuple[int, int]  # an id, or a struct and the index of a member


class Decoration(NamedTuple):
    """A decoration or an execution mode, with its parameters."""

    name: str
    operands: Sequence[Operand]


class Annotations:
    """The annotations of one module, by what they are about."""

    def __init__(self, declarations: Sequence[Instruction]) -> None:
        self._instructions = [i for i in declarations if i.ids and is_annotation(i.form)]

    @cached_property
    def by_id(self) -> dict[int, list[Instruction]]:
        """The instructions about each id, or about a member of it."""
        about: dict[int, list[Instruction]] = {}
        for instruction in self._instructions:
            about.setdefault(instruction.ids[0], []).append(instruction)
        return about

    @cached_property
    def names(self) -> dict[AnnotationTarget, str]:
        """The first name of each id and member."""
        named = [i for i in reversed(self._instructions) if i.form.name in NAMES]
        return {target_of(i): i.literals[-1] for i in named if len(i.form.parts) > 1}

    @cached_property
    def decorations(self) -> dict[AnnotationTarget, list[Decoration]]:
        """The decorations of each id and member, including those applied through a group."""
        decorations = self._decoded(("OpDecorate", "OpMemberDecorate"))
        applied = [i for i in self._instructions if i.form.name in _APPLY_GROUPS]
        uses = dict.fromkeys((i.ids[0], t) for i in applied for t in _group_targets(i))
        groups = {group: decorations.get(group, [])[:_LARGEST_GROUP] for group, _ in uses}
        for group, target in uses:
            decorations.setdefault(target, []).extend(groups[group])
        return decorations

    @cached_property
    def modes(self) -> dict[AnnotationTarget, list[Decoration]]:
        return self._decoded(("OpExecutionMode",))

    def decoration(self, target: AnnotationTarget, name: str) -> Decoration | None:
        for decoration in self.decorations.get(target, ()):
            if decoration.name == name:
                return decoration
        return None

    def _decoded(self, prefixes: tuple[str, ...]) -> dict[AnnotationTarget, list[Decoration]]:
        by_target: dict[AnnotationTarget, list[Decoration]] = {}
        for instruction in self._instructions:
            if instruction.form.name.startswith(prefixes) and (decoded := decode(instruction)):
                by_target.setdefault(target_of(instruction), []).append(decoded)
        return by_target


@lru_cache(FORMS_KEPT)
def is_annotation(form: Form) -> bool:
    """Whether the instruction describes its first id without using it, as `OpName` does.

    `OpTypeForwardPointer` counts: it is not a use.
    """
    return not form.has_result and (
        form.category == "Annotation"
        or form.name in NAMES
        or form.name.startswith(("OpExecutionMode", "OpTypeForwardPointer"))
    )


def used_ids(instruction: Instruction) -> tuple[int, ...]:
    """The ids that an instruction uses. The target of an annotation is not among them."""
    return instruction.ids[1:] if is_annotation(instruction.form) else instruction.ids


def is_about_member(form: Form) -> bool:
    """Whether it annotates a struct member. If so, its second operand is the member's index."""
    return form.name.startswith("OpMember") and len(form.parts) > 1


def target_of(annotation: Instruction) -> AnnotationTarget:
    member = _member(annotation.form)
    return annotation.ids[0] if member is None else (annotation.ids[0], member)


@lru_cache(FORMS_KEPT)
def _member(form: Form) -> int | None:
    return _index(form.parts[1]) if is_about_member(form) else None


def decode(instruction: Instruction) -> Decoration | None:
    """The decoration or execution mode that it states. `LocalSizeId` is read as `LocalSize`."""
    if not instruction.form.name.startswith(("OpDecorate", "OpMemberDecorate", "OpExecutionMode")):
        return None
    return _decode(instruction.form, instruction.ids[1:])


@lru_cache(FORMS_KEPT)
def _decode(form: Form, parameters: tuple[int, ...]) -> Decoration | None:
    written = Instruction(form, 0, (0, *parameters)).typed_operands
    name, *operands = written[2 if is_about_member(form) else 1 :] or [0]
    if not isinstance(name, Literal):
        return None
    text = name.text
    if "Id" in form.name:
        text = text.removesuffix("Id").removesuffix("IdEXT").replace("IdINTEL", "INTEL")
    return Decoration(text, operands)


def _group_targets(instruction: Instruction) -> Sequence[AnnotationTarget]:
    if instruction.form.name == "OpGroupMemberDecorate":
        indexes = map(_index, instruction.form.parts[2::2])
        return list(zip(instruction.ids[1:], indexes, strict=False))
    return instruction.ids[1:]


def _index(operand: Operand) -> int:
    return operand.value if isinstance(operand, Literal) and isinstance(operand.value, int) else -1
