"""The hidden lines by which a later run finds its comment."""

import re
from collections.abc import Iterable
from zlib import crc32

DEFAULT_KEY = "default"
LONGEST_KEY = 64
_SCOPE = r"<!-- spvdiff paths: [0-9a-f]{8} -->"


def is_key(text: str) -> bool:
    return len(text) <= LONGEST_KEY and re.fullmatch(r"[A-Za-z0-9_.-]+", text) is not None


def marked(report: str, key: str) -> str:
    return as_stored(f"<!-- spvdiff comment: {key} -->\n{report}")


def as_stored(body: str) -> str:
    """Remove the white space that a service, or an edit in its web page, may change."""
    return body.replace("\r", "").strip()


def scope_line(pathspecs: Iterable[str]) -> str:
    """A hidden last line that keeps the reports on different paths in different comments."""
    text = "\0".join(sorted(set(pathspecs)))
    return f"\n<!-- spvdiff paths: {crc32(text.encode(errors='replace')):08x} -->\n"


def is_same_report(comment: str, body: str) -> bool:
    """Whether `body` is the next version of a comment: it has the same key, and no other paths.

    Only the first line counts for the key, since a reply that quotes the comment repeats it.
    """
    old, new = as_stored(comment).split("\n"), body.split("\n")
    return old[0] == new[0] and (old[-1] == new[-1] or not re.fullmatch(_SCOPE, old[-1]))
