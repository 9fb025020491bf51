"""Blocks and functions that were reordered, split, merged, renamed or moved all stay small."""

import random

import pytest

from spvdiff.align.sequences import Budget
from spvdiff.match.assignment import assign
from tests.scrambling import parse, scramble, spell
from tests.support import changes, diff_binaries, module

OPERATORS = ["IAdd", "ISub", "IMul", "UDiv", "UMod", "BitwiseOr", "BitwiseAnd", "BitwiseXor"]


def steps(start, stop):
    """Distinct instructions, each using the one before."""
    return "".join(
        f"%s{n} = Op{OPERATORS[n % 8]} %uint {f'%s{n - 1}' if n else '%u1'} %u{n // 8 % 3 + 1}\n"
        for n in range(start, stop)
    )


def function(name, body):
    start = f"%{name} = OpFunction %void None %fn\n%{name}_entry = OpLabel\n"
    return f"{start}{body}OpReturn\nOpFunctionEnd\n"


def opcodes(old, new):
    diff = diff_binaries(old, spell(scramble(parse(new), random.Random(1))))
    return [
        line[0] + next(w for w in line[1:].split() if w.startswith("Op")) for line in changes(diff)
    ]


def branching(then, otherwise):
    return module(f"""OpSelectionMerge %merge None
        OpBranchConditional %true {then} {otherwise}
        %a = OpLabel\n{steps(0, 6)}OpBranch %merge
        %b = OpLabel\n%t = OpNot %uint %u3\n%t2 = OpBitCount %uint %t\nOpBranch %merge
        %merge = OpLabel""")


def test_swapped_arms_are_one_changed_branch():
    found = opcodes(branching("%a", "%b"), branching("%b", "%a"))
    assert found == ["-OpBranchConditional", "+OpBranchConditional"]


def test_a_split_or_merged_block_costs_a_branch_and_a_label():
    whole = module(steps(0, 24))
    cut = "OpBranch %{0}\n%{0} = OpLabel\n"
    split = module(steps(0, 6) + cut.format("x") + steps(6, 18) + cut.format("y") + steps(18, 24))
    assert opcodes(whole, split) == ["+OpBranch", "+OpLabel"] * 2
    shuffled = spell(scramble(parse(split), random.Random(5)))
    assert opcodes(shuffled, whole) == ["-OpBranch", "-OpLabel"] * 2


def test_a_renamed_and_edited_function():
    def named(name, body):
        call = "%c = OpFunctionCall %void %f"
        return module(call, annotations=f'OpName %f "{name}"', functions=function("f", body))

    old, new = named("blur", steps(0, 12)), named("soften", steps(0, 12).replace("UMod", "SMod"))
    assert opcodes(old, new) == ["-OpName", "+OpName", "-OpUMod", "+OpSMod"]
    (change,) = diff_binaries(old, new).functions
    assert (change.status, change.old_name, change.name) == ("renamed", "blur", "soften")


@pytest.mark.parametrize("kept", [0, 8])
def test_a_body_moved_into_a_new_helper_and_back(kept):
    whole = module(steps(0, 40))
    call = "%c = OpFunctionCall %void %helper"
    split = module(steps(0, kept) + call, functions=function("helper", steps(kept, 40)))
    frame = ["OpFunctionCall", "OpReturn", "OpFunctionEnd", "OpFunction", "OpLabel"]
    assert opcodes(whole, split) == ["+" + name for name in frame]
    assert opcodes(split, whole) == ["-" + name for name in frame]


def chain(bodies, nested):
    """Unnamed functions that main calls in turn, or that each call the next."""
    calls = [f"%c{n} = OpFunctionCall %void %f{n}\n" for n in range(len(bodies))]
    tails = [*calls[1:], ""] if nested else [""] * len(bodies)
    functions = (
        function(f"f{n}", f"%r{n} = Op{body} %uint %u1 %u2\n{tails[n]}")
        for n, body in enumerate(bodies)
    )
    return module(calls[0] if nested else "".join(calls), functions="".join(functions))


@pytest.mark.parametrize(("nested", "size"), [(False, 6), (True, 8)])
def test_one_more_in_a_chain_of_look_alikes(nested, size):
    """Six lines for the function and its call; where it is nested, its caller changes too."""
    bodies = OPERATORS[:3] * 20
    assert (
        len(opcodes(chain(bodies, nested), chain([*bodies[:31], "SDiv", *bodies[31:]], nested)))
        == size
    )


