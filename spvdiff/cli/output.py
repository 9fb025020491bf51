"""What a command writes: its result to standard output or a file, and messages and progress."""

import errno
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

import click

from spvdiff.base.errors import InputError
from spvdiff.base.interrupts import stop_if_interrupted
from spvdiff.base.options import Progress
from spvdiff.base.text import escape_bytes
from spvdiff.render.formats import DEFAULT_WIDTH

SAME, DIFFERENT, TROUBLE = 0, 1, 2  # exit codes
_PATIENCE = 0.3  # seconds before a progress bar appears
_FRAME = 0.1  # seconds between its drawings


class OutputIsAnInput(InputError):
    """The file of `-o` is one of the inputs, so not even a report of this may go there."""


class Output(NamedTuple):
    path: str | None = None
    quiet: bool = False
    color: bool | None = None  # None: if it goes to a terminal

    @property
    def is_terminal(self) -> bool:
        return self.path is None and sys.stdout.isatty()

    @property
    def uses_color(self) -> bool:
        if self.color is not None:
            return self.color
        wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        # git says so when the pipe that it gives a driver leads to its pager.
        return wanted and (self.is_terminal or (self.path is None and _is_paged_by_git()))

    @property
    def width(self) -> int:
        with suppress(KeyError, ValueError):
            return int(os.environ["COLUMNS"])
        with suppress(OSError):
            if self.is_terminal:
                return os.get_terminal_size().columns or DEFAULT_WIDTH
        return DEFAULT_WIDTH

    def write(self, text: str) -> None:
        """Writes UTF-8, or to a terminal what it can show. Each call replaces a file whole."""
        stop_if_interrupted()
        if self.path is not None:
            _write_file(self.path, text.encode(errors="surrogateescape"))
        elif self.quiet:
            return
        elif self.is_terminal:
            encoding = sys.stdout.encoding
            shown = escape_bytes(text).encode(encoding, "backslashreplace").decode(encoding)
            click.echo(shown, sys.stdout, nl=False, color=self.uses_color)
        else:
            _write_pipe(text.encode(errors="surrogateescape"))

    def write_each(self, texts: Iterable[str]) -> None:
        """Writes the texts as they come, so that a pager has something to show."""
        if self.path is not None:
            self.write("".join(texts))
        elif not self.quiet:
            for text in texts:
                self.write(text)

    def refuse_to_overwrite(self, inputs: Iterable[str]) -> None:
        """Raises `OutputIsAnInput` if the output is one of these files. `-` is standard input."""
        if self.path is None or not os.path.isfile(self.path) or _descriptor(self.path):
            return
        target = os.stat(self.path)
        for path in inputs:
            with suppress(OSError, ValueError):
                if os.path.samestat(target, os.stat(0 if path == "-" else path)):
                    raise OutputIsAnInput(self.path, "not written: it is one of the inputs")

    def warn(self, message: str) -> None:
        if not self.quiet:
            say(f"spvdiff: warning: {message}")

    def tell_a_person(self, message: str) -> None:
        """Prints a message only if standard error is a terminal."""
        if not self.quiet and sys.stderr.isatty():
            say(message)


def say(message: str) -> None:
    """Prints a line on standard error. A failure is ignored, so that the exit code stays true."""
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)


def _descriptor(path: str) -> int | None:
    """The open file that a path such as `/dev/stdout` stands for."""
    if numbered := re.fullmatch(r"/(?:dev|proc/self)/fd/([0-9]{1,9})", path):
        return int(numbered[1])
    return {"/dev/stdout": 1, "/dev/stderr": 2}.get(path)


def _is_paged_by_git() -> bool:
    return "GIT_DIFF_PATH_TOTAL" in os.environ and os.environ.get("GIT_PAGER_IN_USE") == "true"


def _write_file(path: str, data: bytes) -> None:
    from spvdiff.base.files import write_atomically, writing  # loads pathlib

    with writing(path):
        number = _descriptor(path)  # opening it anew would empty a file that is appended to
        if number or (os.path.exists(path) and not os.path.isfile(path)):  # a device or a pipe
            with open(number or path, "wb", closefd=not number) as file:
                file.write(data)
        else:
            write_atomically(os.path.realpath(path), data)


def _write_pipe(data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        reader_has_left = errno.EINVAL if os.name == "nt" else errno.EPIPE
        if not isinstance(error, BrokenPipeError) and error.errno != reader_has_left:
            raise


if TYPE_CHECKING:
    from rich.progress import Progress as Bar


@contextmanager
def progress_bar(title: str, *, quiet: bool) -> Iterator[Progress | None]:
    """Shows a bar at a terminal. Yields a function to call with the items done and their total."""
    bar = None
    due = monotonic() + _PATIENCE

    def update(done: int, total: int) -> None:
        nonlocal bar, due
        if monotonic() < due:
            return
        if not bar:
            bar = stack.enter_context(_new_bar())
            bar.add_task(title)
        bar.update(bar.task_ids[0], completed=done, total=total, refresh=True)
        due = monotonic() + _FRAME

    with ExitStack() as stack:
        yield update if sys.stderr.isatty() and not quiet else None


def _new_bar() -> "Bar":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn
    from rich.progress import Progress as Bar

    # It has no thread of its own to draw it, since workers may yet be forked.
    return Bar(
        *Bar.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
