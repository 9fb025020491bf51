"""Text as editors, shells and checkouts leave it."""

import codecs

import pytest

from tests.read.reading import complaint, diff, form, shown
from tests.support import module

SAVES = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CRLF twice": lambda text: text.replace("\n", "\r\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "no last line end": str.rstrip,
    "colour": lambda text: text.replace("MemoryModel", "MemoryModel\x1b[1;34m\x1b[0m"),
}


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("name", ["literals.spvasm", "golden.spvasm", "blur.out", "blur.h"])
def test_saving_is_no_change(name, save):
    assert diff(form(name), SAVES[save](form(name))).verdict == "identical"


def with_string(content):
    return module(head=f'%s = OpString "{content}"')


@pytest.mark.parametrize("content", ["a\r\nb", "a\rb", "a\n\x1b[31mb", "a\n\0b"])
@pytest.mark.parametrize("before", ["", 'an odd " quote\n'])
def test_what_is_only_in_a_string_is_content(before, content):
    assert diff(before + with_string("a\nb"), before + with_string(content)).verdict == "debug"


def test_cr_in_a_string_survives_conversion():
    text = with_string("a\r\nb")
    assert diff(text, SAVES["CRLF"](text)).verdict == "identical"


def test_colour_around_a_string_is_not_the_colour_in_it():
    coloured = 'OpName \x1b[33m%1\x1b[0m "\x1b[32m\x1b[31mred\x1b[0m"\x1b[0m'
    assert shown(coloured) == shown('OpName %1 "\x1b[31mred"')


def test_colour_in_other_text_is_no_change():
    golden = form("golden.spvasm")
    assert diff(golden, golden.replace("error:", "\x1b[31merror:\x1b[m")).verdict == "identical"


def test_utf16_cut_in_a_character():
    assert "cut short or damaged UTF-16" in complaint(module().encode("utf-16")[:-1])
