"""Requests to one API: time-outs, retries, redirects and pages. The token goes to no other host."""

import re
from collections.abc import Callable, Iterator, Mapping
from email.utils import mktime_tz, parsedate_tz
from time import sleep, time
from typing import Any

import httpx

from spvdiff.base.errors import InputError
from spvdiff.base.text import shorten
from spvdiff.forge.target import dig

_TIMEOUT = 30.0  # seconds to connect, and of silence
_TRIES = 4
_LONGEST_WAIT = 120.0  # seconds; a job should fail rather than idle for an hour
_MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 307, 308)  # those that mean: send the same request there
_PAGE_SIZE = 100  # the most that GitHub and GitLab give
_MOST_PAGES = 500
_LONGEST_REASON = 300
_FIRST_PAUSE = 1.0  # after a fault; it doubles with each try
_FIRST_LIMIT_PAUSE = 60.0  # GitHub asks for a minute when a rate limit names no time
_CLOCK_STEP = 1.0  # the headers count whole seconds
_LIMIT_PREFIXES = ("x-ratelimit", "ratelimit")  # GitHub's and GitLab's


class RefusedRequest(InputError):
    """An answer that another try would not change."""

    def __init__(self, name: str, cause: str, status: int) -> None:
        super().__init__(name, cause)
        self.status = status


class Client:
    def __init__(
        self, api: str, token: str, headers: Mapping[str, str], tell: Callable[[str], None]
    ) -> None:
        self._token = token
        self._tell = tell
        try:
            self._origin = _origin(httpx.URL(api))
            self._http = httpx.Client(
                headers={"user-agent": "spvdiff", **headers}, timeout=_TIMEOUT
            )
        except (httpx.InvalidURL, ImportError, OSError, ValueError) as error:
            cause = "cannot use this URL, or the proxy or certificate variables"
            raise InputError(api, f"{cause} ({type(error).__name__})") from None

    def close(self) -> None:
        self._http.close()

    def call(
        self, method: str, url: str, body: Any = None, landed: Callable[[], bool] = lambda: False
    ) -> Any:
        """Send a request, with retries, and return the answer's JSON.

        A request that got no answer may still have been carried out. If `landed` finds that it
        was, it is not sent again, and the result is None.
        """
        return self._json(self._request(method, url, body, landed))

    def items(self, url: str, **query: str) -> Iterator[Any]:
        """The entries of a list, page after page."""
        page = httpx.URL(url, params={**query, "per_page": _PAGE_SIZE})
        for _ in range(_MOST_PAGES):
            response = self._request("GET", str(page), None, lambda: False)
            entries = self._json(response)
            if not isinstance(entries, list):
                raise InputError(url, "the answer is not a list; is this the URL of the API?")
            yield from entries
            link = response.links.get("next", {}).get("url")
            if not link:
                return
            following = self._resolve(response, link)
            # A server behind a proxy may not know its own address. Its query still names the page.
            at_home = _origin(following) == self._origin
            page = following if at_home else page.copy_with(query=following.query)
        raise InputError(url, f"the list has not ended after {_MOST_PAGES} pages")

    def _request(
        self, method: str, url: str, body: Any, landed: Callable[[], bool]
    ) -> httpx.Response:
        name = self._hide(f"{method} {url.partition('?')[0]}")
        for tries in range(1, _TRIES + 1):
            response = None
            try:
                response = self._send(method, url, body)
                if response.is_success:
                    return response
                cause = self._reason(response)
                if not response.is_server_error and not _is_rate_limit(response):
                    raise RefusedRequest(name, cause, response.status_code)
            except httpx.RequestError as error:
                cause = self._hide(f"no answer: {str(error) or type(error).__name__}")
            wait = _wait_after(response, tries)
            if wait > _LONGEST_WAIT:
                raise InputError(name, f"{cause}; try again in {wait:.0f} s")
            if tries < _TRIES:
                self._tell(str(InputError(name, f"{cause}; trying again in {wait:.0f} s")))
                sleep(wait)
            if (response is None or response.is_server_error) and landed():
                return httpx.Response(httpx.codes.NO_CONTENT)
        raise InputError(name, f"{cause}; gave up after {_TRIES} tries")

    def _send(self, method: str, url: str, body: Any) -> httpx.Response:
        """Send a request, and follow redirects only within the same origin.

        httpx would follow one anywhere, with GitLab's token header, and turn POST into GET.
        """
        for _ in range(_MOST_REDIRECTS + 1):
            response = self._http.request(method, url, json=body, follow_redirects=False)
            if response.status_code not in _REDIRECTS or "location" not in response.headers:
                return response
            following = self._resolve(response, response.headers["location"])
            if _origin(following) != self._origin:
                there = f"{following.scheme}://{following.netloc.decode()}"
                raise self._fault(response, f"redirected to {there}, which does not get the token")
            url = str(following)
        raise self._fault(response, "too many redirects")

    def _resolve(self, response: httpx.Response, link: str) -> httpx.URL:
        try:
            return response.url.join(link)
        except (httpx.InvalidURL, ValueError):
            raise self._fault(response, "the answer links to something that is no URL") from None

    def _json(self, response: httpx.Response) -> Any:
        try:
            return response.json() if response.content else None
        except (ValueError, RecursionError):
            cause = "the answer is not JSON; is this the URL of the API?"
            raise self._fault(response, cause) from None

    def _reason(self, response: httpx.Response) -> str:
        """Describe a refusal by its status and the service's own words."""
        try:
            answer = response.json()
        except (ValueError, RecursionError):
            answer = None
        errors = dig(answer, "errors")
        parts = [
            f"{response.status_code} {response.reason_phrase}".rstrip(),
            dig(answer, "message") or dig(answer, "error_description") or dig(answer, "error"),
        ]
        if isinstance(errors, list):
            parts += [dig(error, "message") for error in errors]
        words = ": ".join(dict.fromkeys(str(part) for part in parts if part))
        return shorten(self._hide(words), _LONGEST_REASON)

    def _fault(self, response: httpx.Response, cause: str) -> InputError:
        return InputError(self._hide(str(response.url).partition("?")[0]), self._hide(cause))

    def _hide(self, text: str) -> str:
        """Mask the token in a text, since a server or a proxy may repeat it in its answer."""
        return text.replace(self._token, "***")


