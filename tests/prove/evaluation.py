"""Runs a module in the evaluator on bytes, as a driver would get them."""

import struct
import subprocess
from typing import NamedTuple

import numpy as np

from spvdiff.prove.ir.code import BINDING
from spvdiff.prove.ir.types import BOOL, F16, F32, F64, I8, Float, floating, integer
from spvdiff.prove.lower.functions import source_of
from spvdiff.prove.lower.source import setting_for
from spvdiff.prove.lower.specialization import SPECIALIZATION, specialization_constants
from spvdiff.prove.run.evaluator.drivers import COPIES, Drivers
from spvdiff.prove.run.evaluator.lanes import Lanes
from spvdiff.prove.run.evaluator.machine import execute
from spvdiff.prove.run.evaluator.memory import STORED_TYPES
from spvdiff.prove.run.evaluator.state import BatchRun
from spvdiff.prove.run.inputs.batch import NO_VALUES, Batch, Case
from spvdiff.prove.run.inputs.pages import Meter
from spvdiff.prove.run.inputs.regions import BUFFER_SIZE, DISPATCH, IS_SPECIALIZED, VALUE
from spvdiff.prove.run.numbers import AsWritten
from spvdiff.prove.run.search.bench import Bench
from spvdiff.read.document import read_document
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.numbers import float_type

_MOST_VALUES, _MOST_WORK, _MOST_BYTES = 10**6, 10**8, 1 << 30
_MARGIN = 4  # times the spread among drivers
ENCODINGS = {
    "bf16": (16, "BFloat16KHR"),
    "e5m2": (8, "Float8E5M2EXT"),
    "e4m3": (8, "Float8E4M3EXT"),
}
TYPES = {
    **{f"{sign}{width}": integer(width) for sign in "iu" for width in (8, 16, 32, 64)},
    **{name: floating(float_type(*stated).floating) for name, stated in ENCODINGS.items()},
    "bool": BOOL,
    "f16": F16,
    "f32": F32,
    "f64": F64,
}


def binding(number):
    return BINDING, 0, number


def source_in(code, specialization=None, function=None):
    """The first entry point, with the specialization constants that are sizes fixed.

    `specialization` has the bytes of some constants, by their numbers. A `function` names one that
    takes the place of the entry point's.
    """
    module = read_document(code, "", load_grammar()).parts[0].module
    entry, setting = module.entry_points[0], setting_for(module)
    if function:
        (id_,) = (f.id for f in module.functions if module.names[f.id] == function)
        entry = entry._replace(function=id_)
    constants = specialization_constants(source_of(module, entry, setting))
    given = {n: int.from_bytes(data, "little") for n, data in (specialization or {}).items()}
    sizes = {c.number: given.get(c.number) for c in constants if c.is_size}
    return source_of(module, entry, setting._replace(specialized=sizes))


class Evaluator:
    """One module, which is lowered once and may be run often."""

    def __init__(self, code, specialization=None, function=None):
        self._specialization = specialization or {}
        source = source_in(code, specialization, function)
        self._bench = Bench([source, source], _MOST_VALUES, _MOST_WORK)
        self.plan = self._bench.plans[0]

    def run(
        self,
        resources,
        starts=None,
        *,
        workgroups=(1, 1, 1),
        subgroup_size=32,
        with_drivers=False,
        is_reference=False,
    ):
        """`resources` has the bytes of some regions, which start at `starts` or at 0.

        A region may also have several pieces, by their offsets. All else is zero. Unless the run
        `is_reference`, an undefined operation only taints its result. A run `with_drivers` has
        `COPIES` of the input.
        """
        bench, copies = self._bench, COPIES if with_drivers else 1
        given = {DISPATCH: struct.pack("<4I", *workgroups, subgroup_size), **resources}
        for region, data in resources.items():
            given[BUFFER_SIZE, *region] = struct.pack("<I", len(data))
        for number, data in self._specialization.items():
            given[SPECIALIZATION, number] = (1 << 8 * IS_SPECIALIZED).to_bytes(
                VALUE, "little"
            ) + data
        case = Case(0, self._stated(given, starts or {}))
        batch = Batch(bench.catalogue, [case] * copies, Meter(_MOST_BYTES))
        lanes, numbers = Lanes(batch, bench.stages[0], np.ones(copies, bool)), AsWritten()
        if with_drivers:
            numbers = Drivers(lanes.case, bench.kept, self.plan.source.is_kernel, 1)
        run = BatchRun(self.plan, lanes, numbers, None)
        run.is_reference = is_reference
        execute(run, _MOST_WORK)
        return run

    def runs(self, resources, **options):
        """The run as written, and the one with drivers."""
        return [self.run(resources, with_drivers=each, **options) for each in (False, True)]

    def _stated(self, resources, starts):
        numbers, rows = self._bench.catalogue.numbers, [NO_VALUES]
        for region in resources.keys() & numbers:
            pieces = resources[region]
            if not isinstance(pieces, dict):
                pieces = {starts.get(region, 0): pieces}
            for start, data in pieces.items():
                offsets = start + np.arange(len(data))
                columns = np.broadcast_arrays(numbers[region], offsets, 1, np.frombuffer(data, "B"))
                rows.append(np.array(columns, np.uint64).T)
        return np.concatenate(rows)


