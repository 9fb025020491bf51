"""Which files the ticks of a triage page take."""

import random
import re

import pytest

from spvdiff.triage.running import diffs
from tests.render.html.pages import stores, written
from tests.support import needs
from tests.triage.support import (
    AFTER,
    BEFORE,
    GOLDENS,
    LIT,
    OTHERWISE,
    Repository,
    contents,
    folders,
    run_printed,
    scaled,
    write,
)

pytestmark = needs("chromium")
SET_LONGEST_LINE = "(review, characters) => review.dataset.longestLine = characters"
CLICK = """box => {
    const takes = box.closest("tr")?.querySelector(".takes").textContent;
    box.click();
    return [takes, box.dataset.kind, box.checked];
}"""


@pytest.fixture
def review(show, tmp_path, monkeypatch):
    """Opens the page of the folders `old` and `new`."""
    monkeypatch.chdir(tmp_path)

    def opened(pairs, *flags):
        folders(tmp_path, pairs)
        return show(written(tmp_path, "old", "new", "-j1", *flags))

    return opened


def named(shader):
    return shader.replace("%void = ", 'OpName %main "named"\n%void = ')


def tick_all(page, selector):
    for box in page.locator(selector).all():
        box.check()


def run_command(page, folder):
    commands = page.locator("#accept").text_content().splitlines()
    return run_printed(f"to accept: {' && '.join(commands)}", folder)


def accepted(page, folder):
    """Runs the page's command, and gives the goldens that it changed."""
    before = contents(folder / "old")
    assert run_command(page, folder).returncode == 0
    after = contents(folder / "old")
    return sorted(name for name in before | after if before.get(name) != after.get(name))


def test_no_edit_or_group_takes_a_file_that_differs(review, tmp_path):
    old, new = (contents(GOLDENS / side) for side in ("old", "new"))
    pairs = {name: (old[name], new[name]) for name in ("edge.spv", "sky.spv", "grey.spv")}
    page = review(pairs, "--prove")
    tick_all(page, "#edits .tick, #index .tick")
    page.get_by_label("Tick sky.spv").check()
    assert accepted(page, tmp_path) == ["grey.spv", "sky.spv"]


def test_edits_take_no_file_that_stands_out_among_all_that_have_them(review, expect, tmp_path):
    pairs = {name: (scaled(), scaled(2)) for name in "abcd"}
    pairs["lone"] = scaled(), named(scaled(7))  # a group of one
    page = review(pairs)
    expect(page.locator(".odd")).to_have_count(0)
    tick_all(page, "#edits .tick")
    expect(page.locator("#edits details")).to_contain_text("lone")
    assert accepted(page, tmp_path) == [*"abcd"]


def test_a_file_can_be_kept_back_and_a_hidden_one_is_not_ticked(review, expect, tmp_path):
    page = review(dict.fromkeys(["a1", "a 2", "a3", "b"], (BEFORE, AFTER)))
    group = page.locator("h2 .tick")
    page.get_by_label("Path").fill("a")
    group.check()
    page.get_by_label("Tick a3").uncheck()
    expect(group).to_be_checked(indeterminate=True)
    expect(page.locator("#review output")).to_contain_text("2 of 4 changed files")
    expect(page.locator("#review")).to_be_in_viewport(ratio=1)
    assert accepted(page, tmp_path) == ["a 2", "a1"]


def test_an_edit_takes_no_hidden_file_and_says_how_many_it_takes(review, expect, tmp_path):
    pairs = dict.fromkeys(["a1", "a2", "b1", "b2", "b3"], (BEFORE, AFTER))
    page = review(pairs | {"a3": (BEFORE, named(AFTER))})
    row = page.locator("#edits tr[id]").first
    page.get_by_label("Path").fill("a")
    expect(row.locator(".number")).to_have_text(["3 of 6", "2"])  # `a3` has another edit
    row.locator(".tick").check()
    page.get_by_label("Path").fill("b")
    expect(row.locator(".tick")).not_to_be_checked()
    expect(page.locator("#review output")).to_contain_text("The filter hides 2 ticked files")
    page.get_by_label("Path").fill("")
    expect(row.locator(".tick")).to_be_checked(indeterminate=True)
    assert accepted(page, tmp_path) == ["a1", "a2"]


