"""The image instructions, as intrinsics whose arguments are labelled."""

from collections.abc import Hashable

from spvdiff.prove.ir.code import Address, ImageType, Index, Trait, Value
from spvdiff.prove.ir.layouts import ScalarLayout, first_leaf
from spvdiff.prove.ir.types import BOOL, F32, I32, Obstacle
from spvdiff.prove.lower import qualifiers
from spvdiff.prove.lower.builder import Scalars
from spvdiff.prove.lower.context import (
    Descriptor,
    Handler,
    PointerValue,
    Site,
    Texel,
    expect,
    require,
)
from spvdiff.prove.lower.instructions.pointers import pointer_at, use_descriptor
from spvdiff.spirv import types
from spvdiff.spirv.instruction import Literal

_CHANNELS = 4
_INDEX_BITS = 40  # of the room that each coordinate has in the address of a texel
# The label of each id that an image operand takes.
_LABELS = {
    "Bias": ["bias"],
    "Lod": ["level"],
    "Grad": ["dx", "dy"],
    **{name: ["offset"] for name in ("ConstOffset", "Offset")},
    **{name: ["offsets"] for name in ("ConstOffsets", "Offsets")},
    "Sample": ["sample"],
    "MinLod": ["least level"],
    "MakeTexelAvailable": ["scope"],
    "MakeTexelVisible": ["scope"],
}
_ORDERING = {"MakeTexelAvailable", "MakeTexelVisible", "NonPrivateTexel", "VolatileTexel"}
_NEUTRAL_AT_ZERO = ("bias", "offset")

Operands = dict[str, Scalars]


def _descriptor(site: Site, id_: int) -> Descriptor:
    item = site.context.item(id_)
    if not isinstance(item, Descriptor):
        raise Obstacle("an image or a sampler that comes from no descriptor")
    return item


def _image_of(site: Site, type_: int) -> types.Image:
    declared = site.source.module.types[type_]
    if isinstance(declared, types.SampledImage):
        declared = site.source.module.types[declared.image]
    return expect(types.Image, declared)


def _texel_type(site: Site, declared: types.Image) -> ScalarLayout:
    """The type of a texel's channels. In a kernel, each read and write chooses it."""
    if not site.source.module.types.is_void(declared.element):
        return first_leaf(site.source.declarations.layout(declared.element))
    if site.name == "OpImageWrite":
        return first_leaf(site.context.layout_of(site.ids[2]))
    return first_leaf(site.layout)


def _with_precision(site: Site, descriptor: Descriptor, texel: Scalars) -> Scalars:
    return site.context.relaxed(texel) if "RelaxedPrecision" in descriptor.qualifiers else texel


def _begin(
    site: Site, descriptor: Descriptor, declared: types.Image, flags: set[str]
) -> tuple[ImageType, Operands]:
    """The details of an instruction on an image, and the operands that select its descriptors."""
    variable, sampler, b = descriptor.variable, descriptor.sampler, site.b
    texel = _texel_type(site, declared)
    is_storage = declared.sampled != 1 and declared.dim != "SubpassData"
    stated = set[Hashable]((*flags & _ORDERING, *declared.access))
    for name in descriptor.qualifiers:
        if name == "Volatile" or (isinstance(name, tuple) and name[0] == "InputAttachmentIndex"):
            stated.add(name)
    forbidden = "NonWritable" if site.name == "OpImageWrite" else "NonReadable"
    is_access = "Query" not in site.name and site.name != "OpImageTexelPointer"
    if is_access and forbidden in descriptor.qualifiers:
        b.check(b.number(BOOL, 1), "an access that the image's qualifiers rule out")
    for used in descriptor.parts:
        names = used.qualifiers | descriptor.qualifiers
        use_descriptor(site, used.variable, used.element, names, site.ids[0])
    image = ImageType(
        variable.region,
        sampler.variable.region if sampler else None,
        declared.dim,
        declared.is_arrayed,
        declared.is_multisampled,
        is_storage,
        declared.format if is_storage else "Unknown",
        texel.type,
        "SignExtend" in flags or (texel.is_signed and "ZeroExtend" not in flags),
        frozenset(stated),
    )
    operands: Operands = {"element": [descriptor.element]}
    return image, operands | ({"sampler": [sampler.element]} if sampler else {})


