"""Things are paired with what they really are, even where another pairing would be shorter."""

import re

import pytest

import spvdiff
from spvdiff import Verdict
from tests.support import TESTDATA, changes, commented, compiled, diff_text, module, needs, run

VARIABLE = "%p = OpTypePointer Private %uint\n%v = OpVariable %p Private"


def partners(old, new):
    """Each numbered old id with its new one."""
    return diff_text(old, new).id_maps[0].matched


@pytest.mark.parametrize("wrapper", ["OpSelect %uint %true %101 %u3", "OpIAdd %uint %101 %u3"])
def test_a_wrapped_instruction_is_not_its_wrapper(wrapper):
    uses = "OpStore %v %102\n" * 3
    old = module(f"%102 = OpIAdd %uint %u1 %u2\n{uses}", declarations=VARIABLE)
    new = module(f"%101 = OpIAdd %uint %u1 %u2\n%102 = {wrapper}\n{uses}", declarations=VARIABLE)
    assert partners(old, new)[102] == 101


def switch(cases):
    """Each case is its value, which is also its label, and its code."""
    targets = " ".join(f"{value} %{value}" for value in cases)
    blocks = "".join(
        f"%{value} = OpLabel\n{code}\nOpBranch %end\n" for value, code in cases.items()
    )
    body = f"OpSelectionMerge %end None\nOpSwitch %u1 %end {targets}\n{blocks}%end = OpLabel"
    return module(body, declarations=VARIABLE)


@pytest.mark.parametrize("at", range(4))
def test_a_new_case_takes_no_other_case_s_block(at):
    cases = [(100 + n, f"OpStore %v %u{n}") for n in (1, 2, 3)]
    found = partners(switch(dict(cases)), switch(dict([*cases[:at], (177, "OpNop"), *cases[at:]])))
    assert [found[label] for label, _ in cases] == [101, 102, 103]


def test_a_block_stays_with_its_case_value_when_its_code_changes():
    old = switch({101: "OpStore %v %u1", 102: "OpStore %v %u2"})
    new = switch({101: "OpStore %v %u2", 102: "OpNop", 103: "OpStore %v %u1"})
    assert {101: 101, 102: 102}.items() <= partners(old, new).items()


def test_a_block_whose_case_value_changed_is_found_by_its_instructions():
    one, two = ("".join(f"OpStore %v %u{n}\n" for n in ns) for ns in ((1, 1, 1, 1), (2, 2, 2, 2)))
    old = switch({101: one, 102: two})
    new = switch({201: "OpNop\n" + two, 202: "OpNop\n" + one, 203: "OpNop"})
    assert {101: 202, 102: 201}.items() <= partners(old, new).items()


def test_a_split_block_keeps_its_label_at_the_start():
    def loop(body, last):
        return module(
            f"""OpBranch %head
            %head = OpLabel
            %a = OpPhi %uint %u1 %entry %x {last}
            %b = OpPhi %uint %u2 %entry %y {last}
            %c = OpPhi %uint %u3 %entry %y {last}
            OpBranchConditional %true %100 %end
            %100 = OpLabel
            %x = OpNot %uint %a
            {body}
            %y = OpIAdd %uint %b %x
            %z = OpIMul %uint %y %c
            OpBranch %head
            %end = OpLabel"""
        )

    assert partners(loop("", "%100"), loop("OpBranch %200\n%200 = OpLabel", "%200"))[100] == 100


def function(id_, body):
    """In the body, `@a` is a label of this function."""
    head = f"%{id_} = OpFunction %void None %fn\n%e{id_} = OpLabel\n"
    return head + body.replace("@", f"%l{id_}") + "\nOpFunctionEnd\n"


def functions(*bodies, annotations=""):
    texts = "".join(function(*each) for each in bodies)
    return module(functions=texts, declarations=VARIABLE, annotations=annotations)


def test_changed_functions_with_the_same_instructions_are_told_apart_by_their_graphs():
    shape = """OpBranchConditional %true @a @b
        @a = OpLabel
        OpBranchConditional %true @b @{}
        @b = OpLabel
        OpBranchConditional %true @c @d
        @c = OpLabel
        OpBranchConditional %true @d @{}
        @d = OpLabel
        {}
        OpReturn"""
    flat, nested = ("c", "d"), ("b", "d")
    old = functions((101, shape.format(*flat, "")), (102, shape.format(*nested, "")))
    new = functions((201, shape.format(*nested, "OpNop")), (202, shape.format(*flat, "OpNop")))
    assert {101: 202, 102: 201}.items() <= partners(old, new).items()


