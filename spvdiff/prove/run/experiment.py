"""Running a pair of entry points in every way that the budget allows, and what that shows."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

from spvdiff.base.options import Options
from spvdiff.base.text import plural
from spvdiff.prove.ir.code import Region, Storage, Variable
from spvdiff.prove.ir.layouts import ScalarLayout
from spvdiff.prove.ir.types import I32, Obstacle, OverBudget
from spvdiff.prove.lower.functions import source_for_runs
from spvdiff.prove.lower.source import Bound, Source
from spvdiff.prove.lower.specialization import SPECIALIZATION, specialization_constants
from spvdiff.prove.run.conditions import GivenConditions
from spvdiff.prove.run.evaluator.faults import FaultCause
from spvdiff.prove.run.inputs.batch import Case, value_rows
from spvdiff.prove.run.inputs.catalogue import Catalogue
from spvdiff.prove.run.inputs.naming import safe
from spvdiff.prove.run.inputs.regions import IS_SPECIALIZED, VALUE
from spvdiff.prove.run.numbers import Array
from spvdiff.prove.run.search.bench import MOST_VALUES, Bench
from spvdiff.prove.run.search.causes import causes
from spvdiff.prove.run.search.judge import CaseJudgement, Kind
from spvdiff.prove.run.search.search import RunTally, Search
from spvdiff.prove.run.search.shrinking import shrink
from spvdiff.prove.run.search.witness import Witness
from spvdiff.results.proof import Proof
from spvdiff.spirv.instruction import Instruction

# In steps, of which one is about a microsecond.
_ONE_RUN = 250_000
_SHRINKING = 400_000
_AT_DEFAULTS = 400_000  # for a witness that needs no specialization
_PATIENCE = 3  # times the budget, while changed code is still out of reach
_MOST_CONFIGURATIONS = 6
_MOST_AROUND_AN_EXAMPLE = 256  # inputs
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
    doubt: FaultCause | None = None  # the most serious reason why some runs said nothing


class Experiment:
    """A search for a difference between two entry points."""

    def __init__(
        self,
        sources: Sequence[Source],
        change: Change,
        options: Options,
        conditions: GivenConditions | None,
    ) -> None:
        self._sources = sources
        self._change = change
        self._tolerance = options.tolerance
        self._scale = options.prove_budget
        self._conditions = conditions
        self._tally = RunTally()
        self._configurations = _configurations(sources)
        self._opened: dict[int, tuple[Bench, Search] | None] = {}  # for each choice of sizes
        self._obstacle: Obstacle | None = None

    @property
    def _searches(self) -> list[tuple[Bench, Search]]:
        return [opened for opened in self._opened.values() if opened]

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
        others = len(self._configurations) - 1
        shares = [0.5, *[0.5 / others] * others] if others else [1.0]

        def tell() -> None:
            advance(min(self._work / (_PATIENCE * budget), 1))

        for factor in (1, _PATIENCE):
            is_content = any(search.is_content for _, search in self._searches)
            if factor > 1 and (is_content or not is_thorough):
                break
            for number, share in enumerate(shares):
                if number and self._work > 2 * factor * budget:
                    break
                if opened := self._open(number):
                    bench, search = opened
                    if judgement := search.go_on(budget * factor * share, tell):
                        return self._difference(bench, judgement)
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
        bench, search = opened
        # The solver knows little of floats, so most of the inputs take only its integers.
        values, integers = (_stated(bench.catalogue, example, has_floats=x) for x in (True, False))
        count = min(max(bench.most_lanes // bench.case_lanes // 4, 4), _MOST_AROUND_AN_EXAMPLE)
        cases = [Case(seed, values if seed < 4 else integers) for seed in range(count + 4)]
        try:
            judgement = search.try_cases(cases)
        except OverBudget:
            return None
        return judgement and self._difference(bench, judgement)

    def replay(self) -> Evidence | None:
        """Run the whole witness that was given, as it is. Gives the evidence of a difference."""
        assert self._conditions
        if opened := self._open(0):
            bench, search = opened
            try:
                if judgement := search.replay(self._conditions.witness(bench.catalogue)):
                    return self._difference(bench, judgement)
            except OverBudget as obstacle:
                self._tally.faults[FaultCause.BUDGET, str(obstacle), True] += 1
        return None

    @property
    def _is_replay(self) -> bool:
        return bool(self._conditions and self._conditions.is_whole)

    def _open(self, number: int) -> tuple[Bench, Search] | None:
        """The bench and the search for one choice of sizes, unless that cannot be run."""
        if number in self._opened:
            return self._opened[number]
        self._opened[number] = None
        # A witness must be run to its end, as it was when it was found.
        allowance = _ONE_RUN * self._scale * (_PATIENCE if self._is_replay else 1)
        try:
            sources = [source_for_runs(s, self._configurations[number]) for s in self._sources]
            bench = Bench(sources, round(MOST_VALUES * self._scale), allowance)
        except Obstacle as obstacle:
            self._obstacle = self._obstacle or obstacle
            return None
        if self._conditions and not self._is_replay:
            bench.catalogue.bounds = self._conditions.bounds
        search = Search(bench, self._change.instructions, self._tolerance, self._tally)
        self._opened[number] = bench, search
        return bench, search

    def _counted(self, proof: Proof) -> Proof:
        """A proof with what the runs reached and measured."""
        tally, changed = self._tally, self._searches[0][1].targets if self._searches else set()
        return replace(
            proof,
            runs=tally.runs,
            apart=tally.apart,
            changed=len(changed),
            reached=len(tally.reached & changed),
            largest_error=tally.largest_error,
        )

    def _shown(
        self, bench: Bench, judgement: CaseJudgement, proof: Proof, budget: float
    ) -> Evidence:
        """Evidence with a judgement's input, its results and its place."""
        if not self._is_replay:
            judgement = shrink(bench, judgement, self._tolerance, budget * self._scale)
        witness, fault = Witness(bench), judgement.fault
        inputs, results = tuple(witness.inputs(judgement.case)), tuple(witness.results(judgement))
        proof = replace(proof, input=inputs, results=results)
        if proof.outcome == "differs":
            is_about_floats = judgement.kind in (Kind.NEW_NAN, Kind.LESS_PRECISE)
            proof = replace(proof, reason=_REASONS[judgement.kind], is_about_floats=is_about_floats)
        racing = (fault.earlier, fault.statement) if fault and fault.earlier else ()
        return Evidence(
            proof,
            causes=causes(bench, judgement, *self._change, self._tolerance),
            accesses=[access.origin for access in racing if access and access.origin],
        )

    def _difference(self, bench: Bench, judgement: CaseJudgement) -> Evidence:
        proof = self._counted(Proof(outcome="differs", reason=""))
        evidence = self._shown(bench, judgement, proof, _SHRINKING)
        return self._at_defaults(bench, evidence.proof) or evidence

    def _at_defaults(self, bench: Bench, proof: Proof) -> Evidence | None:
        """Another witness for one that needs specialization, if a short search finds one."""
        setting = bench.plans[0].source.setting
        bounded = {bound.variable.region for bound in setting.bounds}
        regions = [region for region in bench.catalogue.regions if region[0] == SPECIALIZATION]
        free = [r for r in regions if r[1] not in setting.specialized and r not in bounded]
        chosen = {(SPECIALIZATION, part.constant_id) for part in proof.input if not part.is_default}
        if self._is_replay or chosen.isdisjoint(free):
            return None
        flags = (
            Variable(region, Storage.CONSTANT, ScalarLayout(I32), "", IS_SPECIALIZED)
            for region in free
        )
        bench.catalogue.bounds = [*bench.catalogue.bounds, *(Bound(flag, 0, 0) for flag in flags)]
        search = Search(bench, self._change.instructions, self._tolerance, RunTally())
        judgement = search.go_on(bench.work + _AT_DEFAULTS * self._scale, lambda: None)
        return judgement and self._shown(bench, judgement, proof, _SHRINKING)

    def conclude(self) -> Evidence:
        """What the runs showed, given that they found no difference."""
        tally, proof = self._tally, self._counted(Proof(outcome="undecided", reason=""))
        cause, doubt = self._doubt()
        if mended := self.mended():
            doubt = (
                mended
                if cause in (None, FaultCause.UNDEFINED, FaultCause.RACE)
                else f"{doubt}; {mended}"
            )
        if not tally.runs:
            reason = f"{doubt}; no run got to the end, so none of the changed code was compared"
            return Evidence(replace(proof, reason=reason), is_agreed=True, doubt=cause)
        reach = f"{proof.reached:,} of {plural(proof.changed, 'changed instruction')}"
        reason = f"no difference in {plural(tally.runs, 'run')}, which reached {reach}"
        share = f"{tally.apart:,} of {plural(tally.runs, 'run')}"
        if tally.apart and not tally.kinds:
            reason = f"results are apart in {share}, but judging that is beyond the budget"
        if tally.is_agreed or not tally.example:
            if doubt:
                reason += f"; {doubt}"
            return Evidence(replace(proof, reason=reason), tally.is_agreed, doubt=cause)
        bench, judgement = tally.example
        what = "a NaN or an infinity" if judgement.kind is Kind.ON_A_NAN else "rounding"
        reason = f"results are apart in {share}, where they rest on {what}"
        if tally.has_lost_precision:
            reason = "NEW is less precise on some kinds of input"
        return self._shown(bench, judgement, replace(proof, reason=reason), _SHRINKING / 2)

    def _doubt(self) -> tuple[FaultCause | None, str]:
        """The most serious reason why runs said nothing. One that few inputs meet is none."""
        if self._obstacle and not self._searches:
            cause = (
                FaultCause.BUDGET
                if isinstance(self._obstacle, OverBudget)
                else FaultCause.NOT_MODELLED
            )
            return cause, self._obstacle.description
        faults = self._tally.faults
        is_rare = sum(faults.values()) <= self._tally.runs
        serious = [
            key
            for key in faults
            if not is_rare or key[0] in (FaultCause.NOT_MODELLED, FaultCause.ORDER)
        ]
        if not serious:
            return None, "" if self._tally.runs else "no input could be found for them"
        key = max(serious, key=lambda key: (key[0] is FaultCause.NOT_MODELLED, faults[key]))
        cause, reason, is_old = key
        side = "OLD" if is_old else "NEW"
        return cause, {
            FaultCause.UNDEFINED: f"{side} is often undefined: {safe(reason)}",
            FaultCause.RACE: f"{side} often has {safe(reason)}",
            FaultCause.ORDER: "a result rests on the order of atomics",
            FaultCause.BUDGET: f"{side} is beyond the budget: {reason}",
            FaultCause.NOT_MODELLED: f"not modelled: {safe(reason)}",
        }[cause]


