"""Bringing our one comment up to date."""

from collections.abc import Callable
from contextlib import closing

from spvdiff.base.errors import InputError
from spvdiff.forge.client import Client, RefusedRequest
from spvdiff.forge.marker import as_stored, is_same_report
from spvdiff.forge.target import Head, ReadOnlyFork, Target
from spvdiff.forge.threads import THREADS, Comment, Thread, number_at

_TOO_LONG = "if the report is too long, write it with a smaller --max-length"
_ADVICE = {
    401: "the token is wrong or has expired",
    404: "check the repository, the number, and that the token may see them",
    413: _TOO_LONG,
    422: _TOO_LONG,
}
_PERMISSIONS = {
    "github": "the token may be read-only: a workflow needs `pull-requests: write` and a fork's"
    " never has it; a Gitea token needs write:issue and read:user",
    "gitlab": "the token needs the api scope, and a role that may comment",
}


def post(target: Target, token: str, body: str, may_open: bool, tell: Callable[[str], None]) -> str:
    """Create or update the comment, and return a line that says what was done.

    `body` starts with its marker. `tell` is called with a message before each retry.
    """
    kind = THREADS[target.service]
    with closing(Client(target.api, token, kind.headers(token), tell)) as client:
        try:
            request = target.request
            number = number_at(client, target, request) if isinstance(request, Head) else request
            if number is None:
                return "no open pull request is at that commit now; nothing was posted"
            thread = kind(client, target, number)
            if target.commit and thread.head() not in (None, target.commit):
                return "a newer push has replaced this job's commit; nothing was posted"
            return _update(thread, body, may_open)
        except RefusedRequest as refusal:
            raise _explained(refusal, target) from None


def _update(thread: Thread, body: str, may_open: bool) -> str:
    for comment in _ours(thread, body):
        if as_stored(comment.body) == body:
            return "the comment is up to date"
        try:
            thread.edit(comment, body)
            return "updated the comment"
        except RefusedRequest as refusal:
            if refusal.status != 404:  # or someone has just deleted it
                raise
    if not may_open:
        return "no changes to report; nothing was posted"
    _create(thread, body)
    return "posted a comment"


def _create(thread: Thread, body: str) -> None:
    in_doubt = False

    def landed() -> bool:
        nonlocal in_doubt
        in_doubt = True
        return bool(_ours(thread, body))

    thread.create(body, landed)
    if in_doubt:  # a slow server may have stored the first try after we looked
        for twin in _ours(thread, body)[1:]:
            thread.delete(twin)


def _ours(thread: Thread, body: str) -> list[Comment]:
    """Our comments, oldest first. Anyone can write the marker, so the author must match too."""
    marked = {
        comment.id: comment for comment in thread.comments() if is_same_report(comment.body, body)
    }
    return sorted(comment for comment in marked.values() if comment.author == thread.me)


def _explained(refusal: RefusedRequest, target: Target) -> InputError:
    if refusal.status == 403 and target.from_fork and target.service == "github":
        cause = "this pull request comes from a fork, so its token is read-only"
        return ReadOnlyFork(refusal.name, f"{refusal.cause} ({cause})")
    advice = _PERMISSIONS[target.service] if refusal.status == 403 else _ADVICE.get(refusal.status)
    return InputError(refusal.name, f"{refusal.cause} ({advice})") if advice else refusal
