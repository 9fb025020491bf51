"""Our readers and our spelling, against the Khronos tools."""

import json
import random
import shutil
import sys
from pathlib import Path

import pytest

from tests.read.reading import BLUR, FORMS, MODEL, diff, shown, tool, whole
from tests.support import ROOT, SHADERS, needs

BINARIES = [FORMS / "blur.spv", FORMS / "literals.spv", SHADERS / "lit.spv"]
SOURCES = [FORMS / "blur.comp", SHADERS / "lit.frag"]


def assembled(lines):
    return tool("spirv-as", "--preserve-numeric-ids", "-", "-o", "-", stdin="\n".join(lines))


def disassembled(data, *flags):
    return tool("spirv-dis", *flags, "-", stdin=data).decode()


@needs("spirv-dis")
@pytest.mark.parametrize("path", BINARIES, ids=lambda path: path.name)
@pytest.mark.parametrize("raw_id", [False, True])
def test_spelled_as_spirv_dis_does(path, raw_id):
    data = path.read_bytes()
    expected = disassembled(data, "--no-indent", "--no-header", *["--raw-id"] * raw_id)
    assert "\n".join(shown(data, raw_id)) + "\n" == expected


@needs("spirv-dis")
@pytest.mark.parametrize(
    "flags", ["", "--color", "--comment", "--offsets", "--nested-indent --reorder-blocks"]
)
def test_every_style_of_disassembly_is_no_different(flags):
    assert diff(BLUR, disassembled(BLUR, *flags.split())).verdict <= "equivalent"


@needs("spirv-as")
@pytest.mark.parametrize(
    "path", [*BINARIES, FORMS / "blur.out", FORMS / "literals.spvasm"], ids=str
)
def test_shown_text_assembles_back(path):
    assert assembled(shown(path.read_bytes()))[20:] == path.with_suffix(".spv").read_bytes()[20:]


@needs("spirv-as")
def test_control_characters_assemble_back():
    data = whole((5, 1, 0x1B61), (71, 1, 41, 0x0761, 1), (19, 1))
    assert assembled(shown(data))[20:] == data[20:]


@needs("spirv-as", "spirv-dis")
@pytest.mark.parametrize(
    "type_", [(22, 1, 16), (22, 1, 32), (22, 1, 64), (22, 1, 16, 0), (21, 1, 64, 1)]
)
def test_random_numbers_are_spelled_and_assembled_alike(type_):
    rng, width = random.Random(1), type_[2]
    values = [rng.getrandbits(width) >> rng.choice((0, 0, width // 2)) for _ in range(400)]
    words = [divmod(value, 1 << 32)[::-1][: (width + 31) // 32] for value in values]
    data = whole(type_, *((43, 1, id_, *w) for id_, w in enumerate(words, 2)), bound=500)
    assert shown(data) == disassembled(data, "--raw-id", "--no-indent", "--no-header").splitlines()
    assert assembled(shown(data))[20:] == data[20:]


@needs("spirv-as")
@pytest.mark.parametrize("width", [16, 32, 64])
def test_random_decimals_round_as_spirv_as_rounds(width):
    rng = random.Random(2)
    lines = [f"%1 = OpTypeFloat {width}"]
    for id_ in range(2, 400):
        lines.append(f"%{id_} = OpConstant %1 {rng.uniform(-6, 6):.12f}e{rng.randint(-9, 4)}")
    lines = [MODEL, *lines]
    assert diff("\n".join(lines), assembled(lines)).verdict == "identical"


@needs("glslang")
@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.name)
@pytest.mark.parametrize("debug", ["", "-g", "-gVS"])
def test_listing_is_its_binary(tmp_path, source, debug):
    output = tmp_path / "out.spv"
    flags = ["-V", "-H", "--target-env", "vulkan1.2", *debug.split()]
    printed = tool("glslang", *flags, source, "-o", output)
    # Some builds print the name of the source first.
    result = diff(printed[printed.index(b"// Module Version") :], output.read_bytes())
    assert (result.verdict, result.warnings) == ("identical", ())


def installed_headers():
    program = shutil.which("spirv-dis")
    folder = Path(program).resolve().parent.parent / "include" / "spirv" if program else None
    return folder if folder and (folder / "spir-v.xml").is_file() else None


# The rows in which Khronos has changed more than a name since revision 4.
CORRECTED = {
    "OpCompositeConstructContinuedINTEL",
    "OpCooperativeMatrixReduceNV",
    "OpHitObjectRecordFromQueryEXT",
    "OpReadPipeBlockingALTERA",
    "OpWritePipeBlockingALTERA",
    "Int64ImageEXT",
}


def tables_in(folder):
    return {path.stem: json.loads(path.read_text()) for path in folder.glob("*.json")}


def rows_of(tables):
    """Each instruction and enumerant, by its table, kind and number."""
    rows = {}
    for name, table in tables.items():
        kinds = {(kind, mask): values for kind, (mask, values) in table.get("kinds", {}).items()}
        for kind, values in {"instructions": table.get("instructions", {}), **kinds}.items():
            rows |= {(name, kind, number): row for number, row in values.items()}
    return rows


@pytest.mark.skipif(not installed_headers(), reason="needs spirv-headers beside spirv-dis")
def test_the_tables_have_all_that_the_installed_headers_say(tmp_path):
    script = ROOT / "tools" / "make_grammar.py"
    tool(sys.executable, script, installed_headers(), "--output", tmp_path)
    made, committed = tables_in(tmp_path), tables_in(ROOT / "spvdiff" / "spirv" / "tables")
    if made["core"]["revision"] >= committed["core"]["revision"]:
        assert made == committed
    assert made["index"]["generators"].keys() <= committed["index"]["generators"].keys()
    assert set(made["index"]["extended"]) <= set(committed["index"]["extended"])
    rows = rows_of(committed)
    for place, (names, *meaning) in rows_of(made).items():
        assert set(names.split()) <= set(rows[place][0].split())
        assert meaning == rows[place][1:] or names.split()[0] in CORRECTED
