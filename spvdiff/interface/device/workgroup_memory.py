"""The workgroup memory that an entry point takes."""

from collections import Counter
from collections.abc import Iterator
from math import gcd

from spvdiff.analysis.byte_layout import Placed
from spvdiff.interface.device.cooperative import has_workgroup_matrices
from spvdiff.interface.impact import COMPATIBLE, Assessment, change
from spvdiff.interface.model.module import ModuleInterface
from spvdiff.results.interface import InterfaceChange, InterfaceFacts

_GUARANTEED_MEMORY = 16_384  # the least `maxComputeSharedMemorySize` that Vulkan allows


def memory_changes(
    old: ModuleInterface, new: ModuleInterface, before: list[int], after: list[int]
) -> Iterator[InterfaceChange]:
    """Report a change in workgroup memory, given the types of each side's variables."""
    if Counter(map(old.shapes.of, before)) == Counter(map(new.shapes.of, after)):
        return
    first, second = memory(old, before), memory(new, after)
    if first is None or second is None:
        text, assessment = (
            "workgroup memory changed",
            Assessment(True, "its size is not known here"),
        )
    elif first != second:
        text = f"workgroup memory changed from {first} to {second} bytes"
        is_safe = second < first or second + most_padding(new, after) <= _guaranteed_memory(new)
        assessment = COMPATIBLE if is_safe else Assessment(True, "not every device has so much")
    else:
        return
    sides = [InterfaceFacts(size=size) for size in (first, second)]
    yield change("workgroup-memory", text, assessment, sides[0], sides[1], "device")


def memory(side: ModuleInterface, types: list[int]) -> int | None:
    """The bytes of workgroup memory that these types take, or None if unknown.

    Blocks share their memory. The order of declarations is free, so it plays no part.
    """
    sizes = {type_: side.sizes.of(Placed(type_)) for type_ in types}
    if None in sizes.values():
        return None
    blocks = {type_ for type_ in types if side.annotations.decoration(type_, "Block")}
    shared = max((sizes[type_] or 0 for type_ in blocks), default=0)
    return shared + sum(sizes[type_] or 0 for type_ in types if type_ not in blocks)


def most_padding(side: ModuleInterface, types: list[int]) -> int:
    """A bound on the bytes that a device may leave between variables, in whatever order."""
    types = [type_ for type_ in types if not side.annotations.decoration(type_, "Block")]
    if len(types) < 2:
        return 0
    sizes = [side.sizes.of(Placed(type_)) or 0 for type_ in types]
    alignments = [side.sizes.alignment(type_) or 1 for type_ in types]
    step, widest = gcd(*sizes, *alignments), max(alignments)  # each variable ends on a step
    before = sum(alignment - step for alignment in alignments)
    return min(before, sum(-size % widest for size in sizes))


def _guaranteed_memory(side: ModuleInterface) -> int:
    """The workgroup memory that every device has. Cooperative matrices may take half of it."""
    return _GUARANTEED_MEMORY // (2 if has_workgroup_matrices(side) else 1)
