"""Every rewrite of terms, on random expressions, against what the evaluator computes."""

import itertools
import math
import random
from functools import reduce

import numpy as np
import pytest

from spvdiff.prove.check import rules
from spvdiff.prove.check.algebra import type_of
from spvdiff.prove.check.memories import Memories
from spvdiff.prove.check.reals import Reals
from spvdiff.prove.check.solver import Solver
from spvdiff.prove.check.terms import (
    ALL,
    CONSTANT,
    IF,
    LOAD,
    MEMORY,
    OPAQUE,
    STORE,
    SUM,
    SYMBOL,
    FloatSignature,
    visible_subterms,
    width_of,
)
from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import PLAIN
from spvdiff.prove.ir.types import BOOL, F32, I8, I16, I32
from spvdiff.prove.run.numbers import AsWritten, from_bits, to_bits, unsigned

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

BINARY = op.ADD, op.SUB, op.MUL, op.AND, op.OR, op.XOR, op.SHL, op.LSHR, op.ASHR
DIVISIONS = op.UDIV, op.UREM, op.SDIV, op.SREM
# Each as its operation, its result's type and its operands' types.
INTEGER_OPERATIONS = [
    *((operation, I8, [I8, I8]) for operation in (*BINARY, *DIVISIONS, op.AND, op.SREM)),
    *((operation, I16, [I16, I16]) for operation in (op.ADD, op.MUL)),
    *((each, a, [b]) for each in (op.ZEXT, op.SEXT) for a, b in ((I8, I16), (I16, I8))),
    *((operation, BOOL, [I8, I8]) for operation in (op.EQ, op.ULT, op.SLT)),
    *((operation, BOOL, [BOOL, BOOL]) for operation in (op.AND, op.OR, op.XOR)),
    *((op.SELECT, type_, [BOOL, type_, type_]) for type_ in (I8, I8, I8, BOOL)),
    (op.UNSPECIFIED, I8, [BOOL, I8]),
]
ARITHMETIC = [
    *((operation, F32, [F32, F32]) for operation in (op.FADD, op.FSUB, op.FMUL, op.FDIV)),
    *((operation, F32, [F32, F32]) for operation in (op.FMIN, op.FMAX, op.POW)),
    *((operation, F32, [F32]) for operation in (op.FNEG, op.FNEG, op.FABS, op.SQRT, op.RSQRT)),
    (op.FMA, F32, [F32] * 3),
    (op.SELECT, F32, [BOOL, F32, F32]),
    *((operation, BOOL, [F32, F32]) for operation in (op.FLT, op.FLE, op.FEQ, op.ORDERED)),
]
FLOAT_OPERATIONS = [
    *ARITHMETIC,
    (op.UNSPECIFIED, F32, [BOOL, F32]),
    (op.RELAX, F32, [F32]),
    (op.STOF, F32, [I32]),
    (op.AND, I32, [I32, I32]),
    (op.RELAX, I32, [I32]),
]
CONSTANTS = {
    I8: (0, 0, 1, 1, 2, 3, 4, 7, 8, 127, 128, 255),
    I16: (0, 200, 0xFF80),
    I32: (5, 1 << 20, 1 << 31),
    BOOL: (0, 1),
    F32: tuple(map(F32.bits, (1.0, 2.0, 0.1, 3.0, -0.5, 0.3))),
}
NUMBERS = AsWritten()


def expression(rng, operations, type_, depth):
    """A tree of few leaves, so that equal parts are common."""
    fitting = [operation for operation in operations if operation[1] is type_]
    if not depth or not fitting or rng.random() < 0.1:
        is_constant = rng.random() < 0.4
        return type_, rng.choice(CONSTANTS[type_]) if is_constant else rng.choice("xy")
    operation, _, types = rng.choice(fitting)
    parts = [expression(rng, operations, t, depth - 1) for t in types]
    if len(parts) > 1 and types[-1] is types[-2] and rng.random() < 0.15:
        parts[-1] = parts[-2]
    return type_, operation, *parts


def built(tree, terms):
    type_, head, *parts = tree
    if not parts:
        return (terms.symbol if isinstance(head, str) else terms.constant)(width_of(type_), head)
    types = tuple(part[0] for part in parts)
    signature = FloatSignature(type_, types, PLAIN) if F32 in (type_, types[0]) else None
    return terms.apply(head, width_of(type_), [built(part, terms) for part in parts], signature)


def computed(operation, result, types, operands):
    """By the evaluator. Operands and result are arrays of bits."""
    function = NUMBERS.function(operation, result, types[0], PLAIN)
    values = (
        from_bits(x.astype(unsigned(t.size)), t) for x, t in zip(operands, types, strict=True)
    )
    return to_bits(np.asarray(function(*values)), result).astype(np.uint64)


