"""An edit reads as its author made it, and different code never reads alike."""

import re

import pytest

from tests.lift.support import body_of, edits, lines_of, shader, statement_diff
from tests.support import SHADERS, TESTDATA, as_binary, compiled, diff_text, module, needs

LIT = SHADERS / "lit.spv", SHADERS / "lit-edited.spv"
VARIABLE = "%ptr = OpTypePointer Private %uint\n%a = OpVariable %ptr Private"


def storing(operation="OpUDiv", load="", **parts):
    body = f"%x = OpLoad %uint %a {load}\n%y = {operation} %uint %x %u2\nOpStore %a %y"
    return module(body, declarations=VARIABLE, **parts)


def test_only_the_changed_subexpression_is_highlighted():
    lines = lines_of(statement_diff(*LIT))
    found = [[x.text[slice(*span)] for span in x.highlights] for x in lines if x.mark == "+"]
    assert found == [["2"], ["3.0"], ["sqrt(", ")"]]


def test_the_words_that_a_declaration_keeps_are_not_highlighted():
    def declaring(storage):
        text = f"%ptr = OpTypePointer {storage} %uint\n%a = OpVariable %ptr {storage}"
        return module(declarations=text, annotations="OpDecorate %a Location 0", interface="%a")

    lines = lines_of(statement_diff(declaring("Output"), declaring("Private")))
    found = [[x.text[slice(*span)] for span in x.highlights] for x in lines if "layout(" in x.text]
    assert found == [["out"], ["listed", "private"]]


def test_a_statement_has_the_instructions_of_its_side():
    removed, added = [x for x in lines_of(statement_diff(*LIT)) if x.mark != " "][-2:]
    assert [x.mark for x in removed.instructions if x.mark != " "] == ["-"]
    assert [x.text for x in added.instructions if x.mark != " "] == [
        "%160 = OpExtInst %float %1 Sqrt %70",
        "%75 = OpFMul %float %160 %74",
    ]
    assert added.instructions[-1].text == "OpStore %sum %78"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"operation": "OpSDiv"}, "a = sdiv(a, 2u);"),
        ({"load": "Volatile"}, "a = [[Volatile]] a / 2u;"),
        ({"annotations": "OpDecorate %y NoContraction"}, "a = precise(a / 2u);"),
        ({"annotations": "OpDecorate %y NoUnsignedWrap"}, "a = [[NoUnsignedWrap]] (a / 2u);"),
    ],
)
def test_small_differences_show(change, expected):
    assert edits(storing(), storing(**change)) == ["-a /= 2u;", f"+{expected}"]


def test_operations_that_share_a_symbol_are_named_when_only_they_differ():
    removed, added = edits(storing("OpIAdd"), storing("OpFAdd"))
    assert "iadd" in removed and "fadd" in added


def test_an_unknown_opcode_prints():
    old, new = (module(f"!0x0002F00D !{n}") for n in (7, 8))
    removed, added = edits(old, new)
    assert "7" in removed and "8" in added


def test_a_constant_that_nothing_uses_is_declared():
    new = module(declarations="%spare = OpConstant %uint 77")
    assert edits(module(), new) == ["+const uint spare = 77u;"]


def test_a_fold_is_never_all_that_there_is_to_see():
    new = module("OpBranch %next\n%next = OpLabel")
    assert edits(module(), new) == ["+OpBranch %next", "+%next = OpLabel"]


@needs("glslang")
def test_wrapping_code_in_an_if_is_two_lines():
    code = "o = v; o.x += 1.0; o *= texture(s, v.xy);"
    old, new = (compiled(shader(body)) for body in (code, f"if (n > 0) {{ {code} }}"))
    assert edits(old, new) == ["+if (n > 0) {", "+}"]


@needs("glslang")
def test_a_renamed_variable_differs_only_where_it_is_declared():
    old, new = (compiled(shader(f"vec4 {x} = v * v; o = {x}; o *= {x};")) for x in ("p", "q"))
    assert edits(old, new) == ["-vec4 p = v * v;", "+vec4 q = v * v;"]


def test_one_more_use_of_a_value_leaves_its_other_statement_alone():
    body = "%x = OpLoad %uint %a\n%y = OpNot %uint %x\nOpStore %a %y\n"
    old, new = (module(body + more, declarations=VARIABLE) for more in ("", "OpStore %a %y"))
    assert edits(old, new) == ["+a = y;"]


