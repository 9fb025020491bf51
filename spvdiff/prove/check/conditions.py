"""Conditions as ordered decision diagrams, and values that they choose between.

Conditions that are equal as formulas over the same tests are one term. So the paths through an
`if` join to the condition before it, and an early return equals the flag that stands for it.
"""

from collections.abc import Iterable
from functools import reduce

from spvdiff.prove.check.terms import (
    BOOL,
    CARRIED,
    CHOICE,
    CONSTANT,
    FROZEN,
    IF,
    IS_UNDEFINED,
    LOAD,
    MAY_BE_UNDEFINED,
    UNDEFINED,
    Term,
    Terms,
    are_defined,
    by_age,
)

_KEEPING_ANY = ("add", "sub", "xor")  # give any value if one operand is any value


class Conditions(Terms):
    """Makes conditions as decision diagrams.

    A diagram tests its youngest term first. No test may be undefined.
    """

    def __init__(self, budget: int) -> None:
        super().__init__(budget)
        self._chosen: dict[tuple[Term, Term, Term], Term] = {}
        self._restricted: dict[tuple[Term, Term], Term] = {}
        self._caseless: dict[tuple[Term, Term], Term] = {}
        self._undefined: dict[Term, Term] = {}

    def negate(self, a: Term) -> Term:
        return self._choose(a, self.false, self.true)

    def both(self, a: Term, b: Term) -> Term:
        return self._choose(a, b, self.false)

    def either(self, a: Term, b: Term) -> Term:
        return self._choose(a, self.true, b)

    def any_of(self, conditions: Iterable[Term]) -> Term:
        return reduce(self.either, conditions, self.false)

    def implies(self, a: Term, b: Term) -> bool:
        """Whether `a` implies `b`, whatever the tests in them mean."""
        return self._choose(a, b, self.true) is self.true

    def restrict(self, condition: Term, guard: Term) -> Term:
        """A simple condition that agrees with this one wherever the guard holds."""
        if guard.op == CONSTANT or condition.op == CONSTANT:
            return condition
        if condition is guard:
            return self.true
        if restricted := self._restricted.get((condition, guard)):
            return restricted
        self.spend(1)
        test = max(_test(condition), _test(guard), key=by_age)
        (high, low), (if_so, if_not) = self._arms(condition, test), self._arms(guard, test)
        if if_not is self.false:
            restricted = self.restrict(high, if_so)
        elif if_so is self.false:
            restricted = self.restrict(low, if_not)
        elif high is low:
            restricted = self.restrict(condition, self.either(if_so, if_not))
        else:
            restricted = self._node(test, self.restrict(high, if_so), self.restrict(low, if_not))
        self._restricted[condition, guard] = restricted
        return restricted

    def under(self, guard: Term, value: Term) -> Term:
        """The value without the outermost choices that the guard decides."""
        while value.op == CHOICE or (value.op == IF and value.width != BOOL):
            condition = self.restrict(value.args[0], guard)
            if condition.op != CONSTANT:
                return value
            value = value.args[1] if condition is self.true else value.args[2]
        is_condition = value.width == BOOL and not value.flags & MAY_BE_UNDEFINED
        return self.restrict(value, guard) if is_condition else value

    def select(self, condition: Term, a: Term, b: Term) -> Term:
        if a is b or condition.op == CONSTANT:
            return b if condition is self.false else a
        if condition.flags & MAY_BE_UNDEFINED:
            return self.term("select", a.width, (condition, a, b))
        if a.width == BOOL and are_defined((a, b)):
            return self._choose(condition, a, b)
        if _holds_by_default(condition):
            condition, a, b = self.negate(condition), b, a
        if a.width == BOOL:
            return self.term(CHOICE, BOOL, (condition, a, b))
        a = self.under(condition, a) if a.op == IF else a
        b = self.under(self.negate(condition), b) if b.op == IF else b
        if a is b:
            return a
        if a.op == IF and b in a.args[1:]:
            return self._joined(condition, a, b)
        if b.op == IF and a in b.args[1:]:
            return self._joined(self.negate(condition), b, a)
        return self.term(IF, a.width, (condition, a, b))

    def _joined(self, outer: Term, choice: Term, other: Term) -> Term:
        """`outer ? choice : other` as one choice, where `other` is an arm of `choice` too."""
        inner, a, b = choice.args
        if a is other:
            inner, a = self.negate(inner), b
        return self.select(self.both(outer, inner), a, other)

    def frozen(self, value: Term) -> Term:
        """A value that decides what happens next, so that it must be defined."""
        if not value.flags & MAY_BE_UNDEFINED:
            return value
        if value.op in (IF, CHOICE):
            _, a, b = value.args
            if UNDEFINED in (a.op, b.op):
                return self.frozen(b if a.op == UNDEFINED else a)
        return self.term(FROZEN, value.width, (value,))

    def rests_on_undefined(self, root: Term) -> Term:
        """The condition under which a value rests on an undefined one."""
        known = self._undefined
        stack = [root] if root.flags & MAY_BE_UNDEFINED else []
        while stack:
            term = stack[-1]
            is_opaque = term.op in (CARRIED, LOAD)
            waiting = [a for a in term.args if a.flags & MAY_BE_UNDEFINED and a not in known]
            if waiting and not is_opaque:
                stack += waiting
                continue
            inside = [known.get(arg, self.false) for arg in stack.pop().args]
            if is_opaque:
                known[term] = self.term(IS_UNDEFINED, BOOL, (term,))
            elif term.op in (IF, CHOICE):
                known[term] = self._choose(term.args[0], *inside[1:])
            else:
                known[term] = self.true if term.op == UNDEFINED else self.any_of(inside)
        return known.get(root, self.false)

    def is_anything(self, value: Term) -> Term:
        """A condition under which a value is wholly undefined, so that any other will do."""
        if not value.flags & MAY_BE_UNDEFINED:
            return self.false
        self.spend(1)
        if value.op in (IF, CHOICE):
            return self._choose(value.args[0], *map(self.is_anything, value.args[1:]))
        if value.op in _KEEPING_ANY:
            return self.any_of(map(self.is_anything, value.args))
        return self.true if value.op == UNDEFINED else self.false

    def _choose(self, condition: Term, a: Term, b: Term) -> Term:
        if condition.op == CONSTANT or a is b:
            return b if condition is self.false else a
        if a is self.true and b is self.false:
            return condition
        if chosen := self._chosen.get((condition, a, b)):
            return chosen
        self.spend(1)
        test = max(_test(condition), _test(a), _test(b), key=by_age)
        arms = zip(
            self._arms(condition, test), self._arms(a, test), self._arms(b, test), strict=True
        )
        high, low = (self._choose(*arm) for arm in arms)
        chosen = self._chosen[condition, a, b] = self._node(test, high, low)
        return chosen

    def _arms(self, condition: Term, test: Term) -> tuple[Term, Term]:
        """What a condition becomes if its youngest test holds, and if it does not."""
        if condition is test:
            return self.true, self.false
        if condition.op == IF and condition.args[0] is test:
            return condition.args[1], condition.args[2]
        return condition, condition

    def _in_no_case(self, condition: Term, subject: Term) -> Term:
        """What a condition becomes if each comparison of a value with a constant fails."""
        test = _test(condition)
        if condition.op == CONSTANT or test.number < subject.number:
            return condition
        if (condition, subject) not in self._caseless:
            self.spend(1)
            high, low = (self._in_no_case(arm, subject) for arm in self._arms(condition, test))
            rest = low if _subject(test) is subject else self._node(test, high, low)
            self._caseless[condition, subject] = rest
        return self._caseless[condition, subject]

    def _node(self, test: Term, high: Term, low: Term) -> Term:
        if subject := _subject(test):  # where it equals one constant, it equals no other
            high = self._in_no_case(high, subject)
            if high is self._in_no_case(low, subject):
                return low
        if high is low:
            return low
        if high is self.true and low is self.false:
            return test
        return self.term(IF, BOOL, (test, high, low), bits=_holds_by_default(low))


def _test(condition: Term) -> Term:
    """The first test that a condition makes. The constants are older than any test."""
    return condition.args[0] if condition.op == IF else condition


def _subject(test: Term) -> Term | None:
    """The integer that a test compares with a constant, if it does."""
    if test.op != "eq":
        return None
    a, b = test.args
    return b if a.op == CONSTANT else a if b.op == CONSTANT else None


def _holds_by_default(condition: Term) -> bool:
    return condition.op in (IF, CONSTANT) and bool(condition.bits)
