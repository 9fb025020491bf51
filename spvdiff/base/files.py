"""Replacing and deleting files, read-only ones too, on every system; and where a link leads."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spvdiff.base.errors import InputError
from spvdiff.base.interrupts import stop_if_interrupted

TEMPORARY_NAMES = ".spvdiff-*.tmp"  # which a killed run may leave behind


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Replace the file at `path` so that it is whole, old or new, whenever the program stops.

    The file keeps its permissions. A link is replaced, not followed.
    """
    with prepared_write(path, data) as put_in_place:
        put_in_place()


@contextmanager
def prepared_write(
    path: str | os.PathLike[str], data: bytes, mode: int | None = None
) -> Iterator[Callable[[], None]]:
    """Write the data to a temporary file, and give the function that renames it to `path`.

    The folders of `path` need not exist until then. Without `mode`, a file keeps its permissions.
    """
    temporary = _temporary_beside(path)
    if mode is None and os.path.isfile(path):
        mode = stat.S_IMODE(os.stat(path).st_mode)

    def put_in_place() -> None:
        stop_if_interrupted()
        _even_if_read_only(path, lambda: os.replace(temporary, path))
        if mode is not None and not mode & stat.S_IWUSR:
            os.chmod(path, mode)

    try:
        with open(temporary, "xb") as file:
            if mode is not None:  # writable for now, so that Windows can delete it after a failure
                os.chmod(temporary, mode | stat.S_IWUSR)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield put_in_place
    finally:
        with suppress(OSError):
            os.unlink(temporary)


@contextmanager
def deleted_on_success(path: str) -> Iterator[None]:
    """Move a file or a folder out of the way. Delete it after the block, or put it back."""
    temporary = _temporary_beside(path)
    os.rename(path, temporary)
    try:
        yield
    except BaseException:
        for folder, _, _ in os.walk(path, topdown=False):  # the empty ones that the block made
            os.rmdir(folder)
        os.rename(temporary, path)
        raise
    if not os.path.isdir(temporary):
        remove_file(temporary)
    for folder, _, names in os.walk(temporary, topdown=False):
        for name in names:
            remove_file(os.path.join(folder, name))
        os.rmdir(folder)


@contextmanager
def writing(name: str) -> Iterator[None]:
    """Turn an `OSError` of the block into an `InputError` about the file of this name."""
    try:
        yield
    except OSError as error:
        raise InputError(name, f"cannot write: {error.strerror}") from None


def is_inside(path: str | Path, roots: Iterable[str | Path]) -> bool:
    """Whether a path leads to a file of one of these folders. Their `.git` folders are no part."""
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(r) and ".git" not in real.relative_to(r).parts for r in roots)


def _temporary_beside(path: str | os.PathLike[str]) -> str:
    """An unused name in the nearest folder above a path that exists."""
    folder = next((folder for folder in Path(path).parents if folder.is_dir()), "")
    return os.path.join(folder, TEMPORARY_NAMES.replace("*", os.urandom(6).hex()))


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
