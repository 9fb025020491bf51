"""The evaluator's table of operations, on terms.

An operation that only moves scalars is taken from the table as it is. One that is another with its
operands traded or its result negated is spelled as that other. The rest keep their names.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import repeat

from spvdiff.prove.floats import Floats
from spvdiff.prove.integers import Integers
from spvdiff.prove.layouts import Booleans, Layout, Scalar
from spvdiff.prove.operations import CORE, Function, Site, components
from spvdiff.prove.symbolic.algebra import (
    BELOW,
    DOT,
    EQUAL,
    LESS,
    RIGHT,
    SHIFTS,
    TABLE,
    Algebra,
    Signature,
)
from spvdiff.prove.symbolic.composites import choose, mapped, width_of
from spvdiff.prove.symbolic.terms import BOOL, CONSTANT, OPEN, UNDEFINED, Term
from spvdiff.prove.values import Value
from spvdiff.spirv.numbers import FloatFormat

LOWERED = "lowered"  # a value that may have lost precision where it was copied
_MOVES = {"OpTranspose", "OpCopyObject", "OpCopyLogical", "OpExpectKHR", "OpCompositeInsert"}
_MOVES |= {"OpCompositeConstruct", "OpCompositeConstructReplicateEXT", "OpCompositeExtract"}
_SCALING = ("OpVectorTimesScalar", "OpMatrixTimesScalar")
_DIVISIONS = ("OpUDiv", "OpUMod", "OpSDiv", "OpSRem", "OpSMod")
_TO_INTEGER = ("OpConvertFToS", "OpConvertFToU")
_MEDIUM = 1 << 13  # integers of less magnitude are exact at any precision


def _comparisons() -> dict[str, tuple[str, bool, bool]]:
    """Each comparison in terms of another, and whether to swap operands and negate the result."""
    found = {"OpIEqual": (EQUAL, False, False), "OpINotEqual": (EQUAL, False, True)}
    for kind, less in (("U", BELOW), ("S", LESS)):
        for name, is_traded in (("Less", False), ("Greater", True)):
            found[f"Op{kind}{name}Than"] = less, is_traded, False
            found[f"Op{kind}{name}ThanEqual"] = less, not is_traded, True
    for name, is_traded in (("Less", False), ("Greater", True)):
        for end, opposite in (("", "Equal"), ("Equal", "")):
            found[f"OpFOrd{name}Than{end}"] = f"OpFOrdLessThan{end}", is_traded, False
            found[f"OpFUnord{name}Than{end}"] = f"OpFOrdLessThan{opposite}", not is_traded, True
    found["OpFUnordEqual"] = "OpFOrdNotEqual", False, True
    found["OpFUnordNotEqual"] = "OpFOrdEqual", False, True
    return found


_COMPARISONS = _comparisons()


class Operations:
    """Evaluates operations on terms.

    Adds to `hazards` each condition under which an operation has undefined behaviour.
    """

    def __init__(self, terms: Algebra) -> None:
        self._terms = terms
        self.hazards: list[Term] = []

    def compile(self, name: str, site: Site, mode: str) -> Function | None:
        """The function for an instruction. `mode` is "precise", "relaxed" or empty."""
        if name in _MOVES:
            return CORE[name](site)
        if name == "OpSelect":
            return self._select
        if not site.operands or not all(map(_is_numeric, (site.result, *site.operands))):
            return None
        result, operand = _type(site.result.scalar), _type(site.operands[0].scalar)
        has_floats = FloatFormat in (type(result), type(operand))
        signature = Signature(result, operand, mode if has_floats or mode == "relaxed" else "")
        if name in TABLE or name in ("OpLogicalOr", "OpLogicalAnd"):
            name = "OpFMul" if name in _SCALING else name
            return partial(_each, partial(self._scalar, name, signature), site.result)
        dot = partial(self._dot, signature)
        times = partial(self._scalar, "OpFMul", signature)
        functions: dict[str, Function] = {
            DOT: dot,
            "OpMatrixTimesVector": lambda m, v: tuple(
                [dot(row, v) for row in zip(*m, strict=True)]
            ),
            "OpVectorTimesMatrix": lambda v, m: tuple([dot(v, column) for column in m]),
            "OpMatrixTimesMatrix": lambda a, b: tuple(
                [tuple([dot(row, column) for row in zip(*a, strict=True)]) for column in b]
            ),
            "OpOuterProduct": lambda a, b: tuple([tuple([times(x, y) for x in a]) for y in b]),
            "OpAny": partial(reduce, partial(self._logical, "OpLogicalOr")),
            "OpAll": partial(reduce, partial(self._logical, "OpLogicalAnd")),
            "OpBitcast": partial(self._bitcast, site.result),
            "OpVectorShuffle": partial(self._shuffle, site),
            "OpVectorExtractDynamic": lambda v, i: self.extract(v, self.checked(i, len(v))),
            "OpVectorInsertDynamic": lambda v, x, i: self.insert(
                v, self.checked(i, len(v)), lambda _: x
            ),
        }
        return functions.get(name)

    def checked(self, index: Term, count: int | Term) -> Term:
        """Return an index, and record the hazard that it is undefined or not below `count`."""
        terms = self._terms
        limit = count if isinstance(count, Term) else terms.constant(64, count)
        width = 32 if max(index.width, limit.width if limit is count else 0) <= 32 else 64
        wide = terms.resize(index, width, signed=True)
        self.hazards.append(terms.negate(terms.compare(BELOW, wide, terms.resize(limit, width))))
        return self.decisive(index)

    def decisive(self, value: Term) -> Term:
        """Return a scalar that decides what happens next, and record that it must be defined."""
        if value.flags & OPEN:
            terms = self._terms
            matters = terms.symbol(BOOL, "a decision on an undefined value")
            self.hazards.append(terms.both(terms.when_open(value), matters))
        return value

    def extract(self, composite: Value, index: Term, take: Function = lambda part: part) -> Value:
        """What `take` gives for the part at an index. Any part will do for one out of bounds."""
        if index.op == CONSTANT:
            return take(composite[min(index.data, len(composite) - 1)])
        found = take(composite[-1])
        for n in reversed(range(len(composite) - 1)):
            found = choose(self._terms, self._is(index, n), take(composite[n]), found)
        return found

    def insert(self, composite: Value, index: Term, change: Function) -> Value:
        """The composite with what `change` makes of the part at an index."""
        self._terms.spend(len(composite) >> 5)
        if index.op == CONSTANT:
            n = min(index.data, len(composite) - 1)
            return (*composite[:n], change(composite[n]), *composite[n + 1 :])
        parts = enumerate(composite)
        return tuple([choose(self._terms, self._is(index, n), change(x), x) for n, x in parts])

    def lowered(self, value: Term) -> Term:
        """A scalar as a copy with `RelaxedPrecision` holds it."""
        is_small = value.op == CONSTANT and (value.data + _MEDIUM) % (1 << 32) < 2 * _MEDIUM
        is_relaxed = type(value.data) is Signature and value.data.mode == "relaxed"
        if value.width != 32 or value.op in (LOWERED, UNDEFINED) or is_small or is_relaxed:
            return value
        return self._terms.term(LOWERED, value.width, (value,))

    def _is(self, index: Term, number: int) -> Term:
        return self._terms.compare(EQUAL, index, self._terms.constant(index.width, number))

    def _select(self, condition: Value, a: Value, b: Value) -> Value:
        if type(condition) is tuple:
            return mapped(self._terms.select, condition, a, b)
        return choose(self._terms, condition, a, b)

    def _shuffle(self, site: Site, a: Value, b: Value) -> Value:
        undefined = self._terms.undefined(width_of(site.result.scalar))
        return tuple(
            [x if type(x) is Term else undefined for x in CORE["OpVectorShuffle"](site)(a, b)]
        )

    def _bitcast(self, result: Layout, value: Value) -> Value:
        terms, parts, width = self._terms, components(value), width_of(result.scalar)
        given = parts[0].width
        if given * len(parts) != width * result.scalars:
            raise ValueError("the sizes of a bitcast do not fit")
        if given < width:
            groups = zip(*[iter(parts)] * (width // given), strict=True)
            parts = [
                terms.sum(
                    width, 0, ((terms.resize(x, width), 1 << n * given) for n, x in enumerate(g))
                )
                for g in groups
            ]
        elif given > width:
            shifts = [terms.constant(given, n) for n in range(0, given, width)]
            parts = [
                terms.resize(terms.make(RIGHT, given, (x, n)), width) for x in parts for n in shifts
            ]
        return tuple(parts) if result.count else parts[0]

    def _dot(self, signature: Signature, a: Sequence[Term], b: Sequence[Term]) -> Term:
        if len(a) != len(b):
            raise ValueError("the sizes of a product do not fit")
        return self._terms.make(DOT, a[0].width, _operands(signature, (*a, *b)), signature)

    def _scalar(self, name: str, signature: Signature, *args: Term) -> Term:
        terms, result = self._terms, signature.result
        width = result.sign.bit_length() if isinstance(result, FloatFormat) else result
        if name.startswith("OpLogical"):
            return self._logical(name, *args)
        if name in _DIVISIONS:
            self._check_division(name, *args)
        is_integral = signature == (width, args[0].width, "")
        if name in _COMPARISONS:
            op, is_traded, is_negated = _COMPARISONS[name]
            args = _operands(signature, args[::-1] if is_traded else args)
            found = (
                terms.compare(op, *args) if is_integral else terms.make(op, BOOL, args, signature)
            )
            return terms.negate(found) if is_negated else found
        if is_integral:
            rule = _INTEGERS.get(name)
            return rule(terms, width, *args) if rule else terms.make(name, width, args)
        found = terms.make(name, width, _operands(signature, args), signature)
        if name in _TO_INTEGER and found.op != CONSTANT:
            self.hazards.append(terms.term("out of range", BOOL, (found,)))
        return found

    def _logical(self, name: str, a: Term, *rest: Term) -> Term:
        terms = self._terms
        if name == "OpLogicalNot":
            return terms.negate(a)
        (b,) = rest
        if a.flags & b.flags & OPEN:  # two undefined values need not agree
            return terms.term(name, BOOL, (a, b))
        if name in ("OpLogicalOr", "OpLogicalAnd"):
            return terms.either(a, b) if name == "OpLogicalOr" else terms.both(a, b)
        are_equal = terms.compare(EQUAL, a, b)
        return are_equal if name == "OpLogicalEqual" else terms.negate(are_equal)

    def _check_division(self, name: str, a: Term, b: Term) -> None:
        self.hazards.append(self._is(self.decisive(b), 0))
        if name[2] == "S":
            self.hazards.append(self._terms.both(self._is(b, -1), self._is(a, 1 << a.width - 1)))


def _each(f: Function, result: Layout, *operands: Value) -> Value:
    """Applies a function of scalars. A scalar among vectors counts for each component."""
    if isinstance(result, Scalar):
        return f(*operands)
    parts = [x if type(x) is tuple else repeat(x, result.count) for x in operands]
    inner = result.part(0)[1]
    return tuple([_each(f, inner, *row) for row in zip(*parts, strict=True)])


def _operands(signature: Signature, args: Sequence[Term]) -> tuple[Term, ...]:
    """The operands, without a lowering of precision that a relaxed operation may do anyway."""
    if signature.mode != "relaxed":
        return tuple(args)
    return tuple([arg.args[0] if arg.op == LOWERED else arg for arg in args])


def _is_numeric(layout: Layout) -> bool:
    return bool(layout.scalars) and isinstance(layout.scalar, Integers | Floats | Booleans)


def _type(scalar: Scalar) -> FloatFormat | int:
    return scalar.form if isinstance(scalar, Floats) else width_of(scalar)


def _shift(op: str) -> Callable[..., Term]:
    def shift(terms: Algebra, width: int, value: Term, count: Term) -> Term:
        is_short = terms.compare(BELOW, count, terms.constant(count.width, width))
        shifted = terms.make(op, width, (value, terms.resize(count, width)))
        return terms.select(is_short, shifted, terms.undefined(width))

    return shift


def _extreme(less: str, *, is_least: bool) -> Callable[..., Term]:
    def extreme(terms: Algebra, width: int, a: Term, b: Term) -> Term:
        a, b = (a, b) if a.number < b.number else (b, a)
        return terms.select(terms.compare(less, a, b), *((a, b) if is_least else (b, a)))

    return extreme


def _clamp(kind: str, less: str) -> Callable[..., Term]:
    def clamp(terms: Algebra, width: int, x: Term, low: Term, high: Term) -> Term:
        raised = _INTEGERS[kind + "Max"](terms, width, x, low)
        found = _INTEGERS[kind + "Min"](terms, width, raised, high)
        return terms.select(terms.compare(less, high, low), terms.undefined(width), found)

    return clamp


# Each takes the terms, the result's width and the operands.
_INTEGERS: dict[str, Callable[..., Term]] = {
    "OpIAdd": lambda t, w, a, b: t.add(a, b),
    "OpISub": lambda t, w, a, b: t.add(a, b, -1),
    "OpSNegate": lambda t, w, a: t.scale(a, -1),
    "OpNot": lambda t, w, a: t.scale(a, -1, -1),
    "OpUConvert": lambda t, w, a: t.resize(a, w),
    "OpSConvert": lambda t, w, a: t.resize(a, w, signed=True),
    **{op: _shift(op) for op in SHIFTS},
    "SAbs": lambda t, w, a: t.select(t.compare(LESS, a, t.constant(w, 0)), t.scale(a, -1), a),
    **{k + "Min": _extreme(less, is_least=True) for k, less in (("U", BELOW), ("S", LESS))},
    **{k + "Max": _extreme(less, is_least=False) for k, less in (("U", BELOW), ("S", LESS))},
    **{k + "Clamp": _clamp(k, less) for k, less in (("U", BELOW), ("S", LESS))},
}
