"""Proofs and searches that keep to `--given`, and witnesses that are run again."""

import json

import pytest

import spvdiff
from spvdiff.render.json_output import proof_json
from spvdiff.render.proof import claim
from tests.prove.proofs import QUICK, proof, proof_of, shader
from tests.support import needs

pytestmark = needs("glslang")

HEAD = """
layout(push_constant) uniform P { int mode; uint count; float gain; ivec2 size; } pc;
layout(constant_id = 3) const int N = 2;
layout(constant_id = 4) const bool FAST = false;
||| """
SIZED = "layout(constant_id = 0) const int N = 1; layout(local_size_x_id = 0) in; ||| "


def values(found):
    return {part.name: part.value for part in found.input}


@pytest.mark.parametrize(
    ("old", "new", "given"),
    [
        ("b.n = a.n * N;", "b.n = a.n * 32;", "N=32"),
        ("b.n = FAST ? 1 : a.n;", "b.n = 1;", "FAST=true"),
        ("b.n = a.n * pc.mode;", "b.n = -a.n;", "pc.mode=-1"),
        ("b.n = a.n;", "b.n = 7;", "a.n=7"),
        ("b.n = a.n + 3;", "b.n = a.n + pc.mode;", "pc.mode=3"),
        ("b.n = a.v[a.n & 1];", "b.n = 7;", "a.v=7"),
        ("b.n = 5;", "b.n = min(5, pc.mode);", "pc.mode=5..100"),
        ("b.n = abs(N);", "b.n = -N;", "N=-9..0"),
        ("b.u = pc.count % 64u;", "b.u = pc.count;", "pc.count=0..0x3f"),
        (
            "b.n = max(pc.size.x, 1) + max(pc.size.y, 1);",
            "b.n = pc.size.x + pc.size.y;",
            "pc.size=1..9",
        ),
        ("b.x = pc.gain > 0.01 ? a.x : 0.0;", "b.x = a.x;", "pc.gain=0.5"),
        ("b.x = pc.gain > 0.01 ? a.x : 0.0;", "b.x = a.x;", "pc.gain=0.05..1"),
        ("float g = pc.gain; b.x = a.x / max(g, 0.04);", "b.x = a.x / pc.gain;", "pc.gain=0.05..1"),
        ("b.x = clamp(pc.gain, 0.0, 1.0);", "b.x = pc.gain;", "pc.gain=0..1"),
        ("b.u = gl_SubgroupSize;", "b.u = 64u;", "gl_SubgroupSize=64"),
        ("b.u = gl_NumWorkGroups.y;", "b.u = 2u;", "gl_NumWorkGroups.y=2"),
    ],
)
def test_the_proof_keeps_to_a_condition(old, new, given):
    found = proof_of(HEAD + old, HEAD + new, given=[given])
    assert (found.outcome, found.given, found.unobserved) == ("same", (given,), 0)
    assert f"; given {given}" in claim(found)


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [("pc.mode", -700, -600), ("pc.gain", 0.25, 0.5), ("N", 40, 50), ("a.u", 1234, 1234)],
)
def test_the_search_keeps_to_a_condition(name, low, high):
    old, new = (HEAD + f"b.x = float({name}) + {n}.0;" for n in (1, 2))
    found = proof_of(old, new, given=[f"{name}={low}..{high}"])
    assert found.outcome == "differs"
    assert low <= float(values(found)[name]) <= high


def test_only_a_float_within_its_range_makes_a_difference():
    old, new = HEAD + "b.x = max(pc.gain, 0.04);", HEAD + "b.x = pc.gain;"
    assert proof_of(old, new, given=["pc.gain=0..1"]).outcome == "differs"
    old, new = (HEAD + f"b.n = int(pc.gain {test} 1.0);" for test in ("<", "<="))
    assert values(proof_of(old, new, given=["pc.gain=0..1"])) == {"pc.gain": "1.0"}
    old, new = HEAD + "b.x = max(pc.gain * pc.gain, 0.002);", HEAD + "b.x = pc.gain * pc.gain;"
    assert proof_of(old, new, given=["pc.gain=0.05..1"], **QUICK).outcome != "differs"


def test_a_range_includes_its_ends():
    old, new = (HEAD + f"b.n = int(pc.mode {test} 1000);" for test in ("<", "<="))
    assert values(proof_of(old, new, given=["pc.mode=1..1000"]))["pc.mode"] == "1000"
    assert proof_of(old, new, given=["pc.mode=1..999"]).outcome == "same"


