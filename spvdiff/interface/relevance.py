"""A quick look at the changed instructions, for whether they can affect the interface at all."""

from collections.abc import Hashable

from spvdiff.compare.module_diff import ModuleDiff, both_state_differently
from spvdiff.compare.rows import Row
from spvdiff.results.verdict import Verdict
from spvdiff.spirv.instruction import VARIABLES, Form, Instruction, forms_of, operand_ids
from spvdiff.spirv.module import Function, Module
from spvdiff.spirv.sections import is_constant, is_type
from spvdiff.spirv.types import ARRAYS, POINTER, STRUCT

_TELLING = ("Dref", "OpSampledImage", "OpUntyped", "OpBufferPointer")
_NEED_FEATURES = (
    *("OpAtomic", "OpGroupNonUniform", "OpReadClockKHR", "OpFmaKHR"),
    *("OpBitCount", "OpBitReverse", "OpBitField"),
    *("OpArrayLength", "OpUntypedArrayLengthKHR", "OpConstantSizeOfEXT", "OpCooperativeVector"),
    *("OpImageTexelPointer", "OpUntypedImageTexelPointerEXT", "OpExtInstWithForwardRefsKHR"),
    *("OpImageSampleWeightedQCOM", "OpImageBoxFilterQCOM", "OpImageBlockMatch"),
    "OpCooperativeMatrixMulAdd",
)
# The operands of these count against a limit, as do some of those above.
_HAVE_LIMITS = (
    *("OpEmit", "OpEndStreamPrimitive", "OpHitObjectSetShaderBindingTableRecordIndexEXT"),
    *("OpCopyMemorySized", "InterpolateAtOffset", "OpTensorReadARM", "OpTensorWriteARM"),
)
_BARRIERS = ("OpControlBarrier", "OpMemoryBarrier")
_COMPUTE = {"GLCompute", "Kernel"}  # stages in which a barrier of any scope needs nothing
# A device supports these types only in some stages, and only in some operations.
_OPTIONAL_TYPES = frozenset(
    """OpTypeCooperativeMatrixKHR OpTypeCooperativeMatrixNV OpTypeVectorIdEXT
    OpTypeTensorARM""".split()  # noqa: SIM905
)
# With one of these types, even a load can ask more of the device.
_DEMANDING_TYPES = frozenset(("OpTypeUntypedPointerKHR", "OpTypeNodePayloadArrayAMDX"))
_OF_ADDRESSES = ("OpIAdd", "OpISub", "OpIMul", "OpShiftLeftLogical")
_DECLARED_AGAIN = (*ARRAYS, POINTER, STRUCT)  # types that may be equal though their ids differ
_OF_DATA = ("Uniform", "StorageBuffer", "PushConstant", "Workgroup")
_PLACES = ("Binding", "Location")
_OF_A_STAGE = ("Input", "Output")


def affects_interface(diff: ModuleDiff) -> bool:
    """Whether a diff may affect the interface.

    Changed code can do so only by a few opcodes, or by naming a variable, function or address.
    """
    if both_state_differently(diff.old.header.version, diff.new.header.version):
        return True
    if diff.verdict < Verdict.CODE:
        return False
    if diff.new.undefined.keys() - diff.old.undefined.keys():
        return True
    rows = (row for row in diff.changed if not _matters_only_if_used(row, diff))
    changed = {i for row in rows for i in row.sides if not _only_describes_source(i)}
    if any(word in name for name in {i.form.name for i in changed} for word in _TELLING):
        return True
    sides = [diff.old] if diff.space.has_same_declarations else [diff.old, diff.new]
    if changed and any(map(_has_nameless_twins, sides)):
        return True
    if _may_change_needs(changed, sides):
        return True
    mentioned = set(operand_ids(changed))
    variables: set[int] = set()  # and optional types: for both it matters which functions use them
    for module in (diff.old, diff.new):
        heads = (i for function in module.functions for i in function.head)
        if not changed.isdisjoint([*module.globals, *heads]):
            return True
        if any(function.id in mentioned for function in module.functions):
            return True
        for named in (i for i in module.globals if i.result in mentioned):
            if _only_its_users_count(module, named):
                variables.add(named.result)
            elif named.form.name in VARIABLES or "PhysicalStorage" in named.form.key:
                return True
    if not variables:
        return False
    unchanged = {*diff.space.unchanged_functions, *diff.space.unchanged_functions.values()}
    before, after = (
        _users([f for f in module.functions if f not in unchanged], variables)
        for module in (diff.old, diff.new)
    )
    return before != after


