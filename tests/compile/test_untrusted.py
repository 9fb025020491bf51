"""A pull request runs no command of its own, and gets no file from outside into a report."""

import json
import os
import sys

import pytest

from spvdiff.compile.includes import SourceTree
from tests.cli.terminal import posix_only
from tests.compile.project import GLSLANG, fragment
from tests.support import needs, run
from tests.triage.support import Repository, folders, triage, verdicts, write

pytestmark = needs("glslang", "git")
SECRET = "hunter2"
QUOTED_IN_AN_ERROR = f"#error {SECRET}\n"
VALID = f"float {SECRET} = 1.0;\n"


def includes_of(path):
    """Ways to include a file from outside."""
    climbing = "../" * 30 + str(path).lstrip("/")
    return [
        f'#include "{path}"',
        f"#include <{path}>",
        f'#include "{climbing}"',
        f"#include <{climbing}>",
        f'#include "lib/{climbing}"',
        f'#include "../{path.name}"',
        f'#include "{climbing}"'.replace("/", "\\"),
        f'# /* a\nb */ include /* c */ "{path}"',
        f'#inc\\\nlude \\\r\n"{path}"',
        f'/* #include "a */ #include "{path}"',
        f'// a\r#include "{path}"',
        f'#define NAME "{path}"\n#include NAME',
    ]


@pytest.mark.parametrize(
    "rule",
    [[], pytest.param(["--compile", "*", "glslc {input} -o {output}"], marks=needs("glslc"))],
)
@pytest.mark.parametrize("text", [QUOTED_IN_AN_ERROR, VALID])
def test_an_include_from_outside_is_an_error(tmp_path, rule, text):
    path = write(tmp_path, {"private.h": text}) / "private.h"
    sources = [fragment("x", head) for head in includes_of(path)]
    sources.append(sources[0].encode("utf-16"))
    pairs = {f"{n}.frag": (None, source) for n, source in enumerate(sources)}
    done = run(*folders(tmp_path, pairs | {"lib/a.h": ("", "")}), "--sources", *rule)
    assert f"({len(sources)} error)" in done.stdout and SECRET not in done.stdout + done.stderr
    assert "0.frag:2: this include leads to no file of the tree" in done.stdout


def test_such_an_include_does_no_harm_where_it_is_not_read(tmp_path):
    head = '#ifdef __cplusplus\n#include <vector>\n#include "../../a.h"\n#endif\n// #include NAME'
    pairs = {"a.frag": (fragment(), fragment("x", head))}
    assert verdicts(triage(tmp_path, pairs, sources=True)) == {"a.frag": "identical"}


@posix_only
def test_a_link_leads_only_to_a_file_of_the_tree(tmp_path):
    outside = write(tmp_path / "outside", {"a.h": QUOTED_IN_AN_ERROR, "a.frag": QUOTED_IN_AN_ERROR})
    repository = Repository(tmp_path / "work")
    repository.commit({"real.h": "const float k = 1.0;"})
    links = {"file.h": outside / "a.h", "folder": "../outside", "link.frag": outside / "a.frag"}
    links |= {"config.h": ".git/config", "inside.h": "real.h"}
    for name, target in links.items():
        os.symlink(target, repository.path / name)
    repository.git("config", "user.name", SECRET)
    names = "file.h", "folder/a.h", "config.h", "inside.h"
    repository.commit({f"{n}.frag": fragment("k", f'#include "{h}"') for n, h in enumerate(names)})
    expected = {"0.frag": "error", "1.frag": "error", "2.frag": "error", "3.frag": "added"}
    empty = write(tmp_path / "empty", {})
    for command in (["git", "HEAD~"], ["git", "HEAD~", "HEAD"], ["diff", empty, "."]):
        done = run(*command, "--sources", "--format=json", cwd=repository.path)
        assert SECRET not in done.stdout + done.stderr
        assert verdicts(json.loads(done.stdout)).items() >= expected.items()
    for name in ("0.frag", "1.frag", "2.frag", "link.frag"):
        done = run("show", name, cwd=repository.path)
        assert done.returncode == 2 and SECRET not in done.stderr


