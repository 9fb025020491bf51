"""Where two runs first differ."""

from spvdiff.base.options import Options, Progress
from spvdiff.pipeline import compare, diff_documents
from spvdiff.present.given import check_given
from spvdiff.present.summary import summarize
from spvdiff.results.steps import Parting, RunPosition, Series
from spvdiff.results.verdict import Verdict
from spvdiff.steps.follow import StepFilter, follow
from spvdiff.steps.runs import PassRun, RunState


def against_other(
    run: PassRun,
    other: PassRun,
    options: Options,
    progress: Progress | None = None,
    *,
    with_steps: bool,
) -> Series:
    """Finds where two runs part. With `with_steps`, it also lists the first run's steps."""
    parting = first_parting(run, other, options, progress)
    if with_steps:
        series = follow(run, StepFilter(), options, progress)
    else:
        series = Series(run.first_name, run.last_name, (), len(run.names), 0, run.running, (), ())
    warnings = series.warnings + (parting.diff.warnings if parting else ())
    return series._replace(
        new_name=other.first_name,
        notes=tuple(f"{each.first_name}: {note}" for each in (run, other) for note in each.notes),
        warnings=tuple(dict.fromkeys(warnings)),
        is_against=True,
        parting=parting,
    )


def first_parting(
    old: PassRun, new: PassRun, options: Options, progress: Progress | None = None
) -> Parting | None:
    """Compares two runs step by step, skipping steps that change nothing to keep them aligned."""
    known: dict[tuple[RunState, RunState], bool] = {}

    def agree(i: int, j: int) -> bool:
        states = old.states[i], new.states[j]
        if states not in known:
            diff = compare(states[0].document, states[1].document, options)
            verdict = summarize(diff, options).verdict
            known[states] = verdict <= Verdict.EQUIVALENT
        return known[states]

    last = len(old.names), len(new.names)
    i = j = 0
    ended = False, False
    while agree(i, j):
        if (i, j) == last:
            return None
        ended = i == last[0], j == last[1]
        i, j = min(i + 1, last[0]), min(j + 1, last[1])
        if not agree(i, j):
            caught_up = (_after_idling(old, i), j), (i, _after_idling(new, j))
            i, j = next((at for at in caught_up if agree(*at)), (i, j))
    diff = diff_documents(old.states[i].document, new.states[j].document, options, progress)
    check_given([diff.proof], options)
    return Parting(_place(old, i, ended[0]), _place(new, j, ended[1]), diff)


def _after_idling(run: PassRun, at: int) -> int:
    """The first step from this one on that changes something, or this one if none does."""
    if not at or run.states[at] is not run.states[at - 1]:
        return at
    later = (n for n in range(at, len(run.states)) if run.states[n] is not run.states[at])
    return next(later, at)


def _place(run: PassRun, at: int, has_ended: bool) -> RunPosition:
    return RunPosition(at, run.names[at - 1] if at else None, has_ended)
