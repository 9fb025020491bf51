"""Every rewrite of terms, on random expressions, against what the evaluator computes."""

import itertools
import math
import random
from functools import reduce

import pytest

from spvdiff.prove.floats import SINGLE, Floats
from spvdiff.prove.glsl_std import GLSL_STD
from spvdiff.prove.integers import Integers
from spvdiff.prove.layouts import Booleans, Repeated
from spvdiff.prove.memory import Memory
from spvdiff.prove.operations import CORE, Site
from spvdiff.prove.outcomes import disagree
from spvdiff.prove.symbolic import algebra
from spvdiff.prove.symbolic.algebra import DOT, EQUAL, TABLE, Signature, scalar_of
from spvdiff.prove.symbolic.memories import Memories
from spvdiff.prove.symbolic.operations import Operations
from spvdiff.prove.symbolic.reals import Reals
from spvdiff.prove.symbolic.solver import Solver
from spvdiff.prove.symbolic.terms import (
    ALL,
    BOOL,
    CONSTANT,
    IF,
    LOAD,
    MEMORY,
    OPAQUE,
    STORE,
    SUM,
    SYMBOL,
    UNDEFINED,
    mask,
    visible_subterms,
)
from spvdiff.prove.values import Doubt, Float, Unknown

ENTRIES = CORE | GLSL_STD
BYTE, WORD, TRUTH = Integers(8, False), Integers(16, False), Booleans()
EXACT = Floats(SINGLE.form, keeps_specials=True)
BINARY = [
    *("OpIAdd", "OpISub", "OpIMul", "OpUDiv", "OpSDiv", "OpUMod"),
    *(algebra.AND, algebra.OR, algebra.XOR),
    *algebra.SHIFTS,
    *("SMin", "SMax", "UMin", "UMax"),
]
ORDERS = "LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual"
# Each as its name, its result's type and its operands' types.
INTEGER_OPERATIONS = [
    *((name, BYTE, [BYTE, BYTE]) for name in BINARY),
    *((name, BYTE, [BYTE]) for name in ("OpNot", "OpSNegate", "SAbs")),
    *((name, BYTE, [BYTE] * 3) for name in ("UClamp", "SClamp")),
    *(
        (name, a, [b])
        for name in ("OpUConvert", "OpSConvert")
        for a, b in ((BYTE, WORD), (WORD, BYTE))
    ),
    *((f"Op{kind}{order}", TRUTH, [BYTE, BYTE]) for kind in "US" for order in ORDERS),
    *((name, TRUTH, [BYTE, BYTE]) for name in ("OpIEqual", "OpINotEqual") * 3),
    *((f"OpLogical{name}", TRUTH, [TRUTH, TRUTH]) for name in ("And", "Or", "Equal", "NotEqual")),
    ("OpLogicalNot", TRUTH, [TRUTH]),
    *(("OpSelect", type_, [TRUTH, type_, type_]) for type_ in (BYTE, BYTE, BYTE, TRUTH)),
]
FLOAT_OPERATIONS = [
    *((name, EXACT, [EXACT, EXACT]) for name in ("OpFAdd", "OpFSub", "OpFMul", "OpFDiv")),
    *((name, EXACT, [EXACT] * 3) for name in ("Fma", "FMix")),
    *(("OpFNegate", EXACT, [EXACT]),) * 2,
    ("OpSelect", EXACT, [TRUTH, EXACT, EXACT]),
    *(
        (f"OpF{kind}{order}", TRUTH, [EXACT, EXACT])
        for kind in ("Ord", "Unord")
        for order in (*ORDERS, "Equal", "NotEqual")
    ),
]
WIDTHS = {BYTE: 8, WORD: 16, TRUTH: BOOL, EXACT: 32}
CONSTANTS = {
    BYTE: (0, 0, 1, 1, 2, 3, 4, 7, 8, 127, 128, 255),
    WORD: (0, 200, 0xFF80),
    TRUTH: (0, 1),
    EXACT: tuple(map(EXACT.bits, (1.0, 2.0, 0.1, 3.0, -0.5, 0.3))),
}


def expression(rng, operations, type_, depth):
    """A tree of few leaves, so that equal parts are common."""
    fitting = [operation for operation in operations if operation[1] is type_]
    if not depth or not fitting or rng.random() < 0.1:
        is_constant = rng.random() < 0.4
        return type_, rng.choice(CONSTANTS[type_]) if is_constant else rng.choice("xy")
    name, _, types = rng.choice(fitting)
    parts = [expression(rng, operations, t, depth - 1) for t in types]
    if len(parts) > 1 and types[-1] is types[-2] and rng.random() < 0.15:
        parts[-1] = parts[-2]
    return type_, name, *parts


