"""The `spvdiff` process: running a command, and turning trouble into exit code 2."""

import gc
import os
import sys
from contextlib import suppress
from io import StringIO
from typing import NoReturn

import click

from spvdiff.base.errors import InputError
from spvdiff.base.interrupts import remember_interrupts, stop_if_interrupted
from spvdiff.base.text import one_line
from spvdiff.cli.group import main, named_command
from spvdiff.cli.output import SAME, TROUBLE, OutputIsAnInput, say

_INTERRUPTED = 130


def run() -> NoReturn:
    remember_interrupts()
    try:
        code = run_command()
        stop_if_interrupted()
    except KeyboardInterrupt:
        code = _INTERRUPTED
    _exit(code)


def run_command() -> int:
    """Runs the command line and tells of any failure. Gives the exit code."""
    _set_up_streams()
    try:
        # On Windows click would expand globs itself, and so spoil those of --include.
        return main(prog_name="spvdiff", standalone_mode=False, windows_expand_args=False) or SAME
    except click.Abort:  # what click makes of `KeyboardInterrupt`
        return _INTERRUPTED
    except click.ClickException as error:
        error.show(text := StringIO())
        say(text.getvalue().rstrip())
        message, is_misuse = error.format_message(), True
    except Exception as error:  # exit code 1 would say that the inputs differ
        stop_if_interrupted()
        message, is_misuse = _message(error), False
        say(f"spvdiff: {message}")
        if isinstance(error, OutputIsAnInput):
            return TROUBLE
    with suppress(Exception):  # a second failure must not change the exit code
        from spvdiff.cli.failure import leave_report  # a stage that a good run does without

        leave_report(*named_command(sys.argv[1:]), message, is_misuse=is_misuse)
    return TROUBLE


def _set_up_streams() -> None:
    """Makes pipes and files get UTF-8 with line feeds, and a Windows console show colour."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # closed
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        elif not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors, newline="\n")
    if sys.platform == "win32" and sys.stdout.isatty():
        import colorama

        colorama.just_fix_windows_console()


def _message(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError):
        return one_line(
            ": ".join(map(str, filter(None, (error.filename, error.strerror or error))))
        )
    if isinstance(error, MemoryError):
        return "out of memory"
    return one_line(f"internal error, please report it with the inputs: {error!r}")


def _exit(code: int) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again as it ends, and then exit with 120
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    if "multiprocessing" in sys.modules:  # which has semaphores to give back
        gc.freeze()
        sys.exit(code)
    os._exit(code)  # without freeing a module's objects one by one
