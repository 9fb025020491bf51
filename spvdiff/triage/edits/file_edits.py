"""Finding the edits of one file, each with the values that it has there.

Trees give most of them. A row that none shows is an edit of its own, unless it has a checked
cause: it follows from another change, or it was rearranged only as far as its effects allow.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from posixpath import basename

from spvdiff.align.correspondence import OLD
from spvdiff.base.text import one_line
from spvdiff.compare.causes import Cause
from spvdiff.compare.documents import DocumentDiff
from spvdiff.compare.module_diff import ModuleDiff, both_state_differently
from spvdiff.compare.rows import Row
from spvdiff.present.summary import FOLDED
from spvdiff.results.proof import Proof, is_proved
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.module import Module
from spvdiff.triage.edits.debug_edits import debug_edits
from spvdiff.triage.edits.instruction_edits import InstructionEdits
from spvdiff.triage.edits.kinds import ARROW, EditKind, Edits, Facet, Occurrence, plain_edit
from spvdiff.triage.edits.module_edits import edits_in
from spvdiff.triage.edits.new_modules import module_added
from spvdiff.triage.edits.proved import proved_rows
from spvdiff.triage.edits.text_edits import source_edits, text_edits, with_a_lone_module

_Flagged = tuple[bool, Occurrence]  # with whether it is of debug information


def added_edits(modules: Iterable[Module]) -> Edits:
    """The edits of a file that only the new tree has."""
    return plain_edit("file added") | _by_kind((False, module_added(m)) for m in modules)


def find_edits(
    diff: DocumentDiff, grammar: Grammar, path: str, proof: Proof | None = None
) -> Edits:
    """Finds a file's edits. If `proof` covers all the changed code, that code is one edit."""
    return _by_kind(_occurrences(diff, grammar, path, proof))


def changed_lines(diff: DocumentDiff) -> int:
    """About how many `-` and `+` lines the diff has to read."""
    count = sum(
        sum(x is not None for x in change) for text in diff.texts for change in text.changes()
    )
    for part in diff.parts:
        folded = part.modules.caused_by(*FOLDED)
        count += sum(len(row.sides) for row in part.modules.changed if row not in folded)
    return count


def _by_kind(occurrences: Iterable[_Flagged]) -> Edits:
    edits: Edits = {}
    for is_debug, occurrence in occurrences:
        edits.setdefault(EditKind(is_debug, one_line(occurrence.kind)), Counter())[occurrence] += 1
    return edits


def _occurrences(
    diff: DocumentDiff, grammar: Grammar, path: str, proof: Proof | None
) -> Iterator[_Flagged]:
    proved = [proved_rows(part.modules) if is_proved(proof) else set() for part in diff.parts]
    if proof and any(proved):
        if proof.outcome == "same":
            yield False, Occurrence("proved the same", "")
        else:
            yield False, Occurrence("proved close", "", circumstances=((Facet.NOTE, proof.reason),))
    for part, rows in zip(diff.parts, proved, strict=True):
        if part.is_paired:
            yield from ((False, edit) for edit in _header_and_layout_edits(part.modules))
            yield from _in_rows(part.modules, grammar, rows)
        elif part.old_index is None:
            yield False, module_added(part.modules.new)
        else:
            models = " ".join(entry.model for entry in part.modules.old.entry_points)
            yield False, Occurrence("module removed", models)
    find = text_edits if all(part.is_paired for part in diff.parts) else with_a_lone_module
    for text in diff.texts:
        yield from ((False, edit) for edit in find(text, basename(path).partition(".")[0]))


def _header_and_layout_edits(diff: ModuleDiff) -> Iterator[Occurrence]:
    old, new = diff.old.header, diff.new.header
    for name, was, now in (
        ("Version", old.version, new.version),
        ("Schema", old.schema, new.schema),
    ):
        if both_state_differently(was, now):
            yield Occurrence(f"{name}: {was}{ARROW}{name}: {now}", "", is_rewrite=True)
    for side, rule, _ in diff.broken_rules:
        yield Occurrence(f"layout rule {'kept' if side == OLD else 'broken'}: {rule}", "")


def _in_rows(diff: ModuleDiff, grammar: Grammar, proved: set[Row]) -> Iterator[_Flagged]:
    misplaced = {i for broken in diff.broken_rules for i in broken.instructions}
    misplaced.update(*(pair for pair in diff.moves.items() if not misplaced.isdisjoint(pair)))
    code, debug, without_tree = [], [], []
    for row in diff.changed:
        cause = diff.causes.get(row)
        is_misplaced = not misplaced.isdisjoint(row.sides)
        if cause is Cause.LINE_TABLE:
            yield True, Occurrence("line records changed", "")
        elif not cause and (source := diff.source_change(row)):
            yield from ((True, edit) for edit in source_edits(source))
        elif not is_misplaced and row not in diff.debug:
            if cause in (None, Cause.DEPENDENCY) and row not in proved:
                code.append(row)
        elif not cause and is_misplaced:
            without_tree.append(row)
        elif not cause:
            debug.append(row)
    if code:
        edits, left_over = edits_in(diff, code, grammar)
        yield from ((False, edit) for edit in edits)
        without_tree += left_over
    edits, left_over = debug_edits(diff, debug, grammar)
    yield from ((True, edit) for edit in edits)
    without_tree += left_over
    if without_tree:
        instructions = InstructionEdits(diff)
        for row in without_tree:
            yield from ((row in diff.debug, edit) for edit in instructions.in_row(row))
