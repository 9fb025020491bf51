"""The table of operations that only compute, under the specification's names.

An entry is given an instruction's types and literals once, and returns the function that evaluates
it. Those that work on each component by itself are written for one scalar, in `integers`, `floats`
and the extended sets.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import repeat
from typing import Any, NamedTuple

from spvdiff.prove.floats import FLOAT_OPERATIONS, INF, Floats
from spvdiff.prove.integers import INTEGER_OPERATIONS, WIDE_OPERATIONS, Integers
from spvdiff.prove.layouts import Layout, Repeated, Scalar
from spvdiff.prove.values import UNDEFINED, Doubt, Float, Unknown, Value, first_unknown, scalars_of

Function = Callable[..., Value]
Vector = Sequence[Float]

OUT_OF_BOUNDS = Unknown(Doubt.UNDEFINED_BEHAVIOUR, "an index beyond a vector")
_NO_COMPONENT = 0xFFFFFFFF


class Site(NamedTuple):
    """One instruction's types and literals."""

    result: Layout
    operands: Sequence[Layout]
    literals: Sequence[Any] = ()


Entry = Callable[[Site], Function]


def componentwise(f: Function) -> Entry:
    """The entry for a function of scalars. A scalar among vectors counts for each component."""

    def entry(site: Site) -> Function:
        return _mapped(partial(f, site.result.scalar, site.operands[0].scalar), site.result)

    return entry


def _mapped(f: Function, result: Layout) -> Function:
    def on_scalars(*operands: Value) -> Value:
        for operand in operands:
            if type(operand) is Unknown:
                return operand
        return f(*operands)

    if not isinstance(result, Repeated):
        return on_scalars
    inner, count = _mapped(f, result.element), result.count

    def on_parts(*operands: Value) -> Value:
        return tuple(map(inner, *[x if type(x) is tuple else repeat(x, count) for x in operands]))

    return on_parts


def whole(f: Function) -> Entry:
    """The entry for a function of whole values, which takes the same two types first."""

    def entry(site: Site) -> Function:
        types = site.result.scalar, site.operands[0].scalar

        def apply(*operands: Value) -> Value:
            unknown = first_unknown(operands)
            return site.result.fill(lambda _: unknown) if unknown else f(*types, *operands)

        return apply

    return entry


def paired(f: Function) -> Entry:
    """The entry for a function that gives two scalars, which make the two members of a struct."""

    def entry(site: Site) -> Function:
        assert not isinstance(site.result, Scalar)
        members = [site.result.part(n)[1] for n in (0, 1)]
        bound = partial(f, members[1].scalar, site.operands[0].scalar)
        first = _mapped(lambda *operands: bound(*operands)[0], members[0])
        second = _mapped(lambda *operands: bound(*operands)[1], members[1])
        return lambda *operands: (first(*operands), second(*operands))

    return entry


def components(value: Value) -> Sequence[Value]:
    return value if type(value) is tuple else (value,)


def dot(r: Floats, a: Vector, b: Vector) -> Float:
    """The dot product. A driver need not preserve an infinity or a NaN in it."""
    return finite(reduce(r.add, [r.multiply(x, y) for x, y in zip(a, b, strict=True)]))


def finite(x: Float) -> Float:
    """The same float, with nothing promised if it is an infinity or a NaN."""
    return x if -INF < x.value < INF else Float(x.value, INF, x.origin)


def _decided_by(decisive: bool, *operands: Value) -> Value:
    """A logical `or` if `decisive` is true, and otherwise `and`.

    If one operand has the decisive value, the others need not be known.
    """
    if decisive in operands:
        return decisive
    return first_unknown(operands) or not decisive


def _connective(decisive: bool) -> Entry:
    join = partial(_decided_by, decisive)
    return lambda site: (lambda a, b: tuple(map(join, a, b))) if site.result.count else join


def _matrix_times_vector(r: Floats, _: Floats, matrix: Sequence[Vector], vector: Vector) -> Value:
    return tuple([dot(r, row, vector) for row in zip(*matrix, strict=True)])


def _select(condition: Value, true: Value, false: Value) -> Value:
    if type(condition) is tuple:
        return tuple(map(_select, condition, true, false))
    if type(condition) is not Unknown:
        return true if condition else false
    if type(true) is tuple:
        return tuple(map(_select, repeat(condition), true, false))
    return true if true is false else condition


def _construct(site: Site) -> Function:
    count = site.result.count
    is_vector = isinstance(site.result, Repeated) and isinstance(site.result.element, Scalar)
    if sum(operand.scalars if is_vector else 1 for operand in site.operands) != count:
        raise ValueError("its constituents do not fit its type")
    if len(site.operands) == count:
        return lambda *parts: parts
    return lambda *parts: tuple(scalars_of(parts))


def _extract(site: Site) -> Function:
    if len(site.literals) == 1:
        index = site.literals[0]
        return lambda composite: composite[index]
    return lambda composite: reduce(lambda whole, n: whole[n], site.literals, composite)


def _insert(indexes: Sequence[int], part: Value, composite: Value) -> Value:
    if not indexes:
        return part
    n = indexes[0]
    return (*composite[:n], _insert(indexes[1:], part, composite[n]), *composite[n + 1 :])


