"""Running git."""

import os
import subprocess
from collections.abc import Mapping

from spvdiff.base.errors import InputError


def git(
    *arguments: str,
    may_fail: bool = False,
    stdin: str = "",
    variables: Mapping[str, str] | None = None,
) -> str:
    """Run git and return its output. A failure raises `InputError`, or gives "" if `may_fail`."""
    try:
        done = subprocess.run(
            ["git", *arguments],
            input=os.fsencode(stdin),
            capture_output=True,
            env={**os.environ, **(variables or {})},
        )
    except FileNotFoundError:
        raise InputError("git", "not found on the PATH") from None
    if done.returncode == 0:
        return os.fsdecode(done.stdout)
    if may_fail:
        return ""
    cause = os.fsdecode(done.stderr).strip().partition("\n")[0]
    cause = cause.removeprefix("fatal: ").removeprefix("error: ")
    raise InputError("git", cause or f"exit code {done.returncode}")


def empty_tree() -> str:
    """The name of the tree with no files, in this repository's hash function."""
    return git("hash-object", "-t", "tree", "--stdin").strip()
