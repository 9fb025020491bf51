"""Accepting files in folders: copying new files over their goldens, and deleting removed ones."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.base.files import remove_file, write_atomically
from spvdiff.read.inputs import check_size
from spvdiff.results.report import FileChange
from spvdiff.triage.files import checksum
from spvdiff.triage.run import pair_of
from spvdiff.triage.trees import Trees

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
    _deleted: set[str] = field(default_factory=set)  # real paths; a dry run leaves them on disk

    def accept(self, file: FileChange) -> Iterator[FileAction]:
        """Accepts a file, yielding each step once it is done. Raises `InputError` if one fails."""
        if not file.checksums:  # its two sides had the same bytes
            return
        old, new = self.trees.old, self.trees.new
        pair = pair_of(file)
        golden = pair.new and pair.new.removesuffix(new.suffix) + old.suffix
        try:
            if pair.new and golden:
                data = new.read(pair.new, self.max_size + 1)
                check_size(new.prefix + pair.new, len(data), self.max_size)
                if checksum(data) != file.checksums[-1]:
                    raise InputError(new.prefix + pair.new, "not taken: it is being rewritten")
                if golden != pair.old or old.read(golden, len(data) + 1) != data:
                    self._write(golden, data, pair.old)
                    yield FileAction("update" if golden == pair.old else "add", golden)
            if pair.old and pair.old != golden and not self._is_one_file(pair.old, golden):
                if self.delete:
                    self._remove(pair.old)
                yield FileAction("delete" if self.delete else "keep", pair.old)
        except OSError as error:
            name = old.prefix + (golden or pair.path)
            raise InputError(name, f"cannot write: {error.strerror}") from None

    @property
    def _root(self) -> str:
        assert self.trees.old.folder is not None
        return self.trees.old.folder

    def _write(self, path: str, data: bytes, old_path: str | None) -> None:
        target = self._inside(path)
        obstacles = set(_obstacles(target)) - self._deleted
        if obstacles and self.delete and old_path and obstacles == {self._inside(old_path)}:
            self._remove(old_path)  # it was renamed, as from `a` to `a/b`
        elif obstacles:
            first = Path(min(obstacles)).relative_to(os.path.realpath(self._root)).as_posix()
            prefix = self.trees.old.prefix
            raise InputError(prefix + path, f"not written: {prefix}{first} is in its way")
        if not self.dry_run:
            for folder, _, _ in os.walk(target, topdown=False):
                os.rmdir(folder)
            os.makedirs(os.path.dirname(target), exist_ok=True)
            write_atomically(target, data)

    def _remove(self, path: str) -> None:
        target = self._inside(path)
        if not self.dry_run and target not in self._deleted:
            remove_file(target)
        self._deleted.add(target)

    def _inside(self, path: str) -> str:
        """A golden's real path. Raises `InputError` if it is, or lies behind, a symbolic link."""
        target = os.path.join(os.path.realpath(self._root), *path.split("/"))
        resolved = os.path.realpath(target)
        if os.path.islink(target) or os.path.normcase(resolved) != os.path.normcase(target):
            raise InputError(
                self.trees.old.prefix + path, "not changed: it is behind a symbolic link"
            )
        return target

    def _is_one_file(self, old: str, new: str | None) -> bool:
        """Whether two paths are one golden, as `A.spv` and `a.spv` are on macOS and Windows."""
        with suppress(OSError):
            root = self._root
            return new is not None and os.path.samefile(f"{root}/{old}", f"{root}/{new}")
        return False


def _obstacles(target: str) -> Iterator[str]:
    """The files that block a path: one in place of a folder above it, or any that lie below it."""
    yield from (str(p) for p in Path(target).parents if os.path.lexists(p) and not p.is_dir())
    for folder, subfolders, names in os.walk(target):
        yield from (os.path.join(folder, name) for name in names)
        yield from filter(os.path.islink, (os.path.join(folder, name) for name in subfolders))
