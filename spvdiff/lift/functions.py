"""Lifting both sides of a comparison, with the two versions of each function alike.

A value that one side must name is named on the other too, so that one new use does not rewrite
every other statement. Each side is lifted with what the other has named, until they agree.
"""

from collections import Counter
from collections.abc import Collection, Container, Iterator, Sequence, Set
from itertools import chain
from typing import NamedTuple

from spvdiff.analysis.calls import code_of
from spvdiff.analysis.cfg import Cfg
from spvdiff.analysis.constructs import Constructs
from spvdiff.analysis.effects import EffectModel
from spvdiff.compare.space import CommonSpace
from spvdiff.lift.coalescing import PhiVariables, coalesce
from spvdiff.lift.control_flow import ConstructWriter
from spvdiff.lift.declarations import DeclarationLifter
from spvdiff.lift.inlining import LiftContext
from spvdiff.lift.leaves import Leaves, function_controls, leaves_of_both
from spvdiff.lift.nodes import Node, Op, Statement, flatten
from spvdiff.lift.plan import Decisions, make_plan
from spvdiff.lift.variables import with_declarations
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.instruction import Instruction, operand_ids
from spvdiff.spirv.module import Function, Header, Module
from spvdiff.spirv.opcodes import is_execution_mode

_MOST_ROUNDS = 12  # then every value is named
_LONGEST_LOOP_TEST = 3  # blocks


class _Version(NamedTuple):
    """One side of a function."""

    leaves: Leaves
    model: EffectModel
    function: Function


class Lifted(NamedTuple):
    statements: list[Statement]
    silent: list[Instruction]  # labels, branches and the like, which show in the nesting alone


class ModuleLifter:
    """Lifts both sides of a comparison, or one module on its own."""

    def __init__(self, space: CommonSpace, grammar: Grammar) -> None:
        self.leaves = leaves_of_both(space, grammar)
        self.symbols = self.leaves[0].symbols
        modules = space.old, space.new
        self.functions = [{f.id: f for f in module.functions} for module in modules]
        self.models = [EffectModel(module) for module in modules]

    @classmethod
    def of_one(cls, module: Module, grammar: Grammar) -> "ModuleLifter":
        """A lifter for a single module, which it takes as the old side."""
        return cls(CommonSpace(module, Module(Header(), []), {}), grammar)

    def function(self, id_: int, wanted: Collection[Instruction] | None = None) -> "FunctionLifter":
        """The lifter of a function, for each side that has it."""
        sides = zip(self.leaves, self.models, self.functions, strict=True)
        return FunctionLifter(
            [_Version(leaves, model, by_id[id_]) for leaves, model, by_id in sides if id_ in by_id],
            wanted,
        )

    def old_statements(self) -> Iterator[tuple[int, list[Statement]]]:
        """The declarations under the id 0, then each function. Debug information is left out."""
        leaves = self.leaves[0]
        module, declarations = leaves.module, DeclarationLifter(leaves)
        statements = [statement for group in declarations.statements() for statement in group]
        unused = (
            i
            for id_, i in module.declarations.items()
            if not module.uses.counts[id_] and leaves.is_inlined(id_) and not i.form.is_debug
        )
        statements += (
            declarations.declare(i) for i in unused if not leaves.is_large_constant(i.result)
        )
        yield 0, statements
        for function in module.functions:  # an invalid module may use an id twice
            lifter = FunctionLifter([_Version(leaves, self.models[0], function)], None)
            yield function.id, lifter.lift()[0].statements


class FunctionLifter:
    """Lifts both versions of one function.

    If `wanted` is given, only those instructions are lifted, with the constructs around them.
    """

    def __init__(
        self, versions: Sequence[_Version], wanted: Collection[Instruction] | None
    ) -> None:
        self._sides = [_SideLifter(version, wanted) for version in versions]
        coalesce([side.phis for side in self._sides])

    def lift(
        self,
        unfolded: Container[Instruction] = (),
        explicit: Set[Instruction] = frozenset(),
        edited: Container[int] = (),
        named: Set[int] = frozenset(),
    ) -> list[Lifted]:
        """Each side's statements. The arguments are those of `Decisions`."""
        decisions = {side: side.decisions(unfolded, explicit, edited) for side in self._sides}
        for own in decisions.values():
            own.named |= named
        lifted: dict[_SideLifter, tuple[LiftContext, Lifted]] = {}
        for attempt in range(2 * _MOST_ROUNDS):
            if attempt == _MOST_ROUNDS:
                for side, own in decisions.items():
                    own.named.update(side.results)
                    own.branching.update(i.result for i in side.function.instructions)
            is_settled = True
            for side, own in decisions.items():
                for other in decisions.keys() - {side}:
                    own.named |= side.follows(other, decisions[other].named - own.named)
                    own.branching |= decisions[other].branching
                if side not in lifted or _is_stale(lifted[side][0]):
                    lifted[side], is_settled = side.lift(own), False
            if is_settled:
                break
        return [lifted[side][1] for side in self._sides]


def _is_stale(context: LiftContext) -> bool:
    """Whether a later decision contradicts what this pass did."""
    decisions = context.decisions
    unseen = context.inlined | {instruction.result for instruction in context.absorbed} - {0}
    unseen.update(context.invariant)
    uncollapsed = {
        ternary.result for ternary in context.ternaries.values() if ternary.short_circuit
    }
    planned = context.collapsed | uncollapsed
    return not (decisions.named.isdisjoint(unseen) and decisions.branching.isdisjoint(planned))


