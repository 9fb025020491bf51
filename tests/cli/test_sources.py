"""A changed shader source is never passed over in silence."""

import json

import pytest

from spvdiff.render.formats import REPORT_FORMATS
from spvdiff.render.markdown.fitting import has_news
from tests.support import needs, run
from tests.triage.support import BEFORE, LIT, LIT_EDITED, Repository, folders, run_json

EDIT = "// old\n", "// new\n"
GATES = "breaking", "differs", "unproved"


def skipped(report):
    return [file["path"] for file in report["skipped"]]


@pytest.mark.parametrize("format_name", REPORT_FORMATS)
def test_every_format_names_them(tmp_path, format_name):
    folders(tmp_path, {"blur.frag": EDIT, "sky.hlsl": EDIT, "same.vert": (EDIT[0],) * 2})
    done = run("old", "new", "--format", format_name, cwd=tmp_path)
    text = done.stdout.partition("<style>")[0] + done.stdout.rpartition("</style>")[2]
    assert done.returncode == 0 and "blur.frag" in text and "sky.hlsl" in text
    assert not any(words in text for words in ("identical", "no changes", "same.vert"))


def test_what_is_a_source(tmp_path):
    def edited(text):
        return text + EDIT[0], text + EDIT[1]

    sources = {
        **dict.fromkeys(["a.RGEN", "a.slang", "a.wgsl", "lib.glsl", "lib.hlsli"], EDIT),
        "added.comp": (None, EDIT[1]),
        "removed.vert": (EDIT[0], None),
        "glsl.fs": edited("#version 330\n"),
        "hlsl.cs": edited("[numthreads(1, 1, 1)]\n"),
        "opencl.cl": edited("__kernel void f() {}\n"),
        "include/shared.h": EDIT,
        "include/deep.inc": EDIT,
    }
    others = {
        "Program.cs": edited("class Program { static void Main() {} }\n"),
        "lisp.cl": edited("(defun f ())\n"),
        "src/shared.h": EDIT,
        "README.md": EDIT,
    }
    unchanged = {
        "shaders/main.frag": '#include "../include/shared.h"\n#include <between.h>\n',
        "include/between.h": '#include "deep.inc"\n#include "between.h"\n',
    }
    trees = folders(tmp_path, sources | others | {p: (text, text) for p, text in unchanged.items()})
    report = run_json("diff", *trees)
    assert (skipped(report), report["other_files"]) == (sorted(sources), len(others))


def test_a_rebuilt_module_stands_for_its_source(tmp_path):
    pairs = {"a.frag": EDIT, "a.frag.spv": (LIT, LIT_EDITED), "a.vert": EDIT}
    assert skipped(run_json("diff", *folders(tmp_path, pairs))) == ["a.vert"]


def test_a_long_list_says_what_it_leaves_out(tmp_path):
    trees = folders(tmp_path, {f"{n}.frag": EDIT for n in range(32)})
    assert "skipped: 2 more shader sources" in run(*trees).stdout
    assert run(*trees, "--stat").stdout.count(".frag: ") == 32


@pytest.mark.parametrize("gate", GATES)
@pytest.mark.parametrize("flags", [[], ["--include=*.frag"], ["--exclude=*.spv"]])
def test_a_gate_without_spirv_is_an_error(tmp_path, gate, flags):
    trees = folders(tmp_path, {"a.frag": EDIT} | ({"b.spv": (LIT, LIT)} if flags else {}))
    done = run(*trees, "--fail-on", gate, *flags)
    assert done.returncode == 2 and "none of the selected files holds SPIR-V" in done.stderr
    assert "a.frag" in done.stdout


@needs("git")
def test_a_repository_of_sources(tmp_path):
    repository = Repository(tmp_path)
    repository.commit({"s/a.frag": '#include "c.h"\n', "s/b.vert": EDIT[0], "c.h": EDIT[0]})
    repository.commit({"s/b.vert": EDIT[1], "c.h": EDIT[1]})
    done = repository.spvdiff("HEAD^!", "--format=markdown", "--fail-on=unproved")
    assert done.returncode == 2 and has_news(done.stdout) and "no changes" not in done.stdout
    assert all(words in done.stdout for words in ("2 shader sources not compared", "b.vert", "c.h"))
    assert repository.spvdiff("HEAD^!").returncode == 0
    assert repository.spvdiff("--fail-on=breaking").returncode == 2  # though nothing changed


@needs("git")
@pytest.mark.parametrize("golden", ["goldens/a.spv", "goldens/a.out"])
def test_an_unchanged_golden_keeps_a_gate_passing_if_it_is_selected(tmp_path, golden):
    repository = Repository(tmp_path)
    repository.commit({"s/a.frag": EDIT[0], golden: LIT if golden.endswith("spv") else BEFORE})
    repository.commit({"s/a.frag": EDIT[1]})
    gate = "HEAD^!", "--fail-on=breaking"
    done = repository.spvdiff(*gate, "--format=json")
    assert (done.returncode, skipped(json.loads(done.stdout))) == (0, ["s/a.frag"])
    assert repository.spvdiff(*gate, "--", "goldens").returncode == 0
    assert repository.spvdiff(*gate, "--", "s").returncode == 2
    assert repository.spvdiff(*gate, "--relative", within="s").returncode == 2
