"""The invocations that a batch of inputs has, and the built-ins that describe them."""

from collections.abc import Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from spvdiff.prove.ir.code import INPUTS
from spvdiff.prove.ir.types import Float, Type
from spvdiff.prove.lower.variables import built_in_offset
from spvdiff.prove.run.inputs.batch import Batch
from spvdiff.prove.run.inputs.regions import DISPATCH, SUBGROUP_SIZE
from spvdiff.prove.run.numbers import Array, from_bits

_SMALL = (0, 1, 2, 3, 4, 5, 7, 8, 12)
_INDEXES = """VertexIndex InstanceIndex VertexId InstanceId PrimitiveId DrawIndex Layer ViewIndex
    ViewportIndex InstanceCustomIndexKHR RayGeometryIndexKHR"""
_UNIT = (0, 0.0625, 0.1875, 0.3125, 0.4375, 0.5, 0.6875, 0.8125)
_PIXELS = tuple(n + 0.5 for n in (0, 0, 1, 4, 7, 10, 13, 30, 101))
_QUADS = tuple(n + 0.5 for n in (0, 0, 2, 4, 6, 10, 14, 30, 100))  # the first pixel of each
_THIRDS = (0, 0.0625, 0.125, 0.1875, 0.3125, 0.4375)
# For each component, the values that a device could give. The last serves the rest.
_CHOICES: dict[str, Sequence[Sequence[float]]] = {
    **dict.fromkeys(_INDEXES.split(), (_SMALL,)),
    **dict.fromkeys(("BaseVertex", "BaseInstance"), ((0, 0, 0, 1, 2),)),
    **dict.fromkeys(("DeviceIndex", "GlobalOffset", "SampleId", "ShadingRateKHR"), ((0,),)),
    **dict.fromkeys(("TessLevelOuter", "TessLevelInner"), ((1, 2, 3, 4.5, 8),)),
    **dict.fromkeys(("TessCoord", "BaryCoordKHR", "BaryCoordNoPerspKHR"), (_THIRDS,)),
    "FragCoord": (_PIXELS, _PIXELS, _UNIT, (1, 0.5, 0.1875, 0.0625)),
    "PointCoord": (_UNIT,),
    "FrontFacing": ((0, 1),),
    "SampleMask": ((1,),),
    "SamplePosition": ((0.5,),),
    "RayTmaxKHR": ((1, 0.5, 2.5, 6.25),),
    "RayTminKHR": ((0, 0.0625),),
    "LaunchIdKHR": (_SMALL, _SMALL, (0,)),
    "LaunchSizeKHR": ((16, 24, 100), (16, 24, 100), (1,)),
}
# Nothing ties these to each other, so they are inputs like any other.
FREE_BUILT_INS = (
    *("Position", "PointSize", "ClipDistance", "CullDistance", "WorldRayOriginKHR"),
    *("WorldRayDirectionKHR", "ObjectToWorldKHR", "HitTriangleVertexPositionsKHR"),
)
_BASES = {"BaseVertex": "VertexIndex", "BaseInstance": "InstanceIndex"}


class StageShape(NamedTuple):
    """What the lanes of an entry point are."""

    model: str
    workgroup: Sequence[int]  # its size along each axis
    has_quads: bool = False
    subgroup_size: int = 0  # if it is no input
    invocations: int = 1  # of a geometry shader
    is_triangle: bool | None = None  # the domain of a tessellation, if the module states it

    @property
    def has_dispatch(self) -> bool:
        return self.model in ("GLCompute", "Kernel")

    @property
    def group_lanes(self) -> int:
        return 4 if self.has_quads else prod(self.workgroup)

    def choices_of(self, name: str, component: int, type_: Type) -> Sequence[int]:
        """The bits that a component of a built-in may have. Empty if it is free."""
        if name == "InvocationId":
            return range(self.invocations)
        if name not in _CHOICES:
            return ()
        values = _CHOICES[name][min(component, len(_CHOICES[name]) - 1)]
        if values is _PIXELS and self.has_quads:
            values = _QUADS
        return [type_.bits(x) if isinstance(type_, Float) else int(x) for x in values]


def workgroup_counts(batch: Batch, stage: StageShape) -> Array:
    """For each axis, the workgroups of each input."""
    if not stage.has_dispatch:
        return np.ones((3, batch.count), np.int64)
    return np.array([batch.column(DISPATCH, 4 * axis) for axis in range(3)], np.int64)


