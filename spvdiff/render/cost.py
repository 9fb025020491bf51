"""What every format says of a cost: rows of counts, and a few remarks."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from spvdiff.base.text import one_line, plural
from spvdiff.results.cost import Cost, Counts, TreeCost, tree_cost

if TYPE_CHECKING:
    from spvdiff.results.report import Report

CAVEAT = "static counts without debug information, not GPU time"
_MOST_OPCODES = 8
_MOST_FILES = 5

Json = dict[str, Any]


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
    rows = [(name, f"{a:,}", f"{b:,}", signed(b - a)) for name, a, b in counts]
    moved = [f"{one_line(name)} {signed(change)}" for name, change in cost.moved]
    rest = [f"{len(moved) - _MOST_OPCODES:,} more"] * (len(moved) > _MOST_OPCODES)
    return CostTable(rows, [("opcodes", ", ".join(moved[:_MOST_OPCODES] + rest))] * bool(moved))


def of_report(report: "Report") -> TreeCost:
    return tree_cost((file.path, file.cost) for file in report.files)


def tree_table(cost: TreeCost) -> CostTable:
    rows, remarks = table(cost.total)
    grew, shrank = len(cost.grew), len(cost.shrank)
    remarks.append(("files", f"{cost.files:,} counted, {grew:,} grew, {shrank:,} shrank"))
    for title, files in (("grew most", cost.grew), ("shrank most", cost.shrank)):
        remarks += ((title, f"{path} {_growth(each)}") for path, each in files[:_MOST_FILES])
    return CostTable(rows, remarks)


def lines(found: CostTable) -> Iterator[str]:
    yield f"cost: {CAVEAT}"
    rows = [("", "old", "new", ""), *found.rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *numbers in rows:
        yield "  ".join(["", name.ljust(first), *map(str.rjust, numbers, widths)]).rstrip()
    yield from (f"  {title}: {text}" for title, text in found.remarks)


def signed(change: int) -> str:
    return f"{change:+,}" if change else ""


def _growth(cost: Cost) -> str:
    instructions, words = cost.growth
    change, noun = (instructions, "instruction") if instructions else (words, "word")
    return f"({'+' * (change > 0)}{'-' * (change < 0)}{plural(abs(change), noun)})"


def as_json(cost: Cost) -> Json:
    return {"old": _counts(cost.old), "new": _counts(cost.new)}


def tree_json(cost: TreeCost) -> Json:
    paths = {"grew": [path for path, _ in cost.grew], "shrank": [path for path, _ in cost.shrank]}
    return as_json(cost.total) | paths


def _counts(counts: Counts) -> Json:
    return {
        "instructions": counts.instructions,
        "words": counts.words,
        "classes": dict(sorted(counts.classes.items())),
        "opcodes": {one_line(name): n for name, n in sorted(counts.opcodes.items())},
    }
