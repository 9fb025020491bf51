"""Which pull request to comment on, from the variables that a CI service sets."""

import json
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple
from urllib.parse import quote, urlsplit

from spvdiff.base.errors import InputError

_GITHUB_API = "https://api.github.com"


class ReadOnlyFork(InputError):
    """The refusal that every pull request from a fork gets."""


class Head(NamedTuple):
    """The commit that an earlier workflow ran on."""

    owner: str
    branch: str
    commit: str


class Target(NamedTuple):
    service: Literal["github", "gitlab"]  # Gitea speaks GitHub's API
    api: str
    project: str  # its URL in the API
    request: int | Head  # a `workflow_run` event does not give the number of a fork's request
    from_fork: bool = False  # and so has a token that only reads, or none
    commit: str | None = None  # the head of the request that this job was started for

    @property
    def token_variable(self) -> str:
        return f"{self.service.upper()}_TOKEN"


def find_target(environment: Mapping[str, str], number: int | None) -> Target:
    if environment.get("CI_API_V4_URL"):
        return _gitlab(environment, number)
    return _github(environment, number)


def find_token(environment: Mapping[str, str], target: Target) -> str:
    token = environment.get(target.token_variable, "").strip()
    if not token and target.service == "gitlab":
        if target.from_fork:
            raise ReadOnlyFork(
                target.token_variable, "a fork's pipeline has none: nothing was posted"
            )
        cause = "not set; a merge request pipeline does not get a variable that is protected"
        raise InputError(target.token_variable, cause)
    if not token:
        raise InputError(target.token_variable, "not set; it needs a token that may write comments")
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError(target.token_variable, "has a character that no token has")
    return token


def _github(environment: Mapping[str, str], number: int | None) -> Target:
    repository = environment.get("GITHUB_REPOSITORY", "")
    if not re.fullmatch(r"(?!\.+/)[\w.-]+/(?!\.+$)[\w.-]+", repository, re.ASCII):
        raise InputError("GITHUB_REPOSITORY", "set it to OWNER/NAME (on GitLab, set CI_API_V4_URL)")
    api = _api_url("GITHUB_API_URL", environment.get("GITHUB_API_URL") or _GITHUB_API)
    event = read_event(environment)
    request = number or _request_in(event)
    if not request:
        raise InputError("GITHUB_EVENT_PATH", "names no pull request; give its number with --pr")
    # A fork that was deleted has no name. A `pull_request_target` workflow's token may write.
    from_fork = (
        dig(event, "pull_request", "head") is not None
        and dig(event, "pull_request", "head", "repo", "full_name") != repository
        and environment.get("GITHUB_EVENT_NAME") != "pull_request_target"
    )
    is_own = request == dig(event, "pull_request", "number")
    commit = dig(event, "pull_request", "head", "sha") if is_own else None
    return Target("github", api, f"{api}/repos/{repository}", request, from_fork, commit)


def _gitlab(environment: Mapping[str, str], number: int | None) -> Target:
    api = _api_url("CI_API_V4_URL", environment["CI_API_V4_URL"])
    # A fork's pipeline has a project of its own; the merge request is in the other.
    project = environment.get("CI_MERGE_REQUEST_PROJECT_ID") or environment.get("CI_PROJECT_ID")
    if not project:
        raise InputError("CI_PROJECT_ID", "not set")
    given = environment.get("CI_MERGE_REQUEST_IID", "")
    if not number and not re.fullmatch(r"[0-9]{1,18}", given):
        cause = "names no merge request; run in a merge request pipeline, or give --pr"
        raise InputError("CI_MERGE_REQUEST_IID", cause)
    from_fork = environment.get("CI_MERGE_REQUEST_SOURCE_PROJECT_ID", project) != project
    url = f"{api}/projects/{quote(project, safe='')}"
    request = number or int(given)
    # Only a pipeline of merged results, which runs on a merge commit, has the first variable.
    head = environment.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or environment.get("CI_COMMIT_SHA")
    return Target("gitlab", api, url, request, from_fork, head if str(request) == given else None)


def _api_url(variable: str, url: str) -> str:
    """Check the URL of an API. An error does not repeat it, since it may hold a password."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[@?#\s]", url) or not url.isprintable():
        raise InputError(variable, "must be an http or https URL with no user name and no query")
    return url.rstrip("/")


def read_event(environment: Mapping[str, str]) -> Any:
    """What started this workflow, or None outside one."""
    path = environment.get("GITHUB_EVENT_PATH")
    if not path:
        return None
    try:
        with open(path, "rb") as file:
            return json.load(file)
    except OSError as error:
        raise InputError(path, f"cannot read the event: {error.strerror}") from None
    except (ValueError, RecursionError):
        raise InputError(path, "the event is not JSON") from None


def dig(value: Any, *keys: str) -> Any:
    """A value in nested JSON objects, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _request_in(event: Any) -> int | Head | None:
    holder = "issue" if dig(event, "issue", "pull_request") else "pull_request"
    number = dig(event, holder, "number")
    if isinstance(number, int):
        return number
    run = dig(event, "workflow_run")
    owner = dig(run, "head_repository", "owner", "login")
    head = Head(owner, dig(run, "head_branch"), dig(run, "head_sha"))
    return head if all(isinstance(part, str) for part in head) else None
