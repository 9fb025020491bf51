"""Inputs that are large, deep or hostile to a terminal."""

import io
import os

import pytest

import spvdiff
from spvdiff.read import form_cache
from spvdiff.read.inputs import load, load_stream
from spvdiff.spirv.grammar import load_grammar
from tests.read.reading import BLUR, FORMS, binary, diff, read, whole
from tests.support import module, run

DEPTH = 3_000  # three times Python's limit on recursion
STORE = 62


@pytest.mark.parametrize("source", [BLUR, FORMS / "blur.spv"], ids=["bytes", "path"])
def test_size_limit(source):
    assert load(source, "old", len(BLUR)).data == BLUR
    with pytest.raises(spvdiff.InputError, match="--max-size raises it"):
        spvdiff.diff(source, b"", max_size=len(BLUR) - 1)


def test_a_stream_is_not_read_past_the_limit():
    stream = io.BytesIO(bytes(5000))
    with pytest.raises(spvdiff.InputError, match="pipe: larger than the limit of 1,000 bytes"):
        load_stream(stream, "pipe", 1000)
    assert stream.tell() == 1001


def test_a_huge_limit_reserves_nothing():
    assert load(FORMS / "blur.spv", "old", 1 << 70).data == BLUR


def test_size_flag_on_a_pipe():
    done = run("-", os.devnull, "--max-size", "1K", stdin=BLUR)
    assert done.returncode == 2 and "standard input: larger than the limit" in done.stderr
    assert run("-", FORMS / "blur.out", stdin=BLUR).returncode == 0


@pytest.mark.parametrize("name", ["missing", "", "a\0b"])
def test_unreadable_path(tmp_path, name):
    with pytest.raises(spvdiff.InputError):
        load(tmp_path / name, "old", 1000)


def test_bound_of_four_billion():
    top = 0xFFFFFFFE
    old = whole((19, top), bound=top + 1)
    assert diff(old, whole((19, 1))).verdict == "equivalent"
    result = diff(old, whole((19, top - 1), (20, top), bound=top + 1))
    assert (result.removed, result.added) == (0, 1)


@pytest.mark.parametrize("nesting", ["OpTypeStruct %t{}", "OpTypeArray %t{} %u1"])
def test_deeply_nested_types(nesting):
    def nested(width, first=""):
        types = "".join(f"%t{n + 1} = {nesting.format(n)}\n" for n in range(DEPTH))
        variable = f"%p = OpTypePointer Uniform %t{DEPTH}\n%v = OpVariable %p Uniform"
        return module(declarations=f"%t0 = OpTypeFloat {width}\n{types}{variable}", head=first)

    assert (
        diff(nested(16), nested(16, "; renumbers\n").replace("%u3", "%5")).verdict == "equivalent"
    )
    assert diff(nested(16), nested(64)).verdict >= "code"


def test_deep_control_flow():
    def nested(innermost):
        opening = (
            "OpSelectionMerge %m{0} None\nOpBranchConditional %true %b{0} %m{0}\n%b{0} = OpLabel\n"
        )
        closing = "OpBranch %m{0}\n%m{0} = OpLabel\n"
        depths = range(DEPTH)
        body = [*map(opening.format, depths), innermost, *map(closing.format, reversed(depths))]
        return module("".join(body))

    result = diff(nested(""), nested("%x = OpIAdd %uint %u1 %u2\n"))
    assert (result.removed, result.added) == (0, 1)


@pytest.mark.parametrize("command", [["show", "-"], [os.devnull, "-"], [os.devnull, "-", "-y"]])
def test_control_characters_never_reach_the_terminal(command):
    hostile = "\x1b]0;title\x07\x9b2J\r\x08\u202e"
    text = f"{hostile}\n; SPIR-V\n; Version: 1.0\n; Generator: {hostile}\n" + module(
        head=f'%set = OpExtInstImport "{hostile}"',
        annotations=f'OpName %main "{hostile}"',
        body="%x = OpExtInst %uint %set 1",
    )
    done = run(*command, stdin=text.encode())
    assert "title" in done.stdout and "title" in done.stderr
    assert not set(hostile) & set(done.stdout + done.stderr) - set("]0;title2J")


def test_layouts_kept_between_modules_are_bounded(monkeypatch):
    monkeypatch.setattr(form_cache, "_SIZE_KEPT", 1000)
    for first in range(0, 2000, 200):
        read(whole((21, 1, 32, 0), *((43, 1, 2, n) for n in range(first, first + 200))))
    kept = form_cache._store(load_grammar()).layouts
    assert sum(len(layout.forms) for found in kept.values() for layout in found) < 200


@pytest.mark.parametrize(
    ("noun", "data"),
    [
        ("instructions", lambda: binary() + b"\0\0\1\0" * 1_200_001),
        ("instructions", lambda: b"OpNop " * 1_200_001),
        ("lines", lambda: b"OpNop\n" + b"\n" * 1_500_000),
        ("words", lambda: binary() + binary((STORE, *[1] * 65_000))[20:] * 124),
        ("modules", lambda: binary() * 20_001),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_more_than_fits_in_memory_is_refused(noun, data):
    with pytest.raises(spvdiff.InputError, match=f"limit of [0-9,]+ {noun}; --max-size raises it"):
        spvdiff.diff(data(), b"")


def test_max_size_raises_the_other_limits():
    text = b"OpNop\n" + b"\n" * 1_500_000
    assert spvdiff.diff(text, b"", max_size=128 << 20).removed == 1


def test_a_line_of_more_operands_than_an_instruction_can_hold():
    with pytest.raises(spvdiff.InputError, match="line 2: more operands"):
        read(b"OpNop\n%1 = OpTypeStruct" + b" %2" * 70_000)


def test_a_diff_that_is_too_long_to_show():
    old, new = (module() + f"{side}\n" * 200_001 for side in "ab")
    with pytest.raises(spvdiff.InputError, match="400,000 lines of diff"):
        spvdiff.diff(old.encode(), new.encode())
