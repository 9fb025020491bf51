"""Choosing the next inputs, so that the search gets to the changed code.

Sizes, strides and modes are knobs. An input that got far keeps most of its knobs, and the others
are turned to values that the comparison which stopped it suggests.
"""

import random
from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np

from spvdiff.prove.dependence import Node
from spvdiff.prove.ir.code import (
    Access,
    BasicBlock,
    Compute,
    Intrinsic,
    IrStatement,
    Storage,
    Value,
)
from spvdiff.prove.ir.types import BOOL
from spvdiff.prove.lower.specialization import SPECIALIZATION
from spvdiff.prove.run.evaluator.faults import FaultCause
from spvdiff.prove.run.evaluator.state import BatchRun
from spvdiff.prove.run.inputs.batch import Case, value_rows
from spvdiff.prove.run.inputs.catalogue import Place
from spvdiff.prove.run.inputs.draws import InputField
from spvdiff.prove.run.inputs.regions import IS_SPECIALIZED, VALUE
from spvdiff.prove.run.numbers import Array
from spvdiff.prove.run.search.bench import Bench, Trial

_MOST_KNOBS = 160
_KEPT = 6  # inputs for each block and each fault
_MOST_VARIED = 256  # inputs in a batch
_MOST_AIMED_AT = 24  # blocks
_LARGEST_SUGGESTION = 1 << 16

Spot = tuple[int, int]  # a side, and the position of a block


class _Hints(NamedTuple):
    """The knobs that a branch or a fault depends on, and the integers that are used on the way."""

    knobs: list[int]
    constants: list[int]
    compared: list[Value]


class _Parent(NamedTuple):
    seed: int
    knobs: list[int]
    hints: _Hints | None
    suggestions: list[int]


