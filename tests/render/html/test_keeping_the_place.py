"""What Back, a reload, a search, an enlarged graph and the other view do to the reader's place."""

from dataclasses import replace

import pytest

from spvdiff.render.formats import View
from spvdiff.render.html import report_page
from spvdiff.render.html.page import render_diff
from tests.render.html.pages import (
    LIT,
    chain,
    functions,
    markup_of,
    page_diff,
    report_of,
    stores,
    written,
)
from tests.support import needs
from tests.triage.support import AFTER, BEFORE, folders

pytestmark = needs("chromium")
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
CENTRE = "canvas => canvas.scrollTop + canvas.clientHeight / 2"
CLICK = "box => box.dispatchEvent(new MouseEvent('click', { bubbles: true, cancelable: true }))"


def top_of(element):
    element.page.evaluate(TWO_FRAMES)
    return pytest.approx(element.bounding_box()["y"], abs=2)


def centre_of(canvas):
    canvas.page.evaluate(TWO_FRAMES)
    return pytest.approx(canvas.evaluate(CENTRE), abs=2)


@pytest.fixture
def tall_graph(show):
    return show(markup_of(chain(70), chain(70, edited=range(70)), view="statements"))


@pytest.fixture
def steps(show, tmp_path):
    states = {"start": stores(50, "OpIAdd"), "first": stores(50, "OpIMul")}
    states["second"] = states["first"].replace("%y40 = OpIMul", "%y40 = OpISub")
    states["third"] = states["second"].replace("%y2 = OpIMul", "%y2 = OpUDiv")
    for name, text in states.items():
        (tmp_path / name).write_text(text)
    return show(written(tmp_path, "steps", *(tmp_path / name for name in states)))


def test_back_closes_an_enlarged_graph_and_escape_leaves_no_entry(tall_graph, expect):
    page, box = tall_graph, tall_graph.locator(".statements .enlarge input")
    page.keyboard.press("n")
    top = top_of(page.locator(".here"))
    for close in (page.go_back, lambda: page.keyboard.press("Escape"), box.click):
        box.check()
        close()
        expect(box).not_to_be_checked()
        expect(box).to_be_focused()
        assert page.locator(".here").bounding_box()["y"] == top
    page.go_forward()
    expect(box).to_be_checked()


def test_an_enlarged_graph_takes_the_keys(tall_graph, expect):
    page = tall_graph
    page.locator(".statements .enlarge input").check()
    for key in ("n", "v", "End"):
        page.keyboard.press(key)
    expect(page.locator(".statements .box").last).to_be_in_viewport()
    expect(page.locator(".here, #as-instructions:checked")).to_have_count(0)
    assert page.evaluate("scrollY") == 0


def test_a_graph_keeps_its_scroll_position(tall_graph):
    page, canvas = tall_graph, tall_graph.locator(".canvas:visible")
    page.evaluate(TWO_FRAMES)
    canvas.evaluate("canvas => canvas.scrollTop = 1000")
    centre = centre_of(canvas)
    for action in (
        page.locator(".enlarge:visible").click,
        lambda: page.locator(".box:visible").nth(25).evaluate(CLICK),
        page.go_back,
        lambda: page.keyboard.press("Escape"),
        lambda: page.keyboard.press("v"),
        page.reload,
    ):
        action()
        page.evaluate(TWO_FRAMES)
        assert canvas.evaluate(CENTRE) == centre


@pytest.mark.parametrize("is_marked", [True, False])
def test_switching_the_view_stays_on_the_line(show, is_marked):
    page = show(markup_of(stores(90, "OpIAdd"), stores(90, "OpIMul"), view="statements"))
    statement = page.locator(".statement").filter(has_text="g50 += 2")
    if is_marked:
        statement.get_by_label("Link to this change").click()
    else:
        statement.evaluate("row => scrollBy(0, row.getBoundingClientRect().top - 44)")
    top = top_of(statement)
    page.keyboard.press("v")
    anchor = statement.get_attribute("data-instructions").split()[0]
    instruction = page.locator(f"#{anchor}")
    assert "OpIMul" in instruction.inner_text() and instruction.bounding_box()["y"] == top
    assert "%g50" in page.locator(f"#{anchor} + p").inner_text()
    assert page.evaluate("location.href").endswith(anchor) == is_marked
    page.keyboard.press("v")
    assert statement.bounding_box()["y"] == top


