"""Keeping this machine's paths out of the formats that get posted or published."""

import os
import re
from collections.abc import Iterable

PUBLISHED_FORMATS = ("markdown", "html", "junit")
_ABSOLUTE_FOLDERS = re.compile(
    r"""(?:(?<![^\s'"(=])|(?<=\s-I))(?:[A-Za-z]:)?[\\/](?:[^\s'":\\/]+[\\/])+"""
)


def portable_path(path: str) -> str | None:
    """The path from the current folder, or None if it is absolute and leads elsewhere."""
    if not os.path.isabs(path):
        return path
    here = os.path.join(os.getcwd(), "")
    if os.path.dirname(os.getcwd()) == os.getcwd():  # from the root, every path is the machine's
        return None
    folder, name = os.path.split(os.path.abspath(path))
    for start in (folder, os.path.realpath(folder)):
        whole = os.path.join(start, name)
        if os.path.normcase(os.path.join(whole, "")).startswith(os.path.normcase(here)):
            return os.path.relpath(whole, here).replace(os.sep, "/")
    return None


def published_name(path: str) -> str:
    """The portable path, or else only the last part, as in `.../goldens`."""
    return portable_path(path) or f".../{_last_part(path)}"


def without_machine_paths(message: str, arguments: Iterable[str]) -> str:
    """Shortens the absolute paths in an error message. Those in `arguments` may hold spaces."""
    for path in sorted(filter(os.path.isabs, arguments), key=len, reverse=True):
        if _last_part(path):
            message = message.replace(path.rstrip("/\\"), published_name(path))
    return _ABSOLUTE_FOLDERS.sub(".../", message)


def _last_part(path: str) -> str:
    return os.path.basename(os.path.normpath(path))