def _stated(catalogue: Catalogue, example: Example, *, has_floats: bool) -> Array:
    """The values of an example that an input can have."""
    rows: list[tuple[int, int, int, int]] = []
    for (region, offset, size), bits in example.items():
        number = catalogue.numbers.get(region)
        if number is None or offset % size or not 0 <= offset < catalogue.extent(region):
            continue
        field = catalogue.field_at(region, offset)
        if field and field.type.kind == "float" and not has_floats:
            continue
        if region[0] == SPECIALIZATION:
            rows += (number, IS_SPECIALIZED, 4, 1), (number, VALUE, size, bits)
        elif not field or not field.choices or bits in field.choices:
            rows.append((number, offset, size, bits))
    return value_rows(rows)


def _configurations(sources: Sequence[Source]) -> list[dict[int, int | None]]:
    """Values for the specialization constants that are sizes. The defaults come first."""
    constants = [constant for source in sources for constant in specialization_constants(source)]
    setting = sources[0].setting
    sizes = [c for c in constants if c.is_size and c.number not in setting.specialized]
    defaults = {c.number: c.default for c in sorted(sizes, key=lambda c: (c.number, c.default))}
    switches = {c.number for c in sizes if c.scalar.type.kind != "int"}
    bounds = {bound.variable.region: bound for bound in setting.bounds}

    def scaled(number: int, factor: float) -> int:
        default = defaults[number]
        if number in switches:
            return ~default & 1
        return max(int(default * factor), 1)

    def within_bound(number: int, bits: int | None) -> int | None:
        bound = bounds.get((SPECIALIZATION, number))
        value = defaults[number] if bits is None else bits
        if not bound or bound.holds(value):
            return bits
        return int(bound.high) if value > bound.high > 0 else bound.bits

    # A default of 1 often stands for a size that must be given.
    unset = [number for number in defaults if defaults[number] <= 1 and number not in switches]
    tries: list[Mapping[int, int | None]] = [
        dict.fromkeys(defaults),
        *(defaults | dict.fromkeys(unset, size) for size in (4, 64)),
        *({number: scaled(number, factor) for number in defaults} for factor in (2, 0.5)),
        *(defaults | {number: scaled(number, 2)} for number in defaults),
    ]
    distinct: dict[tuple[int | None, ...], dict[int, int | None]] = {}
    for values in tries:
        values = {number: within_bound(number, bits) for number, bits in values.items()}
        effective = (c.default if values[c.number] is None else values[c.number] for c in sizes)
        distinct.setdefault(tuple(effective), {**values, **setting.specialized})
    return [*distinct.values()][:_MOST_CONFIGURATIONS]
