"""`spvdiff steps`, on logs that spirv-opt writes and on files."""

import gc
import re
import subprocess

import pytest

import spvdiff
from spvdiff.base.options import Options
from spvdiff.read.inputs import Input
from spvdiff.render.formats import STEPS_FORMATS
from spvdiff.render.steps_summary import headline
from spvdiff.spirv.module import Module
from spvdiff.steps import runs
from spvdiff.steps.follow import StepFilter, follow
from spvdiff.steps.parting import first_parting
from tests.lift.support import shader
from tests.support import SHADERS, changes, compiled, module, needs, run
from tests.triage.support import AFTER, BEFORE, OTHERWISE, renumbered, run_json, scaled, write

PASSES = ["--wrap-opkill", "--merge-return", "--inline-entry-points-exhaustive", "--ssa-rewrite"]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    out = tmp_path_factory.mktemp("optimised") / "out.spv"
    passes = [*PASSES, "--eliminate-dead-functions", "--ccp", "--ssa-rewrite"]
    command = ["spirv-opt", *passes, "--print-all", SHADERS / "lit.spv", "-o", out]
    return subprocess.run(command, capture_output=True, text=True, check=True).stderr


def as_run(*texts):
    inputs = [Input(f"file{n}", text.encode()) for n, text in enumerate(texts)]
    return runs.from_inputs(inputs, Options())


def series(*texts, **choice):
    return follow(as_run(*texts), StepFilter(**choice), Options())


def log_of(*states):
    names = [f"; IR before pass p{n}\n" for n in range(1, len(states))] + ["; IR after last pass\n"]
    return "".join(name + state for name, state in zip(names, states, strict=True))


@needs("spirv-opt")
def test_each_step_is_the_diff_of_its_two_modules(log):
    found = series(log)
    texts = re.split(r"(?m)^; IR .*\n", log)[1:]
    assert [step.name for step in found.steps[:4]] == [name[2:] for name in PASSES]
    for step, old, new in zip(found.steps, texts, texts[1:], strict=False):
        alone = spvdiff.diff(old.encode(), new.encode())
        assert (step.verdict, step.added - step.removed) == (
            alone.verdict,
            alone.added - alone.removed,
        )
    assert 3 <= found.changing < found.length == 7 and found.running is None


@needs("spirv-opt")
def test_the_command(log, tmp_path):
    write(tmp_path, {"log": log})
    done = run("steps", "log", "--grep", "OpPhi %v3float", "--step=ssa-rewrite", "-s", cwd=tmp_path)
    assert done.returncode == 1 and re.match(r"4  ssa-rewrite  code ", done.stdout)
    assert "+++ after ssa-rewrite" in done.stdout and "@@ main" in done.stdout
    assert run("steps", "log", "--grep", "OpKill", cwd=tmp_path).returncode == 0
    assert "a number from 1 to" in run("steps", "log", "--step=99", cwd=tmp_path).stderr
    assert "is it ssa-rewrite?" in run("steps", "log", "--step=ssa", cwd=tmp_path).stderr


@needs("spirv-opt")
def test_a_log_that_is_cut_anywhere_gives_its_whole_steps(log):
    start = log.index("; IR before pass eliminate-dead-functions")
    end = log.index("; IR before pass ccp")
    crashed = series(log[:end] + "Segmentation fault\n")
    assert (crashed.length, crashed.running) == (4, "eliminate-dead-functions")
    assert "printed: Segmentation fault" in crashed.notes[0]
    between_functions = log.index("OpFunctionEnd\n", start) + len("OpFunctionEnd\n")
    for cut in (start + 60, between_functions, end - 20):
        found = series(log[:cut])
        assert found.length == 3 and "step 4 (ssa-rewrite) is cut short" in found.notes[0]


def test_equal_neighbours_are_read_once(monkeypatch):
    read = []
    original = runs.read_entry
    monkeypatch.setattr(runs, "read_entry", lambda *args: read.append(1) or original(*args))
    assert series(log_of(BEFORE, BEFORE, AFTER, AFTER, AFTER)).changing == 1 and len(read) == 2


def test_ids_and_names_last_from_the_first_step_to_the_last():
    def state(*names, last="OpIAdd"):
        sums = [f"%{name} = {last} %uint %u1 %u{n % 3 + 1}" for name, n in names]
        return module("\n".join(sums))

    states = [
        state(("x", 0), ("x_0", 1), ("90", 2)),
        state(("x", 1), ("70", 2)),
        state(("x", 1), ("60", 2)).replace("%u1 %u2", "%u3 %u2").replace("%u1 %u3", "%u2 %u3"),
    ]
    last = series(*states, with_diffs=True).steps[-1].diff
    assert [line.split()[0] for line in changes(last)] == ["-%x_0", "+%x_0", "-%90", "+%90"]


