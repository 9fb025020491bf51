"""Deciding what it means that two runs are apart.

Floats are measured. Each input is run as written, and by drivers that compute in double precision
and add errors of their own. A result is stable if it is nearly the same for all of them.
"""

from collections.abc import Sequence
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from spvdiff.prove.ir.code import Region
from spvdiff.prove.ir.types import Float, Type
from spvdiff.prove.run.evaluator.drivers import FILLING, ROUNDING
from spvdiff.prove.run.evaluator.faults import Fault, FaultCause
from spvdiff.prove.run.inputs.batch import Case
from spvdiff.prove.run.numbers import Array, ranks_among_equals
from spvdiff.prove.run.search.bench import Bench, Trial
from spvdiff.prove.run.search.results import Comparison, Results

_MARGIN = 4  # times the spread among drivers, that two results must be apart
_FAR_WORSE = 16  # times the error of the other side
_MOST_JUDGED = 2048  # results of one type in one region, of each input
_MOST_SHOWN = 64
# Rows of a comparison, in which the run as written comes first.
_WRITTEN, _EXACT = 0, 1
_FILLED, _ROUNDED = slice(_EXACT, FILLING.stop + 1), slice(ROUNDING.stop + 1)


class Kind(IntEnum):
    """What an input shows, from the least to the most."""

    NOTHING = auto()
    MORE_PRECISE = auto()
    ROUNDING = auto()  # the results are apart, but OLD's rests on rounding
    ON_A_NAN = auto()  # or on a NaN or an infinity
    LESS_PRECISE = auto()  # which counts only if it is no fluke
    NEW_NAN = auto()
    UNDEFINED_VALUE = auto()
    UNDEFINED_BEHAVIOUR = auto()
    APART = auto()

    @property
    def is_difference(self) -> bool:
        return self >= Kind.NEW_NAN


class Disagreement(NamedTuple):
    region: Region
    offset: int
    type: Type
    old: float
    new: float | None  # None if it is undefined


class CaseJudgement(NamedTuple):
    kind: Kind
    case: Case
    disagreements: Sequence[Disagreement] = ()
    fault: Fault | None = None  # of NEW
    why_undefined: str = ""


class Measure:
    """How far apart the results of a trial as written are. Each array has an element an input.

    An error is relative to the size of the result, or to 1 if that is less. A gap has no such
    floor. Both are infinite for an integer, and for a NaN that only NEW has.
    """

    def __init__(self, trial: Trial, kept: set[Type]) -> None:
        self.comparison = comparison = Comparison([trial])
        self.is_compared = comparison.is_compared
        self.gap, self.error, self.finite_error = np.zeros((3, comparison.count))
        self.is_discrete = np.zeros(comparison.count, bool)  # an integer or a boolean differs
        self.is_open = trial.new.has_guessed & self.is_compared
        self.has_result = np.zeros(comparison.count, bool)
        is_undefined = trial.new.has_fault(FaultCause.UNDEFINED) & ~trial.old.is_unordered
        self.is_undefined = is_undefined | trial.new.has_fault(FaultCause.RACE)
        with np.errstate(all="ignore"):
            for results in comparison.results:
                self._add(results, kept)

    def _add(self, results: Results, kept: set[Type]) -> None:
        distance, cases = results.distance(results.old[0], results.new[0]), results.cases
        self.has_result[cases] = True
        self.is_open[cases[results.is_open | results.is_absent]] = True
        if isinstance(results.type, Float):
            is_promised = np.isfinite(results.old[0]) | (results.type in kept)
            distance = np.where(is_promised & (distance > results.type.least_normal), distance, 0)
        else:
            self.is_discrete[cases[distance > 0]] = True
        if distance.any():
            error = distance / results.size(1)
            np.maximum.at(self.gap, cases, distance / results.size(1e-300))
            np.maximum.at(self.error, cases, error)
            np.maximum.at(self.finite_error, cases, np.where(np.isfinite(error), error, 0))

    def is_suspect(self, tolerance: float) -> Array:
        return np.asarray((self.gap > tolerance) | self.is_open | self.is_undefined)


def judge(
    bench: Bench, cases: Sequence[Case], tolerance: float, seed: int = 1
) -> list[CaseJudgement]:
    """Run inputs in every way, and say what each shows."""
    written = bench.run(cases)
    with np.errstate(all="ignore"):
        suspects = [_suspects(results, written) for results in Comparison([written]).results]
    comparison = Comparison([written, *bench.run_drivers(cases, seed)], suspects)
    return _Judge(comparison, written, tolerance).judgements(cases)


def _suspects(results: Results, written: Trial) -> Results:
    """The results as written that may show a difference: of each input, those furthest apart."""
    gaps = results.distance(results.old[0], results.new[0]) / results.size(1)
    gaps[results.is_open | results.is_absent] = np.inf
    suspects = np.flatnonzero((gaps > 0) | written.new.has_guessed[results.cases])
    suspects = suspects[np.lexsort((-gaps[suspects], results.cases[suspects]))]
    ranks = ranks_among_equals(results.cases[suspects])
    return results.chosen(np.sort(suspects[ranks < _MOST_JUDGED]))


