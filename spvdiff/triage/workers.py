"""Running a job on many files, on several cores, with few files in memory at a time."""

import gc
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from itertools import chain, islice
from multiprocessing import active_children, parent_process
from threading import Thread
from typing import Self, TypeVar

from spvdiff.base.errors import InputError
from spvdiff.triage.files import Loaded

_Result = TypeVar("_Result")
_BatchJob = Callable[[list[Loaded]], list[_Result]]

_BATCH_BYTES = 48 * 1024  # enough work to be worth a message between processes
_BATCH_FILES = 64
# How many batches may wait for each worker, so that one slow file leaves none of them idle.
_BATCHES_A_WORKER, _SINGLE_FILES_A_WORKER = 12, 128
_GUESSED_WORKERS = 64  # of an executor that is not ours
_MOST_BYTES_WAITING = 256 * 1024 * 1024
_MOST_WINDOWS_PROCESSES = 61


def core_count() -> int:
    """The cores that this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class Workers:
    """Runs jobs on the caller's executor, or else on up to `jobs` processes when needed."""

    def __init__(self, jobs: int = 1, executor: Executor | None = None) -> None:
        self._jobs = _GUESSED_WORKERS if executor else jobs
        self._executor = executor
        self._own: Executor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if self._own:
            if error_type:  # nobody wants to wait for the files in hand
                for process in active_children():
                    process.terminate()
            self._own.shutdown()

    @property
    def has_processes(self) -> bool:
        """Whether processes of its own are running already."""
        return self._own is not None

    def map(
        self, job: _BatchJob[_Result], files: Iterable[Loaded], *, singly: bool = False
    ) -> Iterator[_Result]:
        """The results, in the order of the files. `singly` suits a job that is always slow."""
        batches = _batches(files, 1 if singly else _BATCH_FILES)
        if not self._executor and self._jobs > 1:
            first = list(islice(batches, self._jobs))
            batches = chain(first, batches)
            if len(first) > 1:
                self._jobs = len(first)
                self._executor = self._own = _start_processes(self._jobs)
            del first
        if not self._executor:
            for batch, _ in batches:
                yield from _run(job, batch)
            return
        waiting: deque[tuple[Future[list[_Result]], int]] = deque()
        most = self._jobs * (_SINGLE_FILES_A_WORKER if singly else _BATCHES_A_WORKER)
        try:
            for batch, size in batches:
                waiting.append((self._executor.submit(_run, job, batch), size))
                while waiting and (waiting[0][0].done() or _is_too_much(waiting, most)):
                    yield from waiting.popleft()[0].result()
            while waiting:
                yield from waiting.popleft()[0].result()
        except BrokenExecutor:
            raise InputError("a worker died", "if memory ran out, try fewer jobs") from None
        finally:
            if not self._own:
                for future, _ in waiting:
                    future.cancel()


def _is_too_much(waiting: deque[tuple[Future[list[_Result]], int]], most: int) -> bool:
    return len(waiting) > most or sum(size for _, size in waiting) > _MOST_BYTES_WAITING


def _batches(files: Iterable[Loaded], most_files: int) -> Iterator[tuple[list[Loaded], int]]:
    """Splits the files into batches, and gives each with its size in bytes."""
    batch, size = [], 0
    for file in files:
        batch.append(file)
        size += sum(len(side.data) for side in file.sides)
        if size >= _BATCH_BYTES or len(batch) == most_files:
            yield batch, size
            batch, size = [], 0
    if batch:
        yield batch, size


def _run(job: _BatchJob[_Result], batch: list[Loaded]) -> list[_Result]:
    results = job(batch)
    gc.collect(0)  # the command all but turns collection off, and these modules are done with
    return results


def _start_processes(count: int) -> Executor:
    count = min(count, _MOST_WINDOWS_PROCESSES) if os.name == "nt" else count
    return ProcessPoolExecutor(count, initializer=_start_worker, initargs=(gc.get_threshold(),))


def _start_worker(thresholds: tuple[int, int, int]) -> None:
    """Sets a worker up to ignore Ctrl-C, which its parent handles, and to end with its parent."""

    def leave_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(*thresholds)
    gc.freeze()  # or the first collection would go through all that was inherited, and copy it
    Thread(target=leave_with_parent, daemon=True).start()
