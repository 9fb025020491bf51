"""Ids with no definition in sight: missing ones, and those of opcodes newer than the grammar."""

from collections.abc import Hashable, Iterator
from itertools import islice

from spvdiff.base.text import plural
from spvdiff.interface.facts import named
from spvdiff.interface.impact import Assessment, change
from spvdiff.results.interface import InterfaceChange
from spvdiff.spirv.glsl import brief
from spvdiff.spirv.instruction import UNKNOWN_CATEGORY, Form, operand_ids
from spvdiff.spirv.module import Module

_MOST_TRIED = 64  # old types, for a new one that the matcher has not paired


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
        yield change("linkage", text, Assessment(True, "it cannot be loaded"), None, named(name))


def unknown_types(old: Module, new: Module) -> tuple[dict[int, Hashable], dict[int, Hashable]]:
    """For each side, a key for each type that an opcode newer than the grammar declares.

    Any of its words may be a number or an id. Two types get one key if each word is the same as a
    number or as an id.
    """

    def may_be_equal(first: Form, second: Form) -> bool:
        words = zip(first.raw_words[1:], second.raw_words[1:], strict=False)
        return first.name == second.name and all(
            a == b or old.id_in(a) == new.id_in(b) != 0 for a, b in words
        )

    before, after = _declared_in_raw_words(old), _declared_in_raw_words(new)
    old_keys: dict[int, Hashable] = {id_: _key("old", form) for id_, form in before.items()}
    new_keys: dict[int, Hashable] = {}
    for id_, form in after.items():
        tried = [id_] if id_ in before else islice(before, _MOST_TRIED)
        equal = (old_keys[was] for was in tried if may_be_equal(before[was], form))
        new_keys[id_] = next(equal, _key("new", form))
    return old_keys, new_keys


def _key(side: str, form: Form) -> Hashable:
    return side, form.name, form.raw_words[1:]


def _declared_in_raw_words(module: Module) -> dict[int, Form]:
    """The unknown declarations whose first word is an id that nothing else defines."""
    forms = (i.form for i in module.globals if i.form.category == UNKNOWN_CATEGORY)
    first = {module.id_in(form.raw_words[0]): form for form in forms if form.raw_words}
    return {id_: form for id_, form in first.items() if id_ in module.only_used}
