"""The kinds of edit in one file, each with the values that it has there.

Trees give most of them. A row that none shows is an edit of its own, unless it has a checked
cause: it follows from another change, or it was rearranged only as far as its effects allow.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from posixpath import basename
from typing import NamedTuple

from spvdiff.align.correspondence import OLD
from spvdiff.base.text import one_line
from spvdiff.compare.causes import Cause, one_sided_results
from spvdiff.compare.documents import DocumentDiff
from spvdiff.compare.module_diff import ModuleDiff, both_state_differently
from spvdiff.compare.operands import in_old_order
from spvdiff.compare.rows import Row
from spvdiff.present.notes import FOLDED
from spvdiff.results.proof import Proof, differs, is_proved
from spvdiff.results.report import FileChange
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.indexing import member_steps
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module
from spvdiff.triage.edits import phrases
from spvdiff.triage.edits.debug_edits import debug_edits
from spvdiff.triage.edits.module_edits import edits_in
from spvdiff.triage.edits.new_modules import module_added
from spvdiff.triage.edits.occurrence import Facet, Occurrence
from spvdiff.triage.edits.operands import Glossary
from spvdiff.triage.edits.phrases import Instance
from spvdiff.triage.edits.text_edits import source_edits, text_edits, with_a_lone_module
from spvdiff.triage.groups.proved import proved_rows

_GROUP_ID_BYTES = 5
_EDIT_ID_BYTES = 4


class EditKind(NamedTuple):
    debug: bool
    words: str

    @property
    def id(self) -> str:
        return _digest([self], _EDIT_ID_BYTES)


Edits = dict[EditKind, Counter[Occurrence]]  # with how often a file has each


def plain_edit(words: str) -> Edits:
    return {EditKind(False, words): Counter([Occurrence(words, "")])}


def added_edits(modules: Iterable[Module]) -> Edits:
    """The edits of a file that only the new tree has."""
    edits = plain_edit("file added")
    for found in map(module_added, modules):
        edits.setdefault(EditKind(False, one_line(found.kind)), Counter())[found] += 1
    return edits


def find_edits(
    diff: DocumentDiff, grammar: Grammar, path: str, proof: Proof | None = None
) -> Edits:
    """Finds a file's edits. If `proof` covers all the changed code, that code is one edit."""
    edits: Edits = {}
    proved = [proved_rows(part.modules) if is_proved(proof) else set() for part in diff.parts]
    if proof and any(proved):
        is_same = proof.outcome == "same"
        words = "proved the same" if is_same else "proved close"
        notes = () if is_same else ((Facet.NOTE, proof.reason),)
        edits[EditKind(False, words)] = Counter([Occurrence(words, "", circumstances=notes)])
    for debug, found in _occurrences(diff, grammar, path, proved):
        edits.setdefault(EditKind(debug, one_line(found.kind)), Counter())[found] += 1
    return edits


def group_id(file: FileChange, edits: Edits) -> str:
    """The id of a file's group: a digest of its verdict and its edits.

    It does not depend on the other files, on their order or on how anything is shown.
    """
    verdict = f"{file.verdict}, differs" if differs(file.proof) else file.verdict
    return _digest([EditKind(False, verdict), *sorted(edits)], _GROUP_ID_BYTES)


def _digest(edits: Iterable[EditKind], size: int) -> str:
    key = "\n".join(f"{debug:d}{words}" for debug, words in edits)
    return blake2b(key.encode(), digest_size=size).hexdigest()


def changed_lines(diff: DocumentDiff) -> int:
    """About how many `-` and `+` lines the diff has to read."""
    count = sum(
        sum(x is not None for x in change) for text in diff.texts for change in text.changes()
    )
    for part in diff.parts:
        folded = part.modules.caused_by(*FOLDED)
        count += sum(len(row.sides) for row in part.modules.changed if row not in folded)
    return count


