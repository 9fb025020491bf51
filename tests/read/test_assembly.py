"""Assembly: tokens, operands that depend on context, and raw words."""

import pytest

from tests.read.reading import FORMS, MODEL, complaint, diff, form, read, shown, whole
from tests.support import module

LONG = "%1 = OpTypeInt 64 1 %2 = OpUndef %1 "


@pytest.mark.parametrize(
    ("written", "spelled"),
    [
        ("OpStore %1 %2 Aligned|Volatile|None 4", "OpStore %1 %2 Volatile|Aligned 4"),
        ("OpStore %1 %2 None", "OpStore %1 %2 None"),
        (
            "OpLoopMerge %1 %2 MaxIterations|MinIterations 3 7",
            "OpLoopMerge %1 %2 MinIterations|MaxIterations 3 7",
        ),
        ("OpCopyMemory %1 %2 Aligned 8 Nontemporal", "OpCopyMemory %1 %2 Aligned 8 Nontemporal"),
        (
            'OpDecorateStringGOOGLE %1 HlslSemanticGOOGLE "a"',
            'OpDecorateString %1 UserSemantic "a"',
        ),
        ('OpName %1 "a\\nb \\"%c\\" ; \\\\"', 'OpName %1 "anb \\"%c\\" ; \\\\"'),
        ("OpDecorate %1 Location 010;comment", "OpDecorate %1 Location 8"),
        (
            "%3 = OpSpecConstantOp %1 CompositeExtract %2 1 0x2",
            "%3 = OpSpecConstantOp %1 CompositeExtract %2 1 2",
        ),
        (LONG + "OpSwitch %2 %3 -1 %4 0x100000000 %5", "OpSwitch %2 %3 -1 %4 4294967296 %5"),
        ("%2 = OpConstant %1 -3 %1 = OpTypeInt 16 1 OpNop", "OpNop"),
        (
            '%1 = OpExtInstImport "GLSL.std.450" %3 = OpExtInst %2 %1 !40 %4 %5',
            "%3 = OpExtInst %2 %1 FMax %4 %5",
        ),
        (
            '%1 = OpExtInstImport "NonSemantic.New" %3 = OpExtInst %2 %1 7 %4',
            "%3 = OpExtInst %2 %1 7 %4",
        ),
        ("OpCapability !1", "OpCapability Shader"),
        ("!0x00020011 !1", "OpCapability Shader"),
        ("OpCapability !1 !0x00020011 !9", "OpCapability Float16"),
        ('OpName !1 "abcd"', 'OpName %1 "abcd"'),
        ("%1 = OpTypeFloat 32 %2 = OpConstant %1 !0x3f800000", "%2 = OpConstant %1 1"),
        ("OpUnknown(17, 2) 1", "OpCapability Shader"),
        ("OpUnknown(9999, 3) 1 2", "OpUnknown(9999, 3) 1 2"),
    ],
)
def test_last_instruction_is_spelled(written, spelled):
    assert shown(written)[-1] == spelled


def test_text_and_binary_of_every_kind_of_operand_agree():
    assert (
        diff(form("literals.spvasm"), (FORMS / "literals.spv").read_bytes()).verdict == "identical"
    )


@pytest.mark.parametrize("separator", [" ", "\n", "\t", ' ; %note = OpNop "\n  '])
def test_lines_mean_nothing(separator):
    text = module("%sum = OpIAdd %uint %u1 %u2")
    assert diff(text, separator.join(text.split())).verdict == "identical"


def test_last_instruction_may_span_lines_without_a_function():
    assert shown("OpCapability\nShader\nOpMemoryModel\nLogical GLSL450\n") == [
        "OpCapability Shader",
        "OpMemoryModel Logical GLSL450",
    ]


def test_numbers_stay_and_names_fill_the_gaps():
    assert shown("%a = OpTypeVoid %1 = OpTypeBool %01 = OpTypeStruct %3 %0 %a") == [
        "%2 = OpTypeVoid",
        "%1 = OpTypeBool",
        "%4 = OpTypeStruct %3 %5 %2",
    ]


def test_switch_cases_are_in_free_order_but_keep_their_targets():
    old = LONG + "OpSwitch %2 %2 1 %1 2 %2"
    assert diff(old, LONG + "OpSwitch %2 %2 2 %2 1 %1").verdict == "equivalent"
    assert diff(old, LONG + "OpSwitch %2 %2 2 %1 1 %2").verdict == "code"


def test_one_statement_reads_by_the_type_in_each_module():
    constant = " %2 = OpConstant %1 1"
    assert (
        diff(MODEL + "%1 = OpTypeInt 32 0" + constant, whole((21, 1, 32, 0), (43, 1, 2, 1))).added
        == 0
    )
    one = whole((22, 1, 32), (43, 1, 2, 0x3F800000))
    assert diff(MODEL + "%1 = OpTypeFloat 32" + constant, one).added == 0


def test_instructions_know_their_lines():
    text = '\n; comment\n%1 = OpString "a\nb"\n\n%2 = OpTypeInt\n32 0 %3 = OpConstant %2 1\nOpNop\n'
    assert [i.line for i in read(text).parts[0].module.instructions] == [3, 6, 7, 8]


def test_header_comments_state_the_version():
    assert read(form("literals.spvasm")).parts[0].module.header.version == "1.4"
    assert read("OpNop\n; Version: 1.3\n").parts[0].module.header.version is None


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("%a.b = OpTypeVoid", "'%a.b' is not an id"),
        ('OpName % "a"', "'%' is not an id"),
        ('OpName a%b "a"', "'a%b' is not an operand"),
        ("OpTypeVoid", "OpTypeVoid needs a result id"),
        ("%a = OpNop", "OpNop has no result id"),
        ("%a = OpLoad", "its result type is missing"),
        ("OpKill now", "in OpKill, 'now' is not expected"),
        ("OpStore %a", "OpStore is cut short"),
        ("OpStore %a 5", "in OpStore, '5' is not an id"),
        ("OpName %a %b", "'%b' is not a string"),
        ("%a = OpConstant %uint -1", "does not fit a 32-bit unsigned integer"),
        ("%a = OpConstant %uint 08", "is not an integer"),
        ("%a = OpConstant %float inf", "is not a floating-point number"),
        ("OpStore %a %b Aligned| 4", "is not a mask"),
        ("OpCapability !x", "the raw word '!x'"),
        ("OpUnknown(9999, 4) 1", "word count"),
        ("OpUnknown 9999", "expected OpUnknown(opcode, word count)"),
    ],
)
def test_mistakes_name_their_line(line, cause):
    text = module(line)
    message = complaint(text)
    assert message.startswith(f"line {text.splitlines().index(line) + 1}: ")
    assert cause in message
