"""Entry points: which there are, and what each of them asks for and uses."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from spvdiff.align.by_key import Pairing
from spvdiff.interface import wording
from spvdiff.interface.facts import named, of_item
from spvdiff.interface.impact import BREAKING, COMPATIBLE, change, of_addition
from spvdiff.interface.limits import limit_changes
from spvdiff.interface.modes import (
    built_in_size,
    mode_changes,
    modes,
    outputs_depth,
)
from spvdiff.interface.module import Item, ModuleInterface
from spvdiff.interface.pairing import pair_items
from spvdiff.interface.qualifiers import STAGES
from spvdiff.interface.reporter import ChangeReporter
from spvdiff.interface.stages import Stages
from spvdiff.interface.usage import Usage
from spvdiff.interface.workgroup_memory import memory_changes
from spvdiff.results.interface import InterfaceChange, InterfaceFacts
from spvdiff.spirv.glsl import brief
from spvdiff.spirv.module import EntryPoint, Module


class EntryPoints:
    def __init__(self, old: ModuleInterface, new: ModuleInterface) -> None:
        self._old, self._new = old, new
        before, after = (dict.fromkeys(side.module.entry_points) for side in (old, new))
        pairs = self._pairs = pair_entry_points(old.module, new.module)
        self._paired = [(pairs.old_of[entry], entry) for entry in after if entry in pairs.old_of]
        self._are_several = max(len(before), len(after)) > 1
        # Bit n of a mask of users stands for pair n, on either side.
        self.usages = (
            Usage(old, [entry for entry, _ in self._paired] + pairs.old),
            Usage(new, [entry for _, entry in self._paired] + pairs.new),
        )

    def changes(self) -> Iterator[InterfaceChange]:
        """Changes to the entry points, their execution modes and their workgroup memory."""
        old, new = self._old, self._new
        for entry in self._pairs.old:
            yield change("entry-point", f"{title(entry)} removed", BREAKING, _facts(entry), None)
        for entry in self._pairs.new:
            yield change("entry-point", f"{title(entry)} added", COMPATIBLE, None, _facts(entry))
        sizes = built_in_size(old), built_in_size(new)
        for n, (was, entry) in enumerate(self._paired):
            if was.name != entry.name:
                text = f"{title(was)} renamed to {brief(entry.name)}"
                yield change("entry-point", text, BREAKING, _facts(was), _facts(entry))
            before, after = (usage.workgroup_types(n) for usage in self.usages)
            first, second = modes(old, was, sizes[0]), modes(new, entry, sizes[1])
            for found in chain(
                mode_changes(first, second, has_depth=outputs_depth(new, entry)),
                memory_changes(old, new, before, after),
            ):
                yield replace(found, message=f"{title(entry)}: {found.message}")

    def stage_changes(self, reporter: ChangeReporter) -> Iterator[InterfaceChange]:
        """Changes to inputs, outputs and parameters. A shared one is reported once."""
        old, new = Stages(self._old), Stages(self._new)
        sides = self._old, self._new
        affected: dict[InterfaceChange, dict[EntryPoint, None]] = {}
        for was, entry in self._paired:
            for found in reporter.report(pair_items(old.of(was), new.of(entry), sides)):
                affected.setdefault(found, {})[entry] = None
        for found, entries in affected.items():
            where = f"{titles(entries, len(entries))}: " if self._are_several else ""
            stages = tuple((entry.model, entry.name) for entry in entries)
            crossing = found.crossing and found.crossing._replace(stages=stages)
            yield replace(found, message=where + found.message, crossing=crossing)
        for found in reporter.report(pair_items(old.unlisted(), new.unlisted(), sides)):
            yield replace(found, crossing=None)
        yield from limit_changes(old, new)

    def use_changes(self, pairs: Pairing[Item]) -> Iterator[InterfaceChange]:
        """Changes in which resources an entry point uses, and so needs to have bound."""
        paired = (1 << len(self._paired)) - 1
        distinct = {(old.signature, new.signature): (old, new) for new, old in pairs.old_of.items()}
        for old, new in distinct.values():
            started, stopped = new.users & ~old.users & paired, old.users & ~new.users & paired
            for mask, when in ((started, "now"), (stopped, "no longer")):
                if mask:
                    who = titles(self._entries(mask), mask.bit_count())
                    text = f"{wording.subject(new)} is {when} used"
                    yield change(
                        new.kind,
                        f"{text} by {who}" if self._are_several else text,
                        of_addition(new) if when == "now" else COMPATIBLE,
                        of_item(self._old, old),
                        of_item(self._new, new),
                    )

    def _entries(self, mask: int) -> Iterator[EntryPoint]:
        while mask:
            yield self._paired[(mask & -mask).bit_length() - 1][1]
            mask &= mask - 1


def pair_entry_points(old: Module, new: Module) -> Pairing[EntryPoint]:
    pairs = Pairing(dict.fromkeys(old.entry_points), dict.fromkeys(new.entry_points))
    pairs.by(lambda entry: (entry.model, entry.name))
    pairs.by(lambda entry: (entry.model, entry.function))
    pairs.by(lambda entry: entry.model, unique=True)
    return pairs


def title(entry: EntryPoint) -> str:
    return f"{STAGES.get(entry.model, entry.model)} entry point {brief(entry.name)}"


def titles(entries: Iterable[EntryPoint], total: int) -> str:
    return wording.listed(map(title, entries), total)


def _facts(entry: EntryPoint) -> InterfaceFacts:
    return named(entry.name, entry.model)
