"""Realistic pairs in every format, against the files in `snapshots/`.

After a deliberate change of output, run with `SPVDIFF_UPDATE_SNAPSHOTS=1` and read the git diff.
"""

import json
import os
import re
from pathlib import Path

import pytest

from spvdiff.cli.group import main
from tests.support import TESTDATA

SNAPSHOTS = Path(__file__).parent / "snapshots"
PAIRS = {
    "lit": ("shaders/lit.spv", "shaders/lit-edited.spvasm"),
    "lines": ("shaders/debug/lit.g.spv", "shaders/debug/cosine.g.spv"),
    "debug-info": ("shaders/debug/lit.gVS.spv", "shaders/debug/cosine.gVS.spv"),
    "member": ("edits/member/old.spv", "edits/member/new.spv"),
    "helper": ("edits/helper/old.spv", "edits/helper/new.spv"),
    "kernel": ("edits/kernel/old.opt.spv", "edits/kernel/new.opt.spv"),
    "goldens": ("goldens/old", "goldens/new"),
    "proof": ("goldens/old/edge.spv", "goldens/new/edge.spv", "--prove"),
    "proofs": ("goldens/old", "goldens/new", "--fail-on=differs", "--include=[ceg]*"),
}
FLAGS = {
    "diff": [],
    "statements.diff": ["--view", "statements"],
    "columns.txt": ["--side-by-side"],
    "md": ["--format", "markdown"],
    "json": ["--format", "json", "-U0"],
    "html": ["--format", "html"],
    "xml": ["--format", "junit"],
}
CASES = [
    *((pair, suffix) for pair in PAIRS for suffix in ("diff", "statements.diff", "md")),
    *((pair, "columns.txt") for pair in ("lit", "goldens")),
    *((pair, "json") for pair in ("lit", "lines", "goldens")),
    *((pair, "html") for pair in ("kernel", "goldens")),
    ("goldens", "xml"),
    *(("proof", suffix) for suffix in ("columns.txt", "json", "html")),
    ("proofs", "xml"),
]


def readable(text, suffix):
    if os.name == "nt":  # where printed commands have the quotes of cmd.exe
        text = re.sub(r'"(--include=[^"]*)"', r"'\1'", text)
    if suffix == "json":
        indented = json.dumps(json.loads(text), indent=1) + "\n"
        return re.sub(r"\[\s+(\d+),\s+(\d+)\s+\]", r"[\1, \2]", indented)
    if suffix == "html":  # the rest is the style sheet and the script
        return re.search(r"(?s)<main>.*</main>\n", text)[0]
    return text


@pytest.mark.parametrize(("pair", "suffix"), CASES)
def test_snapshot(pair, suffix, tmp_path, monkeypatch):
    monkeypatch.chdir(TESTDATA)
    monkeypatch.setenv("COLUMNS", "140")
    output = tmp_path / "output"
    main([*PAIRS[pair], *FLAGS[suffix], "-o", str(output)], standalone_mode=False)
    text = readable(output.read_text(encoding="utf-8"), suffix)
    snapshot = SNAPSHOTS / f"{pair}.{suffix}"
    if os.environ.get("SPVDIFF_UPDATE_SNAPSHOTS"):
        snapshot.write_text(text, encoding="utf-8", newline="\n")
    assert text == snapshot.read_text(encoding="utf-8")
