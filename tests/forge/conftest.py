"""Fixtures for the tests of `spvdiff comment` and of the action."""

import json
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from spvdiff.base.errors import InputError
from spvdiff.cli.subcommands.comment import command
from tests.forge.fake import NUMBER, REPOSITORY, TOKEN, forget_ci, serving


class Outcome(NamedTuple):
    failed: bool
    said: str


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    forget_ci(monkeypatch)


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def other_server():
    with serving() as server:
        yield server


@pytest.fixture
def waits(monkeypatch):
    """The pauses between tries, which are noted and not made."""
    waits = []
    monkeypatch.setattr("spvdiff.forge.client.sleep", waits.append)
    return waits


@pytest.fixture
def event(tmp_path):
    """Writes an event, and gives the variable that names it."""

    def write(**fields):
        path = tmp_path / "event.json"
        path.write_text(json.dumps(fields))
        return {"GITHUB_EVENT_PATH": str(path)}

    return write


@pytest.fixture
def comment(server, waits, event):
    """Runs the command in this process, as a job of a pull request of the server's."""
    request = {"number": NUMBER, "head": {"repo": {"full_name": REPOSITORY}}}
    job = {**server.github(), **event(pull_request=request)}

    def run(report, *args, **variables):
        result = CliRunner().invoke(command, ["-", *args], input=report, env={**job, **variables})
        error = result.exception
        assert error is None or isinstance(error, InputError), result.output + repr(error)
        said = result.output + str(error or "")
        assert TOKEN not in said
        return Outcome(error is not None, said)

    return run
