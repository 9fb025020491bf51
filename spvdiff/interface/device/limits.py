"""The limits of a device that a module takes beyond what Vulkan guarantees."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from spvdiff.interface import wording
from spvdiff.interface.device.mesh_limits import mesh_demands
from spvdiff.interface.device.operand_limits import operand_demands
from spvdiff.interface.facts import named
from spvdiff.interface.impact import BREAKING, change
from spvdiff.interface.model.module import integer
from spvdiff.interface.model.qualifiers import WRITTEN
from spvdiff.interface.model.stages import Stages
from spvdiff.results.interface import InterfaceChange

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
_GUARANTEED: dict[str, float] = {limit: 64 for limit, _ in _LOCATIONS.values()} | {
    "maxVertexInputAttributes": 16,
    "maxFragmentOutputAttachments": 4,
    "maxMeshOutputComponents": 128,
    "minTexelOffset": -8,
    "maxTexelOffset": 7,
    "minTexelGatherOffset": -8,
    "maxTexelGatherOffset": 7,
    "minInterpolationOffset": -0.5,
    "maxInterpolationOffset": 0.4375,
    "maxClipDistances": 8,
    "maxCullDistances": 8,
    "maxCombinedClipAndCullDistances": 8,
    "maxTransformFeedbackStreams": 1,
    "maxTransformFeedbackBufferDataStride": 512,
    "maxMeshWorkGroupCount": 65_535,
    "maxMeshWorkGroupTotalCount": 2**22,
    "maxTaskPayloadAndSharedMemorySize": 32_768,
    "maxMeshPayloadAndSharedMemorySize": 28_672,
    "maxMeshOutputMemorySize": 32_768,
    "maxMeshPayloadAndOutputMemorySize": 48_128,
    "maxCooperativeVectorComponents": 128,
    "maxVectorComponents": 1024,
    "maxTensorShaderAccessArrayLength": 4,
    "maxTensorShaderAccessSize": 4,
    "maxBlockMatchRegion": 64,
    "maxBoxFilterBlockSize": 64,
    "maxExecutionGraphShaderPayloadSize": 32_768,
    "maxShaderBindingTableRecordIndex": 2**28 - 1,
}


class _Demand(NamedTuple):
    limit: str  # of several dimensions, with one of them, as in `maxMeshWorkGroupCount[0]`
    value: float
    cause: str


def limit_changes(old: Stages, new: Stages) -> Iterator[InterfaceChange]:
    """Report each limit that the new module needs to be higher.

    A device that ran the old module has what that took, and what every device has.
    """
    before = _highest(old)
    for limit, (_, value, cause) in sorted(_highest(new).items()):
        known = before[limit].value if limit in before else _guaranteed(limit)
        if abs(value) > abs(known):
            text = f"the device must now have a {limit} of {value}, for {cause}"
            sides = named(limit, str(known)), named(limit, str(value))
            yield change("limit", text, BREAKING, *sides, "device")


def _highest(stages: Stages) -> dict[str, _Demand]:
    found = chain(
        _locations(stages), _distances(stages), mesh_demands(stages), operand_demands(stages.side)
    )
    demands = map(_Demand._make, found)
    beyond = (demand for demand in demands if abs(demand.value) > abs(_guaranteed(demand.limit)))
    return {demand.limit: demand for demand in sorted(beyond, key=lambda d: abs(d.value))}


def _guaranteed(limit: str) -> float:
    return _GUARANTEED[limit.partition("[")[0]]


def _locations(stages: Stages) -> Iterator[_Demand]:
    entries = stages.side.module.entry_points
    for item, model in {item: e.model for e in entries for item in stages.of(e)}.items():
        if (model, item.kind) in _LOCATIONS and (taken := stages.side.components(item)):
            limit, each = _LOCATIONS[model, item.kind]
            count = 1 + max(component.location for component in taken)
            yield _Demand(limit, count * each, wording.subject(item))


def _distances(stages: Stages) -> Iterator[_Demand]:
    """The clip and cull distances that each entry point writes."""
    for entry in stages.side.module.entry_points:
        counts = {
            item.place["BuiltIn"].text: integer(item.traits[WRITTEN]) or 0
            for item in stages.of(entry)
            if WRITTEN in item.traits
        }
        yield from (_Demand(f"max{name}s", count, name) for name, count in counts.items())
        if len(counts) > 1:
            total = sum(counts.values())
            yield _Demand("maxCombinedClipAndCullDistances", total, " and ".join(sorted(counts)))
