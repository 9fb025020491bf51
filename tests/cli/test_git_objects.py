"""`spvdiff git` on links, submodules, Git LFS, partial clones and unusual revisions."""

import json
import re
from hashlib import sha256

import pytest

from tests.support import SHADERS, needs, run
from tests.triage.support import BEFORE, GIT_ENV, Repository, write

pytestmark = needs("git", "sh")

OLD, NEW = ((SHADERS / name).read_bytes() for name in ("lit.spv", "lit-edited.spv"))


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "repo")


def report(folder, *arguments, env=None):
    done = run("git", "--format=json", *arguments, cwd=folder, env=env)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def verdicts(*arguments, **more):
    return {file["path"]: file["verdict"] for file in report(*arguments, **more)["files"]}


def link(path, target):
    path.unlink(missing_ok=True)
    path.symlink_to(target)


def test_a_link_that_points_at_another_shader(repo):
    repo.commit({"all/a.spv": OLD, "all/b.spv": NEW, "use/keep": b""})
    link(repo.path / "use/current", "../all/a.spv")
    link(repo.path / "use/lost", "nowhere")
    repo.commit({})
    link(repo.path / "use/current", "../all/b.spv")
    link(repo.path / "use/lost", "../../outside")
    expected = {"use/current": "interface"}
    assert verdicts(repo.path / "all") == expected
    repo.git("add", ".")
    assert verdicts(repo.path / "all", "--staged") == expected
    repo.commit({})
    assert verdicts(repo.path / "all", "HEAD^!") == expected
    assert [file["path"] for file in report(repo.path, "HEAD^!")["skipped"]] == ["use/lost"]


def test_a_submodule_whose_commit_changed(repo):
    for digit in "12":
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},lib")
        repo.git("commit", "-m", "Move the submodule")
    (skipped,) = report(repo.path, "HEAD^!")["skipped"]
    assert skipped["path"] == "lib" and "submodule" in skipped["reason"]


