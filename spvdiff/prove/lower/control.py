"""Lowering the blocks, branches and variables of a function, with its calls inlined."""

from collections.abc import Callable, Hashable, Sequence

from spvdiff.prove.ir.code import (
    Access,
    Address,
    BasicBlock,
    Edge,
    Intrinsic,
    Lifetime,
    Program,
    Region,
    Storage,
    Trait,
    Unused,
)
from spvdiff.prove.ir.types import Malformed, Obstacle, OverBudget
from spvdiff.prove.ir.verifier import verify
from spvdiff.prove.lower import qualifiers
from spvdiff.prove.lower.builder import Builder, Scalars
from spvdiff.prove.lower.context import Context, Descriptor, Item, PointerValue, Site, require
from spvdiff.prove.lower.instructions.dispatch import Globals, define, lower_instruction
from spvdiff.prove.lower.instructions.memory import store
from spvdiff.prove.lower.instructions.pointers import from_address, to_variable
from spvdiff.prove.lower.interface import live_outputs
from spvdiff.prove.lower.source import Source
from spvdiff.prove.lower.structure import Structure
from spvdiff.spirv import constants
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.spirv.module import Function
from spvdiff.spirv.opcodes import INVOCATION_EXITS, RETURNS

_DEEPEST = 120  # calls within calls
_OF_PARAMETERS = qualifiers.OF_MEMORY | {"Uniform", "UniformId"}
_OF_FUNCTIONS = {"RelaxedPrecision", "LinkageAttributes"}


