"""The image instructions, each compiled to a step."""

from collections.abc import Callable
from typing import Any, NamedTuple

from spvdiff.prove.accesses import Compiler, Step, Values
from spvdiff.prove.floats import SINGLE, Floats
from spvdiff.prove.glsl_std import ONE, SCALAR, ZERO
from spvdiff.prove.memory import zero
from spvdiff.prove.operations import components
from spvdiff.prove.program import Program
from spvdiff.prove.state import Execution, Invocation
from spvdiff.prove.textures import AXES, SAMPLES, WORD, Texture
from spvdiff.prove.values import (
    ROUNDED,
    Doubt,
    Float,
    Stop,
    Unknown,
    Value,
    first_unknown,
    known,
)
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.spirv.types import Image, SampledImage

# How many ids each image operand takes, where that is not none.
_PARAMETERS = {
    **dict.fromkeys(
        ("Bias", "Lod", "ConstOffset", "Offset", "ConstOffsets", "Sample", "MinLod"), 1
    ),
    **dict.fromkeys(("MakeTexelAvailable", "MakeTexelVisible", "Offsets"), 1),
    "Grad": 2,
}
_NOT_MODELLED = ("Grad", "ConstOffsets", "MinLod", "Offsets")


class _Operands(NamedTuple):
    texture: Texture
    plain: list[Any]  # the values between the image and the image operands
    optional: dict[str, Any]


def _reading(compute: Callable[[str, _Operands, Execution], Value]) -> Compiler:
    """The compiler for an instruction that works on an image and has image operands."""

    def compile_(program: Program, instruction: Instruction) -> Step | None:
        form, types = instruction.form, program.module.types
        operands = instruction.typed_operands[form.has_type :]
        at = next((n for n, o in enumerate(operands) if isinstance(o, Literal)), len(operands))
        ids = [operand for operand in operands if isinstance(operand, int)]
        optional, rest = {}, ids[at:]
        for bit in (name for word in instruction.literals for name in word.split("|")):
            if count := _PARAMETERS.get(bit):
                optional[bit], rest = rest[0], rest[count:]
        type_ = types[program.module.type_of(ids[0])]
        type_ = types[type_.image] if isinstance(type_, SampledImage) else type_
        if not isinstance(type_, Image) or type_.dim not in AXES or optional.keys() & _NOT_MODELLED:
            return None
        layout = program.layouts[instruction.ids[0]] if form.has_type else program.type_of(ids[2])
        is_query = form.name.startswith("OpImageQuery")

        def step(values: Values, invocation: Invocation) -> None:
            handle, *plain = (values[id_] for id_ in ids[:at])
            named = {bit: values[id_] for bit, id_ in optional.items()}
            doubtful = (handle, *(plain if form.has_type else plain[:1]), *named.values())
            if unknown := first_unknown(doubtful):
                found = layout.fill(lambda _: unknown) if form.has_type else known(unknown)
            else:
                texture = Texture(handle, type_, layout.scalar, invocation.execution)
                found = compute(form.name, _Operands(texture, plain, named), invocation.execution)
                found = found and (found[: layout.count] if layout.count else found[0])
            invocation.execution.steps += 0 if is_query else 12
            values[instruction.result] = found

        return step

    return compile_


def _sample(name: str, operands: _Operands, execution: Execution) -> Value:
    texture, (coordinates, *reference), optional = operands
    point = list(components(coordinates))
    if "Proj" in name:
        divisor = point[texture.axes]
        point, reference = (
            [SINGLE.divide(x, divisor) for x in some] for some in (point, reference)
        )
    offset = components(optional.get("ConstOffset", optional.get("Offset", ())))
    found = texture.sample(point, offset, optional.get("Lod", ZERO))
    return (_compared(found[0], reference[0]),) if reference else found


def _compared(depth: Value, reference: Float) -> Value:
    """The result of a depth comparison, modelled as the share of filtered texels that pass."""
    if type(depth) is Unknown:
        return depth
    return SINGLE.clamp(
        SINGLE.add(SINGLE.subtract(depth, SINGLE.clamp(reference, ZERO, ONE)), Float(0.5)),
        ZERO,
        ONE,
    )


def _gather(name: str, operands: _Operands, execution: Execution) -> Value:
    texture, (coordinates, channel), optional = operands
    if optional.keys() & {"Bias", "Lod"}:
        raise Stop(Doubt.NOT_MODELLED, "a gather at a level of detail")
    x, y = map(WORD.signed, optional.get("ConstOffset", optional.get("Offset", (0, 0))))
    layer = SCALAR["Round"](SINGLE, SINGLE, coordinates[2]) if len(texture.size()) > 2 else ZERO
    if layer.error or not 0 <= layer.value < texture.size()[-1]:
        return (ROUNDED,) * 4
    corners = ((x, y + 1), (x + 1, y + 1), (x + 1, y), (x, y))
    return tuple(texture.nearest(coordinates, layer, ZERO, 0.5, c)[channel] for c in corners)


