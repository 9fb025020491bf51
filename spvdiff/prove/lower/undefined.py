"""Where in a module an undefined value may get to.

A proof of a function or a window by itself takes its inputs for fixed bits, and so may cancel
`x - x`. That is right only if they are defined. This analysis says where they surely are.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from spvdiff.analysis.calls import code_of
from spvdiff.analysis.cfg import control_flow, structured_order
from spvdiff.analysis.memory import ANYWHERE, EXTERNAL, READ_ONLY
from spvdiff.base.graphs import preorder
from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import Compute
from spvdiff.prove.ir.types import Obstacle
from spvdiff.prove.lower.boundaries import exported
from spvdiff.prove.lower.functions import lower_alone
from spvdiff.prove.lower.source import Source
from spvdiff.prove.lower.variables import LOCAL_STORAGE
from spvdiff.spirv.instruction import Form, Instruction, operand_ids
from spvdiff.spirv.module import Function
from spvdiff.spirv.opcodes import RETURNS, TYPED_ACCESS_CHAINS, VARIABLES

# Instructions of these classes only pass values on.
_PASSING = ("Memory", "Atomic", "Function", "Control-Flow")
_ALL = -1  # as a set of bits


class UndefinedValues:
    """The values and variables of a module that may be undefined."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._module = source.module
        origins = [*_undefined_results(source), *_unassigned_variables(source)]
        # Ids, and the negative regions of `analysis.memory`.
        self._tainted = set(preorder(origins, self._successors))

    def may_enter(self, function: Function) -> bool:
        """Whether a function, or a window in the form of one, may read one from outside."""
        if not self._tainted:
            return False
        calls = self._source.effects.calls
        own = code_of(function)
        callees = calls.reachable([*operand_ids(own)])
        code = own + [i for id_ in callees for i in code_of(calls.functions[id_])]
        inside = {i.result for i in code} - {p.result for p in function.parameters}
        outside = self._tainted.intersection(operand_ids(code)) - inside
        for instruction in code:
            name, ids = instruction.form.name, instruction.ids
            if name in TYPED_ACCESS_CHAINS and ids[1] in outside and self._is_place(ids[1], inside):
                outside.add(instruction.result)
                ids = ids[2:]
            elif name == "OpStore" and self._is_place(ids[0], inside):
                ids = ids[1:]
            if not outside.isdisjoint(ids):
                return True
        return EXTERNAL in self._tainted and any(map(self._reads_unknown_memory, code))

    def _is_place(self, pointer: int, inside: set[int]) -> bool:
        """Whether a pointer has no index from outside, so that only its target is in doubt."""
        return pointer in inside or self._module.definitions[pointer].form.name in VARIABLES

    def _successors(self, node: int) -> list[int]:
        """What may be undefined if this is."""
        if node < 0:
            return self._in_unknown_memory(node)
        users = self._module.uses.in_code.get(node, ())
        successors = [reached for user in users for reached in self._reached_by(user, node)]
        return successors + self._other_flows.get(node, [])

    def _reached_by(self, user: Instruction, operand: int) -> list[int]:
        effects = self._source.effects
        if user.form.name == "OpReturnValue":
            return [self._returning[user]]  # a function's id stands for its result
        callee = effects.calls.functions.get(user.ids[1]) if _is_call(user) else None
        if callee and callee.id == operand:
            return [user.result]
        if callee and callee.blocks:
            pairs = zip(callee.parameters, user.ids[2:], strict=False)
            return [parameter.result for parameter, argument in pairs if argument == operand]
        written = effects.of(user).writes
        return [user.result, *written] if user.result else [*written]

    @cached_property
    def _returning(self) -> dict[Instruction, int]:
        return {
            instruction: function.id
            for function in self._module.functions
            for instruction in function.instructions
            if instruction.form.name == "OpReturnValue"
        }

    @cached_property
    def _other_flows(self) -> dict[int, list[int]]:
        """The flows into declarations, back through pointer parameters, and between aliases."""
        module, flows = self._module, dict[int, list[int]]()
        for id_, declaration in module.declarations.items():
            if declaration.form.has_type:
                for operand in declaration.ids[1:]:
                    flows.setdefault(operand, []).append(id_)
        for function in module.functions:
            for call in filter(_is_call, module.uses.in_code.get(function.id, ())):
                for parameter, argument in zip(function.parameters, call.ids[2:], strict=False):
                    if module.types.pointee(parameter.ids[0]):
                        region = self._source.effects.memory.locate(argument).region
                        if region != READ_ONLY:
                            flows.setdefault(parameter.result, []).append(region)
        for id_ in self._aliased_variables():
            flows.setdefault(id_, []).append(EXTERNAL)
        return flows

    def _aliased_variables(self) -> list[int]:
        """The writable variables whose memory may have another name too."""
        by_region: dict[object, list[int]] = {}
        aliased = []
        for id_ in self._writable_globals:
            declaration = self._source.globals[id_]
            if declaration.literals[0] in (*LOCAL_STORAGE, "Output"):
                continue
            try:
                variable = self._source.variables[declaration]
            except Obstacle:
                aliased.append(id_)
                continue
            by_region.setdefault(variable.region, []).append(id_)
            if variable.may_alias:
                aliased.append(id_)
        return aliased + [id_ for ids in by_region.values() if len(ids) > 1 for id_ in ids]

    @cached_property
    def _writable_globals(self) -> list[int]:
        memory = self._source.effects.memory
        return [id_ for id_ in self._source.globals if memory.locate(id_).region != READ_ONLY]

    def _in_unknown_memory(self, region: int) -> list[int]:
        """What may be undefined after a store to a region that is no one variable."""
        code = [i for function in self._module.functions for i in code_of(function)]
        reached = [EXTERNAL, *self._writable_globals]
        reached += (i.result for i in code if i.result and self._reads_unknown_memory(i))
        if region == ANYWHERE:
            reached += (i.result for i in code if i.form.name in VARIABLES)
        return reached

    def _reads_unknown_memory(self, instruction: Instruction) -> bool:
        return min(self._source.effects.of(instruction).reads, default=0) < 0


