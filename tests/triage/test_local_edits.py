"""One change of a compiler is one edit, and no edit reads the same on both sides."""

import random
import re

import pytest

from tests.support import module
from tests.triage.support import BEFORE, shader, triage

DECLARATIONS = """%int = OpTypeInt 32 1
%i1 = OpConstant %int 1
%v2 = OpTypeVector %uint 2
%v3 = OpTypeVector %uint 3
%v4 = OpTypeVector %uint 4
%u0 = OpConstant %uint 0
%pi = OpTypePointer Private %int
%pu = OpTypePointer Private %uint
%p2 = OpTypePointer Private %v2
%p3 = OpTypePointer Private %v3
%p4 = OpTypePointer Private %v4
%ps = OpTypePointer Workgroup %uint
%n = OpVariable %pi Private
%u = OpVariable %pu Private
%two = OpVariable %p2 Private
%three = OpVariable %p3 Private
%four = OpVariable %p4 Private
%shared = OpVariable %ps Workgroup
%null = OpConstantNull %v2
%zeros = OpConstantComposite %v2 %u0 %u0
%ones = OpConstantComposite %v2 %u1 %u1
%truth = OpTypeBool
%yes = OpConstantTrue %truth
"""


def report_of(tmp_path, *bodies):
    pairs = {
        str(n): [module(x, declarations=DECLARATIONS) for x in b] for n, b in enumerate(bodies)
    }
    return triage(tmp_path, pairs)


def patterns(tmp_path, *bodies):
    return [edit.pattern for edit in report_of(tmp_path, *bodies).edits]


def sums(terms, *, unsigned):
    lines = ["%x = OpLoad %int %n", "%y = OpLoad %int %n"]
    total = "%x"
    for n, term in enumerate(terms):
        if unsigned:
            lines += f"%a{n} = OpBitcast %uint {total}", f"%b{n} = OpBitcast %uint {term}"
            lines += f"%c{n} = OpIAdd %uint %a{n} %b{n}", f"%new{n} = OpBitcast %int %c{n}"
        else:
            lines.append(f"%old{n} = OpIAdd %int {total} {term}")
        total = f"%{'new' if unsigned else 'old'}{n}"
    return "\n".join([*lines, f"OpStore %n {total}"])


def test_a_rewrite_is_one_edit_however_long_the_sum(tmp_path):
    all_terms = ["%i1"], ["%x"], ["%y"], ["%y", "%x"], ["%y", "%i1", "%x"] * 9
    bodies = [(sums(terms, unsigned=False), sums(terms, unsigned=True)) for terms in all_terms]
    assert patterns(tmp_path, *bodies) == [
        "$1 + $2 -> bitcast<int>(bitcast<uint>($1) + bitcast<uint>($2))"
    ]


def swizzle_store(source, components):
    size = len(components)
    picks = [4 + components.index(n) if n in components else n for n in range(4)]
    start = f"%v = OpLoad %v{size} {source}\n"
    old = f"%was = OpLoad %v4 %four\n%s = OpVectorShuffle %v4 %was %v {' '.join(map(str, picks))}"
    new = (
        f"%p{n}x = OpAccessChain %pu %four %u{at}\n%e{n} = OpCompositeExtract %uint %v {n}\n"
        f"OpStore %p{n}x %e{n}"
        for n, at in enumerate(components)
    )
    return f"{start}{old}\nOpStore %four %s", start + "\n".join(new)


def test_stores_to_components_are_one_edit_whatever_their_letters(tmp_path):
    stores = ("%two", [0, 1]), ("%two", [3, 1]), ("%three", [1, 2, 3])
    assert patterns(tmp_path, *(swizzle_store(*store) for store in stores)) == [
        "$1 = with($1, .# = $2) -> $1.# = $2.x; ..."
    ]


