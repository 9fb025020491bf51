"""The source against the bundled grammar."""

import json
import re

from spvdiff.spirv.grammar import load_grammar
from tests.support import ROOT


def test_the_source_knows_each_opcode_by_its_main_name():
    """An instruction never has an alias for its name, so a rule that names one is never applied."""
    core = load_grammar().core
    aliases = {name[2:] for name in core.opcodes if core.by_name(name).name != name}
    assert "CooperativeMatrixReduceNV" in aliases
    for path in (ROOT / "spvdiff").rglob("*.py"):
        words = re.findall(r"\b(?:Op)?(\w+)", path.read_text(encoding="utf-8"))
        assert aliases.isdisjoint(words), path


def test_a_relative_folder_is_found_from_the_current_one(tmp_path, monkeypatch):
    for minor in (8, 9):
        version = {"major_version": 1, "minor_version": minor, "revision": 1}
        grammar = version | {"instructions": [], "operand_kinds": []}
        (tmp_path / str(minor)).mkdir()
        monkeypatch.chdir(tmp_path / str(minor))
        (tmp_path / str(minor) / "spirv.core.grammar.json").write_text(json.dumps(grammar))
        assert load_grammar(".").version == (1, minor)
