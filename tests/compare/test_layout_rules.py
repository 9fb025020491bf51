"""Order is free only among legal orders."""

import random
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spvdiff import Verdict
from tests.scrambling import parse, spell
from tests.support import SHADERS, TESTDATA, changes, diff_text, module, needs, run

GROUP = "OpDecorate %g RelaxedPrecision", "%g = OpDecorationGroup"
SWITCH = """OpSelectionMerge %m None
    OpSwitch %u1 %m {}
    %one = OpLabel
    OpBranch %two
    %two = OpLabel
    OpBranch %m
    %m = OpLabel"""
BLOCKS = "%a = OpLabel\nOpBranch %b\n", "%b = OpLabel\nOpBranch %c\n"
VECTOR = "%v2 = OpTypeVector %half 2", "%half = OpTypeFloat 16"
PROTOTYPE = "%far = OpFunction %void None %fn\nOpFunctionEnd\n"
RELAXED = "OpDecorate %u1 RelaxedPrecision"
POINTER = "%p = OpTypePointer Function %uint"

CASES = {
    "defined before it is used": [
        module(declarations="\n".join(x)) for x in (VECTOR[::-1], VECTOR)
    ],
    "fixed order": [module(annotations=RELAXED), module(declarations=RELAXED)],
    "decoration group": [module(annotations="\n".join(x)) for x in (GROUP, GROUP[::-1])],
    "dominator": [module(f"OpBranch %a\n{''.join(x)}%c = OpLabel") for x in (BLOCKS, BLOCKS[::-1])],
    "falls through": [module(SWITCH.format(x)) for x in ("1 %one 2 %two", "2 %two 1 %one")],
    "declarations must precede": [module(declarations=PROTOTYPE), module(functions=PROTOTYPE)],
    "variables must start": [
        module(body, declarations=POINTER)
        for body in ("%v = OpVariable %p Function\nOpNop", "OpNop\n%v = OpVariable %p Function")
    ],
}


@pytest.mark.parametrize("rule", CASES)
@pytest.mark.parametrize("ignore_debug", [False, True])
def test_a_rule_that_one_side_breaks_is_shown_and_named(rule, ignore_debug):
    legal, broken = CASES[rule]
    for side, pair in (("new", (legal, broken)), ("old", (broken, legal))):
        diff = diff_text(*pair, ignore_debug=ignore_debug)
        assert diff.verdict is Verdict.CODE
        assert diff.removed == diff.added == len(changes(diff)) // 2 > 0
        (note,) = diff.notes
        assert note.startswith(f"only the {side} module breaks") and rule in note


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_that_both_break_alike_is_no_change(rule):
    broken = CASES[rule][1]
    assert diff_text(broken, broken.replace("%entry", "%77")).verdict is Verdict.EQUIVALENT


def test_a_misplaced_name_is_code():
    name = 'OpName %u1 "one"'
    assert diff_text(module(annotations=name), module(declarations=name)).verdict is Verdict.CODE


def test_an_unknown_set_keeps_its_order():
    calls = "%a = OpExtInst %void %set 1 %u1", "%b = OpExtInst %void %set 2 %u1"
    head = '%set = OpExtInstImport "NonSemantic.Ours"'
    old, new = (module(head=head, declarations="\n".join(x)) for x in (calls, calls[::-1]))
    assert diff_text(old, new).verdict is Verdict.CODE


@pytest.mark.parametrize(
    "lists",
    [
        ("OpGroupDecorate %g %u1 %u2", "OpGroupDecorate %g %u2 %u1"),
        ("OpGroupMemberDecorate %g %s 0 %s 1", "OpGroupMemberDecorate %g %s 1 %s 0"),
    ],
)
def test_the_targets_of_a_group_are_in_free_order(lists):
    struct = "%s = OpTypeStruct %uint %uint"
    old, new = (module(annotations="\n".join([*GROUP, x]), declarations=struct) for x in lists)
    assert diff_text(old, new).verdict is Verdict.EQUIVALENT


@pytest.fixture(scope="module")
def valid_modules():
    paths = [
        SHADERS / "lit.spv",
        SHADERS / "debug" / "lit.gVS.spv",
        TESTDATA / "edits/kernel/new.opt.spv",
    ]
    return [parse(run("show", "--raw-id", path).stdout) for path in paths]


def is_valid(text):
    assemble = ["spirv-as", "--target-env", "spv1.0", "-", "-o", "-"]
    binary = subprocess.run(assemble, input=text.encode(), capture_output=True)
    check = subprocess.run(["spirv-val", "-"], input=binary.stdout, capture_output=True)
    return None if binary.returncode else check.returncode == 0


@needs("spirv-as", "spirv-val")
@settings(max_examples=120)
@given(st.integers(0, 2**32))
def test_a_move_that_spirv_val_rejects_is_never_equivalent(valid_modules, seed):
    rng = random.Random(seed)
    old = rng.choice(valid_modules)
    declared = next(n for n, line in enumerate(old) if "OpFunction" in line)
    end = rng.choice([declared, declared, len(old) - 1])  # most freedom is among the declarations
    new = list(old)
    new.insert(rng.randrange(end), new.pop(rng.randrange(end)))
    validity = is_valid(spell(new))
    diff = diff_text(spell(old), spell(new))
    if validity is False:
        assert diff.verdict > Verdict.EQUIVALENT and diff.removed
    elif validity:
        assert not any("layout rule" in note for note in diff.notes)
