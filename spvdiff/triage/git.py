"""What `git diff` would compare, as two trees of the changed files.

Revisions are turned into object names first, and paths follow `--`, so neither can be an option.
"""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.triage.trees import Selection, Tree, Trees, read_start

WORKING_TREE = "working tree"  # which no revision can be called

_REGULAR_FILE = "100"  # how its mode starts; links and submodules have others
_RAW_DIFF = ("diff", "--raw", "-z", "--no-renames", "--no-abbrev", "--no-relative", "--no-color")
_SKIP_BYTES = 1 << 20  # read at a time from a blob that is too large to keep
_ON_DISK, _UNMERGED = "on disk", "unmerged"  # in place of a blob's name


class _Revision(NamedTuple):
    name: str
    tree: str | None = None  # an object name; None for the index or the working tree


@contextmanager
def git_trees(
    revisions: Sequence[str], paths: Sequence[str], selection: Selection, *, staged: bool
) -> Iterator[Trees]:
    """For the repository around the current folder. The trees can be read until the block ends."""
    up = _git("rev-parse", "--show-cdup").rstrip("\n")
    sides = _sides(revisions, staged=staged)
    # Given just two paths, one of them outside the repository, git would compare those two.
    paths = [*paths, *paths[:1]] if len(paths) == 2 else paths
    trees = [side.tree for side in sides if side.tree]
    old, new = _changed_blobs(_git(*_RAW_DIFF, *["--cached"] * staged, *trees, "--", *paths))
    with subprocess.Popen(
        ["git", "cat-file", "--batch"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as batch:
        try:
            yield Trees(
                _tree(sides[0].name, "a/", old, batch, up),
                _tree(sides[1].name, "b/", new, batch, up),
                selection,
                only_changes=True,
                top=up,
            )
        finally:
            batch.kill()  # a forked worker may hold its input open


def _sides(revisions: Sequence[str], *, staged: bool) -> tuple[_Revision, _Revision]:
    match revisions:
        case []:
            old = _Revision("HEAD" if staged else "index")
            return old, _Revision("index" if staged else WORKING_TREE)
        case [revision] if revision.endswith("^!"):
            old, new = _side(revision[:-1]), _side(revision[:-2])
        case [revision] if ".." not in revision or _resolve(revision):
            return _side(revision), _Revision("index" if staged else WORKING_TREE)
        case [revision]:
            dots = "..." if "..." in revision else ".."
            left, right = (part or "HEAD" for part in revision.split(dots, 1))
            old, new = _merge_base(left, right) if dots == "..." else _side(left), _side(right)
        case [left, right]:
            old, new = _side(left), _side(right)
        case _:
            raise InputError(revisions[2], "too many revisions; paths go after --")
    if staged:
        raise InputError(" ".join(revisions), "--staged compares the index with one revision")
    return old, new


def _side(revision: str) -> _Revision:
    return _Revision(revision, _peel(revision, "tree"))


def _merge_base(left: str, right: str) -> _Revision:
    base = _git("merge-base", _peel(left, "commit"), _peel(right, "commit"), may_fail=True).strip()
    if not base:
        raise InputError(f"{left}...{right}", "no merge base" + _shallow_hint())
    return _Revision(f"merge base of {left} and {right}", base)


def _peel(revision: str, kind: str) -> str:
    name = _resolve(revision)
    peeled = name and _resolve(f"{name}^{{{kind}}}")
    if peeled:
        return peeled
    if name:
        raise InputError(revision, f"not a {kind} of this repository{_shallow_hint()}")
    hint = "; paths go after --" if os.path.lexists(revision) else _shallow_hint()
    raise InputError(revision, "no such revision" + hint)


def _resolve(revision: str) -> str | None:
    name = _git("rev-parse", "--verify", "-q", "--end-of-options", revision, may_fail=True).strip()
    return name if name.isalnum() else None


def _shallow_hint() -> str:
    is_shallow = _git("rev-parse", "--is-shallow-repository").strip() == "true"
    return "; this clone is shallow, so try `git fetch --unshallow`" if is_shallow else ""


def _git(*arguments: str, may_fail: bool = False) -> str:
    try:
        done = subprocess.run(["git", *arguments], stdin=subprocess.DEVNULL, capture_output=True)
    except FileNotFoundError:
        raise InputError("git", "not found on the PATH") from None
    if done.returncode == 0:
        return os.fsdecode(done.stdout)
    if may_fail:
        return ""
    cause = os.fsdecode(done.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
    raise InputError("git", cause or f"exit code {done.returncode}")


def _changed_blobs(raw: str) -> tuple[dict[str, str], dict[str, str]]:
    """Each side's blobs by path, from records of `:MODE MODE BLOB BLOB STATUS` and a path."""
    sides: tuple[dict[str, str], dict[str, str]] = ({}, {})
    fields = raw.split("\0")[:-1]
    for record, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, status = record[1:].split()
        if status == "U":
            sides[1][path] = _UNMERGED
        for blobs, mode, blob in zip(
            sides, (old_mode, new_mode), (old_blob, new_blob), strict=True
        ):
            if mode.startswith(_REGULAR_FILE):
                blobs.setdefault(path, blob if blob.strip("0") else _ON_DISK)
    return sides


def _tree(
    name: str, prefix: str, blobs: dict[str, str], batch: "subprocess.Popen[bytes]", up: str
) -> Tree:
    def read(path: str, size: int) -> bytes:
        if blobs[path] == _UNMERGED:
            raise InputError(path, "unmerged: resolve its conflict first")
        if blobs[path] == _ON_DISK:
            return read_start(up + path, prefix + path, size)
        with suppress(OSError):
            if (data := _read_blob(batch, blobs[path], size)) is not None:
                return data
        raise InputError(prefix + path, f"git cannot read its blob {blobs[path]}")

    return Tree(name, prefix, blobs, read)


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