def _shuffle(site: Site) -> Function:
    picks = [-1 if pick == _NO_COMPONENT else pick for pick in site.literals]
    return lambda a, b: tuple(map((*a, *b, UNDEFINED).__getitem__, picks))


def _extract_dynamic(vector: Value, index: Value) -> Value:
    if type(index) is Unknown:
        return index
    return vector[index] if index < len(vector) else OUT_OF_BOUNDS


def _insert_dynamic(vector: Value, part: Value, index: Value) -> Value:
    if type(index) is Unknown or index >= len(vector):
        return (index if type(index) is Unknown else OUT_OF_BOUNDS,) * len(vector)
    return _insert([index], part, vector)


def reinterpret(value: Value, source: Scalar, target: Scalar) -> Value:
    """The value of another scalar type that has the same bits."""
    if type(value) is Unknown or (type(source) is type(target) and _are_alike(source, target)):
        return value
    bits = source.encode(value)
    return bits if isinstance(bits, Unknown) else target.decode(bits)


def _are_alike(a: Scalar, b: Scalar) -> bool:
    if isinstance(a, Floats) and isinstance(b, Floats):
        return a.form == b.form
    return isinstance(a, Integers) or type(a) is Scalar


def bitcast(site: Site) -> Function:
    source, target, count = site.operands[0].scalar, site.result.scalar, site.result.count
    if source.size == target.size:
        return _mapped(lambda x: reinterpret(x, source, target), site.result)

    def regroup(value: Value) -> Value:
        parts: list[Value] = [
            x if type(x) is Unknown else source.encode(x) for x in scalars_of(value)
        ]
        if unknown := first_unknown(tuple(parts)):
            return site.result.fill(lambda _: unknown)
        bits = sum(part << 8 * source.size * n for n, part in enumerate(parts))
        width = 8 * target.size
        found = [target.decode(bits >> width * n & (1 << width) - 1) for n in range(count or 1)]
        return tuple(found) if count else found[0]

    return regroup


def _integer_dot(first_signed: bool, second_signed: bool) -> Function:
    def product(r: Integers, s: Integers, a: Value, b: Value, *accumulator: int) -> Value:
        if type(a) is not tuple:  # four bytes in a word
            a, b, s = a.to_bytes(4, "little"), b.to_bytes(4, "little"), Integers(8, False)
        terms = [
            (s.signed(x) if first_signed else x) * (s.signed(y) if second_signed else y)
            for x, y in zip(a, b, strict=True)
        ]
        total = sum(terms)
        if not accumulator:
            return total & r.mask
        # Only the last addition saturates. The others, in any order, must not overflow.
        least, most = r.limits(signed=first_signed)
        if sum(n for n in terms if n < 0) < least or sum(n for n in terms if n > 0) > most:
            return UNDEFINED
        start = r.signed(accumulator[0]) if first_signed else accumulator[0]
        return r.saturate(total + start, signed=first_signed)

    return product


def _wide(f: Callable[[Integers, int, int], int]) -> Entry:
    return paired(lambda r, s, a, b: ((n := f(s, a, b)) & s.mask, n >> s.width & s.mask))


def _fixed(f: Function) -> Entry:
    return lambda site: f


_DOTS = {"OpSDot": (True, True), "OpUDot": (False, False), "OpSUDot": (True, False)}
CORE: dict[str, Entry] = {
    **{name: componentwise(f) for name, f in (INTEGER_OPERATIONS | FLOAT_OPERATIONS).items()},
    **{name: _wide(f) for name, f in WIDE_OPERATIONS.items()},
    **{
        n + end: whole(_integer_dot(*signs)) for n, signs in _DOTS.items() for end in ("", "AccSat")
    },
    "OpDot": whole(lambda r, s, a, b: dot(r, a, b)),
    "OpMatrixTimesVector": whole(_matrix_times_vector),
    "OpVectorTimesMatrix": whole(lambda r, s, v, m: tuple([dot(r, v, column) for column in m])),
    "OpMatrixTimesMatrix": whole(
        lambda r, s, a, b: tuple([_matrix_times_vector(r, s, a, column) for column in b])
    ),
    "OpOuterProduct": whole(
        lambda r, s, a, b: tuple([tuple([r.multiply(x, y) for x in a]) for y in b])
    ),
    "OpTranspose": _fixed(lambda matrix: tuple(zip(*matrix, strict=True))),
    "OpLogicalOr": _connective(True),
    "OpLogicalAnd": _connective(False),
    "OpAny": _fixed(lambda vector: _decided_by(True, *vector)),
    "OpAll": _fixed(lambda vector: _decided_by(False, *vector)),
    "OpSelect": _fixed(_select),
    "OpCopyObject": _fixed(lambda a: a),
    "OpCopyLogical": _fixed(lambda a: a),
    "OpExpectKHR": _fixed(lambda a, _: a),
    "OpBitcast": bitcast,
    "OpCompositeConstruct": _construct,
    "OpCompositeConstructReplicateEXT": lambda site: lambda part: (part,) * site.result.count,
    "OpCompositeExtract": _extract,
    "OpCompositeInsert": lambda site: partial(_insert, site.literals),
    "OpVectorShuffle": _shuffle,
    "OpVectorExtractDynamic": _fixed(_extract_dynamic),
    "OpVectorInsertDynamic": _fixed(_insert_dynamic),
}
