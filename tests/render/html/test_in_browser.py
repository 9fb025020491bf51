"""What the pages show in a browser."""

from dataclasses import replace

import pytest

from spvdiff.render.formats import View
from spvdiff.render.html import report_page
from spvdiff.render.html.page import render_diff
from spvdiff.results.interface import InterfaceChange
from spvdiff.results.report import AcceptCommand
from tests.render.html.pages import LIT, MARKUP, chain, markup_of, page_diff, report_of
from tests.support import module, needs

pytestmark = needs("chromium")
with_and_without_scripts = pytest.mark.parametrize(
    "settings", [{}, {"java_script_enabled": False}], ids=["scripts", "no scripts"]
)


def test_a_click_on_any_box_goes_to_its_block(show, expect):
    page = show(markup_of(*LIT))
    labels = [box.get_attribute("data-id") for box in page.locator(".box").all()]
    assert len(labels) == 9
    for label in labels:
        page.locator(f'.box[data-id="{label}"]').click()
        expect(page.locator(".here")).to_contain_text(f"{label} = OpLabel")
        expect(page.locator(".here")).to_be_in_viewport()


@with_and_without_scripts
def test_a_click_on_folded_blocks_unfolds_a_long_function(show, expect, settings):
    page = show(markup_of(chain(400), chain(400, edited=[300])), **settings)
    row = page.get_by_text("%b302 = OpLabel").first
    expect(row).to_be_hidden()
    page.locator(".box.folded").last.click()
    expect(row).to_be_in_viewport()


def test_hovering_an_id_lights_its_definition_and_uses(show, expect):
    page = show(markup_of(chain(3), chain(3, edited=[1])))
    page.locator('ins [data-id="%v0"]').hover()
    expect(page.locator(".lit[data-id]")).to_have_text(["%v0"] * 4)
    expect(page.locator(".lit.defines")).to_have_count(2)
    page.locator("h1").hover()
    expect(page.locator(".lit")).to_have_count(0)


def test_a_folded_definition_shows_on_hover_and_opens_on_click(show, expect):
    page = show(markup_of(chain(9), chain(9, edited=[5])))
    use = page.locator('ins [data-id="%u2"]')
    use.hover()
    expect(page.locator("#definition")).to_contain_text("%u2 = OpConstant %uint 2")
    use.click()
    expect(page.locator(".here")).to_contain_text("%u2 = OpConstant")
    expect(page.locator(".here")).to_be_in_viewport()


def test_ids_are_lit_only_in_their_own_module(show, expect):
    diff = page_diff(chain(3), chain(3, edited=[1]))
    page = show(report_page.render(report_of(diff, diff), View()))
    for group in page.locator(".group").all():
        group.locator("ins .defines").hover()
        expect(group.locator(".lit").first).to_be_attached()
        assert page.locator(".lit").count() == group.locator(".lit").count()


def test_links_reach_groups_and_blocks_far_down_a_long_page(show, expect):
    short, long = (page_diff(chain(n), chain(n, edited=range(n))) for n in (15, 75))
    page = show(report_page.render(report_of(*[short] * 30, long, short), View()))
    page.locator("#index").get_by_text("id30").click()
    expect(page.locator("#group-id30 h2")).to_be_in_viewport()
    page.locator('#group-id30 .box[data-id="%b70"]').click()
    expect(page.locator(".here")).to_contain_text("%b70 = OpLabel")
    expect(page.locator(".here")).to_be_in_viewport()


def test_keys_step_through_the_changes_and_a_button_unfolds(show, expect):
    edited = range(0, 120, 10)
    page = show(markup_of(chain(120), chain(120, edited=edited)))
    for key, n in [*(("n", n) for n in edited), ("n", 110), ("p", 100), ("p", 90)]:
        page.keyboard.press(key)
        expect(page.locator(".here ins")).to_contain_text(f"%v{n} = OpIMul")
        expect(page.locator(".here")).to_be_in_viewport()
    page.get_by_text("Unfold all").click()
    expect(page.locator("details:not([open])")).to_have_count(0)


