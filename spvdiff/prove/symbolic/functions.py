"""The claim that two functions do the same, whoever calls them or as entry points."""

from collections.abc import Hashable, Iterable
from functools import partial

from spvdiff.prove.machine import attempt
from spvdiff.prove.symbolic.changes import Changes
from spvdiff.prove.symbolic.claims import Claim
from spvdiff.prove.symbolic.composites import Local, Shared, are_alike, flattened
from spvdiff.prove.symbolic.cursor import Cursor
from spvdiff.prove.symbolic.equality import Goal
from spvdiff.prove.symbolic.runs import INVOCATIONS, RESULT, WORLD, Run, State, Variables
from spvdiff.prove.symbolic.side import Side, Sides
from spvdiff.prove.symbolic.terms import MEMORY, OPAQUE, Term, Terms
from spvdiff.prove.symbolic.walker import Walker
from spvdiff.prove.values import Doubt, Stop, Value
from spvdiff.spirv import types
from spvdiff.spirv.instruction import Instruction


def function_claim(sides: Sides, ids: tuple[int, int], most_turns: int, *, is_entry: bool) -> Claim:
    """The claim that two functions give the same results.

    An entry point's private variables start with their initializers, and are no results.
    """
    old, new = (_run(side, id_, most_turns, is_entry) for side, id_ in zip(sides, ids, strict=True))
    parameters = range(len(sides[1].program.functions[ids[1]].parameters))
    reached = [] if is_entry else sides[1].privates(ids[1]) + sides[0].privates(ids[0])
    private = shared_variables(sides, reached)
    return claim_of(sides, (old, new), [RESULT, *private, *(-1 - n for n in parameters)])


def claim_of(sides: Sides, runs: tuple[Run, Run], results: Iterable[Hashable]) -> Claim:
    """The claim that two runs agree on `results`, on their effects and on memory.

    Variables that are not results become optional goals.
    """
    terms, goals = sides[0].terms, list[Goal]()
    keys = dict.fromkeys((WORLD, INVOCATIONS, *sides[0].regions, *results))
    optional: dict[int, list[Goal]] = {}
    for old, new in ((runs[0].stop, runs[1].stop), (runs[0].end, runs[1].end)):
        guards = [state.guard if state else terms.false for state in (old, new)]
        goals.append((guards[0], guards[1], terms.true))
        if not old or not new:
            continue
        for key in (key for key in keys if key in old.variables or key in new.variables):
            goals += _goals(
                terms, _final(sides[0], old, key), _final(sides[1], new, key), new.guard
            )
        for id_ in (key for key in new.variables if key in old.variables and key not in keys):
            if isinstance(id_, int):
                values = old.variables[id_], new.variables[id_]
                is_retyped = not shared_variables(sides, [id_])
                optional[id_] = _never(terms) if is_retyped else _goals(terms, *values, new.guard)
    return Claim(runs, goals, optional, {*optional, *(k for k in keys if isinstance(k, int))})


def _final(side: Side, state: State, key: Hashable) -> Value:
    """A variable's value at the end. One that the code never names keeps its first value."""
    return state.variables[key] if key in state.variables else _any_value(side, key)


def _goals(terms: Terms, old: Value, new: Value, guard: Term) -> list[Goal]:
    targets = [value[0] if type(value) in (Local, Shared) else None for value in (old, new)]
    a, b = flattened(old), flattened(new)
    if targets[0] != targets[1] or not are_alike(a, b):
        return _never(terms)
    return [(x, y, guard) for x, y in zip(a, b, strict=True)]


def _never(terms: Terms) -> list[Goal]:
    return [(terms.true, terms.false, terms.true)]


def shared_variables(sides: Sides, ids: Iterable[int]) -> list[int]:
    """The variables among these that both modules have, with the same type."""
    present = [id_ for id_ in ids if all(id_ in side.module.definitions for side in sides)]
    return [id_ for id_ in present if _held_type(sides[0], id_) is _held_type(sides[1], id_)]


