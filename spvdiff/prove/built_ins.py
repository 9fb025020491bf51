"""The built-in inputs of a stage. Each gets only values that a device could give it."""

from collections.abc import Callable, Sequence
from math import prod

from spvdiff.prove.bindings import INPUTS
from spvdiff.prove.floats import Floats
from spvdiff.prove.layouts import Scalar
from spvdiff.prove.state import Execution, Invocation
from spvdiff.prove.type_layouts import VERTEX_STRIDE
from spvdiff.prove.values import FROM_INPUT, Doubt, Float, Unknown, Value

BUILT_IN = "built-in"  # the kind of choice
FRACTIONS = 16  # a choice for a float counts in so many parts of one
_SMALL = (0, 1, 2, 3, 4, 5, 7, 8, 12)
_INDEXES = {"VertexIndex", "InstanceIndex", "VertexId", "InstanceId", "PrimitiveId", "DrawIndex"}
_INDEXES |= {"Layer", "ViewIndex", "ViewportIndex", "InstanceCustomIndexKHR", "RayGeometryIndexKHR"}
_ZERO = ("BaseVertex", "BaseInstance", "DeviceIndex", "GlobalOffset", "SampleId", "ShadingRateKHR")
# Nothing ties these to each other, so they are inputs like any other.
_FREE = (
    *("Position", "PointSize", "ClipDistance", "CullDistance", "TessLevelOuter", "TessLevelInner"),
    *("FrontFacing", "WorldRayOriginKHR", "WorldRayDirectionKHR", "ObjectToWorldKHR"),
    "HitTriangleVertexPositionsKHR",
)
# Each component's choices, in sixteenths.
_UNIT = (0, 1, 3, 5, 7, 8, 11, 13)
_PIXELS = tuple(FRACTIONS * n + FRACTIONS // 2 for n in (0, 2, 4, 6, 10, 14, 30, 100))
FLOATS = {
    "FragCoord": (_PIXELS, _PIXELS, _UNIT, (16, 8, 3, 1)),
    "PointCoord": (_UNIT, _UNIT),
    "RayTmaxKHR": ((16, 8, 40, 100),),
    "RayTminKHR": ((0, 1),),
    **dict.fromkeys(("TessCoord", "BaryCoordKHR"), ((0, 1, 2, 3, 5, 7),) * 2),
}
_PAIRED_WITH_PIXEL = ("PointCoord", "BaryCoordKHR")  # they vary across a quad in ways not modelled


def local_size(execution: Execution) -> Sequence[int]:
    """The workgroup size of a run. For a kernel that states none, it is an input."""
    program = execution.program
    if program.entry.model == "TessellationControl":
        return [*map(program.number, program.modes.get("OutputVertices", ())[:1]), 1, 1, 1][:3]
    if program.is_kernel and not program.workgroup_size:
        return execution.inputs.choose((BUILT_IN, "WorkgroupSize", 0), (1, 4)), 1, 1
    return program.workgroup_size or (1, 1, 1)


class StageInputs:
    """The source of one invocation's inputs."""

    def __init__(self, invocation: Invocation, is_flat: Callable[[int], bool]) -> None:
        self._invocation = invocation
        self._execution = execution = invocation.execution
        self._is_flat = is_flat
        self._given = execution.from_inputs(INPUTS)
        is_fragment = execution.program.entry.model == "Fragment"
        self._pixel = (invocation.index % 2, invocation.index // 2) if is_fragment else (0, 0)

    def __call__(self, offset: int, scalar: Scalar) -> Value:
        name, at = self._execution.program.common.places.find(offset % VERTEX_STRIDE)
        if not name or name in _FREE:
            return self._interpolated(offset, scalar, is_varying=not name)
        found = self._built_in(name, at // scalar.size)
        if found is None:
            return Unknown(Doubt.NOT_MODELLED, f"the built-in {name}")
        if isinstance(scalar, Floats):
            return Float(found / FRACTIONS, 0.0, FROM_INPUT)
        return scalar.decode(found)

    def _interpolated(self, offset: int, scalar: Scalar, *, is_varying: bool) -> Value:
        """An input as this pixel of a quad sees it: shifted by gradients, which are inputs too."""
        value = self._given(offset, scalar)
        if (
            any(self._pixel)
            and is_varying
            and isinstance(scalar, Floats)
            and not self._is_flat(offset)
        ):
            for axis, step in zip("xy", self._pixel, strict=True):
                if step:
                    gradient = self._execution.from_inputs((f"gradient along {axis}",))(
                        offset, scalar
                    )
                    value = scalar.add(value, gradient)
        return value

    def _choose(self, name: str, component: int, choices: Sequence[int]) -> int:
        return self._execution.inputs.choose((BUILT_IN, name, component), choices)

    def _built_in(self, name: str, component: int) -> int | None:
        program, index = self._execution.program, self._invocation.index
        if name in _INDEXES:
            return self._choose(name, 0, _SMALL)
        if name in _ZERO:
            return 0
        if name in FLOATS:
            if any(self._pixel) and name in _PAIRED_WITH_PIXEL:
                return None
            if component < len(FLOATS[name]):
                step = (*self._pixel, 0, 0)[component] * FRACTIONS
                return self._choose(name, component, FLOATS[name][component]) + step
            is_triangle = name != "TessCoord" or "Triangles" in program.modes
            if not is_triangle and program.modes.keys().isdisjoint(("Quads", "Isolines")):
                return None  # the control shader says which
            first, second = (self._choose(name, n, FLOATS[name][n]) for n in (0, 1))
            return FRACTIONS - first - second if is_triangle else 0
        match name:
            case "HelperInvocation":
                return self._invocation.is_helper
            case "InvocationId" if program.entry.model == "Geometry":
                count = max(map(program.number, program.modes.get("Invocations", ())), default=1)
                return self._choose(name, 0, range(count))
            case "InvocationId" | "LocalInvocationIndex":
                return index
            case "LaunchIdKHR":
                return self._choose(name, component, _SMALL if component < 2 else (0,))
            case "LaunchSizeKHR":
                return self._choose(name, component, (16, 24, 100) if component < 2 else (1,))
            case "NumWorkgroups":
                return 1
        return self._of_workgroup(name, component)

    def _of_workgroup(self, name: str, axis: int) -> int | None:
        """The value of a built-in that describes the workgroup.

        One workgroup is run. A shader's may be any, as after `vkCmdDispatchBase`.
        """
        program, size = self._execution.program, local_size(self._execution)
        local = self._invocation.index // prod(size[:axis]) % size[axis % 3]
        if name in ("WorkgroupSize", "EnqueuedWorkgroupSize", "GlobalSize"):
            return size[axis]
        if name not in ("WorkgroupId", "GlobalInvocationId"):
            return local if name == "LocalInvocationId" else None
        is_any = program.entry.model == "GLCompute"
        group = self._choose("WorkgroupId", axis, (0, 0, 0, 0, 1, 2, 3) if is_any else (0,))
        return group if name == "WorkgroupId" else group * size[axis] + local
