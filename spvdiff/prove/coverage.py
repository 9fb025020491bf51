"""Which changed instructions a proof speaks for, and which feed no result.

It speaks for those that a result depends on. It also speaks for a value that nothing reads, such as
a store to a variable that is never loaded, if OLD has the same value in the same kind of place.
"""

from collections.abc import Hashable, Iterable, Sequence, Set

from spvdiff.base.graphs import preorder
from spvdiff.prove.check.claims import Claim
from spvdiff.prove.check.induction import Knowledge
from spvdiff.prove.check.runs import Loop, Trace
from spvdiff.prove.check.terms import are_alike
from spvdiff.prove.dependence import Dependence, Node, Reached, with_arguments
from spvdiff.prove.ir.code import (
    Access,
    Block,
    Intrinsic,
    Lifetime,
    Program,
    Statement,
    Storage,
    Trait,
    Unused,
)
from spvdiff.prove.ir.types import Obstacle
from spvdiff.prove.lower.instructions import constant_bits
from spvdiff.prove.lower.sameness import Sameness
from spvdiff.prove.lower.source import Source
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.sections import is_constant

_MOST_TRIES = 8  # for a partner of a value that nothing reads
# They compute nothing, so they are covered if any code of their function is.
_FRAMING = {"OpFunction", "OpFunctionParameter", "OpFunctionEnd", "OpLabel", "OpBranch", "OpReturn"}
_FRAMING |= {"OpSelectionMerge", "OpLoopMerge", "OpUnreachable", "OpNop"}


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
        # The variables that both sides have, and that may end up different.
        self.apart = {
            r
            for r, goals in claim.optional.items()
            if not knowledge.hold(goals, moments, is_guess=True)
        }
        self._executed = {
            i for block in self._new.executed for i in (*block.instructions, *block.phis)
        }
        self._with_statements = {
            s.origin
            for s in program.statements()
            if not isinstance(s, Unused | Lifetime) and (s.results or isinstance(s, Access))
        }

    def covered(self, wanted: Set[Instruction]) -> set[Instruction]:
        """The instructions that the proof covers. It stops looking once it has the wanted ones."""
        covered = self._slice(self._results())
        if not covered.issuperset(wanted & self._executed):
            covered |= self._slice(self._matched(covered))
        return covered

    def _results(self) -> list[Node]:
        dependence, blocks = self._dependence, self._program.blocks
        regions = {
            s.address.variable.region: s.address.variable
            for s in self._program.statements()
            if s.address
        }
        kept = {*self._claim.goals, *self._claim.optional} - self.apart
        seen = [
            r for r in dependence.written if r in kept or regions[r].storage is not Storage.LOCAL
        ]
        roots = [node for region in seen for node in dependence.at_the_end(region)]
        roots += (
            s
            for s in self._program.statements()
            if isinstance(s, Intrinsic) and s.traits & Trait.ORDERED
        )
        roots += (s for s in self._program.statements() if isinstance(s, Access) and s.order)
        roots += (value for values in self._program.results.values() for value in values)
        return [*roots, *(Reached(block) for block in blocks if block.stops)]

    def _slice(self, roots: Iterable[Node]) -> set[Instruction]:
        """The instructions that ran and that these depend on, with those that pass values on."""
        executed, places, definitions = (
            self._new.executed,
            self._dependence.places,
            self._module.definitions,
        )
        origins = []
        for node in self._dependence.slice(roots):
            if (
                isinstance(node, Statement | Block)
                and (node if isinstance(node, Block) else places[node][0]) in executed
            ):
                origins += [node.origin] if node.origin else []

        def passing(instruction: Instruction) -> list[Instruction]:
            ids = instruction.ids
            if instruction.form.name == "OpFunctionCall":
                code = self._source.function(ids[1]).instructions
                returns = [
                    i for i in code if i.form.name == "OpReturnValue" and i in self._executed
                ]
                return [*returns, *filter(self._only_passes, map(definitions.__getitem__, ids[2:]))]
            if instruction.form.name == "OpFunctionParameter":
                return self._arguments(instruction)
            return [*filter(self._only_passes, map(definitions.__getitem__, ids))]

        calls = (
            i
            for i in self._executed
            if i.form.name == "OpFunctionCall"
            and self._module.types.opcode(i.ids[0]) == "OpTypeVoid"
        )
        returns = (i for i in self._executed if i.form.name in ("OpReturn", "OpBranch"))
        results = (
            i for i in self._executed if i.form.name == "OpReturnValue" and self._is_of_root(i)
        )
        return {*preorder([*origins, *results], passing), *calls, *returns}

    def _is_of_root(self, instruction: Instruction) -> bool:
        last = self._program.blocks[-1]
        return bool(self._program.results) and (
            last.origin is instruction
            or any(
                b.origin is instruction and b.edges and b.edges[0].target is last
                for b in self._program.blocks
            )
        )

    def _only_passes(self, instruction: Instruction) -> bool:
        """Whether an instruction has no statements of its own that a slice could have found."""
        if instruction.form.name == "OpFunctionParameter":
            return True
        return instruction in self._executed and (
            instruction not in self._with_statements
            or "AccessChain" in instruction.form.name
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
        blocks = [node for node in nodes if isinstance(node, Block)]
        return [*blocks, *(x for n in nodes if isinstance(n, Statement) for x in with_arguments(n))]

    def _key(self, trace: Trace, loop: Loop | None) -> Hashable:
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
    for function in new.module.functions if not covered >= wanted else ():
        code = function.instructions
        is_run = not covered.isdisjoint(code)
        for i in filter(wanted.__contains__, code):
            is_framing = i.form.name in _FRAMING or (i.form.name == "OpVariable" and not i.ids[1:])
            if i not in covered and not (is_run and is_framing):
                missed.append(i)
    for id_ in sameness.altered & old.globals.keys() & new.globals.keys():
        starts = [[_meaning(source, x) for x in source.globals[id_].ids[1:]] for source in sources]
        missed += (
            [new.globals[id_]] if starts[0] != starts[1] and new.globals[id_] not in covered else []
        )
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
