"""Names in the common space, given once so that a shifted suffix is never a change."""

import re
from collections import Counter
from collections.abc import Iterator

from spvdiff.base.text import one_line
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.spirv.module import Module
from spvdiff.spirv.names import Names

_NOT_IN_A_NAME = r"[^A-Za-z0-9_]"  # `re` compiles it only if something was renamed


def common_names(diff: ModuleDiff) -> Names:
    """One name for each id of both modules: the assembly's, or else a friendly name.

    The old module's names come first. If a thing was renamed, or its name is derived from a
    definition that changed, the name shows both sides: `%sum_to_total`, `%_arr_float_uint_4_to_8`.
    """
    return _names_and_blends(diff)[0]


def lasting_names(diff: ModuleDiff) -> dict[int, str]:
    """The names to carry into the next diff of a series. Those that show both sides end here."""
    names, blends = _names_and_blends(diff)
    kept = {id_: names[id_] for id_ in names if id_ in diff.new.ids and id_ not in blends}
    return dict(diff.new.id_spellings) | kept


def _names_and_blends(diff: ModuleDiff) -> tuple[Names, dict[int, str]]:
    blends = dict(_renames(diff))
    names = _name_all(diff, blends)
    derived = {}
    for old, new, _ in diff.changed:
        if not (old and new and old.result):
            continue
        if old.result not in blends and not _is_named(diff, old.result):
            before, after = names.suggestion(old), names.suggestion(new)
            if before and after and before != after:
                derived[old.result] = _blend(before[1], after[1])
    blends |= derived
    return _name_all(diff, blends) if derived else names, blends


def _renames(diff: ModuleDiff) -> Iterator[tuple[int, str]]:
    old, new = diff.old, diff.new
    for id_, before in old.id_spellings.items():
        after = new.id_spellings.get(id_, before)
        are_names = after != before and _is_a_name(before) and _is_a_name(after)
        # A disassembler numbers the names that it makes up, and these numbers shift.
        if are_names and _without_numbers(before) != _without_numbers(after):
            yield id_, _blend(before, after)
    for id_, before in old.names.items():
        if before and (after := new.names.get(id_, "")) not in ("", before):
            yield (
                id_,
                _blend(*(re.sub(_NOT_IN_A_NAME, "_", n).rstrip("_") for n in (before, after))),
            )


def _is_named(diff: ModuleDiff, id_: int) -> bool:
    """Whether it has a name that is not derived from its definition."""
    spellings = [side.id_spellings.get(id_, "") for side in (diff.old, diff.new)]
    is_spelled = spellings[0] == spellings[1] and _is_a_name(spellings[0])
    return is_spelled or id_ in diff.old.names or id_ in diff.new.names


def _is_a_name(spelling: str) -> bool:
    return bool(spelling) and not spelling.isdigit()


def _without_numbers(name: str) -> str:
    return re.sub(r"_?[0-9]+", "", name)


def function_names(diff: ModuleDiff) -> dict[int, str]:
    """What to call each function: its name, the new one if it has two, or its entry point's."""
    names = {f.id: f"%{f.id}" for module in (diff.old, diff.new) for f in module.functions}
    names |= stated_function_names(diff.old) | stated_function_names(diff.new)
    uses = Counter(names.values())
    return {id_: name if uses[name] == 1 else f"{name} (%{id_})" for id_, name in names.items()}


def stated_function_names(module: Module) -> dict[int, str]:
    """Each function's name, without glslang's mangled signature, as in `shade(vf4;`."""
    given = {entry.function: entry.name for entry in reversed(module.entry_points)}
    for function in module.functions:
        if name := module.names.get(function.id, "").partition("(")[0]:
            given[function.id] = name
    return {f.id: one_line(given[f.id]) for f in module.functions if given.get(f.id)}


def _name_all(diff: ModuleDiff, blends: dict[int, str]) -> Names:
    names = Names(diff.old.ids, diff.space.fresh)
    spelled = [
        (id_, name)
        for side in (diff.old, diff.new)
        for id_, name in side.id_spellings.items()
        if not name.isdigit() and id_ not in blends
    ]
    for id_, name in spelled:
        if names.is_free(name):
            names.give(id_, name)
    for id_, name in blends.items():
        names.give(id_, name)
    for id_, name in spelled:  # the old module has this name for something else
        names.give(id_, f"{name}_new")
    both = diff.old.globals + diff.new.globals
    for instruction in sorted(both, key=lambda i: (i.form.name != "OpName", i.form.has_result)):
        if instruction.result not in names and (suggestion := names.suggestion(instruction)):
            names.give(*suggestion)
    return names


def _blend(old: str, new: str) -> str:
    """One name for both, with their shared words once: `uint_4_to_8` for `uint_4` and `uint_8`."""
    before, after = old.split("_"), new.split("_")
    most = min(len(before), len(after)) - 1
    start = min(_shared_start(before, after), most)
    end = min(_shared_start(before[::-1], after[::-1]), most - start)
    return "_".join([*before[: len(before) - end], "to", *after[start:]])


def _shared_start(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(old), len(new)))
