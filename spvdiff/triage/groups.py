"""Gathering files by edit and into groups, and saying in a line what each group is.

A group is a verdict and a set of edits.
"""

import json
from collections import Counter
from collections.abc import Iterable

from spvdiff.base.text import plural
from spvdiff.results.gate import is_breaking
from spvdiff.results.report import (
    FILE_VERDICTS,
    Edit,
    FileChange,
    Group,
    Variation,
    tally_interface,
)
from spvdiff.results.verdict import Verdict
from spvdiff.triage.edits import EditKind
from spvdiff.triage.examine import FileResult
from spvdiff.triage.files import checksum
from spvdiff.triage.review import Review
from spvdiff.triage.tallies import Values, Wording

_SUMMARY_WIDTH = 120  # which only a first edit may overrun
_DIGEST_LENGTH = 16
_MANY_GROUPS = 3


class _Members:
    def __init__(self, first: FileResult, edits: Iterable[EditKind]) -> None:
        self.files: list[FileChange] = []
        self.example = first
        self.values = {edit: Values(edit) for edit in edits}


class Grouper:
    def __init__(self, review: Review) -> None:
        self._review = review
        self._groups: dict[str, _Members] = {}
        self._read: dict[EditKind, Values] = {}  # a file may be odd in a reviewed edit too
        self._edits: dict[EditKind, tuple[Wording, list[FileChange]]] = {}

    def add(self, result: FileResult) -> None:
        file = result.file
        if not file.group:
            return
        unread = self._review.unread(result.edits)
        if file.group not in self._groups:
            self._groups[file.group] = _Members(result, unread)
        members = self._groups[file.group]
        members.files.append(file)
        members.example = min(members.example, result, key=lambda member: member.rank)
        for edit, found in unread.items():
            members.values[edit].add(found, file.path)
        for edit, found in result.edits.items():
            wording, files = self._edits.setdefault(edit, (Wording(edit), []))
            wording.add(found)
            files.append(file)
            if edit not in unread:
                self._read.setdefault(edit, Values(edit)).add(found, file.path)

    def edits(self) -> list[Edit]:
        """The commonest first, those of code before those of debug information."""
        found = self._edits
        return [
            Edit(
                id=edit.id,
                pattern=found[edit][0].text,
                files=_by_path(found[edit][1]),
                is_reviewed=edit.id in self._review.read,
            )
            for edit in sorted(found, key=lambda e: (e.debug, -len(found[e][1]), _is_lone(e), e))
        ]

    def groups(self) -> list[Group]:
        """In order of attention."""
        spread = Counter(edit for members in self._groups.values() for edit in members.values)
        odd = {path for values in self._read.values() for path in values.odd_files()}
        groups = (_group(id_, members, spread, odd) for id_, members in self._groups.items())
        return sorted(groups, key=_attention)


def _is_lone(edit: EditKind) -> bool:
    """A rewrite says more than a statement that came or went."""
    return " -> " not in edit.words


def _by_path(files: Iterable[FileChange]) -> tuple[FileChange, ...]:
    return tuple(sorted(files, key=lambda file: file.real_path))


def _group(id_: str, members: _Members, spread: Counter[EditKind], odd: set[str]) -> Group:
    # What sets a group apart from the others comes first, so a summary does not lose it.
    edits = sorted(
        members.values,
        key=lambda e: (spread[e] >= _MANY_GROUPS, e.debug, spread[e], _is_lone(e), e),
    )
    values = [members.values[edit] for edit in edits]
    words = tuple(found.wording.text for found in values)
    code_first = sorted(zip(edits, words, strict=True), key=lambda both: both[0].debug)
    variations = (Variation(edit=v.wording.text, values=t) for v in values if (t := v.varying()))
    files = _by_path(members.files)
    odd = odd | {path for found in values for path in found.odd_files()}
    return Group(
        id=id_,
        summary=_summary(tuple(text.removesuffix(";") for _, text in code_first)),
        verdict=members.example.file.verdict,
        edits=words,
        files=files,
        odd_files=tuple(file for file in files if file.path in odd),
        # One odd value among many alike says more than a different type in each file.
        variations=tuple(sorted(variations, key=lambda v: len(v.values))),
        interface=tuple(tally for _, tally in tally_interface(files)),
        example=members.example.file,
        diff=members.example.diff,
        digest=_digest(files),
        shared_edits=tuple(edit.id for edit in edits if spread[edit] >= _MANY_GROUPS),
    )


def _digest(files: Iterable[FileChange]) -> str:
    contents = [(file.real_path, file.real_old_path, file.checksums) for file in files]
    return checksum(json.dumps(contents).encode())[:_DIGEST_LENGTH]


def _summary(edits: tuple[str, ...]) -> str:
    summary = edits[0]
    for shown, edit in enumerate(edits[1:], 1):
        if len(f"{summary}; {edit}") > _SUMMARY_WIDTH:
            return f"{summary}; {plural(len(edits) - shown, 'more edit')}"
        summary += f"; {edit}"
    return summary


def _attention(group: Group) -> tuple[int, bool, int, int, str]:
    size, rank = len(group.files), FILE_VERDICTS.index(group.verdict)
    interface = (group.verdict == Verdict.INTERFACE) * (1 + any(map(is_breaking, group.files)))
    return -interface, size > 1, -size, rank, group.example.real_path
