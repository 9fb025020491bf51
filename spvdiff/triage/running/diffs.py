"""Choosing and making the diffs of the few files that a report shows once it has its groups."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from spvdiff.base.errors import InputError
from spvdiff.base.options import Options
from spvdiff.pipeline import diff_documents
from spvdiff.results.diff import Diff
from spvdiff.results.report import FileChange, Report
from spvdiff.triage.trees.files import Loaded, read_sides

_Result = TypeVar("_Result")

# The budget of a page, for diffs beside its examples.
MOST_FILES = 300
MOST_INSTRUCTIONS = 20_000  # removed and added


class DiffFailed(InputError):
    """A file was examined, but its diff could not be made. Its `name` is the file's real path."""


def without_failing_diffs(attempt: Callable[[Mapping[str, str]], _Result]) -> _Result:
    """Repeats a triage until no diff fails. It is given the cause for each file whose diff did.

    Such a file must become an error, which may change its group.
    """
    failed: dict[str, str] = {}
    while True:
        try:
            return attempt(failed)
        except DiffFailed as error:
            failed[error.name] = error.cause


@dataclass(frozen=True)
class DiffJob:
    options: Options

    def __call__(self, file: Loaded) -> Diff | str:
        """Gives the file's diff, or the reason why it could not be made."""
        documents = read_sides(file, self.options)
        assert documents  # since the same bytes were examined
        options = self.options._replace(cost=False, prove=False)  # any proof is made already
        diff = diff_documents(*documents, options, proof=file.proof, interface=file.interface)
        if diff.statements:  # code first, since a report may cut the diff short
            diff.statements = tuple(sorted(diff.statements, key=lambda hunk: not hunk.function))
        return diff

    def failed(self, file: Loaded, cause: str) -> str:
        return cause


def within_budget(report: Report) -> list[FileChange]:
    """The files whose diffs fit: odd files and further examples first, then the smallest."""
    odd = {file for group in report.groups for file in (*group.odd_files, *group.more_examples)}
    others = (f for g in report.groups for f in g.files if not (g.diff and f == g.example))
    ranked = sorted(others, key=lambda file: (file not in odd, file.removed + file.added))
    chosen, left = [], MOST_INSTRUCTIONS
    for file in ranked[:MOST_FILES]:
        if file.removed + file.added <= left:
            left -= file.removed + file.added
            chosen.append(file)
    return chosen
