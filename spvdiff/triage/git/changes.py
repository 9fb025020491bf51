"""Which files to compare: those that `git diff` lists, and those that changed behind a link."""

import posixpath
from collections.abc import Callable, Collection, Sequence

from spvdiff.base.errors import InputError
from spvdiff.triage.git.entries import (
    FILE,
    LINK,
    ON_DISK,
    SUBMODULE,
    UNMERGED,
    Entries,
    GitEntry,
    all_entries,
    changed_entries,
)
from spvdiff.triage.git.links import LinkFollower
from spvdiff.triage.git.objects import Objects
from spvdiff.triage.git.process import empty_tree, temporary_index
from spvdiff.triage.git.revisions import INDEX, Revision
from spvdiff.triage.trees.tree import Pair, Selection


def changed_files(
    old: Revision,
    new: Revision,
    pathspecs: Sequence[str],
    below: str,
    selection: Selection,
    objects: Objects,
) -> tuple[Entries, Entries]:
    """The old and new entries of the changed files, by their paths from the folder `below`.

    Raises `InputError` if a pathspec or the selection matches no file of either revision.
    """
    if below and not pathspecs:
        pathspecs = ["."]
    trees = [revision.tree for revision in (old, new) if revision.tree]
    changed = changed_entries(trees, pathspecs, staged=new == Revision(INDEX))
    is_narrowed = bool(pathspecs or selection.include or selection.exclude)
    if not is_narrowed and not any(map(_links, changed)):
        return changed

    def is_wanted(path: str) -> bool:
        return path.startswith(below) and selection.wants(Pair(None, path.removeprefix(below)))

    files, linked = [], []
    for revision, some in zip((old, new), changed, strict=True):
        entries = all_entries(revision) | some
        # If every file is compared, a change behind an unchanged link shows under its own path.
        links = _links(entries if is_narrowed else some)
        linked.append(LinkFollower(entries, objects.link_target).files_behind(links))
        files.append(_without_links(entries) | linked[-1])
    selected = (
        _matching_paths(files[0], files[1], pathspecs) if pathspecs else {*files[0], *files[1]}
    )
    if selection.include or selection.exclude:
        inside = (path.removeprefix(below) for path in selected if path.startswith(below))
        selection.check([Pair(path, path) for path in inside], f"{old.name} and {new.name}")

    plain = _without_links(changed[0]), _without_links(changed[1])
    paths = {*plain[0], *plain[1]}
    for path in selected.intersection([*linked[0], *linked[1]]):
        both = files[0].get(path), files[1].get(path)
        if not _are_same(*both) and not _is_listed(both, plain, is_wanted):
            paths.add(path)
    kept = [path for path in paths if path.startswith(below)]
    before, after = ({p.removeprefix(below): side[p] for p in kept if p in side} for side in files)
    return before, after


def files_in(revision: Revision, below: str, folders: Collection[str], objects: Objects) -> Entries:
    """Every file of these folders, changed or not. All paths are from the folder `below`."""
    inside = _from_folder(below, _all_files(revision, objects)).items()
    return {path: entry for path, entry in inside if posixpath.dirname(path) in folders}


def selected_files(
    old: Revision, new: Revision, pathspecs: Sequence[str], below: str, objects: Objects
) -> tuple[Entries, Entries]:
    """As `changed_files`, but of every file that the pathspecs select, changed or not."""
    before, after = _all_files(old, objects), _all_files(new, objects)
    if pathspecs:
        paths = _matching_paths(before, after, pathspecs)
        before, after = ({p: side[p] for p in paths if p in side} for side in (before, after))
    return _from_folder(below, before), _from_folder(below, after)


def _all_files(revision: Revision, objects: Objects) -> Entries:
    entries = all_entries(revision)
    linked = LinkFollower(entries, objects.link_target).files_behind(_links(entries))
    return _without_links(entries) | linked


def _from_folder(below: str, files: Entries) -> Entries:
    return {p.removeprefix(below): entry for p, entry in files.items() if p.startswith(below)}


def _links(entries: Entries) -> list[GitEntry]:
    return [entry for entry in entries.values() if entry.mode == LINK]


def _without_links(entries: Entries) -> Entries:
    return {path: entry for path, entry in entries.items() if entry.mode != LINK}


def _are_same(old: GitEntry | None, new: GitEntry | None) -> bool:
    if not old or not new or old.problem != new.problem:
        return False
    return bool(old.problem) or (old.name == new.name and old.name not in (ON_DISK, UNMERGED))


def _is_listed(
    both: tuple[GitEntry | None, GitEntry | None],
    changed: tuple[Entries, Entries],
    is_wanted: Callable[[str], bool],
) -> bool:
    """Whether the change behind a link is compared anyway, under the file's own path."""
    path = next(entry.path for entry in both if entry)
    return is_wanted(path) and both == (changed[0].get(path), changed[1].get(path))


def _matching_paths(old: Entries, new: Entries, pathspecs: Sequence[str]) -> set[str]:
    """The paths of either side that the pathspecs select.

    Raises `InputError` if one of them matches nothing, since a mistyped path would pass any gate.
    git itself does the matching, in a temporary index, since no tree holds the paths behind a link.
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
