"""Looking for an input on which two entry points differ, and making it as simple as it can be."""

import random
from collections.abc import Callable, Set
from typing import NamedTuple

from spvdiff.prove.inputs import Assignment, Constants, Drawer
from spvdiff.prove.shrinking import shrink
from spvdiff.prove.trials import Bench, Trial
from spvdiff.prove.values import Doubt, Stop, Unknown
from spvdiff.spirv.instruction import Instruction

_WILDNESS = (0.0, 0.0, 0.1, 0.25, 0.25, 0.5, 0.9)
_MOST_RUNS = 400
_HOPELESS = 12  # runs that all stop for one reason which no input is likely to mend


class Findings(NamedTuple):
    witness: Trial | None
    runs: int  # that got to the end
    reached: set[Instruction]  # of the changed instructions, by those runs
    stops: list[tuple[Stop, bool]]  # each with whether it was OLD that stopped
    doubts: list[Unknown]

    @property
    def cause(self) -> tuple[Stop, bool | None] | None:
        """The main reason why the runs decided nothing, with its side if it stopped a run.

        A few inputs on which OLD is undefined, or that take too long, do not count as a reason.
        """
        are_few = len(self.stops) <= self.runs
        stops = [s for s in self.stops if not are_few or s[0].doubt >= Doubt.NOT_MODELLED]
        doubts = [(Stop(unknown.doubt, unknown.detail), None) for unknown in self.doubts]
        return max([*stops, *doubts], key=lambda found: found[0].doubt, default=None)


def search(
    bench: Bench,
    changed: Set[Instruction],
    constants: Constants,
    budget: int,
    scale: float,
    advance: Callable[[float], None],
) -> Findings:
    """Draws inputs at random, and varies those that reached code which no other had.

    An input that reached changed instructions is varied more often. `advance` is told the share
    of the search that is done.
    """
    rng = random.Random(0)
    found = Findings(None, 0, set(), [], [])
    visited: set[object] = set()
    promising: list[Assignment] = []
    most_runs = max(round(_MOST_RUNS * scale), 1)
    for number in range(most_runs):
        advance(min(max(number / most_runs, bench.steps / max(budget, 1)), 1))
        is_varied = promising and rng.random() < 0.5
        given = _varied(rng.choice(promising), rng) if is_varied else {}
        is_slow = sum(stop.doubt is Doubt.BUDGET for stop, _ in found.stops) > 1
        wildness = rng.choice(_WILDNESS[: 3 if is_slow else None]) if number else 0.0
        drawer = Drawer(rng, constants, max(wildness, 0.5 * bool(is_varied and not is_slow)))
        trial = bench.run(given, drawer, bench.sample(rng.getrandbits(16)))
        if trial.disagreements:
            trial = bench.confirm(trial.inputs.assignment)
            if trial.disagreements:
                return found._replace(witness=shrink(bench, trial, budget))
        segments = {segment for run in trial.runs for segment in run.visited}
        if trial.stop:
            found.stops.append((trial.stop, trial.is_old))
        else:
            found = found._replace(runs=found.runs + 1)
            found.doubts.extend({(d.doubt, d.detail): d for d in trial.doubts}.values())
            new = changed & {i for segment in segments - visited for i in segment.instructions}
            found.reached.update(new)
            promising += [trial.inputs.assignment] * (bool(segments - visited) + 2 * bool(new))
            visited |= segments
            if not trial.inputs.readings:
                break  # there is only this one input
        is_lasting = trial.stop and trial.stop.doubt >= Doubt.BUDGET
        if bench.steps > budget or (is_lasting and not found.runs and number >= _HOPELESS):
            break
    return found


def _varied(assignment: Assignment, rng: random.Random) -> Assignment:
    """A copy of an input without some of its values, which are then drawn anew."""
    share = rng.choice((0.1, 0.2, 0.5))
    return {slot: bits for slot, bits in assignment.items() if rng.random() > share}
