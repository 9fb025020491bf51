"""Gathering files by edit and into groups, and saying in a line what each group is.

A group is a verdict and a set of edits. Files that were shown to compute something else are
grouped apart, and each of them is odd.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from spvdiff.base.text import plural
from spvdiff.results.gate import is_breaking
from spvdiff.results.proof import differs, is_proved
from spvdiff.results.report import (
    ASPECTS,
    FILE_VERDICTS,
    Edit,
    FileChange,
    Group,
    OddFile,
    tally_interface,
)
from spvdiff.results.verdict import Verdict
from spvdiff.triage.edits.kinds import EditKind, Edits, digest_of_edits
from spvdiff.triage.edits.new_modules import covering
from spvdiff.triage.groups.odd import Texts, interface_changes, odd_interfaces
from spvdiff.triage.groups.review import Review
from spvdiff.triage.groups.tallies import EditValues
from spvdiff.triage.trees.files import checksum
from spvdiff.triage.trees.renames import Fingerprint

_SUMMARY_WIDTH = 120  # which only a first edit may overrun
_GROUP_ID_BYTES = 5
_DIGEST_LENGTH = 16
_MANY_GROUPS = 3
_MOST_EXAMPLES = 8  # of new modules, besides a group's first


class FileResult(NamedTuple):
    """What examining one file found."""

    file: FileChange
    edits: Edits  # empty for a file that belongs in no group
    size: int = 0  # the number of changed lines
    warnings: tuple[str, ...] = ()
    fingerprint: Fingerprint | None = None  # of a file that only one tree has
    statement_kinds: frozenset[int] = frozenset()  # of the modules that it gained
    holds_under_any_name: bool = False  # the file's path had no part in it


class _ValuesByEdit(dict[EditKind, EditValues]):
    """The values of each edit, among some files."""

    def add(self, edits: Edits, path: str) -> None:
        for edit, occurrences in edits.items():
            if edit not in self:
                self[edit] = EditValues(edit)
            self[edit].add(occurrences, path)


class _Members:
    def __init__(self) -> None:
        self.sizes: dict[FileChange, int] = {}  # the number of changed lines
        self.statement_kinds: dict[FileChange, frozenset[int]] = {}  # of new modules
        self.values = _ValuesByEdit()  # of the edits that make the group
        self.reviewed = _ValuesByEdit()  # of its files' other edits


class Grouper:
    def __init__(self, review: Review) -> None:
        self._review = review
        self._groups: defaultdict[str, _Members] = defaultdict(_Members)
        self._values = _ValuesByEdit()  # among all grouped files
        self._files: defaultdict[EditKind, list[FileChange]] = defaultdict(list)
        # `--reviewed` must not hide an odd file. So one that has a reviewed edit is also compared
        # with all others that have it, and with the group that it would have without the flag.
        self._reviewed = _ValuesByEdit()
        self._plain_groups: defaultdict[str, _ValuesByEdit] = defaultdict(_ValuesByEdit)
        # The files that change the interface, by the group that they have without `--reviewed`.
        self._interfaces: defaultdict[str, list[FileChange]] = defaultdict(list)

    def add(self, result: FileResult) -> None:
        """Records a file. Every file must be added, even one that `--edit` leaves out."""
        file = result.file
        reviewed = self._review.reviewed(result.edits)
        if reviewed:
            self._reviewed.add(reviewed, file.path)
            self._plain_groups[group_id(file, result.edits)].add(result.edits, file.path)
        if not file.group:
            return
        if file.verdict == Verdict.INTERFACE:
            self._interfaces[group_id(file, result.edits)].append(file)
        members = self._groups[file.group]
        members.sizes[file] = result.size
        if result.statement_kinds:
            members.statement_kinds[file] = result.statement_kinds
        members.values.add(self._review.unread(result.edits), file.path)
        members.reviewed.add(reviewed, file.path)
        self._values.add(result.edits, file.path)
        for edit in result.edits:
            self._files[edit].append(file)

    def edits(self) -> list[Edit]:
        """The edits, the commonest first, and those of code before those of debug information."""
        values, files = self._values, self._files
        ranked = sorted(files, key=lambda e: (e.debug, -len(files[e]), not values[e].is_rewrite, e))
        return [
            Edit(
                id=edit.id,
                pattern=values[edit].wording.text,
                aside=values[edit].aside(),
                files=_by_path(files[edit]),
                is_quotation=values[edit].is_quotation,
                is_reviewed=edit.id in self._review.read,
                odd=_odd_for_edit(values[edit], files[edit]),
            )
            for edit in ranked
        ]

    def groups(self) -> list[Group]:
        """The groups in the order of the report, without their examples' diffs."""
        spread = Counter(edit for members in self._groups.values() for edit in members.values)
        odd: defaultdict[str, set[str]] = defaultdict(set)
        in_groups = (members.values for members in self._groups.values())
        for among in (*in_groups, *self._plain_groups.values(), self._reviewed):
            for values in among.values():
                for path, unusual in values.odd_files():
                    odd[path].update(unusual)
        reviewed = (files for edit, files in self._files.items() if edit in self._reviewed)
        for unusual_changes in (
            *map(odd_interfaces, self._interfaces.values()),
            *map(_lacking_the_usual_change, reviewed),
        ):
            for path, changes in unusual_changes.items():
                odd[path].update(changes)
        for file in (file for members in self._groups.values() for file in members.sizes):
            if differs(file.proof):
                odd[file.path].add("it computes something else")
        groups = (_group(id_, members, spread, odd) for id_, members in self._groups.items())
        return sorted(groups, key=_attention)