def evaluate(code, resources, starts=None, *, specialization=None, **options):
    """The run of a module. The options are those of `Evaluator.run`."""
    return Evaluator(code, specialization).run(resources, starts, **options)


def values_after(run, region, type_, offsets):
    """What a region holds at some offsets, and its taints. Each has a row for each copy."""
    assert not run.faults, run.faults[0].reason
    copies = run.batch.count
    cases = np.repeat(np.arange(copies), len(offsets))
    with np.errstate(all="ignore"):
        values, taints = run.memory(region).final(cases, np.tile(offsets, copies), type_)
    taints = np.zeros(len(values), np.uint8) if taints is None else taints
    return values.reshape(copies, -1), taints.reshape(copies, -1)


class Values(NamedTuple):
    """Some results, as they are written and as the evaluator's drivers give them."""

    written: np.ndarray
    spread: np.ndarray  # the most that one is from the exact one; infinite for other integers
    is_known: np.ndarray

    def allow(self, theirs):
        """Whether a real driver's results are as near as the judge of runs takes them to be."""
        return ~self.is_known | (_distance(theirs, self.written) <= _MARGIN * self.spread)


def every_way(runs, region, type_, offsets):
    (written, taints), (drivers, _) = (values_after(run, region, type_, offsets) for run in runs)
    spread = np.maximum(
        _distance(written[0], drivers[0]), _distance(drivers, drivers[0]).max(axis=0)
    )
    least = type_.least_normal if isinstance(type_, Float) else 0
    return Values(written[0], spread + least, taints[0] == 0)


def _distance(a, b):
    with np.errstate(all="ignore"):
        gap = np.abs(a.astype(float) - b) if a.dtype.kind == "f" else np.inf
        return np.where(
            (a == b) | ((a != a) & (b != b)), 0, np.nan_to_num(gap, nan=np.inf, posinf=np.inf)
        )


def bytes_after(run, region, size, start=0):
    """What a region holds after the run. Every byte must be known.

    It ends where all that the module declares of the region does.
    """
    size = min(size, run.memory(region).pages.extent - start)
    values, taints = values_after(run, region, I8, start + np.arange(size))
    assert not taints.any(), f"bytes {np.flatnonzero(taints[0]).tolist()} are not known"
    return values[0].tobytes()


def stored(run, region):
    """The numbers that a run wrote to a region, by their offsets. One with a taint is None."""
    _, offsets, kinds = run.memory(region).stored()
    numbers = {}
    for offset, kind in zip(offsets.tolist(), kinds.tolist(), strict=True):
        type_ = STORED_TYPES[kind]
        values, taints = values_after(run, region, type_, [offset])
        number = float(values[0, 0]) if isinstance(type_, Float) else int(values[0, 0])
        numbers[offset] = None if taints[0, 0] else number
    return numbers


def assembled(text):
    """Assembly as a binary that is valid for Vulkan. This needs spirv-as and spirv-val."""
    target = ["--target-env", "vulkan1.3"]
    code = _through(["spirv-as", *target, "-", "-o", "-"], text.encode())
    _through(["spirv-val", *target, "-"], code)
    return code


def _through(command, data):
    done = subprocess.run(command, input=data, capture_output=True)
    assert not done.returncode, done.stderr.decode()
    return done.stdout
