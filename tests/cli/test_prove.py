"""`--prove` and its levels of `--fail-on`, for files, trees, repositories and steps."""

import re
from concurrent.futures import ProcessPoolExecutor
from xml.etree import ElementTree

import pytest

import spvdiff
from tests.cli.terminal import posix_only, shown_at_terminal
from tests.support import compiled, needs, run
from tests.triage.support import GOLDENS, LIT, Repository, folders, run_json, write

pytestmark = needs("glslang", "spirv-opt")

MARK = "<- the runs part here"
FORMATS = "unified", "side-by-side", "markdown", "html"


def kernel(body, *, binding=0, functions="", optimise=()):
    source = f"""
    layout(binding = {binding}) readonly buffer Source {{ int v[]; }} src;
    layout(binding = 1) writeonly buffer Target {{ int v[]; }} dst;
    {functions}
    void main() {{ {body} }}"""
    return compiled(source, stage="comp", optimise=optimise)


def summing(operation="+", **options):
    return kernel(f"dst.v[0] = src.v[0] {operation} src.v[1];", **options)


def unrunnable(value):
    """Its workgroup is too large to run, so no difference can be shown."""
    size = "layout(local_size_x = 1024, local_size_y = 2) in;"
    return kernel(f"dst.v[gl_LocalInvocationIndex] = {value};", functions=size)


def several(*modules):
    """A C header with an array for each module."""
    arrays = (
        f"const unsigned char shader{n}[] = {{{', '.join(map(hex, data))}}};\n"
        for n, data in enumerate(modules)
    )
    return "".join(arrays).encode()


@pytest.fixture
def diff(tmp_path):
    def compare(old, new, *flags):
        write(tmp_path, {"old": old, "new": new})
        return run("old", "new", *flags, cwd=tmp_path)

    return compare


@pytest.fixture
def trees(tmp_path):
    pairs = {
        "added.spv": (None, LIT),
        "differs.spv": (summing(), summing("-")),
        "identical.spv": (summing(), summing()),
        "stripped.spv": (summing(), summing(optimise=["--strip-debug"])),
        "undecided.spv": (unrunnable(1), unrunnable(2)),
    }
    return folders(tmp_path, pairs)


def marked(text):
    return [line for line in text.splitlines() if MARK in line]


def outcomes(report):
    return {file["path"]: file["proof"]["outcome"] for file in report["files"] if "proof" in file}


def test_a_difference_has_its_input_its_result_and_its_statement(diff):
    lines = diff(summing(), summing("-"), "--prove", "-s").stdout.splitlines()
    assert lines[:3] == [
        "# differs: with src.v[1] = 1, and all else zero",
        "#   dst.v[0] was 1, and is now -1",
        "#   the runs part in main, at: dst.v[0] = src.v[0] - src.v[1];",
    ]
    assert marked("\n".join(lines)) == [f"+    dst.v[0] = src.v[0] - src.v[1];  // {MARK}"]


@pytest.mark.parametrize("flags", [["--stat"], *([f"--format={name}"] for name in FORMATS)])
def test_every_format_tells_each_outcome(diff, flags):
    differing = diff(summing(), summing("-"), "--prove", *flags).stdout
    assert "differs" in differing and "with src.v[1] = 1, and all else zero" in differing
    assert ("the runs part here" in differing) == (flags != ["--stat"])
    undecided = diff(unrunnable(1), unrunnable(2), "--prove", *flags).stdout
    assert "undecided" in undecided and "beyond the budget" in undecided
    assert "the code is the same" in diff(LIT, LIT, "--prove", *flags).stdout


def test_json_has_the_input_as_bytes_and_marks_one_line_of_each_view(tmp_path):
    write(tmp_path, {"old": summing(), "new": summing("-")})
    output = run_json("diff", "old", "new", "--prove", "-s", cwd=tmp_path)
    place = {"set": 0, "binding": 0, "offset": 4, "bytes": "01000000"}
    assert output["proof"]["input"] == [{"name": "src.v[1]", "value": "1", **place}]
    assert output["proof"]["results"] == [{"name": "dst.v[0]", "old": "1", "new": "-1"}]
    for view, text in (("hunks", "OpISub"), ("statements", "src.v[0] - src.v[1]")):
        (line,) = (x for hunk in output[view] for x in hunk["lines"] if "parting" in x)
        assert text in line["text"]