def _start(site: Site, plain: int, *, has_sampler: bool) -> tuple[Descriptor, ImageType, Operands]:
    """Read the image and the image operands, which follow so many other ids."""
    type_ = site.context.type_of(site.ids[0])
    require(isinstance(site.source.module.types[type_], types.SampledImage) == has_sampler)
    masks = [x.text for x in site.instruction.typed_operands if isinstance(x, Literal)]
    flags = qualifiers.IMAGE_OPERANDS.known(name for mask in masks for name in mask.split("|"))
    labels = [label for flag in flags for label in _LABELS.get(flag, ())]
    require(len(site.ids) == plain + len(labels))
    descriptor = _descriptor(site, site.ids[0])
    image, operands = _begin(site, descriptor, _image_of(site, type_), set(flags))
    for label, id_ in zip(labels, site.ids[plain:], strict=True):
        scalars = site.context.scalars(id_)
        if label not in _NEUTRAL_AT_ZERO or any(scalar.bits != 0 for scalar in scalars):
            operands[label] = scalars
    return descriptor, image, operands


def _flat(operands: Operands) -> tuple[Scalars, list[str]]:
    labelled = [(x, label) for label, scalars in sorted(operands.items()) for x in scalars]
    return [x for x, _ in labelled], [label for _, label in labelled]


def _expect(operands: Operands, kind: str, counts: dict[str, int]) -> None:
    for label, count in counts.items():
        if label in operands:
            require(len(operands[label]) == count and operands[label][0].type.kind == kind)


def _coordinates(site: Site, count: int, kind: str) -> Scalars:
    """The coordinates that the image has a use for."""
    scalars = site.vector(site.ids[1])
    require(len(scalars) >= count and scalars[0].type.kind == kind)
    return scalars[:count]


def _texels(
    site: Site,
    name: str,
    image: ImageType,
    operands: Operands,
    traits: Trait,
    address: Address | None = None,
) -> Scalars:
    """Emit a read. It gives all channels, so that the result's type makes no difference."""
    b, is_sparse = site.b, "Sparse" in site.name
    wanted = site.types[1:] if is_sparse else site.types
    require(0 < len(wanted) <= _CHANNELS)
    count = 1 if "Dref" in site.name and name == "sample" else _CHANNELS
    require(len(wanted) == count or "Read" in site.name)
    require(wanted[0].kind == image.texel.kind)
    args, labels = _flat(operands)
    kinds = [*[wanted[0]] * _CHANNELS, I32]
    *texel, residency = b.intrinsic(
        name, kinds, args, image, traits, labels=labels, address=address
    )
    if name in ("fetch", "image read"):
        b.assume("a texel is inside its image", args, (name, image))
    channels = _with_precision(site, _descriptor(site, site.ids[0]), texel[: len(wanted)])
    return [residency, *channels] if is_sparse else channels


def _sample(site: Site) -> Scalars:
    b, is_gather = site.b, "Gather" in site.name
    has_third = is_gather or "Dref" in site.name
    _, image, operands = _start(site, 3 if has_third else 2, has_sampler=True)
    axes = image.sampled_axes
    if site.source.is_kernel:
        raise Obstacle("sampling in a kernel")
    count = axes + 1 if image.is_arrayed else axes
    point = _coordinates(site, count + 1 if "Proj" in site.name else count, "float")
    if has_third:
        label = "reference" if "Dref" in site.name else "channel"
        operands[label] = [site.context.scalar(site.ids[2])]
    if "Proj" in site.name:
        *point, divisor = point
        point = [b.div(x, divisor) for x in point]
        if "reference" in operands:
            operands["reference"] = [b.div(operands["reference"][0], divisor)]
    operands["coordinates"] = point
    _expect(operands, "float", {"dx": axes, "dy": axes})
    _expect(operands, "float", {"bias": 1, "level": 1, "least level": 1, "reference": 1})
    _expect(operands, "int", {"offset": axes, "offsets": 8, "channel": 1})
    is_explicit = not operands.keys().isdisjoint(("level", "dx"))
    require(is_gather or is_explicit == ("Explicit" in site.name))
    is_convergent = "Implicit" in site.name or "Bias" in site.instruction.form.key
    traits = Trait.CONVERGENT if is_convergent else Trait.NONE
    return _texels(site, "gather" if is_gather else "sample", image, operands, traits)


