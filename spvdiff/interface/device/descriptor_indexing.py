"""The features that a computed index into an array of descriptors needs.

Each has a capability, but compilers leave it out: glslang does for every dynamically uniform index.
The rules are Vulkan's `StandaloneSpirv` 10127 to 10133, and `RuntimeSpirv` 10134 to 10140.
"""

from collections.abc import Iterator

from spvdiff.interface.model import qualifiers
from spvdiff.interface.model.module import ModuleInterface
from spvdiff.interface.model.resources import descriptor_type
from spvdiff.spirv.indexing import index_path

# The stem of the features' names, for each kind of descriptor. Acceleration structures need none.
_STEMS = dict.fromkeys(qualifiers.SAMPLING, "SampledImage") | {
    "storage image": "StorageImage",
    "uniform buffer": "UniformBuffer",
    "storage buffer": "StorageBuffer",
    "input attachment": "InputAttachment",
    "uniform texel buffer": "UniformTexelBuffer",
    "storage texel buffer": "StorageTexelBuffer",
    "storage tensor": "StorageTensor",
}
_ALWAYS_INDEXABLE = ("WeightTextureQCOM", "BlockMatchTextureQCOM")


def indexing_features(side: ModuleInterface) -> Iterator[tuple[str, str]]:
    """Each feature that an index needs, with what needs it."""
    if not (arrays := _arrays_of_descriptors(side)):
        return
    module, decoration = side.module, side.annotations.decoration
    for chain in side.instructions_where(lambda form: "AccessChain" in form.name):
        path = index_path(module, chain)
        if not path:
            continue
        for step in path.steps:
            index, noun = (
                chain.ids[step.at],
                arrays.get((side.storage_of(path.base), step.container)),
            )
            if noun and index not in module.declarations:
                cause = f"a computed index into an array of {noun}s"
                yield f"shader{_STEMS[noun]}ArrayDynamicIndexing", cause
                if decoration(chain.result, "NonUniform") or decoration(index, "NonUniform"):
                    cause = f"a non-uniform index into an array of {noun}s"
                    yield f"shader{_STEMS[noun]}ArrayNonUniformIndexing", cause


def _arrays_of_descriptors(side: ModuleInterface) -> dict[tuple[str, int], str]:
    """The kind of the descriptors in each array that needs a feature, by storage class and type.

    A heap needs none. No variable holds its arrays, so they are not among these.
    """
    found: dict[tuple[str, int], str] = {}
    for variable in side.variables:
        storage = variable.literals[0]
        arrays, element = side.types.peel(side.types.held_by(variable))
        noun = descriptor_type(side, storage, element) if arrays else ""
        if (
            noun
            and noun in _STEMS
            and side.traits(variable.result).keys().isdisjoint(_ALWAYS_INDEXABLE)
        ):
            found |= {(storage, array.result): noun for array in arrays}
    return found
