"""Spreading a triage over workers."""

import gc
import multiprocessing
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import spvdiff
from spvdiff import pipeline
from spvdiff.base.options import Options
from spvdiff.cli.group import main
from spvdiff.spirv.module import Module
from spvdiff.triage.groups.review import Review
from spvdiff.triage.running import examine
from spvdiff.triage.running.workers import Workers
from spvdiff.triage.trees.files import Loaded
from spvdiff.triage.trees.tree import Pair
from tests.support import run
from tests.triage.support import AFTER, BEFORE, LIT, OTHERWISE, folders, triage, verdicts

NEWS = [AFTER, OTHERWISE, BEFORE, BEFORE.replace("%x %u1", "%x %u2"), LIT[:50], None]


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    pairs = {f"{n:03}": (f"{BEFORE}; {n % 120}\n", NEWS[n % len(NEWS)]) for n in range(180)}
    return folders(tmp_path_factory.mktemp("many"), pairs)


def distinct(names):
    """The same edit in each of these files, but not in the same bytes."""
    return {name: (f"{BEFORE}; {name}\n", AFTER) for name in names}


@pytest.mark.parametrize(
    "start",
    [ThreadPoolExecutor, lambda n: ProcessPoolExecutor(n, multiprocessing.get_context("spawn"))],
    ids=["threads", "spawned processes"],
)
def test_any_executor_gives_the_same_report(many, start):
    with start(2) as executor:
        assert spvdiff.diff_trees(*many, executor=executor) == spvdiff.diff_trees(*many)
        assert executor.submit(abs, -1).result() == 1


def test_the_output_is_the_same_for_any_number_of_jobs(many):
    one, three = (run(*many, "-j", n, env={"PYTHONHASHSEED": n}) for n in "13")
    assert (one.returncode, one.stdout) == (three.returncode, three.stdout)
    assert "180 files" in one.stdout


def test_only_the_examples_outlive_the_run(many):
    def alive(kind):
        gc.collect()
        return sum(type(thing) is kind for thing in gc.get_objects())

    before = alive(Module), alive(spvdiff.Diff)
    report = spvdiff.diff_trees(*many)
    examples = sum(group.diff is not None for group in report.groups)
    assert (alive(Module), alive(spvdiff.Diff)) == (before[0], before[1] + examples)


def test_files_are_not_loaded_far_ahead_of_slow_workers():
    class Late(Future):
        def result(self):
            return [None]

    class Slow(Executor):
        def submit(self, *_):
            return Late()

    file = Loaded(Pair("a", "a"), None, None, suffixed=True, included=False)
    files = iter([file] * 100_000)
    next(Workers(executor=Slow()).map(examine.Job(Options(), Review()), files))
    assert len(list(files)) > 50_000


def test_a_fault_in_one_file_spares_the_others(tmp_path, monkeypatch):
    def find_edits(diff, *rest, real=examine.find_edits):
        return 1 / 0 if diff.old.name.endswith("a") else real(diff, *rest)

    monkeypatch.setattr(examine, "find_edits", find_edits)
    report = triage(tmp_path, distinct("ab"))
    assert verdicts(report) == {"a": "error", "b": "code"}
    assert "ZeroDivisionError" in report.errors[0].error


@pytest.mark.parametrize(
    ("flags", "shown"), [([], "a"), (["--format", "html"], "abc"), (["--group", "ID"], "abc")]
)
def test_only_the_files_that_are_shown_are_compared_again(tmp_path, monkeypatch, flags, shown):
    roots = folders(tmp_path, distinct("abc"))
    (group,) = spvdiff.diff_trees(*roots).groups
    compared = []

    def match(old, *rest, real=pipeline.match):
        compared.append(old.name)
        return real(old, *rest)

    monkeypatch.setattr(pipeline, "match", match)
    flags = [flag.replace("ID", group.id) for flag in flags]
    main([*map(str, roots), *flags, "-j1", "-o", str(tmp_path / "out")], standalone_mode=False)
    code = "OpIMul %uint" if flags else "x * 1u"
    assert code in (tmp_path / "out").read_text().replace("</mark>", "")
    assert "".join(name[-1] for name in compared) == "abc" + shown


def test_a_file_that_is_rebuilt_before_its_diff_is_made_is_not_shown(tmp_path, monkeypatch):
    def find_edits(*arguments, real=examine.find_edits):
        (tmp_path / "new" / "a").write_text(AFTER + "; built again\n")
        return real(*arguments)

    monkeypatch.setattr(examine, "find_edits", find_edits)
    with pytest.raises(spvdiff.InputError, match="changed while it was compared"):
        triage(tmp_path, {"a": (BEFORE, AFTER)})
