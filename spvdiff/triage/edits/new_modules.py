"""What a module that only the new side has is made of, and the examples that show all of that.

New modules share a group if they use the same operations. A report then shows enough of them to
have every kind of statement that the group has.
"""

from collections.abc import Iterable, Mapping, Set
from typing import TypeVar

from spvdiff.analysis.calls import code_of
from spvdiff.lift.local import is_computed
from spvdiff.present.statements import operators
from spvdiff.spirv.instruction import Form, forms_of, stable_hash
from spvdiff.spirv.module import Module
from spvdiff.spirv.opcodes import FUNCTION_FRAME, LOAD_AND_STORE, REARRANGEMENTS, RETURNS
from spvdiff.spirv.sections import is_constant
from spvdiff.triage.edits.kinds import Facet, Occurrence
from spvdiff.triage.edits.places import stage_name

_File = TypeVar("_File")

_MOST_OPERATIONS = 12  # a module with more is like no other, and no test of one feature
_PLUMBING = (
    FUNCTION_FRAME
    | RETURNS
    | LOAD_AND_STORE
    | REARRANGEMENTS
    | {
        "OpFunctionCall",
        "OpBranch",
        "OpBranchConditional",
        "OpUnreachable",
        "OpPhi",
        "OpVariable",
        "OpAccessChain",
        "OpCopyObject",
        "OpBitcast",
    }
)
_NO_STATEMENTS = FUNCTION_FRAME | {"OpVariable"}
_CONSTRUCTS = {"OpSelectionMerge": "if", "OpLoopMerge": "loop"}


def module_added(module: Module) -> Occurrence:
    forms = forms_of(i for function in module.functions for i in function.instructions)
    names = sorted({_name(f) for f in forms if not f.is_debug and f.name not in _PLUMBING})
    content = "many operations" if len(names) > _MOST_OPERATIONS else " ".join(names)
    stages = sorted({f"for the {stage_name(entry.model)} stage" for entry in module.entry_points})
    notes = tuple((Facet.NOTE, stage) for stage in stages)
    return Occurrence(f"module added, with {content or 'no arithmetic'}", "", circumstances=notes)


def statement_kinds(module: Module) -> set[int]:
    """A hash of each statement's operations and of how they feed each other."""
    shapes = {id_: 1 for id_, i in module.declarations.items() if is_constant(i.form)}
    kinds = set()
    for instruction in (i for function in module.functions for i in code_of(function)):
        form, result = instruction.form, instruction.result
        operands = (shapes.get(id_, 0) for id_ in instruction.arguments)
        shape = hash((stable_hash(form.operation), *operands))
        if is_computed(instruction) and module.uses.counts[result]:
            is_path = form.name == "OpAccessChain" and _is_fixed(module, instruction.ids)
            shapes[result] = 0 if is_path else shape
        elif form.name not in _NO_STATEMENTS:
            kinds.add(shape)
    return kinds


def covering(kinds: Mapping[_File, Set[int]], shown: Iterable[_File]) -> Iterable[_File]:
    """Picks further examples, most new kinds first, until every kind of statement is shown."""
    seen = {kind for file in shown for kind in kinds.get(file, ())}
    while kinds and (best := max(kinds, key=lambda file: len(kinds[file] - seen))):
        if kinds[best] <= seen:
            return
        seen |= kinds[best]
        yield best


def _is_fixed(module: Module, chain: tuple[int, ...]) -> bool:
    return all(id_ in module.declarations for id_ in chain[2:])


def _name(form: Form) -> str:
    if form.name in operators.BINARY:
        return operators.BINARY[form.name].symbol
    plain = operators.BY_KIND.get(form.operation, ("", ""))[0]
    known = _CONSTRUCTS | operators.FUNCTIONS | operators.JUMPS | operators.UNARY_SYMBOLS
    return plain or known.get(form.name) or operators.function_name(form.operation)
