"""Deciding by edit: which files a reviewer asks for, and which edits they have read."""

from collections.abc import Container, Iterable
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.results.report import FileChange
from spvdiff.triage.edits.kinds import Edits, plain_edit


class Review(NamedTuple):
    wanted: frozenset[str] = frozenset()  # if any, only files with one of these edits
    read: frozenset[str] = frozenset()

    def covers(self, file: FileChange) -> bool:
        return bool(file.error) or self.covers_edits(file.edits)

    def covers_edits(self, ids: Iterable[str]) -> bool:
        return not self.wanted or not self.wanted.isdisjoint(ids)

    def reviewed(self, edits: Edits) -> Edits:
        if not self.read:
            return {}
        return {edit: occurrences for edit, occurrences in edits.items() if edit.id in self.read}

    def unread(self, edits: Edits) -> Edits:
        """The edits that decide a file's group."""
        left = {
            edit: occurrences for edit, occurrences in edits.items() if edit.id not in self.read
        }
        return left or plain_edit("only reviewed edits")

    def is_done(self, file: FileChange) -> bool:
        return bool(file.edits) and self.read.issuperset(file.edits)

    def check(self, known: Container[str]) -> None:
        for id_ in sorted(self.wanted | self.read):
            if id_ not in known:
                cause = (
                    "no such edit: it is accepted already, or the files or the flags have changed"
                )
                raise InputError(id_, cause)
