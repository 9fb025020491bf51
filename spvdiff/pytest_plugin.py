"""The `spirv_golden` fixture, `--spvdiff-update` and `--spvdiff-actual`.

pytest loads this in every run, so the work in `goldens/` is loaded only when a run uses it.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from spvdiff.base.errors import InputError
from spvdiff.goldens import ACTUAL, KEPT, PROVES, UPDATE, WROTE


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("spvdiff")
    group.addoption(
        UPDATE, action="store_true", help="Write the SPIR-V goldens that are missing or differ."
    )
    group.addoption(
        ACTUAL,
        metavar="DIR",
        help="Keep this run's SPIR-V here, and end with one triage in place of each test's diff.",
    )


@pytest.hookimpl(tryfirst=True)  # before xdist starts its workers
def pytest_sessionstart(session: pytest.Session) -> None:
    """Delete the outputs of earlier runs."""
    config = session.config
    runs_tests = not config.getoption("collectonly")
    if config.getoption(ACTUAL) and runs_tests and not hasattr(config, "workerinput"):
        from spvdiff.goldens.outputs import OutputFolder

        try:
            OutputFolder(config).clear()
        except (InputError, OSError) as error:
            raise pytest.UsageError(f"spvdiff: {error}") from None


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    reports = [report for some in terminalreporter.stats.values() for report in some]
    properties = [p for report in reports for p in getattr(report, "user_properties", ())]
    for path in sorted({value for name, value in properties if name == WROTE}):
        terminalreporter.write_line(f"spvdiff: wrote {path}")
    kept = [Path(value).parent for name, value in properties if name == KEPT]
    if kept and any(getattr(report, "failed", False) for report in reports):
        from spvdiff.goldens.outputs import OutputFolder

        terminalreporter.section("spvdiff")
        asked = [flags for name, flags in properties if name == PROVES]
        shared = [flag for flag in asked[0] if all(flag in f for f in asked)] if asked else []
        try:
            terminalreporter.write(OutputFolder(config).triage(os.path.commonpath(kept), shared))
        except (InputError, OSError) as error:
            terminalreporter.write_line(f"spvdiff: {error}")


@pytest.fixture
def spirv_golden(request: pytest.FixtureRequest) -> Callable[..., None]:
    """Call it as `spirv_golden(actual, golden=None, **options)` to check SPIR-V against a golden.

    `golden` is a path from the test's folder; it defaults to `goldens/TEST_FILE/TEST_NAME.spv`, or
    `.spvasm` for text. With --spvdiff-update, a golden that is missing or differs is written.
    """
    from spvdiff.goldens.fixture import GoldenChecker

    return GoldenChecker(request)
