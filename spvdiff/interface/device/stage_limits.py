"""How much of a device's limits each stage takes for its inputs, outputs and payload."""

from spvdiff.interface import wording
from spvdiff.interface.device.rules import Demands, LimitRules
from spvdiff.interface.device.workgroup_memory import memory, most_padding
from spvdiff.interface.model.module import ModuleInterface, integer
from spvdiff.interface.model.qualifiers import WRITTEN
from spvdiff.interface.model.stages import StageInterfaces
from spvdiff.spirv.module import EntryPoint

RULES = LimitRules[StageInterfaces]("Inputs, outputs and payloads")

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
_GUARANTEED_LOCATIONS = {limit: 64 for limit, _ in _LOCATIONS.values()} | {
    "maxVertexInputAttributes": 16,
    "maxFragmentOutputAttachments": 4,
    "maxMeshOutputComponents": 128,
}
_PAYLOAD = "TaskPayloadWorkgroupEXT"
_INDICES = frozenset(
    """PrimitivePointIndicesEXT PrimitiveLineIndicesEXT PrimitiveTriangleIndicesEXT
    PrimitiveIndicesNV""".split()  # noqa: SIM905
)
_LOCATION_BYTES = 16
_MOST_DISTANCES = 1024  # that are counted; no device has so many
_GRANULARITY = 32  # the most vertices or primitives that a device may allocate at once


@RULES.limits(_GUARANTEED_LOCATIONS)
def _locations(stages: StageInterfaces) -> Demands:
    """The locations up to the highest input or output, each of which has 4 components."""
    entries = stages.side.module.entry_points
    for item, model in {item: e.model for e in entries for item in stages.of(e)}.items():
        if (model, item.kind) in _LOCATIONS and (taken := stages.side.components(item)):
            limit, each = _LOCATIONS[model, item.kind]
            count = 1 + max(component.location for component in taken)
            yield limit, count * each, wording.subject(item)


@RULES.limits({"maxClipDistances": 8, "maxCullDistances": 8, "maxCombinedClipAndCullDistances": 8})
def _distances(stages: StageInterfaces) -> Demands:
    """The clip and cull distances that an entry point writes."""
    for entry in stages.side.module.entry_points:
        written = (item for item in stages.of(entry) if WRITTEN in item.traits)
        counts = {item.built_in: integer(item.traits[WRITTEN]) or 0 for item in written}
        yield from ((f"max{name}s", count, name) for name, count in counts.items())
        if len(counts) > 1:
            total = sum(counts.values())
            yield "maxCombinedClipAndCullDistances", total, " and ".join(sorted(counts))


@RULES.limits(
    {"maxTaskPayloadAndSharedMemorySize": 32_768, "maxMeshPayloadAndSharedMemorySize": 28_672},
    vuids="08755, 08760",
)
def _payload_and_workgroup_memory(stages: StageInterfaces) -> Demands:
    """The bytes of a task or mesh shader's payload and workgroup memory."""
    for entry in stages.side.module.entry_points:
        if entry.model in ("TaskEXT", "MeshEXT"):
            limit = f"max{entry.model.removesuffix('EXT')}PayloadAndSharedMemorySize"
            size = _bytes(stages.side, entry, _PAYLOAD, "Workgroup")
            yield limit, size, "its payload and workgroup memory"


@RULES.limits(
    {"maxMeshOutputMemorySize": 32_768, "maxMeshPayloadAndOutputMemorySize": 48_128},
    vuids="08756, 08757",
)
def _mesh_outputs(stages: StageInterfaces) -> Demands:
    """The bytes of a mesh shader's outputs, alone and with its payload."""
    for entry in stages.side.module.entry_points:
        if entry.model == "MeshEXT":
            outputs, payload = _output_bytes(stages, entry), _bytes(stages.side, entry, _PAYLOAD)
            yield "maxMeshOutputMemorySize", outputs, "its outputs"
            yield "maxMeshPayloadAndOutputMemorySize", payload + outputs, "its payload and outputs"


def _bytes(side: ModuleInterface, entry: EntryPoint, *storages: str) -> int:
    """The most memory that an entry point's variables of these storage classes take."""
    listed = set(entry.interface)
    variables = (v for v in side.variables if v.result in listed and v.literals[0] in storages)
    types = list(map(side.types.held_by, variables))
    return (memory(side, types) or 0) + most_padding(side, types)


def _output_bytes(stages: StageInterfaces, entry: EntryPoint) -> int:
    """The most memory that a mesh shader's outputs take, for one view. Indices take none."""
    side = stages.side
    taken: dict[str, set[object]] = {"OutputVertices": set(), "OutputPrimitivesEXT": set()}
    for item in (item for item in stages.of(entry) if item.kind == "output"):
        mode = "OutputPrimitivesEXT" if "PerPrimitiveEXT" in item.traits else "OutputVertices"
        taken[mode].update(component.location for component in side.components(item))
        if item.built_in and item.built_in not in _INDICES:
            count = min(integer(item.traits.get(WRITTEN)) or 1, _MOST_DISTANCES)
            taken[mode].update((item.built_in, n) for n in range(count))
    modes = side.values(side.annotations.modes.get(entry.function, ()))
    counts = {mode: integer(modes.get(mode)) or 0 for mode in taken}
    return sum(
        len(taken[mode]) * _LOCATION_BYTES * (count + -count % _GRANULARITY)
        for mode, count in counts.items()
    )
