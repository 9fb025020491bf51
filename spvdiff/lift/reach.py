"""Choosing what to lift, so that the cost follows the change and not the module."""

from collections.abc import Iterator

from spvdiff.base.graphs import preorder
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.lift.inlining import PATH_OPCODES
from spvdiff.spirv.annotations import is_annotation
from spvdiff.spirv.instruction import VARIABLES, Instruction

_LIFTED_WHOLE = 3_000  # instructions in a function
_ROWS_A_STATEMENT = 64  # more than nearly any statement stands for
_SPARE_STATEMENTS = 2


def within_reach(
    diff: ModuleDiff, changed: set[Instruction], context: int | None
) -> Iterator[tuple[int, set[Instruction] | None]]:
    """Each function to lift, with the instructions to lift of it; None for all of them.

    With no `context`, that is every function, whole.
    """
    code = {i for i in changed if not i.form.is_debug}
    annotated = {i.ids[0] for i in changed if i.ids and is_annotation(i.form)}
    modules = diff.old, diff.new
    touched = code | {
        m.definitions[id_] for m in modules for id_ in annotated & m.definitions.keys()
    }
    if strings := {i.result for i in changed if i.form.name == "OpString"}:  # spelled where used
        users = (i for m in modules for i in m.instructions if not strings.isdisjoint(i.ids))
        touched.update(i for i in users if not i.form.is_debug)
    sizes: dict[int, int] = {}
    for function in (*diff.old.functions, *diff.new.functions):
        if context is None or not touched.isdisjoint(function.instructions):
            sizes[function.id] = max(sizes.get(function.id, 0), len(function.instructions))
    near = None
    for id_, size in sizes.items():
        if context is None or size <= _LIFTED_WHOLE:
            yield id_, None
        else:
            near = near or _near(diff, touched, (context + _SPARE_STATEMENTS) * _ROWS_A_STATEMENT)
            yield id_, near


def _near(diff: ModuleDiff, touched: set[Instruction], reach: int) -> set[Instruction]:
    """The instructions of the rows around a change, with the paths and variables that they use."""
    near: set[Instruction] = set()
    done = 0
    for n, (old, new, _) in enumerate(diff.rows):
        if old in touched or new in touched:
            near.update(i for row in diff.rows[max(n - reach, done) : n + reach] for i in row.sides)
            done = n + reach
    for module in (diff.old, diff.new):

        def paths(
            id_: int, definitions: dict[int, Instruction] = module.definitions
        ) -> tuple[int, ...]:
            found = definitions.get(id_)
            return found.ids if found and found.form.name in PATH_OPCODES else ()

        used = preorder([id_ for instruction in near for id_ in instruction.ids], paths)
        found = filter(None, map(module.definitions.get, used))
        near.update([i for i in found if i.form.name in PATH_OPCODES or i.form.name in VARIABLES])
    return near
