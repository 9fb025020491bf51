"""Matching git's pathspecs against paths that no tree need hold, such as those behind a link."""

from collections.abc import Sequence

from spvdiff.base.errors import InputError
from spvdiff.triage.git.entries import FILE, SUBMODULE, Entries
from spvdiff.triage.git.process import empty_tree, temporary_index


def matching_paths(old: Entries, new: Entries, pathspecs: Sequence[str]) -> set[str]:
    """The paths of either side that the pathspecs select.

    Raises `InputError` if one of them matches nothing, since a mistyped path would pass any gate.
    git itself does the matching, in a temporary index that lists the paths.
    """
    any_object = empty_tree()
    records = []
    for path, entry in sorted((new | old).items()):
        mode = SUBMODULE if entry.mode == SUBMODULE else FILE
        stage = 1 if path in old else 2  # so that one side's file may be the other's folder
        records.append(f"{mode} {any_object} {stage}\t{path}\0")
    with temporary_index(records) as git_with_index:
        listing = ("ls-files", "-z", "--full-name", "--error-unmatch", "--", *pathspecs)
        paths = set(git_with_index(*listing).split("\0")[:-1])
    if not paths:
        raise InputError(" ".join(pathspecs), "these pathspecs leave no file to compare")
    return paths
