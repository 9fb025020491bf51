"""The names that reports have for the scalars of inputs and results, and the way back."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from spvdiff.base.text import one_line, shorten
from spvdiff.prove.ir.code import DEVICE, OUTPUTS, Region, Variable
from spvdiff.prove.ir.layouts import (
    DESCRIPTOR_STRIDE,
    Layout,
    Record,
    Repeated,
    ScalarLayout,
    paths,
    spell_path,
)
from spvdiff.prove.ir.types import BOOL, Float, Type
from spvdiff.prove.lower.source import Source
from spvdiff.prove.lower.specialization import SPECIALIZATION
from spvdiff.prove.run.inputs.catalogue import Catalogue, OneOf, Place
from spvdiff.prove.run.inputs.regions import (
    BUFFER_SIZE,
    EVENT,
    EXTENT,
    GRADIENT,
    NAMED_BY_OFFSET,
    OPERAND,
    RETURNED,
    SAMPLER,
    TEXEL,
    TEXELS,
    texel_at,
    texel_offset,
)

IN_NEW = " in NEW"  # follows a name that OLD has for another place
_LONGEST_NAME = 120
_MOST_MEANT = 256  # scalars that one name stands for
_MOST_LISTED = 2000  # names in a region
_STEP = re.compile(r"\[(\d{1,9})\]|\.[^.\[]*")
_TEXEL = re.compile(r"\[(\d{1,4}), (\d{1,4})(?:, (\d{1,3}))?\]\.([xyzw])(?: at level (\d\d?))?$")
_RETURNED = re.compile(r"scalar (\d{1,4}) that effect (\d{1,6}) gives back")
_ADDRESS = re.compile(r"\(memory at (0x[0-9a-f]{1,14})\)")


class NamedScalar(NamedTuple):
    """A scalar, and the view that names it."""

    name: str
    place: Place
    scalar: ScalarLayout
    view: Variable


def safe(text: str) -> str:
    return shorten(one_line(text), _LONGEST_NAME)


def spell_number(number: float, type_: Type, *, is_signed: bool = False) -> str:
    """Spell a value of a type. A float gets the fewest digits that give the same float."""
    if type_ is BOOL:
        return "true" if number else "false"
    if not isinstance(type_, Float):
        return str(type_.signed(int(number)) if is_signed else int(number))
    if not math.isfinite(number):
        return repr(number)
    texts = (f"{number:.{digits}g}" for digits in range(1, 18))
    return repr(float(next(t for t in texts if type_.bits(float(t)) == type_.bits(number))))


def spell_bits(bits: int, scalar: ScalarLayout) -> str:
    if isinstance(scalar, OneOf) and scalar.words:
        return scalar.words[bits]
    if scalar.pointee:
        return hex(bits)
    number = scalar.type.number(bits) if isinstance(scalar.type, Float) else bits
    return spell_number(number, scalar.type, is_signed=scalar.is_signed)


class ScalarNames:
    """Names places after OLD's variables, or else after NEW's."""

    def __init__(self, sources: Sequence[Source], catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._old, self._new = ([s.variables[i] for i in s.interface] for s in sources)

    def at(self, region: Region, offset: int) -> NamedScalar | None:
        """The scalar at a place."""
        named = self._first(region, offset)
        if named and named.view in self._new and region != OUTPUTS:
            namesakes = self.meant_by(named.name)
            if any(other.view in self._old and other.place != named.place for other in namesakes):
                return named._replace(name=named.name + IN_NEW)
        return named

    def meant_by(self, name: str) -> list[NamedScalar]:
        """The scalars of the input that have a name, or that are part of what has it."""
        if name.endswith(IN_NEW):
            meant = self.meant_by(name.removesuffix(IN_NEW))
            return [named for named in meant if named.view in self._new]
        meant = []
        for region in self._catalogue.regions:
            if region[0] in NAMED_BY_OFFSET:
                guesses = (self._first(region, offset) for offset in _offsets(region, name))
                meant += (named for named in guesses if named and named.name == name)
            elif region[0] != SPECIALIZATION:
                meant += self._in_views(region, name)
        return meant

    def listed(self) -> Iterator[str]:
        """Some name for each kind of input. An array's first element stands for the others."""
        for region, views in self._catalogue.views.items():
            if region[0] not in (SPECIALIZATION, GRADIENT, RETURNED):
                members = ((view, *member) for view in views for member in _members(view.layout))
                for view, offset, scalar, path in islice(members, _MOST_LISTED):
                    yield self._named(view, view.offset + offset, scalar, path).name

    def of_descriptor(self, region: Region, offset: int) -> str:
        """The name of the buffer or image that an offset of a region is in."""
        variables = (v for v in (*self._old, *self._new) if v.region == region and v.name)
        if not (variable := next(variables, None)):
            return " ".join(map(str, region))
        is_array = (
            isinstance(variable.layout, Repeated) and variable.layout.stride == DESCRIPTOR_STRIDE
        )
        return f"{variable.name}[{offset // DESCRIPTOR_STRIDE}]" if is_array else variable.name

    def _first(self, region: Region, offset: int) -> NamedScalar | None:
        views = self._catalogue.views_at(region, offset)
        if region == OUTPUTS:
            views = [view for view in (*self._old, *self._new) if view.region == OUTPUTS]
        for view in views:
            start = offset - view.offset
            for at, scalar, path in paths(view.layout, start, start + 1):
                return self._named(view, view.offset + at, scalar, path)
        return None

    def _named(
        self, view: Variable, offset: int, scalar: ScalarLayout, path: Sequence[int]
    ) -> NamedScalar:
        kind, owner = view.region[0], view.region[1:]
        name = (view.name + spell_path(view.layout, path)).lstrip(".")
        if kind == TEXELS:
            *point, level = texel_at(offset)
            index = ", ".join(map(str, point if point[2] else point[:2]))
            name = f"{self.of_descriptor(owner, offset)}[{index}].{'xyzw'[offset % TEXEL // 4]}"
            if level:
                name += f" at level {level}"
        elif kind in (EXTENT, SAMPLER):
            whose = self.of_descriptor(owner, offset) if owner else view.name
            name = f"the {name.rpartition('.')[2]} of {whose}"
        elif kind == BUFFER_SIZE:
            name = f"the size of {self.of_descriptor(owner, offset)}"
        elif kind == GRADIENT:
            name = f"{_derivative(view.region)}({name})"
        elif kind == RETURNED:
            effect, within = divmod(offset, EVENT)
            name = f"scalar {within // OPERAND} that effect {effect + 1} gives back"
        return NamedScalar(name, (view.region, offset), scalar, view)

    def _in_views(self, region: Region, name: str) -> Iterator[NamedScalar]:
        if region[0] == GRADIENT:
            if not (call := re.fullmatch(rf"{_derivative(region)}\((.*)\)", name)):
                return
            name = call[1]
        address = _ADDRESS.match(name) if region == DEVICE else None
        for view in self._catalogue.views_at(region, int(address[1], 16) if address else 0):
            if not name.startswith(view.name):
                continue
            steps = name[len(view.name) :] if view.name else f".{name}"
            if part := _select(view.layout, steps):
                start, layout, path = part
                if layout.is_sized and layout.scalars <= _MOST_MEANT:
                    for at, scalar, rest in paths(layout, 0, layout.extent):
                        yield self._named(view, view.offset + start + at, scalar, (*path, *rest))


