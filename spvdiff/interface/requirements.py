"""What a module asks of the device: version, capabilities, extensions and memory model."""

from collections.abc import Iterator

from spvdiff.interface.module import ModuleInterface
from spvdiff.interface.reporter import Change
from spvdiff.spirv.debug import debug_instructions
from spvdiff.spirv.glsl import brief

# Instructions that state a fact by being there: the kind of change, and what to call them.
_STATEMENTS = {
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


def requirement_changes(old: ModuleInterface, new: ModuleInterface) -> Iterator[Change]:
    first, second = old.module.header.version, new.module.header.version
    if first and second and first != second:
        yield "version", f"SPIR-V version changed from {first} to {second}"
    for opcode, (kind, noun) in _STATEMENTS.items():
        before, after = _stated(old, opcode), _stated(new, opcode)
        if opcode == "OpExtension" and before != after:
            debug = _for_debugging(old) - after | _for_debugging(new) - before
            before, after = before - debug, after - debug
        yield from ((kind, f"{noun} {brief(name)} removed") for name in sorted(before - after))
        yield from ((kind, f"{noun} {brief(name)} added") for name in sorted(after - before))
    for noun, (opcode, at) in _MODELS.items():
        first, second = _model(old, opcode, at), _model(new, opcode, at)
        if first != second:
            yield "memory-model", f"{noun} changed from {first} to {second}"


def _stated(side: ModuleInterface, opcode: str) -> set[str]:
    return {" ".join(i.literals) for i in side.by_opcode.get(opcode, ())}


def _for_debugging(side: ModuleInterface) -> set[str]:
    """The extensions that go away when debug information is stripped."""
    debug = debug_instructions(side.module)
    return {i.literals[0] for i in side.by_opcode.get("OpExtension", ()) if i in debug}


def _model(side: ModuleInterface, opcode: str, at: int) -> str:
    found = side.by_opcode.get(opcode, ())
    return " and ".join(sorted({word for i in found for word in i.literals[at : at + 1]})) or "none"
