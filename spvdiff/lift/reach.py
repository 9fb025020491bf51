"""Choosing what to lift, so that the cost follows the change and not the module."""

from bisect import bisect
from collections.abc import Iterator

from spvdiff.base.graphs import preorder
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.rows import Row
from spvdiff.lift.inlining import PATH_OPCODES
from spvdiff.lift.leaves import Symbols
from spvdiff.spirv.annotations import is_annotation
from spvdiff.spirv.instruction import Instruction, operand_ids
from spvdiff.spirv.module import Module
from spvdiff.spirv.opcodes import VARIABLES

_LIFTED_WHOLE = 3_000  # instructions in a function
_ROWS_A_STATEMENT = 64  # more than nearly any statement stands for
_STORES_A_STATEMENT = 4  # to each component of a vector
_EXTRA_STATEMENTS = 2


def within_reach(
    diff: ModuleDiff, symbols: Symbols, changed: set[Instruction], context: int | None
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
    # These change the statements that use them, though no instruction there changes.
    strings = {i.result for i in changed if i.form.name == "OpString"}
    if altered := strings.union(filter(symbols.are_unlike, annotated)):
        users = (i for m in modules for i in m.instructions if not altered.isdisjoint(i.ids))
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
            near = near or _near(diff, touched, context + _EXTRA_STATEMENTS)
            yield id_, near


def _near(diff: ModuleDiff, touched: set[Instruction], statements: int) -> set[Instruction]:
    """The instructions of the rows around a change, with the paths and variables that they use."""
    near = {i for row in _rows_around(diff.rows, touched, statements) for i in row.sides}
    for module in (diff.old, diff.new):
        near.update(_paths_and_variables(module, operand_ids(near)))
    return near


def _paths_and_variables(module: Module, ids: list[int]) -> list[Instruction]:
    def path_operands(id_: int) -> tuple[int, ...]:
        definition = module.definitions.get(id_)
        return definition.ids if definition and definition.form.name in PATH_OPCODES else ()

    used = filter(None, map(module.definitions.get, preorder(ids, path_operands)))
    return [i for i in used if i.form.name in PATH_OPCODES or i.form.name in VARIABLES]


def _rows_around(rows: list[Row], touched: set[Instruction], statements: int) -> Iterator[Row]:
    """The rows around a change, enough for this many statements on either side.

    A store ends a statement, unless it fills an argument.
    """
    changes, stores, arguments = [], {}, set[int]()
    for n, (old, new, _) in enumerate(rows):
        if old in touched or new in touched:
            changes.append(n)
        elif old and old.form.name == "OpStore":
            stores[n] = old.ids[:1]
        if old and old.form.name == "OpFunctionCall":
            arguments.update(old.ids)
    ends = [0, *(n + 1 for n, target in stores.items() if arguments.isdisjoint(target)), len(rows)]
    most_rows, most_ends = statements * _ROWS_A_STATEMENT, statements * _STORES_A_STATEMENT
    done = 0
    for n in changes:
        at = bisect(ends, n)
        start = max(n - most_rows, ends[max(at - most_ends, 0)], done)
        done = min(n + most_rows, ends[min(at + most_ends, len(ends)) - 1])
        yield from rows[start:done]
