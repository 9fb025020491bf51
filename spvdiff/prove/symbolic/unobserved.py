"""Counting the added and altered instructions that no proof speaks for."""

from collections.abc import Set
from functools import partial

from spvdiff.prove.machine import attempt
from spvdiff.prove.symbolic.changes import Changes
from spvdiff.prove.symbolic.side import Side, Sides
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.sections import is_constant

# They compute nothing, so they are covered if any code of their function is.
_FRAMING = {"OpFunction", "OpFunctionParameter", "OpFunctionEnd", "OpLabel", "OpBranch", "OpReturn"}
_FRAMING |= {"OpSelectionMerge", "OpLoopMerge", "OpUnreachable", "OpNop"}


def unobserved(
    sides: Sides, changes: Changes, covered: Set[Instruction], apart: Set[int]
) -> list[Instruction]:
    """`apart` has the variables that are no results, and that may end up different."""
    module = sides[1].module
    found: list[Instruction] = []
    for function in module.functions if not covered >= changes.wanted else ():
        code = function.instructions
        is_run = not covered.isdisjoint(code)
        for i in filter(changes.wanted.__contains__, code):
            is_framing = i.form.name in _FRAMING or (i.form.name == "OpVariable" and not i.ids[1:])
            if i not in covered and not (is_run and is_framing):
                found.append(i)
    found += (
        v
        for id_, v in sides[1].outside.variables.items()
        if id_ in changes.altered and _starts_otherwise(sides, id_)
    )
    return found + _unused_constants(sides, changes) or [
        module.definitions[id_] for id_ in sorted(apart)
    ]


def _unused_constants(sides: Sides, changes: Changes) -> list[Instruction]:
    """Those that were added, but for any that stands for an equal one that was removed."""

    def unused(side: Side, among: Set[Instruction]) -> dict[Instruction, object]:
        constants = (i for i in side.module.globals if i in among and is_constant(i.form))
        found = (i for i in constants if not side.module.uses.counts[i.result])
        return {i: attempt(partial(side.declarations.constant, i.result)) for i in found}

    added = unused(sides[1], changes.added)
    removed = set(unused(sides[0], changes.removed).values()) if added else ()
    return [instruction for instruction, value in added.items() if value not in removed]


def _starts_otherwise(sides: Sides, id_: int) -> bool:
    if id_ not in sides[0].outside.variables or not any(
        s.outside.variables[id_].ids[1:] for s in sides
    ):
        return False
    return attempt(lambda: sides[0].first_value(id_) == sides[1].first_value(id_)) is not True
