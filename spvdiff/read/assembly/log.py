"""The log of `spirv-opt --print-all`: the module before each pass, and after the last."""

import re
from collections import Counter
from typing import NamedTuple

from spvdiff.read.assembly.file import first_module, read_excerpt
from spvdiff.read.damage import DamageError
from spvdiff.read.surrounding_text import Contents, text_lines
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.module import Part

LOST_HEADING = "the heading above this module is missing or damaged"
_HEADING = r"\n; IR (?:before pass (?P<name>[^\n]*+)|after last pass *+)(?:\n|\Z)"


class LogEntry(NamedTuple):
    next_pass: str | None  # None after the last
    text: str  # the module, and then whatever that pass printed
    lines_before: int


def entries(text: str) -> list[LogEntry]:
    """Find the entries of a log. Text that is not a log has none."""
    lined = "\n" + text
    headings = list(re.finditer(_HEADING, lined))
    logged = []
    counted = lines = 0
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        lines += lined.count("\n", counted, heading.end())
        counted = heading.end()
        body = lined[heading.end() : following.start() + 1 if following else None]
        logged.append(LogEntry(heading["name"] and heading["name"].strip(), body, lines - 1))
    return logged


def read_entry(entry: LogEntry, grammar: Grammar) -> Contents:
    start = first_module(entry.text)
    if start is None:
        raise DamageError("cut short: no module follows the heading", line=entry.lines_before)
    contents = read_excerpt(entry.text, start, entry.lines_before, grammar)
    for part in contents.parts[1:]:
        line = part.module.instructions[0].line if part.module.instructions else entry.lines_before
        raise DamageError(LOST_HEADING, line=line)
    return contents


def read_log(text: str, logged: list[LogEntry], grammar: Grammar) -> Contents:
    """Read the modules of a log, and name each after the pass that made it."""
    parts: list[Part] = []
    around = text_lines(text.split("\n", logged[0].lines_before)[: logged[0].lines_before - 1])
    runs: Counter[str] = Counter()
    name = "input"
    for entry in logged:
        (first,), trailing, *_ = read_entry(entry, grammar)
        runs[name] += 1
        label = f"{name} #{runs[name]}" if runs[name] > 1 else name
        parts.append(Part(around + first.text, first.module, label))
        around, name = trailing, f"after {entry.next_pass}" if entry.next_pass else "input"
    return Contents(parts, around)
