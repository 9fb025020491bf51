"""The evaluator's memory: its bytes, the races that it must notice, and those that are none."""

import random
import struct

import pytest

from spvdiff.prove.ir.code import ARGUMENT, OUTPUTS
from spvdiff.prove.ir.types import F32
from spvdiff.prove.run.evaluator.faults import ABSENT, FaultCause
from spvdiff.prove.run.evaluator.memory import STORED_TYPES
from spvdiff.prove.run.inputs.regions import EXTENT
from tests.prove.evaluation import Evaluator, binding, bytes_after, evaluate, stored, values_after
from tests.support import compiled, needs

HEAD = """
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer Out { uint results[]; };
layout(binding = 1) buffer Words { uint words[]; };
layout(binding = 1) buffer Bytes { uint8_t bytes[]; };
layout(binding = 1) buffer Longs { uint64_t longs[]; };
layout(binding = 2, r32ui) uniform uimage2D image;
shared uint s[16];
#define ADD(x) atomicAdd(x, 1)
#define LOAD(x) atomicLoad(x, gl_ScopeDevice, 0, 0)
#define STORE(x, value) atomicStore(x, value, gl_ScopeDevice, 0, 0)
"""


def kernel(accesses):
    """Stores a number, or copies one to `%out`, at offsets of `%in`."""
    declarations, body = [], []
    for n, (size, at, number) in enumerate(accesses):
        declarations.append(f"%at{n} = OpConstant %u8 {at}\n%n{n} = OpConstant %u8 {8 * n}")
        declarations.append(f"%value{n} = OpConstant %u{size} {number or 0}")
        for name, base, offset in (("p", "in", f"at{n}"), ("q", "out", f"n{n}")):
            body.append(f"%{name}b{n} = OpPtrAccessChain %to1 %{base} %{offset}")
            body.append(f"%{name}{n} = OpBitcast %to{size} %{name}b{n}")
        body.append(f"OpCopyMemory %q{n} %p{n}" if number is None else f"OpStore %p{n} %value{n}")
    types = (
        f"%u{n} = OpTypeInt {8 * n} 0\n%to{n} = OpTypePointer CrossWorkgroup %u{n}"
        for n in (1, 2, 4, 8)
    )
    lines = [
        'OpCapability Kernel\nOpMemoryModel Physical64 OpenCL\nOpEntryPoint Kernel %main "main"',
        *types,
        *declarations,
        "%void = OpTypeVoid\n%signature = OpTypeFunction %void %to1 %to1",
        "%main = OpFunction %void None %signature",
        "%in = OpFunctionParameter %to1\n%out = OpFunctionParameter %to1\n%entry = OpLabel",
        *body,
        "OpReturn\nOpFunctionEnd",
    ]
    return "\n".join(lines).encode()


@pytest.mark.parametrize("sizes", [[4], [4, 8], [1, 2, 4, 8]])
def test_memory_is_an_array_of_bytes(sizes):
    rng = random.Random(0)
    for _ in range(10):
        start, step, accesses = rng.randbytes(32), rng.choice((1, 4)), []
        data, loaded, written = bytearray(start), bytearray(160), set()
        for n in range(20):
            size, at = rng.choice(sizes), rng.randrange(0, 24, step)
            if n % 2:
                loaded[8 * n : 8 * n + size] = data[at : at + size]
                accesses.append((size, at, None))
            else:
                data[at : at + size] = rng.randbytes(size)
                written.update(range(at, at + size))
                accesses.append((size, at, int.from_bytes(data[at : at + size], "little")))
        run = evaluate(kernel(accesses), {(ARGUMENT, 0): start})
        assert bytes_after(run, (ARGUMENT, 0), 32) == data
        assert bytes_after(run, (ARGUMENT, 1), 160) == loaded
        _, offsets, kinds = run.memory((ARGUMENT, 0)).stored()
        spans = (
            range(at, at + STORED_TYPES[kind].size) for at, kind in zip(offsets, kinds, strict=True)
        )
        assert set().union(*spans) == written  # each is a result


