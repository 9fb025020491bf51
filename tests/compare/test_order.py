"""Which reorderings are changes, and that no id map can hide one."""

import random

import pytest

from spvdiff import Verdict, pipeline
from spvdiff.align.correspondence import Correspondence
from spvdiff.align.sequences import Budget
from spvdiff.base.options import Options
from spvdiff.compare.documents import compare_documents
from spvdiff.read.inputs import Input
from tests.support import changes, diff_text, module

FILE = '%f = OpString "a.comp"'
POINTER = "%p = OpTypePointer Function %uint"
V, W = "%v = OpVariable %p Function %u1\n", "%w = OpVariable %p Function %u2\n"
C, D = "%c = OpConstant %uint 8\n", "%d = OpConstant %uint 9\n"
SOURCE = 'OpSource GLSL 450 %f "{}"\nOpSourceContinued "{}"\n'
BLOCKS = "{}\n%a = OpLabel\nOpBranch %b\n%b = OpLabel\n"


@pytest.mark.parametrize(
    ("part", "old", "new", "verdict"),
    [
        ("declarations", C + D, D + C, "equivalent"),
        ("body", V + W, W + V, "equivalent"),
        ("body", "%r = OpIAdd %uint %u1 %u2", "%r = OpIAdd %uint %u2 %u1", "code"),
        ("body", "%r = OpNot %uint %u1\nOpNop", "OpNop\n%r = OpNot %uint %u1", "code"),
        (
            "declarations",
            "%s = OpTypeStruct %uint %float",
            "%s = OpTypeStruct %float %uint",
            "code",
        ),
        (
            "body",
            BLOCKS.format("OpSwitch %u1 %a 1 %a 2 %b"),
            BLOCKS.format("OpSwitch %u1 %a 2 %b 1 %a"),
            "equivalent",
        ),
        (
            "body",
            BLOCKS.format("OpSwitch %u1 %a 1 %a 2 %b"),
            BLOCKS.format("OpSwitch %u1 %a 1 %b 2 %a"),
            "code",
        ),
        (
            "body",
            BLOCKS.format("OpBranch %a") + "%r = OpPhi %uint %u1 %a %u2 %entry",
            BLOCKS.format("OpBranch %a") + "%r = OpPhi %uint %u2 %a %u1 %entry",
            "code",
        ),
        ("body", "OpLine %f 1 1\nOpNop", "OpNop\nOpLine %f 1 1", "debug"),
        (
            "body",
            f"OpLine %f 1 1\n{V}OpLine %f 2 1\n{W}",
            f"OpLine %f 1 1\n{W}OpLine %f 2 1\n{V}",
            "debug",
        ),
        (
            "declarations",
            f"OpLine %f 1 1\n{C}{D}OpNoLine",
            f"{D}OpLine %f 1 1\n{C}OpNoLine",
            "debug",
        ),
        (
            "annotations",
            SOURCE.format("a", "b") + SOURCE.format("c", "d"),
            SOURCE.format("c", "d") + SOURCE.format("a", "b"),
            "equivalent",
        ),
        (
            "annotations",
            SOURCE.format("a", "b") + SOURCE.format("c", "d"),
            SOURCE.format("a", "d") + SOURCE.format("c", "b"),
            "debug",
        ),
        (
            "annotations",
            'OpModuleProcessed "a"\nOpModuleProcessed "b"',
            'OpModuleProcessed "b"\nOpModuleProcessed "a"',
            "debug",
        ),
        ("declarations", C, C + "%twin = OpConstant %uint 8", "code"),
        ("head", "OpCapability Int8", "OpCapability Int8\nOpCapability Int8", "code"),
        ("body", "OpReturn\n%dead = OpLabel\nOpNop", "OpReturn\n%dead = OpLabel", "code"),
        ("functions", "%n = OpExtInst %void %set 1 %u1", "%n = OpExtInst %void %set 1 %u2", "code"),
    ],
)
def test_verdict(part, old, new, verdict):
    def with_text(text):
        parts = {
            "annotations": FILE,
            "declarations": POINTER,
            "head": '%set = OpExtInstImport "NonSemantic.X"',
        }
        return module(**parts | {part: f"{parts.get(part, '')}\n{text}"})

    assert diff_text(with_text(old), with_text(new)).verdict == verdict
    without_debug = diff_text(with_text(old), with_text(new), ignore_debug=True)
    assert without_debug.verdict == ("equivalent" if verdict == "debug" else verdict)
    assert bool(changes(without_debug)) == (verdict == "code")


def test_the_entry_block_stays_first():
    blocks = ["%a = OpLabel\nOpNop\nOpBranch %b\n", "%b = OpLabel\nOpBranch %a\n"]
    old, new = (
        module(functions=f"%g = OpFunction %void None %fn\n{''.join(order)}OpFunctionEnd")
        for order in (blocks, blocks[::-1])
    )
    assert diff_text(old, new).verdict is Verdict.CODE


@pytest.mark.parametrize("seed", range(20))
def test_no_map_hides_a_change(seed):
    """Not even one that sends several ids to one."""
    body = "%50 = OpNot %uint %u1\n%51 = OpNot %uint %u1\n%52 = OpISub %uint %50 "
    old, new = (
        pipeline.read(Input("x", module(body + last).encode()), Options())
        for last in ("%50", "%51")
    )
    rng = random.Random(seed)
    new_to_old = {id_: id_ for id_ in new.parts[0].module.ids}
    new_to_old |= {rng.choice([50, 51, 52]): rng.choice([50, 51, 52]) for _ in range(2)}
    diff = compare_documents(old, new, [Correspondence(0, 0, new_to_old)], Budget())
    assert diff.verdict is Verdict.CODE


def test_verdicts_rise():
    assert sorted(set(Verdict)) == [
        "identical",
        "equivalent",
        "debug",
        "text",
        "code",
        "interface",
    ]
    assert Verdict.TEXT < "code" and Verdict.CODE >= Verdict.DEBUG


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("; Version: 1.3\n; Bound: 20", "; Version: 1.3\n; Bound: 99", "identical"),
        ("; Version: 1.3", "", "identical"),
        ("; Version: 1.3", "; Version: 1.4", "interface"),
        ("; Schema: 0", "; Schema: 1", "code"),
    ],
)
def test_headers(old, new, verdict):
    diff = diff_text(*(f"; SPIR-V\n{header}\n{module()}" for header in (old, new)))
    assert diff.verdict == verdict
    assert changes(diff) == ([] if verdict == "identical" else ["-" + old, "+" + new])


def test_a_changed_generator_is_only_a_note():
    diff = diff_text(*(f"; SPIR-V\n; Generator: Tool; {n}\n{module()}" for n in (1, 2)))
    assert diff.verdict is Verdict.IDENTICAL
    assert diff.notes == ("the generator was Tool version 1, and is now version 2",)
