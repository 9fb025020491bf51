"""Matching git's pathspecs against paths that no tree need hold, such as those behind a link."""

import os
import tempfile
from collections.abc import Sequence

from spvdiff.base.errors import InputError
from spvdiff.triage.git.entries import FILE, SUBMODULE, Entries
from spvdiff.triage.git.process import empty_tree, git

# The temporary index must leave no trace in the repository.
_SETTINGS = ("core.splitIndex=false", "core.fsmonitor=false", f"core.hooksPath={os.devnull}")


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
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    with tempfile.TemporaryDirectory(prefix="spvdiff-") as folder:
        index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        filling = ("update-index", "-z", "--index-info")
        git(*settings, *filling, stdin="".join(records), variables=index)
        listing = ("ls-files", "-z", "--full-name", "--error-unmatch", "--", *pathspecs)
        paths = set(git(*settings, *listing, variables=index).split("\0")[:-1])
    if not paths:
        raise InputError(" ".join(pathspecs), "these pathspecs leave no file to compare")
    return paths
