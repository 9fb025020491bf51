"""What must hold of the statements of any two modules, valid or not."""

import random
import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from spvdiff import Verdict
from tests.lift.support import edits, lines_of, statement_diff
from tests.scrambling import mutate, opcode, parse, random_module, scramble, spell, without_names
from tests.support import SHADERS, diff_text

SHADER = parse((SHADERS / "lit.spvasm").read_text())
MODULES = {
    "shader": lambda rng: SHADER,
    "stripped": lambda rng: without_names(SHADER),
    "random": random_module,
}
SLIPS = {
    "OpFAdd": "OpFSub",
    "OpFMul": "OpFDiv",
    "OpIAdd": "OpFAdd",
    "OpSLessThan": "OpULessThan",
    "OpFOrdGreaterThan": "OpFUnordGreaterThan",
    "OpAccessChain": "OpInBoundsAccessChain",
    "OpReturn": "OpKill",
}
seeds = st.integers(0, 2**32)
each_kind = pytest.mark.parametrize("make", MODULES.values(), ids=MODULES)


def slip(module, rng):
    """One small mistake in the code."""
    module = [list(line) for line in module]
    first = next(n for n, line in enumerate(module) if opcode(line) == "OpFunction")
    line = rng.choice(module[first:])
    name = opcode(line)
    if name in SLIPS and rng.random() < 0.7:
        line[line.index(name)] = SLIPS[name]
    elif name in ("OpLoad", "OpStore"):
        line.append("Volatile")
    elif name in ("OpLoopMerge", "OpSelectionMerge"):
        line[-1] = "Unroll" if name == "OpLoopMerge" else "Flatten"
    elif name in ("OpFSub", "OpFDiv", "OpFMul", "OpISub", "OpBranchConditional", "OpVectorShuffle"):
        constants = {other[0]: other[2:] for other in module if opcode(other) == "OpConstant"}
        left, right = (constants.get(operand, operand) for operand in line[-2:])
        if left != right:  # to swap two constants of one value is no mistake
            line[-2:] = line[:-3:-1]
    elif line[1:2] == ["="] and name not in ("OpFunction", "OpLabel"):
        at = next(n for n, other in enumerate(module) if opcode(other).startswith("OpType"))
        module.insert(at, ["OpDecorate", line[0], "RelaxedPrecision"])
    return module


def changed_rows(diff):
    lines = iter([line for hunk in diff.hunks for line in hunk.lines if line.mark != " "])
    return [[line, next(lines)] if line.paired else [line] for line in lines]


def place(line):
    return line.mark, line.old_number, line.new_number


@each_kind
@given(seeds)
def test_a_scrambled_copy_has_no_statements(make, seed):
    rng = random.Random(seed)
    module = make(rng)
    old, new = (spell(scramble(module, rng)) for _ in range(2))
    assert statement_diff(old, new).statements == ()


@each_kind
@given(seeds)
def test_a_slip_shows_even_beside_another_edit(make, seed):
    rng = random.Random(seed)
    old = make(rng)
    edited = slip(old, rng)
    slipped = slip(edited, rng)
    assume(diff_text(spell(edited), spell(slipped)).verdict >= Verdict.CODE)
    assert edits(spell(old), spell(slipped)) != edits(spell(old), spell(edited))


@each_kind
@given(seeds)
def test_every_changed_instruction_is_shown_or_counted(make, seed):
    rng = random.Random(seed)
    old = make(rng)
    old, new = spell(old), spell(mutate(old, rng))
    plain, diff, full = diff_text(old, new), *(statement_diff(old, new, full=x) for x in (0, 1))
    assert (diff.verdict, diff.removed, diff.added) == (plain.verdict, plain.removed, plain.added)

    def hidden(view):
        """The changed rows that no changed line stands for."""
        changed = [line for line in lines_of(view) if line.mark != " "]
        shown = {place(x) for line in changed for x in line.instructions or [line]}
        return [row for row in changed_rows(full) if shown.isdisjoint(map(place, row))]

    counts = re.findall(r"\d+", " ".join(note for note in diff.notes if "folded" in note))
    assert len(hidden(diff)) <= sum(map(int, counts))
    assert hidden(full) == []
