"""Lowering an entry point, a function or a stretch of one to a program, with its arguments."""

from collections.abc import Iterable, Mapping

from spvdiff.prove.ir.code import (
    ARGUMENT,
    Address,
    IrStatement,
    Program,
    Storage,
    Variable,
)
from spvdiff.prove.ir.layouts import Repeated, ScalarLayout
from spvdiff.prove.ir.types import I32, Malformed, Obstacle
from spvdiff.prove.lower import qualifiers
from spvdiff.prove.lower.context import Context, Descriptor, Item, PointerValue, Site
from spvdiff.prove.lower.control import Lowering
from spvdiff.prove.lower.given import check_bounds
from spvdiff.prove.lower.instructions.dispatch import constant_value, lower_instruction
from spvdiff.prove.lower.instructions.memory import load, store
from spvdiff.prove.lower.instructions.pointers import to_variable
from spvdiff.prove.lower.source import Setting, Source
from spvdiff.prove.lower.structure import Structure
from spvdiff.spirv import types
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import EntryPoint, Function, Module
from spvdiff.spirv.opcodes import TYPED_ACCESS_CHAINS

RESULT = "result"
_MOST_IN_ONE = 10_000  # values of one instruction


def source_of(
    module: Module, entry: EntryPoint, setting: Setting, *, is_old: bool = False
) -> Source:
    return Source(module, entry, setting, constant_value, is_old=is_old)


def source_for_runs(source: Source, specialized: Mapping[int, int | None]) -> Source:
    """An entry point with these bits, or None for the default, in its specialization constants.

    If that changes nothing, the runs share the prover's source, and so its program.
    """
    has_tables = any(variable.literals[0] == "Workgroup" for variable in source.globals.values())
    if specialized == source.setting.specialized and not has_tables:
        return source
    setting = source.setting._replace(specialized=specialized, spreads_tables=False)
    return source_of(source.module, source.entry, setting, is_old=source.is_old)


def lower_entry_point(source: Source, most_values: int) -> Program:
    """Lower an entry point, whose variables start as the module says."""
    if not source.program or source.program.value_count > most_values:
        with source.blamed():
            source.program = _entry_point(source, most_values)
    return source.program


def _entry_point(source: Source, most_values: int) -> Program:
    lowering = Lowering(source, most_values)
    function = source.function(source.entry.function)
    context = lowering.context(function.id)
    site = Site(context, function.definition, {})
    check_bounds(site)
    lowering.initialize(site)
    arguments = [_entry_argument(site, n, p) for n, p in enumerate(function.parameters)]
    lowering.body(context, function, arguments)
    return lowering.finish({}, is_whole=True)


def lower_function(source: Source, id_: int, most_values: int) -> Program:
    """Lower a function for any arguments and any state.

    A logical pointer gets a variable of its own, so the caller must rule out aliasing.
    """
    lowering, function = Lowering(source, most_values), source.function(id_)
    context = lowering.context(id_)
    parameters = enumerate(function.parameters)
    with source.blamed():
        arguments = [_any_item(context, p.ids[0], ("parameter", n)) for n, p in parameters]
        result = lowering.body(context, function, arguments)
        return lowering.finish({RESULT: result} if result else {})


def lower_stretch(
    source: Source, stretch: Function, live: Iterable[int], most_values: int
) -> Program:
    """Lower a part of a function for any state. Its results are the values of the `live` ids."""
    lowering, definitions = Lowering(source, most_values), source.module.definitions

    def earlier(id_: int) -> Item:
        instruction = definitions[id_]
        if id_ in source.module.declarations or not instruction.form.has_type:
            return lowering.globals[id_]
        if instruction.form.name == "OpVariable":
            return to_variable(context, source.variables[instruction], id_)
        outside, type_ = Context(source, lowering.b, context.item), instruction.ids[0]
        with lowering.b.in_first_block():
            if not is_reference(source, type_):
                return _any_item(outside, type_, ("value", id_))
            if instruction.form.name == "OpFunctionParameter":
                return _any_item(outside, type_, ("parameter", -id_))
            if instruction.form.name not in TYPED_ACCESS_CHAINS:
                raise Obstacle("a pointer or an image from outside a window")
            lower_instruction(outside, instruction)
            return outside.item(id_)

    context = lowering.context(stretch.id, earlier)
    lowering.blocks(context, stretch, Structure(stretch, is_structured=True))
    if not lowering.is_reached:
        return lowering.finish({})
    return lowering.finish({id_: context.scalars(id_) for id_ in live})


