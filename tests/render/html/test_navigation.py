"""Getting about in a page without losing the place."""

import re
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
    switch,
    written,
)
from tests.support import needs

pytestmark = needs("chromium")
each_view = pytest.mark.parametrize("view", ["instructions", "statements"])
PHONE = {"width": 390, "height": 800}


def long_page(**options):
    return markup_of(chain(200), chain(200, edited=range(10, 200, 20)), **options)


def test_back_returns_to_the_line_that_was_left(show, expect):
    page = show(long_page())
    line = page.locator("ins").filter(has_text="%v150 = ")
    line.scroll_into_view_if_needed()
    line.locator('[data-id="%u2"]').click()
    expect(page.locator(".here")).to_contain_text("%u2 = OpConstant")
    expect(line).not_to_be_in_viewport()
    page.go_back()
    expect(page.locator(".here")).to_contain_text("%v150 = ")
    expect(line).to_be_in_viewport()


@each_view
@pytest.mark.parametrize("how", ["step", "click"])
def test_a_change_has_an_address_that_reopens_there(show, expect, view, how):
    page = show(markup_of(functions("OpIAdd"), functions("OpIMul"), view=view))
    if how == "step":
        for _ in range(31):
            page.keyboard.press("n")
    else:
        page.locator(".part:visible").filter(has_text="f30").locator(".change a").first.click()
    address = page.evaluate("location.href")  # `page.url` lags behind
    page.goto("about:blank")
    page.goto(address)
    expect(page.locator(".here")).to_contain_text("r30 = ")
    expect(page.locator(".here")).to_be_in_viewport()


@each_view
def test_stepping_goes_on_from_the_section_that_was_chosen(show, expect, view):
    page = show(markup_of(functions("OpIAdd"), functions("OpIMul"), view=view))
    page.get_by_role("link", name="f33", exact=True).click()
    for key, n in [("n", 33), ("n", 34), ("p", 33), ("p", 32)]:
        page.keyboard.press(key)
        expect(page.locator(".here")).to_contain_text(f"r{n} = ")
        expect(page.locator(".here")).to_be_in_viewport()


def test_stepping_goes_on_from_the_group_that_was_chosen(show, expect):
    page = show(report_page.render(report_of(*[page_diff(*LIT, view="statements")] * 30), View()))
    page.locator("#index").get_by_text("id26").click()
    page.keyboard.press("n")
    expect(page.locator("#group-id26 .here")).to_be_in_viewport()


def test_unfolding_and_folding_keep_the_place(show, expect):
    page = show(long_page())
    for _ in range(7):
        page.keyboard.press("n")
    for label in ("Unfold all", "Fold all"):
        page.get_by_text(label, exact=True).click()
        page.wait_for_timeout(200)
        expect(page.locator("ins").filter(has_text="%v130 = ")).to_be_in_viewport()


def test_the_other_view_opens_at_the_same_function(show, expect):
    page = show(markup_of(functions("OpIAdd"), functions("OpIMul"), view="statements"))
    page.get_by_role("link", name="f25", exact=True).click()
    page.keyboard.press("v")
    expect(page.locator(".instructions ins").filter(has_text="%r25 = ")).to_be_in_viewport()


def test_hovering_tells_of_uses_inside_folds(show, expect):
    page = show(markup_of(chain(30), chain(30, edited=[15])))
    page.locator('ins [data-id="%u2"]').hover()
    expect(page.locator("#definition")).to_contain_text("30 of these lines, 27 of them folded")
    expect(page.locator(".fold > summary.lit")).to_have_count(2)


def test_ids_can_be_reached_and_followed_by_keyboard(show, expect):
    page = show(markup_of(chain(30), chain(30, edited=[15])))
    page.locator('ins [data-id="%v14"]').focus()
    page.keyboard.press("Tab")
    expect(page.locator("#definition")).to_contain_text("%u2 = OpConstant")
    page.keyboard.press("Enter")
    expect(page.locator(".here")).to_contain_text("%u2 = OpConstant")


@each_view
def test_a_phone_has_one_column_and_the_step_buttons(show, expect, view):
    page = show(markup_of(*LIT, view=view), viewport=PHONE)
    old, new = (page.locator(f".rows {tag}:visible").last.bounding_box() for tag in ("del", "ins"))
    assert old["x"] == new["x"] and old["y"] < new["y"] and new["width"] > 300
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for button in ("#next", "#previous"):
        expect(page.locator(button)).to_be_in_viewport(ratio=1)


