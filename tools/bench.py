"""Measure diff size, time and peak memory, beside spirv-diff if that is on PATH.

\b
Examples:
  python tools/bench.py run --save before.json
  python tools/bench.py run --sizes '' some/folder/of/pairs
  python tools/bench.py prove some/folder/of/refactors
  python tools/bench.py compare before.json after.json
"""

import json
import os
import platform
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import click
from benchmark import measuring, proofs, tables, workloads
from benchmark.processes import Caps
from rich.console import Console

_TREE_COPIES = 10
_TABLE_WIDTH = 260
_EXISTING = click.Path(exists=True, path_type=Path)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("folders", nargs=-1, type=_EXISTING)
@click.option("--sizes", default="1,10,100", show_default=True, help="Thousands of instructions.")
@click.option("--repeats", default=3, show_default=True, type=click.IntRange(1))
@click.option("--peer/--no-peer", default=True, help="Also run spirv-diff.")
@click.option("--peer-seconds", default=60.0, show_default=True, help="spirv-diff's time cap.")
@click.option("--peer-megabytes", default=4096, show_default=True, help="Its memory cap.")
@click.option("--prove", is_flag=True, help="Also measure what --prove adds, and its outcomes.")
@click.option("--save", type=click.Path(path_type=Path), help="Write the run as JSON.")
def run(
    folders: tuple[Path, ...],
    sizes: str,
    repeats: int,
    peer: bool,
    peer_seconds: float,
    peer_megabytes: int,
    prove: bool,
    save: Path | None,
) -> None:
    """Measure the generated workloads, and every case below FOLDERS.

    A case is a folder that holds `old.*` and `new.*`, or the folders `old` and `new`. Those are
    triaged, and again as ten copies.
    """
    caps = Caps(peer_seconds, peer_megabytes) if peer else None
    cases = {}
    with tempfile.TemporaryDirectory() as scratch:
        thousands = [int(size) * 1000 for size in sizes.split(",") if size]
        generated = list(workloads.generate(Path(scratch, "generated"), thousands))
        for old, new in _cases([*generated, *folders]):
            name = "/".join(old.resolve().parent.parts[-2:])
            click.echo(name, err=True)
            if old.name == "log.txt":
                cases[name] = measuring.steps(old, new, repeats, caps)
            elif old.parent.name.startswith(workloads.SOURCES):
                cases[name] = measuring.sources(old, new, repeats)
            elif old.is_dir():
                cases[name] = measuring.trees(old, new, repeats, caps, prove=prove)
                cases[f"{name} x{_TREE_COPIES}"] = measuring.trees(
                    old, new, 1, None, _TREE_COPIES, prove=prove
                )
            else:
                cases[name] = measuring.pair(old, new, repeats, caps, prove=prove)
    Console(width=_TABLE_WIDTH).print(tables.run_table(cases))
    for sentence in tables.peer_failures(cases):
        click.echo(sentence)
    if save:
        _save(save, cases)


@main.command()
@click.argument("folders", nargs=-1, type=_EXISTING)
@click.option("--repeats", default=1, show_default=True, type=click.IntRange(1))
@click.option("--save", type=click.Path(path_type=Path), help="Write the run as JSON.")
def prove(folders: tuple[Path, ...], repeats: int, save: Path | None) -> None:
    """Measure whole proofs: of a shader with a 32-tap loop, and of every pair below FOLDERS.

    A pair is `old.*` with `new.*`, or a GLSL file `base.*` with another beside it. Needs glslang.
    """
    summaries = []
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        cases = {proofs.TAPS: proofs.measure(*proofs.write_taps(scratch), scratch, repeats)}
        for folder in folders:
            measured = {}
            for old, new in (*_cases([folder]), *proofs.refactors(folder)):
                name = f"{new.resolve().parent.name}/{new.stem}"
                click.echo(name, err=True)
                measured[name] = proofs.measure(old, new, scratch, repeats)
            if not measured:
                raise click.UsageError(f"{folder} has no pair.")
            summaries.append(tables.proof_summary(str(folder), [*measured.values()]))
            cases |= measured
    Console(width=_TABLE_WIDTH).print(tables.proof_table(cases))
    click.echo("\n".join(summaries))
    if save:
        _save(save, cases)


@main.command()
@click.argument("before", type=_EXISTING)
@click.argument("after", type=_EXISTING)
def compare(before: Path, after: Path) -> None:
    """Show what changed between two saved runs, the largest change first."""
    found = tables.changes(*(json.loads(path.read_text())["cases"] for path in (before, after)))
    Console(width=_TABLE_WIDTH).print(
        tables.change_table(found) if found else "No change beyond the noise."
    )


def _save(path: Path, cases: dict[str, measuring.Case]) -> None:
    machine = f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    path.write_text(json.dumps({"machine": machine, "cases": cases}, indent=1) + "\n")


def _cases(folders: Iterable[Path]) -> Iterator[tuple[Path, Path]]:
    for top in folders:
        for folder, subfolders, files in os.walk(top):
            subfolders.sort()
            sides = {name.partition(".")[0]: Path(folder, name) for name in files + subfolders}
            if "old" in sides and "new" in sides:
                subfolders.clear()
                yield sides["old"], sides["new"]
            elif "log.txt" in files and "dumps" in subfolders:
                yield sides["log"], sides["dumps"]


if __name__ == "__main__":
    main()
