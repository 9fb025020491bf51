"""Running a pair of entry points in every way that the budget allows, and what that shows."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from spvdiff.base.text import plural
from spvdiff.prove.ir.code import Region
from spvdiff.prove.ir.types import Obstacle, OverBudget
from spvdiff.prove.lower.functions import source_of
from spvdiff.prove.lower.source import Source
from spvdiff.prove.lower.specialization import specialization_constants
from spvdiff.prove.run.bench import Bench
from spvdiff.prove.run.events import IS_SPECIALIZED, SPECIALIZATION, VALUE
from spvdiff.prove.run.faults import Cause
from spvdiff.prove.run.inputs import Case
from spvdiff.prove.run.judge import Finding, Kind
from spvdiff.prove.run.naming import Namer, safe
from spvdiff.prove.run.parting import causes
from spvdiff.prove.run.search import Search, Tally
from spvdiff.prove.run.shrinking import shrink
from spvdiff.results.proof import Proof
from spvdiff.spirv.instruction import Instruction

# In steps, of which one is about a microsecond.
_ONE_RUN = 250_000
_SHRINKING = 400_000
_MOST_VALUES = 400_000  # in a program
_PATIENCE = 3  # times the budget, while changed code is still out of reach
_MOST_CONFIGURATIONS = 6
_NEAR = 30  # an error that is so many times smaller than the tolerance
_REASONS = {
    Kind.APART: "both were run on an input, and their results differ",
    Kind.UNDEFINED_BEHAVIOUR: "both were run on an input, and only NEW is undefined",
    Kind.UNDEFINED_VALUE: "both were run on an input, and NEW leaves a result undefined",
    Kind.NEW_NAN: "on finite inputs, NEW meets a NaN or an infinity where OLD does not",
    Kind.LESS_PRECISE: "NEW is less precise",
}

Example = Mapping[tuple[Region, int, int], int]  # bits, by region, offset and size


class Change(NamedTuple):
    """The code that was changed, and OLD's partner of each instruction of NEW that has one."""

    instructions: Set[Instruction]
    partners: Mapping[Instruction, Instruction]


@dataclass
class Evidence:
    """What the runs showed. The outcome of its proof is `differs`, or else `undecided`."""

    proof: Proof
    is_agreed: bool = False  # the runs found nothing that speaks against `close`
    causes: Sequence[Instruction] = ()
    accesses: Sequence[Instruction] = ()  # that race
    doubt: Cause | None = None  # the most serious reason why some runs said nothing


