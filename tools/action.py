"""What action.yml runs: compare a pull request or a merge group with its base, and comment.

Its inputs are the SPVDIFF_* variables that action.yml sets.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from spvdiff.base.errors import InputError
from spvdiff.base.text import one_line
from spvdiff.cli.output import TROUBLE, say
from spvdiff.forge.marker import scope_line
from spvdiff.forge.step_summary import add_to_summary
from spvdiff.forge.target import dig, read_event
from spvdiff.render.formats import DEFAULT_MAX_LENGTH
from spvdiff.triage.git.process import git_program

# Tried in turn until the merge base is there. The last is git's number for the whole history.
_DEPTHS = (64, 1024, 2**31 - 1)
_CHECKOUT_ADVICE = "run actions/checkout first, with `fetch-depth: 0`"


def main() -> int:
    comments = _switch("comment")
    if _input("report"):
        return _comment(Path(_input("report")))
    report = Path(tempfile.mkdtemp(prefix="spvdiff-", dir=os.environ["RUNNER_TEMP"]), "report.md")
    code = _write_reports(report)
    if not report.exists():
        return TROUBLE
    if comments and _pull_request_number():  # a merge group has no conversation
        return max(code, _comment(report))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        add_to_summary(summary, report.read_text(encoding="utf-8"))
    return code


def _write_reports(report: Path) -> int:
    """Write the reports, and return the exit code. A damaged shader gives 2, and is named."""
    paths, folders = _lines("paths"), [_input(side) for side in ("old", "new") if _input(side)]
    if not folders:
        base, head = _commits()
        shared = ["git", f"{_merge_base(base, head)}..{head}", "--fetch-lfs"]
    elif len(folders) == 2 and not paths:
        shared = ["diff"]
    else:
        raise InputError("old and new", "give both, and no paths")

    shared.append(f"--fail-on={_input('fail_on')}")
    shared += (f"--{name}" for name in ("cost", "prove", "validate", "sources") if _switch(name))
    for line in _lines("compile"):
        glob, _, command = line.partition(" ")
        shared += ("--compile", glob.strip("'\""), command)
    for name in ("target_env", "given", "tolerance"):
        shared += (f"--{name.replace('_', '-')}={line}" for line in _lines(name))
    shared += (f"--allow={kind}" for kind in _input("allow").replace(",", " ").split())

    def compare(*flags: str) -> int:
        return _spvdiff(*shared, *flags, "--", *paths, *folders)

    uploads = bool(_input("artifact"))
    ending = (_link() if uploads else "") + scope_line(paths)
    length = DEFAULT_MAX_LENGTH - len(ending)
    code = compare("--format=markdown", f"--max-length={length}", f"--output={report}")
    if not report.exists():
        return code
    _append(report, ending)
    if uploads:
        code = max(code, compare("--format=html", f"--output={report.with_suffix('.html')}"))
        _append(Path(os.environ["GITHUB_OUTPUT"]), f"folder={report.parent}\n")
    return code


def _link() -> str:
    """A link to the request's checks. One to this run would change the comment with every push."""
    if not (number := _pull_request_number()):
        return ""
    checks = (
        f"{os.environ['GITHUB_SERVER_URL']}/{os.environ['GITHUB_REPOSITORY']}/pull/{number}/checks"
    )
    return f"\nThe HTML report is among the artifacts of [the checks]({checks}).\n"


def _pull_request_number() -> object:
    return dig(read_event(os.environ), "pull_request", "number")


def _commits() -> tuple[str, str]:
    """The base and the head of the pull request or merge group."""
    event = read_event(os.environ)
    base, head = (
        str(dig(event, "pull_request", side, "sha") or dig(event, "merge_group", f"{side}_sha"))
        for side in ("base", "head")
    )
    if not all(re.fullmatch(r"[0-9a-f]{40,64}", commit) for commit in (base, head)):
        raise InputError("the event", "run this action `on: pull_request` or `on: merge_group`")
    return base, head


def _merge_base(base: str, head: str) -> str:
    """Find the merge base, fetching as much history as that takes."""
    for depth in _DEPTHS:
        if found := _sure_merge_base(base, head):
            return found
        deeper = [f"--depth={depth}"] if _is_shallow() else []
        if (
            _git("fetch", "--no-tags", "--no-recurse-submodules", *deeper, "origin", base, head)
            is None
        ):
            raise InputError("git", f"cannot fetch the merge base; {_CHECKOUT_ADVICE}")
    if found := _sure_merge_base(base, head):
        return found
    raise InputError("git", f"the pull request has no merge base here; {_CHECKOUT_ADVICE}")


def _sure_merge_base(base: str, head: str) -> str | None:
    """The merge base, or None if a shallow history may lack a nearer common ancestor."""
    found = _git("merge-base", base, head)
    if found and _is_shallow() and _git("rev-list", "--max-parents=0", base, head, f"^{found}"):
        return None
    return found


def _is_shallow() -> bool:
    return _git("rev-parse", "--is-shallow-repository") == "true"


def _git(*args: str) -> str | None:
    """Run git, and return its output or None if it failed. Only `fetch` shows its errors."""
    errors = None if args[0] == "fetch" else subprocess.DEVNULL
    done = subprocess.run([git_program(), *args], stdout=subprocess.PIPE, stderr=errors, text=True)
    return None if done.returncode else done.stdout.strip()


def _comment(report: Path) -> int:
    return _spvdiff("comment", f"--key={_input('key')}", "--", str(report))


def _spvdiff(*args: str) -> int:
    code = subprocess.run([sys.executable, "-P", "-m", "spvdiff", *args]).returncode
    return TROUBLE if code < 0 else code  # killed by a signal


def _input(name: str) -> str:
    return os.environ[f"SPVDIFF_{name.upper()}"].strip()


def _lines(name: str) -> list[str]:
    return [line.strip() for line in _input(name).splitlines() if line.strip()]


def _switch(name: str) -> bool:
    if _input(name).lower() not in ("true", "false"):
        raise InputError(name, "must be true or false")
    return _input(name).lower() == "true"


def _append(path: Path, text: str) -> None:
    with path.open("ab") as file:
        file.write(text.encode())


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (InputError, OSError) as error:
        say(f"spvdiff: {one_line(str(error))}")
        sys.exit(TROUBLE)
