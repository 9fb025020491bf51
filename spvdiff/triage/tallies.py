"""What the files that share an edit have in common, and which of them are unlike the rest.

Nothing here depends on the order that the files come in.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, TypeVar

from spvdiff.base.text import one_line, plural, shorten
from spvdiff.results.report import Tally
from spvdiff.triage.edits import EditKind
from spvdiff.triage.operands import abridge
from spvdiff.triage.phrases import Phrase

_Key = TypeVar("_Key", bound=Hashable)

_LONGEST_PATTERN = 140
_LONGEST_VALUE = 140
_LONGEST_WHOLE_VALUE = 60
_LONGEST_MENTIONED_VALUE = 48
_HOLE = re.compile(r"\$[0-9]+")
_NO_VALUE = "(none)"
_USUAL = 2 / 3  # of the files must agree, for another to be odd


class Tallies(Generic[_Key]):
    """How many files have each key, and the first of them by path."""

    def __init__(self) -> None:
        self.seen: dict[_Key, tuple[int, str]] = {}

    def add(self, keys: Iterable[_Key], path: str) -> None:
        for key in keys:
            count, first = self.seen.get(key, (0, path))
            self.seen[key] = count + 1, min(first, path)


def rarest_first(*all_tallies: Tallies[str]) -> tuple[Tally, ...]:
    found = (Tally(text, *seen) for some in all_tallies for text, seen in some.seen.items())
    return tuple(sorted(found, key=lambda tally: (tally.files, tally.text)))


class Wording:
    """An edit's pattern, with each blank filled in that has only one value."""

    def __init__(self, edit: EditKind) -> None:
        self._edit = edit
        self._words: tuple[tuple[str, str], ...] | None = None

    def add(self, found: Iterable[Phrase]) -> None:
        for phrase in found:
            words = phrase.words or _with_mention(phrase)
            if self._words is not None and len(words) != len(self._words):
                words = ((self._edit.words, self._edit.words),)
            elif self._words is not None:
                pairs = zip(words, self._words, strict=True)
                words = tuple(a if a == b else (a[0], a[0]) for a, b in pairs)
            self._words = words

    def brief(self, phrase: Phrase) -> str:
        """Of a long value, only what fills the blanks that are left."""
        common = self._words or ()
        if len(phrase.value) <= _LONGEST_WHOLE_VALUE or len(phrase.words) != len(common):
            return phrase.value
        pairs = zip(phrase.words, common, strict=True)
        return ", ".join(own[1] for own, word in pairs if own != word) or phrase.value

    @property
    def text(self) -> str:
        holes: dict[str, str] = {}
        text = one_line(
            "".join(
                holes.setdefault(word, f"${len(holes) + 1}") if _HOLE.fullmatch(word) else word
                for _, word in self._words or ()
            )
        )
        return shorten(
            text if len(text) <= _LONGEST_PATTERN else self._edit.words, _LONGEST_PATTERN
        )


def _with_mention(phrase: Phrase) -> tuple[tuple[str, str], ...]:
    kind, value, *_ = phrase
    is_dull = "%" in value or "#" in value or value in kind or len(value) > _LONGEST_MENTIONED_VALUE
    return (kind, kind), ("", "" if is_dull else f" ({value})")


class Values:
    """Of one edit in one group: what fills its blanks, what is around it, how often it occurs."""

    def __init__(self, edit: EditKind) -> None:
        self.wording = Wording(edit)
        self._counts = not edit.debug  # how many names or line records change says nothing
        self._files = 0
        self._phrases: dict[str, Phrase] = {}  # by value
        self._each = [Tallies[str]() for _ in range(3)]
        self._together = [Tallies[frozenset[str]]() for _ in range(3)]

    def add(self, found: Counter[Phrase], path: str) -> None:
        self.wording.add(found)
        self._files += 1
        self._phrases |= {phrase.value: phrase for phrase in found}
        facets = (
            {phrase.value for phrase in found},
            {f"in {phrase.around}" for phrase in found if phrase.around},
            {plural(found.total(), "time")} if self._counts else set(),
        )
        for texts, each, together in zip(facets, self._each, self._together, strict=True):
            each.add(texts, path)
            together.add([frozenset(texts)], path)

    def varying(self) -> tuple[Tally, ...]:
        facets = zip(self._each, self._together, strict=True)
        found = rarest_first(*(each for each, together in facets if len(together.seen) > 1))
        return tuple(tally._replace(text=self._spell(tally.text)) for tally in found)

    def _spell(self, value: str) -> str:
        text = self.wording.brief(self._phrases[value]) if value in self._phrases else value
        return abridge(text, _LONGEST_VALUE) or _NO_VALUE

    def odd_files(self) -> Iterator[str]:
        for together in self._together:
            if max(count for count, _ in together.seen.values()) >= _USUAL * self._files:
                yield from (
                    path for count, path in together.seen.values() if count == 1 < self._files
                )
