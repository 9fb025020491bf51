"""What runs say about floats and races, and how far the search gets."""

import pytest

from spvdiff.render.proof import claim, lines
from tests.prove.proofs import QUICK, proof_of
from tests.support import needs

pytestmark = needs("glslang")

GROUP = "layout(local_size_x = 4) in; shared int s[4]; ||| uint i = gl_LocalInvocationIndex;"
SIZES = """layout(push_constant) uniform P { uint columns, stride, mode; } pc;
layout(binding = 2) readonly buffer C { int v[]; } c; ||| """


def test_a_new_nan_from_finite_inputs_is_a_difference():
    found = proof_of("b.x = a.y == 0.0 ? 0.0 : a.x / a.y;", "b.x = float(a.y != 0.0) * a.x / a.y;")
    assert found.outcome == "differs" and found.results[0].new == "nan"
    assert "NEW meets a NaN or an infinity" in claim(found)


def test_a_guard_that_is_dropped_is_not_close():
    found = proof_of("b.x = log(abs(a.x) + 1e-8);", "b.x = log(abs(a.x));")
    assert found.outcome == "differs"


def test_a_loss_of_precision_is_a_difference_beyond_the_tolerance():
    old, new = "b.x = fract(a.x) * 3.0 + 1.0;", "b.x = float(float16_t(fract(a.x))) * 3.0 + 1.0;"
    found = proof_of(old, new)
    assert (found.outcome, found.reason) == ("differs", "NEW is less precise")
    tolerated = proof_of(old, new, tolerance=0.01, **QUICK)
    assert tolerated.outcome != "differs" and 1e-4 < tolerated.largest_error < 1e-3
    assert proof_of(new, old, **QUICK).outcome != "differs"


def test_close_has_the_largest_error_and_what_was_run():
    found = proof_of("b.x = a.x / 3.0;", "b.x = a.x * (1.0 / 3.0);")
    assert found.outcome == "close" and 0 < found.largest_error < 2e-7
    assert found.runs > 100 and found.reached == found.changed > 0
    assert "the largest error seen is " in claim(found)


def test_close_needs_the_runs_to_agree():
    found = proof_of("b.n = int(float(a.n) / 41.0);", "b.n = int(float(a.n) * (1.0 / 41.0));")
    assert found.outcome in ("undecided", "differs") and found.results


def test_a_race_that_only_new_has_names_both_accesses():
    code = GROUP + "s[i] = a.v[i]; {} b.v[i] = s[3u - i];"
    found = proof_of(code.replace("{}", "barrier();"), code.replace("{}", ""))
    between = "between s[i] = a.v[i] and b.v[i] = s[3u - i]"
    assert (found.outcome, found.results[0].new) == (
        "differs",
        f"undefined: a race on s, {between}",
    )


def test_a_race_that_new_mends_is_told():
    code = GROUP + "s[i] = a.v[i]; {} b.v[i] = s[3u - i];"
    found = proof_of(code.replace("{}", ""), code.replace("{}", "barrier();"), **QUICK)
    assert found.outcome != "differs"
    assert "NEW is defined on an input on which OLD has a race on s" in found.reason


def test_no_order_of_atomics_excuses_an_undefined_result():
    rest = "barrier(); int slot = atomicAdd(s[0], 1); b.v[slot & 7] = slot;"
    found = proof_of(GROUP + "if (i == 0u) s[0] = a.n;" + rest, GROUP + rest)
    assert found.outcome == "differs" and found.results[0].new == "undefined"


@pytest.mark.parametrize(
    "template",
    [
        "for (uint n = 0u; n < pc.columns / 256u; n++) b.n += c.v[n * pc.stride] {} 3;",
        "if (pc.mode != 1234u) return; if (pc.columns < 700u) return; b.n = a.n {} 3;",
        "if (pc.stride == pc.columns * 3u + 77u && pc.columns > 40u) b.n = a.n {} 3;",
    ],
)
def test_the_search_gets_behind_sizes_and_modes(template):
    found = proof_of(*(SIZES + template.replace("{}", operation) for operation in "+*"))
    assert found.outcome == "differs"


def test_many_lanes_are_not_taken_for_a_long_loop():
    loop = "precise vec4 sum = vec4(0); for ({}) sum += texture(t, p.xy + float(n)); colour = sum;"
    heads = "int n = 0; n < 32; n++", "int n = 31; n >= 0; n--"
    found = proof_of(*map(loop.format, heads), stage="frag", prove_budget=0.5)
    assert found.runs > 2000 and "too long" not in lines(found)[0]


def test_a_wide_workgroup_with_large_tables_is_judged():
    head = "layout(local_size_x = 256) in; struct T { vec4 v[160]; };"
    head += (
        "layout(binding = 2) readonly buffer C { T t; } c; ||| uint i = gl_LocalInvocationIndex;"
    )
    code = head + "T t = c.t; b.rest[i] = int(t.v[i & 127u].x > 0.0) {} 2;"
    found = proof_of(*(code.replace("{}", operation) for operation in "+*"))
    assert found.outcome == "differs" and len(found.input) < 3