def test_lfs_files_are_read_where_their_objects_are_local(repo):
    for data in (OLD, NEW):
        oid = sha256(data).hexdigest()
        pointer = (
            f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(data)}\n"
        )
        repo.commit({"a.spv": pointer.encode(), "a.pack": pointer.encode()})
        write(repo.path, {f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}": data})
    assert verdicts(repo.path, "HEAD^!") == {"a.pack": "interface", "a.spv": "interface"}
    (repo.path / ".git/lfs").rename(repo.path / ".git/elsewhere")
    found = report(repo.path, "HEAD^!")
    assert "git lfs fetch" in found["skipped"][0]["reason"]
    assert "git lfs fetch" in found["files"][0]["error"]


def test_revisions(repo, tmp_path):
    repo.commit({"s/a.spv": OLD})
    assert verdicts(repo.path, "HEAD^!") == verdicts(repo.path, "HEAD^-") == {"s/a.spv": "added"}
    repo.commit({"s/a.spv": NEW, "s/b.spv": OLD})
    both = {"s/a.spv": "interface", "s/b.spv": "added"}
    assert verdicts(repo.path, "HEAD^-") == verdicts(repo.path, "HEAD^-1") == both
    assert verdicts(repo.path, "HEAD:s/a.spv", "HEAD:s/b.spv") == {"s/b.spv": "interface"}
    assert verdicts(repo.path, "HEAD^:s", "HEAD:s") == {"a.spv": "interface", "b.spv": "added"}
    repo.git("clone", "--depth=1", repo.path.as_uri(), str(tmp_path / "shallow"))
    assert "shallow" in run("git", "HEAD^!", cwd=tmp_path / "shallow").stderr


def test_git_dir_with_git_work_tree(repo, tmp_path):
    repo.commit({"a.spv": OLD})
    write(repo.path, {"a.spv": NEW})
    (repo.path / ".git").rename(tmp_path / "store")
    env = {"GIT_DIR": "store", "GIT_WORK_TREE": "repo"}
    assert verdicts(tmp_path, env=env) == {"a.spv": "interface"}


def test_relative(repo):
    repo.commit({"s/t/a.spv": OLD, "other.spv": OLD})
    write(repo.path, {"s/t/a.spv": NEW, "other.spv": NEW})
    assert run("git", "--relative", "--list", cwd=repo.path / "s").stdout == "t/a.spv\n"
    (group,) = report(repo.path / "s", "--relative")["groups"]
    assert "--relative" in group["command"] and " -C " not in group["command"]


def test_a_partial_clone_fetches_once(repo, tmp_path):
    for data in (OLD, NEW):
        repo.commit({f"{n}.bin": bytes([n]) + data for n in range(5)})
    repo.git("config", "uploadpack.allowFilter", "true")
    clone, trace = tmp_path / "clone", tmp_path / "trace"
    repo.git("clone", "--filter=blob:none", "--no-checkout", repo.path.as_uri(), str(clone))
    found = verdicts(clone, "HEAD^!", env={"GIT_TRACE": str(trace), "GIT_NO_LAZY_FETCH": "0"})
    assert list(found.values()) == ["interface"] * 5
    assert len(re.findall(r"built-in: git fetch\b", trace.read_text())) == 1


@pytest.fixture
def versions(repo):
    """Two versions of a shader, and a link to the first's folder."""
    repo.commit({"v1/deep/a.spv": OLD, "v2/deep/a.spv": NEW, "v1/same": OLD, "v2/same": OLD})
    write(repo.path, {"use/README": "text"})
    link(repo.path / "cur", "v1")
    link(repo.path / "use/a.spv", "../cur/deep/../deep/a.spv")
    repo.commit({})
    return repo


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], ["cur/deep/a.spv"]),
        (["--", "cur/deep"], ["cur/deep/a.spv"]),
        (["--", "*.spv"], ["cur/deep/a.spv", "use/a.spv"]),
        (["--", "use"], ["use/a.spv"]),
        (["--exclude=cur"], ["use/a.spv"]),
        (["--", "v1"], []),
    ],
)
def test_a_link_that_points_at_another_folder(versions, arguments, expected):
    def check(*revisions):
        found = verdicts(versions.path, *revisions, *arguments)
        assert found == dict.fromkeys(expected, "interface")

    link(versions.path / "cur", "v2/")
    check()
    versions.git("add", ".")
    check("--staged")
    check("HEAD")
    versions.commit({})
    check("HEAD^!")
    assert versions.spvdiff("HEAD^!", "--fail-on=breaking", *arguments).returncode == bool(expected)


def test_a_change_behind_an_unchanged_link_is_shown_once(versions):
    write(versions.path, {"v1/deep/a.spv": NEW})
    assert list(verdicts(versions.path)) == ["v1/deep/a.spv"]
    assert list(verdicts(versions.path, "--", ".")) == ["v1/deep/a.spv"]
    assert list(verdicts(versions.path, "--", "use")) == ["use/a.spv"]
    assert list(verdicts(versions.path / "use", "--relative")) == ["a.spv"]


def test_a_folder_in_place_of_a_link(versions):
    (versions.path / "cur").unlink()
    versions.commit({"cur/deep/a.spv": NEW, "cur/same": OLD})
    for revisions in ("HEAD^..HEAD", "HEAD..HEAD^"):
        assert verdicts(versions.path, revisions, "--", "cur") == {"cur/deep/a.spv": "interface"}


def test_links_that_are_checked_out_as_plain_files(versions):
    versions.git("config", "core.symlinks", "false")
    for name in ("cur", "use/a.spv"):
        (versions.path / name).unlink()
    write(versions.path, {"cur": "v2", "use/a.spv": "../v2/deep/a.spv"})
    assert verdicts(versions.path) == {"cur/deep/a.spv": "interface", "use/a.spv": "interface"}


def test_links_in_circles_end(versions):
    for name, target in {"v1/other": "../v2", "v2/other": "../v1", "v1/up": "..", "x": "x"}.items():
        link(versions.path / name, target)
    versions.commit({})
    found = report(versions.path, "HEAD^!")
    assert {"v1/other/deep/a.spv", "v2/other/deep/a.spv"} <= {f["path"] for f in found["files"]}
    assert {"v1/up", "x"} <= {file["path"] for file in found["skipped"]}


