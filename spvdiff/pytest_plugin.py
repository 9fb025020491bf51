"""The `spirv_golden` fixture and `--spvdiff-update`.

pytest loads this in every run, so the rest of spvdiff is loaded only when the fixture is called.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zlib import crc32

import pytest

_FLAG = "--spvdiff-update"
_WROTE = "spvdiff_wrote"  # a property of a test's report, which reaches us from xdist's workers too
_NOT_IN_A_FILE_NAME = re.compile(r"[^\w.\[\]=+-]")
_LONGEST_NAME = 100


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("spvdiff").addoption(
        _FLAG, action="store_true", help="Write the SPIR-V goldens that are missing or differ."
    )


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if config.getoption(_FLAG):
        reports = (report for some in terminalreporter.stats.values() for report in some)
        properties = (p for report in reports for p in getattr(report, "user_properties", ()))
        for path in sorted({value for name, value in properties if name == _WROTE}):
            terminalreporter.write_line(f"spvdiff: wrote {path}")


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
        source = _source(actual)
        data = Path(source).read_bytes() if isinstance(source, str | os.PathLike) else bytes(source)
        if golden is None:
            unnamed += 1
            suffix = ".spv" if is_binary(data) else ".spvasm"
            golden = Path("goldens", request.path.stem, _file_name(request, unnamed) + suffix)
        path = request.path.parent / golden
        if request.config.getoption(_FLAG):
            if _update(path, data, options):
                request.node.user_properties.append((_WROTE, str(path)))
        elif path.exists():
            view = os.environ.get(VIEW_VARIABLE) or INSTRUCTIONS
            assert_equivalent(source, path, **{"view": view} | options)
        else:
            pytest.fail(f"There is no golden {path}. Run pytest {_FLAG} to write it.")

    return check


def _file_name(request: pytest.FixtureRequest, call: int) -> str:
    """Two tests never share one, even where a name has to be changed to suit a file system."""
    test = request.node.nodeid.partition("::")[2].replace("::", ".")
    name = _NOT_IN_A_FILE_NAME.sub("_", test)[:_LONGEST_NAME]
    if name != test:
        name += f"-{crc32(test.encode(errors='surrogatepass')):08x}"
    return name if call == 1 else f"{name}.{call}"


def _update(path: Path, data: bytes, options: dict[str, Any]) -> bool:
    """Whether it had to be written. Damaged SPIR-V never becomes a golden."""
    import spvdiff
    from spvdiff.base.files import write_atomically

    try:
        if spvdiff.diff(path, data, **options).verdict <= spvdiff.Verdict.EQUIVALENT:
            return False
    except spvdiff.InputError:
        spvdiff.diff(data, data, **options)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path.resolve(), data)
    return True
