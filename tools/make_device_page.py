"""Write docs/device.md from the rules for a device's features and limits.

Example: python tools/make_device_page.py
"""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from spvdiff.align.by_key import bucket
from spvdiff.interface.device import operand_limits, stage_limits
from spvdiff.interface.device.requirements import FEATURE_RULES

PAGE = Path(__file__).resolve().parent.parent / "docs" / "device.md"

TEMPLATE = """\
<!-- Made by tools/make_device_page.py from the rules in spvdiff/interface/device. Edit those. -->

# Features and limits

Code can need a feature of the device that no capability declares, or more of a limit than every
device has. spvdiff reports such a need as an
[interface change](interface.md#what-the-device-must-have) of the kind `feature` or `limit`.
This page lists all that it checks.

A VUID is the number of the rule in the Vulkan specification, as in
`VUID-RuntimeSpirv-LocalSizeId-06434`.

## Features

A feature that only the new module needs is breaking, and one that only the old module needs is
compatible. Neither is reported if a version, capability or extension of either module implies it. A
feature counts even if every device of some Vulkan version has it, since the application must enable
it.

{features}
## Limits

It is breaking if the new module takes more of a limit than every device has, and more than the old
one took.

{limits}
## What is not checked

- An operand counts against a limit only if it is a constant. A specialization constant counts with
  its default.
- Rules about the values of a running shader, such as alignment, uniformity and ray flags, are not
  checked.
- Vulkan also counts built-ins against the limits on locations. spvdiff looks only at the highest
  location, and not at the totals of a geometry or tessellation control shader.
- Mesh outputs are measured for one view, on a device that allocates 32 vertices or primitives at a
  time.
- An image from a descriptor heap counts as read-only unless the stage writes an image.
- A device with `VK_KHR_portability_subset` may lack what is taken for granted here.
- The features of OpenCL kernels are not checked.
"""


def summary(function: object) -> str:
    """The first paragraph of a docstring, on one line."""
    paragraph = inspect.cleandoc(function.__doc__ or "").partition("\n\n")[0]
    return " ".join(paragraph.split()).removesuffix(".")


def guarantees(limits: Mapping[str, float]) -> str:
    by_value = bucket((value, f"`{name}`") for name, value in limits.items())
    return "; ".join(f"{value:,} for {', '.join(names)}" for value, names in by_value.items())


def section(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (headings, *rows)]
    lines.insert(1, "|---" * len(headings) + "|")
    return f"### {title}\n\n" + "\n".join(lines) + "\n"


def feature_sections() -> Iterator[str]:
    for table in FEATURE_RULES:
        rows = ((summary(rule.find), rule.needs, rule.vuids) for rule in table.rules)
        yield section(table.title, ("The module has", "The device needs", "VUID"), rows)


def limit_sections() -> Iterator[str]:
    for table in (stage_limits.RULES, operand_limits.RULES):
        rows = ((summary(r.find), guarantees(r.guaranteed), r.vuids) for r in table.rules)
        yield section(table.title, ("What counts", "Every device has", "VUID"), rows)


def page() -> str:
    return TEMPLATE.format(
        features="\n".join(feature_sections()), limits="\n".join(limit_sections())
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
