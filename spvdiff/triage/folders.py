"""Folders as trees."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.triage.trees import Pair, Selection, Tree, Trees, read_start

_LEFT_BY_A_KILLED_WRITE = ".spvdiff-*.tmp"


class _Listing(NamedTuple):
    files: list[str]
    aliases: dict[str, str]  # a link that was not followed, and the path that its folder has
    outside: set[str]  # the files that a link leads to, in neither tree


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
        old_listing, new_listing = _walk(old, new, walked), _walk(new, old, walked)
    except OSError as error:
        # To go on would be to call every file in there removed.
        raise InputError(error.filename or old, error.strerror or str(error)) from None
    _follow_changed_aliases(old_listing, new_listing)
    trees = Trees(
        _tree(old, name_of(old), old_listing, old_suffix, new_suffix),
        _tree(new, name_of(new), new_listing, new_suffix, old_suffix),
        selection,
    )
    for tree, listing in ((trees.old, old_listing), (trees.new, new_listing)):
        if listing.files and not tree.paths:
            raise InputError(f"--suffixes {tree.suffix}", f"no file in {tree.name} ends so")
    selection.check(trees.all_pairs(), " and ".join(dict.fromkeys(map(name_of, (old, new)))))
    return trees


def _follow_changed_aliases(old: _Listing, new: _Listing) -> None:
    """Lists the files behind each link that was not followed, if it differs between the trees."""
    waiting = sorted(old.aliases.keys() | new.aliases.keys())
    seen = set()  # pairs of folders, so that links that lead in a circle come to an end
    for alias in waiting:
        folders = old.aliases.get(alias), new.aliases.get(alias)
        if folders[0] != folders[1]:
            inner = {path for listing in (old, new) for path in _list_again(listing, alias)}
            waiting += sorted(inner) if folders not in seen else []
            seen.add(folders)


def _list_again(listing: _Listing, alias: str) -> list[str]:
    """Adds what an alias's folder holds under the alias's own path. Gives the aliases among it."""
    if alias not in listing.aliases:
        return []
    folder = listing.aliases[alias]

    def again(paths: Iterable[str]) -> dict[str, str]:
        return {p: alias + p.removeprefix(folder) for p in paths if p.startswith(folder + "/")}

    inner = {there: listing.aliases[path] for path, there in again(listing.aliases).items()}
    listing.aliases.update(inner)
    listing.files.extend(again(listing.files).values())
    listing.outside.update(again(listing.outside).values())
    return list(inner)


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


def _walk(root: str, other_root: str, selection: Selection) -> _Listing:
    """Lists a folder's files. Follows links, but not to a folder above, nor to the other tree.

    A link that lies behind another is followed only to a folder that has not been seen. Folders
    that link to each other would otherwise be walked in every order.
    """
    listing = _Listing([], {}, set())
    roots = {os.path.realpath(root), os.path.realpath(other_root)}
    seen: dict[str, str] = {}
    waiting = deque([("", roots, 0)])
    while waiting:
        folder, barred, links = waiting.popleft()
        with os.scandir(os.path.join(root, folder) if folder else root) as found:
            entries = sorted(found, key=lambda entry: entry.name)
        for entry in entries:
            path, is_link = folder + entry.name, entry.is_symlink()
            if not (os.path.isdir(entry) if is_link else entry.is_dir()):
                if not fnmatchcase(entry.name, _LEFT_BY_A_KILLED_WRITE):
                    listing.files.append(path)
                    if (is_link or links) and not _is_inside(entry.path, roots):
                        listing.outside.add(path)
            elif entry.name != ".git" and selection.wants(Pair(path, None)):
                real = os.path.realpath(entry)
                if real in barred:
                    continue
                if is_link and links and real in seen:
                    listing.aliases[path] = seen[real]
                else:
                    seen.setdefault(real, path)
                    step = path + "/", barred | {real}, links + is_link
                    (waiting.append if is_link else waiting.appendleft)(step)
    return listing


def _is_inside(path: str, roots: Iterable[str]) -> bool:
    """Whether a path leads to a file of one of the trees. Their `.git` folders are no part."""
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(r) and ".git" not in real.relative_to(r).parts for r in roots)
