"""The inputs and the results of a run, in the names that the modules have for them."""

import math
from collections.abc import Iterator
from dataclasses import replace

from spvdiff.base.text import one_line, plural, shorten
from spvdiff.prove.ir.code import BINDING, INPUTS, OUTPUTS, Region, Variable
from spvdiff.prove.ir.layouts import DESCRIPTOR_STRIDE, VERTEX_STRIDE, Scalar, paths, spell_path
from spvdiff.prove.ir.types import BOOL, Float, Type
from spvdiff.prove.lower.specialization import specialization_constants
from spvdiff.prove.lower.variables import LOCATION, built_in_at
from spvdiff.prove.run.accesses import BUFFER_SIZE
from spvdiff.prove.run.bench import Bench
from spvdiff.prove.run.events import (
    EVENT,
    EVENTS,
    INVOCATION,
    IS_SPECIALIZED,
    OPERAND,
    RETURNED,
    SPECIALIZATION,
    VALUE,
)
from spvdiff.prove.run.inputs import GRADIENT, Case, Choice
from spvdiff.prove.run.judge import Disagreement, Finding
from spvdiff.prove.run.lanes import DISPATCH, SUBGROUP_SIZE
from spvdiff.prove.run.results import DISCARD
from spvdiff.prove.run.shrinking import values_read
from spvdiff.prove.run.textures import EXTENT, SAMPLER, TEXEL, TEXELS, texel_at
from spvdiff.results.proof import InputValue, ResultValue

_LONGEST_NAME = 120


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


def spell_bits(bits: int, scalar: Scalar) -> str:
    if isinstance(scalar, Choice) and scalar.words:
        return scalar.words[bits]
    if scalar.pointee:
        return hex(bits)
    number = scalar.type.number(bits) if isinstance(scalar.type, Float) else bits
    return spell_number(number, scalar.type, is_signed=scalar.is_signed)


