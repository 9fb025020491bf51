"""What only kernels have, against the OpenCL specifications: lavapipe cannot run them."""

import struct
from math import inf, nan, pi

import numpy as np
import pytest

from spvdiff.prove.ir.code import ARGUMENT
from spvdiff.prove.ir.types import F32
from spvdiff.prove.lower.instructions.opencl import OPENCL
from tests.prove import evaluation
from tests.prove.evaluation import bytes_after, evaluate
from tests.prove.tables import by_drivers, call

LN2, ROOT3 = 0.6931471805599453, 1.7320508075688772
# The operands, then the result.
FLOAT_CASES = {
    **dict.fromkeys(("sin", "half_sin"), (pi / 6, 0.5)),
    **dict.fromkeys(("cos", "half_cos"), (pi / 3, 0.5)),
    **dict.fromkeys(("tan", "half_tan"), (pi / 3, ROOT3)),
    **dict.fromkeys(("exp", "half_exp"), (LN2, 2)),
    **dict.fromkeys(("exp2", "half_exp2"), (-3, 0.125)),
    **dict.fromkeys(("exp10", "half_exp10"), (3, 1000)),
    **dict.fromkeys(("log", "half_log"), (2, LN2)),
    **dict.fromkeys(("log2", "half_log2"), (32, 5)),
    **dict.fromkeys(("log10", "half_log10"), (1000, 3)),
    **dict.fromkeys(("sqrt", "half_sqrt"), (3, ROOT3)),
    **dict.fromkeys(("rsqrt", "half_rsqrt"), (16, 0.25)),
    **dict.fromkeys(("pow", "powr", "half_powr"), (4, 1.5, 8)),
    **dict.fromkeys(("fma", "mad"), (2, 3, 4, 10)),
    "half_divide": (1, 5, 0.2),
    "half_recip": (5, 0.2),
    "asin": (0.5, pi / 6),
    "acos": (0.5, pi / 3),
    "atan": (ROOT3, pi / 3),
    "atan2": (1, -1, 3 * pi / 4),
    "sinh": (LN2, 0.75),
    "cosh": (LN2, 1.25),
    "tanh": (LN2, 0.6),
    "asinh": (0.75, LN2),
    "acosh": (1.25, LN2),
    "atanh": (0.6, LN2),
    "expm1": (LN2, 1),
    "log1p": (1, LN2),
    "cbrt": (-27, -3),
    "erf": (1, 0.8427007929),
    "erfc": (1, 0.1572992071),
    "hypot": (3, -4, 5),
    "degrees": (pi, 180),
    "radians": (90, pi / 2),
    "ceil": (-1.5, -1),
    "floor": (-1.5, -2),
    "trunc": (-1.75, -1),
    "rint": (2.5, 2),
    "round": (-2.5, -3),
    "fabs": (-2, 2),
    "sign": (-2, -1),
    "copysign": (2, -3, -2),
    "fdim": (5, 3, 2),
    "fmod": (-7, 4, -3),
    "fmax": (nan, 2, 2),
    "fmin": (2, nan, 2),
    "fmax_common": (1, 2, 2),
    "fmin_common": (1, 2, 1),
    "fclamp": (nan, 1, 2, 1),
    "mix": (2, 6, 0.25, 3),
    "step": (2, 1, 0),
    "smoothstep": (0, 4, 1, 0.15625),
    "length": ((3, 4), 5),
    "distance": ((4, 6), (1, 2), 5),
}
SIGNED_CASES = {
    "s_abs": (-5, 5),
    "s_abs_diff": (-100, 20, 120),
    "s_min": (-1, 1, -1),
    "s_max": (-1, 1, 1),
    "s_clamp": (-9, -2, 3, -2),
    "s_add_sat": (100, 100, 127),
    "s_sub_sat": (-100, 100, -128),
    "s_mad_sat": (16, -16, 100, -128),
    "s_hadd": (-128, -127, -128),
    "s_rhadd": (-128, -127, -127),
    "s_mul_hi": (-128, 3, -2),
    "s_mad_hi": (-128, 3, 7, 5),
}
UNSIGNED_CASES = {
    "u_abs": (200, 200),
    "u_abs_diff": (20, 200, 180),
    "u_min": (200, 1, 1),
    "u_max": (200, 1, 200),
    "u_clamp": (200, 2, 130, 130),
    "u_add_sat": (200, 100, 255),
    "u_sub_sat": (100, 200, 0),
    "u_mad_sat": (16, 15, 16, 255),
    "u_hadd": (255, 254, 254),
    "u_rhadd": (255, 254, 255),
    "u_mul_hi": (200, 200, 156),
    "u_mad_hi": (200, 200, 101, 1),
    "clz": (0x10, 3),
    "ctz": (0, 8),
    "popcount": (0xB1, 4),
    "rotate": (0x81, 9, 0x03),
    "bitselect": (0x0F, 0x55, 0x3C, 0x17),
    "select": (1, 2, 0x40, 2),
}
PAIR, QUAD, BYTES = "f32x2", "f32x4", "u8x2"
# The name, the type of the result, those of the operands, the operands and the result.
OTHER_CASES = [
    ("s_upsample", "i16", "i8", (-2, 0x81), -2 * 256 + 0x81),
    ("u_upsample", "u16", "u8", (0xFE, 0x81), 0xFE81),
    ("s_mul24", "i32", "i32", (-(2**23), 3), -3 * 2**23),
    ("s_mad24", "i32", "i32", (-5, 3, 2**30), 2**30 - 15),
    ("u_mul24", "u32", "u32", (2**24 - 1, 512), 2**32 - 512),
    ("u_mad24", "u32", "u32", (5, 3, 2**31), 2**31 + 15),
    ("ldexp", PAIR, [PAIR, "i32"], ((3, 5), -1), (1.5, 2.5)),
    ("normalize", PAIR, PAIR, ((0, -3),), (0, -1)),
    ("normalize", PAIR, PAIR, ((0, 0),), (0, 0)),
    ("ldexp", "f32", ["f32", "i32"], (2**-140, 200), 2**60),
    ("cross", QUAD, QUAD, ((1, 2, 3, 9), (4, 5, 6, 9)), (-3, 6, -3, 0)),
    ("select", BYTES, BYTES, ((1, 2), (3, 4), (0x40, 0x80)), (1, 4)),
    ("bitselect", "f32", "f32", (1.5, -2, -0.0), -1.5),
    ("shuffle", PAIR, [QUAD, "u32x2"], ((1, 2, 3, 4), (3, 5)), (4, 2)),
    ("shuffle2", BYTES, BYTES, ((1, 2), (3, 4), (6, 1)), (3, 2)),
    ("round", "f32", "f32", (0.5 - 2**-25,), 0),
]
POINTER_CASES = {
    "modf": ("float", -2.75, -0.75, -2),
    "fract": ("float", -2.75, 0.25, -3),
    "frexp": ("uint", 12, 0.75, 4),
    "sincos": ("float", 0, 0, 1),
}


