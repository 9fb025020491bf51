"""The functions of a diff: what happened to each, its graph, and which `--function` selects."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from spvdiff.analysis.cfg import Exits, control_flow
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.rows import Row
from spvdiff.present.listing import Listing
from spvdiff.present.naming import stated_function_names
from spvdiff.results.diff import BlockNode, FunctionChange, Status
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Function
from spvdiff.spirv.names import Names


def function_changes(
    diff: ModuleDiff, listing: Listing, module: str | None, drawn: list[Row]
) -> Iterator[tuple[int, FunctionChange]]:
    """The functions that differ, each with its id. One with any `drawn` row gets its graph."""
    changed = {side for old, new, _ in diff.changed for side in (old, new) if side}
    if not changed:
        return
    shown = {side for row in drawn for side in row.sides}
    old, new = ({f.id: f for f in side.functions} for side in (diff.old, diff.new))
    old_names, new_names = stated_function_names(diff.old), stated_function_names(diff.new)
    named = Counter(
        i.ids[0] for i in changed if i.form.name in ("OpName", "OpEntryPoint") and i.ids
    )
    for id_ in old | new:
        before, after = old.get(id_), new.get(id_)
        bodies = before.instructions if before else [], after.instructions if after else []
        removed, added = len(changed.intersection(bodies[0])), len(changed.intersection(bodies[1]))
        old_name = old_names.get(id_)
        renamed = named[id_] > 1 and new_names.get(id_, old_name) != old_name
        if before and after and not (removed or added or renamed):
            continue
        is_drawn = bool(shown) and not shown.isdisjoint(bodies[0] + bodies[1])
        total = len(bodies[0]) + len(bodies[1])
        change = FunctionChange(
            name=listing.function_names[id_],
            old_name=old_name if renamed else None,
            status="changed" if before and after else "removed" if before else "added",
            removed=removed,
            added=added,
            similarity=1 - (removed + added) / total if before and after else 0.0,
            module=module,
            graph=tuple(_graph(before, after, shown, listing.names)) if is_drawn else (),
        )
        if change.old_name:
            change.status = "renamed"
        yield id_, change


def select_functions(diff: ModuleDiff, names: Mapping[int, str], globs: Sequence[str]) -> set[int]:
    """The functions that the globs match, by either side's name or by id."""
    selected = set()
    for id_, name in names.items():
        stated = [side.names.get(id_, name) for side in (diff.old, diff.new)]
        aliases = {name, f"%{id_}", *stated, *(text.partition("(")[0] for text in stated)}
        if any(fnmatchcase(alias, glob) for alias in aliases for glob in globs):
            selected.add(id_)
    return selected


def _graph(
    old: Function | None, new: Function | None, changed: set[Instruction], names: Names
) -> Iterator[BlockNode]:
    before, after = (control_flow(function) if function else {} for function in (old, new))
    touched = {
        block.label
        for function in filter(None, (old, new))
        for block in function.blocks
        if not changed.isdisjoint(block.instructions)
    }
    for label in after | before:
        status = _status(label in before, label in after)
        was, now = (graph.get(label, Exits([], [])).successors for graph in (before, after))
        yield BlockNode(
            names.spelled[label],
            "changed" if status == "same" and label in touched else status,
            tuple(
                (names.spelled[to], _status(to in was, to in now))
                for to in dict.fromkeys(now + was)
            ),
        )


def _status(in_old: bool, in_new: bool) -> Status:
    return "same" if in_old and in_new else "removed" if in_old else "added"


def rows_outside(diff: ModuleDiff, selected: set[int]) -> set[Row]:
    functions = diff.old.functions + diff.new.functions
    inside = {i for f in functions if f.id in selected for i in f.instructions}
    return {row for row in diff.rows if inside.isdisjoint(row.sides)}
