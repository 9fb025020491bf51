"""Making an input on which two programs differ as simple as it can be.

Many simpler inputs are tried in one batch.
"""

import random
from collections.abc import Callable, Sequence

import numpy as np

from spvdiff.prove.ir.code import Region
from spvdiff.prove.ir.types import Float, OverBudget
from spvdiff.prove.run.bench import Bench
from spvdiff.prove.run.draws import Field
from spvdiff.prove.run.inputs import BITS, NO_VALUES, OFFSET, REGION, Batch, Case
from spvdiff.prove.run.judge import Finding, Kind, Measure, judge
from spvdiff.prove.run.numbers import COPIES, Array
from spvdiff.prove.run.pages import PAGE
from spvdiff.prove.run.results import Comparison

_MOST_TRIED = 256  # inputs in a batch
_MOST_VALUES = 400_000  # that they state together
_MOST_LOOKED_UP = 20_000  # values whose fields are looked up one by one
_ROUNDS = 4
_MOST_SIMPLIFIED = 64  # values that are tried as shorter numbers
_READABLE = 24  # values
_PATIENCE = 3  # times the budget
_ORDERS = 4  # in which edits are combined

Edit = tuple[Array, int | None]  # rows of the values, and their new bits; None removes them


def values_read(bench: Bench, case: Case) -> Array:
    """Every value of an input that either program reads, or leaves as a result."""
    trial = bench.run([case], records=True)
    Comparison([trial])
    return stated(trial.old.batch)


def stated(batch: Batch) -> Array:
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


def shrink(bench: Bench, finding: Finding, tolerance: float, budget: float) -> Finding:
    """A finding on an input without a seed, with as few and as short values as were found."""
    shrinker = _Shrinker(bench, finding, tolerance, budget)
    try:
        for phase in (shrinker.reduce_sizes, shrinker.remove, shrinker.simplify, shrinker.remove):
            shrinker.do(phase)
    except OverBudget:
        pass  # what was found so far has been confirmed
    return shrinker.finding


class _Shrinker:
    def __init__(self, bench: Bench, finding: Finding, tolerance: float, budget: float) -> None:
        self._bench = bench
        self._tolerance = tolerance
        self._start, self._budget = bench.work, budget
        self._random = random.Random(0)
        self._values = self._needed(finding.case)
        self.finding = finding._replace(case=Case(0, self._values))
        self._is_careful = False

    @property
    def _may_go_on(self) -> bool:
        """Whether there is budget left. An input that is too long to read is worth more."""
        factor = _PATIENCE if len(self._values) > _READABLE else 1
        return self._bench.work < self._start + factor * self._budget

    def _field(self, row: Array) -> Field:
        catalogue = self._bench.catalogue
        field = catalogue.field_at(catalogue.regions[int(row[REGION])], int(row[OFFSET]))
        assert field
        return field

    def _needed(self, case: Case) -> Array:
        """The values that are read, and that an input would not have anyway."""
        values = values_read(self._bench, case)
        self._bench.work += len(values) / 2
        is_few = len(values) < _MOST_LOOKED_UP
        simplest = [(self._field(row).choices or (0,))[0] for row in values] if is_few else -1
        return np.asarray(values[values[:, BITS] != np.array(simplest).astype(np.uint64)])

    def do(self, phase: Callable[[], None]) -> None:
        """Run a phase on runs as written alone, and again with drivers if they do not agree."""
        before = self._values
        phase()
        if self._values is not before and not self._is_careful and not self._confirm():
            self._values, self._is_careful = before, True
            phase()
        if self._values is not before and self._is_careful and not self._confirm():
            self._values = before

    def _confirm(self) -> bool:
        case = Case(0, self._needed(Case(0, self._values)))
        findings = [judge(self._bench, [case], self._tolerance, seed)[0] for seed in self._seeds]
        if all(self._is_as_good(finding) for finding in findings):
            self.finding, self._values = findings[0], case.values
        return self.finding.case is case

    @property
    def _seeds(self) -> Sequence[int]:
        return (1, 2) if self._bench.has_floats else (1,)

    def _is_as_good(self, finding: Finding) -> bool:
        return finding.kind is self.finding.kind or finding.kind is Kind.APART

    @property
    def _capacity(self) -> int:
        most = min(
            self._bench.most_lanes // self._bench.case_lanes,
            _MOST_VALUES // (len(self._values) + 1),
        )
        return max(min(most // (COPIES // 2 if self._is_careful else 1), _MOST_TRIED), 2)

    def _hold(self, candidates: Sequence[Array]) -> list[bool]:
        """Whether each of some inputs still shows the difference."""
        cases = [Case(0, values) for values in candidates]
        if self._is_careful:
            return [*map(self._is_as_good, judge(self._bench, cases, self._tolerance))]
        trial = self._bench.run([Case(0, self._values), *cases])
        measure = Measure(trial, self._bench.kept)
        if self.finding.kind is Kind.UNDEFINED_BEHAVIOUR:
            holds = measure.is_undefined | measure.is_open
        elif self.finding.kind is Kind.UNDEFINED_VALUE:
            holds = measure.is_open
        elif self.finding.kind is Kind.APART and not measure.is_discrete[0]:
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
                passing += (edit for edit, is_held in zip(some, holds, strict=True) if is_held)
        return passing

    def _apply(self, edits: list[Edit]) -> None:
        """Make as many as can be found of some edits that each keep the difference."""
        orders = [edits, *(self._random.sample(edits, len(edits)) for _ in range(_ORDERS - 1))]
        steps = max(self._capacity // _ORDERS, 1)
        lengths = sorted({-(-len(edits) * n // steps) for n in range(1, steps + 1)}, reverse=True)
        tries = [order[:n] for n in lengths for order in orders[: 1 if n == len(edits) else None]]
        tries = tries[: self._capacity] if edits[1:] else []
        holds = self._hold([self._edited(some) for some in tries]) if tries else []
        held = (some for some, is_held in zip(tries, holds, strict=True) if is_held)
        self._values = self._edited(next(held, edits[:1]))

    def remove(self) -> None:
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

    def reduce_sizes(self) -> None:
        """Make the integers outside arrays smaller, so that less of the arrays is read."""
        for _ in range(_ROUNDS):
            if not _READABLE < len(self._values) < _MOST_LOOKED_UP:
                return
            fields = enumerate(map(self._field, self._values))
            sizes = [n for n, field in fields if field.type.kind == "int" and not field.is_in_array]
            if not self._simplify(sizes, may_remove=True):
                return
            self._values = self._needed(Case(0, self._values))

    def simplify(self) -> None:
        """Put short numbers in place of the others."""
        for _ in range(_ROUNDS):
            if not self._simplify(range(len(self._values)), may_remove=False):
                return

    def _simplify(self, rows: Sequence[int], *, may_remove: bool) -> bool:
        """Make some values simpler. Says whether that could be done for any."""
        edits: list[Edit] = []
        for row in rows[:_MOST_SIMPLIFIED]:
            options = _simpler(self._field(self._values[row]), int(self._values[row, BITS]))
            edits += [(np.array([row]), None)] if may_remove else []
            edits += ((np.array([row]), bits) for bits in options)
        simplest: dict[int, Edit] = {}
        for edit in self._passing(edits):
            simplest.setdefault(int(edit[0][0]), edit)
        if simplest:
            self._apply([*simplest.values()])
        return bool(simplest)


def _simpler(field: Field, bits: int) -> list[int]:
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
