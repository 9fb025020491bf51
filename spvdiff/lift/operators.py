"""The operations that have a pretty form. Truth never depends on these tables.

A symbol stands for the operation that is natural to its operands' type. Any other has a name from
the grammar, such as `udiv`.
"""

import re
from functools import cache
from typing import NamedTuple

from spvdiff.lift.nodes import BIT_AND, BIT_OR, BIT_XOR, EQUALITY, ORDER, PRODUCT, SHIFT, SUM


class Operator(NamedTuple):
    symbol: str
    precedence: int
    kind: str | None = None  # of scalar that its operands must have
    keeps_type: bool = True  # its result must have its first operand's type


_ORDERS = {"LessThan": "<", "GreaterThan": ">", "LessThanEqual": "<=", "GreaterThanEqual": ">="}
_KINDS = {"S": "int", "U": "uint", "F": "float"}
_PRODUCTS = ("VectorTimesScalar", "MatrixTimesScalar", "VectorTimesMatrix", "MatrixTimesVector")

BINARY = {
    **{f"Op{p}Add": Operator("+", SUM) for p in "FI"},
    **{f"Op{p}Sub": Operator("-", SUM) for p in "FI"},
    **{f"Op{p}Mul": Operator("*", PRODUCT) for p in "FI"},
    **{f"Op{p}Div": Operator("/", PRODUCT, kind) for p, kind in _KINDS.items()},
    **{f"Op{p}Mod": Operator("%", PRODUCT, _KINDS[p]) for p in "SU"},
    **{
        "Op" + name: Operator("*", PRODUCT, None, False)
        for name in (*_PRODUCTS, "MatrixTimesMatrix")
    },
    "OpShiftLeftLogical": Operator("<<", SHIFT),
    "OpShiftRightLogical": Operator(">>", SHIFT, "uint"),
    "OpShiftRightArithmetic": Operator(">>", SHIFT, "int"),
    "OpBitwiseAnd": Operator("&", BIT_AND),
    "OpBitwiseOr": Operator("|", BIT_OR),
    "OpBitwiseXor": Operator("^", BIT_XOR),
    # `&&` and `||` are kept for branches, which may skip their second operand.
    "OpLogicalAnd": Operator("&", BIT_AND, "bool"),
    "OpLogicalOr": Operator("|", BIT_OR, "bool"),
    **{f"Op{p}Equal": Operator("==", EQUALITY, None, False) for p in ("Logical", "I", "FOrd")},
    **{f"Op{p}NotEqual": Operator("!=", EQUALITY, None, False) for p in ("Logical", "I", "FUnord")},
    **{
        f"Op{prefix}{name}": Operator(symbol, ORDER, _KINDS[prefix[0]], False)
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
# Their operands tell their result's type.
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
SCALAR_RESULTS = ("Length", "Distance", "Determinant")
SET_PREFIXES = {"GLSL.std.450": "", "OpenCL.std": "cl::"}
DECORATION_CALLS = {
    "RelaxedPrecision": "mediump",
    "NoContraction": "precise",
    "NonUniform": "nonuniform",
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
    """`OpUDiv` is `udiv`, and `OpControlBarrier` is `controlBarrier`."""
    name = re.sub(r"\W+", "_", re.sub(r"^Op(?=[A-Z])", "", operation)).rstrip("_")
    return re.sub(r"^[A-Z]+", lambda capitals: capitals[0].lower(), name)
