"""Short cuts for what stands where it stood: a whole module's ids, or a function's instructions."""

from spvdiff.match.matching import Matching
from spvdiff.spirv.instruction import Instruction, operand_ids
from spvdiff.spirv.module import Function, Module

_OPERATORS = ("Arithmetic", "Bit", "Relational_and_Logical")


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
    is_inside_functions = changed.keys().isdisjoint(old.globals)
    return is_inside_functions and _none_moved(changed) and old.undefined == new.undefined


def _none_moved(changed: dict[Instruction, Instruction]) -> bool:
    """Whether no instruction turned into what another was."""
    return {i.form.key for i in changed}.isdisjoint(i.form.key for i in changed.values())


def pair_in_place(matching: Matching, old: Function, new: Function) -> bool:
    """Pair the results of two functions place by place, if at most their operators differ."""
    before, after = old.instructions, new.instructions
    if len(before) != len(after):
        return False
    changed, results = {}, {}
    for a, b in zip(before, after, strict=True):
        results[a.result] = b.result
        if a.form is not b.form and a.form.hash != b.form.hash:
            changed[a] = b
    if changed and not (all(map(_are_operators, changed.items())) and _none_moved(changed)):
        return False
    results.pop(0, None)
    results.pop(old.id, None)
    partners = set(results.values())
    if not (
        len(partners) == len(results)
        and matching.to_new.keys().isdisjoint(results)
        and matching.to_old.keys().isdisjoint(partners)
        and matching.old.functions.keys().isdisjoint(results)
        and matching.new.functions.keys().isdisjoint(partners)
    ):
        return False
    for id_ in matching.old.annotations.keys() & results.keys():
        annotated = matching.old.annotation_hash(id_, names=True)
        if annotated != matching.new.annotation_hash(results[id_], names=True):
            return False
    mark = matching.mark()
    matching.pair_all(results)
    if list(map(matching.to_new.get, operand_ids(before))) == operand_ids(after):
        return True
    matching.roll_back(mark)
    return False


def _are_operators(pair: tuple[Instruction, Instruction]) -> bool:
    old, new = pair
    are_alike = old.form.category == new.form.category and len(old.ids) == len(new.ids)
    return are_alike and old.form.category in _OPERATORS