class Lowering:
    """Builds one program. Its first block is kept for constants."""

    def __init__(self, source: Source, most_values: int) -> None:
        self.source = source
        self.b = Builder(most_values)
        self.globals = Globals(source, self.b)
        self.is_reached = True  # whether any path leads to where the builder is
        self._contexts: list[Context] = []
        self._stack: list[int] = []
        self._structures: dict[int, Structure] = {}
        self._steps_left = most_values
        self.b.block.edges.append(Edge(second := BasicBlock(0)))
        self.b.start(second)

    def context(self, function: int, missing: Callable[[int], Item] | None = None) -> Context:
        context = Context(self.source, self.b, missing or self.globals.__getitem__)
        context.function = function
        self._contexts.append(context)
        return context

    def finish(self, results: dict[Hashable, Scalars], *, is_whole: bool = False) -> Program:
        """The program, verified. With `is_whole`, no other code runs in the invocation."""
        b, declared, needs_helpers = self.b, set[Region](), not is_whole
        for statement in (statement for block in b.blocks for statement in block.statements):
            if isinstance(statement, Lifetime) and statement.address:
                declared.add(statement.address.variable.region)
            elif isinstance(statement, Intrinsic) and statement.traits & Trait.CONVERGENT:
                needs_helpers = True
        program = Program(
            b.blocks,
            [*b.constants.values()],
            b.value_count,
            results,
            declared,
            has_addresses=self.source.is_kernel,
            has_helpers=needs_helpers and self.source.entry.model == "Fragment",
        )
        dominators = verify(program)
        for context in self._contexts:
            if not all(dominators.has(b.blocks[user], home) for user, home in context.uses):
                raise Malformed("an id is used where its definition may not have run")
        return program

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
                is_shared = variable.storage in (Storage.WORKGROUP, Storage.SHARED_OUTPUT)
                if not is_null or not is_shared:
                    raise Obstacle(f"the initializer of {variable.name}")
                b.intrinsic("starts as zero", address=Address(variable, variable.offset))

    def _declare(self, context: Context, declaration: Instruction) -> PointerValue:
        variable = self.source.variables[declaration]
        pointer = to_variable(context, variable, declaration.result)
        self.b.origin = declaration
        if variable.storage is Storage.LOCAL:
            self.b.emit(Lifetime(declaration, (), (), is_start=True, address=pointer.address))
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
            self._pass(context, parameter, argument)
        if function.id not in self._structures:
            self._structures[function.id] = Structure(
                function, is_structured=self.source.is_structured
            )
        structure = self._structures[function.id]
        for declaration in structure.cfg.variables:
            require(declaration.literals[0] == "Function")
            context.define(declaration.result, self._declare(context, declaration))
        self._stack.append(function.id)
        result = self.blocks(context, function, structure)
        self._stack.pop()
        return context.relaxed(result) if "RelaxedPrecision" in stated else result

    def _pass(self, context: Context, parameter: Instruction, argument: Item) -> None:
        stated = self.source.declarations.decorations(parameter.result, _OF_PARAMETERS)
        attributes = [x.text for x in stated.get("FuncParamAttr", ()) if isinstance(x, Literal)]
        if self._stack and "ByVal" in attributes:
            raise Obstacle("a pointer that is passed by value")
        if "Restrict" in stated and not isinstance(argument, PointerValue | Descriptor):
            argument = from_address(context, argument[0], parameter.ids[0])
        self.b.origin = parameter
        define(context, parameter, argument, stated)

    def blocks(self, context: Context, function: Function, structure: Structure) -> Scalars:
        """Lower blocks, of which the first goes on where the builder is."""
        b, first = self.b, self.b.block
        result_type = function.definition.ids[0]
        returned = self.source.declarations.scalar_types(result_type)
        targets = {structure.order[0]: first}
        after = BasicBlock(0, [*map(b.value, returned)] if self._stack else [], rejoins=first)
        open_loops: list[tuple[int, BasicBlock]] = []
        returns = 0
        for position, label in enumerate(structure.order):
            while open_loops and open_loops[-1][0] <= position:
                open_loops.pop()[1].loop_end = len(b.blocks)
            if not (block := targets.get(label)):
                continue
            if position:
                b.start(block)
                header = targets.get(structure.rejoins.get(label, 0))
                block.rejoins = header if self.source.is_structured else first
            if label in structure.loop_ends:
                open_loops.append((structure.loop_ends[label], block))
            *code, last = structure.cfg.code[label]
            self._enter(context, structure, label, block)
            if not self._straight(context, code[: -1 if label in structure.cfg.merges else None]):
                continue
            b.origin = b.block.origin = last
            b.block.instructions.append(last)
            if last.form.name not in RETURNS:
                self._leave(context, structure, label, last, targets)
                continue
            is_void = self.source.module.types.is_void(result_type)
            expected = [result_type] if self._stack and not is_void else []  # a window has none
            require([*map(context.type_of, last.ids)] == expected)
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

    def _enter(self, context: Context, structure: Structure, label: int, block: BasicBlock) -> None:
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
                key = label, *promises, *numbers
                self.b.assume(f"a loop has {promises[0]}, as it says", key=key)

    def _straight(self, context: Context, code: Sequence[Instruction]) -> bool:
        """Lower instructions that do not branch. Says whether their end can be reached."""
        self._steps_left -= len(code) + 1
        if self._steps_left < 0:
            raise OverBudget("too much code")
        for instruction in code:
            if instruction.form.name in INVOCATION_EXITS:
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
        given = [type_, *map(context.type_of, ids)]
        if len(given) != len(expected) or not all(map(source.may_stand_for, given, expected)):
            raise Malformed("a call whose arguments do not fit the function")
        arguments = [*map(context.item, ids)]
        for number, argument in enumerate(arguments):
            if not isinstance(argument, PointerValue | Descriptor):
                self.b.emit(Unused(call, (), argument, (id_, number)))
        result = self.body(self.context(id_), function, arguments)
        if not self.is_reached:
            return
        for declaration in self._structures[id_].cfg.variables:
            address = Address(source.variables[declaration])
            self.b.emit(Lifetime(declaration, (), (), is_start=False, address=address))
        self.b.origin = call
        stated = source.declarations.decorations(call.result, qualifiers.OF_RESULTS)
        define(context, call, result, stated)

    def _leave(
        self,
        context: Context,
        structure: Structure,
        label: int,
        last: Instruction,
        targets: dict[int, BasicBlock],
    ) -> None:
        """Lower a branch, or an instruction that ends the invocation."""
        block, name = self.b.block, last.form.name
        if name in INVOCATION_EXITS:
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
                targets[target] = BasicBlock(target, [self.b.value(arg.type) for arg in args])
            block.edges.append(Edge(targets[target], args))
