"""Finding all the inputs that two programs have."""

import math
from collections.abc import Container, Mapping, Sequence

from spvdiff.prove.ir.code import DEVICE, INPUTS, Access, ImageType, Storage, Value, Variable
from spvdiff.prove.ir.layouts import DESCRIPTOR_STRIDE, Layout, Record, Repeated, ScalarLayout
from spvdiff.prove.ir.types import F16, F32, F64, I32, Float, Type
from spvdiff.prove.lower.source import Source
from spvdiff.prove.lower.specialization import SPECIALIZATION, specialization_constants
from spvdiff.prove.lower.variables import built_in_at, built_in_offset
from spvdiff.prove.run.evaluator.lanes import StageShape
from spvdiff.prove.run.evaluator.plan import RunPlan
from spvdiff.prove.run.evaluator.textures import image_of
from spvdiff.prove.run.inputs.catalogue import Catalogue, OneOf
from spvdiff.prove.run.inputs.draws import Draws
from spvdiff.prove.run.inputs.regions import (
    BUFFER_SIZE,
    DISPATCH,
    EVENT,
    EXTENT,
    GRADIENT,
    IS_SPECIALIZED,
    OPERAND,
    RETURNED,
    TEXEL,
    TEXELS,
    UNKNOWN_FORMAT,
    VALUE,
    channel_type,
)
from spvdiff.spirv.types import Pointer

_FLOATS = {"16": F16, "32": F32, "64": F64}
# What a device or an application may choose. The first is the default, and repeats are likelier.
_WORKGROUPS = (1, 2, 1, 2, 1, 1, 3, 1), (1, 1, 2, 2, 1, 1, 1, 1), (1, 1, 1, 1, 1, 2, 1, 1)
_SUBGROUP_SIZES = (32, 4, 8, 16, 64, 32, 64)
_ARRAY_LENGTHS = (1, 2, 3, 4, 5, 8, 16, 17, 32, 64, 64, 256, 1024, 4096)
_SMALL_IMAGES, _LARGE_IMAGES = (1, 2, 4, 4, 3, 4, 2, 8), (1, 4, 16, 64, 128, 64, 48, 256)


def catalogue_of(
    sources: Sequence[Source], plans: Sequence[RunPlan], stage: StageShape
) -> Catalogue:
    """The inputs of OLD and NEW. Without plans, only those that the modules declare."""
    old, new = sources
    opcodes = {form.name for source in sources for form in source.module.forms}
    catalogue = Catalogue(
        Draws(*_mentioned(plans), kept_types(sources)),
        stage.choices_of,
        _pointees(old) or _pointees(new),
        integers_are_addresses="OpConvertUToPtr" in opcodes and not old.is_kernel,
    )
    _declare_dispatch(catalogue, {axis for plan in plans for axis in _dispatch_axes(plan)})
    variables = _variables(sources, plans)
    for variable in variables:
        _add_variable(catalogue, variable, has_length="OpArrayLength" in opcodes)
    for source in sources:
        for constant in specialization_constants(source):
            members = [OneOf((0, 0, 0, 1)), constant.scalar]
            layout = Record(members, (IS_SPECIALIZED, VALUE), ("", ""))
            catalogue.declare((SPECIALIZATION, constant.number), layout, constant.name)
    if old.entry.model == "Vertex":  # no base may exceed them, whether or not they are read
        for name in ("VertexIndex", "InstanceIndex"):
            offset = built_in_offset(name)
            catalogue.add(
                Variable(INPUTS, Storage.CONSTANT, ScalarLayout(I32), f"gl_{name}", offset)
            )
    catalogue.has_same_samplers = _descriptors(old) == _descriptors(new)
    _declare_images(catalogue, plans, variables)
    _declare_returned(catalogue, plans)
    return catalogue


def kept_types(sources: Sequence[Source]) -> set[Type]:
    """The float types whose infinities and NaNs both modules say must be preserved."""
    old, new = map(_kept_types, sources)
    return old & new


