"""Ids that a whole module newly uses without defining them, so that no driver can load it."""

from collections.abc import Iterator

from spvdiff.base.text import plural
from spvdiff.interface.facts import named
from spvdiff.interface.impact import Effect, change
from spvdiff.results.interface import InterfaceChange
from spvdiff.spirv.glsl import brief
from spvdiff.spirv.instruction import operand_ids
from spvdiff.spirv.module import Module


def undefined_changes(old: Module, new: Module) -> Iterator[InterfaceChange]:
    """Report the newly undefined ids as one breaking change. Both modules share one id space.

    A snippet, which has no memory model, is expected to use ids that it does not define.
    """
    before = set(old.undefined.values())
    missing = {id_ for id_, name in new.undefined.items() if name not in before}
    missing -= old.undefined.keys()
    if not missing or not new.has_memory_model:
        return
    used = operand_ids(i for i in new.instructions if not i.form.is_debug)
    if ids := [id_ for id_ in dict.fromkeys(used) if id_ in missing]:
        name = new.undefined[ids[0]]
        others = f" and {plural(len(ids) - 1, 'other id')}" if ids[1:] else ""
        text = f"the module now uses %{brief(name)}{others}, which it does not define"
        yield change("linkage", text, Effect(True, "it cannot be loaded"), None, named(name))
