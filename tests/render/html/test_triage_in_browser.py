"""SharedOutcome one's way among many files."""

import re
from functools import partial

import pytest

import spvdiff
from spvdiff.triage.running import diffs
from tests.render.html.pages import Parsed, written
from tests.support import needs
from tests.triage.support import AFTER, BEFORE, GOLDENS, OTHERWISE, folders

pytestmark = needs("chromium")


@pytest.fixture
def markup(tmp_path):
    return partial(written, tmp_path, GOLDENS / "old", GOLDENS / "new", "-j1")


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
    expect(page.locator(".file:visible .path")).to_have_text(["haze.spv"])


def test_the_filter_shows_an_outcome(show, expect, markup):
    page = show(markup("--prove"))
    page.get_by_label("Verdict or outcome").select_option("differs")
    expect(page.locator(".file:visible > summary .path")).to_have_text(["sky.spv", "edge.spv"])


def test_a_search_finds_ids_and_globs(show, expect, tmp_path):
    pairs = dict.fromkeys(["a/x.frag", "a/b/y.frag", "a/z[1].vert"], (BEFORE, AFTER))
    trees = folders(tmp_path, pairs | {"b/x.frag": (BEFORE, OTHERWISE)})
    lone = spvdiff.diff_trees(*trees).files[-1]
    page = show(written(tmp_path, *trees, "-j1"))
    for text, found in {
        lone.group: ["b/x.frag"],
        f"--edit {lone.edits[0][:5]}": ["b/x.frag"],
        "*.frag": ["b/x.frag", "a/b/y.frag", "a/x.frag"],
        "a/**/?.frag": ["a/b/y.frag", "a/x.frag"],
        "[!x].* a/": ["a/b/y.frag"],
        "z[1]": ["a/z[1].vert"],
        "[z-a](": [],
    }.items():
        page.get_by_label("Path").fill(text)
        assert sorted(page.locator("#found a").all_text_contents()) == sorted(found)


def test_focusing_the_header_or_the_footer_does_not_scroll(show, markup):
    page = show(markup())
    page.locator("#index .tick").last.check()
    page.evaluate("scrollTo(0, 900)")
    for key in ("/", "Tab", "Shift+Tab", "Shift+Tab"):
        page.keyboard.press(key)
        assert page.evaluate("scrollY") == 900
    page.locator("#review .copy").focus()
    assert page.evaluate("scrollY") == 900


def test_an_unchanged_file_can_be_looked_up(show, expect, markup):
    page = show(markup())
    page.get_by_label("Path").press_sequentially("invert")
    expect(page.locator(".file:visible")).to_have_text(["invert.spv equivalent"])
    expect(page.locator("#as-instructions")).not_to_be_checked()  # `v` was only typed


def test_any_file_has_a_diff_as_good_as_the_example(show, expect, markup):
    page = show(markup())
    page.get_by_label("Path").fill("fade")
    page.locator("#found a").click()
    file = page.locator(".file:visible")
    expect(file.locator("ins mark:visible")).to_have_text(["*", "0.5"])
    page.keyboard.press("n")
    expect(file.locator(".here")).to_contain_text("/ 2.0")
    page.keyboard.press("v")
    expect(file.locator("ins mark:visible").last).to_have_text("%float_0_5")
    page.keyboard.press("n")
    page.keyboard.press("p")
    # Playwright hears of a new address a little later than the page has it.
    address, row = page.evaluate("location.href"), page.locator(".here").inner_text()
    page.goto("about:blank")
    page.goto(address)
    expect(page.locator(".files .instructions .here")).to_be_in_viewport()
    assert page.locator(".here").inner_text() == row


def test_beyond_the_budget_odd_files_stay_and_a_command_stands_for_the_rest(markup, monkeypatch):
    def with_diffs(page):
        return {
            e.text.split()[0] for e in Parsed(page).all("details") if "data-edits" in e.attributes
        }

    monkeypatch.setattr(diffs, "MOST_FILES", 1)
    page = markup()
    assert with_diffs(page) & {"haze.spv", "fade.spv"} == {"haze.spv"}
    assert "no room for 1 diff" in page and "spvdiff diff -s " in page
    group = re.search(r"spvdiff diff -s [^<]* --group (\w+)", page)[1]
    assert with_diffs(markup("--group", group)) == {"dim.spv", "fade.spv", "haze.spv"}


def test_a_search_shows_its_files_at_once_and_counts_them(show, expect, tmp_path):
    pairs = {f"a/{name}": (BEFORE, AFTER) for name in ("x", "y", "z", "bloom.spv")}
    pairs |= {"bloom.spv": (BEFORE, OTHERWISE)}
    page = show(written(tmp_path, *folders(tmp_path, pairs), "-j1"))
    page.locator(".group").last.scroll_into_view_if_needed()
    for text in ("a/y ", "+++ .../new/a/y", "--- b/a/y\t2026-01-01", "C:\\new\\a\\y", "y a/"):
        page.get_by_label("Path").fill(text)
        expect(page.locator("#found a")).to_have_text(["a/y"])
    expect(page.locator("#found a")).to_be_in_viewport()
    expect(page.locator("#edits .count:visible")).to_have_text(["1 of 4"])
    expect(page.locator(".files > summary:visible")).to_have_text(["1 of 3 other files"])
    page.get_by_label("Path").fill("+++ new/a/bloom.spv")
    expect(page.locator("#found a")).to_have_text(["a/bloom.spv"])


def test_a_link_into_a_hidden_group_shows_it_and_back_returns_to_the_filter(show, expect, markup):
    page = show(markup())
    change = page.locator(".statement.change").filter(has_text="base.y - base.x")
    page.get_by_label("Path").fill("haze")
    page.locator("#found a").click()
    page.evaluate("id => { location.hash = id }", change.get_attribute("id"))
    expect(change).to_be_in_viewport()
    expect(page.get_by_label("Path")).to_have_value("")
    page.go_back()
    page.go_back()
    expect(page.get_by_label("Path")).to_have_value("haze")
    expect(page.locator(".file:visible .path")).to_have_text(["haze.spv"])


def test_without_scripts_each_group_has_its_command_below_what_breaks(show, expect, markup):
    page = show(markup(), java_script_enabled=False)
    expect(page.locator(".tick:visible, #review:visible, #filter:visible")).to_have_count(0)
    expect(page.locator(".command:visible")).to_have_count(5)  # four groups and an odd file
    expect(page.locator(".group").first).to_contain_text(
        re.compile("breaking.*spvdiff accept", re.S)
    )


def test_a_phone_has_the_index_with_its_headings_and_all_of_a_cut_title(show, expect, markup):
    page = show(markup(), viewport={"width": 390, "height": 800})
    heading, count = (page.locator(f"#edits {tag}.number").first for tag in ("th", "td"))
    assert heading.bounding_box()["x"] == count.bounding_box()["x"]
    expect(page.locator("th:visible")).to_have_count(9)
    title = page.locator("h2 .title").filter(has_text=";")
    is_cut = "title => title.scrollWidth > title.clientWidth"
    assert title.evaluate(is_cut) and title.get_attribute("title") == title.inner_text()
    title.click()
    assert not title.evaluate(is_cut)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert all(cell.bounding_box()["width"] > 300 for cell in page.locator(".index .wide").all())
