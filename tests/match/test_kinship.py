"""Entities keep their ids through an edit; values pair only with their equals."""

from tests.support import changes, diff_binaries, module


def test_a_changed_opcode_leaves_its_users_alone():
    body = "%10 = OpIAdd %uint %u1 %u2\n%11 = OpISub %uint %10 %10\n%12 = OpNot %uint %10"
    diff = diff_binaries(module(body), module(body.replace("OpIAdd", "OpIMul")))
    assert changes(diff) == [
        "-%10 = OpIAdd %uint %uint_1 %uint_2",
        "+%10 = OpIMul %uint %uint_1 %uint_2",
    ]


def test_an_unused_result_keeps_its_id_among_other_edits():
    old = module("%x = OpIAdd %uint %u1 %u2", annotations='OpName %x "x"')
    new = module("OpNop\n%x = OpIMul %uint %u3 %u3", annotations='OpName %x "x"')
    assert changes(diff_binaries(old, new)) == [
        "+OpNop",
        "-%x = OpIAdd %uint %uint_1 %uint_2",
        "+%x = OpIMul %uint %uint_3 %uint_3",
    ]


def test_a_changed_constant_shows_at_every_use():
    body = "%20 = OpFAdd %float %c %c\n%21 = OpFMul %float %20 %c"
    old, new = (module(body, declarations=f"%c = OpConstant %float {v}") for v in (2, 3))
    assert changes(diff_binaries(old, new)) == [
        "-%float_2 = OpConstant %float 2",
        "+%float_3 = OpConstant %float 3",
        "-%20 = OpFAdd %float %float_2 %float_2",
        "+%20 = OpFAdd %float %float_3 %float_3",
        "-%21 = OpFMul %float %20 %float_2",
        "+%21 = OpFMul %float %20 %float_3",
    ]


def test_a_changed_composite_constant_shows_at_its_use():
    declarations = "%v2 = OpTypeVector %uint 2\n%c = OpConstantComposite %v2 %u1 "
    old, new = (
        module("%r = OpNot %v2 %c", declarations=declarations + last) for last in ("%u2", "%u3")
    )
    assert sum("OpNot" in line for line in changes(diff_binaries(old, new))) == 2


def test_the_same_number_in_another_integer_type_shows_once():
    body = "%a = OpIAdd %uint %c %c\n%b = OpIMul %uint %a %c"
    declarations = "%int = OpTypeInt 32 1\n%c = OpConstant {} 7"
    old, new = (module(body, declarations=declarations.format(t)) for t in ("%int", "%uint"))
    assert changes(diff_binaries(old, new)) == [
        "-%int_to_uint_7 = OpConstant %int 7",
        "+%int_to_uint_7 = OpConstant %uint 7",
    ]


def test_null_is_the_same_value_as_zero():
    body = "%9 = OpIAdd %uint %c %c"
    old = module(body, declarations="%c = OpConstant %uint 0")
    new = module(body, declarations="%c = OpConstantNull %uint")
    assert changes(diff_binaries(old, new)) == [
        "-%uint_0 = OpConstant %uint 0",
        "+%uint_0 = OpConstantNull %uint",
    ]


def test_a_folded_vector_is_the_same_value_only_if_its_members_are():
    uses = "%a = OpNot %v2 %c\n%b = OpIAdd %v2 %a %c"
    vector = "%v2 = OpTypeVector %uint 2\n"
    old = module("%c = OpCompositeConstruct %v2 %u1 %u2\n" + uses, declarations=vector)
    same, other = (
        module(uses, declarations=f"{vector}%c = OpConstantComposite %v2 %u1 {last}")
        for last in ("%u2", "%u3")
    )
    assert len(changes(diff_binaries(old, same))) == 2
    assert len(changes(diff_binaries(old, other))) == 6


def test_a_struct_that_gains_a_member_shows_once():
    declarations = (
        "%20 = OpTypeStruct %uint{}\n%p = OpTypePointer Private %20\n%v = OpVariable %p Private"
    )
    old, new = (
        module("%x = OpLoad %20 %v", declarations=declarations.format(m)) for m in ("", " %float")
    )
    assert changes(diff_binaries(old, new)) == [
        "-%_struct_20 = OpTypeStruct %uint",
        "+%_struct_20 = OpTypeStruct %uint %float",
    ]


def test_named_variables_keep_their_names_though_swapping_them_is_shorter():
    def using(variable):
        return module(
            f"OpStore {variable} %u1\n" * 6,
            annotations='OpName %a "near"\nOpName %b "far"',
            declarations="%p = OpTypePointer Private %uint\n"
            "%a = OpVariable %p Private\n%b = OpVariable %p Private",
        )

    assert set(changes(diff_binaries(using("%a"), using("%b")))) == {
        "-OpStore %near %uint_1",
        "+OpStore %far %uint_1",
    }


def test_another_name_and_another_kind_of_type_is_another_variable():
    def with_variable(name, type_):
        return module(
            "%v = OpVariable %p Function\n" + "OpStore %v %nothing\n" * 3,
            annotations=f'OpName %v "{name}"',
            declarations=f"%p = OpTypePointer Function {type_}",
        )

    found = changes(
        diff_binaries(with_variable("count", "%uint"), with_variable("radius", "%float"))
    )
    assert "+%radius = OpVariable %_ptr_Function_float Function" in found


def test_bindings_guide_matching_unless_ignored():
    def bound(first, second):
        return module(
            annotations=f"OpDecorate %50 Binding {first}\nOpDecorate %51 Binding {second}\n"
            "OpDecorate %50 Location 0\nOpDecorate %51 Location 1",
            declarations="%p = OpTypePointer Uniform %uint\n"
            "%50 = OpVariable %p Uniform\n%51 = OpVariable %p Uniform",
        )

    old, new = bound(0, 1), bound(1, 0)
    assert all("Location" in line for line in changes(diff_binaries(old, new)))
    assert all(
        "Location" in line for line in changes(diff_binaries(old, new, ignore_location=True))
    )
    by_location = changes(diff_binaries(old, new, ignore_set_binding=True))
    assert len(by_location) == 4
    assert all("Binding" in line for line in by_location)


def test_an_output_and_a_local_of_another_name_are_two_variables():
    stores = "OpStore %v %u1\n" * 4
    old = module(
        stores,
        annotations='OpName %v "result"',
        declarations="%p = OpTypePointer Output %uint\n%v = OpVariable %p Output",
    )
    new = module(
        "%v = OpVariable %p Function\n" + stores,
        annotations='OpName %v "scratch"',
        declarations="%p = OpTypePointer Function %uint",
    )
    assert "+OpStore %scratch %uint_1" in changes(diff_binaries(old, new))