def _only_describes_source(instruction: Instruction) -> bool:
    """Whether it is a line record, or debug information about no id, such as a source extension."""
    form = instruction.form
    return form.is_line or (form.is_debug and not instruction.ids and not instruction.result)


def may_need_feature(form: Form) -> bool:
    """Whether an instruction of this form may need a feature of the device."""
    is_offset = form.name.startswith("OpImage") and "Offset" in form.key
    return is_offset or (form.name.startswith(_NEED_FEATURES) and not form.is_debug)


def _may_change_needs(changed: set[Instruction], sides: list[Module]) -> bool:
    """Whether the changed instructions may need another feature, limit or stride."""
    forms = forms_of(changed)
    if any(may_need_feature(form) or form.operation.startswith(_HAVE_LIMITS) for form in forms):
        return True
    names = {form.name for form in forms}
    for module in sides:
        declared = forms_of(module.globals)
        if any(form.name in _DEMANDING_TYPES for form in declared):
            return True
        if any(form.name in _OPTIONAL_TYPES for form in declared) and _is_any_retyped(changed):
            return True
        stated = "".join([form.key for form in declared if not form.has_result])
        if "PhysicalStorageBuffer64" in stated and not names.isdisjoint(_OF_ADDRESSES):
            return True
        if not names.isdisjoint(_BARRIERS) and {e.model for e in module.entry_points} - _COMPUTE:
            return True
        if "FPFastMathMode" in stated and any(
            module.annotations.decoration(found.result, "FPFastMathMode") for found in changed
        ):
            return True
    return False


def _is_any_retyped(changed: set[Instruction]) -> bool:
    """Whether a result has another type than before, though its users may not have changed."""
    typed = {(i.result, i.ids[0]) for i in changed if i.form.has_type}
    return len(dict(typed)) < len(typed)


def _has_nameless_twins(module: Module) -> bool:
    """Whether two things without names may have traded places, with only the code to show it."""
    types, annotations = module.types, module.annotations
    held: list[tuple[Hashable, int]] = [
        (struct, type_)
        for struct, members in types.structs.items()
        for n, type_ in enumerate(members)
        if not annotations.names.get((struct, n))
    ]
    for id_, found in module.declarations.items():
        if found.form.name in VARIABLES and not annotations.names.get(id_):
            type_ = types.held_by(found)
            is_named = annotations.names.get(type_)
            if not is_named and any(annotations.decoration(id_, place) for place in _PLACES):
                held.append((found.literals[0], type_))
        elif found.form.name.startswith("OpSpecConstant") and not module.names.get(id_):
            held.append(("SpecId", found.ids[0]))
    kernels = {entry.function for entry in module.entry_points if entry.model == "Kernel"}
    for function in (f for f in module.functions if f.id in kernels) if kernels else ():
        nameless = (i for i in function.parameters if not annotations.names.get(i.result))
        held += ((function.id, i.ids[0]) for i in nameless)
    kinds = {(owner, types.opcode(type_) in _DECLARED_AGAIN or type_) for owner, type_ in held}
    return len(kinds) < len(held)


def _only_its_users_count(module: Module, declaration: Instruction) -> bool:
    """Whether, for this variable or type, the interface depends only on which functions use it.

    That is false for a sampler or a block of built-ins, where the way it is used counts too.
    """
    if declaration.form.name != "OpVariable":
        return declaration.form.name in _OPTIONAL_TYPES
    storage = declaration.literals[0]
    is_located = bool(module.annotations.decoration(declaration.result, "Location"))
    return storage in _OF_DATA or (storage in _OF_A_STAGE and is_located)


def _users(functions: list[Function], variables: set[int]) -> set[tuple[int, int]]:
    """Each variable, with each function that uses it."""
    return {
        (variable, function.id)
        for function in functions
        for variable in variables.intersection(
            operand_ids([i for i in function.instructions if not i.form.is_debug])
        )
    }


def _matters_only_if_used(row: Row, diff: ModuleDiff) -> bool:
    """Whether the row only adds or removes a type or constant.

    Such a row can be skipped, since whatever uses that declaration is a changed row too.
    """
    only = row.sides[0]
    other = diff.new if row.old else diff.old
    if only.form.name in (*_OPTIONAL_TYPES, *_DEMANDING_TYPES) or may_need_feature(only.form):
        return False
    is_declaration = is_type(only.form) or is_constant(only.form)
    return is_declaration and only.form.has_result and only.result not in other.ids
