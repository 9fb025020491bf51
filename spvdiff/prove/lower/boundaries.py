"""What a proof of one function presupposes of the code around it."""

from collections.abc import Hashable, Iterable, Sequence

from spvdiff.prove.ir.code import Program, Region, Storage
from spvdiff.prove.ir.types import Obstacle
from spvdiff.prove.lower.functions import is_reference
from spvdiff.prove.lower.interface import live_outputs
from spvdiff.prove.lower.source import Source
from spvdiff.spirv import types
from spvdiff.spirv.module import Function
from spvdiff.spirv.opcodes import VARIABLES


def context_of(source: Source) -> Hashable:
    """All of an entry point that bears on how a function is lowered."""
    key = source.declarations.operand_key
    outputs = live_outputs(source) if source.entry.model == "Geometry" else ()
    sizes = tuple(map(key, source.workgroup_size))
    offsets = tuple(slot.offset for slot in outputs)
    return source.entry.model, sizes, "OutputPoints" in source.modes, offsets


def exported(source: Source) -> set[int]:
    """The functions that other modules may call: in a library, also those that it never calls."""
    module = source.module
    return {
        function.id
        for function in module.functions
        if module.annotations.decoration(function.id, "LinkageAttributes")
        or not (module.entry_points or function.id in module.uses.in_code)
    }


def shared_locals(
    sources: Sequence[Source], programs: Iterable[Program], *, of_functions: bool
) -> set[Region]:
    """The local variables that code outside the programs may see on both sides.

    Those are pointer parameters and private variables, and for a window also its function's own.
    """
    addresses = (statement.address for program in programs for statement in program.statements())
    regions = {a.variable.region for a in addresses if a and a.variable.storage is Storage.LOCAL}

    def has(source: Source, region: Region) -> bool:
        variable = source.module.definitions.get(int(region[2]))
        is_variable = variable and variable.form.name in VARIABLES
        return bool(variable and is_variable and source.variables[variable].region == region)

    return {
        region
        for region in regions
        if region[0] == "parameter"
        or ((of_functions or region[1] != "Function") and all(has(s, region) for s in sources))
    }


def check_parameters(sources: Sequence[Source], ids: Sequence[int], *, is_entry: bool) -> None:
    """Raise `Obstacle` unless two functions take the same arguments, of which no two can alias."""
    signatures = []
    for source, id_ in zip(sources, ids, strict=True):
        function, declarations = source.function(id_), source.declarations
        parts = function.definition, *function.parameters
        signature: list[object] = [declarations.digest(part.ids[0]) for part in parts]
        signature += [sorted(declarations.decorations(part.result).items()) for part in parts]
        signatures.append(signature)
        if not is_entry and _may_get_aliases(source, function):
            raise Obstacle("pointer parameters that may alias")
    if signatures[0] != signatures[1]:
        raise Obstacle("a change of parameters")


def _may_get_aliases(source: Source, function: Function) -> bool:
    """Whether a pointer that it is passed may point to what it can reach in another way."""
    module, memory = source.module, source.effects.memory
    logical = {
        n: pointer.storage
        for n, parameter in enumerate(function.parameters)
        if isinstance(pointer := module.types[parameter.ids[0]], types.Pointer)
        and pointer.storage != "UniformConstant"
        and is_reference(source, parameter.ids[0])
    }
    if not logical or source.is_kernel:
        return bool(logical)
    if [*logical.values()] == ["Function"]:
        return False
    for call in module.uses.in_code.get(function.id, ()):
        pointers = [argument for n, argument in enumerate(call.ids[2:]) if n in logical]
        roots = {memory.locate(pointer).region for pointer in pointers}
        if len(roots) < len(logical) or not all(map(memory.is_local, roots)):
            return True
    return bool(module.annotations.decoration(function.id, "LinkageAttributes"))
