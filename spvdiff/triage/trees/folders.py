"""Folders as trees."""

import os
from collections import deque
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.base.files import TEMPORARY_NAMES, is_inside
from spvdiff.triage.trees.tree import Pair, Selection, Surroundings, Tree, Trees, read_start


class _Alias(NamedTuple):
    """A link to a folder that is listed under another path."""

    folder: str  # that path
    barred: frozenset[str]  # the real paths of the folder and of those on the way to it


class _Listing:
    """A folder's files. Links are followed, but not to a folder above, nor to the other tree.

    A link that lies behind another is followed only to a folder that has not been seen. Folders
    that link to each other would otherwise be walked in every order.
    """

    def __init__(self, root: str, other_root: str, selection: Selection) -> None:
        self.files: list[str] = []
        self.aliases: dict[str, _Alias] = {}  # the links that were not followed
        self.outside: set[str] = set()  # the files that a link leads to, in neither tree
        self._root, self._selection = root, selection
        self._roots = frozenset(map(os.path.realpath, (root, other_root)))
        self._seen: dict[str, str] = {}  # by a folder's real path, its first path
        self._walk("", self._roots, links=0, with_aliases=True)

    def follow(self, path: str, *, with_aliases: bool) -> list[str]:
        """Lists the files behind an alias. If asked to, gives the aliases that lie behind it."""
        if path not in self.aliases:
            return []
        return self._walk(path + "/", self.aliases[path].barred, 1, with_aliases)

    def _walk(
        self, start: str, barred: frozenset[str], links: int, with_aliases: bool
    ) -> list[str]:
        """Lists a folder that lies behind so many links. Gives the aliases in it."""
        aliases = []
        waiting = deque([(start, barred, links)])
        while waiting:
            folder, barred, links = waiting.popleft()
            with os.scandir(os.path.join(self._root, folder) if folder else self._root) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
            for entry in entries:
                path, is_link = folder + entry.name, entry.is_symlink()
                if fnmatchcase(entry.name, TEMPORARY_NAMES):
                    continue
                if not (os.path.isdir(entry) if is_link else entry.is_dir()):
                    self.files.append(path)
                    if (is_link or links) and not is_inside(entry.path, self._roots):
                        self.outside.add(path)
                elif entry.name != ".git" and self._selection.wants(Pair(path, None)):
                    real = os.path.realpath(entry)
                    if real in barred or (is_link and not with_aliases):
                        continue
                    if is_link and links and real in self._seen:
                        self.aliases[path] = _Alias(self._seen[real], barred | {real})
                        aliases.append(path)
                        continue
                    self._seen.setdefault(real, path)
                    if is_link:
                        waiting.append((path + "/", barred | {real}, links + 1))
                    else:
                        waiting.appendleft((path + "/", barred | {real}, links))
        return aliases


def folder_trees(
    old: str,
    new: str,
    selection: Selection,
    suffixes: tuple[str, str] | None = None,
    name_of: Callable[[str], str] = str,
) -> Trees:
    """Lists two folders. Raises `InputError` if the selection or a suffix matches no file.

    With `suffixes`, each tree has only the files with its own, so the folders may be one.
    `name_of` gives what a report calls a folder.
    """
    old_suffix, new_suffix = suffixes or ("", "")
    if suffixes and old_suffix == new_suffix:
        raise InputError(old, "the two suffixes must differ")
    walked = Selection((), selection.exclude)
    try:
        old_listing, new_listing = _Listing(old, new, walked), _Listing(new, old, walked)
        _follow_changed_aliases(old_listing, new_listing)
    except OSError as error:
        # To go on would be to call every file in there removed.
        raise InputError(error.filename or old, error.strerror or str(error)) from None

    def surroundings() -> Surroundings:
        whole = folder_trees(old, new, Selection()) if selection.exclude else trees
        return Surroundings(whole.old, whole.new, tops=(old, new))

    trees = Trees(
        _tree(old, name_of(old), old_listing, old_suffix, new_suffix),
        _tree(new, name_of(new), new_listing, new_suffix, old_suffix),
        selection,
        surroundings=surroundings,
    )
    for tree, listing in ((trees.old, old_listing), (trees.new, new_listing)):
        if listing.files and not tree.paths:
            raise InputError(f"--suffixes {tree.suffix}", f"no file in {tree.name} ends so")
    selection.check(trees.all_pairs(), " and ".join(dict.fromkeys(map(name_of, (old, new)))))
    return trees


def _follow_changed_aliases(old: _Listing, new: _Listing) -> None:
    """Lists the files behind each link that was not followed, if it differs between the trees.

    The links in a pair of folders are followed only once, so that they come to an end.
    """
    waiting = sorted(old.aliases.keys() | new.aliases.keys())
    seen = set()
    for path in waiting:
        aliases = old.aliases.get(path), new.aliases.get(path)
        folders = tuple(alias and alias.folder for alias in aliases)
        if folders[0] != folders[1]:
            is_first = folders not in seen
            inner = (side.follow(path, with_aliases=is_first) for side in (old, new))
            waiting += sorted(set().union(*inner))
            seen.add(folders)


def _tree(root: str, name: str, listing: _Listing, suffix: str, other_suffix: str) -> Tree:
    def read(path: str, size: int) -> bytes:
        return read_start(os.path.join(root, path), prefix + path, size)

    def is_ours(path: str) -> bool:
        """Whether a path has this side's suffix. Of `.spv` and `.new.spv`, the longer wins."""
        is_theirs = len(other_suffix) > len(suffix) and path.endswith(other_suffix)
        return path.endswith(suffix) and not is_theirs

    prefix = name.removesuffix(os.sep).removesuffix("/") + "/"
    paths = [*filter(is_ours, listing.files)]
    return Tree(name, prefix, paths, read, root, suffix, listing.outside.__contains__)
