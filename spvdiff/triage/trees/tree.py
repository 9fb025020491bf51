"""Two trees of files to compare, wherever they are kept, and which of their files are wanted."""

import os
import stat
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.base.globs import matches


class NotAFile(InputError):
    """A path is a dangling link, a submodule or the like. Equal causes mean it is unchanged."""


class Tree(NamedTuple):
    name: str
    prefix: str  # before a path, in messages and diff headers
    paths: Collection[str]  # relative, with `/` between folders
    read: Callable[[str, int], bytes]  # a file's first so many bytes; raises `InputError`
    folder: str | None = None  # where its files are, if on disk
    suffix: str = ""  # a path without this is what pairs it with one of the other tree
    leads_outside: Callable[[str], bool] = lambda _: False  # by a link, out of both trees
    compiled: Collection[str] = ()  # the paths that stand for what a source was compiled to

    def by_stem(self) -> dict[str, str]:
        return {path.removesuffix(self.suffix): path for path in self.paths}


class Pair(NamedTuple):
    """A file's path in each tree that has it."""

    old: str | None
    new: str | None
    renamed: bool = False

    @property
    def path(self) -> str:
        return self.new or self.old or ""


class Selection(NamedTuple):
    include: tuple[str, ...] = ()  # globs; if any, only these files, be they SPIR-V or text
    exclude: tuple[str, ...] = ()
    partial: bool = False  # a file that the new tree lacks is not removed, but left out

    def wants(self, pair: Pair) -> bool:
        if self.partial and not pair.new:
            return False
        paths = {path for path in (pair.old, pair.new) if path}
        if self.include and not matches(paths, self.include):
            return False
        return not (self.exclude and matches(paths, self.exclude))

    def check(self, pairs: Collection[Pair], where: str) -> None:
        """Raises `InputError` if a glob of `include`, or the whole selection, matches no file.

        Such a selection is likely mistyped, and would pass any gate. `pairs` are all the files
        that there are, changed or not.
        """
        paths = {path for pair in pairs for path in (pair.old, pair.new) if path}
        for glob in self.include:
            if not matches(paths, (glob,)):
                raise InputError(f"--include {glob}", f"it matches no file in {where}")
        if not any(map(self.wants, pairs)):
            given = {"--exclude": self.exclude, "--partial": self.partial}
            flags = [flag for flag, value in given.items() if value]
            after = f" after {' and '.join(flags)}" if flags else ""
            raise InputError(where, f"there is no file to compare{after}")


class Surroundings(NamedTuple):
    """Every file that a source may include, be it selected or not."""

    old: Tree
    new: Tree
    here: str = ""  # the folder in them that the compared paths start from; empty or ends with `/`
    tops: Sequence[str] = ()  # the folders on disk that have these trees, or a checkout of them


class Build(NamedTuple):
    """What compiling the sources of two trees found. A shader has a name for each variant."""

    source_of: Mapping[str, str]  # by a shader's name, its path
    untouched: Sequence[str]  # the shaders that no change reaches, which are in neither tree
    edited: Mapping[str, Sequence[str]]  # the files whose code changed, each with its shaders
    warnings: Sequence[str]


class Trees(NamedTuple):
    old: Tree
    new: Tree
    selection: Selection
    only_changes: bool = False  # leave files with equal bytes out of the report
    # If the trees hold only what changed: gives all the files of some folders.
    list_folders: Callable[[Collection[str]], tuple[Tree, Tree]] | None = None
    # If so, too: gives all the files that the pathspecs select.
    list_selected: Callable[[], tuple[Tree, Tree]] | None = None
    surroundings: Callable[[], Surroundings] | None = None
    build: Build | None = None  # if the sources were compiled

    def whole(self) -> "Trees":
        """Trees that have the unchanged files too."""
        return Trees(*self.list_selected(), self.selection) if self.list_selected else self

    def with_unchanged(self, folders: Collection[str]) -> "Trees":
        """Trees that have at least every file of these folders, be it included or not."""
        old, new = self.list_folders(folders) if self.list_folders else (self.old, self.new)
        return Trees(old, new, self.selection._replace(include=()))

    def pairs(self) -> list[Pair]:
        """The files that the selection wants."""
        source_of = self.build.source_of if self.build else {}

        def by_source(pair: Pair) -> Pair:
            old, new = (path and source_of.get(path, path) for path in (pair.old, pair.new))
            return Pair(old, new)

        return [pair for pair in self.all_pairs() if self.selection.wants(by_source(pair))]

    def all_pairs(self) -> list[Pair]:
        old, new = self.old.by_stem(), self.new.by_stem()
        return [Pair(old.get(stem), new.get(stem)) for stem in sorted(old.keys() | new.keys())]


def read_start(path: str, name: str, size: int) -> bytes:
    """The first `size` bytes of a file, without setting that much memory aside for a small one."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise NotAFile(name, "not a regular file")
        with open(path, "rb") as file:
            return file.read(size if status.st_size >= size else -1)
    except OSError as error:
        if os.path.islink(path) and not os.path.exists(path):
            raise NotAFile(name, dangling(os.readlink(path))) from None
        raise InputError(name, error.strerror or str(error)) from None


def dangling(target: str) -> str:
    """The cause for a dangling link. It may be posted, so it has no absolute path."""
    shown = f".../{os.path.basename(target)}" if os.path.isabs(target) else target
    return f"a symbolic link that leads to no file: {shown}"
