"""Proving two modules the same, function by function from the leaves of the call graph up.

A function that is proved for any arguments needs no more thought in its callers. One that is not is
inlined into them, and at last into the entry points, where only what the outside sees counts.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.prove.inputs import Slot
from spvdiff.prove.machine import attempt
from spvdiff.prove.program import Common, Program
from spvdiff.prove.symbolic.changes import Changes
from spvdiff.prove.symbolic.claims import Claim, Failure, Proved, prove_claim
from spvdiff.prove.symbolic.composites import DEVICE
from spvdiff.prove.symbolic.coverage import Coverage
from spvdiff.prove.symbolic.equality import Equality
from spvdiff.prove.symbolic.functions import check_parameters, function_claim, start_alike
from spvdiff.prove.symbolic.memories import Memories
from spvdiff.prove.symbolic.obstacles import obstacle_in_entry_points, obstacle_in_modules
from spvdiff.prove.symbolic.side import Side, Sides, is_kernel, is_strict
from spvdiff.prove.symbolic.solver import Solver
from spvdiff.prove.symbolic.stretches import stretches
from spvdiff.prove.symbolic.unobserved import unobserved
from spvdiff.prove.symbolic.windows import window_claim
from spvdiff.prove.type_layouts import BuiltInPlaces
from spvdiff.prove.values import Doubt, Stop
from spvdiff.spirv.instruction import VARIABLES, Instruction
from spvdiff.spirv.module import EntryPoint, Module

# In steps, of which one is about five microseconds.
_STEPS, _STEPS_A_CHANGE, _MOST_STEPS = 220_000, 100, 2_000_000
# In z3's units of work, of which one is about 0.4 microseconds.
_SOLVER_WORK = 8_000_000
_MOST_TURNS = 64
_LONG = 1_000  # instructions, from which a function is proved in windows if it can be
_CONTEXTS = 8, 64  # instructions around a window
_UNPROVED = Failure("")
_REASONS = {Doubt.BUDGET: "it is beyond the budget", Doubt.INVALID: "a module is not valid SPIR-V"}

Entries = tuple[EntryPoint, EntryPoint]
Ids = tuple[int, int]  # of a function in OLD and in NEW


class Conclusion(NamedTuple):
    rewrites: set[str]  # of float arithmetic, that the proofs took
    unobserved: int


class Prover:
    """Proves two modules the same. `scale` multiplies the budget that all entry points share."""

    def __init__(self, diff: ModuleDiff, scale: float) -> None:
        self._diff = diff
        self._changes = Changes(diff)
        steps = min(_STEPS + _STEPS_A_CHANGE * len(diff.changed), _MOST_STEPS)
        self._terms = Memories(round(steps * scale))
        self._equality = Equality(self._terms, Solver(round(_SOLVER_WORK * scale)))
        self._is_strict = is_strict(diff.old) or is_strict(diff.new)
        self.places = BuiltInPlaces()
        self._sides: Sides  # of the latest entry points
        self._failures: dict[int, Failure | None] = {}  # of each function by itself
        self._rewrites: set[str] = set()
        self._covered: set[Instruction] = set()
        self._apart: set[int] = set()

    def prove(self, entries: Entries) -> Failure | None:
        """Try to prove a pair of entry points. Returns None on success, or else the failure."""
        return _attempted(partial(self._entry_points, entries))

    def prove_library(self) -> Failure | None:
        """Proves modules that have no entry point. Any function may be called from outside."""
        return _attempted(self._library)

    def conclude(self) -> Conclusion | Failure:
        """Once all entry points are proved, tries the functions that none of them calls."""
        new = self._diff.new
        entries = {entry.function for entry in new.entry_points}
        self._callees([f.id for f in new.functions if f.id not in entries], entries)
        for side in self._sides:
            if any(self._failures.get(id_, _UNPROVED) for id_ in side.exported() - entries):
                return Failure("a function that another module may call is not proved")
        refuted = {id_ for id_, failure in self._failures.items() if failure and failure.was_tried}
        covered = self._covered.difference(
            *(f.instructions for f in new.functions if f.id in refuted)
        )
        return Conclusion(
            self._rewrites, len(unobserved(self._sides, self._changes, covered, self._apart))
        )

    def example(self, failure: Failure) -> dict[Slot, int]:
        """An input that may tell the two apart."""
        found = (
            attempt(partial(self._equality.example, failure.question)) if failure.question else {}
        )
        return {} if isinstance(found, Stop) else found

    @cached_property
    def _obstacle(self) -> str | None:
        return obstacle_in_modules(self._diff, self._changes)

    def _begin(self, entries: Entries) -> Failure | None:
        """Makes the two sides, and says what stands in the way of any proof."""
        if self._obstacle:
            return Failure(self._obstacle)
        common, modules = Common(self.places, {}), (self._diff.old, self._diff.new)
        programs = (Program(m, entry, common) for m, entry in zip(modules, entries, strict=True))
        old, new = (Side(program, self._terms, is_strict=self._is_strict) for program in programs)
        regions = {DEVICE, *old.outside.writable_regions(), *new.outside.writable_regions()}
        old.regions = new.regions = sorted(regions, key=repr)
        self._sides = old, new
        obstacle = obstacle_in_entry_points(self._sides)
        return Failure(obstacle) if obstacle else None

    def _library(self) -> Failure | None:
        if failure := self._begin((_as_one_stage(self._diff.old), _as_one_stage(self._diff.new))):
            return failure
        is_alike = start_alike(self._sides, self._changes)
        return None if is_alike else Failure("a variable starts with another value")

    def _entry_points(self, entries: Entries) -> Failure | None:
        if failure := self._begin(entries):
            return failure
        ids = entries[0].function, entries[1].function
        are_proved = self._callees(self._sides[1].program.effects.calls.callees(ids[1]), {ids[1]})
        stands_alone = are_proved and ids[0] == ids[1] and start_alike(self._sides, self._changes)
        return self._function(ids, stands_alone=stands_alone, is_entry=True)

    def _callees(self, ids: Sequence[int], entries: set[int]) -> bool:
        """Tries each of these functions and all that they call. Says whether these are proved."""
        old, calls = self._sides[0].program.functions, self._sides[1].program.effects.calls

        def are_proved(functions: Sequence[int]) -> bool:
            return not any(self._failures.get(id_, _UNPROVED) for id_ in functions)

        for id_ in calls.callees_first(ids, skip=self._failures.keys() | entries):
            prove = partial(self._function, (id_, id_), stands_alone=are_proved(calls.callees(id_)))
            self._failures[id_] = _attempted(prove) if id_ in old else _UNPROVED
        return are_proved(ids)

    def _function(self, ids: Ids, *, stands_alone: bool, is_entry: bool = False) -> Failure | None:
        """Try to prove a pair of functions. Returns None on success.

        With `stands_alone`, only the function's own code can make a difference.
        """
        sides, changes = self._sides, self._changes
        old, new = (side.program.functions[id_] for side, id_ in zip(sides, ids, strict=True))
        if not changes.is_changed(old, new):
            if stands_alone:
                return None
            # Inlining a refuted function at every level would take the square of the depth.
            callees = map(self._failures.get, sides[1].program.effects.calls.callees(new.id))
            if not is_entry and (refuted := next((f for f in callees if f and f.was_tried), None)):
                return refuted
        self._terms.spend(1)
        check_parameters(sides, ids, is_entry=is_entry)
        is_long = len(new.instructions) > _LONG and not sides[1].program.is_kernel
        if stands_alone and is_long and not changes.is_affected(new, changes.fresh):
            tries = (attempt(partial(self._in_windows, ids, context)) for context in _CONTEXTS)
            if any(found is True for found in tries):
                return None
        claim = function_claim(sides, ids, 0, is_entry=is_entry)
        found = self._prove(claim)
        if isinstance(found, Failure) and any(run.has_constant_count for run in claim.runs):
            # Unrolling may take the whole budget, so it gets half of what is left.
            with self._terms.limited(self._terms.budget // 2):
                unrolled = attempt(partial(self._unrolled, ids, is_entry=is_entry))
            found = found if isinstance(unrolled, Stop) else unrolled
        if isinstance(found, Failure):
            return found._replace(was_tried=True)
        self._accept(found)
        return None

    def _unrolled(self, ids: Ids, *, is_entry: bool) -> Proved | Failure:
        return self._prove(function_claim(self._sides, ids, _MOST_TURNS, is_entry=is_entry))

    def _in_windows(self, ids: Ids, context: int) -> bool:
        old, new = (s.program.functions[id_] for s, id_ in zip(self._sides, ids, strict=True))
        found, proofs = stretches(old, new, self._changes.partners, context), []
        for window in found or ():
            if isinstance(proved := self._prove(window_claim(self._sides, window)), Failure):
                return False
            proofs.append(proved)
        for proved in proofs:
            self._accept(proved)
        return found is not None

    def _prove(self, claim: Claim) -> Proved | Failure:
        """Prove a claim exactly, or else as if floats were real numbers."""
        exact = prove_claim(self._terms, self._equality, claim, as_reals=False)
        if isinstance(exact, Proved):
            return exact
        close = prove_claim(self._terms, self._equality, claim, as_reals=True)
        return close if isinstance(close, Proved) else exact

    def _accept(self, proved: Proved) -> None:
        def cover() -> None:
            coverage = Coverage(proved, self._sides[1])
            self._apart |= coverage.apart
            self._covered |= coverage.covered(self._changes.wanted)

        self._rewrites |= proved.rewrites
        if isinstance(attempt(cover), Stop):
            self._apart |= proved.claim.optional.keys()


def _as_one_stage(library: Module) -> EntryPoint:
    """An entry point that has no function, and that lists every variable."""
    variables = tuple(i.result for i in library.globals if i.form.name in VARIABLES)
    return EntryPoint("Kernel" if is_kernel(library) else "", "", 0, variables)


def _attempted(prove: Callable[[], Failure | None]) -> Failure | None:
    found = attempt(prove)
    if isinstance(found, Stop):
        reason = _REASONS.get(found.doubt) or f"not modelled: {found.detail}"
        return Failure(reason, was_tried=found.doubt is Doubt.BUDGET)
    return found
