"""What every format says of a cost: rows of counts, and a few remarks."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from spvdiff.base.text import one_line, plural
from spvdiff.results.cost import Cost, TreeCost, tree_cost

if TYPE_CHECKING:
    from spvdiff.results.report import Report

CAVEAT = "static counts without debug information, not GPU time"
_MOST_OPCODES = 8
_MOST_FILES = 5


class CostTable(NamedTuple):
    rows: list[tuple[str, str, str, str]]  # what is counted; old, new and the change
    remarks: list[tuple[str, str]]  # each with a title of ours; the rest may come from an input


def table(cost: Cost) -> CostTable:
    old, new = cost
    classes = sorted(old.classes | new.classes, key=lambda c: (c == "declaration", c))
    counts = [
        ("words", old.words, new.words),
        ("instructions", old.instructions, new.instructions),
        *((name, old.classes[name], new.classes[name]) for name in classes),
    ]
    rows = [(name, f"{a:,}", f"{b:,}", _signed(b - a)) for name, a, b in counts]
    moved = [f"{one_line(name)} {_signed(change)}" for name, change in cost.moved]
    if len(moved) > _MOST_OPCODES:
        moved = [*moved[:_MOST_OPCODES], f"{len(moved) - _MOST_OPCODES:,} more"]
    return CostTable(rows, [("opcodes", ", ".join(moved))] if moved else [])


def of_report(report: "Report") -> TreeCost:
    return tree_cost((file.path, file.cost) for file in report.files)


def report_table(report: "Report") -> CostTable:
    cost = of_report(report)
    rows, remarks = table(cost.total)
    grew, shrank = len(cost.grew), len(cost.shrank)
    remarks.append(("files", f"{cost.files:,} counted, {grew:,} grew, {shrank:,} shrank"))
    for title, files in (("grew most", cost.grew), ("shrank most", cost.shrank)):
        remarks += ((title, f"{path} {_growth(each)}") for path, each in files[:_MOST_FILES])
    return CostTable(rows, remarks)


def lines(counts: CostTable) -> Iterator[str]:
    yield f"cost: {CAVEAT}"
    rows = [("", "old", "new", ""), *counts.rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *numbers in rows:
        yield "  ".join(["", name.ljust(first), *map(str.rjust, numbers, widths)]).rstrip()
    yield from (f"  {title}: {text}" for title, text in counts.remarks)


def _signed(change: int) -> str:
    return f"{change:+,}" if change else ""


def _growth(cost: Cost) -> str:
    instructions, words = cost.growth
    change, noun = (instructions, "instruction") if instructions else (words, "word")
    sign = "-" if change < 0 else "+"
    return f"({sign}{plural(abs(change), noun)})"
