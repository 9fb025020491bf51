"""Short cuts for what stands where it stood: a whole module's ids, or a function's instructions."""

from spvdiff.match.matching import Matching
from spvdiff.spirv.instruction import operand_ids
from spvdiff.spirv.module import Function, Module


def ids_stand_still(old: Module, new: Module) -> bool:
    """Whether pairing each id with its own number gives the smallest diff there is.

    It does if only opcodes and literals in functions differ, and none turned into what another was.
    """
    if len(old.instructions) != len(new.instructions):
        return False
    changed = {}
    for before, after in zip(old.instructions, new.instructions, strict=True):
        if before.result != after.result or before.ids != after.ids:
            return False
        if before.form.key != after.form.key:
            changed[before] = after
    before_keys, after_keys = ({i.form.key for i in side} for side in (changed, changed.values()))
    is_inside_functions = changed.keys().isdisjoint(old.globals)
    return (
        before_keys.isdisjoint(after_keys)
        and is_inside_functions
        and old.undefined == new.undefined
    )


def pair_in_place(matching: Matching, old: Function, new: Function) -> bool:
    """Pair the results of two functions place by place, if that leaves no difference at all."""
    before, after = old.instructions, new.instructions
    if len(before) != len(after) or [i.form.hash for i in before] != [i.form.hash for i in after]:
        return False
    results = dict(zip([i.result for i in before], [i.result for i in after], strict=True))
    results.pop(0, None)
    results.pop(old.id, None)
    partners = set(results.values())
    sides = (matching.old, matching.to_new, results), (matching.new, matching.to_old, partners)
    for side, paired, ids in sides:
        if not (paired.keys().isdisjoint(ids) and side.functions.keys().isdisjoint(ids)):
            return False
    if len(partners) < len(results):
        return False
    for id_ in matching.old.annotations.keys() & results.keys():
        annotated = matching.old.annotation_hash(id_, names=True)
        if annotated != matching.new.annotation_hash(results[id_], names=True):
            return False
    mark = matching.mark()
    matching.pair_all(results)
    if list(map(matching.to_new.get, operand_ids(before))) == list(operand_ids(after)):
        return True
    matching.roll_back(mark)
    return False
