"""The instructions that take composites apart and put them together, and products of them."""

from collections.abc import Callable, Sequence

from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import Value
from spvdiff.prove.ir.layouts import Record, Repeated, ScalarLayout, is_vector_or_scalar
from spvdiff.prove.ir.types import BOOL, Type, integer
from spvdiff.prove.lower.builder import Builder, Scalars
from spvdiff.prove.lower.context import Handler, Item, Site, require
from spvdiff.prove.lower.instructions.arithmetic import guarded
from spvdiff.spirv import types

Matrix = Sequence[Scalars]  # its columns

_NO_COMPONENT = 0xFFFFFFFF


def construct(site: Site, ids: Sequence[int]) -> Scalars:
    """The composite of the result's type that has these constituents."""
    declarations, layout = site.source.declarations, site.layout
    require(not isinstance(layout, ScalarLayout))
    is_vector = is_vector_or_scalar(layout)
    require(is_vector or len(ids) == layout.count)
    for n, id_ in enumerate(ids):
        given, expected = site.context.type_of(id_), declarations.part(site.type, n)
        require(given == expected or (is_vector and declarations.parts(given) == [expected]))
    require(not is_vector or len(ids) > 1 or layout.count == 1)
    return [scalar for id_ in ids for scalar in site.context.scalars(id_)]


def _part(site: Site, composite: int) -> tuple[slice, int]:
    """Which scalars the literal indexes select, and their type."""
    declarations, type_, start = site.source.declarations, site.context.type_of(composite), 0
    require(site.literals)
    for index in map(int, site.literals):
        layout = declarations.layout(type_)
        require(index < layout.count)
        assert not isinstance(layout, ScalarLayout)
        start += layout.first_scalar(index)
        type_ = declarations.part(type_, index)
    return slice(start, start + declarations.layout(type_).scalars), type_


def _extract(site: Site) -> Scalars:
    (composite,) = site.operands(1)
    scalars = site.context.scalars(composite)
    part, type_ = _part(site, composite)
    require(type_ == site.type)
    return scalars[part]


def _insert(site: Site) -> Scalars:
    inserted, composite = site.operands(2)
    site.has_result_type(composite)
    scalars = list(site.context.scalars(composite))
    part, type_ = _part(site, composite)
    require(type_ == site.context.type_of(inserted))
    scalars[part] = site.context.scalars(inserted)
    return scalars


def _vector_of(site: Site, id_: int, element: int) -> Scalars:
    require(site.source.declarations.parts(site.context.type_of(id_)) == [element])
    return site.vector(id_)


def _shuffle(site: Site) -> Scalars:
    require(isinstance(site.layout, Repeated) and is_vector_or_scalar(site.layout))
    element = site.source.declarations.part(site.type, 0)
    both = [scalar for id_ in site.operands(2) for scalar in _vector_of(site, id_, element)]
    picks = [*map(int, site.literals)]
    require(all(n < len(both) or n == _NO_COMPONENT for n in picks))
    return [both[n] if n < len(both) else site.b.undefined(site.b.result) for n in picks]


def pick(b: Builder, scalars: Scalars, index: Value) -> Value:
    """The scalar at an index, or the last one if that is out of bounds."""
    if index.bits is not None:
        return scalars[min(index.bits, len(scalars) - 1)]
    picked = scalars[-1]
    for n in reversed(range(len(scalars) - 1)):
        picked = b.select(b.equal(index, n), scalars[n], picked)
    return picked


def _extract_dynamic(site: Site) -> Scalars:
    vector, index_id = site.operands(2)
    scalars, index = _vector_of(site, vector, site.type), site.context.scalar(index_id, "int")
    count = site.b.number(index.type, len(scalars))
    return [guarded(site, pick(site.b, scalars, index), (index, count))]


def _insert_dynamic(site: Site) -> Scalars:
    b, (vector, inserted, index_id) = site.b, site.operands(3)
    site.has_result_type(vector)
    scalars = _vector_of(site, vector, site.context.type_of(inserted))
    index, value = site.context.scalar(index_id, "int"), site.context.scalar(inserted)
    bounds = index, b.number(index.type, len(scalars))
    changed = [b.select(b.equal(index, n), value, x) for n, x in enumerate(scalars)]
    return [guarded(site, x, bounds) for x in changed]


def _select(site: Site) -> Scalars:
    test, first, second = site.operands(3)
    site.has_result_type(first, second)
    conditions, arms = site.vector(test), [*map(site.context.scalars, (first, second))]
    if len(conditions) == 1:
        conditions = [*conditions] * len(arms[0])
    else:
        require(is_vector_or_scalar(site.layout) and len(conditions) == len(arms[0]))
    return [site.b.select(*row) for row in zip(conditions, *arms, strict=True)]