VECTOR_ACCESSES = ("vload", "vstore")


def test_every_entry_has_a_case():
    tested = {*FLOAT_CASES, *SIGNED_CASES, *UNSIGNED_CASES, *POINTER_CASES}
    tested |= {name for name, *_ in OTHER_CASES}
    assert tested == {name for name in OPENCL if not name.startswith(VECTOR_ACCESSES)}


def test_float_functions():
    for name, (*operands, expected) in FLOAT_CASES.items():
        type_ = PAIR if type(operands[0]) is tuple else "f32"
        assert call(name, "f32", type_, *operands) == pytest.approx(expected, rel=1e-6), name
        assert by_drivers(name, "f32", type_, *operands) == pytest.approx(expected, rel=0.005), name


@pytest.mark.parametrize(("type_", "cases"), [("i8", SIGNED_CASES), ("u8", UNSIGNED_CASES)])
def test_integer_functions(type_, cases):
    for name, (*operands, expected) in cases.items():
        assert call(name, type_, type_, *operands) == expected, name


def test_functions_of_several_types():
    for name, result, types, operands, expected in OTHER_CASES:
        assert call(name, result, types, *operands) == expected, name


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("fdim", (inf, inf), 0.0),
        ("fdim", (nan, 1), nan),
        ("sign", (-0.0,), -0.0),
        ("sign", (nan,), 0.0),
        ("round", (-0.25,), -0.0),
        ("round", (inf,), inf),
        ("pow", (-2, 3), -8.0),
        ("powr", (-2, 2), nan),
        ("powr", (0, 0), nan),
        ("powr", (1, inf), nan),
        ("powr", (-0.0, -1), inf),
        ("normalize", (-0.0,), -0.0),
    ],
)
def test_the_edges_of_float_functions(name, operands, expected):
    assert repr(call(name, "f32", "f32", *operands)) == repr(expected)


