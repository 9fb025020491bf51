"""The words about proofs that every format shares."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate

from spvdiff.base.text import plural, shorten
from spvdiff.results.proof import OUTCOMES, Outcome, Proof

_INPUT_WIDTH = 200  # characters for the values of an input, though the first is always shown
_MOST_RESULTS = 4
_TERM_WIDTH = 120
_STATEMENT_WIDTH = 200


def lines(proof: Proof) -> list[str]:
    """The outcome with its claim, and below it the indented details."""
    return [f"{proof.outcome}: {claim(proof)}", *(f"  {line}" for line in details(proof))]


def claim(proof: Proof) -> str:
    """What follows the outcome: the input on which the two sides differ, or else the reason."""
    entry_point = proof.entry_point and f"entry point {_short(proof.entry_point)}"
    text = _input(proof) if proof.outcome == "differs" else proof.reason
    if proof.outcome == "differs" and proof.is_about_floats:
        text += f": {proof.reason}"
    text += remarks(proof)
    if is_partial(proof):
        text += f"; it says nothing about {plural(proof.unobserved, 'changed instruction')}"
    return ": ".join(filter(None, (proof.module, entry_point, text)))


def remarks(proof: Proof) -> str:
    """The end of a claim: the largest error, and what was given."""
    text = ""
    if proof.largest_error and proof.outcome != "differs":
        text += f"; the largest error seen is {proof.largest_error:.1g}"
    if proof.apart and proof.outcome == "close":
        text += f", and rounding puts {proof.apart:,} of {plural(proof.runs, 'run')} apart"
    if proof.given_is_whole:
        text += "; given the input of an earlier report"
    elif proof.given:
        text += f"; given {shorten(', '.join(proof.given), _INPUT_WIDTH)}"
    return text


def others(proof: Proof) -> str:
    """What the inputs are that a report leaves out."""
    return "zero or default" if any(part.is_default for part in proof.input) else "zero"


def is_partial(proof: Proof | None) -> bool:
    """Whether it is `same` or `close`, but leaves some of the changed code to be reviewed."""
    return proof is not None and proof.outcome in ("same", "close") and proof.unobserved > 0


def label(proof: Proof) -> str:
    """The short name of an outcome, for places that have no room for its claim."""
    return f"{proof.outcome} in part" if is_partial(proof) else proof.outcome


def details(proof: Proof) -> Iterator[str]:
    """The results that differ, and where the runs part."""
    if proof.results and proof.outcome != "differs":
        yield f"for example, {_input(proof)}"
    for result in proof.results[:_MOST_RESULTS]:
        now = shorten(result.new, 2 * _STATEMENT_WIDTH)
        yield f"{_short(result.name)} was {_short(result.old)}, and is now {now}"
    if len(proof.results) > _MOST_RESULTS:
        yield "more results differ (see --format json)"
    if proof.statement:
        where = f" in {_short(proof.function)}," if proof.function else ""
        line = f" {_short(proof.file)}:{proof.line}" if proof.file else ""
        yield f"the runs part{where} at{line}: {shorten(proof.statement, _STATEMENT_WIDTH)}"


def outcome_counts(proofs: Iterable[Proof | None]) -> dict[Outcome, int]:
    """How many have each outcome that occurs, the worst first."""
    counts = Counter(proof.outcome for proof in proofs if proof)
    return {outcome: counts[outcome] for outcome in reversed(OUTCOMES) if outcome in counts}


def label_counts(proofs: Iterable[Proof | None]) -> dict[str, int]:
    """As `outcome_counts`, but by `label`: a partial proof is not counted with the whole ones."""
    worst_first = sorted(
        filter(None, proofs), key=lambda p: (-OUTCOMES.index(p.outcome), not is_partial(p))
    )
    return dict(Counter(map(label, worst_first)))


def _input(proof: Proof) -> str:
    chosen = (part for part in proof.input if not part.is_default)
    values, zero = [f"{_short(part.name)} = {_short(part.value)}" for part in chosen], others(proof)
    if not values:
        return f"with every input {zero}"
    ends = accumulate(len(value) + len(", ") for value in values)
    shown = values[: max(sum(end <= _INPUT_WIDTH for end in ends), 1)]
    left = len(values) - len(shown)
    rest = f"{plural(left, 'more value')} (see --format json)" if left else f"all else {zero}"
    return f"with {', '.join(shown)}, and {rest}"


def _short(text: str) -> str:
    return shorten(text, _TERM_WIDTH)
