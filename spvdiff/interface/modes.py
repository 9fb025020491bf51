"""What an entry point asks for beside its variables: execution modes and workgroup memory."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from spvdiff.analysis.byte_layout import Placed
from spvdiff.interface import wording
from spvdiff.interface.facts import named
from spvdiff.interface.impact import BREAKING, COMPATIBLE, UNSUPPORTED, Effect, change
from spvdiff.interface.module import ModuleInterface, Trait, Traits
from spvdiff.results.interface import Audience, InterfaceChange
from spvdiff.spirv.module import EntryPoint

_WITH_WORKGROUPS = ("GLCompute", "Kernel", "TaskEXT", "MeshEXT", "TaskNV", "MeshNV")
_GUARANTEED_MEMORY = 16_384  # the least `maxComputeSharedMemorySize` that Vulkan allows
# Promises and hints, which nobody has to act on.
_HINTS = frozenset(
    """LocalSizeHint VecTypeHint ContractionOff DepthGreater DepthLess DepthUnchanged
    DepthReplacing""".split()  # noqa: SIM905
)
_FLOAT_CONTROLS = frozenset(
    """DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve RoundingModeRTE RoundingModeRTZ
    FPFastMathDefault""".split()  # noqa: SIM905
)
_BETWEEN_STAGES = (
    "Spacing",
    "VertexOrder",
    "Output",
    "PointMode",
    "Triangles",
    "Quads",
    "Isolines",
)


def built_in_size(side: ModuleInterface) -> Trait | None:
    for id_ in side.annotations.decorations:
        found = side.module.declarations.get(id_) if isinstance(id_, int) else None
        if found and "Constant" in found.form.name:
            built_in = side.traits(id_).get("BuiltIn")
            if built_in and built_in.text == "WorkgroupSize":
                return side.value(found.ids[1:] * (3 if "Replicate" in found.form.name else 1))
    return None


def modes(side: ModuleInterface, entry: EntryPoint, size: Trait | None) -> Traits:
    found = side.values(side.annotations.modes.get(entry.function, ()))
    if size and entry.model in _WITH_WORKGROUPS:
        found["LocalSize"] = size  # the built-in overrides the mode
    return found


def outputs_depth(side: ModuleInterface, entry: EntryPoint) -> bool:
    """Whether an entry point lists a `FragDepth` variable."""
    built_ins = (side.traits(id_).get("BuiltIn") for id_ in entry.interface)
    return any(built_in and built_in.text == "FragDepth" for built_in in built_ins)


def mode_changes(old: Traits, new: Traits, *, has_depth: bool) -> Iterator[InterfaceChange]:
    """Report changed execution modes. `has_depth` is whether the new side outputs a depth."""
    for name in [*sorted(old), *sorted(new.keys() - old.keys())]:
        before, after = old.get(name), new.get(name)
        if wording.same(before, after):
            continue
        sides = [named(name, value.text) if value else None for value in (before, after)]
        texts = [value.text if value else "none" for value in (before, after)]
        if name == "LocalSize":
            text = f"workgroup size changed{wording.from_to(*texts)}"
            effect = Effect(True, "dispatches must allow for it")
            yield change("workgroup-size", text, effect, sides[0], sides[1])
            continue
        if before and after:
            text = f"{name} changed{wording.from_to(*texts)}"
        else:
            text = f"{name} {texts[bool(after)]}".rstrip() + (" added" if after else " removed")
        effect = COMPATIBLE if name in _HINTS else BREAKING
        if name == "DepthReplacing" and has_depth and not after:  # VUID-FragDepth-FragDepth-04216
            effect = Effect(True, "Vulkan requires it of a shader that writes FragDepth")
        affects: Audience = "stage" if name.startswith(_BETWEEN_STAGES) else "application"
        if name in _FLOAT_CONTROLS:
            effect, affects = UNSUPPORTED if after else COMPATIBLE, "device"
        yield change(
            "execution-mode", f"execution mode {text}", effect, sides[0], sides[1], affects
        )


def memory_changes(
    old: ModuleInterface, new: ModuleInterface, before: list[int], after: list[int]
) -> Iterator[InterfaceChange]:
    """Report a change in workgroup memory, given the types of each side's variables."""
    if Counter(map(old.shapes.of, before)) == Counter(map(new.shapes.of, after)):
        return
    first, second = _memory(old, before), _memory(new, after)
    if first is None or second is None:
        text, effect = "workgroup memory changed", Effect(True, "its size is not known here")
    elif first != second:
        text = f"workgroup memory changed from {first} to {second} bytes"
        is_safe = second <= max(first, _GUARANTEED_MEMORY)
        effect = COMPATIBLE if is_safe else Effect(True, "not every device has so much")
    else:
        return
    sides = [replace(named(None), size=size) for size in (first, second)]
    yield change("workgroup-memory", text, effect, sides[0], sides[1], "device")


def _memory(side: ModuleInterface, types: list[int]) -> int | None:
    """The bytes of workgroup memory that these types take, or None if unknown.

    Blocks share their memory. The order of declarations is free, so it plays no part.
    """
    sizes = {type_: side.sizes.of(Placed(type_)) for type_ in types}
    if None in sizes.values():
        return None
    blocks = {type_ for type_ in types if side.annotations.decoration(type_, "Block")}
    shared = max((sizes[type_] or 0 for type_ in blocks), default=0)
    return shared + sum(sizes[type_] or 0 for type_ in types if type_ not in blocks)
