"""Which files share a group, and what the group says."""

import pytest

from tests.support import module
from tests.triage.support import AFTER, BEFORE, OTHERWISE, renumbered, shader, triage

EXTRA_EDITS = {
    "constant": AFTER.replace("%difference %u2", "%difference %u3"),
    "constant in the edited instruction": AFTER.replace("%x %u1", "%x %u3"),
    "swap": AFTER.replace("%first %y", "%y %first"),
    "swap in the edited instruction": AFTER.replace("%x %u1", "%u1 %x"),
    "operand": AFTER.replace("OpStore %b %x", "OpStore %b %y"),
    "opcode": AFTER.replace("OpISub", "OpUMod"),
    "keyword": AFTER.replace("OpStore %b %x", "OpStore %b %x Volatile"),
    "number": AFTER.replace("LocalSize 1 1 1", "LocalSize 2 1 1"),
    "added": shader("OpIMul", more="%n = OpNot %uint %x"),
    "added, of the same opcode": shader("OpIMul", more="%n = OpIMul %uint %y %y"),
    "removed": AFTER.replace("OpStore %b %x", ""),
    "moved": AFTER.replace("OpStore %b %x", "").replace("%first =", "OpStore %b %x\n%first ="),
    "unused constant": shader("OpIMul", declarations="%u9 = OpConstant %uint 9"),
    "unused type": shader("OpIMul", declarations="%v2 = OpTypeVector %uint 2"),
    "decoration": shader("OpIMul", annotations="OpDecorate %a RelaxedPrecision"),
    "name": shader("OpIMul", annotations='OpName %a "a"'),
    "line record": shader("OpIMul", more="OpNoLine"),
    "text": "warning: slow\n; SPIR-V\n; Version: 1.0\n" + AFTER,
    "module": "".join(f"; SPIR-V\n; Version: 1.0\n{text}" for text in (AFTER, module())),
}


def paths(group):
    return [file.path for file in group.files]


def test_ids_names_and_repetition_do_not_matter(tmp_path):
    twice = (shader(op, more=f"%again = {op} %uint %y %x") for op in ("OpIAdd", "OpIMul"))
    named = (shader(op, annotations='OpName %x "uint_3"') for op in ("OpIAdd", "OpIMul"))
    report = triage(
        tmp_path,
        {
            "a": tuple(twice),
            "b": (BEFORE, renumbered(AFTER)),
            "c": tuple(named),
            "d": (BEFORE, AFTER),
            "e": (BEFORE, renumbered(BEFORE)),
        },
    )
    (group,) = report.groups
    assert (group.summary, group.verdict, paths(group)) == ("$1 + $2 -> $1 * $2", "code", [*"abcd"])
    assert (group.example.path, group.diff.removed) == ("b", 1)
    assert ("2 times", 1, "a") in group.variations[0].values
    assert [file.path for file in group.odd_files] == ["a"]
    assert [file.group for file in report.files] == [group.id] * 4 + [None]


@pytest.mark.parametrize("edit", EXTRA_EDITS)
def test_a_file_with_one_extra_edit_stands_alone(tmp_path, edit):
    report = triage(
        tmp_path, {"a": (BEFORE, AFTER), "b": (BEFORE, EXTRA_EDITS[edit]), "c": (BEFORE, AFTER)}
    )
    assert [paths(group) for group in report.groups] == [["b"], ["a", "c"]]
    assert report.groups[0].summary != report.groups[1].summary


def test_different_extra_edits_are_different_groups(tmp_path):
    report = triage(tmp_path, {name: (BEFORE, new) for name, new in EXTRA_EDITS.items()})
    assert len(report.groups) == len(EXTRA_EDITS)


def test_using_an_added_result_does_not_hide_using_another_old_one(tmp_path):
    negated = shader(more="%n = OpNot %uint %shifted").replace("%a %shifted", "%a %n")
    also = negated.replace("OpStore %b %x", "OpStore %b %y")
    assert len(triage(tmp_path, {"a": (BEFORE, negated), "b": (BEFORE, also)}).groups) == 2


def test_a_changed_constant_is_one_edit_and_its_values_are_listed(tmp_path):
    existing = BEFORE.replace("%x %u1", "%x %u3")
    declared = shader(declarations="%u9 = OpConstant %uint 9").replace("%x %u1", "%x %u9")
    pairs = {"a": (BEFORE, existing), "b": (BEFORE, existing), "c": (BEFORE, renumbered(declared))}
    (group,) = triage(tmp_path, pairs).groups
    (variation,) = group.variations
    assert variation.edit == "1u -> # (in +)"
    assert variation.values == (("1u -> 9u", 1, "c"), ("1u -> 3u", 2, "a"))