def _coordinates(operands: _Operands) -> list[int]:
    _, (coordinates, *_), optional = operands
    found = list(components(coordinates))
    for axis, texels in enumerate(
        components(optional.get("ConstOffset", optional.get("Offset", ())))
    ):
        found[axis] = found[axis] + texels & WORD.mask
    del found[operands.texture.coordinates :]
    return [*found, optional["Sample"]] if "Sample" in optional else found


def _fetch(name: str, operands: _Operands, execution: Execution) -> Value:
    texture, place, level = (
        operands.texture,
        _coordinates(operands),
        operands.optional.get("Lod", 0),
    )
    if not texture.holds(place, level):  # robust access may give it a value
        return (Unknown(Doubt.NOT_MODELLED, "a texel outside its image"),) * 4
    if name == "OpImageFetch" or not texture.is_storage:
        return texture.texel(place, level)
    pointers = [texture.pointer(place, channel) for channel in range(texture.channels)]
    found = [p.layout.load(p.memory, p.offset) for p in pointers if p.memory]
    scalar = pointers[0].layout.scalar
    return (
        *found,
        *[zero(scalar), zero(scalar), ONE if isinstance(scalar, Floats) else 1][len(found) - 1 :],
    )


def _write(name: str, operands: _Operands, execution: Execution) -> None:
    texture, place = operands.texture, _coordinates(operands)
    if operands.optional.get("Lod"):
        raise Stop(Doubt.NOT_MODELLED, "a write to a later level")
    if texture.holds(place):
        for channel, value in enumerate(components(operands.plain[1])[: texture.channels]):
            pointer = texture.pointer(place, channel)
            assert pointer.memory
            pointer.layout.store(pointer.memory, pointer.offset, texture.stored(value))


def _query(name: str, operands: _Operands, execution: Execution) -> Value:
    texture, level = operands.texture, operands.plain[0] if operands.plain else 0
    if name in ("OpImageQueryLevels", "OpImageQuerySamples"):
        return (texture.levels if "Levels" in name else SAMPLES,)
    if level and level >= texture.levels:
        return (execution.undefined(WORD),) * 4
    return tuple(texture.size(level))


def _texel_pointer(program: Program, instruction: Instruction) -> Step | None:
    type_, image, coordinates, sample = instruction.ids
    found = program.module.types[program.module.types.pointee(program.module.type_of(image))]
    if not isinstance(found, Image) or found.dim not in AXES:
        return None
    scalar = program.layouts.pointee(type_).scalar

    def step(values: Values, invocation: Invocation) -> None:
        variable = known(values[image])
        handle = known(variable.layout.load(variable.memory, variable.offset))
        texture = Texture(handle, found, scalar, invocation.execution)
        place = [*map(known, components(values[coordinates]))][: texture.coordinates]
        place += [known(values[sample])] * found.is_multisampled
        if not texture.holds(place):
            raise Stop(Doubt.NOT_MODELLED, "a texel outside its image")
        values[instruction.result] = texture.pointer(place)

    return step


def _combine(program: Program, instruction: Instruction) -> Step:
    """Compile `OpSampledImage`, which adds a sampler, or `OpImage`, which removes it."""

    def step(values: Values, invocation: Invocation) -> None:
        image, *sampler = (values[id_] for id_ in instruction.ids[1:])
        unknown = first_unknown((image, *sampler))
        values[instruction.result] = unknown or image._replace(sampler=next(iter(sampler), None))

    return step


IMAGES: dict[str, Compiler] = {
    **{
        f"OpImageSample{projective}{depth}{level}Lod": _reading(_sample)
        for projective in ("", "Proj")
        for depth in ("", "Dref")
        for level in ("Implicit", "Explicit")
    },
    "OpImageGather": _reading(_gather),
    **dict.fromkeys(("OpImageFetch", "OpImageRead"), _reading(_fetch)),
    "OpImageWrite": _reading(_write),
    **{
        f"OpImageQuery{name}": _reading(_query) for name in ("Size", "SizeLod", "Levels", "Samples")
    },
    "OpImageTexelPointer": _texel_pointer,
    **dict.fromkeys(("OpSampledImage", "OpImage"), _combine),
}