def built(tree, operations, terms):
    type_, name, *parts = tree
    if not parts:
        is_symbol = isinstance(name, str)
        return (
            terms.symbol(WIDTHS[type_], name) if is_symbol else terms.constant(WIDTHS[type_], name)
        )
    function = operations.compile(name, Site(type_, [part[0] for part in parts]), "")
    return function(*(built(part, operations, terms) for part in parts))


def decoded(type_, bits):
    if type_ is EXACT:
        return EXACT.exact(EXACT.number(bits))
    return type_.decode(bits & mask(WIDTHS[type_]))


def evaluated(tree, inputs, met):
    """By the evaluator. All values on the way are added to `met`."""
    type_, name, *parts = tree
    if not parts:
        return decoded(type_, inputs.get(name, name))
    function = ENTRIES[name](Site(type_, [part[0] for part in parts]))
    met.append(function(*(evaluated(part, inputs, met) for part in parts)))
    return met[-1]


def meaning(root, inputs):
    """The bits of a term, with no rewriting. None if it rests on an undefined value."""
    values = {}
    for term in visible_subterms([root]):
        values[term] = _meaning(term, [values[arg] for arg in term.args], inputs)
    return values[root]


def _meaning(term, args, inputs):
    bits = mask(term.width)
    if term.op in (CONSTANT, SYMBOL):
        return (term.data if term.op == CONSTANT else inputs[term.data[0]]) & bits
    if term.op == IF and (args[0] is not None or args[1] == args[2]):
        return args[1 if args[0] else 2]
    if term.op == UNDEFINED or None in args:
        return None
    if term.op == SUM:
        return term.data[0] + sum(a * n for a, n in zip(args, term.data[1], strict=True)) & bits
    signature = term.data or Signature(term.width, term.args[0].width)
    result, operand = (EXACT if t == EXACT.form else scalar_of(t) for t in signature[:2])
    if operand is EXACT:
        args = [decoded(EXACT, arg) for arg in args]
    if term.op in ("OpLogicalAnd", "OpLogicalOr"):
        return int((all if term.op == "OpLogicalAnd" else any)(args))
    if term.op in algebra.COMMUTATIVE:
        found = reduce(lambda a, b: TABLE[term.op](result, operand, a, b), args)
    else:
        found = TABLE[term.op](result, operand, *args)
    if type(found) is Float:
        return EXACT.bits(found.value)
    return None if type(found) is Unknown else int(found)


def integer_inputs(rng):
    return {name: rng.choice((*CONSTANTS[BYTE], rng.getrandbits(16))) for name in "xy"}


def test_integers_and_conditions_keep_their_values_and_their_hazards(monkeypatch):
    fired = set()
    for op, rule in algebra._RULES.items():
        monkeypatch.setitem(
            algebra._RULES, op, lambda *a, rule=rule: (r := rule(*a)) and (fired.add(a[1]) or r)
        )
    rng, compared = random.Random(1), 0
    for _ in range(1500):
        terms = Memories(10**6)
        operations = Operations(terms)
        tree = expression(
            rng, INTEGER_OPERATIONS, rng.choice((BYTE, BYTE, TRUTH)), rng.randint(1, 4)
        )
        term = built(tree, operations, terms)
        for _ in range(6):
            inputs, met = integer_inputs(rng), []
            expected = evaluated(tree, inputs, met)
            doubts = {value.doubt for value in met if type(value) is Unknown}
            if Doubt.UNDEFINED not in doubts:
                real = [
                    h
                    for h in operations.hazards
                    if not any(t.op == SYMBOL and len(t.data[0]) > 1 for t in visible_subterms([h]))
                ]
                assert any(meaning(hazard, inputs) for hazard in real) == bool(doubts), tree
            if not doubts:
                assert meaning(term, inputs) == expected, (tree, inputs)
                compared += 1
            elif doubts == {Doubt.UNDEFINED} and type(expected) is Unknown and term.width != BOOL:
                # It may drop an undefined operand only where that cannot matter.
                assert (
                    meaning(terms.when_open(term), inputs) != 0 or meaning(term, inputs) is not None
                )
    assert fired == set(algebra._RULES)
    assert compared > 5000