class _SideLifter:
    def __init__(self, version: _Version, wanted: Collection[Instruction] | None) -> None:
        self._leaves, self._model, self.function = version
        self._cfg = cfg = Cfg(self.function)
        self._constructs = Constructs(cfg, self._leaves.module.constants, wanted)
        self.phis = PhiVariables(self._leaves, cfg, wanted)
        code = code_of(self.function)
        self._uses = Counter(operand_ids(code))
        self._blocks, self._variables = cfg.code, cfg.variables
        self._used_elsewhere: set[int] = set()
        if wanted is not None:
            kept = ((label, [i for i in block if i in wanted]) for label, block in cfg.code.items())
            self._blocks = {label: block for label, block in kept if block}
            self._variables = [variable for variable in cfg.variables if variable in wanted]
            inside = Counter(operand_ids(filter(wanted.__contains__, code)))
            self._used_elsewhere = {id_ for id_, n in inside.items() if self._uses[id_] > n}
        phis = (phi for label in self._blocks for phi in cfg.phis.get(label, ()))
        self.results = [i.result for i in chain(phis, *self._blocks.values()) if i.result]
        self._loop_control = {i.result for b in self._loop_control_blocks() for i in cfg.code[b]}

    def decisions(
        self, unfolded: Container[Instruction], explicit: Set[Instruction], edited: Container[int]
    ) -> Decisions:
        decisions, leaves = Decisions(unfolded, explicit, edited), self._leaves
        decisions.named = {
            id_ for id_ in self.results if leaves.symbols.is_named(leaves.module, id_)
        }
        decisions.symbols, decisions.coalesced = self.phis.symbols, self.phis.sharing.keys()
        return decisions

    def follows(self, other: "_SideLifter", named: set[int]) -> set[int]:
        """The values that the other side names, and that this side should name too.

        Not among them are values that control a loop, a load that the other side has replaced, and
        a value that goes to a variable which the other side lacks.
        """
        own, others = self._leaves.module.definitions, other._leaves.module.definitions

        def are_alike(id_: int) -> bool:
            names = {own[id_].form.name, others[id_].form.name}
            variables = () if "OpLoad" in names else self.phis.accessed.get(id_, ())
            if not all(variable in other.phis.variables for variable in variables):
                return False
            return len(names) == 1 or not (names & {"OpLoad", "OpPhi", "OpVariable"})

        shared = (id_ for id_ in named - self._loop_control if id_ in own and id_ in others)
        return set(filter(are_alike, shared))

    def lift(self, decisions: Decisions) -> tuple[LiftContext, Lifted]:
        plan = make_plan(self._leaves, decisions, self._uses, self._blocks, self._cfg)
        context = LiftContext(self._leaves, self._model, decisions, plan)
        body = ConstructWriter(context, self._constructs, self.phis.may_hoist).write()
        if body and body[-1].node.op == "OpReturn":
            context.silent += body.pop().instructions
        body = with_declarations(context, flatten(body), self._variables, self._used_elsewhere)
        statements = [self._header(context), *body]
        if self.function.blocks:
            statements.append(Statement("close", Node(Op.END), Op.END, self.function.end))
        return context, Lifted(flatten(statements), self._constructs.silent + context.silent)

    def _loop_control_blocks(self) -> list[int]:
        """The blocks that test or step a loop."""
        cfg, labels = self._cfg, []
        for header in filter(cfg.is_loop_header, cfg.merges):
            after, *continuing = cfg.exits[header].merges or [0]
            path = [header]
            while len(path) < _LONGEST_LOOP_TEST and len(cfg.exits[path[-1]].successors) == 1:
                path += cfg.exits[path[-1]].successors
            if after in cfg.exits[path[-1]].successors:
                labels += path
            labels += continuing
        return labels

    def _header(self, context: LiftContext) -> Statement:
        leaves, function = self._leaves, self.function
        definition = function.definition
        parameters = [
            i for i in function.head if i.form.name in ("OpFunctionParameter", "OpGraphInputARM")
        ]
        node = Node(
            Op.FUNCTION,
            [
                leaves.type(definition.ids[0]),
                leaves.declared_name(leaves.symbol(function.id)),
                *map(self._parameter, parameters),
            ],
            value=bool(function.blocks),
            attributes=function_controls(definition) + leaves.attributes(function.id),
        )
        own = [definition, *parameters]
        types = (leaves.expression(id_).signature for id_ in definition.ids)
        signature = *map(context.key, own), *types
        annotated = context.with_annotations(own)
        covered = [i for i in annotated if not is_execution_mode(i.form.name)]
        if not function.blocks:
            return Statement("simple", node, definition, covered + function.end, signature)
        return Statement("open", node, definition, covered, signature)

    def _parameter(self, parameter: Instruction) -> Node:
        leaves, op, type_ = self._leaves, Op.LOCAL, parameter.ids[0]
        if leaves.is_reference(parameter):
            op, type_ = Op.REFERENCE, leaves.types.pointee(type_)
        children = leaves.type(type_), leaves.declared_name(leaves.symbol(parameter.result))
        return Node(op, children, type_, attributes=leaves.attributes(parameter.result))
