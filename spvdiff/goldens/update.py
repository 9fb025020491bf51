"""`--spvdiff-update`: replacing a golden, but never with damaged, empty or truncated output."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from spvdiff.base.errors import InputError
from spvdiff.base.files import write_atomically
from spvdiff.base.options import DEFAULT_MAX_SIZE, Options
from spvdiff.goldens.comparing import failing_diff
from spvdiff.pipeline import read
from spvdiff.read.inputs import load
from spvdiff.spirv.module import Document

_NO_MEMORY_MODEL, _NO_FUNCTION = "has no OpMemoryModel", "has no function"


def update_golden(path: Path, data: bytes, options: dict[str, Any]) -> bool:
    """Write a golden that is missing, damaged or different, and return whether it was written.

    Raises `InputError` for output that is unfit. `options` are keywords of `spvdiff.diff`.
    """
    max_size = options.get("max_size", DEFAULT_MAX_SIZE)
    reading = Options(grammar=options.get("grammar"), max_size=max_size)
    name = f"the output for {path}"
    output = read(load(data, name, max_size), reading)
    if not any(part.module.instructions for part in output.parts):
        raise InputError(name, "it is empty")
    allowed = {_NO_MEMORY_MODEL, _NO_FUNCTION}  # a new golden may be a snippet
    with suppress(InputError):  # the golden is missing or damaged
        if not failing_diff(data, path, options):
            return False
        allowed = _gaps(read(load(path, "", max_size), reading))
    if gaps := _gaps(output) - allowed:
        cause = f"it {min(gaps)}, so it seems cut short; if it is right, copy it there"
        raise InputError(name, cause)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path.resolve(), data)
    return True


def _gaps(document: Document) -> set[str]:
    """The signs that a file is only a part of a module. Such assembly still reads without error."""
    modules = [part.module for part in document.parts]
    signs = {
        _NO_MEMORY_MODEL: not modules or not all(m.has_memory_model for m in modules),
        _NO_FUNCTION: not any(m.functions for m in modules),
        "uses ids that it does not define": any(m.undefined for m in modules if m.has_memory_model),
    }
    return {sign for sign, is_there in signs.items() if is_there}
