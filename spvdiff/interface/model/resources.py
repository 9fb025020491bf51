"""What a module as a whole offers: descriptors, push constants, payloads and linked symbols."""

from collections.abc import Iterator

from spvdiff.align.by_key import bucket
from spvdiff.interface.model import qualifiers
from spvdiff.interface.model.members import shared_traits
from spvdiff.interface.model.module import Item, ItemTrait, ModuleInterface, number
from spvdiff.interface.model.qualifiers import DescriptorType
from spvdiff.interface.model.usage import Usage
from spvdiff.spirv import opcodes
from spvdiff.spirv.glsl import brief
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.types import STRUCT, Image, SampledImage

_DESCRIPTORS = (
    "UniformConstant",
    "Uniform",
    "StorageBuffer",
    "AtomicCounter",
    "TileAttachmentQCOM",
)
_BLOCKS = {
    "PushConstant": ("push-constant", "push constant block"),
    "ShaderRecordBufferKHR": ("shader-record", "shader record"),
}
_PAYLOADS = {
    "RayPayloadKHR": "ray payload",
    "IncomingRayPayloadKHR": "incoming ray payload",
    "CallableDataKHR": "callable data",
    "IncomingCallableDataKHR": "incoming callable data",
    "HitAttributeKHR": "hit attribute",
    "HitObjectAttributeNV": "hit object attribute",
    "HitObjectAttributeEXT": "hit object attribute",
    "TaskPayloadWorkgroupEXT": "task payload",
    "NodePayloadAMDX": "node payload",
}
_OUTGOING = ("RayPayloadKHR", "CallableDataKHR")  # which go when their calls do
_OPAQUE = {
    "OpTypeSampler": DescriptorType.SAMPLER,
    "OpTypeSampledImage": DescriptorType.COMBINED_IMAGE_SAMPLER,
    "OpTypeAccelerationStructureKHR": DescriptorType.ACCELERATION_STRUCTURE,
    "OpTypeTensorARM": DescriptorType.STORAGE_TENSOR,
}


def specialization_constants(side: ModuleInterface) -> Iterator[Item]:
    for id_ in side.annotations.decorations:
        constant = side.module.declarations.get(id_) if isinstance(id_, int) else None
        if constant and constant.form.has_type and side.annotations.decoration(id_, "SpecId"):
            item = side.item("specialization-constant", "specialization constant", constant.result)
            item.place_by("SpecId")
            item.must_stay = side.is_kernel  # OpenCL refuses an unknown id; Vulkan ignores it
            text = side.speller.number(constant)
            item.traits["default"] = ItemTrait(text, brief(text))
            side.give_type(item, constant.ids[0])
            yield item


def resources(side: ModuleInterface, usage: Usage) -> list[Item]:
    items = list(_declared(side))
    usage.mark(items)
    sampling = [item for item in items if item.noun in qualifiers.SAMPLING]
    comparing = used_for_comparison(side) if sampling else set()
    for item in sampling:
        if item.id in comparing or (not item.users and _is_depth(side, item.type)):
            item.traits[qualifiers.COMPARISON] = ItemTrait(True, "")
    absorbed = _combine(sampling)
    return [item for item in items if item not in absorbed]


def _is_depth(side: ModuleInterface, type_: int) -> bool:
    image = _image(side, type_)
    return bool(image and image.is_depth)


def _image(side: ModuleInterface, type_: int) -> Image | None:
    image = side.types[type_]
    if isinstance(image, SampledImage):
        image = side.types[image.image]
    return image if isinstance(image, Image) else None


def _combine(items: list[Item]) -> set[Item]:
    """Merge each image and sampler at one binding into one descriptor. Returns the samplers."""
    absorbed: set[Item] = set()
    for aliases in bucket((item.address, item) for item in items if item.place).values():
        samplers = [item for item in aliases if item.noun == DescriptorType.SAMPLER]
        images = [item for item in aliases if item.noun != DescriptorType.SAMPLER]
        if samplers and images:
            absorbed.update(samplers)
            for image in images:
                image.noun = DescriptorType.COMBINED_IMAGE_SAMPLER
                image.users |= samplers[0].users
                image.is_used |= samplers[0].is_used
    return absorbed


def _declared(side: ModuleInterface) -> Iterator[Item]:
    for variable in side.variables:
        storage = variable.literals[0]
        if storage in _DESCRIPTORS:
            if not side.is_kernel or side.annotations.decoration(variable.result, "Binding"):
                yield _descriptor(side, variable, storage)
        elif storage in _BLOCKS:
            item = side.item(*_BLOCKS[storage], variable.result)
            ignored = qualifiers.ACCESS | {"DescriptorSet", "Binding"}
            yield with_contents(side, item, side.types.held_by(variable), ignored)
        elif storage in _PAYLOADS:
            yield _payload(side, variable, storage)
        elif storage == "TileImageEXT":
            item = side.item("input", "tile image", variable.result)
            item.place_by("Location")
            yield with_contents(side, item, side.types.held_by(variable), frozenset())
    yield from _symbols(side)
    yield from _graph_constants(side)


def _payload(side: ModuleInterface, variable: Instruction, storage: str) -> Item:
    """The item of a payload. Its location only joins it to the calls in its own shader."""
    item = side.item("payload", _PAYLOADS[storage], variable.result)
    item.affects, item.must_stay = "stage", storage not in _OUTGOING
    if storage == "TaskPayloadWorkgroupEXT" and any(
        variable.result in emit.ids for emit in side.instructions_of("OpEmitMeshTasksEXT")
    ):
        item.traits[qualifiers.PASSED] = ItemTrait(True, "")
    return with_contents(side, item, side.types.held_by(variable), qualifiers.LAYOUT | {"Location"})


