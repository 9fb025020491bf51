"""A module that became invalid is not proved, whether or not spirv-val is at hand."""

import random
import struct
import subprocess

import pytest

import spvdiff
from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import BasicBlock, Compute, Edge, Program, Value
from spvdiff.prove.ir.printer import print_program
from spvdiff.prove.ir.types import BOOL, F32, I32, Obstacle
from spvdiff.prove.ir.verifier import verify
from spvdiff.prove.lower.functions import lower_entry_point, source_of
from spvdiff.prove.lower.source import setting_for
from tests.prove.refusals import refusal
from tests.support import TESTDATA, diff_text, module, needs, parsed

OP_FUNCTION = 54
COUNTING = module(
    """OpBranch %header
    %header = OpLabel
    %i = OpPhi %uint %u0 %entry %next %continue
    OpLoopMerge %end %continue None
    OpBranch %test
    %test = OpLabel
    %more = OpULessThan %bool %i %u3
    OpBranchConditional %more %continue %end
    %continue = OpLabel
    %next = OpIAdd %uint %i %u1
    OpBranch %header
    %end = OpLabel
    %at = OpAccessChain %to_uint %buffer %u0 %i
    %id = OpLoad %uint %index
    OpSelectionMerge %last None
    OpSwitch %u1 %last
    %last = OpLabel
    OpStore %at %id""",
    interface="%index",
    annotations="""OpName %buffer "b"
    OpName %index "index"
    OpDecorate %index BuiltIn SubgroupId
    OpDecorate %Array ArrayStride 4
    OpDecorate %Block BufferBlock
    OpMemberDecorate %Block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0""",
    declarations="""%u0 = OpConstant %uint 0
    %u4 = OpConstant %uint 4
    %Array = OpTypeArray %uint %u4
    %Block = OpTypeStruct %Array
    %to_block = OpTypePointer Uniform %Block
    %to_uint = OpTypePointer Uniform %uint
    %to_input = OpTypePointer Input %uint
    %index = OpVariable %to_input Input
    %buffer = OpVariable %to_block Uniform""",
).replace("OpCapability Shader", "OpCapability Shader\nOpCapability GroupNonUniform")
PRINTED = """b0():
    goto b1()
b1():
    goto b2(0)
b2(v1: i32) loop to b5:
    goto b3()
b3():
    v3: bool = ult v1, 3
    switch v3 1: b4(), else b5()
b4():
    v5: i32 = add v1, 1
    goto b2(v5)
b5():
    v7: i32 = load index[16941056] +0
    switch 1 else b6()
b6():
    v8: bool = ult v1, 4
    v10: bool = xor v8, 1
    undefined (an index out of bounds) if v10
    store b[0 + v1 * 4] +0 v7
    return
"""


def mutants(code, rng):
    """Copies of a binary, each with another word in one of its functions."""
    words, start = list(struct.unpack(f"<{len(code) // 4}I", code)), 5
    while words[start] & 0xFFFF != OP_FUNCTION:
        start += words[start] >> 16
    while True:
        at = rng.randrange(start, len(words))
        word = rng.choice([words[at] + 1, words[at] ^ 4, rng.randrange(words[3])])
        yield code[: 4 * at] + struct.pack("<I", word % 2**32) + code[4 * at + 4 :]


