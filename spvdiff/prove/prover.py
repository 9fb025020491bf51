"""Proving two modules the same, function by function from the leaves of the call graph up.

A function that is proved for any arguments needs no more thought in its callers. One that is not,
or that may be given an undefined value, is inlined into them, and at last into the entry points,
where only what the outside sees counts.
"""

from collections.abc import Callable, Container, Hashable, Mapping, Sequence, Set
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

from spvdiff.prove.check.claims import Claim, Refusal, check, claim_about
from spvdiff.prove.check.equality import Equality
from spvdiff.prove.check.induction import Knowledge
from spvdiff.prove.check.memories import Memories
from spvdiff.prove.check.reals import REGROUPED, Reals
from spvdiff.prove.check.solver import Solver
from spvdiff.prove.check.terms import CONSTANT, LOAD, FloatSignature, Term
from spvdiff.prove.coverage import Coverage, unobserved, wanted_code
from spvdiff.prove.guess.attempts import Attempt, further_attempts
from spvdiff.prove.guess.explaining import Failure, explain, seems_mended
from spvdiff.prove.guess.pairing import RunPairing, cones
from spvdiff.prove.guess.samples import SampleHints
from spvdiff.prove.guess.windows import proposed_cuts
from spvdiff.prove.ir.code import PLAIN, Program, Region
from spvdiff.prove.ir.types import Obstacle, OverBudget
from spvdiff.prove.lower.boundaries import (
    check_parameters,
    context_of,
    exported,
    shared_locals,
)
from spvdiff.prove.lower.functions import lower_entry_point, lower_function, lower_stretch
from spvdiff.prove.lower.interface import changed_meaning
from spvdiff.prove.lower.sameness import Cut, Sameness
from spvdiff.prove.lower.source import Source
from spvdiff.prove.lower.undefined import UndefinedValues
from spvdiff.prove.lower.validity import check_declarations, check_entry_point, check_uncalled
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Function

# In steps, of which one is about five microseconds.
_STEPS, _STEPS_A_CHANGE, _MOST_STEPS = 260_000, 100, 2_000_000
# In z3's units of work, of which one is about 0.4 microseconds.
_SOLVER_WORK = 8_000_000
_LONG = 1_000  # instructions, from which a function is proved in windows if it can be
_UNPROVED = Failure("it calls a function that OLD lacks")

Ids = tuple[int, int]  # of a function in OLD and in NEW


class Changes(NamedTuple):
    """What the diff found. It only guides the guesses, and says what a proof should cover."""

    instructions: Set[Instruction]  # of either side
    added: Set[Instruction]  # those of NEW that are no annotations
    partners: Mapping[Instruction, Instruction]  # OLD's for each of NEW's that is the same


class Conclusion(NamedTuple):
    rewrites: set[str]  # of float arithmetic, that the proofs took
    unobserved: int


class _Proved(NamedTuple):
    programs: Sequence[Program]
    claim: Claim
    knowledge: Knowledge
    rewrites: frozenset[str]


class _Try(NamedTuple):
    programs: Sequence[Program]
    visible: Container[Region]
    claim: Claim
    outcome: _Proved | Failure


