"""Asking z3 whether a condition can hold. Integers are bit-vectors, and the rest is unknown.

Its limit counts z3's own units of work and not seconds, so an answer is the same on any machine.
"""

import builtins
import os
import sys
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from spvdiff.prove.inputs import Slot
from spvdiff.prove.machine import SPECIALIZATION
from spvdiff.prove.symbolic.algebra import (
    AND,
    BELOW,
    COMMUTATIVE,
    DOT,
    EQUAL,
    INTERPRETED,
    LESS,
    OR,
    PRODUCT,
    SHIFTS,
    XOR,
)
from spvdiff.prove.symbolic.terms import (
    ALL,
    ANY,
    BOOL,
    CONSTANT,
    IF,
    LOAD,
    MEMORY,
    OPAQUE,
    POINT,
    SUM,
    SYMBOL,
    Term,
    mask,
    visible_subterms,
)
from spvdiff.prove.values import Doubt, Stop

if TYPE_CHECKING:
    import z3

_COSTLY = {PRODUCT: "bvmul", "OpUDiv": "bvudiv", "OpSDiv": "bvsdiv", "OpUMod": "bvurem"}
_NAMES = {AND: "bvand", OR: "bvor", XOR: "bvxor", EQUAL: "=", BELOW: "bvult", LESS: "bvslt"}
_NAMES |= {IF: "ite", ALL: "and true", ANY: "or false", **_COSTLY}
_NAMES |= zip(SHIFTS, ("bvshl", "bvlshr", "bvashr"), strict=True)
_QUESTIONS, _GUESSES = 2, 8  # one gets no more than such a part of the budget
_A_QUESTION, _A_TERM = 10_000, 30  # the work that is counted for asking


class Answer(NamedTuple):
    is_possible: bool | None  # None if the work ran out
    example: dict[Slot, int]  # inputs with which it holds, if the unknown functions play along


class Solver:
    """Asks z3 questions, with `budget` units of work for all of them together."""

    def __init__(self, budget: int) -> None:
        self.budget = self._whole_budget = budget
        self._answers: dict[tuple[Term, bool], Answer] = {}
        self._context: z3.Context | None = None
        self._spent = 0

    def ask(self, condition: Term, *, is_guess: bool = False) -> Answer:
        """Ask whether a condition can hold.

        Products and quotients are unknown functions at first, which is much quicker. For a guess
        they stay so.
        """
        if (condition, is_guess) not in self._answers:
            terms = visible_subterms([condition])
            limit = self._whole_budget // (_GUESSES if is_guess else _QUESTIONS)
            answer = self._solve(terms, limit, is_exact=False)
            if answer.is_possible and not is_guess and any(map(_is_costly, terms)):
                exact = self._solve(terms, limit, is_exact=True)
                answer = exact._replace(example=exact.example or answer.example)
            self._answers[condition, is_guess] = answer
        return self._answers[condition, is_guess]

    def _solve(self, terms: list[Term], limit: int, *, is_exact: bool) -> Answer:
        self.budget -= _A_QUESTION + _A_TERM * len(terms)
        if self.budget <= 0:
            return Answer(None, {})
        _ignore_z3_in_current_folder()
        import z3

        self._context = self._context or z3.Context()
        solver = z3.SolverFor("QF_UFBV", ctx=self._context)
        # z3 would swallow Ctrl-C. Left to Python, it takes effect as soon as z3 returns.
        solver.set(rlimit=max(min(self.budget, limit), 1), ctrl_c=False)
        try:
            solver.from_string(_Script(terms, is_exact=is_exact).text)
        except z3.Z3Exception as error:  # the operands of an instruction do not fit it
            raise Stop(Doubt.INVALID) from error
        found = solver.check()
        spent = solver.statistics().get_key_value("rlimit count")
        self.budget, self._spent = self.budget - (spent - self._spent), spent
        if found != z3.sat:
            return Answer(False if found == z3.unsat else None, {})
        model = solver.model()
        values = {d.name(): model[d] for d in model.decls() if d.name()[0] in "av"}
        numbers = {n: v.as_long() if z3.is_bv(v) else z3.is_true(v) for n, v in values.items()}
        return Answer(
            True, {_slot(t, numbers): numbers.get(f"v{t.number}", 0) for t in terms if _is_input(t)}
        )


