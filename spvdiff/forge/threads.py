"""The comments of one pull request, as each service spells them."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.forge.client import Client, RefusedRequest
from spvdiff.forge.target import Head, Target, dig

_ACTIONS_AUTHOR = "github-actions[bot]"


class Comment(NamedTuple):
    id: int
    author: str | None  # None: the account was deleted
    body: str


class Thread:
    """The comments of a pull request at GitHub or Gitea, which keep them under its issue."""

    _COMMENTS = "issues/{number}/comments"
    _COMMENT = "issues/comments/{id}"
    _REQUEST = "pulls/{number}"
    _HEAD: tuple[str, ...] = ("head", "sha")
    _EDIT = "PATCH"
    _AUTHOR, _LOGIN = "user", "login"

    def __init__(self, client: Client, target: Target, number: int) -> None:
        self._client = client
        self._target = target
        self._number = number

    @staticmethod
    def headers(token: str) -> dict[str, str]:
        return {"authorization": f"Bearer {token}", "accept": "application/vnd.github+json"}

    @cached_property
    def me(self) -> str:
        """The author of what this token writes."""
        login = self._ask_login()
        if not login or not isinstance(login, str):
            raise InputError(self._target.token_variable, "the service does not say whose it is")
        return login

    def head(self) -> Any:
        """The request's latest commit, or None if the token may see only its comments."""
        try:
            return dig(self._client.call("GET", self._url(self._REQUEST)), *self._HEAD)
        except RefusedRequest as refusal:
            if refusal.status not in (403, 404):
                raise
            return None

    def comments(self) -> Iterator[Comment]:
        return map(self._comment, self._client.items(self._url(self._COMMENTS)))

    def create(self, body: str, landed: Callable[[], bool]) -> None:
        self._client.call("POST", self._url(self._COMMENTS), {"body": body}, landed)

    def edit(self, comment: Comment, body: str) -> None:
        self._client.call(self._EDIT, self._url(self._COMMENT, comment), {"body": body})

    def delete(self, comment: Comment) -> None:
        try:
            self._client.call("DELETE", self._url(self._COMMENT, comment))
        except RefusedRequest as refusal:
            if refusal.status != 404:
                raise

    def _url(self, path: str, comment: Comment | None = None) -> str:
        path = path.format(number=self._number, id=comment and comment.id)
        return f"{self._target.project}/{path}"

    def _comment(self, entry: Any) -> Comment:
        number, body = dig(entry, "id"), dig(entry, "body")
        if not isinstance(number, int):
            raise InputError(self._url(self._COMMENTS), "the answer is not a list of comments")
        author = dig(entry, self._AUTHOR, self._LOGIN)
        return Comment(number, author, body if isinstance(body, str) else "")

    def _ask_login(self) -> Any:
        try:
            return dig(self._client.call("GET", f"{self._target.api}/user"), self._LOGIN)
        except RefusedRequest as refusal:
            if refusal.status != 403 or self._target.service != "github":
                raise
            return self._ask_app_login(refusal)

    def _ask_app_login(self, first: RefusedRequest) -> Any:
        """Ask GraphQL for the login of an app, such as Actions, which REST does not know."""
        url = self._target.api.removesuffix("/v3") + "/graphql"
        try:
            answer = self._client.call("POST", url, {"query": "query { viewer { login } }"})
        except RefusedRequest as refusal:
            if refusal.status == 404 and "integration" in first.cause:  # a gateway for REST alone
                return _ACTIONS_AUTHOR
            raise first from None
        return dig(answer, "data", "viewer", "login")


class GitLabThread(Thread):
    _COMMENTS = "merge_requests/{number}/notes"
    _COMMENT = "merge_requests/{number}/notes/{id}"
    _REQUEST = "merge_requests/{number}"
    _HEAD = ("sha",)
    _EDIT = "PUT"
    _AUTHOR, _LOGIN = "author", "username"

    @staticmethod
    def headers(token: str) -> dict[str, str]:
        return {"private-token": token}


THREADS = {"github": Thread, "gitlab": GitLabThread}


def number_at(client: Client, target: Target, head: Head) -> int | None:
    """The open pull request that is at this commit, if one still is."""
    branch = f"{head.owner}:{head.branch}"
    for request in client.items(f"{target.project}/pulls", head=branch, state="open"):
        number = dig(request, "number")
        owner = dig(request, "head", "repo", "owner", "login")
        its_head = Head(owner, dig(request, "head", "ref"), dig(request, "head", "sha"))
        if its_head == head and isinstance(number, int):
            return number
    return None
