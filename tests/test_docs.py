"""The manual's examples run as shown, and its links lead somewhere.

In a `console` block, each `$` line is a command and the lines below it are its output, where `...`
stands for any lines. A page's blocks run in order, in a folder with a copy of `testdata`.
"""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, TESTDATA, needs

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def pages_with(language):
    def case(page):
        programs = re.findall(r"(?m)^\$ (spirv-\w+)", "".join(blocks(page, language)))
        return pytest.param(page, id=page.name, marks=needs(*programs))

    return pytest.mark.parametrize("page", [case(p) for p in PAGES if blocks(p, language)])


@pytest.fixture
def scratch(tmp_path):
    shutil.copytree(TESTDATA, tmp_path / "testdata")
    return tmp_path


@needs("sh", "git", "xargs")
@pages_with("console")
def test_commands(page, scratch):
    env = {k: v for k, v in os.environ.items() if k != "COLUMNS" and not k.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    env["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), env["PATH"]])
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
            done = subprocess.run(
                ["sh", "-c", f"exec 2>&1; {command}"],
                cwd=scratch,
                env=env,
                capture_output=True,
                encoding="utf-8",
            )
            lines = shown.splitlines()
            pattern = "".join(
                r"(?:.*\n)*?" if x == "..." else re.escape(x) + r" *\n" for x in lines
            )
            assert re.fullmatch(pattern, done.stdout), f"$ {command}\n{done.stdout}"


@pages_with("pycon")
def test_python_examples(page, scratch):
    (scratch / "examples.txt").write_text("\n".join(blocks(page, "pycon")), encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-m", "doctest", "examples.txt"],
        cwd=scratch,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(
        r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page_and_ci_runs_its_test_command():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    (command,) = re.findall(r"(?m)^.*\.venv/bin/pytest$", readme)
    assert command in (ROOT / ".ci" / "run").read_text().splitlines()
