"""From the comparison of two modules to a proof, which is that of their worst entry point."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from spvdiff.align.by_name import pair_entry_points
from spvdiff.base.options import Options, Progress
from spvdiff.base.text import one_line
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.prove.guess.explaining import Failure
from spvdiff.prove.ir.types import Obstacle
from spvdiff.prove.lower.functions import source_of
from spvdiff.prove.lower.source import Source, is_kernel, setting_for
from spvdiff.prove.prover import Changes, Conclusion, Prover
from spvdiff.results.proof import OUTCOMES, Proof
from spvdiff.results.verdict import Verdict
from spvdiff.spirv.annotations import decode, is_annotation
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import EntryPoint, Module
from spvdiff.spirv.opcodes import VARIABLES, is_execution_mode

if TYPE_CHECKING:
    from spvdiff.prove.run.conditions import GivenConditions
    from spvdiff.prove.run.experiment import Evidence, Experiment

# Of the search, in steps of which one is about a microsecond.
_FIRST_LOOK = 150_000  # before the prover tries harder
_SEARCH = 1_500_000
_CONFIRMATION = 250_000  # of a proof for real numbers
_NOTHING_TO_RUN = "there is no entry point to run"
_ONLY_AS_REALS = "they are the same only for real numbers"
_NOT_RUN = 100  # as a doubt, more serious than any that runs have
# The execution modes that make a difference to a run.
_MODES_OF_RUNS = ("LocalSize", "OutputVertices", "Invocations", "Triangles", "Quads", "Isolines")


class _Pair(NamedTuple):
    name: str
    old: EntryPoint | None
    new: EntryPoint | None
    conditions: "GivenConditions | None" = None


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
    pairs = [_with_conditions(diff, pair, options) for pair in _paired_entry_points(diff)]
    if diff.verdict < Verdict.CODE:
        finding = _same("the code is the same")
    else:
        finding = _Verdict(diff, pairs, options, progress).finding()
    known = [pair.conditions for pair in pairs if pair.conditions]
    met = {condition: text for conditions in known for condition, text in conditions.met.items()}
    names = {name for conditions in known for name in conditions.names}
    proof = replace(
        finding.proof,
        given=tuple(met[condition] for condition in options.given if condition in met),
        given_is_whole=options.given_is_whole and bool(known),
        input_names=tuple(sorted(names | {condition.name for condition in met})),
    )
    return finding._replace(proof=proof)


class _Verdict:
    def __init__(
        self, diff: ModuleDiff, pairs: Sequence[_Pair], options: Options, progress: Progress | None
    ) -> None:
        self._diff = diff
        self._pairs = pairs
        self._options = options
        self._progress = progress
        rows = [row for row in diff.changed if row not in diff.debug]
        self._changed = {i for row in rows for i in row.sides}
        self._added = [row.new for row in rows if row.new]
        same = {new: old for old, new, is_same in diff.rows if is_same and old and new}
        added = {i for i in self._added if not is_annotation(i.form)}
        self._prover = Prover(Changes(self._changed, added, same), options.prove_budget, self._tick)
        self._pairs_done = 0
        self._share = 0.0  # of all the work, that is done

    def finding(self) -> Finding:
        findings = []
        library = _Pair("", _as_one_stage(self._diff.old), _as_one_stage(self._diff.new))
        for pair in self._pairs or [library]:
            finding = self._entry_points(pair)
            entry_point = one_line(pair.name) if len(self._pairs) > 1 else None
            findings.append(finding._replace(proof=replace(finding.proof, entry_point=entry_point)))
            if finding.proof.outcome == "differs":
                return findings[-1]
            self._pairs_done += 1
        worst = max(findings, key=_seriousness)
        if worst.proof.outcome != "undecided":
            conclusion = self._prover.conclude()
            if isinstance(conclusion, Conclusion) and conclusion.rewrites and not self._pairs:
                conclusion = Failure(_ONLY_AS_REALS)
            if isinstance(conclusion, Conclusion):
                return _proved(worst.proof, conclusion)
            worst = _undecided("" if self._pairs else _NOTHING_TO_RUN, conclusion)
        return worst._replace(proof=replace(worst.proof, unobserved=len(self._added)))

    def _advance(self, share: float) -> None:
        """Note what share of the work on the current pair is done."""
        self._share = max(self._share, (self._pairs_done + share) / max(len(self._pairs), 1))
        self._tick()

    def _tick(self) -> None:
        if self._progress:
            self._progress(int(100 * self._share), 100)

    def _entry_points(self, pair: _Pair) -> Finding:
        """Prove or refute one pair of entry points."""
        if not pair.old or not pair.new:
            return _undecided(f"only {'OLD' if pair.old else 'NEW'} has this entry point")
        self._advance(0)
        try:
            sources = _sources(self._diff, pair)
        except Obstacle as obstacle:
            return _undecided(obstacle.description)
        if not self._pairs:
            failure = self._prove(sources, is_thorough=True)
            return _undecided(_NOTHING_TO_RUN, failure) if failure else _same()
        experiment = partial(self._experiment, sources, pair.conditions)
        if pair.conditions and pair.conditions.is_whole:
            return self._replay(sources, experiment())
        return self._prove_or_refute(sources, cache(experiment))

    def _prove_or_refute(
        self, sources: Sequence[Source], experiment: Callable[[], "Experiment"]
    ) -> Finding:
        """Take turns between the prover and the search, each first with little effort."""
        prover, share = self._prover, 1 / math.sqrt(len(self._pairs))

        def search(budget: float, *, is_thorough: bool = False) -> "Evidence | None":
            return experiment().search(budget * share, self._advance, is_thorough=is_thorough)

        rewrites = set(prover.rewrites)
        failure = self._prove(sources, is_thorough=False)
        if failure and self._runs_alike:
            return _undecided("the code is the same", failure)
        if failure and failure.was_tried:
            evidence = search(_FIRST_LOOK)
            if not evidence and (example := prover.example(failure)):
                evidence = experiment().try_example(example)
            if evidence:
                return _finding(evidence)
            prover.rewrites = rewrites
            failure = self._prove(sources, is_thorough=True) and failure
        if not failure and not prover.rewrites:
            if not prover.may_have_mended:
                return _same()
            evidence = search(_FIRST_LOOK / 3)
            return _finding(evidence) if evidence else _same(experiment().mended())
        evidence = search(_CONFIRMATION)
        if not evidence and (failure or experiment().is_near_tolerance):
            evidence = search(_SEARCH, is_thorough=bool(failure))
        return _finding(evidence) if evidence else _concluded(experiment(), failure)

    def _replay(self, sources: Sequence[Source], experiment: "Experiment") -> Finding:
        """Run a whole witness again. If it shows no difference now, try for a proof."""
        if evidence := experiment.replay():
            return _finding(evidence)
        failure = self._prove(sources, is_thorough=True)
        return _concluded(experiment, failure) if failure or self._prover.rewrites else _same()

    def _prove(self, sources: Sequence[Source], *, is_thorough: bool) -> Failure | None:
        if self._diff.broken_rules:
            return Failure("only one module breaks a rule of layout")
        return self._prover.prove(sources, is_thorough=is_thorough)

    def _experiment(
        self, sources: Sequence[Source], conditions: "GivenConditions | None"
    ) -> "Experiment":
        from spvdiff.prove.run.experiment import Change, Experiment  # it loads numpy

        partners = {new: old for old, new, _ in self._diff.rows if old and new}
        definitions = self._diff.old.definitions
        for instruction in self._added:
            if instruction.result in definitions:
                partners.setdefault(instruction, definitions[instruction.result])
        changed = set(self._changed)
        for source in sources:
            for id_ in self._changed_declarations:
                changed.update(source.module.uses.in_code.get(id_, ()))
        return Experiment(sources, Change(changed, partners), self._options, conditions)

    @cached_property
    def _changed_declarations(self) -> set[int]:
        """The ids that both modules declare, but differently. Code that uses one has changed."""
        old, new = self._diff.old.declarations, self._diff.new.declarations
        return {i.result for i in self._changed if i.result in old and i.result in new}

    @property
    def _runs_alike(self) -> bool:
        """Whether only execution modes changed that runs ignore, so that no search can succeed."""
        return bool(self._changed) and all(map(_is_ignored_mode, self._changed))


def _is_ignored_mode(instruction: Instruction) -> bool:
    mode = decode(instruction) if is_execution_mode(instruction.form.name) else None
    return bool(mode and mode.name not in _MODES_OF_RUNS)


def _sources(diff: ModuleDiff, pair: _Pair) -> list[Source]:
    assert pair.old and pair.new
    setting = pair.conditions.setting if pair.conditions else setting_for(diff.old, diff.new)
    return [
        source_of(diff.old, pair.old, setting, is_old=True),
        source_of(diff.new, pair.new, setting),
    ]


def _with_conditions(diff: ModuleDiff, pair: _Pair, options: Options) -> _Pair:
    """A pair with what `--given` means for it, if anything."""
    if not (options.given or options.given_is_whole) or not (pair.old and pair.new):
        return pair
    from spvdiff.prove.run.conditions import GivenConditions  # it loads numpy

    try:
        sources, is_whole = _sources(diff, pair), options.given_is_whole
        return pair._replace(conditions=GivenConditions(sources, options.given, is_whole=is_whole))
    except Obstacle:  # the proof will meet it too, and name it
        return pair


def _seriousness(finding: Finding) -> tuple[int, int, bool]:
    """Of findings with the same outcome, the one that has most to say is the most serious."""
    return OUTCOMES.index(finding.proof.outcome), finding.doubt, bool(finding.proof.reason)


def _same(reason: str = "") -> Finding:
    return Finding(Proof(outcome="same", reason=reason))


def _proved(proof: Proof, conclusion: Conclusion) -> Finding:
    """The finding for modules whose entry points are all proved. `proof` is the worst one's."""
    proof = replace(
        proof,
        outcome="close" if conclusion.rewrites else "same",
        reason="; ".join(filter(None, (_why_proved(conclusion.rewrites), proof.reason))),
        unobserved=conclusion.unobserved,
        entry_point=None,
    )
    return Finding(proof)


