"""What fails a run: `--fail-on` and `--allow`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from spvdiff.results.diff import InterfaceChange
from spvdiff.results.verdict import Verdict

if TYPE_CHECKING:
    from spvdiff.results.report import FileChange

BREAKING, NEVER = "breaking", "never"
LEVELS = (*map(str, Verdict), BREAKING, NEVER)
INTERFACE_KINDS = (
    "module",
    "version",
    "capability",
    "extension",
    "memory-model",
    "entry-point",
    "execution-mode",
    "workgroup-size",
    "workgroup-memory",
    "specialization-constant",
    "descriptor",
    "push-constant",
    "shader-record",
    "layout",
    "input",
    "output",
    "payload",
    "kernel-parameter",
    "linkage",
)
_WHOLE_FILES = {
    "added": InterfaceChange(kind="module", message="file added", impact="compatible"),
    "removed": InterfaceChange(kind="module", message="file removed"),
}


class Gate(NamedTuple):
    level: str = Verdict.DEBUG
    allowed: frozenset[str] = frozenset()  # kinds of interface change

    def fails(self, verdict: Verdict, changes: Iterable[InterfaceChange]) -> bool:
        counted = [change for change in changes if change.kind not in self.allowed]
        if self.level == BREAKING:
            return any(change.impact == BREAKING for change in counted)
        if self.level == Verdict.INTERFACE:
            return bool(counted)
        return self.level != NEVER and verdict >= self.level

    def fails_file(self, file: FileChange) -> bool:
        whole = _WHOLE_FILES.get(file.verdict)
        return self.fails(file.severity, [whole] if whole else file.interface)


def is_breaking(file: FileChange) -> bool:
    return Gate(BREAKING).fails_file(file)
