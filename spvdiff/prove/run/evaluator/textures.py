"""Images, and the intrinsics that use whole coordinates. An image's size is an input too."""

from collections.abc import Sequence

import numpy as np

from spvdiff.prove.ir.code import ImageType, Intrinsic, Label, Region, Storage, Value
from spvdiff.prove.ir.layouts import DESCRIPTOR_STRIDE
from spvdiff.prove.ir.types import I32, Float
from spvdiff.prove.lower.instructions.memory import Atomic
from spvdiff.prove.run.evaluator.accesses import check_room
from spvdiff.prove.run.evaluator.atomics import atomic
from spvdiff.prove.run.evaluator.faults import (
    UNDEFINED,
    UNKNOWN,
    FaultCause,
    Taint,
    joined,
    tainted,
)
from spvdiff.prove.run.evaluator.memory import RegionMemory, RegionUsage
from spvdiff.prove.run.evaluator.state import BatchRun
from spvdiff.prove.run.inputs.regions import (
    DEPTH,
    EXTENT,
    HAS_LEVELS,
    HEIGHT,
    TEXEL,
    TEXELS,
    UNKNOWN_FORMAT,
    WIDTH,
    channel_bits,
    channel_type,
    in_format,
    texel_offset,
)
from spvdiff.prove.run.numbers import Array, from_bits, signed

SAMPLES = 4
_MOST_LEVELS = 16
_WITHOUT_LEVELS = ("Buffer", "Rect", "SubpassData")
_OUTSIDE = "a texel outside its image"


def image_of(statement: Intrinsic) -> ImageType | None:
    if isinstance(statement.details, Atomic):
        return statement.details.image
    return statement.details if isinstance(statement.details, ImageType) else None


class ImageAccess:
    """An image as some lanes use it in one statement."""

    def __init__(self, run: BatchRun, statement: Intrinsic, *, writes: bool = False) -> None:
        image = image_of(statement)
        assert image
        if image.is_storage and image.format == UNKNOWN_FORMAT:  # the other module may know it
            image = image._replace(format=run.batch.catalogue.images[image.image].format)
        self.run, self.type = run, image
        self.operands: dict[Label, list[Value]] = {}
        for label, arg in zip(statement.labels, statement.args, strict=True):
            self.operands.setdefault(label, []).append(arg)
        if image.texel.width > 32:
            run.give_up("an image of 64-bit texels")
        descriptors = [*self.operands["element"], *self.operands.get("sampler", ())]
        run.decide_on([*descriptors, *self.operands["coordinates"]] if writes else descriptors)
        for element in descriptors:
            check_room(run, run.values[element.number], run.taints[element.number])
        self.at = np.flatnonzero(run.mask & ~run.is_helper) if writes else run.at
        self.cases = run.lanes.case[self.at]
        self.zeros = np.zeros(len(self.at), np.int64)
        self.texels: Region = TEXELS, *image.image
        self.base = self.whole("element")[0] * DESCRIPTOR_STRIDE
        run.batch.meter.work += 60 + len(self.at) / 30

    def whole(self, label: str) -> list[Array]:
        operands = self.operands.get(label, ())
        return [signed(self.run.active(x, self.at)).astype(np.int64) for x in operands]

    def floats(self, label: str) -> list[Array]:
        return [self.run.active(x, self.at).astype(float) for x in self.operands.get(label, ())]

    def _state(self, region: Region, label: str, offset: int) -> Array:
        """A word that describes the descriptor which the operand with this label selects."""
        batch, element = self.run.batch, self.run.values[self.operands[label][0].number]
        if not element.ndim:
            column = batch.column(region, int(element) * DESCRIPTOR_STRIDE + offset)
            return column.astype(np.int64)[self.cases]
        offsets = self.whole(label)[0] * DESCRIPTOR_STRIDE + offset
        return batch.read(region, self.cases, offsets, 4).astype(np.int64)

    def _extent(self, offset: int) -> Array:
        return self._state((EXTENT, *self.type.image), "element", offset)

    def sampler_has(self, offset: int) -> Array:
        assert self.type.sampler
        region = self.run.batch.catalogue.sampler_of(self.type.sampler)
        return self._state(region, "sampler", offset).astype(bool)

    def size(self, level: Array | int = 0) -> list[Array]:
        offsets = (WIDTH, WIDTH if self.type.dim == "Cube" else HEIGHT, DEPTH)
        level = np.clip(level, 0, _MOST_LEVELS)
        return [np.maximum(self._extent(at) >> level, 1) for at in offsets[: self.type.axes]]

    def layers(self) -> Array:
        return self._extent(DEPTH) if self.type.is_arrayed else np.ones_like(self.zeros)

    def levels(self) -> Array:
        if self.type.is_storage or self.type.is_multisampled or self.type.dim in _WITHOUT_LEVELS:
            return np.ones_like(self.zeros)
        return np.where(self._extent(HAS_LEVELS), np.frexp(np.maximum.reduce(self.size()))[1], 1)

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
        return from_bits(pages.words(4).reshape(-1, 4)[rows], channel_type(self.type))

    def place(self) -> tuple[Array, Array]:
        """The offset of the texel at whole coordinates, and whether there is one."""
        image, point = self.type, self.whole("coordinates")
        if image.dim == "SubpassData":
            point = [self.zeros] * 2
        layer = point.pop() if len(point) > image.axes else self.zeros
        (level,), (sample,) = self.whole("level"), self.whole("sample") or [self.zeros]
        pairs: list[tuple[Array, Array | int]] = [
            (level, self.levels()),
            (layer, self.layers() * (6 if image.dim == "Cube" else 1)),
            (sample, SAMPLES),
            *zip(point, self.size(level), strict=True),
        ]
        is_inside = np.logical_and.reduce([(x >= 0) & (x < limit) for x, limit in pairs])
        layer = layer * SAMPLES + sample if image.is_multisampled else layer
        return np.where(is_inside, self.offsets(point, layer, level), self.base), is_inside

    def memory(self) -> RegionMemory:
        declared = self.run.plan.usages[self.type.image]
        usage = RegionUsage(Storage.IMAGE, declared.name, grain=4, is_written=declared.is_written)
        self.run.tick()
        return self.run.memory(self.texels, usage)

    def give(self, statement: Intrinsic, channels: Sequence[Array], taint: Taint = None) -> None:
        """Define the results. The last of a read says that its texels are resident."""
        run = self.run
        if (of_args := run.taint_of(statement.args)) is not None:
            taint = joined(taint, run.active(of_args, self.at))
        for result, values in zip(statement.results, [*channels, self.zeros], strict=False):
            run.define(result, values, taint, self.at)


