"""Listing the entries of a revision: all of them, or those that `git diff` finds changed."""

from collections.abc import Sequence
from typing import NamedTuple

from spvdiff.triage.git.process import git
from spvdiff.triage.git.revisions import INDEX, WORKING_TREE, Revision

ON_DISK, UNMERGED = "on disk", "unmerged"  # in place of an object's name
FILE, LINK, SUBMODULE = "100644", "120000", "160000"

_DIFF = ("diff", "--no-renames", "--no-relative", "--no-color", "--ignore-submodules=dirty")
_PROMISOR = r"^(extensions\.partialclone|remote\..*\.promisor)$"


class GitEntry(NamedTuple):
    path: str  # from the top of the repository
    mode: str
    name: str  # of its object
    problem: str = ""  # for a link that cannot be followed within its revision: why not


Entries = dict[str, GitEntry]  # by path


def changed_entries(
    trees: Sequence[str], pathspecs: Sequence[str], *, staged: bool
) -> tuple[Entries, Entries]:
    """The old and new entries of the files that `git diff` lists for these arguments."""
    # Given just two paths, one of them outside the repository, git would compare those two.
    pathspecs = [*pathspecs, *pathspecs[:1]] if len(pathspecs) == 2 else pathspecs
    arguments = [*trees, "--", *pathspecs]
    if staged:
        arguments.insert(0, "--cached")
    fields = git(*_DIFF, "--raw", "-z", "--no-abbrev", *arguments).split("\0")[:-1]
    if fields and git("config", "--get-regexp", _PROMISOR, may_fail=True):
        # In a partial clone, counting lines has git fetch all the blobs in one request.
        git(*_DIFF, "--shortstat", "--no-textconv", "--no-ext-diff", *arguments, may_fail=True)
    sides: tuple[Entries, Entries] = {}, {}
    for record, path in zip(fields[::2], fields[1::2], strict=True):
        *modes, old_name, new_name, status = record[1:].split()  # :MODE MODE OBJECT OBJECT STATUS
        if status == "U":
            sides[1][path] = GitEntry(path, FILE, UNMERGED)
        for entries, mode, name in zip(sides, modes, (old_name, new_name), strict=True):
            if mode.strip("0"):
                entries.setdefault(path, GitEntry(path, mode, name if name.strip("0") else ON_DISK))
    return sides


def all_entries(revision: Revision) -> Entries:
    """Every file, link and submodule of a revision. Of the working tree, those that git tracks."""
    entries = {}
    if revision.name not in (INDEX, WORKING_TREE) or revision.tree:
        # Before the first commit, HEAD has no tree.
        listing = ("ls-tree", "-r", "-z", "--full-tree", revision.tree or "HEAD")
        for (mode, _, name), path in _records(git(*listing, may_fail=not revision.tree)):
            entries[path] = GitEntry(path, mode, name)
        return entries
    listing = ("ls-files", "-z", "--stage", "--full-name", ":/")
    for (mode, name, stage), path in _records(git("--no-literal-pathspecs", *listing)):
        entries[path] = (
            GitEntry(path, mode, name) if stage == "0" else GitEntry(path, FILE, UNMERGED)
        )
    if revision.name == WORKING_TREE:
        replaced, on_disk = changed_entries((), (), staged=False)
        entries = {path: entry for path, entry in entries.items() if path not in replaced} | on_disk
    return entries


def _records(listing: str) -> list[tuple[list[str], str]]:
    """Split a listing into the fields and the path of each record."""
    records = (record.partition("\t") for record in listing.split("\0")[:-1])
    return [(fields.split(), path) for fields, _, path in records]
