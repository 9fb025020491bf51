"""Finding one's way among many files."""

import pytest

from spvdiff.cli.group import main
from spvdiff.triage import page_diffs
from tests.support import TESTDATA, needs

pytestmark = needs("chromium")


@pytest.fixture
def markup(tmp_path):
    def made(*flags):
        trees = (str(TESTDATA / "goldens" / side) for side in ("old", "new"))
        main([*trees, "--format=html", "-o", str(tmp_path / "out"), *flags], standalone_mode=False)
        return (tmp_path / "out").read_text("utf-8")

    return made


def test_filters(show, expect, markup):
    page = show(markup())
    groups = page.locator(".group:visible")
    page.get_by_label("Verdict").select_option("code")
    expect(groups).to_have_count(2)
    page.get_by_label("Edit", exact=True).select_option(index=2)
    expect(groups).to_have_count(1)
    expect(page.locator("#filter output")).to_have_text("1 of 9 files")
    page.get_by_label("Edit", exact=True).select_option(index=1)
    page.get_by_label("Path").fill("HAZE")
    expect(page.locator(".file:visible code")).to_have_text(["haze.spv"])


def test_an_unchanged_file_can_be_looked_up(show, expect, markup):
    page = show(markup())
    page.get_by_label("Path").press_sequentially("invert")
    expect(page.locator(".file:visible")).to_have_text(["invert.spv equivalent"])
    expect(page.locator("#as-instructions")).not_to_be_checked()  # `v` was only typed


def test_any_file_opens_to_its_diff(show, expect, markup):
    page = show(markup())
    page.get_by_label("Path").fill("haze")
    page.locator(".file:visible summary").click()
    expect(page.locator("pre .new:visible").last).to_contain_text("* 0.25")


def test_beyond_the_budget_odd_files_stay_and_a_command_stands_for_the_rest(markup, monkeypatch):
    monkeypatch.setattr(page_diffs, "MOST_FILES", 1)
    page = markup()
    assert page.count("<pre>") == 1 and "* 0.25" in page.partition("<pre>")[2]
    assert "no room for 1 diff" in page and "spvdiff diff -s " in page
    group = page.rpartition(" --group ")[2].partition("<")[0]
    assert markup("--group", group).count("<pre>") == 3


def test_the_index_fits_a_phone(show, markup):
    page = show(markup(), viewport={"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert all(cell.bounding_box()["width"] > 300 for cell in page.locator(".index .wide").all())