def test_links_keep_the_view(show, expect):
    page = show(markup_of(functions("OpIAdd"), functions("OpIMul"), view="statements"))
    page.keyboard.press("v")
    page.get_by_role("link", name="f25", exact=True).click()
    expect(page.locator(".instructions .here h3")).to_contain_text("f25")
    expect(page.locator(".here")).to_be_focused()


def test_closing_a_file_from_far_down_its_diff_keeps_its_heading_in_view(show, expect, tmp_path):
    pairs = {name: (stores(90, "OpIAdd"), stores(90, name)) for name in ("OpIMul", "OpISub")}
    page = show(written(tmp_path, *folders(tmp_path, pairs), "-j1"))
    file = page.locator(".file").first
    file.locator(".statements ins.glsl").nth(70).scroll_into_view_if_needed()
    heading = file.locator(".path").bounding_box()
    page.mouse.click(heading["x"] + 5, heading["y"] + 5)
    expect(file).not_to_have_attribute("open", "")
    expect(file).to_be_in_viewport()


def test_a_long_table_keeps_its_headings_clear_of_a_linked_row_and_its_place(show):
    page = show(report_page.render(report_of(*[None] * 60), View()))
    row = page.locator("#index tbody tr").nth(30)
    row.evaluate("row => { row.id = 'row'; location.hash = 'row' }")
    top = top_of(row)
    headings = page.locator("#index thead").bounding_box()
    assert 0 < headings["y"] < headings["y"] + headings["height"] < row.bounding_box()["y"]
    page.reload()
    page.evaluate(TWO_FRAMES)
    assert row.bounding_box()["y"] == top


def test_back_undoes_a_search_and_its_jumps(steps, expect):
    line = steps.locator("#step-1 .statements ins.glsl").nth(30)
    line.scroll_into_view_if_needed()
    top = top_of(line)
    steps.keyboard.press("/")
    steps.keyboard.type("g40")
    for _ in range(3):
        steps.keyboard.press("Enter")
    expect(steps.locator("#step-2 .here")).to_be_in_viewport()
    steps.go_back()
    expect(steps.get_by_label("Search")).to_have_value("")
    assert line.bounding_box()["y"] == top
    steps.go_forward()
    expect(steps.get_by_label("Search")).to_have_value("g40")


def test_a_search_opens_and_marks_what_it_matched(steps, expect):
    steps.get_by_label("Search").fill("opisub")
    steps.keyboard.press("Enter")
    expect(steps.locator(".match:visible")).to_contain_text(["OpISub"])
    expect(steps.locator(".here .match")).to_be_in_viewport()
    steps.get_by_label("Search").fill("")
    expect(steps.locator(".match, .statement[open]")).to_have_count(0)


@pytest.mark.parametrize("text", ["2", "step 2"])
def test_a_search_finds_a_step_by_its_number(steps, expect, text):
    steps.get_by_label("Search").fill(text)
    steps.keyboard.press("Enter")
    expect(steps.locator("#filter output")).to_have_text("1 of 3 steps")
    expect(steps.locator(".here h2")).to_contain_text("second")


def test_the_header_keeps_what_tells_two_files_of_one_name_apart(show):
    old, new = (f"{'work/' * 20}{build}/{'shaders/' * 20}lit.spv" for build in ("before", "after"))
    page = show(render_diff(replace(page_diff(*LIT), old_name=old, new_name=new), View()))
    uncut = "spans => spans.filter(s => s.scrollWidth <= s.clientWidth).map(s => s.textContent)"
    pieces = page.locator("h1 span span").evaluate_all(uncut)
    assert pieces == ["before/", "lit.spv", "after/", "lit.spv"]


@pytest.mark.parametrize(
    ("path", "name"), [("a", ".../{}/a"), ("sub/a", ".../{}/.../a"), ("sub", ".../{}/sub")]
)
def test_two_absolute_paths_of_one_name_are_told_apart(show, expect, tmp_path, path, name):
    trees = folders(tmp_path, dict.fromkeys(["a", "sub/a"], (BEFORE, AFTER)))
    page = show(written(tmp_path, *(tree / path for tree in trees)))
    expect(page.locator("h1 > span")).to_have_text([name.format("old"), name.format("new")])


def test_unfold_all_is_right_after_a_reload(show, expect):
    page = show(markup_of(chain(40), chain(40, edited=[20])))
    page.get_by_text("Unfold all").click()
    page.reload()
    page.get_by_text("Fold all", exact=True).click()
    expect(page.locator(".fold[open]")).to_have_count(0)
