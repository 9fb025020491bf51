"""Phrases about one item, or about an item before and after."""

from collections.abc import Iterable, Iterator
from itertools import islice

from spvdiff.base.text import plural
from spvdiff.interface.impact import Phrase, of_trait
from spvdiff.interface.model.members import members, unwrap
from spvdiff.interface.model.module import Item, ItemTrait, ModuleInterface, Traits
from spvdiff.interface.model.qualifiers import (
    ADJECTIVES,
    IDENTITIES,
    NOUNS,
    WRITTEN,
    ZERO_BY_DEFAULT,
)
from spvdiff.spirv.glsl import brief
from spvdiff.spirv.types import STRUCT

_MOST_LISTED = 4


def title(item: Item, was: Item | None = None) -> str:
    """Name an item: `uniform buffer ubo`, or `uniform buffer scene (was ubo)`."""
    name = next((item.place[p].text for p in IDENTITIES if p in item.place), item.name)
    former = was.name if was else ""
    renamed = f" (was {brief(former)})" if name and former not in ("", name) else ""
    return f"{item.noun} {brief(name or former)}".rstrip() + renamed


def subject(item: Item, was: Item | None = None) -> str:
    """Name an item with its place: `uniform buffer ubo (set 0, binding 2)`."""
    return (title(item, was) + _aside([_place(item.place)])).replace(") (", "; ")


def particulars(side: ModuleInterface, item: Item) -> str:
    """What to say of an item that is added or removed: ` (vec2, location 1)`."""
    is_block = item.kind != "member" and side.types.opcode(item.type) == STRUCT
    type_ = side.speller.spell(item.type) if item.type and not is_block else ""
    facts = [type_ if type_ != item.noun else "", _place(item.place)]
    facts += [ADJECTIVES[name] for name in sorted(item.traits) if name in ADJECTIVES]
    if "default" in item.traits:
        facts.append(f"default {item.traits['default'].text}")
    if (count := item.traits.get("count") or item.traits.get(WRITTEN)) and count.value != 1:
        facts.append(f"count {count.text}")
    return _aside(facts)


def contents(side: ModuleInterface, item: Item) -> str:
    """List an item's members: `, with mat4 view and vec4 tint`."""
    inner = unwrap(side, item.type, item.ignored)
    struct = inner if inner and side.types.members(inner) else item.type
    inside = members(side, struct, item.ignored)
    texts = (
        f"{side.speller.spell(member.type)} {brief(member.name)}".rstrip() for member in inside
    )
    return f", with {listed(texts, len(inside))}" if inside else ""


def with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aei' else 'a'} {noun}"


def listed(texts: Iterable[str], total: int) -> str:
    """Join texts as `a, b and c`, or as the first few `and 7 more`."""
    shown = list(islice(texts, _MOST_LISTED))
    last = f"{total - len(shown):,} more" if total > len(shown) else shown.pop()
    return f"{', '.join(shown)} and {last}" if shown else last


def move(old: Traits, new: Traits) -> str:
    """Describe a move, as in `moved from binding 0 to 3 in set 1`; empty if there is none."""
    differing = [name for name in old | new if not same(old.get(name), new.get(name))]
    if not differing:
        return ""
    name = differing[0]
    within = {other: value for other, value in new.items() if other != name}
    if len(differing) == 1 and name in old and name in new and within.keys() <= {"DescriptorSet"}:
        moved = f"moved from {_place({name: old[name]})} to {new[name].text}"
        if old[name].text == new[name].text:  # a formula, of which a part has changed
            moved = f"moved ({_place({name: new[name]})})"
        return f"{moved} in {_place(within)}" if within else moved
    if not old or not new:
        return f"is now at {_place(new)}" if new else f"is no longer at {_place(old)}"
    return f"moved from {_place(old)} to {_place(new)}"


def trait_changes(old: Traits, new: Traits) -> Iterator[Phrase]:
    """Describe changed decorations: `is now flat`, `changed count from 4 to 8`."""
    for name in sorted(old | new):
        before, after = old.get(name), new.get(name)
        if same(before, after):
            continue
        when = "now" if after else "no longer"
        was, now = (f"{name} {value.text}".rstrip() if value else None for value in (before, after))
        if name in ADJECTIVES:
            text = f"is {when} {ADJECTIVES[name]}"
        elif (before and after) or name in NOUNS or name.islower():
            absent = "0" if name in ZERO_BY_DEFAULT else "none"
            was, now = (value.text if value else absent for value in (before, after))
            text = f"changed {NOUNS.get(name, name)}{from_to(was, now)}"
        else:
            text = f"is {when} decorated {was or now}"
        yield Phrase(text, of_trait(name, before, after), (was, now), name)


def from_to(old: str, new: str) -> str:
    """Spell ` from A to B`, or ` (B)` if two different things have the same short spelling."""
    return f" from {old} to {new}" if old != new else f" ({new})"


def distance(bytes_: int) -> str:
    return f"{plural(abs(bytes_), 'byte')} {'earlier' if bytes_ < 0 else 'later'}"


def same(old: ItemTrait | None, new: ItemTrait | None) -> bool:
    return old.key == new.key if old and new else old is new


def _place(place: Traits) -> str:
    parts = [(NOUNS.get(k, k), v.text) for k, v in place.items() if k not in IDENTITIES]
    return ", ".join(map(" ".join, parts))


def _aside(facts: list[str]) -> str:
    return f" ({', '.join(filter(None, facts))})" if any(facts) else ""