def test_a_new_member_without_a_name_leaves_the_others_alone():
    folder = TESTDATA / "edits" / "member"
    found = edits(folder / "old.opt.spv", folder / "new.opt.spv")
    assert found[0] == "+layout(offset = 64) vec4 _m4;" and len(found) == 3


def test_a_small_edit_in_a_long_function_is_one_statement():
    code = [
        f"%x{n} = OpLoad %uint %a\n%y{n} = OpIAdd %uint %x{n} %u1\nOpStore %a %y{n}\n"
        for n in range(1500)
    ]
    edited = [*code[:700], code[700].replace("OpIAdd", "OpIMul"), *code[701:]]
    old, new = (module("".join(side), declarations=VARIABLE) for side in (code, edited))
    assert edits(old, new) == ["-a++;", "+a *= 1u;"]


@needs("glslang")
def test_a_call_of_many_arguments_in_a_long_function_is_one_statement():
    parameters = ", ".join(f"float p{n}" for n in range(20))
    functions = f"float f({parameters}) {{ return p0; }}"
    filler = "o = o * v + v;\n" * 300
    old, new = (
        compiled(shader(f"{filler}o.x = f({first}{', 1.0' * 19});\n{filler}", functions))
        for first in ("2.0", "3.0")
    )
    rest = ", 1.0" * 19
    assert edits(old, new, context=0) == [f"-o.x = f(2.0{rest});", f"+o.x = f(3.0{rest});"]


def test_an_instruction_hunk_is_headed_by_its_statement():
    diff = diff_text(storing(), storing("OpIMul"))
    assert diff.statements is None
    assert diff.hunks[0].heading.endswith(" | a *= 2u;")


def test_an_edit_to_a_path_with_many_uses_is_one_line():
    declarations = VARIABLE + "\n%b = OpVariable %ptr Private\n%c = OpVariable %ptr Private"
    uses = "".join(f"%y{n} = OpIMul %uint %x %u{n}\nOpStore %c %y{n}\n" for n in (1, 2, 3))
    keep = "OpStore %a %u1\nOpStore %b %u2\n"
    old, new = (
        module(f"{keep}%x = OpLoad %uint %{name}\n{uses}", declarations=declarations)
        for name in "ab"
    )
    assert edits(old, new) == ["-uint x = a;", "+uint x = b;"]


def test_a_format_string_reads_in_its_call():
    old, new = (
        module(
            "%x = OpExtInst %void %set 1 %text %u1",
            head='%set = OpExtInstImport "NonSemantic.DebugPrintf"',
            annotations=f'%text = OpString "{text}"',
        )
        for text in ("%u", "%d")
    )
    removed, added = edits(old, new)
    assert removed.endswith('("%u", 1u);') and added.endswith('("%d", 1u);')


def test_an_empty_memory_mask_shows_only_if_nothing_else_differs():
    assert edits(storing(load="None"), storing("OpIMul", "None")) == ["-a /= 2u;", "+a *= 2u;"]
    removed, added = edits(storing(), storing(load="None"))
    assert "None" in added and "None" not in removed


def test_two_spellings_of_an_idiom_are_both_written_out():
    declarations = """%v3 = OpTypeVector %float 3\n%v4 = OpTypeVector %float 4
    %ptr = OpTypePointer Input %v3\n%v = OpVariable %ptr Input\n%one = OpConstant %float 1"""
    parts = "".join(f"%e{n} = OpCompositeExtract %float %x {n}\n" for n in range(3))
    old, new = (
        module(f"%x = OpLoad %v3 %v\n{code} %one", declarations=declarations)
        for code in (
            parts + "%y = OpCompositeConstruct %v4 %e0 %e1 %e2",
            "%y = OpCompositeConstruct %v4 %x",
        )
    )
    assert edits(old, new) == ["-vec4 y = vec4(v.x, v.y, v.z, 1.0);", "+vec4 y = vec4(v, 1.0);"]


def test_an_import_that_a_stray_function_heading_takes_in_is_shown():
    stray = '%f = OpFunction %void None %fn\n%glsl = OpExtInstImport "GLSL.std.450"\n'
    new = stray + module("%y = OpExtInst %uint %glsl UMin %u1 %u2")
    assert any("GLSL.std.450" in line for line in edits(module(), new))


