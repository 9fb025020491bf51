"""Running compilers on copies of the sources, in a temporary folder and with no shell."""

import os
import re
import signal
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.base.options import Options, Progress
from spvdiff.compile.commands import INPUT, OUTPUT, split_path
from spvdiff.compile.includes import SourceTree
from spvdiff.compile.outputs import Copy, first_error, relocated
from spvdiff.read.inputs import load

_LOG_BYTES = 1 << 16
_PLAIN_FOR_CMD = re.compile(r"[\w ./\\:=+,@-]*")


class CompileError(InputError):
    """A compiler refused a source. Any other failure says nothing about the source."""


class Task(NamedTuple):
    name: str  # for messages
    tree: SourceTree
    files: Sequence[str]  # the shader, and then all that it may include
    command: Sequence[str]


def compile_all(
    tasks: Sequence[Task], options: Options, jobs: int, progress: Progress | None = None
) -> list[bytes | InputError]:
    """The binary that each task gives, or why it gives none."""
    if not tasks:
        return []
    with tempfile.TemporaryDirectory(prefix="spvdiff-", ignore_cleanup_errors=True) as folder:
        runner = _Runner(Path(folder).resolve(), options)
        for task in tasks:
            runner.copy(task)
        results: list[bytes | InputError] = []
        with ThreadPoolExecutor(jobs) as threads:
            try:
                for result in threads.map(runner.run, tasks, range(len(tasks))):
                    results.append(result)
                    if progress:
                        progress(len(results), len(tasks))
            finally:  # Ctrl-C does not reach the compilers, which have sessions of their own
                runner.stop()
                threads.shutdown(cancel_futures=True)
    return results


class _Runner:
    def __init__(self, folder: Path, options: Options) -> None:
        self._folder = folder
        self._options = options
        self._tops: dict[SourceTree, Path] = {}
        self._copied: set[tuple[SourceTree, str]] = set()
        self._failures: dict[tuple[SourceTree, str], str] = {}  # of copying
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._is_stopped = False

    def copy(self, task: Task) -> None:
        """Writes the files of a task. They are plain files, whatever links led to them."""
        tree = task.tree
        if tree not in self._tops:
            self._tops[tree] = self._folder / f"side-{len(self._tops)}"
            (self._tops[tree] / tree.here).mkdir(parents=True)
        for path in task.files:
            if (tree, path) not in self._copied:
                self._copied.add((tree, path))
                target = self._tops[tree] / path
                try:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("xb") as file:  # fails for names that differ only in case
                        file.write(tree.source(path).text.encode(errors="surrogateescape"))
                except OSError as error:
                    self._failures[tree, path] = f"cannot copy {path}: {error.strerror}"

    def run(self, task: Task, number: int) -> bytes | InputError:
        try:
            return self._compile(task, self._folder / f"{number}.spv")
        except InputError as error:
            return type(error)(task.name, error.cause, error.place)
        except OSError as error:
            return InputError(task.name, f"cannot run {_program(task)}: {error.strerror}")

    def stop(self) -> None:
        with self._lock:
            self._is_stopped = True
            for process in self._running:
                _kill(process)

    def _compile(self, task: Task, output: Path) -> bytes:
        for path in task.files:
            if failure := self._failures.get((task.tree, path)):
                raise InputError(task.name, failure)
        top = self._tops[task.tree]
        named = (split_path(word)[1] for word in task.command[1:])
        copy = Copy(top, top / task.tree.here, [Path(p) for p in named if os.path.isabs(p)])
        source = task.tree.from_here(task.files[0])
        words = [w.replace(OUTPUT, str(output)).replace(INPUT, source) for w in task.command]
        is_batch = words[0].lower().endswith((".bat", ".cmd"))
        if is_batch and not all(map(_PLAIN_FOR_CMD.fullmatch, words[1:])):
            raise InputError(task.name, "a batch file would read its name as commands")
        with output.with_suffix(".log").open("w+b") as log:
            code = self._wait(task, words, copy.here, log.fileno())
            log.seek(0)
            said = log.read(_LOG_BYTES).decode(errors="replace")
        if code < 0:
            raise InputError(task.name, f"{_program(task)} was ended by signal {-code}")
        if code:
            place, cause = first_error(said, copy)
            raise CompileError(task.name, cause or f"{_program(task)} exited with {code}", place)
        if not output.is_file():
            raise InputError(task.name, f"{_program(task)} wrote nothing to {OUTPUT}")
        return relocated(load(output, task.name, self._options.max_size).data, copy)

    def _wait(self, task: Task, words: list[str], folder: Path, log: int) -> int:
        """Runs a command to its end, or to the time limit. Gives its exit code."""
        with self._lock:
            if self._is_stopped:
                raise InputError(task.name, "interrupted")
            process = subprocess.Popen(
                words,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            self._running.add(process)
        seconds = self._options.compile_timeout
        deadline = monotonic() + seconds
        timer = threading.Timer(seconds, _kill, [process])  # `wait(seconds)` would poll, slowly
        timer.start()
        code = process.wait()
        timer.cancel()
        with self._lock:
            self._running.discard(process)
        if code and monotonic() >= deadline:
            cause = f"{_program(task)} was stopped after {seconds:g} s; --compile-timeout raises it"
            raise InputError(task.name, cause)
        return code


def _program(task: Task) -> str:
    return os.path.basename(task.command[0])


def _kill(process: subprocess.Popen[bytes]) -> None:
    """Ends a process and, except on Windows, all that it started."""
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