def lower_alone(
    source: Source, instruction: Instruction, *, knows_constants: bool
) -> list[IrStatement]:
    """Lower one instruction that does not branch, for any operands."""
    lowering = Lowering(source, _MOST_IN_ONE)

    def operand(id_: int) -> Item:
        if knows_constants and id_ in source.module.declarations:
            return lowering.globals[id_]
        return _any_item(context, source.module.type_of(id_), ("value", id_))

    context = lowering.context(0, operand)
    if instruction.result in source.module.declarations:
        lowering.globals[instruction.result]  # a constant is lowered when it is looked up
    else:
        lower_instruction(context, instruction)
    return [statement for block in lowering.b.blocks for statement in block.statements]


def is_reference(source: Source, type_: int) -> bool:
    """Whether values of a type are descriptors or logical pointers, and so no plain numbers."""
    pointer = source.module.types[type_]
    if not isinstance(pointer, types.Pointer):
        return source.module.types.opcode(type_) in qualifiers.DESCRIPTOR_TYPES
    is_address = source.is_kernel and pointer.storage != "Function"
    return not is_address and pointer.storage != "PhysicalStorageBuffer"


def _any_item(context: Context, type_: int, name: tuple[str, int]) -> Item:
    """A value of a type of which nothing is known."""
    source, b = context.source, context.b
    if not is_reference(source, type_):
        details = name, source.declarations.digest(type_)
        return b.intrinsic("any", source.declarations.scalar_types(type_), details=details)
    held = source.module.types.pointee(type_) or type_
    innermost = source.module.types.peel(held)[1]
    is_descriptor = source.module.types.opcode(innermost) in qualifiers.DESCRIPTOR_TYPES
    pointer, layout = source.module.types[type_], source.declarations.layout(held)
    if is_descriptor and isinstance(layout, ScalarLayout):
        variable = Variable(name, Storage.IMAGE, layout, "a parameter", may_alias=True)
        element = b.intrinsic("any", [I32], details=name)[0]
        if held == type_:
            descriptor = Descriptor(variable, element, frozenset())
            is_combined = isinstance(pointer, types.SampledImage)
            return descriptor._replace(sampler=descriptor) if is_combined else descriptor
        return PointerValue(Address(variable), layout, held, element=element)
    is_own = isinstance(pointer, types.Pointer) and pointer.storage in ("Function", "Private")
    if is_descriptor or not is_own:
        raise Obstacle("a parameter that points to shared memory")
    variable = Variable((*name, source.declarations.digest(held)), Storage.LOCAL, layout)
    return PointerValue(Address(variable), layout, held)


def _entry_argument(site: Site, number: int, parameter: Instruction) -> Item:
    """The argument of a kernel."""
    source, type_, region = site.source, parameter.ids[0], (ARGUMENT, number)
    name = source.module.names.get(parameter.result) or f"argument{number}"
    pointer = source.module.types[type_]
    if not source.is_kernel:
        raise Malformed("a shader's entry point that has parameters")
    held = source.module.types.pointee(type_) or type_
    layout = source.declarations.layout(held)
    by_value = PointerValue(Address(Variable(region, Storage.CONSTANT, layout, name)), layout, held)
    if not isinstance(pointer, types.Pointer):
        if not is_reference(source, type_):
            return load(site, by_value)
        image = Variable(region, Storage.IMAGE, layout, name, may_alias=True)
        return Descriptor(image, site.b.number(I32, 0), frozenset())
    if pointer.storage == "Function":  # a struct that is passed by value
        local = Variable(("variable", *region), Storage.LOCAL, layout)
        copy = by_value._replace(address=Address(local))
        store(site, copy, load(site, by_value))
        return copy
    elements = Repeated(layout, 0, source.declarations.pointer_stride(type_), is_array=True)
    storage = Storage.WORKGROUP if pointer.storage == "Workgroup" else Storage.BUFFER
    variable = Variable(region, storage, elements, name, may_alias=True)
    return PointerValue(Address(variable), layout, held)
