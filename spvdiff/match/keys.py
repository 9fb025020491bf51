"""Keys that tell ids apart, and tokens that tell instructions apart.

A key is None for an id that it says nothing about. Tokens are equal for instructions that look
alike, whatever their ids.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import repeat

from spvdiff.match.matching import Key, Matching
from spvdiff.match.side import ModuleSide
from spvdiff.spirv.instruction import Instruction, identity, stable_hash

Tokens = list[int]

_LONG = 50_000  # tokens


def name(side: ModuleSide, id_: int) -> Hashable | None:
    """An id's name and opcode. A function's mangled signature is left off."""
    text = side.module.names.get(id_)
    return (side.definitions[id_].form.name, text.partition("(")[0]) if text else None


def name_and_storage(side: ModuleSide, id_: int) -> Hashable | None:
    """An id's name and form, which tells an input from an output of the same name."""
    text = side.module.names.get(id_)
    return (side.definitions[id_].form.key, text) if text else None


def full_name(side: ModuleSide, id_: int) -> Hashable | None:
    text = side.module.names.get(id_)
    return (side.definitions[id_].form.name, text) if text else None


def pair_by_own_names(matching: Matching, old_ids: Iterable[int], new_ids: Iterable[int]) -> None:
    """Pair for good what has the same name, unless that may be one of a numbered series.

    Compilers make up `tmp`, `tmp_1`, `tmp_2`, and one more of those shifts all the rest.
    """

    def stem(side: ModuleSide, id_: int) -> Hashable | None:
        text = side.module.names.get(id_)
        if not text:
            return None
        base, _, signature = text.partition("(")
        return side.definitions[id_].form.name, base.rstrip("0123456789_"), signature

    if not matching.old.module.names:
        return
    mark = matching.mark()
    matching.pair_unique(old_ids, new_ids, stem, among_unmatched=False)
    for old in sorted(matching.changed_since(mark)):
        if matching.old.module.names[old] == matching.new.module.names[matching.to_new[old]]:
            matching.pinned.add(old)
        else:
            matching.set_partner(old, None)


def pair_namesakes(matching: Matching, old_ids: set[int], new_ids: set[int]) -> None:
    """Pair unmatched results by name alone, whatever defines them."""
    old, new = (
        {
            side.module.names[id_]: id_
            for id_ in sorted(ids & side.module.names.keys())
            if id_ not in paired
        }
        for side, ids, paired in (
            (matching.old, old_ids, matching.to_new),
            (matching.new, new_ids, matching.to_old),
        )
    )
    for text, id_ in old.items():
        if text and text in new and matching.may_pair(id_, new[text]):
            matching.pair(id_, new[text])


def paired_operands(matching: Matching) -> Key:
    """A key of an id's definition under the map, in which all unmatched ids are alike."""

    def key(side: ModuleSide, id_: int) -> Hashable:
        definition = side.definitions[id_]
        if side is matching.old:
            ids = [used if used in matching.to_new else 0 for used in definition.ids]
        else:
            ids = [matching.to_old.get(used, 0) for used in definition.ids]
        return identity(definition.form, 0, tuple(ids))

    return key


def decorated_with(*kinds: str) -> Key:
    """A key of these decorations' parameters, and of a variable's storage class."""

    def key(side: ModuleSide, id_: int) -> Hashable | None:
        if id_ not in side.annotations or side.decoration(id_, kinds[0]) is None:
            return None
        form = side.definitions[id_].form
        storage = form.parts[1] if form.is_reorderable else None
        return storage, *(side.decoration(id_, kind) for kind in kinds)

    return key


def plain_tokens(instructions: Sequence[Instruction], labels: Mapping[int, int]) -> Tokens:
    """The form, and the label of each operand that has one."""
    label, zeros = labels.get, repeat(0)
    return [hash((i.form.hash, *map(label, i.ids, zeros))) for i in instructions]


def compacted(tokens: Tokens) -> Tokens:
    """Equal tokens as one object each. That matters for a long list that is kept."""
    shared: dict[int, int] = {}
    return list(map(shared.setdefault, tokens, tokens)) if len(tokens) > _LONG else tokens


def opcode_tokens(instructions: Sequence[Instruction]) -> Tokens:
    return [stable_hash(i.form.operation) for i in instructions]


def deeper_tokens(instructions: Sequence[Instruction], tokens: Tokens) -> Tokens:
    """Each token together with those of the instructions that compute its operands."""
    defined = dict(zip([i.result for i in instructions], tokens, strict=True)).get
    zeros = repeat(0)
    return [
        hash((token, *map(defined, i.ids, zeros)))
        for i, token in zip(instructions, tokens, strict=True)
    ]
