"""Which changed instructions a proof speaks for, and which feed no result.

It speaks for those that a result depends on. It also speaks for a value that nothing reads, such as
a store to a variable that is never loaded, if OLD has the same value in the same kind of place.
"""

from collections.abc import Hashable, Iterable, Sequence, Set
from functools import partial

from spvdiff.base.graphs import preorder
from spvdiff.prove.check.claims import Claim
from spvdiff.prove.check.induction import Knowledge
from spvdiff.prove.check.runs import SymbolicLoop, Trace
from spvdiff.prove.check.terms import are_alike
from spvdiff.prove.dependence import Dependence, Node, Reached, with_arguments
from spvdiff.prove.ir.code import (
    Access,
    BasicBlock,
    Intrinsic,
    IrStatement,
    Program,
    Storage,
    Trait,
)
from spvdiff.prove.ir.types import Obstacle
from spvdiff.prove.lower.instructions.dispatch import constant_bits
from spvdiff.prove.lower.sameness import Sameness
from spvdiff.prove.lower.source import Source
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.opcodes import ACCESS_CHAINS, FUNCTION_FRAME, MERGES
from spvdiff.spirv.sections import is_constant

_MOST_TRIES = 8  # for a partner of a value that nothing reads
# They compute nothing, so they are covered if any code of their function is.
_FRAMING = FUNCTION_FRAME | MERGES | {"OpBranch", "OpReturn", "OpUnreachable", "OpNop"}


class Coverage:
    """What one proof covers of NEW's program."""

    def __init__(
        self, program: Program, source: Source, claim: Claim, knowledge: Knowledge
    ) -> None:
        self._program = program
        self._source = source
        self._module = source.module
        self._claim = claim
        self._knowledge = knowledge
        self._old, self._new = claim.runs
        self._dependence = Dependence(program)
        moments = self._old.now, self._new.now
        holds = partial(knowledge.hold, moments=moments, is_guess=True)
        # The variables that both sides have, that nothing reads, and that may end up different.
        self.apart = {region for region, goals in claim.optional.items() if not holds(goals)}
        self._executed = self._new.instructions
        statements = (s for s in program.statements() if s.results or isinstance(s, Access))
        self._with_statements = {s.origin for s in statements}

    def covered(self, wanted: Set[Instruction]) -> set[Instruction]:
        """The instructions that the proof covers. It stops looking once it has the wanted ones."""
        covered = self._slice(self._results())
        # A variable's initializer has a statement, but is in no block.
        if not covered.issuperset(wanted & (self._executed | self._with_statements)):
            covered |= self._slice(self._matched(covered))
        return covered

    def _results(self) -> list[Node]:
        program, dependence = self._program, self._dependence
        addresses = filter(None, (statement.address for statement in program.statements()))
        seen = {a.variable.region for a in addresses if a.variable.storage is not Storage.LOCAL}
        seen |= self._claim.optional.keys() - self.apart
        written = (r for r in dependence.written if r in seen or r in self._claim.goals)
        roots = [node for region in written for node in dependence.at_the_end(region)]
        roots += (statement for statement in program.statements() if _is_ordered(statement))
        roots += (value for values in program.results.values() for value in values)
        return [*roots, *(Reached(block) for block in program.blocks if block.stops)]

    def _slice(self, roots: Iterable[Node]) -> set[Instruction]:
        """The instructions that ran and that these depend on, with those that pass values on."""
        origins = self._returns_of_root()
        for node in self._dependence.slice(roots):
            if isinstance(node, IrStatement | BasicBlock) and node.origin:
                block = node if isinstance(node, BasicBlock) else self._dependence.places[node][0]
                origins += [node.origin] if block in self._new.executed else []
        return {*preorder(origins, self._passing), *filter(self._has_no_value, self._executed)}

    def _returns_of_root(self) -> list[Instruction]:
        """The instructions that give the program's result, if it is a function that has one."""
        blocks = self._program.blocks if self._program.results else []
        ends = (b.origin for b in blocks if all(target is blocks[-1] for target, _ in b.edges))
        return [i for i in ends if i and i.form.name == "OpReturnValue" and i in self._executed]

    def _has_no_value(self, instruction: Instruction) -> bool:
        """Whether it only leads somewhere, so that running it is all there is to cover."""
        name, ids = instruction.form.name, instruction.ids
        if name == "OpFunctionCall":
            return self._module.types.is_void(ids[0])
        return name in ("OpReturn", "OpBranch") or (name == "OpSwitch" and len(ids) == 2)

    def _passing(self, instruction: Instruction) -> list[Instruction]:
        """The instructions that hand their operands on to this one."""
        name, ids, definitions = instruction.form.name, instruction.ids, self._module.definitions
        if name == "OpFunctionParameter":
            return self._arguments(instruction)
        operands = [*filter(self._only_passes, map(definitions.__getitem__, ids))]
        code = self._source.function(ids[1]).instructions if name == "OpFunctionCall" else ()
        return operands + [
            i for i in code if i.form.name == "OpReturnValue" and i in self._executed
        ]

    def _only_passes(self, instruction: Instruction) -> bool:
        """Whether an instruction has no statements of its own that a slice could have found."""
        if instruction.form.name == "OpFunctionParameter":
            return True
        return instruction in self._executed and (
            instruction not in self._with_statements
            or instruction.form.name in ACCESS_CHAINS
            or instruction.form.name in ("OpFunctionCall", "OpPhi")
        )

    def _arguments(self, parameter: Instruction) -> list[Instruction]:
        function = next(f for f in self._module.functions if parameter in f.head)
        number = function.parameters.index(parameter)
        calls = (i for i in self._module.uses.in_code.get(function.id, ()) if i in self._executed)
        return [
            *filter(
                self._only_passes,
                (self._module.definitions[call.ids[2 + number]] for call in calls),
            )
        ]

    def _matched(self, covered: Set[Instruction]) -> list[Node]:
        """The uncovered statements for which each trace has a separate equal trace in OLD."""
        by_value: dict[Hashable, list[Trace]] = {}
        free: dict[Hashable, dict[int, Trace]] = {}
        for old in self._old.traces:
            by_value.setdefault(self._key(old, old.loop), []).append(old)
            free.setdefault((old.kind, old.loop), {})[id(old)] = old
        rest = []
        for new in self._new.traces:
            loop = self._knowledge.partners.get(new.loop)
            if same := by_value.get(self._key(new, loop)):
                del free[new.kind, loop][id(same.pop())]
            elif new.node.origin not in covered:
                rest.append((new, free.get((new.kind, loop), {})))
        failed = {new.node for new, olds in rest if not self._take_partner(new, olds)}
        nodes = {
            t.node
            for t in self._new.traces
            if t.node.origin not in covered and t.kind not in self.apart
        } - failed
        blocks = [node for node in nodes if isinstance(node, BasicBlock)]
        return [
            *blocks,
            *(x for n in nodes if isinstance(n, IrStatement) for x in with_arguments(n)),
        ]

    def _key(self, trace: Trace, loop: SymbolicLoop | None) -> Hashable:
        return trace.kind, loop, *map(self._knowledge.rewritten, (trace.guard, *trace.values))

    def _take_partner(self, new: Trace, free: dict[int, Trace]) -> bool:
        terms, id_ = self._knowledge.terms, new.node.origin and new.node.origin.result
        alike = [old for old in free.values() if are_alike(old.values, new.values)]
        alike.sort(key=lambda old: (old.node.origin and old.node.origin.result) != id_)
        terms.spend(len(free) >> 2)
        for old in alike[:_MOST_TRIES]:
            goals = [(old.guard, new.guard, terms.true)]
            for a, b in zip(old.values, new.values, strict=True):
                goals += (a, b, new.guard), (b, a, new.guard)
            if self._knowledge.hold(goals, (old.moment, new.moment), is_guess=True):
                del free[id(old)]
                return True
        return False


