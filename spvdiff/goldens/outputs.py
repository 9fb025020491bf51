"""The folder of `--spvdiff-actual`, which holds the outputs of one pytest run.

Each output is recorded, with a checksum, before it is written. The next run deletes the files that
are still as recorded, and no others.
"""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import pytest

from spvdiff.base.errors import InputError
from spvdiff.base.files import remove_file, write_atomically
from spvdiff.base.options import DEFAULT_MAX_SIZE
from spvdiff.goldens import ACTUAL
from spvdiff.read.sniff import looks_like_spirv
from spvdiff.triage.trees.shaders import has_spirv_suffix
from spvdiff.triage.trees.tree import read_start

_RECORD = ".spvdiff-outputs"  # under xdist, each worker adds its name
_ADVICE = f"move it away, or give {ACTUAL} a folder of its own"


class OutputFolder:
    def __init__(self, config: pytest.Config) -> None:
        self._here = config.invocation_params.dir
        self._goldens = config.rootpath
        self.path = self._here / str(config.getoption(ACTUAL))
        worker = getattr(config, "workerinput", {}).get("workerid")
        self._record = self.path / (f"{_RECORD}-{worker}" if worker else _RECORD)

    def clear(self) -> None:
        """Delete the outputs of earlier runs, once `check` has passed."""
        self.check()
        records = self._records()
        for file in [file for file in self._files() if self._is_output(file, records)]:
            remove_file(file)
            with suppress(OSError):  # at the first folder that is not empty
                for folder in file.relative_to(self.path).parents[:-1]:
                    (self.path / folder).rmdir()
        for record in self.path.glob(_RECORD + "*"):
            remove_file(record)

    def check(self) -> None:
        """Raise `InputError` for any other file that a triage would take for an output."""
        records = self._records()
        for file in self._files():
            if self._is_output(file, records):
                continue
            golden = self._goldens / file.relative_to(self.path)
            if file.is_dir() or _is_shader(file) or _is_shader(golden):
                raise InputError(str(file), f"it would be taken for this run's output: {_ADVICE}")

    def write(self, relative: Path, data: bytes) -> None:
        """Keep an output. Raises `InputError` rather than replace a file that is no output."""
        file = self.path / relative
        if os.path.lexists(file) and not self._is_output(file, self._records()):
            raise InputError(str(file), f"an output would overwrite it: {_ADVICE}")
        file.parent.mkdir(parents=True, exist_ok=True)
        with self._record.open("ab") as record:
            record.write(b"\n" + self._key(file) + b" " + _checksum(data))
        write_atomically(file, data)

    def triage(self, subfolder: str, flags: Sequence[str]) -> str:
        """Run the command on the outputs, so that the commands it prints find the same groups."""
        self.check()
        goldens, actual = self._goldens / subfolder, self.path / subfolder
        while not goldens.is_dir():  # none of them is written yet
            goldens, actual = goldens.parent, actual.parent
        here = self._here
        paths = [p.relative_to(here) if p.is_relative_to(here) else p for p in (goldens, actual)]
        return subprocess.run(
            [
                sys.executable,
                "-P",  # or Python would import from the current folder
                "-m",
                "spvdiff",
                "diff",
                "--partial",
                *flags,
                "--",
                *paths,
            ],
            cwd=here,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ).stdout

    def _files(self) -> Iterator[Path]:
        """Every file but the records, and every link to a folder."""
        for folder, subfolders, names in os.walk(self.path):
            yield from (Path(folder, name) for name in names if not name.startswith(_RECORD))
            yield from filter(Path.is_symlink, (Path(folder, name) for name in subfolders))

    def _records(self) -> dict[bytes, set[bytes]]:
        """The checksums of what was written, by each file's key."""
        records: dict[bytes, set[bytes]] = {}
        for record in self.path.glob(_RECORD + "*"):
            for line in record.read_bytes().splitlines():
                key, _, checksum = line.partition(b" ")
                records.setdefault(key, set()).add(checksum)
        return records

    def _is_output(self, file: Path, records: dict[bytes, set[bytes]]) -> bool:
        written = records.get(self._key(file))
        if not written or file.is_symlink() or not file.is_file():
            return False
        return _checksum(file.read_bytes()) in written

    def _key(self, file: Path) -> bytes:
        return _checksum(os.fsencode(os.path.normcase(file.relative_to(self.path))))


def _checksum(data: bytes) -> bytes:
    return sha256(data).hexdigest().encode()


def _is_shader(file: Path) -> bool:
    with suppress(InputError):  # it is missing, or no regular file
        data = read_start(str(file), str(file), DEFAULT_MAX_SIZE)
        return has_spirv_suffix(file.name) or looks_like_spirv(data)
    return False
