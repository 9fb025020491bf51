"""Small trees and repositories of goldens, for the tests of the triage and of its commands."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import spvdiff
from tests.support import ROOT, SHADERS, TESTDATA, module, run

GOLDENS = TESTDATA / "goldens"
LIT, LIT_EDITED = ((SHADERS / name).read_bytes() for name in ("lit.spv", "lit-edited.spv"))
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 96\n"
GIT_ENV = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.invalid" for who in ("AUTHOR", "COMMITTER")},
}


def shader(operation="OpIAdd", *, more="", declarations="", annotations=""):
    """Its one edit is usually `operation`."""
    return module(
        f"""%x = OpLoad %uint %a
        %y = OpLoad %uint %b
        %first = {operation} %uint %x %u1
        %difference = OpISub %uint %first %y
        %shifted = OpShiftLeftLogical %uint %difference %u2
        {more}
        OpStore %a %shifted
        OpStore %b %x""",
        declarations=f"""%ptr = OpTypePointer Private %uint
        %a = OpVariable %ptr Private
        %b = OpVariable %ptr Private
        {declarations}""",
        annotations=annotations,
    )


BEFORE, AFTER, OTHERWISE = shader(), shader("OpIMul"), shader("OpUDiv")


def renumbered(text):
    numbers = {}
    return re.sub(r"%\w+", lambda id_: f"%{numbers.setdefault(id_[0], 500 - len(numbers))}", text)


def write(folder, files):
    """A file whose content is None is left out."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        if content is not None:
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(folder)


def folders(root, pairs):
    """`old` and `new` under `root`, from each path's two contents."""
    return [
        write(root / name, {path: contents[side] for path, contents in pairs.items()})
        for side, name in enumerate(("old", "new"))
    ]


def triage(root, pairs, **options):
    return spvdiff.diff_trees(*folders(root, pairs), **options)


def verdicts(report):
    if isinstance(report, dict):
        return {file["path"]: file["verdict"] for file in report["files"]}
    return {file.path: file.verdict for file in report.files}


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def run_json(command, *args, **options):
    return json.loads(run(command, "--format", "json", *args, **options).stdout)


class Repository:
    def __init__(self, path):
        self.path = write(path, {})
        self.git("init", "-q", "-b", "main")

    def git(self, *args, check=True):
        env = {**os.environ, **GIT_ENV, "PYTHONPATH": str(ROOT)}
        done = subprocess.run(["git", *args], cwd=self.path, env=env, capture_output=True)
        assert not check or done.returncode == 0, done.stderr
        return done.stdout.decode()

    def commit(self, files):
        write(self.path, files)
        self.git("add", "-A")
        self.git("commit", "-q", "-m", "Change")

    def start_conflict(self, path):
        self.commit({path: BEFORE})
        self.git("branch", "topic")
        self.commit({path: AFTER})
        self.git("switch", "-q", "topic")
        self.commit({path: OTHERWISE})
        self.git("merge", "main", check=False)

    def spvdiff(self, *args, within="."):
        return run("git", *args, cwd=self.path / within, env=GIT_ENV)

    def verdicts(self, *args, within="."):
        return verdicts(run_json("git", *args, cwd=self.path / within, env=GIT_ENV))


def run_printed(report, folder, label="to accept: "):
    """Runs the last command that a report printed, in this system's shell if it needs one."""
    command = report.rpartition(label)[2].partition("\n")[0]
    assert command.startswith("spvdiff "), report
    if re.fullmatch(r"[\w ./:=+-]*", command.replace(os.sep, "/")):
        return run(*command.split()[1:], cwd=folder, env=GIT_ENV)
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    env = {**os.environ, **GIT_ENV, "PATH": path}
    return subprocess.run(
        command, shell=True, cwd=folder, env=env, capture_output=True, encoding="utf-8"
    )


def scaled(factor=None, more="", declarations=""):
    """A shader that divides by 9, or else multiplies by `factor`."""
    operation = "OpUDiv" if factor is None else "OpIMul"
    constant = f"%k = OpConstant %uint {factor or 9}\n{declarations}"
    return shader(operation, more=more, declarations=constant).replace("%x %u1", "%x %k")
