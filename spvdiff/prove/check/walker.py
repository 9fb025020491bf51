"""Evaluating a program on symbols, all paths at once.

Each block is evaluated on the merged states of the edges that lead to it. A loop is evaluated for
one arbitrary iteration, or for each of a small constant count.
"""

from collections.abc import Callable, Hashable, Sequence
from itertools import count

from spvdiff.prove.check.memories import Memories
from spvdiff.prove.check.runs import (
    DIVERGENCE,
    INVOCATIONS,
    WORLD,
    Carried,
    Reading,
    State,
    SymbolicLoop,
    SymbolicRun,
    Variables,
)
from spvdiff.prove.check.statements import Statements
from spvdiff.prove.check.terms import (
    CARRIED,
    CONSTANT,
    MAY_BE_UNDEFINED,
    MEMORY,
    OPAQUE,
    Carrier,
    Term,
)
from spvdiff.prove.ir.code import OUTPUTS, BasicBlock, Program, Region, Value
from spvdiff.prove.ir.types import Obstacle

# In place of the position that a state waits for.
_RETURNED, _STOPPED = -1, -2
# For keys of a state, the numbers of some of their scalars, each with whether it may be undefined.
Changes = dict[Hashable, dict[int, bool]]


def walk(
    terms: Memories,
    program: Program,
    shared: Sequence[Region],
    reading: Reading,
    case: Term,
    *,
    is_old: bool,
) -> SymbolicRun:
    """Evaluate a program from any state, for the inputs on which `case` holds."""
    return _Walker(
        Statements(terms, program, shared, reading, is_old=is_old), program, reading
    ).run(shared, case)


def any_contents(at: Statements, region: Region) -> tuple[Term, ...]:
    """What a local variable holds if nothing is known of that."""
    return at.contents(region, lambda width, n: at.terms.symbol(width, *region, n))


