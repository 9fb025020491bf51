"""What gives the bits of a stage's inputs and outputs their meaning, such as an interpolation.

No proof of the code can make up for a change in these.
"""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from spvdiff.prove.ir.code import INPUTS, OUTPUTS, Storage, Variable
from spvdiff.prove.ir.layouts import (
    VERTEX_STRIDE,
    Layout,
    Record,
    Repeated,
    ScalarLayout,
    spell_path,
)
from spvdiff.prove.ir.types import Obstacle
from spvdiff.prove.lower import qualifiers
from spvdiff.prove.lower.declarations import Decorations
from spvdiff.prove.lower.source import Source, memory_model
from spvdiff.prove.lower.variables import PER_VERTEX, built_in_at
from spvdiff.spirv.instruction import Instruction, Operand
from spvdiff.spirv.names import built_in_name
from spvdiff.spirv.opcodes import TYPED_ACCESS_CHAINS

_PER_SAMPLE = ("SampleId", "SamplePosition")
_INTERPOLATIONS = {"Flat", "NoPerspective", "Centroid", "Sample"}
_OF_VARYINGS = qualifiers.OF_INTERFACES | {"Offset", "RelaxedPrecision"}
_OF_VARIABLES = _OF_VARYINGS | qualifiers.OF_MEMORY | qualifiers.OF_PLACES


class Slot(NamedTuple):
    """A scalar of an input or an output."""

    variable: Variable
    offset: int
    scalar: ScalarLayout
    path: tuple[int, ...]
    decorations: Decorations

    @property
    def name(self) -> str:
        return (self.variable.name + spell_path(self.variable.layout, self.path)).lstrip(".")


def slots(source: Source, declaration: Instruction) -> Iterator[Slot]:
    """The scalars of an input or an output. Of one for each vertex, those of the first."""
    declarations, variable = source.declarations, source.variables[declaration]

    def visit(
        type_: int, layout: Layout, offset: int, path: tuple[int, ...], inherited: Decorations
    ) -> Iterator[Slot]:
        if isinstance(layout, ScalarLayout):
            yield Slot(variable, offset, layout, path, inherited)
            return
        is_per_vertex = isinstance(layout, Repeated) and layout.stride == VERTEX_STRIDE
        for n in range(1 if is_per_vertex else layout.count):
            at, part = layout.part(n)
            own = declarations.decorations((type_, n)) if isinstance(layout, Record) else {}
            stated = {**inherited, **declarations.decorations(type_), **own}
            yield from visit(declarations.part(type_, n), part, offset + at, (*path, n), stated)

    held = source.module.types.held_by(declaration)
    stated = declarations.decorations(declaration.result, _OF_VARIABLES)
    return visit(held, variable.layout, variable.offset, (), stated)


def live_outputs(source: Source) -> list[Slot]:
    """The outputs of the stage. A built-in of `gl_PerVertex` is none if the code never names it."""
    outputs = [i for i in source.interface if i.literals[0] == "Output"]
    live = [slot for i in outputs for slot in slots(source, i) if _is_live(source, i, slot)]
    if len({slot.offset for slot in live}) < len(live):
        raise Obstacle("two outputs at one location")
    return live


def _is_live(source: Source, declaration: Instruction, slot: Slot) -> bool:
    if built_in_at(slot.offset)[0] not in PER_VERTEX or declaration.ids[1:]:
        return True
    if declaration.result not in source.used:
        return False
    layout = slot.variable.layout
    depth = 0  # of the index that selects the member
    if isinstance(layout, Repeated) and layout.stride == VERTEX_STRIDE:
        layout, depth = layout.element, 1
    if not isinstance(layout, Record):
        return True
    for user in source.module.uses.in_code.get(declaration.result, ()):
        indexes = user.ids[2:] if user.form.name in TYPED_ACCESS_CHAINS else ()
        if (
            len(indexes) <= depth
            or source.module.constants.integer(indexes[depth]) == slot.path[depth]
        ):
            return True
    return False


