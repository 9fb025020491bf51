"""Telling what happened to a list of items."""

from collections.abc import Iterator

from spvdiff.align.by_key import Pairing
from spvdiff.align.correspondence import MemberMaps
from spvdiff.interface import wording
from spvdiff.interface.layout import LayoutComparison
from spvdiff.interface.module import Item, ModuleInterface

Change = tuple[str, str]  # its kind and its message

_IN_MEMORY = ("descriptor", "push-constant", "shader-record")
_DIGITS = 10  # of a word


class ChangeReporter:
    def __init__(self, old: ModuleInterface, new: ModuleInterface, member_maps: MemberMaps) -> None:
        self._old, self._new = old, new
        self._layouts = LayoutComparison(old, new, member_maps)
        self._known: dict[tuple[Item, Item], list[Change]] = {}  # entry points share items

    def report(self, pairs: Pairing[Item]) -> Iterator[Change]:
        """Removals first, and otherwise in the order of their places."""
        for item in sorted(pairs.old, key=_order):
            yield item.kind, f"{wording.title(item)} removed{wording.particulars(self._old, item)}"
        for item in sorted([*pairs.old_of, *pairs.new], key=_order):
            if was := pairs.old_of.get(item):
                if (was, item) not in self._known:
                    self._known[was, item] = list(self._differences(was, item))
                yield from self._known[was, item]
            else:
                said = wording.particulars(self._new, item) + wording.contents(self._new, item)
                yield item.kind, f"{wording.title(item)} added{said}"

    def _differences(self, old: Item, new: Item) -> Iterator[Change]:
        if old.noun != new.noun and new.kind != "linkage":
            article = "an" if new.noun[0] in "aei" else "a"
            yield new.kind, f"{wording.subject(old)} became {article} {new.noun}"
        if moved := wording.move(old.place, new.place):
            yield new.kind, f"{wording.title(new, old)} {moved}"
        subject = wording.subject(new, old)
        for phrase in wording.trait_changes(old.traits, new.traits):
            yield new.kind, f"{subject} {phrase}"
        for path, phrase in self._layouts.compare(old, new):
            is_layout = new.kind in _IN_MEMORY and (path or self._new.types.members(new.type))
            where = f"{subject}: member {path}" if path else subject
            yield "layout" if is_layout else new.kind, f"{where} {phrase}"


def _order(item: Item) -> tuple[str, list[tuple[str, str]], str]:
    place = [(name, value.text.rjust(_DIGITS)) for name, value in item.place.items()]
    return item.kind, place, item.name
