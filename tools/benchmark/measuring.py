"""Measuring one case: a pair of files or a pair of folders, beside spirv-diff."""

import json
import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

from benchmark import phases
from benchmark.processes import Caps, Command, Outcome, run

Case = dict[str, Any]

_PEER = "spirv-diff"
_PEER_LINE = re.compile(rb"^[-+] *(?:%\d+ = )?Op[A-Z]", re.MULTILINE)
_OUTCOME = re.compile(rb"(?m)^# (same|close|undecided|differs): ")
# The peer exits with 0 whether or not its inputs differ. Its loops print a line for each failure.
_FAILED = "spirv-diff failed"
_PEER_TREES = f"""old=$1 new=$2; shift 2
for file; do spirv-diff "$old/$file" "$new/$file" || echo {_FAILED}; done"""
_PEER_STEPS = f"""
while [ $# -gt 1 ]; do spirv-diff "$1" "$2" > /dev/null || echo {_FAILED}; shift; done"""
_OUR_CAPS = Caps(seconds=600, megabytes=64_000)
# The least that a Python tool on these libraries can take.
_START_UP = Command([sys.executable, "-c", "import click, rapidfuzz"], _OUR_CAPS)
_MAGIC, _GENERATOR_AT = b"\x03\x02\x23\x07", 8
_SHORT = 0.2  # seconds; where all the commands are this quick, they are run more often
_MORE_RUNS = 5


def pair(old: Path, new: Path, repeats: int, caps: Caps | None, *, prove: bool = False) -> Case:
    """Measures the diff of two files, in both views."""
    commands = [_spvdiff(old, new), _spvdiff(old, new, "-s"), _START_UP]
    if caps and shutil.which(_PEER):
        commands.append(Command([_PEER, "--no-color", str(old), str(new)], caps))
    ours, statements, start_up, *peers = _in_turns(commands, repeats)
    case = _figures(ours) | {"start_up": _figures(start_up)["seconds"]}
    case["statements"] = _figures(statements)
    if case["finished"]:
        split = run(Command([sys.executable, phases.__file__, str(old), str(new)], _OUR_CAPS))
        case |= json.loads(split.output)
    if prove:
        case["prove"], output = _proof([old, new], repeats)
        case["prove"]["outcomes"] = {m[1].decode(): 1} if (m := _OUTCOME.search(output)) else {}
    for peer in peers:
        case["peer"] = _figures(peer) | {"size": len(_PEER_LINE.findall(peer[0].output))}
    return case


def trees(
    old: Path, new: Path, repeats: int, caps: Caps | None, copies: int = 1, *, prove: bool = False
) -> Case:
    """Measures the triage of two folders. The peer's loop gets the files that both have."""
    if copies > 1:
        with tempfile.TemporaryDirectory() as folder:
            for n in range(copies):
                _copy_tree(old, Path(folder, "old", str(n)), n)
                _copy_tree(new, Path(folder, "new", str(n)), n)
            return trees(Path(folder, "old"), Path(folder, "new"), repeats, None, prove=prove)
    files = sorted(str(path.relative_to(old)) for path in old.rglob("*") if path.is_file())
    shared = [file for file in files if (new / file).is_file()]
    commands = [_spvdiff(old, new)]
    if caps and shutil.which(_PEER):
        commands.append(Command(["sh", "-c", _PEER_TREES, "sh", str(old), str(new), *shared], caps))
    ours, *peers = _in_turns(commands, repeats)
    case: Case = _figures(ours) | {"files": len(files)}
    if prove:
        case["prove"], output = _proof([old, new, "--format", "json"], repeats)
        is_finished = case["prove"]["finished"]
        case["prove"]["outcomes"] = json.loads(output).get("outcomes", {}) if is_finished else {}
    for peer in peers:
        case["peer"] = _loop_figures(peer, len(shared))
    return case


def sources(old: Path, new: Path, repeats: int) -> Case:
    """Measures the triage of two folders of GLSL, with the compiling that it takes."""
    (ours,) = _in_turns([_spvdiff(old, new, "--sources")], repeats)
    return _figures(ours) | {"files": len(list(old.rglob("*.frag")))}


def steps(log: Path, dumps: Path, repeats: int, caps: Caps | None) -> Case:
    """Measures `spvdiff steps` on a log. Each diff of the peer's loop has the time cap."""
    files = [str(path) for path in sorted(dumps.iterdir())]
    commands = [_spvdiff("steps", log)]
    if caps and shutil.which(_PEER):
        caps = caps._replace(seconds=caps.seconds * len(files))
        commands.append(Command(["sh", "-c", _PEER_STEPS, "sh", *files], caps))
    ours, *peers = _in_turns(commands, repeats)
    case = _figures(ours)
    for peer in peers:
        case["peer"] = _loop_figures(peer, len(files) - 1)
    return case


def whole_proof(old: Path, new: Path, repeats: int) -> tuple[Case, bytes]:
    """Measures a diff with its proof, from start to end, and gives its JSON."""
    (ours,) = _in_turns([_spvdiff(old, new, "--prove", "--format", "json")], repeats)
    return _figures(ours), ours[0].output


def _copy_tree(source: Path, target: Path, number: int) -> None:
    """Copies a folder with other bytes but the same modules, or a triage would skip the repeats."""
    for path in shutil.copytree(source, target).rglob("*"):
        if path.is_file():
            data = bytearray(path.read_bytes())
            if data.startswith(_MAGIC) and len(data) > _GENERATOR_AT:
                data[_GENERATOR_AT] ^= number
            elif data.endswith(b"\n") and b"\0" not in data:
                data += b"\n" * number
            path.write_bytes(data)


def _spvdiff(*arguments: str | Path) -> Command:
    """Our command, which exits with 1 if its inputs differ."""
    return Command([sys.executable, "-m", "spvdiff", *map(str, arguments)], _OUR_CAPS, (0, 1))


def _proof(arguments: list[str | Path], repeats: int) -> tuple[Case, bytes]:
    """Measures what `--prove` adds to a command, and gives what it printed.

    `multiple` is the time with it as a multiple of the time without, in the median turn.
    """
    commands = [_spvdiff(*arguments), _spvdiff(*arguments, "--prove")]
    plain_runs, proof_runs = _in_turns(commands, repeats)
    plain, proved = _figures(plain_runs), _figures(proof_runs)
    turns = zip(proved["times"], plain["times"], strict=False)  # a failed command is not run again
    figures = {
        "seconds": proved["seconds"] - plain["seconds"],
        "multiple": median(with_proof / without for with_proof, without in turns),
        "megabytes": proved["megabytes"] - plain["megabytes"],
        "finished": plain["finished"] and proved["finished"],
    }
    return figures, proof_runs[0].output


def _loop_figures(outcomes: list[Outcome], pairs: int) -> Case:
    """The figures of a loop of the peer, which has finished only if it diffed every pair."""
    failures = max(outcome.output.count(f"{_FAILED}\n".encode()) for outcome in outcomes)
    case = _figures(outcomes) | {"pairs": pairs, "failures": failures}
    case["finished"] &= pairs > 0 and not failures
    return case


def _in_turns(commands: Sequence[Command], repeats: int) -> list[list[Outcome]]:
    """Taking turns, so that a slow spell of the machine falls on all alike."""
    outcomes = [[run(command)] for command in commands]
    if repeats > 1 and all(first.seconds < _SHORT for (first,) in outcomes):
        repeats *= _MORE_RUNS
    for _ in range(repeats - 1):
        for command, earlier in zip(commands, outcomes, strict=True):
            if earlier[0].finished:
                earlier.append(run(command))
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
