"""The input that comes with `differs`, and the place that is named as the cause."""

import pytest

import spvdiff
from spvdiff.prove.run.search import search
from spvdiff.render.json_output import proof_json
from spvdiff.render.proof import lines
from tests.prove.proofs import BUFFERS, proof, proof_of, shader
from tests.support import compiled, needs

pytestmark = needs("glslang")


def inputs(found):
    return {part.pop("name"): part for part in proof_json(found)["input"]}


def test_a_texture_is_defined_by_its_size_its_sampler_and_its_texels():
    given = inputs(proof_of(*(f"colour = texture(t, p.xy) * {n}.0;" for n in (2, 3)), stage="frag"))
    place = {"resource_set": 0, "resource_binding": 2}
    assert given["the width of t"] == {"value": "1", **place, "is_default": True}
    assert given["the address mode of t"]["value"] == "clamp to edge"
    (texel,) = (part for name, part in given.items() if name.startswith("t[0, 0]."))
    assert texel == {"value": "1.0", **place}


def test_a_texture_that_shares_its_binding_with_a_buffer_has_its_place():
    head = """layout(set = 1, binding = 3) uniform sampler2D s;
    layout(set = 1, binding = 3) uniform U { float k; } u; |||"""
    sides = (f"{head} colour = texture(s, p.xy) * {n}.0 + u.k;" for n in (2, 3))
    width = inputs(proof_of(*sides, stage="frag"))["the width of s"]
    assert (width["resource_set"], width["resource_binding"]) == (1, 3)


def test_each_value_says_where_it_goes():
    head = """layout(constant_id = 7) const int N = 1;
    layout(push_constant) uniform P { int i, j; } pc;
    layout(set = 1, binding = 3) uniform U { int n; } u[4]; |||"""
    code = head + "colour = vec4(N == 9 && pc.j == 2 && u[2].n == 1 && p.z == 1.0 ? {} : 0);"
    given = inputs(proof_of(*(code.replace("{}", n) for n in "12"), stage="frag"))
    assert given == {
        "N": {"value": "9", "constant_id": 7},
        "pc.j": {"value": "2", "offset": 4, "bytes": "02000000"},
        "u[2].n": {
            "value": "1",
            "set": 1,
            "binding": 3,
            "element": 2,
            "offset": 0,
            "bytes": "01000000",
        },
        "p.z": {"value": "1.0", "location": 0, "component": 2},
    }


def test_two_places_of_one_name_are_told_apart():
    code = "layout(binding = {}) buffer C {{ int n; }} c; ||| b.n = int(c.n == {});"
    old, new = code.format(2, "5 || true"), code.format(3, "0")
    assert inputs(proof_of(old, new))["c.n in NEW"]["binding"] == 3


def test_a_witness_prefers_the_defaults_of_specialization():
    code = "layout(constant_id = 0) const int N = 3; |||"
    code += "b.n = N == 3 ? int(a.n == 1000) * {} : {} * N;"
    given = inputs(proof_of(*(code.replace("{}", n) for n in "12")))
    assert given["N"]["is_default"] and given["a.n"]["value"] == "1000"


def test_a_witness_has_the_workgroups_that_it_needs():
    code = "b.rest[gl_WorkGroupID.x] = gl_WorkGroupID.x == 2u ? {} : 0;"
    assert inputs(proof_of(code.format(1), code.format(2)))["gl_NumWorkGroups.x"]["value"] == "3"


def test_a_long_input_shrinks_to_what_matters():
    code = """layout(binding = 2) readonly buffer C { float v[]; } c; |||
    float sum = 0.0;
    for (uint n = 0u; n < a.u; n++) sum += c.v[n] * (n > 20u ? {}.0 : 1.0);
    b.x = sum;"""
    given = inputs(proof_of(*(code.replace("{}", n) for n in "23")))
    assert len(given) == 2 and {part["value"] for part in given.values()} >= {"1.0"}


def test_the_place_is_a_change_that_the_result_depends_on_with_its_line():
    code = """void main() {
        b.u = a.u %s;
        int sum = a.n %s 2;
        b.n = sum;
    }"""
    head = BUFFERS + "#extension GL_GOOGLE_cpp_style_line_directive : require\n"
    head += '#line 10 "sum.comp"\n'
    old, new = (
        compiled(head + code % x, "-g", stage="comp") for x in (("* 2u", "+"), ("<< 1", "-"))
    )
    found = proof(old, new)
    assert (found.statement, found.file, found.line) == ("int sum = a.n - 2;", "sum.comp", 12)
    assert lines(found)[-1] == "  the runs part in main, at sum.comp:12: int sum = a.n - 2;"


def test_a_fix_of_undefined_behaviour_is_told():
    found = proof_of("b.n = a.v[a.n];", "b.n = a.v[clamp(a.n, 0, 7)];")
    assert found.outcome == "same"
    assert "NEW is defined on an input on which OLD has an index out of bounds" in found.reason


@pytest.mark.parametrize("error", [TypeError, AttributeError, KeyError])
def test_a_bug_of_ours_is_not_blamed_on_the_module(monkeypatch, error):
    def broken(*_):
        raise error

    monkeypatch.setattr(search, "Measure", broken)
    with pytest.raises(error):
        spvdiff.diff(shader("b.n = 1;"), shader("b.n = 2;"), prove=True)
