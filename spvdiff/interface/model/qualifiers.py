"""Which decorations the application can see, and what they are called.

One that is not listed here counts, under its own name: a new extension's decoration is reported.
"""

from enum import StrEnum

# Promises to the compiler, hints for tools, defaults, and what the kind of a descriptor says.
UNSEEN = frozenset(
    """RelaxedPrecision NoContraction NonUniform Uniform Restrict Aliased RestrictPointer
    AliasedPointer Coherent Volatile Alignment MaxByteOffset FPFastMathMode UserSemantic
    UserTypeGOOGLE CounterBuffer ColMajor GLSLShared GLSLPacked Block BufferBlock""".split()  # noqa: SIM905
)
UNSEEN_ATTRIBUTES = ("NoAlias", "NoCapture", "NoWrite", "NoReadWrite")  # of a parameter

ACCESS = frozenset(("NonWritable", "NonReadable"))
MATRIX_LAYOUT = frozenset(("MatrixStride", "RowMajor"))
STRIDES = MATRIX_LAYOUT | {"ArrayStride"}
LAYOUT = STRIDES | {"Offset"}
INTERPOLATION = frozenset(("Flat", "NoPerspective", "Centroid", "Sample"))
RATES = frozenset(("Patch", "PerPrimitiveEXT"))  # two stages must agree on these
COMPARISON = "comparison"  # a trait that the code gives a sampler or an image
PASSED = "passed"  # a trait that the code gives a task payload
WRITTEN = "written"  # of clip or cull distances; an input has a "count"

BOUND = ("descriptor", "push-constant", "shader-record")  # kinds that matter only if used
IN_MEMORY = (*BOUND, "layout")


class DescriptorType(StrEnum):
    """The type of a descriptor, as Vulkan calls it."""

    SAMPLER = "sampler"
    SAMPLED_IMAGE = "sampled image"
    COMBINED_IMAGE_SAMPLER = "combined image sampler"
    STORAGE_IMAGE = "storage image"
    UNIFORM_TEXEL_BUFFER = "uniform texel buffer"
    STORAGE_TEXEL_BUFFER = "storage texel buffer"
    UNIFORM_BUFFER = "uniform buffer"
    STORAGE_BUFFER = "storage buffer"
    INPUT_ATTACHMENT = "input attachment"
    ACCELERATION_STRUCTURE = "acceleration structure"
    STORAGE_TENSOR = "storage tensor"
    HEAP = "descriptor heap"
    HEAP_VALUE = "heap value"  # plain data that is read from a heap
    ATOMIC_COUNTER = "atomic counter"  # OpenGL's
    UNIFORM = "uniform"  # OpenGL's, outside any block


HALVES = (DescriptorType.SAMPLED_IMAGE, DescriptorType.SAMPLER)  # of a combined image sampler
SAMPLING = (DescriptorType.COMBINED_IMAGE_SAMPLER, *HALVES)
WRITABLE = (
    DescriptorType.STORAGE_IMAGE,
    DescriptorType.STORAGE_TEXEL_BUFFER,
    DescriptorType.STORAGE_BUFFER,
    DescriptorType.STORAGE_TENSOR,
)

# What a variable or member is said to be, when it has the decoration.
ADJECTIVES = {
    "NonWritable": "read-only",
    "NonReadable": "write-only",
    "RowMajor": "row-major",
    "CPacked": "packed",
    "Flat": "flat",
    "NoPerspective": "noperspective",
    "Centroid": "centroid",
    "Sample": "per-sample",
    "Patch": "per-patch",
    "Invariant": "invariant",
    "PerPrimitiveEXT": "per-primitive",
    "PerVertexKHR": "per-vertex",
    "PerViewNV": "per-view",
    "PerTaskNV": "per-task",
    COMPARISON: "used for depth comparison",
    PASSED: "passed to the mesh stage",
}
# These say the same on a variable as on all of its members.
INHERITED = frozenset(
    ADJECTIVES.keys() - {"RowMajor", "CPacked", COMPARISON, PASSED} | {"XfbBuffer", "Stream"}
)

# Places that say what a thing is: they serve as its name, and it cannot move to another.
IDENTITIES = ("BuiltIn", "symbol")

HEAPS = {"ResourceHeapEXT": "resource heap", "SamplerHeapEXT": "sampler heap"}
HEAP_PLACES = tuple(f"{heap} {unit}" for heap in HEAPS.values() for unit in ("slot", "offset"))

NOUNS = {
    "DescriptorSet": "set",
    "Binding": "binding",
    "Location": "location",
    "Component": "component",
    "Index": "index",
    "Offset": "offset",
    "SpecId": "id",
    "BuiltIn": "built-in",
    "MatrixStride": "matrix stride",
    "ArrayStride": "array stride",
    "InputAttachmentIndex": "input attachment index",
    "XfbBuffer": "transform feedback buffer",
    "XfbStride": "transform feedback stride",
    "Stream": "stream",
    "FuncParamAttr": "attribute",
    WRITTEN: "count",
}
ZERO_BY_DEFAULT = ("Component", "Index", "Stream")

STAGES = {
    "Vertex": "vertex",
    "TessellationControl": "tessellation control",
    "TessellationEvaluation": "tessellation evaluation",
    "Geometry": "geometry",
    "Fragment": "fragment",
    "GLCompute": "compute",
    "Kernel": "kernel",
    "TaskEXT": "task",
    "MeshEXT": "mesh",
    "RayGenerationKHR": "ray generation",
    "IntersectionKHR": "intersection",
    "AnyHitKHR": "any-hit",
    "ClosestHitKHR": "closest-hit",
    "MissKHR": "miss",
    "CallableKHR": "callable",
}
GRAPHICS = frozenset(
    """Vertex TessellationControl TessellationEvaluation Geometry Fragment MeshEXT
    MeshNV""".split()  # noqa: SIM905
)