def test_without_the_flag_there_is_no_word_of_proofs(trees):
    files = [tree / "differs.spv" for tree in trees]
    for command in (["diff", *files], ["diff", *trees], ["steps", *files]):
        done = run(*command, "--format=json", env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert "spvdiff.pipeline" in done.stderr and "spvdiff.prove" not in done.stderr
        assert not [key for key in ("proof", "parting", "outcomes") if f'"{key}"' in done.stdout]


@pytest.mark.parametrize("view", ["instructions", "statements"])
def test_the_runs_may_part_at_a_line_that_did_not_change(diff, view):
    old, new = (kernel("dst.v[0] = src.v[0];", binding=n) for n in (0, 2))
    text = diff(old, new, "--prove", "--view", view, "-U0").stdout
    assert "#   the runs part in main, at: dst.v[0] = src.v[0];\n" in text
    (line,) = marked(text)
    assert line[0] == " " and text.splitlines()[text.splitlines().index(line) - 1][:2] == "@@"
    assert not marked(diff(old, new, "--prove", "--view", view, "--function=other").stdout)


def test_a_page_does_not_fold_that_line_away(diff):
    filler = "".join(f"dst.v[{n}] = {n};" for n in range(1, 9))
    old, new = (kernel(f"{filler} dst.v[0] = src.v[0]; {filler}", binding=n) for n in (0, 2))
    pieces = diff(old, new, "--prove", "--format=html").stdout.split('class="parting"')[:-1]
    folds = [piece.rpartition('<details class="fold">') for piece in pieces]
    assert len(folds) == 3  # the statement, and the instruction on both sides
    assert all(not opening or "</details>" in rest for _, opening, rest in folds)


def test_it_is_found_far_into_a_long_function(diff):
    filler = "".join(f"dst.v[{n}] = {n};" for n in range(1, 900))
    old, new = (
        kernel(f"dst.v[900] = {first}; {filler} dst.v[0] = src.v[0]; {filler}", binding=binding)
        for first, binding in (("dst.v.length() * 0", 0), ("0", 2))
    )
    assert marked(diff(old, new, "--prove", "-s").stdout) == [
        f"     dst.v[0] = src.v[0];  // {MARK}"
    ]


def test_a_phi_that_reads_as_a_variable_is_named_by_its_use(diff):
    blend = """int f(int mode, int a, int b) {
        int r;
        switch (mode) { case 0: r = a; break; case 2: r = a * b; break; default: r = a + b; }
        return r;
    }"""
    body = "dst.v[0] = f(src.v[0], src.v[1], src.v[2]);"
    old = kernel(body, functions=blend)
    new = kernel(body, functions=blend.replace("case 2", "case 3"), optimise=["-O"])
    text = diff(old, new, "--prove", "-s").stdout
    (line,) = marked(text)
    assert line.startswith("+    dst.v[0] = ") and "as instructions" not in text


def test_a_long_input_is_cut_in_text_and_whole_in_json(diff, tmp_path):
    condition = " && ".join(f"src.v[{n}] != 0" for n in range(20))
    stores = "".join(f"dst.v[{n}] = VALUE;" for n in range(9))
    old, new = (kernel(f"if ({condition}) {{ {stores} }}".replace("VALUE", v)) for v in "12")
    first, *rest = diff(old, new, "--prove").stdout.splitlines()
    assert first.endswith("more values (see --format json)") and "zero" not in first
    assert rest[4] == "#   more results differ (see --format json)"
    proof = run_json("diff", "old", "new", "--prove", cwd=tmp_path)["proof"]
    assert (len(proof["input"]), len(proof["results"])) == (20, 9)
    assert first.count(" = ") + int(first.rpartition(", and ")[2].split()[0]) == 20


@pytest.mark.parametrize("name", FORMATS)
def test_a_name_from_a_module_stays_text(diff, name):
    old, new = (summing(operation).replace(b"dst\0", b"<\x1b`\0") for operation in "+-")
    text = diff(old, new, "--prove", "--stat", "--format", name).stdout
    spelled = {"html": "&lt;\\x1b`.v[0] was 1", "markdown": "``<\\x1b`.v[0] was 1"}
    assert "\x1b" not in text and spelled.get(name, "<\\x1b`.v[0] was 1") in text


def test_the_worst_module_gives_the_outcome(diff):
    old = several(LIT, unrunnable(1), summing())
    text = diff(old, several(LIT, unrunnable(2), summing("-")), "--prove").stdout
    assert text.startswith("# differs: shader2 (GLCompute main): with src.v[1] = 1")
    (line,) = marked(text)
    assert "OpISub" in line
    text = diff(old, several(LIT, unrunnable(2), summing()), "--prove").stdout
    assert text.startswith("# undecided: shader1 (GLCompute main): ")


def test_a_module_that_one_side_lacks_is_undecided():
    one, two = several(LIT), several(LIT, summing())
    for old, new, side in ((one, two, "NEW"), (two, one, "OLD")):
        proof = spvdiff.diff(old, new, prove=True).proof
        assert (proof.outcome, proof.reason) == ("undecided", f"only {side} has this module")


def test_fail_on_differs_fails_on_a_difference_or_a_breaking_change(diff):
    def code(old, new, *flags):
        return diff(old, new, "--fail-on=differs", *flags).returncode

    assert code(summing(), summing("-")) == code(summing(), summing("-"), "-q") == 1
    assert code(unrunnable(1), unrunnable(2)) == code(summing(), summing(optimise=["-O"])) == 0
    old, new = (kernel("dst.v[0] = src.v[0] * 0;", binding=n) for n in (0, 2))
    assert (code(old, new), code(old, new, "--allow=descriptor")) == (1, 0)
    assert diff(summing(), summing("-"), "--prove", "--fail-on=breaking").returncode == 0


def test_fail_on_unproved_also_fails_on_what_is_undecided(diff):
    def code(old, new):
        return diff(old, new, "--fail-on=unproved").returncode

    assert code(summing(), summing("-")) == code(unrunnable(1), unrunnable(2)) == 1
    assert code(summing(), summing(optimise=["--strip-debug"])) == 0


def test_fail_on_unproved_in_a_tree_and_in_steps(trees):
    done = run(*trees, "--fail-on=unproved", "--format=junit")
    cases = ElementTree.fromstring(done.stdout).iter("testcase")
    assert {case.get("name"): f.get("type") for case in cases for f in case.iter("failure")} == {
        "differs.spv": "differs",
        "undecided.spv": "undecided",
    }
    for name, code in (("added.spv", 0), ("undecided.spv", 1), ("stripped.spv", 0)):
        assert run(*trees, "--fail-on=unproved", "--include", name).returncode == code
    for name, code in (("undecided.spv", 1), ("stripped.spv", 0)):
        files = (tree / name for tree in trees)
        assert run("steps", *files, "--fail-on=unproved").returncode == code


def test_the_budget_scales(diff):
    loop = "int s = src.v[0]; for (int i = 0; i < 5000; i++) s += i; dst.v[0] = s {} 1;"
    old, new = (kernel(loop.format(operation)) for operation in "+-")
    assert diff(old, new, "--prove", "--prove-budget=1e-9").stdout.startswith("# undecided: ")
    assert diff(old, new, "--prove", "--prove-budget=20").stdout.startswith("# differs: ")


@pytest.mark.parametrize("budget", ["0", "-1", "nan", "inf", "1e300", "much"])
def test_a_bad_budget_is_refused(diff, budget):
    done = diff(LIT, LIT, "--prove", f"--prove-budget={budget}")
    assert done.returncode == 2 and "--prove-budget" in done.stderr


def test_the_library_proves_only_when_asked():
    assert spvdiff.diff(summing(), summing("-")).proof is None
    proof = spvdiff.diff(summing(), summing("-"), prove=True).proof
    assert proof.results == (spvdiff.ResultValue(name="dst.v[0]", old="1", new="-1"),)
    with pytest.raises(ValueError, match="prove_budget"):
        spvdiff.diff(LIT, LIT, prove=True, prove_budget=0)


def test_every_file_but_an_added_one_has_an_outcome(trees):
    write(trees[0], {"damaged.spv": LIT, "removed.spv": unrunnable(3), "text.spvasm": "SKIP: a"})
    write(trees[1], {"damaged.spv": LIT[:50], "text.spvasm": "SKIP: b"})
    report = run_json("diff", *trees, "--prove")
    undecided = ["damaged.spv", "removed.spv", "text.spvasm", "undecided.spv"]
    assert outcomes(report) == {
        "differs.spv": "differs",
        **dict.fromkeys(["identical.spv", "stripped.spv"], "same"),
        **dict.fromkeys(undecided, "undecided"),
    }
    assert report["outcomes"] == {"differs": 1, "undecided": 4, "same": 2}


@pytest.mark.parametrize("flags", [["--stat"], *([f"--format={name}"] for name in FORMATS)])
def test_a_triage_starts_with_the_files_that_differ(trees, flags):
    text = run(*trees, "--prove", *flags).stdout.rpartition("<main>")[2]
    change = "```diff" if "--format=markdown" in flags else "$1"
    order = "differs.spv", "with src.v[1] = 1", "undecided.spv", change
    assert sorted(order, key=text.index) == list(order)
    assert all(count in text for count in ("1 differs", "1 undecided", "2 same"))


def test_an_input_that_many_files_share_is_told_once(tmp_path):
    trees = folders(tmp_path, {f"{n}.spv": (summing(), summing("-")) for n in range(32)})
    text, whole, page, comment = (
        run(*trees, "--prove", "-j1", *flags).stdout
        for flags in ([], ["--stat"], ["--format=html"], ["--format=markdown", "--max-length=1500"])
    )
    assert all(x.count("all else zero") == 1 and "32 files" in x for x in (text, whole, comment))
    assert "32 files, such as 0.spv" in re.sub("<[^>]*>", "", page)
    assert len(comment) <= 1500 and "32 differs" in comment


def test_a_group_shows_the_proof_of_each_file(trees):
    report = run_json("diff", *trees, "--prove")
    (group,) = (file["group"] for file in report["files"] if file["path"] == "differs.spv")
    text = run(*trees, "--prove", "--group", group).stdout
    assert "== differs.spv\n# differs: with src.v[1] = 1" in text and len(marked(text)) == 1


def test_the_command_that_shows_a_group_proves_too(tmp_path):
    pairs = {f"{n}.spv": (summing(), kernel(f"dst.v[0] = {n};")) for n in range(10, 19)}
    folders(tmp_path, pairs)
    report = run("old", "new", "--fail-on=differs", "--prove-budget=2", cwd=tmp_path).stdout
    assert "spvdiff diff -s old new --prove --prove-budget=2.0 --group " in report


def test_junit_fails_the_files_that_differ(trees):
    done = run(*trees, "--fail-on=differs", "--format=junit")
    cases = {
        case.get("name"): case for case in ElementTree.fromstring(done.stdout).iter("testcase")
    }
    failures = {name: f.attrib for name, case in cases.items() for f in case.iter("failure")}
    message = "with src.v[1] = 1, and all else zero"
    assert (done.returncode, failures) == (
        1,
        {"differs.spv": {"type": "differs", "message": message}},
    )
    assert "undecided: " in cases["undecided.spv"].findtext("system-out")
    assert "same: " in cases["identical.spv"].findtext("system-out")


def test_any_number_of_jobs_and_any_executor_give_the_same_report():
    trees = GOLDENS / "old", GOLDENS / "new"
    one, three = (run(*trees, "--prove", "--format=html", "-j", n).stdout for n in (1, 3))
    assert one == three and "the runs part here" in one
    with ProcessPoolExecutor(2) as executor:
        report = spvdiff.diff_trees(*trees, prove=True, executor=executor)
    assert report.files == spvdiff.diff_trees(*trees, prove=True).files
    assert all(group.diff.proof == group.example.proof for group in report.groups)


@needs("git")
def test_a_repository(tmp_path):
    repo = Repository(tmp_path)
    repo.commit({"a.spv": summing()})
    for new, code in ((summing(optimise=["-O"]), 0), (summing("-"), 1)):
        write(tmp_path, {"a.spv": new})
        done = repo.spvdiff("--fail-on=differs")
        assert (done.returncode, done.stdout.startswith("differs: a.spv: with ")) == (code, code)


@pytest.fixture
def passes(tmp_path):
    """The third step is the first that differs, and the first changes nothing."""
    optimised = summing(optimise=["-O", "--strip-debug"])
    modules = summing(), summing(), optimised, summing("-"), summing("*")
    return write(tmp_path / "passes", {f"{n}.spv": data for n, data in enumerate(modules)})


@pytest.mark.parametrize("flags", [["--stat"], *([f"--format={name}"] for name in FORMATS)])
def test_steps_name_the_first_that_differs(passes, flags):
    text = run("steps", passes, "--prove", *flags).stdout
    assert "step 3 is the first that differs" in text and "was 1, and is now -1" in text


def test_each_step_has_an_outcome(passes):
    series = run_json("steps", passes, "--prove")
    found = [step["proof"]["outcome"] for step in series["steps"]]
    assert (found, series["first_differing"]) == (["same", "same", "differs", "differs"], 3)


def test_only_the_chosen_steps_are_judged(passes):
    done = run("steps", passes, "--fail-on=differs", "--step=4")
    assert done.returncode == 1 and len(marked(done.stdout)) == 1
    assert done.stdout.endswith("of those, step 4 is the first that differs\n")
    done = run("steps", passes, "--fail-on=differs", "--step=2")
    assert done.returncode == 0 and done.stdout.endswith("none was found to differ\n")


@pytest.mark.parametrize("name", FORMATS)
def test_the_diff_between_two_runs_is_proved(passes, tmp_path, name):
    other = write(tmp_path / "other", {"0.spv": summing(), "1.spv": summing("^")})
    done = run("steps", passes, "--against", other, "--fail-on=differs", "--format", name)
    assert done.returncode == 1 and "and all else zero" in done.stdout


@posix_only
@pytest.mark.parametrize("command", ["diff", "steps"])
def test_someone_kept_waiting_sees_progress(passes, command):
    impatient = """import runpy, spvdiff.cli.output
spvdiff.cli.output._PATIENCE = 0
runpy.run_module("spvdiff", run_name="__main__")"""
    files = passes / "0.spv", passes / "3.spv"
    for flags, is_shown in ((["--prove"], True), ([], False)):
        shown = shown_at_terminal(
            command, *files, *flags, program=("-c", impatient), env={"PAGER": "cat"}
        )
        assert (b"Proving" in shown) == is_shown


def test_a_page_shows_the_example_of_an_undecided_pair_with_its_line(diff):
    source = """layout(binding = 0) buffer B { int n; } b;
    void main() { b.n = int(float(b.n) %s); }"""
    old, new = (compiled(source % x, "-g", stage="comp") for x in ("/ 41.0", "* (1.0 / 41.0)"))
    page = diff(old, new, "--prove", "--format=html", "--given=b.n=41").stdout
    text = re.sub("<[^>]*>", "", page.partition('class="proof undecided"')[2])
    assert "rest on rounding" in text and "; given b.n=41" in text
    assert re.search(r"The runs part in main, at \S+:3: b.n = ", text)