def _place(site: Site, image: ImageType, operands: Operands) -> None:
    """Add the whole coordinates of a texel to the operands."""
    count = 3 if image.dim == "Cube" else image.axes_and_layers
    point = [site.b.resize(x, I32, signed=True) for x in _coordinates(site, count, "int")]
    _expect(operands, "int", {"offset": image.axes, "level": 1, "sample": 1})
    require(("sample" in operands) == image.is_multisampled)
    for axis, offset in enumerate(operands.pop("offset", ())):
        point[axis] = site.b.add(point[axis], site.b.resize(offset, I32, signed=True))
    operands["coordinates"] = point
    operands.setdefault("level", [site.b.number(I32, 0)])


def _address(descriptor: Descriptor, operands: Operands) -> Address:
    """An address that is the same for two texels only if they are one."""
    labels = "element", "level", "coordinates", "sample"
    parts = [x for label in labels for x in operands.get(label, ())]
    indexes = (Index(x, 8 << n * _INDEX_BITS) for n, x in enumerate(parts))
    return Address(descriptor.variable, 0, tuple(indexes))


def _storage_traits(
    site: Site, descriptor: Descriptor, image: ImageType, usual: Trait, address: Address
) -> Trait:
    is_coherent = not descriptor.qualifiers.isdisjoint(("Coherent", "Volatile"))
    if site.source.setting.has_coherence and not is_coherent:
        reason = f"{descriptor.variable.name} need not be coherent"
        site.b.assume(reason, key="incoherent", address=address, is_ordered=True)
    is_ordered = not image.qualifiers.isdisjoint((*_ORDERING, "Volatile"))
    return Trait.ORDERED if is_ordered or descriptor.variable.may_alias else usual


def _read(site: Site) -> Scalars:
    descriptor, image, operands = _start(site, 2, has_sampler=False)
    _place(site, image, operands)
    is_sampled = not image.is_storage and image.dim != "SubpassData"
    require(site.source.is_kernel or ("Fetch" in site.name) == is_sampled)
    if not image.is_storage:
        return _texels(site, "fetch", image, operands, Trait.NONE)
    address = _address(descriptor, operands)
    traits = _storage_traits(site, descriptor, image, Trait.READS, address)
    return _texels(site, "image read", image, operands, traits, address)


def _write(site: Site) -> None:
    descriptor, image, operands = _start(site, 3, has_sampler=False)
    _place(site, image, operands)
    texel = site.vector(site.ids[2])[: image.channels]
    operands["texel"] = _with_precision(site, descriptor, texel)
    require(image.is_storage)
    require(operands["texel"][0].type.kind == image.texel.kind)
    address, (args, labels) = _address(descriptor, operands), _flat(operands)
    traits = _storage_traits(site, descriptor, image, Trait.WRITES, address)
    site.b.intrinsic("image write", (), args, image, traits, labels=labels, address=address)


