"""The order in which the parts of two modules' interfaces are compared and reported."""

from collections.abc import Hashable, Iterator

from spvdiff.align.correspondence import MemberMaps
from spvdiff.compare.space import CommonSpace
from spvdiff.interface.entry_points import EntryPoints, titles
from spvdiff.interface.module import ModuleInterface
from spvdiff.interface.pairing import pair_items
from spvdiff.interface.reporter import Change, ChangeReporter
from spvdiff.interface.requirements import requirement_changes
from spvdiff.interface.resources import (
    buffer_references,
    resources,
    specialization_constants,
)
from spvdiff.results.diff import InterfaceChange
from spvdiff.spirv.module import Module


def interface_changes(space: CommonSpace) -> list[InterfaceChange]:
    old, new = space.old, space.new
    changes = (
        _changes(old, new, space.member_maps)
        if old.instructions and new.instructions
        else _whole(old, new)
    )
    return [InterfaceChange(kind=kind, message=message) for kind, message in changes]


def _whole(old: Module, new: Module) -> Iterator[Change]:
    if old.instructions or new.instructions:
        entries = old.entry_points or new.entry_points
        what = "module removed" if old.instructions else "module added"
        yield "module", f"{what}, with {titles(entries, len(entries))}" if entries else what


def _changes(before: Module, after: Module, member_maps: MemberMaps) -> Iterator[Change]:
    shape_numbers: dict[Hashable, int] = {}
    old, new = ModuleInterface(before, shape_numbers), ModuleInterface(after, shape_numbers)
    reporter = ChangeReporter(old, new, member_maps)
    # First, because types and workgroup sizes are compared in terms of these.
    constants = _constant_changes(old, new, reporter)
    yield from requirement_changes(old, new)
    entry_points = EntryPoints(old, new)
    yield from entry_points.changes()
    yield from constants
    items = list(resources(old)), list(resources(new))
    pairs = pair_items(*items)
    yield from reporter.report(pairs)
    yield from entry_points.use_changes(items, pairs)
    references = pair_items(list(buffer_references(old)), list(buffer_references(new)))
    references.old, references.new = [], []  # a cast more or fewer is only a change of code
    yield from reporter.report(references)
    yield from entry_points.stage_changes(reporter)


def _constant_changes(
    old: ModuleInterface, new: ModuleInterface, reporter: ChangeReporter
) -> list[Change]:
    before, after = list(specialization_constants(old)), list(specialization_constants(new))
    pairs = pair_items(before, after)
    old.shapes.stand_ins = {item.id: item.address for item in before}
    new.shapes.stand_ins = {item.id: pairs.old_of.get(item, item).address for item in after}
    return list(reporter.report(pairs))
