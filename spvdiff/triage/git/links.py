"""Following symbolic links within one revision, as a checkout of it would."""

import os
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from spvdiff.triage.git.entries import LINK, SUBMODULE, Entries, GitEntry

_MOST_LINKS = 40  # on the way to one file, as in Linux


class LinkFollower:
    """Follows links among all the `entries` of a revision. `read_target` reads a link's text."""

    def __init__(self, entries: Entries, read_target: Callable[[GitEntry], str]) -> None:
        self._entries = entries
        self._paths = sorted(entries)
        self._read_target = read_target

    def files_behind(self, links: Iterable[GitEntry]) -> Entries:
        """The entries that these links lead to, by their paths through the links.

        With `cur -> v1`, the key `cur/a.spv` has the entry of `v1/a.spv`. A link that cannot be
        followed keeps its own entry, with a `problem`.
        """
        return {path: entry for link in links for path, entry in self._expand(link)}

    def _expand(self, first: GitEntry) -> Iterator[tuple[str, GitEntry]]:
        """Lists the entries behind a link.

        Each folder is entered once, or folders that link to each other would never end.
        """
        entered: dict[str, str] = {}  # by a folder's own path, its path through the links
        waiting = deque([(first.path, first)])
        while waiting:
            path, link = waiting.popleft()
            target = self._resolve(link)
            if isinstance(target, GitEntry):
                yield path, target
            elif link.path.startswith(target):
                yield path, _stuck(link, f"to a folder that holds it: {target or './'}")
            elif target in entered:
                yield path, _stuck(link, f"to a folder that is compared as {entered[target]}")
            else:
                entered[target] = path
                for entry in self._below(target):
                    alias = f"{path}/{entry.path.removeprefix(target)}"
                    if entry.mode == LINK:
                        waiting.append((alias, entry))
                    else:
                        yield alias, entry

    def _resolve(self, link: GitEntry) -> GitEntry | str:
        """The entry that a link leads to, or a folder's path with a `/` at its end."""
        *here, name = link.path.split("/")
        names, followed = [name], 0  # the names still to go through, the next one last
        while names and followed <= _MOST_LINKS:
            name = names.pop()
            path = "/".join([*here, name])
            entry = self._entries.get(path)
            if name in ("", "."):
                continue
            if name == ".." and here:
                here.pop()
            elif entry and entry.mode == LINK:
                target = self._read_target(entry)
                if target.startswith("/") or os.path.isabs(target):
                    break
                names += reversed(target.split("/"))
                followed += 1
            elif entry and not names:
                return entry
            elif entry and entry.mode == SUBMODULE:
                inner = "/".join(reversed(names))
                return _stuck(link, f"to {inner} in the submodule {path} ({entry.name[:12]})")
            elif next(self._below(path + "/"), None):
                here.append(name)
            else:
                break
        else:
            if not names:
                return "".join(name + "/" for name in here)
        return _stuck(link, f"that leads to no file of this revision: {self._read_target(link)}")

    def _below(self, folder: str) -> Iterator[GitEntry]:
        for at in range(bisect_left(self._paths, folder), len(self._paths)):
            if not self._paths[at].startswith(folder):
                break
            yield self._entries[self._paths[at]]


def _stuck(link: GitEntry, why: str) -> GitEntry:
    return link._replace(problem=f"a symbolic link {why}")
