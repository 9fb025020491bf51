"""Accepting files in a repository: staging them, or taking them from a revision.

Everything is checked before anything is written. What is replaced must be a version that the
report compared, so that neither an uncommitted edit nor a later commit's is lost.
"""

import os
import tempfile
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from spvdiff.base.errors import InputError
from spvdiff.triage.git.entries import LINK, Entries, all_entries, changed_entries
from spvdiff.triage.git.process import git
from spvdiff.triage.git.revisions import INDEX, WORKING_TREE, Revision

_WATCHED = "H "  # how `ls-files -v` tags a file that is merged, and whose edits git looks for


def can_stage(new: Revision) -> bool:
    """Whether files can be taken from this side: not the index, `HEAD` or `REV:PATH`."""
    return new.name not in (INDEX, "HEAD") and ":" not in new.name


def stage(paths: Collection[str], old: Revision, new: Revision, *, relative: bool) -> None:
    """Makes these paths in the index and the working tree what they are in `new`.

    They start from the current folder if `relative`, else from the top of the repository. A path
    that `new` lacks is removed.
    """
    below = git("rev-parse", "--show-prefix").rstrip("\n") if relative else ""
    staging = _Staging({below + path for path in paths}, all_entries(old), all_entries(new))
    if new.name == WORKING_TREE:
        staging.add()
    else:
        staging.restore(old, new)


class _Staging:
    def __init__(self, paths: set[str], before: Entries, after: Entries) -> None:
        self._paths, self._before, self._after = paths, before, after
        self._top = Path(git("rev-parse", "--show-cdup").rstrip("\n"))
        self._index = all_entries(Revision(INDEX))
        self._edited = {path for side in changed_entries((), (), staged=False) for path in side}
        folders = {str(folder) for path in after for folder in PurePosixPath(path).parents}
        for path in sorted(paths):
            if path in folders or (self._top / path).is_dir():  # git would take all that is in it
                raise _refusal(path, "a folder has its name: take that with git")
            entries = [side[path] for side in (before, after) if path in side]
            if not entries or any(entry.mode == LINK for entry in entries):
                raise _refusal(path, "it is a symbolic link, or behind one: take that with git")

    def add(self) -> None:
        committed = all_entries(Revision("HEAD"))
        for path in sorted(self._paths & self._edited):
            if self._index.get(path) not in (self._before.get(path), committed.get(path)):
                raise _refusal(path, "another version of it is staged: commit or unstage that")
        self._write(self._paths & self._edited, "add", "--force")

    def restore(self, old: Revision, new: Revision) -> None:
        tagged = self._git("ls-files", "-z", "-v").split("\0")
        unwatched = {line[len(_WATCHED) :] for line in tagged if not line.startswith(_WATCHED)}
        for path in sorted(self._paths):
            if path in unwatched:
                raise _refusal(path, "it is unmerged, or git is told to ignore edits to it")
            if path in self._edited or self._is_obstructed(path):
                raise _refusal(path, "that would overwrite an uncommitted change")
            if self._index.get(path) not in (self._before.get(path), self._after.get(path)):
                cause = f"your version is not that of {old.name}, which the report compared"
                raise _refusal(path, cause)
        differing = {p for p in self._paths if self._index.get(p) != self._after.get(p)}
        self._write(differing, "restore", f"--source={new.tree}", "--staged", "--worktree")

    def _is_obstructed(self, path: str) -> bool:
        """Whether something that is not accepted occupies the path, or a folder above it."""
        if path not in self._index and os.path.lexists(self._top / path):
            return True
        folders = map(str, PurePosixPath(path).parents[:-1])
        places = (self._top / f for f in folders if f not in self._paths)
        return any(
            place.is_symlink() or (place.exists() and not place.is_dir()) for place in places
        )

    def _write(self, paths: Collection[str], *command: str) -> None:
        """Runs a command of git on the paths. They go in a file, as a command line has a limit."""
        if not paths:
            return
        with tempfile.TemporaryDirectory() as folder:
            listing = Path(folder, "paths")
            listing.write_bytes(b"\0".join(map(os.fsencode, sorted(paths))))
            from_file = f"--pathspec-from-file={listing}", "--pathspec-file-nul"
            self._git("--literal-pathspecs", *command, *from_file)

    def _git(self, *arguments: str) -> str:
        return git("-C", str(self._top), *arguments)


def _refusal(path: str, cause: str) -> InputError:
    return InputError(path, f"nothing was accepted: {cause}")
