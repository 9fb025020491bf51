"""The regions that only runs have: what a device chooses, texels, and the effects of a stage."""

import numpy as np

from spvdiff.prove.ir.code import ImageType, Region
from spvdiff.prove.ir.layouts import DESCRIPTOR_STRIDE
from spvdiff.prove.ir.types import F32, I32, Float, Type
from spvdiff.prove.run.numbers import Array

# Kinds of region. The rest of such a region says what it is about.
TEXELS, EXTENT, SAMPLER = "texels", "extent", "sampler"  # of an image
BUFFER_SIZE = "size"
GRADIENT = "gradient"  # how the inputs change across a quad, along an axis
RETURNED = "returned"  # what other shaders give back
NAMED_BY_OFFSET = (TEXELS, EXTENT, SAMPLER, BUFFER_SIZE, RETURNED)  # and not by a variable's layout

DISPATCH: Region = ("dispatch",)
EVENTS: Region = ("events",)
DISCARD: Region = ("the fragment",)

# Offsets.
SUBGROUP_SIZE = 12  # in the dispatch, after the count of workgroups along each axis
IS_SPECIALIZED, VALUE = 0, 8  # of a specialization constant
WIDTH, HEIGHT, DEPTH, HAS_LEVELS = range(0, 16, 4)  # in an extent
IS_NEAREST, REPEATS = 0, 4  # in the state of a sampler

# Strides. An event's offset has its invocation, its number and that of an operand. Operand 0 is
# its title.
OPERAND, EVENT, INVOCATION = 8, 1 << 14, 1 << 34
TEXEL = 16

UNKNOWN_FORMAT = "Unknown"


def texel_offset(x: Array, y: Array, z: Array, level: Array | int) -> Array:
    """Where a texel is. A page holds a tile of four by four."""
    return (x & 3 | (y & 3) << 2 | x >> 2 << 4 | y >> 2 << 14 | z << 24 | level << 32) * TEXEL


def texel_at(offset: int) -> tuple[int, int, int, int]:
    """The coordinates and the level of the texel at an offset."""
    n = offset % DESCRIPTOR_STRIDE // TEXEL
    return n & 3 | (n >> 4 & 1023) << 2, n >> 2 & 3 | (n >> 14 & 1023) << 2, n >> 24 & 255, n >> 32


def channel_type(image: ImageType) -> Type:
    """What holds a channel of a texel, whatever the format."""
    return F32 if isinstance(image.texel, Float) else I32


def channel_bits(image: ImageType) -> int:
    """How many bits a channel has in a storage image's format, or 0 if that has no model."""
    name = image.format.lower()
    if name == "r11fg11fb10f" or "a2" in name:
        return 0
    if image.format == UNKNOWN_FORMAT:
        return 32
    return next((bits for bits in (32, 16, 8) if str(bits) in name), 0)


def in_format(image: ImageType, values: Array) -> Array:
    """Channels as a storage image's format holds them, if it rounds floats in a known way."""
    bits = channel_bits(image)
    if bits not in (8, 16) or not isinstance(image.texel, Float):
        return values
    if image.format.endswith("f"):
        return values.astype(np.float16).astype(values.dtype)
    least, scale = 0, (1 << bits) - 1
    if image.format.endswith("Snorm"):
        least, scale = -1, scale // 2
    return np.asarray(np.rint(np.clip(values, least, 1) * scale) / scale)
