"""A comment fits its length, stays well formed, and gives up the least important detail first."""

import re

import pytest

from spvdiff.forge.marker import LONGEST_KEY, marked
from spvdiff.render.formats import DEFAULT_MAX_LENGTH, View
from spvdiff.render.markdown import diff_comment
from tests.render.markdown.awkward import on_github, pair_with, report_with
from tests.support import diff_text, module


@pytest.mark.parametrize("length", [500, 501, 700, 1000, 2500, 9000, DEFAULT_MAX_LENGTH])
@pytest.mark.parametrize("name", ["a```|<b>", "é" * 3000], ids=["markup", "long"])
def test_it_fits_with_the_marker_and_is_whole(length, name):
    report = report_with(name, groups=300, files=3, max_length=length)
    assert f"Shortened to fit {length:,} characters" in report and "left out" in report
    for text in (report, pair_with(name, max_length=length)):
        assert len(marked(text, "k" * LONGEST_KEY)) <= length
        assert "b" not in on_github(text).tags and "**SPIR-V: " in text


def test_examples_go_before_groups_and_groups_before_interface_changes():
    def shown(length):
        text = report_with("name", groups=8, max_length=length)
        return text.count("```diff"), text.count("| `g"), len(re.findall(r"- `name\d` in", text))

    sizes = [shown(length) for length in range(500, 9000, 100)]
    assert sizes[-1] == (8, 8, 8) and any(0 < examples < 8 for examples, _, _ in sizes)
    assert all(rows == 8 for examples, rows, _ in sizes if examples)
    assert all(changes == 8 for _, rows, changes in sizes if rows)


def test_a_long_diff_fills_the_room_and_counts_the_rest():
    body = "\n".join(f"%v{n} = OpIAdd %uint %u1 %u2" for n in range(400))
    diff = diff_text(module(), module(body))
    whole, short = (diff_comment.render(diff, View(max_length=n)) for n in (99_999, 3000))
    whole_lines, short_lines = (
        max(on_github(t).code, key=len).splitlines() for t in (whole, short)
    )
    assert "left out" not in whole and 2800 < len(short) <= 3000
    assert short_lines == whole_lines[: len(short_lines)]
    assert f"_{len(whole_lines) - len(short_lines)} diff lines left out._" in short
