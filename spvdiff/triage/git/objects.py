"""The bytes that an entry of a tree or the index stands for: through links and Git LFS."""

import os
import posixpath
import re
import subprocess
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.triage.git.process import git
from spvdiff.triage.git.revisions import Revision
from spvdiff.triage.trees import NotAFile, dangling, read_start

ON_DISK, UNMERGED = "on disk", "unmerged"  # in place of an object's name
FILE, LINK, SUBMODULE = "100644", "120000", "160000"

_SKIP_BYTES = 1 << 20  # read at a time from a blob that is too large to keep
_MOST_LINKS = 40
_LONGEST_PATH = 4096
_LFS_POINTER = (
    rb"version https://git-lfs\.github\.com/spec/\w+\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\n"
)


class Entry(NamedTuple):
    path: str  # from the top of the repository
    mode: str
    name: str  # of its object


class Objects:
    def __init__(self, batch: "subprocess.Popen[bytes]", top: str) -> None:
        self._batch = batch  # `git cat-file --batch`
        self._top = top

    def read(self, entry: Entry, revision: Revision, shown: str, size: int) -> bytes:
        """The first `size` bytes. `shown` names the file in an error."""
        if entry.name == UNMERGED:
            raise InputError(entry.path, "unmerged: resolve its conflict first")
        if entry.mode == SUBMODULE:
            commit = "" if entry.name == ON_DISK else f", at {entry.name[:12]}"
            raise NotAFile(shown, f"a submodule whose commit changed{commit}: run spvdiff in it")
        if entry.name == ON_DISK:
            data = read_start(self._top + entry.path, shown, size)
        else:
            data = self._blob(self._followed(entry, revision, shown).name, shown, size)
        pointer = re.match(_LFS_POINTER, data)
        if not pointer:
            return data
        oid = pointer[1].decode()
        path = os.path.join(self._lfs_folder, oid[:2], oid[2:4], oid)
        if not os.path.exists(path):
            cause = (
                "a Git LFS pointer whose object is not here: run git lfs fetch for this revision"
            )
            raise InputError(shown, cause)
        return read_start(path, shown, size)

    @cached_property
    def _lfs_folder(self) -> str:
        storage = git("config", "lfs.storage", may_fail=True).rstrip("\n") or "lfs"
        return os.path.join(git("rev-parse", "--git-common-dir").rstrip("\n"), storage, "objects")

    def _followed(self, entry: Entry, revision: Revision, shown: str) -> Entry:
        """Within that revision."""
        target = ""
        for _ in range(_MOST_LINKS):
            if entry.mode != LINK:
                return entry
            target = os.fsdecode(self._blob(entry.name, shown, _LONGEST_PATH))
            path = posixpath.normpath(posixpath.join(posixpath.dirname(entry.path), target))
            if not (found := _entry_at(path, revision)):
                break
            entry = found
        raise NotAFile(shown, dangling(target))

    def _blob(self, name: str, shown: str, size: int) -> bytes:
        with suppress(OSError):
            if (data := _read_blob(self._batch, name, size)) is not None:
                return data
        raise InputError(shown, f"git cannot read its blob {name}")


def _entry_at(path: str, revision: Revision) -> Entry | None:
    """A file or a link."""
    if path.startswith(("/", "../")) or "\0" in path:
        return None
    if revision.tree or revision.name == "HEAD":
        listing = ["ls-tree", "--full-tree", revision.tree or "HEAD"]
    else:
        listing = ["ls-files", "--stage", "--full-name"]
    records = git(listing[0], "-z", *listing[1:], "--", f":(top,literal){path}", may_fail=True)
    for record in records.split("\0"):
        fields, _, found = record.partition("\t")
        if found == path and fields.startswith(("100", LINK)):
            mode, *others = fields.split()
            return Entry(path, mode, max(others, key=len))
    return None


def _read_blob(batch: "subprocess.Popen[bytes]", blob: str, size: int) -> bytes | None:
    """The answer to a name is `NAME blob LENGTH`, then that many bytes and a line end."""
    assert batch.stdin and batch.stdout
    os.write(batch.stdin.fileno(), blob.encode() + b"\n")
    header = batch.stdout.readline().split()
    if header[1:2] != [b"blob"]:
        return None
    data = batch.stdout.read(min(int(header[2]), size))
    left = int(header[2]) + 1 - len(data)
    while left and (skipped := batch.stdout.read(min(left, _SKIP_BYTES))):
        left -= len(skipped)
    return None if left else data
