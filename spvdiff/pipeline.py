"""Read, match, compare, prove, present: the steps from two inputs to a `Diff`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from spvdiff.align.correspondence import Correspondence
from spvdiff.align.sequences import Budget
from spvdiff.base.errors import InputError
from spvdiff.base.options import WHOLE_LISTING, Options, Progress
from spvdiff.compare.documents import DocumentDiff, compare_documents
from spvdiff.compare.source_lines import with_lines_aside
from spvdiff.match.modules import pair_modules
from spvdiff.match.unmoved import ids_in_place
from spvdiff.present.diff import present
from spvdiff.present.summary import summarize, validator
from spvdiff.read.damage import DamageError
from spvdiff.read.document import read_document
from spvdiff.read.inputs import Input
from spvdiff.read.limits import Allowance
from spvdiff.results.diff import Diff
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.module import Document

if TYPE_CHECKING:
    from spvdiff.results.interface import InterfaceChange
    from spvdiff.results.proof import Proof


def diff_inputs(old: Input, new: Input, options: Options, progress: Progress | None = None) -> Diff:
    """Diffs the bytes of two inputs."""
    if options.validate:
        validator(options).check()
    documents = read(old, options), read(new, options)
    if not any(part.module.instructions for document in documents for part in document.parts):
        raise InputError(f"{old.name} and {new.name}", "both are empty, so nothing was compared")
    diff = diff_documents(*documents, options, progress)
    if options.given:
        from spvdiff.present.given import check_given

        check_given([diff.proof], options)
    return diff


def diff_documents(
    old: Document,
    new: Document,
    options: Options,
    progress: Progress | None = None,
    proof: Proof | None = None,
    interface: tuple[InterfaceChange, ...] | None = None,
) -> Diff:
    """Diffs two documents. A `proof` or `interface` that is given is not worked out again."""
    comparison = compare(old, new, options)
    proof = proof or prove(comparison, options, progress)
    diff = present(comparison, summarize(comparison, options, interface), options, proof)
    if options.cost:
        from spvdiff.present.cost import cost_of

        diff.cost = cost_of(old, new)
    return diff


def prove(diff: DocumentDiff, options: Options, progress: Progress | None = None) -> Proof | None:
    """Finds out whether both sides compute the same, if the options ask for that."""
    if not options.prove:
        return None
    from spvdiff.present.proof import prove_documents

    return prove_documents(diff, options, progress)


def read(source: Input, options: Options, *, text_only_ok: bool = False) -> Document:
    grammar = load_grammar(options.grammar)
    document = read_document(
        source.data, source.name, grammar, text_only_ok=text_only_ok, max_size=options.max_size
    )
    return with_lines_aside(document) if source.lines_aside else document


def compare(old: Document, new: Document, options: Options) -> DocumentDiff:
    budget = Budget()
    proposed = match(old, new, options, budget)
    diff = compare_documents(old, new, proposed, budget, ignore_debug=options.ignore_debug)
    check_length(diff, options)
    return diff


def check_length(diff: DocumentDiff, options: Options) -> None:
    """Raises `InputError` if the diff has too many lines to show, small as the inputs may be."""
    lines = sum(len(text.old) + len(text.new) for text in diff.texts if text.old != text.new)
    context = 0 if options.context == WHOLE_LISTING else options.context
    for rows, changed in ((part.modules.rows, part.modules.changed) for part in diff.parts):
        lines += len(rows) if options.full else min(len(rows), len(changed) * (2 * context + 1))
        lines += sum(1 for old, new, _ in changed if old and new)
    try:
        Allowance(options.max_size).check("lines of diff", lines)
    except DamageError as error:
        raise InputError(diff.new.name, error.cause) from None


def match(old: Document, new: Document, options: Options, budget: Budget) -> list[Correspondence]:
    """Pairs the modules of two documents, and the ids of each pair."""
    correspondences = []
    for i, j in pair_modules(old.parts, new.parts, budget):
        if i is None or j is None:
            correspondences.append(Correspondence(i, j, {}))
            continue
        before, after = old.parts[i].module, new.parts[j].module
        if (to_old := ids_in_place(before, after)) is not None:
            correspondences.append(Correspondence(i, j, to_old))
        else:
            from spvdiff.match.matcher import match_modules

            to_old, members = match_modules(before, after, options, budget)
            correspondences.append(Correspondence(i, j, to_old, members))
    return correspondences
