"""The results of runs side by side: what each program left at each place that either wrote to."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spvdiff.prove.ir.code import OUTPUTS, Region
from spvdiff.prove.ir.types import BOOL, Float, Type
from spvdiff.prove.lower.variables import built_in_at
from spvdiff.prove.run.evaluator.faults import (
    ABSENT,
    SOUND,
    UNDEFINED,
    UNKNOWN,
    UNORDERED,
    Fault,
    tainted,
)
from spvdiff.prove.run.evaluator.memory import STORED_TYPES, UNSEEN, RegionUsage
from spvdiff.prove.run.evaluator.state import BatchRun
from spvdiff.prove.run.inputs.regions import DISCARD, EVENT, EVENTS, OPERAND
from spvdiff.prove.run.numbers import Array
from spvdiff.prove.run.search.bench import Trial

# Outputs that have a meaning even if they are not written.
_WITH_DEFAULTS = [
    "PointSize",
    "FragDepth",
    "SampleMask",
    "Layer",
    "ViewportIndex",
    "FragStencilRefEXT",
    "ClipDistance",
    "CullDistance",
    "PrimitiveShadingRateKHR",
    "CullPrimitiveEXT",
]


class Results(NamedTuple):
    """Results of one type in one region. The arrays of values have a row for each copy."""

    region: Region
    type: Type
    cases: Array
    offsets: Array
    old: Array
    new: Array
    is_open: Array  # NEW's is undefined in some copy
    is_absent: Array  # NEW has no such output

    @property
    def is_float(self) -> bool:
        return isinstance(self.type, Float)

    def chosen(self, which: Array) -> "Results":
        """Some of the results, by a mask or by indexes."""
        arrays = self.cases, self.offsets, self.old, self.new, self.is_open, self.is_absent
        return Results(self.region, self.type, *(array[..., which] for array in arrays))

    def distance(self, a: Array, b: Array) -> Array:
        """How far values are apart. Infinite for different integers, or for a number and a NaN."""
        if not self.is_float:
            return np.where(a == b, 0.0, np.inf)
        gap = np.abs(a - b)
        is_same = (a == b) | (np.isnan(a) & np.isnan(b))
        return np.where(is_same, 0.0, np.where(np.isnan(gap), np.inf, gap))

    def size(self, least: float) -> Array:
        """What an error is relative to: the larger of the two as written, and at least this."""
        if not self.is_float:
            return np.ones(len(self.cases))
        sizes = np.nan_to_num(np.abs([self.old[0], self.new[0]]), nan=0, posinf=0)
        return np.asarray(sizes.max(axis=0, initial=least))


class Comparison:
    """The results of trials on the same inputs. Those that cannot be compared are left out.

    Several trials are compared only at the places of the results that they are `among`.
    """

    def __init__(self, trials: Sequence[Trial], among: Sequence[Results] | None = None) -> None:
        self._trials = trials
        self._among = among
        self.count = trials[0].old.batch.count // trials[0].copies
        self.doubts = SOUND  # what kept some results from being compared
        self.unknown = ""
        self.is_unordered = self._in_any_run(lambda run: run.is_unordered)
        self._has_ended = ~self._in_any_run(lambda run: run.fault_numbers)
        self.is_compared = self._has_ended & ~self.is_unordered
        with np.errstate(all="ignore"):
            self.results = [results for results in self._all() if len(results.cases)]

    def flags(self, of_run: Callable[[BatchRun], Array]) -> Array:
        """Where an array of the runs is set: by side, by copy and by input."""
        each = (
            np.array([of_run(run).reshape(-1, trial.copies).T for run in trial.runs], bool)
            for trial in self._trials
        )
        return np.concatenate([*each], axis=1)

    def _in_any_run(self, of_run: Callable[[BatchRun], Array]) -> Array:
        return np.asarray(self.flags(of_run).any(axis=(0, 1)))

    def faults_of_new(self, case: int) -> list[Fault | None]:
        """What ended NEW's run on each copy of an input."""
        return [t.new.fault(case * t.copies + n) for t in self._trials for n in range(t.copies)]

    def _all(self) -> Iterator[Results]:
        cases = np.flatnonzero(self.is_compared)
        old, new = self.flags(lambda run: run.is_discarded)
        is_discarded = (old | new).any(axis=0)
        if is_discarded.any():
            never = np.zeros(len(cases), bool)
            offsets = np.zeros_like(cases)
            yield Results(DISCARD, BOOL, cases, offsets, old[:, cases], new[:, cases], never, never)
        usages = {
            region: memory.usage
            for trial in self._trials
            for run in trial.runs
            for region, memory in run.memories.items()
            if memory.usage.is_written and memory.usage.storage not in UNSEEN
        }
        if self._trials[0].old.lanes.stage.model == "Geometry":
            usages.pop(OUTPUTS, None)
        for region, usage in usages.items():
            cases, offsets, numbers = self._places(region)
            is_wanted = self._has_ended[cases] & ~(is_discarded[cases] & (region == OUTPUTS))
            for number in np.unique(numbers[is_wanted]).tolist():
                chosen = is_wanted & (numbers == number)
                type_ = STORED_TYPES[number]
                yield self._read(region, usage, type_, cases[chosen], offsets[chosen])

    def _places(self, region: Region) -> tuple[Array, Array, Array]:
        """The places that were written. Where both sides wrote, OLD says what type it has."""
        if self._among is not None:
            chosen = (results for results in self._among if results.region == region)
            parts = [
                np.array(np.broadcast_arrays(r.cases, r.offsets, STORED_TYPES.index(r.type)))
                for r in chosen
            ]
            cases, offsets, numbers = np.concatenate([np.zeros((3, 0), np.int64), *parts], axis=1)
            return cases, offsets, numbers
        (trial,) = self._trials
        memories = filter(None, (run.memories.get(region) for run in trial.runs))
        parts = [np.array(memory.stored()) for memory in memories]
        places = parts[0]
        if len(parts) == 2 and not np.array_equal(parts[0], parts[1]):
            places = np.concatenate(parts, axis=1)
            sizes = np.array([type_.size for type_ in STORED_TYPES])[places[2]]
            order = np.lexsort((sizes, places[1], places[0]))
            keys = np.array([places[0], places[1], sizes])[:, order]
            places = places[:, order[np.append(True, (keys[:, 1:] != keys[:, :-1]).any(axis=0))]]
        trial.old.batch.meter.work += 100 + sum(part.size for part in parts) / 20
        return places[0], places[1], places[2]

    def _read(
        self, region: Region, usage: RegionUsage, type_: Type, cases: Array, offsets: Array
    ) -> Results:
        old, was = self._final(0, region, usage, type_, cases, offsets)
        new, now = self._final(1, region, usage, type_, cases, offsets)
        if region == EVENTS:  # a title that is absent says that nothing happened
            was, now = (np.where(offsets % EVENT == 0, SOUND, taints) for taints in (was, now))
        is_absent = now & ABSENT != 0
        if is_absent.any():
            now = now | tainted(self._have_defaults(region, offsets, is_absent), UNKNOWN)
        is_defined = was & (UNDEFINED | ABSENT) == 0
        if doubts := np.bitwise_or.reduce((was | now)[is_defined]) & (UNKNOWN | UNORDERED):
            first = self._trials[0]
            self.doubts |= doubts
            self.unknown = self.unknown or first.old.unknown or first.new.unknown
        is_open = now & UNDEFINED != 0
        kept = self.is_compared[cases] & (was == 0) & (now & (UNKNOWN | UNORDERED) == 0)
        if is_open.any():
            # The order of atomics may move results about, but does not make any undefined.
            is_whole = ~np.isin(cases, cases[~is_defined])
            kept |= is_open & is_whole & ((was | now) & UNKNOWN == 0)
        return Results(region, type_, cases, offsets, old, new, is_open, is_absent).chosen(kept)

    def _final(
        self,
        side: int,
        region: Region,
        usage: RegionUsage,
        type_: Type,
        cases: Array,
        offsets: Array,
    ) -> tuple[Array, Array]:
        """What one side left at some places: a row of values for each copy, and their taints."""
        rows, taints = [], np.zeros(len(cases), np.uint8)
        for trial in self._trials:
            memory = trial.runs[side].memory(region, usage._replace(is_written=False))
            copies = (cases * trial.copies + np.arange(trial.copies)[:, None]).ravel()
            values, taint = memory.final(copies, np.tile(offsets, trial.copies), type_)
            dtype = float if isinstance(type_, Float) else values.dtype
            rows.append(values.reshape(trial.copies, -1).astype(dtype))
            if taint is not None:
                taints |= np.bitwise_or.reduce(taint.reshape(trial.copies, -1))
        return np.concatenate(rows), taints

    def _have_defaults(self, region: Region, offsets: Array, is_absent: Array) -> Array:
        """Which of the outputs that NEW lacks have a meaning all the same."""
        catalogue, with_defaults = self._trials[0].old.batch.catalogue, []
        for offset in np.unique(offsets[is_absent]).tolist():
            output = catalogue.label_of(offset % EVENT // OPERAND) if region == EVENTS else offset
            if isinstance(output, int) and (name := built_in_at(output)[0]) in _WITH_DEFAULTS:
                with_defaults.append(offset)
                self.unknown = f"the default of {name}"
        return np.asarray(is_absent & np.isin(offsets, with_defaults))
