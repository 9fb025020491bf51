"""Narrowing a diff to the functions that `--function` names."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.rows import Row


def select_functions(diff: ModuleDiff, names: Mapping[int, str], globs: Sequence[str]) -> set[int]:
    """The functions that the globs match, by either side's name or by id."""
    selected = set()
    for id_, name in names.items():
        stated = [side.names.get(id_, name) for side in (diff.old, diff.new)]
        aliases = {name, f"%{id_}", *stated, *(text.partition("(")[0] for text in stated)}
        if any(fnmatchcase(alias, glob) for alias in aliases for glob in globs):
            selected.add(id_)
    return selected


def rows_outside(diff: ModuleDiff, selected: set[int]) -> set[Row]:
    functions = diff.old.functions + diff.new.functions
    inside = {i for f in functions if f.id in selected for i in f.instructions}
    return {row for row in diff.rows if inside.isdisjoint(row.sides)}
