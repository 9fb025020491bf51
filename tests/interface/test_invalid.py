"""Modules that no compiler would write still get a short answer."""

import pytest

from tests.interface.building import bound, buffer, said, shader, struct, unmatched, variable
from tests.support import run

DEPTH = 3_000  # three times Python's limit on recursion


def tower(level, depth, base="%float"):
    lines = [f"%t0 = OpTypeStruct {base}"]
    lines += [f"%t{n + 1} = " + level.replace("@", f"%t{n}") for n in range(depth)]
    return shader(*lines, bound("v", f"t{depth}", 0, storage="StorageBuffer"))


@pytest.mark.parametrize(
    ("level", "depth"),
    [
        ("OpTypeStruct @", DEPTH),
        ("OpTypeArray @ %u2", DEPTH),
        ("OpTypePointer PhysicalStorageBuffer @", DEPTH),
        ("OpTypeStruct @ @ @", 100),
        ("OpTypeFunction @ @ @", 100),
    ],
)
def test_deep_and_shared_types(level, depth):
    old = tower(level, depth)
    assert unmatched(old, old) == []
    changes = unmatched(old, tower(level, depth, "%int"))
    assert 0 < len(changes) <= 201
    assert max(map(len, changes)) < 500


def test_cycles_of_different_lengths():
    def ring(length):
        lines = [f"%t{n} = OpTypeStruct %p{n} %int" for n in range(length)]
        pointer = "OpTypePointer PhysicalStorageBuffer"
        lines += [f"%p{n} = {pointer} %t{(n + 1) % length}" for n in range(length)]
        return shader(*lines, bound("v", "t0", 0, storage="StorageBuffer"))

    assert unmatched(ring(1000), ring(1001)) == []


@pytest.mark.parametrize("storage", ["Uniform", "UniformConstant", "Input", "PushConstant"])
@pytest.mark.parametrize(
    "type_",
    [
        "",
        "%t = OpTypeStruct %t %nothing",
        "%t = OpTypeArray %t %t",
        "%t = OpTypeMatrix %t 0",
        "%t = OpTypeSampledImage %t",
        "%t = OpTypeImage %t !77 0 0 0 1 !999",
        "%t = OpSpecConstantOp %t IAdd %t %t",
    ],
)
def test_broken_types(storage, type_):
    old, new = (
        shader(type_, variable("v", storage, name, "Location 0"), interface="%v")
        for name in ("t", "vec2")
    )
    assert unmatched(old, old) == []
    assert said(old, new)


def test_the_hash_seed_does_not_matter(tmp_path):
    names = "abcdefgh"
    for side, decorations in (("old", []), ("new", ["Flat", "Centroid", "Invariant"])):
        inputs = [variable(name, "Input", "vec2", "Location 0", *decorations) for name in names]
        (tmp_path / side).write_text(shader(*inputs, interface="%" + " %".join(names)))
    outputs = {run("old", "new", cwd=tmp_path, env={"PYTHONHASHSEED": s}).stdout for s in "123"}
    assert len(outputs) == 1
    assert "8 compatible interface changes" in outputs.pop()


@pytest.mark.parametrize("element", ["Inner", "texture"])
def test_an_array_of_vectors_of_what_is_no_number(element):
    declared = f"""{struct("Inner", "float x 0")}
    %odd = OpTypeVector %{element} 2
    %rows = OpTypeArray %odd %u2
    OpDecorate %rows ArrayStride 16"""
    old, new = (buffer(member, before=declared) for member in ("rows a 0", "float a 0"))
    assert any("changed type" in change for change in said(old, new))