class _Script:
    """The question in SMT-LIB: whether the last of the terms can be true."""

    def __init__(self, terms: list[Term], *, is_exact: bool) -> None:
        self._is_exact = is_exact
        self._functions: dict[object, str] = {}
        self._declarations: list[str] = []
        self._facts = [_name(terms[-1])]
        bindings = [f"(let (({_name(term)} {self._expression(term)}))" for term in terms]
        for term in filter(_is_input, terms):
            for letter, part in zip("va", (term, *term.args[1:]), strict=False):
                self._declarations.append(f"(declare-const {letter}{term.number} {_sort(part)})")
                self._facts.append(f"(= {letter}{term.number} {_name(part)})")
        body = ["(assert", *bindings, "(and true", *self._facts, ")" * (len(terms) + 2)]
        self.text = "\n".join([*self._declarations, *body])

    def _expression(self, term: Term) -> str:
        op, width, names = term.op, term.width, [*map(_name, term.args)]
        if op == CONSTANT:
            return _number(term.data, width) if width != BOOL else ("false", "true")[term.data]
        if op == SUM:
            scaled = map(_scaled, names, term.data[1], [width] * len(names))
            return f"(bvadd {_number(term.data[0], width)} {' '.join(scaled)})"
        if op in (IF, ALL, ANY) or (op in INTERPRETED and term.data is None):
            if op in _NAMES and (self._is_exact or not _is_costly(term)):
                return f"({_NAMES[op]} {' '.join(names)})"
            if op not in _NAMES:
                more, kind = width - term.args[0].width, "sign" if op == "OpSConvert" else "zero"
                resize = f"{kind}_extend {more}" if more > 0 else f"extract {width - 1} 0"
                return f"((_ {resize}) {names[0]})"
        return self._unknown(term, [] if op == POINT else names)

    def _unknown(self, term: Term, names: list[str]) -> str:
        sorts = " ".join(map(_sort, term.args[: len(names)]))
        key = term if term.op == POINT else (term.op, term.data, term.width, sorts)
        if key not in self._functions:
            function = self._functions[key] = f"f{len(self._functions)}"
            self._declarations.append(f"(declare-fun {function} ({sorts}) {_sort(term)})")
        function = self._functions[key]
        if not names:
            return function
        if term.op in COMMUTATIVE or term.op == DOT:
            half = len(names) // 2
            traded = " ".join(names[half:] + names[:half])
            self._facts.append(f"(= {_name(term)} ({function} {traded}))")
        return f"({function} {' '.join(names)})"


def _is_costly(term: Term) -> bool:
    return term.op in _COSTLY and term.data is None


def _is_input(term: Term) -> bool:
    if term.op == LOAD:
        return term.args[0].op == SYMBOL
    return term.op == SYMBOL and term.data[0] == SPECIALIZATION


def _slot(term: Term, numbers: dict[str, int]) -> Slot:
    size = term.width // 8 or 4
    if term.op == SYMBOL:
        return Slot(term.data[:2], 0, size)
    return Slot(term.args[0].data, numbers.get(f"a{term.number}", 0), size)


def _name(term: Term) -> str:
    return f"t{term.number}"


def _sort(term: Term) -> str:
    return (
        "Bool"
        if term.width == BOOL
        else f"(_ BitVec {OPAQUE if term.width == MEMORY else term.width})"
    )


def _number(bits: int, width: int) -> str:
    return f"(_ bv{bits} {width})"


def _scaled(name: str, factor: int, width: int) -> str:
    if factor == mask(width):
        return f"(bvneg {name})"
    return name if factor == 1 else f"(bvmul {_number(factor, width)} {name})"


@cache
def _ignore_z3_in_current_folder() -> None:
    """Tells z3 where to find its library. It would look in the current folder first."""
    if package := find_spec("z3"):
        folders = [*(package.submodule_search_locations or ()), sys.prefix]
        vars(builtins)["Z3_LIB_DIRS"] = [os.path.join(folder, "lib") for folder in folders]