def changed_meaning(old: Source, new: Source) -> str | None:
    """Name the first thing that gives the same code another meaning in NEW, if any does."""
    old_slots, new_slots = _varyings(old), _varyings(new)
    before, after = _stage(old, old_slots), _stage(new, new_slots)
    for what in before | after:
        if before.get(what) != after.get(what):
            return f"{what} has changed"
    if _lacks_a_set(new) and not _lacks_a_set(old):
        return "a resource has no DescriptorSet"
    for place, was in old_slots.items():
        if not (now := new_slots.get(place)):
            continue
        old_meaning, new_meaning = _meaning(old, was), _meaning(new, now)
        for what in old_meaning | new_meaning:
            if old_meaning.get(what) != new_meaning.get(what):
                return f"{what} of {was.name} has changed"
    return None


def _lacks_a_set(source: Source) -> bool:
    """Whether a resource has a binding alone, which only OpenGL allows."""
    stated = (source.declarations.decorations(variable.result) for variable in source.interface)
    return any("Binding" in names and "DescriptorSet" not in names for names in stated)


def _stage(source: Source, varyings: dict[tuple[Hashable, int], Slot]) -> dict[str, Hashable]:
    """What holds for the whole entry point."""

    def key(operands: list[Operand]) -> Hashable:
        return tuple(map(source.declarations.operand_key, operands))

    facts: dict[str, Hashable] = {
        f"the execution mode {name}": key(list(operands))
        for name, operands in source.modes.items()
        if name != "LocalSize"
    }
    facts["the size of the workgroup"] = key(source.workgroup_size)
    model = memory_model(source.module)
    facts["the memory model"] = tuple(model if source.is_kernel else model[1:])
    inputs = [slot for (region, _), slot in varyings.items() if region == INPUTS]
    facts["whether it runs for each sample"] = source.entry.model == "Fragment" and any(
        "Sample" in slot.decorations or built_in_at(slot.offset)[0] in _PER_SAMPLE
        for slot in inputs
    )
    for (region, _), slot in varyings.items():
        if region == OUTPUTS and (built_in := built_in_at(slot.offset)[0]):
            facts[f"the output {built_in_name(built_in)}"] = slot.offset  # of its last scalar
    for declaration in source.interface:
        if declaration.literals[0] not in ("Output", "Workgroup") or not declaration.ids[1:]:
            continue
        variable = source.variables[declaration]
        if variable.storage in (Storage.SHARED_OUTPUT, Storage.WORKGROUP):
            what = f"the initializer of {variable.name}"
            facts[what] = variable.region, variable.offset, key(list(declaration.ids[1:]))
    return facts


def _varyings(source: Source) -> dict[tuple[Hashable, int], Slot]:
    declared = (i for i in source.interface if i.literals[0] == "Input")
    inputs: dict[tuple[Hashable, int], Slot]
    inputs = {(INPUTS, slot.offset): slot for i in declared for slot in slots(source, i)}
    return {**inputs, **{(OUTPUTS, slot.offset): slot for slot in live_outputs(source)}}


def _meaning(source: Source, slot: Slot) -> dict[str, Hashable]:
    names = slot.decorations.keys() & _OF_VARYINGS
    built_in = built_in_at(slot.offset)[0]
    is_interpolated = "BaryCoord" in built_in if built_in else slot.scalar.type.kind == "float"
    if not is_interpolated:
        names -= _INTERPOLATIONS
    if "XfbBuffer" not in names:
        names -= {"Offset"}
    key = source.declarations.operand_key
    meaning: dict[str, Hashable] = {
        f"the qualifier {name}": tuple(map(key, slot.decorations[name])) for name in names
    }
    # The formats of attributes and attachments have a sign.
    has_format = (source.entry.model, slot.variable.region) in (
        ("Vertex", INPUTS),
        ("Fragment", OUTPUTS),
    )
    is_signed = slot.scalar.is_signed and has_format and not built_in_at(slot.offset)[0]
    return {"the type": (slot.scalar.type, is_signed), **meaning}
