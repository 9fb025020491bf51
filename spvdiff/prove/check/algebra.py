"""The operations of the language on terms, rewritten to normal forms. Each rewrite keeps all bits.

Integers are polynomials. Constants are folded with the language's own table.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce

from spvdiff.base.graphs import postorder
from spvdiff.prove.check.conditions import Conditions
from spvdiff.prove.check.terms import (
    BOOL,
    CHOICE,
    CONSTANT,
    FROZEN,
    IF,
    IS_UNDEFINED,
    SUM,
    UNPAIRED,
    FloatSignature,
    Term,
    are_constant,
    are_defined,
    by_age,
    mask,
)
from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir import types
from spvdiff.prove.ir.operations import OPERATIONS, Operation
from spvdiff.prove.ir.types import Type

LONGEST = 16  # arguments of a sum or a product that is merged into another

Rule = Callable[["Algebra", Operation, int, Sequence[Term]], Term | None]
FloatRule = Callable[["Algebra", FloatSignature, Sequence[Term]], Term | None]


def type_of(width: int) -> Type:
    return types.BOOL if width == BOOL else types.integer(width)


class Algebra(Conditions):
    """Makes the terms of operations, and rewrites them by the rules that a subclass gives."""

    integer_rules: Mapping[Operation, Rule]
    float_rules: Mapping[Operation, FloatRule]

    def apply(
        self,
        operation: Operation,
        width: int,
        args: Sequence[Term],
        signature: FloatSignature | None = None,
    ) -> Term:
        """An operation's result in its normal form. One on floats has a signature."""
        if operation is op.SELECT:
            return self.select(*args)
        if operation is op.BITCAST:
            return args[0]
        if operation.is_commutative:
            args = sorted(args, key=by_age)
        rewritten = (
            self._rewritten(operation, width, args, signature) if are_defined(args) else None
        )
        return rewritten or self.term(operation.name, width, args, signature)

    def _rewritten(
        self,
        operation: Operation,
        width: int,
        args: Sequence[Term],
        signature: FloatSignature | None,
    ) -> Term | None:
        if args and are_constant(args):
            result = signature.result if signature else type_of(width)
            operands = signature.operands if signature else [type_of(a.width) for a in args]
            bits = op.fold(operation, result, operands, [arg.bits for arg in args])
            if bits is not None:
                return self.constant(width, bits)
        varying = [arg for arg in args if arg.op != CONSTANT]
        if (
            len(varying) == 1
            and varying[0].op == IF
            and varying[0].width != BOOL
            and are_constant(varying[0].args[1:])
        ):
            (choice,), arms = varying, varying[0].args[1:]
            folded = [
                self.apply(operation, width, [arm if a is choice else a for a in args], signature)
                for arm in arms
            ]
            if are_constant(folded):
                return self.select(choice.args[0], *folded)
        if signature:
            float_rule = self.float_rules.get(operation)
            return float_rule and float_rule(self, signature, args)
        rule = self.integer_rules.get(operation)
        return rule and rule(self, operation, width, args)

    def rebuilt(self, term: Term, args: Sequence[Term]) -> Term:
        """The same operation on other arguments, in its normal form."""
        if term.op in (IF, CHOICE):
            return self.select(*args)
        if term.op == SUM and are_defined(args):
            return self.sum(term.width, term.bits, zip(args, term.factors, strict=True))
        if term.op in (FROZEN, IS_UNDEFINED):
            return self.frozen(args[0]) if term.op == FROZEN else self.rests_on_undefined(args[0])
        if operation := OPERATIONS.get(term.op):
            signature = term.data if isinstance(term.data, FloatSignature) else None
            if len(args) > 2 and operation.is_commutative:
                return reduce(lambda a, b: self.apply(operation, term.width, (a, b)), args)
            return self.apply(operation, term.width, args, signature)
        return self.term(term.op, term.width, args, term.data, term.bits, term.factors)

    def substituted(self, roots: Sequence[Term], values: Mapping[Term, Term]) -> dict[Term, Term]:
        """What terms and their parts become with other terms in place of some carried values."""
        made = dict(values)
        for term in postorder(roots, lambda t: t.args if t.flags & UNPAIRED else (), values):
            args = tuple([made.get(arg, arg) for arg in term.args])
            made[term] = term if args == term.args else self.rebuilt(term, args)
        return made

    def sum(self, width: int, constant: int, scaled: Iterable[tuple[Term, int]]) -> Term:
        """The constant plus each term times its factor, with wrapping. None may be undefined."""
        factors: dict[Term, int] = {}
        for term, factor in scaled:
            inner, parts = linear(term) if len(term.args) <= LONGEST else (0, {term: 1})
            constant += factor * inner
            for part, times in parts.items():
                factors[part] = factors.get(part, 0) + factor * times & mask(width)
        args = sorted((term for term, factor in factors.items() if factor), key=by_age)
        constant, kept = constant & mask(width), tuple([factors[arg] for arg in args])
        if not args:
            return self.constant(width, constant)
        return (
            args[0]
            if (constant, kept) == (0, (1,))
            else self.term(SUM, width, args, None, constant, kept)
        )

    def add(self, a: Term, b: Term, factor: int = 1) -> Term:
        return self.sum(a.width, 0, ((a, 1), (b, factor)))

    def scale(self, a: Term, factor: int, constant: int = 0) -> Term:
        return self.sum(a.width, constant, ((a, factor),))

    def equal(self, a: Term, b: Term | int) -> Term:
        b = b if isinstance(b, Term) else self.constant(a.width, b)
        return (
            self.select(a, b, self.negate(b))
            if a.width == BOOL
            else self.apply(op.EQ, BOOL, (a, b))
        )

    def resize(self, a: Term, width: int, *, signed: bool = False) -> Term:
        return (
            a
            if a.width == width
            else self.apply(op.SEXT if signed and width > a.width else op.ZEXT, width, (a,))
        )


def linear(term: Term) -> tuple[int, dict[Term, int]]:
    """An integer as a constant, and the factor of each other term in it."""
    if term.op == SUM:
        return term.bits, dict(zip(term.args, term.factors, strict=True))
    return (term.bits, {}) if term.op == CONSTANT else (0, {term: 1})
