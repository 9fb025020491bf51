"""Running the command at a terminal."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

from tests.support import ROOT

posix_only = pytest.mark.skipif(
    os.name != "posix", reason="needs the terminals, signals, limits, modes or links of POSIX"
)


def start(*args, env=None, program=("-m", "spvdiff"), **options):
    inherited = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "COLUMNS")}
    env = inherited | {"PYTHONPATH": str(ROOT), "TERM": "xterm", **(env or {})}
    return subprocess.Popen([sys.executable, *program, *map(str, args)], env=env, **options)


@contextmanager
def at_terminal(*args, **options):
    """Gives the process and its screen."""
    screen, line = os.openpty()
    options["preexec_fn"] = heed_ctrl_c
    try:
        with start(*args, stdout=line, stderr=line, start_new_session=True, **options) as process:
            os.close(line)
            try:
                yield process, screen
            finally:
                process.kill()
    finally:
        os.close(screen)


def heed_ctrl_c():
    """Tests that were started in the background would hand down that it is ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def read_screen(screen, until=None):
    """Without `until`, reads until every process has let go of the terminal."""
    shown = b""
    with suppress(OSError):
        while not (until and until in shown) and (more := os.read(screen, 1 << 16)):
            shown += more
    return shown.replace(b"\r\n", b"\n")


def shown_at_terminal(*args, **options):
    with at_terminal(*args, **options) as (_, screen):
        return read_screen(screen)