class Experiment:
    """A search for a difference between two entry points. `scale` multiplies its limits."""

    def __init__(
        self, sources: Sequence[Source], change: Change, tolerance: float, scale: float
    ) -> None:
        self._sources = sources
        self._change = change
        self._tolerance = tolerance
        self._scale = scale
        self._tally = Tally()
        self._configurations = _configurations(sources)
        self._searches: list[tuple[Bench, Search]] = []
        self._obstacle: Obstacle | None = None
        self._closed: set[int] = set()  # the choices of sizes that cannot be run

    @property
    def _work(self) -> float:
        return sum(bench.work for bench, _ in self._searches)

    def search(
        self, budget: float, advance: Callable[[float], None], *, is_thorough: bool
    ) -> Evidence | None:
        """Search until about so many steps are spent in all. Gives the evidence of a difference.

        The defaults of the specialization constants that are sizes get half of the work. If it
        `is_thorough`, it goes on for longer while changed code has not been reached.
        """
        budget *= self._scale
        shares = [
            0.5,
            *[0.5 / max(len(self._configurations) - 1, 1)] * (len(self._configurations) - 1),
        ]
        for factor in (1, _PATIENCE) if is_thorough else (1,):
            if factor > 1 and any(search.is_content for _, search in self._searches):
                break
            for number, share in enumerate(shares if shares[1:] else [1.0]):
                if number and self._work > 2 * factor * budget:
                    break
                if opened := self._open(number):
                    bench, search = opened
                    finding = search.go_on(
                        budget * factor * share,
                        lambda: advance(min(self._work / (_PATIENCE * budget), 1)),
                    )
                    if finding:
                        return self._difference(bench, finding)
        return None

    @property
    def is_near_tolerance(self) -> bool:
        """Whether an error was seen that may be large on other inputs."""
        return (self._tally.largest_error or 0) > self._tolerance / _NEAR

    def mended(self) -> str:
        """Say how OLD is undefined on some input on which NEW is not, if the runs met one."""
        for _, search in self._searches:
            if fault := search.mended():
                return f"NEW is defined on an input on which OLD has {safe(fault.reason)}"
        return ""

    def try_example(self, example: Example) -> Evidence | None:
        """Run an input that the solver came up with."""
        if not (opened := self._open(0)):
            return None
        (bench, search), rows = opened, []
        for (region, offset, size), bits in example.items():
            if (
                region in bench.catalogue.numbers
                and 0 <= offset < bench.catalogue.extent(region)
                and not offset % size
            ):
                number = bench.catalogue.numbers[region]
                is_constant = region[0] == SPECIALIZATION
                rows += (
                    [(number, IS_SPECIALIZED, 4, 1), (number, VALUE, size, bits)]
                    if is_constant
                    else []
                )
                field = bench.catalogue.field_at(region, offset)
                if not is_constant and not (field and field.choices and bits not in field.choices):
                    rows.append((number, offset, size, bits))
        values = np.array(rows, np.uint64).reshape(-1, 4)
        try:
            finding = search.try_cases([Case(seed, values) for seed in range(8)])
        except OverBudget:
            return None
        return finding and self._difference(bench, finding)

    def _open(self, number: int) -> tuple[Bench, Search] | None:
        """The bench and the search for one choice of sizes, unless that cannot be run."""
        specialized = self._configurations[number]
        for bench, search in self._searches:
            if bench.plans[0].source.setting.specialized is specialized:
                return bench, search
        if number in self._closed:
            return None
        try:
            sources = [
                source_of(s.module, s.entry, s.setting._replace(specialized=specialized))
                for s in self._sources
            ]
            bench = Bench(sources, round(_MOST_VALUES * self._scale), _ONE_RUN * self._scale)
        except Obstacle as obstacle:
            self._obstacle = self._obstacle or obstacle
            self._closed.add(number)
            return None
        self._searches.append(
            (bench, Search(bench, self._change.instructions, self._tolerance, self._tally))
        )
        return self._searches[-1]

    def _counted(self, proof: Proof) -> Proof:
        """A proof with what the runs reached and measured."""
        plans = [plan for bench, _ in self._searches[:1] for plan in bench.plans]
        code = {i for plan in plans for block in plan.program.blocks for i in block.instructions}
        tally, changed = self._tally, code & self._change.instructions
        reached = len(tally.reached & changed)
        return replace(
            proof,
            runs=tally.runs,
            changed=len(changed),
            reached=reached,
            largest_error=tally.largest_error,
        )

    def _shown(self, bench: Bench, finding: Finding, proof: Proof, budget: float) -> Evidence:
        """Evidence with a finding's input, its results and its place."""
        finding = shrink(bench, finding, self._tolerance, budget * self._scale)
        namer, fault = Namer(bench), finding.fault
        proof = replace(
            proof, input=tuple(namer.inputs(finding.case)), results=tuple(namer.results(finding))
        )
        if proof.outcome == "differs":
            proof = replace(
                proof,
                reason=_REASONS[finding.kind],
                is_about_floats=finding.kind in (Kind.NEW_NAN, Kind.LESS_PRECISE),
            )
        racing = (
            [s.origin for s in (fault.earlier, fault.statement) if s and s.origin]
            if fault and fault.earlier
            else []
        )
        return Evidence(
            proof, False, causes(bench, finding, *self._change, self._tolerance), racing
        )

    def _difference(self, bench: Bench, finding: Finding) -> Evidence:
        return self._shown(
            bench, finding, self._counted(Proof(outcome="differs", reason="")), _SHRINKING
        )

    def conclude(self) -> Evidence:
        """What the runs showed, given that they found no difference."""
        tally, proof = self._tally, self._counted(Proof(outcome="undecided", reason=""))
        cause, doubt = self._doubt()
        if mended := self.mended():
            doubt = mended if cause in (None, Cause.UNDEFINED, Cause.RACE) else f"{doubt}; {mended}"
        if not tally.runs:
            reason = f"{doubt}; no run got to the end, so none of the changed code was compared"
            return Evidence(replace(proof, reason=reason), is_agreed=True, doubt=cause)
        reach = f"{proof.reached:,} of {plural(proof.changed, 'changed instruction')}"
        reason = f"no difference in {plural(tally.runs, 'run')}, which reached {reach}"
        if tally.is_agreed or not tally.example:
            reason += f"; {doubt}" if doubt else ""
            return Evidence(replace(proof, reason=reason), tally.is_agreed, doubt=cause)
        bench, finding = tally.example
        what = "a NaN or an infinity" if finding.kind is Kind.ON_A_NAN else "rounding"
        share = f"{tally.apart:,} of {plural(tally.runs, 'run')}"
        reason = f"results are apart in {share}, where they rest on {what}"
        if tally.has_lost_precision:
            reason = "NEW is less precise on some kinds of input"
        return self._shown(bench, finding, replace(proof, reason=reason), _SHRINKING / 2)

    def _doubt(self) -> tuple[Cause | None, str]:
        """The most serious reason why runs said nothing. One that few inputs meet is none."""
        if self._obstacle and not self._searches:
            return describe(self._obstacle)
        faults = self._tally.faults
        is_rare = sum(faults.values()) <= self._tally.runs
        serious = [
            key for key in faults if not is_rare or key[0] in (Cause.NOT_MODELLED, Cause.ORDER)
        ]
        if not serious:
            return None, "" if self._tally.runs else "no input could be found for them"
        cause, reason, is_old = max(
            serious, key=lambda key: (key[0] is Cause.NOT_MODELLED, faults[key])
        )
        side = "OLD" if is_old else "NEW"
        return cause, {
            Cause.UNDEFINED: f"{side} is often undefined: {safe(reason)}",
            Cause.RACE: f"{side} often has {safe(reason)}",
            Cause.ORDER: "a result rests on the order of atomics",
            Cause.BUDGET: f"{side} is beyond the budget: {reason}",
            Cause.NOT_MODELLED: f"not modelled: {safe(reason)}",
        }[cause]