def test_the_solver_gives_a_term_the_value_that_the_evaluator_does():
    rng, terms, solver = random.Random(2), Memories(10**7), Solver(10**9)
    operations, inputs, claims = Operations(terms), {"x": 0xF9, "y": 3}, []
    while len(claims) < 300:
        tree, met = expression(rng, INTEGER_OPERATIONS, BYTE, 3), []
        expected = evaluated(tree, inputs, met)
        if met and not any(type(value) is Unknown for value in met):
            term = built(tree, operations, terms)
            if not any(t.op.startswith("OpLogical") for t in visible_subterms([term])):
                claims.append(terms.term(EQUAL, BOOL, (term, terms.constant(8, expected))))
    given = [
        terms.term(EQUAL, BOOL, (terms.symbol(width, name), terms.constant(width, bits)))
        for name, bits in inputs.items()
        for width in (BOOL, 8, 16)
    ]
    wrong = terms.negate(terms.term(ALL, BOOL, claims))
    assert solver.ask(terms.term(ALL, BOOL, given)).is_possible
    assert solver.ask(terms.term(ALL, BOOL, [*given, wrong])).is_possible is False


def test_a_guard_changes_no_value_where_it_holds():
    rng, terms = random.Random(3), Memories(10**7)
    tests = [terms.symbol(BOOL, name) for name in "abcd"]
    numbers = [terms.constant(8, n) for n in range(3)]

    def choice(leaves, depth):
        """A term, and a function that gives its value."""
        if not depth:
            leaf = rng.choice(leaves)
            return leaf, lambda inputs: meaning(leaf, inputs)
        parts = (
            choice([*tests, *map(terms.negate, tests)], rng.randrange(depth)),
            choice(leaves, depth - 1),
            choice(leaves, rng.randrange(depth)),
        )
        (test, holds), (a, first), (b, second) = parts
        return terms.select(test, a, b), lambda inputs: (first if holds(inputs) else second)(inputs)

    for _ in range(200):
        guard, holds = choice([*tests, terms.false], 2)
        term, value = choice(rng.choice((tests, numbers)), 3)
        simple = terms.under(guard, term)
        for bits in itertools.product((0, 1), repeat=4):
            inputs = dict(zip("abcd", bits, strict=True))
            assert meaning(term, inputs) == value(inputs)
            assert not holds(inputs) or meaning(simple, inputs) == value(inputs)


def test_an_undefined_operand_is_never_cancelled():
    terms = Memories(10**5)
    operations, undefined = Operations(terms), terms.undefined(8)
    for name, result, types in INTEGER_OPERATIONS:
        if types == [BYTE, BYTE] and name not in ("SMin", "SMax", "UMin", "UMax"):
            function = operations.compile(name, Site(result, types), "")
            for other in (undefined, terms.constant(8, 0), terms.constant(8, 255)):
                assert terms.when_open(function(undefined, other)) is terms.true, name


def test_exact_rewrites_of_floats_keep_all_bits_but_those_of_a_nan():
    rng, terms = random.Random(4), Memories(10**7)
    numbers = 0.0, -0.0, 1.0, 1.5, -2.5, 0.1, 3e38, math.inf, -math.inf, math.nan
    compared = 0
    for _ in range(1500):
        tree = expression(rng, FLOAT_OPERATIONS, rng.choice((EXACT, TRUTH)), rng.randint(1, 2))
        term = built(tree, Operations(terms), terms)
        inputs = {name: EXACT.bits(rng.choice(numbers)) for name in "xy"}
        expected = evaluated(tree, inputs, met := [])
        found = meaning(term, inputs)
        if not any(type(value) is Unknown for value in met) and found is not None:
            is_nan = type(expected) is Float and math.isnan(expected.value)
            wanted = EXACT.bits(expected.value) if type(expected) is Float else expected
            assert math.isnan(EXACT.number(found)) if is_nan else found == wanted, (tree, inputs)
            compared += 1
    assert compared > 1000