def built_ins_read(plan: RunPlan) -> dict[Value, tuple[str, int]]:
    """For each value that is a built-in: its name and its component."""
    read: dict[Value, tuple[str, int]] = {}
    for statement in plan.beyond_registers:
        address = statement.address
        if isinstance(statement, Access) and address and address.variable.region == INPUTS:
            for result, offset in zip(statement.results, statement.offsets, strict=True):
                name, within = built_in_at(address.offset + offset)
                if name:
                    read[result] = name, within // result.type.size
    return read


def _variables(sources: Sequence[Source], plans: Sequence[RunPlan]) -> list[Variable]:
    """The variables that are declared, and then those that lowering made. OLD's come first."""
    declared = [source.variables[i] for source in sources for i in source.interface]
    return [*dict.fromkeys([*declared, *(v for plan in plans for v in plan.variables)])]


def _struct(members: Mapping[str, OneOf]) -> Record:
    """A struct of choices, each of four bytes."""
    return Record([*members.values()], range(0, 4 * len(members), 4), [*members])


def _declare_dispatch(catalogue: Catalogue, axes: Container[int]) -> None:
    """Add the region that says what is dispatched. Only these axes have several workgroups."""
    members = {
        f"gl_NumWorkGroups.{letter}": OneOf(_WORKGROUPS[axis] if axis in axes else (1,))
        for axis, letter in enumerate("xyz")
    }
    catalogue.declare(DISPATCH, _struct({**members, "gl_SubgroupSize": OneOf(_SUBGROUP_SIZES)}))


def _add_variable(catalogue: Catalogue, variable: Variable, *, has_length: bool) -> None:
    if variable.storage in (Storage.CONSTANT, Storage.BUFFER):
        catalogue.add(variable)
    if variable.region == INPUTS and not built_in_at(variable.offset)[0]:
        for axis in (0, 1):
            region, layout = (GRADIENT, axis), variable.layout
            catalogue.add(
                Variable(region, Storage.CONSTANT, layout, variable.name, variable.offset)
            )
    if has_length and variable.storage is Storage.BUFFER and variable.region != DEVICE:
        _declare_size(catalogue, variable)


def _declare_size(catalogue: Catalogue, buffer: Variable) -> None:
    """Add the region that says how long a buffer is, if it has a runtime array."""
    block = buffer.layout.element if isinstance(buffer.layout, Repeated) else buffer.layout
    start, array = block.part(-1) if isinstance(block, Record) and block.count else (0, block)
    if isinstance(array, Repeated) and not array.count:
        sizes = OneOf([start + count * array.stride for count in _ARRAY_LENGTHS])
        layout = Repeated(sizes, 0, DESCRIPTOR_STRIDE, is_array=True)
        catalogue.declare((BUFFER_SIZE, *buffer.region), layout, buffer.name)


def _descriptors(source: Source) -> set[object]:
    opaque = (i for i in source.interface if i.literals[0] == "UniformConstant")
    return {source.variables[i].region for i in opaque}


def _declare_images(
    catalogue: Catalogue, plans: Sequence[RunPlan], variables: Sequence[Variable]
) -> None:
    uses = [(s.name, image) for plan in plans for s in plan.intrinsics if (image := image_of(s))]
    names = {variable.region: variable.name for variable in reversed(variables)}
    addressed = {
        image.image for name, image in uses if name in ("fetch", "atomic") or image.is_storage
    }
    for _, image in uses:
        name, sampler = names.get(image.image, ""), names.get(image.sampler or (), "")
        if not catalogue.has_same_samplers:
            sampler = "every sampler"
        _declare_image(catalogue, image, name, sampler, is_addressed=image.image in addressed)


