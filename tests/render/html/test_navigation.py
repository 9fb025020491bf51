"""Getting about in a page without losing the place."""

import pytest

from spvdiff.render.html import report_page
from spvdiff.render.view import View
from tests.render.html.pages import LIT, chain, markup_of, page_diff, report_of
from tests.support import module, needs

pytestmark = needs("chromium")
each_view = pytest.mark.parametrize("view", ["instructions", "statements"])
PHONE = {"width": 390, "height": 800}


def long_page(**options):
    return markup_of(chain(200), chain(200, edited=range(10, 200, 20)), **options)


def functions(operation):
    """Forty functions, where `fn` computes `%rn`."""
    text = "".join(
        f"%f{n} = OpFunction %void None %fn\n%l{n} = OpLabel\n"
        f"%r{n} = {operation} %uint %u1 %u2\nOpReturn\nOpFunctionEnd\n"
        for n in range(40)
    )
    names = "".join(f'OpName %{x}{n} "{x}{n}"\n' for n in range(40) for x in "fr")
    return module(functions=text, annotations=names)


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
    address = page.url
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


def test_a_graph_can_fill_the_window(show):
    page = show(markup_of(*LIT))
    graph = page.locator(".graph").last
    small = graph.bounding_box()["width"]
    graph.get_by_text("Enlarge").click()
    assert graph.bounding_box()["width"] > 0.9 * page.viewport_size["width"] > small
    page.keyboard.press("Escape")
    assert graph.bounding_box()["width"] == small
