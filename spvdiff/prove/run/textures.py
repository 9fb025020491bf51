"""Running the intrinsics on images. An image is texels, with a size that is an input too."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from spvdiff.prove.ir.code import ImageType, Intrinsic, Region, Storage, Value
from spvdiff.prove.ir.layouts import DESCRIPTOR_STRIDE, Repeated, Scalar
from spvdiff.prove.ir.types import F32, I32, Float
from spvdiff.prove.lower.memory import Atomic
from spvdiff.prove.run.accesses import drop_failed
from spvdiff.prove.run.atomics import atomic
from spvdiff.prove.run.faults import SOUND, UNDEFINED, UNKNOWN, Cause
from spvdiff.prove.run.inputs import Catalogue, Choice, choices
from spvdiff.prove.run.memory import Memory, Usage
from spvdiff.prove.run.numbers import Array, from_bits, signed
from spvdiff.prove.run.state import Run
from spvdiff.prove.run.subgroups import across_quad, quad_taint

TEXELS, EXTENT, SAMPLER = "texels", "extent", "sampler"  # the kinds of region
TEXEL = 16  # bytes
SAMPLES = 4
_WIDTH, _HEIGHT, _DEPTH, _HAS_LEVELS = range(0, 16, 4)
_FILTER, _WRAP = 0, 4
_SMALL, _LARGE = (1, 2, 4, 4, 3, 4, 2, 8), (1, 4, 16, 64, 128, 64, 48, 256)
_MOST_DESCRIPTORS = 1024
_WEIGHT_ERROR, _LEVEL_ERROR = 2.0**-8, 0.25
# For each face of a cube: the axis and the sign that give each of its two coordinates.
_FACES = np.array(
    [(2, -1, 1, -1), (2, 1, 1, -1), (0, 1, 2, 1), (0, 1, 2, -1), (0, 1, 1, -1), (0, -1, 1, -1)]
)


def image_of(statement: Intrinsic) -> ImageType | None:
    details = (
        statement.details.image if isinstance(statement.details, Atomic) else statement.details
    )
    return details if isinstance(details, ImageType) else None


def declare_image(
    catalogue: Catalogue, image: ImageType, name: str, sampler: str, *, is_addressed: bool
) -> None:
    """Add the regions of an image. One that `is_addressed` by whole coordinates may be large."""
    texel = Scalar(F32 if isinstance(image.texel, Float) else I32, is_signed=image.is_signed)
    texels = Repeated(Repeated(texel, 4, 4), 0, TEXEL, is_array=True)
    sizes = _LARGE if is_addressed else _SMALL
    extent = choices(
        width=Choice(sizes),
        height=Choice(sizes),
        depth_or_layers=Choice((1, 2, 4, 4, 8)),
        mipmaps=Choice((0, 1, 1), ("none", "all")),
    )
    catalogue.declare((TEXELS, *image.image), Repeated(texels, 0, DESCRIPTOR_STRIDE), name)
    catalogue.declare((EXTENT, *image.image), Repeated(extent, 0, DESCRIPTOR_STRIDE), name)
    if image.sampler:
        state = choices(
            filter=Choice((0, 0, 0, 1), ("linear", "nearest")),
            address_mode=Choice((0, 1), ("clamp to edge", "repeat")),
        )
        catalogue.declare(
            catalogue.sampler_of(image.sampler), Repeated(state, 0, DESCRIPTOR_STRIDE), sampler
        )


def texel_offset(x: Array, y: Array, z: Array, level: Array | int) -> Array:
    """Where a texel is. A page holds a tile of four by four."""
    return (x & 3 | (y & 3) << 2 | x >> 2 << 4 | y >> 2 << 14 | z << 24 | level << 32) * TEXEL


def texel_at(offset: int) -> tuple[int, int, int, int]:
    """The coordinates and the level of the texel at an offset."""
    n = offset % DESCRIPTOR_STRIDE // TEXEL
    return n & 3 | (n >> 4 & 1023) << 2, n >> 2 & 3 | (n >> 14 & 1023) << 2, n >> 24 & 255, n >> 32


class _Image:
    """An image as some lanes use it in one statement."""

    def __init__(self, run: Run, statement: Intrinsic, *, writes: bool = False) -> None:
        image = image_of(statement)
        assert image
        self.run, self.type = run, image
        self.operands: dict[str, list[Value]] = {}
        for label, arg in zip(statement.labels, statement.args, strict=True):
            self.operands.setdefault(label, []).append(arg)
        if image.texel.width > 32:
            run.fail_if(run.mask, Cause.NOT_MODELLED, "an image of 64-bit texels")
        descriptors = [*self.operands["element"], *self.operands.get("sampler", ())]
        run.decide_on(
            [*descriptors, *self.operands.get("coordinates", ())] if writes else descriptors
        )
        for element in descriptors:
            run.fail_if(
                run.values[element.number] >= _MOST_DESCRIPTORS,
                Cause.UNDEFINED,
                "an index out of bounds",
            )
        self.at = np.flatnonzero(run.mask & ~run.is_helper) if writes else run.at
        self.cases = run.lanes.case[self.at]
        self.texels: Region = TEXELS, *image.image
        self.base = self.whole("element")[0] * DESCRIPTOR_STRIDE
        run.batch.meter.work += 60 + len(self.at) / 30

    def whole(self, label: str) -> list[Array]:
        return [
            signed(self.run.active(x, self.at)).astype(np.int64)
            for x in self.operands.get(label, ())
        ]

    def floats(self, label: str) -> list[Array]:
        return [self.run.active(x, self.at).astype(float) for x in self.operands.get(label, ())]

    def fact(self, offset: int, region: Region | None = None, label: str = "element") -> Array:
        batch, region = self.run.batch, region or (EXTENT, *self.type.image)
        element = self.run.values[self.operands[label][0].number]
        if not element.ndim:
            return batch.column(region, int(element) * DESCRIPTOR_STRIDE + offset).astype(np.int64)[
                self.cases
            ]
        offsets = self.whole(label)[0] * DESCRIPTOR_STRIDE + offset
        return batch.read(region, self.cases, offsets, 4).astype(np.int64)

    def sampler_has(self, offset: int) -> Array:
        assert self.type.sampler
        return np.asarray(
            self.fact(offset, self.run.batch.catalogue.sampler_of(self.type.sampler), "sampler")
            != 0
        )

    def size(self, level: Array | int = 0) -> list[Array]:
        offsets = (
            (_WIDTH, _WIDTH)
            if self.type.dim == "Cube"
            else (_WIDTH, _HEIGHT, _DEPTH)[: self.type.axes]
        )
        return [np.maximum(self.fact(offset) >> level, 1) for offset in offsets]

    def layers(self) -> Array:
        return self.fact(_DEPTH) if self.type.is_arrayed else np.ones(len(self.at), np.int64)

    def levels(self) -> Array:
        if (
            self.type.is_storage
            or self.type.is_multisampled
            or self.type.dim in ("Buffer", "Rect", "SubpassData")
        ):
            return np.ones(len(self.at), np.int64)
        return np.where(self.fact(_HAS_LEVELS), np.frexp(np.maximum.reduce(self.size()))[1], 1)

    def offsets(self, point: Sequence[Array], layer: Array, level: Array | int) -> Array:
        x, y, z = (*point, *[np.array(0)] * 2)[:3]
        return np.asarray(self.base + texel_offset(x, y, z + layer, level))

    def given(self, offsets: Array) -> Array:
        """The texels that the input has at some offsets, with their channels along a last axis."""
        batch = self.run.batch
        pages = batch.pages(self.texels)
        batch.note_read(self.texels, offsets, TEXEL)
        rows = pages.locate(self.cases, offsets) // TEXEL
        batch.meter.work += 20 + offsets.size / 15
        return from_bits(
            pages.words(4).reshape(-1, 4)[rows], F32 if isinstance(self.type.texel, Float) else I32
        )

    def place(self) -> tuple[Array, Array]:
        """The offset of the texel at whole coordinates, and whether there is one."""
        image, point = self.type, self.whole("coordinates")
        if image.dim == "SubpassData":
            point = [point[0] * 0] * 2
        layer = point.pop() if len(point) > image.axes else np.zeros(len(self.at), np.int64)
        (level,), (sample,) = self.whole("level"), self.whole("sample") or [layer * 0]
        pairs: list[tuple[Array, Array | int]] = [
            (level, self.levels()),
            (layer, self.layers() * (6 if image.dim == "Cube" else 1)),
            (sample, SAMPLES),
            *zip(point, self.size(np.clip(level, 0, 15)), strict=True),
        ]
        is_inside = np.logical_and.reduce([(x >= 0) & (x < limit) for x, limit in pairs])
        layer = layer * SAMPLES + sample if image.is_multisampled else layer
        return np.where(is_inside, self.offsets(point, layer, level), self.base), is_inside

    def memory(self) -> Memory:
        usage = self.run.plan.usages[self.type.image]
        self.run.tick()
        return self.run.memory(
            self.texels, Usage(Storage.IMAGE, usage.name, grain=4, is_written=usage.is_written)
        )

    def give(
        self, statement: Intrinsic, channels: Sequence[Array], taint: Array | None = None
    ) -> None:
        """Define the results. The last of a read says that its texels are resident."""
        run = self.run
        whole = run.taint_of(statement.args)
        if taint is not None:
            whole = run.spread(taint, self.at) | (SOUND if whole is None else whole)
        whole = run.pending(whole)
        for result, values in zip(statement.results, [*channels, self.at * 0], strict=False):
            values = run.numbers.held(run.spread(values, self.at), result.type)
            run.assign(result.number, run.garbled(values, whole, result), whole)


def _onto_face(direction: Sequence[Array]) -> tuple[list[Array], Array]:
    """The coordinates on a face of a cube, with that face."""
    vector, lanes = np.array(direction), np.arange(len(direction[0]))
    axis = 2 - np.argmax(np.abs(vector[::-1]), axis=0)
    along = vector[axis, lanes]
    face = 2 * axis + (along < 0)
    s, s_sign, t, t_sign = _FACES[face].T
    return [
        vector[n, lanes] * sign / np.abs(along) / 2 + 0.5 for n, sign in ((s, s_sign), (t, t_sign))
    ], face


def _level(image: _Image, statement: Intrinsic) -> tuple[Array, Array | None]:
    """The level of detail before it is clamped, and what is wrong with it."""
    run, taint = image.run, None
    if "level" in image.operands:
        level = image.floats("level")[0]
    elif statement.name == "gather" and "bias" not in image.operands:
        level = np.zeros(len(image.at))
    else:
        point = image.operands["coordinates"][: 3 if image.type.dim == "Cube" else image.type.axes]
        if "dx" in image.operands:
            slopes = [image.floats("dx"), image.floats("dy")]
        else:
            taint = quad_taint(run, run.taint_of(point))
            if not run.lanes.stage.has_quads:
                return np.zeros(len(image.at)), run.active(np.asarray(UNKNOWN))
            values = [run.values[x.number] for x in point]
            slopes = [
                [run.active(across_quad(run, x, axis, is_fine=False)) for x in values]
                for axis in (0, 1)
            ]
        scales: Sequence[Array] = image.size()
        if image.type.dim == "Cube":
            scales = [scales[0] / np.abs(image.floats("coordinates")[:3]).max(axis=0) / 2] * 3
        squares = [
            sum((x * scale) ** 2 for x, scale in zip(s, scales, strict=True)) for s in slopes
        ]
        level = np.log2(np.max(squares, axis=0, initial=1e-30)) / 2
        level = run.numbers.blurred(level, _LEVEL_ERROR, image.at)
    level = level + sum(image.floats("bias"))
    for least in image.floats("least level"):
        level = np.maximum(level, least)
    return np.nan_to_num(level), None if taint is None else run.active(taint)


class _Footprint:
    """The texels of one level around a point: along each axis two coordinates and a weight."""

    def __init__(
        self, image: _Image, level: Array | int, shifts: Sequence[Array], is_nearest: Array | bool
    ) -> None:
        kind, point = image.type, image.floats("coordinates")
        self.layer = np.zeros(len(image.at), np.int64)
        self.is_lost = np.isnan(sum(point))
        if kind.is_arrayed:
            self.layer = np.clip(np.rint(np.nan_to_num(point.pop())), 0, image.layers() - 1).astype(
                np.int64
            )
        repeats = image.sampler_has(_WRAP)
        if kind.dim == "Cube":
            point, face = _onto_face(point)
            self.layer, repeats = self.layer * 6 + face, repeats & False
        self.pairs, self.weights = [], []
        for axis, (x, size) in enumerate(zip(point, image.size(level), strict=True)):
            scaled = np.clip(np.nan_to_num(x if kind.dim == "Rect" else x * size), -1e9, 1e9) - 0.5
            scaled = image.run.numbers.blurred(scaled, _WEIGHT_ERROR, image.at)
            low = np.floor(scaled)
            self.weights.append(np.where(is_nearest, scaled - low >= 0.5, scaled - low))
            both = low.astype(np.int64) + (shifts[axis] if shifts else 0) + np.array([[0], [1]])
            self.pairs.append(np.where(repeats, both % size, np.clip(both, 0, size - 1)))
        self._image, self._level = image, level

    def texels(self, corners: Sequence[Sequence[int]]) -> Array:
        image = self._image
        point = [pair[[corner[axis] for corner in corners]] for axis, pair in enumerate(self.pairs)]
        texels = image.given(image.offsets(point, self.layer, self._level))
        for reference in image.floats("reference"):  # by less or equal
            texels = np.repeat((reference <= np.clip(texels[..., 0], 0, 1))[..., None], 4, axis=-1)
        return texels

    def filtered(self) -> Array:
        corners = [*product((0, 1), repeat=len(self.pairs))]
        texels = self.texels(corners).astype(float).reshape(*[2] * len(self.pairs), -1, 4)
        for weight in self.weights:
            texels = texels[0] + (texels[1] - texels[0]) * weight[:, None]
        return np.where(self.is_lost[:, None], np.nan, texels)


def sample(run: Run, statement: Intrinsic) -> None:
    image = _Image(run, statement)
    level, taint = _level(image, statement)
    is_nearest = (
        image.sampler_has(_FILTER) | (image.type.dim == "Cube") | (image.type.texel.kind == "int")
    )
    if level.max() > 0:
        level = np.clip(level, 0, image.levels() - 1)
    level = np.maximum(np.where(is_nearest, np.ceil(level + 0.5) - 1, level), 0)
    lower, shifts = level.astype(np.int64), image.whole("offset")
    texels = _Footprint(image, lower, shifts, is_nearest).filtered()
    if (level > lower).any():
        upper = _Footprint(image, lower + (level > lower), shifts, is_nearest).filtered()
        texels = texels + (upper - texels) * (level - lower)[:, None]
    run.batch.meter.work += 200 + len(image.at) / 4
    image.give(statement, [*texels.T], taint)


def gather(run: Run, statement: Intrinsic) -> None:
    image = _Image(run, statement)
    level, taint = _level(image, statement)
    whole = np.clip(np.ceil(level + 0.5) - 1, 0, image.levels() - 1).astype(np.int64)
    if shifts := image.whole("offsets"):
        footprints = (_Footprint(image, whole, shifts[n : n + 2], False) for n in range(0, 8, 2))
        texels = np.concatenate([footprint.texels([(0, 0)]) for footprint in footprints])
    else:
        footprint = _Footprint(image, whole, image.whole("offset"), False)
        texels = footprint.texels([(0, 1), (1, 1), (1, 0), (0, 0)])
        if image.type.dim == "Cube":  # at an edge, the texels are those of two faces
            run.unknown = "a gather across the edge of a cube"
            is_at_edge = np.logical_or.reduce([pair[0] == pair[1] for pair in footprint.pairs])
            taint = is_at_edge * UNKNOWN | (SOUND if taint is None else taint)
    (channel,) = image.whole("channel") or [image.at * 0]
    run.batch.meter.work += 150 + len(image.at) / 6
    image.give(statement, [*texels[:, np.arange(len(channel)), channel & 3]], taint)


def level_of_detail(run: Run, statement: Intrinsic) -> None:
    image = _Image(run, statement)
    level, taint = _level(image, statement)
    clamped = np.clip(level, 0, image.levels() - 1)
    run.unknown = "the level of detail of a constant coordinate"
    taint = (level < -40) * UNKNOWN | (SOUND if taint is None else taint)
    image.give(
        statement,
        [np.where(image.sampler_has(_FILTER), np.ceil(clamped + 0.5) - 1, clamped), level],
        taint,
    )


def query(run: Run, statement: Intrinsic) -> None:
    image = _Image(run, statement)
    if statement.name != "image size":
        image.give(
            statement,
            [image.levels() if statement.name == "image levels" else image.at * 0 + SAMPLES],
        )
        return
    (level,) = image.whole("level")
    sizes = [*image.size(np.clip(level, 0, 15)), image.layers()]
    has_level = (
        (level == 0) | ((level > 0) & (level < image.levels())) if level.any() else level == 0
    )
    image.give(statement, sizes, ~has_level * UNDEFINED)


def _in_format(image: ImageType, values: Array) -> tuple[Array, Array]:
    """What a storage image's format keeps of channels, which are rows, and where that is unsure."""
    name, sure = image.format, np.zeros(values.shape, np.uint8)
    if name == "Unknown" or "32" in name:
        return values, sure
    if name == "R11fG11fB10f" or "A2" in name or "a2" in name:
        return values, sure + UNKNOWN
    bits = 16 if "16" in name else 8
    if not isinstance(image.texel, Float):
        low = -(1 << bits - 1) if image.is_signed else 0
        return values, np.asarray(
            (signed(values) < low) | (signed(values) >= low + (1 << bits))
        ) * UNKNOWN
    if name.endswith("f"):
        return values.astype(np.float16).astype(values.dtype), sure
    is_signed = name.endswith("Snorm")
    scale = (1 << bits - is_signed) - 1
    return np.rint(np.clip(values, -is_signed, 1) * scale) / scale, sure