class _Judge:
    def __init__(self, comparison: Comparison, written: Trial, tolerance: float) -> None:
        self._comparison = comparison
        self._written = written
        self._tolerance = tolerance
        # The run as written does not look for these.
        old, new = (flags[_EXACT:] for flags in comparison.flags(lambda run: run.has_met_special))
        self._old_is_special = np.asarray(old.any(axis=0))
        self._new_is_special = np.asarray(new[_ROUNDED].all(axis=0))
        self._is_newly_special = self._new_is_special & ~self._old_is_special
        self._has_guessed = np.asarray(comparison.flags(lambda run: run.has_guessed)[1].any(axis=0))
        self._has_fault = comparison.flags(lambda run: run.fault_numbers)

    def judgements(self, cases: Sequence[Case]) -> list[CaseJudgement]:
        with np.errstate(all="ignore"):
            judged = [(results, self._kinds(results)) for results in self._comparison.results]
        numbered = enumerate(cases)
        return [self._fault(n, case) or self._judgement(n, case, judged) for n, case in numbered]

    def _fault(self, number: int, case: Case) -> CaseJudgement | None:
        """The judgement for an input on which NEW is undefined, whatever the driver."""
        old, new = (flags[:, number] for flags in self._has_fault)
        faults = self._comparison.faults_of_new(number)
        fault = next((fault for fault in faults if fault), None)
        if old.any() or not fault or not all(not each or each.is_undefined for each in faults):
            return None
        if self._written.old.is_unordered[number] and fault.cause is not FaultCause.RACE:
            return None
        follows_nan = self._is_newly_special[number] and new[_WRITTEN]
        follows_guess = self._has_guessed[number] and new[_FILLED].any()
        is_sure = new.all() or follows_nan or follows_guess
        return CaseJudgement(Kind.UNDEFINED_BEHAVIOUR, case, fault=fault) if is_sure else None

    def _judgement(
        self, number: int, case: Case, judged: list[tuple[Results, Array]]
    ) -> CaseJudgement:
        each = [np.where(results.cases == number, kinds, Kind.NOTHING) for results, kinds in judged]
        kind = Kind(max((int(kinds.max()) for kinds in each), default=Kind.NOTHING))
        if kind is Kind.LESS_PRECISE and any((kinds == Kind.MORE_PRECISE).any() for kinds in each):
            kind = Kind.ROUNDING
        if kind is Kind.NOTHING:
            return CaseJudgement(kind, case)
        shown = []
        for (results, _), kinds in zip(judged, each, strict=True):
            for n in np.flatnonzero(kinds >= min(kind, Kind.NEW_NAN))[:_MOST_SHOWN].tolist():
                new = None if kinds[n] == Kind.UNDEFINED_VALUE else results.new[_WRITTEN, n].item()
                offset, old = int(results.offsets[n]), results.old[_WRITTEN, n].item()
                shown.append(Disagreement(results.region, offset, results.type, old, new))
        shown.sort(key=lambda d: (d.new is None, repr(d.region), d.offset))
        why = self._written.new.why_undefined
        return CaseJudgement(kind, case, shown[:_MOST_SHOWN], why_undefined=why)

    def _kinds(self, results: Results) -> Array:
        """What each result shows."""
        old, new, distance, cases = results.old, results.new, results.distance, results.cases
        least = results.type.least_normal if isinstance(results.type, Float) else 0
        small, tolerated = (self._tolerance * results.size(floor) + least for floor in (0, 1))
        old_errors, new_errors = distance(old, old[_EXACT]), distance(new, new[_EXACT])
        old_spread, new_spread = old_errors.max(axis=0), new_errors.max(axis=0)
        gap = distance(old[_WRITTEN], new[_WRITTEN])
        beyond_old = _MARGIN * old_spread + small
        is_beyond, old_is_special = gap > tolerated, self._old_is_special[cases]

        def is_worse(errors: Array, others: Array) -> Array:
            """Where one side is far from its exact result as written, and the other never is."""
            other = others[_ROUNDED].max(axis=0)
            is_far = errors[_WRITTEN] > np.maximum(tolerated, _FAR_WORSE * other)
            is_measured = is_beyond & np.isfinite(old_spread) & results.is_float
            return np.asarray(is_far & (other < tolerated) & is_measured)

        is_old_stable = np.isfinite(old[_WRITTEN]) & (old_spread < results.size(1) / _MARGIN)
        is_no_number = is_old_stable & ~np.isfinite(new[_WRITTEN])
        shows_special = is_no_number | (~old_is_special & (gap > beyond_old))
        least_gap = np.minimum(gap, distance(old[_EXACT], new[_EXACT]))
        may_differ = distance(new[_FILLED], old[_EXACT]).max(axis=0) > beyond_old
        is_filled_apart = distance(new[_FILLED], new[_EXACT]).max(axis=0) > 0
        is_open = results.is_open | results.is_absent
        is_undefined = is_open | (self._has_guessed[cases] & is_filled_apart)
        # The first of these that holds says what a result shows.
        rules = (
            (is_undefined & may_differ, Kind.UNDEFINED_VALUE),
            (results.is_absent & np.isfinite(old_spread), Kind.UNDEFINED_VALUE),
            (is_open, Kind.NOTHING),
            (least_gap > beyond_old + _MARGIN * new_spread, Kind.APART),
            (self._new_is_special[cases] & shows_special, Kind.NEW_NAN),
            (is_worse(new_errors, old_errors), Kind.LESS_PRECISE),
            (is_worse(old_errors, new_errors), Kind.MORE_PRECISE),
            (is_beyond & old_is_special, Kind.ON_A_NAN),
            (is_beyond, Kind.ROUNDING),
        )
        return np.select([holds for holds, _ in rules], [kind for _, kind in rules], Kind.NOTHING)
