"""The diffs that a page holds beside its examples. Which fit is known only after the triage."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from spvdiff.base.errors import InputError
from spvdiff.base.options import DEFAULT_CONTEXT, Options
from spvdiff.results.diff import Diff
from spvdiff.results.report import FileChange, Report
from spvdiff.triage.files import Loaded, full_diff, load_pair
from spvdiff.triage.run import pair_of
from spvdiff.triage.trees import Trees
from spvdiff.triage.workers import Workers

MOST_FILES = 300
MOST_INSTRUCTIONS = 20_000  # removed and added


def within_budget(report: Report) -> Iterator[FileChange]:
    """Odd files first, then the smallest diffs."""
    odd = {file for group in report.groups for file in group.odd_files}
    others = (f for g in report.groups for f in g.files if not (g.diff and f == g.example))
    ranked = sorted(others, key=lambda file: (file not in odd, file.removed + file.added))
    left = MOST_INSTRUCTIONS
    for file in ranked[:MOST_FILES]:
        if file.removed + file.added <= left:
            left -= file.removed + file.added
            yield file


def diffs_of(
    files: list[FileChange], trees: Trees, options: Options, workers: Workers
) -> dict[FileChange, Diff]:
    options = options._replace(context=DEFAULT_CONTEXT, graphs=False, expanded=False)
    loaded = (load_pair(trees, pair_of(file), options.max_size) for file in files)
    found = workers.map(partial(_diffs, options), loaded)
    return {file: diff for file, diff in zip(files, found, strict=True) if diff}


def _diffs(options: Options, batch: list[Loaded]) -> list[Diff | None]:
    diffs: list[Diff | None] = [None] * len(batch)
    for n, file in enumerate(batch):
        with suppress(InputError):  # it was rewritten since the triage, so the page names a command
            diffs[n] = full_diff(file, options)
    return diffs
