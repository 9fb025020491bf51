"""A run: the states that a module went through, from a log, from files or from a folder."""

import os
import re
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.base.options import Options
from spvdiff.base.sources import is_source
from spvdiff.base.text import one_line, plural, shorten
from spvdiff.pipeline import read
from spvdiff.read.assembly.log import LOST_HEADING, LogEntry, entries, read_entry
from spvdiff.read.damage import DamageError
from spvdiff.read.document import warnings
from spvdiff.read.encoding import as_written
from spvdiff.read.inputs import Input, load
from spvdiff.read.limits import Allowance
from spvdiff.read.sniff import looks_like_spirv
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.module import Document
from spvdiff.triage.trees.shaders import has_spirv_suffix

_MESSAGE_WIDTH = 200


class RunState:
    """A module between two steps, read on first use. Equal neighbours share one state."""

    def __init__(self, reader: Callable[[], Document]) -> None:
        self._reader = reader

    @cached_property
    def document(self) -> Document:
        return self._reader()

    def take(self) -> Document:
        """Gives the document and lets go of it, so that a long run holds few at a time."""
        document = self.document
        del self.document
        return document


class PassRun(NamedTuple):
    first_name: str
    last_name: str
    states: list[RunState]
    names: list[str]  # of the steps between them
    running: str | None = None  # the pass that did not finish
    notes: Sequence[str] = ()


def from_inputs(inputs: Sequence[Input], options: Options) -> PassRun:
    """Makes a run of several files. A single input is read as a spirv-opt log."""
    return _from_log(inputs[0], options) if len(inputs) == 1 else _from_files(inputs, options)


def folder_files(folder: str, options: Options) -> list[str]:
    """A folder's SPIR-V files, or else its sources, in natural order: `9.spv` before `10.spv`."""

    def natural(name: str) -> list[tuple[int, str]]:
        return [(len(p) if p.isdigit() else 0, p) for p in re.split(r"0*([0-9]+)", name)]

    paths = (os.path.join(folder, name) for name in sorted(os.listdir(folder), key=natural))
    modules, sources = [], []
    for path in filter(os.path.isfile, paths):
        data = load(path, path, options.max_size).data
        if has_spirv_suffix(path) or looks_like_spirv(data):
            modules.append(path)
        elif is_source(path, data):
            sources.append(path)
    if not (modules or sources):
        raise InputError(folder, "no SPIR-V files here")
    return modules or sources


def _from_files(inputs: Sequence[Input], options: Options) -> PassRun:
    states = _shared([(source.data, partial(read, source, options)) for source in inputs])
    names = [one_line(os.path.basename(source.name)) for source in inputs]
    if len(set(names)) < len(names):
        names = [one_line(source.name) for source in inputs]
    return PassRun(one_line(inputs[0].name), one_line(inputs[-1].name), states, names[1:])


def _from_log(log: Input, options: Options) -> PassRun:
    try:
        log_entries = entries(as_written(log.data))
    except DamageError as error:
        raise InputError(log.name, error.cause, error.place) from None
    if not log_entries:
        cause = (
            "no log of spirv-opt --print-all, which goes to standard error; or give several files"
        )
        raise InputError(log.name, cause)
    names = [one_line(entry.next_pass or "(next run)") for entry in log_entries]
    modules, notes = [], []
    for number, entry in enumerate(log_entries, 1):
        code, printed = _split(entry.text)
        modules.append((code, partial(_read_entry, entry._replace(text=code), log.name, options)))
        if printed:
            who = f"step {number} ({names[number - 1]})" if entry.next_pass else "the last step"
            more = f", and {plural(len(printed) - 1, 'more line')}" if printed[1:] else ""
            notes.append(f"{who} printed: {one_line(shorten(printed[0], _MESSAGE_WIDTH))}{more}")
    name = one_line(log.name)
    run = PassRun(name, name, _shared(modules), names[:-1], notes=notes)
    whole = _without_a_damaged_end(run)
    if whole is not run or not log_entries[-1].next_pass:
        return whole
    note = f"the log ends during step {len(log_entries)}: {names[-1]} was running"
    return run._replace(running=names[-1], notes=[*notes, note])


def _split(text: str) -> tuple[str, list[str]]:
    """Splits an entry of a log into its module and the lines that were printed after it."""
    code, end, rest = text.rpartition("OpFunctionEnd\n")
    if not end or re.match(r"\s*(?:%|Op[A-Z]?|O\Z)", rest):
        return text, []
    return code + end, [line.strip() for line in rest.split("\n") if line.strip()]


def _read_entry(entry: LogEntry, name: str, options: Options) -> Document:
    grammar = load_grammar(options.grammar)
    try:
        Allowance(options.max_size).check_text(entry.text)
        parts, trailing_text, *_ = read_entry(entry, grammar)
    except DamageError as error:
        raise InputError(name, error.cause, error.place) from None
    said = warnings(name, [part.module for part in parts], grammar, ())
    return Document(name, tuple(parts), trailing_text, said)


def _shared(contents: Sequence[tuple[bytes | str, Callable[[], Document]]]) -> list[RunState]:
    states: list[RunState] = []
    for n, (content, reader) in enumerate(contents):
        states.append(states[-1] if n and content == contents[n - 1][0] else RunState(reader))
    return states


def _without_a_damaged_end(run: PassRun) -> PassRun:
    """Drops the last step if a crash cut its module short, even between two functions."""
    if len(run.states) < 2 or run.states[-1] is run.states[-2]:
        return run
    was_whole = _is_whole(run.states[-2].document)
    try:
        if _is_whole(run.states[-1].document) or not was_whole:
            return run
    except InputError as error:
        if error.cause == LOST_HEADING:
            raise
    note = f"the result of step {len(run.names)} ({run.names[-1]}) is cut short, and is left out"
    return run._replace(states=run.states[:-1], names=run.names[:-1], notes=[*run.notes, note])


def _is_whole(document: Document) -> bool:
    modules = [part.module for part in document.parts]
    return bool(modules) and all(module.functions and not module.undefined for module in modules)