def _declare_image(
    catalogue: Catalogue, image: ImageType, name: str, sampler: str, *, is_addressed: bool
) -> None:
    """Add the regions of an image. One that `is_addressed` by whole coordinates may be large."""
    channel = ScalarLayout(channel_type(image), is_signed=image.is_signed)
    texels = Repeated(Repeated(channel, 4, 4), 0, TEXEL, is_array=True)
    catalogue.declare((TEXELS, *image.image), Repeated(texels, 0, DESCRIPTOR_STRIDE), name)
    known = catalogue.images.get(image.image)
    if image.is_storage and (not known or known.format == UNKNOWN_FORMAT):
        catalogue.images[image.image] = image
    size = OneOf(_LARGE_IMAGES if is_addressed else _SMALL_IMAGES)
    depth, mipmaps = OneOf((1, 2, 4, 4, 8)), OneOf((0, 1, 1), ("none", "all"))
    extent = _struct({"width": size, "height": size, "depth or layers": depth, "mipmaps": mipmaps})
    catalogue.declare((EXTENT, *image.image), Repeated(extent, 0, DESCRIPTOR_STRIDE), name)
    if image.sampler:
        filter_ = OneOf((0, 0, 0, 1), ("linear", "nearest"))
        wrapping = OneOf((0, 1), ("clamp to edge", "repeat"))
        state = _struct({"filter": filter_, "address mode": wrapping})
        region = catalogue.sampler_of(image.sampler)
        catalogue.declare(region, Repeated(state, 0, DESCRIPTOR_STRIDE), sampler)


def _declare_returned(catalogue: Catalogue, plans: Sequence[RunPlan]) -> None:
    """Add the region of what other shaders give back, with the types of the largest payload."""
    events = (event for plan in plans for event in plan.named("event"))
    if results := max((event.results for event in events), key=len, default=()):
        scalars = [ScalarLayout(result.type) for result in results]
        returned = Record(scalars, range(0, OPERAND * len(scalars), OPERAND), [""] * len(scalars))
        catalogue.declare((RETURNED,), Repeated(returned, 0, EVENT, is_array=True))


def _mentioned(plans: Sequence[RunPlan]) -> tuple[list[int], list[float]]:
    """The integers and floats that the programs mention. Inputs near them reach branches."""
    integers, floats = set[int](), set[float]()
    for plan in plans:
        for constant in plan.program.constants:
            type_, bits = constant.type, constant.bits or 0
            if isinstance(type_, Float):
                floats.add(type_.number(bits))
            elif type_.kind == "int":
                integers.add(type_.signed(bits))
        integers.update(case for block in plan.program.blocks for case in block.cases)
    return sorted(integers), sorted(filter(math.isfinite, floats))


def _kept_types(source: Source) -> set[Type]:
    if source.is_kernel:
        is_fast = any("FPFastMath" in instruction.form.key for instruction in source.module.globals)
        return set() if is_fast else set(_FLOATS.values())
    widths = map(source.declarations.operand_key, source.modes.get("SignedZeroInfNanPreserve", ()))
    return {_FLOATS[str(width)] for width in widths if width in _FLOATS}


def _pointees(source: Source) -> dict[int, Layout]:
    """The layouts that buffer references point to. Blocks come first."""
    types = source.module.types
    pointers = (types[id_] for id_ in source.module.declarations)
    pointees = [
        pointer.pointee
        for pointer in pointers
        if isinstance(pointer, Pointer) and pointer.storage == "PhysicalStorageBuffer"
    ]
    pointees.sort(key=lambda type_: not types.members(type_))
    return {pointee: source.declarations.layout(pointee) for pointee in pointees}


def _dispatch_axes(plan: RunPlan) -> set[int]:
    """The axes along which the results depend on the workgroup. Along others, all do the same."""
    axes = {
        value: axis
        for value, (name, axis) in built_ins_read(plan).items()
        if name in ("WorkgroupId", "GlobalInvocationId")
    }
    if not axes:
        return set()
    dependence = plan.dependence
    results = filter(plan.is_result, dependence.written)
    roots = [node for region in results for node in dependence.at_the_end(region)]
    return {axes[node] for node in dependence.slice(roots) if node in axes}
