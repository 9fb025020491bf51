"""An accept that fails, or that races with an edit, loses nothing and can be run again."""

import pytest

from tests.cli.hooks import run_with
from tests.cli.terminal import posix_only
from tests.cli.test_git_accept import branches, state
from tests.support import needs, run
from tests.triage.support import (
    AFTER,
    BEFORE,
    GIT_ENV,
    LIT,
    OTHERWISE,
    Repository,
    contents,
    folders,
    run_json,
    write,
)

ACCEPT = "accept", "old", "new", "--up-to=interface", "--delete"
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
LONG = AFTER + "; more than fits\n" * 100
AFTER_COMPARING, WHILE_WRITING = "spvdiff.triage.groups.grouping:_group", "os:fsync"


def editing(path, moment):
    return f"before({moment!r})(lambda *_: Path({path!r}).write_bytes({OTHERWISE.encode()!r}))"


def failing_rename(name):
    return f"""
@before("os:replace")
def _(source, target):
    if Path(target).name == {name!r}:
        raise OSError(5, "Input/output error")
"""


@pytest.mark.parametrize("moment", [AFTER_COMPARING, WHILE_WRITING])
@pytest.mark.parametrize(
    ("pairs", "edited"),
    [
        ({"z": (BEFORE, AFTER)}, "z"),
        ({"z": (None, LIT)}, "z"),
        ({"z": (LIT, None)}, "z"),
        ({"y": (None, LIT), "z": (LIT, None)}, "z"),
        ({"y": (None, LIT), "z": (LIT, None)}, "y"),
        ({"z/inner": (None, AFTER), "z": (LIT, None)}, "z"),
    ],
    ids=["updated", "added", "removed", "renamed from", "renamed to", "in the way"],
)
def test_a_golden_that_is_edited_meanwhile_stays(tmp_path, pairs, edited, moment):
    old, _ = folders(tmp_path, {"a": (BEFORE, AFTER), **pairs})
    done = run_with(editing(f"old/{edited}", moment), tmp_path, *ACCEPT)
    assert done.returncode == 2 and f"old/{edited}" in done.stderr
    assert contents(old)[edited] == OTHERWISE.encode()


def test_so_does_one_whose_new_side_is_written_meanwhile(tmp_path):
    old, _ = folders(tmp_path, {"a": (BEFORE, AFTER), "late": (LIT, None)})
    done = run_with(editing("new/late", AFTER_COMPARING), tmp_path, *ACCEPT)
    assert (done.returncode, contents(old)) == (2, {"a": AFTER.encode(), "late": LIT})


@pytest.mark.parametrize(
    "hooks",
    [pytest.param(FULL_DISK, marks=posix_only), failing_rename("b")],
    ids=["writing", "renaming"],
)
@pytest.mark.parametrize("data", [LONG, LIT], ids=["replaced", "renamed"])
@pytest.mark.parametrize(("was", "now"), [("a", "b"), ("a", "a/d/b"), ("b/c", "b")])
def test_a_failed_write_deletes_nothing(tmp_path, was, now, data, hooks):
    old, new = folders(tmp_path, {was: (LIT, None), now: (None, data)})
    done = run_with(hooks, tmp_path, *ACCEPT)
    assert (done.returncode, contents(old)) == (2, {was: LIT}) and "cannot write" in done.stderr
    assert (run(*ACCEPT, cwd=tmp_path).returncode, contents(old)) == (0, contents(new))


def accepting_all(repository, *revisions):
    groups = run_json("git", *revisions, cwd=repository.path, env=GIT_ENV)["groups"]
    chosen = (
        f"--{flag}={g[key]}"
        for g in groups
        for flag, key in (("group", "id"), ("expect", "digest"))
    )
    return "git", *revisions, "--accept", *chosen


@pytest.fixture
def repository(tmp_path):
    before = {"a": BEFORE, "b": BEFORE, "d/gone": LIT}
    return branches(tmp_path, before, {"a": AFTER, "b": LONG, "d/gone": None, "e/added": AFTER})


def assert_retry_succeeds(repository, command):
    assert repository.spvdiff(*command[1:]).returncode == 0
    assert repository.git("diff", "topic") == repository.git("diff", "--cached", "topic") == ""
    assert repository.git("ls-files", "--others") == "" and not (repository.path / "d").exists()


@needs("git")
@pytest.mark.parametrize("trouble", [pytest.param("full disk", marks=posix_only), "locked index"])
def test_git_changes_nothing_if_it_cannot_write(repository, trouble):
    command, before = accepting_all(repository, "main..topic"), state(repository)
    lock = repository.path / ".git/index.lock"
    if trouble == "locked index":
        lock.touch()
    done = run_with(FULL_DISK if trouble == "full disk" else "", repository.path, *command)
    assert (done.returncode, state(repository)) == (2, before)
    lock.unlink(missing_ok=True)
    assert_retry_succeeds(repository, command)


@needs("git")
def test_git_can_go_on_from_halfway(repository):
    command, (files, index) = accepting_all(repository, "main..topic"), state(repository)
    assert run_with(failing_rename("b"), repository.path, *command).returncode == 2
    assert state(repository) == (files | {"a": AFTER.encode()}, index)
    assert_retry_succeeds(repository, command)


@needs("git")
@pytest.mark.parametrize("moment", [AFTER_COMPARING, WHILE_WRITING])
def test_git_keeps_an_edit_that_is_made_meanwhile(repository, moment):
    command, (files, index) = accepting_all(repository, "main..topic"), state(repository)
    done = run_with(editing("b", moment), repository.path, *command)
    assert (done.returncode, state(repository)) == (2, (files | {"b": OTHERWISE.encode()}, index))


@needs("git")
def test_git_keeps_a_version_that_is_staged_meanwhile(tmp_path):
    repository = Repository(tmp_path)
    repository.commit({"a": BEFORE})
    write(tmp_path, {"a": AFTER, "other": OTHERWISE})
    blob = repository.git("hash-object", "-w", "other").strip()
    staging = f"os.system('git update-index --cacheinfo 100644,{blob},a')"
    hooks = f"before({AFTER_COMPARING!r})(lambda *_: {staging})"
    done = run_with(hooks, tmp_path, *accepting_all(repository))
    assert (done.returncode, repository.git("show", ":a")) == (2, OTHERWISE)


@posix_only
@needs("git")
def test_git_writes_through_its_filters_and_with_its_modes(tmp_path):
    repository = branches(tmp_path, {".gitattributes": "a eol=crlf", "a": BEFORE}, {"a": AFTER})
    repository.git("switch", "-q", "topic")
    (tmp_path / "a").chmod(0o755)
    repository.commit({})
    repository.git("switch", "-q", "main")
    assert repository.spvdiff(*accepting_all(repository, "main..topic")[1:]).returncode == 0
    assert (tmp_path / "a").read_bytes() == AFTER.replace("\n", "\r\n").encode()
    assert repository.git("diff-files") == repository.git("diff", "topic") == ""
