"""Which changed rows a proof covers, so that a reviewer need not read them.

A proof says nothing about names, capabilities, the interface or debug information, nor about a new
declaration that nothing uses. Those rows remain edits.
"""

from spvdiff.base.graphs import preorder
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.rows import Row
from spvdiff.spirv.annotations import is_annotation, used_ids
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module
from spvdiff.spirv.opcodes import VARIABLES
from spvdiff.spirv.sections import is_value, matters_only_where_used


def proved_rows(diff: ModuleDiff) -> set[Row]:
    """The changed rows for which a proof of both modules speaks."""
    code = [_code(module) for module in (diff.old, diff.new)]
    used = {id_ for i in diff.new.instructions if not _describes(i) for id_ in i.ids}
    unused = {i for id_, i in diff.new.declarations.items() if id_ not in used}
    misplaced = {i for broken in diff.broken_rules for i in broken.instructions}
    proved = (code[0] | code[1]) - unused - misplaced
    # A qualifier such as `NonUniform` is covered only if it comes or goes with its instruction.
    lone = {i.result for i in code[0]} ^ {i.result for i in code[1]}
    lone -= (diff.old.definitions.keys() & diff.new.definitions.keys()) | {0}

    def is_proved(instruction: Instruction) -> bool:
        if is_annotation(instruction.form) and "LinkageAttributes" not in instruction.literals:
            return not lone.isdisjoint(instruction.ids[:1])
        return instruction in proved

    return {r for r in diff.changed if r not in diff.debug and all(map(is_proved, r.sides))}


def _describes(instruction: Instruction) -> bool:
    return instruction.form.is_debug or is_annotation(instruction.form)


def _code(module: Module) -> set[Instruction]:
    """The functions, and the declarations that nothing outside the module can see."""
    declarations = module.declarations
    private = {i for i in module.globals if _is_private(i)}
    public = (i for i in module.globals if i not in private and not _describes(i))
    roots = [id_ for i in public if i.form.name != "OpEntryPoint" for id_ in used_ids(i)]
    seen = set(preorder(roots, lambda id_: declarations[id_].ids if id_ in declarations else ()))
    hidden = {i for i in private if i.result not in seen}
    return hidden.union(*(function.instructions for function in module.functions))


def _is_private(instruction: Instruction) -> bool:
    form = instruction.form
    if form.name in VARIABLES:
        return "Private" in instruction.literals
    return is_value(form) or matters_only_where_used(form)
