"""Remembering Ctrl-C, so that a command stops even if its `KeyboardInterrupt` gets lost.

Python drops that exception if it is raised in a `__del__`, and ctypes turns it into another. A
proof spends much of its time in both.
"""

import signal
import sys
from types import FrameType

_was_interrupted = False


def remember_interrupts() -> None:
    """Starts to record Ctrl-C, unless this process was told to ignore it."""

    def interrupt(number: int, frame: FrameType | None) -> None:
        global _was_interrupted
        _was_interrupted = True
        raise KeyboardInterrupt

    def tell_of_others(dropped: "sys.UnraisableHookArgs") -> None:
        if not _was_interrupted:
            sys.__unraisablehook__(dropped)

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
        sys.unraisablehook = tell_of_others


def stop_if_interrupted() -> None:
    """Raises `KeyboardInterrupt` if Ctrl-C was recorded."""
    if _was_interrupted:
        raise KeyboardInterrupt