def test_a_check_with_its_variable_and_its_store_is_one_edit(tmp_path):
    start = "%i = OpLoad %uint %u\n"
    divide, use = "%q = OpUDiv %uint %u3 %i\n", "OpStore %shared %q"
    checked = f"""{start}%c = OpINotEqual %truth %i %u0
    OpSelectionMerge %end None
    OpBranchConditional %c %arm %end
    %arm = OpLabel
    {divide}OpStore %result %q
    OpBranch %end
    %end = OpLabel
    %r = OpLoad %uint %result
    OpStore %shared %r"""
    old = module(start + divide + use, declarations=DECLARATIONS)
    new = module(checked, declarations=DECLARATIONS + "%result = OpVariable %pu Private")
    assert [edit.pattern for edit in triage(tmp_path, {"a": (old, new)}).edits] == [
        "+ if (i != 0u) { ... result = $1; }; $1 -> result"
    ]


def test_what_a_serving_declaration_states_is_listed(tmp_path):
    def counting(start):
        declarations = f"%count = OpVariable %ptr Private {start}"
        return BEFORE, shader(more="OpStore %count %x", declarations=declarations)

    report = triage(tmp_path, dict(zip("abc", map(counting, ("%u1", "%u1", "%u2")), strict=True)))
    assert [edit.pattern for edit in report.edits] == ["+ count = x;"]
    assert report.groups[0].odd[0].values == ("with private uint count = 2u (edit: + count = x)",)


SQUARE = "%x = OpLoad %uint %u\n%a = OpIMul %uint %x %x\nOpStore %shared %a\n"
READ = "%x = OpLoad %uint %shared\nOpStore %u %x\n"
IF = "OpSelectionMerge %end None\nOpBranchConditional %yes {}\n%arm = OpLabel\nOpStore %u %u1\n"
END = "OpBranch %end\n%end = OpLabel"


@pytest.mark.parametrize(
    ("old", "new", "pattern"),
    [
        ("%b = OpIMul %uint %x %x\nOpStore %u %b", "OpStore %u %a", "x * x is now shared"),
        ("OpStore %u %a", "%b = OpIMul %uint %x %x\nOpStore %u %b", "x * x is computed again"),
        ("OpStore %shared %x", "%y = OpLoad %uint %u\nOpStore %shared %y", "u is read again"),
        ("", "OpBranch %next\n%next = OpLabel", "+ block boundary"),
        ("", "OpReturn\n%dead = OpLabel", "+ unreachable code"),
        (
            IF.format("%arm %end") + END,
            IF.format("%arm %else") + "OpBranch %end\n%else = OpLabel\n" + END,
            "+ empty block",
        ),
        (IF.format("%arm %end") + END, IF.format("%end %arm") + END, "arms of an if are swapped"),
    ],
)
def test_what_would_read_alike_is_said_in_words(tmp_path, old, new, pattern):
    assert pattern in "; ".join(patterns(tmp_path, (SQUARE + old, SQUARE + new)))


@pytest.mark.parametrize("count", [1, 6])
def test_code_that_leaves_an_arm_has_moved_whichever_rows_show_it(tmp_path, count):
    stores = "".join(f"OpStore %shared %u{n % 4}\n" for n in range(count))
    start = IF.format("%arm %end")
    old, new = f"{start}{stores}{END}\nOpStore %n %i1", f"{start}{END}\n{stores}"
    assert any("statement moved" in pattern for pattern in patterns(tmp_path, (old, new)))


def test_parameters_that_trade_places_are_an_edit(tmp_path):
    def side(first, second, constant):
        function = f"""%f = OpFunction %uint None %takes_two
        %{first} = OpFunctionParameter %uint
        %{second} = OpFunctionParameter %uint
        %entry_f = OpLabel
        %d = OpISub %uint %a %b
        %e = OpUDiv %uint %d %a
        OpReturnValue %e
        OpFunctionEnd"""
        declarations = DECLARATIONS + "%takes_two = OpTypeFunction %uint %uint %uint"
        names = 'OpName %a "a"\nOpName %b "b"'
        return (
            module(f"OpStore %u {constant}", declarations=declarations, annotations=names)
            + function
        )

    report = triage(tmp_path, {"a": (side("a", "b", "%u1"), side("b", "a", "%u2"))})
    assert sum(" -> " in edit.pattern and "name" not in edit.pattern for edit in report.edits) > 1


