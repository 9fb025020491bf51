"""Names in the common space, given once so that a shifted suffix is never a change."""

from collections import Counter

from spvdiff.base.text import one_line
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.spirv.module import Module
from spvdiff.spirv.names import Names


def common_names(diff: ModuleDiff) -> Names:
    """Friendly names, the old module's first.

    A name that is derived from a definition would lie about one side if the definition changed, so
    it tells both: `%_arr_float_uint_4_to_8`.
    """
    names = _name_all(diff, {})
    blends = {}
    for old, new, _ in diff.changed:
        if old and new and old.result:
            before, after = names.suggestion(old), names.suggestion(new)
            if before and after and before != after:
                blends[old.result] = _blend(before[1], after[1])
    return _name_all(diff, blends) if blends else names


def function_names(diff: ModuleDiff) -> dict[int, str]:
    """What to call each function: its name, the new one if it has two, or its entry point's."""
    names = {f.id: f"%{f.id}" for module in (diff.old, diff.new) for f in module.functions}
    names |= stated_function_names(diff.old) | stated_function_names(diff.new)
    uses = Counter(names.values())
    return {id_: name if uses[name] == 1 else f"{name} (%{id_})" for id_, name in names.items()}


def stated_function_names(module: Module) -> dict[int, str]:
    """glslang's names end in a mangled signature, `shade(vf4;`, which is left off."""
    given = {entry.function: entry.name for entry in reversed(module.entry_points)}
    for function in module.functions:
        if name := module.names.get(function.id, "").partition("(")[0]:
            given[function.id] = name
    return {f.id: one_line(given[f.id]) for f in module.functions if given.get(f.id)}


def _name_all(diff: ModuleDiff, blends: dict[int, str]) -> Names:
    names = Names(diff.old.ids | diff.space.fresh.keys())
    both = diff.old.globals + diff.new.globals
    for instruction in sorted(both, key=lambda i: (i.form.name != "OpName", i.form.has_result)):
        if instruction.result not in names and (suggestion := names.suggestion(instruction)):
            id_, name = suggestion
            names.give(id_, blends.get(instruction.result, name))
    return names


def _blend(old: str, new: str) -> str:
    before, after = old.split("_"), new.split("_")
    most = min(len(before), len(after)) - 1
    start = min(_shared_start(before, after), most)
    end = min(_shared_start(before[::-1], after[::-1]), most - start)
    return "_".join([*before[: len(before) - end], "to", *after[start:]])


def _shared_start(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(old), len(new)))