@pytest.mark.parametrize("unticked", ["#edits .tick", "#index .tick"])
def test_unticking_leaves_none_of_its_files_in_the_command(review, expect, unticked):
    page = review({name: (scaled(), scaled(2)) for name in "abc"} | {"odd": (scaled(), scaled(7))})
    tick_all(page, "#index .tick, #edits .tick, .odd .tick")
    expect(page.locator("#review output")).to_contain_text("4 of 4 changed files")
    page.locator(unticked).uncheck()
    expect(page.locator(".tick:checked, #accept:visible")).to_have_count(0)


@pytest.mark.parametrize("width", [390, 1280])
def test_the_tick_above_an_odd_diff_is_that_files_own(show, expect, tmp_path, width):
    def long(factor):
        more = "".join(f"%m{n} = OpIAdd %uint %y %k\nOpStore %b %m{n}\n" for n in range(80))
        return scaled(factor, more=more)

    pairs = {name: (long(3), long(2)) for name in "abc"}
    name = "some/long/path/" * 4 + "odd"
    markup = written(tmp_path, *folders(tmp_path, pairs | {name: (long(3), long(7))}), "-j1")
    page = show(markup, viewport={"width": width, "height": 600})
    expect(page.locator("h2")).to_contain_text(re.compile(r"3 files\s+\+ 1 odd"))
    page.locator(".odd .path").click()
    page.locator(".odd .statements ins").nth(40).scroll_into_view_if_needed()
    in_view = """boxes => boxes.filter(box => {
        const { x, y } = box.getBoundingClientRect();
        return [2, 14].some(right => document.elementFromPoint(x + right, y + 8) === box);
    }).map(box => box.ariaLabel)"""
    assert page.locator(".tick").evaluate_all(in_view) == [f"Tick {name}"]
    heading = page.locator(".odd .file > summary").bounding_box()
    function = page.locator(".odd .statements h3").last.bounding_box()
    assert function["y"] == pytest.approx(heading["y"] + heading["height"], abs=1)


def test_one_tick_takes_the_proved_files_of_every_group_but_none_that_breaks(review, tmp_path):
    old, new = (contents(GOLDENS / side) for side in ("old", "new"))
    pairs = {name: (old[name], new[name]) for name in old}
    page = review(pairs | {"breaks": (BEFORE, "OpCapability Float64\n" + BEFORE)}, "--prove")
    page.get_by_label("Tick the proved files").check()
    assert (
        "Take 4 of them, and none that is odd or breaking"
        in page.locator(".proved label").inner_text()
    )
    assert accepted(page, tmp_path) == ["dim.spv", "fade.spv", "grey.spv", "haze.spv"]


def test_the_filter_shows_what_is_not_ticked_and_keeps_a_new_tick_in_view(review, expect):
    page = review(dict.fromkeys("abc", (BEFORE, AFTER)) | {"same": (AFTER, AFTER)})
    shown = page.locator(".file:visible .path")
    page.get_by_label("Tick a").check()
    page.get_by_label("Ticked or not").select_option("not ticked")
    page.get_by_label("Tick b").check()
    expect(shown).to_have_text(["b", "c"])
    page.get_by_label("Ticked or not").select_option("ticked")
    expect(shown).to_have_text(["a", "b"])