def test_what_is_up_to_the_device():
    assert len(set(by_drivers("s_mul24", "i32", "i32", 2**23, 1))) > 1
    assert set(by_drivers("s_mul24", "i32", "i32", 2**23 - 1, 1)) == {2**23 - 1}
    # A quarter of the error that is allowed is what the margin of the judge asks for.
    assert np.ptp(by_drivers("half_recip", "f32", "f32", 1)) >= 8192 * F32.epsilon / 4
    assert np.ptp(by_drivers("pow", "f32", "f32", 1, 0)) >= 16 * F32.epsilon / 4


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("OpIsFinite", [True, True, True, False, False]),
        ("OpIsNormal", [True, False, False, False, False]),
        ("OpSignBitSet", [False, True, False, True, False]),
    ],
)
def test_classes_of_floats(name, expected):
    assert [call(name, "bool", "f32", x) for x in (1, -0.0, 1e-40, -inf, nan)] == expected


def test_orders_and_saturation():
    names, pairs = ("OpLessOrGreater", "OpOrdered", "OpUnordered"), ((1, 2), (1, 1), (1, nan))
    found = [[call(name, "bool", "f32", *pair) for pair in pairs] for name in names]
    assert found == [[True, False, False], [True, True, False], [False, False, True]]
    assert [call("OpSatConvertSToU", "u8", "i32", n) for n in (-1, 200, 300)] == [0, 200, 255]
    assert [call("OpSatConvertUToS", "i8", "u32", n) for n in (5, 2**31)] == [5, 127]


def kernel(body, data, *, source, target, declarations="", annotations="", bits=64, lanes=1):
    """Runs a kernel whose `%in` points to the data. Gives its run."""
    text = f"""OpCapability Kernel
        OpCapability Addresses
        %cl = OpExtInstImport "OpenCL.std"
        OpMemoryModel Physical{bits} OpenCL
        OpEntryPoint Kernel %main "main"
        OpExecutionMode %main LocalSize {lanes} 1 1
        {annotations}
        %void = OpTypeVoid
        %uchar = OpTypeInt 8 0
        %ushort = OpTypeInt 16 0
        %uint = OpTypeInt 32 0
        %ulong = OpTypeInt 64 0
        %half = OpTypeFloat 16
        %float = OpTypeFloat 32
        %double = OpTypeFloat 64
        %float3 = OpTypeVector %float 3
        %u0 = OpConstant %uint 0
        %u1 = OpConstant %uint 1
        %u2 = OpConstant %uint 2
        {declarations}
        %to_source = OpTypePointer CrossWorkgroup %{source}
        %to_target = OpTypePointer CrossWorkgroup %{target}
        %signature = OpTypeFunction %void %to_source %to_target
        %main = OpFunction %void None %signature
        %in = OpFunctionParameter %to_source
        %out = OpFunctionParameter %to_target
        %entry = OpLabel
        {body}
        OpReturn
        OpFunctionEnd"""
    return evaluate(text.encode(), {(ARGUMENT, 0): data, (ARGUMENT, 1): bytes(64)})


def stored(run, argument=1):
    """The numbers that it wrote to `%out`, by their offsets."""
    return evaluation.stored(run, (ARGUMENT, argument))


