"""Running a job on many files, on several cores, with few files in memory at a time."""

import gc
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import nullcontext, suppress
from itertools import chain, islice
from multiprocessing import active_children
from typing import Any, NamedTuple, Self, TypeVar

from spvdiff.base.errors import InputError
from spvdiff.base.interrupts import stop_if_interrupted
from spvdiff.triage.running.processes import FileJob, ProcessStarter, cause_of, in_new_processes
from spvdiff.triage.trees.files import Loaded

_Result = TypeVar("_Result")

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


class _Submission(NamedTuple):
    batch: list[Loaded]
    size: int  # in bytes
    future: Future[list[Any]]


class Workers:
    """Runs jobs on up to `jobs` processes when needed, or on the caller's executor, or else here.

    If a batch fails, its files get a second try one by one. With `jobs`, that is in a new process.
    """

    def __init__(self, jobs: int | None = None, executor: Executor | None = None) -> None:
        self._may_start_processes = jobs is not None
        self._jobs = _GUESSED_WORKERS if executor else jobs or 1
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
        self, job: FileJob[_Result], files: Iterable[Loaded], *, singly: bool = False
    ) -> Iterator[_Result]:
        """The results, in the order of the files. `singly` suits a job that is always slow."""
        batches = _batches(files, 1 if singly else _BATCH_FILES)
        if not self._executor and self._jobs > 1:
            first = list(islice(batches, self._jobs))
            batches = chain(first, batches)
            if len(first) > 1:
                self._jobs = len(first)
                self._start_processes()
            del first
        if not self._executor:
            for batch, _ in batches:
                yield from self.run_here(job, batch)
            return
        waiting: deque[_Submission] = deque()
        most = self._jobs * (_SINGLE_FILES_A_WORKER if singly else _BATCHES_A_WORKER)
        try:
            for batch, size in batches:
                waiting.append(_Submission(batch, size, self._submit(job, batch)))
                while waiting and (waiting[0].future.done() or _is_too_much(waiting, most)):
                    yield from self._next_results(job, waiting)
            while waiting:
                yield from self._next_results(job, waiting)
        finally:
            if not self._own:
                for task in waiting:
                    task.future.cancel()

    def run_here(self, job: FileJob[_Result], batch: list[Loaded]) -> list[_Result]:
        """The results for a few files, from this thread unless they need a second try."""
        with suppress(Exception):
            return _run(job, batch)
        gc.collect()
        return self._second_try(job, batch)

    def _next_results(self, job: FileJob[_Result], waiting: deque[_Submission]) -> list[_Result]:
        task = waiting.popleft()
        with suppress(Exception):
            return task.future.result()
        results = self._second_try(job, task.batch)
        for _ in range(len(waiting)):  # a worker that dies takes all unfinished batches with it
            task = waiting.popleft()
            if task.future.done() and isinstance(task.future.exception(), BrokenExecutor):
                task = task._replace(future=self._submit(job, task.batch))
            waiting.append(task)
        return results

    def _second_try(self, job: FileJob[_Result], batch: list[Loaded]) -> list[_Result]:
        stop_if_interrupted()
        if self._may_start_processes:
            return in_new_processes(job, batch)
        return [self._alone(job, file) for file in batch]

    def _alone(self, job: FileJob[_Result], file: Loaded) -> _Result:
        future = self._submit(job, [file]) if self._executor else None
        try:
            return future.result()[0] if future else job(file)
        except Exception as error:
            cause = cause_of(error)
        gc.collect()
        return job.failed(file, cause)

    def _submit(self, job: FileJob[_Result], batch: list[Loaded]) -> Future[list[_Result]]:
        assert self._executor
        try:
            with self._starter.starting() if self._own else nullcontext():
                return self._executor.submit(_run, job, batch)
        except BrokenExecutor:
            if not self._own:
                cause = "a worker of the executor died; if memory ran out, try fewer workers"
                raise InputError(batch[0].pair.path, cause) from None
        self._own.shutdown()
        self._start_processes()
        return self._submit(job, batch)

    def _start_processes(self) -> None:
        count = min(self._jobs, _MOST_WINDOWS_PROCESSES) if os.name == "nt" else self._jobs
        starter = self._starter = ProcessStarter()
        with starter.starting():
            self._executor = self._own = ProcessPoolExecutor(count, starter.context, starter.set_up)


def _is_too_much(waiting: deque[_Submission], most: int) -> bool:
    return len(waiting) > most or sum(task.size for task in waiting) > _MOST_BYTES_WAITING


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


def _run(job: FileJob[_Result], batch: list[Loaded]) -> list[_Result]:
    results = [job(file) for file in batch]
    gc.collect(0)  # the command all but turns collection off, and these modules are done with
    stop_if_interrupted()
    return results
