"""An entry point's execution modes, and its workgroup size."""

from collections.abc import Iterator

from spvdiff.interface import wording
from spvdiff.interface.facts import named
from spvdiff.interface.impact import BREAKING, COMPATIBLE, UNSUPPORTED, Effect, change
from spvdiff.interface.module import ModuleInterface, Trait, Traits
from spvdiff.results.interface import Audience, InterfaceChange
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
        elif name == "DepthReplacing" and after and not has_depth:
            effect = Effect(True, "a shader that declares it must write FragDepth")
        affects: Audience = "stage" if name.startswith(_BETWEEN_STAGES) else "application"
        if name in _FLOAT_CONTROLS:
            effect, affects = UNSUPPORTED if after else COMPATIBLE, "device"
        yield change(
            "execution-mode", f"execution mode {text}", effect, sides[0], sides[1], affects
        )
