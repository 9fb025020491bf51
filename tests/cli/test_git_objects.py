"""`spvdiff git` on links, submodules, Git LFS, partial clones and unusual revisions."""

import json
import re
from hashlib import sha256

import pytest

from tests.support import SHADERS, needs, run
from tests.triage.support import Repository, write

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