def test_a_folder_is_taken_in_the_order_of_its_numbers(tmp_path):
    files = {"9-a.txt": BEFORE, "10-b.txt": renumbered(BEFORE), "011-c.txt": AFTER, "notes": "x"}
    steps = run_json("steps", write(tmp_path, files))["steps"]
    assert [(s["number"], s["name"], s["verdict"]) for s in steps] == [
        (1, "10-b.txt", "equivalent"),
        (2, "011-c.txt", "code"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "places"),
    [
        ((BEFORE, AFTER), (BEFORE, renumbered(AFTER)), None),
        ((BEFORE, AFTER, AFTER), (BEFORE, BEFORE, BEFORE, AFTER), None),
        ((BEFORE, BEFORE, AFTER), (BEFORE, BEFORE, OTHERWISE), (2, 2)),
        ((BEFORE, AFTER, OTHERWISE), (BEFORE, BEFORE, AFTER, BEFORE), (2, 3)),
        ((BEFORE, AFTER), (BEFORE, AFTER, AFTER, OTHERWISE), (1, 3)),
        ((BEFORE, AFTER), (AFTER, AFTER), (0, 0)),
    ],
    ids=["renumbered", "idle", "differ", "out of step", "longer", "inputs"],
)
def test_where_two_runs_part(old, new, places):
    parting = first_parting(as_run(log_of(*old)), as_run(log_of(*new)), Options())
    assert (parting and (parting.old.number, parting.new.number)) == places


@pytest.mark.parametrize("format_name", STEPS_FORMATS)
def test_every_format_names_the_passes_as_text(tmp_path, format_name):
    log = log_of(BEFORE, AFTER).replace("pass p1", "pass <b>\x1b`odd")
    write(tmp_path, {"log": log, "other": log_of(BEFORE, OTHERWISE)})
    for more in (["--step=1"], ["--against=other"]):
        text = run("steps", "log", *more, "--cost", f"--format={format_name}", cwd=tmp_path).stdout
        assert "odd" in text and "\x1b" not in text and "words" in text
        assert "OpIMul" in text or " * " in text


def test_a_plain_diff_of_two_logs_labels_modules_by_pass():
    diff = spvdiff.diff(*(log_of(BEFORE, BEFORE, last).encode() for last in (AFTER, OTHERWISE)))
    assert [hunk.module for hunk in diff.hunks] == ["after p2 (GLCompute main)"]


def test_one_module_is_no_log():
    with pytest.raises(spvdiff.InputError, match="--print-all"):
        series(BEFORE)


def test_a_damaged_heading_does_not_join_two_steps():
    with pytest.raises(spvdiff.InputError, match="heading above this module"):
        series(log_of(BEFORE, AFTER, BEFORE).replace("; IR after last", "; IR aft"))


@needs("spirv-opt", "glslang")
def test_the_main_edit_is_the_one_that_covers_the_most_code(tmp_path):
    source = shader("o.x = f(v.x);", "float f(float x) { if (x < 0.0) return 0.0; return x * x; }")
    write(tmp_path, {"in.spv": compiled(source)})
    command = ["spirv-opt", "--merge-return", "in.spv", "-o", "out.spv"]
    subprocess.run(command, cwd=tmp_path, check=True)
    (step,) = run_json("steps", "in.spv", "out.spv", cwd=tmp_path)["steps"]
    assert step["edit"].startswith("+ once { ... $1 = true; $2 = $3; }")


def test_a_chosen_step_that_changed_nothing_is_said_so():
    found = series(log_of(BEFORE, BEFORE, AFTER), steps=["1"])
    assert headline(found) == "1 of 2 steps changed something, but not step 1"


def headline_of(tmp_path, old, new):
    write(tmp_path, {"1.spvasm": old, "2.spvasm": new})
    return run_json("steps", "1.spvasm", "2.spvasm", cwd=tmp_path)["steps"][0]["edit"]


def test_an_edit_in_code_outranks_unused_constants(tmp_path):
    unused = "\n".join(f"%k{n} = OpConstant %uint {n}000000" for n in range(1, 5))
    new = AFTER.replace("%ptr =", f"{unused}\n%ptr =")
    assert headline_of(tmp_path, BEFORE, new) == "$1 + $2 -> $1 * $2"


def test_where_no_edit_stands_out_the_opcodes_are_counted(tmp_path):
    names = "IAdd ISub IMul UDiv UMod BitwiseOr BitwiseAnd BitwiseXor ShiftLeftLogical"
    added = (f"%n{n} = Op{name} %uint %u1 %u2" for n, name in enumerate(names.split()))
    new = BEFORE.replace("OpStore %a", "\n".join([*added, "OpStore %a"]))
    assert headline_of(tmp_path, BEFORE, new).startswith("+1 OpBitwiseAnd, +1 OpBitwiseOr, ")


def test_a_long_run_keeps_few_modules_without_the_collector(request):
    """The command all but turns the collector off, so a cycle would keep each step's modules."""

    def count_modules(*_):
        alive.append(sum(type(thing) is Module for thing in gc.get_objects()))

    alive = []
    request.addfinalizer(gc.enable)
    gc.disable()
    follow(as_run(*map(scaled, range(2, 8))), StepFilter(), Options(), count_modules)
    assert alive[-1] == alive[-2]
