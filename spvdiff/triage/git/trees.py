"""The files that differ between two revisions. Paths follow `--`, so none can be an option."""

import os
import subprocess
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from spvdiff.base.errors import InputError
from spvdiff.triage.git.changes import changed_files, files_in, selected_files
from spvdiff.triage.git.entries import FILE, Entries, GitEntry
from spvdiff.triage.git.objects import Objects
from spvdiff.triage.git.process import git, git_program
from spvdiff.triage.git.revisions import WORKING_TREE, Revision, sides
from spvdiff.triage.trees.shaders import is_named_after_a_shader
from spvdiff.triage.trees.tree import Pair, Selection, Surroundings, Tree, Trees


@contextmanager
def git_trees(
    revisions: Sequence[str],
    paths: Sequence[str],
    selection: Selection,
    *,
    staged: bool,
    relative: bool = False,
    fetch_lfs_up_to: int | None = None,
) -> Iterator[Trees]:
    """List what changed in the repository around the current folder.

    The trees can be read until the block ends. With `fetch_lfs_up_to`, the missing Git LFS objects
    of at most that many bytes are fetched first.
    """
    # From outside a work tree that GIT_WORK_TREE names, this is its whole path.
    top = os.path.join(git("rev-parse", "--show-cdup").rstrip("\n"), "")
    below = git("rev-parse", "--show-prefix").rstrip("\n") if relative else ""
    old, new = sides(revisions, staged=staged)
    start = "" if below else top
    with subprocess.Popen(
        [git_program(), "cat-file", "--batch"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as batch:
        try:
            objects = Objects(batch, top)
            if old.blob and new.blob:
                if paths:
                    raise InputError(paths[0], "two files are named already, so no path may follow")
                path = new.name.partition(":")[2]
                files = (
                    {path: GitEntry(path, FILE, old.blob)},
                    {path: GitEntry(path, FILE, new.blob)},
                )
            else:
                files = changed_files(old, new, paths, below, selection, objects)
            if fetch_lfs_up_to is not None:
                entries = (item for side in files for item in side.items())
                wanted = (entry for path, entry in entries if selection.wants(Pair(path, path)))
                objects.fetch_from_lfs(wanted, fetch_lfs_up_to)

            def as_trees(before: Entries, after: Entries) -> tuple[Tree, Tree]:
                old_tree = _tree(old, "a/", before, objects, start)
                return old_tree, _tree(new, "b/", after, objects, start)

            def list_selected() -> tuple[Tree, Tree]:
                return as_trees(*selected_files(old, new, paths, below, objects))

            def list_folders(folders: Collection[str]) -> tuple[Tree, Tree]:
                listings = [files_in(side, below, folders, objects) for side in (old, new)]
                if fetch_lfs_up_to is not None:
                    entries = (item for side in listings for item in side.items())
                    shaders = (entry for path, entry in entries if is_named_after_a_shader(path))
                    objects.fetch_from_lfs(shaders, fetch_lfs_up_to)
                return as_trees(*listings)

            def surroundings() -> Surroundings:
                everything = as_trees(*selected_files(old, new, (), "", objects))
                return Surroundings(*everything, below, [top or os.curdir])

            yield Trees(
                *as_trees(*files),
                selection,
                only_changes=True,
                list_folders=None if old.blob else list_folders,
                list_selected=None if old.blob else list_selected,
                surroundings=None if old.blob else surroundings,
            )
        finally:
            batch.kill()  # a forked worker may hold its input open


def _tree(revision: Revision, prefix: str, entries: Entries, objects: Objects, start: str) -> Tree:
    def read(path: str, size: int) -> bytes:
        return objects.read(entries[path], revision, prefix + path, size)

    def leads_outside(path: str) -> bool:
        return objects.leads_outside(entries[path], revision)

    folder = start if revision.name == WORKING_TREE else None
    return Tree(revision.name, prefix, entries, read, folder, "", leads_outside)
