"""What a module asks of the device: version, capabilities, extensions and memory model."""

from collections.abc import Iterator

from spvdiff.base.graphs import preorder
from spvdiff.interface.facts import named
from spvdiff.interface.impact import COMPATIBLE, UNSUPPORTED, Effect, change
from spvdiff.interface.module import ModuleInterface
from spvdiff.results.interface import Audience, InterfaceChange
from spvdiff.spirv.debug import debug_instructions
from spvdiff.spirv.glsl import brief
from spvdiff.spirv.grammar import Grammar

# Instructions that declare a name: the kind of change, and the noun for it in a message.
_DECLARATIONS = {
    "OpCapability": ("capability", "capability"),
    "OpConditionalCapabilityINTEL": ("capability", "conditional capability"),
    "OpExtension": ("extension", "extension"),
    "OpConditionalExtensionINTEL": ("extension", "conditional extension"),
    "OpConditionalEntryPointINTEL": ("entry-point", "conditional entry point"),
    "OpGraphEntryPointARM": ("entry-point", "graph entry point"),
}
_MODELS = {
    "addressing model": ("OpMemoryModel", 0),
    "memory model": ("OpMemoryModel", 1),
    "image handle width": ("OpSamplerImageAddressingModeNV", 0),
}
_COMPATIBLE_MODELS = (("PhysicalStorageBuffer64", "Logical"), ("Vulkan", "GLSL450"))  # old and new


def requirement_changes(
    old: ModuleInterface, new: ModuleInterface, grammar: Grammar
) -> Iterator[InterfaceChange]:
    """Compare the requirements. The grammar says which capabilities imply others."""
    first, second = old.module.header.version, new.module.header.version
    if first and second and first != second:
        effect = UNSUPPORTED if _version(second) > _version(first) else COMPATIBLE
        yield _changed("version", "SPIR-V version", first, second, effect)
    for opcode, (kind, noun) in _DECLARATIONS.items():
        before, after = _declared(old, opcode), _declared(new, opcode)
        removed, added = before - after, after - before
        if opcode == "OpExtension" and before != after:
            removed, added = removed - _debug_extensions(old), added - _debug_extensions(new)
        elif opcode == "OpCapability" and before != after:
            removed -= _with_implied(after, grammar)
            added -= _with_implied(before, grammar)
        is_entry_point = kind == "entry-point"
        affects: Audience = "application" if is_entry_point else "device"
        for name in sorted(removed):
            text = f"{noun} {brief(name)} removed"
            yield change(kind, text, Effect(is_entry_point), named(name), None, affects)
        for name in sorted(added):
            text, effect = (
                f"{noun} {brief(name)} added",
                COMPATIBLE if is_entry_point else UNSUPPORTED,
            )
            yield change(kind, text, effect, None, named(name), affects)
    for noun, (opcode, at) in _MODELS.items():
        first, second = _model(old, opcode, at), _model(new, opcode, at)
        if first != second:
            effect = COMPATIBLE if (first, second) in _COMPATIBLE_MODELS else UNSUPPORTED
            yield _changed("memory-model", noun, first, second, effect)


def _changed(kind: str, noun: str, old: str, new: str, effect: Effect) -> InterfaceChange:
    text = f"{noun} changed from {old} to {new}"
    return change(kind, text, effect, named(noun, old), named(noun, new), "device")


def _version(text: str) -> list[tuple[int, str]]:
    return [(len(number), number) for number in text.split(".")]


def _with_implied(capabilities: set[str], grammar: Grammar) -> set[str]:
    known = grammar.core.enumeration("Capability")
    return set(preorder(sorted(capabilities), known.implied_by)) if known else capabilities


def _declared(side: ModuleInterface, opcode: str) -> set[str]:
    return {" ".join(i.literals) for i in side.by_opcode.get(opcode, ())}


def _debug_extensions(side: ModuleInterface) -> set[str]:
    """The extensions that go away when debug information is stripped."""
    debug = debug_instructions(side.module)
    return {i.literals[0] for i in side.by_opcode.get("OpExtension", ()) if i in debug}


def _model(side: ModuleInterface, opcode: str, at: int) -> str:
    found = side.by_opcode.get(opcode, ())
    return " and ".join(sorted({word for i in found for word in i.literals[at : at + 1]})) or "none"