def describe(obstacle: Obstacle) -> tuple[Cause, str]:
    return Cause.BUDGET if isinstance(
        obstacle, OverBudget
    ) else Cause.NOT_MODELLED, obstacle.description


def _configurations(sources: Sequence[Source]) -> list[dict[int, int | None]]:
    """Values for the specialization constants that are sizes. The defaults come first."""
    constants = [constant for source in sources for constant in specialization_constants(source)]
    given = sources[0].setting.specialized
    numbers = sorted({constant.number for constant in constants if constant.is_size} - given.keys())
    largest = {n: max(c.default for c in constants if c.number == n) for n in numbers}
    is_bool = {c.number for c in constants if c.scalar.type.kind != "int"}

    def each() -> Iterator[dict[int, int | None]]:
        yield dict.fromkeys(numbers)
        for size in (4, 64):  # a default of 1 often stands for a size that must be given
            yield {n: size if largest[n] <= 1 and n not in is_bool else largest[n] for n in numbers}
        for factor in (2, 0.5):
            yield {
                n: 1 - largest[n] & 1 if n in is_bool else max(int(largest[n] * factor), 1)
                for n in numbers
            }
        for number in numbers:
            yield {
                **largest,
                number: 1 - largest[number] & 1 if number in is_bool else 2 * largest[number],
            }

    seen: dict[tuple[int, ...], dict[int, int | None]] = {}
    for values in each():
        effective = (
            c.default if values.get(c.number) is None else values[c.number] or 0 for c in constants
        )
        seen.setdefault(tuple(effective), {**values, **given})
    return [*seen.values()][:_MOST_CONFIGURATIONS]
