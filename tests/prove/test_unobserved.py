"""What a proof that holds says nothing about."""

import pytest

from tests.prove.proofs import proof, proof_of
from tests.support import module, needs

pytestmark = needs("glslang")

DIVIDE = "int divide(int x, int y) {{ return x / ({}); }} ||| b.n = divide(a.n, 2);"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("int unread = a.n * 4;", "int unread = a.n << 2;"),
        ("a.n * 2;", "a.n + a.n;"),
        ("if (a.n < 3) {}", "if (3 > a.n) {}"),
        (
            "for (int i = 0; i < a.n; i++) { int x = i * 2; }",
            "for (int i = 0; i < a.n; i++) { int x = i + i; }",
        ),
        ("int g; ||| g = a.n * 2;", "int g; ||| g = a.n + a.n;"),
        ("int unread = a.n; b.n = 1;", "b.n = 1;"),
        (DIVIDE.format("y == 0 ? 1 : y"), DIVIDE.format("y != 0 ? y : 1")),
    ],
)
def test_values_that_nothing_reads_are_compared_too(old, new):
    found = proof_of(old, new)
    assert (found.outcome, found.unobserved) == ("same", 0)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("int unread = a.n + 1;", "int unread = a.n - 1;"),
        ("a.n + 1;", "a.n - 1;"),
        ("if (a.n < 3) {}", "if (a.n <= 3) {}"),
        ("int x = a.n + 1; x = 2; b.n = x;", "int x = a.n - 1; x = 2; b.n = x;"),
        ("b.n = a.n + 1; b.n = 2;", "b.n = a.n - 1; b.n = 2;"),
        (
            "ivec2 x; x.x = 1; x.y = a.n + 1; b.n = x.x;",
            "ivec2 x; x.x = 1; x.y = a.n - 1; b.n = x.x;",
        ),
        ("int x = 0; if (x > 0) b.n = a.n + 1;", "int x = 0; if (x > 0) b.n = a.n - 1;"),
        ("int g; ||| g = a.n + 1;", "int g; ||| g = a.n - 1;"),
        ("void f(int x) {} ||| f(a.n + 1);", "void f(int x) {} ||| f(a.n - 1);"),
        ("int x = 1; x = 2;", "int x = 1;"),
        (DIVIDE.format("y == 0 ? 1 : y"), DIVIDE.format("y == 1 ? 1 : y")),
    ],
)
def test_a_change_that_no_result_rests_on_is_counted(old, new):
    found = proof_of(old, new)
    assert found.outcome == "same"
    assert found.unobserved > 0


@pytest.mark.parametrize(
    ("constant", "count"), [("OpConstant %uint 7", 1), ("OpConstant %uint 1", 0)]
)
def test_an_unused_constant_is_counted_if_its_value_is_new(constant, count):
    found = proof(module().encode(), module(declarations=f"%k = {constant}").encode())
    assert (found.outcome, found.unobserved) == ("same", count)
