"""Modules inside containers, programs and documents, and what only resembles one."""

import gzip
import struct
import zlib

import pytest

import spvdiff
from spvdiff.read.sniff import looks_like_spirv
from tests.support import SHADERS, changes, module

OLD, NEW = ((SHADERS / name).read_bytes() for name in ("lit.spv", "lit-edited.spv"))
ASSEMBLY = module("%x = OpIAdd %uint %u1 %u2")


def words(data):
    return struct.unpack(f"<{len(data) // 4}I", data)


def listed(numbers, spelling):
    return ", ".join(map(spelling.format, numbers))


def escaped(data, between):
    return between.join(
        "\\x" + data[at : at + 16].hex("_").replace("_", "\\x") for at in range(0, len(data), 16)
    )


def engine_file(data, size=7):
    return b"FSH\x0b" + bytes([size]) + b"u_tint\0" + data + b"\0\x01\x02"


SPELLINGS = {
    "rust separators": lambda d: f"static A: &[u32] = &[{listed(words(d), '{:#011_x}_u32')}];",
    "c++ separators": lambda d: "{" + listed(words(d), "{:#011_x}").replace("_", "'") + "}",
    "tuple": lambda d: "A = (\n" + "".join(f"  {w},  # word\n" for w in words(d)) + ")",
    "java casts": lambda d: f"byte[] a = {{{listed(d, '(byte){:#04x}')}}};",
    "signed bytes": lambda d: f"byte[] a = {{{listed(struct.unpack(f'{len(d)}b', d), '{}')}}};",
    "comments": lambda d: "char a[] = {" + listed(d, "{} /* b */") + "};",
    "kotlin": lambda d: f"val a = byteArrayOf({listed(d, '{:#04x}.toByte()')})",
    "calls": lambda d: f"let a = [{listed(words(d), 'UInt32({})')}]",
    "characters": lambda d: "char a[] = {" + listed(d, "'\\x{:02x}'") + "};",
    "python bytes": lambda d: f"A = {d!r}",
    "rust bytes": lambda d: 'const A: &[u8] = b"' + escaped(d, "\\\n    ") + '";',
    "adjacent strings": lambda d: 'char a[] =\n"' + escaped(d, '" // row\n"') + '";',
    "octal": lambda d: 'char a[] = "' + "".join(f"\\{byte:03o}" for byte in d) + '";',
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_arrays_as_other_languages_write_them(name):
    text = SPELLINGS[name](OLD).encode()
    assert looks_like_spirv(text)
    assert spvdiff.diff(text, OLD).verdict == "identical"


@pytest.mark.parametrize(
    "wrap",
    [
        engine_file,
        lambda d: b"\x7fELF\x02\x01\0" + d + b"\0" * 9 + d + b".rodata\0",
        lambda d: d + b"reflection\0\x01",
        lambda d: b"BIG" + struct.pack(f">{len(d) // 4}I", *words(d)),
        lambda d: f"uint8_t fs[] = {{{listed(engine_file(d), '{:#04x}')}}};".encode(),
    ],
)
def test_a_module_in_a_container(wrap):
    assert looks_like_spirv(wrap(OLD))
    assert set(changes(spvdiff.diff(wrap(OLD), wrap(NEW)))) == set(changes(spvdiff.diff(OLD, NEW)))
    assert spvdiff.diff(wrap(OLD), OLD).verdict >= "text"


@pytest.mark.parametrize(
    "wrap", [bytes, lambda d: f"char a[] = {{{listed(d, '{}')}}};".encode()], ids=["file", "array"]
)
def test_the_bytes_around_a_module_are_text(wrap):
    diff = spvdiff.diff(wrap(engine_file(OLD)), wrap(engine_file(OLD, 8)))
    assert diff.verdict == "text"
    assert changes(diff) == ["-FSH\\x0b\\x07u_tint\\x00", "+FSH\\x0b\\x08u_tint\\x00"]
    for other in (engine_file(OLD) + b" ", engine_file(OLD) + b"\n", b"\r" + engine_file(OLD)):
        assert spvdiff.diff(wrap(engine_file(OLD)), wrap(other)).verdict == "text"


@pytest.mark.parametrize("length", [200, len(OLD) - 40])
def test_a_contained_module_that_is_cut_short(length):
    with pytest.raises(spvdiff.InputError, match="of the module at byte 4: cut short"):
        spvdiff.diff(b"HEAD" + OLD[:length], OLD)


@pytest.mark.parametrize(
    "quotation",
    [
        'auto a = R"(@)";',
        'Check(R"spv(\n@\n  )spv");',
        'let a = r##"@"##;',
        'auto never_closed = R"(@',
        'A = """\\\n@"""',
        "# A bug\n\n```spirv\n@```\n\nThat is all.",
        "- Try:\n  ~~~\n@  ~~~\n",
    ],
)
def test_quoted_assembly(quotation):
    old = "Title\n" + quotation.replace("@", ASSEMBLY)
    assert looks_like_spirv(old.encode())
    diff = spvdiff.diff(old.encode(), old.replace("OpIAdd", "OpISub").encode())
    assert (diff.verdict, diff.removed, diff.added) == ("code", 1, 1)
    assert "OpIAdd" in old.split("\n")[diff.hunks[0].input_line - 1]
    assert spvdiff.diff(old.encode(), old.replace("Title", "Other").encode()).verdict == "text"


def test_a_quoted_template_stays_text_and_says_so():
    old = f'a = R"({ASSEMBLY})";\nb = R"(%x = OpLoad %t $1\nOpReturn)";'.encode()
    diff = spvdiff.diff(old, old.replace(b"$1", b"$2"))
    assert diff.verdict == "text" and "$2" in changes(diff)[1]
    assert "1 piece of assembly could not be read" in diff.warnings[0]


@pytest.mark.parametrize(
    "comment", ["/*\n" + ASSEMBLY + "*/\n", "".join(f"//  {x}\n" for x in ASSEMBLY.split("\n"))]
)
def test_assembly_in_a_c_comment_is_a_comment(comment):
    array = f"int a[] = {{{listed(words(OLD), '{:#x}')}}};\n"
    for text in (array + comment, comment + array):
        assert spvdiff.diff(text.encode(), OLD).verdict == "identical"
    assert not looks_like_spirv(b"int a;\n" + comment.encode())


def test_a_message_may_quote_an_instruction_just_above_the_module():
    old = f"error: bad\n  %x = OpIAdd %uint %u1 %u2\n\n{ASSEMBLY}\n1 error\n"
    assert (
        spvdiff.diff(old.encode(), old.replace("%u2\n\n", "%u3\n\n", 1).encode()).verdict == "text"
    )


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (f"[{listed(gzip.compress(OLD), '{:#04x}')}]\n// void main() {{}}".encode(), "gzip"),
        (len(OLD).to_bytes(4, "big") + zlib.compress(OLD), "Qt shader pack"),
        (b"119734787 65536 393230 16 0 \n2 Capability Addresses \n", "llvm-spirv"),
        (b'auto source = R"(\n#version 450\nvoid main() {}\n)";', "no module"),
        (b"SKIP\n%main = func():void {\n  %3:u32 = mul %1, 4u\n  %4:u32 = neg %3\n", "no module"),
        (ASSEMBLY.replace("%bool =", "...\n%bool =").encode(), "found '...'"),
        (ASSEMBLY.replace("OpTypeBool", "OpTypeBool ...").encode(), "left out"),
    ],
    ids=["gzip", "qsb", "translator", "quoted source", "other ir", "line of dots", "dots"],
)  # fmt: skip
def test_a_refusal_names_the_real_cause(data, cause):
    with pytest.raises(spvdiff.InputError) as refusal:
        spvdiff.diff(data, OLD)
    assert cause in refusal.value.cause and "compile" not in refusal.value.cause
