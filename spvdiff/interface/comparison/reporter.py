"""Comparing a list of old items with the new ones, and reporting each change."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from spvdiff.align.by_key import Pairing
from spvdiff.align.correspondence import MemberMaps
from spvdiff.interface import facts, impact, wording
from spvdiff.interface.comparison.layout import LayoutChange, LayoutComparison, Subobject
from spvdiff.interface.impact import BREAKING, BY_USE, UNUSED, Assessment, Phrase
from spvdiff.interface.model import qualifiers
from spvdiff.interface.model.module import Item, ModuleInterface
from spvdiff.interface.model.qualifiers import DescriptorType
from spvdiff.results.interface import Crossing, InterfaceChange, InterfaceFacts

_DIGITS = 10  # of a word
_LARGER = {"push-constant": "the push constant range must grow"}


class ChangeReporter:
    def __init__(self, old: ModuleInterface, new: ModuleInterface, member_maps: MemberMaps) -> None:
        self._old, self._new = old, new
        self._layouts = LayoutComparison(old, new, member_maps)
        self._known: dict[tuple[Item, Item], list[InterfaceChange]] = {}  # entry points share items

    def report(self, pairs: Pairing[Item]) -> Iterator[InterfaceChange]:
        """Report the changes to these items: removals first, then in order of place."""
        old, new = self._old, self._new
        for item in sorted(pairs.old, key=_order):
            text = f"{wording.title(item)} removed{wording.particulars(old, item)}"
            assessment, before = impact.of_removal(item), facts.of_item(old, item)
            change = impact.change(item.kind, text, assessment, before, None, item.affects)
            yield replace(change, crossing=_crossing(item, None, text, Phrase(text, assessment)))
        for item in sorted([*pairs.old_of, *pairs.new], key=_order):
            if was := pairs.old_of.get(item):
                if (was, item) not in self._known:
                    self._known[was, item] = list(self._differences(was, item))
                yield from self._known[was, item]
            else:
                said = wording.particulars(new, item) + wording.contents(new, item)
                phrase = Phrase(f"added{said}", impact.of_addition(item))
                yield _change(
                    None, item, wording.title(item), phrase, None, facts.of_item(new, item)
                )

    def _differences(self, old: Item, new: Item) -> Iterator[InterfaceChange]:
        subject = wording.subject(new, old)
        said: list[tuple[str, Phrase]] = []
        if old.noun != new.noun and new.kind != "linkage":
            text = f"became {wording.with_article(new.noun)}"
            phrase = Phrase(text, impact.of_new_noun(old, new), (str(old.noun), str(new.noun)))
            said.append((wording.subject(old), phrase))
        if moved := wording.move(old.place, new.place):
            assessment = BY_USE if new.is_paired_by_use else BREAKING
            said.append((wording.title(new, old), Phrase(moved, assessment)))
        said += ((subject, phrase) for phrase in wording.trait_changes(old.traits, new.traits))
        is_half = (
            old.noun == DescriptorType.COMBINED_IMAGE_SAMPLER and new.noun == DescriptorType.SAMPLER
        )
        inside = [] if is_half else self._layouts.compare(old, new)
        if not said and not inside:
            return
        before, after = facts.of_item(self._old, old), facts.of_item(self._new, new)
        yield from (_change(old, new, where, phrase, before, after) for where, phrase in said)
        changes_of = partial(self._content_changes, old, new, before, after, inside)
        changes = changes_of(subject)
        if new.place.keys().isdisjoint(qualifiers.HEAP_PLACES):
            yield from changes
            return
        # Release 2.0.0 knew no places in a heap.
        released = changes_of(f"heap buffer {new.name}".rstrip())
        for change, earlier in zip(changes, released, strict=True):
            yield replace(change, released_message=earlier.message)

    def _content_changes(
        self,
        old: Item,
        new: Item,
        before: InterfaceFacts,
        after: InterfaceFacts,
        inside: Sequence[LayoutChange],
        subject: str,
    ) -> Iterator[InterfaceChange]:
        """Report the differences inside the type of an item."""
        if not inside:
            return
        is_block = new.kind in qualifiers.IN_MEMORY and bool(self._new.types.members(new.type))
        if is_block and before.size and after.size and before.size != after.size:
            larger = Assessment(True, _LARGER.get(new.kind, "its buffer must be as large"))
            text = f"changed size from {before.size} to {after.size} bytes"
            phrase = Phrase(text, larger if after.size > before.size else impact.COMPATIBLE)
            yield replace(_change(old, new, subject, phrase, before, after), kind="layout")
        for path, phrase, old_part, new_part, is_summed_up in inside:
            change = _change(
                old,
                new,
                f"{subject}: member {path}" if path else subject,
                phrase,
                _of_part(self._old, before, path, old_part),
                _of_part(self._new, after, path, new_part),
            )
            is_layout = is_block or (path and new.kind in qualifiers.IN_MEMORY)
            yield replace(
                change, kind="layout" if is_layout else new.kind, is_summed_up=is_summed_up
            )


def _change(
    was: Item | None,
    item: Item,
    subject: str,
    phrase: Phrase,
    old: InterfaceFacts | None,
    new: InterfaceFacts | None,
) -> InterfaceChange:
    assessment = UNUSED if phrase.assessment.is_breaking and not item.is_used else phrase.assessment
    text = f"{subject} {phrase.text}"
    old, new = map(facts.with_value, (old, new), phrase.values)
    change = impact.change(item.kind, text, assessment, old, new, item.affects)
    return replace(change, crossing=_crossing(was, item, text, phrase))


def _crossing(
    old: Item | None, new: Item | None, statement: str, phrase: Phrase
) -> Crossing | None:
    """Which input or output a change is about, or None for any other kind of item.

    No partner can make up for what transform feedback or the rasterizer takes from an output.
    """
    items = [item for item in (old, new) if item]
    if items[0].kind not in ("input", "output"):
        return None
    is_final = phrase.trait not in ("", "count", *qualifiers.RATES) or any(
        item.affects != "stage" or (item.kind == "output" and "BuiltIn" in item.place)
        for item in items
    )
    return Crossing(
        old.varying_place if old else None,
        new.varying_place if new else None,
        phrase.move,
        phrase.assessment.is_breaking
        and not is_final
        and all(item.varying_place for item in items),
        statement,
    )


def _of_part(
    side: ModuleInterface, whole: InterfaceFacts, path: str, part: Subobject | None
) -> InterfaceFacts | None:
    return part and facts.of_part(side, whole, path, part.member, part.placed)


def _order(item: Item) -> tuple[str, list[tuple[str, str]], str]:
    place = [(name, value.text.rjust(_DIGITS)) for name, value in item.place.items()]
    return item.kind, place, item.name
