"""Proving two modules the same, function by function from the leaves of the call graph up.

A function that is proved for any arguments needs no more thought in its callers. One that is not is
inlined into them, and at last into the entry points, where only what the outside sees counts.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.prove.bindings import bindings_of
from spvdiff.prove.inputs import Slot
from spvdiff.prove.machine import attempt
from spvdiff.prove.program import Common, Program
from spvdiff.prove.symbolic.changes import Changes
from spvdiff.prove.symbolic.claims import Failure, Proved, prove_claim
from spvdiff.prove.symbolic.composites import DEVICE
from spvdiff.prove.symbolic.coverage import Coverage
from spvdiff.prove.symbolic.equality import Equality
from spvdiff.prove.symbolic.functions import (
    Sides,
    check_parameters,
    function_claim,
    shared_variables,
)
from spvdiff.prove.symbolic.memories import Memories
from spvdiff.prove.symbolic.side import Side, is_strict
from spvdiff.prove.symbolic.solver import Solver
from spvdiff.prove.symbolic.unobserved import unobserved
from spvdiff.prove.symbolic.windows import window_claim, windows
from spvdiff.prove.type_layouts import BuiltInPlaces
from spvdiff.prove.values import Doubt, Stop
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import EntryPoint

_STEPS = 400_000  # of which one is a few microseconds
_STEPS_A_CHANGE = 100
_MOST_STEPS = 3_000_000
_SOLVER_WORK, _SOLVER_WORK_EACH = 12_000_000, 4_000_000
_MOST_TURNS = 64
_LONG = 1_000  # instructions, from which a function is proved in windows if it can be
_CONTEXTS = 8, 64  # instructions around a window

Entries = tuple[EntryPoint, EntryPoint]


class Outcome(NamedTuple):
    """Of the proof for one pair of entry points."""

    rewrites: frozenset[str] = frozenset()  # of float arithmetic, that it took
    failure: Failure | None = None


class Prover:
    def __init__(self, diff: ModuleDiff, pairs: Sequence[Entries], scale: float) -> None:
        self._diff = diff
        self._changes = Changes(diff)
        steps = min(_STEPS + _STEPS_A_CHANGE * len(diff.changed), _MOST_STEPS)
        self._terms = Memories(round(steps * scale))
        self._solver = Solver(round(_SOLVER_WORK * scale), round(_SOLVER_WORK_EACH * scale))
        self._equality = Equality(self._terms, self._solver)
        self._pairs = pairs
        self._is_strict = is_strict(diff.old) or is_strict(diff.new)
        self._sides: dict[Entries, Sides] = {}
        self.places = BuiltInPlaces()
        self._functions: dict[int, Outcome] = {}
        self._covered: set[Instruction] = set()
        self._apart: set[int] = set()

    def prove(self, entries: Entries) -> Outcome:
        return _settled(attempt(partial(self._entry_points, entries)))

    def unobserved(self) -> int:
        """Also proves the functions that no entry point calls, which only this count can show."""
        sides = self._sides_of(self._pairs[0])
        own = {new.function for _, new in self._pairs}
        self._callees(sides, [f.id for f in self._diff.new.functions if f.id not in own], own)
        return len(unobserved(sides, self._changes, self._covered, self._apart))

    def example(self, failure: Failure) -> dict[Slot, int]:
        """An input that may tell the two apart."""
        return self._equality.example(failure.question) if failure.question else {}

    def _sides_of(self, entries: Entries) -> Sides:
        if entries not in self._sides:
            common, modules = Common(self.places, {}), (self._diff.old, self._diff.new)
            programs = (
                Program(m, entry, common) for m, entry in zip(modules, entries, strict=True)
            )
            old, new = (
                Side(program, self._terms, is_strict=self._is_strict) for program in programs
            )
            regions = {DEVICE, *old.outside.writable_regions(), *new.outside.writable_regions()}
            old.regions = new.regions = sorted(regions, key=repr)
            self._sides[entries] = old, new
        return self._sides[entries]

    def _entry_points(self, entries: Entries) -> Outcome:
        sides, ids = self._sides_of(entries), (entries[0].function, entries[1].function)
        if obstacle := self._obstacle(sides):
            return Outcome(failure=Failure(obstacle))
        callees = self._callees(sides, sides[1].program.effects.calls.callees(ids[1]), {ids[1]})
        starts_alike = ids[0] == ids[1] and self._start_alike(sides)
        return self._function(sides, ids, callees, starts_alike=starts_alike, is_entry=True)

    def _obstacle(self, sides: Sides) -> str | None:
        """What has changed that no proof of the code can make up for."""
        diff, changes = self._diff, self._changes
        if any(m.undefined or not m.has_memory_model or m.unfinished for m in (diff.old, diff.new)):
            return "a module is not whole"
        unknown = any(
            i.form.unknown for m in (diff.old, diff.new) for i in m.globals if not i.form.is_debug
        )
        if unknown or changes.is_continued or diff.space.doubtful:
            return "a module has an instruction that is not known"
        if diff.broken_rules:
            return "only one module breaks a rule of layout"
        if any(sides[0].is_relaxed(id_) != sides[1].is_relaxed(id_) for id_ in changes.redecorated):
            return "a precision has changed"
        old, new = (side.outside.stage() for side in sides)
        if what := next((key for key in old | new if old.get(key) != new.get(key)), None):
            return f"{what} has changed"
        old, new = (s.outside.meaning([b.variable for b in bindings_of(s.program)]) for s in sides)
        if any(new.get(place, facts) != facts for place, facts in old.items()):
            return "the type or a qualifier of a resource, an input or an output has changed"
        return None

    def _start_alike(self, sides: Sides) -> bool:
        """Whether the global variables start with the same values."""
        old, new = ({i: v for i, v in s.outside.variables.items() if v.ids[1:]} for s in sides)
        outputs = [
            {i for i, v in found.items() if v.literals[0] == "Output"} for found in (old, new)
        ]
        altered = [id_ for id_ in old | new if id_ in self._changes.altered]
        if outputs[0] != outputs[1] or outputs[0] & self._changes.redecorated:
            return False
        kept = [id_ for id_ in altered if id_ in sides[0].outside.variables]
        return shared_variables(sides, kept) == kept and all(
            sides[0].first_value(id_) == sides[1].first_value(id_) for id_ in kept
        )

    def _callees(self, sides: Sides, ids: Sequence[int], entries: set[int]) -> list[Outcome]:
        calls = sides[1].program.effects.calls
        for id_ in calls.callees_first(ids, skip=self._functions.keys() | entries):
            callees = [
                self._functions.get(c, Outcome(failure=Failure(""))) for c in calls.callees(id_)
            ]
            prove = partial(
                self._function, sides, (id_, id_), callees, starts_alike=True, is_entry=False
            )
            self._functions[id_] = _settled(attempt(prove))
        return [self._functions.get(id_, Outcome(failure=Failure(""))) for id_ in ids]

    def _function(
        self,
        sides: Sides,
        ids: tuple[int, int],
        callees: list[Outcome],
        *,
        starts_alike: bool,
        is_entry: bool,
    ) -> Outcome:
        if ids[0] not in sides[0].program.functions:
            return Outcome(failure=Failure(""))
        old, new = (side.program.functions[id_] for side, id_ in zip(sides, ids, strict=True))
        inherited = frozenset().union(*(callee.rewrites for callee in callees))
        stands_alone = starts_alike and not any(callee.failure for callee in callees)
        if stands_alone and not self._changes.is_changed(old, new):
            return Outcome(inherited)
        check_parameters(sides, ids, is_entry=is_entry)
        is_long = len(new.instructions) > _LONG
        if stands_alone and is_long and not self._changes.is_affected(new, self._changes.fresh):
            for context in _CONTEXTS:
                rewrites = attempt(partial(self._in_windows, sides, ids, context))
                if isinstance(rewrites, frozenset):
                    return Outcome(inherited | rewrites)
        claim = partial(function_claim, sides, ids, is_entry=is_entry)
        claims = [claim(0)]
        failures = []
        for as_reals in (False, True):
            for n in range(2):
                if n == len(claims):
                    if not any(run.has_constant_count for run in claims[0].runs):
                        break
                    claims.append(claim(_MOST_TURNS))
                found = prove_claim(self._terms, self._equality, claims[n], as_reals=as_reals)
                if isinstance(found, Proved):
                    return Outcome(self._accept(found, sides[1]))
                failures.append(found)
        return Outcome(failure=failures[len(claims) - 1])

    def _in_windows(
        self, sides: Sides, ids: tuple[int, int], context: int
    ) -> frozenset[str] | None:
        old, new = (side.program.functions[id_] for side, id_ in zip(sides, ids, strict=True))
        found, proofs = windows(old, new, self._changes.partners, context), []
        for window in found or ():
            claim = window_claim(sides, window)
            tries = (
                prove_claim(self._terms, self._equality, claim, as_reals=r) for r in (False, True)
            )
            if not (proved := next((p for p in tries if isinstance(p, Proved)), None)):
                return None
            proofs.append(proved)
        return (
            None
            if found is None
            else frozenset().union(*(self._accept(p, sides[1]) for p in proofs))
        )

    def _accept(self, proved: Proved, new: Side) -> frozenset[str]:
        def cover() -> None:
            coverage = Coverage(proved, new)
            self._apart |= coverage.apart
            self._covered |= coverage.covered(self._changes.wanted)

        if isinstance(attempt(cover), Stop):
            self._apart |= proved.claim.optional.keys()
        return proved.rewrites


def _settled(found: Outcome | Stop) -> Outcome:
    if not isinstance(found, Stop):
        return found
    reasons = {
        Doubt.BUDGET: "it is beyond the budget",
        Doubt.INVALID: "a module is not valid SPIR-V",
    }
    return Outcome(failure=Failure(reasons.get(found.doubt) or f"not modelled: {found.detail}"))
