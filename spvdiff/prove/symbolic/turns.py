"""Evaluating a loop on symbols: for one arbitrary turn, or for each of a small constant count."""

from collections.abc import Callable, Hashable
from itertools import count
from typing import Any

from spvdiff.prove.symbolic.composites import mapped, terms_of
from spvdiff.prove.symbolic.cursor import Cursor
from spvdiff.prove.symbolic.frames import Frame
from spvdiff.prove.symbolic.runs import Carried, Loop, State
from spvdiff.prove.symbolic.terms import BOOL, CARRIED, OPAQUE, Term
from spvdiff.prove.values import Doubt, Stop, Value, scalars_of

_HINTS = {"None", "Unroll", "DontUnroll"}  # the other controls of a loop are promises

Cells = dict[Hashable, set[int]]  # for keys of a state, the numbers of some of their scalars


class Turns:
    """Evaluates loops.

    `body` evaluates the blocks of the loop at a position. Up to `most` turns are unrolled.
    """

    def __init__(self, at: Cursor, body: Callable[[int], None], most: int) -> None:
        self._at = at
        self._terms = at.terms
        self._body = body
        self._most = most
        self._changed: dict[int, Cells] = {}  # by the loops with these headers

    def evaluate(self, frame: Frame, position: int, state: State) -> None:
        """Evaluate a loop, and leave the states in which it ends waiting in the frame."""
        header = frame.shape.cfg.order[position]
        merge = frame.shape.cfg.merges.get(header)
        if merge and not _HINTS.issuperset("|".join(merge.literals).split("|")):
            self._at.state = state
            self._at.note_hazards(self._terms.symbol(BOOL, merge.form.key, header))
        for id_ in frame.shape.defined_in(position):
            state.variables.pop((frame.function, id_), None)
        undo, earlier = self._checkpoint(frame), len(frame.decided)
        is_known = header in self._changed and not self._most
        is_done = not is_known and self._unroll(frame, position, state)
        while not is_done:
            undo()
            is_done = self._any_turn(frame, position, state)
        del frame.decided[earlier:]  # its tests say nothing of the loop around it

    def _turn(self, frame: Frame, position: int, state: State) -> State | None:
        """Evaluates the body, and gives the state in which the loop goes on."""
        header = frame.shape.cfg.order[position]
        frame.send(header, State(state.guard, state.variables.copy()))
        self._body(position)
        return frame.take(self._terms, header)

    def _unroll(self, frame: Frame, position: int, state: State) -> bool:
        """Evaluates turn after turn, as long as a test for leaving comes out constant.

        Says whether that got to the end. The first turn also shows what the loop changes.
        """
        labels = frame.shape.cfg.order[position : frame.shape.ends[position]]
        inside = set(labels)
        for turn in range(self._most + 1):
            earlier = len(frame.decided)
            if not (following := self._turn(frame, position, state)):
                return True
            if not turn:
                _note_changes(self._changed.setdefault(labels[0], {}), state, following)
            if inside.issuperset(frame.decided[earlier:]):
                return False
            self._at.run.has_constant_count = True
            state = following
        return False

    def _any_turn(self, frame: Frame, position: int, first: State) -> bool:
        """Evaluates one turn, with a symbol for each scalar that is known to change.

        If others change too, they are noted, and it must be done again.
        """
        at, terms, header = self._at, self._terms, frame.shape.cfg.order[position]
        changed, serial, symbols = self._changed[header], next(terms.loops), count()

        def symbol(width: int) -> Term:
            return terms.term(CARRIED, width, (), (serial, next(symbols)))

        def carry(value: Value, numbers: set[int]) -> Value:
            places = count()
            return mapped(
                lambda x: symbol(terms_of(x)[0].width) if next(places) in numbers else x, value
            )

        carried = {
            k: carry(first.variables[k], n) for k, n in changed.items() if k in first.variables
        }
        start = State(first.guard, first.variables | carried)
        before = {label: len(states) for label, states in frame.waiting.items()}
        loop = Loop(header, at.loop, first.guard, at.run.now, terms.false, at.run.now)
        outer, turn = (at.loop, at.turn), symbol(OPAQUE)
        at.loop, at.turn = loop, turn
        following = self._turn(frame, position, start) or State(terms.false, start.variables)
        at.loop, at.turn = outer
        if _note_changes(changed, start, following):
            return False
        loop.carried.append(Carried(turn, terms.constant(OPAQUE, 0), terms.scale(turn, 1, 1)))
        for key in carried:
            rows = zip(
                *(scalars_of(s.variables[key]) for s in (start, first, following)), strict=True
            )
            loop.carried += [Carried(*row) for row in rows if row[0] is not row[1]]
        loop.again, loop.end = following.guard, at.run.now
        at.loop.inside.append(loop)
        at.run.exits.append(terms.negate(loop.again))
        self._widen_an_exit(frame, before, loop.again)
        return True

    def _widen_an_exit(self, frame: Frame, before: dict[int, int], again: Term) -> None:
        """Lets the guards of all ways out join to the guard before the loop.

        After the loop the symbols are those of its last turn, so `again` is false there.
        """
        for label, states in frame.waiting.items():
            if len(states) > (n := before.get(label, 0)):
                states[n] = states[n]._replace(guard=self._terms.either(states[n].guard, again))
                return
        raise Stop(Doubt.NOT_MODELLED, "a loop that never ends")

    def _checkpoint(self, frame: Frame) -> Callable[[], None]:
        """A function that takes back all that is evaluated from now on."""
        run, waiting = self._at.run, {label: s.copy() for label, s in frame.waiting.items()}
        lists: list[list[Any]] = [run.hazards, run.exits, run.traces, self._at.loop.inside]
        lengths = [len(found) for found in lists]

        def undo() -> None:
            frame.waiting = {label: states.copy() for label, states in waiting.items()}
            for found, length in zip(lists, lengths, strict=True):
                del found[length:]

        return undo


def _note_changes(changed: Cells, before: State, after: State) -> bool:
    """Adds the scalars that differ between two states, and says whether any of them is new."""
    is_more = False
    for key, value in before.variables.items():
        if (now := after.variables[key]) is not value:
            pairs = enumerate(zip(scalars_of(value), scalars_of(now), strict=True))
            if numbers := {n for n, (a, b) in pairs if a != b} - changed.get(key, set()):
                changed.setdefault(key, set()).update(numbers)
                is_more = True
    return is_more
