"""Keeping this machine's paths out of the formats that get posted or published."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

PUBLISHED_FORMATS = ("markdown", "html", "junit")
_ABSOLUTE_FOLDERS = re.compile(r"""(?<![^\s'"(=])(?:[A-Za-z]:)?[\\/](?:[^\s'":\\/]+[\\/])+""")


def portable_path(path: str) -> str | None:
    """The path from the current folder, or None if it is absolute and leads elsewhere."""
    if not os.path.isabs(path):
        return path
    here = Path.cwd()
    if here == here.parent:  # from the root, every path is the machine's
        return None
    whole = Path(os.path.abspath(path))
    for candidate in (whole, whole.parent.resolve() / whole.name):
        if candidate.is_relative_to(here):
            return candidate.relative_to(here).as_posix()
    return None


def published_name(path: str) -> str:
    """The portable path, or else only the last part, as in `.../goldens`."""
    return portable_path(path) or f".../{Path(path).name}"


def without_machine_paths(message: str, arguments: Iterable[str]) -> str:
    """Shortens the absolute paths in an error message. Those in `arguments` may hold spaces."""
    for path in sorted(filter(os.path.isabs, arguments), key=len, reverse=True):
        if Path(path).name:
            message = message.replace(path.rstrip("/\\"), published_name(path))
    return _ABSOLUTE_FOLDERS.sub(".../", message)
