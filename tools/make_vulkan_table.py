"""Write what each SPIR-V capability and extension needs of a device, from the Vulkan registry.

Example: python tools/make_vulkan_table.py Vulkan-Docs/xml/vk.xml
"""

import json
from pathlib import Path
from xml.etree import ElementTree

import click

TABLE = Path(__file__).resolve().parent.parent / "spvdiff/interface/device/vulkan.json"


def alternative(enable: ElementTree.Element) -> str:
    """One way to meet a need: `Vulkan 1.1`, an extension, a feature or a property."""
    if version := enable.get("version"):
        return "Vulkan " + ".".join(version.split("_")[-2:])
    if member := enable.get("member"):
        return member if enable.get("value") == "VK_TRUE" else enable.attrib["value"]
    return enable.get("extension") or enable.attrib["feature"]


def needs(registry: ElementTree.Element, tag: str) -> dict[str, list[str]]:
    return {
        entry.attrib["name"]: list(dict.fromkeys(map(alternative, entry.findall("enable"))))
        for entry in sorted(registry.iter(tag), key=lambda entry: entry.attrib["name"])
    }


def header_version(registry: ElementTree.Element) -> int:
    defines = (t for t in registry.iter("type") if t.findtext("name") == "VK_HEADER_VERSION")
    return int("".join(next(defines).itertext()).split()[-1])


@click.command(help=__doc__)
@click.argument("registry", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), default=TABLE)
def main(registry: Path, output: Path) -> None:
    root = ElementTree.parse(registry).getroot()
    table = {
        "notice": "From vk.xml. Copyright The Khronos Group Inc.; Apache-2.0 OR MIT.",
        "header version": header_version(root),
        "capability": needs(root, "spirvcapability"),
        "extension": needs(root, "spirvextension"),
    }
    text = json.dumps(table, separators=(",", ":")).replace('],"', '],\n"').replace(":{", ":{\n")
    output.write_text(text + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