def runs_of(bodies, workgroups=1):
    """The runs of 16 invocations in subgroups of 8. `i` is the local id, and `g` the workgroup.

    The bodies are functions of one shader, since compiling takes longer than running.
    """
    ids = "uint i = gl_LocalInvocationID.x, g = gl_WorkGroupID.x;"
    functions = "".join(f"void f{n}() {{ {ids} {body} }}\n" for n, body in enumerate(bodies))
    calls = "".join(f"f{n}();" for n in range(len(bodies)))
    source = f"{HEAD}{functions}void main() {{ {calls} }}"
    code = compiled(source, "--target-env", "vulkan1.2", stage="comp")
    resources = {(EXTENT, *binding(2)): struct.pack("<2I", 16, 1)}
    dispatch = {"workgroups": (workgroups, 1, 1), "subgroup_size": 8}
    evaluators = (Evaluator(code, function=f"f{n}(") for n in range(len(bodies)))
    return [evaluator.run(resources, **dispatch) for evaluator in evaluators]


def outcome(run):
    if run.faults:
        return run.faults[0].cause
    return FaultCause.ORDER if run.is_unordered.any() else None


def assert_outcomes(expected, workgroups=1):
    """`expected` has the outcome of each body."""
    runs = runs_of([*expected], workgroups)
    assert dict(zip(expected, map(outcome, runs), strict=True)) == expected


@needs("glslang")
def test_accesses_race_where_they_overlap():
    pairs = {
        ("words[0]", "words[0]"): FaultCause.RACE,
        ("words[0]", "bytes[3]"): FaultCause.RACE,
        ("longs[1]", "words[3]"): FaultCause.RACE,
        ("words[0]", "bytes[4]"): None,
        ("bytes[0]", "bytes[1]"): None,
    }
    body = "if (i == 0) {}++; if (i == 1) results[0] = uint({});"
    assert_outcomes({body.format(*two): pairs[a, b] for a, b in pairs for two in ((a, b), (b, a))})


RACES = [
    "s[i] = i; results[i] = s[i ^ 1];",
    "s[i] = i; barrier(); results[i] = s[i ^ 1]; s[i] = 0;",
    "s[i] = i; memoryBarrierShared(); results[i] = s[i ^ 1];",
    "s[i] = i; subgroupBarrier(); results[i] = s[i ^ 8];",
    "words[0] = i;",
    "if (i == 0) words[0] = 1; if (i == 9) words[0] = 2;",
    "results[i] = words[0]; if (i == 15) words[0] = 1;",
    "if (i == 0) results[0] = words[0]; if (i == 5) words[0]++;",
    "for (uint n = 0; n < 2; n++) { s[i] = n; barrier(); results[i] += s[15 - i]; }",
    "if (i == 0) s[0] = 0; atomicAdd(s[0], 1);",
    "atomicAdd(words[0], 1); results[i] = words[0];",
    "results[i] = LOAD(words[0]); if (i == 3) words[0] = 1;",
    "imageStore(image, ivec2(i, 0), uvec4(i)); results[i] = imageLoad(image, ivec2(i ^ 1, 0)).x;",
]
NO_RACES = [
    "s[i] = i; results[i] = s[i];",
    "s[i] = i; barrier(); results[i] = s[i ^ 1]; barrier(); s[i] = 0;",
    "s[i] = i; subgroupBarrier(); results[i] = s[i ^ 7];",
    "words[0] = 5;",
    "words[i] = i; memoryBarrierBuffer(); barrier(); results[i] = words[15 - i];",
    "results[i] = words[0]; barrier(); if (i == 15) words[0] = 1;",
    "if (i == 0) s[0] = 0; barrier(); atomicAdd(s[0], i); barrier(); results[i] = s[0];",
    "if (i == 0) s[0] = 0; barrier(); atomicAdd(s[0], i); barrier(); atomicMax(s[0], i);",
    "results[i] = LOAD(words[0]) + words[0]; words[1 + i] = 1;",
    "atomicAdd(words[0], i); atomicAdd(words[0], 2);",
    "imageAtomicMax(image, ivec2(0), i);",
    "imageStore(image, ivec2(i, 0), uvec4(i)); results[i] = imageLoad(image, ivec2(i, 1)).x;",
]
ORDERS = [
    "STORE(words[0], i);",
    "atomicCompSwap(words[0], 0, i);",
    "atomicAdd(words[0], 1); atomicMax(words[0], 7);",
    "if (i == 0) { atomicAdd(words[0], 1); atomicMax(words[0], 7); } else atomicMax(words[0], 3);",
    "if (i == 0) { results[0] = ADD(words[0]); ADD(words[0]); } else ADD(words[0]);",
    "if (i == 0) results[0] = LOAD(words[0]); else atomicAdd(words[0], 1);",
    "if (i == 0) atomicAdd(words[0], 1); else results[i] = LOAD(words[0]);",
    "results[atomicAdd(words[0], 1)] = i;",
]


