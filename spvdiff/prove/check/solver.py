"""Asking z3 whether a condition can hold. Integers are bit-vectors, and the rest is unknown.

Its limit counts z3's own units of work and not seconds, so an answer is the same on any machine.
"""

import builtins
import os
import sys
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from spvdiff.base.graphs import postorder
from spvdiff.prove.check.conditions import Conditions
from spvdiff.prove.check.terms import (
    ALL,
    ANY,
    BOOL,
    CHOICE,
    CONSTANT,
    DISTINCT,
    EFFECT,
    FROZEN,
    IF,
    LOAD,
    MAY_BE_UNDEFINED,
    MEMORY,
    OPAQUE,
    PART,
    SUM,
    SYMBOL,
    Term,
    mask,
)
from spvdiff.prove.ir.operations import OPERATIONS

if TYPE_CHECKING:
    import z3

# With how many adders of their width z3 makes for each bit.
_COSTLY = {"mul": 1, "udiv": 3, "urem": 3, "sdiv": 3, "srem": 3}
_SHIFTS = ("shl", "lshr", "ashr")
_FUNCTIONS = {
    name: f"bv{name}"
    for name in (*_COSTLY, *_SHIFTS, "add", "sub", "and", "or", "xor", "ult", "slt")
}
_FUNCTIONS |= {"eq": "=", "select": "ite"}
_STRUCTURE = {IF: "ite", CHOICE: "ite", ALL: "and true", ANY: "or false", DISTINCT: "distinct"}
_QUESTIONS, _GUESSES = 2, 8  # one gets no more than such a part of the budget
_A_QUESTION, _A_TERM = 10_000, 30  # the work that is counted for asking
# Its own limit does not cover turning products and quotients into gates, so they are counted here.
_WORK_A_GATE = 80


class Answer(NamedTuple):
    is_possible: bool | None  # None if the work ran out
    # For inputs with which it holds, if the unknown functions play along: their bits and addresses.
    example: dict[Term, tuple[int, int]]


class Solver:
    """Asks z3 questions, with `budget` units of work for all of them together."""

    def __init__(self, terms: Conditions, budget: int) -> None:
        self.budget = self._whole_budget = budget
        self._terms = terms
        self._answers: dict[tuple[Term, bool], Answer] = {}
        self._context: z3.Context | None = None
        self._spent = 0

    def ask(self, condition: Term, *, is_guess: bool = False) -> Answer:
        """Ask whether a condition can hold.

        Products and quotients are unknown functions at first, which is much quicker. For a guess
        they stay so.
        """
        if (known := self._answers.get((condition, True))) and known.is_possible is False:
            return known
        if (condition, is_guess) not in self._answers:
            terms = postorder([condition], self._needed)
            limit = self._whole_budget // (_GUESSES if is_guess else _QUESTIONS)
            answer = self._solve(terms, limit, is_exact=False)
            gates = sum(
                _COSTLY[t.op] * (len(t.args) - 1) * t.width**2 for t in terms if _is_costly(t)
            )
            if answer.is_possible and not is_guess and 0 < gates <= limit // _WORK_A_GATE:
                exact = self._solve(terms, limit, is_exact=True)
                answer = exact._replace(example=exact.example or answer.example)
            self._answers[condition, is_guess] = answer
        return self._answers[condition, is_guess]

    def _needed(self, term: Term) -> Sequence[Term]:
        if _is_guarded(term):
            return (*term.args, self._when_opaque(term))
        return () if term.op == EFFECT else term.args

    def _when_opaque(self, term: Term) -> Term:
        """When an operation is on an undefined value. Then nothing is known of its result."""
        return self._terms.any_of(map(self._terms.rests_on_undefined, term.args))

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
        opaque = {term: self._when_opaque(term) for term in terms if _is_guarded(term)}
        solver.from_string(_Script(terms, opaque, is_exact=is_exact).text)
        self._terms.tick()
        outcome = solver.check()
        spent = solver.statistics().get_key_value("rlimit count")
        self.budget, self._spent = self.budget - (spent - self._spent), spent
        if outcome != z3.sat:
            return Answer(False if outcome == z3.unsat else None, {})
        model = solver.model()
        values = {d.name(): model[d] for d in model.decls() if d.name()[0] in "av"}
        numbers = {n: v.as_long() if z3.is_bv(v) else int(z3.is_true(v)) for n, v in values.items()}
        inputs = filter(_is_input, terms)
        return Answer(
            True,
            {t: (numbers.get(f"v{t.number}", 0), numbers.get(f"a{t.number}", 0)) for t in inputs},
        )


