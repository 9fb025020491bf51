"""The whole flow against a real Gitea."""

from functools import partial

import pytest

from tests.compile.project import PROJECT, SLIP
from tests.forge.gitea import eventually, running
from tests.forge.repository import EDITED, LIT, Repository
from tests.render.markdown.awkward import AWKWARD, Page, report_with
from tests.support import needs, run

pytestmark = needs("gitea", "git")
REPO = "/repos/author/shaders"


@pytest.fixture(scope="module")
def gitea():
    with running() as gitea:
        gitea.author = gitea.add_user("author", "all")
        gitea.bot = gitea.add_user("bot", "write:issue,read:user")
        yield gitea


def call(gitea, method, path, **body):
    return gitea.call(gitea.author, method, path, **body).raise_for_status().json()


def commit_and_push(gitea, name, work, branch, files):
    commit = work.commit(files)
    work.git(
        *("-c", f"http.extraHeader=Authorization: token {gitea.author}"),
        *("push", f"{gitea.url}/author/{name}.git", f"HEAD:refs/heads/{branch}"),
    )
    listed = f"/repos/author/{name}/branches"
    eventually(lambda: commit in gitea.call(gitea.author, "GET", listed).text, "the push")


def job_for(gitea, name, request, event):
    return {
        "GITHUB_API_URL": gitea.api,
        "GITHUB_REPOSITORY": f"author/{name}",
        "GITHUB_TOKEN": gitea.bot,
        **event(pull_request=request),
    }


@needs("glslang")
def test_a_slip_in_an_include_reaches_the_comment_with_its_line(gitea, tmp_path, event):
    call(gitea, "POST", "/user/repos", name="sources", default_branch="main")
    work = Repository(tmp_path / "work")
    commit_and_push(gitea, "sources", work, "main", {p: s.encode() for p, s in PROJECT.items()})
    work.git("switch", "--create", "topic")
    commit_and_push(gitea, "sources", work, "topic", {"lib/brdf.glsl": SLIP.encode()})
    pulls = "/repos/author/sources/pulls"
    request = call(gitea, "POST", pulls, base="main", head="topic", title="Tidy")
    flags = "--sources", "--prove", "--format=markdown"
    report = run("git", "main...topic", *flags, cwd=work.path).stdout
    run("comment", "-", stdin=report.encode(), env=job_for(gitea, "sources", request, event))
    (comment,) = call(gitea, "GET", f"/repos/author/sources/issues/{request['number']}/comments")
    body = comment["body"]
    assert "2 differs" in body and "pbr.frag" in body and "toon.frag" in body
    assert "lib/brdf.glsl:3" in body and "sky.frag" not in body and "--accept" not in body


def test_a_pull_request_keeps_one_comment_up_to_date(gitea, tmp_path, event):
    api = partial(call, gitea)

    def push(branch, files):
        commit_and_push(gitea, "shaders", work, branch, files)

    def review():
        report = run("git", "main...topic", "--format", "markdown", cwd=work.path).stdout
        done = run("comment", "-", stdin=report.encode(), env=job)
        assert (done.returncode, done.stderr) == (0, "")
        stranger, *ours = api("GET", comments)
        assert stranger["body"] == imitation
        assert all(comment["user"]["login"] == "bot" for comment in ours)
        assert all(comment["body"].endswith(report.strip()) for comment in ours)
        return done.stdout.strip(), ours

    api("POST", "/user/repos", name="shaders", default_branch="main")
    work = Repository(tmp_path / "work")
    push("main", {"a.spv": LIT, "b.spv": LIT})
    work.git("switch", "--create", "topic")
    push("topic", {"README": b"No shader has changed yet."})
    request = api("POST", f"{REPO}/pulls", base="main", head="topic", title="Light")
    comments = f"{REPO}/issues/{request['number']}/comments"
    imitation = "<!-- spvdiff comment: default -->\nNot the bot's."
    api("POST", comments, body=imitation)
    job = job_for(gitea, "shaders", request, event)
    assert review() == ("no changes to report; nothing was posted", [])

    push("topic", {"a.spv": EDITED})
    said, (first,) = review()
    assert said == "posted a comment" and "a.spv" in first["body"] and "b.spv" not in first["body"]

    push("topic", {"b.spv": EDITED})
    said, (second,) = review()
    assert (
        said == "updated the comment" and second["id"] == first["id"] and "b.spv" in second["body"]
    )
    assert review() == ("the comment is up to date", [second])

    push("topic", {"a.spv": LIT, "b.spv": LIT})
    said, (last,) = review()
    assert said == "updated the comment" and last["id"] == first["id"]
    assert "**SPIR-V: no changes**" in last["body"]


def test_awkward_names_stay_text_in_giteas_renderer(gitea):
    def page(name):
        answer = gitea.call(
            gitea.author, "POST", "/markdown", Text=report_with(name), Mode="comment"
        )
        return Page(answer.raise_for_status().text)

    assert (
        "a"
        in Page(
            gitea.call(gitea.author, "POST", "/markdown", Text="@author", Mode="comment").text
        ).tags
    )
    plain = page("plain")
    for name in AWKWARD:
        assert page(name).outline == plain.outline, name