def test_a_size_keeps_to_its_range():
    old, new = (SIZED + f"b.rest[gl_LocalInvocationIndex] = N {op} 1;" for op in "+-")
    assert 8 <= int(values(proof_of(old, new, given=["N=8..16"]))["N"]) <= 16


def test_the_proof_does_not_rely_on_an_input_that_is_written():
    old, new = "a.v[a.n & 7] = 1; b.n = a.v[2];", "a.v[a.n & 7] = 1; b.n = 7;"
    found = proof_of(old, new, given=["a.v[2]=7"])
    assert found.outcome == "differs" and int(values(found)["a.n"]) & 7 == 2


def test_a_texture_has_the_given_size():
    old, new = (f"colour = texture(t, p.{order});" for order in ("xy", "yx"))
    given = ["the width of t=5", "the filter of t=nearest"]
    found = values(proof_of(old, new, stage="frag", given=given))
    assert (found["the width of t"], found["the filter of t"]) == ("5", "nearest")


def test_code_that_given_inputs_cannot_reach_is_not_unobserved():
    old, new = (HEAD + f"if (N == 1) b.n = a.n {op} 3; b.u = 1u;" for op in "+*")
    found = proof_of(old, new, given=["N=2"])
    assert (found.outcome, found.unobserved) == ("same", 0)


def test_only_the_conditions_that_a_module_has_are_told():
    module = shader(HEAD + "b.n = pc.mode;")
    found = proof(module, module, given=["pc.mode=1"])
    assert (found.outcome, found.given) == ("same", ("pc.mode=1",))
    assert {"pc.gain", "pc.size.y", "N", "a.v[0]"} <= set(found.input_names)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("pc.count=-1", "a whole number from 0 to 4294967295"),
        ("pc.mode=0.5", "a whole number"),
        ("pc.gain=nan", "a number"),
        ("FAST=2", "false or true"),
        ("gl_SubgroupSize=5", "runs have the sizes 4, 8"),
        ("gl_NumWorkGroups.x=0", "at least 1"),
    ],
)
def test_a_value_that_an_input_cannot_have_is_an_error(given, cause):
    with pytest.raises(spvdiff.InputError, match=f"--given {given}: .*{cause}"):
        proof_of(HEAD + "b.n = 1;", HEAD + "b.n = 2;", given=[given])


REFERENCE = """layout(buffer_reference) buffer R { int n, m; };
layout(push_constant) uniform P { R r; } pc; ||| """


@pytest.mark.parametrize(
    ("stage", "template", "old", "new"),
    [
        ("comp", HEAD + "if (N == 5 && pc.mode == 3) b.n = a.v[2] {} 2;", "*", "+"),
        (
            "comp",
            SIZED + "b.rest[gl_GlobalInvocationID.x] = N > 2 ? int(gl_WorkGroupID.x) {} 3 : 0;",
            "/",
            "*",
        ),
        ("comp", "layout(constant_id = 1) const int N = {}; ||| b.n = N;", "2", "3"),
        ("comp", "b.n = b.rest.length() {} 9 ? 1 : 0;", ">", "> 3 *"),
        (
            "comp",
            "layout(binding = {}) buffer C { int n; } c; ||| b.n = c.n < 0 ? 1 : 0;",
            "2",
            "3",
        ),
        ("comp", REFERENCE + "b.n = pc.r.{};", "n", "m"),
        ("frag", "colour = textureLod(t, p.xy, {});", "1.0", "2.0"),
        ("frag", "colour = {}(p);", "dFdx", "dFdy"),
    ],
)
def test_a_witness_is_run_again_as_it_is(tmp_path, stage, template, old, new):
    old, new = (shader(template.replace("{}", text), stage=stage) for text in (old, new))
    first, path = proof(old, new), tmp_path / "witness.json"
    path.write_text(json.dumps({"proof": proof_json(first)}))
    again = proof(old, new, given=path)
    assert (again.outcome, again.runs, again.results) == ("differs", 1, first.results)
    assert values(again).items() >= values(first).items()
    assert "given the input of an earlier report" in claim(again)


def test_a_witness_says_nothing_of_other_inputs(tmp_path):
    old, wrong, elsewhere, fixed = (
        shader(f"b.n = {value};")
        for value in ("a.n * 2", "a.n * 3", "a.n == 77 ? 0 : a.n * 2", "a.n + a.n")
    )
    path = tmp_path / "witness.json"
    path.write_text(json.dumps({"proof": proof_json(proof(old, wrong))}))
    found = proof(old, elsewhere, given=path)
    assert found.outcome == "undecided" and "no difference in 1 run" in found.reason
    assert proof(old, fixed, given=path).outcome == "same"