def evaluated(tree, inputs, is_open):
    """The bits of an expression for each input. Marks those for which it is not defined."""
    type_, head, *parts = tree
    if not parts:
        return inputs.get(head, inputs["x"] * 0 + np.uint64(head in inputs or head)) & type_.mask
    operands = [evaluated(part, inputs, is_open) for part in parts]
    if head in DIVISIONS:
        is_open |= operands[1] == 0
    bits = computed(head, type_, [part[0] for part in parts], operands)
    if head in (op.FMIN, op.FMAX):  # a driver may give either operand
        a, b = (from_bits(x.astype(np.uint32), F32) for x in operands)
        is_open |= ~((a < b) | (b < a) | (operands[0] == operands[1]))
    return bits


def meaning(root, inputs):
    """The bits of a term for each input, with no rewriting."""
    values = {}
    for term in visible_subterms([root]):
        args = [values[arg] for arg in term.args]
        values[term] = _meaning(term, args, inputs) & np.uint64(type_of(term.width).mask)
    return values[root]


def _meaning(term, args, inputs):
    if term.op in (CONSTANT, SYMBOL):
        return inputs[term.data[0]] if term.data else inputs["x"] * 0 + np.uint64(term.bits)
    if term.op == IF:
        return np.where(*args)
    if term.op == SUM:
        return sum(a * np.uint64(n) for a, n in zip(args, term.factors, strict=True)) + term.bits
    operation = op.OPERATIONS[term.op]
    result, types, _ = term.data or (type_of(term.width), [type_of(a.width) for a in term.args], 0)
    if len(args) > 2 and operation.is_commutative:
        return reduce(lambda a, b: computed(operation, result, types[:2], (a, b)), args)
    return computed(operation, result, types, args)


def drawn(rng, choices, count=24):
    return {name: np.array(rng.choices(choices, k=count), np.uint64) for name in "xy"}


@pytest.fixture
def unfired(monkeypatch):
    """The rules that have not rewritten anything yet, each with its table."""
    waiting = set()

    def watch(table, name, operation):
        rule = table[operation]
        waiting.add((name, operation))

        def watched(*arguments):
            if term := rule(*arguments):
                waiting.discard((name, operation))
            return term

        monkeypatch.setitem(table, operation, watched)

    for name, table in (("integer", rules.INTEGER_RULES), ("float", rules.FLOAT_RULES)):
        for operation in table:
            watch(table, name, operation)
    return waiting


def test_every_rule_keeps_all_bits_but_those_of_a_nan(unfired):
    rng, terms = random.Random(1), Memories(10**8)
    floats = 0.0, -0.0, 1.0, 1.5, -2.5, 0.1, 3e38, math.inf, -math.inf, math.nan
    kinds = [
        (INTEGER_OPERATIONS, (I8, I8, BOOL), 4, (*CONSTANTS[I8], 0x1234, 0xF00D, 77, 0x8081)),
        (FLOAT_OPERATIONS, (F32, F32, BOOL), 3, [*map(F32.bits, floats)]),
    ]
    for operations, types, depth, choices in kinds:
        for _ in range(2000):
            tree = expression(rng, operations, rng.choice(types), rng.randint(1, depth))
            inputs, is_open = drawn(rng, choices), np.zeros(24, bool)
            expected, found = evaluated(tree, inputs, is_open), meaning(built(tree, terms), inputs)
            are_nan = np.minimum(expected & 0x7FFFFFFF, found & 0x7FFFFFFF) > 0x7F800000
            assert ((found == expected) | is_open | are_nan).all(), tree
    assert not unfired


def test_the_solver_gives_a_term_the_value_that_the_evaluator_does():
    rng, terms, claims = random.Random(2), Memories(10**7), []
    solver, bits = Solver(terms, 10**9), {"x": 0xF9, "y": 3}
    inputs = {name: np.array([number], np.uint64) for name, number in bits.items()}
    while len(claims) < 300:
        tree, is_open = expression(rng, INTEGER_OPERATIONS[:-1], I8, 3), np.zeros(1, bool)
        expected = int(evaluated(tree, inputs, is_open)[0])
        if not is_open[0]:
            claims.append(terms.term("eq", 0, (built(tree, terms), terms.constant(8, expected))))
    given = [terms.equal(terms.symbol(w, name), n) for name, n in bits.items() for w in (0, 8, 16)]
    wrong = terms.negate(terms.term(ALL, 0, claims))
    assert solver.ask(terms.term(ALL, 0, given)).is_possible
    assert solver.ask(terms.term(ALL, 0, [*given, wrong])).is_possible is False


def test_a_guard_changes_no_value_where_it_holds():
    rng, terms = random.Random(3), Memories(10**7)
    tests = [terms.symbol(0, name) for name in "xyzw"]
    numbers = [terms.constant(8, n) for n in range(3)]
    columns = np.array([*itertools.product((0, 1), repeat=4)], np.uint64).T
    inputs = dict(zip("xyzw", columns, strict=True))

    def choice(leaves, depth):
        """A term, and its value for each input."""
        if not depth:
            leaf = rng.choice(leaves)
            return leaf, meaning(leaf, inputs)
        test, holds = choice([*tests, *map(terms.negate, tests)], rng.randrange(depth))
        (a, first), (b, second) = choice(leaves, depth - 1), choice(leaves, rng.randrange(depth))
        return terms.select(test, a, b), np.where(holds, first, second)

    for _ in range(200):
        guard, holds = choice([*tests, terms.false], 2)
        term, values = choice(rng.choice((tests, numbers)), 3)
        assert (meaning(term, inputs) == values).all()
        assert (meaning(terms.under(guard, term), inputs) == values)[holds == 1].all()


