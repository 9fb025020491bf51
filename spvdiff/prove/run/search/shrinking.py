"""Making an input on which two programs differ as simple as it can be.

Many simpler inputs are tried in one batch.
"""

import random
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress

import numpy as np

from spvdiff.prove.ir.code import Region
from spvdiff.prove.ir.types import Float, OverBudget
from spvdiff.prove.run.evaluator.drivers import COPIES
from spvdiff.prove.run.inputs.batch import BITS, NO_VALUES, OFFSET, REGION, Batch, Case
from spvdiff.prove.run.inputs.draws import InputField
from spvdiff.prove.run.inputs.pages import PAGE
from spvdiff.prove.run.numbers import Array, ranks_among_equals
from spvdiff.prove.run.search.bench import Bench
from spvdiff.prove.run.search.judge import CaseJudgement, Kind, Measure, judge
from spvdiff.prove.run.search.results import Comparison

_MOST_TRIED = 256  # inputs in a batch
_MOST_VALUES = 400_000  # that they state together
_MOST_LOOKED_UP = 20_000  # values whose fields are looked up one by one
_ROUNDS = 4
_MOST_SIMPLIFIED = 64  # values that are tried as shorter numbers
_LONG = 256  # values
_KEPT = 4, 64  # values at the start of a region, and bytes around a result
_READABLE = 24  # values
_PATIENCE = 3  # times the budget
_ORDERS = 4  # in which edits are combined

Edit = tuple[Array, int | None]  # rows of the values, and their new bits; None removes them


def values_read(bench: Bench, case: Case) -> Array:
    """Every value of an input that either program reads, or leaves as a result."""
    trial = bench.run([case], records=True)
    Comparison([trial])
    return _stated(trial.old.batch)


def largest_float(bench: Bench, case: Case) -> float:
    """The size of the largest float that is read of an input."""
    catalogue, sizes = bench.catalogue, [0.0]
    for region, offset, _, bits in values_read(bench, case)[:_MOST_LOOKED_UP].tolist():
        field = catalogue.field_at(catalogue.regions[region], offset)
        if field and isinstance(field.type, Float):
            sizes.append(abs(field.type.number(bits)))
    return max(sizes)


