"""Whole inputs: empty, mistaken, or newer than the grammar."""

import gzip
import json

import pytest

import spvdiff
from spvdiff.read.sniff import looks_like_spirv
from spvdiff.spirv.module import Document
from tests.read.reading import BLUR, FORMS, complaint, diff, form, read, shown, whole
from tests.support import module

SKIP = "SKIP: FAILED\n\n@compute fn main() {}\nerror: bad\n  %5 = OpLoad %1 %2\n"
CONFLICT = "<<<<<<< HEAD\n=======\n>>>>>>> topic\n"
TYPE_VOID, TYPE_BOOL, CAPABILITY, STORE = 19, 20, 17, 62


@pytest.mark.parametrize("data", [b"", b" \r\n", b"\xef\xbb\xbf", b"; a comment\n"])
def test_empty_input_has_no_parts(data):
    assert read(data) == Document("input", ())
    assert diff(data, BLUR).added == len(shown(BLUR))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (form("blur.comp"), "line 2: no module at all: this is shader source"),
        ("float4 f() : SV_Target { return 0; }", "shader source"),
        ("@fragment fn f() {}", "shader source"),
        (SKIP, "line 1: no module at all: not a SPIR-V"),
        (b"DXBC" + bytes(60), "word 0: this is DXIL"),
        ('; a.ll\ntarget triple = "dxil-ms-dx"\n', "line 2: no module at all: this is DXIL"),
        (gzip.compress(BLUR), "gzip"),
        (bytes(64), "word 0: no module at all: binary data"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS pointer"),
        (BLUR.decode("latin-1").encode("utf-16"), "a binary was saved as text"),
        (module(CONFLICT), "line 19: a merge-conflict marker"),
        (CONFLICT + module(), "line 1: a merge-conflict marker"),
        (form("blur.out") + CONFLICT, "a merge-conflict marker"),
        (CONFLICT + form("blur.h"), "line 1: a merge-conflict marker"),
    ],
    ids=lambda value: ascii(value[-20:]),
)
def test_mistaken_input(data, cause):
    assert cause in complaint(data)


def test_text_only_golden_is_read_on_request():
    document = read(SKIP.replace("\n", "\r\n"), text_only_ok=True)
    assert (document.parts, document.trailing_text) == ((), tuple(SKIP.splitlines()))
    assert "merge-conflict" in complaint(CONFLICT, text_only_ok=True)
    assert "cut short" in complaint(module().replace("OpFunctionEnd", ""), text_only_ok=True)


@pytest.mark.parametrize(
    "data",
    [
        *(path.read_bytes() for path in sorted(FORMS.glob("*.[so]*"))),
        BLUR[:3],
        form("blur.out")[:30].encode(),
        module().encode("utf-16")[:-1],
        (CONFLICT + module()).encode(),
        " ".join(module().split()).encode(),
    ],
    ids=len,
)
def test_looks_like_spirv(data):
    assert looks_like_spirv(data)


@pytest.mark.parametrize(
    "text",
    [
        "",
        SKIP,
        form("blur.comp"),
        "OpCapability declares what a module needs.\n",
        "case spv::OpCapability:\n  OpLoad(x);\n",
        "const uint32_t kMagic = 0x07230203;\n",
        'const char* text = R"(\nOpenGL\nOpTiming is a word)";\n',
        "An example:\n\n```\nspirv-dis a.spv | grep OpLoad\n```\n",
    ],
    ids=len,
)
def test_does_not_look_like_spirv(text):
    assert not looks_like_spirv(text.encode())


def test_one_warning_names_all_that_is_unknown():
    data = whole((CAPABILITY, 9999), (9998, 1), (9998, 2), (STORE, 1, 2, 1 << 30), version=0x10900)
    (warning,) = read(data).warnings
    assert "version 1.9, Capability 9999, opcode 9998, MemoryAccess 1073741824;" in warning
    assert warning.startswith("input: ") and "--grammar" in warning
    assert diff(data, "; Version: 1.9\n" + "\n".join(shown(data))).verdict == "identical"


def test_unknown_words_that_may_be_ids_are_never_equivalent_on_a_guess():
    old = whole((TYPE_VOID, 1), (TYPE_BOOL, 2), (9999, 1))
    assert diff(old, whole((TYPE_BOOL, 2), (TYPE_VOID, 1), (9999, 1))).verdict == "equivalent"
    for word in (1, 2):
        assert diff(old, whole((TYPE_VOID, 2), (TYPE_BOOL, 1), (9999, word))).verdict == "code"


def test_unknown_names_in_assembly_keep_their_ids():
    old = module("%x = OpFutureEXT %uint %u1 Fast 3", head="OpCapability FutureEXT")
    assert diff(old, old.replace("%u1", "%77")).verdict == "equivalent"
    assert diff(old, old.replace("%u1 Fast", "%u2 Fast")).verdict == "code"


@pytest.mark.parametrize("subfolder", [".", "include/spirv/unified1"])
def test_newer_grammar(tmp_path, subfolder):
    def entry(name, opcode, *kinds):
        return {"opname": name, "opcode": opcode, "operands": [{"kind": kind} for kind in kinds]}

    core = {"major_version": 1, "minor_version": 9, "revision": 1}
    core["instructions"] = [entry("OpTypeVoid", 19, "IdResult"), entry("OpFuture", 9999, "IdRef")]
    core["instructions"].append(entry("OpMemoryModel", 14, "LiteralInteger", "LiteralInteger"))
    (tmp_path / subfolder).mkdir(parents=True, exist_ok=True)
    (tmp_path / subfolder / "spirv.core.grammar.json").write_text(json.dumps(core))
    old, new = (whole((TYPE_VOID, id_), (9999, id_), version=0x10900) for id_ in (1, 2))
    result = diff(old, new, grammar=tmp_path)
    assert (result.verdict, result.warnings) == ("equivalent", ())
    assert diff(old, new).verdict == "code"


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no spirv.core.grammar.json"), ("{", "line 1: not JSON"), ("[]", "not a Khronos")],
)
def test_bad_grammar(tmp_path, content, cause):
    if content:
        (tmp_path / "spirv.core.grammar.json").write_text(content)
    with pytest.raises(spvdiff.InputError, match=cause):
        diff(BLUR, BLUR, grammar=tmp_path)
