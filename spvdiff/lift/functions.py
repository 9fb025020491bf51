"""Lifting the two versions of a function alike.

A value that one side must name is named on the other too, so that one new use does not rewrite
every other statement. Each side is lifted with what the other has named, until they agree.
"""

from collections import Counter
from collections.abc import Collection, Container, Sequence, Set
from itertools import chain
from typing import NamedTuple

from spvdiff.analysis.calls import code_of
from spvdiff.analysis.cfg import Cfg
from spvdiff.analysis.constructs import Constructs
from spvdiff.analysis.effects import EffectModel
from spvdiff.lift.coalescing import Phis, coalesce
from spvdiff.lift.control_flow import ConstructWriter
from spvdiff.lift.inlining import Context, is_reference
from spvdiff.lift.nodes import Node, Op
from spvdiff.lift.plan import Decisions, make_plan
from spvdiff.lift.statement import Statement, flatten
from spvdiff.lift.variables import with_declarations
from spvdiff.lift.vocabulary import Vocabulary
from spvdiff.spirv.instruction import Instruction, operand_ids
from spvdiff.spirv.module import Function

_MOST_ROUNDS = 12  # then every value is named
_LONGEST_LOOP_TEST = 3  # blocks


class Version(NamedTuple):
    """One side of a function."""

    words: Vocabulary
    model: EffectModel
    function: Function


class Lifted(NamedTuple):
    statements: list[Statement]
    silent: list[Instruction]  # labels, branches and the like, which show in the nesting alone


class FunctionLifter:
    """Lifts both versions of one function.

    If `wanted` is given, only those instructions are lifted, with the constructs around them.
    """

    def __init__(self, versions: Sequence[Version], wanted: Collection[Instruction] | None) -> None:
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
        lifted: dict[_SideLifter, tuple[Context, Lifted]] = {}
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


def _is_stale(context: Context) -> bool:
    """Whether a later decision contradicts what this pass did."""
    decisions = context.decisions
    unseen = context.inlined | {instruction.result for instruction in context.absorbed} - {0}
    unseen.update(context.invariant)
    uncollapsed = {choice.result for choice in context.choices.values() if choice.shortcut}
    planned = context.collapsed | uncollapsed
    return not (decisions.named.isdisjoint(unseen) and decisions.branching.isdisjoint(planned))


class _SideLifter:
    def __init__(self, version: Version, wanted: Collection[Instruction] | None) -> None:
        self._words, self._model, self.function = version
        self._cfg = cfg = Cfg(self.function)
        self._constructs = Constructs(cfg, self._words.module.constants, wanted)
        self.phis = Phis(self._words, cfg, wanted)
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
        decisions, words = Decisions(unfolded, explicit, edited), self._words
        decisions.named = {id_ for id_ in self.results if words.symbols.is_named(words.module, id_)}
        decisions.symbols, decisions.coalesced = self.phis.symbols, self.phis.sharing.keys()
        return decisions

    def follows(self, other: "_SideLifter", named: set[int]) -> set[int]:
        """The values that the other side names, and that this side should name too.

        Not among them are values that control a loop, a load that the other side has replaced, and
        a value that goes to a variable which the other side lacks.
        """
        own, others = self._words.module.definitions, other._words.module.definitions

        def are_alike(id_: int) -> bool:
            names = {own[id_].form.name, others[id_].form.name}
            variables = () if "OpLoad" in names else self.phis.accessed.get(id_, ())
            if not all(variable in other.phis.variables for variable in variables):
                return False
            return len(names) == 1 or not (names & {"OpLoad", "OpPhi", "OpVariable"})

        shared = (id_ for id_ in named - self._loop_control if id_ in own and id_ in others)
        return set(filter(are_alike, shared))

    def lift(self, decisions: Decisions) -> tuple[Context, Lifted]:
        plan = make_plan(self._words, decisions, self._uses, self._blocks, self._cfg)
        context = Context(self._words, self._model, decisions, plan)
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
        cfg, found = self._cfg, []
        for header in filter(cfg.is_loop_header, cfg.merges):
            after, *continuing = cfg.exits[header].merges or [0]
            path = [header]
            while len(path) < _LONGEST_LOOP_TEST and len(cfg.exits[path[-1]].successors) == 1:
                path += cfg.exits[path[-1]].successors
            if after in cfg.exits[path[-1]].successors:
                found += path
            found += continuing
        return found

    def _header(self, context: Context) -> Statement:
        words, function = self._words, self.function
        definition = function.definition
        parameters = [
            i for i in function.head if i.form.name in ("OpFunctionParameter", "OpGraphInputARM")
        ]
        controls = [Node(Op.ATTRIBUTE, value=c) for c in definition.literals if c != "None"]
        node = Node(
            Op.FUNCTION,
            [
                words.type(definition.ids[0]),
                words.declared_name(words.symbol(function.id)),
                *map(self._parameter, parameters),
            ],
            value=bool(function.blocks),
            attributes=controls + words.attributes(function.id),
        )
        own = [definition, *parameters]
        types = (words.expression(id_).signature for id_ in definition.ids)
        signature = *map(context.key, own), *types
        annotated = context.with_annotations(own)
        covered = [i for i in annotated if not i.form.name.startswith("OpExecutionMode")]
        if not function.blocks:
            return Statement("simple", node, definition, covered + function.end, signature)
        return Statement("open", node, definition, covered, signature)

    def _parameter(self, parameter: Instruction) -> Node:
        words, op, type_ = self._words, Op.LOCAL, parameter.ids[0]
        if is_reference(words, parameter):
            op, type_ = Op.REFERENCE, words.types.pointee(type_)
        children = words.type(type_), words.declared_name(words.symbol(parameter.result))
        return Node(op, children, type_, attributes=words.attributes(parameter.result))
