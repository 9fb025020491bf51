"""Running git."""

import os
import subprocess

from spvdiff.base.errors import InputError


def git(*arguments: str, may_fail: bool = False) -> str:
    try:
        done = subprocess.run(["git", *arguments], stdin=subprocess.DEVNULL, capture_output=True)
    except FileNotFoundError:
        raise InputError("git", "not found on the PATH") from None
    if done.returncode == 0:
        return os.fsdecode(done.stdout)
    if may_fail:
        return ""
    cause = os.fsdecode(done.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
    raise InputError("git", cause or f"exit code {done.returncode}")