class _Script:
    """The question in SMT-LIB: whether the last of the terms can be true."""

    def __init__(self, terms: list[Term], opaque: dict[Term, Term], *, is_exact: bool) -> None:
        self._is_exact = is_exact
        self._opaque = opaque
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
        names = [*map(_name, term.args)]
        if term.op == CONSTANT:
            return (
                _number(term.bits, term.width)
                if term.width != BOOL
                else ("false", "true")[term.bits]
            )
        if term.op in _STRUCTURE:
            return f"({_STRUCTURE[term.op]} {' '.join(names)})"
        if term.op == FROZEN:
            return names[0]
        meaning = self._meaning(term, names) if _is_interpreted(term) else None
        if meaning and term not in self._opaque:
            return meaning
        unknown = self._unknown(term, [] if term.op == EFFECT else names)
        return f"(ite {_name(self._opaque[term])} {unknown} {meaning})" if meaning else unknown

    def _meaning(self, term: Term, names: list[str]) -> str | None:
        name, width = term.op, term.width
        if name == SUM:
            scaled = (
                _scaled(x, factor, width) for x, factor in zip(names, term.factors, strict=True)
            )
            return f"(bvadd {_number(term.bits, width)} {' '.join(scaled)})"
        if name == "unspecified":
            return f"(ite {names[0]} {self._unknown(term, names)} {names[1]})"
        if name in ("zext", "sext"):
            more, kind = width - term.args[0].width, "sign" if name == "sext" else "zero"
            function = f"{kind}_extend {more}" if more > 0 else f"extract {width - 1} 0"
            return f"((_ {function}) {names[0]})"
        if _is_costly(term) and not self._is_exact:
            return None
        if name in _SHIFTS:
            names = [names[0], f"(bvand {names[1]} {_number(width - 1, width)})"]
        is_logical = width == BOOL and name in ("and", "or", "xor")
        return f"({name if is_logical else _FUNCTIONS[name]} {' '.join(names)})"

    def _unknown(self, term: Term, names: list[str]) -> str:
        sorts = " ".join(map(_sort, term.args[: len(names)]))
        key = term if term.op == EFFECT else (term.head, sorts)
        if key not in self._functions:
            function = self._functions[key] = f"f{len(self._functions)}"
            self._declarations.append(f"(declare-fun {function} ({sorts}) {_sort(term)})")
        function = self._functions[key]
        if not names:
            return function
        applied = f"({function} {' '.join(names)})"
        if term.op in OPERATIONS and OPERATIONS[term.op].is_commutative:
            self._facts.append(f"(= {applied} ({function} {' '.join([*names[1:], names[0]])}))")
        return applied


def _is_interpreted(term: Term) -> bool:
    """Whether it is an operation whose meaning the solver is told."""
    return term.op in (SUM, "unspecified") or (
        term.data is None and (term.op in _FUNCTIONS or term.op in ("zext", "sext"))
    )


def _is_guarded(term: Term) -> bool:
    return bool(term.flags & MAY_BE_UNDEFINED) and _is_interpreted(term)


def _is_costly(term: Term) -> bool:
    return term.op in _COSTLY


def _is_input(term: Term) -> bool:
    if term.op == LOAD:
        return term.args[0].op == SYMBOL
    return term.op == PART and not term.args[0].args and term.width != MEMORY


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
    """Tell z3 where to find its library. It would look in the current folder first."""
    if package := find_spec("z3"):
        folders = [*(package.submodule_search_locations or ()), sys.prefix]
        vars(builtins)["Z3_LIB_DIRS"] = [os.path.join(folder, "lib") for folder in folders]
