"""What a version, a capability or an extension of SPIR-V needs of a Vulkan device.

`tools/make_vulkan_table.py` writes `vulkan.json` from the Vulkan registry.
"""

import json
import os
from collections.abc import Iterable
from functools import cache

from spvdiff.spirv.grammar import Grammar

# The ways to meet one need, of which any will do: Vulkan versions, extensions and features.
Need = tuple[str, ...]

_VULKAN = tuple(f"Vulkan 1.{minor}" for minor in range(5))
_VERSIONS: dict[str, Need] = {
    "1.0": ("Vulkan 1.0",),
    "1.1": ("Vulkan 1.1",),
    "1.2": ("Vulkan 1.1",),
    "1.3": ("Vulkan 1.1",),
    "1.4": ("Vulkan 1.2", "VK_KHR_spirv_1_4"),
    "1.5": ("Vulkan 1.2",),
    "1.6": ("Vulkan 1.3",),
}
# What a device is sure to have with each of these, beside itself.
_INCLUDED = {v: (*_VULKAN[:n], "VK_SUBGROUP_FEATURE_BASIC_BIT") for n, v in enumerate(_VULKAN) if n}
_INCLUDED["VK_KHR_spirv_1_4"] = (*_INCLUDED["Vulkan 1.2"], "VK_KHR_shader_float_controls")


class Device:
    """The least device that meets some needs. A feature counts only if it had to be enabled."""

    def __init__(self, needs: Iterable[Need | None]) -> None:
        self._needs = {_VERSIONS["1.0"], *filter(None, needs)}

    def meets(self, need: Need | None) -> bool:
        """Whether the device surely meets this need. An unknown need is never met."""
        wanted = set(need or ())
        return any(
            all(wanted.intersection([way, *_INCLUDED.get(way, ())]) for way in met)
            for met in self._needs
        )


def of_version(version: str | None) -> Need | None:
    return _VERSIONS.get(version or "")


def of_extension(name: str) -> Need | None:
    return _table("extension").get(name)


def of_capability(name: str, grammar: Grammar) -> Need | None:
    """What a capability needs of a device. The registry may list a way under each of its names."""
    known = grammar.core.enumeration("Capability")
    names = known.names_of(name) if known else [name]
    return (
        tuple(dict.fromkeys(w for each in names for w in _table("capability").get(each, ())))
        or None
    )


@cache
def _table(kind: str) -> dict[str, Need]:
    with open(os.path.join(os.path.dirname(__file__), "vulkan.json"), "rb") as file:
        whole = json.load(file)
    return {name: tuple(ways) for name, ways in whole[kind].items()}
