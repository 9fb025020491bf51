"""What users stored with an earlier release still opens. The names and texts are 48af828's."""

import subprocess

import spvdiff
from tests.forge.fake import NUMBER, forget_ci, serving
from tests.support import SHADERS, needs, run, run_pytest
from tests.triage.support import LIT, LIT_EDITED, contents, write

SUITE = """
from pathlib import Path
import pytest

BINARY, TEXT = Path("out.spv").read_bytes(), Path("out.spvasm").read_text()

def test_twice(spirv_golden):
    spirv_golden(BINARY)
    spirv_golden(TEXT)

class TestKind:
    @pytest.mark.parametrize("name", ["a/b", "name1"])
    def test_odd(self, spirv_golden, name):
        spirv_golden(BINARY)
"""
ASSEMBLY = (SHADERS / "lit.spvasm").read_bytes()
GOLDENS = {
    "goldens/test_shaders/test_twice.spv": LIT,
    "goldens/test_shaders/test_twice.2.spvasm": ASSEMBLY,
    "goldens/test_shaders/TestKind.test_odd[a_b]-adbaf678.spv": LIT,
    "goldens/test_shaders/TestKind.test_odd[name1].spv": LIT,
}
COMMENT = "<!-- spvdiff comment: default -->\n<!-- spvdiff: changes -->\n\n**SPIR-V: ...**"


def test_pytest_goldens(tmp_path):
    write(tmp_path, GOLDENS | {"test_shaders.py": SUITE, "out.spv": LIT, "out.spvasm": ASSEMBLY})
    assert "3 passed" in run_pytest(tmp_path).stdout
    write(tmp_path, {"out.spv": LIT_EDITED})
    assert "3 passed" in run_pytest(tmp_path, "--spvdiff-update").stdout
    updated = {f"goldens/{path}": data for path, data in contents(tmp_path / "goldens").items()}
    assert updated == {path: LIT_EDITED if data is LIT else data for path, data in GOLDENS.items()}


@needs("spirv-dis")
def test_an_incomplete_binary_opens_whole_as_assembly():
    """Release 1074ac4 read a binary that calls a function which it lacks."""
    cut = LIT[: LIT.index(b"\x38\0\1\0") + 4]
    done = subprocess.run(["spirv-dis", "-"], input=cut, capture_output=True, check=True)
    instructions = [line for line in done.stdout.splitlines() if not line.startswith(b";")]
    diff = spvdiff.diff(b"", done.stdout)
    assert diff.added == len(instructions) and not diff.warnings


def test_a_posted_comment(monkeypatch):
    forget_ci(monkeypatch)
    with serving() as server:
        server.add("bot", COMMENT)
        done = run("comment", "-", "--pr", NUMBER, stdin=b"new", env=server.github())
        assert done.stdout == "updated the comment\n"
        assert server.bodies == ["<!-- spvdiff comment: default -->\nnew"]
