"""From the comparison of two modules to a proof, which is that of their worst entry point."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from spvdiff.align.by_key import pair_in_order
from spvdiff.analysis.cfg import MERGES
from spvdiff.base.text import one_line
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.prove.floats import Floats
from spvdiff.prove.inputs import Constants
from spvdiff.prove.integers import Integers
from spvdiff.prove.machine import Machine, attempt
from spvdiff.prove.parting import Trace, parting
from spvdiff.prove.program import MODELLED_MODES, Common, Program
from spvdiff.prove.search import search
from spvdiff.prove.shrinking import shrink
from spvdiff.prove.symbolic.prover import Conclusion, Entries, Prover
from spvdiff.prove.trials import Bench, Trial
from spvdiff.prove.values import Doubt, Stop
from spvdiff.prove.wording import Namer, why_proved, why_stopped, why_undecided
from spvdiff.results.proof import OUTCOMES, Outcome, Proof
from spvdiff.results.verdict import Verdict
from spvdiff.spirv.annotations import decode
from spvdiff.spirv.constants import Number
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.spirv.module import EntryPoint, Module

# In steps, of which one is about a microsecond.
_BUDGET = 200_000  # for the search of a module's entry points
_BUDGET_AN_INSTRUCTION = 100
_LARGEST_BUDGET = 800_000
_ONE_INVOCATION = 30_000
_ONE_INVOCATION_AN_INSTRUCTION = 10
_ONE_WORKGROUP = 1_500_000
_MOST_TRACED = 400_000
_NOTHING_TO_RUN = "there is no entry point to run"
_NOT_RUN = {"OpLabel", "OpFunction", "OpFunctionParameter", "OpFunctionEnd", "OpPhi", *MERGES}


_Pair = tuple[str, EntryPoint | None, EntryPoint | None]  # with its name


class Finding(NamedTuple):
    proof: Proof
    parting: Instruction | None = None  # of the new module: where the runs part
    doubt: int = 0  # the weightiest that kept it from saying more


_PROVED = Finding(Proof(outcome="same", reason=""))  # for one entry point


def prove_modules(
    diff: ModuleDiff, scale: float = 1.0, advance: Callable[[int, int], None] | None = None
) -> Finding:
    """Find out whether two modules compute the same.

    `scale` multiplies the budget. `advance` is told how many parts are done, of how many.
    """
    if diff.verdict < Verdict.CODE:
        return Finding(Proof(outcome="same", reason="the code is the same"))
    added = [row.new for row in diff.changed if row.new and row not in diff.debug]
    pairs, findings = _paired_entry_points(diff), []
    prover = Prover(diff, scale)

    def tell(done: int, share: float) -> None:
        if advance:
            advance(int(100 * (done + share) / len(pairs)), 100)

    for done, (name, old, new) in enumerate(pairs):
        if old and new:
            finding = _prove_entry_points(
                diff, prover, (old, new), scale, len(pairs), partial(tell, done)
            )
        else:
            finding = _undecided(f"only {'OLD' if old else 'NEW'} has this entry point")
        entry_point = one_line(name) if len(pairs) > 1 else None
        findings.append(finding._replace(proof=replace(finding.proof, entry_point=entry_point)))
        if finding.proof.outcome == "differs":
            break
    if not pairs:
        failure = prover.prove_library()
        findings.append(
            _undecided(f"{_NOTHING_TO_RUN}; no proof: {failure.reason}") if failure else _PROVED
        )
    # Of those that are undecided, the one that has most to say.
    worst = max(findings, key=lambda f: (OUTCOMES.index(f.proof.outcome), f.doubt))
    if worst.proof.outcome == "same":
        found = prover.conclude()
        if isinstance(found, Conclusion):
            outcome: Outcome = "close" if found.rewrites else "same"
            reason = why_proved(found.rewrites)
            return Finding(Proof(outcome=outcome, reason=reason, unobserved=found.unobserved))
        worst = _undecided(found.reason)
    is_open = worst.proof.outcome == "undecided"
    return worst._replace(proof=replace(worst.proof, unobserved=len(added) * is_open))


def _undecided(reason: str, doubt: int = max(Doubt)) -> Finding:
    return Finding(Proof(outcome="undecided", reason=reason), doubt=doubt)


def _paired_entry_points(diff: ModuleDiff) -> list[_Pair]:
    """Pair the entry points by stage and name, or else by stage and function."""
    old, new = list(diff.old.entry_points), list(diff.new.entry_points)
    pairs: list[_Pair] = []
    for key in (attrgetter("model", "name"), attrgetter("model", "function")):
        found = pair_in_order(*([(key(entry), entry) for entry in side] for side in (old, new)))
        pairs += [(after.name, before, after) for before, after in found]
        taken = {id(entry) for pair in pairs for entry in pair[1:]}
        old, new = ([entry for entry in side if id(entry) not in taken] for side in (old, new))
    return [*pairs, *((e.name, e, None) for e in old), *((e.name, None, e) for e in new)]


def _prove_entry_points(
    diff: ModuleDiff,
    prover: Prover,
    entries: Entries,
    scale: float,
    sharing: int,
    advance: Callable[[float], None],
) -> Finding:
    """Prove or refute one pair of entry points. `sharing` pairs share the budget."""
    if not (failure := prover.prove(entries)):
        return _PROVED
    if _runs_alike(diff):
        return _undecided(f"the code is the same; no proof: {failure.reason}")
    common, machines = Common(prover.places, {}), list[Machine]()
    for module, entry in zip((diff.old, diff.new), entries, strict=True):
        machine = attempt(partial(_machine, module, entry, common))
        if isinstance(machine, Stop):
            return _undecided(why_stopped(machine, module is diff.old))
        machines.append(machine)
    code = [
        instruction
        for program in (machine.program for machine in machines)
        for id_ in program.effects.calls.reachable([program.entry.function])
        for instruction in program.functions[id_].instructions
        if not instruction.form.is_debug and instruction.form.name not in _NOT_RUN
    ]
    changed = {i for row in diff.changed for i in row.sides}.intersection(code)
    budget = min(_BUDGET / math.sqrt(sharing) + _BUDGET_AN_INSTRUCTION * len(code), _LARGEST_BUDGET)
    most_each = _ONE_INVOCATION + _ONE_INVOCATION_AN_INSTRUCTION * len(code)
    bench = Bench(
        machines[0],
        machines[1],
        round(most_each * scale),
        round(max(_ONE_WORKGROUP, most_each) * scale),
    )
    findings = search(
        bench, changed, _constants(machines, changed), round(budget * scale), scale, advance
    )
    witness = findings.witness
    if not witness and findings.runs and (example := prover.example(failure)):
        trial = bench.confirm(example)
        witness = shrink(bench, trial, round(budget * scale)) if trial.disagreements else None
    if not witness:
        reason = why_undecided(findings, len(changed), failure.reason)
        return _undecided(reason, findings.cause[0].doubt if findings.cause else 0)
    namer = Namer(machines)
    proof = Proof(
        outcome="differs",
        reason="both were run on an input, and their results differ",
        input=tuple(namer.inputs(witness)),
        results=tuple(namer.results(witness)),
    )
    return Finding(proof, _where_runs_part(diff, bench, witness))


def _runs_alike(diff: ModuleDiff) -> bool:
    """Whether only execution modes changed that runs ignore, so that no search can succeed."""
    changed = [i for row in diff.changed if row not in diff.debug for i in row.sides]
    modes = (decode(i) if i.form.name.startswith("OpExecutionMode") else None for i in changed)
    return bool(changed) and all(mode and mode.name not in MODELLED_MODES for mode in modes)


def _where_runs_part(diff: ModuleDiff, bench: Bench, witness: Trial) -> Instruction | None:
    if sum(run.steps for run in witness.runs) > _MOST_TRACED:
        return None
    traces = Trace(), Trace()
    bench.run(witness.inputs.assignment, traces=traces)
    old = {i.result: i for i in diff.old.instructions if i.result}
    partners = {i: old[i.result] for i in diff.new.instructions if i.result in old}
    partners |= {new: old for old, new, _ in diff.rows if old and new and not new.result}
    place = witness.disagreements[0].place
    found = attempt(lambda: parting(traces, bench.machines[1].program, partners, place))
    return None if isinstance(found, Stop) else found


def _machine(module: Module, entry: EntryPoint, common: Common) -> Machine:
    return Machine(Program(module, entry, common))


def _constants(machines: list[Machine], changed: set[Instruction]) -> Constants:
    """The constants to draw inputs from. Those of changed instructions come up more often."""
    integers, floats = list[int](), list[float]()
    used = {id_ for instruction in changed for id_ in instruction.ids}
    for program in (machine.program for machine in machines):
        for id_ in program.module.declarations:
            if isinstance(constant := program.module.constants[id_], Number):
                scalar, times = attempt(partial(program.type_of, id_)), 1 + (id_ in used)
                if isinstance(scalar, Integers):
                    integers += [scalar.signed(constant.bits)] * times
                elif isinstance(scalar, Floats):
                    floats += filter(math.isfinite, [scalar.number(constant.bits)] * times)
        switches = (i for i in program.module.instructions if i.form.name == "OpSwitch")
        cases = (p.value for i in switches for p in i.form.parts if isinstance(p, Literal))
        integers += (case for case in cases if isinstance(case, int))
    return Constants(integers, floats)
