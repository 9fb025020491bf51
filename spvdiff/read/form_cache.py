"""Reading most instructions without the grammar, from the layout of an earlier one.

A `_Layout` remembers which items of an instruction were ids. A later instruction with the same
other items has the same form. Layouts are kept from one module to the next, since the files of one
project repeat each other.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

from spvdiff.read.operands import Context, DecodedOperands, Token
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.instruction import Form, Instruction, blank_instruction

_LAYOUTS_TRIED = 4  # for one key, newest first
_SIZE_KEPT = 500_000  # items and characters of all forms, between modules
_STORES_KEPT = 4

OperandTokens = tuple[Any, ...]  # wherever the grammar wants an id, a number
_Getter = Callable[[OperandTokens], OperandTokens]


class _Layout:
    __slots__ = ("forms", "ids", "literals", "places", "result_at")

    def __init__(self, count: int, result_at: int | None, ids_at: list[int]) -> None:
        self.places = (result_at, ids_at)
        self.result_at = result_at
        self.ids = _getter(ids_at)
        self.literals = _getter(sorted(set(range(count)) - {result_at, *ids_at}))
        self.forms: dict[OperandTokens, Form] = {}


class _Store:
    def __init__(self) -> None:
        self.layouts: dict[object, list[_Layout]] = {}
        self.plain: dict[object, tuple[Form, int | None, _Getter]] = {}
        self.size = 0


@lru_cache(_STORES_KEPT)
def _store(grammar: Grammar) -> _Store:
    return _Store()


class FormCache:
    """Reads one module's instructions, and calls `read` only for those that need the grammar."""

    def __init__(
        self, grammar: Grammar, read: Callable[[int, Sequence[Token], Context], DecodedOperands]
    ) -> None:
        self._read = read
        self._store = _store(grammar)
        self._layouts = self._store.layouts
        self.plain = self._store.plain  # by key, for instructions of nothing but ids

    def instruction(
        self, key: object, at: int, items: OperandTokens, context: Context
    ) -> Instruction:
        """Read one instruction, from a known layout if there is one.

        The key stands for the opcode, the context, and the number and types of the items.
        """
        for layout in self._layouts.get(key, ()):
            form = layout.forms.get(layout.literals(items))
            if form:
                break
        else:
            layout, form = self._learn(key, items, self._read(at, items, context))
        result_at = layout.result_at
        made = blank_instruction()
        made.form, made.ids, made.line = form, layout.ids(items), 0
        made.result = 0 if result_at is None else items[result_at]
        return made

    def _learn(
        self, key: object, items: OperandTokens, reading: DecodedOperands
    ) -> tuple[_Layout, Form]:
        self._store.size += len(items) + len(reading.form.key)
        if self._store.size > _SIZE_KEPT:
            # This module goes on using them, and the next starts anew.
            self._store.layouts, self._store.plain, self._store.size = {}, {}, 0
        layouts = self._layouts.setdefault(key, [])
        places = (reading.result_at, reading.ids_at)
        for layout in layouts:
            if layout.places == places:
                break
        else:
            layout = _Layout(len(items), *places)
            layouts[:] = [layout, *layouts[: _LAYOUTS_TRIED - 1]]
        if not reading.form.unknown:  # in a listing, such a form rests on the labels too
            literals = layout.literals(items)
            layout.forms[literals] = reading.form
            if not literals:
                self.plain[key] = reading.form, layout.result_at, layout.ids
        return layout, reading.form


def _getter(places: Sequence[int]) -> _Getter:
    """A function that picks these places from a tuple, and always returns a tuple."""
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))
