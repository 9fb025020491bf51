"""The files that differ between two revisions. Paths follow `--`, so none can be an option."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from spvdiff.base.errors import InputError
from spvdiff.triage.git.objects import FILE, ON_DISK, UNMERGED, Entry, Objects
from spvdiff.triage.git.process import git
from spvdiff.triage.git.revisions import WORKING_TREE, Revision, sides
from spvdiff.triage.trees import Selection, Tree, Trees

_DIFF = ("diff", "--no-renames", "--no-relative", "--no-color", "--ignore-submodules=dirty")
_PROMISOR = r"^(extensions\.partialclone|remote\..*\.promisor)$"

_Entries = dict[str, Entry]  # by path


@contextmanager
def git_trees(
    revisions: Sequence[str],
    paths: Sequence[str],
    selection: Selection,
    *,
    staged: bool,
    relative: bool = False,
) -> Iterator[Trees]:
    """For the repository around the current folder. The trees can be read until the block ends."""
    # From outside a work tree that GIT_WORK_TREE names, this is its whole path.
    top = os.path.join(git("rev-parse", "--show-cdup").rstrip("\n"), "")
    below = git("rev-parse", "--show-prefix").rstrip("\n") if relative else ""
    old, new = sides(revisions, staged=staged)
    if old.blob and new.blob:
        if paths:
            raise InputError(paths[0], "two files are named already, so no path may follow")
        path = new.name.partition(":")[2]
        entries = {path: Entry(path, FILE, old.blob)}, {path: Entry(path, FILE, new.blob)}
    else:
        entries = _changed([r.tree for r in (old, new) if r.tree], paths, staged, below)
    start = "" if below else top
    with subprocess.Popen(
        ["git", "cat-file", "--batch"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as batch:
        objects = Objects(batch, top)
        try:
            yield Trees(
                _tree(old, "a/", entries[0], objects, start),
                _tree(new, "b/", entries[1], objects, start),
                selection,
                only_changes=True,
                top=start,
            )
        finally:
            batch.kill()  # a forked worker may hold its input open


def _changed(
    trees: list[str], paths: Sequence[str], staged: bool, below: str
) -> tuple[_Entries, _Entries]:
    """From records of `:MODE MODE OBJECT OBJECT STATUS` and a path. Only those `below` a folder."""
    # Given just two paths, one of them outside the repository, git would compare those two.
    paths = [*paths, *paths[:1]] if len(paths) == 2 else paths or ["."] * bool(below)
    arguments = [*["--cached"] * staged, *trees, "--", *paths]
    fields = git(*_DIFF, "--raw", "-z", "--no-abbrev", *arguments).split("\0")[:-1]
    if fields and git("config", "--get-regexp", _PROMISOR, may_fail=True):
        # In a partial clone, counting lines has git fetch all the blobs in one request.
        git(*_DIFF, "--shortstat", "--no-textconv", "--no-ext-diff", *arguments, may_fail=True)
    found: tuple[_Entries, _Entries] = {}, {}
    for record, path in zip(fields[::2], fields[1::2], strict=True):
        if not path.startswith(below):
            continue
        *modes, old_name, new_name, status = record[1:].split()
        key = path.removeprefix(below)
        if status == "U":
            found[1][key] = Entry(path, FILE, UNMERGED)
        for entries, mode, name in zip(found, modes, (old_name, new_name), strict=True):
            if mode.strip("0"):
                entries.setdefault(key, Entry(path, mode, name if name.strip("0") else ON_DISK))
    return found


def _tree(revision: Revision, prefix: str, entries: _Entries, objects: Objects, start: str) -> Tree:
    def read(path: str, size: int) -> bytes:
        return objects.read(entries[path], revision, prefix + path, size)

    folder = start if revision.name == WORKING_TREE else None
    return Tree(revision.name, prefix, entries, read, folder)
