"""Running samples and gathers, as the chapter "Image Operations" of Vulkan defines them."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from spvdiff.prove.ir.code import Intrinsic
from spvdiff.prove.run.evaluator.faults import UNKNOWN, Taint, joined, tainted
from spvdiff.prove.run.evaluator.state import BatchRun
from spvdiff.prove.run.evaluator.subgroups import across_quad, quad_taint
from spvdiff.prove.run.evaluator.textures import ImageAccess
from spvdiff.prove.run.inputs.regions import IS_NEAREST, REPEATS
from spvdiff.prove.run.numbers import Array

_WEIGHT_ERROR, _LEVEL_ERROR = 2.0**-8, 0.25
_LEAST_LEVEL = -50  # that stands for the level of a coordinate that does not change
_FARTHEST = 1e9  # texels
_GATHERED = (0, 1), (1, 1), (1, 0), (0, 0)
# For each face of a cube, the directions of its two coordinates and of its normal.
_X, _Y, _Z = np.eye(3)
_FACES = np.array(
    [(-_Z, -_Y, _X), (_Z, -_Y, -_X), (_X, _Z, _Y), (_X, -_Z, -_Y), (_X, -_Y, _Z), (-_X, -_Y, -_Z)]
)


def _face(direction: Sequence[Array]) -> Array:
    """The face of a cube that a direction points to. In a tie, the later axis wins."""
    vector = np.array(direction)
    axis = 2 - np.argmax(np.abs(vector[::-1]), axis=0)
    return np.asarray(2 * axis + (np.take_along_axis(vector, axis[None], 0)[0] < 0))


def _on_face(vector: Sequence[Array], face: Array) -> Array:
    """A vector in terms of a face: along its two coordinates, and along its normal."""
    return np.asarray(np.einsum("...ij,j...->i...", _FACES[face], np.array(vector)))


def _projected(direction: Sequence[Array]) -> tuple[list[Array], Array]:
    """The coordinates on a face of a cube, with that face."""
    face = _face(direction)
    s, t, normal = _on_face(direction, face)
    return [s / normal / 2 + 0.5, t / normal / 2 + 0.5], face


def _slopes_on_face(direction: Sequence[Array], slopes: Sequence[Array]) -> list[Array]:
    """How the coordinates on a face change when a direction does."""
    face = _face(direction)
    (s, t, normal), (ds, dt, d_normal) = _on_face(direction, face), _on_face(slopes, face)
    return [(normal * dx - x * d_normal) / (2 * normal**2) for x, dx in ((s, ds), (t, dt))]


def _level(image: ImageAccess, statement: Intrinsic) -> tuple[Array, Taint]:
    """The level of detail before it is clamped to the image's levels, and its taint."""
    taint = None
    if "level" in image.operands:
        (level,) = image.floats("level")
    elif statement.name == "gather" and "bias" not in image.operands:
        level = np.zeros(len(image.at))
    elif "dx" in image.operands:
        level = _level_of_slopes(image, [image.floats("dx"), image.floats("dy")])
    else:
        level, taint = _implicit_level(image)
    level = level + sum(image.floats("bias"))
    for least in image.floats("least level"):
        level = np.maximum(level, least)
    return np.nan_to_num(level), taint


def _implicit_level(image: ImageAccess) -> tuple[Array, Taint]:
    run = image.run
    point = image.operands["coordinates"][: image.type.sampled_axes]
    taint = quad_taint(run, run.taint_of(point))
    taint = None if taint is None else run.active(taint)
    if not run.lanes.stage.has_quads:
        return np.zeros(len(image.at)), taint
    slopes = [
        [run.active(across_quad(run, run.values[x.number], axis, is_fine=False)) for x in point]
        for axis in (0, 1)
    ]
    return _level_of_slopes(image, slopes), taint


def _level_of_slopes(image: ImageAccess, slopes: Sequence[Sequence[Array]]) -> Array:
    """The level for the changes of the coordinates along each axis of the screen."""
    if image.type.dim == "Cube":
        slopes = [_slopes_on_face(image.floats("coordinates")[:3], each) for each in slopes]
    squares = ((np.array(slopes) * image.size()) ** 2).sum(axis=1)
    level = np.maximum(np.log2(squares.max(axis=0)) / 2, _LEAST_LEVEL)
    return image.run.numbers.blurred(level, _LEVEL_ERROR, image.at)


def _nearest_level(level: Array) -> Array:
    return np.asarray(np.ceil(level + 0.5) - 1)


