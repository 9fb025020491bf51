"""Which instructions of NEW a proof speaks for.

It speaks for those that a result rests on. It also speaks for a value that nothing reads, such as a
store to a variable that is never loaded, if OLD has the same value in the same kind of place.
"""

from collections.abc import Hashable, Iterable, Set

from spvdiff.base.graphs import postorder
from spvdiff.prove.symbolic.claims import Proved, cone
from spvdiff.prove.symbolic.composites import are_alike
from spvdiff.prove.symbolic.runs import Run, Trace
from spvdiff.prove.symbolic.side import Side
from spvdiff.prove.symbolic.terms import BOOL, CONSTANT, IF, STORE, Term
from spvdiff.spirv.instruction import Instruction

_MOST_TRIES = 8  # for a partner of a value that nothing reads


class Coverage:
    def __init__(self, proved: Proved, new: Side) -> None:
        self._proved = proved
        self._side = new
        self._old, self._new = proved.claim.runs
        moments = self._old.now, self._new.now
        optional = proved.claim.optional
        # The variables that both sides have, and that may end up different.
        self.apart = {
            id_
            for id_, goals in optional.items()
            if not proved.pairing.hold(goals, moments, is_guess=True)
        }
        self._barred = {t.instruction for t in self._new.traces if t.kind in self.apart}

    def covered(self, wanted: Set[Instruction]) -> set[Instruction]:
        """It tries no harder once it has those that are wanted."""
        found = self._slice(self._results(), ())
        if not found.issuperset(wanted & self._new.executed):
            found |= self._slice((), self._matched(found))
        found -= {instruction for instruction, is_folded in self._new.folded.items() if is_folded}
        return found | {i for i in self._new.executed if i.form.name == "OpReturn"}

    def _results(self) -> list[Instruction]:
        run = self._new
        goals = [*self._proved.claim.goals]
        goals += (
            g
            for id_, some in self._proved.claim.optional.items()
            if id_ not in self.apart
            for g in some
        )
        terms = set(cone(run, [*(term for goal in goals for term in goal[1:]), *run.exits]))
        stored = {term.args[1:] for term in terms if term.op == STORE}
        found = [*run.effects]
        found += (
            i
            for i in run.executed
            if i.form.name == "OpFunctionCall"
            and self._side.is_unused(i)
            and self._side.module.types.opcode(i.ids[0]) == "OpTypeVoid"
        )
        found += (last for id_, (last, _) in run.writers.items() if id_ in self._kept)
        for trace in run.traces:
            if trace.kind == "branch":
                is_result = any(test in terms for test in _tests(trace.values[0]))
            elif (
                trace.instruction.form.name in ("OpStore", "OpCopyMemory")
                and type(trace.kind) is tuple
            ):
                is_result = not stored.isdisjoint(
                    zip(trace.values[::2], trace.values[1::2], strict=True)
                )
            else:
                is_result = False
            found += [trace.instruction] * is_result
        return found

    @property
    def _kept(self) -> set[int]:
        return self._proved.claim.variables - self.apart

    def _slice(
        self, results: Iterable[Instruction], matched: Iterable[Instruction]
    ) -> set[Instruction]:
        """The instructions, and all that they rest on."""
        definitions, run, matched = self._side.module.definitions, self._new, set(matched)
        declarations = self._side.module.declarations

        def sources(instruction: Instruction) -> list[Instruction]:
            name = instruction.form.name
            is_passed = name == "OpFunctionCall" and instruction not in matched
            ids = instruction.ids[: 1 if is_passed else None]
            operands = (definitions[id_] for id_ in ids)
            found = [
                i
                for i in operands
                if i in run.executed
                or i.result in declarations
                or i.form.name == "OpFunctionParameter"
            ]
            return found + [i for i in run.sources.get(instruction, ()) if i not in self._barred]

        return set(postorder([*results, *matched], sources)) & (
            run.executed | {*declarations.values()}
        )

    def _matched(self, covered: set[Instruction]) -> list[Instruction]:
        """Those whose every trace has one of its own in OLD."""
        pairing, true = self._proved.pairing, self._side.terms.true
        free: dict[Hashable, list[Trace]] = {}
        kinds: dict[Hashable, dict[int, Trace]] = {}

        def key(trace: Trace, run: Run) -> tuple[Hashable, ...]:
            loop = trace.loop if run is self._old else pairing.partners.get(trace.loop)
            return trace.kind, loop, *map(pairing.rewritten, (trace.guard, *trace.values))

        for trace in self._old.traces:
            free.setdefault(found := key(trace, self._old), []).append(trace)
            kinds.setdefault(found[:2], {})[id(trace)] = trace
        rest = []
        for trace in self._new.traces:
            if same := free.get(found := key(trace, self._new)):
                del kinds[found[:2]][id(same.pop())]
            elif trace.instruction not in covered:
                rest.append((trace, kinds.get(found[:2], {})))
        failed = set()
        for new, olds in rest:
            alike = [old for old in olds.values() if are_alike(old.values, new.values)]
            alike.sort(key=lambda old: old.instruction.result != new.instruction.result)
            for old in alike[:_MOST_TRIES]:
                goals = [(a, b, new.guard) for a, b in zip(old.values, new.values, strict=True)]
                mutual = [(b, a, guard) for a, b, guard in goals]
                if pairing.hold(
                    [(old.guard, new.guard, true), *goals, *mutual],
                    (old.moment, new.moment),
                    is_guess=True,
                ):
                    del olds[id(old)]
                    break
            else:
                failed.add(new.instruction)
        return [
            t.instruction
            for t in self._new.traces
            if t.instruction not in failed and t.instruction not in covered
        ]


def _tests(selector: Term) -> list[Term]:
    """The terms that a branch decides on."""
    parts = postorder([selector], lambda t: t.args if (t.op, t.width) == (IF, BOOL) else ())
    return [term for term in parts if term.op != CONSTANT]
