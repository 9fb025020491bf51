"""Entry points: which there are, their execution modes, and what each of them uses."""

from collections.abc import Iterable, Iterator

from spvdiff.align.by_key import Pairing
from spvdiff.interface import wording
from spvdiff.interface.module import Item, ModuleInterface, Trait, Traits
from spvdiff.interface.pairing import pair_items
from spvdiff.interface.reporter import Change, ChangeReporter
from spvdiff.interface.stages import Stages
from spvdiff.interface.usage import users
from spvdiff.spirv.glsl import brief
from spvdiff.spirv.module import EntryPoint

_STAGES = {
    "Vertex": "vertex",
    "TessellationControl": "tessellation control",
    "TessellationEvaluation": "tessellation evaluation",
    "Geometry": "geometry",
    "Fragment": "fragment",
    "GLCompute": "compute",
    "Kernel": "kernel",
    "TaskEXT": "task",
    "MeshEXT": "mesh",
    "RayGenerationKHR": "ray generation",
    "IntersectionKHR": "intersection",
    "AnyHitKHR": "any-hit",
    "ClosestHitKHR": "closest-hit",
    "MissKHR": "miss",
    "CallableKHR": "callable",
}
_WITH_WORKGROUPS = ("GLCompute", "Kernel", "TaskEXT", "MeshEXT", "TaskNV", "MeshNV")
_BOUND_BY_STAGE = ("descriptor", "push-constant")


class EntryPoints:
    def __init__(self, old: ModuleInterface, new: ModuleInterface) -> None:
        self._old, self._new = old, new
        before, after = (dict.fromkeys(side.module.entry_points) for side in (old, new))
        pairs = self._pairs = Pairing(before, after)
        pairs.by(lambda entry: (entry.model, entry.name))
        pairs.by(lambda entry: (entry.model, entry.function))
        pairs.by(lambda entry: entry.model, unique=True)
        self._paired = [(pairs.old_of[entry], entry) for entry in after if entry in pairs.old_of]
        self._are_several = max(len(before), len(after)) > 1

    def changes(self) -> Iterator[Change]:
        """Which entry points there are, and their execution modes."""
        yield from (("entry-point", f"{title(entry)} removed") for entry in self._pairs.old)
        yield from (("entry-point", f"{title(entry)} added") for entry in self._pairs.new)
        sizes = _built_in_size(self._old), _built_in_size(self._new)
        for old, new in self._paired:
            if old.name != new.name:
                yield "entry-point", f"{title(old)} renamed to {brief(new.name)}"
            modes = _modes(self._old, old, sizes[0]), _modes(self._new, new, sizes[1])
            for kind, message in _mode_changes(*modes):
                yield kind, f"{title(new)}: {message}"

    def stage_changes(self, reporter: ChangeReporter) -> Iterator[Change]:
        """Inputs, outputs and parameters. A change that entry points share is reported once."""
        old, new = Stages(self._old), Stages(self._new)
        affected: dict[Change, dict[EntryPoint, None]] = {}
        for was, entry in self._paired:
            for change in reporter.report(pair_items(old.of(was), new.of(entry))):
                affected.setdefault(change, {})[entry] = None
        for (kind, message), entries in affected.items():
            yield (
                kind,
                f"{titles(entries, len(entries))}: {message}" if self._are_several else message,
            )
        yield from reporter.report(pair_items(old.unlisted(), new.unlisted()))

    def use_changes(
        self, items: tuple[list[Item], list[Item]], pairs: Pairing[Item]
    ) -> Iterator[Change]:
        """With several entry points, what each must have bound is what it uses."""
        bound = {
            (old.signature, new.signature): new
            for new, old in pairs.old_of.items()
            if new.kind in _BOUND_BY_STAGE
        }
        if len(self._paired) < 2 or not bound:
            return
        old_roots, new_roots = ([pair[n].function for pair in self._paired] for n in (0, 1))
        old_users = users(self._old.module, old_roots, items[0])
        new_users = users(self._new.module, new_roots, items[1])
        for (old, new), item in bound.items():
            before, after = old_users[old], new_users[new]
            for mask, when in ((after & ~before, "now"), (before & ~after, "no longer")):
                if mask:
                    who = titles(self._entries(mask), mask.bit_count())
                    yield item.kind, f"{wording.subject(item)} is {when} used by {who}"

    def _entries(self, mask: int) -> Iterator[EntryPoint]:
        while mask:
            yield self._paired[(mask & -mask).bit_length() - 1][1]
            mask &= mask - 1


def title(entry: EntryPoint) -> str:
    return f"{_STAGES.get(entry.model, entry.model)} entry point {brief(entry.name)}"


def titles(entries: Iterable[EntryPoint], total: int) -> str:
    return wording.listed(map(title, entries), total)


def _built_in_size(side: ModuleInterface) -> Trait | None:
    for id_ in side.annotations.decorations:
        found = side.module.declarations.get(id_) if isinstance(id_, int) else None
        if found and "Constant" in found.form.name:
            built_in = side.traits(id_).get("BuiltIn")
            if built_in and built_in.text == "WorkgroupSize":
                return side.value(found.ids[1:] * (3 if "Replicate" in found.form.name else 1))
    return None


def _modes(side: ModuleInterface, entry: EntryPoint, built_in_size: Trait | None) -> Traits:
    modes = side.values(side.annotations.modes.get(entry.function, ()))
    if built_in_size and entry.model in _WITH_WORKGROUPS:
        modes["LocalSize"] = built_in_size  # it overrides the mode
    return modes


def _mode_changes(old: Traits, new: Traits) -> Iterator[Change]:
    for name in [*sorted(old), *sorted(new.keys() - old.keys())]:
        before, after = old.get(name), new.get(name)
        if wording.same(before, after):
            continue
        if name == "LocalSize":
            texts = (size.text if size else "none" for size in (before, after))
            yield "workgroup-size", f"workgroup size changed{wording.from_to(*texts)}"
        elif before and after:
            change = wording.from_to(before.text, after.text)
            yield "execution-mode", f"execution mode {name} changed{change}"
        elif value := before or after:
            mode = f"{name} {value.text}".rstrip()
            yield "execution-mode", f"execution mode {mode} {'added' if after else 'removed'}"