def test_an_error_in_a_folder_that_the_user_names_is_not_quoted(tmp_path):
    outside = write(
        tmp_path / "out side", {"bad.h": QUOTED_IN_AN_ERROR, "good.h": "float k = 1.0;"}
    )
    head = "#extension GL_GOOGLE_include_directive : enable\n#include <%s.h>"
    pairs = {f"{name}.frag": (None, fragment("k", head % name)) for name in ("bad", "good")}
    bad, good = triage(tmp_path, pairs, compile=[("*", f"{GLSLANG} '-I{outside}'")]).files
    assert good.verdict == "added" and bad.error.endswith("would quote a file outside the tree")


def test_no_line_is_quoted_from_a_folder_that_the_user_names(tmp_path):
    outside = write(tmp_path / "outside", {"a.h": f"float f() {{ return N; }} // {SECRET}\n"})
    head = "#extension GL_GOOGLE_include_directive : enable\n#define N %d.0\n#include <a.h>"
    trees = folders(tmp_path, {"a.frag": (fragment("f()", head % 1), fragment("f()", head % 2))})
    for flags in (["--view=instructions"], ["--format=html"]):
        report = run(*trees, "--compile", "*", f"{GLSLANG} '-I{outside}'", *flags).stdout
        assert ".../a.h:1" in report and SECRET not in report


@needs("slangc")
@pytest.mark.parametrize("text", [QUOTED_IN_AN_ERROR, f"public static const float {SECRET} = 1;"])
def test_slang_imports_nothing_from_outside(tmp_path, text):
    path = write(tmp_path, {"private.slang": text}) / "private.slang"
    main = '\n[shader("compute")] [numthreads(1, 1, 1)] void run() {}\n'
    heads = f'import "{path}";', f'#define NAME "{path}"\nimport NAME;'
    pairs = {f"{n}.slang": (None, head + main) for n, head in enumerate(heads)}
    done = run(*folders(tmp_path, pairs), "--sources")
    assert "(2 error)" in done.stdout and SECRET not in done.stdout + done.stderr


@posix_only
def test_a_name_is_never_a_flag_or_a_command(tmp_path):
    names = "-o.frag", "--version.frag", "@a.frag", "$(touch x); a b.frag", "{output}.frag"
    pairs = dict.fromkeys(names, (fragment(), fragment("-x")))
    report = triage(tmp_path, pairs, compile=[("*", GLSLANG)])
    assert verdicts(report) == dict.fromkeys(names, "code")


def test_a_script_of_the_tree_is_not_where_commands_run(tmp_path):
    mark = tmp_path / "mark"
    source = fragment("x", '#if 0\n#include "our_compiler.py"\n#endif')
    pairs = {"a.frag": (None, source), "our_compiler.py": (None, f"open({str(mark)!r}, 'w')")}
    rule = "*.frag", f"'{sys.executable}' -m our_compiler {{input}} {{output}}"
    (file,) = triage(tmp_path, pairs, compile=[rule]).files
    assert file.verdict == "error" and not mark.exists()


@pytest.mark.parametrize("path", ["../a.h", "a/../../a.h", "/a.h", "C:/a.h", "..\\a.h"])
def test_a_commit_cannot_name_a_file_outside_the_copy(path):
    tree = SourceTree(lambda _: b"", lambda _: ())
    assert tree.has("a.h") and not tree.has(path)


@pytest.mark.parametrize(
    "line", ["%:include </a.h>", "#\0include NAME", "#include_next <a.h>", "#\\u00a0import NAME"]
)
def test_the_spellings_of_other_compilers(line):
    tree = SourceTree(lambda _: line.encode(), lambda _: ())
    assert "error " in tree.source("a.hlsl").text
