"""`spvdiff comment` as a process: its files, flags and exit codes."""

import pytest

from tests.forge.fake import NUMBER, Answer
from tests.support import SHADERS, run


def test_posts_a_file_quietly(server, tmp_path):
    (tmp_path / "report.md").write_text("é\r\n", encoding="utf-16", newline="")
    done = run("comment", tmp_path / "report.md", "--pr", NUMBER, "-q", env=server.github())
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert server.bodies == ["<!-- spvdiff comment: default -->\né"]


def test_a_refusal_is_one_line_and_exit_2(server):
    server.fail("POST", Answer(422, {"message": "Validation Failed"}))
    done = run("comment", "-", "--pr", NUMBER, stdin=b"text", env=server.github())
    assert done.returncode == 2 and done.stderr.count("\n") == 1
    assert done.stderr.startswith(f"spvdiff: POST {server.url}/repos/")


def test_a_dry_run_sends_nothing_and_needs_no_token(server, tmp_path):
    job = {**server.github(), "GITHUB_TOKEN": "", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    done = run("comment", "-", "--dry-run", "--key", "k", "--pr", 3, stdin=b"a\tb\x1b\n", env=job)
    assert (done.returncode, done.stdout) == (0, "<!-- spvdiff comment: k -->\na\tb\\x1b\n")
    assert f"request 3 of {server.url}/repos/team/shaders" in done.stderr
    assert server.requests == [] and not (tmp_path / "summary").exists()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["-"], "standard input: empty"),
        (["missing.md"], "missing.md: No such file"),
        ([SHADERS / "lit.spv"], "not text"),
        (["-", "--key", "a -->"], "letters, digits"),
    ],
)
def test_bad_input(server, args, message):
    done = run("comment", *args, "--pr", NUMBER, env=server.github())
    assert done.returncode == 2 and message in done.stderr and server.requests == []


def test_an_unwritable_summary_does_not_stop_the_comment(server, comment, tmp_path):
    failed, said = comment("text", GITHUB_STEP_SUMMARY=str(tmp_path))
    assert not failed and "cannot write the job summary" in said and len(server.bodies) == 1


def test_help_does_not_load_the_http_client():
    done = run("comment", "--help", env={"PYTHONVERBOSE": "1"})
    assert "spvdiff.forge.target" in done.stderr and "import 'httpx'" not in done.stderr
    assert "Example:" in done.stdout


@pytest.mark.parametrize(("source", "code", "said"), [("7", 0, "fork"), ("42", 2, "protected")])
def test_a_gitlab_pipeline_without_a_token(server, source, code, said):
    job = {**server.gitlab(), "GITLAB_TOKEN": "", "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": source}
    done = run("comment", "-", stdin=b"text", env=job)
    assert done.returncode == code and said in done.stderr and server.requests == []