def _concluded(experiment: "Experiment", failure: Failure | None) -> Finding:
    """The finding when no run differs. Without a `failure`, there is a proof for real numbers."""
    evidence = experiment.conclude()
    if not failure and evidence.is_agreed and evidence.proof.runs:
        return Finding(replace(evidence.proof, outcome="close", reason=experiment.mended()))
    return _unproved(_finding(evidence), failure or Failure(_ONLY_AS_REALS))


def _finding(evidence: "Evidence") -> Finding:
    return Finding(evidence.proof, evidence.causes, evidence.accesses, doubt=evidence.doubt or 0)


def _undecided(reason: str, failure: Failure | None = None) -> Finding:
    finding = Finding(Proof(outcome="undecided", reason=reason), doubt=_NOT_RUN)
    return _unproved(finding, failure) if failure else finding


def _unproved(finding: Finding, failure: Failure) -> Finding:
    return finding._replace(unproved=failure.reason, unproved_at=failure.place)


def _why_proved(rewrites: Iterable[str]) -> str:
    """Say what was proved. `rewrites` are the rewrites of float arithmetic that it took."""
    if names := ", ".join(sorted(rewrites)):
        return f"the same but for rewrites of floats that a driver may make: {names}"
    return "proved for every input on which OLD is defined"


def _paired_entry_points(diff: ModuleDiff) -> list[_Pair]:
    """The pairs of entry points in OLD's order, and then those that only one side has."""
    pairing = pair_entry_points(diff.old, diff.new)
    new_of = {old: new for new, old in pairing.old_of.items()}
    pairs = [_Pair(new_of[e].name, e, new_of[e]) for e in diff.old.entry_points if e in new_of]
    pairs += [_Pair(entry.name, entry, None) for entry in pairing.old]
    return pairs + [_Pair(entry.name, None, entry) for entry in pairing.new]


def _as_one_stage(library: Module) -> EntryPoint:
    """An entry point that has no function, and that lists every variable."""
    variables = tuple(i.result for i in library.globals if i.form.name in VARIABLES)
    return EntryPoint("Kernel" if is_kernel(library) else "", "", 0, variables)