class _Footprint:
    """The texels of one level around a point: along each axis two coordinates and a weight."""

    def __init__(
        self,
        image: ImageAccess,
        level: Array,
        shifts: Sequence[Array],
        is_nearest: Array | bool = False,
    ) -> None:
        self._image = image
        self._level = level
        self._size = image.size(level)
        self._is_cube = image.type.dim == "Cube"
        point = image.floats("coordinates")
        self._is_lost = np.isnan(sum(point))
        self._layer = image.zeros
        if image.type.is_arrayed:
            layer = np.rint(np.nan_to_num(point.pop()))
            self._layer = np.clip(layer, 0, image.layers() - 1).astype(np.int64)
        if self._is_cube:
            point, self._face = _projected(point)
        self._pairs: list[Array] = []
        self._weights: list[Array] = []
        for axis, (x, size) in enumerate(zip(point, self._size, strict=True)):
            scaled = np.nan_to_num(x if image.type.dim == "Rect" else x * size)
            scaled = np.clip(scaled, -_FARTHEST, _FARTHEST) - 0.5
            low, weight = np.divmod(image.run.numbers.blurred(scaled, _WEIGHT_ERROR, image.at), 1)
            pair = low.astype(np.int64) + (shifts[axis] if shifts else 0) + np.array([[0], [1]])
            self._pairs.append(self._wrapped(pair, size, is_nearest))
            self._weights.append(np.where(is_nearest, weight >= 0.5, weight))

    def _wrapped(self, pair: Array, size: Array, is_nearest: Array | bool) -> Array:
        """Coordinates within the image. Those of a filtered cube may be just beyond their face."""
        clamped = np.clip(pair, 0, size - 1)
        if self._is_cube:
            return np.where(is_nearest, clamped, np.clip(pair, -1, size))
        return np.where(self._image.sampler_has(REPEATS), pair % size, clamped)

    def texels(self, corners: Sequence[Sequence[int]]) -> Array:
        """The texels at some corners: for each a row for each lane, and a column a channel."""
        image = self._image
        point = [pair[[at[axis] for at in corners]] for axis, pair in enumerate(self._pairs)]
        if not self._is_cube:
            return self._compared(image.offsets(point, self._layer, self._level))
        # A texel beyond an edge is the one of the next face that its centre points to.
        size = self._size[0]
        s, t = ((2 * x + 1) / size - 1 for x in point)
        direction = np.einsum("lij,icl->jcl", _FACES[self._face], [s, t, np.ones_like(s)])
        moved, face = _projected([*direction])
        point = [np.clip((x * size).astype(np.int64), 0, size - 1) for x in moved]
        texels = self._compared(image.offsets(point, 6 * self._layer + face, self._level))
        # Beyond a corner there is none, and the mean of the other three stands in.
        is_corner = ((np.abs(s) > 1) & (np.abs(t) > 1))[..., None]
        return np.where(is_corner, np.where(is_corner, 0, texels).sum(axis=0) / 3, texels)

    def _compared(self, offsets: Array) -> Array:
        """Texels, or with a reference whether that is less than or equal to each."""
        texels = self._image.given(offsets).astype(float)
        for reference in self._image.floats("reference"):
            passes = reference <= np.clip(texels[..., 0], 0, 1)
            texels = np.repeat(passes[..., None].astype(float), 4, axis=-1)
        return texels

    def filtered(self) -> Array:
        axes = len(self._pairs)
        texels = self.texels([*product((0, 1), repeat=axes)]).reshape(*[2] * axes, -1, 4)
        for weight in self._weights:
            texels = _mix(texels[0], texels[1], weight)
        return np.where(self._is_lost[:, None], np.nan, texels)


def _mix(first: Array, second: Array, weight: Array) -> Array:
    """Interpolate texels. One without weight makes no difference, even if it is no number."""
    share = weight[:, None]
    mixed = first + (second - first) * share
    return np.where(share == 0, first, np.where(share == 1, second, mixed))


def sample(run: BatchRun, statement: Intrinsic) -> None:
    image = ImageAccess(run, statement)
    level, taint = _level(image, statement)
    is_nearest = image.sampler_has(IS_NEAREST) | (image.type.texel.kind == "int")
    level = np.clip(level, 0, image.levels() - 1 if level.max() > 0 else 0)
    level = np.where(is_nearest, _nearest_level(level), level)
    lower, shifts = level.astype(np.int64), image.whole("offset")
    texels = _Footprint(image, lower, shifts, is_nearest).filtered()
    if (level > lower).any():
        upper = _Footprint(image, np.ceil(level).astype(np.int64), shifts, is_nearest).filtered()
        texels = _mix(texels, upper, level - lower)
    run.batch.meter.work += (200 + len(image.at) / 4) * (2 if image.type.dim == "Cube" else 1)
    image.give(statement, [*texels.T], taint)


def gather(run: BatchRun, statement: Intrinsic) -> None:
    image = ImageAccess(run, statement)
    level, taint = _level(image, statement)
    level = np.clip(_nearest_level(level), 0, image.levels() - 1).astype(np.int64)
    if shifts := image.whole("offsets"):
        footprints = (_Footprint(image, level, shifts[n : n + 2]) for n in range(0, 8, 2))
        texels = np.concatenate([footprint.texels([(0, 0)]) for footprint in footprints])
    else:
        texels = _Footprint(image, level, image.whole("offset")).texels(_GATHERED)
    (channel,) = image.whole("channel") or [image.zeros]
    run.batch.meter.work += 150 + len(image.at) / 6
    image.give(statement, [*texels[:, np.arange(len(channel)), channel & 3]], taint)


def level_of_detail(run: BatchRun, statement: Intrinsic) -> None:
    image = ImageAccess(run, statement)
    level, taint = _level(image, statement)
    is_constant = level < _LEAST_LEVEL + 1
    if is_constant.any():
        run.unknown = "the level of detail of a constant coordinate"
    accessed = np.clip(level, 0, image.levels() - 1)
    accessed = np.where(image.sampler_has(IS_NEAREST), _nearest_level(accessed), accessed)
    image.give(statement, [accessed, level], joined(taint, tainted(is_constant, UNKNOWN)))
