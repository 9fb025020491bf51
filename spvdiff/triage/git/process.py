"""Running git."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from spvdiff.base.errors import InputError
from spvdiff.base.programs import find_program

# A temporary index must leave no trace in the repository.
_NO_TRACE = ("core.splitIndex=false", "core.fsmonitor=false", f"core.hooksPath={os.devnull}")


def git_program() -> str:
    """The path of git. Raises `InputError` if it is not on the PATH."""
    if not (path := find_program("git")):
        raise InputError("git", "not found on the PATH")
    return path


def git(
    *arguments: str,
    may_fail: bool = False,
    stdin: str = "",
    variables: Mapping[str, str] | None = None,
) -> str:
    """Run git and return its output. A failure raises `InputError`, or gives "" if `may_fail`."""
    done = subprocess.run(
        [git_program(), *arguments],
        input=os.fsencode(stdin),
        capture_output=True,
        env={**os.environ, **(variables or {})},
    )
    if done.returncode == 0:
        return os.fsdecode(done.stdout)
    if may_fail:
        return ""
    cause = os.fsdecode(done.stderr).strip().partition("\n")[0]
    cause = cause.removeprefix("fatal: ").removeprefix("error: ")
    raise InputError("git", cause or f"exit code {done.returncode}")


@contextmanager
def temporary_index(records: Iterable[str]) -> Iterator[Callable[..., str]]:
    """Gives a function that runs git on an index with these records of `--index-info`."""
    settings = [word for setting in _NO_TRACE for word in ("-c", setting)]
    with tempfile.TemporaryDirectory(prefix="spvdiff-") as folder:
        run = partial(git, *settings, variables={"GIT_INDEX_FILE": os.path.join(folder, "index")})
        run("update-index", "-z", "--index-info", stdin="".join(records))
        yield run


def empty_tree() -> str:
    """The name of the tree with no files, in this repository's hash function."""
    return git("hash-object", "-t", "tree", "--stdin").strip()
