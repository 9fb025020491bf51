"""The result of following a module through a series of steps. Only its JSON is public."""

from typing import NamedTuple

from spvdiff.results.cost import Cost
from spvdiff.results.diff import Diff
from spvdiff.results.interface import InterfaceChange
from spvdiff.results.proof import Proof, differs
from spvdiff.results.verdict import Verdict


class Step(NamedTuple):
    number: int  # from 1
    name: str
    verdict: Verdict = Verdict.IDENTICAL
    removed: int = 0
    added: int = 0
    interface: tuple[InterfaceChange, ...] = ()
    edit: str | None = None  # the main one
    other_edits: int = 0
    cost: Cost | None = None
    diff: Diff | None = None  # if it was wanted
    proof: Proof | None = None

    @property
    def changes_something(self) -> bool:
        return self.verdict > Verdict.EQUIVALENT


class RunPosition(NamedTuple):
    """A place in a run, by the step that led to it. The input is step 0."""

    number: int
    name: str | None  # None for the input
    has_ended: bool = False  # the other run went on, and this one did not


class Parting(NamedTuple):
    """Where two runs first differ."""

    old: RunPosition
    new: RunPosition
    diff: Diff


class Series(NamedTuple):
    old_name: str  # of the log, or of the first file
    new_name: str  # of the last file, or of the other log
    steps: tuple[Step, ...]  # those that were chosen
    length: int  # how many there are in all
    changing: int  # and how many of all those change something
    running: str | None  # the pass that did not finish
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    cost: Cost | None = None  # from the first module to the last
    is_against: bool = False
    parting: Parting | None = None

    @property
    def first_differing(self) -> Step | None:
        """Of the chosen steps, the first after which the module computes something else."""
        return next((step for step in self.steps if differs(step.proof)), None)

    @property
    def verdict(self) -> Verdict:
        if self.is_against:
            return self.parting.diff.verdict if self.parting else Verdict.EQUIVALENT
        return max((step.verdict for step in self.steps), default=Verdict.IDENTICAL)
