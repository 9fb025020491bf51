"""Keeping this machine's paths out of the formats that get posted or published."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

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


def published_name(path: str, others: Iterable[str] = ()) -> str:
    """The portable path, or else only the last part, as in `.../goldens`.

    If one of the others would get the same name, it keeps the nearest folder in which the two
    differ, as in `.../old/.../lit.spv`.
    """
    if portable := portable_path(path):
        return portable
    name, parts = _last_part(path), Path(os.path.normpath(path)).parts[:0:-1]
    for other in others:
        if _last_part(other) == name and not portable_path(other):
            pairs = zip(parts, Path(os.path.normpath(other)).parts[::-1], strict=False)
            for distance, (part, other_part) in enumerate(pairs):
                if part != other_part:
                    return f".../{part}/{name}" if distance == 1 else f".../{part}/.../{name}"
    return f".../{name}"


def without_machine_paths(message: str, arguments: Iterable[str]) -> str:
    """Shortens the absolute paths in an error message. Those in `arguments` may hold spaces."""
    for path in sorted(filter(os.path.isabs, arguments), key=len, reverse=True):
        if _last_part(path):
            message = message.replace(path.rstrip("/\\"), published_name(path))
    return _ABSOLUTE_FOLDERS.sub(".../", message)


def _last_part(path: str) -> str:
    return os.path.basename(os.path.normpath(path))
