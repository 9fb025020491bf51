"""Measuring one case: a pair of files or a pair of folders, beside spirv-diff."""

import json
import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmark import phases
from benchmark.processes import Caps, Outcome, run

Case = dict[str, Any]

_SPVDIFF = [sys.executable, "-m", "spvdiff"]
_PEER = "spirv-diff"
_PEER_LINE = re.compile(rb"^[-+] *(?:%\d+ = )?Op[A-Z]", re.MULTILINE)
_OUTCOME = re.compile(rb"# (\w+): ")
_PEER_LOOP = 'cd "$1" && find . -type f | while read -r f; do spirv-diff "$f" "$2/$f"; done; exit 0'
_PEER_STEPS = 'while [ $# -gt 1 ]; do spirv-diff "$1" "$2" > /dev/null; shift; done'
_OUR_CAPS = Caps(seconds=600, megabytes=64_000)
# The least that a Python tool on these libraries can take.
_START_UP = [sys.executable, "-c", "import click, rapidfuzz"]
_SHORT = 0.2  # seconds; where all the commands are this quick, they are run more often
_MORE_RUNS = 5


def pair(old: Path, new: Path, repeats: int, caps: Caps | None, *, prove: bool = False) -> Case:
    diff = [*_SPVDIFF, str(old), str(new)]
    commands = [(diff, _OUR_CAPS), ([*diff, "-s"], _OUR_CAPS), (_START_UP, _OUR_CAPS)]
    if caps and shutil.which(_PEER):
        commands.append(([_PEER, "--no-color", str(old), str(new)], caps))
    ours, statements, start_up, *peers = _in_turns(commands, repeats)
    case = _figures(ours) | {"start_up": _figures(start_up)["seconds"]}
    case["statements"] = _figures(statements)
    if case["finished"]:
        split = run([sys.executable, phases.__file__, str(old), str(new)], _OUR_CAPS)
        case |= json.loads(split.output)
    if prove:
        case["prove"] = _proof(diff, repeats)
    for peer in peers:
        case["peer"] = _figures(peer) | {"size": len(_PEER_LINE.findall(peer[0].output))}
        case["peer"]["finished"] &= bool(peer[0].output)
    return case


def _proof(diff: list[str], repeats: int) -> Case:
    """The seconds and megabytes that `--prove` adds to a diff, and its outcome."""
    commands = [(diff, _OUR_CAPS), ([*diff, "--prove"], _OUR_CAPS)]
    plain_runs, proof_runs = _in_turns(commands, repeats)
    plain, proved = _figures(plain_runs), _figures(proof_runs)
    outcome = _OUTCOME.match(proof_runs[0].output)
    return {
        "seconds": proved["seconds"] - plain["seconds"],
        "megabytes": proved["megabytes"] - plain["megabytes"],
        "outcome": outcome[1].decode() if outcome else "",
        "finished": plain["finished"] and proved["finished"],
    }


def trees(old: Path, new: Path, repeats: int, caps: Caps | None, copies: int = 1) -> Case:
    if copies > 1:
        with tempfile.TemporaryDirectory() as folder:
            for n in range(copies):
                shutil.copytree(old, Path(folder, "old", str(n)))
                shutil.copytree(new, Path(folder, "new", str(n)))
            return trees(Path(folder, "old"), Path(folder, "new"), repeats, None)
    commands = [([*_SPVDIFF, str(old), str(new)], _OUR_CAPS)]
    if caps and shutil.which(_PEER):
        commands.append((["sh", "-c", _PEER_LOOP, "sh", str(old), str(new.resolve())], caps))
    ours, *peers = _in_turns(commands, repeats)
    case = _figures(ours) | {"files": sum(path.is_file() for path in old.rglob("*"))}
    return case | {"peer": _figures(peers[0])} if peers else case


def steps(log: Path, dumps: Path, repeats: int, caps: Caps | None) -> Case:
    """Each diff of the peer's loop has the time cap."""
    commands = [([*_SPVDIFF, "steps", str(log)], _OUR_CAPS)]
    if caps and shutil.which(_PEER):
        files = [str(path) for path in sorted(dumps.iterdir())]
        caps = caps._replace(seconds=caps.seconds * len(files))
        commands.append((["sh", "-c", _PEER_STEPS, "sh", *files], caps))
    ours, *peers = _in_turns(commands, repeats)
    return _figures(ours) | {"peer": _figures(peers[0])} if peers else _figures(ours)


def _in_turns(commands: Sequence[tuple[list[str], Caps]], repeats: int) -> list[list[Outcome]]:
    """Taking turns, so that a slow spell of the machine falls on all alike."""
    outcomes = [[run(*command)] for command in commands]
    if repeats > 1 and all(first.seconds < _SHORT for (first,) in outcomes):
        repeats *= _MORE_RUNS
    for _ in range(repeats - 1):
        for command, earlier in zip(commands, outcomes, strict=True):
            if earlier[0].finished:
                earlier.append(run(*command))
    return outcomes


def _figures(outcomes: list[Outcome]) -> Case:
    """The fastest run is the figure, since noise only adds; `times` keeps the spread."""
    times = [outcome.seconds for outcome in outcomes]
    return {
        "seconds": min(times),
        "times": times,
        "megabytes": max(outcome.megabytes for outcome in outcomes),
        "finished": all(outcome.finished for outcome in outcomes),
    }
