"""The `spirv_golden` fixture: finding a test's goldens, and checking its outputs against them.

Users store files under the default names, so those must never change.
"""

import gc
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zlib import crc32

import pytest

from spvdiff.base.given import given_words
from spvdiff.base.options import INSTRUCTIONS, VIEW_VARIABLE
from spvdiff.goldens import ACTUAL, KEPT, PROVES, UPDATE, WROTE
from spvdiff.goldens.comparing import failing_diff, failure_text
from spvdiff.goldens.update import update_golden
from spvdiff.read.binary import is_binary
from spvdiff.read.inputs import Source, as_source
from spvdiff.render.terminal.unified import verdict_line

_NOT_IN_A_FILE_NAME = re.compile(r"[^\w.\[\]=+-]")
_LONGEST_NAME = 100
_SPELLINGS = pytest.StashKey[dict[str, set[str]]]()  # of goldens' paths, by their folded case


class GoldenChecker:
    def __init__(self, request: pytest.FixtureRequest) -> None:
        self._request = request
        self._unnamed = 0  # calls so far that named no golden

    def __call__(
        self, actual: Source, golden: str | os.PathLike[str] | None = None, **options: Any
    ) -> None:
        __tracebackhide__ = True
        source = as_source(actual or b"")
        data = Path(source).read_bytes() if isinstance(source, str | os.PathLike) else bytes(source)
        path = self._path(golden, data)
        if self._request.config.getoption(UPDATE):
            with _rare_garbage_collection():
                is_written = update_golden(path, data, options)
            if is_written:
                self._request.node.user_properties.append((WROTE, str(path)))
            return
        is_kept = self._keep(path, data)
        if is_kept and (flags := _proof_flags(options)):
            self._request.node.user_properties.append((PROVES, flags))
        if not path.exists():
            pytest.fail(f"There is no golden {path}. Run pytest {UPDATE} to write it.", not is_kept)
        view = os.environ.get(VIEW_VARIABLE) or INSTRUCTIONS
        with _rare_garbage_collection():
            diff = failing_diff(source, path, {"view": view} | options)
        if diff and is_kept:
            pytest.fail(f"{path}: {verdict_line(diff)}", pytrace=False)
        if diff:
            raise AssertionError(failure_text(diff))

    def _path(self, golden: str | os.PathLike[str] | None, data: bytes) -> Path:
        __tracebackhide__ = True
        if golden is None:
            self._unnamed += 1
            ending = ".spv" if is_binary(data) else ".spvasm"
            if self._unnamed > 1:
                ending = f".{self._unnamed}{ending}"
            return _default_golden(self._request, ending)
        path = Path(os.path.normpath(self._request.path.parent / golden))
        _check_letter_case(self._request.session, path)
        return path

    def _keep(self, golden: Path, data: bytes) -> bool:
        """Keep the output, if that was asked for and its golden is under pytest's root folder."""
        __tracebackhide__ = True
        config = self._request.config
        if not config.getoption(ACTUAL) or not golden.is_relative_to(config.rootpath):
            return False
        from spvdiff.goldens.outputs import OutputFolder  # loads subprocess and a part of triage

        relative, outputs = golden.relative_to(config.rootpath), OutputFolder(config)
        if (outputs.path / relative).resolve() == golden.resolve():
            pytest.fail(f"{ACTUAL} would overwrite the golden {golden}.", pytrace=False)
        outputs.write(relative, data)
        self._request.node.user_properties.append((KEPT, str(relative)))
        return True


@contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    """Makes collections rare, as in the command. They would take half of a large module's time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _proof_flags(options: dict[str, Any]) -> list[str]:
    """The command's flags for the proof that these keywords ask for, if they ask for one."""
    given = [f"--given={word}" for word in given_words(options.get("given", ()))]
    if not (given or options.get("prove")):
        return []
    tolerance = [f"--tolerance={options['tolerance']}"] if "tolerance" in options else []
    return ["--prove", *given, *tolerance]


def _default_golden(request: pytest.FixtureRequest, ending: str) -> Path:
    stem = _stem(request.node)
    _check_letter_case(request.session, stem)
    # Some versions of xdist end a test's id in its group, and a stored golden may be named so.
    by_id = stem.with_name(_file_name(request.node.nodeid.partition("::")[2]) + ending)
    return by_id if by_id.exists() else stem.with_name(stem.name + ending)


def _stem(test: pytest.Item) -> Path:
    """The path of a test's default goldens, without their endings."""
    name = test.nodeid.partition("::")[2]
    if test.name in name:
        name = name[: name.rindex(test.name)] + test.name
    return test.path.parent / "goldens" / test.path.stem / _file_name(name)


def _check_letter_case(session: pytest.Session, path: Path) -> None:
    """Fail the test if another golden would be the same file on macOS and Windows."""
    __tracebackhide__ = True
    if _SPELLINGS not in session.stash:
        session.stash[_SPELLINGS] = {}
        for test in session.items:
            if "spirv_golden" in getattr(test, "fixturenames", ()):
                _spellings(session, _stem(test))
    if len(spellings := _spellings(session, path)) > 1:
        names = " and ".join(sorted(spellings))
        pytest.fail(f"The goldens {names} differ only in letter case. Rename one.", pytrace=False)


def _spellings(session: pytest.Session, path: Path) -> set[str]:
    """Record a path, and return all those so far that differ from it at most in case."""
    spellings = session.stash[_SPELLINGS].setdefault(str(path).casefold(), set())
    spellings.add(str(path))
    return spellings


def _file_name(test: str) -> str:
    """Turn a test's name into a file name. A checksum keeps altered names apart."""
    test = test.replace("::", ".")
    name = _NOT_IN_A_FILE_NAME.sub("_", test)[:_LONGEST_NAME]
    return name if name == test else f"{name}-{crc32(test.encode(errors='surrogatepass')):08x}"
