"""What must hold for any module: our shaders and random ones, with and without names."""

import random
import re
from collections import Counter

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from spvdiff import Verdict, pipeline
from spvdiff.align.sequences import Budget
from spvdiff.base.options import Options
from spvdiff.compare.documents import compare_documents
from spvdiff.present.diff import present
from spvdiff.present.summary import summarize
from spvdiff.read.inputs import Input
from tests.scrambling import (
    mutate,
    opcode,
    parse,
    random_module,
    scramble,
    spell,
    without_names,
)
from tests.support import SHADERS, changes, diff_text, run

SHADER = parse((SHADERS / "lit.spvasm").read_text())
seeds = st.integers(0, 2**32)
each_kind = pytest.mark.parametrize("kind", ["shader", "random"])
with_and_without_names = pytest.mark.parametrize("names", [True, False])


def make(kind, names, rng):
    module = SHADER if kind == "shader" else random_module(rng)
    return module if names else without_names(module)


@each_kind
@with_and_without_names
@given(seeds)
def test_a_scrambled_copy_is_equivalent(kind, names, seed):
    rng = random.Random(seed)
    module = make(kind, names, rng)
    diff = diff_text(spell(scramble(module, rng)), spell(scramble(module, rng)))
    assert changes(diff) == []
    assert diff.verdict is Verdict.EQUIVALENT


@with_and_without_names
@given(seeds)
def test_swapped_operands_are_two_lines(names, seed):
    rng = random.Random(seed)
    module = make("shader", names, rng)
    arithmetic = ("OpFAdd", "OpFSub", "OpFMul", "OpFDiv", "OpIAdd", "OpDot")
    at = rng.choice([n for n, line in enumerate(module) if opcode(line) in arithmetic])
    *start, left, right = module[at]
    assume(left != right)
    swapped = [*module[:at], [*start, right, left], *module[at + 1 :]]
    diff = diff_text(spell(module), spell(scramble(swapped, rng)))
    removed, added = (line.split() for line in changes(diff))
    assert removed[2] == added[2] == opcode(module[at])
    assert removed[-2:] == added[:-3:-1]
    assert diff.verdict is Verdict.CODE


def contents(module):
    """Everything about a module but its free order."""
    found = Counter()
    function = block = None
    code = []
    for line in module:
        name = opcode(line)
        fixed, width = {"OpPhi": (4, 2), "OpSwitch": (3, 2), "OpEntryPoint": (4, 1)}.get(
            name, (99, 1)
        )
        groups = sorted(tuple(line[n : n + width]) for n in range(fixed, len(line), width))
        key = (*line[:fixed], *groups)
        if name in ("OpLabel", "OpFunctionEnd"):
            found[
                function,
                block,
                "leads to" if block is None else "",
                line[0] * (block is None),
                *code,
            ] += 1
            block, code = line[0], []
        if name == "OpFunction":
            function, block = line[0], None
        if function is None or name in ("OpVariable", "OpPhi"):
            found[function, block, key] += 1
        elif name == "OpFunctionEnd":
            function = block = None
        else:
            code.append(key)
    return found


def edited_pair(kind, names, rng):
    old = scramble(make(kind, names, rng), rng)
    return old, scramble(mutate(old, rng) if rng.randrange(4) else random_module(rng), rng)


def comparisons(old, new, rng):
    """Under the matcher's map, that map with a few pairs changed, and one made of chance."""
    documents = [pipeline.read(Input("x", spell(m).encode()), Options()) for m in (old, new)]
    (found,) = pipeline.match(*documents, Options(), Budget())
    old_ids, new_ids = (sorted(document.parts[0].module.ids) for document in documents)
    for changed in (0, 3, len(new_ids)):
        spoiled = {id_: rng.choice(old_ids) for id_ in rng.sample(new_ids, changed)}
        proposed = found._replace(new_to_old={**found.new_to_old, **spoiled})
        yield compare_documents(*documents, [proposed], Budget())


def lines_of(diff):
    return [line for hunk in diff.hunks for line in hunk.lines]


def without_debug(module):
    return [x for x in module if not re.match("Op(Name|MemberName|Line|String|Source)", opcode(x))]


@each_kind
@with_and_without_names
@given(seeds)
def test_a_diff_is_true_under_any_map(kind, names, seed):
    rng = random.Random(seed)
    old, new = edited_pair(kind, names, rng)
    for comparison in comparisons(old, new, rng):
        summary = summarize(comparison, Options())
        full = present(comparison, summary, Options(full=True, raw_id=True))
        check_that_the_two_sides_rebuild_the_two_modules(full, old, new)
        if names:
            folded = present(comparison, summary, Options())
            check_that_every_changed_row_is_shown_or_counted(full, folded)


def check_that_the_two_sides_rebuild_the_two_modules(diff, old, new):
    lines = lines_of(diff)
    before, after = (parse("\n".join(x.text for x in lines if x.mark != mark)) for mark in "+-")
    (id_map,) = diff.id_maps
    as_new = {f"%{common}": f"%{own}" for common, own in {**id_map.matched, **id_map.fresh}.items()}
    assert contents(before) == contents(old)
    assert contents([[as_new.get(t, t) for t in line] for line in after]) == contents(new)

    assert (diff.removed, diff.added) == tuple(sum(x.mark == m for x in lines) for m in "-+")
    assert (diff.verdict > Verdict.EQUIVALENT) == bool(diff.removed or diff.added)
    if contents(before) != contents(after):
        assert diff.verdict >= Verdict.DEBUG
    if contents(without_debug(before)) != contents(without_debug(after)):
        assert diff.verdict >= Verdict.CODE


def check_that_every_changed_row_is_shown_or_counted(full, folded):
    assert folded.verdict is full.verdict
    assert (folded.removed, folded.added) == (full.removed, full.added)

    def rows(diff):
        changed = [line for line in lines_of(diff) if line.mark != " "]
        return {
            (x.mark, x.old_number, x.new_number) for x in changed if x.mark == "-" or not x.paired
        }

    counted = sum(int(n.split()[0].replace(",", "")) for n in folded.notes if " folded " in n)
    assert len(rows(full) - rows(folded)) == counted


@with_and_without_names
def test_output_does_not_depend_on_the_hash_seed(names, tmp_path):
    rng = random.Random(7)
    old = [make("random", names, rng) for _ in range(6)] + [make("shader", names, rng)]
    new = [
        scramble(mutate(module, rng) if n % 2 == 0 else random_module(rng), rng)
        for n, module in enumerate(old)
    ]
    for name, modules in (("old", old), ("new", new)):
        (tmp_path / name).write_text(
            "".join("; SPIR-V\n; Version: 1.5\n" + spell(m) for m in modules)
        )
    outputs = {
        run("old", "new", "--format", "json", cwd=tmp_path, env={"PYTHONHASHSEED": seed}).stdout
        for seed in "0123"
    }
    assert len(outputs) == 1
    assert '"mark": "-"' in outputs.pop()
