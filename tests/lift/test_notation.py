"""What one module reads as."""

import re

import pytest

from tests.lift.support import body_of, lines_of, shader, statement_diff
from tests.support import compiled, diff_text, module, needs


@needs("glslang")
@pytest.mark.parametrize(
    "source",
    [
        "o = v * (v.x + v.y) - (v - o);",
        "o.xy = v.zw; o.w += 1.0;",
        "o = vec4(v.xyz, 1.0);",
        "o = vec4(v.x, v.y, v.z, 1.0);",
        "o = vec4(mat3(b.m) * v.xyz, float(n));",
        "b.a[n] *= 2.0;",
        "o = texture(s, v.xy) + textureLod(s, v.zw, 2.0);",
        "if ((v.x > 0.0 && length(v) < 1.0) || length(o) > 2.0) { o = v; } else { discard; }",
        "for (int i = 0; i < n; i++) { if (i == 2) continue; o += v; }",
        "while (o.x < 1.0) { o += v; }",
        "do { o += v; } while (o.x < 1.0);",
        "switch (n) { case 1: o = v; break; case 2: o += v; break; default: o = -v; break; }",
        "o = n > 0 ? sin(v) : cos(v);",
        "uint u = uint(v.x) >> 2u; o.x = float(min(u, 3u) / u);",
    ],
)
def test_compiled_glsl_reads_as_its_source(source):
    assert body_of(compiled(shader(source))) == source


@needs("glslang")
def test_falling_through_is_spelled_out():
    binary = compiled(shader("switch (n) { case 1: o = v; case 2: o += v; }"))
    assert "o = v; goto case 2; case 2:" in body_of(binary)


@needs("glslang")
def test_copies_of_arguments_are_undone():
    binary = compiled(shader("o.x = twice(v.x + 1.0);", "float twice(float x) { return x + x; }"))
    assert body_of(binary) == "o.x = twice(v.x + 1.0);"


@needs("glslang", "spirv-opt")
def test_without_names_variables_go_by_their_roles():
    binary = compiled(shader("o = texture(s, v.xy) * b.m;"), optimise=["--strip-debug"])
    expected = "out_location0 = texture(set0_binding0, in_location0.xy) * set0_binding1._m0;"
    assert body_of(binary) == expected


VARIABLES = "%ptr = OpTypePointer Private %uint\n%a = OpVariable %ptr Private\n"
VARIABLES += "%b = OpVariable %ptr Private\n"


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ("", "b = a;"),
        ("OpStore %a %u1", "uint x = a; a = 1u; b = x;"),
        ("%c = OpFunctionCall %void %main", "uint x = a; main(); b = x;"),
    ],
)
def test_a_read_is_not_moved_past_a_write_or_a_call(between, expected):
    body = f"%x = OpLoad %uint %a\n{between}\nOpStore %b %x"
    assert body_of(module(body, declarations=VARIABLES)) == expected


def test_a_local_never_takes_the_name_of_a_global():
    body = "%local = OpVariable %own Function\n%x = OpLoad %uint %local\nOpStore %a %x"
    declarations = VARIABLES + "%own = OpTypePointer Function %uint"
    names = 'OpName %a "same"\nOpName %local "same"'
    assert "same = same_2;" in body_of(module(body, declarations=declarations, annotations=names))


def test_branches_without_merges_are_gotos():
    body = """OpBranchConditional %true %left %right
    %left = OpLabel\nOpStore %a %u1\nOpBranchConditional %true %right %end
    %right = OpLabel\nOpStore %a %u2\nOpBranchConditional %true %left %end
    %end = OpLabel"""
    text = body_of(module(body, declarations=VARIABLES))
    assert all(part in text for part in ("goto left;", "left: a = 1u;", "right: a = 2u;"))


def test_a_long_chain_is_broken_into_short_lines():
    body = "%v0 = OpLoad %uint %a\n"
    body += "".join(f"%v{n + 1} = OpBitReverse %uint %v{n}\n" for n in range(2000))
    text = module(body + "OpStore %b %v2000", declarations=VARIABLES)
    lines = [line.text for line in lines_of(statement_diff(text, text, full=True))]
    assert max(map(len, lines)) <= 120
    assert "".join(lines).count("bitReverse(") == 2000


