"""Looking for an input on which two programs differ."""

from collections import Counter
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field

import numpy as np

from spvdiff.prove.ir.code import Program
from spvdiff.prove.ir.types import OverBudget
from spvdiff.prove.lower.given import OUTSIDE
from spvdiff.prove.run.evaluator.drivers import COPIES
from spvdiff.prove.run.evaluator.faults import UNKNOWN, UNORDERED, Fault, FaultCause
from spvdiff.prove.run.inputs.batch import Case
from spvdiff.prove.run.numbers import Array, ranks_among_equals
from spvdiff.prove.run.search.bench import Bench, Trial
from spvdiff.prove.run.search.judge import CaseJudgement, Kind, Measure, judge
from spvdiff.prove.run.search.shrinking import largest_float
from spvdiff.prove.run.search.steering import Steering
from spvdiff.spirv.instruction import Instruction

_FIRST_LANES, _GROWTH = 512, 4  # of the first batch; each later one has so many times more
_MOST_CASES = 4096
_MOST_JUDGED = 48  # inputs of one batch
_ENOUGH_RUNS = 30_000
_HOPELESS = 3  # batches whose runs all end for a reason which no input is likely to mend
# NEW is less precise once so many inputs show that, and so many times more than show the reverse.
_OFTEN, _FAR_MORE_OFTEN = 4, 10
# Among larger inputs that lie close together, nearly any regrouping loses digits. It shows no more
# than that on some kinds of input.
_FAR = 500
_CLEARLY, _COMMON = 8, 0.1  # times the tolerance, and the share of the runs that are apart
_MOST_SIZED = 16  # inputs of one batch
_FLUKES = 0.02  # the share of the runs that rounding may put apart
_CANCELLATIONS = 0.2  # and in which it may be all that is left of a small result


@dataclass
class RunTally:
    """What the runs of a search have shown, short of a difference."""

    runs: int = 0  # whose results were compared
    reached: set[Instruction] = field(default_factory=set)
    largest_error: float | None = None
    apart: int = 0  # runs in which a result is beyond the tolerance
    unlike: int = 0  # runs in which a result, however small, has no digit left
    kinds: Counter[Kind] = field(default_factory=Counter)
    # Each with its reason, and whether it was OLD's.
    faults: Counter[tuple[FaultCause, str, bool]] = field(default_factory=Counter)
    example: tuple[Bench, CaseJudgement] | None = None  # of results that are apart
    has_flipped: bool = False  # rounding or a NaN changed an integer, or made a number none
    has_lost_precision: bool = False  # on inputs of some kind

    @property
    def is_agreed(self) -> bool:
        """Whether the runs agree, but for flukes of rounding."""
        is_rare = self.apart <= self.runs * _FLUKES and self.unlike <= self.runs * _CANCELLATIONS
        return is_rare and not self.has_flipped and not self.has_lost_precision


