"""Loops that people rewrite, and slips in those rewrites."""

import random

import pytest

from spvdiff.prove import prover
from spvdiff.prove.check.induction import EffectPair, LoopPair
from spvdiff.prove.check.runs import Effect, SymbolicLoop
from spvdiff.prove.ir import operations as op
from tests.prove.proofs import proof_of
from tests.support import needs

pytestmark = needs("glslang")

TERM = "s = s * 3 + a.v[i & 7];"
SUM = f"for (int i = 0; i < a.n; i++) {TERM}"
OTHER = SUM.replace("* 3", "* 5")
# Each has OLD, NEW, and a slip in NEW.
REWRITES = {
    "rotated": (
        SUM,
        f"int i = 0; if (i < a.n) do {{ {TERM} i++; }} while (i < a.n);",
        ("if (i < a.n)", "if (i <= a.n)"),
    ),
    "unswitched": (
        f"for (int i = 0; i < a.n; i++) if (a.u > 2u) {TERM} else {TERM.replace('3', '5')}",
        f"if (a.u > 2u) {SUM} else {OTHER}",
        ("> 2u", "> 3u"),
    ),
    "strength_reduced": (
        "for (int i = 0; i < a.n; i++) s ^= a.v[1] + i * a.v[0];",
        "int k = a.v[1]; for (int i = 0; i < a.n; i++) { s ^= k; k += a.v[0]; }",
        ("s ^= k; k += a.v[0];", "k += a.v[0]; s ^= k;"),
    ),
    "unrolled_by_two": (
        SUM,
        f"for (int i = 0; i < a.n; i++) {{ {TERM} i++; if (i >= a.n) break; {TERM} }}",
        (">= a.n", "> a.n"),
    ),
    "counted_down": (
        "for (int i = 0; i < a.n; i++) s = s * 3 + 1;",
        "for (int left = a.n; left > 0; left--) s = s * 3 + 1;",
        ("left > 0", "left != 0"),
    ),
    "without_a_sign": (
        "for (int i = 0; i < b.rest.length(); i++) s += b.rest[i];",
        "for (uint i = 0u; i < uint(b.rest.length()); i++) s += b.rest[i];",
        ("i = 0u", "i = 1u"),
    ),
    "sunk_into_a_branch": (
        f"{SUM} if (a.u > 2u) b.v[0] = s; s = 0;",
        f"if (a.u > 2u) {{ {SUM} b.v[0] = s; }} s = 0;",
        ("} s = 0;", "}"),
    ),
    "a_test_hoisted": (
        f"for (int i = 0; i < a.n; i++) if (a.u > 2u) {TERM}",
        f"if (a.u > 2u) {SUM}",
        ("> 2u", "> 3u"),
    ),
}
SLIPS = {name: (old, new.replace(*slip)) for name, (old, new, slip) in REWRITES.items()}


def outcome(old, new, **options):
    return proof_of(*(f"int s = 1; {code} b.n = s;" for code in (old, new)), **options).outcome


@pytest.mark.parametrize("name", REWRITES)
def test_a_rewritten_loop_is_proved_both_ways(name):
    old, new, _ = REWRITES[name]
    assert (outcome(old, new), outcome(new, old)) == ("same", "same")


@pytest.mark.parametrize("name", SLIPS)
def test_a_slip_in_it_is_not(name):
    old, new = SLIPS[name]
    assert {outcome(*pair, prove_budget=0.2) for pair in ((old, new), (new, old))} <= {
        "differs",
        "undecided",
    }


def test_a_loop_that_may_not_end_cannot_be_skipped():
    loop = "for (int i = 0; i != a.n; i += 2) s++;"
    old, new = f"{loop} if (a.u < 9u) s = 0;", f"if (a.u < 9u) s = 0; else {loop}"
    assert outcome(old, new, prove_budget=0.2) == "undecided"


def spoiled(rng, terms, steps, old, new):
    """Steps with some left out, some added, and wrong definitions and invariants in others."""
    made = [step for step in steps if rng.random() < 0.9]
    for kind, pair in ((Effect, EffectPair), (SymbolicLoop, lambda a, b: LoopPair(a, b, {}))):
        sides = [[item for item in loop.inside if isinstance(item, kind)] for loop in (old, new)]
        if all(sides) and rng.random() < 0.6:
            made.insert(rng.randint(0, len(made)), pair(*map(rng.choice, sides)))
    return [spoiled_loops(rng, terms, s) if isinstance(s, LoopPair) else s for s in made]


def spoiled_loops(rng, terms, pair):
    carried = [*pair.old.carried, *pair.new.carried]
    definitions, invariants = dict(pair.definitions), [*pair.invariants]
    for own in rng.sample(carried, rng.randint(0, len(carried))):
        alike = [term for other in carried for term in other if term.width == own.symbol.width]
        partners = [c.symbol for c in pair.new.carried if c.first is own.first]
        definitions[own.symbol] = rng.choice([*alike, *partners * 9])
        if own.symbol.width == 32 and rng.random() < 0.3:
            claim = terms.apply(rng.choice((op.EQ, op.SLT)), 0, (own.symbol, rng.choice(alike)))
            invariants.append(rng.choice((claim, terms.false, terms.negate(pair.new.again))))
    steps = spoiled(rng, terms, pair.steps, pair.old, pair.new)
    return pair._replace(definitions=definitions, invariants=invariants, steps=steps)


BARRIERS = "for (int i = 0; i < a.n; i++) {{ s += subgroupAdd({}); barrier(); }}"
WRONG = {**SLIPS, "a_factor": (SUM, OTHER), "an_effect": (*map(BARRIERS.format, "is"),)}


@pytest.mark.parametrize("name", WRONG)
def test_no_wrong_guess_gives_a_proof(name, monkeypatch):
    rng, check, accepted = random.Random(name), prover.check, []

    def checking(terms, equality, claim, steps, reals):
        bodies = [run.body for run in claim.runs]
        for _ in range(12):
            terms.budget = equality.solver.budget = 10**6
            wrong = spoiled(rng, terms, steps, *bodies)
            found = check(terms, equality, claim, wrong, reals)
            accepted.append(not isinstance(found, prover.Refusal))
        return check(terms, equality, claim, steps, reals)

    monkeypatch.setattr(prover, "check", checking)
    assert outcome(*WRONG[name], prove_budget=0.2) in ("differs", "undecided")
    assert accepted and not any(accepted)