def test_deep_nesting_needs_no_recursion():
    depth = 1200
    body = "".join(
        f"OpSelectionMerge %m{n} None\nOpBranchConditional %true %t{n} %m{n}\n%t{n} = OpLabel\n"
        for n in range(depth)
    )
    body += "OpStore %a %u1\n"
    body += "".join(f"OpBranch %m{n}\n%m{n} = OpLabel\n" for n in reversed(range(depth)))
    assert body_of(module(body, declarations=VARIABLES)).count("if (true)") == depth


def test_a_path_that_is_named_for_want_of_room_is_defined():
    declarations = """%v4 = OpTypeVector %float 4\n%ptr = OpTypePointer Input %float
    %a1 = OpTypeArray %float %u2\n%a2 = OpTypeArray %a1 %u2\n%a3 = OpTypeArray %a2 %u2
    %whole = OpTypePointer Input %a3\n%table = OpVariable %whole Input"""
    body = "".join(
        f"%p{n} = OpAccessChain %ptr %table %u1 %u1 %u1\n%x{n} = OpLoad %float %p{n}\n"
        for n in range(4)
    )
    text = body_of(
        module(body + "%all = OpCompositeConstruct %v4 %x0 %x1 %x2 %x3", declarations=declarations)
    )
    assert text.count("table[1u][1u][1u]") == 4 and "float x0 = table[1u][1u][1u];" in text


@needs("glslang")
@pytest.mark.parametrize("name", ["should_continue", "a_name_that_is_very_long_" * 2])
def test_names_do_not_shape_the_statements(name):
    source = "bool C = true; for (int i = 0; C; o += v) { o *= float(C) + float(C); bool d = C; }"
    plain, named = (body_of(compiled(shader(source.replace("C", x)))) for x in ("k", name))
    assert named.replace(name, "k") == plain


@needs("glslang")
def test_a_call_in_an_index_is_printed_once():
    functions = "int k; int next() { return k++; }"
    text = body_of(compiled(shader("b.a[next()] += v.x;", functions)))
    assert re.fullmatch(r"int (_\d+) = next\(\); b\.a\[\1\] \+= v\.x;", text)


@needs("glslang")
def test_an_empty_true_arm_is_a_negation():
    assert body_of(compiled(shader("if (n < 2) {} else { o = v; }"))) == "if (!(n < 2)) { o = v; }"


@pytest.mark.parametrize(
    ("type_", "literal", "text"),
    [
        ("%float", "0x1p+128", "inf"),
        ("%float", "-0x1p+128", "-inf"),
        ("%float", "0x1.8p+128", "nan"),
        ("%float", "0x1.000002p+128", "nan(0x1)"),
        ("%half", "0x1p+16", "float16_t(inf)"),
        ("%double", "-0x1.8p+1024", "double(-nan)"),
    ],
)
def test_infinities_and_nans_have_names(type_, literal, text):
    declarations = "%half = OpTypeFloat 16\n%double = OpTypeFloat 64\n"
    declarations += f"%c = OpConstant {type_} {literal}"
    body = body_of(module(f"%x = OpCopyObject {type_} %c", declarations=declarations))
    assert body.endswith(f"x = copyObject({text});")


def test_an_unknown_opcode_that_is_named_like_a_constant():
    old = module("%x = OpIAdd %uint %c %u1", declarations="%c = OpConstantNew 4")
    diff = diff_text(old, old.replace("%c %u1", "%c %u2"), view="statements")
    assert any(line.mark == "+" for hunk in diff.statements for line in hunk.lines)


@pytest.mark.parametrize(("storage", "text"), [("Private", "Private uint*"), ("Function", "uint*")])
def test_a_pointer_type_states_its_storage_class_at_most_once(storage, text):
    declarations = f"%pointer = OpTypePointer {storage} %uint\n%null = OpConstantNull %pointer"
    body = body_of(module("%x = OpCopyObject %pointer %null", declarations=declarations))
    assert body == f"{text} x = copyObject(null<{text}>);"
