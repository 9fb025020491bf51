"""A loopback server that keeps comments as GitHub and GitLab say they do, and fails on demand."""

import json
import os
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

TOKEN = "token-5d1c0e7a"
REPOSITORY = "team/shaders"
NUMBER = 7
PAGE_SIZE = 3
_INHERITED = re.compile(r"(GITHUB|GITLAB|GITEA|CI|RUNNER|GIT)_.*|.*_PROXY", re.IGNORECASE)


def forget_ci(monkeypatch):
    """No test may reach the service, or write to the files, of the CI that runs it."""
    for name in [name for name in os.environ if _INHERITED.fullmatch(name)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", "*")


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    body: object


class Answer(NamedTuple):
    status: int | None  # None drops the connection
    body: object = None
    headers: dict | None = None
    carried_out: bool = False  # the request takes effect all the same


class Fake(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = self.link_base = f"http://127.0.0.1:{self.server_port}"
        self.login = "bot"
        self.is_app = False
        self.comments = {}
        self.pulls = []
        self.head = None  # the commit that the request is at
        self.requests = []
        self._faults = []
        self._last_id = 100

    def github(self, api=""):
        return {
            "GITHUB_API_URL": self.url + api,
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_TOKEN": TOKEN,
        }

    def gitlab(self):
        return {
            "CI_API_V4_URL": f"{self.url}/api/v4",
            "CI_PROJECT_ID": "99",
            "CI_MERGE_REQUEST_PROJECT_ID": "42",
            "CI_MERGE_REQUEST_IID": str(NUMBER),
            "GITLAB_TOKEN": TOKEN,
        }

    def add(self, author, body):
        self._last_id += 1
        self.comments[self._last_id] = (author, body.strip())

    def fail(self, method, *answers, path=""):
        """The next requests of this method get these answers. A function is called for its own."""
        self._faults += [(method, path, answer) for answer in answers]

    @property
    def bodies(self):
        return [body for _, body in self.comments.values()]

    @property
    def writes(self):
        return [r.method for r in self.requests if r.method != "GET" and "graphql" not in r.path]

    def answer(self, request):
        self.requests.append(request)
        for index, (method, path, answer) in enumerate(self._faults):
            if method == request.method and path in request.path:
                del self._faults[index]
                answer = answer(request) if callable(answer) else answer
                if answer.carried_out:
                    self.serve(request)
                return answer
        return self.serve(request)

    def serve(self, request):
        if request.path.startswith("/api/v4/"):
            allowed = request.headers.get("private-token") == TOKEN
            return (
                self._gitlab(request) if allowed else Answer(401, {"message": "401 Unauthorized"})
            )
        allowed = request.headers.get("authorization") == f"Bearer {TOKEN}"
        return self._github(request) if allowed else Answer(401, {"message": "Bad credentials"})

    def _github(self, request):
        path = request.path.removeprefix("/api/v3")
        if path == "/user" and self.is_app:
            return Answer(403, {"message": "Resource not accessible by integration"})
        if path == "/user":
            return Answer(200, {"login": self.login})
        if request.path in ("/graphql", "/api/graphql") and "viewer" in request.body["query"]:
            return Answer(200, {"data": {"viewer": {"login": self.login}}})
        if path == f"/repos/{REPOSITORY}/pulls":
            return Answer(200, self.pulls)
        if path == f"/repos/{REPOSITORY}/pulls/{NUMBER}":
            return Answer(200, {"head": {"sha": self.head}})
        if request.body and len(request.body["body"]) > 65_536:
            error = {"field": "body", "message": "Body is too long (maximum is 65536 characters)"}
            return Answer(422, {"message": "Validation Failed", "errors": [error]})
        issues = f"/repos/{REPOSITORY}/issues"
        paths = f"{issues}/{NUMBER}/comments", f"{issues}/comments"
        return self._thread(request, path, *paths, "PATCH", "user", "login")

    def _gitlab(self, request):
        if request.path == "/api/v4/user":
            return Answer(200, {"username": self.login})
        if request.path == f"/api/v4/projects/42/merge_requests/{NUMBER}":
            return Answer(200, {"sha": self.head})
        notes = f"/api/v4/projects/42/merge_requests/{NUMBER}/notes"
        return self._thread(request, request.path, notes, notes, "PUT", "author", "username")

    def _thread(self, request, path, every, one, edit, author_key, login_key):
        if (request.method, path) == ("GET", every):
            page = int(request.query.get("page", 1))
            entries = [
                {"id": number, "body": body, author_key: author and {login_key: author}}
                for number, (author, body) in self.comments.items()
            ][(page - 1) * PAGE_SIZE :]
            link = f'<{self.link_base}{request.path}?page={page + 1}>; rel="next"'
            return Answer(200, entries[:PAGE_SIZE], {"Link": link} if entries[PAGE_SIZE:] else {})
        if (request.method, path) == ("POST", every):
            self.add(self.login, request.body["body"])
            return Answer(201, {"id": self._last_id})
        number = next((number for number in self.comments if path == f"{one}/{number}"), None)
        if number and request.method == edit:
            self.comments[number] = (self.comments[number][0], request.body["body"].strip())
            return Answer(200, {"id": number})
        if number and request.method == "DELETE":
            del self.comments[number]
            return Answer(204)
        return Answer(404, {"message": "Not Found"})


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        url = urlsplit(self.path)
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        query, body = dict(parse_qsl(url.query)), json.loads(data or "null")
        status, body, headers, _ = self.server.answer(
            Request(self.command, url.path, query, headers, body)
        )
        if status is None:
            return
        data = (
            b"" if body is None else body if isinstance(body, bytes) else json.dumps(body).encode()
        )
        self.send_response_only(status)
        for name, value in {**(headers or {}), "Content-Length": len(data)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _handle


@contextmanager
def serving():
    with Fake() as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
