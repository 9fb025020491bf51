"""A member is not its index."""

import pytest

import spvdiff
from spvdiff import Verdict
from tests.support import TESTDATA, commented, diff_text, module

OFFSETS = "OpMemberDecorate %S {} Offset {}"


def shader(members, body, *, names=True, declarations=""):
    """A buffer of floats. In the body, `{gamma}` is the index of that member."""
    annotations = ["OpDecorate %S Block", "OpDecorate %v Binding 0"]
    annotations += (OFFSETS.format(n, 4 * n) for n in range(len(members)))
    if names:
        annotations[:0] = (f'OpMemberName %S {n} "{name}"' for n, name in enumerate(members))
    indexes = {name: n for n, name in enumerate(members)}
    return module(
        body.format(**indexes),
        annotations="\n".join(annotations),
        declarations=f"""%S = OpTypeStruct {"%float " * len(members)}
            %pS = OpTypePointer Uniform %S
            %pf = OpTypePointer Uniform %float
            %v = OpVariable %pS Uniform
            %u0 = OpConstant %uint 0
            %one = OpConstant %float 1
            %two = OpConstant %float 2
            {declarations.format(**indexes)}""",
    )


READS = """%p = OpAccessChain %pf %v %u{exposure}
    %a = OpLoad %float %p
    %b = OpFNegate %float %a
    %q = OpAccessChain %pf %v %u{gamma}
    %c = OpLoad %float %q
    %d = OpFDiv %float %b %c
    %r = OpAccessChain %pf %v %u{exposure}
    %e = OpLoad %float %r
    %f = OpFAdd %float %d %e"""
BEFORE, AFTER = ["exposure", "gamma"], ["tint", "exposure", "gamma"]


def code_lines(diff):
    return [line for line in commented(diff) if "OpMember" not in line and "OpType" not in line]


@pytest.mark.parametrize("names", [True, False])
def test_indexes_that_only_follow_are_folded_and_counted(names):
    pair = shader(BEFORE, READS, names=names), shader(AFTER, READS, names=names)
    diff, full = diff_text(*pair), diff_text(*pair, full=True)
    assert code_lines(diff) == []
    assert diff.notes == (
        "in %S, members 0 to 1 are now 1 to 2, 4 bytes later",
        f"{7 if names else 5} shifted member references folded (--full shows all)",
    )
    assert len(code_lines(full)) == 6
    assert (diff.verdict, diff.removed, diff.added) == (full.verdict, full.removed, full.added)


@pytest.mark.parametrize(
    ("names", "was", "now"), [(True, "gamma", "exposure"), (False, "_m1", "_m0")]
)
def test_an_unchanged_index_that_means_another_member_is_a_change(names, was, now):
    wrong = READS.replace("{gamma}", "{exposure}")
    diff = diff_text(shader(BEFORE, READS, names=names), shader(AFTER, wrong, names=names))
    assert code_lines(diff) == [
        f"-%q = OpAccessChain %pf %v %u1 ; %v.{was}",
        f"+%q = OpAccessChain %pf %v %u1 ; %v.{now}",
    ]
    line = diff.hunks[-1].lines[[x.mark for x in diff.hunks[-1].lines].index("+")]
    assert [line.text[i:j] for i, j in line.highlights] == ["%u1"]


@pytest.mark.parametrize(
    "use",
    [
        "%s = OpLoad %S %v\n%x = OpCompositeExtract %float %s {gamma}",
        "%s = OpLoad %S %v\n%x = OpCompositeInsert %S %one %s {gamma}",
        "%x = OpInBoundsAccessChain %pf %v %u{gamma}",
        "%x = OpPtrAccessChain %pf %v %u1 %u{gamma}",
        "%x = OpUntypedAccessChainKHR %pf %S %v %u{gamma}",
        "%x = OpArrayLength %uint %v {gamma}",
    ],
)
def test_wherever_members_are_counted(use):
    assert code_lines(diff_text(shader(BEFORE, use), shader(AFTER, use))) == []
    wrong = diff_text(shader(BEFORE, use), shader(AFTER, use.replace("gamma", "exposure")))
    assert [line.rpartition(".")[2] for line in code_lines(wrong)] == ["gamma", "exposure"]


@pytest.mark.parametrize(
    ("part", "opcode"),
    [("body", "OpCompositeConstruct"), ("declarations", "OpSpecConstantComposite")],
)
def test_a_construct_follows_its_members_or_shows(part, opcode):
    def built(members, operands):
        parts = {"body": READS, "declarations": ""}
        parts[part] += f"\n%x = {opcode} %S {operands}"
        parts["body"] += "\n%copy = OpCopyObject %S %x"
        return shader(members, parts["body"], declarations=parts["declarations"])

    old = built(BEFORE, "%one %two")
    assert code_lines(diff_text(old, built(BEFORE[::-1], "%two %one"))) == []
    assert code_lines(diff_text(old, built(BEFORE[::-1], "%one %two"))) == [
        f"-%x = {opcode} %S %one %two ; exposure, gamma",
        f"+%x = {opcode} %S %one %two ; gamma, exposure",
    ]


def test_without_names_swapped_reads_of_an_unchanged_struct_are_not_a_move():
    swapped = READS.format(exposure=1, gamma=0)
    diff = diff_text(shader(BEFORE, READS, names=False), shader(BEFORE, swapped, names=False))
    assert (len(code_lines(diff)), diff.notes) == (6, ())


def test_members_that_only_trade_names_are_debug_information():
    fixed = READS.format(exposure=0, gamma=1)
    assert diff_text(shader(BEFORE, fixed), shader(BEFORE[::-1], fixed)).verdict is Verdict.DEBUG


def test_the_interface_summary_goes_by_the_uses_too():
    diff = diff_text(shader(BEFORE, READS, names=False), shader(AFTER, READS, names=False))
    by_use = "; it has no name, so this goes by how the code uses it"
    assert [change.message.partition(": ")[2] for change in diff.interface[1:]] == [
        "member 0 added (float, offset 0)",
        "member 1 moved from offset 0 to 4" + by_use,
        "member 2 moved from offset 4 to 8" + by_use,
    ]


def test_an_optimised_and_stripped_shader():
    diff = spvdiff.diff(
        *(TESTDATA / "edits" / "member" / f"{side}.opt.spv" for side in ("old", "new"))
    )
    chains = [line for line in commented(diff) if "OpAccessChain" in line]
    assert [line.partition(" ; ")[2] for line in chains] == ["%23._m4; set 0, binding 0"]
