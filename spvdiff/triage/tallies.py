"""What the files that share an edit have in common, and which of them are unlike the rest.

Nothing here depends on the order that the files come in.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from spvdiff.base.text import one_line, plural, shorten
from spvdiff.results.report import Tally
from spvdiff.triage.edits import EditKind
from spvdiff.triage.odd import largest_odd_size
from spvdiff.triage.operands import abridge
from spvdiff.triage.phrases import Phrase

_LONGEST_PATTERN = 140
_LONGEST_VALUE = 140
_LONGEST_WHOLE_VALUE = 60
_LONGEST_MENTIONED_VALUE = 48
_HOLE = re.compile(r"\$[0-9]+")
_NO_VALUE = "(none)"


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
        return self._filled() if self.is_whole else shorten(self._edit.words, _LONGEST_PATTERN)

    @property
    def is_whole(self) -> bool:
        """False if the pattern is too long with its blanks filled in, so that they stay blank."""
        return len(self._filled()) <= _LONGEST_PATTERN

    def _filled(self) -> str:
        holes: dict[str, str] = {}
        return one_line(
            "".join(
                holes.setdefault(word, f"${len(holes) + 1}") if _HOLE.fullmatch(word) else word
                for _, word in self._words or ()
            )
        )


def _with_mention(phrase: Phrase) -> tuple[tuple[str, str], ...]:
    mention = f" ({phrase.value})" if _is_worth_a_mention(phrase) else ""
    mention = f" ({phrase.note})" if phrase.note else mention
    return (phrase.kind, phrase.kind), ("", mention)


def _is_worth_a_mention(phrase: Phrase) -> bool:
    value = phrase.value
    is_dull = "%" in value or "#" in value or value in phrase.kind
    return not is_dull and len(value) <= _LONGEST_MENTIONED_VALUE


_Facet = defaultdict[frozenset[str], list[str]]  # the paths of the files that have just these texts


class EditValues:
    """Of one edit in some files: what fills its blanks, what is around it, how often it occurs."""

    def __init__(self, edit: EditKind) -> None:
        self.wording = Wording(edit)
        self._counts = not edit.debug  # how many names or line records change says nothing
        self._files = 0
        self._phrases: dict[str, Phrase] = {}  # by value
        self._facets: list[_Facet] = [defaultdict(list) for _ in range(4)]

    def add(self, found: Counter[Phrase], path: str) -> None:
        self.wording.add(found)
        self._files += 1
        self._phrases |= {phrase.value: phrase for phrase in found}
        own = (
            {phrase.value for phrase in found},
            {f"in {phrase.around}" for phrase in found if phrase.around},
            {plural(found.total(), "time")} if self._counts else set(),
            {phrase.note for phrase in found if phrase.note},
        )
        for texts, facet in zip(own, self._facets, strict=True):
            facet[frozenset(texts)].append(path)

    def values_vary(self, group_size: int) -> bool:
        """Whether a group's files differ in what fills the blanks, or some lack the edit."""
        return len(self._facets[0]) > 1 or self._files < group_size

    def varying(self, group_size: int) -> tuple[Tally, ...]:
        """All that is not the same in all of a group's files, the rarest first."""
        values, *others = self._facets
        listed = [values] * self.values_vary(group_size) + [f for f in others if len(f) > 1]
        found = sorted((t for f in listed for t in _tallies(f)), key=lambda t: (t.files, t.text))
        return tuple(tally._replace(text=self._spell(tally.text)) for tally in found)

    def is_in_pattern(self) -> bool:
        """Whether there is just one value, and the pattern spells it out."""
        first, *others = self._phrases.values()
        is_spelled = bool(first.words) or first.value in first.kind or _is_worth_a_mention(first)
        return not others and is_spelled and self.wording.is_whole

    def is_abridged(self) -> bool:
        """Whether a value is too long to be listed in full."""
        briefs = map(self.wording.brief, self._phrases.values())
        return any(len(one_line(brief)) > _LONGEST_VALUE for brief in briefs)

    def odd_files(self) -> Iterator[tuple[str, list[str]]]:
        """The path of each odd file, with what sets it apart. A file may come more than once."""
        for facet in self._facets[:-1]:
            largest = largest_odd_size([len(paths) for paths in facet.values()])
            usual = {
                text for texts, paths in facet.items() if len(paths) > largest for text in texts
            }
            for texts, paths in facet.items():
                if len(paths) <= largest:
                    unusual = [*map(self._spell, texts - usual or texts)]
                    yield from ((path, unusual) for path in paths)

    def _spell(self, value: str) -> str:
        text = self.wording.brief(self._phrases[value]) if value in self._phrases else value
        return abridge(text, _LONGEST_VALUE) or _NO_VALUE


def _tallies(facet: _Facet) -> Iterator[Tally]:
    having = defaultdict[str, list[str]](list)
    for texts, paths in facet.items():
        for text in texts:
            having[text] += paths
    return (Tally(text, len(paths), min(paths)) for text, paths in having.items())
