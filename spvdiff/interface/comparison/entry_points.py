"""Entry points: which there are, their execution modes, and what each of them uses."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from spvdiff.align.by_key import Pairing
from spvdiff.align.by_name import pair_entry_points
from spvdiff.interface import wording
from spvdiff.interface.comparison.pairing import pair_items
from spvdiff.interface.comparison.reporter import ChangeReporter
from spvdiff.interface.device.requirements import limit_changes
from spvdiff.interface.device.workgroup_memory import memory_changes
from spvdiff.interface.facts import named, of_item
from spvdiff.interface.impact import (
    BREAKING,
    COMPATIBLE,
    UNSUPPORTED,
    Assessment,
    change,
    of_addition,
)
from spvdiff.interface.model.module import Item, ItemTrait, ModuleInterface, Traits
from spvdiff.interface.model.qualifiers import STAGES
from spvdiff.interface.model.stages import StageInterfaces
from spvdiff.interface.model.usage import Usage
from spvdiff.results.interface import Audience, InterfaceChange, InterfaceFacts
from spvdiff.spirv.glsl import brief
from spvdiff.spirv.module import EntryPoint

_WITH_WORKGROUPS = ("GLCompute", "Kernel", "TaskEXT", "MeshEXT", "TaskNV", "MeshNV")
# What only the compiler acts on: hints, promises, and a ban on fusing operations.
_HINTS = frozenset(
    """LocalSizeHint VecTypeHint ContractionOff DepthGreater DepthLess DepthUnchanged
    DepthReplacing""".split()  # noqa: SIM905
)
_FLOAT_CONTROLS = frozenset(
    """DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve RoundingModeRTE RoundingModeRTZ
    FPFastMathDefault""".split()  # noqa: SIM905
)
# How the names of the modes start that matter to the next stage.
_BETWEEN_STAGES = (
    "Spacing",
    "VertexOrder",
    "Output",
    "PointMode",
    "Triangles",
    "Quads",
    "Isolines",
)


class EntryPoints:
    """Pairs the entry points of two modules, and compares each pair."""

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
        sizes = _built_in_size(old), _built_in_size(new)
        for n, (was, entry) in enumerate(self._paired):
            if was.name != entry.name:
                text = f"{title(was)} renamed to {brief(entry.name)}"
                yield change("entry-point", text, BREAKING, _facts(was), _facts(entry))
            before, after = (usage.workgroup_types(n) for usage in self.usages)
            first, second = _modes(old, was, sizes[0]), _modes(new, entry, sizes[1])
            has_depth = "FragDepth" in map(new.built_in, entry.interface)
            for each in chain(
                _mode_changes(first, second, has_depth=has_depth),
                memory_changes(old, new, before, after),
            ):
                yield replace(each, message=f"{title(entry)}: {each.message}")

    def stage_changes(self, reporter: ChangeReporter) -> Iterator[InterfaceChange]:
        """Changes to inputs, outputs and parameters. A shared one is reported once."""
        old, new = StageInterfaces(self._old), StageInterfaces(self._new)
        sides = self._old, self._new
        affected: dict[InterfaceChange, dict[EntryPoint, None]] = {}
        for was, entry in self._paired:
            for each in reporter.report(pair_items(old.of(was), new.of(entry), sides)):
                affected.setdefault(each, {})[entry] = None
        for each, entries in affected.items():
            where = f"{titles(entries, len(entries))}: " if self._are_several else ""
            stages = tuple((entry.model, entry.name) for entry in entries)
            if crossing := each.crossing:
                crossing = crossing._replace(statement=where + crossing.statement, stages=stages)
            yield replace(each, message=where + each.message, crossing=crossing)
        for each in reporter.report(pair_items(old.unlisted(), new.unlisted(), sides)):
            yield replace(each, crossing=None)
        yield from limit_changes(old, new)

    def use_changes(self, pairs: Pairing[Item]) -> Iterator[InterfaceChange]:
        """Changes in which resources an entry point uses, and so needs to have bound."""
        paired = (1 << len(self._paired)) - 1
        distinct = {(old.signature, new.signature): (old, new) for new, old in pairs.old_of.items()}
        for old, new in distinct.values():
            started, stopped = new.users & ~old.users & paired, old.users & ~new.users & paired
            for mask, when, assessment in (
                (started, "now", of_addition(new)),
                (stopped, "no longer", COMPATIBLE),
            ):
                if mask:
                    who = titles(self._entries(mask), mask.bit_count())
                    text = f"{wording.subject(new)} is {when} used"
                    yield change(
                        new.kind,
                        f"{text} by {who}" if self._are_several else text,
                        assessment,
                        of_item(self._old, old),
                        of_item(self._new, new),
                    )

    def _entries(self, mask: int) -> Iterator[EntryPoint]:
        while mask:
            yield self._paired[(mask & -mask).bit_length() - 1][1]
            mask &= mask - 1


def title(entry: EntryPoint) -> str:
    return f"{STAGES.get(entry.model, entry.model)} entry point {brief(entry.name)}"


def titles(entries: Iterable[EntryPoint], total: int) -> str:
    return wording.listed(map(title, entries), total)


def _facts(entry: EntryPoint) -> InterfaceFacts:
    return named(entry.name, entry.model)


def _built_in_size(side: ModuleInterface) -> ItemTrait | None:
    """The value of the constant that is the built-in `WorkgroupSize`."""
    for id_ in side.annotations.decorations:
        size = side.module.declarations.get(id_) if isinstance(id_, int) else None
        if size and "Constant" in size.form.name and side.built_in(size.result) == "WorkgroupSize":
            return side.value(size.ids[1:] * (3 if "Replicate" in size.form.name else 1))
    return None


def _modes(side: ModuleInterface, entry: EntryPoint, size: ItemTrait | None) -> Traits:
    modes = side.values(side.annotations.modes.get(entry.function, ()))
    if size and entry.model in _WITH_WORKGROUPS:
        modes["LocalSize"] = size  # the built-in overrides the mode
    return modes


def _mode_changes(old: Traits, new: Traits, *, has_depth: bool) -> Iterator[InterfaceChange]:
    """Report changed execution modes. `has_depth` is whether the new side outputs a depth."""
    for name in [*sorted(old), *sorted(new.keys() - old.keys())]:
        before, after = old.get(name), new.get(name)
        if wording.same(before, after):
            continue
        sides = [named(name, value.text) if value else None for value in (before, after)]
        texts = [value.text if value else "none" for value in (before, after)]
        if name == "LocalSize":
            text = f"workgroup size changed{wording.from_to(*texts)}"
            assessment = Assessment(True, "dispatches must allow for it")
            yield change("workgroup-size", text, assessment, sides[0], sides[1])
            continue
        if before and after:
            text = f"{name} changed{wording.from_to(*texts)}"
        elif after:
            text = f"{name} {texts[1]}".rstrip() + " added"
        else:
            text = f"{name} {texts[0]}".rstrip() + " removed"
        assessment = COMPATIBLE if name in _HINTS else BREAKING
        if name == "DepthReplacing" and has_depth and not after:  # VUID-FragDepth-FragDepth-04216
            assessment = Assessment(True, "Vulkan requires it of a shader that writes FragDepth")
        elif name == "DepthReplacing" and after and not has_depth:
            assessment = Assessment(True, "a shader that declares it must write FragDepth")
        affects: Audience = "stage" if name.startswith(_BETWEEN_STAGES) else "application"
        if name in _FLOAT_CONTROLS:
            assessment, affects = UNSUPPORTED if after else COMPATIBLE, "device"
        yield change(
            "execution-mode", f"execution mode {text}", assessment, sides[0], sides[1], affects
        )
