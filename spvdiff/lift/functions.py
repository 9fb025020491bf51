"""Lifting the two versions of a function alike.

Whether a value is inlined or named is decided for both at once, so that one new use does not
rewrite every other statement. Each side is lifted with what the other has named, until they agree.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

from spvdiff.align.by_key import bucket
from spvdiff.lift.coalescing import Liveness, coalesce
from spvdiff.lift.constructs import ConstructWriter
from spvdiff.lift.flow import Flow
from spvdiff.lift.inlining import Context, is_reference
from spvdiff.lift.memory import Memory
from spvdiff.lift.nodes import ASSIGNMENT, Node, attributed, listed, phrase
from spvdiff.lift.plan import Decisions, make_plan
from spvdiff.lift.statement import Statement, set_depths
from spvdiff.lift.structure import Structure
from spvdiff.lift.variables import with_declarations
from spvdiff.lift.vocabulary import Vocabulary, literal
from spvdiff.spirv.instruction import Instruction, Literal, operand_ids
from spvdiff.spirv.module import Function

_MOST_ROUNDS = 12  # then every value is named


class Version(NamedTuple):
    """One side of a function."""

    words: Vocabulary
    memory: Memory
    function: Function


class Lifted(NamedTuple):
    statements: list[Statement]
    silent: list[Instruction]  # labels, branches and the like, which the text shows by its shape


class FunctionLifter:
    """If `wanted` is given, only those instructions are lifted, with the constructs around them."""

    def __init__(self, versions: Sequence[Version], wanted: Collection[Instruction] | None) -> None:
        self._sides = [_SideLifter(version, wanted) for version in versions]
        names = versions[0].words.names
        names.enter(versions[0].function.id)

        def may_share(a: int, b: int) -> bool:
            if names.is_given(a) or names.is_given(b):
                return False
            return all(side.may_share(a, b) for side in self._sides)

        self._variables = coalesce([side.liveness for side in self._sides], wanted, may_share)
        self._given = {id_ for side in self._sides for id_ in side.results if names.is_given(id_)}

    def lift(self, decisions: Decisions) -> list[Lifted]:
        decisions.variables = self._variables
        decisions.named = self._given | self._variables.keys()
        lifted: dict[_SideLifter, tuple[Context, Lifted]] = {}
        for attempt in range(2 * _MOST_ROUNDS):
            stale = [
                side for side in self._sides if side not in lifted or _is_stale(lifted[side][0])
            ]
            if not stale:
                break
            if attempt == _MOST_ROUNDS:
                everything = {i.result for side in self._sides for i in side.function.instructions}
                decisions.named |= everything
                decisions.branching |= everything
            for side in stale:
                lifted[side] = side.lift(decisions)
        return [lifted[side][1] for side in self._sides]


def _is_stale(context: Context) -> bool:
    """Whether a later decision contradicts what this pass did."""
    decisions = context.decisions
    unseen = context.inlined | {instruction.result for instruction in context.absorbed} - {0}
    unseen.update(context.timeless)
    uncollapsed = {choice.result for choice in context.choices.values() if choice.shortcut}
    planned = context.collapsed | uncollapsed
    return not (decisions.named.isdisjoint(unseen) and decisions.branching.isdisjoint(planned))


class _SideLifter:
    def __init__(self, version: Version, wanted: Collection[Instruction] | None) -> None:
        self._words, self._memory, self.function = version
        self._flow = flow = Flow(self._words.module, self.function)
        self._structure = Structure(flow, wanted)
        self.liveness = Liveness(self._words.module, flow)
        code = [i for i in self.function.instructions if not i.form.is_debug]
        self._uses = Counter(operand_ids(code))
        self._blocks, self._variables = flow.code, flow.variables
        self._used_elsewhere: set[int] = set()
        if wanted is not None:
            kept = (
                (label, [i for i in block if i in wanted]) for label, block in flow.code.items()
            )
            self._blocks = {label: block for label, block in kept if block}
            self._variables = [variable for variable in flow.variables if variable in wanted]
            inside = Counter(operand_ids(filter(wanted.__contains__, code)))
            self._used_elsewhere = {id_ for id_, n in inside.items() if self._uses[id_] > n}
        phis = (phi for label in self._blocks for phi in flow.phis.get(label, ()))
        self.results = [i.result for i in chain(phis, *self._blocks.values()) if i.result]

    def may_share(self, a: int, b: int) -> bool:
        words, definitions = self._words, self._words.module.definitions
        present = [id_ for id_ in (a, b) if id_ in definitions]
        if not all(
            id_ in self.liveness.homes and definitions[id_].form.has_type for id_ in present
        ):
            return False
        phis = (id_ for id_ in present if definitions[id_].form.name == "OpPhi")
        return len(set(map(words.module.type_of, present))) < 2 and not any(
            id_ in words.decorations for id_ in phis
        )

    def lift(self, decisions: Decisions) -> tuple[Context, Lifted]:
        plan = make_plan(self._words, decisions, self._uses, self._blocks, self._flow)
        context = Context(self._words, self._memory, decisions, plan)
        sharing = bucket((variable, id_) for id_, variable in decisions.variables.items())

        def may_hoist(phi: int, block: int) -> bool:
            others = sharing.get(decisions.variables.get(phi, 0), ())
            return not any(self.liveness.is_live_at_end(id_, block) for id_ in others)

        body = ConstructWriter(context, may_hoist).write(self._structure.elements)
        if body and body[-1].text == "return;":
            context.silent += body.pop().instructions
        body = with_declarations(context, body, self._variables, self._used_elsewhere)
        statements = [self._header(context), *body]
        if self.function.blocks:
            statements.append(Statement("close", phrase("}"), "}", self.function.end))
        set_depths(statements)
        return context, Lifted(statements, self._structure.silent + context.silent)

    def _header(self, context: Context) -> Statement:
        words, function = self._words, self.function
        definition = function.definition
        parameters = [
            i for i in function.head if i.form.name in ("OpFunctionParameter", "OpGraphInputARM")
        ]
        controls = [
            literal(p) for p in definition.form.parts if isinstance(p, Literal) and p.text != "None"
        ]
        name, end = words.declared_name(function.id), " {" if function.blocks else ""
        declared = listed(self._parameter(parameter) for parameter in parameters)
        node = phrase(
            words.type(definition.ids[0]),
            " ",
            name,
            "(",
            *declared,
            ")" + end,
            precedence=ASSIGNMENT,
        )
        own = [definition, *parameters]
        signature = *map(context.key, own), *(words.term(id_).signature for id_ in definition.ids)
        covered = [
            i
            for i in context.with_annotations(own)
            if not i.form.name.startswith("OpExecutionMode")
        ]
        node = attributed(controls + words.attributes(function.id), node)
        if not function.blocks:
            return Statement("simple", node, definition, covered + function.end, signature)
        return Statement("open", node, definition, covered, signature)

    def _parameter(self, parameter: Instruction) -> Node:
        words, type_ = self._words, parameter.ids[0]
        if is_reference(words, parameter):
            node = phrase(
                words.type(words.types.pointee(type_)), "& ", words.declared_name(parameter.result)
            )
        else:
            node = phrase(words.type(type_), " ", words.declared_name(parameter.result))
        return attributed(words.attributes(parameter.result), node)