def test_an_edits_link_marks_its_line_and_has_its_tick_at_hand(review, expect, tmp_path):
    old = stores(60, "OpIAdd")
    new = old.replace("%y2 = OpIAdd", "%y2 = OpIMul").replace("%y50 = OpIAdd", "%y50 = OpISub")
    page = review({"a": (old, new)})
    at_hand = page.locator("#edit-at-hand")
    for operator, variable, takes in [("*", "g2", 0), ("-", "g50", 1)]:
        page.locator("#edits a").filter(has_text=f"-> $1 {operator}").click()
        expect(page.locator(".here > summary")).to_contain_text(f"{variable} += 2")
        expect(page.locator(".here")).to_be_in_viewport()
        expect(at_hand).to_contain_text(f"takes {takes} of its 1 file")
        page.keyboard.press("v")
        page.reload()
        expect(at_hand).to_be_in_viewport()
        page.keyboard.press("v")
        at_hand.click()
    expect(page.locator("#edits .tick:checked")).to_have_count(2)
    assert accepted(page, tmp_path) == ["a"]


def test_keys_alone_lead_through_an_odd_file_and_from_a_search_to_a_tick(review, expect, tmp_path):
    page = review({name: (scaled(), scaled(2)) for name in "abc"} | {"odd": (scaled(), scaled(7))})
    page.keyboard.press("x")  # no file is being read
    page.keyboard.press("n")
    expect(page.locator(".odd .here")).to_be_in_viewport()
    expect(page.locator(".odd .here:focus-within")).to_have_count(1)
    page.keyboard.press("x")
    for key in ("/", "c", "Enter", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_label("Tick c")).to_be_focused()
    page.keyboard.press("Space")
    assert accepted(page, tmp_path) == ["c", "odd"]


def test_all_but_one_of_700_files_fit_a_windows_command_line(review, expect, tmp_path, monkeypatch):
    monkeypatch.setattr(diffs, "MOST_FILES", 0)
    names = [f"shader{n:03}" for n in range(700)]
    page = review(dict.fromkeys(names, (scaled(), scaled(2))) | {"odd": (scaled(), scaled(7))})
    tick_all(page, "#index .tick, .odd .tick")
    page.get_by_label("Path").fill("shader041")
    page.locator("#index .tick").uncheck()
    expect(page.locator("#accept")).to_contain_text(":1-41+43-700 --expect ")
    assert len(page.locator("#accept").text_content()) < 200
    assert accepted(page, tmp_path) == ["odd", *names[:41], *names[42:]]


def varied_files():
    """Groups that share edits, with odd files, and files that come, go and move."""
    pairs = {f"{'ab'[n % 2]}/mul{n}": (scaled(), scaled(2)) for n in range(7)}
    pairs |= {f"{'ab'[n % 2]}/named {n}": (scaled(), named(scaled(2))) for n in range(4)}
    pairs |= {f"{'ab'[n % 2]}/name{n}": (BEFORE, named(BEFORE)) for n in range(3)}
    pairs |= {"a/odd": (scaled(), scaled(7)), "b/lone": (BEFORE, named(AFTER))}
    return pairs | {"a/gone": (LIT, None), "b/more": (None, OTHERWISE), "a/same": (AFTER, AFTER)}


FILE_STATES = """files => files.map(file => ({
    path: file.querySelector(".path").textContent,
    ticked: file.querySelector(".tick").checked,
    shown: !file.hidden,
    odd: Boolean(file.closest(".odd")),
}))"""


