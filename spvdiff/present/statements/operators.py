"""How operations are spelled in a statement.

A symbol stands for the operation that is natural to its operands' type. Any other has a name from
the grammar, such as `udiv`.
"""

import re
from functools import cache
from typing import NamedTuple

# Precedences, as in C.
(ASSIGNMENT, CHOICE, OR, AND, BIT_OR, BIT_XOR, BIT_AND, EQUALITY, ORDER, SHIFT, SUM, PRODUCT) = (
    range(12)
)
UNARY, POSTFIX = PRODUCT + 1, PRODUCT + 2
# Where C's order is easily misread, operands get more parentheses than they need.
LEAST_WITHOUT_PARENTHESES = {
    OR: EQUALITY,
    AND: EQUALITY,
    EQUALITY: SHIFT,
    **dict.fromkeys((BIT_OR, BIT_XOR, BIT_AND, SHIFT), UNARY),
}


class Operator(NamedTuple):
    symbol: str
    precedence: int
    kind: str | None = None  # of scalar that its operands must have


_ORDERS = {"LessThan": "<", "GreaterThan": ">", "LessThanEqual": "<=", "GreaterThanEqual": ">="}
_KINDS = {"S": "int", "U": "uint", "F": "float"}
_PRODUCTS = ("VectorTimesScalar", "MatrixTimesScalar", "VectorTimesMatrix", "MatrixTimesVector")

BINARY = {
    **{f"Op{p}Add": Operator("+", SUM) for p in "FI"},
    **{f"Op{p}Sub": Operator("-", SUM) for p in "FI"},
    **{f"Op{p}Mul": Operator("*", PRODUCT) for p in "FI"},
    **{f"Op{p}Div": Operator("/", PRODUCT, kind) for p, kind in _KINDS.items()},
    **{f"Op{p}Mod": Operator("%", PRODUCT, _KINDS[p]) for p in "SU"},
    **{"Op" + name: Operator("*", PRODUCT) for name in (*_PRODUCTS, "MatrixTimesMatrix")},
    "OpShiftLeftLogical": Operator("<<", SHIFT),
    "OpShiftRightLogical": Operator(">>", SHIFT, "uint"),
    "OpShiftRightArithmetic": Operator(">>", SHIFT, "int"),
    "OpBitwiseAnd": Operator("&", BIT_AND),
    "OpBitwiseOr": Operator("|", BIT_OR),
    "OpBitwiseXor": Operator("^", BIT_XOR),
    # `&&` and `||` are kept for branches, which may skip their second operand.
    "OpLogicalAnd": Operator("&", BIT_AND, "bool"),
    "OpLogicalOr": Operator("|", BIT_OR, "bool"),
    **{f"Op{p}Equal": Operator("==", EQUALITY) for p in ("Logical", "I", "FOrd")},
    **{f"Op{p}NotEqual": Operator("!=", EQUALITY) for p in ("Logical", "I", "FUnord")},
    **{
        f"Op{prefix}{name}": Operator(symbol, ORDER, _KINDS[prefix[0]])
        for prefix in ("S", "U", "FOrd")
        for name, symbol in _ORDERS.items()
    },
}
UNARY_SYMBOLS = {"OpFNegate": "-", "OpSNegate": "-", "OpNot": "~", "OpLogicalNot": "!"}
# Written as `type(x)` if the operand and the result are of these kinds.
CONVERSIONS = {
    "OpConvertSToF": ("int", "float"),
    "OpConvertUToF": ("uint", "float"),
    "OpConvertFToS": ("float", "int"),
    "OpConvertFToU": ("float", "uint"),
    "OpFConvert": ("float", "float"),
    "OpSConvert": ("int", "int"),
    "OpUConvert": ("uint", "uint"),
}
FUNCTIONS = {
    "OpDot": "dot",
    "OpFMod": "mod",
    "OpSelect": "select",
    "OpTranspose": "transpose",
    "OpOuterProduct": "outerProduct",
    "OpDPdx": "dFdx",
    "OpDPdy": "dFdy",
    "OpImage": "image",
    "OpImageSampleImplicitLod": "texture",
    "OpImageSampleExplicitLod": "textureLod",
    "OpImageSampleDrefImplicitLod": "textureCompare",
    "OpImageSampleDrefExplicitLod": "textureCompareLod",
    "OpImageSampleProjImplicitLod": "textureProj",
    "OpImageSampleProjExplicitLod": "textureProjLod",
    "OpImageGather": "textureGather",
    "OpImageFetch": "texelFetch",
    "OpImageRead": "imageLoad",
    "OpImageWrite": "imageStore",
    "OpControlBarrier": "barrier",
}
JUMPS = {
    "OpReturn": "return",
    "OpReturnValue": "return",
    "OpKill": "discard",
    "OpUnreachable": "unreachable",
}
# Of GLSL.std.450: those with a letter for their operands' kind; those that GLSL calls otherwise.
BY_KIND = {
    prefix + name: (name.lower(), kind)
    for name in ("Abs", "Sign", "Min", "Max", "Clamp", "Mix")
    for prefix, kind in _KINDS.items()
}
GLSL_NAMES = {
    "InverseSqrt": "inversesqrt",
    "SmoothStep": "smoothstep",
    "FaceForward": "faceforward",
    "MatrixInverse": "inverse",
    "Atan2": "atan",
}
SET_PREFIXES = {"GLSL.std.450": "", "OpenCL.std": "cl::"}
DECORATION_CALLS = {
    "RelaxedPrecision": "mediump",
    "NoContraction": "precise",
    "NonUniform": "nonuniform",
}
# In the order in which a `layout` lists them.
QUALIFIERS = {
    "DescriptorSet": "set",
    "Binding": "binding",
    "Location": "location",
    "Component": "component",
    "Index": "index",
    "InputAttachmentIndex": "input_attachment_index",
    "SpecId": "constant_id",
    "Offset": "offset",
    "MatrixStride": "matrix_stride",
    "ColMajor": "column_major",
    "RowMajor": "row_major",
    "Flat": "flat",
    "NoPerspective": "noperspective",
    "NonWritable": "readonly",
    "NonReadable": "writeonly",
    "RelaxedPrecision": "mediump",
}
STORAGE = {
    "Input": "in",
    "Output": "out",
    "Uniform": "uniform",
    "UniformConstant": "uniform",
    "StorageBuffer": "buffer",
    "PushConstant": "push_constant",
    "Workgroup": "shared",
    "Private": "private",
}
PREAMBLE = {
    "OpCapability": "capability",
    "OpExtension": "extension",
    "OpMemoryModel": "memory_model",
}

# A module's own functions do not get these names.
BUILT_IN_FUNCTIONS = frozenset(
    (
        *FUNCTIONS.values(),
        *GLSL_NAMES.values(),
        *DECORATION_CALLS.values(),
        *(name for name, _ in BY_KIND.values()),
        *"""round trunc floor ceil fract radians degrees sin cos tan asin acos sinh cosh tanh pow
        exp log exp2 log2 sqrt determinant step fma length distance cross normalize reflect refract
        any all fwidth load store with inbounds initial""".split(),  # noqa: SIM905
    )
)


@cache
def function_name(operation: str) -> str:
    """An operation's name in a statement: `udiv` for `OpUDiv`, for example."""
    name = re.sub(r"\W+", "_", re.sub(r"^Op(?=[A-Z])", "", operation)).rstrip("_")
    return re.sub(r"^[A-Z]+", lambda capitals: capitals[0].lower(), name)
