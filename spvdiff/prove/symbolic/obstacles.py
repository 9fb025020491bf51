"""Changes that no proof of the code can make up for, since they change what the code means."""

from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.prove.bindings import bindings_of
from spvdiff.prove.symbolic.changes import Changes
from spvdiff.prove.symbolic.side import Sides
from spvdiff.spirv.instruction import forms_of
from spvdiff.spirv.module import Module

_ALIASING = ("Restrict", "Aliased", "RestrictPointer", "AliasedPointer")


def obstacle_in_modules(diff: ModuleDiff, changes: Changes) -> str | None:
    modules = diff.old, diff.new
    if any(m.undefined or not m.has_memory_model or m.unfinished for m in modules):
        return "a module is not whole"
    if changes.is_continued or any(map(_has_unknown_words, modules)):
        return "a module has an instruction that is not known"
    if diff.broken_rules:
        return "only one module breaks a rule of layout"
    if "RelaxedPrecision" in changes.qualifiers:
        return "a precision has changed"
    return None if changes.qualifiers.isdisjoint(_ALIASING) else "what may alias has changed"


def _has_unknown_words(module: Module) -> bool:
    """Whether a module has words or declarations that the grammar does not explain.

    Such a word may be any id. And an unknown declaration may mean anything for all code.
    """
    return any(form.raw_words for form in forms_of(module.instructions)) or any(
        form.unknown and not form.is_debug for form in forms_of(module.globals)
    )


def obstacle_in_entry_points(sides: Sides) -> str | None:
    old, new = (side.outside.stage() for side in sides)
    if what := next((key for key in old | new if old.get(key) != new.get(key)), None):
        return f"{what} has changed"
    old, new = (s.outside.meaning([b.variable for b in bindings_of(s.program)]) for s in sides)
    if any(new.get(place, facts) != facts for place, facts in old.items()):
        return "the type or a qualifier of a resource, an input or an output has changed"
    return None