def _copy(site: Site) -> Item:
    site.has_result_type(*site.ids)
    return site.context.item(site.ids[0])


def _copy_logical(site: Site) -> Scalars:
    (id_,) = site.operands(1)
    require(site.context.type_of(id_) != site.type and not is_vector_or_scalar(site.layout))
    return site.context.scalars(id_)


def regroup(b: Builder, scalars: Scalars, to: Type) -> Scalars:
    """The same bits as scalars of another type, the lowest first."""
    given = scalars[0].type
    require(BOOL not in (given, to) and not given.width * len(scalars) % to.width)
    if given.width == to.width:
        return [b.bitcast(scalar, to) for scalar in scalars]
    words, word = [b.bitcast(x, integer(given.width)) for x in scalars], integer(to.width)
    if given.width > to.width:
        shifts = range(0, given.width, to.width)
        parts = [b.resize(b.compute(op.LSHR, x, n), word) for x in words for n in shifts]
    else:
        ratio = to.width // given.width
        factors = [1 << n % ratio * given.width for n in range(len(words))]
        scaled = [b.mul(b.resize(x, word), by) for x, by in zip(words, factors, strict=True)]
        parts = [b.total(scaled[n : n + ratio]) for n in range(0, len(scaled), ratio)]
    return [b.bitcast(part, to) for part in parts]


def bitcast(site: Site) -> Scalars:
    require(is_vector_or_scalar(site.layout))
    return regroup(site.b, site.vector(site.operands(1)[0]), site.b.result)


def dot(b: Builder, x: Scalars, y: Scalars) -> Value:
    require(len(x) == len(y))
    return b.total([b.compute(op.FMUL, *pair) for pair in zip(x, y, strict=True)])


def matrix(site: Site, id_: int) -> Matrix:
    """The columns of an operand that is a matrix."""
    type_ = site.source.module.types[site.context.type_of(id_)]
    require(isinstance(type_, types.Matrix))
    scalars = site.context.scalars(id_)
    rows = len(scalars) // site.context.layout_of(id_).count
    return [scalars[n : n + rows] for n in range(0, len(scalars), rows)]


def _rows(columns: Matrix) -> Matrix:
    return [*zip(*columns, strict=True)]


def _product(multiply: Callable[[Site, int, int], Matrix]) -> Handler:
    def lower(site: Site) -> Scalars:
        columns = multiply(site, *site.operands(2))
        require(not isinstance(site.layout, Record))
        require(site.layout.count == len(columns if columns[1:] else columns[0]))
        return [scalar for column in columns for scalar in column]

    return lower


def _times(b: Builder, left: Matrix, right: Matrix) -> Matrix:
    return [[dot(b, row, column) for row in _rows(left)] for column in right]


def _vector_times_matrix(site: Site, left: int, right: int) -> Matrix:
    return _times(site.b, _rows(matrix(site, right)), [site.vector(left)])


def _dot(site: Site) -> Scalars:
    x, y = (_vector_of(site, id_, site.type) for id_ in site.operands(2))
    return [dot(site.b, x, y)]


def _transpose(site: Site) -> Scalars:
    rows = _rows(matrix(site, site.operands(1)[0]))
    require(site.layout.count == len(rows))
    return [scalar for row in rows for scalar in row]


def _scale_matrix(site: Site, scaled: int, factor: int) -> Matrix:
    site.has_result_type(scaled)
    by = site.context.scalar(factor)
    return [[site.b.compute(op.FMUL, x, by) for x in column] for column in matrix(site, scaled)]


COMPOSITES: dict[str, Handler] = {
    "OpCompositeConstruct": lambda site: construct(site, site.ids),
    "OpCompositeConstructReplicateEXT": lambda site: construct(site, site.ids * site.layout.count),
    "OpCompositeExtract": _extract,
    "OpCompositeInsert": _insert,
    "OpVectorShuffle": _shuffle,
    "OpVectorExtractDynamic": _extract_dynamic,
    "OpVectorInsertDynamic": _insert_dynamic,
    "OpSelect": _select,
    **dict.fromkeys(("OpCopyObject", "OpExpectKHR"), _copy),
    "OpCopyLogical": _copy_logical,
    "OpUndef": lambda site: [*map(site.b.undefined, site.types)],
    "OpDot": _dot,
    "OpTranspose": _transpose,
    "OpMatrixTimesScalar": _product(_scale_matrix),
    "OpMatrixTimesVector": _product(lambda s, x, y: _times(s.b, matrix(s, x), [s.vector(y)])),
    "OpVectorTimesMatrix": _product(_vector_times_matrix),
    "OpMatrixTimesMatrix": _product(lambda s, x, y: _times(s.b, matrix(s, x), matrix(s, y))),
    "OpOuterProduct": _product(lambda s, x, y: _times(s.b, [s.vector(x)], _rows([s.vector(y)]))),
}
