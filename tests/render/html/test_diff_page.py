"""The page for two files, as markup: what is in view, what is folded, and what is left out."""

import re
import subprocess

import pytest

from spvdiff.render.formats import View
from spvdiff.render.html.page import fill, render_diff
from spvdiff.render.html.page_listing import PageListing
from tests.render.html.pages import LIT, Parsed, chain, markup_of, page_diff, switch, written
from tests.support import SHADERS, TESTDATA, changes, module, needs, run

HELPER = """%helper = OpFunction %void None %fn
%inside = OpLabel
OpReturn
OpFunctionEnd"""


def page_of(old, new, **view):
    return Parsed(render_diff(page_diff(old, new), View(**view)))


def changes_in_view(page):
    marks = {"del": "-", "ins": "+"}
    return sorted(
        marks[e.tag] + e.text
        for e in page.elements
        if e.tag in marks and not e.is_folded and "Op" in e.text
    )


def boxes(page):
    return [element.text for element in page.all("text")]


@pytest.mark.parametrize(
    "pair",
    [
        LIT,
        (module(), module(functions=HELPER)),
        (module(functions=HELPER), module()),
        (chain(3), chain(200, edited=range(200))),
        (module() + "SKIP\n" + chain(2), module() + "SKIP\n" + chain(2, edited=[1])),
    ],
    ids=["shader", "added function", "removed function", "many changes", "text between"],
)
def test_every_change_is_in_view(pair):
    assert changes_in_view(page_of(*pair)) == sorted(changes(page_diff(*pair))) != []


def test_the_summary_has_the_verdict_the_interface_and_the_functions():
    diff, page = page_diff(*LIT), page_of(*LIT)
    assert page.all("p", "lead")[0].text.startswith("interface")
    assert [item.text for item in page.all("li")] == [change.message for change in diff.interface]
    assert [cell.text for cell in page.all("td", "wide")] == ["ripple", "shade"]
    assert [mark.text for mark in page.all("mark")][:4] == ["1", "2", "%float_2", "%float_3"]


def test_context_is_folded_but_all_there():
    page = page_of(chain(30), chain(30, edited=[15]))
    folded = {e.text.split()[0]: e.is_folded for e in page.all("code")}
    assert [n for n in range(30) if not folded.get(f"%b{n}", False)] == [15, 16]
    assert all(f"%b{n}" in folded for n in range(30))
    assert "not shown" not in page.text


def test_a_large_graph_shows_the_change_and_its_neighbours():
    page = page_of(chain(60), chain(60, edited=[30]))
    assert boxes(page)[1:] == ["29 blocks", "%b29", "~ %b30", "%b31", "28 blocks"]


def test_a_graph_with_too_many_changes_says_what_it_folds():
    page = page_of(chain(100), chain(100, edited=range(100)))
    assert boxes(page)[-1] == "~ 21 blocks"
    assert "21 changed blocks folded" in page.text


def test_a_long_listing_leaves_out_only_what_is_far_away_and_says_so():
    diff = page_diff(chain(200), chain(200, edited=[100]))
    listing = PageListing(diff, View(), most_folded=20)
    page = Parsed(
        fill("diff_page.html", result=diff, listing=listing, view=View(), has_statements=False)
    )
    held = [element.text for element in page.all("code") if "--full" not in element.text]
    unchanged = sum(line.mark == " " for hunk in diff.hunks for line in hunk.lines)
    assert len(held) // 2 + listing.left_out == unchanged
    assert f"leaves out the {listing.left_out:,} unchanged lines" in page.text
    assert "%b103 = OpLabel" in held and "%b150 = OpLabel" not in held
    assert "%u2 = OpConstant %uint 2" in held  # the change uses it
    assert all("href" in box.attributes for box in page.all("a", "box"))


def with_lines(first, operand):
    body = f"""OpLine %file {first} 0
OpBranch %next
%next = OpLabel
OpLine %file {first + 1} 0
%x = OpIAdd %uint %u1 {operand}"""
    source = "\n" * (first - 1) + "start();\nx = a < b;"
    debug = f'%file = OpString "a.comp"\nOpSource GLSL 450 %file "{source}"\nOpName %next "next"'
    return module(body, annotations=debug)


def test_the_source_line_is_quoted_and_shifted_lines_colour_no_block():
    page = page_of(with_lines(1, "%u2"), with_lines(2, "%u3"))
    assert [row.text for row in page.all("p", "source")] == ["a.comp:3 x = a < b;"]
    assert [box for box in boxes(page) if box.startswith("~")] == ["~ %next"]
    assert "line records folded" in page.text and "not shown" in page.text


