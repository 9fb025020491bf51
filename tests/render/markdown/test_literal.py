"""Whatever a pull request holds stays text."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from spvdiff.base.text import one_line
from spvdiff.render.formats import View, render_diff
from spvdiff.render.markdown.fitting import NO_CHANGES
from spvdiff.render.markdown.literal import cell, code, html_code
from tests.render.markdown.awkward import AWKWARD, on_github, pair_with, report_with
from tests.support import diff_text, module


@pytest.mark.parametrize("render", [pair_with, report_with])
@pytest.mark.parametrize("name", AWKWARD, ids=range(len(AWKWARD)))
def test_a_name_changes_nothing_outside_code(render, name):
    text = render(name)
    assert on_github(text).outline == on_github(render("plain")).outline
    assert text.splitlines() == text.split("\n")[:-1]
    assert not any(line.startswith("/") or line == NO_CHANGES for line in text.splitlines())


@given(st.text("`|\\ <>&*a\n\t", min_size=1, max_size=12))
@example("a\\|b")
@example(" a ")
@example("  ")
@example("`")
def test_a_name_reads_back_as_it_was(name):
    text = f"x {code(name)}\n\n| a |\n|---|\n| {cell(name)} |\n\n<p>{html_code(name)}</p>"
    assert on_github(text).code == [one_line(name)] * 3


def test_a_long_line_says_what_is_missing():
    assert "characters left out)" in pair_with("x" * 5000)


def test_a_long_line_is_cut_around_its_change():
    old, new = (module(annotations=f'OpName %main "{"x" * 9000}{c}{"y" * 9000}"') for c in "AB")
    comment = render_diff(diff_text(old, new), "markdown", View())
    assert "xAy" in comment and "xBy" in comment and len(comment) < 12_000