class Steering:
    """`targets` has, for each side, the positions of the blocks with changed code."""

    def __init__(self, bench: Bench, targets: Sequence[Set[int]]) -> None:
        self._bench = bench
        self._random = random.Random(0)
        self._targets = {(side, position) for side, some in enumerate(targets) for position in some}
        self._places: dict[Place, int] = {}
        self._fields: list[InputField] = []
        self._knob_values: dict[Value, list[int]] = {}
        self._flags: dict[int, list[int]] = {}  # that make a specialization constant's knob count
        self._hints: dict[Node, _Hints] = {}
        # The blocks that were reached by inputs on which the results were compared.
        self._reached: dict[Spot, list[_Parent]] = {}
        self._counts: dict[Spot, int] = {}
        self._frontier: dict[object, list[_Parent]] = {}
        self._seeds = 0
        for plan in bench.plans:
            for statement in plan.beyond_registers:
                self._find_knobs(statement)

    @property
    def reached(self) -> Set[Spot]:
        return self._counts.keys()

    @property
    def is_content(self) -> bool:
        """Whether all changed code was reached, by more than a few inputs."""
        return all(self._counts.get(spot, 0) > 4 * _KEPT for spot in self._targets)

    def _find_knobs(self, statement: IrStatement) -> None:
        address = statement.address
        if isinstance(statement, Intrinsic) and statement.name == "specialization":
            assert isinstance(statement.details, tuple)
            region = SPECIALIZATION, statement.details[0]
            value, flag = self._knob((region, VALUE)), self._knob((region, IS_SPECIALIZED))
            self._knob_values[statement.results[0]] = value + flag
            self._flags |= dict.fromkeys(value, flag)
        elif isinstance(statement, Access) and address and not address.indexes:
            if address.variable.storage not in (Storage.CONSTANT, Storage.BUFFER):
                return
            for result, offset in zip(statement.results, statement.offsets, strict=False):
                place = address.variable.region, address.offset + offset
                self._knob_values[result] = self._knob(place)

    def _knob(self, place: Place) -> list[int]:
        """The number of the knob at a place, if that is one."""
        if place not in self._places and len(self._places) < _MOST_KNOBS and place[1] >= 0:
            field = self._bench.catalogue.field_at(*place)
            if field and field.type.kind != "float" and len(field.choices) != 1:
                self._places[place] = len(self._fields)
                self._fields.append(field)
        return [self._places[place]] if place in self._places else []

    def cases(self, count: int) -> list[Case]:
        """Inputs for the next batch: new ones, and variations of those that got far."""
        spots = sorted(self._reached, key=lambda spot: self._counts[spot])[:_MOST_AIMED_AT]
        pools = [self._reached[spot] for spot in spots]
        frontier = [*self._frontier.values()]
        varied: list[Case] = []
        wanted = min(count * 3 // 4 or self._random.randrange(2), _MOST_VARIED)
        while len(varied) < wanted and (pools or frontier):
            some = pools if pools and (not frontier or self._random.random() < 0.5) else frontier
            varied.append(self._varied(self._random.choice(self._random.choice(some))))
        first, self._seeds = self._seeds + 1, self._seeds + count - len(varied)
        return [*varied, *map(Case, range(first, self._seeds + 1))]

    def _varied(self, parent: _Parent) -> Case:
        rng, knobs = self._random, parent.knobs.copy()
        aimed = parent.hints.knobs if parent.hints else []
        turns = rng.choice((1, 1, 2, 2, 3, 5) if aimed else (0, 1, 1, 2, 3)) if knobs else 0
        for _ in range(turns):
            is_aimed = aimed and rng.random() < 0.85
            number = rng.choice(aimed) if is_aimed else rng.randrange(len(knobs))
            field = self._fields[number]
            knobs[number] = self._turned(field, knobs[number], parent) & field.type.mask
            for flag in self._flags.get(number, ()):
                knobs[flag] = 1
        catalogue, sizes = self._bench.catalogue, (field.type.size for field in self._fields)
        rows = [
            (catalogue.numbers[r], at, n, bits)
            for (r, at), n, bits in zip(self._places, sizes, knobs, strict=True)
        ]
        seed = parent.seed if rng.random() < 0.35 else rng.getrandbits(60) + 1
        return Case(seed, value_rows(rows))

    def _turned(self, field: InputField, value: int, parent: _Parent) -> int:
        """Another value for a knob."""
        rng = self._random
        if field.choices or field.type is BOOL:
            return rng.choice(field.choices or (0, 1))
        hinted = parent.hints.constants if parent.hints else []
        constants = hinted or self._bench.catalogue.draws.integers
        constant, other = rng.choice(constants), rng.choice(parent.knobs)
        suggested = rng.choice(parent.suggestions or constants)
        return rng.choice(
            (
                *(suggested + step for step in (0, 0, 1, -1, value)),
                *(constant * factor for factor in (1, 1, 2, rng.randrange(1, 5), max(value, 1))),
                *(value * 2, value // 2, value + 1, max(value - 1, 0), constant + 1),
                *(other, other * rng.choice(parent.knobs), 1 << rng.randrange(11)),
                *(0, 1, rng.randrange(2, 9), rng.randrange(9, 200)),
            )
        )

    def learn(self, trial: Trial, is_useful: Array, *, has_inputs: bool) -> None:
        """Keep the inputs of a trial that got far. Those that are useful had results to compare.

        Unless the programs read any inputs, no others can get further.
        """
        batch = trial.old.batch
        columns = [
            batch.column(*place, f.type.size)
            for place, f in zip(self._places, self._fields, strict=True)
        ]
        knobs = np.array(columns, np.uint64).reshape(-1, batch.count).T
        for side, run in enumerate(trial.runs):
            visitors = {position: run.lanes.in_any(mask) for position, mask in run.visits.items()}
            batch.meter.work += len(visitors) * (15 + run.lanes.count / 200)
            for position, is_there in visitors.items():
                if count := int(np.count_nonzero(is_there & is_useful)):
                    spot = side, position
                    self._counts[spot] = self._counts.get(spot, 0) + count
                    if spot in self._targets:
                        kept = self._reached.setdefault(spot, [])
                        self._keep(kept, run, knobs, is_there & is_useful, None)
            if has_inputs:
                self._aim_at_branches(side, run, knobs, visitors, is_useful)
                self._aim_at_faults(side, run, knobs, visitors)

    def _aim_at_branches(
        self, side: int, run: BatchRun, knobs: Array, visitors: dict[int, Array], is_useful: Array
    ) -> None:
        """Keep the inputs that were turned away from changed code."""
        blocks = run.plan.program.blocks
        missed = sorted(at for s, at in self._targets if s == side and (s, at) not in self._counts)
        branches = [b for b in blocks if b.selector and b.position in visitors]
        wanted = []
        for block in branches:
            if any((side, edge.target.position) not in self._counts for edge in block.edges):
                wanted.append(block)
            else:
                self._frontier.pop(block, None)
        if not wanted:
            return
        guards = set(run.plan.dependence.guards([blocks[at] for at in missed[:_MOST_AIMED_AT]]))
        for block in [b for b in wanted if b in guards][:_MOST_AIMED_AT] or wanted[:4]:
            is_there = visitors[block.position]
            chosen = is_there & is_useful if (is_there & is_useful).any() else is_there
            self._keep(self._frontier.setdefault(block, []), run, knobs, chosen, block)

    def _aim_at_faults(
        self, side: int, run: BatchRun, knobs: Array, visitors: dict[int, Array]
    ) -> None:
        """Keep the inputs that met a fault in changed code that few others got through."""
        rare = (spot for spot in self._targets if self._counts.get(spot, 0) < _KEPT)
        went_far = [visitors[at] for its_side, at in rare if its_side == side and at in visitors]
        if not went_far and self._counts:
            if not side:
                aims = self._frontier.items()
                self._frontier = {aim: kept for aim, kept in aims if isinstance(aim, BasicBlock)}
            return
        has_gone_far = np.logical_or.reduce(went_far) if went_far else True
        for number, (cause, _, statement, _) in enumerate(run.faults, 1):
            is_its = (run.fault_numbers == number) & has_gone_far
            if statement and cause is not FaultCause.NOT_MODELLED and is_its.any():
                self._keep(self._frontier.setdefault(statement, []), run, knobs, is_its, statement)

    def _keep(
        self,
        kept: list[_Parent],
        run: BatchRun,
        knobs: Array,
        is_chosen: Array,
        aim: BasicBlock | IrStatement | None,
    ) -> None:
        hints = self._hints_for(run, aim) if aim else None
        compared = hints.compared if hints else []
        cases = np.flatnonzero(is_chosen).tolist()
        for case in self._random.sample(cases, min(len(cases), 2)):
            lane = min(int(run.lanes.first_of_case[case]), run.lanes.count - 1)
            seen = (run.values[value.number] for value in compared)
            numbers = [int(x[lane] if x.ndim else x) for x in seen]
            suggestions = [number for number in numbers if number < _LARGEST_SUGGESTION]
            seed = run.batch.cases[case].seed
            kept.append(_Parent(seed, knobs[case].tolist(), hints, suggestions))
        del kept[:-_KEPT]
        run.batch.meter.work += 40

    def _hints_for(self, run: BatchRun, aim: BasicBlock | IrStatement) -> _Hints:
        if aim not in self._hints:
            nodes = run.plan.dependence.slice([aim], by_control=not isinstance(aim, BasicBlock))
            values = [n for n in nodes if isinstance(n, Value) and n.type.kind != "float"]
            tests = (n for n in nodes if isinstance(n, Compute) and n.results[0].type is BOOL)
            self._hints[aim] = _Hints(
                knobs=[number for value in values for number in self._knob_values.get(value, ())],
                constants=[x.type.signed(x.bits) for x in values if x.bits and x.type is not BOOL],
                compared=[arg for test in tests for arg in test.args if arg.type.kind == "int"][:8],
            )
            run.batch.meter.work += 2 * len(nodes)
        return self._hints[aim]