class Namer:
    """Names places after OLD's variables, or else after NEW's."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._catalogue = bench.catalogue
        sources = [plan.source for plan in bench.plans]
        self._constants = [c for source in sources for c in specialization_constants(source)]
        declared = (source.variables[i] for source in sources for i in source.interface)
        self._variables: list[Variable] = [*declared]

    def scalar_at(self, region: Region, offset: int) -> tuple[str, Scalar | None]:
        """The name of the scalar at a place, and its layout."""
        kind, element = region[0], offset // DESCRIPTOR_STRIDE
        if region == OUTPUTS:
            views = (view for view in self._variables if view.region == OUTPUTS)
            places = (
                (at, s, v, path)
                for v in views
                for at, s, path in paths(v.layout, offset - v.offset, offset - v.offset + 1)
            )
            found = next(places, None)
        else:
            found = next(iter(self._catalogue.scalars(region, offset, offset + 1)), None)
        if not found:
            return f"byte {offset % DESCRIPTOR_STRIDE} of {self._descriptor(region, element)}", None
        _, scalar, view, path = found
        name = (view.name + spell_path(view.layout, path)).lstrip(".")
        if kind == TEXELS:
            *point, level = texel_at(offset)
            index = ", ".join(map(str, point[: 3 if point[2] else 2]))
            name = f"{self._descriptor(region[1:], element)}[{index}].{'xyzw'[offset % TEXEL // 4]}"
            name += f" at level {level}" if level else ""
        elif kind in (EXTENT, SAMPLER):
            owner = self._descriptor(region[1:], element) if region[1:] else view.name
            name = f"the {name.rpartition('.')[2]} of {owner}"
        elif kind == BUFFER_SIZE:
            name = f"the size of {self._descriptor(region[1:], element)}"
        elif kind == GRADIENT:
            name = f"dFd{'xy'[int(region[1])]}({name})"
        elif kind == RETURNED:
            name = (
                f"scalar {offset % EVENT // OPERAND} that effect {offset // EVENT + 1} gives back"
            )
        return name, scalar

    def _descriptor(self, region: Region, element: int) -> str:
        variable = next((v for v in self._variables if v.region == region and v.name), None)
        if not variable:
            return " ".join(map(str, region))
        is_array = getattr(variable.layout, "stride", 0) == DESCRIPTOR_STRIDE
        return f"{variable.name}[{element}]" if is_array else variable.name

    def inputs(self, case: Case) -> Iterator[InputValue]:
        """The values of an input that are read, except those that are zero."""
        read = values_read(self._bench, case).tolist()
        values = {
            (self._catalogue.regions[region], offset): bits for region, offset, _, bits in read
        }
        yield from self._specializations(values)
        for (region, offset), bits in values.items():
            name, scalar = self.scalar_at(region, offset)
            field = self._catalogue.field_at(region, offset)
            is_default = bool(
                field and field.choices and bits == field.choices[0] and len(field.choices) > 1
            )
            has_words = isinstance(scalar, Choice) and bool(scalar.words)
            is_one_workgroup = region == DISPATCH and offset < SUBGROUP_SIZE and bits == 1
            if (
                scalar
                and (bits or has_words)
                and region[0] != SPECIALIZATION
                and not is_one_workgroup
            ):
                value = (
                    plural(bits, "byte") if region[0] == BUFFER_SIZE else spell_bits(bits, scalar)
                )
                named = InputValue(name=safe(name), value=value, is_default=is_default)
                yield _placed(named, region, offset, bits.to_bytes(scalar.extent, "little"))
        if subgroup := self._bench.stages[0].subgroup_size:
            yield InputValue(name="gl_SubgroupSize", value=str(subgroup))

    def _specializations(self, values: dict[tuple[Region, int], int]) -> Iterator[InputValue]:
        fixed = self._bench.plans[0].source.setting.specialized
        for number in sorted({constant.number for constant in self._constants}):
            constants, region = (
                [c for c in self._constants if c.number == number],
                (SPECIALIZATION, number),
            )
            if number not in fixed and (region, IS_SPECIALIZED) not in values:
                continue
            bits = (
                values[region, VALUE] if values.get((region, IS_SPECIALIZED)) else fixed.get(number)
            )
            name = next((c.name for c in constants if c.name), f"{SPECIALIZATION} {number}")
            default = next((c for c in constants if c.name == name), constants[0])
            value = spell_bits(default.default if bits is None else bits, default.scalar)
            yield InputValue(name=safe(name), value=value, is_default=bits is None)

    def results(self, finding: Finding) -> Iterator[ResultValue]:
        if finding.fault:
            yield ResultValue(
                name="the behaviour", old="defined", new=safe(f"undefined: {finding.fault.reason}")
            )
        titles = [d for d in finding.disagreements if d.region == EVENTS and not d.offset % EVENT]
        for disagreement in titles[:1] or finding.disagreements:
            name, old, new = self._result(disagreement)
            if disagreement.new is None and finding.why_undefined:
                new += f", after {finding.why_undefined}"
            yield ResultValue(name=safe(name), old=safe(old), new=safe(new))

    def _result(self, disagreement: Disagreement) -> tuple[str, str, str]:
        region, offset, type_, old, new = disagreement
        if region == DISCARD:
            return "the fragment", "discarded" if old else "kept", "discarded" if new else "kept"
        if region == EVENTS:
            labels = {number: text for text, number in self._catalogue.labels.items()}
            invocation, within = divmod(offset, INVOCATION)
            name = f"effect {within // EVENT + 1}" + (
                f" of invocation {invocation}" if invocation else ""
            )
            if not offset % EVENT:
                return name, labels.get(int(old), "nothing"), labels.get(int(new or 0), "nothing")
            label, scalar = labels[offset % EVENT // OPERAND], None
            if label.startswith("output "):
                label, scalar = self.scalar_at(OUTPUTS, int(label[7:]))
            name = f"{label} of {name}"
        else:
            name, scalar = self.scalar_at(region, offset)
        is_signed = bool(scalar and scalar.is_signed)
        was = spell_number(old, type_, is_signed=is_signed)
        return (
            name,
            was,
            "undefined" if new is None else spell_number(new, type_, is_signed=is_signed),
        )


def _placed(value: InputValue, region: Region, offset: int, data: bytes) -> InputValue:
    """An input with where a program that runs it again must put it."""
    if region[0] == BINDING:
        value = replace(value, set=int(region[1]), binding=int(region[2]))
    if region[0] in (BINDING, "push constants"):
        return replace(value, offset=offset % DESCRIPTOR_STRIDE, bytes=data.hex())
    if region == INPUTS and not built_in_at(offset)[0]:
        location, within = divmod(offset % VERTEX_STRIDE, LOCATION)
        return replace(value, location=location, component=within // 4)
    return value
