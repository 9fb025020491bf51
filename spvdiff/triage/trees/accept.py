"""Accepting files in folders: copying new files over their goldens, and deleting removed ones.

Both sides of a file are checked again just before it is written or deleted. Every write comes
before the deletions, and a golden goes only once what may replace it is in place.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.base.files import deleted_on_success, prepared_write, remove_file, writing
from spvdiff.results.report import FileChange
from spvdiff.triage.trees.files import checksum, pair_of
from spvdiff.triage.trees.tree import Trees

Action = Literal["update", "add", "delete", "keep"]


class FileAction(NamedTuple):
    action: Action
    path: str  # in the old tree


@dataclass
class Acceptor:
    trees: Trees  # of folders
    max_size: int
    delete: bool
    dry_run: bool
    # The files whose old golden is to go and has not gone yet, by its path in the old tree.
    _leaving: dict[str, FileChange] = field(default_factory=dict)
    _deleted: set[str] = field(default_factory=set)  # real paths; a dry run leaves them on disk

    def accept(self, files: Iterable[FileChange]) -> Iterator[FileAction | InputError]:
        """Accepts the files, yielding each step once it is done, or the error that stopped it."""
        # A file without checksums had the same bytes on both sides. A renamed one comes first,
        # since its old golden may be in the way of an added one.
        ordered = sorted((f for f in files if f.checksums), key=lambda f: (not f.old_path, f.path))
        self._leaving = {file.real_path: file for file in ordered if file.verdict == "removed"}
        is_golden_missing = False
        for file in ordered:
            if file.verdict != "removed":
                try:
                    yield from self._take(file)
                except InputError as error:
                    is_golden_missing |= self._golden(file) != pair_of(file).old
                    yield error
        for path, file in sorted(self._leaving.items()):
            try:
                if self.delete:
                    self._remove(path, file, is_needed=is_golden_missing and not file.old_path)
                yield FileAction("delete" if self.delete else "keep", path)
            except InputError as error:
                yield error

    @property
    def _root(self) -> str:
        assert self.trees.old.folder is not None
        return self.trees.old.folder

    def _golden(self, file: FileChange) -> str:
        """The path in the old tree that a new file is written to."""
        return file.real_path.removesuffix(self.trees.new.suffix) + self.trees.old.suffix

    def _take(self, file: FileChange) -> Iterator[FileAction]:
        """Writes a file's golden, and deletes those that are in its way."""
        old_path, golden = pair_of(file).old, self._golden(file)
        if golden == old_path and file.checksums[0] == file.checksums[1]:
            return
        is_moved = old_path is not None and not self._is_one_file(old_path, golden)
        own = {old_path: file} if old_path and is_moved else {}
        in_the_way = partial(self._in_the_way, golden, own, is_new=is_moved or not old_path)
        with writing(self.trees.old.prefix + golden):
            replaced, data, target = in_the_way(), self._new_bytes(file), self._inside(golden)
            if not self.dry_run:
                with prepared_write(target, data) as put_in_place:
                    replaced = in_the_way()
                    self._new_bytes(file)
                    for each in (file, *replaced.values()):
                        self._check_old(each)
                    self._replace(target, replaced, put_in_place)
        yield FileAction("update" if golden == old_path else "add", golden)
        self._leaving |= own
        for path in replaced:
            del self._leaving[path]
            self._deleted.add(self._inside(path))
            yield FileAction("delete", path)

    def _in_the_way(
        self, golden: str, own: dict[str, FileChange], *, is_new: bool
    ) -> dict[str, FileChange]:
        """The leaving goldens that block a path. Raises `InputError` if anything else does."""
        target, root = self._inside(golden), os.path.realpath(self._root)
        obstacles = set(_obstacles(target)) - self._deleted
        if is_new and os.path.isfile(target):  # it is new since the report, or in another case
            obstacles.add(target)
        leaving = self._leaving | own if self.delete and obstacles else {}
        replaced = {}
        for obstacle in sorted(obstacles):
            path = Path(obstacle).relative_to(root).as_posix()
            same = next((other for other in leaving if self._is_one_file(other, path)), None)
            if same is None:
                shown = self.trees.old.prefix + path
                raise self._refusal(golden, f"not written: {shown} is in its way")
            replaced[same] = leaving[same]
        return replaced

    def _replace(self, target: str, paths: Iterable[str], put_in_place: Callable[[], None]) -> None:
        """Puts a file in the place of these goldens. They are deleted only if that succeeds."""
        with ExitStack() as stack:
            for obstacle in [target] if os.path.isdir(target) else map(self._inside, paths):
                stack.enter_context(deleted_on_success(obstacle))
            os.makedirs(os.path.dirname(target), exist_ok=True)
            put_in_place()

    def _remove(self, path: str, file: FileChange, *, is_needed: bool) -> None:
        with writing(self.trees.old.prefix + path):
            target = self._inside(path)
            if is_needed:
                raise self._refusal(path, "not deleted: a new golden could not be written")
            self._check_old(file)
            if not self.dry_run:
                remove_file(target)

    def _new_bytes(self, file: FileChange) -> bytes:
        """Reads the new side. Raises `InputError` unless it is what was compared."""
        new = self.trees.new
        data = new.read(file.real_path, self.max_size + 1)
        if checksum(data) != file.checksums[-1]:
            raise InputError(new.prefix + file.real_path, "not taken: it is being rewritten")
        return data

    def _check_old(self, file: FileChange) -> None:
        """Raises `InputError` unless the old side is what was compared, and is still to go."""
        old, new, path = self.trees.old, self.trees.new, pair_of(file).old
        if path is None:
            return
        if checksum(old.read(path, self.max_size + 1)) != file.checksums[0]:
            raise self._refusal(path, "not changed: it was edited after it was compared")
        counterpart = path.removesuffix(old.suffix) + new.suffix
        if counterpart != pair_of(file).new and self._has_appeared(counterpart):
            raise self._refusal(path, f"not deleted: {new.prefix}{counterpart} is there now")

    def _has_appeared(self, new_path: str) -> bool:
        """Whether the new tree has gained a file since it was listed, in any letter case."""
        is_there = Path(self.trees.new.folder or "", new_path).is_file()
        return is_there and new_path.casefold() not in self._new_paths

    @cached_property
    def _new_paths(self) -> set[str]:
        return {path.casefold() for path in self.trees.new.paths}

    def _refusal(self, path: str, cause: str) -> InputError:
        return InputError(self.trees.old.prefix + path, cause)

    def _inside(self, path: str) -> str:
        """A golden's real path. Raises `InputError` if it is, or lies behind, a symbolic link."""
        target = os.path.join(os.path.realpath(self._root), *path.split("/"))
        resolved = os.path.realpath(target)
        if os.path.islink(target) or os.path.normcase(resolved) != os.path.normcase(target):
            raise self._refusal(path, "not changed: it is behind a symbolic link")
        return target

    def _is_one_file(self, old: str, new: str) -> bool:
        """Whether two paths are one golden, as `A.spv` and `a.spv` are on macOS and Windows."""
        if old != new and old.casefold() == new.casefold():
            with suppress(OSError):
                return os.path.samefile(f"{self._root}/{old}", f"{self._root}/{new}")
        return old == new


def _obstacles(target: str) -> Iterator[str]:
    """The files that block a path: one in place of a folder above it, or any that lie below it."""
    yield from (str(p) for p in Path(target).parents if os.path.lexists(p) and not p.is_dir())
    for folder, subfolders, names in os.walk(target):
        yield from (os.path.join(folder, name) for name in names)
        yield from filter(os.path.islink, (os.path.join(folder, name) for name in subfolders))
