"""Cooperative matrices of `SPV_KHR_cooperative_matrix`. A matrix is a token."""

from collections.abc import Hashable
from typing import NamedTuple

from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import SUBGROUP, Address, Mode, Trait, Value
from spvdiff.prove.ir.layouts import first_leaf
from spvdiff.prove.ir.operations import Operation
from spvdiff.prove.ir.types import I32, I64, Obstacle, Type
from spvdiff.prove.ir.verifier import fits
from spvdiff.prove.lower.builder import Scalars
from spvdiff.prove.lower.context import Site, require

_ELEMENTWISE = {
    **{f"OpF{n}": op.OPERATIONS[f"f{n.lower()}"] for n in ("Add", "Sub", "Mul", "Div", "Convert")},
    **{f"OpI{name}": op.OPERATIONS[name.lower()] for name in ("Add", "Sub", "Mul")},
    "OpFNegate": op.FNEG,
    "OpSConvert": op.SEXT,
    "OpUConvert": op.ZEXT,
    "OpConvertSToF": op.STOF,
    "OpConvertUToF": op.UTOF,
    "OpBitcast": op.BITCAST,
}


class MatrixType(NamedTuple):
    """`rows` and `columns` are 0 where the application chooses them."""

    element: Type
    rows: int
    columns: int
    is_of_subgroup: bool
    digest: str


class Mapping(NamedTuple):
    """The details of the intrinsic `matrix map`, which works on each component by itself."""

    operation: Operation
    mode: Mode
    result: MatrixType
    operand: MatrixType


class Product(NamedTuple):
    """The details of the intrinsic `matrix product`."""

    flags: frozenset[str]
    mode: Mode
    left: MatrixType
    right: MatrixType
    start: MatrixType
    result: MatrixType


def is_matrix(site: Site, type_: int) -> bool:
    return site.source.module.types.opcode(type_) == "OpTypeCooperativeMatrixKHR"


def has_matrices(site: Site) -> bool:
    """Whether an instruction takes or gives a matrix."""
    types = site.type, *map(site.context.type_of, site.ids)
    return any(is_matrix(site, type_) for type_ in types)


def matrix_type(site: Site, type_: int) -> MatrixType:
    require(is_matrix(site, type_))
    declarations = site.source.declarations
    element, scope, rows, columns, _ = site.source.module.declarations[type_].ids
    return MatrixType(
        first_leaf(declarations.layout(element)).type,
        declarations.size(rows) or 0,
        declarations.size(columns) or 0,
        site.source.module.constants.integer(scope) == SUBGROUP,
        declarations.digest(type_),
    )


def splat(site: Site, value: Value) -> Value:
    """The matrix of the result's type whose components are all one value."""
    type_ = matrix_type(site, site.type)
    require(value.type is type_.element)
    return site.b.intrinsic("matrix of", [I64], [value], type_)[0]


def _length(site: Site, type_: int) -> Value:
    return site.b.intrinsic("matrix length", [I32], details=matrix_type(site, type_))[0]


def _checked(site: Site, index: Value, type_: int) -> Value:
    index = site.b.resize(index, I32)
    is_inside = site.b.less(index, _length(site, type_))
    site.b.check(site.b.negate(is_inside), "an index beyond a matrix")
    return index


def component(site: Site, matrix: Value, index: Value, type_: int) -> Value:
    details, args = matrix_type(site, type_), [matrix, _checked(site, index, type_)]
    return site.b.intrinsic("matrix component", [details.element], args, details)[0]


def with_component(site: Site, matrix: Value, value: Value, index: Value, type_: int) -> Value:
    args = [matrix, _checked(site, index, type_), value]
    return site.b.intrinsic("matrix with component", [I64], args, matrix_type(site, type_))[0]


def compute(site: Site) -> Scalars | None:
    """Lower an instruction that computes with matrices. None if it has no model."""
    b, context, ids = site.b, site.context, site.ids
    gives_matrix = is_matrix(site, site.type)
    if gives_matrix and "RelaxedPrecision" in site.decorations:
        raise Obstacle("a cooperative matrix of relaxed precision")
    match site.name:
        case "OpCompositeConstruct" | "OpCompositeConstructReplicateEXT" if gives_matrix:
            return [splat(site, context.scalar(site.operands(1)[0]))]
        case "OpCompositeExtract" if is_matrix(site, type_ := context.type_of(ids[0])):
            index = b.number(I32, int(site.literals[0]))
            return [component(site, context.scalar(ids[0]), index, type_)]
        case "OpCompositeInsert" if gives_matrix:
            value, matrix = map(context.scalar, ids)
            index = b.number(I32, int(site.literals[0]))
            return [with_component(site, matrix, value, index, site.type)]
        case "OpMatrixTimesScalar":
            scaled, factor = map(context.scalar, site.operands(2))
            operation = op.FMUL if factor.type.kind == "float" else op.MUL
            return _map(site, operation, [scaled, splat(site, factor)])
        case "OpSNegate" if not site.decorations:
            zero = splat(site, b.bits(matrix_type(site, site.type).element, 0))
            return _map(site, op.SUB, [zero, context.scalar(site.operands(1)[0])])
        case "OpCooperativeMatrixMulAddKHR":
            left, right, start = (matrix_type(site, context.type_of(x)) for x in site.operands(3))
            flags = frozenset("|".join(site.literals).split("|")) - {"", "NoneKHR", "None"}
            details = Product(flags, b.mode, left, right, start, matrix_type(site, site.type))
            args = [*map(context.scalar, ids)]
            return b.intrinsic("matrix product", [I64], args, details, Trait.CONVERGENT)
        case name if name in _ELEMENTWISE and not site.decorations.keys() - {"NoContraction"}:
            require(all(context.type_of(id_) == context.type_of(ids[0]) for id_ in ids))
            return _map(site, _ELEMENTWISE[name], [*map(context.scalar, ids)])
    return None


def _map(site: Site, operation: Operation, matrices: Scalars) -> Scalars:
    result, operand = (matrix_type(site, t) for t in (site.type, site.context.type_of(site.ids[0])))
    require((result.rows, result.columns) == (operand.rows, operand.columns))
    require(fits(operation, result.element, *[operand.element] * len(matrices)))
    details = Mapping(operation, site.b.mode, result, operand)
    return site.b.intrinsic("matrix map", [I64], matrices, details)


def length(site: Site) -> Scalars:
    return [_length(site, site.operands(1)[0])]


def access(site: Site, address: Address, element_size: int, order: Hashable) -> Scalars:
    """Lower the load or the store of a matrix, whose stride counts elements of a size."""
    b, context, is_store = site.b, site.context, not site.type
    operands = site.ids[2:] if is_store else site.ids[1:]
    if len(operands) < 2:
        raise Obstacle("a cooperative matrix in memory without a stride")
    layout, stride = (b.resize(context.scalar(id_, "int"), I32) for id_ in operands[:2])
    details = matrix_type(site, context.type_of(site.ids[1]) if is_store else site.type), order
    args = [layout, b.mul(b.resize(stride, I64), element_size)]
    if is_store:
        args.append(context.scalar(site.ids[1]))
        traits = Trait.ORDERED | Trait.CONVERGENT
        return b.intrinsic("matrix store", (), args, details, traits, address=address)
    traits = Trait.CONVERGENT | (Trait.ORDERED if order else Trait.READS_ANYTHING)
    loaded = b.intrinsic("matrix load", [I64], args, details, traits, address=address)
    b.assume("a cooperative matrix lies within its memory", loaded, "matrix")
    return loaded