def group_id(file: FileChange, edits: Edits) -> str:
    """The id of a file's group: a digest of its verdict and its edits.

    It does not depend on the other files, on their order or on how anything is shown.
    """
    verdict = f"{file.verdict}, differs" if differs(file.proof) else file.verdict
    return digest_of_edits([EditKind(False, verdict), *sorted(edits)], _GROUP_ID_BYTES)


def digest_of(files: Iterable[FileChange]) -> str:
    """What `--expect` takes: a digest of the files' paths, bytes and proofs' conditions."""
    contents = [(f.real_path, f.real_old_path, f.checksums, *f.conditions) for f in files]
    return checksum(json.dumps(contents).encode())[:_DIGEST_LENGTH]


def _odd_for_edit(values: EditValues, files: Sequence[FileChange]) -> dict[str, list[str]]:
    """The files that stand out among all that have an edit, with what sets each apart."""
    odd = (*values.odd_files(), *_lacking_the_usual_change(files).items())
    return {path: sorted(why) for path, why in odd}


def _lacking_the_usual_change(files: Sequence[FileChange]) -> dict[str, Texts]:
    """Of the files that have an edit, the odd ones in which it changes the interface otherwise.

    A file that only has more interface changes than the rest is not among them: it has other edits.
    """
    if any(file.verdict != Verdict.INTERFACE for file in files):  # so this edit does not change it
        return {}
    odd = odd_interfaces(files)
    changes = {file.path: interface_changes(file) for file in files}
    usual = frozenset.intersection(*(changes[path] for path in changes if path not in odd))
    return {path: unusual for path, unusual in odd.items() if not usual <= changes[path]}


def _by_path(files: Iterable[FileChange]) -> tuple[FileChange, ...]:
    return tuple(sorted(files, key=lambda file: file.real_path))


def _group(
    id_: str, members: _Members, spread: Counter[EditKind], odd: Mapping[str, set[str]]
) -> Group:
    def rank(edit: EditKind) -> tuple[bool, bool, int, bool, EditKind]:
        """What sets a group apart from the others comes first, so a summary does not lose it."""
        is_common, is_rewrite = spread[edit] >= _MANY_GROUPS, members.values[edit].is_rewrite
        return is_common, edit.debug, spread[edit], not is_rewrite, edit

    edits = sorted(members.values, key=rank)
    values = [members.values[edit] for edit in edits]
    words = tuple(each.wording.text for each in values)
    code_first = sorted(zip(edits, words, strict=True), key=lambda both: both[0].debug)
    files = _by_path(members.sizes)
    example = min(files, key=lambda file: (file.path in odd, members.sizes[file]))
    by_size = sorted(members.statement_kinds, key=lambda f: (members.sizes[f], f.real_path))
    shown = [example] if isinstance(example.verdict, Verdict) else []  # or else it has no diff
    needed = covering({f: members.statement_kinds[f] for f in by_size}, shown)
    more_examples = tuple(islice(needed, _MOST_EXAMPLES + 1))
    odd_files = tuple(file for file in files if file.path in odd)
    reviewed = [members.reviewed[edit] for edit in sorted(members.reviewed)]
    listed = [*values, *reviewed]
    variations = (variation for each in listed for variation in each.variations(len(files)))
    return Group(
        id=id_,
        summary=_summary(tuple(text.removesuffix(";") for _, text in code_first)),
        verdict=example.verdict,
        edits=words,
        edit_ids=tuple(edit.id for edit in edits),
        files=files,
        odd_files=odd_files,
        # One odd value among many alike says more than a different type in each file.
        variations=tuple(
            sorted(variations, key=lambda v: (ASPECTS.index(v.aspect), len(v.values)))
        ),
        interface=tuple(tally for _, tally in tally_interface(files)),
        example=example,
        diff=None,
        digest=digest_of(file for file in files if file.path not in odd),
        odd=tuple(OddFile(f, tuple(sorted(odd[f.path])), digest_of([f])) for f in odd_files),
        more_examples=more_examples[:_MOST_EXAMPLES],
        needs_example=(
            bool(members.statement_kinds)
            or any(not v.values_vary(len(files)) and not v.is_in_pattern() for v in values)
            or any(not v.values_vary(len(files)) for v in reviewed)
        ),
        needs_every_diff=len(more_examples) > _MOST_EXAMPLES
        or any(v.values_vary(len(files)) and v.is_abridged() for v in listed),
    )


def _summary(edits: tuple[str, ...]) -> str:
    summary = edits[0]
    for shown, edit in enumerate(edits[1:], 1):
        if len(f"{summary}; {edit}") > _SUMMARY_WIDTH:
            return f"{summary}; {plural(len(edits) - shown, 'more edit')}"
        summary += f"; {edit}"
    return summary


def _attention(group: Group) -> tuple[int | str, ...]:
    """A sort key: what breaks, differs or changes the interface leads, and what is proved ends.

    Otherwise a lone file comes first, as the likeliest slip. Then code precedes debug information,
    and a large group a small one.
    """
    size, rank = len(group.files), FILE_VERDICTS.index(group.verdict)
    return (
        not any(map(is_breaking, group.files)),
        not differs(group.example.proof),
        group.verdict != Verdict.INTERFACE,
        all(is_proved(file.proof) for file in group.files),
        size > 1,
        group.verdict == Verdict.DEBUG,
        -size,
        rank,
        group.example.real_path,
    )