def read(run: Run, statement: Intrinsic) -> None:
    image = _Image(run, statement)
    (offsets, is_inside), kind = image.place(), image.type
    taint = ~is_inside * UNKNOWN  # robust access may give it a value
    if taint.any():
        run.unknown = "a texel outside its image"
    if not kind.is_storage:
        image.give(statement, [*image.given(offsets).T], taint)
        return
    places = offsets + 4 * np.arange(kind.channels)[:, None]
    values, stored = image.memory().load(
        image.at, places, F32 if isinstance(kind.texel, Float) else I32
    )
    values, unsure = _in_format(kind, values)
    if unsure.any():
        run.unknown = f"the format {kind.format}"
    taint = taint | np.bitwise_or.reduce(unsure | (SOUND if stored is None else stored))
    rest = [values[0] * 0, values[0] * 0, values[0] * 0 + 1][kind.channels - 1 :]
    image.give(statement, [*values, *rest], taint)
    drop_failed(run)


def write(run: Run, statement: Intrinsic) -> None:
    image = _Image(run, statement, writes=True)
    offsets, is_inside = image.place()
    at, texel = image.at[is_inside], image.operands["texel"]
    if not len(at):
        return
    type_ = F32 if isinstance(image.type.texel, Float) else I32
    values, taint = _in_format(
        image.type, run.numbers.held(np.array([run.active(x, at) for x in texel]), type_)
    )
    if taint.any():
        run.unknown = f"the format {image.type.format}"
    for row, channel in enumerate(texel):
        if (own := run.taints[channel.number]) is not None:
            taint[row] |= run.active(own, at)
    places = offsets[is_inside] + 4 * np.arange(len(texel))[:, None]
    image.memory().store(at, places, type_, values, taint if taint.any() else None)
    drop_failed(run)


def texel_atomic(run: Run, statement: Intrinsic) -> None:
    image = _Image(run, statement, writes=True)
    offsets, is_inside = image.place()
    result = statement.results[0]
    run.assign(result.number, run.numbers.garbage(result.type, 0), np.asarray(UNDEFINED))
    if not is_inside.all():
        run.fail(image.at[~is_inside], Cause.NOT_MODELLED, "a texel outside its image")
    if is_inside.any():
        atomic(run, statement, image.memory(), image.at[is_inside], offsets[is_inside])
    drop_failed(run)