def _held_type(side: Side, id_: int) -> Term | None:
    held = side.module.types.pointee(side.module.type_of(id_))
    return side.declarations.type(held) if held else None


def _any_value(side: Side, id_: Hashable) -> Value:
    """What a variable holds before the code, if nothing is known of that."""
    assert isinstance(id_, int)
    held = side.module.types.pointee(side.module.type_of(id_))
    return side.declarations.symbols(held, "variable", id_, _held_type(side, id_))


def any_state(side: Side, variables: Iterable[int]) -> State:
    """A state of which nothing is known. A variable that cannot be a value is left out."""
    terms = side.terms
    found: Variables = {key: terms.symbol(OPAQUE, key) for key in (WORLD, INVOCATIONS)}
    found.update({region: terms.symbol(MEMORY, *region) for region in side.regions})
    for id_ in variables:
        if not isinstance(value := attempt(partial(_any_value, side, id_)), Stop):
            found[id_] = value
    return State(terms.true, found)


def _run(side: Side, id_: int, most_turns: int, is_entry: bool) -> Run:
    state = any_state(side, side.privates(id_))
    walker = Walker(side, state, most_turns)
    if is_entry:
        _initialize(walker.at, id_)
    parameters = side.program.functions[id_].parameters
    arguments = [_argument(side, n, p, state.variables) for n, p in enumerate(parameters)]
    return walker.function(id_, arguments)


def _initialize(at: Cursor, function: int) -> None:
    side, variables = at.side, at.state.variables
    for id_ in side.privates(function):
        if id_ in variables:
            variables[id_] = side.first_value(id_)
    for id_, variable in side.outside.variables.items():
        is_listed = id_ in side.program.entry.interface
        if variable.literals[0] == "Output" and variable.ids[1:] and is_listed:
            at.accesses.store(variables, side.value(id_), side.first_value(id_))
    at.note_hazards()


def _argument(side: Side, number: int, parameter: Instruction, variables: Variables) -> Value:
    """An arbitrary value for a parameter.

    A logical pointer gets a variable of its own, so the caller must rule out aliasing.
    """
    found, declarations = side.module.types[parameter.ids[0]], side.declarations
    if not isinstance(found, types.Pointer) or side.is_address(found):
        return declarations.symbols(parameter.ids[0], "argument", number)
    variables[-1 - number] = declarations.symbols(found.pointee, "argument", number)
    return Local(-1 - number)


def start_alike(sides: Sides, changes: Changes) -> bool:
    """Whether the global variables of two entry points start with the same values."""
    old, new = ({i: v for i, v in s.outside.variables.items() if v.ids[1:]} for s in sides)
    outputs = [
        {i for i in side.program.entry.interface if i in found and found[i].literals[0] == "Output"}
        for side, found in zip(sides, (old, new), strict=True)
    ]
    if outputs[0] != outputs[1] or outputs[0] & changes.redecorated:
        return False
    kept = [i for i in old | new if i in changes.altered and i in sides[0].outside.variables]
    return shared_variables(sides, kept) == kept and all(
        sides[0].first_value(id_) == sides[1].first_value(id_) for id_ in kept
    )


def check_parameters(sides: Sides, ids: tuple[int, int], *, is_entry: bool) -> None:
    """Raises `Stop` unless both take the same arguments, of which no two can alias."""
    signatures = []
    for side, id_ in zip(sides, ids, strict=True):
        function, declarations = side.program.functions[id_], side.declarations
        signature: list[Hashable] = [declarations.qualifiers(id_)]
        signature += [word for word in ("Pure", "Const") if word in function.definition.form.key]
        for part in (function.definition, *function.parameters):
            signature += [declarations.type(part.ids[0]), _held_type(side, part.result)]
            signature.append(declarations.qualifiers(part.result))
        signatures.append(signature)
        if not is_entry and side.may_get_aliases(function):
            raise Stop(Doubt.NOT_MODELLED, "pointer parameters that may alias")
    if signatures[0] != signatures[1]:
        raise Stop(Doubt.NOT_MODELLED, "a change of parameters")
