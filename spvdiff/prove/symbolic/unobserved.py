"""Counting the added and altered instructions that no proof speaks for."""

from collections.abc import Set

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
    """The added and altered instructions that the proof does not cover.

    `apart` has the variables that are no results, and that may end up different.
    """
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
    """The constants that were added and that nothing uses, unless OLD has an equal one."""

    def meaning(side: Side, constant: Instruction) -> object:
        declarations = side.declarations
        return attempt(
            lambda: (declarations.type(constant.ids[0]), declarations.constant(constant.result))
        )

    old, new = ([i for i in side.module.globals if is_constant(i.form)] for side in sides)
    unused = [i for i in new if i in changes.added and not sides[1].module.uses.counts[i.result]]
    known = {meaning(sides[0], constant) for constant in old} if unused else set()
    return [constant for constant in unused if meaning(sides[1], constant) not in known]


def _starts_otherwise(sides: Sides, id_: int) -> bool:
    if id_ not in sides[0].outside.variables or not any(
        s.outside.variables[id_].ids[1:] for s in sides
    ):
        return False
    return attempt(lambda: sides[0].first_value(id_) == sides[1].first_value(id_)) is not True
