"""Changes in a long function, which are proved by the few instructions around each."""

import pytest

from spvdiff.prove import prover
from tests.prove.proofs import proof_of
from tests.support import needs

pytestmark = needs("glslang")

FILLER = "".join(f"if (x > {n}) y += x * a.v[{n % 8}]; x ^= y;" for n in range(45))


def long(middle):
    return f"int x = a.n, y = 1; {FILLER} {middle} {FILLER} b.n = x; b.v[0] = y;"


@pytest.fixture
def whole(monkeypatch):
    """The calls that lower a whole function of one side."""
    calls = []
    for name in ("lower_entry_point", "lower_function"):
        lower = getattr(prover, name)
        monkeypatch.setattr(prover, name, lambda *a, lower=lower: calls.append(a) or lower(*a))
    return calls


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x = x * 4 + y;", "x = y + (x << 2);"),
        ("if (x < y) x++; else y--;", "if (x >= y) y--; else x++;"),
        ("if (x < 5) x = 5;", "x = max(x, 5);"),
        (
            "x = y > 0 && a.v[y & 7] > 0 ? x : 1;",
            "int z = 1; if (y > 0) if (a.v[y & 7] > 0) z = x; x = z;",
        ),
        ("b.v[x & 7] = y; y = b.v[x & 7];", "b.v[x & 7] = y;"),
        ("for (int i = 0; i < y; i++) x += x;", "for (int i = 0; y > i; i++) x *= 2;"),
    ],
)
def test_only_the_code_around_a_change_is_evaluated(old, new, whole):
    found = proof_of(long(old), long(new))
    assert (found.outcome, found.unobserved, whole) == ("same", 0, [])


def test_a_change_that_needs_more_than_its_window_is_proved_in_the_whole_function(whole):
    old, new = (long(f"int z = 0; if (y > 0) b.u = 1u; x += {z};") for z in ("z", "z + z"))
    assert proof_of(old, new).outcome == "same"
    assert whole


@pytest.mark.parametrize(
    "new",
    [
        "x = x * 4 + y + int(y == 70001);",
        "y = x * 4 + y;",
        "x = x * 4 + y; b.u = b.u;",
        "if (y == 70001) return; x = x * 4 + y;",
        "if (y != 70001) x = x * 4 + y;",
    ],
)
def test_a_window_that_differs_proves_nothing(new):
    found = proof_of(long("x = x * 4 + y;"), long(new), prove_budget=0.2)
    assert found.outcome in ("differs", "undecided")


def test_a_refuted_function_is_inlined_only_into_the_entry_point(whole):
    callers = "".join(f"int f{n + 1}(int x) {{ return f{n}(x) + 1; }}" for n in range(5))
    old, new = (f"int f0(int x) {{ return x {op} 2; }} {callers} ||| b.n = f5(2);" for op in "+*")
    assert proof_of(old, new).outcome == "same"
    assert len(whole) == 4
