"""Buffer references: the structs that code reaches by casting an address, and their strides."""

from collections.abc import Iterator
from dataclasses import replace

from spvdiff.align.by_key import Pairing
from spvdiff.interface import facts, wording
from spvdiff.interface.comparison.pairing import pair_items
from spvdiff.interface.comparison.reporter import ChangeReporter
from spvdiff.interface.impact import BREAKING, Assessment, change
from spvdiff.interface.model.module import Item, ModuleInterface
from spvdiff.interface.model.qualifiers import ACCESS
from spvdiff.interface.model.resources import with_contents
from spvdiff.results.interface import InterfaceChange
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module
from spvdiff.spirv.types import POINTER


def reference_changes(
    old: ModuleInterface, new: ModuleInterface, reporter: ChangeReporter
) -> Iterator[InterfaceChange]:
    references = pair_items(_references(old), _references(new), (old, new))
    references.old, references.new = [], []  # a cast more or fewer is only a change of code
    yield from reporter.report(references)
    if references.old_of:
        yield from _stride_changes(old, new, references)


def _references(side: ModuleInterface) -> list[Item]:
    """The structs that code reaches by casting an address. No variable leads to them."""
    structs = {
        id_: declared.ids[0]
        for id_, declared in side.module.declarations.items()
        if declared.form.name == POINTER and declared.literals == ["PhysicalStorageBuffer"]
        if side.types.members(declared.ids[0])
    }
    if not structs:
        return []
    reached = (structs[cast.ids[0]] for cast in _casts(side) if cast.ids[0] in structs)
    return [
        with_contents(side, Item("layout", "buffer reference", struct, "", {}), struct, ACCESS)
        for struct in dict.fromkeys(reached)
    ]


def _casts(side: ModuleInterface) -> list[Instruction]:
    return side.instructions_of("OpConvertUToPtr", "OpBitcast")


def _stride_changes(
    old: ModuleInterface, new: ModuleInterface, references: Pairing[Item]
) -> Iterator[InterfaceChange]:
    old_strides, new_strides = _strides(old), _strides(new)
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
            assessment = Assessment(True, "its elements may lie closer together")
            yield change(
                "layout", f"{subject} is indexed, and is smaller", assessment, before, after
            )


def _strides(side: ModuleInterface) -> dict[int, set[int]]:
    """For each struct whose pointer is made from a sum: the constant factors of the sum's terms.

    glslang states no stride for `particles[i]`. It makes a number of the pointer, adds a multiple
    of the struct's aligned size, and makes a pointer again.
    """
    module = side.module
    strides: dict[int, set[int]] = {}
    for cast in _casts(side):
        sum_ = module.definitions.get(cast.ids[-1])
        if sum_ and sum_.form.name in ("OpIAdd", "OpISub"):
            factors = (_factor(module, term) for term in sum_.ids[1:])
            strides.setdefault(module.types.pointee(cast.ids[0]), set()).update(
                filter(None, factors)
            )
    return strides


def _factor(module: Module, term: int) -> int | None:
    """The constant that a term is a product of. Of two constants, it is the second."""
    product = module.definitions.get(term)
    if not product:
        return None
    values = [module.constants.integer(id_) for id_ in reversed(product.ids[1:])]
    if product.form.name == "OpShiftLeftLogical" and values[0]:
        return 1 << values[0] % 64
    return next(filter(None, values), None) if product.form.name == "OpIMul" else None
