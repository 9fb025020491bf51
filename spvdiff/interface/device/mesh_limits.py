"""The memory that task and mesh shaders take for payloads, workgroup variables and outputs.

The numbers in comments are those of Vulkan's `RuntimeSpirv` rules.
"""

from collections.abc import Iterator

from spvdiff.interface.device.workgroup_memory import memory, most_padding
from spvdiff.interface.model.module import integer
from spvdiff.interface.model.qualifiers import WRITTEN
from spvdiff.interface.model.stages import Stages
from spvdiff.spirv.module import EntryPoint

_PAYLOAD = "TaskPayloadWorkgroupEXT"
_LOCATION_BYTES = 16
_MOST_DISTANCES = 1024  # that are counted; no device has so many
_GRANULARITY = 32  # the most vertices or primitives that a device may allocate at once


def mesh_demands(stages: Stages) -> Iterator[tuple[str, float, str]]:
    """Each limit on such memory, how much an entry point takes of it, and for what."""
    for entry in stages.side.module.entry_points:
        if entry.model not in ("TaskEXT", "MeshEXT"):
            continue
        limit = f"max{entry.model.removesuffix('EXT')}PayloadAndSharedMemorySize"  # 08755, 08760
        yield (
            limit,
            _bytes(stages, entry, _PAYLOAD, "Workgroup"),
            "its payload and workgroup memory",
        )
        if entry.model == "MeshEXT":  # 08756, 08757
            outputs, payload = _output_bytes(stages, entry), _bytes(stages, entry, _PAYLOAD)
            yield "maxMeshOutputMemorySize", outputs, "its outputs"
            yield "maxMeshPayloadAndOutputMemorySize", payload + outputs, "its payload and outputs"


def _bytes(stages: Stages, entry: EntryPoint, *storages: str) -> int:
    """The most memory that an entry point's variables of these storage classes take."""
    side, listed = stages.side, set(entry.interface)
    variables = (v for v in side.variables if v.result in listed and v.literals[0] in storages)
    types = list(map(side.types.held_by, variables))
    return (memory(side, types) or 0) + most_padding(side, types)


def _output_bytes(stages: Stages, entry: EntryPoint) -> int:
    """The most memory that a mesh shader's outputs take, for one view. Indices take none."""
    side = stages.side
    taken: dict[str, set[object]] = {"OutputVertices": set(), "OutputPrimitivesEXT": set()}
    for item in (item for item in stages.of(entry) if item.kind == "output"):
        mode = "OutputPrimitivesEXT" if "PerPrimitiveEXT" in item.traits else "OutputVertices"
        taken[mode].update(component.location for component in side.components(item))
        if (built_in := item.place.get("BuiltIn")) and "Indices" not in built_in.text:
            count = min(integer(item.traits.get(WRITTEN)) or 1, _MOST_DISTANCES)
            taken[mode].update((built_in.text, n) for n in range(count))
    modes = side.values(side.annotations.modes.get(entry.function, ()))
    counts = {mode: integer(modes.get(mode)) or 0 for mode in taken}
    return sum(
        len(taken[mode]) * _LOCATION_BYTES * (count + -count % _GRANULARITY)
        for mode, count in counts.items()
    )