def _is_ordered(statement: IrStatement) -> bool:
    if isinstance(statement, Intrinsic):
        return bool(statement.traits & Trait.ORDERED)
    return isinstance(statement, Access) and bool(statement.order)


def wanted_code(
    new: Source, sameness: Sameness, added: Set[Instruction], old: Source
) -> set[Instruction]:
    """The code that was added or altered, also through a constant that it uses."""
    module = new.module
    altered = (
        id_
        for id_ in sameness.altered
        if id_ in old.module.definitions and id_ in module.declarations
    )
    constants = (id_ for id_ in altered if is_constant(module.declarations[id_].form))
    users = (i for id_ in constants for i in module.uses.in_code.get(id_, ()))
    return (set(added) - set(module.globals)).union(users)


def unobserved(
    sources: Sequence[Source],
    sameness: Sameness,
    added: Set[Instruction],
    covered: Set[Instruction],
) -> list[Instruction]:
    """The added and altered instructions that no proof covers."""
    old, new = sources
    wanted, missed = wanted_code(new, sameness, added, old), list[Instruction]()
    for function in new.module.functions:
        code = function.instructions
        if wanted.isdisjoint(code):
            continue
        is_run = not covered.isdisjoint(code)
        for i in filter(wanted.__contains__, code):
            is_framing = i.form.name in _FRAMING or (i.form.name == "OpVariable" and not i.ids[1:])
            if i not in covered and not (is_run and is_framing):
                missed.append(i)
    for id_ in sameness.altered & old.globals.keys() & new.globals.keys():
        starts = [[_meaning(source, x) for x in source.globals[id_].ids[1:]] for source in sources]
        if starts[0] != starts[1] and new.globals[id_] not in covered:
            missed.append(new.globals[id_])
    before, after = (
        [i for i in source.module.globals if is_constant(i.form)] for source in sources
    )
    unused = [i for i in after if i in added and not new.module.uses.counts[i.result]]
    known = {_meaning(old, constant.result) for constant in before} if unused else set()
    return missed + [constant for constant in unused if _meaning(new, constant.result) not in known]


def _meaning(source: Source, constant: int) -> Hashable:
    """What a constant is, however it is spelled."""
    try:
        type_ = source.module.type_of(constant)
        return source.declarations.digest(type_), constant_bits(
            source, constant
        ) or source.declarations.digest(constant)
    except Obstacle as obstacle:
        return obstacle