def _is_call(instruction: Instruction) -> bool:
    return instruction.form.name == "OpFunctionCall"


def _undefined_results(source: Source) -> list[int]:
    """The instructions that may give an undefined value for defined operands, as lowering says."""
    module = source.module
    code = [i for function in module.functions for i in function.instructions]
    code += (i for i in module.globals if i.form.name in ("OpUndef", "OpSpecConstantOp"))
    examples = {instruction.form: instruction for instruction in code}
    doubtful = {
        form
        for form, example in examples.items()
        if form.has_type
        and not form.is_debug
        and form.category not in _PASSING
        and (
            example.result in module.declarations
            or _may_be_undefined(source, example, knows_constants=False)
        )
    }
    by_constants: dict[tuple[Form, tuple[int, ...]], list[Instruction]] = {}
    for instruction in (i for i in code if i.form in doubtful):
        constants = tuple([id_ if id_ in module.declarations else 0 for id_ in instruction.ids])
        by_constants.setdefault((instruction.form, constants), []).append(instruction)
    return [
        instruction.result
        for alike in by_constants.values()
        if _may_be_undefined(source, alike[0], knows_constants=True)
        for instruction in alike
    ]


def _may_be_undefined(source: Source, instruction: Instruction, *, knows_constants: bool) -> bool:
    try:
        statements = lower_alone(source, instruction, knows_constants=knows_constants)
    except Obstacle:
        return True
    return any(isinstance(s, Compute) and s.operation is op.UNDEFINED for s in statements)


class _Assignments(NamedTuple):
    """What a function does with variables, as bits: the globals, its parameters, then its own."""

    needed: int  # it may use them before it has assigned them
    assigned: int  # by the time it returns


def _unassigned_variables(source: Source) -> list[int]:
    """The variables that may be used before all of one is assigned: definite assignment."""
    module, calls = source.module, source.effects.calls
    globals_ = _without_initializer(
        i for i in source.globals.values() if i.literals[0] in (*LOCAL_STORAGE, "Output")
    )
    unassigned: list[int] = []
    if any(entry.model == "Geometry" for entry in module.entry_points):  # an emit resets outputs
        unassigned += (id_ for id_, i in source.globals.items() if i.literals[0] == "Output")
    roots = exported(source).union(entry.function for entry in module.entry_points)
    summaries: dict[int, _Assignments] = {}
    for id_ in calls.callees_first([*calls.functions]):
        function = calls.functions[id_]
        if not function.blocks:
            continue
        own = _without_initializer(function.blocks[0].instructions)
        if not source.is_structured:  # a kernel's loops may have several entries
            unassigned += (*own, *globals_)
            continue
        outer = [*globals_, *(parameter.result for parameter in function.parameters)]
        summary = summaries[id_] = _assignments(function, outer + own, len(globals_), summaries)
        unassigned += (x for n, x in enumerate(own, len(outer)) if summary.needed >> n & 1)
        if id_ in roots:
            unassigned += (x for n, x in enumerate(globals_) if summary.needed >> n & 1)
    return unassigned


def _without_initializer(instructions: Iterable[Instruction]) -> list[int]:
    return [i.result for i in instructions if i.form.name in VARIABLES and not i.ids[1:]]


def _assignments(
    function: Function, variables: Sequence[int], globals_: int, summaries: dict[int, _Assignments]
) -> _Assignments:
    """One pass in reverse postorder is enough, since no back edge brings fewer assignments."""
    numbers = {id_: n for n, id_ in enumerate(variables)}
    graph, of_globals = control_flow(function), (1 << globals_) - 1
    at_start = {function.blocks[0].label: 0}
    needed, at_return = 0, _ALL
    for label, code in structured_order(function, graph):
        assigned = at_start.pop(label, _ALL)
        for instruction in code:
            form, ids = instruction.form, instruction.ids
            if _is_call(instruction) and ids[1] in summaries:
                callee = summaries[ids[1]]
                used, stored = callee.needed & of_globals, callee.assigned & of_globals
                for n, argument in enumerate(ids[2:], globals_):
                    if argument in numbers:
                        used |= (callee.needed >> n & 1) << numbers[argument]
                        stored |= (callee.assigned >> n & 1) << numbers[argument]
                needed |= used & ~assigned
                assigned |= stored
            elif not form.is_debug:
                is_store = form.name == "OpStore"
                read = ids[1:] if is_store else ids
                for id_ in read:
                    if id_ in numbers and not assigned >> numbers[id_] & 1:
                        needed |= 1 << numbers[id_]
                if is_store and ids[0] in numbers:
                    assigned |= 1 << numbers[ids[0]]
        if not graph[label].successors and any(i.form.name in RETURNS for i in code):
            at_return &= assigned
        for successor in graph[label].successors:
            at_start[successor] = at_start.get(successor, _ALL) & assigned
    return _Assignments(needed, at_return)