def _derivative(region: Region) -> str:
    return "dFdy" if region[1] else "dFdx"


def _select(layout: Layout, steps: str) -> tuple[int, Layout, tuple[int, ...]] | None:
    """The offset, the layout and the indexes of the part that text like `.lights[2].x` selects."""
    if not steps:
        return 0, layout, ()
    step = _STEP.match(steps)
    if not step or isinstance(layout, ScalarLayout):
        return None
    indexes: Iterable[int] = range(layout.count if isinstance(layout, Record) else 4)
    if step[1]:
        indexes = [int(step[1])]
    for index in indexes:
        if layout.count and index >= layout.count:
            return None
        offset, inner = layout.part(index)
        label = layout.label(index)
        if steps.startswith(label) and (part := _select(inner, steps[len(label) :])):
            return offset + part[0], part[1], (index, *part[2])
    return None


def _offsets(region: Region, name: str) -> Iterable[int]:
    """The offsets that a name may stand for, in a region that no variable has."""
    element = re.search(r"\[(\d{1,4})\]", name)
    start = int(element[1]) * DESCRIPTOR_STRIDE if element else 0
    if region[0] == TEXELS:
        if not (texel := _TEXEL.search(name)):
            return ()
        x, y, z, level = (np.array(int(texel[n] or 0)) for n in (1, 2, 3, 5))
        return [start + int(texel_offset(x, y, z, level)) + 4 * "xyzw".index(texel[4])]
    if region[0] == RETURNED:
        numbers = _RETURNED.fullmatch(name)
        return [int(numbers[1]) * OPERAND + (int(numbers[2]) - 1) * EVENT] if numbers else ()
    return range(start, start + 16, 4) if name.startswith("the ") else ()


def _members(layout: Layout) -> Iterator[tuple[int, ScalarLayout, tuple[int, ...]]]:
    """The scalars of a layout with their offsets and indexes, but one element of each array."""
    if isinstance(layout, ScalarLayout):
        yield 0, layout, ()
        return
    is_whole = isinstance(layout, Record) or (layout.count and not layout.is_array)
    for index in range(layout.count if is_whole else 1):
        start, part = layout.part(index)
        for offset, scalar, path in _members(part):
            yield start + offset, scalar, (index, *path)
