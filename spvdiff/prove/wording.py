"""What a search found, in words: the input, the results that differ, or why nothing was decided."""

from collections.abc import Iterable, Iterator, Sequence

from spvdiff.base.text import one_line, plural, shorten
from spvdiff.prove.bindings import BINDING, INPUTS, describe
from spvdiff.prove.built_ins import BUILT_IN, FLOATS, FRACTIONS
from spvdiff.prove.inputs import CHOICE, Resource
from spvdiff.prove.machine import ARGUMENT, SPECIALIZATION, Machine
from spvdiff.prove.memory import DESCRIPTOR_STRIDE
from spvdiff.prove.search import Findings
from spvdiff.prove.state import DEVICE_MEMORY
from spvdiff.prove.textures import EXTENT, IMAGE, TEXEL
from spvdiff.prove.trials import Trial
from spvdiff.prove.values import Doubt, Stop
from spvdiff.results.proof import InputValue, ResultValue
from spvdiff.spirv.names import built_in_name

_LONGEST_NAME = 120
_MOST_RESULTS = 64
_VECTORS = ("Id", "Size", "Coord", "IdKHR", "SizeKHR", "CoordKHR")
_SCALARS = ("VertexId", "InstanceId", "PrimitiveId", "InvocationId")


class Namer:
    """Names places after OLD's variables, or else after NEW's."""

    def __init__(self, machines: Sequence[Machine]) -> None:
        self._programs = [machine.program for machine in machines]
        self._bindings = [binding for machine in machines for binding in machine.bindings]

    def inputs(self, trial: Trial) -> Iterator[InputValue]:
        """The values of a trial's input, except those that are zero."""
        for slot, reading in sorted(
            trial.inputs.readings.items(), key=lambda item: (repr(item[0][0]), item[0][1])
        ):
            if not reading.bits:
                continue
            if slot.resource[0] == CHOICE:
                name, value = self._choice(slot.resource[1:], reading.bits)
                yield InputValue(name=_safe(name), value=value)
                continue
            name = _safe(self._scalar(slot.resource, slot.offset, slot.size))
            value = reading.scalar.spell(reading.scalar.decode(reading.bits))
            if slot.resource[0] != BINDING:
                yield InputValue(name=name, value=value)
                continue
            _, set_, binding = slot.resource
            data = reading.bits.to_bytes(slot.size, "little").hex()
            offset = slot.offset % DESCRIPTOR_STRIDE
            yield InputValue(
                name=name, value=value, set=set_, binding=binding, offset=offset, bytes=data
            )

    def results(self, trial: Trial) -> Iterator[ResultValue]:
        for place, old, new, _ in trial.disagreements[:_MOST_RESULTS]:
            name = (
                self._scalar(place.resource, place.key)
                if isinstance(place.key, int)
                else str(place.key)
            )
            name = f"{name} of {place.event}" if place.event else name
            yield ResultValue(name=_safe(name), old=_safe(old), new=_safe(new))

    def _scalar(self, resource: Resource, offset: int, size: int = 0) -> str:
        kind = resource[0]
        if found := describe(self._bindings, resource, offset):
            return found
        if kind == SPECIALIZATION:
            return self._specialization(resource[1])
        if kind == IMAGE:
            place = [offset // TEXEL // EXTENT**n % EXTENT for n in range(4)]
            place = place[: 2 + max(n * bool(x) for n, x in enumerate(place[1:]))]
            channel = "xyzw"[offset % TEXEL * 4 // TEXEL]
            return f"{self._handle(*resource[1:])}{place}.{channel}"
        if kind == ARGUMENT:
            return self._argument(resource[1], offset)
        if resource == DEVICE_MEMORY:
            return f"the memory at {offset:#x}"
        if kind.startswith("gradient"):
            return f"the {kind} of {self._scalar(INPUTS, offset)}"
        if " after call " in kind:
            return f"scalar {offset // 8} of the {kind}"
        return f"byte {offset} of {self._handle(resource, 0)}"

    def _choice(self, what: Resource, number: int) -> tuple[str, str]:
        kind, *rest = what
        if kind == BUILT_IN:
            name, component = rest
            is_vector = name.endswith(_VECTORS) and name not in _SCALARS
            value = repr(number / FRACTIONS) if name in FLOATS else str(number)
            return built_in_name(name) + f".{'xyzw'[component]}" * is_vector, value
        if kind == SPECIALIZATION:
            return self._specialization(rest[0]), str(number)
        if kind == "accepted":
            return f"whether effect {rest[0] + 1} is accepted", "true"
        name = self._handle(*rest[:2])
        if kind == "pattern":
            return name, f"pattern {number}"
        if kind == "size":
            return f"the size of {name}", plural(number, "byte")
        return (
            f"the {('width', 'height', 'depth')[rest[2]] if kind == 'extent' else kind} of {name}",
            str(number),
        )

    def _handle(self, resource: Resource, element: int) -> str:
        found = next((b for b in self._bindings if b.resource == resource), None)
        if not found or not found.name:
            return " ".join(map(str, resource))
        is_array = getattr(found.layout, "stride", 0) == DESCRIPTOR_STRIDE
        return found.name + f"[{element}]" * is_array

    def _specialization(self, number: int) -> str:
        for program in self._programs:
            for id_, name in program.module.names.items():
                if name and program.layouts.bytes.stated(id_, "SpecId") == number:
                    return name
        return f"{SPECIALIZATION} {number}"

    def _argument(self, number: int, offset: int) -> str:
        for program in self._programs:
            for parameter in program.functions[program.entry.function].parameters[
                number : number + 1
            ]:
                name, type_ = (
                    program.module.names.get(parameter.result) or f"argument{number}",
                    parameter.ids[0],
                )
                if not program.module.types.pointee(type_):
                    return name + (program.layouts[type_].path(offset) or "")
                index, within = divmod(offset, program.layouts.stride(type_) or 1)
                return f"{name}[{index}]{program.layouts.pointee(type_).path(within) or ''}"
        return f"argument{number}"


def why_stopped(stop: Stop, is_old: bool | None) -> str:
    """Say why a run decided nothing. `is_old` is None for a doubt about a result."""
    side = "a module" if is_old is None else "OLD" if is_old else "NEW"
    detail = _safe(stop.detail)
    return {
        Doubt.ROUNDING: "a result or a branch rests on rounding, a NaN or an infinity",
        Doubt.UNDEFINED: f"{side} branches or indexes on an undefined value",
        Doubt.UNDEFINED_BEHAVIOUR: f"{side} has undefined behaviour: {detail}",
        Doubt.RACE: "a result rests on the order of invocations, or on a race",
        Doubt.BUDGET: f"{side} is beyond the budget: {detail or 'it runs too long'}",
        Doubt.NOT_MODELLED: f"not modelled: {detail}",
        Doubt.INVALID: f"{side} is not valid SPIR-V" + f": {detail}" * (detail[:2] == "a "),
    }[stop.doubt]


def why_proved(rewrites: Iterable[str]) -> str:
    """Say what was proved. `rewrites` are the rewrites of float arithmetic that it took."""
    if names := ", ".join(sorted(rewrites)):
        return f"the same but for rewrites of floats that a driver may make: {names}"
    return "proved for every input on which OLD is defined"


def why_undecided(findings: Findings, changed: int, unproved: str) -> str:
    """Say how far the runs got, what stopped some of them, and what prevented a proof."""
    text = _why_not_found(findings, changed)
    return f"{text}; no proof: {_safe(unproved)}" if unproved and unproved not in text else text


def _why_not_found(findings: Findings, changed: int) -> str:
    reach = f"{len(findings.reached):,} of {plural(changed, 'changed instruction')}"
    cause = findings.cause and why_stopped(*findings.cause)
    if not findings.runs:
        return f"{cause}; no run got to the end, so none of the changed code was compared"
    text = f"no difference in {plural(findings.runs, 'run')}, which reached {reach}"
    return f"{text}; {cause}" if cause else text


def _safe(text: str) -> str:
    return shorten(one_line(text), _LONGEST_NAME)
