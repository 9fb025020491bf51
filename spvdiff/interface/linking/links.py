"""Judging a changed input or output by the neighbouring stages.

It is compatible if each value still reaches the input that it reached. With no partner in sight it
stays as the module alone says.
"""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from spvdiff.align.by_key import bucket
from spvdiff.base.text import one_line
from spvdiff.interface import wording
from spvdiff.interface.linking.partners import find_links
from spvdiff.interface.linking.varyings import Stage, Varying, Varyings
from spvdiff.results.interface import Crossing, InterfaceChange, Place


class _Faults(NamedTuple):
    """The places of the varyings that a link no longer joins rightly."""

    inputs: set[Place]  # new
    old_outputs: set[Place]
    new_outputs: set[Place]

    def blame(self, kind: str, crossing: Crossing) -> bool:
        if kind == "input":
            return crossing.new in self.inputs
        return crossing.old in self.old_outputs or crossing.new in self.new_outputs


class _Partner(NamedTuple):
    stage: Stage
    faults: _Faults
    is_conclusive: bool  # if it has no fault, that shows the change to be compatible


class Pipelines:
    """The stages of one file or folder, linked. Only those that changed are given partners."""

    def __init__(self, stages: Sequence[Stage], changed_paths: Iterable[str]) -> None:
        paths = set(changed_paths)
        self._has_several = {p for p, own in bucket((s.path, s) for s in stages).items() if own[1:]}
        self._partners: dict[tuple[object, ...], list[_Partner]] = {}
        faults = cache(_faults)
        wanted = {n for n, stage in enumerate(stages) if stage.path in paths}
        for link, is_conclusive in find_links(stages, wanted).items():
            first, second = stages[link[0]], stages[link[1]]
            own_faults = faults(first.outputs, second.inputs)
            for own, kind, partner in (
                (first, "output", _Partner(second, own_faults, is_conclusive)),
                (second, "input", _Partner(first, own_faults, True)),
            ):
                self._partners.setdefault((own.path, own.module, own.key, kind), []).append(partner)

    def judge(self, path: str, changes: Iterable[InterfaceChange]) -> Iterator[InterfaceChange]:
        """The changes of one file, judged again by the stages that it is linked to."""
        for change in changes:
            crossing = change.crossing
            yield self._judged(path, change, crossing) if crossing and crossing.is_open else change

    def _judged(self, path: str, change: InterfaceChange, crossing: Crossing) -> InterfaceChange:
        kind = change.kind
        each = [self._partners.get((path, change.module, key, kind), []) for key in crossing.stages]
        partners = [partner for own in each for partner in own]
        if broken := [p for p in partners if p.faults.blame(kind, crossing)]:
            verb = "breaks" if kind == "output" else "does not fit"
            outcome = f"it {verb} {self._named(path, broken)}"
        elif all(any(partner.is_conclusive for partner in own) for own in each):
            outcome = f"it fits {self._named(path, [p for p in partners if p.is_conclusive])}"
        else:
            return change
        message = f"{one_line(crossing.statement)}; {outcome}"
        return replace(change, message=message, impact="breaking" if broken else "compatible")

    def _named(self, path: str, partners: Iterable[_Partner]) -> str:
        def name(stage: Stage) -> str:
            file = posixpath.basename(stage.path)
            if stage.path == path:
                return stage.title
            return f"{stage.title} of {file}" if stage.path in self._has_several else file

        names = sorted({name(partner.stage) for partner in partners})
        return one_line(wording.listed(names, len(names)))


def _faults(outputs: Varyings, inputs: Varyings) -> _Faults:
    faults = _Faults(set(), set(), set())
    old_writers, new_writers = map(_writers, outputs)
    old_inputs = {varying.place: varying for varying in inputs.old}
    # Reading fewer components than are written needs a feature, which the old pipeline may show.
    may_read_fewer = any(_reads_fewer(v, _sources(v, old_writers)) for v in inputs.old)
    for varying in inputs.new:
        was = old_inputs.get(varying.was) if varying.was else None
        before, after = _sources(was, old_writers) if was else {}, _sources(varying, new_writers)
        is_right = varying.slots <= {slot for source in after for slot in source.slots}
        is_right &= may_read_fewer or not _reads_fewer(varying, after)
        if before:
            is_right &= {(s.place, at) for s, at in before.items()} == {
                (s.was, at) for s, at in after.items()
            }
            is_right &= all(source.moves == varying.moves for source in after)
        if not is_right:
            faults.inputs.add(varying.place)
            faults.old_outputs.update(source.place for source in before)
            faults.new_outputs.update(source.place for source in after)
    return faults


def _writers(outputs: Sequence[Varying]) -> dict[Place, Varying]:
    return {slot.place: output for output in outputs for slot in output.slots}


def _sources(varying: Varying, writers: dict[Place, Varying]) -> dict[Varying, tuple[int, int]]:
    """The outputs that an input overlaps, each with how far from its start the input starts."""

    def distance(source: Varying) -> tuple[int, int]:
        first, second = source.place[0], varying.place[0]
        locations = second - first if isinstance(first, int) and isinstance(second, int) else 0
        return locations, varying.place[1] - source.place[1]

    sources = {writers[slot.place] for slot in varying.slots if slot.place in writers}
    return {source: distance(source) for source in sources}


def _reads_fewer(varying: Varying, sources: Iterable[Varying]) -> bool:
    """Whether an input reads fewer components of a location than are written there."""
    locations = {slot.place[0] for slot in varying.slots if isinstance(slot.place[0], int)}
    written = (slot for source in sources for slot in source.slots)
    return any(slot.place[0] in locations and slot not in varying.slots for slot in written)