def with_contents(side: ModuleInterface, item: Item, type_: int, ignored: frozenset[str]) -> Item:
    """Gives a variable its type, and takes over what all the members of that type say."""
    block = side.types.peel(type_)[1]
    item.name = item.name or (side.name(block) if side.types.opcode(block) == STRUCT else "")
    traits = shared_traits(side, block) | item.traits
    item.traits = {name: value for name, value in traits.items() if name not in ignored}
    item.ignored = ignored | (qualifiers.INHERITED & traits.keys())
    side.give_type(item, type_)
    return item


def count(side: ModuleInterface, arrays: list[Instruction]) -> ItemTrait:
    """The total length of nested arrays. An array of one counts like a single element."""
    if any(len(array.ids) < 2 for array in arrays):
        return ItemTrait(tuple(side.value(array.ids[1:]).key for array in arrays), "unbounded")
    return side.value([array.ids[1] for array in arrays] or [number(1)], " x ")


def _descriptor(side: ModuleInterface, variable: Instruction, storage: str) -> Item:
    type_ = side.types.held_by(variable)
    arrays, element = side.types.peel(type_)
    noun = descriptor_type(side, storage, element) or DescriptorType.UNIFORM
    item = side.item("descriptor", noun, variable.result)
    if "BuiltIn" in item.traits:
        item.noun = DescriptorType.HEAP
        item.place_by("BuiltIn")
    if "Binding" in item.traits:
        item.traits.setdefault("DescriptorSet", side.value([number(0)]))
    item.place_by("DescriptorSet", "Binding", "Location", "Offset")
    if item.noun != DescriptorType.UNIFORM:
        item.traits["count"], type_ = count(side, arrays), element
    elif variable.form.name == "OpVariable" and variable.ids[1:]:
        item.traits["default"] = side.value(variable.ids[1:])
    return with_access(side, item, type_)


def with_access(side: ModuleInterface, item: Item, type_: int) -> Item:
    """Gives a descriptor its type. Only one that can be written keeps its access qualifiers."""
    ignored = frozenset() if item.noun in qualifiers.WRITABLE else qualifiers.ACCESS
    return with_contents(side, item, type_, ignored)


def descriptor_type(side: ModuleInterface, storage: str, type_: int) -> DescriptorType | None:
    """The type of the descriptor that holds a value of this type; None for plain data."""
    if storage == "StorageBuffer" or side.annotations.decoration(type_, "BufferBlock"):
        return DescriptorType.STORAGE_BUFFER
    if storage in ("Uniform", "AtomicCounter"):
        return (
            DescriptorType.UNIFORM_BUFFER if storage == "Uniform" else DescriptorType.ATOMIC_COUNTER
        )
    if image := _image(side, type_):
        is_storage = image.sampled == 2
        if image.dim == "Buffer":
            return (
                DescriptorType.STORAGE_TEXEL_BUFFER
                if is_storage
                else DescriptorType.UNIFORM_TEXEL_BUFFER
            )
        if image.dim == "SubpassData":
            return DescriptorType.INPUT_ATTACHMENT
        if image is side.types[type_]:
            return DescriptorType.STORAGE_IMAGE if is_storage else DescriptorType.SAMPLED_IMAGE
    return _OPAQUE.get(side.types.opcode(type_))


def _symbols(side: ModuleInterface) -> Iterator[Item]:
    definitions = [function.definition for function in side.module.functions]
    for declared in definitions + side.variables:
        linkage = side.annotations.decoration(declared.result, "LinkageAttributes")
        if not linkage or side.annotations.decoration(declared.result, "BuiltIn"):
            continue
        name, how = side.value(linkage.operands[:1]), side.value(linkage.operands[1:])
        is_function = declared.form.name == "OpFunction"
        is_export = how.value != "Import"
        noun = "exported" if is_export else "imported"
        noun += " function" if is_function else " variable"
        item = Item("linkage", noun, declared.result, "", {"linkage": how})
        item.place["symbol"], item.is_export = name, is_export
        if not is_function:
            item.traits["storage class"] = side.value(declared.form.parts[1:2])
        side.give_type(item, declared.ids[-1] if is_function else side.types.held_by(declared))
        yield item


def _graph_constants(side: ModuleInterface) -> Iterator[Item]:
    """The constants of a data graph, which the application supplies by their ids."""
    for declared in side.module.declarations.values():
        if declared.form.name == "OpGraphConstantARM":
            item = side.item("linkage", "graph constant", declared.result)
            item.place["SpecId"] = side.value(declared.form.parts[1:2])
            side.give_type(item, declared.ids[0])
            yield item


def used_for_comparison(side: ModuleInterface) -> set[int]:
    """Every id that leads to the sampled image of a `Dref` instruction.

    No declaration has to say that a sampler or an image is used for depth comparison.
    """
    samples = side.instructions_of("OpImage", where=lambda form: "Dref" in form.name)
    images = [id_ for sample in samples for id_ in sample.ids[1:2]]
    return set(side.flow.leading_to(images, opcodes.PLAIN_ACCESS_CHAINS | opcodes.IMAGE_WRAPPERS))