class Search:
    """A search on one bench. `changed` has the instructions that it aims at."""

    def __init__(
        self, bench: Bench, changed: Set[Instruction], tolerance: float, tally: RunTally
    ) -> None:
        self._bench = bench
        self._tolerance = tolerance
        self._tally = tally
        self._changed = [_by_block(plan.program, changed) for plan in bench.plans]
        self._steering = Steering(bench, [blocks.keys() for blocks in self._changed])
        self._lanes = _FIRST_LANES
        self._most_lanes = bench.most_lanes
        self._batches = self._runs = self._flips = 0
        self._judging = 0.0  # the work that it took
        self._is_over = False
        self._undefined: dict[Fault, list[Case]] = {}  # a few inputs for each way in which OLD is
        self._studied: set[int] = set()  # seeds

    @property
    def targets(self) -> set[Instruction]:
        """The changed instructions that the programs have."""
        return {i for blocks in self._changed for changed in blocks.values() for i in changed}

    @property
    def is_content(self) -> bool:
        return self._steering.is_content

    def go_on(self, until: float, advance: Callable[[], None]) -> CaseJudgement | None:
        """Run batches until the bench has done so much work, or a difference is found."""
        while not self._is_over and (self._bench.work < until or not self._batches):
            lanes = min(self._lanes, self._most_lanes)
            per_case = self._bench.case_lanes
            fewest = 4 if self._most_lanes >= 4 * per_case else 1
            cases = self._steering.cases(min(max(lanes // per_case, fewest), _MOST_CASES))
            if not self._batches and len(cases) > 1:
                cases[0] = Case(0)
            self._batches, self._lanes = self._batches + 1, _GROWTH * lanes
            try:
                if judgement := self.try_cases(cases):
                    return judgement
            except OverBudget as obstacle:
                self._tally.faults[FaultCause.BUDGET, str(obstacle), True] += 1
                self._is_over, self._most_lanes = len(cases) == 1, lanes // _GROWTH
            advance()
        return None

    def try_cases(self, cases: Sequence[Case]) -> CaseJudgement | None:
        bench = self._bench
        trial = bench.run(cases)
        meter, before = trial.old.batch.meter, trial.old.batch.meter.work
        measure = Measure(trial, bench.kept)
        has_inputs = trial.old.batch.has_been_read
        self._count(trial, measure, has_inputs)
        is_useful = measure.is_compared & (measure.has_result | ~measure.has_result.any())
        self._steering.learn(trial, is_useful, has_inputs=has_inputs)
        for side, position in self._steering.reached:
            self._tally.reached.update(self._changed[side].get(position, ()))
        bench.work += meter.work - before
        # The next batch is larger, and none of its runs should be cut short for that alone.
        bench.expect(0 if trial.old.has_fault(FaultCause.BUDGET).any() else _GROWTH * before)
        is_unmodelled = trial.old.has_fault(FaultCause.NOT_MODELLED).mean() > 0.9
        is_endless = trial.old.has_fault(FaultCause.BUDGET).all()
        is_stuck = (is_unmodelled or is_endless) and not self._runs and self._batches >= _HOPELESS
        self._is_over = not has_inputs or is_stuck or self._runs >= _ENOUGH_RUNS
        return self._examine(trial, measure)

    def replay(self, case: Case) -> CaseJudgement | None:
        """Run an input that showed a difference before. A loss of precision needs no others."""
        judgement = self.try_cases([case])
        example = self._tally.example and self._tally.example[1]
        if example and example.kind is Kind.LESS_PRECISE and self._is_confirmed(example):
            return example
        return judgement

    def mended(self) -> Fault | None:
        """A way in which OLD is undefined on an input that NEW runs to its end."""
        faults = [(fault, case) for fault, cases in self._undefined.items() for case in cases]
        if not faults:
            return None
        try:
            run_of_new = self._bench.run([case for _, case in faults], is_swapped=True).old
        except OverBudget:
            return None
        ends = zip(faults, run_of_new.fault_numbers, strict=True)
        return next((fault for (fault, _), number in ends if not number), None)

    def _count(self, trial: Trial, measure: Measure, has_inputs: bool) -> None:
        tally, comparison = self._tally, measure.comparison
        runs = int(measure.is_compared.sum())
        self._runs += runs
        tally.runs += runs if has_inputs else min(runs, 1)
        tally.apart += int((measure.error > self._tolerance).sum())
        tally.unlike += int((measure.gap > 0.5).sum())
        if any(results.is_float for results in comparison.results):
            tally.largest_error = max(tally.largest_error or 0.0, float(measure.finite_error.max()))
        for run in trial.runs:
            counts = np.bincount(run.fault_numbers)[1:].tolist()
            for fault, count in zip(run.faults, counts, strict=False):
                if count and fault.cause is not FaultCause.IMPOSSIBLE and fault.reason != OUTSIDE:
                    tally.faults[fault.cause, fault.reason, run.is_reference] += count
        for number, fault in enumerate(trial.old.faults, 1):
            if fault.is_undefined and fault.reason != OUTSIDE and len(self._undefined) < _OFTEN:
                cases = np.flatnonzero(trial.old.fault_numbers == number)[:_OFTEN].tolist()
                self._undefined.setdefault(fault, [trial.old.batch.cases[n] for n in cases])
        if comparison.doubts & UNKNOWN:
            tally.faults[FaultCause.NOT_MODELLED, comparison.unknown, True] += runs
        if comparison.doubts & UNORDERED or comparison.is_unordered.any():
            tally.faults[FaultCause.ORDER, "", True] += runs + 1

    def _examine(self, trial: Trial, measure: Measure) -> CaseJudgement | None:
        """Judge the inputs whose results are furthest apart."""
        bench, tally = self._bench, self._tally
        suspects = np.flatnonzero(measure.is_suspect(self._tolerance))
        # Where judging has found nothing for long, only the most striking inputs get it.
        if not len(suspects) or (self._judging > bench.work / 2 and self._batches % 3):
            return None
        lanes = np.bincount(trial.old.lanes.case, minlength=trial.old.batch.count)
        order = _most_telling(measure, suspects, lanes)
        fitting = np.cumsum(lanes[order]) * COPIES <= self._most_lanes
        chosen = order[: max(min(int(fitting.sum()), _MOST_JUDGED), 1)].tolist()
        before = bench.work
        judgements = judge(bench, [trial.old.batch.cases[n] for n in chosen], self._tolerance)
        self._judging += bench.work - before
        tally.kinds.update(judgement.kind for judgement in judgements)
        for number, judgement in zip(chosen, judgements, strict=True):
            is_rounding = Kind.ROUNDING <= judgement.kind <= Kind.LESS_PRECISE
            if is_rounding and measure.error[number] == np.inf:
                self._flips += 1
        for judgement in judgements:
            if judgement.kind is Kind.LESS_PRECISE and not tally.has_lost_precision:
                tally.has_lost_precision = self._is_no_fluke(judgement.case)
        tally.has_flipped = tally.has_flipped or self._flips >= _OFTEN
        worse, better = tally.kinds[Kind.LESS_PRECISE], tally.kinds[Kind.MORE_PRECISE]
        is_often_worse = worse >= _OFTEN + _FAR_MORE_OFTEN * better
        tally.has_lost_precision |= is_often_worse
        shown = self._clear_loss(judgements, measure.error[chosen]) if is_often_worse else None
        ranked = sorted(judgements, key=lambda f: (-f.kind, f is not shown))
        for judgement in ranked[:3]:
            is_often = judgement is shown
            if (judgement.kind.is_difference or is_often) and self._is_confirmed(judgement):
                return judgement
            most_telling = tally.example[1].kind if tally.example else Kind.NOTHING
            if judgement.kind > most_telling and not judgement.kind.is_difference:
                tally.example = bench, judgement
        return None

    def _clear_loss(
        self, judgements: Sequence[CaseJudgement], errors: Array
    ) -> CaseJudgement | None:
        """A loss of precision that is common or large, on inputs that are not large."""
        is_common = self._tally.apart > _COMMON * self._tally.runs
        pairs = zip(
            judgements, errors > (1 if is_common else _CLEARLY) * self._tolerance, strict=True
        )
        clear = [f for f, is_clear in pairs if is_clear and f.kind is Kind.LESS_PRECISE]
        usual = (f for f in clear[:_MOST_SIZED] if largest_float(self._bench, f.case) < _FAR)
        return next(usual, None)

    def _is_no_fluke(self, case: Case) -> bool:
        """Whether NEW is often less precise on inputs whose values are of the same kinds."""
        if case.seed in self._studied or len(self._studied) >= _OFTEN:
            return False
        self._studied.add(case.seed)
        count = min(max(self._most_lanes // COPIES // self._bench.group_lanes, 3), _MOST_JUDGED)
        alike = [case._replace(salt=salt) for salt in range(1, count + 1)]
        kinds = Counter(judgement.kind for judgement in judge(self._bench, alike, self._tolerance))
        return kinds[Kind.LESS_PRECISE] > count / 4 + _FAR_MORE_OFTEN * kinds[Kind.MORE_PRECISE]

    def _is_confirmed(self, judgement: CaseJudgement) -> bool:
        """Whether other drivers show the same."""
        if not self._bench.has_floats:
            return True
        return (
            judge(self._bench, [judgement.case], self._tolerance, seed=2)[0].kind is judgement.kind
        )


def _by_block(program: Program, changed: Set[Instruction]) -> dict[int, list[Instruction]]:
    """The changed instructions of each block that has any, by the block's position."""
    by_block: dict[int, list[Instruction]] = {}
    for block in program.blocks:
        for instruction in filter(changed.__contains__, block.instructions):
            by_block.setdefault(block.position, []).append(instruction)
    return by_block


def _most_telling(measure: Measure, suspects: Array, lanes: Array) -> Array:
    """Inputs in the order in which to judge them. Each sort of suspicion takes turns."""
    is_infinite = np.isinf(measure.gap[suspects])
    sorts = np.select(
        [measure.is_undefined[suspects], is_infinite, measure.is_open[suspects]], [1, 2, 3]
    )
    errors, gaps = measure.finite_error[suspects], measure.gap[suspects]
    sizes = np.minimum(errors, 0.25) + np.minimum(gaps, 1) / 1000
    order = np.lexsort((-sizes / np.sqrt(lanes[suspects]), sorts))
    ranks = ranks_among_equals(sorts[order])
    turns = np.where(sorts[order], 2 * ranks, ranks)  # plain errors get twice as many
    return np.asarray(suspects[order[np.argsort(turns, kind="stable")]])
