"""What many tests need: our shaders, small modules written inline, and the command."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import cache
from io import BytesIO, TextIOWrapper
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest

import spvdiff
from spvdiff.cli.main import run_command
from spvdiff.read.document import read_document
from spvdiff.spirv.grammar import load_grammar
from tests.forking import CAN_FORK, run_forked

ROOT = Path(__file__).resolve().parent.parent
TESTDATA = ROOT / "testdata"
SHADERS = TESTDATA / "shaders"
_READ_AT_START = ("PYTHON", "LC_", "LANG")  # variables that only a new Python heeds

needs_links = pytest.mark.skipif(
    os.name == "nt",
    reason="Windows makes symbolic links only with a privilege, and Wine makes none",
)


def needs(*programs):
    """Skips a test without these programs. In CI, which installs them, it runs and fails."""
    missing = [program for program in programs if not shutil.which(program)]
    required = bool(os.environ.get("SPVDIFF_TEST_ALL"))
    return pytest.mark.skipif(bool(missing) and not required, reason=f"needs {', '.join(missing)}")


def run(*args, stdin=b"", cwd=None, env=None):
    """Runs the command. Its output comes back as text."""
    inherited = {name: value for name, value in os.environ.items() if name != "COLUMNS"}
    args, variables = [*map(str, args)], {**inherited, "PYTHONPATH": str(ROOT), **(env or {})}
    if any(name.startswith(_READ_AT_START) for name in env or ()):
        command = [sys.executable, "-m", "spvdiff", *args]
        done = subprocess.run(command, input=stdin, capture_output=True, cwd=cwd, env=variables)
    elif CAN_FORK:
        done = run_forked(args, stdin, cwd, variables)
    else:
        done = _run_in_process(args, stdin, cwd, variables)
    done.stdout, done.stderr = (
        b.decode(errors="surrogateescape") for b in (done.stdout, done.stderr)
    )
    assert "Traceback" not in done.stderr and "internal error" not in done.stderr, done.stderr
    return done


def _run_in_process(args, stdin, cwd, env):
    """Runs the command here, with streams that encode text as this system's pipes do."""
    streams = {
        "stdin": TextIOWrapper(BytesIO(stdin), "locale"),
        "stdout": TextIOWrapper(BytesIO(), "locale", write_through=True),
        "stderr": TextIOWrapper(BytesIO(), "locale", "backslashreplace", write_through=True),
    }
    with (
        patch.multiple(sys, argv=["spvdiff", *args], **streams),
        patch.dict(os.environ, env, clear=True),
        chdir(cwd or os.curdir),
    ):
        try:
            code = run_command()
        except SystemExit as end:  # of shell completion
            code = end.code
    written = (streams[name].buffer.getvalue() for name in ("stdout", "stderr"))
    return subprocess.CompletedProcess(args, code, *written)


def run_pytest(folder, *args, fresh=False):
    """Runs pytest in a folder. Only a `fresh` process has loaded nothing of spvdiff before."""
    unneeded = ["cacheprovider", "hypothesispytest", "anyio"] + ["xdist"] * ("-n2" not in args)
    args = ["-q", *args, *(f"-pno:{plugin}" for plugin in unneeded)]  # they take long to load
    if fresh or not CAN_FORK:
        command = [sys.executable, "-m", "pytest", *args]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)
    args.append("-Wignore::pytest.PytestAssertRewriteWarning")  # that spvdiff is loaded already
    done = run_forked(args, b"", folder, dict(os.environ), "pytest")
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def module(body="", *, declarations="", annotations="", functions="", interface="", head=""):
    """Assembly for a compute shader whose `main` has this body."""
    return f"""OpCapability Shader
{head}
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" {interface}
OpExecutionMode %main LocalSize 1 1 1
{annotations}
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%true = OpConstantTrue %bool
%u1 = OpConstant %uint 1
%u2 = OpConstant %uint 2
%u3 = OpConstant %uint 3
{declarations}
%main = OpFunction %void None %fn
%entry = OpLabel
{body}
OpReturn
OpFunctionEnd
{functions}
"""


def parsed(text):
    """The module that this assembly holds."""
    return read_document(text.encode(), "", load_grammar()).parts[0].module


def diff_text(old, new, **options):
    return spvdiff.diff(old.encode(), new.encode(), **options)


def changes(diff):
    """The `-` and `+` lines, each with its mark."""
    return [line.mark + line.text for hunk in diff.hunks for line in hunk.lines if line.mark != " "]


def as_binary(text):
    """Assembly with numbers for its ids, so that they get the names that a binary's would."""
    numbers = {}
    taken = set(re.findall(r"%([0-9]+)\b", text))
    free = (n for n in count(1) if str(n) not in taken)

    def number(found):
        if not found[1] or found[1].isdigit():
            return found[0]
        if found[1] not in numbers:
            numbers[found[1]] = next(free)
        return f"%{numbers[found[1]]}"

    return re.sub(r'"(?:[^"\\]|\\.)*"|%(\w+)', number, text)


def diff_binaries(old, new, **options):
    return diff_text(as_binary(old), as_binary(new), **options)


@cache
def _compiled(source, flags, stage, optimise):
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder, "a.spv")
        if optimise:  # glslang is slow to start, so each source is compiled once
            binary.write_bytes(_compiled(source, flags, stage, ()))
            command = ["spirv-opt", *optimise, "a.spv", "-o", "a.spv"]
        else:
            Path(folder, f"a.{stage}").write_text("#version 450\n" + source)
            command = ["glslang", "-V", "--quiet", *flags, f"a.{stage}", "-o", "a.spv"]
        subprocess.run(command, cwd=folder, check=True)
        return binary.read_bytes()


def compiled(source, *flags, stage="frag", optimise=()):
    """GLSL as a binary. A test that calls this needs glslang, and spirv-opt to optimise."""
    return _compiled(source, flags, stage, tuple(optimise))


def commented(diff):
    """As `changes`, with each line's comment."""
    lines = (line for hunk in diff.hunks for line in hunk.lines if line.mark != " ")
    return [x.mark + x.text + (f" ; {x.comment}" if x.comment else "") for x in lines]
