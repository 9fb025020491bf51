"""What a variable without a name is known by: its set and binding, its location or its built-in."""

from spvdiff.spirv.instruction import Literal
from spvdiff.spirv.module import Module

_ADDRESSES = {
    "DescriptorSet": "set",
    "Binding": "binding",
    "Location": "location",
    "Component": "component",
    "Index": "index",
    "SpecId": "constant id",
    "BuiltIn": "built-in",
}


def address(module: Module, id_: int) -> dict[str, str]:
    """Where a variable is bound or located, as in `{"set": "1", "binding": "2"}`."""
    stated = {
        name: operands[0].text
        for name, operands in module.annotations.decorations.get(id_, ())
        if operands and isinstance(operands[0], Literal)
    }
    return {noun: stated[name] for name, noun in _ADDRESSES.items() if name in stated}