class Prover:
    """Proves two modules the same.

    `scale` multiplies the budget that all entry points share. `tick` is called now and then.
    """

    def __init__(self, changes: Changes, scale: float, tick: Callable[[], None]) -> None:
        self._changes = changes
        steps = min(_STEPS + _STEPS_A_CHANGE * len(changes.instructions), _MOST_STEPS)
        self._terms = terms = Memories(round(steps * scale))
        terms.tick = tick
        self._hints = SampleHints(terms)
        self._equality = Equality(terms, Solver(terms, round(_SOLVER_WORK * scale)), self._hints)
        self._sources: Sequence[Source]  # of the latest entry points
        self._by_context: dict[Hashable, dict[int, Failure | None]] = {}
        self._failures: dict[int, Failure | None] = {}  # of each function by itself
        self._first_tries: dict[Hashable, _Try] = {}  # that failed, for the thorough try
        # Proved for defined inputs only, which their callers may not give them.
        self._may_get_undefined: set[int] = set()
        self._is_thorough = False
        self.rewrites: set[str] = set()
        self.may_have_mended = False  # NEW seems to be defined where OLD is not
        self._covered: set[Instruction] = set()
        self._executed: set[Instruction] = set()
        self._apart: set[Region] = set()

    def prove(self, sources: Sequence[Source], *, is_thorough: bool) -> Failure | None:
        """Try to prove a pair of entry points. Returns None on success, or else the failure.

        Only a try that `is_thorough` reads loops and precisions in other ways.
        """
        self._sources, self._is_thorough = sources, is_thorough
        return _attempted(self._entry_points)

    def conclude(self) -> Conclusion | Failure:
        """Once all entry points are proved, try the functions that none of them calls."""
        new = self._sources[1].module
        entries = {entry.function for entry in new.entry_points}
        self._is_thorough = True
        self._callees(
            [function.id for function in new.functions if function.id not in entries], entries
        )
        for id_ in (id_ for source in self._sources for id_ in exported(source) - entries):
            failure = self._failures.get(id_, _UNPROVED)
            if not failure and id_ in self._may_get_undefined:
                failure = Failure("changed code may read an undefined value")
            if failure:
                return failure._replace(
                    reason=f"in a function that another module may call, {failure.reason}"
                )
        unproved = [id_ for id_, failure in self._failures.items() if failure]
        if failure := _attempted(lambda: check_uncalled(self._sources[1], unproved, _MOST_STEPS)):
            return failure._replace(reason=f"in a function that nothing calls, {failure.reason}")
        missed = unobserved(self._sources, self._sameness, self._changes.added, self._covered)
        if self._sources[1].setting.has_conditions:  # what they rule out is no gap in the proof
            missed = [i for i in missed if i in self._executed or i.result in new.declarations]
        return Conclusion(self.rewrites, len(missed) or len(self._apart))

    def example(self, failure: Failure) -> dict[tuple[Region, int, int], int]:
        """An input that may tell the two apart, unless random runs would find one anyway."""
        try:
            if not failure.question or self._hints.mostly_holds(failure.question):
                return {}
            inputs = self._equality.solver.ask(failure.question).example
        except Obstacle:
            return {}
        example: dict[tuple[Region, int, int], int] = {}
        for term, (bits, address) in inputs.items():
            match term.op == LOAD, term.args[0].data:
                case True, tuple(region):
                    example[region, address, term.width // 8] = bits
                case False, ("specialization", (int(number), _), _):
                    example[("specialization constant", number), 0, term.width // 8 or 4] = bits
        return example

    @cached_property
    def _sameness(self) -> Sameness:
        sameness = Sameness(self._sources[0].module, self._sources[1].module)
        with self._sources[1].blamed():
            check_declarations(self._sources[1], sameness.altered)
        return sameness

    @cached_property
    def _undefined(self) -> UndefinedValues:
        return UndefinedValues(self._sources[1])

    @cached_property
    def _wanted(self) -> set[Instruction]:
        return wanted_code(self._sources[1], self._sameness, self._changes.added, self._sources[0])

    def _entry_points(self) -> Failure | None:
        old, new = sources = self._sources
        self._failures = self._by_context.setdefault(
            (*map(context_of, sources), self._is_thorough), {}
        )
        with new.blamed():
            check_entry_point(new)
        starts_alike = self._sameness.start_alike(sources)
        if reason := changed_meaning(old, new):
            return Failure(reason)
        ids = old.entry.function, new.entry.function
        if not ids[1]:  # a library
            return None if starts_alike else Failure("a variable starts with another value")
        are_proved = self._callees(new.effects.calls.callees(ids[1]), {ids[1]})
        return self._function(
            ids, stands_alone=are_proved and ids[0] == ids[1] and starts_alike, is_entry=True
        )

    def _callees(self, ids: Sequence[int], entries: set[int]) -> bool:
        """Try each of these functions and all that they call. Says whether these are proved."""
        old, calls = self._sources[0].effects.calls.functions, self._sources[1].effects.calls

        def are_proved(functions: Sequence[int]) -> bool:
            return not any(
                self._failures.get(id_, _UNPROVED) or id_ in self._may_get_undefined
                for id_ in functions
            )

        for id_ in calls.callees_first(ids, skip=self._failures.keys() | entries):
            prove = partial(self._function, (id_, id_), stands_alone=are_proved(calls.callees(id_)))
            # A function that is hard by itself may be easy where it is called.
            with self._terms.limited(self._terms.budget // 2):
                self._failures[id_] = _attempted(prove) if id_ in old else _UNPROVED
        return are_proved(ids)

    def _function(self, ids: Ids, *, stands_alone: bool, is_entry: bool = False) -> Failure | None:
        """Try to prove a pair of functions. Returns None on success.

        With `stands_alone`, only the function's own code can make a difference.
        """
        sources, terms = self._sources, self._terms
        old, new = (
            s.effects.calls.functions.get(id_) or s.function(id_)
            for s, id_ in zip(sources, ids, strict=True)
        )
        if self._sameness.is_unchanged(old, new):
            if stands_alone:
                return None
            # Inlining a refuted function at every level would take the square of the depth.
            callees = map(self._failures.get, sources[1].effects.calls.callees(new.id))
            if not is_entry and (refuted := next((f for f in callees if f and f.was_tried), None)):
                return refuted
        terms.spend(1)
        if not is_entry and self._undefined.may_enter(new):
            self._may_get_undefined.add(new.id)
        check_parameters(sources, ids, is_entry=is_entry)
        key = *sources, ids, is_entry
        is_long = len(new.instructions) > _LONG and not sources[1].is_kernel
        if is_long and stands_alone:
            bodies = self._sameness.body_of(old), self._sameness.body_of(new)
            for cuts in proposed_cuts(*bodies, self._changes.partners):
                if not _attempted(partial(self._in_windows, old, new, cuts)):
                    return None
        first = self._first_tries.pop(key, None) or self._first_try(*self._lowered(ids, is_entry))
        if not self._is_thorough and isinstance(first.outcome, Failure):
            self._first_tries[key] = first
        outcome = self._finish(first)
        if isinstance(outcome, Failure):
            return outcome._replace(was_tried=True)
        for proved in outcome:
            self._accept(proved, new)
        return None

    def _lowered(self, ids: Ids, is_entry: bool) -> tuple[list[Program], Container[Region]]:
        """The programs of two functions, and the local variables that are results."""
        sources, most = self._sources, 2 * self._terms.budget
        if is_entry:
            return [lower_entry_point(source, most) for source in sources], ()
        programs = [lower_function(s, id_, most) for s, id_ in zip(sources, ids, strict=True)]
        return programs, shared_locals(sources, programs, of_functions=False)

    def _in_windows(self, old: Function, new: Function, cuts: Sequence[Cut]) -> Failure | None:
        sources, proofs = self._sources, list[_Proved]()
        for window in self._sameness.windows(sources, old, new, cuts):
            if self._undefined.may_enter(window.stretches[1]):
                raise Obstacle("a value that may be undefined enters a window")
            most, pairs = 2 * self._terms.budget, zip(sources, window.stretches, strict=True)
            programs = [lower_stretch(s, stretch, window.live, most) for s, stretch in pairs]
            visible = shared_locals(sources, programs, of_functions=True)
            outcome = self._finish(self._first_try(programs, visible))
            if isinstance(outcome, Failure):
                return outcome
            proofs += outcome
            self._covered.update(sources[1].module.definitions[id_] for id_ in window.live)
        for proved in proofs:
            self._accept(proved, new)
        return None

    def _first_try(self, programs: Sequence[Program], visible: Container[Region]) -> _Try:
        """Try to prove that two programs do the same, as they are written."""
        terms = self._terms
        terms.spend(sum(program.value_count for program in programs) // 2)
        claim = claim_about(terms, programs, visible, Attempt().readings, terms.true)
        return _Try(programs, visible, claim, self._prove_claim(programs, claim, explains=True))

    def _finish(self, first: _Try) -> list[_Proved] | Failure:
        """The proofs of the first attempt that has any, or else the failure of the first try."""
        if isinstance(first.outcome, _Proved):
            return [first.outcome]
        if self._is_thorough:
            for attempt in further_attempts(
                first.programs, self._changes.instructions, first.claim
            ):
                with suppress(Obstacle), self._terms.limited(self._terms.budget * 2 // 3):
                    if proofs := self._attempt(first, attempt):
                        return proofs
        return first.outcome

    def _attempt(self, first: _Try, attempt: Attempt) -> list[_Proved] | None:
        terms, (readings, case), proofs = self._terms, attempt, []
        cases = [case, terms.negate(case)] if case else [terms.true]
        for holding in cases:
            claim = claim_about(terms, first.programs, first.visible, readings, holding)
            proved = self._prove_claim(first.programs, claim)
            if isinstance(proved, Failure):
                return None
            proofs.append(proved)
        return proofs

    def _prove_claim(
        self, programs: Sequence[Program], claim: Claim, *, explains: bool = False
    ) -> _Proved | Failure:
        """Prove a claim exactly, or else as if floats were real numbers."""
        terms, equality, each = self._terms, self._equality, cones(claim)
        needed, failure = {*each[0], *each[1]}, Failure("")
        has_floats = any(
            isinstance(term.data, FloatSignature) and term.data.mode == PLAIN for term in needed
        )
        tries: list[Reals | None] = [None]
        if has_floats:
            tries.append(Reals(terms, (term for term in needed if term.op == CONSTANT)))
        for reals in tries:
            pairing = RunPairing(
                Knowledge(terms, equality, claim.runs, reals.rebuild if reals else None),
                self._hints,
                needed,
            )
            outcome = check(terms, equality, claim, pairing.steps, reals)
            if not isinstance(outcome, Refusal):
                return _Proved(
                    programs, claim, outcome, _rewrites(reals, each) if reals else frozenset()
                )
            if explains and (not reals or outcome != Refusal()):
                failure = explain(programs, claim, pairing.knowledge, needed, outcome)
        return failure

    def _accept(self, proved: _Proved, function: Function) -> None:
        """Note what a proof of a function, or of a window in it, takes and covers."""
        self.rewrites |= proved.rewrites
        self._executed |= proved.claim.runs[1].instructions
        old, new = self._sources
        try:
            self.may_have_mended = self.may_have_mended or seems_mended(proved.knowledge)
            coverage = Coverage(proved.programs[1], new, proved.claim, proved.knowledge)
            covered = coverage.covered(self._wanted)
        except Obstacle:
            self._apart |= proved.claim.optional.keys()
            return
        # Of a callee that both have, what constant arguments leave constant was hardly tried.
        varying = proved.claim.runs[1].varying
        callees = (
            id_
            for id_ in new.effects.calls.reachable([function.id])[1:]
            if id_ in old.effects.calls.functions
        )
        code = (i for id_ in callees for i in new.function(id_).instructions)
        computed = {s.origin for s in proved.programs[1].statements() if s.results}
        self._apart |= coverage.apart
        self._covered |= covered.difference(i for i in code if i in computed and i not in varying)


def _rewrites(reals: Reals, each: list[list[Term]]) -> frozenset[str]:
    """The float rewrites that a proof rests on: those that were made on one side only."""
    old, new = (dict(reals.rewrites[t] for t in terms if t in reals.rewrites) for terms in each)
    both = old | new
    names = frozenset[str]().union(*(both[made] for made in old.keys() ^ new.keys() or both))
    return names or frozenset([REGROUPED])


def _attempted(prove: Callable[[], Failure | None]) -> Failure | None:
    try:
        return prove()
    except Obstacle as obstacle:
        return Failure(obstacle.description, was_tried=isinstance(obstacle, OverBudget))
    except RecursionError:
        return Failure(
            OverBudget("conditions that are nested too deeply").description, was_tried=True
        )
