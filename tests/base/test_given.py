"""Reading `--given`."""

import json

import pytest

from spvdiff.base.errors import InputError
from spvdiff.base.given import read_given

DIFFERS = {
    "outcome": "differs",
    "input": [{"name": "a", "value": "1"}, {"name": "b", "value": "2"}],
}


@pytest.fixture
def saved(tmp_path):
    def save(result):
        (tmp_path / "a=b.json").write_text(json.dumps(result))
        return str(tmp_path / "a=b.json")

    return save


def test_a_value_or_a_range():
    words = ["N=1", "material.roughness = 0.05..1", "v[0].x=-1.5", "on=true", "N=0x20"]
    assert read_given(words) == (
        (
            ("N", "0x20", "0x20"),
            ("material.roughness", "0.05", "1"),
            ("v[0].x", "-1.5", "-1.5"),
            ("on", "true", "true"),
        ),
        False,
    )


@pytest.mark.parametrize("word", ["", "N", "N=", "=1", "N=1..", "N=1..2..3", "N=0...5", "N=2..1"])
def test_a_malformed_condition(word):
    with pytest.raises(InputError, match="--given"):
        read_given([word])


@pytest.mark.parametrize(
    "result",
    [{"proof": DIFFERS}, {"files": [{}, {"proof": {"outcome": "same"}}, {"proof": DIFFERS}]}],
)
def test_a_file_gives_a_whole_input_that_a_condition_overrides(saved, result):
    assert read_given(["b=3", saved(result)]) == ((("a", "1", "1"), ("b", "3", "3")), True)


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        ([], "not a diff or a report"),
        ({"proof": {"outcome": "differs", "input": [1]}}, "not a diff or a report"),
        ({"proof": {"outcome": "same"}}, "it has no input"),
        ({"files": [{"proof": DIFFERS}] * 2}, "2 files in it differ"),
    ],
)
def test_a_file_without_one_input(saved, result, cause):
    with pytest.raises(InputError, match=cause):
        read_given([saved(result)])
