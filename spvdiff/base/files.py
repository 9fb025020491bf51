"""Replacing and deleting files, read-only ones included, in the same way on every system."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Replace the file at `path` so that it is whole, old or new, whenever the program stops.

    The file keeps its permissions. A link is replaced, not followed.
    """
    temporary = os.path.join(os.path.dirname(path), f".spvdiff-{os.urandom(6).hex()}.tmp")
    mode = None
    with suppress(FileNotFoundError):
        mode = stat.S_IMODE(os.stat(path).st_mode)
    try:
        with open(temporary, "xb") as file:
            if mode is not None:  # writable for now, so that Windows can delete it after a failure
                os.chmod(temporary, mode | stat.S_IWUSR)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        _even_if_read_only(path, lambda: os.replace(temporary, path))
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise
    if mode is not None and not mode & stat.S_IWUSR:
        os.chmod(path, mode)


def remove_file(path: str | os.PathLike[str]) -> None:
    """Delete a file or a link."""
    _even_if_read_only(path, lambda: os.unlink(path))


def _even_if_read_only(path: str | os.PathLike[str], action: Callable[[], None]) -> None:
    """Run an action that replaces or deletes a file, which Windows refuses if it is read-only."""
    try:
        action()
    except PermissionError:
        mode = os.lstat(path).st_mode if os.path.lexists(path) else 0
        if not stat.S_ISREG(mode) or mode & stat.S_IWUSR:
            raise
        os.chmod(path, stat.S_IMODE(mode) | stat.S_IWUSR)
        try:
            action()
        except BaseException:
            os.chmod(path, stat.S_IMODE(mode))
            raise
