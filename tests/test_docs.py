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

README = ROOT / "README.md"
GUIDES = sorted((ROOT / "docs").glob("*.md"))
DETAILS = sorted((ROOT / "docs" / "details").glob("*.md"))
PAGES = [README, *GUIDES, *DETAILS]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def outside_programs(examples):
    """The programs that these examples run, other than spvdiff and the system's shell."""
    commands = "\n".join(re.findall(r"(?m)^\$ (.*)", examples))
    programs = set(re.findall(r"(?m)(?:^|\| |&& )([\w-]+)", commands)) - {"spvdiff", "cd"}
    if re.search(r"\.frag(?!\S)", commands):
        programs.add("glslang")
    return sorted(programs)


def pages_with(language):
    def case(page):
        programs = outside_programs("".join(blocks(page, language)))
        return pytest.param(page, id=page.name, marks=needs(*programs))

    return pytest.mark.parametrize("page", [case(p) for p in PAGES if blocks(p, language)])


@pytest.fixture
def scratch(tmp_path):
    shutil.copytree(TESTDATA, tmp_path / "testdata")
    return tmp_path


@pages_with("console")
def test_commands(page, scratch):
    env = {k: v for k, v in os.environ.items() if k != "COLUMNS" and not k.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    env["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), env["PATH"]])
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
            done = subprocess.run(
                command,
                shell=True,
                cwd=scratch,
                env=env,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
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


def links(page):
    """The file and the anchor of each link within the repository."""
    text = page.read_text(encoding="utf-8")
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        yield (page.parent / target).resolve() if target else page, anchor


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links(page):
    for path, anchor in links(page):
        assert path.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    assert {*GUIDES, *DETAILS} - {path for path, _ in links(README)} == set()


def test_a_guide_leads_to_each_page_of_details():
    guides = [page for page in GUIDES if page.name != "reference.md"]
    assert set(DETAILS) - {path for page in guides for path, _ in links(page)} == set()


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"(?m)^.*\.venv/bin/pytest$", README.read_text(encoding="utf-8"))
    assert command in (ROOT / ".ci" / "run").read_text(encoding="utf-8").splitlines()
