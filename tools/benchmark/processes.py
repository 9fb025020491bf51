"""Timing a whole process, under a time and a memory cap. Linux and macOS only."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

_LAUNCHER = str(Path(__file__).with_name("launcher.py"))


class Caps(NamedTuple):
    seconds: float
    megabytes: int


class Command(NamedTuple):
    words: Sequence[str]
    caps: Caps
    good_codes: tuple[int, ...] = (0,)


class Outcome(NamedTuple):
    seconds: float
    megabytes: float  # the peak of its largest process
    output: bytes
    finished: bool  # with a good exit code, within the caps


def run(command: Command) -> Outcome:
    launcher = [sys.executable, "-I", "-S", _LAUNCHER, *map(str, command.caps)]
    done = subprocess.run([*launcher, *command.words], capture_output=True, check=True)
    seconds, megabytes, code = map(float, done.stderr.split())
    return Outcome(seconds, megabytes, done.stdout, code in command.good_codes)