@pytest.mark.parametrize(
    ("name", "shapes", "result"),
    [
        (DOT, [(3,), (3,)], ()),
        ("OpMatrixTimesVector", [(2, 3), (2,)], (3,)),
        ("OpVectorTimesMatrix", [(3,), (2, 3)], (2,)),
        ("OpMatrixTimesMatrix", [(2, 3), (4, 2)], (4, 3)),
        ("OpOuterProduct", [(3,), (2,)], (2, 3)),
        ("OpMatrixTimesScalar", [(2, 3), ()], (2, 3)),
    ],
)
def test_products_of_matrices_are_the_same_sums(name, shapes, result):
    terms, numbers = Memories(10**6), itertools.count(2)

    def layout(shape):
        return Repeated(layout(shape[1:]), shape[0], 0) if shape else EXACT

    def filled(shape):
        return tuple(filled(shape[1:]) for _ in range(shape[0])) if shape else float(next(numbers))

    def each(f, value):
        return tuple(each(f, part) for part in value) if type(value) is tuple else f(value)

    def total(term):
        parts = [arg.data[0] for arg in term.args]
        return sum(
            a * b for a, b in zip(parts[: len(parts) // 2], parts[len(parts) // 2 :], strict=True)
        )

    site, operands = Site(layout(result), [*map(layout, shapes)]), tuple(map(filled, shapes))
    found = Operations(terms).compile(name, site, "")(
        *each(lambda x: terms.symbol(32, x), operands)
    )
    assert each(total, found) == each(lambda x: x.value, CORE[name](site)(*each(Float, operands)))


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (Repeated(BYTE, 4, 1), Repeated(WORD, 2, 2)),
        (Repeated(WORD, 2, 2), Repeated(BYTE, 4, 1)),
        (WORD, Repeated(BYTE, 2, 1)),
    ],
)
def test_a_bitcast_regroups_bits_as_the_evaluator_does(source, target):
    terms, site = Memories(10**5), Site(target, [source])
    inputs = {n: 0x91A7 * (n + 1) & source.scalar.mask for n in range(source.scalars)}
    symbols = tuple(terms.symbol(source.scalar.width, n) for n in inputs)
    found = Operations(terms).compile("OpBitcast", site, "")(
        symbols if source.count else symbols[0]
    )
    expected = CORE["OpBitcast"](site)(tuple(inputs.values()) if source.count else inputs[0])
    assert tuple(meaning(term, inputs) for term in found) == expected


def test_loads_give_what_the_evaluators_memory_holds():
    rng, terms, folded = random.Random(5), Memories(10**7), 0
    index, test = terms.symbol(OPAQUE, "i"), terms.symbol(BOOL, "t")

    def place():
        scalar = rng.choice((WORD, WORD, WORD, BYTE))
        return scalar, rng.choice((0, 0, 2, 2, 1)), rng.randrange(4) * rng.choice((2, 2, 2, 1))

    def content(memory, inputs):
        if memory.op == IF:
            return content(memory.args[2 - meaning(memory.args[0], inputs)], inputs)
        if memory.op != STORE:
            return Memory(
                lambda offset, scalar: scalar.decode(
                    0x0101 * offset + 0x0100 * (scalar is not BYTE and scalar.size > 1)
                )
            )
        found = content(memory.args[0], inputs)
        found.write(
            meaning(memory.args[1], inputs), scalar_of(memory.args[2].width), memory.args[2].data
        )
        return found

    def loaded(term, inputs):
        if term.op == IF:
            return loaded(term.args[2 - meaning(term.args[0], inputs)], inputs)
        if term.op != LOAD:
            return term.data
        return content(term.args[0], inputs).read(
            meaning(term.args[1], inputs), scalar_of(term.width)
        )

    for _ in range(400):
        inputs = {"i": rng.randrange(3), "t": rng.randrange(2)}
        memory = terms.symbol(MEMORY, "memory")
        real = content(memory, inputs)
        for _ in range(rng.randint(1, 6)):
            (scalar, stride, offset), bits, is_guarded = (
                place(),
                rng.getrandbits(8),
                rng.random() < 0.3,
            )
            after = terms.store(
                memory, terms.scale(index, stride, offset), terms.constant(scalar.width, bits)
            )
            memory = terms.select(test, after, memory) if is_guarded else after
            if inputs["t"] or not is_guarded:
                real.write(inputs["i"] * stride + offset, scalar, bits)
        scalar, stride, offset = place()
        found = terms.load(memory, terms.scale(index, stride, offset), scalar.width)
        assert loaded(found, inputs) == real.read(inputs["i"] * stride + offset, scalar)
        folded += found.op != LOAD
    assert folded > 100


def test_floats_that_are_equal_as_real_numbers_differ_only_by_rounding():
    rng, terms = random.Random(6), Memories(10**8)
    reals = Reals(terms, [terms.constant(32, bits) for bits in CONSTANTS[EXACT]])
    first, rebuilt, merged = {}, {}, 0
    for _ in range(2500):
        tree = expression(rng, FLOAT_OPERATIONS, EXACT, rng.randint(1, 2))
        term = built(tree, Operations(terms), terms)
        for part in visible_subterms([term], rebuilt):
            rebuilt[part] = reals.rebuild(part, [rebuilt[arg] for arg in part.args])
        other, other_term = first.setdefault(rebuilt[term], (tree, term))
        if other_term is not term:
            merged += 1
            for _ in range(3):
                inputs = {name: EXACT.bits(rng.uniform(-9, 9)) for name in "xy"}
                a, b = (evaluated(each, inputs, []) for each in (tree, other))
                assert disagree(a, b, EXACT) is not True, (tree, other)
    assert merged > 300
