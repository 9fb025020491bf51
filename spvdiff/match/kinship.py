"""What may pair with what. A smaller diff is no reason to pair things that are unrelated."""

from spvdiff.match.side import ModuleSide
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.opcodes import VARIABLES
from spvdiff.spirv.sections import is_type, is_value

_NEED_A_LOOK = VARIABLES | {"OpFunctionParameter", "OpTypePointer", "OpExtInst"}


def are_related(old_side: ModuleSide, old_id: int, new_side: ModuleSide, new_id: int) -> bool:
    """Whether a person could take the two for versions of one thing."""
    old, new = old_side.definitions.get(old_id), new_side.definitions.get(new_id)
    if not old or not new:
        # An id with no definition is paired by its name, unless an unknown opcode may define it.
        is_known_by_name = (
            old_id in old_side.module.undefined or new_id in new_side.module.undefined
        )
        return old is new and not is_known_by_name
    if old_id in old_side.values or new_id in new_side.values:
        return old_side.values.of(old_id) == new_side.values.of(new_id)
    if old.form.name == new.form.name and old.form.name not in _NEED_A_LOOK:
        return True
    if old.form.is_debug or new.form.is_debug:
        # It may be renamed, but not to what another one is called.
        was, now = old_side.debug_names.get(old_id), new_side.debug_names.get(new_id)
        if was != now and (was in new_side.all_debug_names or now in old_side.all_debug_names):
            return False
        return old.form.operation == new.form.operation
    family = _family(old_side, old)
    names = old_side.module.names.get(old_id), new_side.module.names.get(new_id)
    is_renamed = all(names) and names[0] != names[1]
    if family != _family(new_side, new):
        # A variable may become a member of a struct, or a specialization constant a uniform.
        held = _held_type(old_side, old)
        return held is not None and held == _held_type(new_side, new) and not is_renamed
    if family == "OpTypePointer":
        # A pointer to a vec4 may become one to a vec3, but hardly one to a matrix.
        before, after = old_side.globals.get(old.ids[0]), new_side.globals.get(new.ids[0])
        if before and after and (is_value(before.form) or is_value(after.form)):
            return before.form.name == after.form.name
    elif family == "variable" and is_renamed:
        # With another name and another home or kind of type too, it is another variable.
        before, after = _held(old_side, old), _held(new_side, new)
        if before and after and before.form.name != after.form.name:
            return False
        return (old_id in old_side.globals) == (new_id in new_side.globals)
    return True


def changes_operation(old_side: ModuleSide, old_id: int, new_side: ModuleSide, new_id: int) -> bool:
    """Whether the two are computed differently, one of them at least in a function."""
    old, new = old_side.definitions.get(old_id), new_side.definitions.get(new_id)
    if not old or not new or old.form.operation == new.form.operation:
        return False
    return old_id not in old_side.globals or new_id not in new_side.globals


def _family(side: ModuleSide, instruction: Instruction) -> str:
    form = instruction.form
    if form.name in VARIABLES or form.name == "OpFunctionParameter":
        return "variable"
    if form.name.startswith("OpSpecConstant"):
        return "specialization constant"
    if is_type(form) and form.name.endswith("Array"):
        return "array"
    if form.name in ("OpLabel", "OpFunction") or instruction.result in side.globals:
        return form.name
    return "result"


def _held_type(side: ModuleSide, instruction: Instruction) -> int | None:
    held = _held(side, instruction)
    return side.shape[held.result] if held else None


def _held(side: ModuleSide, instruction: Instruction) -> Instruction | None:
    """The type of an instruction's result or, if that is a pointer, of what it points to."""
    if not instruction.form.has_type or instruction.form.name == "OpFunction":
        return None
    type_ = side.globals.get(instruction.ids[0])
    return side.globals.get(type_.ids[0]) if type_ and type_.form.name == "OpTypePointer" else type_
