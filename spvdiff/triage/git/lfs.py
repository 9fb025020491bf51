"""The objects that Git LFS pointers stand for: finding them on disk, and fetching them."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.triage.git.process import git
from spvdiff.triage.git.revisions import Revision

LONGEST_POINTER = 1024  # bytes
_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/\w+\n(?:.*\n)*?"
    rb"oid sha256:([0-9a-f]{64})\n(?:size ([0-9]{1,20})\n)?"
)


class LfsPointer(NamedTuple):
    oid: str
    size: int


def parse_pointer(data: bytes) -> LfsPointer | None:
    match = _POINTER.match(data[:LONGEST_POINTER])
    return match and LfsPointer(match[1].decode(), int(match[2] or 0))


class LfsStore:
    def __init__(self) -> None:
        self._fetch_failure = ""

    def path(self, pointer: LfsPointer) -> str | None:
        """Where the object is, or None if it has not been fetched."""
        oid = pointer.oid
        path = os.path.join(self._folder, oid[:2], oid[2:4], oid)
        return path if os.path.exists(path) else None

    def fetch(self, pointers: Mapping[str, LfsPointer]) -> None:
        """Fetch the missing objects in one batch. The keys name the blobs that hold the pointers.

        A failure is not raised: it matters only for files that are shaders.
        """
        missing = [blob for blob, pointer in pointers.items() if not self.path(pointer)]
        if not missing:
            return
        # Given a revision, git-lfs would fetch all of its files, so it gets a tree of just these.
        tree = git("mktree", stdin="".join(f"100644 blob {blob}\t{blob}\n" for blob in missing))
        try:
            git("lfs", "version")
            git("lfs", "fetch", "--include=", "--exclude=", self._remote, tree.strip())
        except InputError as error:
            self._fetch_failure = error.cause

    def why_missing(self, revision: Revision) -> str:
        """The message for a pointer whose object is missing, with the command that fetches it."""
        failure = f" (fetching it failed: {self._fetch_failure})" if self._fetch_failure else ""
        commit = revision.commit()
        command = f"git lfs fetch {self._remote} {commit}" if commit else "git lfs pull"
        advice = f"for {revision.name}, run {command}"
        return f"a Git LFS pointer whose object is not here{failure}: {advice}"

    @cached_property
    def _folder(self) -> str:
        storage = git("config", "lfs.storage", may_fail=True).rstrip("\n") or "lfs"
        return os.path.join(git("rev-parse", "--git-common-dir").rstrip("\n"), storage, "objects")

    @cached_property
    def _remote(self) -> str:
        remotes = git("remote").split()
        return remotes[0] if remotes and "origin" not in remotes else "origin"
