"""What was not compared never passes: a selection of no file, or a shader that cannot be read."""

import base64
import bz2
import gzip
import io
import lzma
import zipfile
import zlib

import pytest

from spvdiff.render.formats import REPORT_FORMATS
from tests.support import needs, run
from tests.triage.support import (
    AFTER,
    BEFORE,
    LFS_POINTER,
    LIT,
    LIT_EDITED,
    Repository,
    folders,
    write,
)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--include *.svp", "--include *.svp: it matches no file"),
        ("--include *.old --include *.svp", "--include *.svp: it matches no file"),
        ("--suffixes .x .y", "--suffixes .x: no file in old"),
        ("--suffixes .odl .new", "--suffixes .odl: no file in old"),
        ("--suffixes .old .nwe --partial", "--suffixes .nwe: no file in new"),
        ("--exclude a*", "no file to compare after --exclude"),
    ],
)
@pytest.mark.parametrize("command", ["diff --fail-on never", "accept --up-to code"])
def test_a_selection_that_matches_no_file(tmp_path, command, flags, complaint):
    folders(tmp_path, {"a.old": (BEFORE, None), "a.new": (None, AFTER)})
    done = run(*command.split(), "old", "new", *flags.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "") and complaint in done.stderr


@pytest.mark.parametrize("pairs", [{}, {"a": (BEFORE, None)}])
def test_folders_with_nothing_to_compare(tmp_path, pairs):
    done = run(*folders(tmp_path, pairs), "--partial")
    assert done.returncode == 2 and "no file to compare" in done.stderr


@needs("git")
@pytest.mark.parametrize(
    ("flags", "code"),
    [("--include *.svp", 2), ("--exclude *", 2), ("--include same.*", 0), ("--exclude a.*", 0)],
)
@pytest.mark.parametrize("revisions", [["HEAD~..HEAD"], ["--staged"], []])
def test_in_git_a_selection_of_unchanged_files_is_no_error(tmp_path, revisions, flags, code):
    repository = Repository(tmp_path)
    repository.commit({"same.spv": LIT, "a.spv": LIT})
    repository.commit({"a.spv": LIT_EDITED})
    assert repository.spvdiff(*revisions, *flags.split()).returncode == code


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("readme", "text")
        archive.writestr("shader", data)
    return buffer.getvalue()


def pointer(data):
    return LFS_POINTER.replace("96", str(len(data)))


UNREADABLE = {
    "a.spv.gz": lambda data: gzip.compress(b"%d" % len(data)),
    "a.spv.br": lambda data: b"brotli has no magic number: %d" % len(data),
    "a.spirv": pointer,
    "a.spv.inc": pointer,
    "a.frag.qsb": lambda data: b"some later format: %d" % len(data),
    "gzip": gzip.compress,
    "xz": lzma.compress,
    "bzip2": bz2.compress,
    "zip": zipped,
    "qt": lambda data: len(data).to_bytes(4) + zlib.compress(b"pack" + data),
    "base64": base64.b64encode,
    "cut": lambda data: data[:-6],
    "cut container": lambda data: b"HEAD" + data[:-8],
    "assembly": lambda data: BEFORE.replace("%x %u1", f"%x ${len(data)}"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_changed_shader_that_cannot_be_read_is_an_error(tmp_path, name):
    old, new = map(UNREADABLE[name], (LIT, LIT_EDITED))
    done = run(*folders(tmp_path, {name: (old, new)}), "--fail-on", "breaking")
    assert done.returncode == 2 and "1 file (1 error)" in done.stdout
    write(tmp_path / "new", {name: old})
    assert run("old", "new", cwd=tmp_path).returncode == 0


def test_so_is_one_that_is_too_large(tmp_path):
    done = run(*folders(tmp_path, {"a.bin": (LIT, LIT_EDITED)}), "--max-size", "1K")
    assert done.returncode == 2 and "--max-size" in done.stderr


@pytest.mark.parametrize("format_name", REPORT_FORMATS)
def test_another_file_is_skipped_and_the_trees_are_not_identical(tmp_path, format_name):
    pairs = {
        "wall.png": (pointer(LIT), pointer(LIT_EDITED)),
        "test.cpp": ('a = R"(%x = OpLoad %t $1)";', 'a = R"(%x = OpLoad %t $2)";'),
        "a.spvasm.expected.hlsl": ("old", "new"),
    }
    folders(tmp_path, pairs)
    done = run("old", "new", "--format", format_name, cwd=tmp_path)
    text = done.stdout.partition("<style>")[0] + done.stdout.rpartition("</style>")[2]
    assert done.returncode == 0 and "wall.png" in text and "test.cpp" in text
    assert "identical" not in text and "no changes" not in text
