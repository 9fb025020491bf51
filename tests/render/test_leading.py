"""Every format starts with what needs action, and says each thing once."""

from dataclasses import replace

import pytest

import spvdiff
from spvdiff.render.formats import View, render_diff, render_report
from spvdiff.results.proof import Proof, ResultValue, undecided
from tests.support import SHADERS, run
from tests.triage.support import AFTER, BEFORE, LIT, LIT_EDITED, folders, shader, triage

VIEWS = [("unified", View()), ("unified", View(stat=True)), ("markdown", View())]
OPERATIONS = ("OpIMul", "OpUDiv", "OpUMod", "OpBitwiseOr", "OpBitwiseAnd", "OpBitwiseXor")


def differing(result):
    return Proof(
        outcome="differs", reason="", results=(ResultValue(name=result, old="0", new="1"),)
    )


def with_proofs(report, proof_of):
    return replace(report, files=tuple(replace(f, proof=proof_of(f.path)) for f in report.files))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    pairs = {f"f{n:02}": (BEFORE, AFTER) for n in range(40)}
    pairs |= {"y-bad": (LIT, LIT[:50]), "z-breaks": (LIT, LIT_EDITED)}
    return triage(tmp_path_factory.mktemp("report"), pairs)


@pytest.mark.parametrize(("name", "view"), VIEWS)
def test_errors_breaks_and_differences_lead_and_each_reason_is_told_once(report, name, view):
    def proof_of(path):
        if path in ("f37", "f38", "f39"):
            return differing("other" if path == "f39" else "color")
        return replace(undecided("too hard"), entry_point=path) if path[0] == "f" else None

    text = render_report(with_proofs(report, proof_of), name, view)
    order = ["y-bad", "moved from binding 1", "color was 0", "other was 0", "too hard", "$1"]
    assert sorted(order, key=text.index) == order
    assert [text.count(part) for part in order[1:5]] == [1, 1, 1, 1]
    assert "undecided: 37 files" in text and "entry point" not in text


def test_many_reasons_are_counted_and_stat_has_them_all(report):
    proved = with_proofs(report, lambda path: undecided(f"reason {path}"))
    text, stat = (render_report(proved, name, view) for name, view in VIEWS[:2])
    assert text.count("undecided: f") == 3 and "38 more reasons, for 38 files" in text
    assert stat.count("undecided: f") == 40


def test_a_pair_tells_what_broke_before_its_proof():
    diff = replace(spvdiff.diff(LIT, LIT_EDITED), proof=undecided("too hard"))
    for name in ("unified", "markdown"):
        text = render_diff(diff, name, View())
        assert text.index("moved from binding 1") < text.index("too hard")


def test_tables_come_only_when_they_save_reading(tmp_path):
    def tables(count, **shared):
        pairs = {name: (BEFORE, shader(name, **shared)) for name in OPERATIONS[:count]}
        report = triage(tmp_path / f"{count}{len(shared)}", pairs)
        text, comment = (render_report(report, name, View()) for name in ("unified", "markdown"))
        assert ("files  pattern" in text) == ("| Edit |" in comment)
        assert ("groups to review" in text) == ("| Group |" in comment)
        return "| Edit |" in comment, "| Group |" in comment

    assert tables(2, more="%n = OpNot %uint %x") == (False, False)
    assert tables(4) == (False, True)
    assert tables(4, more="%n = OpNot %uint %x") == (True, True)


def test_stat_counts_the_edits_of_unrelated_files_and_a_group_lists_them(tmp_path):
    def port(operation):
        names = ("OpNot", "OpSNegate", "OpBitCount", "OpBitReverse", "OpCopyObject", "OpBitcast")
        lines = (
            f"%a{n} = {name} %uint %u2\n%b{n} = {operation} %uint %a{n} %u1"
            for n, name in enumerate(names)
        )
        return BEFORE, shader("OpIMul", more="\n".join(lines))

    trees = folders(tmp_path, {name: port(name) for name in OPERATIONS})
    report = spvdiff.diff_trees(*trees)
    text = run(*trees, "--stat").stdout
    table = text[text.index("edit      files") :].partition("\n\n")[0].splitlines()
    assert table[1].endswith("6  $1 + $2 -> $1 * $2") and len(table) == 4
    assert table[2].startswith("... 36 more edits, each in one file")
    group = report.groups[0]
    assert f"--group {group.id}\n" in text
    listed = run(*trees, "--group", group.id).stdout
    assert all(f"  {id_}  " in listed for id_ in group.files[0].edits)


def test_a_comment_on_two_small_edits_has_each_once(tmp_path):
    old, new = ((SHADERS / "debug" / f"{name}.g.spv").read_bytes() for name in ("lit", "cosine"))
    trees = folders(tmp_path, {"a.spv": (old, new), "b.spvasm": (BEFORE, AFTER)})
    comment = run(*trees, "--prove", "--format=markdown").stdout
    assert len(comment.splitlines()) <= 60 and "<details" not in comment
    assert comment.count("sin(x") == 1 and comment.count("spvdiff accept") == 2
    assert "@@ embedded source: changed like the statements" in comment
    assert (
        "@@ embedded source\n+// Two lines of comment\n+// that shift all the rest.\n@@" in comment
    )


def test_embedded_source_keeps_its_context_if_nothing_else_changed():
    old, new = (SHADERS / "debug" / f"{name}.g.spv" for name in ("lit", "commented"))
    assert "\n layout(location = 0) in vec3 normal;\n" in run(old, new, "--format=markdown").stdout
