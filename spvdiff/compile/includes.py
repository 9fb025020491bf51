"""What a source includes, and a copy of it that can include nothing from outside its tree.

Compilers quote what they read, so `#include "/etc/passwd"` in a pull request would put that file
into the report. In the copy, each such directive is an `#error`. That changes nothing where it
stands in a comment or under an `#if` that is false, so nothing here needs to understand either.
"""

import posixpath
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.base.graphs import preorder
from spvdiff.base.sources import may_be_included
from spvdiff.read.damage import DamageError
from spvdiff.read.encoding import as_written

_SPLICE = r"(?:\\|\?\?/)[ \t]*\n"
_CONTINUED_LINE = re.compile(rf"(?m)^(?:.*{_SPLICE})+.*")
_NAME = r"[\w .,+@()/\\\x80-\U0010ffff-]+"
# All that any compiler may take for a directive: there are other spellings of `#` and of a space,
# and a comment may follow the `#`.
_DIRECTIVE = re.compile(
    r"(?P<start>(?:#|%:|\?\?=|\*/)(?:[^\n!-~]|\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8})*+)"
    r"(?:(?:include_next|import|embed)\b|include\b"
    rf'(?:[ \t]*(?:"(?P<quoted>{_NAME})"|<(?P<angled>{_NAME})>))?)',
    re.ASCII,
)
_SLANG_IMPORT = re.compile(
    r'\b(?P<start>(?:import|__import|__include|implementing)\s+)(?:"(?P<path>[^"\n]*)"'
    r"|(?P<module>[\w.]+)(?=\s*;))"
)


class PreparedSource(NamedTuple):
    """A file as a compiler gets it."""

    text: str
    includes: tuple[str, ...] = ()  # the paths of all that it may include, under any condition
    folders: tuple[str, ...] = ()  # to search for those that are not beside it, where that is clear


class SourceTree:
    """The sources of one side, each read once. Paths are from its top, with `/` between folders."""

    def __init__(
        self, read: Callable[[str], bytes], find: Callable[[str], Iterable[str]], here: str = ""
    ) -> None:
        """`read` raises `InputError` for a path that is no file of the tree.

        `find` gives the paths that an included name may lead to, from any folder that is searched.
        Commands run in the folder `here`, which is empty or ends with `/`.
        """
        self.here = here
        self.text = cache(self._text)
        self.source = cache(self._source)
        self._read = read
        self._find = cache(lambda name: [path for path in find(name) if self.has(path)])

    def has(self, path: str) -> bool:
        return self.text(path) is not None

    def reached(self, paths: Iterable[str]) -> list[str]:
        """Those of these files that the tree has, and all that they may include."""
        return preorder([*filter(self.has, paths)], lambda path: self.source(path).includes)

    def texts(self, path: str) -> list[str]:
        """The text of a file, and then that of all that it may include."""
        return [self.source(file).text for file in self.reached([path])]

    def from_here(self, path: str) -> str:
        """A path as a command gets it. It starts with a dot, so it is never read as a flag."""
        return "./" + posixpath.relpath("/" + path, "/" + self.here)

    def _text(self, path: str) -> str | None:
        # A commit can hold any name, even `..`, and the copies must stay in their folder.
        if {"", ".", ".."}.intersection(path.split("/")) or "\\" in path or ":" in path:
            return None
        try:
            text = as_written(self._read(path))
        except (InputError, DamageError):
            return None
        # With no NUL left, no compiler can take the copy for UTF-16, and read more in it.
        return re.sub(r"\r\n?", "\n", text).replace("\0", " ")

    def _source(self, path: str) -> PreparedSource:
        includes: list[str] = []
        folders: list[str] = []

        def follow(name: str, *, is_quoted: bool) -> bool:
            """Notes what a name may lead to. Gives False if that may be outside the tree."""
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            if (is_quoted or name.startswith("../")) and self.has(beside):
                includes.append(beside)
            elif name.startswith(("/", "../")):
                return False
            else:
                includes.extend(candidates := self._find(name))
                if (nearest := _nearest(candidates, path)) is not None:
                    folders.append(nearest[: -len(name)])
            return True

        def checked_directive(directive: re.Match[str]) -> str:
            name = _normal(directive["quoted"] or directive["angled"] or "")
            if not (directive["quoted"] or directive["angled"]):
                cause = "only a plain include with a relative path is allowed"
            elif not may_be_included(name):
                cause = "this is not named as a shader source or a header is"
            elif not follow(name, is_quoted=bool(directive["quoted"])):
                cause = "this include leads to no file of the tree"
            elif directive["quoted"] or name.startswith("../"):  # so no other folder is searched
                return f'{directive["start"]}include "{name}"'
            else:
                return f"{directive['start']}include <{name}>"
            return f'{directive["start"]}error {cause}: "{name}"'.removesuffix(': "."')

        def checked_import(statement: re.Match[str]) -> str:
            name = statement["path"] or (statement["module"] or "").replace(".", "/")
            name = _normal(name.removesuffix(".slang") + ".slang")
            if statement["module"]:
                follow(name.replace("_", "-"), is_quoted=True)
            is_inside = re.fullmatch(_NAME, name) and follow(name, is_quoted=True)
            return statement[0] if is_inside else f'{statement["start"]}"outside the tree"'

        text = _CONTINUED_LINE.sub(_joined_if_directive, self.text(path) or "")
        text = _DIRECTIVE.sub(checked_directive, text)
        if path.lower().endswith((".slang", ".slangh")):
            text = _SLANG_IMPORT.sub(checked_import, text)
        return PreparedSource(text, tuple(includes), tuple(folders))


def _joined_if_directive(lines: re.Match[str]) -> str:
    """Makes one line of a directive that backslashes continue. Later lines keep their numbers."""
    joined, count = re.subn(_SPLICE, "", lines[0])
    return joined + "\n" * count if _DIRECTIVE.search(joined) else lines[0]


def _normal(name: str) -> str:
    return posixpath.normpath(name.replace("\\", "/"))


def _nearest(candidates: list[str], includer: str) -> str | None:
    """The one candidate that shares the most folders with the includer. None for a tie."""
    shared = {path: len(posixpath.commonpath([f"/{path}", f"/{includer}"])) for path in candidates}
    most = max(shared.values(), default=0)
    nearest = [path for path, count in shared.items() if count == most]
    return nearest[0] if len(nearest) == 1 else None