def test_moved_code_is_marked():
    one, two, three = (f"%x{n} = OpIAdd %uint %u{n} %u{n}\n" for n in (1, 2, 3))
    page = page_of(module(one + two + three), module(two + three + one))
    assert page.all("del", "moved")[0].text == page.all("ins", "moved")[0].text


def test_no_difference_is_a_page_that_says_so():
    page = page_of(module(), module())
    assert "no differences" in page.text and not page.all("section", "part")


def test_the_view_is_honoured():
    assert not page_of(*LIT, stat=True).all("section", "part")
    assert page_of(*LIT, with_id_map=True).all("details", "id-map")
    assert not page_of(*LIT).all("details", "id-map")
    for indent in (True, False):
        first = page_of(*LIT, indent=indent).all("del")[-1].texts[0]
        assert first.startswith(" ") is indent


def test_the_command_writes_the_same_page_every_time(tmp_path):
    pages = set()
    for seed in "12":
        path = tmp_path / "page.html"
        done = run(*LIT, "--format", "html", "-o", path, env={"PYTHONHASHSEED": seed})
        assert (done.returncode, done.stdout) == (1, "")
        pages.add(path.read_text("utf-8"))
    (page,) = pages
    assert len(Parsed(page).all("svg")) == 4  # two functions in two views


def test_a_phi_that_many_statements_share_does_not_square_the_page():
    def size(cases):
        old, new = switch(cases, "OpIAdd"), switch(cases, "OpIMul")
        lines = [x for h in page_diff(old, new, view="statements").statements for x in h.lines]
        phis = {id(i) for line in lines for i in line.instructions if "OpPhi" in i.text}
        assert len(phis) == 1  # so memory does not grow with the statements either
        return len(markup_of(old, new, view="statements"))

    small, medium, large = map(size, (50, 100, 150))
    assert large - medium < 1.05 * (medium - small)


@needs("spirv-opt")
def test_every_changed_instruction_of_a_function_is_in_its_statement_view(tmp_path):
    old, new = tmp_path / "old.spv", tmp_path / "new.spv"
    passes = ["--merge-return", "--inline-entry-points-exhaustive", "--eliminate-dead-functions"]
    subprocess.run(["spirv-opt", *passes, SHADERS / "lit.spv", "-o", old], check=True)
    subprocess.run(["spirv-opt", "--ssa-rewrite", old, "-o", new], check=True)
    diff = page_diff(old, new, view="statements")
    page = Parsed(render_diff(diff, View()))
    (statements,) = page.all("div", "view statements")
    changed = [x for hunk in diff.hunks for x in hunk.lines if x.mark != " " and x.function]
    assert sum("OpPhi" in line.text for line in changed) >= 3
    assert [line.text for line in changed if line.text not in statements.text] == []
    (count,) = re.findall(r"(\d+) rearranged", " ".join(diff.notes))
    assert re.findall(r"(\d+) changed instructions? under no statement", page.text) == [count]


def test_a_heading_parts_the_module_from_the_function():
    old, new = (f"{module()}SKIP\n{chain(2, edited)}" for edited in ([], [1]))
    (heading,) = (e.text for e in page_of(old, new).all("h3") if "changed" in e.text)
    assert re.match(r"module 2 .*\) ·\s+main ", heading)


def test_an_input_that_differs_is_a_table_that_leads_to_its_statement(tmp_path):
    pair = (TESTDATA / "goldens" / side / "edge.spv" for side in ("old", "new"))
    page = Parsed(written(tmp_path, *pair, "--prove"))
    rows = [[text for text in row.texts if text.strip()] for row in page.all("tr")]
    assert rows[:4] == [
        ["Input", "Value"],
        ["base.y", "1.0"],
        ["all else", "zero"],
        ["Result", "Old", "New"],
    ]
    assert rows[4] == ["color.x", "-0.5", "0.5"]
    (link,) = (e for e in page.all("a") if e.text.startswith("color = "))
    (target,) = (
        e for e in page.elements if f"#{e.attributes.get('id')}" == link.attributes["href"]
    )
    assert target.text.startswith(link.text) and target.tag == "ins"


def test_a_title_that_quotes_a_bar_is_whole():
    old = module(
        head='%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"',
        annotations='%name = OpString "a | b"',
        declarations="%type = OpExtInst %void %debug DebugTypeBasic %name %u1 %u3 %u3",
    )
    page = Parsed(markup_of(old, old.replace("%name %u1", "%name %u2"), view="statements"))
    assert 'debug information: basic type "a | b", size 1 -> 2' in [h.text for h in page.all("h3")]
