"""An input on which two programs differ, and their results, as a report has them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from spvdiff.base.text import plural
from spvdiff.prove.ir.code import BINDING, INPUTS, OUTPUTS, Region
from spvdiff.prove.ir.layouts import DESCRIPTOR_STRIDE, VERTEX_STRIDE, ScalarLayout
from spvdiff.prove.lower.specialization import SPECIALIZATION, specialization_constants
from spvdiff.prove.lower.variables import LOCATION, built_in_at
from spvdiff.prove.run.inputs.batch import Case
from spvdiff.prove.run.inputs.catalogue import OneOf, Place
from spvdiff.prove.run.inputs.naming import ScalarNames, safe, spell_bits, spell_number
from spvdiff.prove.run.inputs.regions import (
    BUFFER_SIZE,
    DISCARD,
    DISPATCH,
    EVENT,
    EVENTS,
    EXTENT,
    INVOCATION,
    IS_SPECIALIZED,
    OPERAND,
    SAMPLER,
    SUBGROUP_SIZE,
    TEXELS,
    VALUE,
)
from spvdiff.prove.run.search.bench import Bench
from spvdiff.prove.run.search.judge import CaseJudgement, Disagreement
from spvdiff.prove.run.search.shrinking import values_read
from spvdiff.results.proof import InputValue, ResultValue


class Witness:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._catalogue = bench.catalogue
        self._sources = [plan.source for plan in bench.plans]
        self._names = ScalarNames(self._sources, bench.catalogue)

    def inputs(self, case: Case) -> Iterator[InputValue]:
        """The values of an input that are read, except those that are zero."""
        regions, read = self._catalogue.regions, values_read(self._bench, case).tolist()
        values = {(regions[region], offset): bits for region, offset, _, bits in read}
        yield from self._specializations(values)
        for (region, offset), bits in values.items():
            is_one_workgroup = region == DISPATCH and offset < SUBGROUP_SIZE and bits == 1
            if region[0] != SPECIALIZATION and not is_one_workgroup:
                yield from self._input(region, offset, bits)
        if subgroup := self._bench.stages[0].subgroup_size:
            yield InputValue(name="gl_SubgroupSize", value=str(subgroup))

    def _input(self, region: Region, offset: int, bits: int) -> Iterator[InputValue]:
        field = self._catalogue.field_at(region, offset)
        named = self._names.at(region, offset) if bits or region[0] in (EXTENT, SAMPLER) else None
        if not field or not named:
            return
        scalar = named.scalar
        if bits or (isinstance(scalar, OneOf) and scalar.words):
            text = plural(bits, "byte") if region[0] == BUFFER_SIZE else spell_bits(bits, scalar)
            is_default = len(field.choices) > 1 and bits == field.choices[0]
            value = InputValue(name=safe(named.name), value=text, is_default=is_default)
            yield _placed(value, region, offset, bits.to_bytes(scalar.extent, "little"))

    def _specializations(self, values: Mapping[Place, int]) -> Iterator[InputValue]:
        fixed = self._sources[0].setting.specialized
        constants = [c for source in self._sources for c in specialization_constants(source)]
        for number in sorted({constant.number for constant in constants}):
            region = SPECIALIZATION, number
            if number not in fixed and (region, IS_SPECIALIZED) not in values:
                continue
            bits = fixed.get(number)
            if values.get((region, IS_SPECIALIZED)):
                bits = values[region, VALUE]
            namesakes = [constant for constant in constants if constant.number == number]
            constant = min(namesakes, key=lambda constant: not constant.name)
            has_default = all(each.default == bits for each in namesakes)
            yield InputValue(
                name=safe(constant.title),
                value=spell_bits(constant.default if bits is None else bits, constant.scalar),
                constant_id=number,
                is_default=bits is None or has_default,
            )

    def results(self, judgement: CaseJudgement) -> Iterator[ResultValue]:
        if judgement.fault:
            new = safe(f"undefined: {judgement.fault.reason}")
            yield ResultValue(name="the behaviour", old="defined", new=new)
        # Once the effects themselves are others, their operands have nothing in common.
        titles = [d for d in judgement.disagreements if d.region == EVENTS and not d.offset % EVENT]
        for disagreement in titles[:1] or judgement.disagreements:
            name, old, new = self._result(disagreement)
            if disagreement.new is None and judgement.why_undefined:
                new += f", after {judgement.why_undefined}"
            yield ResultValue(name=safe(name), old=safe(old), new=safe(new))

    def _result(self, disagreement: Disagreement) -> tuple[str, str, str]:
        """The name of a result, with what it was and what it is now."""
        region, offset, type_, old, new = disagreement
        if region == DISCARD:
            return "the fragment", "discarded" if old else "kept", "discarded" if new else "kept"
        if region == EVENTS:
            label_of = self._catalogue.label_of
            invocation, within = divmod(offset, INVOCATION)
            effect = f"effect {within // EVENT + 1}"
            if invocation:
                effect += f" of invocation {invocation}"
            if not offset % EVENT:
                was, now = (str(label_of(int(title or 0)) or "nothing") for title in (old, new))
                return effect, was, now
            operand, scalar = label_of(offset % EVENT // OPERAND), None
            if isinstance(operand, int):
                operand, scalar = self._scalar(OUTPUTS, operand)
            name = f"{operand} of {effect}"
        else:
            name, scalar = self._scalar(region, offset)
        is_signed = bool(scalar and scalar.is_signed)
        now = "undefined" if new is None else spell_number(new, type_, is_signed=is_signed)
        return name, spell_number(old, type_, is_signed=is_signed), now

    def _scalar(self, region: Region, offset: int) -> tuple[str, ScalarLayout | None]:
        if named := self._names.at(region, offset):
            return named.name, named.scalar
        owner = self._names.of_descriptor(region, offset)
        return f"byte {offset % DESCRIPTOR_STRIDE} of {owner}", None


def _placed(value: InputValue, region: Region, offset: int, data: bytes) -> InputValue:
    """An input with where a program that runs it again must put it."""
    element, start = divmod(offset, DESCRIPTOR_STRIDE)
    if region[0] == BINDING:
        value = replace(value, set=int(region[1]), binding=int(region[2]), element=element or None)
    elif region[0] in (TEXELS, EXTENT, SAMPLER, BUFFER_SIZE) and region[1:2] == (BINDING,):
        set_, binding = map(int, region[2:4])
        return replace(value, resource_set=set_, resource_binding=binding, element=element or None)
    if region[0] in (BINDING, "push constants"):
        return replace(value, offset=start, bytes=data.hex())
    if region == INPUTS and not built_in_at(offset)[0]:
        location, within = divmod(offset % VERTEX_STRIDE, LOCATION)
        return replace(value, location=location, component=within // 4)
    return value
