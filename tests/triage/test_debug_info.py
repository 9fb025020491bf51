"""Debug information reads as what it describes, in edits and in statements."""

import spvdiff
from tests.support import module
from tests.triage.support import triage


def block(*members, tag=1):
    numbers = {0, 1, 32, tag, *(line for _, line in members)}
    strings = [f'%s{n} = OpString "{name}"' for n, (name, _) in enumerate(members)]
    record = "OpExtInst %void %debug"
    declarations = [
        *(f"%n{number} = OpConstant %uint {number}" for number in sorted(numbers)),
        f"%source = {record} DebugSource %file",
        f"%basic = {record} DebugTypeBasic %type %n32 %n1 %n0",
        *(
            f"%m{n} = {record} DebugTypeMember %s{n} %basic %source %n{line} %n1 %n0 %n0 %n0"
            for n, (_, line) in enumerate(members)
        ),
        f"%block = {record} DebugTypeComposite %name %n{tag} %source %n1 %n1 %source %name %n0 %n0 "
        + " ".join(f"%m{n}" for n in range(len(members))),
    ]
    strings += '%file = OpString "a.vert"', '%type = OpString "float"', '%name = OpString "Scene"'
    text = module(declarations="\n".join(declarations), annotations="\n".join(strings))
    debug = '%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"\nOpMemoryModel'
    return text.replace("OpMemoryModel", debug).encode()


OLD, NEW = block(("view", 42), ("view", 42)), block(("projection", 41), ("view", 42))
SENTENCE = 'member "view" -> "projection", line 42 -> 41'


def test_an_edit_says_what_changed(tmp_path):
    assert [edit.pattern for edit in triage(tmp_path, {"a": (OLD, NEW)}).edits] == [SENTENCE]


def test_names_lines_and_places_in_a_list_are_values(tmp_path):
    other = block(("a", 7), ("c", 9), ("c", 9)), block(("a", 7), ("b", 9), ("c", 9))
    (edit,) = triage(tmp_path, {"a": (OLD, NEW), "b": other}).edits
    assert edit.pattern == "debug member: other name"


def test_operands_and_enumerants_have_the_names_of_the_grammar(tmp_path):
    (edit,) = triage(tmp_path, {"a": (block(("x", 5), tag=0), block(("x", 5)))}).edits
    assert edit.pattern == 'composite type "Scene", tag Class -> Structure'


def test_statements_say_it_too():
    (hunk,) = spvdiff.diff(OLD, NEW, view="statements").statements
    assert hunk.heading == f"debug information: {SENTENCE}"
    assert [line.mark + line.text.partition(", source")[0] for line in hunk.lines] == [
        '-member "view", type "float"',
        '+member "projection", type "float"',
    ]


def test_a_new_member_is_shown_with_the_list_that_gains_it():
    hunks = spvdiff.diff(block(("a", 5)), block(("a", 5), ("b", 6)), view="statements").statements
    assert 'members "a" -> ("a", "b")' in hunks[0].heading
    assert [line.text[:10] for hunk in hunks[1:] for line in hunk.lines] == ['member "b"']