@needs("glslang")
@pytest.mark.parametrize(
    ("bodies", "expected"), [(RACES, FaultCause.RACE), (NO_RACES, None), (ORDERS, FaultCause.ORDER)]
)
def test_within_a_workgroup(bodies, expected):
    assert_outcomes(dict.fromkeys(bodies, expected))


@needs("glslang")
def test_a_barrier_orders_nothing_between_workgroups():
    expected = {
        "words[16 * g + i] = i; barrier(); results[16 * g + i] = words[i];": FaultCause.RACE,
        "s[i] = g; barrier(); results[16 * g + i] = s[15 - i];": None,
        "atomicAdd(words[0], 1); barrier(); atomicMax(words[0], g);": FaultCause.ORDER,
    }
    assert_outcomes(expected, workgroups=2)


@needs("glslang")
def test_an_output_beyond_all_that_a_module_declares_is_absent():
    code = compiled("layout(location = 0) out float colour; void main() { colour = 1; }")
    values, taints = values_after(evaluate(code, {}), OUTPUTS, F32, [0, 16, 1 << 24])
    assert (values[0, 0], taints[0].tolist()) == (1, [0, ABSENT, ABSENT])


@needs("glslang")
def test_a_race_names_both_accesses():
    (run,) = runs_of(["s[i] = i; results[i] = s[i ^ 1];"])
    fault = run.faults[0]
    assert [s.origin.form.name for s in (fault.earlier, fault.statement)] == ["OpStore", "OpLoad"]


@needs("glslang")
def test_what_a_contended_atomic_gives_says_nothing():
    (run,) = runs_of(["results[i] = atomicAdd(words[0], i);"])
    assert set(stored(run, binding(0)).values()) == {None}
    assert stored(run, binding(1)) == {0: 120}


@needs("glslang")
def test_a_barrier_that_some_invocations_miss_is_undefined():
    missed = "if (i < 8) barrier();", "if (i == 3) return; barrier();"
    assert_outcomes(dict.fromkeys(missed, FaultCause.UNDEFINED))
    assert_outcomes({"if (g == 1) return; barrier();": None}, workgroups=2)


@needs("glslang")
def test_what_was_not_written_is_undefined():
    expected = {
        "uint x; if (i == 1) x = 7; if (i < 2) results[i] = x;": [None, 7],
        "uint x[3]; x[i % 3] = 7; if (i < 2) results[i] = x[1];": [None, 7],
        "if (i == 1) s[1] = 7; barrier(); if (i < 2) results[i] = s[i];": [None, 7],
        "if (i == 1) STORE(s[1], 7u); barrier(); if (i < 2) results[i] = s[i];": [None, 7],
        "atomicAdd(s[0], 1); barrier(); if (i == 0) results[0] = s[0];": [None],
    }
    results = [[*stored(run, binding(0)).values()] for run in runs_of([*expected])]
    assert dict(zip(expected, results, strict=True)) == expected
