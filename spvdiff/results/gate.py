"""What fails a run: `--fail-on` and `--allow`."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

from spvdiff.results.verdict import Verdict

if TYPE_CHECKING:
    from spvdiff.results.interface import InterfaceChange
    from spvdiff.results.proof import Proof
    from spvdiff.results.report import FileChange

BREAKING, DIFFERS, UNPROVED, NEVER = "breaking", "differs", "unproved", "never"
LEVELS = (*map(str, Verdict), BREAKING, DIFFERS, UNPROVED, NEVER)
INTERFACE_KINDS = (
    "module",
    "validity",
    "version",
    "capability",
    "extension",
    "feature",
    "limit",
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


class Gate(NamedTuple):
    level: str = Verdict.DEBUG
    allowed: frozenset[str] = frozenset()  # kinds of interface change, and ids of breaking ones

    @property
    def needs_proof(self) -> bool:
        return self.level in (DIFFERS, UNPROVED)

    @property
    def fails_on_breaking(self) -> bool:
        """Whether it is one of the levels that promise that no shader broke."""
        return self.level == BREAKING or self.needs_proof

    @property
    def is_about_interface(self) -> bool:
        """Whether single interface changes can fail the gate, so that `--allow` has an effect."""
        return self.level == Verdict.INTERFACE or self.fails_on_breaking

    def fails(
        self, verdict: Verdict, changes: Iterable[InterfaceChange], proof: Proof | None = None
    ) -> bool:
        impacts = {change.impact for change in changes if not self.allows(change)}
        return self.fails_proof(proof) or self._fails(verdict, impacts)

    def allows(self, change: InterfaceChange) -> bool:
        if not self.allowed:
            return False
        from spvdiff.results.interface import released_id  # which a plain diff does without

        return not self.allowed.isdisjoint((change.kind, change.id, released_id(change)))

    def fails_proof(self, proof: Proof | None) -> bool:
        if proof is None or not self.needs_proof:
            return False
        from spvdiff.results.proof import differs, is_proved  # which a plain diff does without

        return differs(proof) if self.level == DIFFERS else not is_proved(proof)

    def fails_file(self, file: FileChange) -> bool:
        if file.verdict != "added":
            return self.fails(file.severity, file.interface, file.proof)
        impacts = () if "module" in self.allowed else ("compatible",)
        return self._fails(file.severity, impacts)

    def _fails(self, verdict: Verdict, impacts: Collection[str]) -> bool:
        if self.fails_on_breaking:
            return BREAKING in impacts
        if self.level == Verdict.INTERFACE:
            return bool(impacts)
        return self.level != NEVER and verdict >= self.level


def is_breaking(file: FileChange) -> bool:
    return Gate(BREAKING).fails_file(file)