def test_long_constants_that_differ_only_at_the_end_are_told_apart(tmp_path):
    def table(last):
        declarations = f"""%u40 = OpConstant %uint 40
        %array = OpTypeArray %uint %u40
        %table = OpConstantComposite %array {"%u1 " * 39} {last}"""
        return shader(more="%copy = OpCopyObject %array %table", declarations=declarations)

    report = triage(tmp_path, {"a": (BEFORE, table("%u2")), "b": (BEFORE, table("%u3"))})
    assert len(report.groups[0].variations[0].values) == 2


def test_values_are_those_of_the_module_that_changed(tmp_path):
    def both(second):
        other = module("%n = OpNot %uint %u3").replace('"main"', '"other"')
        return "".join(f"; SPIR-V\n; Version: 1.0\n{text}" for text in (renumbered(other), second))

    report = triage(tmp_path, {"a": (both(BEFORE), both(BEFORE.replace("%x %u1", "%x %u2")))})
    assert report.groups[0].edits == ("1u -> 2u (in +)",)


def test_the_name_of_an_added_result_is_no_edit_of_its_own(tmp_path):
    added = "%n = OpNot %uint %x"
    named = shader(more=added, annotations='OpName %n "n"')
    report = triage(tmp_path, {"a": (BEFORE, shader(more=added)), "b": (BEFORE, named)})
    assert [group.summary for group in report.groups] == ["+ uint n = ~x"]


def test_bindings_are_values_and_other_decorations_are_other_edits(tmp_path):
    def moved(decoration, to):
        return [shader(annotations=f"OpDecorate %a {decoration} {n}") for n in (0, to)]

    pairs = {"a": moved("Binding", 1), "b": moved("Binding", 2), "c": moved("DescriptorSet", 1)}
    lone, group = triage(tmp_path, pairs).groups
    assert lone.summary == "layout(set = 0) -> layout(set = 1)"
    assert group.summary == "layout(binding = 0) -> layout(binding = #)"
    assert [value.text[-2] for value in group.variations[0].values] == ["1", "2"]


def test_order_of_attention(tmp_path):
    wider = BEFORE.replace("LocalSize 1 1 1", "LocalSize 8 1 1")
    news = [AFTER] * 2 + [OTHERWISE] * 3 + [shader("OpUMod")] + [wider] * 2
    report = triage(tmp_path, {str(n): (BEFORE, new) for n, new in enumerate(news)})
    assert ["".join(paths(group)) for group in report.groups] == ["67", "5", "234", "01"]
    assert [tally.files for tally in report.groups[0].interface] == [2]


def test_an_id_does_not_depend_on_the_other_files(tmp_path):
    alone = triage(tmp_path / "1", {"a": (BEFORE, AFTER)})
    pairs = {"b": (BEFORE, OTHERWISE), "z": (renumbered(BEFORE), AFTER)}
    assert triage(tmp_path / "2", pairs, context=0).files[1].group == alone.groups[0].id


def test_ignoring_debug_joins_groups(tmp_path):
    pairs = {name: (BEFORE, EXTRA_EDITS[name]) for name in ("name", "line record")}
    assert len(triage(tmp_path, pairs, ignore_debug=True).groups) == 1


def test_changed_source_text_is_one_edit(tmp_path):
    def source(line):
        return shader(annotations=f'%f = OpString "f"\nOpSource GLSL 450 %f "a\n{line}\nb"')

    report = triage(tmp_path, {name: (source("x"), source(name)) for name in ("y", "z")})
    assert [(g.summary, g.verdict) for g in report.groups] == [("embedded source changed", "debug")]


def test_a_decoration_is_one_edit_on_variables_and_on_results(tmp_path):
    news = {x: shader(annotations=f"OpDecorate %{x} RelaxedPrecision") for x in ("a", "first")}
    (edit,) = triage(tmp_path, {name: (BEFORE, new) for name, new in news.items()}).edits
    assert (edit.pattern, len(edit.files)) == ("+ qualifier mediump", 2)


def test_a_pattern_that_wraps_for_another_opcode_names_both(tmp_path):
    declarations = "%v2 = OpTypeVector %uint 2\n%pv = OpTypePointer Private %v2\n"
    declarations += "%v = OpVariable %pv Private"
    more = "%p = OpAccessChain %ptr %v %u1\nOpStore %p %x"
    old = shader(declarations=declarations, more=more)
    (edit,) = triage(tmp_path, {"a": (old, old.replace("OpAccess", "OpInBoundsAccess"))}).edits
    assert edit.pattern == "$1 -> inbounds($1) (OpAccessChain -> OpInBoundsAccessChain)"
