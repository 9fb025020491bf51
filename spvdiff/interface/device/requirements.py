"""What a module asks of the device: version, capabilities, extensions, features and limits."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from spvdiff.base.graphs import preorder
from spvdiff.interface.device import (
    code_features,
    cooperative,
    operand_limits,
    resource_features,
    stage_features,
    stage_limits,
    vulkan,
)
from spvdiff.interface.device.rules import DEVICE, Excess
from spvdiff.interface.device.stage_features import memory_scope
from spvdiff.interface.device.vulkan import Device, Need
from spvdiff.interface.facts import named
from spvdiff.interface.impact import BREAKING, COMPATIBLE, UNSUPPORTED, Assessment, change
from spvdiff.interface.model.module import ModuleInterface
from spvdiff.interface.model.stages import StageInterfaces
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
FEATURE_RULES = (
    resource_features.RULES,
    code_features.RULES,
    cooperative.RULES,
    stage_features.RULES,
)


class Requirements:
    """Compares what two modules ask. The grammar says which capabilities imply others."""

    def __init__(self, old: ModuleInterface, new: ModuleInterface, grammar: Grammar) -> None:
        self._old, self._new = old, new
        self._grammar = grammar
        self._is_vulkan = not (old.is_kernel or new.is_kernel)
        self._features = (_features(old), _features(new)) if self._is_vulkan else ({}, {})
        # A raised version is a change of its own, so what comes with it is not another.
        self._versions = [vulkan.of_version(side.module.header.version) for side in (old, new)]

    @cached_property
    def _device(self) -> Device:
        """The least device that runs the old module. Of several ways to a feature, none is sure."""
        had = (need for need in self._features[0] if len(need) == 1)
        return Device([*self._versions, *self._needs(self._old), *had])

    def changes(self) -> Iterator[InterfaceChange]:
        yield from self._version_changes()
        for opcode in _DECLARATIONS:
            yield from self._declaration_changes(opcode)
        for noun, (opcode, at) in _MODELS.items():
            first, second = _model(self._old, opcode, at), _model(self._new, opcode, at)
            if first != second:
                assessment = COMPATIBLE if (first, second) in _COMPATIBLE_MODELS else UNSUPPORTED
                if first == "Vulkan" and self._newly_needs_device_scope():
                    assessment = Assessment(
                        True, "its Device scope needs vulkanMemoryModelDeviceScope"
                    )
                yield _changed("memory-model", noun, first, second, assessment)
        yield from self._feature_changes()

    def _newly_needs_device_scope(self) -> bool:
        """Whether the new module may use `Device` memory scope, which the old one did not declare.

        Once an application enables `vulkanMemoryModel`, that scope needs a second feature whatever
        the module's own memory model is (VUID-RuntimeSpirv-vulkanMemoryModel-06265).
        """
        if self._device.meets(("vulkanMemoryModelDeviceScope",)):
            return False
        module = self._new.module
        scopes = (id_ for i in module.instructions for id_ in memory_scope(i))
        return any(module.constants.integer(id_) in (DEVICE, None) for id_ in scopes)

    def _version_changes(self) -> Iterator[InterfaceChange]:
        first, second = self._old.module.header.version, self._new.module.header.version
        if first and second and first != second:
            assessment = COMPATIBLE
            if _version(second) > _version(first):
                device = Device([vulkan.of_version(first)])
                assessment = self._judge([vulkan.of_version(second)], device)
            elif self._needs_full_subgroups(first, second):
                assessment = Assessment(
                    True, "its cooperative matrices must now ask for full subgroups"
                )
            yield _changed("version", "SPIR-V version", first, second, assessment)

    def _needs_full_subgroups(self, old: str, new: str) -> bool:
        """Whether the application must now set a flag that SPIR-V 1.6 implies (10770, 10771)."""
        is_below = _version(new) < _version("1.6") <= _version(old)
        return is_below and bool(self._new.instructions_of("OpTypeCooperativeMatrixKHR"))

    def _declaration_changes(self, opcode: str) -> Iterator[InterfaceChange]:
        old, new, (kind, noun) = self._old, self._new, _DECLARATIONS[opcode]
        before, after = _declared(old, opcode), _declared(new, opcode)
        removed, added = before - after, after - before
        if opcode == "OpExtension" and before != after:
            removed, added = removed - _debug_extensions(old), added - _debug_extensions(new)
        elif opcode == "OpCapability" and before != after:
            removed -= set(self._with_implied(after))
            added -= set(self._with_implied(before))
        is_entry_point = kind == "entry-point"
        affects: Audience = "application" if is_entry_point else "device"
        for name in sorted(removed):
            text = f"{noun} {brief(name)} removed"
            yield change(kind, text, Assessment(is_entry_point), named(name), None, affects)
        for name in sorted(added):
            assessment = COMPATIBLE if is_entry_point else UNSUPPORTED
            if opcode == "OpExtension":
                assessment = self._judge([vulkan.of_extension(name)], self._device)
            elif opcode == "OpCapability":
                assessment = self._judge(self._capability_needs([name]), self._device)
            from spvdiff.interface.device.released import released_message

            text = f"{noun} {brief(name)} added"
            addition = change(kind, text, assessment, None, named(name), affects)
            yield replace(addition, released_message=released_message(noun, name, assessment))

    def _feature_changes(self) -> Iterator[InterfaceChange]:
        """Report features that come or go, unless a capability or extension implies them."""
        before, after = self._features
        if not (needs := before.keys() ^ after.keys()):
            return
        declared = Device([*self._versions, *self._needs(self._old), *self._needs(self._new)])
        for name, need in sorted((" or ".join(n), n) for n in needs if not declared.meets(n)):
            if need in after:
                text = f"the device must now support {name}, for {after[need]}"
                yield change("feature", text, Assessment(True), None, named(name), "device")
            else:
                text = f"the device need no longer support {name}"
                yield change("feature", text, COMPATIBLE, named(name), None, "device")

    def _judge(self, needs: list[Need | None], device: Device) -> Assessment:
        """Judge something that the new module adds.

        `needs` has that thing's own need first, then those that it implies.
        """
        unmet = [need for need in needs if not device.meets(need)]
        if not self._is_vulkan or (unmet and not unmet[0]):
            return UNSUPPORTED
        if unmet:
            return Assessment(True, f"it needs {' or '.join(unmet[0] or ())}")
        if all(map(Device([]).meets, needs)):
            return Assessment(False, "every Vulkan device has it")
        return Assessment(False, f"the module needs {' or '.join(needs[0] or ())} anyway")

    def _needs(self, side: ModuleInterface) -> list[Need | None]:
        extensions = _declared(side, "OpExtension")
        capabilities = self._capability_needs(_declared(side, "OpCapability"))
        return [*capabilities, *map(vulkan.of_extension, extensions)]

    def _capability_needs(self, names: Iterable[str]) -> list[Need | None]:
        return [vulkan.of_capability(name, self._grammar) for name in self._with_implied(names)]

    def _with_implied(self, capabilities: Iterable[str]) -> list[str]:
        known = self._grammar.core.enumeration("Capability")
        return preorder(sorted(capabilities), known.implied_by if known else lambda _: ())


def limit_changes(old: StageInterfaces, new: StageInterfaces) -> Iterator[InterfaceChange]:
    """Report each limit that the new module needs to be higher.

    A device that ran the old module has what that took, and what every device has.
    """
    before = _highest(old)
    for limit, value, guaranteed, cause in sorted(_highest(new).values()):
        known = before[limit].value if limit in before else guaranteed
        if abs(value) > abs(known):
            text = f"the device must now have a {limit} of {value}, for {cause}"
            sides = named(limit, str(known)), named(limit, str(value))
            yield change("limit", text, BREAKING, *sides, "device")


def _highest(stages: StageInterfaces) -> dict[str, Excess]:
    """The highest demand on each limit that a module takes beyond what every device has."""
    excesses = [
        *stage_limits.RULES.exceeded_by(stages),
        *operand_limits.RULES.exceeded_by(stages.side),
    ]
    return {excess.limit: excess for excess in sorted(excesses, key=lambda e: abs(e.value))}


def _features(side: ModuleInterface) -> dict[Need, str]:
    """Each feature that a module needs, with the first thing that needs it."""
    causes: dict[Need, str] = {}
    for table in FEATURE_RULES:
        for rule in table.rules:
            for need, cause in rule.find(side):
                causes.setdefault(need, cause)
    return causes


def _changed(kind: str, noun: str, old: str, new: str, assessment: Assessment) -> InterfaceChange:
    text = f"{noun} changed from {old} to {new}"
    return change(kind, text, assessment, named(noun, old), named(noun, new), "device")


def _version(text: str) -> list[tuple[int, str]]:
    return [(len(number), number) for number in text.split(".")]


def _declared(side: ModuleInterface, opcode: str) -> set[str]:
    return {" ".join(i.literals) for i in side.by_opcode.get(opcode, ())}


def _debug_extensions(side: ModuleInterface) -> set[str]:
    """The extensions that go away when debug information is stripped."""
    debug = debug_instructions(side.module)
    return {i.literals[0] for i in side.by_opcode.get("OpExtension", ()) if i in debug}


def _model(side: ModuleInterface, opcode: str, at: int) -> str:
    stated = side.by_opcode.get(opcode, ())
    return (
        " and ".join(sorted({word for i in stated for word in i.literals[at : at + 1]})) or "none"
    )
