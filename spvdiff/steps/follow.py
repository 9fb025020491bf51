"""From a run to its steps: what each one changed, and the diffs of those that were asked for."""

import re
from collections.abc import Collection, Iterator
from copy import copy
from difflib import get_close_matches
from typing import NamedTuple

from spvdiff.align.sequences import Budget
from spvdiff.base.errors import InputError
from spvdiff.base.interrupts import stop_if_interrupted
from spvdiff.base.options import STATEMENTS, Options, Progress
from spvdiff.compare.documents import DocumentDiff, PartDiff, compare_documents
from spvdiff.pipeline import check_length, match, prove
from spvdiff.present.cost import count
from spvdiff.present.diff import present
from spvdiff.present.given import check_given
from spvdiff.present.naming import common_names, lasting_names
from spvdiff.present.summary import Summary, summarize, validator
from spvdiff.results.cost import Cost
from spvdiff.results.proof import Proof
from spvdiff.results.steps import Series, Step
from spvdiff.results.verdict import MEANINGS, Verdict
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.module import Document, Module, Part
from spvdiff.spirv.spelling import tokens
from spvdiff.steps.headline import headline
from spvdiff.steps.runs import PassRun
from spvdiff.triage.edits.file_edits import find_edits

_CLOSE_ENOUGH = 0.4  # so that the first word of a pass's name finds it


class StepFilter(NamedTuple):
    steps: Collection[str] = ()  # numbers and names; if any, only these
    pattern: re.Pattern[str] | None = None  # that a changed line must match
    with_diffs: bool = False

    def covers(self, number: int, name: str) -> bool:
        return not self.steps or any(_is_called(word, number, name) for word in self.steps)


def follow(
    run: PassRun, wanted: StepFilter, options: Options, progress: Progress | None = None
) -> Series:
    for word in wanted.steps:
        if not any(_is_called(word, *step) for step in enumerate(run.names, 1)):
            meant = get_close_matches(word, run.names, 1, _CLOSE_ENOUGH)
            advice = f"give a name, or a number from 1 to {len(run.names)}"
            raise InputError(word, f"no such step: {f'is it {meant[0]}?' if meant else advice}")
    if options.validate:
        validator(options).check()
    document = run.states[0].take()
    chain = _StateChain(document, options)
    first = counts = count(document) if options.cost else None
    reading_warnings = list(document.warnings)
    steps: list[Step] = []
    changing = 0
    first_step_warnings: list[str] = []
    idle = Proof(outcome="same", reason="the step changed nothing") if options.prove else None
    for number, name in enumerate(run.names, 1):
        if progress:
            progress(number - 1, len(run.names))
        state = run.states[number]
        step = Step(number, name, cost=counts and Cost(counts, counts), proof=idle)
        is_chosen = wanted.covers(number, name)
        if state is run.states[number - 1]:
            if is_chosen and not wanted.pattern:
                steps.append(step)
            continue
        document = state.take()
        reading_warnings += document.warnings
        diff = chain.advance(document)
        summary = summarize(diff, options)
        if not changing:  # an input that is invalid is told of once
            first_step_warnings += summary.warnings
        if summary.verdict > Verdict.EQUIVALENT:
            changing += 1
        if counts:
            before, counts = counts, count(document)
            step = step._replace(cost=Cost(before, counts))
        if is_chosen and (not wanted.pattern or _matches(wanted.pattern, diff, summary, options)):
            steps.append(_described(step, diff, summary, wanted, options))
    check_given((step.proof for step in steps), options)
    return Series(
        old_name=run.first_name,
        new_name=run.last_name,
        steps=tuple(steps),
        length=len(run.names),
        changing=changing,
        running=run.running,
        notes=(*run.notes, *_invalidations(steps)),
        warnings=tuple(dict.fromkeys([*reading_warnings, *first_step_warnings])),
        cost=first and counts and Cost(first, counts),
    )


def _invalidations(steps: list[Step]) -> Iterator[str]:
    for step in steps:
        for change in (change for change in step.interface if change.kind == "validity"):
            yield f"after step {step.number}, {step.name}, {change.message}"


def _is_called(word: str, number: int, name: str) -> bool:
    """Whether a word of `--step` names this step. It may omit an argument such as `=0`."""
    return word in (str(number), name, name.partition("=")[0])


def _described(
    step: Step, diff: DocumentDiff, summary: Summary, wanted: StepFilter, options: Options
) -> Step:
    verdict, removed, added, interface, _ = summary
    step = step._replace(verdict=verdict, removed=removed, added=added, interface=interface)
    step = step._replace(proof=prove(diff, options))
    stop_if_interrupted()
    if not step.changes_something:
        return step
    edits = find_edits(diff, load_grammar(options.grammar), "")
    edit, others = headline(edits, diff)
    step = step._replace(edit=edit or MEANINGS[verdict], other_edits=others)
    if not wanted.with_diffs:
        return step
    shown = present(diff, summary, options, step.proof)
    shown.old_name, shown.new_name = f"before {step.name}", f"after {step.name}"
    shown.cost = step.cost
    return step._replace(diff=shown)


def _matches(
    pattern: re.Pattern[str], diff: DocumentDiff, summary: Summary, options: Options
) -> bool:
    return any(map(pattern.search, _changed_lines(diff, summary, options)))


def _changed_lines(diff: DocumentDiff, summary: Summary, options: Options) -> Iterator[str]:
    """Every changed instruction, folded or not, and then the lines of the view."""
    for part in diff.parts:
        names = common_names(part.modules)
        yield from (" ".join(tokens(i, names)) for row in part.modules.changed for i in row.sides)
    shown = present(diff, summary, options._replace(context=0, graphs=False, full=False))
    hunks = shown.statements if options.view == STATEMENTS else shown.hunks
    for hunk in hunks or ():
        yield from (line.text for line in hunk.lines if line.mark != " ")


class _StateChain:
    """Compares each state with the next, in one space of ids and names from first to last.

    It holds the latest state twice, renumbered: with its file's names for the ids, and with ours.
    """

    def __init__(self, first: Document, options: Options) -> None:
        self._options = options
        self._as_read = self._as_shown = first

    def advance(self, new: Document) -> DocumentDiff:
        budget = Budget()
        matched = match(self._as_read, new, self._options, budget)
        proposed = [pairing._replace(keeps_numbers=True) for pairing in matched]
        diff = compare_documents(
            self._as_shown, new, proposed, budget, ignore_debug=self._options.ignore_debug
        )
        check_length(diff, self._options)
        as_read: list[Part] = list(new.parts)
        as_shown = as_read.copy()
        for part in diff.parts:
            if (n := part.new_index) is not None:
                module = _carried(part, as_read[n].module.binary)
                as_read[n] = as_read[n]._replace(module=module)
                as_shown[n] = as_read[n]._replace(module=copy(module))
                as_shown[n].module.id_spellings = lasting_names(part.modules)
        self._as_read = new._replace(parts=tuple(as_read), as_source=None)
        self._as_shown = new._replace(parts=tuple(as_shown), as_source=None)
        return diff


def _carried(part: PartDiff, binary: bytes) -> Module:
    """The new module in the common space. Its bound keeps a removed id from being given again."""
    old, new = part.modules.old, copy(part.modules.new)
    new.binary = binary
    new.uses = part.modules.new.uses  # what this step looks up in it, the next need not
    highest = max(old.ids | new.ids, default=0)
    new.header = new.header._replace(bound=max(old.header.bound or 0, highest + 1))
    return new
