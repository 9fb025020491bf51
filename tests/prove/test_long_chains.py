"""Float constants that are folded again and again must not grow without bound."""

from spvdiff.prove.ir.types import Float
from tests.prove.proofs import proof_of
from tests.support import needs

pytestmark = needs("glslang")

CHAIN = "float x = a.x;" + ("x = " + "(" * 20 + "x" + " * 0.37 + 0.1)" * 20 + ";") * 5


def test_a_sum_is_regrouped_after_a_long_chain_with_short_constants(monkeypatch):
    lengths = []

    def spacing(self, number, real=Float.spacing):
        lengths.append(number.denominator.bit_length())
        return real(self, number)

    monkeypatch.setattr(Float, "spacing", spacing)
    old = f"{CHAIN} b.x = (x + a.y) + a.z;"
    new = f"{CHAIN.replace('a.x;', 'a.x * 3.0 * 5.0;')} b.x = x + (a.y + a.z);"
    assert proof_of(old.replace("a.x;", "a.x * 15.0;"), new).outcome == "close"
    assert 500 < max(lengths) < 1600


def test_an_edit_inside_a_long_chain_is_not_proved():
    edited = CHAIN.replace("0.1)", "0.2)", 1)
    assert proof_of(f"{CHAIN} b.x = x;", f"{edited} b.x = x;").outcome in ("differs", "undecided")