@pytest.mark.parametrize(("seed", "longest_line"), [(0, 8000), (1, 8000), (2, 200)])
def test_after_random_filters_and_ticks_the_command_takes_the_ticked_files(
    review, tmp_path, seed, longest_line
):
    chance = random.Random(seed)
    page = review(varied_files())

    def paths(*states):
        files = page.locator(".group .file").evaluate_all(FILE_STATES)
        return [{file["path"] for file in files if file[state]} for state in states]

    def change_filter():
        page.get_by_label("Path").fill(chance.choice(["", "", "a/", "b/", "mul", "name", "1"]))
        select = chance.choice(page.locator("#filter select").all())
        select.select_option(index=chance.choice([0, 0, 0, 0, 1]))

    def click(box):
        (was_ticked,) = paths("ticked")
        takes, kind, is_checked = box.evaluate(CLICK)  # a file's may be in a closed list
        ticked, shown, odd = paths("ticked", "shown", "odd")
        assert ticked ^ was_ticked <= shown
        assert ticked >= was_ticked if is_checked else ticked <= was_ticked
        if kind != "file":
            assert not (ticked - was_ticked) & odd
        if takes is not None and is_checked:
            assert len(ticked - was_ticked) <= int(takes)

    for turn in range(24):
        if turn % 3 == 0:
            change_filter()
        place = chance.choice(["#edits", "#edits", "#index", "h2", ".file"])
        if boxes := page.locator(f"{place} .tick:enabled").all():
            click(chance.choice(boxes))
        if turn == 11:
            page.reload()
    page.locator("#review").evaluate(SET_LONGEST_LINE, longest_line)
    page.get_by_label("Path").fill("")
    for select in page.locator("#filter select").all():
        select.select_option(index=0)
    page.get_by_label("Tick a/odd").check()  # so that there is a command
    assert accepted(page, tmp_path) == sorted(*paths("ticked"))


def test_choices_that_fit_no_line_are_spread_over_several_commands(review, expect, tmp_path):
    page = review(varied_files())
    page.locator("#review").evaluate(SET_LONGEST_LINE, 220)
    tick_all(page, "#index .tick, .odd .tick")
    expect(page.locator("#several")).to_be_visible()
    assert max(map(len, page.locator("#accept").text_content().splitlines())) <= 220
    assert accepted(page, tmp_path) == sorted(varied_files().keys() - {"a/same"})


def test_one_command_adds_and_deletes_but_takes_no_rebuilt_file(review, expect, tmp_path):
    page = review({"a": (BEFORE, AFTER), "gone": (LIT, None), "more": (None, BEFORE)})
    tick_all(page, "#index .tick")
    before = contents(tmp_path / "old")
    write(tmp_path / "new", {"a": AFTER.replace("%shifted", "%other")})
    assert run_command(page, tmp_path).returncode == 2 and contents(tmp_path / "old") == before
    write(tmp_path / "new", {"a": AFTER})
    assert accepted(page, tmp_path) == ["a", "gone", "more"]
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_text("Untick all").click()
    page.reload()
    expect(page.locator(".tick:checked, #accept:visible")).to_have_count(0)


def test_what_the_page_does_not_show_has_no_tick(review, expect, monkeypatch):
    monkeypatch.setattr(diffs, "MOST_FILES", 0)
    monkeypatch.setattr("spvdiff.render.html.report_page.shows_every_value", lambda *_: False)
    page = review({"a": (BEFORE, AFTER), "b": (BEFORE, AFTER)})
    tick_all(page, "#edits .tick")
    expect(page.locator("#review output")).to_contain_text("0 of 2 changed files")
    assert page.locator(".group .tick").get_attribute("aria-label") == "Tick a"


def test_in_a_repository_the_command_stages_the_ticked_files(show, tmp_path):
    repository = Repository(tmp_path / "repository")
    repository.commit(dict.fromkeys(["sub/a", "sub/b"], BEFORE))
    write(repository.path, {"sub/a": AFTER, "sub/b": scaled()})
    page = show(repository.spvdiff("--format=html", "--", "sub").stdout)
    page.get_by_label("Tick sub/b").check()
    assert run_command(page, repository.path).returncode == 0
    assert repository.git("diff", "--staged", "--name-only") == "sub/b\n"


def test_a_browser_that_stores_nothing_still_gives_the_command_and_says_so(review, expect):
    page = review({"a": (BEFORE, AFTER)})
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error() } }")
    page.locator("#index .tick").check()
    expect(page.locator("#accept")).to_contain_text("spvdiff accept old new --group ")
    expect(page.get_by_text("a reload loses the ticks")).to_be_visible()
