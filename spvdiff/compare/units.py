"""Comparing two modules into rows. Outside functions, most order is free.

What moves as one is a unit: a function, or a global instruction with the line records before it
and the continuations after it. Units are paired wherever they stand. The rows keep the old order,
and an added unit follows the one it follows in the new module.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import partial

from spvdiff.align.by_key import pair_in_order
from spvdiff.align.sequences import Budget, common_runs
from spvdiff.compare.functions import FunctionComparer
from spvdiff.compare.rows import Row, SequenceComparer, paired_rows
from spvdiff.compare.space import CommonSpace, count_spelled_alike
from spvdiff.spirv.annotations import decode, is_about_member, target_of
from spvdiff.spirv.instruction import Instruction, forms_of
from spvdiff.spirv.module import Function, Module
from spvdiff.spirv.sections import FUNCTIONS, RANKS, continues, has_free_order, section_of

# How many literals say what an instruction is about, where its later operands may change.
_SUBJECT_LITERALS = {"OpGroupMemberDecorate": 1, "OpEntryPoint": 2}

_Items = Sequence[Instruction | Function]


class _Unit:
    __slots__ = ("function", "instructions", "is_misplaced", "is_same", "main", "partner", "rank")

    def __init__(self, main: Instruction, before: list[Instruction], rank: int) -> None:
        self.main = main
        self.instructions = [*before, main]
        self.rank = rank
        self.function: Function | None = None
        self.partner: _Unit | None = None
        self.is_misplaced = False
        self.is_same = False  # as its partner, going by the main instruction


def module_rows(
    space: CommonSpace, budget: Budget, misplaced: set[Instruction]
) -> tuple[list[Row], set[Instruction]]:
    """The rows, and the old instructions that are the same but fall under another line record.

    A misplaced instruction is removed where it was and added where it is.
    """
    sequences = SequenceComparer(space, budget)
    functions = FunctionComparer(space, sequences, misplaced)

    def rows_of(before: _Items, after: _Items) -> tuple[list[Row], set[Instruction]]:
        units = _units(before, misplaced), _units(after, misplaced)
        return _unit_rows(*units, space, sequences, functions)

    old, new = space.old, space.new
    if not misplaced and space.has_same_declarations:
        return _in_place(space, functions), set()
    if misplaced or space.distinct or not all(map(_has_plain_declarations, (old, new))):
        return rows_of(old.items, new.items)
    # The declarations before the first difference and after the last need no pairing.
    start = count_spelled_alike(old.globals, new.globals)
    before, after = old.globals[start:], new.globals[start:]
    rest = count_spelled_alike(reversed(before), reversed(after))
    stop, new_stop = len(before) - rest, len(after) - rest
    return [
        *paired_rows(old.globals[:start], new.globals[:start], same=True),
        *rows_of(before[:stop], after[:new_stop])[0],
        *paired_rows(before[stop:], after[new_stop:], same=True),
        *rows_of(old.functions, new.functions)[0],
    ], set()


def _has_plain_declarations(module: Module) -> bool:
    """Whether its declarations all come before its functions, and each is a unit by itself."""
    forms = forms_of(module.globals)
    return module.is_code_last and not any(form.is_line or continues(form) for form in forms)


def _unit_rows(
    old: list[_Unit],
    new: list[_Unit],
    space: CommonSpace,
    sequences: SequenceComparer,
    functions: FunctionComparer,
) -> tuple[list[Row], set[Instruction]]:
    _pair_units(
        [u for u in old if not u.is_misplaced], [u for u in new if not u.is_misplaced], space
    )
    bodies = functions.compare(
        [
            (u.function, u.partner.function)
            for u in old
            if u.function and u.partner and u.partner.function
        ]
    )
    crossed = _under_other_lines(old, new)
    rows: list[Row] = []
    for before, after in _merged(old, new):
        unit = before or after
        if unit and unit.function in bodies:
            rows += bodies[unit.function]
        elif not before or not after:
            rows += sequences.compare(*(u.instructions if u else [] for u in (before, after)))
        elif len(before.instructions) + len(after.instructions) > 2:
            rows += sequences.compare(before.instructions, after.instructions)
        else:
            rows.append(Row(before.main, after.main, before.is_same and before not in crossed))
    for unit in old:
        unit.partner = None  # a cycle would keep both modules until the next garbage collection
    return rows, {u.main for u in crossed if u.is_same}


def _in_place(space: CommonSpace, functions: FunctionComparer) -> list[Row]:
    bodies = functions.compare(list(zip(space.old.functions, space.new.functions, strict=True)))
    declarations = paired_rows(space.old.globals, space.new.globals, same=True)
    rows: list[Row] = []
    for item in space.old.items:
        if isinstance(item, Function):
            rows += bodies[item]
        else:
            rows.append(next(declarations))
    return rows


def _units(items: _Items, misplaced: set[Instruction]) -> list[_Unit]:
    units: list[_Unit] = []
    lines: list[Instruction] = []
    floor = 0  # instructions after a function stay among the functions
    for item in items:
        if isinstance(item, Function):
            floor = RANKS[FUNCTIONS]
            units.append(_Unit(item.definition, [], floor))
            units[-1].function = item
            units[-1].instructions = item.instructions
        elif item.form.is_line:
            lines.append(item)
        elif continues(item.form) and units and not units[-1].function and not lines:
            units[-1].instructions.append(item)
        else:
            units.append(_Unit(item, lines, max(floor, RANKS[section_of(item.form)])))
            lines = []
    if lines:
        units.append(_Unit(lines[-1], lines[:-1], max(floor, RANKS[section_of(lines[-1].form)])))
    if misplaced:
        for unit in units:
            own = [unit.main] if unit.function else unit.instructions
            unit.is_misplaced = not misplaced.isdisjoint(own)
    return units


def _pair_units(old: list[_Unit], new: list[_Unit], space: CommonSpace) -> None:
    modules = dict.fromkeys(old, space.old) | dict.fromkeys(new, space.new)

    def subject(unit: _Unit) -> Hashable:
        return _subject(unit, partial(space.member_number, modules[unit]))

    _pair_by([u for u in old if u.function], [u for u in new if u.function], subject)
    old, new = ([u for u in side if not u.function] for side in (old, new))
    fixed = [[u for u in side if not has_free_order(u.main.form)] for side in (old, new)]
    for i, j, length in common_runs(*(space.keys(u.main for u in side) for side in fixed)):
        for before, after in zip(fixed[0][i : i + length], fixed[1][j : j + length], strict=True):
            before.partner, after.partner, before.is_same = after, before, True
    old, new = ([u for u in side if has_free_order(u.main.form)] for side in (old, new))
    keys = dict(zip(old + new, space.keys(u.main for u in old + new), strict=True))
    if any(len(unit.instructions) > 1 for unit in keys):
        _pair_by(old, new, lambda u: tuple(space.keys(u.instructions)))
    _pair_by(old, new, keys.__getitem__)
    for unit in old:
        unit.is_same = unit.partner is not None
    _pair_by(old, new, subject)
    _pair_by(old, new, lambda u: u.main.ids[:1] if u.main.form.name == "OpEntryPoint" else u)


def _pair_by(old: list[_Unit], new: list[_Unit], key: Callable[[_Unit], Hashable]) -> None:
    keyed = (((key(unit), unit) for unit in side if not unit.partner) for side in (new, old))
    for after, before in pair_in_order(*keyed):
        before.partner, after.partner = after, before


def _subject(unit: _Unit, member_number: Callable[[int, int], int]) -> Hashable:
    """What an instruction is about: two with one subject are shown as a change."""
    form, ids = unit.main.form, unit.main.ids
    if form.has_result:
        return unit.main.result
    if form.name in ("OpCapability", "OpExtension"):
        return unit
    if ids and ((decoration := decode(unit.main)) or is_about_member(form)):
        about = target_of(unit.main)
        member = None if isinstance(about, int) else member_number(*about)
        return form.name, ids[0], member, decoration and decoration.name
    count = _SUBJECT_LITERALS.get(form.name, 0)
    target = () if form.name in ("OpSource", "OpEntryPoint") else ids[:1]
    return form.name, target, *unit.main.literals[:count]


def _under_other_lines(old: list[_Unit], new: list[_Unit]) -> set[_Unit]:
    """Old units that crossed a line record: it covers everything up to the next one."""

    def covers(units: list[_Unit]) -> dict[_Unit, _Unit | None]:
        by_unit = {}
        cover = None
        for unit in units:
            if unit.partner and not unit.function:
                if all(u.instructions[0].form.is_line for u in (unit, unit.partner)):
                    cover = unit
                by_unit[unit] = cover
        return by_unit

    if not any(unit.instructions[0].form.is_line and not unit.function for unit in old):
        return set()
    before, after = covers(old), covers(new)
    return {
        unit
        for unit, cover in before.items()
        if unit.partner and after[unit.partner] is not (cover and cover.partner)
    }


def _merged(old: list[_Unit], new: list[_Unit]) -> list[tuple[_Unit | None, _Unit | None]]:
    """Merge both sides into one list of (old, new) pairs, with every unit once."""
    places = {unit: n for n, unit in enumerate(old)}
    # An added unit with nothing before it in its section goes after all earlier sections.
    follows = {
        rank: max((n for n, unit in enumerate(old) if unit.rank < rank), default=-1)
        for rank in {unit.rank for unit in new}
    }
    added: dict[int, list[_Unit]] = {}
    latest = -1
    for unit in new:
        if unit.partner:
            latest = places[unit.partner]
            if unit.partner.rank == unit.rank:
                follows[unit.rank] = latest
        else:
            added.setdefault(latest if unit.is_misplaced else follows[unit.rank], []).append(unit)
    merged: list[tuple[_Unit | None, _Unit | None]] = []
    waiting = added.get(-1, [])
    for n, unit in enumerate(old):
        # Removals come before the additions at the same place, as in any diff.
        if waiting and (unit.partner or unit.rank > waiting[0].rank):
            merged += [(None, u) for u in sorted(waiting, key=lambda u: u.rank)]
            waiting = []
        merged.append((unit, unit.partner))
        waiting += added.get(n, ())
    return merged + [(None, u) for u in sorted(waiting, key=lambda u: u.rank)]
