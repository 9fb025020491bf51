"""The limits of a device that a module takes beyond what Vulkan guarantees."""

from collections.abc import Iterator
from typing import NamedTuple

from spvdiff.base.graphs import preorder
from spvdiff.interface import wording
from spvdiff.interface.facts import named
from spvdiff.interface.impact import BREAKING, change
from spvdiff.interface.slots import slots
from spvdiff.interface.stages import Stages
from spvdiff.results.interface import InterfaceChange
from spvdiff.spirv.constants import Composite
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.spirv.module import Module

# By stage and kind: the limit on locations, and how much of it a location takes.
_LOCATIONS = {
    ("Vertex", "input"): ("maxVertexInputAttributes", 1),
    ("Vertex", "output"): ("maxVertexOutputComponents", 4),
    ("TessellationControl", "input"): ("maxTessellationControlPerVertexInputComponents", 4),
    ("TessellationControl", "output"): ("maxTessellationControlPerVertexOutputComponents", 4),
    ("TessellationEvaluation", "input"): ("maxTessellationEvaluationInputComponents", 4),
    ("TessellationEvaluation", "output"): ("maxTessellationEvaluationOutputComponents", 4),
    ("Geometry", "input"): ("maxGeometryInputComponents", 4),
    ("Geometry", "output"): ("maxGeometryOutputComponents", 4),
    ("Fragment", "input"): ("maxFragmentInputComponents", 4),
    ("Fragment", "output"): ("maxFragmentOutputAttachments", 1),
    ("MeshEXT", "output"): ("maxMeshOutputComponents", 4),
    ("MeshNV", "output"): ("maxFragmentInputComponents", 4),
}
_GUARANTEED = {limit: 64 for limit, _ in _LOCATIONS.values()} | {
    "maxVertexInputAttributes": 16,
    "maxFragmentOutputAttachments": 4,
    "maxMeshOutputComponents": 128,
    "minTexelOffset": -8,
    "maxTexelOffset": 7,
    "minTexelGatherOffset": -8,
    "maxTexelGatherOffset": 7,
}
# The image operands whose ids come before that of an offset, and how many each has.
_BEFORE_OFFSET = {"Bias": 1, "Lod": 1, "Grad": 2}


class _Demand(NamedTuple):
    limit: str
    value: int
    cause: str


def limit_changes(old: Stages, new: Stages) -> Iterator[InterfaceChange]:
    """Report each limit that the new module needs to be higher.

    A device that ran the old module has what that took, and what every device has.
    """
    before = _highest(old)
    for limit, (_, value, cause) in sorted(_highest(new).items()):
        known = before[limit].value if limit in before else _GUARANTEED[limit]
        if abs(value) > abs(known):
            text = f"the device must now have a {limit} of {value}, for {cause}"
            sides = named(limit, str(known)), named(limit, str(value))
            yield change("limit", text, BREAKING, *sides, "device")


def _highest(stages: Stages) -> dict[str, _Demand]:
    demands = [*_locations(stages), *_offsets(stages.side.module)]
    beyond = (demand for demand in demands if abs(demand.value) > abs(_GUARANTEED[demand.limit]))
    return {demand.limit: demand for demand in sorted(beyond, key=lambda d: abs(d.value))}


def _locations(stages: Stages) -> Iterator[_Demand]:
    entries = stages.side.module.entry_points
    for item, model in {item: e.model for e in entries for item in stages.of(e)}.items():
        if (model, item.kind) in _LOCATIONS and (taken := slots(stages.side, item)):
            limit, each = _LOCATIONS[model, item.kind]
            count = 1 + max(int(slot.location) for slot in taken)
            yield _Demand(limit, count * each, wording.subject(item))


def _offsets(module: Module) -> Iterator[_Demand]:
    def constituents(id_: int) -> list[int]:
        constant = module.constants[id_]
        return list(constant.constituents) if isinstance(constant, Composite) else []

    forms = module.forms
    forms = {form for form in forms if form.name.startswith("OpImage") and "Offset" in form.key}
    for found in (i for i in module.instructions if i.form in forms) if forms else ():
        limit = "TexelGatherOffset" if "Gather" in found.form.name else "TexelOffset"
        for text in map(module.constants.text, preorder(_offset_id(found), constituents)):
            if text and text.removeprefix("-").isdecimal():
                sign = "min" if text.startswith("-") else "max"
                yield _Demand(sign + limit, int(text), found.form.name)


def _offset_id(found: Instruction) -> tuple[int, ...]:
    """The operand of an image instruction that is its offset, unless it is missing."""
    at, mask = next((n, p) for n, p in enumerate(found.form.parts) if isinstance(p, Literal))
    at += sum(_BEFORE_OFFSET.get(operand, 0) for operand in mask.text.split("|"))
    return found.ids[at : at + 1]