def _query(site: Site) -> Scalars:
    b, is_lod = site.b, site.name == "OpImageQueryLod"
    _, image, operands = _start(site, 2 if site.name.endswith("Lod") else 1, has_sampler=is_lod)
    if is_lod:
        operands["coordinates"] = _coordinates(site, image.sampled_axes, "float")
        args, labels = _flat(operands)
        return b.intrinsic(
            "level of detail", [F32] * 2, args, image, Trait.CONVERGENT, labels=labels
        )
    name, count = f"image {site.name.removeprefix('OpImageQuery').lower()}", 1
    if site.name in ("OpImageQuerySamples", "OpImageQueryLevels"):
        require(site.source.is_kernel or image.is_multisampled == ("Samples" in site.name))
    if "Size" in site.name:
        level = site.context.scalar(site.ids[1], "int") if site.ids[1:] else b.number(I32, 0)
        operands["level"] = [b.resize(level, I32)]
        name, count = "image size", image.axes_and_layers
    args, labels = _flat(operands)
    answers = b.intrinsic(name, [I32] * count, args, image, labels=labels)
    return [b.resize(b.both(x, I32.sign - 1), b.result) for x in answers]  # none is that large


def _texel_pointer(site: Site) -> PointerValue:
    id_, _, sample = site.operands(3)
    base, context = pointer_at(site, id_), site.context
    context.check_bounds(base)
    element = base.element or site.b.number(I32, 0)
    descriptor = Descriptor(base.address.variable, element, base.qualifiers)
    declared = _image_of(site, base.type)
    image, operands = _begin(site, descriptor, declared, set())
    if image.is_multisampled:
        operands["sample"] = [context.scalar(sample, "int")]
    _place(site, image, operands)
    require(site.source.module.types.pointee(site.type) == declared.element)
    texel = Texel(image, *_flat(operands))
    address = _address(descriptor, operands)
    return base._replace(
        address=address,
        layout=ScalarLayout(image.texel),
        type=declared.element,
        bounds=(),
        texel=texel,
    )


def _is_resident(site: Site) -> Scalars:
    (code,) = site.operands(1)
    return site.b.intrinsic("is resident", [BOOL], [site.context.scalar(code, "int")])


def _combine(site: Site) -> Descriptor:
    image, sampler = site.operands(2)
    combined = expect(types.SampledImage, site.source.module.types[site.type])
    given, expected = (_image_of(site, t) for t in (site.context.type_of(image), combined.image))
    require(given._replace(is_depth=False) == expected._replace(is_depth=False))
    require(site.source.module.types.opcode(site.context.type_of(sampler)) == "OpTypeSampler")
    return _descriptor(site, image)._replace(sampler=_descriptor(site, sampler))


def _image(site: Site) -> Descriptor:
    (id_,) = site.operands(1)
    require(site.source.module.types[site.context.type_of(id_)] == types.SampledImage(site.type))
    return _descriptor(site, id_)._replace(sampler=None)


def token(site: Site, descriptor: Descriptor, id_: int) -> Value:
    """A descriptor as the argument of an intrinsic that has no model."""
    used = descriptor.parts
    for each in used:
        use_descriptor(site, each.variable, each.element, each.qualifiers, id_)
    details = tuple((each.variable.region, each.qualifiers) for each in used)
    return site.b.intrinsic("descriptor", [I32], [each.element for each in used], details)[0]


IMAGES: dict[str, Handler] = {
    **{
        f"OpImage{sparse}Sample{projective}{depth}{level}Lod": _sample
        for sparse in ("", "Sparse")
        for projective in ("", "Proj")
        for depth in ("", "Dref")
        for level in ("Implicit", "Explicit")
    },
    **{
        f"OpImage{sparse}{depth}Gather": _sample
        for sparse in ("", "Sparse")
        for depth in ("", "Dref")
    },
    **{f"OpImage{sparse}{verb}": _read for sparse in ("", "Sparse") for verb in ("Fetch", "Read")},
    "OpImageWrite": _write,
    **{f"OpImageQuery{n}": _query for n in ("Size", "SizeLod", "Levels", "Samples", "Lod")},
    "OpImageSparseTexelsResident": _is_resident,
    "OpImageTexelPointer": _texel_pointer,
    "OpSampledImage": _combine,
    "OpImage": _image,
}