def test_a_phone_names_both_files_and_keeps_each_side_its_numbers(show, expect):
    diff = replace(page_diff(chain(2), chain(3, edited=[0])), old_name="old/" * 20 + "a.spv")
    page = show(render_diff(diff, View()), viewport=PHONE)
    expect(page.locator("#names")).to_have_text(f"{diff.old_name} → file", use_inner_text=True)
    expect(page.locator("#names")).to_be_in_viewport(ratio=1)
    edges = "numbers => [...new Set(numbers.map(n => n.getBoundingClientRect().x))]"
    (old,) = page.locator(".chunk > p > i:first-child:visible").evaluate_all(edges)
    (new,) = page.locator(".chunk > p > i:nth-last-child(2):visible").evaluate_all(edges)
    assert old < new


@pytest.mark.parametrize("blocks", [2, 70])
def test_an_enlarged_graph_fills_the_window_and_scrolls_to_every_box(show, expect, blocks):
    page = show(markup_of(chain(blocks), chain(blocks, edited=range(blocks))))
    graph = page.locator(".graph")
    small = graph.bounding_box()
    graph.get_by_text("Enlarge").click()
    assert graph.bounding_box() == {"x": 0, "y": 0, **page.viewport_size}
    page.mouse.move(600, 300)
    page.mouse.wheel(0, 20_000)
    expect(graph.locator(".box").last).to_be_in_viewport(ratio=1)
    page.keyboard.press("Escape")
    assert graph.bounding_box()["width"] == small["width"]


def test_back_from_a_box_returns_to_its_function(show, expect):
    page = show(markup_of(functions("OpIAdd"), functions("OpIMul"), view="statements"))
    box = page.locator(".statements .part").filter(has_text="f30").locator(".box")
    box.scroll_into_view_if_needed()
    box.hover()
    before = box.bounding_box()
    box.click()
    expect(page.locator(".here")).to_contain_text("r30 = ")
    page.go_back()
    expect(box).to_be_in_viewport()
    assert box.bounding_box()["y"] == pytest.approx(before["y"], abs=2)


def test_an_id_in_an_opened_statement_leads_to_its_definition(show, expect):
    page = show(markup_of(*LIT, view="statements"))
    statement = page.locator(".statement").filter(has_text="sqrt(")
    statement.locator("summary").click()
    name, id_ = (statement.locator(f'[data-id="{word}"]') for word in ("facing", "%scene"))
    page.locator('.statements div.statement [data-id="facing"]').first.hover()
    expect(page.locator("div.statement .lit").first).not_to_have_css("cursor", "pointer")
    id_.hover()
    expect(page.locator("#definition")).to_contain_text("%scene = OpVariable")
    expect(id_).to_have_css("cursor", "pointer")
    id_.click()
    expect(page.locator(".here")).to_contain_text("%scene = OpVariable")
    page.go_back()
    expect(name).to_be_in_viewport()
    expect(id_).to_be_in_viewport()


def test_a_long_shared_instruction_leads_to_its_whole_text(show, expect):
    page = show(markup_of(switch(30, "OpIAdd"), switch(30, "OpIMul"), view="statements"))
    statement = page.locator("details.statement").last
    statement.locator("summary").click()
    statement.get_by_text("see all of it").click()
    expect(page.locator(".here .expansion p").filter(has_text="OpPhi")).to_be_in_viewport()
    assert page.locator(".here").inner_text().count("%") > 60


def test_steps_can_be_searched_and_a_diff_names_its_pass(show, expect, tmp_path):
    states = {"a": chain(90), "first": chain(90, range(60)), "second": chain(90, [*range(60), 77])}
    states["third"] = states["second"].replace("OpIAdd %uint %v80", "OpISub %uint %v80")
    for name, text in states.items():
        (tmp_path / name).write_text(text)
    page = show(written(tmp_path, "steps", *(tmp_path / name for name in states)))
    page.locator("#step-1 .statements ins").last.scroll_into_view_if_needed()
    expect(page.locator("#step-1 h2")).not_to_be_in_viewport()
    expect(page.locator("#step-1 .statements h3")).to_be_in_viewport()
    expect(page.locator("#step-1 .statements h3")).to_have_text(
        re.compile(r"1\. \S*first ·\s+main")
    )
    for text, name in [("second ", "second"), ("opisub", "third")]:
        page.get_by_label("Search").fill(text)
        expect(page.locator("#steps li:visible, .group:visible h2")).to_contain_text([name] * 2)
        expect(page.locator("#filter output")).to_have_text("1 of 3 steps")
    page.keyboard.press("Enter")
    expect(page.locator(".here")).to_contain_text("OpISub")
    expect(page.locator(".here")).to_be_in_viewport()