class _Walker:
    def __init__(self, at: Statements, program: Program, reading: Reading) -> None:
        self._at = at
        self._terms = at.terms
        self._program = program
        self._blocks = program.blocks
        self._reading = reading
        self._waiting: dict[int, list[State]] = {}  # by the position that they lead to
        self._decided: list[int] = []  # targets of tests that came out constant
        self._changes: dict[int, Changes] = {}  # by the loops at these positions
        self._divergences: dict[BasicBlock, tuple[Term, ...]] = {}  # at the start of each block
        self._starts = {
            position: self._start_of_body(self._blocks[position]) for position in reading.rotated
        }
        self._in_state_of = self._find_values_in_state()

    def run(self, shared: Sequence[Region], case: Term) -> SymbolicRun:
        at, terms = self._at, self._terms
        at.is_split = case is not terms.true
        variables: Variables = {
            key: (terms.symbol(OPAQUE, key),) for key in (WORLD, INVOCATIONS, DIVERGENCE)
        }
        variables |= {region: (terms.symbol(MEMORY, *region),) for region in (*shared, OUTPUTS)}
        variables |= {
            region: any_contents(at, region)
            for region in at.locals
            if region not in self._program.declared
        }
        self._waiting[0] = [State(case, variables)]
        self._range(0, len(self._blocks))
        run = at.run
        run.end, run.stop = self._take(_RETURNED), self._take(_STOPPED)
        run.body.end = run.now
        return run

    def _start_of_body(self, header: BasicBlock) -> int:
        """The position after a loop's first test for leaving, if all iterations go on there."""
        reach = header.position
        for block in self._blocks[header.position : header.loop_end]:
            targets = [target.position for target, _ in block.edges]
            inside = [at for at in targets if block.position < at < header.loop_end]
            if min(targets, default=0) <= block.position:
                break
            reach = max(reach, *inside) if inside else reach
            if len(inside) < len(targets) and reach == block.position + 1:
                return reach
        return header.position

    def _find_values_in_state(self) -> dict[int, list[Value]]:
        """For each loop, the values that it defines and that outlive an iteration."""
        ranges: list[tuple[int, int]] = []  # each with the position of its loop
        homes: dict[Value, tuple[int, int]] = {}
        for block in self._blocks:
            while ranges and ranges[-1][1] <= block.position:
                ranges.pop()
            if block.loop_end:
                ranges.append((block.position, block.loop_end))
                if (start := self._starts.get(block.position, 0)) > block.position:
                    ranges.append((block.position, start))
            if ranges:
                defined = (value for statement in block.statements for value in statement.results)
                homes |= dict.fromkeys((*block.parameters, *defined), ranges[-1])
        outliving: dict[int, list[Value]] = {}
        if not homes:
            return outliving
        for block in self._blocks:
            used = [value for statement in block.statements for value in statement.operands]
            used += (value for edge in block.edges for value in edge.args)
            if block.selector:
                used.append(block.selector)
            if not block.edges:
                used += (value for values in self._program.results.values() for value in values)
            for value in used:
                if (
                    value in homes
                    and homes[value][1] <= block.position
                    and value not in self._at.in_state
                ):
                    self._at.in_state.add(value)
                    outliving.setdefault(homes[value][0], []).append(value)
        return outliving

    def _send(self, position: int, state: State) -> None:
        self._waiting.setdefault(position, []).append(state)

    def _take(self, position: int) -> State | None:
        """The states that wait for a block, merged into one."""
        terms, states = self._terms, self._waiting.pop(position, None)
        if not states:
            return None
        guard, variables = states[-1]
        for other in reversed(states[:-1]):
            guard, variables = terms.either(other.guard, guard), variables.copy()
            condition = terms.restrict(other.guard, guard)
            terms.spend(len(variables) >> 4)
            for key, theirs in other.variables.items():
                if (mine := variables.setdefault(key, theirs)) is not theirs:
                    terms.spend(len(mine) >> 3)
                    variables[key] = tuple(
                        [terms.select(condition, a, b) for a, b in zip(theirs, mine, strict=True)]
                    )
        if states[1:] and position >= 0:
            # Invocations that came by different ways need not run together, unless they rejoin.
            ways = [*(state.guard for state in states), *variables[DIVERGENCE]]
            variables[DIVERGENCE] = (terms.term("diverged", OPAQUE, ways),)
        return State(guard, variables)

    def _range(self, start: int, end: int, inside: int = -1) -> None:
        """Evaluate the blocks at a range of positions, which may lie `inside` a loop."""
        position = start
        while position < end:
            block, state = self._blocks[position], self._take(position)
            is_loop = block.loop_end and position != inside
            if state and block.rejoins:
                state.variables[DIVERGENCE] = self._divergences[block.rejoins]
            if state and is_loop:
                self._loop(block, state)
            elif state:
                self._block(block, state)
            position = block.loop_end if is_loop else position + 1

    def _block(self, block: BasicBlock, state: State) -> None:
        at, terms = self._at, self._terms
        at.state, self._divergences[block] = state, state.variables[DIVERGENCE]
        at.run.executed.add(block)
        if block.parameters:
            at.define(block.parameters, state.variables.pop(block))
        terms.spend(len(block.statements) + 1)
        for statement in block.statements:
            at.evaluate(statement)
        guard, variables = state
        if block.stops:
            self._send(_STOPPED, State(guard, {WORLD: variables[WORLD]}))
        elif not block.edges:
            variables |= {
                ("result", key): tuple(map(at.value, each))
                for key, each in self._program.results.items()
            }
            self._send(_RETURNED, state)
        elif not block.selector:
            self._follow(block, 0, state)
        else:
            self._branch(block, state)

    def _branch(self, block: BasicBlock, state: State) -> None:
        terms, selector = self._terms, self._at.branch_on(block)
        ways: dict[
            BasicBlock, tuple[int, Term, bool]
        ] = {}  # the edge, its condition, and whether it is one case's
        others = terms.true
        for number, case in sorted(enumerate(block.cases), key=lambda pair: pair[1]):
            condition, target = terms.equal(selector, case), block.edges[number].target
            earlier = ways[target][1] if target in ways else terms.false
            ways[target] = (
                number,
                terms.either(earlier, terms.both(condition, others)),
                target not in ways,
            )
            others = terms.both(terms.negate(condition), others)
        default = block.edges[-1].target
        is_single = default not in ways and not selector.width
        ways[default] = (
            -1,
            terms.either(ways[default][1], others) if default in ways else others,
            is_single,
        )
        if selector.op == CONSTANT and block.selector and block.selector.bits is None:
            self._decided += (target.position for target in ways)
        for number, condition, is_single in ways.values():
            if (guard := terms.both(state.guard, condition)) is not terms.false:
                variables = state.variables.copy()
                terms.spend(len(variables) >> 6)
                if not is_single and selector.op != CONSTANT and selector.width:
                    # Only the invocations that have one selector are sure to stay together.
                    variables[DIVERGENCE] = (
                        terms.term("by selector", OPAQUE, (selector, *variables[DIVERGENCE])),
                    )
                self._follow(block, number, State(guard, variables))

    def _follow(self, block: BasicBlock, number: int, state: State) -> None:
        """Send a state along an edge, with the values of the target's parameters."""
        target, args = block.edges[number]
        if args:
            state.variables[target] = tuple(map(self._at.value, args))
        self._send(target.position, state)

    def _loop(self, header: BasicBlock, state: State) -> None:
        """Evaluate a loop, and leave the states in which it ends waiting."""
        position, start = header.position, self._starts.get(header.position, header.position)
        for inner in range(position, header.loop_end):
            for value in self._in_state_of.get(inner, ()):
                state.variables.pop(value, None)
        earlier, divergence = len(self._decided), state.variables[DIVERGENCE]

        def enter(entering: State | None) -> State | None:
            """Evaluate from the header to where an iteration starts."""
            if entering:
                entering.variables[DIVERGENCE] = divergence
            if entering and start > position:
                self._send(position, entering)
                self._range(position, start, position)
                return self._take(start)
            return entering

        def iterate(starting: State | None) -> State | None:
            for _ in range(2 if position in self._reading.doubled else 1):
                if starting:
                    self._send(start, State(starting.guard, starting.variables.copy()))
                    self._range(start, header.loop_end, position)
                    starting = enter(self._take(position))
            return starting

        if first := enter(state):
            undo = self._checkpoint()
            is_known = position in self._changes and not self._reading.most_iterations
            is_done = not is_known and self._unroll(header, first, iterate)
            while not is_done:
                undo()
                is_done = self._any_iteration(header, first, iterate)
        del self._decided[earlier:]  # its tests say nothing of the loop around it

    def _unroll(
        self, header: BasicBlock, state: State, iterate: Callable[[State], State | None]
    ) -> bool:
        """Evaluate one iteration after another, as long as a test for leaving comes out constant.

        Says whether that got to the end. The first also shows what the loop changes.
        """
        for number in range(self._reading.most_iterations + 1):
            earlier = len(self._decided)
            if not (following := iterate(state)):
                return True
            if not number:
                _note_changes(self._changes.setdefault(header.position, {}), state, following)
            if all(
                header.position <= target < header.loop_end for target in self._decided[earlier:]
            ):
                return False
            self._at.run.has_constant_count = True
            state = following
        return False

    def _any_iteration(
        self, header: BasicBlock, first: State, iterate: Callable[[State], State | None]
    ) -> bool:
        """Evaluate one iteration, with a symbol for each scalar that is known to change.

        If others change too, they are noted, and it must be done again.
        """
        at, terms = self._at, self._terms
        changes, serial, numbers = self._changes[header.position], next(terms.loops), count()

        def symbol(width: int, may_be_undefined: bool) -> Term:
            return terms.term(CARRIED, width, (), Carrier(serial, next(numbers), may_be_undefined))

        def carry(held: tuple[Term, ...], changed: dict[int, bool]) -> tuple[Term, ...]:
            return tuple(
                [symbol(x.width, changed[n]) if n in changed else x for n, x in enumerate(held)]
            )

        counter = symbol(OPAQUE, False)
        carried = {
            key: carry(first.variables[key], n)
            for key, n in changes.items()
            if key in first.variables
        }
        start = State(first.guard, first.variables | carried)
        before = {position: len(states) for position, states in self._waiting.items()}
        loop = SymbolicLoop(
            header, at.loop, first.guard, at.run.now, terms.false, at.run.now, serial
        )
        outer, (at.loop, at.iteration) = (at.loop, at.iteration), (loop, counter)
        following = iterate(start) or State(terms.false, start.variables)
        at.loop, at.iteration = outer
        if _note_changes(changes, start, following) or _note_changes(changes, start, first):
            return False
        loop.carried.append(Carried(counter, terms.constant(OPAQUE, 0), terms.scale(counter, 1, 1)))
        for key in carried:
            rows = zip(*(state.variables[key] for state in (start, first, following)), strict=True)
            loop.carried += [Carried(*row) for row in rows if row[0] is not row[1]]
        loop.again, loop.end = following.guard, at.run.now
        at.loop.inside.append(loop)
        at.run.exits.append(terms.negate(loop.again))
        self._widen_an_exit(before, loop.again)
        return True

    def _widen_an_exit(self, before: dict[int, int], again: Term) -> None:
        """Record that the exit conditions together equal the loop's entry condition.

        After the loop the symbols are those of its last iteration, so `again` is false there.
        """
        for position, states in self._waiting.items():
            if len(states) > (n := before.get(position, 0)):
                states[n] = states[n]._replace(guard=self._terms.either(states[n].guard, again))
                return
        raise Obstacle("a loop that never ends")

    def _checkpoint(self) -> Callable[[], None]:
        """A function that takes back all that is evaluated from now on."""
        run, inside = self._at.run, self._at.loop.inside
        waiting = {position: states.copy() for position, states in self._waiting.items()}
        (hazards, exits), traces, items = run.now, len(run.traces), len(inside)

        def undo() -> None:
            self._waiting = {position: states.copy() for position, states in waiting.items()}
            del run.hazards[hazards:], run.exits[exits:], run.traces[traces:], inside[items:]

        return undo


def _note_changes(changes: Changes, before: State, after: State) -> bool:
    """Add the scalars that differ between two states, and say whether that tells anything new."""
    is_more = False
    for key, held in before.variables.items():
        if (now := after.variables[key]) is held:
            continue
        for n, (a, b) in enumerate(zip(held, now, strict=True)):
            may_be_undefined = bool((a.flags | b.flags) & MAY_BE_UNDEFINED)
            known = changes.get(key, {}).get(n)
            if a is not b and (known is None or may_be_undefined > known):
                changes.setdefault(key, {})[n] = may_be_undefined
                is_more = True
    return is_more
