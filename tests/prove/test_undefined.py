"""Undefined values that enter a function or a window, where they must not cancel."""

import pytest

from spvdiff.prove import prover
from tests.prove.proofs import proof_of, shader
from tests.prove.refusals import disassembled, refusal
from tests.prove.test_windows import long
from tests.support import needs

pytestmark = needs("glslang", "spirv-dis")

BY_VALUE = "int f(int x) { return RESULT; }"
CONSTANT = "int f(const int x) { return RESULT; }"
GLOBAL = "int x; int f() { return RESULT; }"
FROM_A_BUFFER = "int f() { int x = a.n; return RESULT; }"


def sides(text, **options):
    return [shader(text.replace("RESULT", result), **options) for result in ("0", "x - x")]


@pytest.mark.parametrize(
    "text",
    [
        f"{BY_VALUE} ||| int u; b.n = f(u);",
        f"{CONSTANT} ||| int u; b.n = f(u + 1);",
        f"{BY_VALUE} ||| int u; if (a.n > 0) u = 1; b.n = f(u);",
        f"{BY_VALUE} ||| int u; for (int i = 0; i < a.n; i++) u = i; b.n = f(u);",
        f"{BY_VALUE} ||| int u; for (int i = 0; i < a.n; i++) {{ b.n += f(u); u = i; }}",
        f"{BY_VALUE} ||| ivec2 u; u.x = 1; b.n = f(u.y);",
        f"{BY_VALUE} ||| b.n = f(1 << a.n);",
        f"{BY_VALUE} ||| b.n = f(a.n << 40);",
        f"{BY_VALUE} ||| b.n = f(clamp(0, a.n, 5));",
        f"{BY_VALUE} ||| b.n = f(bitfieldExtract(a.n, 8, b.n));",
        f"{BY_VALUE} layout(constant_id = 0) const int N = 1; ||| b.n = f((1 << N) + 1);",
        f"{BY_VALUE} int g(int y) {{ return f(y); }} ||| int u; b.n = g(1) + g(u);",
        f"{BY_VALUE} int g() {{ int u; return u; }} ||| b.n = f(g());",
        f"{BY_VALUE} void g(out int y) {{ if (a.n > 0) y = 1; }} ||| int u; g(u); b.n = f(u);",
        f"{BY_VALUE} void g(out int y) {{ y = 1 << a.n; }} ||| int u = 0; g(u); b.n = f(u);",
        f"{GLOBAL} ||| b.n = f(); x = 1;",
        f"{GLOBAL} void g() {{ if (a.n > 0) return; x = 1; }} ||| g(); b.n = f();",
        f"{GLOBAL} void g() {{ int u; x = u; }} ||| x = 0; g(); b.n = f();",
        f"{FROM_A_BUFFER} ||| int u; a.n = u; b.n = f();",
        f"""{FROM_A_BUFFER} layout(binding = 0) buffer C {{ int n; }} c;
        ||| int u; c.n = u; b.n = f();""",
        f"""{FROM_A_BUFFER} layout(buffer_reference) buffer R {{ int n; }};
        layout(push_constant) uniform P {{ R r; }}; ||| int u; r.n = u; b.n = f();""",
    ],
)
def test_a_function_does_not_cancel_a_value_that_may_be_undefined(text):
    assert refusal(*sides(text))


def test_an_output_starts_undefined():
    text = "layout(location = 1) out int x; int f() { return RESULT; } ||| b.n = f(); x = 1;"
    assert refusal(*sides(text, stage="frag"))


def test_an_undefined_constant():
    texts = [disassembled(side) for side in sides(f"{CONSTANT} ||| b.n = f(7);")]
    assert refusal(*texts) is None
    assert refusal(*(text.replace("OpConstant %int 7", "OpUndef %int") for text in texts))


@pytest.mark.parametrize("start", ["int u;", "int u = 1 << a.n;", "int u; if (a.n > 0) u = 1;"])
def test_a_window_does_not_cancel_one_either(start):
    old, new = (shader(start + long(f"b.v[1] = {result};")) for result in ("0", "u - u"))
    assert refusal(old, new)


@pytest.mark.parametrize(
    "text",
    [
        f"{BY_VALUE} ||| int u; if (a.n > 0) u = 1; else u = 2; b.n = f(u);",
        f"{BY_VALUE} ||| int u; if (a.n > 0) u = 1; else return; b.n = f(u);",
        f"{BY_VALUE} ||| b.n = f(a.n << 3); b.u = 1u << a.u;",
        f"{BY_VALUE} void g(out int y) {{ y = 1; }} ||| int u; g(u); b.n = f(u);",
        f"{GLOBAL} void g() {{ x = a.n; }} ||| g(); b.n = f();",
        f"{FROM_A_BUFFER} ||| int u; b.v[0] = u; b.n = f();",
    ],
)
def test_a_function_whose_inputs_are_defined_is_not_inlined(text, monkeypatch):
    monkeypatch.delattr(prover, "lower_entry_point")
    assert refusal(*sides(text)) is None


def test_a_function_is_proved_in_its_caller_if_only_that_shows_its_inputs_defined():
    text = f"{BY_VALUE} ||| ivec2 u; u.x = a.n; b.n = f(u.x);"
    proof = proof_of(text.replace("RESULT", "x * 2"), text.replace("RESULT", "x + x"))
    assert (proof.outcome, proof.unobserved) == ("same", 0)
