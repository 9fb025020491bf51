"""The rules of SPIR-V that a proof would otherwise pass over.

Lowering checks the code that it reads. Only spirv-val knows all rules.
"""

from collections.abc import Iterable

from spvdiff.base.graphs import preorder
from spvdiff.prove.ir.types import Malformed, Obstacle
from spvdiff.prove.lower.functions import lower_function
from spvdiff.prove.lower.instructions.dispatch import constant_bits
from spvdiff.prove.lower.source import Source
from spvdiff.spirv import types
from spvdiff.spirv.module import Module
from spvdiff.spirv.opcodes import VARIABLES
from spvdiff.spirv.sections import is_constant

_WITHOUT_VALUES = ("OpTypeVoid", "OpTypeFunction")
_UNIQUE = ("OpTypeVoid", "OpTypeBool", "OpTypeInt", "OpTypeFloat", "OpTypeVector", "OpTypeMatrix")
_LAID_OUT = ("Uniform", "StorageBuffer", "PushConstant")


def check_declarations(source: Source, altered: Iterable[int]) -> None:
    """Raise `Malformed` if a module's ids or annotations are, or one of these declarations."""
    module = source.module
    results = [i.result for i in module.instructions if i.form.has_result]
    if 0 in results or len(module.definitions) != len(results):
        raise Malformed("an id that is zero, or is defined twice")
    unique = [(i.form.key, i.ids) for i in module.globals if i.form.name in _UNIQUE]
    if len(set(unique)) < len(unique):
        raise Malformed("a type that is declared twice")
    for target in module.annotations.decorations:
        if isinstance(target, tuple) and not 0 <= target[1] < len(module.types.members(target[0])):
            raise Malformed("a decoration of a member that no struct has")
    for id_ in sorted(module.declarations.keys() & altered):
        try:
            _check_declaration(source, id_)
        except Malformed:
            raise
        except Obstacle:
            continue  # it is one only where code uses it


def _check_declaration(source: Source, id_: int) -> None:
    declaration = source.module.declarations[id_]
    form = declaration.form
    if is_constant(form):
        constant_bits(source, id_)
    elif form.name in VARIABLES:
        if declaration.literals[0] == "Function":
            raise Malformed("a function's variable outside a function")
        source.variables[declaration]
        if declaration.literals[0] in _LAID_OUT:
            _check_layout(source.module, source.module.types.held_by(declaration))
    elif form.name.startswith("OpType") and form.name not in _WITHOUT_VALUES:
        source.declarations.layout(id_)


def _check_layout(module: Module, block: int) -> None:
    """Check that a block states each offset and stride, so that none is a guess."""
    stated = module.annotations.decoration

    def members(type_: int) -> list[int]:
        return [module.types.peel(member)[1] for member in module.types.members(type_)]

    for struct in preorder([module.types.peel(block)[1]], members):
        for n, member in enumerate(module.types.members(struct)):
            inner = module.types.peel(member)[1]
            is_matrix = isinstance(module.types[inner], types.Matrix)
            if not stated((struct, n), "Offset"):
                raise Malformed("a member of a block without an offset")
            if is_matrix and not stated((struct, n), "MatrixStride"):
                raise Malformed("a matrix in a block without a stride")
            if member != inner and not stated(member, "ArrayStride"):
                raise Malformed("an array in a block without a stride")


def check_entry_point(source: Source) -> None:
    """Raise `Malformed` unless an entry point lists its inputs and outputs, and only variables."""
    listed = set(source.entry.interface)
    if not listed <= source.globals.keys():
        raise Malformed("an entry point that lists something else than a variable")
    for variable in source.interface:
        if variable.literals[0] in ("Input", "Output") and variable.result not in listed:
            raise Malformed("an input or an output that its entry point does not list")
    if not source.is_kernel and source.entry.function in source.module.uses.in_code:
        raise Malformed("a shader's entry point that is called")


def check_uncalled(source: Source, changed: Iterable[int], most_values: int) -> None:
    """Raise `Obstacle` unless each of these functions is called, or can be lowered by itself."""
    entries = [entry.function for entry in source.module.entry_points]
    called = set(source.effects.calls.reachable(entries))
    for id_ in changed:
        if id_ not in called and source.effects.calls.functions[id_].blocks:
            lower_function(source, id_, most_values)
