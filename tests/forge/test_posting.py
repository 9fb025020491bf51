"""One comment, kept up to date, at GitHub and at GitLab."""

from functools import partial

import pytest

from spvdiff.render.markdown.fitting import CHANGES, NO_CHANGES
from tests.forge.fake import NUMBER, PAGE_SIZE, Answer

MARKER = "<!-- spvdiff comment: default -->\n"
READ_ONLY = Answer(403, {"message": "Resource not accessible by integration"})


@pytest.fixture(params=["github", "actions", "enterprise", "gitlab"])
def anywhere(request, server, comment):
    server.is_app = request.param in ("actions", "enterprise")
    variables = {"gitlab": server.gitlab(), "enterprise": server.github("/api/v3")}
    return partial(comment, **variables.get(request.param, {}))


def test_posts_then_edits_then_leaves_alone(server, anywhere):
    assert anywhere("one\n") == (False, "posted a comment\n")
    assert anywhere("two é\r\n") == (False, "updated the comment\n")
    assert anywhere("two é\n") == (False, "the comment is up to date\n")
    assert server.bodies == [MARKER + "two é"]
    assert len(server.writes) == 2


def test_keys_keep_comments_apart(server, anywhere):
    for key, text in [("a", "1"), ("ab", "2"), ("a", "3")]:
        anywhere(text, "--key", key)
    assert server.bodies == ["<!-- spvdiff comment: a -->\n3", "<!-- spvdiff comment: ab -->\n2"]


def test_edits_neither_a_strangers_comment_nor_a_quotation(server, anywhere):
    server.add("stranger", MARKER + "old")
    server.add(None, MARKER + "old")
    server.add("bot", f"> {MARKER}> old\n\nQuoted:\n{MARKER}")
    before = server.bodies
    anywhere("new")
    assert server.bodies == [*before, MARKER + "new"]


def test_finds_its_comment_on_a_later_page(server, anywhere):
    for _ in range(3 * PAGE_SIZE):
        server.add("stranger", "chat")
    server.add("bot", MARKER + "old")
    anywhere("new")
    assert server.bodies[3 * PAGE_SIZE :] == [MARKER + "new"]


def test_no_changes_updates_a_comment_but_opens_none(server, anywhere):
    assert anywhere(f"{NO_CHANGES}\nnone") == (False, "no changes to report; nothing was posted\n")
    assert server.writes == []
    anywhere(f"{CHANGES}\nsome")
    anywhere(f"{NO_CHANGES}\nnone")
    assert server.bodies == [f"{MARKER}{NO_CHANGES}\nnone"]


def test_joined_reports_are_news_if_one_is(server, comment):
    comment(f"{NO_CHANGES}\nnone\n{CHANGES}\nsome\n")
    assert server.writes == ["POST"]


@pytest.mark.parametrize("status", [None, 500, 502])
@pytest.mark.parametrize("carried_out", [False, True])
def test_a_retried_post_leaves_one_comment(server, anywhere, status, carried_out):
    server.fail("POST", Answer(status, carried_out=carried_out))
    assert not anywhere("text").failed
    assert server.bodies == [MARKER + "text"]
    assert server.writes == ["POST"] * (1 if carried_out else 2)


def test_a_post_that_lands_late_is_not_left_twice(server, anywhere):
    def store_both(request):
        server.serve(request)
        return server.serve(request)

    server.fail("POST", Answer(504), store_both, path="/7/")
    assert not anywhere("text").failed
    assert server.bodies == [MARKER + "text"]


def test_a_comment_deleted_meanwhile_is_posted_again(server, comment):
    server.add("bot", MARKER + "old")
    server.fail("PATCH", lambda request: server.comments.clear() or server.serve(request))
    comment("new")
    assert server.bodies == [MARKER + "new"]


def test_an_actions_token_without_graphql_is_the_actions_bot(server, comment):
    server.is_app = True
    server.add("github-actions[bot]", MARKER + "old")
    server.fail("POST", Answer(404), path="graphql")
    comment("new")
    assert server.bodies == [MARKER + "new"]


def test_an_unknown_author_writes_nothing(server, comment):
    server.add("bot", MARKER + "old")
    server.fail("GET", Answer(403, {"message": "token lacks a scope"}), path="/user")
    server.fail("POST", Answer(404), path="graphql")
    failed, said = comment("new")
    assert failed and "token lacks a scope" in said and "read:user" in said
    assert server.writes == []


def test_a_forks_refusal_is_a_warning_and_the_summary_has_the_report(
    server, comment, event, tmp_path
):
    server.fail("POST", READ_ONLY)
    fork = event(pull_request={"number": NUMBER, "head": {"repo": {"full_name": "fork/shaders"}}})
    failed, said = comment("the report", **fork, GITHUB_STEP_SUMMARY=str(tmp_path / "summary"))
    assert not failed and "from a fork, so its token is read-only" in said
    assert (tmp_path / "summary").read_text() == "\nthe report\n"
    assert server.writes == ["POST"]


def test_a_missing_permission_is_an_error(server, comment, tmp_path):
    server.fail("POST", READ_ONLY)
    failed, said = comment("the report", GITHUB_STEP_SUMMARY=str(tmp_path / "summary"))
    assert failed and "pull-requests: write" in said
    assert "the report" in (tmp_path / "summary").read_text()


def test_gitlabs_refusal_names_the_scope(server, comment):
    server.fail("POST", Answer(403, {"error": "insufficient_scope"}))
    failed, said = comment("text", **server.gitlab())
    assert failed and "insufficient_scope" in said and "api scope" in said


def test_a_report_that_is_too_long(server, comment):
    failed, said = comment("x" * 70_000)
    assert failed and "422" in said and "maximum is 65536" in said and "--max-length" in said
    assert server.writes == ["POST"]


def test_a_wrong_token_or_number(anywhere):
    assert "wrong or has expired" in anywhere("x", GITHUB_TOKEN="no", GITLAB_TOKEN="no").said
    assert "check the repository, the number" in anywhere("x", "--pr", "8").said


def test_a_second_workflow_finds_the_request_by_its_commit(server, comment, event):
    def pull(number, owner, commit):
        head = {"repo": {"owner": {"login": owner}}, "ref": "fix", "sha": commit}
        return {"number": number, "head": head}

    fork = {"owner": {"login": "fork"}}
    run = event(workflow_run={"head_repository": fork, "head_branch": "fix", "head_sha": "abc"})
    server.pulls = [pull(3, "team", "abc"), pull(NUMBER, "fork", "newer")]
    assert "nothing was posted" in comment("text", **run).said
    server.pulls[1] = pull(NUMBER, "fork", "abc")
    comment("text", **run)
    assert server.bodies == [MARKER + "text"]
    assert server.requests[0].query["head"] == "fork:fix"
