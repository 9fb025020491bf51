"""The `spirv_golden` fixture, `--spvdiff-update` and `--spvdiff-actual`.

pytest loads this in every run, so the rest of spvdiff is loaded only when the fixture is called.
"""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

import pytest

_UPDATE, _ACTUAL = "--spvdiff-update", "--spvdiff-actual"
# Properties of a test's report, which reach us from xdist's workers too.
_WROTE, _KEPT = "spvdiff_wrote", "spvdiff_kept"
_NOT_IN_A_FILE_NAME = re.compile(r"[^\w.\[\]=+-]")
_LONGEST_NAME = 100
_SPELLINGS = pytest.StashKey[dict[str, set[str]]]()  # of goldens' paths, by their folded case


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("spvdiff")
    group.addoption(
        _UPDATE, action="store_true", help="Write the SPIR-V goldens that are missing or differ."
    )
    group.addoption(
        _ACTUAL,
        metavar="DIR",
        help="Keep the actual SPIR-V here, and end with one triage in place of each test's diff.",
    )


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    reports = [report for some in terminalreporter.stats.values() for report in some]
    properties = [p for report in reports for p in getattr(report, "user_properties", ())]
    for path in sorted({value for name, value in properties if name == _WROTE}):
        terminalreporter.write_line(f"spvdiff: wrote {path}")
    kept = [Path(value).parent for name, value in properties if name == _KEPT]
    if kept and any(getattr(report, "failed", False) for report in reports):
        terminalreporter.section("spvdiff")
        terminalreporter.write(_triage(config, os.path.commonpath(kept)))


@pytest.fixture
def spirv_golden(request: pytest.FixtureRequest) -> Callable[..., None]:
    """Call it as `spirv_golden(actual, golden=None, **options)` to check SPIR-V against a golden.

    `golden` is a path from the test's folder; it defaults to `goldens/TEST_FILE/TEST_NAME.spv`, or
    `.spvasm` for text. With --spvdiff-update, a golden that is missing or differs is written.
    """
    unnamed = 0

    def check(
        actual: str | os.PathLike[str] | bytes,
        golden: str | os.PathLike[str] | None = None,
        **options: Any,
    ) -> None:
        __tracebackhide__ = True
        from spvdiff.base.options import INSTRUCTIONS, VIEW_VARIABLE
        from spvdiff.read.binary import is_binary
        from spvdiff.testing import _source, assert_equivalent

        nonlocal unnamed
        source = _source(actual or b"")
        data = Path(source).read_bytes() if isinstance(source, str | os.PathLike) else bytes(source)
        if golden is None:
            unnamed += 1
            ending = f".{unnamed}" * (unnamed > 1) + (".spv" if is_binary(data) else ".spvasm")
            path = _default_golden(request, ending)
        else:
            path = Path(os.path.normpath(request.path.parent / golden))
            _claim(request.session, path)
        if request.config.getoption(_UPDATE):
            if _update(path, data, options):
                request.node.user_properties.append((_WROTE, str(path)))
            return
        is_kept = _keep(request, path, data)
        if not path.exists():
            pytest.fail(
                f"There is no golden {path}. Run pytest {_UPDATE} to write it.", not is_kept
            )
        try:
            view = os.environ.get(VIEW_VARIABLE) or INSTRUCTIONS
            assert_equivalent(source, path, **{"view": view} | options)
            return
        except AssertionError as difference:
            if not is_kept:
                raise
            verdict = str(difference).partition("\n")[0]
        pytest.fail(f"{path}: {verdict}", pytrace=False)

    return check


def _default_golden(request: pytest.FixtureRequest, ending: str) -> Path:
    stem = _stem(request.node)
    _claim(request.session, stem)
    # Some versions of xdist end a test's id in its group, and a stored golden may be named so.
    by_id = stem.with_name(_file_name(request.node.nodeid.partition("::")[2]) + ending)
    return by_id if by_id.exists() else stem.with_name(stem.name + ending)


def _stem(test: pytest.Item) -> Path:
    """Where its default goldens are, without their endings."""
    name = test.nodeid.partition("::")[2]
    if test.name in name:
        name = name[: name.rindex(test.name)] + test.name
    return test.path.parent / "goldens" / test.path.stem / _file_name(name)


def _claim(session: pytest.Session, path: Path) -> None:
    """Fails if another golden would be the same file on macOS and Windows."""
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
    """Those so far, with this one."""
    spellings = session.stash[_SPELLINGS].setdefault(str(path).casefold(), set())
    spellings.add(str(path))
    return spellings


def _file_name(test: str) -> str:
    """Two tests never share one, even where a name has to be changed to suit a file system."""
    test = test.replace("::", ".")
    name = _NOT_IN_A_FILE_NAME.sub("_", test)[:_LONGEST_NAME]
    return name if name == test else f"{name}-{crc32(test.encode(errors='surrogatepass')):08x}"


def _keep(request: pytest.FixtureRequest, golden: Path, data: bytes) -> bool:
    """Whether it was asked for, and the golden has a place in the layout."""
    config = request.config
    if not config.getoption(_ACTUAL) or not golden.is_relative_to(config.rootpath):
        return False
    relative = golden.relative_to(config.rootpath)
    path = _actual_folder(config) / relative
    if path.resolve() == golden.resolve():
        pytest.fail(f"{_ACTUAL} would overwrite the golden {golden}.", pytrace=False)
    _write(path, data)
    request.node.user_properties.append((_KEPT, str(relative)))
    return True


def _actual_folder(config: pytest.Config) -> Path:
    return config.invocation_params.dir / str(config.getoption(_ACTUAL))


def _triage(config: pytest.Config, folder: str) -> str:
    """The command's own report, so that the commands that it prints find the same groups."""
    here = config.invocation_params.dir
    goldens, actual = config.rootpath / folder, _actual_folder(config) / folder
    while not goldens.is_dir():  # none of them is written yet
        goldens, actual = goldens.parent, actual.parent
    paths = [str(p.relative_to(here) if p.is_relative_to(here) else p) for p in (goldens, actual)]
    return subprocess.run(
        [sys.executable, "-m", "spvdiff", "diff", "--partial", "--", *paths],
        cwd=here,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ).stdout


def _update(path: Path, data: bytes, options: dict[str, Any]) -> bool:
    """Whether it had to be written. Damaged or empty output never becomes a golden."""
    __tracebackhide__ = True
    import spvdiff

    if not spvdiff.diff(b"", data, **options).added:
        pytest.fail(f"The output for {path} is empty.")
    with suppress(spvdiff.InputError):  # the golden is missing or damaged
        if spvdiff.diff(path, data, **options).verdict <= spvdiff.Verdict.EQUIVALENT:
            return False
    _write(path, data)
    return True


def _write(path: Path, data: bytes) -> None:
    from spvdiff.base.files import write_atomically

    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path.resolve(), data)
