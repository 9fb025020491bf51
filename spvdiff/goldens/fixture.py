"""Checking a test's outputs against their goldens, for the `spirv_golden` fixture."""

import os
from pathlib import Path
from typing import Any

import pytest

from spvdiff.base.given import given_words
from spvdiff.base.options import INSTRUCTIONS, VIEW_VARIABLE
from spvdiff.goldens import ACTUAL, KEPT, PROVES, UPDATE, WROTE
from spvdiff.goldens.names import check_letter_case, default_golden
from spvdiff.goldens.outputs import OutputFolder
from spvdiff.goldens.update import update_golden
from spvdiff.read.binary import is_binary
from spvdiff.read.inputs import Source, as_source
from spvdiff.testing import assert_equivalent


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
            if update_golden(path, data, options):
                self._request.node.user_properties.append((WROTE, str(path)))
            return
        is_kept = self._keep(path, data)
        if is_kept and (flags := _proof_flags(options)):
            self._request.node.user_properties.append((PROVES, flags))
        if not path.exists():
            pytest.fail(f"There is no golden {path}. Run pytest {UPDATE} to write it.", not is_kept)
        try:
            view = os.environ.get(VIEW_VARIABLE) or INSTRUCTIONS
            assert_equivalent(source, path, **{"view": view} | options)
            return
        except AssertionError as difference:
            if not is_kept:
                raise
            verdict = str(difference).partition("\n")[0]
        pytest.fail(f"{path}: {verdict}", pytrace=False)

    def _path(self, golden: str | os.PathLike[str] | None, data: bytes) -> Path:
        __tracebackhide__ = True
        if golden is None:
            self._unnamed += 1
            number = f".{self._unnamed}" * (self._unnamed > 1)
            return default_golden(
                self._request, number + (".spv" if is_binary(data) else ".spvasm")
            )
        path = Path(os.path.normpath(self._request.path.parent / golden))
        check_letter_case(self._request.session, path)
        return path

    def _keep(self, golden: Path, data: bytes) -> bool:
        """Keep the output, if that was asked for and its golden is under pytest's root folder."""
        __tracebackhide__ = True
        config = self._request.config
        if not config.getoption(ACTUAL) or not golden.is_relative_to(config.rootpath):
            return False
        relative, outputs = golden.relative_to(config.rootpath), OutputFolder(config)
        if (outputs.path / relative).resolve() == golden.resolve():
            pytest.fail(f"{ACTUAL} would overwrite the golden {golden}.", pytrace=False)
        outputs.write(relative, data)
        self._request.node.user_properties.append((KEPT, str(relative)))
        return True


def _proof_flags(options: dict[str, Any]) -> list[str]:
    """The command's flags for the proof that these keywords ask for, if they ask for one."""
    given = [f"--given={word}" for word in given_words(options.get("given", ()))]
    if not (given or options.get("prove")):
        return []
    tolerance = [f"--tolerance={options['tolerance']}"] if "tolerance" in options else []
    return ["--prove", *given, *tolerance]
