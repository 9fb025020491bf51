"""Images. A texture is a smooth function of its coordinates, whose pattern is an input.

Sampling without an explicit level of detail reads the first level, as under magnification. The
pattern 0 is black. A storage image starts as its pattern, and what is written to it is a result.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from random import Random

from spvdiff.prove.floats import INF, SINGLE, Floats, to_integer
from spvdiff.prove.glsl_std import ONE, SCALAR, ZERO, length
from spvdiff.prove.integers import Integers
from spvdiff.prove.layouts import Scalar
from spvdiff.prove.memory import Pointer, zero
from spvdiff.prove.state import Execution
from spvdiff.prove.values import (
    FROM_INPUT,
    ROUNDED,
    Doubt,
    Float,
    Handle,
    Unknown,
    Value,
)
from spvdiff.spirv.types import Image

IMAGE = "image"  # the kind of resource that holds texels
TEXEL, EXTENT = 32, 1 << 12  # a texel has so many bytes, and a row so many texels
_PATTERNS = (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)
_SIZES = (64, 32, 128, 48)
_LAYERS = (8, 4, 16)
_LEVELS = (5, 3, 1)
SAMPLES = 4
_STEEPEST = 3.0  # radians for each unit of a coordinate
_FILTER_ERROR = 2.0**-11  # between the function and what a filter makes of its texels
AXES = {"1D": 1, "Buffer": 1, "2D": 2, "Rect": 2, "SubpassData": 2, "3D": 3, "Cube": 2}
WORD = Integers(32, True)


@lru_cache(256)
def _waves(seed: str) -> list[tuple[float, float, list[float]]]:
    """For each channel: its middle, its phase and its frequency along each axis."""
    rng = Random(seed)
    return [
        (
            rng.uniform(0.3, 0.7),
            rng.uniform(0, 7),
            [rng.uniform(0.3, 1) * rng.choice((-1, 1)) * _STEEPEST for _ in range(6)],
        )
        for _ in range(4)
    ]


class Texture:
    """An image as one instruction uses it."""

    def __init__(self, handle: Handle, type_: Image, scalar: Scalar, execution: Execution) -> None:
        self._handle = handle
        self._type = type_
        self._scalar = scalar
        self._execution = execution
        self.axes = AXES[type_.dim]
        self.coordinates = self.axes + (type_.is_arrayed or type_.dim == "Cube")  # of a texel
        self.is_storage = type_.sampled != 1 and type_.dim != "SubpassData"
        self._name = handle.resource, handle.element

    def size(self, level: int = 0) -> list[int]:
        """Its extent along each axis, and then its layers."""
        choose, is_cube = self._execution.inputs.choose, self._type.dim == "Cube"
        axes = (0 if is_cube else axis for axis in range(self.axes))
        found = [
            max(choose(("extent", *self._name, axis), _SIZES) >> min(level, 31), 1) for axis in axes
        ]
        return (
            [*found, choose(("layers", *self._name), _LAYERS)] if self._type.is_arrayed else found
        )

    @property
    def levels(self) -> int:
        return self._execution.inputs.choose(("levels", *self._name), _LEVELS)

    def at(self, point: Sequence[Float], layer: float, level: Float) -> Value:
        """The four channels at normalised coordinates."""
        pattern = self._execution.inputs.choose(("pattern", *self._name), _PATTERNS)
        if not pattern:
            return (zero(self._scalar),) * 4
        sampler = self._handle.sampler if self._execution.setting.same_samplers else None
        is_own = not sampler or sampler[:2] == self._handle[:2]
        place = [x.value for x in point] + [0.0] * (3 - len(point)) + [layer / 3, level.value / 3]
        error = _STEEPEST * sum(x.error for x in (*point, level))
        if not math.isfinite(error + sum(place)):
            return (ROUNDED,) * 4
        found = []
        for middle, phase, frequencies in _waves(repr((pattern, self._name))):
            phase += 0 if is_own else _waves(repr(sampler))[0][1]
            wave = math.sin(phase + sum(f * x for f, x in zip(frequencies, place, strict=False)))
            found.append(middle + min(middle, 1 - middle) * wave)
        if isinstance(self._scalar, Floats):
            return tuple(self._scalar.result(x, error, FROM_INPUT) for x in found)
        return tuple(to_integer(WORD, Float(x * 16, error * 16), signed=False) for x in found)

    def texel(self, coordinates: Sequence[int], level: int = 0) -> Value:
        """The coordinates end with a layer, a face or a sample, if the image has those."""
        size = self.size(level)
        point = [Float((x + 0.5) / n) for x, n in zip(coordinates[: self.axes], size, strict=False)]
        layer = sum(x * (1 + 7 * n) for n, x in enumerate(coordinates[self.axes :]))
        return self.at(point, layer, Float(level))

    def holds(self, coordinates: Sequence[int], level: int = 0) -> bool:
        size = self.size(level)
        if self._type.dim == "Cube":
            size[2:] = [6 * math.prod(size[2:])]
        size += [SAMPLES] * self._type.is_multisampled
        is_inside = all(x < n for x, n in zip(coordinates, size, strict=False))
        return is_inside and (not level or level < self.levels)

    def sample(self, coordinates: Sequence[Float], offset: Sequence[int], level: Float) -> Value:
        count = 3 if self._type.dim == "Cube" else self.axes
        point, layer = list(coordinates[:count]), ZERO
        if self._type.dim == "Cube":  # only the direction counts
            point = [SINGLE.divide(x, length(SINGLE, tuple(point))) for x in point]
        if self._type.is_arrayed:
            last = Float(self.size()[-1] - 1.0)
            layer = SINGLE.clamp(SCALAR["Round"](SINGLE, SINGLE, coordinates[count]), ZERO, last)
        if level.value or level.error:
            level = SINGLE.clamp(level, ZERO, Float(self.levels - 1.0))
        if layer.error or (any(offset) and (level.value or level.error)):
            return (ROUNDED,) * 4
        for axis, texels in enumerate(offset):
            point[axis] = SINGLE.add(point[axis], Float(WORD.signed(texels) / self.size()[axis]))
        if not isinstance(self._scalar, Floats):  # which is not filtered
            return self.nearest(point, layer, level, 0.0, (0, 0, 0))
        found = self.at(point, layer.value, level)
        return tuple(
            x
            if type(x) is Unknown
            else Float(x.value, x.error + _FILTER_ERROR * bool(x.error), x.origin)
            for x in found
        )

    def nearest(
        self,
        point: Sequence[Float],
        layer: Float,
        level: Float,
        shift: float,
        offset: Sequence[int],
    ) -> Value:
        """The texel that a point is in, once it is shifted by part of a texel."""
        if self._type.dim == "Cube" or level.value or level.error:
            return (Unknown(Doubt.NOT_MODELLED, "a texel of a cube or of a later level"),) * 4
        size, found = self.size(), []
        for x, extent, more in zip(point, size[: self.axes], offset, strict=False):
            scaled = SINGLE.add(SINGLE.multiply(x, Float(extent)), Float(more - shift, 2.0**-8))
            whole = SINGLE.whole(math.floor, scaled)
            if whole.error or not 0 <= whole.value < extent:  # the sampler may wrap or clamp
                return (ROUNDED,) * 4
            found.append(int(whole.value))
        return self.texel([*found, *[int(layer.value)] * self._type.is_arrayed])

    def pointer(self, coordinates: Sequence[int], channel: int = 0) -> Pointer:
        """To a channel of a texel of a storage image."""
        offset = (
            sum(x * EXTENT**n for n, x in enumerate(coordinates)) * TEXEL + channel * TEXEL // 4
        )
        count = len(coordinates)

        def source(at: int, scalar: Scalar) -> Value:
            place = [at // TEXEL // EXTENT**n % EXTENT for n in range(count)]
            return self.stored(self.texel(place)[at % TEXEL * 4 // TEXEL])

        return Pointer(self._execution.memory((IMAGE, *self._name), source), offset, self._scalar)

    @property
    def channels(self) -> int:
        name = self._type.format.lower()
        return 4 if name == "unknown" or "a" in name else 3 if "b" in name else 1 + ("g" in name)

    def stored(self, value: Value) -> Value:
        """What is left of a channel in the image's format."""
        name = self._type.format
        if name == "Unknown" or "32" in name or "64" in name or type(value) is Unknown:
            return value
        if not isinstance(self._scalar, Floats):
            return value if value < (4 if "10" in name else 128) else ROUNDED
        if name.endswith("f"):
            is_kept = 0 <= value.value < 6e4 or ("16" in name and abs(value.value) < 6e4)
            error = (abs(value.value) + 2.0**-14) * 2.0 ** (-10 if "16" in name else -5)
            return Float(
                value.value, value.error + error + 2.0**-14 if is_kept else INF, value.origin
            )
        value = SINGLE.clamp(value, Float(-1.0 * name.endswith("Snorm")), ONE)
        step = 1 / 3 if "A2" in name else 1 / 127 if "8" in name else 1 / 32767
        return Float(
            value.value,
            value.error + step * (value.value not in (0, 1) or bool(value.error)),
            value.origin,
        )