def _stated(batch: Batch) -> Array:
    """The values that were read of a batch's one input."""
    catalogue, rows = batch.catalogue, [NO_VALUES]
    touched: dict[Region, list[Array]] = {}
    for (region, size), offsets in (batch.reads or {}).items():
        starts = np.unique(np.concatenate(offsets))
        touched.setdefault(region, []).append((starts[:, None] + np.arange(size)).ravel())
    batch.reads = None
    for region, parts in touched.items():
        read = np.unique(np.concatenate(parts))
        pages = np.unique(read // PAGE) * PAGE
        codes = np.concatenate([catalogue.codes(region, page) for page in pages.tolist()])
        offsets, codes = (pages[:, None] + np.arange(PAGE)).ravel()[codes > 0], codes[codes > 0]
        sizes = np.array([field.type.size for field in catalogue.fields])[codes - 1]
        is_read = np.searchsorted(read, offsets + sizes) > np.searchsorted(read, offsets)
        for size in np.unique(sizes[is_read]).tolist():
            at = offsets[is_read & (sizes == size)]
            bits = batch.read(region, np.zeros(len(at), np.int64), at, size)
            columns = np.broadcast_arrays(catalogue.numbers[region], at, size, bits)
            rows.append(np.array([column.astype(np.uint64) for column in columns]).T)
    values = np.concatenate(rows)
    return np.asarray(values[np.lexsort((values[:, OFFSET], values[:, REGION]))])


def shrink(
    bench: Bench, judgement: CaseJudgement, tolerance: float, budget: float
) -> CaseJudgement:
    """A judgement on an input without a seed, with as few and as short values as were found."""
    shrinker = _Shrinker(bench, judgement, tolerance, budget)
    with suppress(OverBudget):  # what was found so far has been confirmed
        shrinker.shrink()
    return shrinker.judgement


class _Shrinker:
    def __init__(
        self, bench: Bench, judgement: CaseJudgement, tolerance: float, budget: float
    ) -> None:
        self._bench = bench
        self._tolerance = tolerance
        self._start, self._budget = bench.work, budget
        self._random = random.Random(0)
        self._drawn = judgement.case
        self._under = Case(0)  # gives the values that are not stated
        self._values = self._needed(judgement.case)
        self.judgement = judgement._replace(case=Case(0, self._values))
        self._is_careful = False

    @property
    def _may_go_on(self) -> bool:
        """Whether there is budget left. An input that is too long to read is worth more."""
        factor = _PATIENCE if len(self._values) > _READABLE else 1
        return self._bench.work < self._start + factor * self._budget

    def _field(self, row: Array) -> InputField:
        catalogue = self._bench.catalogue
        field = catalogue.field_at(catalogue.regions[int(row[REGION])], int(row[OFFSET]))
        assert field
        return field

    def _needed(self, case: Case) -> Array:
        """The values that are read, and that an input would not have anyway."""
        values = values_read(self._bench, case)
        self._bench.work += len(values) / 2
        is_few = len(values) < _MOST_LOOKED_UP
        simplest = [self._field(row).simplest for row in values] if is_few else -1
        return np.asarray(values[values[:, BITS] != np.array(simplest).astype(np.uint64)])

    def shrink(self) -> None:
        """Go by runs as written alone, and with drivers from the phase where they disagree."""
        phases = self._reduce_sizes, self._cut_arrays, self._remove, self._shorten, self._remove
        states = [self._values]
        for phase in phases:
            phase()
            states.append(self._values)
        done = len(phases)
        while states[done] is not states[0] and not self._confirm():
            done = next(n for n, state in enumerate(states) if state is states[done]) - 1
            self._values = states[done]
        self._is_careful, self._start = True, self._bench.work
        for phase in phases[max(done, 1) :]:  # the first needs the seed
            before = self._values
            phase()
            if self._values is not before and not self._confirm():
                self._values = before

    def _confirm(self) -> bool:
        case = Case(0, self._needed(Case(0, self._values)))
        judgements = [judge(self._bench, [case], self._tolerance, seed)[0] for seed in self._seeds]
        if all(self._is_as_good(judgement) for judgement in judgements):
            self.judgement, self._values = judgements[0], case.values
        return self.judgement.case is case

    @property
    def _seeds(self) -> Sequence[int]:
        return (1, 2) if self._bench.has_floats else (1,)

    def _is_as_good(self, judgement: CaseJudgement) -> bool:
        return judgement.kind is self.judgement.kind or judgement.kind is Kind.APART

    @property
    def _capacity(self) -> int:
        most = min(
            self._bench.most_lanes // self._bench.case_lanes,
            _MOST_VALUES // (len(self._values) + 1),
        )
        return max(min(most // (COPIES // 2 if self._is_careful else 1), _MOST_TRIED), 2)

    def _hold(self, candidates: Sequence[Array]) -> list[bool]:
        """Whether each of some inputs still shows the difference."""
        cases = [self._under._replace(values=values) for values in candidates]
        if self._is_careful:
            return [*map(self._is_as_good, judge(self._bench, cases, self._tolerance))]
        trial = self._bench.run([self._under._replace(values=self._values), *cases])
        measure = Measure(trial, self._bench.kept)
        if self.judgement.kind is Kind.UNDEFINED_BEHAVIOUR:
            holds = measure.is_undefined | measure.is_open
        elif self.judgement.kind is Kind.UNDEFINED_VALUE:
            holds = measure.is_open
        elif self.judgement.kind is Kind.APART and not measure.is_discrete[0]:
            least = min(measure.finite_error[0] / 8, 0.01)
            holds = (measure.finite_error >= least) & (measure.gap > self._tolerance)
        else:
            holds = measure.error > (self._tolerance if measure.error[0] < np.inf else 1e30)
        return [*map(bool, holds[1:])]

    def _edited(self, edits: Sequence[Edit]) -> Array:
        values, is_kept = self._values.copy(), np.ones(len(self._values), bool)
        for rows, bits in edits:
            if bits is None:
                is_kept[rows] = False
            else:
                values[rows, BITS] = bits
        return np.asarray(values[is_kept])

    def _passing(self, edits: Sequence[Edit]) -> list[Edit]:
        """The edits that keep the difference, each by itself."""
        passing, size = list[Edit](), self._capacity
        for start in range(0, len(edits), size):
            if self._may_go_on:
                some = edits[start : start + size]
                holds = self._hold([self._edited([edit]) for edit in some])
                passing += compress(some, holds)
        return passing

    def _apply(self, edits: list[Edit]) -> None:
        """Make as many as can be found of some edits that each keep the difference."""
        orders = [edits, *(self._random.sample(edits, len(edits)) for _ in range(_ORDERS - 1))]
        steps = max(self._capacity // _ORDERS, 1)
        lengths = sorted({-(-len(edits) * n // steps) for n in range(1, steps + 1)}, reverse=True)
        tries = [edits, *(order[:n] for n in lengths[1:] for order in orders)][: self._capacity]
        if len(edits) > 1:
            holds = self._hold([self._edited(some) for some in tries])
            edits = next(compress(tries, holds), edits[:1])
        self._values = self._edited(edits)

    def _remove(self) -> None:
        """Remove values in ever smaller groups."""
        groups = min(self._capacity, 64)
        while len(self._values) and self._may_go_on:
            count = len(self._values)
            if count <= 2 * self._capacity:
                groups = count
            chunks = np.array_split(np.arange(count), min(groups, count))
            if passing := self._passing([(chunk, None) for chunk in chunks]):
                self._apply(passing)
            elif groups >= count:
                return
            if len(self._values) > count * 3 // 4:
                groups *= 2

    def _cut_arrays(self) -> None:
        """Try a long input with only the start of each region, and what is near a result."""
        values = self._values
        if len(values) <= _LONG:
            return
        ranks = ranks_among_equals(values[:, REGION])
        offsets = values[:, OFFSET].astype(np.int64)
        if disagreements := self.judgement.disagreements:
            ranks = np.minimum(ranks, np.abs(offsets - disagreements[0].offset))
        masks = [ranks < kept for kept in _KEPT]
        if passing := self._passing([(np.flatnonzero(~mask), None) for mask in masks]):
            self._values = self._edited(passing[:1])

    def _reduce_sizes(self) -> None:
        """Make the integers outside arrays smaller, while the seed fills what is then read."""
        explicit = self._values
        if len(explicit) >= _MOST_LOOKED_UP:
            return
        fields = map(self._field, explicit)
        sizes = explicit[[f.type.kind == "int" and not f.is_in_array for f in fields]]
        places = {(region, offset) for region, offset, _, _ in sizes.tolist()}
        stated = self._drawn.values
        others = stated[[(region, at) not in places for region, at, _, _ in stated.tolist()]]
        self._under, self._values = self._drawn, np.concatenate([sizes, others])
        rounds = 0
        while rounds < _ROUNDS and self._simplify(range(len(sizes)), to_nothing=True):
            rounds += 1
        smaller = self._under._replace(values=self._values)
        self._under, self._values = Case(0), self._needed(smaller) if rounds else explicit

    def _shorten(self) -> None:
        """Put short numbers in place of the others."""
        for _ in range(_ROUNDS):
            if not self._simplify(range(len(self._values)), to_nothing=False):
                return

    def _simplify(self, rows: Sequence[int], *, to_nothing: bool) -> bool:
        """Make some values simpler, or even the simplest. Says whether any could be."""
        edits: list[Edit] = []
        for row in rows[:_MOST_SIMPLIFIED]:
            field, bits = self._field(self._values[row]), int(self._values[row, BITS])
            if bits != field.simplest:
                options = [field.simplest] if to_nothing else []
                options += _simpler(field, bits)
                edits += ((np.array([row]), option) for option in options)
        simplest: dict[int, Edit] = {}
        for edit in self._passing(edits):
            simplest.setdefault(int(edit[0][0]), edit)
        if simplest:
            self._apply([*simplest.values()])
        return bool(simplest)


def _simpler(field: InputField, bits: int) -> list[int]:
    """The values to try in place of one, the simplest first."""
    type_ = field.type
    if field.choices:
        options = [*dict.fromkeys((field.choices[0], *sorted(field.choices)))][1:4]
    elif isinstance(type_, Float):
        number = type_.number(bits)
        short = [round(number, digits) for digits in (0, 1, 2)] if abs(number) < 1e9 else []
        options = [*dict.fromkeys(type_.bits(x) for x in (1.0, -1.0, 0.5, 2.0, *short) if x)]
    else:
        smaller = (n for n in (1, 2, 3, 1 << max(bits.bit_length() - 1, 0), bits // 2) if n < bits)
        options = sorted(set(smaller))
    return options[: options.index(bits)] if bits in options else options
