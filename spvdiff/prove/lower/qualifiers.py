"""What each decoration, operand, mode, storage class and type of the grammar is to a proof.

Each is modelled, or is meaningless for the reason given here. All others are obstacles.
"""

from collections.abc import Iterable
from typing import NamedTuple

from spvdiff.prove.ir.types import Obstacle


class Vocabulary(NamedTuple):
    noun: str
    modelled: frozenset[str]
    meaningless: dict[str, str]

    def known(self, names: Iterable[str]) -> list[str]:
        """The names that mean something. Raises `Obstacle` for one that has no model."""
        kept = [name for name in names if name not in self.meaningless]
        for name in kept:
            if name not in self.modelled:
                raise Obstacle(f"the {self.noun} {name}")
        return kept


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _because(reason: str, text: str) -> dict[str, str]:
    return dict.fromkeys(text.split(), reason)


_NO_BIT = {"None": "it is the empty mask"}
_HINT = "it is a hint, which a driver may ignore"

# The decorations that are modelled, by where they may stand.
OF_RESULTS = _names(
    """RelaxedPrecision NoContraction NonUniform NoSignedWrap NoUnsignedWrap FPFastMathMode Uniform
    UniformId Alignment AlignmentId MaxByteOffset MaxByteOffsetId"""
)
OF_CONVERSIONS = OF_RESULTS | {"FPRoundingMode", "SaturatedConversion"}
OF_MEMORY = _names(
    """RelaxedPrecision NonUniform Coherent Volatile NonWritable NonReadable Constant Restrict
    RestrictPointer Aliased AliasedPointer Alignment AlignmentId MaxByteOffset MaxByteOffsetId
    FuncParamAttr NoContraction"""
)
OF_LAYOUTS = _names("Offset ArrayStride MatrixStride RowMajor ColMajor CPacked Block BufferBlock")
OF_PLACES = _names("Location Component Index BuiltIn Binding DescriptorSet")
# They say how the outside treats a variable, so both modules must have the same.
OF_INTERFACES = _names(
    """Flat NoPerspective Centroid Sample Patch Invariant Stream XfbBuffer XfbStride
    PerPrimitiveEXT PerVertexKHR InputAttachmentIndex GLSLShared GLSLPacked LinkageAttributes"""
)

DECORATIONS = Vocabulary(
    "decoration",
    OF_CONVERSIONS | OF_MEMORY | OF_LAYOUTS | OF_PLACES | OF_INTERFACES | {"SpecId"},
    _because("it is for reflection", "UserSemantic UserTypeGOOGLE CounterBuffer"),
)
MEMORY_OPERANDS = Vocabulary(
    "memory operand",
    _names("Volatile Aligned MakePointerAvailable MakePointerVisible NonPrivatePointer"),
    {**_NO_BIT, "Nontemporal": _HINT},
)
IMAGE_OPERANDS = Vocabulary(
    "image operand",
    _names(
        """Bias Lod Grad ConstOffset Offset ConstOffsets Offsets Sample MinLod MakeTexelAvailable
        MakeTexelVisible NonPrivateTexel VolatileTexel SignExtend ZeroExtend"""
    ),
    {**_NO_BIT, "Nontemporal": _HINT},
)
LOOP_CONTROLS = Vocabulary(
    "loop control",
    _names("DependencyInfinite DependencyLength MinIterations MaxIterations IterationMultiple"),
    _NO_BIT | _because(_HINT, "Unroll DontUnroll PeelCount PartialCount"),
)
FUNCTION_CONTROLS = Vocabulary(
    "function control",
    _names("Pure Const"),
    _NO_BIT | _because(_HINT, "Inline DontInline OptNoneEXT"),
)
# Both modules must have the same.
EXECUTION_MODES = Vocabulary(
    "execution mode",
    _names(
        """Invocations SpacingEqual SpacingFractionalEven SpacingFractionalOdd VertexOrderCw
        VertexOrderCcw PixelCenterInteger OriginUpperLeft OriginLowerLeft EarlyFragmentTests
        PointMode Xfb DepthReplacing DepthGreater DepthLess DepthUnchanged LocalSize LocalSizeId
        InputPoints InputLines InputLinesAdjacency Triangles InputTrianglesAdjacency Quads
        Isolines OutputVertices OutputPoints OutputLineStrip OutputTriangleStrip ContractionOff
        SubgroupSize SubgroupsPerWorkgroup SubgroupsPerWorkgroupId SubgroupUniformControlFlowKHR
        PostDepthCoverage DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve
        RoundingModeRTE RoundingModeRTZ StencilRefReplacingEXT QuadDerivativesKHR
        RequireFullQuadsKHR OutputLinesEXT OutputPrimitivesEXT OutputTrianglesEXT
        DerivativeGroupQuadsKHR DerivativeGroupLinearKHR PixelInterlockOrderedEXT
        PixelInterlockUnorderedEXT SampleInterlockOrderedEXT SampleInterlockUnorderedEXT
        ShadingRateInterlockOrderedEXT ShadingRateInterlockUnorderedEXT MaximallyReconvergesKHR
        FPFastMathDefault"""
    ),
    _because(_HINT, "LocalSizeHint LocalSizeHintId VecTypeHint"),
)
STORAGE_CLASSES = Vocabulary(
    "storage class",
    _names(
        """UniformConstant Input Uniform Output Workgroup CrossWorkgroup Private Function Generic
        PushConstant Image StorageBuffer PhysicalStorageBuffer CallableDataKHR
        IncomingCallableDataKHR RayPayloadKHR IncomingRayPayloadKHR HitAttributeKHR
        ShaderRecordBufferKHR TaskPayloadWorkgroupEXT"""
    ),
    {},
)
DESCRIPTOR_TYPES = _names(
    "OpTypeImage OpTypeSampler OpTypeSampledImage OpTypeAccelerationStructureKHR"
)
# A value of one of these is a token, which only intrinsics look into.
OPAQUE_TYPES = _names(
    """OpTypeRayQueryKHR OpTypeCooperativeMatrixKHR OpTypeCooperativeMatrixNV OpTypeTensorLayoutNV
    OpTypeTensorViewNV OpTypeEvent"""
)
TYPES = Vocabulary(
    "type",
    DESCRIPTOR_TYPES
    | OPAQUE_TYPES
    | _names(
        """OpTypeVoid OpTypeBool OpTypeInt OpTypeFloat OpTypeVector OpTypeVectorIdEXT OpTypeMatrix
        OpTypeArray OpTypeRuntimeArray OpTypeStruct OpTypePointer OpTypeFunction"""
    ),
    {"OpTypeForwardPointer": "it only announces a pointer type"},
)