def test_an_undefined_operand_is_never_cancelled():
    terms = Memories(10**5)
    undefined = terms.undefined(8)
    for operation, result, types in INTEGER_OPERATIONS:
        others = undefined, terms.constant(8, 0), terms.constant(8, 255)
        for other in others if types == [I8, I8] else ():
            term = terms.apply(operation, width_of(result), (undefined, other))
            assert terms.rests_on_undefined(term) is terms.true, operation


def test_loads_give_what_bytes_hold():
    rng, terms, folded = random.Random(5), Memories(10**7), 0
    index, test = terms.symbol(OPAQUE, "x"), terms.symbol(0, "y")

    def place():
        stride, offset = rng.choice((0, 0, 2, 2, 1)), rng.randrange(4) * rng.choice((2, 2, 2, 1))
        return terms.scale(index, stride, offset), rng.choice((16, 16, 16, 8))

    def number(term):
        if term.op == IF and term.width:
            return number(term.args[2 - number(term.args[0])])
        if term.op == LOAD:
            return read(content(term.args[0]), term.args[1], term.width)
        return int(meaning(term, inputs)[0])

    def read(data, address, width):
        return int.from_bytes(data[number(address) :][: width // 8], "little")

    def write(data, address, value):
        start, size = number(address), value.width // 8
        return data[:start] + value.bits.to_bytes(size, "little") + data[start + size :]

    def content(memory):
        if memory.op == IF:
            return content(memory.args[2 - number(memory.args[0])])
        if memory.op == STORE:
            return write(content(memory.args[0]), *memory.args[1:])
        return bytes(range(16))

    for _ in range(400):
        inputs = {n: np.array([rng.randrange(k)], np.uint64) for n, k in (("x", 3), ("y", 2))}
        memory = terms.symbol(MEMORY, "memory")
        data = content(memory)
        for _ in range(rng.randint(1, 6)):
            (address, width), is_guarded = place(), rng.random() < 0.3
            value = terms.constant(width, rng.getrandbits(16))
            after = terms.store(memory, address, value)
            memory = terms.select(test, after, memory) if is_guarded else after
            data = write(data, address, value) if number(test) or not is_guarded else data
        address, width = place()
        found = terms.load(memory, address, width)
        assert number(found) == read(data, address, width)
        folded += found.op != LOAD
    assert folded > 100


def test_floats_that_are_equal_as_real_numbers_differ_only_by_rounding():
    rng, terms = random.Random(6), Memories(10**8)
    reals = Reals(terms, [terms.constant(32, bits) for bits in CONSTANTS[F32]])
    inputs = drawn(rng, [F32.bits(rng.uniform(-9, 9)) for _ in range(99)])
    first, rebuilt, merged = {}, {}, 0
    for _ in range(4000):
        tree = expression(rng, ARITHMETIC, F32, rng.randint(1, 2))
        term = built(tree, terms)
        for part in visible_subterms([term], rebuilt):
            made = terms.rebuilt(part, [rebuilt[arg] for arg in part.args])
            rebuilt[part] = reals.rebuild(part, made)
        other, other_term = first.setdefault(rebuilt[term], (tree, term))
        if other_term is not term:
            merged, is_open = merged + 1, np.zeros(24, bool)
            bits = (evaluated(each, inputs, is_open).astype(np.uint32) for each in (tree, other))
            a, b = (from_bits(each, F32) for each in bits)
            is_open |= ~np.isfinite(a) | ~np.isfinite(b)
            assert (np.isclose(a, b, rtol=1e-4, atol=1e-4) | is_open).all(), (tree, other)
    assert merged > 300


def test_cases_of_one_value_exclude_each_other():
    rng, terms = random.Random(7), Memories(10**7)
    x, y = terms.symbol(8, "x"), terms.symbol(8, "y")
    tests = [terms.equal(value, n) for n in range(3) for value in (x, y)]
    assert terms.both(tests[0], tests[2]) is terms.false
    assert terms.both(terms.negate(tests[0]), tests[2]) is tests[2]
    columns = np.array([*itertools.product(range(4), repeat=2)], np.uint64).T
    inputs = dict(zip("xy", columns, strict=True))
    made = [(test, meaning(test, inputs)) for test in (*tests, terms.true, terms.false)]
    for _ in range(500):
        (test, holds), (a, first), (b, second) = rng.choices(made, k=3)
        made.append((terms.select(test, a, b), np.where(holds, first, second)))
        term, values = made[-1]
        assert (meaning(term, inputs) == values).all()
        assert (meaning(terms.restrict(term, test), inputs) == values)[holds == 1].all()
