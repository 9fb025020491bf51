"""Accepting files in a repository: staging them, or taking them from a revision.

Everything is checked before anything is written. What is replaced must be a version that the
report compared, so that neither an uncommitted edit nor a later commit's is lost. A file is
replaced whole or not at all, and the index changes last, so that a failed command can be run again.
"""

import os
import stat
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath

from spvdiff.base.errors import InputError
from spvdiff.base.files import prepared_write, remove_file, writing
from spvdiff.triage.git.entries import LINK, Entries, all_entries, changed_entries
from spvdiff.triage.git.process import git, temporary_index
from spvdiff.triage.git.revisions import INDEX, WORKING_TREE, Revision
from spvdiff.triage.trees.files import checksum

_WATCHED = "H "  # how `ls-files -v` tags a file that is merged, and whose edits git looks for


def can_stage(new: Revision) -> bool:
    """Whether files can be taken from this side: not the index, `HEAD` or `REV:PATH`."""
    return new.name not in (INDEX, "HEAD") and ":" not in new.name


def stage(
    paths: Collection[str],
    old: Revision,
    new: Revision,
    before: Entries,
    check: Callable[[], object],
    *,
    relative: bool,
) -> None:
    """Makes these paths in the index and the working tree what they are in `new`.

    They start from the current folder if `relative`, else from the top of the repository. A path
    that `new` lacks is removed. `before` is what `old` held when it was compared, and `check`
    raises `InputError` if the files of the working tree are no longer those that were compared.
    """
    below = git("rev-parse", "--show-prefix").rstrip("\n") if relative else ""
    staging = _Staging({below + path for path in paths}, before, all_entries(new))
    if new.name == WORKING_TREE:
        staging.add(check)
    else:
        staging.restore(old, new)


class _Staging:
    def __init__(self, paths: set[str], before: Entries, after: Entries) -> None:
        self._paths, self._before, self._after = paths, before, after
        self._top = Path(git("rev-parse", "--show-cdup").rstrip("\n"))
        # Taken before git looks for edits, so that none can come in between unnoticed.
        self._on_disk = {path: _checksum(self._top / path) for path in paths}
        self._index = all_entries(Revision(INDEX))
        self._edited = {path for side in changed_entries((), (), staged=False) for path in side}
        folders = {str(folder) for path in after for folder in PurePosixPath(path).parents}
        for path in sorted(paths):
            if path in folders or (self._top / path).is_dir():  # git would take all that is in it
                raise _refusal(path, "a folder has its name: take that with git")
            entries = [side[path] for side in (before, after) if path in side]
            if not entries or any(entry.mode == LINK for entry in entries):
                raise _refusal(path, "it is a symbolic link, or behind one: take that with git")

    def add(self, check: Callable[[], object]) -> None:
        committed = all_entries(Revision("HEAD"))
        for path in sorted(self._paths & self._edited):
            if self._index.get(path) not in (self._before.get(path), committed.get(path)):
                raise _refusal(path, "another version of it is staged: commit or unstage that")
        check()
        self._write(self._paths & self._edited, "add", "--force")

    def restore(self, old: Revision, new: Revision) -> None:
        tagged = self._git("ls-files", "-z", "-v").split("\0")
        unwatched = {line[len(_WATCHED) :] for line in tagged if not line.startswith(_WATCHED)}
        with self._checked_out() as folder:
            # The others are as they should be, perhaps from a run that failed halfway.
            outdated = {p for p in self._paths if self._on_disk[p] != _checksum(folder / p)}
            for path in sorted(self._paths):
                if path in unwatched:
                    raise _refusal(path, "it is unmerged, or git is told to ignore edits to it")
                if path in outdated and (path in self._edited or self._is_obstructed(path)):
                    raise _refusal(path, "that would overwrite an uncommitted change")
                if self._index.get(path) not in (self._before.get(path), self._after.get(path)):
                    cause = f"your version is not that of {old.name}, which the report compared"
                    raise _refusal(path, cause)
            differing = {p for p in self._paths if self._index.get(p) != self._after.get(p)}
            self._git("update-index", "--force-write-index")  # fails now, if it is locked or full
            self._copy_from(folder, sorted(differing))
        self._write(differing, "restore", f"--source={new.tree}", "--staged")
        self._git("update-index", "-q", "--unmerged", "--refresh")

    @contextmanager
    def _checked_out(self) -> Iterator[Path]:
        """Gives a folder with the new files as git would write them, through its filters."""
        entries = [self._after[path] for path in self._paths if path in self._after]
        records = (f"{entry.mode} {entry.name} 0\t{entry.path}\0" for entry in entries)
        with tempfile.TemporaryDirectory() as folder, temporary_index(records) as git_with_index:
            git_with_index("-C", str(self._top), "checkout-index", "--all", f"--prefix={folder}/")
            yield Path(folder)

    def _copy_from(self, folder: Path, paths: list[str]) -> None:
        """Makes these files of the working tree what they are in the folder. Deletes last."""
        with ExitStack() as stack:
            writes = {}
            for path in filter(self._after.__contains__, paths):
                with writing(path):
                    data, mode = (folder / path).read_bytes(), (folder / path).stat().st_mode
                    write = prepared_write(self._top / path, data, stat.S_IMODE(mode))
                    writes[path] = stack.enter_context(write)
            for path in paths:
                self._check_unedited(path, "nothing was accepted")
            for path in sorted(paths, key=lambda path: path not in writes):
                self._check_unedited(path, "not changed")
                with writing(path):
                    if path in writes:
                        (self._top / path).parent.mkdir(parents=True, exist_ok=True)
                        writes[path]()
                    elif self._on_disk[path]:
                        self._remove(path)

    def _check_unedited(self, path: str, consequence: str) -> None:
        if _checksum(self._top / path) != self._on_disk[path]:
            raise InputError(path, f"{consequence}: it was edited after it was compared")

    def _remove(self, path: str) -> None:
        """Deletes a file and, as git does, the folders that it leaves empty but the current one."""
        remove_file(self._top / path)
        with suppress(OSError):  # at the first folder that is not empty
            for folder in Path(path).parents[:-1]:
                if not (self._top / folder).samefile(os.curdir):
                    (self._top / folder).rmdir()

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


def _checksum(path: Path) -> str | None:
    return checksum(path.read_bytes()) if path.is_file() else None


def _refusal(path: str, cause: str) -> InputError:
    return InputError(path, f"nothing was accepted: {cause}")
