"""Whether an answer is worth another try, and how many seconds to wait first."""

import re
import time
from email.utils import mktime_tz, parsedate_tz

import httpx

_FIRST_PAUSE = 1.0  # after a fault; it doubles with each try
_FIRST_LIMIT_PAUSE = 60.0  # GitHub asks for a minute when a rate limit names no time
_CLOCK_STEP = 1.0  # the headers count whole seconds
_LIMIT_PREFIXES = ("x-ratelimit", "ratelimit")  # GitHub's and GitLab's


def is_rate_limit(response: httpx.Response) -> bool:
    """Whether an answer reports a rate limit.

    GitHub says 403 both for this and for a token that lacks a permission.
    """
    return response.status_code == 429 or (
        response.status_code == 403
        and (_named_wait(response) is not None or "rate limit" in response.text.lower())
    )


def wait_after(response: httpx.Response | None, tries: int) -> float:
    """The seconds to wait before the next try. `response` is None if the connection failed."""
    named = None if response is None else _named_wait(response)
    if named is not None:
        return max(named, _FIRST_PAUSE)
    limited = response is not None and is_rate_limit(response)
    return (_FIRST_LIMIT_PAUSE if limited else _FIRST_PAUSE) * 2.0 ** (tries - 1)


def _named_wait(response: httpx.Response) -> float | None:
    headers = response.headers
    now = _date(headers.get("date", "")) or time.time()  # the two clocks may disagree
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
