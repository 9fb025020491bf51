"""Lowering an entry point, a function or a stretch of one to a program, with calls inlined."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from spvdiff.prove.ir.code import (
    ARGUMENT,
    Access,
    Address,
    Block,
    Edge,
    Intrinsic,
    Lifetime,
    Program,
    Storage,
    Trait,
    Unused,
    Variable,
)
from spvdiff.prove.ir.layouts import Repeated, Scalar
from spvdiff.prove.ir.types import I32, Malformed, Obstacle, OverBudget
from spvdiff.prove.ir.verifier import verify
from spvdiff.prove.lower import qualifiers
from spvdiff.prove.lower.builder import Builder, Scalars
from spvdiff.prove.lower.context import Context, Descriptor, Item, Pointer, Site, require
from spvdiff.prove.lower.instructions import Globals, constant_value, define, lower_instruction
from spvdiff.prove.lower.interface import live_outputs
from spvdiff.prove.lower.memory import from_address, load, store, to_variable
from spvdiff.prove.lower.source import Setting, Source, is_kernel
from spvdiff.prove.lower.structure import Structure
from spvdiff.spirv import constants, types
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import EntryPoint, Function, Module

RESULT = "result"
_DEEPEST = 120  # calls within calls
_ENDINGS: tuple[str, ...] = (
    "OpKill",
    "OpTerminateInvocation",
    "OpUnreachable",
    "OpEmitMeshTasksEXT",
)
_ENDINGS += ("OpIgnoreIntersectionKHR", "OpTerminateRayKHR")
_OF_PARAMETERS = qualifiers.OF_MEMORY | {"Uniform", "UniformId"}
_OF_FUNCTIONS = {"RelaxedPrecision", "LinkageAttributes"}


def source_of(module: Module, entry: EntryPoint, setting: Setting) -> Source:
    return Source(module, entry, setting, constant_value)


def lower_entry_point(source: Source, most_values: int) -> Program:
    """Lower an entry point, whose variables start as the module says."""
    lowering = _Lowering(source, most_values)
    function = source.function(source.entry.function)
    context = lowering.context(function.id)
    site = Site(context, function.definition, {})
    lowering.initialize(site)
    arguments = [_entry_argument(site, n, p) for n, p in enumerate(function.parameters)]
    lowering.body(context, function, arguments)
    return lowering.finish({}, is_whole=True)


def lower_function(source: Source, id_: int, most_values: int) -> Program:
    """Lower a function for any arguments and any state.

    A logical pointer gets a variable of its own, so the caller must rule out aliasing.
    """
    lowering, function = _Lowering(source, most_values), source.function(id_)
    context = lowering.context(id_)
    arguments = [
        any_item(context, p.ids[0], ("parameter", n)) for n, p in enumerate(function.parameters)
    ]
    result = lowering.body(context, function, arguments)
    return lowering.finish({RESULT: result} if result else {})


def lower_stretch(
    source: Source, stretch: Function, live: Iterable[int], most_values: int
) -> Program:
    """Lower a part of a function for any state. Its results are the values of the `live` ids."""
    lowering, definitions = _Lowering(source, most_values), source.module.definitions

    def earlier(id_: int) -> Item:
        instruction, b = definitions[id_], lowering.b
        if id_ in source.module.declarations or not instruction.form.has_type:
            return lowering.globals[id_]
        if instruction.form.name == "OpVariable":
            return to_variable(context, source.variables[instruction], id_)
        before = b.block, b.origin, b.mode, b.result
        b.block, outside = b.blocks[0], Context(source, b, context.item)
        if not is_reference(source, instruction.ids[0]):
            item = any_item(outside, instruction.ids[0], ("value", id_))
        elif instruction.form.name == "OpFunctionParameter":
            item = any_item(outside, instruction.ids[0], ("parameter", -id_))
        elif instruction.form.name.endswith("AccessChain"):
            lower_instruction(outside, instruction)
            item = outside.item(id_)
        else:
            raise Obstacle("a pointer or an image from outside a window")
        b.block, b.origin, b.mode, b.result = before
        return item

    context = lowering.context(stretch.id, earlier)
    lowering.blocks(context, stretch, Structure(stretch, is_structured=True))
    return lowering.finish(
        {id_: context.scalars(id_) for id_ in live} if lowering.is_reached else {}
    )


def is_reference(source: Source, type_: int) -> bool:
    """Whether values of a type are descriptors or logical pointers, and so no plain numbers."""
    pointer = source.module.types[type_]
    if not isinstance(pointer, types.Pointer):
        return source.module.types.opcode(type_) in qualifiers.DESCRIPTOR_TYPES
    is_address = source.is_kernel and pointer.storage != "Function"
    return not is_address and pointer.storage != "PhysicalStorageBuffer"


def any_item(context: Context, type_: int, name: tuple[str, int]) -> Item:
    """A value of a type of which nothing is known."""
    source, b = context.source, context.b
    if not is_reference(source, type_):
        details = name, source.declarations.digest(type_)
        return b.intrinsic("any", source.declarations.scalar_types(type_), details=details)
    held = source.module.types.pointee(type_) or type_
    is_descriptor = (
        source.module.types.opcode(source.module.types.peel(held)[1]) in qualifiers.DESCRIPTOR_TYPES
    )
    pointer, layout = source.module.types[type_], source.declarations.layout(held)
    if is_descriptor and isinstance(layout, Scalar):
        variable = Variable(name, Storage.IMAGE, layout, "a parameter", may_alias=True)
        element = b.intrinsic("any", [I32], details=name)[0]
        if held == type_:
            descriptor = Descriptor(variable, element, frozenset())
            is_combined = isinstance(pointer, types.SampledImage)
            return descriptor._replace(sampler=descriptor) if is_combined else descriptor
        return Pointer(Address(variable), layout, held, element=element)
    if (
        is_descriptor
        or not isinstance(pointer, types.Pointer)
        or pointer.storage not in ("Function", "Private")
    ):
        raise Obstacle("a parameter that points to shared memory")
    variable = Variable((*name, source.declarations.digest(held)), Storage.LOCAL, layout)
    return Pointer(Address(variable), layout, held)


def _entry_argument(site: Site, number: int, parameter: Instruction) -> Item:
    """The argument of a kernel."""
    source, type_, region = site.source, parameter.ids[0], (ARGUMENT, number)
    name = source.module.names.get(parameter.result) or f"argument{number}"
    pointer = source.module.types[type_]
    if not source.is_kernel:
        raise Malformed("a shader's entry point that has parameters")
    if not isinstance(pointer, types.Pointer):
        layout = source.declarations.layout(type_)
        if is_reference(source, type_):
            return Descriptor(
                Variable(region, Storage.IMAGE, layout, name, may_alias=True),
                site.b.number(I32, 0),
                frozenset(),
            )
        return load(
            site, Pointer(Address(Variable(region, Storage.CONSTANT, layout, name)), layout, type_)
        )
    layout = source.declarations.layout(pointer.pointee)
    if pointer.storage == "Function":  # a struct that is passed by value
        given = Pointer(Address(Variable(region, Storage.CONSTANT, layout, name)), layout, 0)
        copy = Pointer(
            Address(Variable(("variable", *region), Storage.LOCAL, layout)), layout, pointer.pointee
        )
        store(site, copy, load(site, given))
        return copy
    elements = Repeated(layout, 0, source.declarations.pointer_stride(type_), is_array=True)
    storage = Storage.WORKGROUP if pointer.storage == "Workgroup" else Storage.BUFFER
    variable = Variable(region, storage, elements, name, may_alias=True)
    return Pointer(Address(variable), layout, pointer.pointee)


class _Lowering:
    def __init__(self, source: Source, most_values: int) -> None:
        self.source = source
        self.b = Builder(most_values)
        self.globals = Globals(source, self.b)
        self.is_reached = True  # whether any path leads to where the builder is
        self._contexts: list[Context] = []
        self._stack: list[int] = []
        self._structures: dict[int, Structure] = {}
        self._is_structured = not is_kernel(source.module)
        self._steps_left = most_values
        self._continue_in(Block(0))

    def context(self, function: int, missing: Callable[[int], Item] | None = None) -> Context:
        context = Context(self.source, self.b, missing or self.globals.__getitem__)
        context.function = function
        self._contexts.append(context)
        return context

    def finish(self, results: dict[Hashable, Scalars], *, is_whole: bool = False) -> Program:
        b = self.b
        statements = [statement for block in b.blocks for statement in block.statements]
        is_convergent = (
            isinstance(s, Intrinsic) and s.traits & Trait.CONVERGENT for s in statements
        )
        program = Program(
            b.blocks,
            [*b.constants.values()],
            b.value_count,
            results,
            {
                s.address.variable.region
                for s in statements
                if isinstance(s, Lifetime) and s.address
            },
            has_addresses=self.source.is_kernel,
            has_helpers=self.source.entry.model == "Fragment"
            and (not is_whole or any(is_convergent)),
        )
        dominators = verify(program)
        for context in self._contexts:
            if not all(dominators.has(b.blocks[user], home) for user, home in context.uses):
                raise Malformed("an id is used where its definition may not have run")
        return program

    def _continue_in(self, block: Block) -> None:
        self.b.block.edges.append(Edge(block))
        self.b.start(block)

    def initialize(self, site: Site) -> None:
        """Give the global variables of an entry point their first values."""
        b, source = self.b, self.source
        for slot in live_outputs(source):
            if slot.variable.storage is Storage.OUTPUT:
                address = Address(slot.variable, slot.offset)
                b.emit(Access(None, (), [b.undefined(slot.scalar.type)], [0], address=address))
        for declaration in source.interface:
            variable = source.variables[declaration]
            if variable.storage in (Storage.LOCAL, Storage.OUTPUT):
                self._declare(site.context, declaration)
            elif declaration.ids[1:]:
                is_null = isinstance(source.module.constants[declaration.ids[1]], constants.Null)
                if not is_null or variable.storage not in (
                    Storage.WORKGROUP,
                    Storage.SHARED_OUTPUT,
                ):
                    raise Obstacle(f"the initializer of {variable.name}")
                b.intrinsic("starts as zero", address=Address(variable, variable.offset))

    def _declare(self, context: Context, declaration: Instruction) -> Pointer:
        variable = self.source.variables[declaration]
        pointer = to_variable(context, variable, declaration.result)
        self.b.origin = declaration
        if variable.storage is Storage.LOCAL:
            self.b.emit(Lifetime(declaration, (), (), True, address=pointer.address))
        for initializer in declaration.ids[1:]:
            require(context.type_of(initializer) == pointer.type)
            writable = pointer._replace(qualifiers=pointer.qualifiers - {"NonWritable", "Constant"})
            store(Site(context, declaration, {}), writable, context.scalars(initializer))
        return pointer

    def body(self, context: Context, function: Function, arguments: Sequence[Item]) -> Scalars:
        """Lower a function where the builder is, and give what it returns."""
        source, definition = self.source, function.definition
        if function.id in self._stack:
            raise Obstacle("recursion")
        if len(self._stack) > _DEEPEST:
            raise OverBudget("calls that are nested too deeply")
        signature = source.module.declarations.get(definition.ids[-1])
        expected = definition.ids[0], *(parameter.ids[0] for parameter in function.parameters)
        if not signature or signature.form.name != "OpTypeFunction" or signature.ids != expected:
            raise Malformed("a function that does not have its type")
        stated = source.declarations.decorations(function.id, _OF_FUNCTIONS)
        for promise in qualifiers.FUNCTION_CONTROLS.known(definition.literals[0].split("|")):
            self.b.assume(f"a function is {promise}, as it says", key=(promise, function.id))
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            decorations = source.declarations.decorations(parameter.result, _OF_PARAMETERS)
            if self._stack and any(
                getattr(x, "text", "") == "ByVal" for x in decorations.get("FuncParamAttr", ())
            ):
                raise Obstacle("a pointer that is passed by value")
            if "Restrict" in decorations and not isinstance(argument, Pointer | Descriptor):
                argument = from_address(context, argument[0], parameter.ids[0])
            self.b.origin = parameter
            define(context, parameter, argument, decorations)
        if function.id not in self._structures:
            self._structures[function.id] = Structure(function, is_structured=self._is_structured)
        structure = self._structures[function.id]
        for declaration in structure.cfg.variables:
            require(declaration.literals[0] == "Function")
            context.define(declaration.result, self._declare(context, declaration))
        self._stack.append(function.id)
        result = self.blocks(context, function, structure)
        self._stack.pop()
        return context.relaxed(result) if "RelaxedPrecision" in stated else result

    def blocks(self, context: Context, function: Function, structure: Structure) -> Scalars:
        """Lower blocks, of which the first goes on where the builder is."""
        b, first = self.b, self.b.block
        result_type = function.definition.ids[0]
        returned = self.source.declarations.scalar_types(result_type)
        targets = {structure.order[0]: first}
        after = Block(0, [*map(b.value, returned)] if self._stack else [], rejoins=first)
        open_loops: list[tuple[int, Block]] = []
        returns = 0
        for position, label in enumerate(structure.order):
            while open_loops and open_loops[-1][0] <= position:
                open_loops.pop()[1].loop_end = len(b.blocks)
            if not (block := targets.get(label)):
                continue
            if position:
                b.start(block)
                block.rejoins = (
                    targets.get(structure.rejoins.get(label, 0)) if self._is_structured else first
                )
            if label in structure.loop_ends:
                open_loops.append((structure.loop_ends[label], block))
            *code, last = structure.cfg.code[label]
            self._enter(context, structure, label, block)
            if not self._straight(context, code[: -1 if label in structure.cfg.merges else None]):
                continue
            b.origin = b.block.origin = last
            b.block.instructions.append(last)
            if last.form.name not in ("OpReturn", "OpReturnValue"):
                self._leave(context, structure, label, last, targets)
                continue
            is_void = (
                not self._stack or self.source.module.types.opcode(result_type) == "OpTypeVoid"
            )
            require([*map(context.type_of, last.ids)] == ([] if is_void else [result_type]))
            result = context.scalars(last.ids[0]) if last.ids else []
            if not returns and not open_loops and label == structure.order[-1]:
                self.is_reached = True
                return result
            b.block.edges.append(Edge(after, result))
            returns += 1
        for _, header in open_loops:
            header.loop_end = len(b.blocks)
        self.is_reached = bool(returns)
        if returns:
            b.start(after)
        return after.parameters if returns else []

    def _enter(self, context: Context, structure: Structure, label: int, block: Block) -> None:
        """Define a block's phis, and state what its loop control promises."""
        start, declarations = 0, self.source.declarations
        for phi in structure.cfg.phis.get(label, ()):
            count, self.b.origin = len(declarations.scalar_types(phi.ids[0])), phi
            stated = declarations.decorations(phi.result, qualifiers.OF_RESULTS)
            define(context, phi, block.parameters[start : start + count], stated)
            block.phis += [phi] * count
            start += count
        if structure.cfg.is_loop_header(label):
            mask, *numbers = structure.cfg.merges[label].literals
            if promises := qualifiers.LOOP_CONTROLS.known(mask.split("|")):
                self.b.assume(
                    f"a loop has {promises[0]}, as it says", key=(label, *promises, *numbers)
                )

    def _straight(self, context: Context, code: Sequence[Instruction]) -> bool:
        """Lower instructions that do not branch. Says whether their end can be reached."""
        self._steps_left -= len(code) + 1
        if self._steps_left < 0:
            raise OverBudget("too much code")
        for instruction in code:
            if instruction.form.name in _ENDINGS:
                raise Malformed("code after the end of a block")
            self.b.block.instructions.append(instruction)
            if instruction.form.name != "OpFunctionCall":
                lower_instruction(context, instruction)
                continue
            self._call(context, instruction)
            if not self.is_reached:
                return False
        return True

    def _call(self, context: Context, call: Instruction) -> None:
        source, (type_, id_, *ids) = self.source, call.ids
        function = source.function(id_)
        expected = [i.ids[0] for i in (function.definition, *function.parameters)]
        if [type_, *map(context.type_of, ids)] != expected:
            raise Malformed("a call whose arguments do not fit the function")
        arguments = [*map(context.item, ids)]
        for number, argument in enumerate(arguments):
            if not isinstance(argument, Pointer | Descriptor):
                self.b.emit(Unused(call, (), argument, (id_, number)))
        result = self.body(self.context(id_), function, arguments)
        if not self.is_reached:
            return
        for declaration in self._structures[id_].cfg.variables:
            self.b.emit(
                Lifetime(declaration, (), (), False, address=Address(source.variables[declaration]))
            )
        self.b.origin = call
        define(
            context,
            call,
            result,
            source.declarations.decorations(call.result, qualifiers.OF_RESULTS),
        )

    def _leave(
        self,
        context: Context,
        structure: Structure,
        label: int,
        last: Instruction,
        targets: dict[int, Block],
    ) -> None:
        """Lower a branch, or an instruction that ends the invocation."""
        block, name = self.b.block, last.form.name
        if name in _ENDINGS:
            lower_instruction(context, last)
            block.stops = True
            return
        if label not in structure.cfg.branches:
            raise Obstacle(f"a block that ends with {name}")
        labels = list(last.ids)
        if name == "OpBranchConditional":
            block.selector, block.cases = context.scalar(labels.pop(0), "bool"), [1]
        elif name == "OpSwitch":
            selector, default, *rest = last.operands
            block.selector = context.scalar(int(selector), "int")
            block.cases = [int(case) & block.selector.type.mask for case in rest[::2]]
            labels = [*map(int, rest[1::2]), int(default)]
            require(len(set(block.cases)) == len(block.cases))
        for target in labels:
            copies = structure.cfg.copies(label, target)
            require(all(context.type_of(value) == phi.ids[0] for phi, value in copies))
            args = [scalar for _, value in copies for scalar in context.scalars(value)]
            if target not in targets:
                targets[target] = Block(target, [self.b.value(arg.type) for arg in args])
            block.edges.append(Edge(targets[target], args))
