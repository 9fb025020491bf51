"""Whole random shaders, in the evaluator and on lavapipe."""

import math
import random
from functools import cache

import numpy as np
import pytest

from spvdiff.prove.ir.types import F32
from tests.prove.device import lavapipe
from tests.prove.evaluation import Evaluator, binding, bytes_after, every_way
from tests.prove.kernels import INPUTS, RESULTS, random_kernel
from tests.support import compiled, needs

pytestmark = needs("glslang", "spirv-opt")


def compute(source, optimise=()):
    return compiled(source, "--target-env", "vulkan1.2", stage="comp", optimise=optimise)


@cache
def subgroup_size():
    device = lavapipe()
    size = device.buffer(bytes(4))
    source = """#extension GL_KHR_shader_subgroup_basic : require
        layout(binding = 0) buffer B { uint size; };
        void main() { size = gl_SubgroupSize; }"""
    device.run(compute(source), [size])
    return int.from_bytes(size.bytes[:], "little")


@pytest.mark.parametrize("seed", range(12))
def test_a_random_shader(seed):
    device, rng = lavapipe(), random.Random(seed)
    source, size = random_kernel(rng, subgroup_size())
    code = compute(source, optimise=["-O"] if seed % 2 else [])
    workgroups = rng.randint(1, 3), rng.randint(1, 2), 1
    count = RESULTS * size * math.prod(workgroups)
    integers = np.array([rng.getrandbits(rng.choice((3, 32))) for _ in range(INPUTS)], np.uint32)
    floats = np.array([rng.uniform(-2, 2) for _ in range(INPUTS)], np.float32)
    contents = [
        integers.tobytes() + floats.tobytes(),
        rng.randbytes(32 + 4 * count),
        bytes(4 * count),
    ]
    buffers = [device.buffer(data) for data in contents]
    device.run(code, buffers, workgroups=workgroups)

    resources = {binding(n): data for n, data in enumerate(contents)}
    runs = Evaluator(code).runs(resources, workgroups=workgroups, subgroup_size=subgroup_size())
    assert not runs[0].is_unordered.any() and not runs[0].has_guessed.any(), source
    assert bytes_after(runs[0], binding(1), len(contents[1])) == buffers[1].bytes[:], source
    ours = every_way(runs, binding(2), F32, 4 * np.arange(count))
    theirs = np.frombuffer(buffers[2].bytes[:], np.float32)
    assert ours.is_known.all(), source
    assert np.allclose(ours.written, theirs, rtol=1e-4, atol=1e-4), source
    # The judge of runs also adds its tolerance, for what regrouping does.
    assert ours._replace(spread=ours.spread + 1e-6).allow(theirs).all(), source