@pytest.mark.parametrize(
    ("members", "annotations", "bits", "size", "offset"),
    [
        ("%uchar %uint", "", 64, 8, 4),
        ("%uchar %uint", "OpDecorate %struct CPacked", 64, 5, 1),
        ("%float3 %uint", "", 64, 32, 16),
        ("%uchar %ushort8 %uint", "", 64, 48, 32),
        ("%inner %uint", "", 64, 24, 16),
        ("%uchar %vectors %uint", "", 64, 64, 48),
        ("%uchar %pointer %uint", "", 64, 24, 16),
        ("%uchar %pointer %uint", "", 32, 12, 8),
    ],
)
def test_a_struct_is_laid_out_as_in_opencl_c(members, annotations, bits, size, offset):
    declarations = f"""%ushort8 = OpTypeVector %ushort 8
        %inner = OpTypeStruct %double %uchar
        %vectors = OpTypeArray %float3 %u2
        %pointer = OpTypePointer CrossWorkgroup %uchar
        %struct = OpTypeStruct {members}"""
    body = f"""%last = OpInBoundsPtrAccessChain %to_target %in %u2 %u{members.count(" ")}
        OpCopyMemory %out %last"""
    options = {"declarations": declarations, "annotations": annotations, "bits": bits}
    run = kernel(body, bytes(range(256)), source="struct", target="uint", **options)
    assert bytes_after(run, (ARGUMENT, 1), 1)[0] == 2 * size + offset


def two_results(name, number):
    body = f"""%x = OpLoad %float %in
        %first = OpExtInst %float %cl {name} %x %out
        OpStore %in %first"""
    run = kernel(body, struct.pack("<f", number), source="float", target=POINTER_CASES[name][0])
    return [stored(run, 0)[0], stored(run)[0]]


@pytest.mark.parametrize("name", POINTER_CASES)
def test_a_second_result_through_a_pointer(name):
    _, number, *expected = POINTER_CASES[name]
    assert two_results(name, number) == expected


@pytest.mark.parametrize(
    ("load", "store", "source", "expected"),
    [
        ("vloadn", "vstoren", "float", {24: 3, 28: 4, 32: 5}),
        ("vload_halfn", "vstore_halfn", "half", {12: 3, 14: 4, 16: 5}),
        ("vloada_halfn", "vstorea_halfn", "half", {16: 4, 18: 5, 20: 6}),
    ],
)
def test_vectors_through_a_pointer_to_scalars(load, store, source, expected):
    body = f"""%v = OpExtInst %float3 %cl {load} %u1 %in 3
        %done = OpExtInst %void %cl {store} %v %u2 %out"""
    data = struct.pack("<8e" if source == "half" else "<8f", *range(8))
    assert stored(kernel(body, data, source=source, target=source)) == expected


@pytest.mark.parametrize(
    ("store", "mode", "expected"), [("vstore_half", "", 2052), ("vstore_half_r", "RTZ", 2050)]
)
def test_a_store_of_a_half_rounds(store, mode, expected):
    body = f"""%x = OpLoad %float %in
        %done = OpExtInst %void %cl {store} %x %u1 %out {mode}"""
    run = kernel(body, struct.pack("<f", 2051), source="float", target="half")
    assert bytes_after(run, (ARGUMENT, 1), 4) == struct.pack("<2e", 0, expected)


