"""The `spvdiff` process: starting quickly, and turning trouble into exit code 2."""

import gc
import os
import sys
from typing import NoReturn

from spvdiff.base.errors import InputError
from spvdiff.base.options import VIEW_VARIABLE
from spvdiff.base.text import one_line
from spvdiff.cli.output import TROUBLE, say

_INTERRUPTED = 130


def run() -> NoReturn:
    # A module is very many small objects that all stay alive: looking for garbage is wasted time.
    gc.set_threshold(1_000_000, 1, 1)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    try:
        code = _command(sys.argv[1:])
    except KeyboardInterrupt:
        code = _INTERRUPTED
    except InputError as error:
        code = _fail(str(error))
    except OSError as error:
        code = _fail(": ".join(map(str, filter(None, (error.filename, error.strerror or error)))))
    except MemoryError:
        code = _fail("out of memory")
    except Exception as error:  # exit code 1 would say that the inputs differ
        code = _fail(f"internal error, please report it with the inputs: {error!r}")
    _exit(code)


def _exit(code: int) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again as it ends, and then exit with 120
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    if "multiprocessing" in sys.modules:  # which has semaphores to give back
        gc.freeze()
        sys.exit(code)
    os._exit(code)  # spares freeing a module's objects one by one


def _command(arguments: list[str]) -> int:
    """Two files alone need no parsing, and loading the parser is a fifth of a small diff."""
    are_files = all("." in a and a[0] != "-" and os.path.isfile(a) for a in arguments)
    if len(arguments) == 2 and are_files and VIEW_VARIABLE not in os.environ:
        from spvdiff.cli.pair import compare_files
        from spvdiff.cli.settings import from_flags

        return compare_files(arguments[0], arguments[1], from_flags({}))
    from spvdiff.cli.group import dispatch

    return dispatch()


def _fail(message: str) -> int:
    say(f"spvdiff: {one_line(message)}")
    return TROUBLE
