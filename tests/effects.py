"""A fragment shader with one instruction of each kind of effect."""

from tests.support import module

ANNOTATIONS = """OpDecorate %helper BuiltIn HelperInvocation
OpDecorate %Block Block
OpDecorate %Marked Block
OpMemberDecorate %Marked 0 Volatile
OpDecorate %wholly Volatile"""
DECLARATIONS = """%v2 = OpTypeVector %float 2
%v4 = OpTypeVector %float 4
%u0 = OpConstant %uint 0
%uv = OpConstantNull %v2
%f1 = OpConstant %float 1
%four = OpConstant %uint 4
%Table = OpTypeArray %uint %four
%Block = OpTypeStruct %uint %Table
%Marked = OpTypeStruct %uint %uint
%Image = OpTypeImage %float 2D 0 0 0 1 Unknown
%Texture = OpTypeSampledImage %Image
%pTexture = OpTypePointer UniformConstant %Texture
%pBlock = OpTypePointer StorageBuffer %Block
%pUniform = OpTypePointer Uniform %Block
%pMarked = OpTypePointer StorageBuffer %Marked
%pBuffer = OpTypePointer StorageBuffer %uint
%pConstant = OpTypePointer Uniform %uint
%pPrivate = OpTypePointer Private %uint
%pLocal = OpTypePointer Function %uint
%pFlag = OpTypePointer Input %bool
%takes = OpTypeFunction %void %pLocal
%texture = OpVariable %pTexture UniformConstant
%first = OpVariable %pBlock StorageBuffer
%second = OpVariable %pBlock StorageBuffer
%wholly = OpVariable %pBlock StorageBuffer
%marked = OpVariable %pMarked StorageBuffer
%uniform = OpVariable %pUniform Uniform
%helper = OpVariable %pFlag Input
%a = OpVariable %pPrivate Private
%b = OpVariable %pPrivate Private
%edited = OpVariable %pPrivate Private
%n = OpSpecConstant %uint 1"""
START = """%local = OpVariable %pLocal Function
%s = OpLoad %Texture %texture
%inFirst = OpAccessChain %pBuffer %first %u0
%inSecond = OpAccessChain %pBuffer %second %u0
%inWholly = OpAccessChain %pBuffer %wholly %u0
%inMarked = OpAccessChain %pBuffer %marked %u0
%besideMarked = OpAccessChain %pBuffer %marked %u1
%fixed = OpAccessChain %pConstant %uniform %u1 %u2
%indexed = OpAccessChain %pConstant %uniform %u1 %n
"""


def function(name, body, parameter=""):
    head = f"%{name} = OpFunction %void None {'%takes' if parameter else '%fn'}\n"
    head += f"{parameter} = OpFunctionParameter %pLocal\n" if parameter else ""
    end = "" if body == "OpKill" else "OpReturn\n"
    return f"{head}%{name}0 = OpLabel\n{body}\n{end}OpFunctionEnd\n"


FUNCTIONS = (
    function("idle", "")
    + function("clip", "OpKill")
    + function("setsA", "OpStore %a %u1")
    + function("viaSetsA", "%inner = OpFunctionCall %void %setsA")
    + function("sets", "OpStore %out %u1", "%out")
    + function("gets", "%got = OpLoad %uint %in", "%in")
)

VALUES = {  # each defines `%x`
    "sum": "OpIAdd %uint %n %u1",
    "halving": "OpUDiv %uint %n %u2",
    "division": "OpUDiv %uint %u2 %n",
    "uniform": "OpLoad %uint %fixed",
    "indexed uniform": "OpLoad %uint %indexed",
    "private": "OpLoad %uint %a",
    "local": "OpLoad %uint %local",
    "buffer": "OpLoad %uint %inFirst",
    "beside a volatile member": "OpLoad %uint %besideMarked",
    "volatile operand": "OpLoad %uint %b Volatile",
    "volatile variable": "OpLoad %uint %inWholly",
    "volatile member": "OpLoad %uint %inMarked",
    "helper": "OpLoad %bool %helper",
    "derivative": "OpDPdx %float %f1",
    "implicit lod": "OpImageSampleImplicitLod %v4 %s %uv",
    "explicit lod": "OpImageSampleExplicitLod %v4 %s %uv Lod %f1",
    "subgroup": "OpGroupNonUniformElect %bool %u3",
    "atomic": "OpAtomicIAdd %uint %inFirst %u1 %u0 %u1",
}
VOLATILE = {"volatile operand", "volatile variable", "volatile member", "helper", "atomic"}
CONVERGENT = {"derivative", "implicit lod", "subgroup"}
GUARDED = {"division", "indexed uniform"}
BUFFERS = {"buffer", "beside a volatile member"}
PURE = {"sum", "halving", "uniform", "explicit lod"}
# Each with the values that may not move past it.
OBSTACLES = {
    "%o = OpFunctionCall %void %idle": set(),
    "%o = OpFunctionCall %void %gets %local": set(),
    "OpStore %a %u2": {"private", *VOLATILE},
    "%o = OpFunctionCall %void %viaSetsA": {"private", *VOLATILE},
    "%o = OpFunctionCall %void %sets %local": {"local", *VOLATILE},
    "OpStore %inSecond %u2": BUFFERS | VOLATILE,
    "%o = OpLoad %uint %a Volatile": VOLATILE,
    "OpDemoteToHelperInvocation": VOLATILE | CONVERGENT | GUARDED,
    "%o = OpFunctionCall %void %clip": VOLATILE | CONVERGENT | GUARDED,
    "OpControlBarrier %u2 %u2 %u0": {"private", *BUFFERS, *VOLATILE},
    "OpBeginInvocationInterlockEXT": VALUES.keys() - PURE,
    "OpUnknown(61453, 1)": VALUES.keys() - PURE,
}


def shader(body):
    return module(
        START + body, declarations=DECLARATIONS, annotations=ANNOTATIONS, functions=FUNCTIONS
    )
