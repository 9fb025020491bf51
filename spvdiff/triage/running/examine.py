"""A worker's first job: from one file's bytes to its verdict, its edits and its group."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace

from spvdiff.base.errors import InputError
from spvdiff.base.options import Options
from spvdiff.base.text import one_line
from spvdiff.compare.documents import DocumentDiff
from spvdiff.pipeline import compare, prove
from spvdiff.present.cost import cost_of
from spvdiff.present.given import conditions_of
from spvdiff.present.summary import summarize, validator
from spvdiff.results.interface import file_removed
from spvdiff.results.proof import Proof, undecided
from spvdiff.results.report import FileChange, FileVerdict, SkippedFile
from spvdiff.results.verdict import MEANINGS, Verdict
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.instruction import stable_hash
from spvdiff.spirv.module import Document, Module
from spvdiff.triage.edits.file_edits import added_edits, changed_lines, find_edits
from spvdiff.triage.edits.kinds import Edits, plain_edit
from spvdiff.triage.edits.new_modules import statement_kinds
from spvdiff.triage.groups.grouping import FileResult, group_id
from spvdiff.triage.groups.review import Review
from spvdiff.triage.trees.files import Loaded, Skipped, read_sides
from spvdiff.triage.trees.renames import Fingerprint
from spvdiff.triage.trees.tree import Pair

Outcome = FileResult | SkippedFile | Pair  # a pair for a file that shows no sign of SPIR-V


@dataclass(frozen=True)
class Job:
    """Examines a file."""

    options: Options
    review: Review

    def __call__(self, file: Loaded) -> Outcome:
        try:
            documents = read_sides(file, self.options)
            return self._examine(file, *documents) if documents else file.pair
        except Skipped as reason:
            return SkippedFile(path=one_line(file.pair.path), reason=one_line(str(reason)))
        except InputError as error:
            return self._error(file, error)

    def failed(self, file: Loaded, cause: str) -> FileResult:
        return self._error(file, InputError(file.pair.path, cause))

    def _error(self, file: Loaded, error: InputError) -> FileResult:
        proof = undecided("the file could not be compared") if self.options.prove else None
        return FileResult(replace(_row(file.pair, "error", proof), error=str(error)), {})

    def _examine(self, file: Loaded, old: Document, new: Document) -> FileResult:
        if not (file.old and file.new):
            return self._grouped(_one_sided(file, new if file.new else old, self.options))
        return self._grouped(_changed(file, compare(old, new, self.options), self.options))

    def _grouped(self, result: FileResult) -> FileResult:
        ids = tuple(sorted(edit.id for edit in result.edits))
        is_grouped = ids and self.review.covers_edits(ids)
        group = group_id(result.file, self.review.unread(result.edits)) if is_grouped else None
        return result._replace(file=replace(result.file, edits=ids, group=group))


def unchanged(pair: Pair, options: Options) -> FileResult:
    proof = Proof(outcome="same", reason="the bytes are the same") if options.prove else None
    return FileResult(_row(pair, Verdict.IDENTICAL, proof), {})


def as_result_of(pair: Pair, result: FileResult) -> FileResult:
    """The same result for another file that was not renamed."""
    own = _row(pair, result.file.verdict, None)
    row = replace(
        result.file, path=own.path, real_path=own.real_path, real_old_path=own.real_old_path
    )
    return result._replace(file=row)


def _one_sided(file: Loaded, document: Document, options: Options) -> FileResult:
    verdict: FileVerdict = "added" if file.new else "removed"
    count = sum(len(part.module.instructions) for part in document.parts)
    added = [part.module for part in document.parts if file.new]
    edits = added_edits(added) if file.new else plain_edit("file removed")
    # An added file replaces nothing, so there is nothing to prove.
    proof = undecided("only OLD has this file") if options.prove and file.old else None
    row = replace(
        _row(file.pair, verdict, proof),
        removed=0 if file.new else count,
        added=count if file.new else 0,
        checksums=file.checksums(),
        interface=() if file.new else file_removed(one_line(file.pair.path)),
    )
    fingerprint = Fingerprint(row.checksums[0].encode(), _contents(document))
    faults = validator(options).warnings(document) if options.validate and file.new else ()
    warnings = tuple(map(one_line, (*document.warnings, *faults)))
    return FileResult(row, edits, count, warnings, fingerprint, _statement_kinds(added))


def _changed(file: Loaded, diff: DocumentDiff, options: Options) -> FileResult:
    summary = summarize(diff, options)
    proof = prove(diff, options)
    edits: Edits = {}
    if summary.verdict > Verdict.EQUIVALENT:
        edits = find_edits(diff, load_grammar(options.grammar), file.pair.path, proof)
        if not edits or (summary.verdict >= Verdict.CODE and all(edit.debug for edit in edits)):
            edits |= plain_edit(MEANINGS[summary.verdict])
    if file.pair.renamed:
        edits |= plain_edit("file renamed")
    row = replace(
        _row(file.pair, summary.verdict, proof),
        checksums=file.checksums(),
        conditions=conditions_of(proof, options),
        removed=summary.removed,
        added=summary.added,
        interface=summary.interface,
        cost=cost_of(diff.old, diff.new) if options.cost else None,
    )
    added = [part.modules.new for part in diff.parts if part.old_index is None]
    kinds = _statement_kinds(added)
    # Warnings name the file, and so may the text around its modules.
    is_general = not summary.warnings and all(text.old == text.new for text in diff.texts)
    size = changed_lines(diff) if edits else 0  # which only a group needs
    return FileResult(row, edits, size, summary.warnings, None, kinds, is_general)


def _statement_kinds(modules: Sequence[Module]) -> frozenset[int]:
    return frozenset().union(*map(statement_kinds, modules))


def _row(pair: Pair, verdict: FileVerdict, proof: Proof | None) -> FileChange:
    return FileChange(
        path=one_line(pair.path),
        old_path=one_line(pair.old) if pair.renamed and pair.old else None,
        verdict=verdict,
        proof=proof,
        real_path=pair.path,
        real_old_path=pair.old if pair.old != pair.path else None,
    )


def _contents(document: Document) -> Sequence[int]:
    """Sorted hashes of its instructions without their ids, or else of its lines of text."""
    codes = [i.form.hash for part in document.parts for i in part.module.instructions]
    return array("q", sorted(codes or map(stable_hash, document.trailing_text)))
