"""Short cuts for what stands where it stood: a whole module's ids, or a function's instructions."""

from typing import TYPE_CHECKING

from spvdiff.spirv.instruction import Instruction, operand_ids
from spvdiff.spirv.module import Function, Module

if TYPE_CHECKING:
    from spvdiff.match.matching import Matching

_OPERATORS = ("Arithmetic", "Bit", "Relational_and_Logical")


def ids_in_place(old: Module, new: Module) -> dict[int, int] | None:
    """A map from each new id to the old one in its place, if that gives the smallest diff there is.

    It does if only opcodes and literals in functions differ, and none turned into what another was.
    Declarations that mention no id, such as capabilities, may differ in any way.
    """
    code = [len(module.instructions) - len(module.globals) for module in (old, new)]
    if code[0] != code[1]:
        return None
    before, after = _with_ids(old), _with_ids(new)
    if len(before) != len(after) or old.undefined != new.undefined:
        return None
    changed, is_renumbered = {}, False
    for a, b in zip(before, after, strict=True):
        if a.form is not b.form and a.form.key != b.form.key:
            if len(a.ids) != len(b.ids) or bool(a.result) != bool(b.result):
                return None
            changed[a] = b
        if a.ids != b.ids or a.result != b.result:
            is_renumbered = True
    if not changed.keys().isdisjoint(old.globals) or not _none_moved(changed):
        return None
    if not is_renumbered:
        return {id_: id_ for id_ in old.ids}
    to_old = {b.result: a.result for a, b in zip(before, after, strict=True) if b.result}
    to_old |= {id_: id_ for id_ in new.only_used}
    is_one_to_one = len(set(to_old.values())) == len(to_old) == len(old.ids)
    has_same_operands = list(map(to_old.get, operand_ids(after))) == operand_ids(before)
    return to_old if is_one_to_one and has_same_operands else None


def _with_ids(module: Module) -> list[Instruction]:
    """Its instructions, without the declarations that mention no id."""
    instructions = [i for i in module.globals if i.result or i.ids]
    for function in module.functions:
        instructions += function.instructions
    return instructions


def _none_moved(changed: dict[Instruction, Instruction]) -> bool:
    """Whether no instruction turned into what another was."""
    return {i.form.key for i in changed}.isdisjoint(i.form.key for i in changed.values())


def pair_in_place(matching: "Matching", old: Function, new: Function) -> bool:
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
