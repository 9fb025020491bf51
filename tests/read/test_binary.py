"""Binaries: byte order, damage, and what the grammar cannot explain."""

from array import array

import pytest

import spvdiff
from tests.read.reading import BLUR, MODEL, binary, complaint, diff, read, shown, whole
from tests.support import SHADERS, run

NAME, TYPE_INT, TYPE_FLOAT, CONSTANT, STORE, FUNCTION = 5, 21, 22, 43, 62, 54


def test_big_endian_is_the_same_module():
    words = array("I", BLUR)
    words.byteswap()
    assert diff(BLUR, words.tobytes()).verdict == "identical"


def test_joined_binaries_are_several_modules():
    with_magic = whole((TYPE_INT, 1, 32, 0), (CONSTANT, 1, 2, 0x07230203))
    assert [len(p.module.instructions) for p in read(with_magic * 2).parts] == [3, 3]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (BLUR[:2], "word 0: cut short in the middle of a word"),
        (BLUR[:12], "word 3: cut short inside the header"),
        (BLUR[:24], "word 5: cut short: OpCapability needs 2 words, 1 left"),
        (BLUR[:20] + bytes(4), "word 5: an instruction has a word count of zero"),
        (binary((STORE, 1)), "word 5: OpStore is cut short: its IdRef is missing"),
        (binary((NAME, 1, 0x61616161)), "word 5: OpName has an open string: no zero byte ends it"),
        (binary((FUNCTION, 1, 2, 0, 3)), "word 10: cut short inside function %2: no OpFunctionEnd"),
        (BLUR[:28], "word 7: cut short or incomplete: no OpMemoryModel"),
        (whole(), "word 8: cut short before its first entry point"),
        (
            whole((STORE, 1, 2)),
            "word 11: cut short or incomplete: %1 and 1 other id are used but never defined",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_names_its_word(data, message):
    assert complaint(data) == message


def test_equal_word_counts_do_not_share_a_layout_wrongly():
    aligned, available = (STORE, 1, 2, 2, 4), (STORE, 1, 2, 8, 4)
    assert shown(whole((19, 1), (19, 2), (19, 4), aligned, available, aligned))[4:] == [
        "OpStore %1 %2 Aligned 4",
        "OpStore %1 %2 MakePointerAvailable %4",
        "OpStore %1 %2 Aligned 4",
    ]


def test_padding_after_a_string_means_nothing():
    assert shown(whole((NAME, 1, 0x62620061), (19, 1)))[1] == 'OpName %1 "a"'


def test_bytes_that_are_not_utf8_are_compared():
    old, new = (whole((NAME, 1, byte), (19, 1)) for byte in (0xE8, 0xE9))
    assert diff(old, new).verdict == "debug"
    assert diff(new, MODEL.encode() + b'OpName %1 "\xe9" %1 = OpTypeVoid').verdict == "identical"


@pytest.mark.parametrize(
    ("type_", "words", "literal"),
    [
        ((TYPE_INT, 1, 8, 0), [0x100], "!0x100"),
        ((TYPE_INT, 1, 16, 1), [0xFFFF], "!0xffff"),
        ((TYPE_INT, 1, 128, 0), [1, 0, 0, 2], "!0x1 !0x0 !0x0 !0x2"),
        ((TYPE_FLOAT, 1, 64), [7], "!0x7"),
    ],
)
def test_a_constant_that_does_not_fit_its_type_keeps_its_words(type_, words, literal):
    data = whole(type_, (CONSTANT, 1, 2, *words))
    assert shown(data)[-1] == f"%2 = OpConstant %1 {literal}"
    assert diff(data, "\n".join(shown(data))).verdict == "identical"


def test_no_cut_of_a_shader_reads():
    data = (SHADERS / "lit.spv").read_bytes()
    for length in range(4, len(data), 4):
        with pytest.raises(spvdiff.InputError, match="cut short"):
            read(data[:length])


def test_a_binary_cut_after_a_function_fails_even_the_lowest_gate():
    data, function_end = (SHADERS / "lit.spv").read_bytes(), b"\x38\0\1\0"
    cut = data[: data.index(function_end) + 4]
    done = run(SHADERS / "lit.spv", "-", "--fail-on=never", stdin=cut)
    assert done.returncode == 2 and "used but never defined" in done.stderr


def test_an_empty_library_is_whole():
    assert shown(binary((17, 5), (14, 0, 1))) == ["OpCapability Linkage", MODEL.strip()]
