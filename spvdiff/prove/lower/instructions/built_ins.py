"""The built-in inputs that follow from others, by their formulas."""

from collections.abc import Callable
from functools import partial

from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import INPUTS, Address, Storage, Value, Variable
from spvdiff.prove.ir.layouts import Repeated, ScalarLayout
from spvdiff.prove.ir.types import I32, Type
from spvdiff.prove.lower.builder import Builder
from spvdiff.prove.lower.context import Site
from spvdiff.prove.lower.variables import built_in_offset
from spvdiff.spirv.instruction import Literal
from spvdiff.spirv.names import built_in_name

MASK_WORDS = 4  # of a mask that has a bit for each invocation of a subgroup


def read(site: Site, name: str, type_: Type = I32, axis: int = 0) -> Value:
    """A built-in as the device gives it, whether or not the module declares it."""
    b, start = site.b, built_in_offset(name)
    layout = Repeated(ScalarLayout(type_), MASK_WORDS, type_.size)
    variable = Variable(INPUTS, Storage.CONSTANT, layout, built_in_name(name), start)
    address = Address(variable, start + axis * type_.size)
    # A ray tracing shader may go on in another subgroup after it has traced a ray.
    order = "Volatile" if site.source.entry.model.endswith("KHR") else None
    return b.load(type_, address, order)


def _size(site: Site, type_: Type, axis: int) -> Value:
    if not site.source.workgroup_size:
        return read(site, "WorkgroupSize", type_, axis)
    operand = site.source.workgroup_size[axis % 3]
    if isinstance(operand, Literal):
        return site.b.number(type_, int(operand.value))
    return site.b.resize(site.context.scalar(operand, "int"), type_)


def _local_id(site: Site, type_: Type, axis: int) -> Value:
    """The local id, in a form that shows its range."""
    size = _size(site, type_, axis)
    if size.bits == 1:
        return site.b.number(type_, 0)
    given = read(site, "LocalInvocationId", type_, axis)
    return site.b.compute(op.UREM, given, size) if size.bits else given


def _global_id(site: Site, type_: Type, axis: int) -> Value:
    b = site.b
    start = b.mul(read(site, "WorkgroupId", type_, axis), _size(site, type_, axis))
    return b.add(start, _local_id(site, type_, axis))


def _local_index(site: Site, type_: Type, _: int) -> Value:
    b, index = site.b, _local_id(site, type_, 2)
    for axis in (1, 0):
        index = b.add(b.mul(index, _size(site, type_, axis)), _local_id(site, type_, axis))
    return index


def bits_below(b: Builder, count: Value, word: int) -> Value:
    """A word of the mask whose lowest `count` bits are set."""
    rest = b.sub(count, 32 * word)
    partial_word = b.sub(b.compute(op.SHL, 1, rest), 1)
    return b.select(b.less(rest, 0, signed=True), 0, b.select(b.less(rest, 32), partial_word, -1))


def _mask(site: Site, type_: Type, word: int, *, start: int | None, stop: int | None) -> Value:
    """The bits between two distances from this invocation. None stands for an end."""
    b, own = site.b, read(site, "SubgroupLocalInvocationId")
    end = read(site, "SubgroupSize") if stop is None else b.add(own, stop)
    mask = bits_below(b, end, word)
    return mask if start is None else b.both(mask, b.negate(bits_below(b, b.add(own, start), word)))


_RANGES = {"Eq": (0, 1), "Ge": (0, None), "Gt": (1, None), "Le": (None, 1), "Lt": (None, 0)}
# Each takes the type and the number of a component.
FORMULAS: dict[str, Callable[[Site, Type, int], Value]] = {
    "WorkgroupSize": _size,
    "LocalInvocationId": _local_id,
    "GlobalInvocationId": _global_id,
    "LocalInvocationIndex": _local_index,
    **{f"Subgroup{n}Mask": partial(_mask, start=a, stop=z) for n, (a, z) in _RANGES.items()},
}