def test_the_same_value_is_another_edit_than_another_value(tmp_path):
    bodies = (("OpStore %two %null", f"OpStore %two {new}") for new in ("%zeros", "%ones"))
    assert sorted(patterns(tmp_path, *bodies)) == [
        "null<uvec2> -> uvec2(0u) (same value, written otherwise)",
        "null<uvec2> -> uvec2(1u) (in an assignment)",
    ]


def test_a_pattern_of_blanks_does_not_read_the_same_on_both_sides(tmp_path):
    bodies = [(f"OpStore %u %u{a}", f"OpStore %u %u{b}") for a, b in ("12", "12", "23")]
    (edit,) = report_of(tmp_path, *bodies).edits
    assert edit.pattern == "# -> another # (in an assignment)"
    assert edit.aside == "such as 1u -> 2u"


def odd_ones(report):
    (group,) = report.groups
    return {odd.file.path: odd.values for odd in group.odd}


def test_a_guard_on_the_other_operand_is_odd(tmp_path):
    def division(operands, guard=""):
        return f"{READ}%y = OpLoad %uint %u\n{guard}\n%q = OpUDiv %uint {operands}\nOpStore %u %q"

    right = division("%x %y"), division("%x %g", "%g = OpBitwiseOr %uint %y %u1")
    wrong = division("%x %y"), division("%g %y", "%g = OpBitwiseOr %uint %x %u1")
    report = report_of(tmp_path, right, right, right, wrong)
    assert odd_ones(report) == {"3": ("as operand 1 of / (edit: $1 -> $1 | 1u)",)}


def test_a_barrier_after_both_accesses_is_odd(tmp_path):
    write, barrier = "OpStore %shared %u1\n", "OpControlBarrier %u2 %u2 %u0\n"
    right, wrong = (write + READ, write + barrier + READ), (write + READ, write + READ + barrier)
    report = report_of(tmp_path, right, right, right, wrong)
    assert odd_ones(report) == {
        "3": (
            "after a write to a private variable (edit: + barrier(Workgroup, Workgroup, Relaxed))",
        )
    }


def test_a_store_in_the_other_arm_is_odd(tmp_path):
    def arms(first="", second=""):
        start = IF.format("%arm %else")
        return f"{start}{first}\nOpBranch %end\n%else = OpLabel\nOpStore %u %u2\n{second}\n{END}"

    right, wrong = (arms(), arms(first="OpStore %n %i1")), (arms(), arms(second="OpStore %n %i1"))
    report = report_of(tmp_path, right, right, right, wrong)
    assert odd_ones(report) == {"3": ("in the false arm of an if (edit: + n = 1)",)}


def test_a_qualifier_has_its_stage_and_direction(tmp_path):
    def flat(model, storage):
        variable = f"%pv = OpTypePointer {storage} %uint\n%v = OpVariable %pv {storage}"
        sides = (module(declarations=variable, annotations=a) for a in ("", "OpDecorate %v Flat"))
        return [s.replace("GLCompute", model).replace('"main"', '"main" %v', 1) for s in sides]

    pairs = {name: flat("Fragment", "Input") for name in "abc"} | {"d": flat("Vertex", "Input")}
    (edit,) = triage(tmp_path, pairs).edits
    assert edit.odd == {"d": ["on a vertex input (edit: + qualifier flat)"]}
    assert edit.aside == "on a fragment input, a vertex input"


@pytest.mark.parametrize("seed", range(4))
def test_any_change_of_an_operand_is_an_edit_that_tells_its_sides_apart(tmp_path, seed):
    rng = random.Random(seed)
    body = "\n".join([SQUARE, swizzle_store("%two", [0, 1])[1], IF.format("%arm %end"), END])
    places = list(re.finditer(r"(?<= )%\w+", body))
    changed = []
    for place in rng.sample(places, 20):
        other = rng.choice([found[0] for found in places if found[0] != place[0]])
        changed.append((body, body[: place.start()] + other + body[place.end() :]))
    report = report_of(tmp_path, *changed)
    assert not report.errors and all(file.edits for file in report.files)
    sides = (edit.pattern.partition(" (in ")[0].split(" -> ") for edit in report.edits)
    assert all(len(set(both)) == len(both) for both in sides)