@needs("spirv-val")
@pytest.mark.parametrize("name", ["shaders/lit.spv", "forms/blur.spv", "edits/sum/old.opt.spv"])
def test_no_invalid_mutant_is_proved(name):
    old, refused = (TESTDATA / name).read_bytes(), 0
    for new in mutants(old, random.Random(0)):
        if subprocess.run(["spirv-val", "-"], input=new, capture_output=True).returncode:
            try:
                if spvdiff.diff(old, new).verdict < "code":  # a mutant of debug information
                    continue
            except spvdiff.InputError:
                continue
            assert refusal(old, new), new.hex()
            if (refused := refused + 1) == 40:
                break


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        ("OpLoopMerge %end %continue", "OpLoopMerge %end %test", "out of the middle"),
        ("OpSelectionMerge %last None", "OpSelectionMerge %last 0x40", "OpSelectionMerge"),
        ("OpLoopMerge %end", "OpLoopMerge %header", "its own header"),
        ("OpStore %at %id", "OpStore %at %id\nOpMemoryBarrier %u1 %at", "do not fit"),
        ("OpStore %at", "%cast = OpPtrCastToGeneric %to_uint %at\nOpStore %at", "do not fit"),
        ("OpSwitch %u1", "OpSwitch %index", "do not fit"),
        ("%buffer %u0 %i", "%buffer %u0 %next", "may not have run"),
        ('"main" %index', '"main"', "does not list"),
        ('"main" %index', '"main" %index %u1', "something else than a variable"),
        ("OpMemberDecorate %Block 0 Offset 0", "", "without an offset"),
        ("OpDecorate %Array ArrayStride 4", "", "without a stride"),
        ("Offset 0", "Offset 0\nOpMemberDecorate %Block 1 Offset 16", "no struct has"),
    ],
)
def test_a_broken_rule_is_named(before, after, reason):
    assert COUNTING.count(before) == 1
    assert reason in refusal(COUNTING, COUNTING.replace(before, after))


def test_a_function_that_nothing_calls_must_be_valid_too():
    uncalled = """%uncalled = OpFunction %void None %fn
    %first = OpLabel
    %sum = OpIAdd %uint %u1 {}
    OpReturn
    OpFunctionEnd"""
    valid, invalid = (COUNTING + uncalled.format(id_) for id_ in ("%u2", "%true"))
    assert refusal(COUNTING, valid) is None
    for old in (COUNTING, valid):
        assert "in a function that nothing calls, NEW is not valid" in refusal(old, invalid)


@needs("spirv-val", "spirv-as")
def test_spirv_val_takes_a_proof_back():
    commuted = COUNTING.replace("OpIAdd %uint %i %u1", "OpIAdd %uint %u1 %i")
    assert diff_text(COUNTING, commuted, prove=True).proof.outcome == "same"
    invalid = commuted.replace("OpCapability GroupNonUniform", "")
    assert refusal(COUNTING, invalid) is None
    proof = diff_text(COUNTING, invalid, prove=True).proof
    assert proof.outcome == "undecided"
    assert proof.reason.startswith("no proof: spirv-val rejects NEW: ")


def test_a_program_as_text():
    counting = parsed(COUNTING)
    source = source_of(counting, counting.entry_points[0], setting_for(counting))
    assert print_program(lower_entry_point(source, 100)) == PRINTED


def diamond():
    """A program that branches, defines a value in one arm, and joins. With that value."""
    blocks = first, left, right, last = [BasicBlock(0, position=n) for n in range(4)]
    one, value = Value(I32, 0, 1), Value(I32, 1)
    first.selector, first.cases, first.edges = Value(BOOL, 2, 1), [1], [Edge(left), Edge(right)]
    left.statements.append(Compute(None, [value], [one, one], op.ADD))
    left.edges, right.edges = [Edge(last, [value])], [Edge(last, [one])]
    last.parameters.append(Value(I32, 3))
    return Program(blocks, [one], 5, {}, (), has_addresses=False, has_helpers=False), value


def squaring(value, type_=I32):
    return Compute(None, [Value(type_, 4)], [value, value], op.MUL)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda blocks, value: blocks[3].statements.append(squaring(value)), "may not have run"),
        (lambda blocks, value: blocks[1].statements.insert(0, squaring(value)), "may not have run"),
        (lambda blocks, value: blocks[1].statements.append(squaring(value, F32)), "wrong types"),
        (lambda blocks, value: blocks[2].parameters.append(Value(I32, 4)), "a phi"),
        (lambda blocks, value: blocks[2].statements.extend(blocks[1].statements), "defined twice"),
        (lambda blocks, value: blocks[3].edges.append(Edge(blocks[1])), "starts no loop"),
        (lambda blocks, value: setattr(blocks[1], "loop_end", 4), "two entries"),
    ],
)
def test_the_verifier(spoil, reason):
    program, value = diamond()
    dominators = verify(program)
    assert [dominators.has(program.blocks[3], n) for n in range(4)] == [True, False, False, True]
    spoil(program.blocks, value)
    with pytest.raises(Obstacle, match=reason):
        verify(program)
