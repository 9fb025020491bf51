"""The two sides that `git diff`'s arguments name.

Revisions are turned into object names at once, so none can be taken for an option.
"""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.triage.git.process import empty_tree, git

INDEX, WORKING_TREE = "index", "working tree"


class Revision(NamedTuple):
    name: str
    tree: str | None = None  # an object name; None for the index, the working tree or a blob
    blob: str | None = None  # for `REV:PATH` of a file

    def commit(self) -> str | None:
        """The object name of its commit, if it is one or a part of one."""
        if self in (Revision(INDEX), Revision(WORKING_TREE)):
            return None
        merge_base = self.tree and _resolve(f"{self.tree}^{{commit}}")
        return merge_base or _resolve(self.name.partition(":")[0])


def sides(revisions: Sequence[str], *, staged: bool) -> tuple[Revision, Revision]:
    latest = Revision(INDEX if staged else WORKING_TREE)
    match revisions:
        case []:
            return Revision("HEAD" if staged else INDEX), latest
        case [revision] if parent := re.fullmatch(r"(.+)\^(?:!|-([0-9]*))", revision):
            old, new = _parent(parent[1], parent[2] or ""), _side(parent[1])
        case [revision] if ".." not in revision or _resolve(revision):
            return _side(revision), latest
        case [revision]:
            dots = "..." if "..." in revision else ".."
            left, right = (part or "HEAD" for part in revision.split(dots, 1))
            old, new = (
                (_merge_base(left, right), _side(right)) if dots == "..." else _two(left, right)
            )
        case [left, right]:
            old, new = _two(left, right)
        case _:
            raise InputError(revisions[2], "too many revisions; paths go after --")
    if staged:
        raise InputError(" ".join(revisions), "--staged compares the index with one revision")
    return old, new


def _two(left: str, right: str) -> tuple[Revision, Revision]:
    if ":" in left and ":" in right:
        old, new = (
            (name := _resolve(side)) and _resolve(name + "^{blob}") for side in (left, right)
        )
        if old and new:
            return Revision(left, blob=old), Revision(right, blob=new)
    return _side(left), _side(right)


def _parent(revision: str, number: str) -> Revision:
    """The parent of a commit, or the empty tree for a root. A shallow clone's edge is no root."""
    header = git("cat-file", "commit", _peel(revision, "commit")).partition("\n\n")[0]
    if "\nparent " in header or number:
        return _side(f"{revision}^{number}")
    return Revision("the empty tree", empty_tree())


def _side(revision: str) -> Revision:
    return Revision(revision, _peel(revision, "tree"))


def _merge_base(left: str, right: str) -> Revision:
    base = git("merge-base", _peel(left, "commit"), _peel(right, "commit"), may_fail=True).strip()
    if not base:
        raise InputError(f"{left}...{right}", "no merge base" + _shallow_hint())
    return Revision(f"merge base of {left} and {right}", base)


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
    name = git("rev-parse", "--verify", "-q", "--end-of-options", revision, may_fail=True).strip()
    return name if name.isalnum() else None


def _shallow_hint() -> str:
    is_shallow = git("rev-parse", "--is-shallow-repository").strip() == "true"
    return "; this clone is shallow, so try `git fetch --unshallow`" if is_shallow else ""
