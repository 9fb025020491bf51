"""The order in which the parts of two modules' interfaces are compared and reported."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

from spvdiff.align.correspondence import MemberMaps
from spvdiff.base.text import one_line
from spvdiff.compare.documents import DocumentDiff, PartDiff
from spvdiff.compare.space import CommonSpace
from spvdiff.interface.comparison.entry_points import EntryPoints, titles
from spvdiff.interface.comparison.pairing import pair_items
from spvdiff.interface.comparison.references import reference_changes
from spvdiff.interface.comparison.reporter import ChangeReporter
from spvdiff.interface.comparison.undefined import undefined_changes, unknown_types
from spvdiff.interface.device.requirements import Requirements
from spvdiff.interface.impact import Assessment, change
from spvdiff.interface.model.module import Item, ModuleInterface
from spvdiff.interface.model.resources import resources, specialization_constants
from spvdiff.interface.model.usage import Usage
from spvdiff.results.interface import InterfaceChange, InterfaceFacts, depends_on_partners, finished
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.module import Module


def changes_in(
    diff: DocumentDiff, parts: Iterable[PartDiff], grammar: Grammar
) -> tuple[InterfaceChange, ...]:
    """The interface changes in these parts of a diff, whose stages are linked to each other."""
    changes = [
        replace(each, message=one_line(each.message), module=part.label)
        for part in parts
        for each in interface_changes(part.modules.space, grammar)
    ]
    entry_points = sum(len(part.module.entry_points) for part in diff.new.parts)
    if entry_points > 1 and depends_on_partners(changes):
        from spvdiff.interface.linking.links import Pipelines
        from spvdiff.interface.linking.varyings import stages_in

        return finished(Pipelines(stages_in("", diff, changes), [""]).judge("", changes))
    return finished(changes)


def interface_changes(space: CommonSpace, grammar: Grammar) -> list[InterfaceChange]:
    old, new = space.old, space.new
    if old.instructions and new.instructions:
        return [*undefined_changes(old, new), *_changes(old, new, space.member_maps, grammar)]
    if not old.instructions and not new.instructions:
        return []
    entries = old.entry_points or new.entry_points
    what = "module removed" if old.instructions else "module added"
    text = f"{what}, with {titles(entries, len(entries))}" if entries else what
    before, after = (InterfaceFacts() if side.instructions else None for side in (old, new))
    return [change("module", text, Assessment(after is None), before, after)]


def _changes(
    before: Module, after: Module, member_maps: MemberMaps, grammar: Grammar
) -> Iterator[InterfaceChange]:
    shape_numbers: dict[Hashable, int] = {}
    old, new = ModuleInterface(before, shape_numbers), ModuleInterface(after, shape_numbers)
    sides = old, new
    reporter = ChangeReporter(old, new, member_maps)
    old.shapes.stand_ins, new.shapes.stand_ins = unknown_types(before, after)
    # First, because types and workgroup sizes are compared in terms of these.
    constants = _constant_changes(old, new, reporter)
    yield from Requirements(old, new, grammar).changes()
    entry_points = EntryPoints(old, new)
    yield from entry_points.changes()
    yield from constants
    had, has = _resources(old, entry_points.usages[0]), _resources(new, entry_points.usages[1])
    pairs = pair_items(had, has, sides)
    yield from reporter.report(pairs)
    yield from entry_points.use_changes(pairs)
    yield from reference_changes(old, new, reporter)
    yield from reporter.report(pair_items(_heap_views(old, had), _heap_views(new, has), sides))
    yield from entry_points.stage_changes(reporter)


def _resources(side: ModuleInterface, usage: Usage) -> list[Item]:
    if not side.heaps:
        return resources(side, usage)
    from spvdiff.interface.model.heaps import heap_descriptors

    return resources(side, usage) + heap_descriptors(side, usage)


def _heap_views(side: ModuleInterface, descriptors: list[Item]) -> list[Item]:
    if not side.heaps:
        return []
    from spvdiff.interface.model.heaps import heap_views

    return list(heap_views(side, descriptors))


def _constant_changes(
    old: ModuleInterface, new: ModuleInterface, reporter: ChangeReporter
) -> list[InterfaceChange]:
    before, after = list(specialization_constants(old)), list(specialization_constants(new))
    pairs = pair_items(before, after, (old, new))
    old.shapes.stand_ins |= {item.id: item.address for item in before}
    new.shapes.stand_ins |= {item.id: pairs.old_of.get(item, item).address for item in after}
    return list(reporter.report(pairs))
