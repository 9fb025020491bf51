"""Binaries written as arrays and as hex dumps."""

import struct

import pytest

from spvdiff.read.sniff import looks_like_spirv
from tests.read.reading import BLUR, FORMS, complaint, diff, form, read, tool, whole
from tests.support import changes, needs

WORDS = struct.unpack(f"<{len(BLUR) // 4}I", BLUR)
HEADER = form("blur.h")


def numbers(values, pattern, separator=", "):
    return separator.join(map(pattern.format, values))


def rows(row, data=BLUR):
    return "".join(row(at, data[at : at + 16]) + "\n" for at in range(0, len(data), 16))


def xxd_row(at, row):
    return f"{at:08x}: {row.hex(' ', -2):39}  {('cafe babe 0123..' if at else '..#.')[: len(row)]}"


PACKAGED = {
    "glslang --vn": HEADER,
    "glslang -x": "\t// 1116.6.0\n\t" + numbers(WORDS, "{:#010x}", ",\n"),
    "glslc -mfmt=c": "{" + numbers(WORDS, "{:#010x}", ",\n") + "}\n",
    "xxd -i": f"unsigned char a[] = {{\n{numbers(BLUR, '{:#04x}')}\n}};\nunsigned int a_len = 9;\n",
    "bare bytes": numbers(BLUR, "x{:X}", " "),
    "decimal bytes": "const BYTE g_main[] =\n{\n" + numbers(BLUR, "{:3}") + "\n};\n",
    "suffixes": "static const std::array<uint32_t, 9> a{" + numbers(WORDS, "{:#x}u") + ",};",
    "rust": "pub const A: [u32; 9] = [" + numbers(WORDS, "{}") + "];\n",
    "disassembly above": f"#if 0\n{form('literals.spvasm')}#endif\n{HEADER}",
    "xxd -p": BLUR.hex("\n", -30),
    "plain words": numbers(WORDS, "{:08X}", " "),
    "xxd": rows(xxd_row),
    "Format-Hex": "\r\n   Path: C:\\a.spv\r\n\r\n           00 01 02 03\r\n\r\n"
    + rows(lambda at, row: f"{at:08X}   {row.hex(' ').upper():47}  ..#.\r"),
}


@pytest.mark.parametrize("name", PACKAGED)
def test_packaging_is_no_change(name):
    assert diff(BLUR, PACKAGED[name]).verdict == "identical"
    assert looks_like_spirv(PACKAGED[name].encode())


@needs("od")
@pytest.mark.parametrize("flags", ["-x", "-tx4", "-Ax -tx1", "-Ad -tx1", "-An -v -tx1"])
def test_od_with_repeated_rows(flags):
    data = whole((30, 1, *[2] * 40), (19, 2))
    assert diff(data, tool("od", *flags.split(), stdin=data)).verdict == "identical"


def test_code_around_arrays_is_text():
    other = "{" + numbers((FORMS / "literals.spv").read_bytes(), "{:#x}") + "};\n"
    old, new = (f"{HEADER}int stage = {n};\nchar b[] = {other}" for n in (1, 2))
    assert len(read(old).parts) == 2
    assert changes(diff(old, new)) == ["-int stage = 1;", "+int stage = 2;"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER[: HEADER.rindex("}")], "cut short: no } closes the array"),
        (
            HEADER.replace("0x00020011", "0x0002zz11", 1),
            "line 4: expected a number, found '0x0002zz11",
        ),
        (HEADER.replace("0x00020011", "0x00000011", 1), "word 5 of the array: an instruction has"),
        ("{0x03, 0x02, 0x23, 0x07, 0x100}", "line 1: 0x100 does not fit a byte"),
        (BLUR.hex()[:-1], "line 1: cut short in the middle of a byte"),
        (BLUR.hex() + "\noops", "line 2: expected hexadecimal digits, found 'oops'"),
        (rows(xxd_row).replace("00000020", "00000030"), "line 3: a row is missing or damaged"),
        (rows(xxd_row).replace("00000020", "oops"), "line 3: expected a row of a hex dump"),
    ],
    ids=lambda value: value[-30:],
)
def test_damage(text, cause):
    assert cause in complaint(text)
