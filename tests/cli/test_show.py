"""`spvdiff show`."""

from tests.read.reading import BLUR, FORMS, diff, read, whole
from tests.support import run


def test_listing_is_shown_in_standard_syntax():
    done = run("show", FORMS / "blur.out")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("; SPIR-V\n; Version: 1.5\n; Generator: Khronos Glslang")
    assert "\n %float_0_25 = OpConstant %float 0.25\n" in done.stdout
    assert diff(done.stdout, BLUR).verdict == "equivalent"


def test_flags_and_standard_input():
    done = run("show", "-", "--raw-id", "--no-indent", "--no-header", stdin=whole((19, 7)))
    assert done.stdout == "OpMemoryModel Logical GLSL450\n%7 = OpTypeVoid\n"


def test_text_around_modules_becomes_comments():
    for flags in ([], ["--no-header"]):
        shown = run("show", FORMS / "golden.spvasm", *flags).stdout
        assert shown.startswith(";; blend.wgsl:3:7 warning")
        assert len(read(shown).parts) == 2


def test_bytes_that_are_not_utf8_come_back(tmp_path):
    data = whole((5, 1, 0xE9), (19, 1))
    run("show", "-", "--raw-id", "-o", tmp_path / "out", stdin=data)
    assert diff(data, (tmp_path / "out").read_bytes()).verdict == "identical"


def test_warning_and_error_go_to_standard_error():
    done = run("show", "-", stdin=whole((9999, 1)))
    assert done.returncode == 0 and "OpUnknown(9999, 2) 1" in done.stdout
    assert done.stderr.count("\n") == 1 and "opcode 9999" in done.stderr
    done = run("show", "-", stdin=BLUR[:12])
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "spvdiff: standard input: word 3: cut short inside the header\n"
