"""`spvdiff git-driver`, and the other ways to have git run spvdiff."""

import os
import re
import shlex
import sys

import pytest

from tests.support import ROOT, needs, run
from tests.triage.support import (
    AFTER,
    BEFORE,
    GIT_ENV,
    LIT,
    LIT_EDITED,
    Repository,
    renumbered,
    write,
)

pytestmark = needs("git")
SPVDIFF = f"{shlex.quote(sys.executable)} -m spvdiff"
UNDER_GIT = {"GIT_DIFF_PATH_TOTAL": "1"}


@pytest.fixture
def repo(tmp_path):
    repo = Repository(tmp_path)
    repo.git("config", "diff.spirv.command", f"{SPVDIFF} git-driver -U0")
    repo.commit({".gitattributes": "*.spv diff=spirv\n"})
    return repo


def test_git_diff_goes_on_after_differences_and_damage(repo):
    repo.commit({"--help.spv": BEFORE, "bad.spv": LIT, "same ö.spv": BEFORE})
    write(repo.path, {"--help.spv": AFTER, "bad.spv": LIT[:50], "same ö.spv": renumbered(BEFORE)})
    _, changed, bad, same = repo.git("diff").split("spvdiff a/")
    assert "--- a/--help.spv\n+++ b/--help.spv\n" in changed
    assert "OpIMul" in changed and "OpISub" not in changed
    assert "# error: b/bad.spv: " in bad
    assert same == "same ö.spv b/same ö.spv\n# equivalent: only ids and free order differ\n"


def test_git_show_of_an_addition_a_rename_and_a_deletion(repo):
    repo.commit({"a.spv": BEFORE})
    assert "--- /dev/null\n+++ b/a.spv\n" in repo.git("show", "--ext-diff")
    repo.git("mv", "--", "a.spv", "-b.spv")
    repo.commit({"-b.spv": AFTER})
    renamed = repo.git("show", "--ext-diff")
    assert "--- a/a.spv\n+++ b/-b.spv\n" in renamed and "OpIMul" in renamed
    repo.git("rm", "-q", "--", "-b.spv")
    assert "--- a/-b.spv\n+++ /dev/null\n" in repo.git("diff", "--staged")


def test_an_unmerged_path(repo):
    repo.start_conflict("-a.spv")
    assert repo.git("diff", "--staged") == "* Unmerged path -a.spv\n"


def test_a_change_of_mode(repo):
    repo.commit({"a.spv": LIT})
    repo.git("update-index", "--chmod=+x", "a.spv")
    assert "# mode changed from 100644 to 100755\n" in repo.git("diff", "--staged")


def test_gits_pager_gets_colour():
    assert "\x1b[" not in run("git-driver", "a", env=UNDER_GIT).stdout
    assert (
        "\x1b["
        in run(
            "git-driver",
            "a",
            env=UNDER_GIT | {"GIT_PAGER_IN_USE": "true", "NO_COLOR": "", "TERM": "xterm"},
        ).stdout
    )


def test_a_wrong_number_of_arguments():
    done = run("git-driver", "a", "b")
    assert done.returncode == 2 and "1, 7 or 9" in done.stderr


@needs("git-lfs")
def test_installing_survives_git_lfs_track(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    repo = Repository(tmp_path)
    write(tmp_path, {".git/info/attributes": "*.png binary", "shaders/a.spv": LIT})
    for _ in range(2):
        done = run("git-driver", "--install", cwd=tmp_path / "shaders", env=GIT_ENV)
        assert done.returncode == 0
    assert (tmp_path / ".git/info/attributes").read_text() == "*.png binary\n*.spv diff=spirv\n"
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.spv")
    repo.commit({})
    repo.commit({"shaders/a.spv": LIT_EDITED})
    assert "git-lfs" in repo.git("cat-file", "blob", "HEAD:shaders/a.spv")
    assert "Binding 2" in repo.git("diff", "HEAD^!")


def test_installing_keeps_a_command_that_is_set(repo):
    assert "git-driver -U0" in run("git-driver", "--install", cwd=repo.path, env=GIT_ENV).stdout
    assert repo.git("config", "diff.spirv.command").endswith(" -U0\n")


@pytest.fixture
def configured(repo):
    """With the settings that the manual has its reader paste into git's configuration."""
    manual = (ROOT / "docs" / "git.md").read_text(encoding="utf-8")
    settings = "".join(re.findall(r"(?ms)^```ini\n(.*?)^```", manual))
    repo.git("config", "--unset", "diff.spirv.command")
    with (repo.path / ".git/config").open("a") as file:
        file.write(re.sub(r"spvdiff(?= \w)", SPVDIFF, settings))
    return repo


def test_the_documented_difftool(configured):
    configured.commit({"a b.spv": BEFORE})
    write(configured.path, {"a b.spv": AFTER})
    assert "OpIMul" in configured.git("difftool", "-y", "-t", "spvdiff")
    assert "$1 + $2 -> $1 * $2" in configured.git("difftool", "-d", "-t", "spvdiff", check=False)


def test_the_documented_textconv_goes_on_past_a_damaged_version(configured):
    for data in (LIT, LIT[:300], LIT_EDITED):
        configured.commit({"a.spv": data})
    log = configured.git("log", "-p")
    assert log.count("diff --git a/a.spv") == 3 and "+unreadable" in log and " = Op" in log
