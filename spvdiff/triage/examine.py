"""A worker's job: one file's bytes to what the report needs of it, which is never a module."""

from array import array
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.base.options import DEFAULT_CONTEXT, Options
from spvdiff.base.text import one_line
from spvdiff.compare.documents import DocumentDiff
from spvdiff.pipeline import compare, diff_documents
from spvdiff.present.cost import cost_of
from spvdiff.present.diff import present
from spvdiff.present.summary import Summary, summarize
from spvdiff.results.diff import Diff
from spvdiff.results.report import FileChange, FileVerdict, SkippedFile
from spvdiff.results.verdict import MEANINGS, Verdict
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.instruction import stable_hash
from spvdiff.spirv.module import Document
from spvdiff.triage.edits import Edits, changed_lines, find_edits, group_id, plain_edit
from spvdiff.triage.files import Loaded, Skipped, checksum, read_sides
from spvdiff.triage.page_diffs import MOST_INSTRUCTIONS
from spvdiff.triage.renames import Sketch
from spvdiff.triage.review import Review
from spvdiff.triage.trees import Pair

ExampleRank = tuple[int, str]  # a file's number of changed lines, and its path


class FileResult(NamedTuple):
    file: FileChange
    edits: Edits  # empty for a file that belongs in no group
    size: int = 0  # the number of changed lines
    warnings: tuple[str, ...] = ()
    sketch: Sketch | None = None  # of a file that only one tree has
    diff: Diff | None = None  # if it was wanted
    brief: Diff | None = None  # for a page's list of files

    @property
    def rank(self) -> ExampleRank:
        """The file that ranks lowest is its group's example."""
        return self.size, self.file.real_path


class Wanted(NamedTuple):
    """The diffs that a report may show. Each file is compared once, so that is said beforehand."""

    examples: bool = False  # the smallest of each group
    groups: Collection[str] = ()  # every diff of these
    briefs: bool = False  # for a page: a short diff of each file, or of those in `groups`


class Job:
    """Examines a batch of files. A diff is presented only if it is wanted."""

    def __init__(self, options: Options, review: Review, wanted: Wanted) -> None:
        self._options = options
        self._review = review
        self._wanted = wanted
        self._brief_options = options._replace(
            context=DEFAULT_CONTEXT, graphs=False, expanded=False, cost=False
        )
        self._best: Mapping[str | None, ExampleRank] = {}  # by group

    def __call__(self, batch: list[Loaded]) -> list[FileResult | SkippedFile | None]:
        """None for a file with no sign of SPIR-V."""
        job = copy(self)  # what a worker learns is its own, even in a thread
        return [job._guarded(file) for file in batch]

    def note(self, result: FileResult) -> None:
        """Spares later batches the diffs that cannot beat this one as an example."""
        if self._is_best(result):  # replaced, since an executor may be pickling the old one
            self._best = {**self._best, result.file.group: result.rank}

    def _is_best(self, result: FileResult) -> bool:
        verdict, best = result.file.verdict, self._best.get(result.file.group)
        has_changes = (
            bool(result.file.group)
            and isinstance(verdict, Verdict)
            and verdict > Verdict.EQUIVALENT
        )
        return self._wanted.examples and has_changes and (best is None or result.rank < best)

    def _guarded(self, file: Loaded) -> FileResult | SkippedFile | None:
        try:
            documents = read_sides(file, self._options)
            return documents and self._examine(file, *documents)
        except Skipped as reason:
            return SkippedFile(path=one_line(file.pair.path), reason=one_line(str(reason)))
        except InputError as error:
            cause = str(error)
        except MemoryError:
            cause = f"{file.pair.path}: out of memory"
        except Exception as error:  # the other files still deserve an answer
            cause = f"{file.pair.path}: internal error, please report it with the inputs: {error!r}"
        return FileResult(replace(_row(file.pair, "error"), error=one_line(cause)), {})

    def _examine(self, file: Loaded, old: Document, new: Document) -> FileResult:
        options, wanted = self._options, self._wanted
        if not (file.old and file.new):
            result = self._grouped(_one_sided(file, new if file.new else old))
            if self._wants_brief(result.file):
                return result._replace(brief=diff_documents(old, new, self._brief_options))
            is_wanted = result.file.group in wanted.groups
            return result._replace(diff=diff_documents(old, new, options)) if is_wanted else result
        comparison = compare(old, new, options)
        summary = summarize(comparison, options)
        result = self._grouped(_changed(file, comparison, summary, options))
        if self._wants_brief(result.file):
            result = result._replace(brief=present(comparison, summary, self._brief_options))
        if (result.file.group in wanted.groups and not wanted.briefs) or self._is_best(result):
            self.note(result)
            diff = present(comparison, summary, options)
            if diff.statements:  # code first
                diff.statements = tuple(sorted(diff.statements, key=lambda h: not h.function))
            return result._replace(diff=diff)
        return result

    def _wants_brief(self, file: FileChange) -> bool:
        if not self._wanted.briefs or not file.group:
            return False
        if self._wanted.groups:
            return file.group in self._wanted.groups
        return file.removed + file.added <= MOST_INSTRUCTIONS

    def _grouped(self, result: FileResult) -> FileResult:
        ids = tuple(sorted(edit.id for edit in result.edits))
        file = replace(result.file, edits=ids)
        if ids and self._review.covers(file):
            file = replace(file, group=group_id(file.verdict, self._review.unread(result.edits)))
        return result._replace(file=file)


def unchanged(pair: Pair) -> FileResult:
    return FileResult(_row(pair, Verdict.IDENTICAL), {})


def _one_sided(file: Loaded, document: Document) -> FileResult:
    verdict: FileVerdict = "added" if file.new else "removed"
    count = sum(len(part.module.instructions) for part in document.parts)
    edits = plain_edit(f"file {verdict}")
    row = replace(
        _row(file.pair, verdict),
        removed=0 if file.new else count,
        added=count if file.new else 0,
        checksums=_checksums(file),
    )
    sketch = Sketch(row.checksums[0].encode(), _contents(document))
    return FileResult(row, edits, count, tuple(map(one_line, document.warnings)), sketch)


def _changed(file: Loaded, diff: DocumentDiff, summary: Summary, options: Options) -> FileResult:
    edits: Edits = {}
    if summary.verdict > Verdict.EQUIVALENT:
        edits = find_edits(diff, load_grammar(options.grammar), file.pair.path)
        if not edits or (summary.verdict >= Verdict.CODE and all(edit.debug for edit in edits)):
            edits |= plain_edit(MEANINGS[summary.verdict])
    if file.pair.renamed:
        edits |= plain_edit("file renamed")
    row = replace(
        _row(file.pair, summary.verdict),
        checksums=_checksums(file),
        removed=summary.removed,
        added=summary.added,
        interface=summary.interface,
        cost=cost_of(diff.old, diff.new) if options.cost else None,
    )
    return FileResult(row, edits, changed_lines(diff), summary.warnings)


def _row(pair: Pair, verdict: FileVerdict) -> FileChange:
    return FileChange(
        path=one_line(pair.path),
        old_path=one_line(pair.old) if pair.renamed and pair.old else None,
        verdict=verdict,
        real_path=pair.path,
        real_old_path=pair.old if pair.old != pair.path else None,
    )


def _checksums(file: Loaded) -> tuple[str, ...]:
    return tuple(checksum(side.data) for side in file.sides)


def _contents(document: Document) -> Sequence[int]:
    """What it holds, whatever the ids and the order."""
    codes = [i.form.hash for part in document.parts for i in part.module.instructions]
    return array("q", sorted(codes or map(stable_hash, document.trailing_text)))
