"""The globs of `--include`, `--exclude` and `--compile`."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import accumulate


def matches(paths: Iterable[str], globs: Iterable[str]) -> bool:
    """Whether a glob matches a file or a folder above it: by name, or by path if it has a `/`."""
    for glob in globs:
        pattern = glob.replace(os.sep, "/").rstrip("/")
        by_path = "/" in pattern
        pattern = pattern.removeprefix("./").removeprefix("/")
        patterns = {pattern, pattern.replace("**/", "")}
        for path in paths:
            parts = path.split("/")
            names = accumulate(parts, "{}/{}".format) if by_path else parts
            if any(fnmatchcase(name, pattern) for name in names for pattern in patterns):
                return True
    return False
