"""The page for two trees, as markup."""

import shutil

import spvdiff
from spvdiff.render.formats import View
from spvdiff.render.html import report_page
from spvdiff.results.report import Report
from tests.render.html.pages import LIT, Parsed, markup_of, page_diff, report_of, written
from tests.support import run
from tests.triage.support import AFTER, BEFORE, GOLDENS, folders


def page_of(report, **view):
    return Parsed(report_page.render(report, View(**view)))


def test_the_index_leads_to_a_section_for_each_group():
    diff = page_diff(*LIT)
    page = page_of(report_of(diff, diff, None))
    sections = page.all("section", "group")
    links = {link.attributes.get("href") for link in page.all("a")}
    assert [f"#{section.attributes['id']}" in links for section in sections] == [True] * 3
    assert ["%float_3" in section.text for section in sections] == [True, True, False]


def test_all_that_the_report_says_is_on_the_page():
    text = page_of(report_of(page_diff(*LIT))).text
    for said in ("summary", "second edit", "varying", "value", "interface", "bad:", "unknown"):
        assert f"{said} words" in text
    assert "words → words/0" in text and "1 error" in text and "--group id0" in text


def test_stat_lists_functions_in_place_of_the_example():
    text = page_of(report_of(page_diff(*LIT)), stat=True).text
    assert "% similar" in text and "OpFMul" not in text


def test_an_empty_report_is_a_page():
    assert "0 files" in page_of(Report(old_name="a", new_name="b", files=(), groups=())).text


def test_the_command_compares_two_folders(tmp_path):
    for folder, shader in zip(("old", "new"), LIT, strict=True):
        (tmp_path / folder).mkdir()
        for name in ("a.spv", "b.spv"):
            shutil.copy(shader, tmp_path / folder / name)
    done = run("old", "new", "--format", "html", cwd=tmp_path)
    (group,) = Parsed(done.stdout).all("section", "group")
    assert done.returncode == 1
    assert all(text in group.text for text in ("a.spv", "b.spv", "%float_3"))


def test_the_top_says_what_failed_what_breaks_what_differs_and_what_is_proved(tmp_path):
    shutil.copytree(GOLDENS, tmp_path, dirs_exist_ok=True)
    (tmp_path / "new" / "dim.spv").write_bytes((GOLDENS / "new" / "dim.spv").read_bytes()[:102])
    page = Parsed(written(tmp_path, tmp_path / "old", tmp_path / "new", "--prove", "-j1"))
    top = " ".join(page.text.partition("Pattern")[0].split())
    order = "2 differs", "could not be compared", "binding 1 to 2", "edge.spv", "is proved"
    assert sorted(order, key=top.index) == list(order)
    assert "in set 0 (in sky.spv)" in top


def test_an_input_or_a_reason_is_told_once_with_its_count_of_files(tmp_path):
    edge = tuple((GOLDENS / side / "edge.spv").read_bytes() for side in ("old", "new"))
    unobserved = BEFORE, AFTER  # no output shows its change
    pairs = {f"e{n}": edge for n in range(5)} | {f"u{n}": unobserved for n in range(4)}
    page = Parsed(written(tmp_path, *folders(tmp_path, pairs), "--prove", "-j1"))
    top = " ".join(page.all("section", "summary")[0].text.split())
    assert top.count("The runs part") == 1 and "5 files, such as e0" in top
    assert top.count("says nothing about") == 1 and "4 files: " in top


def test_on_the_page_of_two_files_a_break_comes_before_the_proof():
    text = Parsed(markup_of(*LIT, prove=True)).text
    assert text.count("breaking interface change") == 1
    assert text.index("breaking interface change") < text.index("The runs part")


def test_an_edit_leads_to_an_example_and_a_group_leads_back(tmp_path):
    page = Parsed(written(tmp_path, GOLDENS / "old", GOLDENS / "new", "-j1"))
    by_id = {f"#{e.attributes.get('id')}": e for e in page.elements}
    links = [(e.text, by_id[e.attributes["href"]]) for e in page.all("a") if "href" in e.attributes]
    (line,) = (to for text, to in links if "$1 /" in text and to.tag == "details")
    file = by_id["#" + line.attributes["id"].partition("-")[0]]
    assert "/ 2.0" in line.text
    assert file.text.startswith("dim.spv")  # neither the odd file nor the one with another edit
    back = [to for text, to in links if "$1 /" in text and to.tag == "tr"]
    assert len(back) == 2 and all("$1 /" in row.text for row in back)
    assert all(sign in page.all("p", "legend")[0].text for sign in ("$1 is", "# is"))


def test_the_page_of_one_group_names_no_odd_file_of_another(tmp_path):
    trees = GOLDENS / "old", GOLDENS / "new"
    (edge,) = (file for file in spvdiff.diff_trees(*trees).files if file.path == "edge.spv")
    text = Parsed(written(tmp_path, *trees, "--group", edge.group, "-j1")).text
    assert "edge.spv" in text and "haze.spv" not in text


def test_the_examples_that_cover_new_modules_are_open(tmp_path):
    news = {"a": BEFORE, "b": BEFORE, "c": BEFORE.replace("%x %u1", "%u1 %x")}
    trees = folders(tmp_path, {f"{name}.spvasm": (None, new) for name, new in news.items()})
    files = Parsed(written(tmp_path, *trees, "-j1")).all("details", "file")
    opened = [e.text.split()[0] for e in files if {"open", "data-edits"} <= e.attributes.keys()]
    assert opened == ["a.spvasm", "c.spvasm"]