def test_changed_functions_with_the_same_graph_are_told_apart_by_their_instructions():
    one, two = (f"OpStore %v %u{n}\n" * 6 + "OpReturn" for n in (1, 2))
    old, new = (
        functions((101, one), (102, two)),
        functions((201, "OpNop\n" + two), (202, "OpNop\n" + one)),
    )
    assert {101: 202, 102: 201}.items() <= partners(old, new).items()


def test_networkx_is_loaded_only_for_blocks_in_doubt():
    folder = TESTDATA / "edits" / "member"
    done = run(folder / "old.spv", folder / "new.spv", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "spvdiff.match.blocks" in done.stderr and "networkx" not in done.stderr


def test_code_that_became_a_helper_is_told_as_moved():
    diff = spvdiff.diff(*(TESTDATA / "edits" / "helper" / f"{side}.spv" for side in ("old", "new")))
    assert diff.notes == ("22 instructions moved from main to addHaze",)


def test_code_that_moved_between_two_functions_is_told_as_moved():
    steps = ["OpNot %uint", "OpSNegate %uint", "OpBitCount %uint", "OpBitReverse %uint"] * 2
    moved = "%m0 = OpLoad %uint %v\n" + "".join(
        f"%m{n + 1} = {s} %m{n}\n" for n, s in enumerate(steps[:6])
    )

    def both(first, second):
        names = 'OpName %f "f"\nOpName %g "g"'
        return functions(("f", first + "OpReturn"), ("g", second + "OpReturn"), annotations=names)

    diff = diff_text(both(moved, ""), both("", moved))
    assert diff.notes == ("7 instructions moved from f to g",)
    assert {line.rpartition(" ; ")[2] for line in commented(diff)} == {"moved to g", "moved from f"}


LOCALS = """layout(location = 0) in vec3 p; layout(location = 0) out float o;
void main() {
    float sum = 0.0;
    for (int i = 0; i < 4; i++) {
        float near = length(p * float(i));
        MORE
        float far = near * near + 1.0;
        float share = 1.0 / far;
        sum += share;
    }
    o = sum;
}"""


@needs("glslang", "spirv-opt")
def test_debug_variables_stay_with_their_names():
    sources = (
        LOCALS.replace("        MORE\n", ""),
        LOCALS.replace("MORE", "if (near > 2.0) continue;"),
    )
    diff = spvdiff.diff(*(compiled(source, "-gVS", optimise=["-O"]) for source in sources))
    assert [line for line in changes(diff) if "DebugLocalVariable" in line] == []


def long_source(text, style):
    pieces = [text[at : at + 100] for at in range(0, len(text), 100)]
    if style == "OpSource":
        continued = "".join(f'OpSourceContinued "{piece}"\n' for piece in pieces[1:])
        return module(
            annotations=f'%f = OpString "a"\nOpSource GLSL 450 %f "{pieces[0]}"\n{continued}'
        )
    strings = "".join(f'%s{n} = OpString "{piece}"\n' for n, piece in enumerate(pieces))
    links = (
        f"%c{n} = OpExtInst %void %d DebugSourceContinued %s{n}\n" for n in range(1, len(pieces))
    )
    return module(
        head='%d = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"',
        annotations=f'%f = OpString "a"\n{strings}',
        declarations=f"%source = OpExtInst %void %d DebugSource %f %s0\n{''.join(links)}",
    )


@pytest.mark.parametrize("style", ["OpSource", "DebugSource"])
@pytest.mark.parametrize("before", ["line 3\n", "line 30\n"])
@pytest.mark.parametrize("comment", ["// new", "// " + "long " * 30])
def test_continued_source_is_joined_before_it_is_compared(style, before, comment):
    text = "".join(f"line {n}\n" for n in range(60))
    diff = diff_text(
        long_source(text, style), long_source(text.replace(before, f"{comment}\n{before}"), style)
    )
    assert (diff.verdict, changes(diff)) == (Verdict.DEBUG, [f"+{comment}"])
    assert re.fullmatch(r"\d+ source continuations folded .*", diff.notes[0])
