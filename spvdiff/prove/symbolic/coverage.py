"""Which instructions of NEW a proof speaks for.

It speaks for those that a result rests on. It also speaks for a value that nothing reads, such as a
store to a variable that is never loaded, if OLD has the same value in the same kind of place.
"""

from collections.abc import Hashable, Iterable, Set

from spvdiff.base.graphs import postorder
from spvdiff.prove.symbolic.claims import Proved, cone
from spvdiff.prove.symbolic.composites import are_alike
from spvdiff.prove.symbolic.runs import BRANCH, Loop, Trace
from spvdiff.prove.symbolic.side import Side
from spvdiff.prove.symbolic.terms import BOOL, CONSTANT, IF, STORE, Term
from spvdiff.spirv.instruction import Instruction

_MOST_TRIES = 8  # for a partner of a value that nothing reads


class Coverage:
    def __init__(self, proved: Proved, new: Side) -> None:
        self._claim, self._pairing, _ = proved
        self._side = new
        self._old, self._new = self._claim.runs
        moments = self._old.now, self._new.now
        # The variables that both sides have, and that may end up different.
        self.apart = {
            id_
            for id_, goals in self._claim.optional.items()
            if not self._pairing.hold(goals, moments, is_guess=True)
        }
        self._barred = {t.instruction for t in self._new.traces if t.kind in self.apart}

    def covered(self, wanted: Set[Instruction]) -> set[Instruction]:
        """The instructions that the proof covers. It stops looking once it has the wanted ones."""
        found = self._slice(self._results())
        if not found.issuperset(wanted & self._new.executed):
            matched = self._matched(found)
            found |= self._slice(matched, with_arguments=matched)
        return found.difference(i for i, is_folded in self._new.folded.items() if is_folded)

    def _results(self) -> list[Instruction]:
        """The effects, the returns, and the stores and branches that show in what was proved."""
        run, kept = self._new, self._claim.variables - self.apart
        optional = (goal for id_ in kept for goal in self._claim.optional.get(id_, ()))
        roots = [term for goal in (*self._claim.goals, *optional) for term in goal[1:]]
        terms = set(cone(run, roots + run.exits))
        stored = {term.args[1:] for term in terms if term.op == STORE}
        found = [*run.effects, *filter(self._only_passes_control, run.executed)]
        found += (last for id_, (last, _) in run.writers.items() if id_ in kept)
        for instruction, kind, _, values, *_ in run.traces:
            if kind == BRANCH:
                found += [instruction] * (not terms.isdisjoint(_tests(values[0])))
            elif kind in self._side.regions:
                places = zip(values[::2], values[1::2], strict=True)
                found += [instruction] * (not stored.isdisjoint(places))
        return found

    def _only_passes_control(self, instruction: Instruction) -> bool:
        if instruction.form.name == "OpFunctionCall":
            return self._side.module.types.opcode(instruction.ids[0]) == "OpTypeVoid"
        return instruction.form.name in ("OpReturn", "OpBranch")

    def _slice(
        self, roots: Iterable[Instruction], with_arguments: Set[Instruction] = frozenset()
    ) -> set[Instruction]:
        """These instructions and all that they rest on. A call rests only on what it returns."""
        definitions, run = self._side.module.definitions, self._new

        def sources(instruction: Instruction) -> list[Instruction]:
            is_call = instruction.form.name == "OpFunctionCall"
            ids = () if is_call and instruction not in with_arguments else instruction.ids
            operands = [definitions[id_] for id_ in ids]
            found = [i for i in operands if i in run.executed or i in run.sources]
            return found + [i for i in run.sources.get(instruction, ()) if i not in self._barred]

        return run.executed.intersection(postorder([*roots], sources))

    def _matched(self, covered: Set[Instruction]) -> set[Instruction]:
        """The uncovered instructions for which each trace has a separate equal trace in OLD."""
        by_value: dict[Hashable, list[Trace]] = {}
        free: dict[Hashable, dict[int, Trace]] = {}
        for old in self._old.traces:
            by_value.setdefault(self._key(old, old.loop), []).append(old)
            free.setdefault((old.kind, old.loop), {})[id(old)] = old
        rest = []
        for new in self._new.traces:
            loop = self._pairing.partners.get(new.loop)
            if same := by_value.get(self._key(new, loop)):
                del free[new.kind, loop][id(same.pop())]
            elif new.instruction not in covered:
                rest.append((new, free.get((new.kind, loop), {})))
        failed = {new.instruction for new, olds in rest if not self._take_partner(new, olds)}
        return {trace.instruction for trace in self._new.traces} - failed - covered

    def _key(self, trace: Trace, loop: Loop | None) -> Hashable:
        return trace.kind, loop, *map(self._pairing.rewritten, (trace.guard, *trace.values))

    def _take_partner(self, new: Trace, free: dict[int, Trace]) -> bool:
        alike = [old for old in free.values() if are_alike(old.values, new.values)]
        alike.sort(key=lambda old: old.instruction.result != new.instruction.result)
        self._side.terms.spend(len(free) >> 2)
        for old in alike[:_MOST_TRIES]:
            goals = [(old.guard, new.guard, self._side.terms.true)]
            for a, b in zip(old.values, new.values, strict=True):
                goals += (a, b, new.guard), (b, a, new.guard)
            if self._pairing.hold(goals, (old.moment, new.moment), is_guess=True):
                del free[id(old)]
                return True
        return False


def _tests(selector: Term) -> list[Term]:
    """The terms that a branch decides on."""
    parts = postorder([selector], lambda t: t.args if (t.op, t.width) == (IF, BOOL) else ())
    return [term for term in parts if term.op != CONSTANT]