class Lanes:
    """Has, for each lane, the input that it belongs to and its place there.

    The lanes of an input, of a workgroup and of a subgroup are each a range.
    """

    def __init__(self, batch: Batch, stage: StageShape, is_wanted: Array) -> None:
        self.batch = batch
        self.stage = stage
        self._counts = workgroup_counts(batch, stage)
        groups, size = np.where(is_wanted, self._counts.prod(axis=0), 0), stage.group_lanes
        self.group_count = int(groups.sum())
        self.count = self.group_count * size
        self.all = np.arange(self.count)
        self.case = np.repeat(np.arange(batch.count), groups * size)
        self.first_of_case = (np.cumsum(groups) - groups) * size
        self.group: Array = self.all // size
        self.local: Array = self.all % size
        self.is_helper = self.local > 0 if stage.has_quads else np.zeros(self.count, bool)

    @cached_property
    def subgroups(self) -> tuple[Array, Array]:
        """For each lane, the size of its subgroup and its place in that."""
        if self.stage.subgroup_size:
            sizes = np.full(self.count, self.stage.subgroup_size)
        else:
            sizes = self.batch.column(DISPATCH, SUBGROUP_SIZE).astype(np.int64)[self.case]
        return sizes, self.local % sizes

    def in_any(self, is_set: Array) -> Array:
        """For each input, whether any of its lanes is set."""
        cases = np.zeros(self.batch.count, bool)
        cases[self.case[is_set]] = True
        return cases

    def cannot_occur(self, name: str) -> Array | None:
        """The lanes in which a built-in contradicts another."""
        if name not in _BASES:
            return None
        base, index = (self.batch.column(INPUTS, built_in_offset(n)) for n in (name, _BASES[name]))
        return np.asarray(index < base)[self.case]

    def built_in(self, name: str, component: int, type_: Type) -> Array | None:
        """A built-in that follows from other inputs, or that is one. None if it has no model."""
        stage, axis = self.stage, component % 3
        is_barycentric = name.startswith("BaryCoord") or (name == "TessCoord" and stage.is_triangle)
        match name:
            case "LocalInvocationId":
                return self._local_id(axis)
            case "LocalInvocationIndex":
                return self.local
            case "InvocationId" if stage.model != "Geometry":
                return self.local
            case "WorkgroupSize" | "EnqueuedWorkgroupSize":
                return np.array(stage.workgroup[axis])
            case "NumWorkgroups":
                return np.asarray(self._counts[axis][self.case])
            case "GlobalSize":
                return np.asarray(self._counts[axis][self.case] * stage.workgroup[axis])
            case "WorkgroupId":
                return self._group_id(axis)
            case "GlobalInvocationId":
                first = self._group_id(axis) * stage.workgroup[axis]
                return np.asarray(first + self._local_id(axis))
            case "SubgroupSize":
                return self.subgroups[0]
            case "SubgroupLocalInvocationId":
                return self.subgroups[1]
            case "SubgroupId":
                return self.local // self.subgroups[0]
            case "NumSubgroups":
                return -(-stage.group_lanes // self.subgroups[0])
            case "HelperInvocation":
                return self.is_helper
            case "TessCoord" if component == 2 and not stage.is_triangle:
                return None if stage.is_triangle is None else np.array(0)
        if is_barycentric and component == 2:
            return np.asarray(1 - self._drawn(name, 0, type_) - self._drawn(name, 1, type_))
        if stage.has_quads and name.startswith(("BaryCoord", "PointCoord")):
            return None  # they vary across a quad in ways that have no model
        if name == "FragCoord" and stage.has_quads and component < 2:
            return np.asarray(self._drawn(name, component, type_) + (self.local >> component & 1))
        is_drawn = name in _CHOICES or name == "InvocationId"
        return self._drawn(name, component, type_) if is_drawn else None

    def _local_id(self, axis: int) -> Array:
        size = self.stage.workgroup
        return np.asarray(self.local // prod(size[:axis]) % size[axis])

    def _group_id(self, axis: int) -> Array:
        within = self.group - self.first_of_case[self.case] // self.stage.group_lanes
        counts = self._counts[:, self.case]
        return np.asarray(within // counts[:axis].prod(axis=0) % counts[axis])

    def _drawn(self, name: str, component: int, type_: Type) -> Array:
        offset = built_in_offset(name) + component * type_.size
        return from_bits(self.batch.column(INPUTS, offset, type_.size), type_)[self.case]