def is_resident(run: BatchRun, statement: Intrinsic) -> None:
    run.define(statement.results[0], np.array(True), run.taint_of(statement.args))


def query(run: BatchRun, statement: Intrinsic) -> None:
    image = ImageAccess(run, statement)
    if statement.name == "image levels":
        image.give(statement, [image.levels()])
    elif statement.name == "image samples":
        image.give(statement, [np.full(len(image.at), SAMPLES)])
    else:
        (level,) = image.whole("level")
        is_missing = (level < 0) | (level >= (image.levels() if level.any() else 1))
        image.give(statement, [*image.size(level), image.layers()], tainted(is_missing, UNDEFINED))


def _kept(run: BatchRun, image: ImageType, values: Array) -> tuple[Array, Array]:
    """What a storage image's format keeps of channels, which are rows, and where that is unsure."""
    bits, is_unsure = channel_bits(image), np.zeros(values.shape, bool)
    if not bits:
        is_unsure = ~is_unsure
    elif bits < 32 and not isinstance(image.texel, Float):
        low = -(1 << bits - 1) if image.is_signed else 0
        is_unsure = (signed(values) < low) | (signed(values) >= low + (1 << bits))
    if is_unsure.any():
        run.unknown = f"the format {image.format}"
    return in_format(image, values), tainted(is_unsure, UNKNOWN)


def read(run: BatchRun, statement: Intrinsic) -> None:
    image = ImageAccess(run, statement)
    (offsets, is_inside), kind = image.place(), image.type
    taint = tainted(~is_inside, UNKNOWN)  # robust access may give it a value
    if taint.any():
        run.unknown = _OUTSIDE
    if not kind.is_storage:
        image.give(statement, [*image.given(offsets).T], taint)
        return
    places = offsets[is_inside] + 4 * np.arange(kind.channels)[:, None]
    texels = np.zeros((4, len(image.at)), float if isinstance(kind.texel, Float) else np.uint32)
    texels[3] = 1
    if is_inside.any():
        values, stored = image.memory().load(image.at[is_inside], places, channel_type(kind))
        texels[: kind.channels, is_inside], unsure = _kept(run, kind, values)
        taint[is_inside] = np.bitwise_or.reduce(joined(unsure, stored))
    image.give(statement, [*texels], taint)
    run.drop_failed()


def write(run: BatchRun, statement: Intrinsic) -> None:
    image = ImageAccess(run, statement, writes=True)
    offsets, is_inside = image.place()
    at, type_ = image.at[is_inside], channel_type(image.type)
    texel = image.operands["texel"][: image.type.channels]
    if not len(at):
        return
    given = np.array([run.active(x, at) for x in texel])
    if type_ is I32 and image.type.is_signed:
        given = signed(given)
    values, unsure = _kept(run, image.type, run.numbers.held(given, type_))
    taint = unsure | [run.active_taint([x], at) for x in texel]
    places = offsets[is_inside] + 4 * np.arange(len(texel))[:, None]
    image.memory().store(at, places, type_, values, taint if taint.any() else None)
    run.drop_failed()


def texel_atomic(run: BatchRun, statement: Intrinsic) -> None:
    image = ImageAccess(run, statement, writes=True)
    offsets, is_inside = image.place()
    if not is_inside.all():
        run.fail(image.at[~is_inside], FaultCause.NOT_MODELLED, _OUTSIDE)
    at = image.at[is_inside]
    atomic(run, statement, [(image.memory(), at, offsets[is_inside])] if len(at) else [])
