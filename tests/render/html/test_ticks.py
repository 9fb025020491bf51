"""Which files the ticks of a triage page take."""

import pytest

from spvdiff.triage import page_diffs
from tests.render.html.pages import written
from tests.support import needs
from tests.triage.support import (
    AFTER,
    BEFORE,
    GOLDENS,
    LIT,
    Repository,
    contents,
    folders,
    run_printed,
    scaled,
    write,
)

pytestmark = needs("chromium")
NAMED = 'OpName %main "named"\n'


@pytest.fixture
def review(show, tmp_path, monkeypatch):
    """Opens the page of the folders `old` and `new`."""
    monkeypatch.chdir(tmp_path)

    def opened(pairs, *flags):
        folders(tmp_path, pairs)
        return show(written(tmp_path, "old", "new", "-j1", *flags))

    return opened


def tick_all(page, selector):
    for box in page.locator(selector).all():
        box.check()


def run_command(page, folder):
    return run_printed(f"to accept: {page.locator('#accept').text_content()}", folder)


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
    pairs["lone"] = scaled(), scaled(7).replace("%void = ", NAMED + "%void = ")  # a group of one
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
    monkeypatch.setattr(page_diffs, "MOST_FILES", 0)
    monkeypatch.setattr("spvdiff.render.html.file_rows.shows_every_value", lambda *_: False)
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