def _occurrences(
    diff: DocumentDiff, grammar: Grammar, path: str, proved: list[set[Row]]
) -> Iterator[tuple[bool, Occurrence]]:
    for part, rows in zip(diff.parts, proved, strict=True):
        if part.is_paired:
            yield from _in_modules(part.modules, grammar, rows)
        elif part.old_index is None:
            yield False, module_added(part.modules.new)
        else:
            models = " ".join(entry.model for entry in part.modules.old.entry_points)
            yield False, Occurrence("module removed", models)
    find = text_edits if all(part.is_paired for part in diff.parts) else with_a_lone_module
    for text in diff.texts:
        yield from ((False, found) for found in find(text, basename(path).partition(".")[0]))


def _in_modules(
    diff: ModuleDiff, grammar: Grammar, proved: set[Row]
) -> Iterator[tuple[bool, Occurrence]]:
    old, new = diff.old.header, diff.new.header
    for name, was, now in (
        ("Version", old.version, new.version),
        ("Schema", old.schema, new.schema),
    ):
        if both_state_differently(was, now):
            yield False, Occurrence(f"{name}: {was} -> {name}: {now}", "")
    for side, rule, _ in diff.broken_rules:
        yield False, Occurrence(f"layout rule {'kept' if side == OLD else 'broken'}: {rule}", "")
    misplaced = {i for broken in diff.broken_rules for i in broken.instructions}
    misplaced.update(*(pair for pair in diff.moves.items() if not misplaced.isdisjoint(pair)))
    code, debug, in_words = [], [], []
    for row in diff.changed:
        cause = diff.causes.get(row)
        if cause is Cause.LINE_TABLE:
            yield True, Occurrence("line records changed", "")
        elif source := diff.source_change(row) if not cause else None:
            yield from ((True, found) for found in source_edits(source))
        elif not misplaced.isdisjoint(row.sides):
            in_words += [row] * (not cause)
        elif row in diff.debug:
            debug += [row] * (not cause)
        elif cause in (None, Cause.DEPENDENCY) and row not in proved:
            code.append(row)
    if code:
        found, left_over = edits_in(diff, code, grammar)
        yield from ((False, occurrence) for occurrence in found)
        in_words += left_over
    found, left_over = debug_edits(diff, debug, grammar)
    yield from ((True, occurrence) for occurrence in found)
    if in_words := in_words + left_over:
        yield from _in_words(diff, in_words, grammar)


def _in_words(
    diff: ModuleDiff, rows: list[Row], grammar: Grammar
) -> Iterator[tuple[bool, Occurrence]]:
    one_sided = one_sided_results(diff.changed)
    glossaries = (
        Glossary(diff.old, one_sided, "removed id"),
        Glossary(diff.new, one_sided, "added id"),
    )
    for row in rows:
        yield from ((row in diff.debug, p) for p in _in_row(row, diff, glossaries, grammar))


def _selects_another_member(diff: ModuleDiff, old: Instruction, new: Instruction) -> bool:
    def selected(module: Module, instruction: Instruction) -> list[tuple[int, int]]:
        steps = member_steps(module, instruction)
        return [(s, diff.space.member_number(module, s, index or 0)) for _, s, index in steps]

    return selected(diff.old, old) != selected(diff.new, new)


def _in_row(
    row: Row, diff: ModuleDiff, glossaries: tuple[Glossary, Glossary], grammar: Grammar
) -> Iterator[Occurrence]:
    old, new, _ = row
    if old and new and diff.moved.isdisjoint(row.sides):
        sides = map(Instance, (old, in_old_order(old, new)), glossaries)
        yield phrases.changed(next(sides), next(sides), grammar)
        if diff.space.members and _selects_another_member(diff, old, new):
            yield Occurrence(f"{new.form.name} selects another member", "")
        return
    for verb, instruction, glossary in zip(
        ("removed", "added"), (old, new), glossaries, strict=True
    ):
        if instruction:
            is_moved = instruction in diff.moved
            yield phrases.whole("moved" if is_moved else verb, Instance(instruction, glossary))
