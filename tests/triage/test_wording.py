"""An edit is told once, and in the names that the files have."""

import pytest

import spvdiff
from tests.triage.support import BEFORE, folders, shader, triage
from tests.triage.test_local_edits import END, IF, SQUARE, patterns, report_of

VARIABLES = """%pu = OpTypePointer Private %uint
%u = OpVariable %pu Private
%shared = OpVariable %pu Private"""


def texts(tmp_path, *pairs):
    named = {f"{n}.txt": pair for n, pair in enumerate(pairs)}
    return spvdiff.diff_trees(*folders(tmp_path, named), include=["*.txt"])


def message(line, what="unknown type"):
    return f"start\n:{line}: error: {what}\n  var x : f17;\n          ^^^\nend\n"


def test_a_new_error_message_is_one_edit(tmp_path):
    (edit,) = texts(tmp_path, ("start\nend\n", message(3))).edits
    assert edit.pattern == "text added: :3: error: unknown type / var x : f17; / ^^^"


def test_a_reworded_message_is_one_edit_though_a_line_of_it_stays(tmp_path):
    pairs = [(message(n), message(n, "bad type").replace("^^^", "^")) for n in (3, 4)]
    (edit,) = texts(tmp_path, *pairs).edits
    assert (edit.pattern, len(edit.files)) == ("text: unknown / ^^^ -> bad / ^", 2)


def test_another_word_or_number_in_a_message_stands_out(tmp_path):
    news = [*[message(3)] * 3, message(4), message(3, "unknown name")]
    lone, group = texts(tmp_path, *(("start\nend\n", new) for new in news)).groups
    assert [file.path for file in (*lone.files, *group.odd_files)] == ["4.txt", "3.txt"]


@pytest.mark.parametrize("slip", ["one\n\ntwo\nb c\n", "one two\n\nb c\n", "one\ntwo\nb  c\n"])
def test_a_message_keeps_its_blank_lines_breaks_and_spacing(tmp_path, slip):
    report = texts(tmp_path, ("1\n2\nb c\n", "one\ntwo\nb c\n"), ("1\n2\nb c\n", slip))
    assert len(report.groups) == 2


def test_passages_far_apart_are_edits_of_their_own(tmp_path):
    old, new = (f"{a}\n1\n2\n3\n4\n{b}\n" for a, b in (("was", "up"), ("now", "down")))
    found = [edit.pattern for edit in texts(tmp_path, (old, new)).edits]
    assert found == ["text: up -> down", "text: was -> now"]


def test_one_rewrite_is_the_same_edit_on_any_number_of_lines(tmp_path):
    report = texts(tmp_path, *(("a temp\n" * n, "a const\n" * n) for n in (1, 3)))
    assert [(e.pattern, len(e.files)) for e in report.edits] == [("text: temp -> const", 2)]


def test_a_long_rewrite_keeps_some_of_each_side(tmp_path):
    (edit,) = texts(tmp_path, ("old " * 99, "new " * 99)).edits
    assert "old old" in edit.pattern and " -> new new" in edit.pattern and len(edit.pattern) <= 140


def test_long_values_are_shown_from_where_they_differ(tmp_path):
    pairs = {str(n): (f"SKIP: {'why ' * 50}line {n}\n", BEFORE) for n in range(2)}
    (group,) = triage(tmp_path, pairs).groups
    values = [tally.text for variation in group.variations for tally in variation.values]
    assert [(text[:3], text[-6:]) for text in values] == [("...", "line 0"), ("...", "line 1")]


def test_an_unused_type_is_called_one(tmp_path):
    old = shader(declarations="%list = OpTypeArray %uint %u1\n%p = OpTypePointer Function %list")
    (edit,) = triage(tmp_path, {"a": (old, BEFORE)}).edits
    assert edit.pattern == "- unused type uint[1]*"


@pytest.mark.parametrize(
    ("declaration", "pointer", "name"),
    [("", "%u", "u"), ("%900 = OpVariable %pu Private", "%900", "<global uint>")],
)
def test_a_moved_read_says_what_it_reads(tmp_path, declaration, pointer, name):
    read, write = f"%901 = OpLoad %uint {pointer}", f"OpStore {pointer} %u2"
    rest = "%p = OpIAdd %uint %u1 %u2\nOpStore %shared %901"
    sides = [
        shader(more=f"{first}\n{second}\n{rest}", declarations=f"{VARIABLES}\n{declaration}")
        for first, second in ((read, f"{write}\n{write}"), (f"{write}\n{write}", read))
    ]
    (edit,) = triage(tmp_path, {"a": sides}).edits
    assert edit.pattern == f"statement moved: a read of {name}"


def test_a_deep_value_names_the_variable_that_it_reads(tmp_path):
    start = """%901 = OpLoad %uint %u
    %902 = OpNot %uint %901
    %903 = OpBitReverse %uint %902
    %904 = OpBitCount %uint %903
    OpStore %u %904
    """
    assert patterns(tmp_path, (start, start + "OpStore %shared %904")) == [
        "+ shared = bitCount(bitReverse((~u)));"
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", "OpBranch %next\n%next = OpLabel\n"),
        (
            IF.format("%arm %end") + END + "\n",
            IF.format("%arm %else") + "OpBranch %end\n%else = OpLabel\n" + END + "\n",
        ),
    ],
)
def test_a_block_that_computes_nothing_is_no_edit_beside_another(tmp_path, old, new):
    store = "OpStore %n %i1"
    assert patterns(tmp_path / "near", (SQUARE + old, SQUARE + new + store)) == ["+ n = 1;"]
    far = "".join(f"OpStore %shared %u{n % 3}\n" for n in range(20))
    assert len(patterns(tmp_path / "far", (SQUARE + old + far, SQUARE + new + far + store))) == 2


def test_an_odd_value_says_which_blank_of_which_edit_it_fills(tmp_path):
    def hashed(last):
        steps = [f"%h{n + 1} = OpBitReverse %uint %h{n}" for n in range(9)]
        code = "\n".join(["%h0 = OpLoad %uint %u", *steps, f"%sum = OpIAdd %uint %h9 {last}"])
        return SQUARE, f"{SQUARE}{code}\nOpStore %u %sum"

    (group,) = report_of(tmp_path, *map(hashed, ("%u1", "%u1", "%u1", "%u0"))).groups
    assert group.odd[0].values == (f"0u for # (edit: {group.edits[0].removesuffix(';')})",)


def test_an_arrow_in_added_text_does_not_rank_it_as_a_rewrite(tmp_path):
    report = texts(tmp_path, ("start\n", "start\nfn f() -> f32\n"), ("start\n", "start\nerror\n"))
    patterns = [edit.pattern for edit in report.edits]
    assert patterns == ["text added: error", "text added: fn f() -> f32"]


@pytest.mark.parametrize(
    ("old", "new", "pattern"),
    [
        (
            "OpLoad %uint %u",
            "OpVariable %pu Function",
            "OpLoad uint $1 -> OpVariable Private uint* Function",
        ),
        ("OpUndef %pu", "OpVariable %pu Function", "OpUndef $1 -> OpVariable $1 Function"),
    ],
)
def test_a_misplaced_instruction_is_told_by_its_operands(tmp_path, old, new, pattern):
    sides = [
        shader(more=f"%901 = {code}\nOpStore %901 %u1", declarations=VARIABLES)
        for code in (old, new)
    ]
    assert pattern in [edit.pattern for edit in triage(tmp_path, {"a": sides}).edits]
