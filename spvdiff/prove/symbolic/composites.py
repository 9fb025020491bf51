"""Values of any type in a proof: a scalar is a term, and a composite a tuple."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple

from spvdiff.prove.floats import Floats
from spvdiff.prove.inputs import Resource
from spvdiff.prove.integers import Integers
from spvdiff.prove.layouts import Booleans, Layout, Scalar
from spvdiff.prove.symbolic.conditions import Conditions
from spvdiff.prove.symbolic.terms import BOOL, CONSTANT, OPAQUE, Term
from spvdiff.prove.values import Doubt, Stop, Value, scalars_of

DEVICE = ("device",)  # the region of all memory that two pointers may both point to


class Local(NamedTuple):
    """A pointer into a variable that only its invocation can see."""

    variable: int
    indexes: tuple[Term, ...] = ()


class Shared(NamedTuple):
    """A pointer into a region of any other memory. Regions do not overlap."""

    region: Resource
    address: Term
    layout: Layout


def width_of(scalar: Scalar) -> int:
    if isinstance(scalar, Integers | Floats):
        return scalar.width
    return BOOL if isinstance(scalar, Booleans) else OPAQUE


def numbered(layout: Layout, make: Callable[[int, int], Term]) -> Value:
    """The value whose scalars `make` gives, from the width and the number of each."""
    numbers = count()

    def build(part: Layout) -> Value:
        if isinstance(part, Scalar):
            return make(width_of(part), next(numbers))
        return tuple([build(part.part(n)[1]) for n in range(part.count)])

    return build(layout)


def mapped(f: Callable[..., Value], *values: Value) -> Value:
    """Applies a function to the scalars at each place of values that have one shape."""
    if type(values[0]) is tuple:
        return tuple([mapped(f, *parts) for parts in zip(*values, strict=True)])
    return f(*values)


def terms_of(value: Value) -> list[Term]:
    """A value's scalars, none of which may be a logical pointer."""
    found = list(scalars_of(value))
    if any(type(scalar) is not Term for scalar in found):
        raise Stop(Doubt.NOT_MODELLED, "a pointer that is used as a value")
    return found


def choose(terms: Conditions, condition: Term, a: Value, b: Value) -> Value:
    """`a` where the condition holds, and `b` elsewhere."""
    if a is b or condition.op == CONSTANT:
        return b if condition is terms.false else a
    if type(a) is Term and type(b) is Term:
        return terms.select(condition, a, b)
    if type(a) is tuple:
        terms.spend(len(a) >> 3)
        return tuple([choose(terms, condition, x, y) for x, y in zip(a, b, strict=True)])
    if type(a) is type(b) is Shared and (a.region, a.layout) == (b.region, b.layout):
        return a._replace(address=terms.select(condition, a.address, b.address))
    if type(a) is type(b) is Local and a.variable == b.variable:
        return Local(a.variable, choose(terms, condition, a.indexes, b.indexes))
    raise Stop(Doubt.NOT_MODELLED, "a choice between pointers to different variables")


def are_alike(a: Sequence[Term], b: Sequence[Term]) -> bool:
    """Whether two lists of terms have the same widths."""
    return len(a) == len(b) and all(x.width == y.width for x, y in zip(a, b, strict=True))


def flattened(value: Value) -> list[Term]:
    """The terms in a value, with those that say where its pointers point."""
    found: list[Term] = []
    for x in scalars_of(value):
        found += x.indexes if type(x) is Local else [x.address if type(x) is Shared else x]
    return found
