"""Pairing types, constants and variables by what they are, rather than by how code uses them."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable
from functools import partial

from spvdiff.align.by_key import pair_in_order, pair_unique
from spvdiff.match import keys
from spvdiff.match.matching import Matching, corresponding_ids
from spvdiff.match.side import ModuleSide
from spvdiff.spirv.debug import embedded_sources, without_position
from spvdiff.spirv.instruction import Instruction, identity
from spvdiff.spirv.sections import is_type

_INTERFACE_KEYS = (
    keys.decorated_with("BuiltIn"),
    keys.decorated_with("Binding", "DescriptorSet"),
    keys.decorated_with("Location", "Component", "Index"),
    keys.decorated_with("SpecId"),
)


def pair_undefined_ids(matching: Matching) -> None:
    old, new = matching.old.module.undefined, matching.new.module.undefined
    for a, b in pair_in_order(*(zip(side.values(), side, strict=True) for side in (old, new))):
        matching.pair(a, b)
    matching.pinned.update(old)


def pair_certain_globals(matching: Matching) -> None:
    """Pair globals by one key after another, from the strongest down.

    A key counts only if it is unique on both sides.
    """
    old, new = matching.old, matching.new
    matching.pair_unique(old.values, new.values, lambda side, id_: side.shape[id_])
    entities = _entities(old), _entities(new)
    keys.pair_by_own_names(matching, *entities)
    matching.pair_unique(old.globals, new.globals, lambda side, id_: side.named[id_])
    matching.pair_unique(old.globals, new.globals, lambda side, id_: side.decorated[id_])
    for key in (_INTERFACE_KEYS[0], keys.name_and_storage, *_INTERFACE_KEYS[1:], keys.name):
        matching.pair_unique(*entities, key)
    descend(matching, list(matching.to_new))
    _pair_debug_entities(matching)
    _pair_source_pieces(matching)


def _pair_source_pieces(matching: Matching) -> None:
    sources = (embedded_sources(side.module) for side in (matching.old, matching.new))
    for old, new in pair_unique(*([(source.file, source) for source in side] for side in sources)):
        for ours, theirs in ((old.pieces, new.pieces), (old.links, new.links)):
            for before, after in zip(ours, theirs, strict=False):
                if before.result and after.result:
                    matching.pair(before.result, after.result)
                    matching.pinned.add(before.result)


def _pair_debug_entities(matching: Matching) -> None:
    """Pair debug information by the name of what it describes, whatever its line."""
    old, new = matching.old.debug_names, matching.new.debug_names

    def with_scope(side: ModuleSide, id_: int) -> Hashable:
        scopes = (side.debug_names.get(used) for used in side.globals[id_].ids)
        return side.debug_names[id_], *filter(None, scopes)

    for id_ in old:
        if id_ in matching.to_new and old[id_] != new.get(matching.to_new[id_]):
            matching.set_partner(id_, None)
    matching.pair_unique(old, new, lambda side, id_: side.debug_names[id_], among_unmatched=False)
    matching.pair_unique(old, new, with_scope, among_unmatched=False)
    counts = Counter(old.values()) | Counter(new.values())
    matching.pinned.update(id_ for id_ in old if id_ in matching.to_new and counts[old[id_]] == 1)


def descend(matching: Matching, old_ids: Iterable[int]) -> None:
    """Pair the parts of paired definitions: a variable's type, then that type's members."""
    old, new = matching.old, matching.new
    queue = deque(old_ids)
    while queue:
        id_ = queue.popleft()
        before, after = old.definitions.get(id_), new.definitions.get(matching.to_new.get(id_, 0))
        if not before or not after:
            continue
        definitions = [(before, after)]
        if linking := _linking_annotations(old, id_):
            others = _linking_annotations(new, after.result)
            definitions += [(linking[code], others[code]) for code in linking if code in others]
        for pair in definitions:
            if all(used in matching.to_new for used in pair[0].ids):
                continue
            for a, b in corresponding_ids(matching, *pair):
                if matching.pair_operands(a, b):
                    queue.append(a)


def _linking_annotations(side: ModuleSide, id_: int) -> dict[int, Instruction]:
    """An id's annotations that name further ids, as `CounterBuffer` does, by form."""
    return {i.form.hash: i for i in side.annotations.get(id_, ()) if len(i.ids) > 1}


def pair_equal_definitions(
    matching: Matching, old: Iterable[Instruction], new: Iterable[Instruction]
) -> None:
    """Pair unmatched ids whose definitions are the same under the map, best annotated first."""
    old, new = list(old), list(new)

    def key(side: ModuleSide, instruction: Instruction, with_annotations: bool) -> Hashable:
        annotations = with_annotations and side.annotation_hash(instruction.result, names=True)
        return identity(instruction.form, 0, instruction.ids), annotations

    _pair_under_map(matching, old, new, partial(key, with_annotations=True))
    _pair_under_map(matching, old, new, partial(key, with_annotations=False))


def _pair_under_map(
    matching: Matching,
    old: Iterable[Instruction],
    new: Iterable[Instruction],
    key: Callable[[ModuleSide, Instruction], Hashable],
) -> None:
    """Pair unmatched instructions that have equal keys.

    Old instructions are keyed with their operands as new ids, each after the pairs before it.
    """

    def mapped(i: Instruction) -> Instruction:
        return Instruction(i.form, i.result, tuple([matching.to_new.get(id_, -1) for id_ in i.ids]))

    seekers = ((key(matching.old, mapped(i)), i) for i in old if i.result not in matching.to_new)
    candidates = ((key(matching.new, i), i) for i in new if i.result not in matching.to_old)
    for before, after in pair_in_order(seekers, candidates):
        matching.pair(before.result, after.result)


def pair_remaining_globals(matching: Matching) -> None:
    """Pair on weak evidence the globals that no use has decided."""
    old, new = matching.old, matching.new
    mark = matching.mark()
    matching.pair_unique(old.globals, new.globals, lambda side, id_: side.shape[id_])
    matching.pair_unique(old.globals, new.globals, _annotated_alike)
    descend(matching, sorted(matching.changed_since(mark)))
    pair_equal_definitions(matching, old.in_dependency_order(), new.in_dependency_order())
    _pair_shifted_debug_information(matching)
    mark = matching.mark()
    matching.pair_unique(old.globals, new.globals, _unused_alike)
    descend(matching, sorted(matching.changed_since(mark)))


def _pair_shifted_debug_information(matching: Matching) -> None:
    """Pair, in order, the debug instructions that differ only in their line."""
    old, new = (
        (i for i in side if i.form.is_debug and i.form.extended)
        for side in (matching.old.in_dependency_order(), matching.new.globals.values())
    )
    _pair_under_map(matching, old, new, lambda _, i: tuple(without_position(i)))


def _entities(side: ModuleSide) -> list[int]:
    return [id_ for id_ in side.globals if id_ not in side.values]


def _annotated_alike(side: ModuleSide, id_: int) -> Hashable | None:
    annotation_hash = side.annotation_hash(id_, names=True)
    return (
        (side.globals[id_].form.name, annotation_hash)
        if annotation_hash and id_ not in side.values
        else None
    )


def _unused_alike(side: ModuleSide, id_: int) -> Hashable | None:
    """A key for an unused type or debug instruction, since no use can vote for one."""
    form = side.globals[id_].form
    is_candidate = (is_type(form) or form.extended) and id_ not in side.values
    return form.key if is_candidate and not side.uses[id_] else None