@pytest.mark.parametrize(
    ("opcode", "source", "target", "decorations", "results"),
    [
        ("ConvertFToS", "float", "uchar", "RTE", {2.5: 2, 3.5: 4, -2.5: 254}),
        ("ConvertFToS", "float", "uchar", "RTZ", {2.75: 2, -2.75: 254}),
        ("ConvertFToS", "float", "uchar", "RTP", {2.25: 3, -2.75: 254}),
        ("ConvertFToU", "float", "uchar", "RTN", {255.75: 255}),
        ("ConvertFToS", "float", "uchar", "saturated", {300: 127, -inf: 128, nan: 0, -1.5: 255}),
        ("ConvertFToU", "float", "uchar", "saturated RTP", {-7: 0, 1.25: 2, 255.5: 255}),
        ("SConvert", "uint", "uchar", "saturated", {300: 127, 2**31: 128, 2**32 - 1: 255}),
        ("UConvert", "uint", "uchar", "saturated", {256: 255, 2**31: 255, 7: 7}),
        ("ConvertUToF", "uint", "float", "RTP", {2**24 + 1: 2**24 + 2, 0: 0}),
        ("ConvertSToF", "uint", "float", "RTN", {2**32 - 2**24 - 1: -(2**24) - 2}),
        ("FConvert", "float", "half", "RTZ", {2051: 2050, 1e6: 65504, -inf: -inf}),
        ("FConvert", "float", "half", "RTN", {-2049: -2050, 1e6: 65504, -65505: -inf}),
        ("FConvert", "float", "half", "RTE", {2049: 2048, 65519: 65504, 65520: inf}),
    ],
)
def test_conversions_that_round_or_saturate(opcode, source, target, decorations, results):
    spelled = {"saturated": "SaturatedConversion"}
    annotations = "\n".join(
        "OpDecorate %y " + spelled.get(word, "FPRoundingMode " + word)
        for word in decorations.split()
    )
    body = f"%x = OpLoad %{source} %in\n%y = Op{opcode} %{target} %x\nOpStore %out %y"
    for number, expected in results.items():
        data = struct.pack("<f" if source == "float" else "<I", number)
        run = kernel(body, data, source=source, target=target, annotations=annotations)
        assert stored(run) == {0: expected}


@pytest.mark.parametrize(
    ("name", "number", "expected"),
    [
        ("fract", -1e-20, [1 - 2**-24, -1.0]),
        ("fract", -inf, [-0.0, -inf]),
        ("modf", -2, [-0.0, -2.0]),
        ("modf", inf, [0.0, inf]),
        ("frexp", 3 * 2**-149, [0.75, 2**32 - 147]),
        ("frexp", inf, [inf, 0]),
        ("frexp", 0, [0.0, 0]),
    ],
)
def test_the_edges_of_functions_with_two_results(name, number, expected):
    assert repr(two_results(name, number)) == repr(expected)


def test_a_packed_struct_is_loaded_and_stored_whole():
    options = {
        "declarations": "%struct = OpTypeStruct %uchar %float %ushort %ulong",
        "annotations": "OpDecorate %struct CPacked",
    }
    body = """%second = OpInBoundsPtrAccessChain %to_source %in %u1
        %whole = OpLoad %struct %second
        %float_ = OpCompositeExtract %float %whole 1
        %twice = OpFAdd %float %float_ %float_
        %changed = OpCompositeInsert %struct %twice %whole 1
        OpStore %out %changed"""
    data = bytes(15) + struct.pack("<BfHQ", 1, 2.5, 0x304, 2**60 + 5)
    run = kernel(body, data, source="struct", target="struct", **options)
    assert bytes_after(run, (ARGUMENT, 1), 15) == struct.pack("<BfHQ", 1, 5, 0x304, 2**60 + 5)


def test_each_lane_follows_its_own_pointer():
    body = """%ids = OpLoad %uint3 %id
        %own = OpCompositeExtract %uint %ids 0
        %is_first = OpIEqual %bool %own %u0
        %other = OpBitcast %to_source %out
        %chosen = OpSelect %to_source %is_first %in %other
        %loaded = OpLoad %uint %chosen
        %seen = OpAtomicIAdd %uint %chosen %u1 %u0 %u2
        %sum = OpIAdd %uint %loaded %seen
        %next = OpPtrAccessChain %to_source %chosen %u1
        OpStore %next %sum"""
    options = {
        "annotations": "OpDecorate %id BuiltIn LocalInvocationId",
        "declarations": """%bool = OpTypeBool
            %uint3 = OpTypeVector %uint 3
            %to_id = OpTypePointer Input %uint3
            %id = OpVariable %to_id Input""",
    }
    run = kernel(body, struct.pack("<I", 5), source="uint", target="uint", lanes=2, **options)
    assert [stored(run, 0), stored(run, 1)] == [{0: 7, 4: 10}, {0: 2, 4: 0}]
