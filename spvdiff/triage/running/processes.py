"""Worker processes: starting them, and running a job in new ones so that a failure stays local."""

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, chdir, nullcontext, suppress
from functools import partial
from multiprocessing.context import SpawnProcess
from threading import Thread
from typing import TYPE_CHECKING, Protocol, TypeVar

from spvdiff.triage.trees.files import Loaded

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_Result_co = TypeVar("_Result_co", covariant=True)
_Result = TypeVar("_Result")


class FileJob(Protocol[_Result_co]):
    """What a worker does with each file."""

    def __call__(self, file: Loaded) -> _Result_co: ...

    def failed(self, file: Loaded, cause: str) -> _Result_co:
        """The result for a file on which the job raised an exception, or its process died."""


class ProcessStarter:
    """Starts workers by one of the methods of `multiprocessing`, or by the system's default."""

    def __init__(self, method: str | None = None) -> None:
        self.context = multiprocessing.get_context(method)
        self._folder = None if self.context.get_start_method() == "fork" else os.getcwd()
        self.set_up = partial(_set_up_worker, self._folder, gc.get_threshold())  # a worker calls it

    def starting(self) -> AbstractContextManager[None]:
        """Leaves the current folder, from which a new Python would import its first modules."""
        return chdir(os.path.dirname(os.__file__)) if self._folder else nullcontext()


def cause_of(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    return f"internal error, please report it with the inputs: {error!r}"


def in_new_processes(job: FileJob[_Result], files: Sequence[Loaded]) -> list[_Result]:
    """The result for each file. A failure costs only that file's result.

    A process that ran out of memory may fail on the next file too, so each failure ends it.
    """
    starter = ProcessStarter("spawn")  # a fork would inherit the lack of memory
    results: list[_Result] = []
    while rest := files[len(results) :]:
        receiver, sender = multiprocessing.Pipe(duplex=False)
        process = SpawnProcess(target=_work, args=(job, rest, sender, starter.set_up))
        with receiver:
            with sender, starter.starting():
                process.start()
            try:
                with suppress(EOFError, OSError):  # it has ended
                    while True:
                        results.append(receiver.recv())
                process.join()
            finally:
                process.kill()
        if len(results) + len(rest) == len(files):  # it died on its first file
            results.append(job.failed(rest[0], _why_it_died(process.exitcode or 0)))
    return results


def _work(
    job: FileJob[object], files: Sequence[Loaded], sender: "Connection", set_up: Callable[[], None]
) -> None:
    set_up()
    for file in files:
        try:
            sender.send(job(file))
            continue
        except Exception as error:
            cause = cause_of(error)
        gc.collect()
        sender.send(job.failed(file, cause))
        return


def _why_it_died(exit_code: int) -> str:
    how = f"by signal {-exit_code}" if exit_code < 0 else f"with exit code {exit_code}"
    return f"the process that compared it ended {how}, perhaps for lack of memory"


def _set_up_worker(folder: str | None, thresholds: tuple[int, int, int]) -> None:
    """Sets a worker up to ignore Ctrl-C, which its parent handles, and to end with its parent."""

    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if folder:
        os.chdir(folder)
    gc.set_threshold(*thresholds)
    gc.freeze()  # or the first collection would go through all that was inherited, and copy it
    Thread(target=leave_with_parent, daemon=True).start()