def test_a_name_that_looks_like_markup_stays_text(show, expect):
    names = f'OpName %main "{MARKUP}"\nOpSourceExtension "%uint {MARKUP}"'
    diff = replace(
        page_diff(module(), module("%x = OpIAdd %uint %u1 %u2", annotations=names)),
        old_name=f'">{MARKUP}',
        new_name=f"</title>{MARKUP}",
        notes=(MARKUP,),
        warnings=(MARKUP,),
        interface=(InterfaceChange(kind="input", message=MARKUP, module=MARKUP),),
    )
    for markup in (
        render_diff(diff, View()),
        report_page.render(report_of(diff, text=MARKUP), View()),
    ):
        assert MARKUP not in markup
        page = show(markup)
        expect(page.locator("h3 .name")).to_contain_text(MARKUP)
        expect(page.locator("ins .string")).to_have_text([f'"%uint {MARKUP}"', f'"{MARKUP}"'])
        expect(page.locator("img")).to_have_count(0)
        expect(page.locator("script")).to_have_count(1)


def test_the_policy_stops_any_other_script(browser, tmp_path):
    path = tmp_path / "page.html"
    extra = "<script>document.title = 'ran'</script></body>"
    path.write_text(markup_of(*LIT).replace("</body>", extra), "utf-8")
    with browser.new_page() as page:
        page.goto(path.as_uri())
        assert page.title() != "ran" and page.locator("#tools").is_visible()


def test_the_command_to_accept_can_be_copied(show, expect):
    report = report_of(None)
    start, files = f"spvdiff accept '{MARKUP}'", dict.fromkeys(report.files, "--file f")
    accept = AcceptCommand(start, {"id0": "--group id0"}, files, frozenset(), "")
    markup = report_page.render(replace(report, accept=accept), View())
    page = show(markup, permissions=["clipboard-read", "clipboard-write"])
    page.locator("#index .tick").check()
    page.get_by_text("Copy").click()
    expect(page.locator(".copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"{start} --group id0"
    expect(page.locator(".copy")).to_have_text("Copy")


def test_light_and_dark(show):
    colours = []
    for scheme in ("light", "dark"):
        page = show(markup_of(*LIT), color_scheme=scheme)
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        colours.append(int(colour.removeprefix("rgb(").split(",")[0]))
    assert colours[0] > 200 and colours[1] < 50


@pytest.mark.parametrize("width", [500, 1100])
def test_long_lines_wrap_inside_the_window(show, width):
    long = module(annotations=f'OpName %main "{"x" * 600}"')
    page = show(markup_of(chain(2), long), viewport={"width": width, "height": 700})
    edges = (
        "Math.max(...[...document.querySelectorAll('ins')].map(e => e.offsetLeft + e.scrollWidth))"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(edges) <= width


def test_the_readme_picture_can_be_made(browser, tmp_path):
    from tools.screenshot import take

    take(browser, tmp_path / "report.png")
    assert (tmp_path / "report.png").read_bytes().startswith(b"\x89PNG")


def test_the_page_opens_on_statements_and_one_expands(show, expect):
    page = show(markup_of(*LIT, view="statements"))
    statement = page.locator(".statement").filter(has_text="sqrt(")
    expect(statement.locator("summary mark")).to_have_text(["sqrt(", ")"])
    expect(page.get_by_text("Sqrt %70").filter(visible=True)).to_have_count(0)
    statement.locator("summary").click()
    expect(statement.get_by_text("Sqrt %70")).to_be_visible()


@with_and_without_scripts
def test_a_switch_changes_the_whole_page(show, expect, settings):
    diff = page_diff(*LIT, view="statements")
    page = show(report_page.render(report_of(diff, diff), View()), **settings)
    for shown, hidden in [("statements", "instructions"), ("instructions", "statements")]:
        expect(page.locator(f".view.{shown}:visible")).to_have_count(2)
        expect(page.locator(f".view.{hidden}:visible")).to_have_count(0)
        page.locator("#switch").click()


def test_among_statements_a_box_leads_to_the_first_of_its_block(show, expect):
    page = show(markup_of(*LIT, view="statements"))
    page.locator('.statements .box[data-id="%68"]').click()
    expect(page.locator(".statements .here")).to_contain_text("sum += vec3(facing")
    expect(page.locator(".here")).to_be_in_viewport()
