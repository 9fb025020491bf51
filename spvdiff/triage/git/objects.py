"""Reading the bytes of an entry: from a blob, the working tree or Git LFS."""

import os
import subprocess
from collections.abc import Iterable
from contextlib import suppress

from spvdiff.base.errors import InputError
from spvdiff.triage.git.entries import ON_DISK, SUBMODULE, UNMERGED, GitEntry
from spvdiff.triage.git.lfs import LONGEST_POINTER, LfsStore, parse_pointer
from spvdiff.triage.git.revisions import WORKING_TREE, Revision
from spvdiff.triage.trees.tree import NotAFile, read_start

_SKIP_BYTES = 1 << 20  # read at a time from a blob that is too large to keep
_LONGEST_PATH = 4096


class Objects:
    def __init__(self, batch: "subprocess.Popen[bytes]", top: str) -> None:
        self._batch = batch  # `git cat-file --batch`
        self._top = top
        self._lfs = LfsStore()

    def read(self, entry: GitEntry, revision: Revision, shown: str, size: int) -> bytes:
        """Read the first `size` bytes of an entry. `shown` names the file in an error."""
        if entry.name == UNMERGED:
            raise InputError(entry.path, "unmerged: resolve its conflict first")
        if entry.mode == SUBMODULE:
            commit = "" if entry.name == ON_DISK else f", at {entry.name[:12]}"
            raise NotAFile(shown, f"a submodule whose commit changed{commit}: run spvdiff in it")
        is_outside = self.leads_outside(entry, revision)
        if entry.problem and not is_outside:
            raise NotAFile(shown, entry.problem)
        if entry.name == ON_DISK or is_outside:
            data = read_start(self._top + entry.path, shown, size)
        else:
            data = self._blob(entry.name, shown, size)
        pointer = parse_pointer(data)
        if not pointer:
            return data
        if path := self._lfs.path(pointer):
            return read_start(path, shown, size)
        raise InputError(shown, self._lfs.why_missing(revision))

    def leads_outside(self, entry: GitEntry, revision: Revision) -> bool:
        """Whether the entry is a link of the working tree to a file that git does not track."""
        if not entry.problem or revision.name != WORKING_TREE:
            return False
        return os.path.islink(path := self._top + entry.path) and os.path.isfile(path)

    def link_target(self, link: GitEntry) -> str:
        if link.name != ON_DISK:
            return os.fsdecode(self._blob(link.name, link.path, _LONGEST_PATH))
        if os.path.islink(path := self._top + link.path):
            return os.readlink(path).replace(os.sep, "/")
        # With core.symlinks=false, git checks a link out as a file that holds its target.
        return os.fsdecode(read_start(path, link.path, _LONGEST_PATH))

    def fetch_from_lfs(self, entries: Iterable[GitEntry], max_size: int) -> None:
        """Fetch the objects of the entries that are pointers, except those over `max_size`."""
        pointers = {}
        for entry in entries:
            if entry.mode != SUBMODULE and entry.name not in (ON_DISK, UNMERGED):
                pointer = parse_pointer(self._blob(entry.name, entry.path, LONGEST_POINTER))
                if pointer and pointer.size <= max_size:
                    pointers[entry.name] = pointer
        self._lfs.fetch(pointers)

    def _blob(self, name: str, shown: str, size: int) -> bytes:
        with suppress(OSError):
            if (data := _read_blob(self._batch, name, size)) is not None:
                return data
        raise InputError(shown, f"git cannot read its blob {name}")


def _read_blob(batch: "subprocess.Popen[bytes]", blob: str, size: int) -> bytes | None:
    """Ask for a blob. The answer is `NAME blob LENGTH`, then that many bytes and a line end."""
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
