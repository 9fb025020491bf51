"""Examining a change only once, however many files of a tree repeat it byte for byte."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass

from spvdiff.triage.groups.grouping import FileResult
from spvdiff.triage.running.examine import Job, Outcome, as_result_of
from spvdiff.triage.running.workers import Workers
from spvdiff.triage.trees.files import Loaded
from spvdiff.triage.trees.shaders import has_binary_suffix
from spvdiff.triage.trees.tree import Pair

_CHANGES_KEPT = 4096


@dataclass(slots=True)
class _First:
    """The first file to have some change."""

    outcome: Outcome | None = None


def examine_once(
    files: Iterable[Loaded], job: Job, workers: Workers, load: Callable[[Pair], Loaded]
) -> Iterator[Outcome]:
    """The outcome for each file, in order. Only the first file with a change goes to a worker."""
    known: dict[Hashable, _First] = {}
    waiting: deque[tuple[_First, Pair | None]] = deque()  # a pair is a file that repeats the first

    def firsts() -> Iterator[Loaded]:
        for file in files:
            key = _change(file)
            if key in known:
                waiting.append((known[key], file.pair))
                continue
            waiting.append((first := _First(), None))
            if key:
                known[key] = first
            if len(known) > _CHANGES_KEPT:
                del known[next(iter(known))]
            yield file

    def repeats() -> Iterator[Outcome]:
        while waiting and (pair := waiting[0][1]):
            outcome = waiting.popleft()[0].outcome
            if isinstance(outcome, FileResult) and outcome.holds_under_any_name:
                yield as_result_of(pair, outcome)
            elif isinstance(outcome, FileResult) and outcome.file.error:  # it may kill a process
                yield from workers.map(job, [load(pair)])
            else:
                yield from workers.run_here(job, [load(pair)])

    for outcome in workers.map(job, firsts(), singly=job.options.prove):
        yield from repeats()
        waiting.popleft()[0].outcome = outcome
        yield outcome
    yield from repeats()


def _change(file: Loaded) -> Hashable:
    """All that decides how the two sides of a file are read, or None if it is not a plain pair."""
    if not (file.old and file.new) or file.errors or file.outside or file.pair.renamed:
        return None
    sides = ((has_binary_suffix(side.name), side.lines_aside) for side in file.sides)
    return file.checksums(), file.suffixed, *sides
