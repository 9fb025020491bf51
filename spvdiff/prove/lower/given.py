"""Keeping a program to the inputs that the user allows."""

from collections.abc import Iterator

from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import Address, Value
from spvdiff.prove.ir.types import BOOL, Float, integer
from spvdiff.prove.lower.builder import Builder
from spvdiff.prove.lower.context import Site
from spvdiff.prove.lower.source import Bound
from spvdiff.prove.lower.specialization import SPECIALIZATION, specialization_constants

OUTSIDE = "an input outside the given range"


def check_bounds(site: Site) -> None:
    """Make a program undefined outside the setting's bounds, so that no proof speaks of that.

    Both programs start with the same checks, whether or not they use those inputs.
    """
    b = site.b
    for bound in site.source.setting.bounds:
        for value in _values(site, bound):
            b.check(_is_outside(b, value, bound), OUTSIDE)
            for landmark in bound.landmarks:
                for fact in _facts(b, value, bound, landmark):
                    b.check(b.negate(fact), OUTSIDE)


def _facts(b: Builder, value: Value, bound: Bound, landmark: float) -> Iterator[Value]:
    """How a float within a bound compares with a landmark. The checker has no order of floats."""
    constant = b.number(value.type, landmark)
    lesser, greater = (constant, value) if landmark <= bound.low else (value, constant)
    yield b.compute(op.FLE, lesser, greater)
    yield b.negate(b.compute(op.FLT, greater, lesser))
    if landmark not in (bound.low, bound.high):
        yield b.compute(op.FLT, lesser, greater)
        yield b.negate(b.compute(op.FLE, greater, lesser))
        yield b.negate(b.compute(op.FEQ, lesser, greater))
    bits = integer(value.type.width)
    for operations, result in (((op.FMIN, op.NMIN), lesser), ((op.FMAX, op.NMAX), greater)):
        for operation in operations:
            extreme = b.compute(operation, value, constant)
            yield b.equal(b.bitcast(extreme, bits), b.bitcast(result, bits))


def _values(site: Site, bound: Bound) -> list[Value]:
    """The values that a program has for the input of a bound."""
    b, variable = site.b, bound.variable
    if variable.region[0] == SPECIALIZATION:
        constants = specialization_constants(site.source)
        ids = (c.id for c in constants if (SPECIALIZATION, c.number) == variable.region)
        values = map(site.context.scalar, ids)
        return [value for value in values if value.type is bound.scalar.type]
    address = Address(variable, variable.offset)
    return [b.load(bound.scalar.type, address)]


def _is_outside(b: Builder, value: Value, bound: Bound) -> Value:
    low, high = b.number(value.type, bound.low), b.number(value.type, bound.high)
    if value.type is BOOL:
        return b.negate(b.either(b.equal(value, low), b.equal(value, high)))
    if isinstance(value.type, Float):
        return b.negate(b.both(b.compute(op.FLE, low, value), b.compute(op.FLE, value, high)))
    is_signed = bound.low < 0
    return b.either(b.less(value, low, signed=is_signed), b.less(high, value, signed=is_signed))