def test_many_functions_that_all_changed():
    found = opcodes(chain(["IAdd"] * 80, False), chain(["ISub"] * 80, False))
    assert found == ["-OpIAdd", "+OpISub"] * 80


def test_an_insertion_into_unrolled_code():
    def unrolled(order):
        variables = "".join(f"%v{n} = OpVariable %p Function\n" for n in range(3))
        statements = (
            f"%a{n} = OpLoad %uint %v{k}\n%b{n} = OpNot %uint %a{n}\n"
            f"OpStore %v{(k + 1) % 3} %b{n}\n"
            for n, k in enumerate(order)
        )
        return module(
            variables + "".join(statements), declarations="%p = OpTypePointer Function %uint"
        )

    found = opcodes(unrolled([0, 1, 2] * 20), unrolled([0, 1, 2] * 12 + [1] + [0, 1, 2] * 8))
    assert sorted(found) == ["+OpLoad", "+OpNot", "+OpStore"]


def test_unrelated_functions_are_not_paired():
    floats = "".join(f"%n{n} = OpConvertUToF %float %u3\n" for n in range(20))
    old, new = (module(functions=function("f", body)) for body in (steps(0, 20), floats))
    assert sorted(f.status for f in diff_binaries(old, new).functions) == ["added", "removed"]


def test_assignment_gives_up_the_best_pair_for_a_better_total():
    assert sorted(assign({(1, 1): 0.9, (1, 2): 0.88, (2, 1): 0.88}, Budget())) == [(1, 2), (2, 1)]


def test_a_diff_that_was_cut_short_says_so(monkeypatch):
    old, new = module(steps(0, 30)), module(steps(0, 30).replace("%u2", "%u3"))
    assert diff_binaries(old, new).notes == ()
    monkeypatch.setattr("spvdiff.match.matching._ALLOWANCE", 0)
    diff = diff_binaries(old, new)
    assert "may not be the smallest" in diff.notes[0]
    assert diff.added >= 8


def test_an_edit_to_one_of_two_equal_functions():
    for edited in (["ISub", "IAdd"], ["IAdd", "ISub"]):
        assert opcodes(chain(["IAdd"] * 2, False), chain(edited, False)) == ["-OpIAdd", "+OpISub"]


def test_swapped_operands_that_are_phis():
    def subtracting(operands):
        return module(f"""OpBranch %loop
            %loop = OpLabel
            %a = OpPhi %uint %u1 %entry %b %loop
            %b = OpPhi %uint %u2 %entry %a %loop
            %r = OpISub %uint {operands}
            OpBranchConditional %true %loop %end
            %end = OpLabel""")

    assert opcodes(subtracting("%a %b"), subtracting("%b %a")) == ["-OpISub", "+OpISub"]


def test_labels_follow_their_blocks_when_a_merge_block_changes():
    def selecting(merge):
        return module(f"""OpSelectionMerge {merge} None
            OpBranchConditional %true %go %stop
            %stop = OpLabel\nOpNop\nOpReturn
            %go = OpLabel\n{steps(0, 6)}OpBranch %after
            %after = OpLabel""")

    found = opcodes(selecting("%after"), selecting("%go"))
    assert found == ["-OpSelectionMerge", "+OpSelectionMerge"]


def test_a_very_long_function_that_was_rewritten_is_not_matched_by_chance(monkeypatch):
    monkeypatch.setattr("spvdiff.match.bodies._MOST_VOTERS", 20)
    floats = "".join(f"%n{n} = OpConvertUToF %float %u3\n" for n in range(40))
    diff = diff_binaries(module(steps(0, 40)), module(floats + steps(0, 1)))
    assert "may not be the smallest" in diff.notes[0]
    assert sum("OpIAdd %uint %uint_1 %uint_1" in line for line in changes(diff)) == 2


def test_an_operator_that_changed_in_place_keeps_its_uses_when_ids_shift():
    old = module(steps(0, 8))
    new = spell(scramble(parse(old.replace("OpIMul", "OpSDiv")), random.Random(1)))
    assert opcodes(old, new) == ["-OpIMul", "+OpSDiv"]
