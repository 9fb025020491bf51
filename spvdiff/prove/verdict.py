"""From the comparison of two modules to a proof, which is that of their worst entry point."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from spvdiff.align.by_key import pair_in_order
from spvdiff.base.options import Options, Progress
from spvdiff.base.text import one_line
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.prove.guess.explaining import Failure
from spvdiff.prove.ir.types import Obstacle
from spvdiff.prove.lower.functions import source_of
from spvdiff.prove.lower.source import Source, is_kernel, setting_for
from spvdiff.prove.prover import Changes, Prover
from spvdiff.results.proof import OUTCOMES, Outcome, Proof
from spvdiff.results.verdict import Verdict
from spvdiff.spirv.annotations import decode, is_annotation
from spvdiff.spirv.instruction import VARIABLES, Instruction
from spvdiff.spirv.module import EntryPoint, Module

if TYPE_CHECKING:
    from spvdiff.prove.run.experiment import Evidence, Experiment

# Of the search, in steps of which one is about a microsecond.
_FIRST_LOOK = 150_000  # before the prover tries harder
_SEARCH = 1_500_000
_CONFIRMATION = 250_000  # of a proof for real numbers
_NOTHING_TO_RUN = "there is no entry point to run"
# The execution modes that make a difference to a run.
_MODES_OF_RUNS = ("LocalSize", "OutputVertices", "Invocations", "Triangles", "Quads", "Isolines")

_Pair = tuple[str, EntryPoint | None, EntryPoint | None]  # with its name


class Finding(NamedTuple):
    """A proof, and the instructions of NEW that it should name."""

    proof: Proof
    causes: Sequence[Instruction] = ()  # of a difference, the most telling first
    accesses: Sequence[Instruction] = ()  # that race
    unproved: str = ""  # what stopped the proof
    unproved_at: Instruction | None = None
    doubt: int = 0  # how serious the reason is why it is undecided


def prove_modules(diff: ModuleDiff, options: Options, progress: Progress | None = None) -> Finding:
    """Find out whether two modules compute the same."""
    if diff.verdict < Verdict.CODE:
        return Finding(Proof(outcome="same", reason="the code is the same"))
    return _Verdict(diff, options, progress).finding()


class _Verdict:
    def __init__(self, diff: ModuleDiff, options: Options, progress: Progress | None) -> None:
        self._diff = diff
        self._options = options
        self._progress = progress
        rows = [row for row in diff.changed if row not in diff.debug]
        self._changed = {i for row in rows for i in row.sides}
        self._added = [row.new for row in rows if row.new]
        same = {new: old for old, new, is_same in diff.rows if is_same and old and new}
        added = {i for i in self._added if not is_annotation(i.form)}
        self._prover = Prover(Changes(self._changed, added, same), options.prove_budget, self._tick)
        self._share = 0.0  # of the work that is done
        self._pairs = _paired_entry_points(diff)

    def finding(self) -> Finding:
        findings = []
        library: _Pair = "", _as_one_stage(self._diff.old), _as_one_stage(self._diff.new)
        for done, (name, old, new) in enumerate(self._pairs or [library]):
            if old and new:
                finding = self._entry_points((old, new), partial(self._tell, done))
            else:
                finding = _undecided(f"only {'OLD' if old else 'NEW'} has this entry point")
            entry_point = one_line(name) if self._pairs[1:] else None
            findings.append(finding._replace(proof=replace(finding.proof, entry_point=entry_point)))
            if finding.proof.outcome == "differs":
                return findings[-1]
        # Of those that are undecided, the one that has most to say.
        worst = max(
            findings, key=lambda f: (OUTCOMES.index(f.proof.outcome), f.doubt, bool(f.proof.reason))
        )
        if worst.proof.outcome != "undecided":
            conclusion = self._prover.conclude()
            if not isinstance(conclusion, Failure):
                outcome: Outcome = "close" if conclusion.rewrites else "same"
                proof = replace(
                    worst.proof,
                    outcome=outcome,
                    reason="; ".join(
                        filter(None, (_why_proved(conclusion.rewrites), worst.proof.reason))
                    ),
                )
                return Finding(replace(proof, unobserved=conclusion.unobserved, entry_point=None))
            worst = _undecided("" if self._pairs else _NOTHING_TO_RUN, conclusion)
        return worst._replace(proof=replace(worst.proof, unobserved=len(self._added)))

    def _tell(self, done: int, share: float) -> None:
        self._share = max(self._share, (done + share) / max(len(self._pairs), 1))
        self._tick()

    def _tick(self) -> None:
        if self._progress:
            self._progress(int(100 * self._share), 100)

    def _entry_points(
        self, entries: Sequence[EntryPoint], tell: Callable[[float], None]
    ) -> Finding:
        """Prove or refute one pair of entry points."""
        diff, prover = self._diff, self._prover
        tell(0)
        try:
            setting = setting_for(diff.old, diff.new)
            sources = [
                source_of(m, entry, setting)
                for m, entry in zip((diff.old, diff.new), entries, strict=True)
            ]
        except Obstacle as obstacle:
            return _undecided(obstacle.description)
        rewrites = set(prover.rewrites)
        failure = (
            Failure("only one module breaks a rule of layout")
            if diff.broken_rules
            else prover.prove(sources, is_thorough=not self._pairs)
        )
        if not self._pairs:
            return (
                _undecided(_NOTHING_TO_RUN, failure)
                if failure
                else Finding(Proof(outcome="same", reason=""))
            )
        if failure and self._runs_alike:
            return _undecided("the code is the same", failure)
        if not failure and not prover.rewrites:
            return self._same(sources, tell)
        experiment, share = self._experiment(sources), 1 / math.sqrt(len(self._pairs))
        if failure and failure.was_tried:
            if evidence := experiment.search(_FIRST_LOOK * share, tell, is_thorough=False):
                return _finding(evidence)
            example = prover.example(failure)
            if example and (evidence := experiment.try_example(example)):
                return _finding(evidence)
            prover.rewrites = rewrites
            failure = prover.prove(sources, is_thorough=True) and failure
            if not failure and not prover.rewrites:
                return self._same(sources, tell)
        evidence = experiment.search(_CONFIRMATION * share, tell, is_thorough=False)
        if not evidence and (failure or experiment.is_near_tolerance):
            evidence = experiment.search(_SEARCH * share, tell, is_thorough=bool(failure))
        evidence = evidence or experiment.conclude()
        if not failure and evidence.is_agreed:
            return Finding(replace(evidence.proof, outcome="close", reason=experiment.mended()))
        return _finding(evidence, failure or Failure("they are the same only for real numbers"))

    def _same(self, sources: Sequence[Source], tell: Callable[[float], None]) -> Finding:
        """The finding for entry points that are proved, with a word on what NEW has mended."""
        if not self._prover.may_have_mended:
            return Finding(Proof(outcome="same", reason=""))
        experiment = self._experiment(sources)
        evidence = experiment.search(_FIRST_LOOK / 3, tell, is_thorough=False)
        return (
            _finding(evidence)
            if evidence
            else Finding(Proof(outcome="same", reason=experiment.mended()))
        )

    def _experiment(self, sources: Sequence[Source]) -> "Experiment":
        from spvdiff.prove.run.experiment import Change, Experiment  # it loads numpy

        rows = self._diff.rows
        partners = {new: old for old, new, _ in rows if old and new}
        definitions = self._diff.old.definitions
        partners |= {
            i: definitions[i.result]
            for i in self._added
            if i not in partners and i.result in definitions
        }
        users = (
            i
            for s in sources
            for id_ in self._changed_declarations
            for i in s.module.uses.in_code.get(id_, ())
        )
        change = Change(self._changed.union(users), partners)
        return Experiment(sources, change, self._options.tolerance, self._options.prove_budget)

    @cached_property
    def _changed_declarations(self) -> set[int]:
        """The ids that both modules declare, but differently. Code that uses one has changed."""
        old, new = self._diff.old.declarations, self._diff.new.declarations
        return {i.result for i in self._changed if i.result in old and i.result in new}

    @property
    def _runs_alike(self) -> bool:
        """Whether only execution modes changed that runs ignore, so that no search can succeed."""
        modes = (
            decode(i) if i.form.name.startswith("OpExecutionMode") else None for i in self._changed
        )
        return bool(self._changed) and all(
            mode and mode.name not in _MODES_OF_RUNS for mode in modes
        )


def _finding(evidence: "Evidence", failure: Failure | None = None) -> Finding:
    finding = Finding(evidence.proof, evidence.causes, evidence.accesses, doubt=evidence.doubt or 0)
    if failure and evidence.proof.outcome == "undecided":
        return finding._replace(unproved=failure.reason, unproved_at=failure.place)
    return finding


def _undecided(reason: str, failure: Failure | None = None) -> Finding:
    finding = Finding(Proof(outcome="undecided", reason=reason), doubt=100)
    return (
        finding._replace(unproved=failure.reason, unproved_at=failure.place) if failure else finding
    )


def _why_proved(rewrites: Iterable[str]) -> str:
    """Say what was proved. `rewrites` are the rewrites of float arithmetic that it took."""
    if names := ", ".join(sorted(rewrites)):
        return f"the same but for rewrites of floats that a driver may make: {names}"
    return "proved for every input on which OLD is defined"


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


def _as_one_stage(library: Module) -> EntryPoint:
    """An entry point that has no function, and that lists every variable."""
    variables = tuple(i.result for i in library.globals if i.form.name in VARIABLES)
    return EntryPoint("Kernel" if is_kernel(library) else "", "", 0, variables)
