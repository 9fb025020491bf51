"""Folders as trees."""

import os
from collections import deque
from fnmatch import fnmatchcase
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.triage.trees import NotAFile, Pair, Selection, Tree, Trees, read_start

_LEFT_BY_A_KILLED_WRITE = ".spvdiff-*.tmp"


class _Listing(NamedTuple):
    files: list[str]
    aliases: dict[str, str]  # a link that was not followed, and the path that its folder has


def folder_trees(
    old: str, new: str, selection: Selection, suffixes: tuple[str, str] | None = None
) -> Trees:
    """With `suffixes`, each tree has only the files with its own, so the folders may be one."""
    old_suffix, new_suffix = suffixes or ("", "")
    if suffixes and old_suffix == new_suffix:
        raise InputError(old, "the two suffixes must differ")
    walked = Selection((), selection.exclude)
    try:
        old_listing, new_listing = _walk(old, new, walked), _walk(new, old, walked)
    except OSError as error:
        # To go on would be to call every file in there removed.
        raise InputError(error.filename or old, error.strerror or str(error)) from None
    for unchanged, _ in old_listing.aliases.items() & new_listing.aliases.items():
        del old_listing.aliases[unchanged], new_listing.aliases[unchanged]
    return Trees(
        _tree(old, old_listing, old_suffix, new_suffix),
        _tree(new, new_listing, new_suffix, old_suffix),
        selection,
    )


def _tree(root: str, listing: _Listing, suffix: str, other_suffix: str) -> Tree:
    def read(path: str, size: int) -> bytes:
        if folder := listing.aliases.get(path):
            cause = f"a symbolic link to a folder that is compared as {folder}"
            raise NotAFile(prefix + path, cause)
        return read_start(os.path.join(root, path), prefix + path, size)

    def is_ours(path: str) -> bool:
        """Of `.spv` and `.new.spv`, the longer one has the claim."""
        is_theirs = len(other_suffix) > len(suffix) and path.endswith(other_suffix)
        return path.endswith(suffix) and not is_theirs

    prefix = root.removesuffix(os.sep).removesuffix("/") + "/"
    paths = [*filter(is_ours, listing.files), *listing.aliases]
    return Tree(root, prefix, paths, read, root, suffix)


def _walk(root: str, other_root: str, selection: Selection) -> _Listing:
    """Follows links, but never back into a folder that it is in, nor into the other tree.

    A link that lies behind another is followed only to a folder that has not been seen. Folders
    that link to each other would otherwise be walked in every order.
    """
    listing = _Listing([], {})
    seen: dict[str, str] = {}
    waiting = deque([("", {os.path.realpath(root), os.path.realpath(other_root)}, 0)])
    while waiting:
        folder, barred, links = waiting.popleft()
        with os.scandir(os.path.join(root, folder) if folder else root) as found:
            entries = sorted(found, key=lambda entry: entry.name)
        for entry in entries:
            path, is_link = folder + entry.name, entry.is_symlink()
            if not (os.path.isdir(entry) if is_link else entry.is_dir()):
                if not fnmatchcase(entry.name, _LEFT_BY_A_KILLED_WRITE):
                    listing.files.append(path)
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
