"""The statements are a program that computes what the module does."""

import random

import pytest

from spvdiff.base.options import Options
from spvdiff.lift.diff import StatementDiff
from spvdiff.pipeline import compare, read
from spvdiff.read.inputs import Input
from spvdiff.spirv.grammar import load_grammar
from tests.lift.interpreter import Interpreter
from tests.programs import SIZE, random_program
from tests.support import compiled, needs

SSA = ("--ssa-rewrite", "--eliminate-dead-code-aggressive")
PAIRS = [((), SSA), ((), ("-O",)), (SSA, ("-O",))]


def lifted(old, new):
    """Each side's module and the statements of its functions, as a diff of the two has them."""
    sides = (read(Input("", data), Options()) for data in (old, new))
    diff = compare(*sides, Options()).parts[0].modules
    functions = StatementDiff(diff, load_grammar(), context=None).functions
    for side, module in enumerate((diff.old, diff.new)):
        found = {id_: [row[side] for row in rows if row[side]] for id_, rows in functions.items()}
        yield module, {id_: statements for id_, statements in found.items() if statements}


@needs("glslang", "spirv-opt")
@pytest.mark.parametrize("seed", range(18))
def test_the_trees_of_a_random_program_compute_what_its_source_does(seed):
    rng = random.Random(seed)
    program = random_program(rng)
    inputs = [[rng.randrange(8) for _ in range(SIZE)] for _ in range(12)]
    builds = (compiled(program.glsl, stage="comp", optimise=flags) for flags in PAIRS[seed % 3])
    for module, functions in lifted(*builds):
        for n, values in enumerate(inputs):
            buffer = list(values)
            interpreter = Interpreter(module, functions, buffer, reversed if n % 2 else list)
            interpreter.call(module.entry_points[0].function, [])
            assert buffer == program.run(values), values