def test_an_alignment_shows_only_where_it_is_new_or_changed():
    old = storing(load="Aligned 16")
    assert edits(old, storing("OpIMul", "Aligned 16")) == ["-a /= 2u;", "+a *= 2u;"]
    assert edits(old, storing("OpIMul", "Aligned 4"))[0].count("[[Aligned(16)]]") == 1
    assert edits(storing(), storing(load="Aligned 4"))[1] == "+a = [[Aligned(4)]] a / 2u;"
    empty = module(declarations=VARIABLE)
    assert edits(empty, storing(load="Aligned 4")) == ["+a /= 2u;"]
    assert edits(empty, old) == ["+a = [[Aligned(16)]] a / 2u;"]


def test_an_empty_arm_is_spelled_out_where_a_negation_would_hide_the_change():
    def testing(condition, targets):
        branch = f"OpSelectionMerge %end None\nOpBranchConditional {condition} {targets}"
        body = "%not = OpLogicalNot %bool %true\n" * (condition == "%not")
        body += f"{branch}\n%arm = OpLabel\nOpStore %a %u1\nOpBranch %end\n%end = OpLabel"
        return module(body, declarations=VARIABLE)

    removed, added = edits(testing("%true", "%end %arm"), testing("%not", "%arm %end"))
    assert (removed, added) == ("-if (true) {} else {", "+if (!(true)) {")


def test_a_constant_with_a_constituent_too_many_is_not_a_splat():
    old, new = (
        module(
            "%x = OpNot %v3 %c",
            declarations=f"%v3 = OpTypeVector %uint 3\n%c = OpConstantComposite %v3 {'%u1 ' * n}",
        )
        for n in (3, 4)
    )
    assert edits(as_binary(old), as_binary(new))[-1].endswith("~(uvec3(1u, 1u, 1u, 1u));")


def test_a_variable_that_changed_its_built_in_keeps_its_old_name_in_the_old_code():
    declarations = VARIABLE + "\n%in = OpTypePointer Input %uint\n%id = OpVariable %in Input"
    old, new = (
        as_binary(
            module(
                "%x = OpLoad %uint %id\nOpStore %a %x",
                declarations=declarations,
                annotations=f'OpName %a "a"\nOpDecorate %id BuiltIn {built_in}',
                interface="%id",
            )
        )
        for built_in in ("SubgroupId", "NumSubgroups")
    )
    assert edits(old, new)[-2:] == ["-a = gl_SubgroupId;", "+a = gl_NumSubgroups;"]


@needs("glslang")
def test_an_edit_to_a_long_table_is_two_short_lines():
    old, new = (
        compiled(shader("o.x = t[n];", f"const float t[] = {{ {', '.join(map(str, table))} }};"))
        for table in (range(3000), [*range(1500), 7, *range(1501, 3000)])
    )
    lines = lines_of(statement_diff(old, new))
    assert max(len(line.text) for line in lines) <= 100 and len(lines) < 30
    assert {"-1500.0,", "+7.0,"} < set(edits(old, new))


LOOP = "float sum = 0.0; for (int i = 0; i < n; i++) { sum += b.a[i]; } o = vec4(sum * %s);"


@needs("glslang", "spirv-opt")
def test_a_phi_takes_the_name_of_the_variable_that_it_stands_for():
    old, new = compiled(shader(LOOP % "2.0")), compiled(shader(LOOP % "3.0"), optimise=["-O"])
    found = [line for line in edits(old, new) if "layout" not in line]
    assert found == ["-o = vec4(sum * 2.0);", "+o = vec4(sum * 3.0);"]
    assert "for (int i = 0; i < n; i++) {" in [x.text for x in lines_of(statement_diff(old, new))]


@needs("glslang", "spirv-opt")
def test_a_value_is_declared_outside_the_arms_that_assign_it():
    source = "vec4 t; if (n > 0) { t = sin(v); b.a[0] = 1.0; } else { t = cos(v); } o = t;"
    text = body_of(compiled(shader(source), optimise=["-O"]))
    assert re.match(r"vec4 (_\d+); if \(n > 0\) \{ \1 = sin\(v\);", text)
