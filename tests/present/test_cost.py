"""`--cost`."""

import subprocess

import pytest

from spvdiff.present.cost import count
from tests.read.reading import FORMS, read
from tests.support import SHADERS, module, needs, run
from tests.triage.support import folders, run_json

BARRIER = "OpControlBarrier %u2 %u2 %u1\n"


@needs("spirv-opt")
@pytest.mark.parametrize("path", [SHADERS / "lit.spv", FORMS / "blur.spv", FORMS / "literals.spv"])
def test_words_are_those_of_the_stripped_binary(path):
    command = ["spirv-opt", "--strip-debug", "--skip-validation", path, "-o", "-"]
    stripped = subprocess.run(command, capture_output=True, check=True).stdout
    assert count(read(path.read_bytes())).words == len(stripped) // 4


def test_the_form_and_line_records_make_no_difference():
    paths = "lit.spv", "lit.spvasm", "debug/lit.g.spv"
    first, *others = (count(read((SHADERS / path).read_bytes())) for path in paths)
    assert others == [first, first] and first.opcodes["Sin"] == 1


def test_a_pair(tmp_path):
    old, new = folders(tmp_path, {"a": (module(BARRIER * 2), module(BARRIER))})
    text = run(old / "a", new / "a", "--cost").stdout
    assert "not GPU time" in text and "opcodes: OpControlBarrier -1\n" in text
    assert ["#", "barrier", "2", "1", "-1"] in map(str.split, text.splitlines())


def test_a_tree(tmp_path):
    sizes = {"less": (3, 1), "more": (1, 2), "most": (1, 9), "same": (1, 1)}
    pairs = {name: [module(BARRIER * n) for n in both] for name, both in sizes.items()}
    trees = folders(tmp_path, pairs | {"added": (None, module())})
    cost = run_json("diff", *trees, "--cost")["cost"]
    assert (cost["grew"], cost["shrank"]) == (["most", "more"], ["less"])
    assert [cost[side]["classes"]["barrier"] for side in ("old", "new")] == [5, 12]
    for format_name in ("unified", "markdown", "html"):
        text = run(*trees, "--cost", f"--format={format_name}").stdout
        assert "3 counted, 2 grew, 1 shrank" in text and "most (+8 instructions)" in text