@pytest.mark.parametrize("target", ["../private.env", "ignored.env", ".git/note", "up/private.env"])
def test_what_git_does_not_track_is_not_printed_through_a_link(repo, tmp_path, target):
    repo.commit({"a.spvasm": BEFORE, ".gitignore": "*.env"})
    secrets = ("private.env", "repo/ignored.env", "repo/.git/note")
    write(tmp_path, dict.fromkeys(secrets, "KEY=hunter2\n"))
    link(repo.path / "up", "..")
    link(repo.path / "a.spvasm", target)
    runs = [repo.spvdiff("--format=markdown")]
    repo.git("add", ".")
    runs.append(repo.spvdiff("--format=markdown", "HEAD", "--include=a.spvasm"))
    repo.commit({})
    runs.append(repo.spvdiff("--format=markdown", "HEAD^!"))
    for done in runs:
        assert done.returncode == 2 and "a.spvasm" in done.stdout
        assert "hunter2" not in done.stdout + done.stderr


def test_a_link_to_a_shader_that_was_built_elsewhere(repo, tmp_path):
    repo.commit({"a.spv": OLD})
    link(repo.path / "a.spv", write(tmp_path / "bazel-out", {"a": NEW}) / "a")
    assert verdicts(repo.path) == {"a.spv": "interface"}


@pytest.mark.parametrize("revisions", [[], ["--staged"], ["HEAD^!"]])
def test_a_pathspec_must_match_a_file_but_not_a_changed_one(versions, revisions):
    def gate(*pathspecs):
        return versions.spvdiff(*revisions, "--fail-on=breaking", "--", *pathspecs)

    assert gate("v1", "*.spv", ":!nothing").returncode == gate(":!v1").returncode == 0
    for pathspecs in (["shadres"], ["v1", "shadres"], ["v1", "shadres/*.spv", "v2"]):
        done = gate(*pathspecs)
        assert (done.returncode, done.stdout) == (2, "") and "shadres" in done.stderr
    assert "no file to compare" in gate("v1", ":!v1").stderr


def test_a_pathspec_may_match_on_one_side_only(versions, tmp_path):
    versions.git("mv", "v2", "v3")
    versions.commit({})
    versions.git("clone", "--bare", ".", str(tmp_path / "bare"))
    for folder in (versions.path, tmp_path / "bare"):
        assert set(verdicts(folder, "HEAD^!", "--", "v2").values()) == {"removed"}
        assert set(verdicts(folder, "HEAD^!", "--", "v3").values()) == {"added"}


@needs("git-lfs")
def test_real_lfs_names_the_merge_base_and_fetches_only_what_changed(repo, tmp_path):
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.spv", "*.png")
    repo.commit({"a, [b].spv": OLD, "unchanged.png": b"pixels"})
    base = repo.git("rev-parse", "HEAD").strip()
    repo.git("branch", "topic")
    repo.commit({"a, [b].spv": OLD + OLD})
    repo.git("switch", "topic")
    repo.commit({"a, [b].spv": NEW})
    clone = tmp_path / "clone"
    repo.git("clone", repo.path.as_uri(), str(clone))
    done = run("git", "origin/main...HEAD", cwd=clone, env=GIT_ENV)
    advice = f"for merge base of origin/main and HEAD, run git lfs fetch origin {base}"
    assert done.returncode == 2 and advice in done.stderr
    found = verdicts(clone, "origin/main...HEAD", "--fetch-lfs", env=GIT_ENV)
    assert found == {"a, [b].spv": "interface"}
    fetched = {path.read_bytes() for path in (clone / ".git/lfs/objects").glob("*/*/*")}
    assert fetched == {OLD, NEW}

    repo.path.rename(tmp_path / "gone")
    done = run("git", "HEAD..origin/main", "--fetch-lfs", cwd=clone, env=GIT_ENV)
    assert done.returncode == 2 and "fetching it failed" in done.stderr
