"""A changed execution mode is never proved, and is searched only if runs can show it."""

from tests.support import diff_text, module

COUNTING = module(
    """%at = OpAccessChain %to_uint %buffer %u0
    %before = OpAtomicIAdd %uint %at %u1 %u0 %u1""",
    annotations="""OpDecorate %Block BufferBlock
    OpMemberDecorate %Block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0""",
    declarations="""%u0 = OpConstant %uint 0
    %Block = OpTypeStruct %uint
    %to_block = OpTypePointer Uniform %Block
    %to_uint = OpTypePointer Uniform %uint
    %buffer = OpVariable %to_block Uniform""",
)
SIZE = "OpExecutionMode %main LocalSize 1 1 1"


def test_a_mode_that_runs_ignore_is_not_searched():
    new = COUNTING.replace(SIZE, f"{SIZE}\nOpExecutionMode %main DenormPreserve 32")
    proof = diff_text(COUNTING, new, prove=True).proof
    assert proof.outcome == "undecided"
    stopped = "no proof: the execution mode DenormPreserve has changed"
    assert proof.reason == f"the code is the same; {stopped}"


def test_another_workgroup_size_is_searched():
    new = COUNTING.replace("LocalSize 1 1 1", "LocalSize 2 1 1")
    assert diff_text(COUNTING, new, prove=True).proof.outcome == "differs"
