"""Calls the entries of the evaluator's tables directly, on Python's numbers."""

from spvdiff.prove.floats import DOUBLE, HALF, SINGLE, Floats
from spvdiff.prove.integers import Integers
from spvdiff.prove.layouts import Booleans, Repeated
from spvdiff.prove.operations import Site
from spvdiff.prove.values import Float, Unknown

BOOL = Booleans()
I8, I16, I32, I64 = (Integers(width, True, in_kernel=True) for width in (8, 16, 32, 64))
U8, U16, U32, U64 = (Integers(width, False, in_kernel=True) for width in (8, 16, 32, 64))
# As in a kernel, these keep infinities and NaNs.
F16, F32, F64 = (Floats(plain.form, keeps_specials=True) for plain in (HALF, SINGLE, DOUBLE))


def vector(scalar, count):
    return Repeated(scalar, count, scalar.size)


def value(layout, number):
    """A number as an input. A value of the evaluator stays as it is."""
    if type(number) is tuple:
        return tuple(value(layout.scalar, part) for part in number)
    if type(number) in (Float, Unknown, bool):
        return number
    return layout.decode(layout.bits(float(number)) if isinstance(layout, Floats) else number)


def call(entry, result, operand_types, *numbers):
    """`operand_types` is a list, or the one type of all operands."""
    types = operand_types if type(operand_types) is list else [operand_types] * len(numbers)
    return entry(Site(result, types))(*map(value, types, numbers))


def plain(layout, found):
    """An integer with its type's sign, or a float's value."""
    if type(found) is tuple:
        return tuple(plain(layout.scalar, part) for part in found)
    if type(found) is Float:
        return found.value
    return layout.signed(found) if type(found) is int and layout.is_signed else found
