"""Gathering files into groups, and saying in a line what each group is.

A group is a verdict and a set of kinds of edit.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator

from spvdiff.base.text import plural
from spvdiff.results.report import FILE_VERDICTS, FileChange, Group, Tally, Variation
from spvdiff.results.verdict import Verdict
from spvdiff.triage.edits import Edit
from spvdiff.triage.examine import FileResult
from spvdiff.triage.files import checksum

_SUMMARY_WIDTH = 120  # which only a first edit may overrun
_LONGEST_MENTIONED_VALUE = 48
_DIGEST_LENGTH = 16
_NO_VALUE = "(none)"


class _Tallies:
    """How many files have each text. Nothing here depends on the order that they come in."""

    def __init__(self) -> None:
        self._seen: dict[str, tuple[int, str]] = {}

    def add(self, texts: Iterable[str], path: str) -> None:
        for text in texts:
            count, first = self._seen.get(text, (0, path))
            self._seen[text] = count + 1, min(first, path)

    def rarest_first(self) -> tuple[Tally, ...]:
        tallies = (Tally(text or _NO_VALUE, *seen) for text, seen in self._seen.items())
        return tuple(sorted(tallies, key=lambda tally: (tally.files, tally.text)))


class _Members:
    def __init__(self, first: FileResult) -> None:
        self.files: list[FileChange] = []
        self.example = first
        self.values = {edit: _Tallies() for edit in first.edits}
        self.interface = _Tallies()


class Grouper:
    def __init__(self) -> None:
        self._groups: dict[str, _Members] = {}

    def add(self, result: FileResult) -> None:
        file = result.file
        if not file.group:
            return
        if file.group not in self._groups:
            self._groups[file.group] = _Members(result)
        members = self._groups[file.group]
        members.files.append(file)
        members.example = min(members.example, result, key=lambda member: member.rank)
        members.interface.add({change.message for change in file.interface}, file.path)
        for edit, values in result.edits.items():
            members.values[edit].add(values, file.path)

    def groups(self) -> list[Group]:
        """In order of attention."""
        spread = Counter(edit for members in self._groups.values() for edit in members.values)
        groups = (_group(id_, members, spread) for id_, members in self._groups.items())
        return sorted(groups, key=_attention)


def _group(id_: str, members: _Members, spread: Counter[Edit]) -> Group:
    # What sets a group apart from the others comes first, so a summary does not lose it.
    edits = sorted(members.values, key=lambda edit: (edit.debug, spread[edit], edit.words))
    example = members.example.file
    words = tuple(dict.fromkeys(_in_words(edit, members.values[edit]) for edit in edits))
    files = tuple(sorted(members.files, key=lambda file: file.real_path))
    return Group(
        id=id_,
        summary=_summary(words),
        verdict=example.verdict,
        edits=words,
        files=files,
        # One odd value among many alike says more than a different type in each file.
        variations=tuple(sorted(_variations(edits, members), key=lambda v: len(v.values))),
        interface=members.interface.rarest_first(),
        example=example,
        diff=members.example.diff,
        digest=_digest(files),
    )


def _digest(files: Iterable[FileChange]) -> str:
    contents = [(file.real_path, file.real_old_path, file._checksums) for file in files]
    return checksum(json.dumps(contents).encode())[:_DIGEST_LENGTH]


def _in_words(edit: Edit, values: _Tallies) -> str:
    """With its value, if it has the same one everywhere and that is worth a mention."""
    (value, _, _), *others = values.rarest_first()
    is_dull = value == _NO_VALUE or "%" in value or value in edit.words
    if others or is_dull or len(value) > _LONGEST_MENTIONED_VALUE:
        return edit.words
    return f"{edit.words} ({value})"


def _variations(edits: list[Edit], members: _Members) -> Iterator[Variation]:
    for edit in edits:
        values = members.values[edit].rarest_first()
        if values[0].files < len(members.files):
            yield Variation(edit=edit.words, values=values)


def _summary(edits: tuple[str, ...]) -> str:
    summary = edits[0]
    for shown, edit in enumerate(edits[1:], 1):
        if len(f"{summary}; {edit}") > _SUMMARY_WIDTH:
            return f"{summary}; {plural(len(edits) - shown, 'more edit')}"
        summary += f"; {edit}"
    return summary


def _attention(group: Group) -> tuple[bool, bool, int, int, str]:
    size, rank = len(group.files), FILE_VERDICTS.index(group.verdict)
    return group.verdict != Verdict.INTERFACE, size > 1, -size, rank, group.example.real_path
