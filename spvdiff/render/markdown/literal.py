"""Text from a pull request, spelled so that it stays text.

It is always set as code. Escaping prose would not do: the services look for `@person`, `#12` and
addresses in the rendered text, and pass over code alone. None of it ever starts a line, which is
where GitLab looks for a quick action.
"""

import html
import re
from collections.abc import Iterable
from itertools import takewhile
from operator import eq

from spvdiff.base.text import one_line, shorten

_LONGEST_SPAN = 400
_LONGEST_LINE = 2_000
_KEPT_BEFORE_A_CHANGE = 100
_SHORTEST_FENCE = 3
# Renderers count backticks only so far, so a longer run cannot be fenced in.
_LONGEST_RUN = 16
_RUNS = re.compile(r"`+")


def code(text: str) -> str:
    """Sets text as code, for a paragraph or a list."""
    text = shorten(_tame(text), _LONGEST_SPAN) or " "
    ticks = "`" * (_longest_run(text) + 1)
    # A renderer takes one space off each end, unless there are only spaces.
    pad = " " if {text[0], text[-1]} & set("` ") and text.strip(" ") else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def cell(text: str) -> str:
    """Sets text as code for a table, whose rows are split before code is looked for."""
    return code(text).replace("|", "\\|")


def html_code(text: str) -> str:
    """Sets text as code for a `<summary>`, where markdown is not read."""
    return f"<code>{html.escape(shorten(_tame(text), _LONGEST_SPAN), quote=False)}</code>"


def diff_line(line: str, partner: str = "") -> str:
    """Makes a line safe and short enough for `fenced`. It must start with a diff's mark.

    A long one is cut around the place where it first differs from its partner on the other side.
    """
    line = _tame(line.removesuffix("\r"))
    if len(line) <= _LONGEST_LINE:
        return line
    alike = sum(takewhile(bool, map(eq, line[1:], _tame(partner)[1:])))
    start = 1 + (alike - _KEPT_BEFORE_A_CHANGE if alike > _LONGEST_LINE // 2 else 0)
    start = min(start, len(line) - _LONGEST_LINE + 1)
    stop = start + _LONGEST_LINE - 1
    before = f"({start - 1:,} characters left out) ..." if start > 1 else ""
    after = f"... ({len(line) - stop:,} characters left out)" if stop < len(line) else ""
    return f"{line[0]}{before}{line[start:stop]}{after}"


def is_cut(line: str) -> bool:
    """Whether `diff_line` shortened this line. Its note about that makes the line overlong."""
    return len(line) > _LONGEST_LINE


def fenced(lines: Iterable[str]) -> str:
    """A block of diff. Each line must come from `diff_line`."""
    return _fence("\n".join(lines), "diff")


def command(text: str) -> str:
    return _fence(_tame(text), "sh")


def _fence(text: str, language: str) -> str:
    fence = "`" * max(_SHORTEST_FENCE, _longest_run(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _tame(text: str) -> str:
    def spell(run: re.Match[str]) -> str:
        return run[0] if len(run[0]) <= _LONGEST_RUN else "\\x60" * len(run[0])

    text = one_line(text)
    return _RUNS.sub(spell, text) if "`" in text else text


def _longest_run(text: str) -> int:
    return max(map(len, _RUNS.findall(text))) if "`" in text else 0
