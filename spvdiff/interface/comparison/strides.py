"""How far the code steps a buffer reference when it indexes it, as in `particles[i]`.

glslang states no stride for that. It makes a number of the pointer, adds a multiple of the struct's
aligned size, and makes a pointer again.
"""

from collections.abc import Iterator
from dataclasses import replace

from spvdiff.align.by_key import Pairing
from spvdiff.interface import facts, wording
from spvdiff.interface.impact import BREAKING, Effect, change
from spvdiff.interface.model.module import Item, ModuleInterface
from spvdiff.interface.model.usage import CASTS
from spvdiff.results.interface import InterfaceChange
from spvdiff.spirv.module import Module


def stride_changes(
    old: ModuleInterface, new: ModuleInterface, references: Pairing[Item]
) -> Iterator[InterfaceChange]:
    if not references.old_of:
        return
    old_strides, new_strides = _strides(old.module), _strides(new.module)
    for item, was in references.old_of.items():
        if was.type not in old_strides or item.type not in new_strides:
            continue
        before, after = facts.of_item(old, was), facts.of_item(new, item)
        first, second = old_strides[was.type], new_strides[item.type]
        subject = wording.subject(item, was)
        if first - second and second - first:
            before = replace(before, stride=min(first - second))
            after = replace(after, stride=min(second - first))
            text = f"{subject} changed stride from {before.stride} to {after.stride} bytes"
            yield change("layout", text, BREAKING, before, after)
        elif not first & second and (after.size or 0) < (before.size or 0):
            effect = Effect(True, "its elements may lie closer together")
            yield change("layout", f"{subject} is indexed, and is smaller", effect, before, after)


def _strides(module: Module) -> dict[int, set[int]]:
    """For each struct whose pointer is made from a sum: the constant factors of the sum's terms."""
    found: dict[int, set[int]] = {}
    for cast in (i for f in module.functions for i in f.instructions if i.form.name in CASTS):
        sum_ = module.definitions.get(cast.ids[-1])
        if sum_ and sum_.form.name in ("OpIAdd", "OpISub"):
            factors = (_factor(module, term) for term in sum_.ids[1:])
            found.setdefault(module.types.pointee(cast.ids[0]), set()).update(filter(None, factors))
    return found


def _factor(module: Module, term: int) -> int | None:
    """The constant that a term is a product of. Of two constants, it is the second."""
    product = module.definitions.get(term)
    name, operands = (product.form.name, product.ids[1:]) if product else ("", ())
    if name == "OpShiftLeftLogical" and (shift := module.constants.integer(operands[-1])):
        return 1 << shift % 64
    values = map(module.constants.integer, reversed(operands) if name == "OpIMul" else ())
    return next(filter(None, values), None)