def _origin(url: httpx.URL) -> tuple[str, bytes]:
    return url.scheme, url.netloc


def _is_rate_limit(response: httpx.Response) -> bool:
    """Whether an answer reports a rate limit.

    GitHub says 403 both for this and for a token that lacks a permission.
    """
    return response.status_code == 429 or (
        response.status_code == 403
        and (_named_wait(response) is not None or "rate limit" in response.text.lower())
    )


def _wait_after(response: httpx.Response | None, tries: int) -> float:
    """The seconds to wait before the next try. `response` is None if the connection failed."""
    named = None if response is None else _named_wait(response)
    if named is not None:
        return max(named, _FIRST_PAUSE)
    limited = response is not None and _is_rate_limit(response)
    return (_FIRST_LIMIT_PAUSE if limited else _FIRST_PAUSE) * 2.0 ** (tries - 1)


def _named_wait(response: httpx.Response) -> float | None:
    headers = response.headers
    now = _date(headers.get("date", "")) or time()  # the two clocks may disagree
    retry_after = headers.get("retry-after", "")
    waits = [_number(retry_after)]
    ends = [_date(retry_after)] + [
        _number(headers.get(f"{prefix}-reset", ""))
        for prefix in _LIMIT_PREFIXES
        if headers.get(f"{prefix}-remaining") == "0"
    ]
    waits += [end - now + _CLOCK_STEP for end in ends if end is not None]
    return next((wait for wait in waits if wait is not None), None)


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"[0-9]{1,15}(\.[0-9]+)?", text) else None


def _date(text: str) -> float | None:
    try:
        parts = parsedate_tz(text)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None
