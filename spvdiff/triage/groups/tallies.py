"""What the files that share an edit have in common, and which of them are unlike the rest.

Nothing here depends on the order that the files come in.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import takewhile
from operator import eq

from spvdiff.align.by_key import bucket
from spvdiff.base.text import one_line, plural, shorten
from spvdiff.results.report import Aspect, Tally, Variation
from spvdiff.triage.edits.kinds import (
    ARROW,
    EditKind,
    Facet,
    Occurrence,
    Word,
    WordRole,
    abridge,
    fixed,
    told_apart,
)
from spvdiff.triage.groups.odd import odd_ones

_LONGEST_PATTERN = 140
_LONGEST_VALUE = 140
_LONGEST_WHOLE_VALUE = 100
_LONGEST_MENTIONED_VALUE = 48
# A pattern that would tell a reader nothing without an example.
_ONLY_BLANKS = re.compile(r"(?:[-+>=$#T_;{}(),.0-9 ]|another|const \w+|initial)+(?:\(in .*)?")
_LONGEST_EXAMPLE = 80
_IDEAL_LENGTH = 16  # of an example: neither a lone brace nor a whole paragraph
_NO_VALUE = "(none)"
# How many files must agree for each that is odd. Arms, neighbours and counts vary more by chance.
_MARGINS = {Facet.VALUE: 2, Facet.OPERAND: 2, Facet.DECLARATIONS: 2}
_MARGIN_OF_A_PLACE = 3
_MOST_SUBJECTS = 4
_ASPECTS: dict[Facet, Aspect] = {
    Facet.VALUE: "values",
    Facet.NOTE: "values",
    Facet.PRECISION: "values",
    Facet.DECLARATIONS: "declarations",
    Facet.COUNT: "counts",
}
_WITHOUT = {  # for a file that has nothing to say where others do
    Facet.OPERAND: "in no other operation",
    Facet.ARM: "where it was",
    Facet.EFFECTS: "with no effect of its own",
    Facet.ENCLOSED: "around no other effect",
    Facet.SUBJECT: "on no resource",
    Facet.PASSED_OVER: "on every one of its kind",
    Facet.PRECISION: "with no mediump value",
    Facet.DECLARATIONS: "with no declaration of its own",
}


class Wording:
    """An edit's pattern, with each blank filled in that has only one value."""

    def __init__(self, edit: EditKind) -> None:
        self._edit = edit
        self._words: tuple[Word, ...] | None = None

    def add(self, occurrences: Iterable[Occurrence]) -> None:
        for occurrence in occurrences:
            words = occurrence.words or _with_mention(occurrence)
            if self._words is not None and len(words) != len(self._words):
                words = (fixed(self._edit.words),)
            elif self._words is not None:
                pairs = zip(words, self._words, strict=True)
                words = tuple(a if _reads_alike(a, b) else fixed(a.kind, a.role) for a, b in pairs)
            self._words = words

    def brief(self, occurrence: Occurrence) -> str:
        """An occurrence's value. If that is long, only what fills the open blanks: `0u for #`."""
        common = self._words or ()
        if len(occurrence.value) <= _LONGEST_WHOLE_VALUE or len(occurrence.words) != len(common):
            return occurrence.value
        pairs = zip(occurrence.words, common, strict=True)
        filled = bucket((own.kind, own) for own, word in pairs if not _reads_alike(own, word))
        parts = []
        for blank, words in filled.items():
            listed = ", ".join(word.value for word in words).strip()
            is_blank = words[0].role in (WordRole.HOLE, WordRole.BLANK)
            parts.append(f"{listed} for {blank.strip()}" if is_blank else listed)
        return "; ".join(parts) or occurrence.value

    @property
    def text(self) -> str:
        text = self.filled() if self.is_whole else self._edit.words
        return _shortened(told_apart(text), _LONGEST_PATTERN)

    @property
    def is_whole(self) -> bool:
        """Whether the pattern is short enough to be shown with its blanks filled in."""
        return len(self.filled()) <= _LONGEST_PATTERN

    def filled(self) -> str:
        """The pattern with its blanks filled in, and the holes that are left numbered again."""
        holes: dict[str, str] = {}
        texts = []
        for kind, value, role in self._words or ():
            is_open = role is WordRole.HOLE and value == kind
            texts.append(holes.setdefault(kind, f"${len(holes) + 1}") if is_open else value)
        return one_line("".join(texts))


def _reads_alike(a: Word, b: Word) -> bool:
    return a.kind == b.kind and a.value == b.value


def _shortened(pattern: str, width: int) -> str:
    """Shortens a pattern so that some of each side is left."""
    old, arrow, new = pattern.partition(ARROW)
    old = shorten(old, max(width // 2, width - len(arrow + new)))
    return shorten(old + arrow + new, width)


def _with_mention(occurrence: Occurrence) -> tuple[Word, ...]:
    mention = f" ({occurrence.value})" if _is_worth_a_mention(occurrence) else ""
    if notes := [text for facet, text in occurrence.circumstances if facet is Facet.NOTE]:
        mention = f" ({', '.join(notes)})"
    return fixed(occurrence.kind), Word("", mention)


def _is_worth_a_mention(occurrence: Occurrence) -> bool:
    value = occurrence.value
    is_dull = "%" in value or "#" in value or value in occurrence.kind
    return not is_dull and len(value) <= _LONGEST_MENTIONED_VALUE


_Files = defaultdict[frozenset[str], list[str]]  # the paths of the files that have just these texts


class EditValues:
    """Counts one edit's values, places and occurrences among some files."""

    def __init__(self, edit: EditKind) -> None:
        self.wording = Wording(edit)
        self._counts = not edit.debug  # how many names or line records change says nothing
        self._files = 0
        self._occurrences: dict[str, Occurrence] = {}  # by value
        self._facets: dict[Facet, _Files] = {facet: defaultdict(list) for facet in Facet}

    def add(self, occurrences: Counter[Occurrence], path: str) -> None:
        self.wording.add(occurrences)
        self._files += 1
        self._occurrences |= {occurrence.value: occurrence for occurrence in occurrences}
        own: dict[Facet, set[str]] = {facet: set() for facet in Facet}
        for occurrence in occurrences:
            own[Facet.VALUE].add(occurrence.value)
            for facet, text in occurrence.circumstances:
                own[facet].add(text)
        if self._counts:
            own[Facet.COUNT].add(plural(occurrences.total(), "time"))
        for facet, texts in own.items():
            self._facets[facet][frozenset(texts or [_WITHOUT.get(facet, "")])].append(path)

    @property
    def _first(self) -> Occurrence:
        return next(iter(self._occurrences.values()))

    @property
    def is_rewrite(self) -> bool:
        """Whether the edit has two sides, which says more than a statement that came or went."""
        return self._first.is_rewrite

    @property
    def is_quotation(self) -> bool:
        return self._first.is_quotation

    def values_vary(self, group_size: int) -> bool:
        """Whether a group's files differ in what fills the blanks, or some lack the edit."""
        return len(self._facets[Facet.VALUE]) > 1 or self._files < group_size

    def variations(self, group_size: int) -> Iterator[Variation]:
        """All that is not the same in all of a group's files."""
        varying = bucket(
            (_ASPECTS.get(facet, "places"), tally)
            for facet, files in self._facets.items()
            if len(files) > 1 or (facet is Facet.VALUE and self.values_vary(group_size))
            for tally in _tallies(files)
        )
        for aspect, tallies in varying.items():
            ordered = sorted(tallies, key=lambda tally: (tally.files, tally.text))
            values = tuple(tally._replace(text=self._spell(tally.text)) for tally in ordered)
            yield Variation(edit=self.wording.text, aspect=aspect, values=values)

    def aside(self) -> str:
        """What to add to a pattern that tells little: what it qualifies, or its commonest value."""
        pattern, roles = self.wording.text, [word.role for word in self._first.words]
        if roles[:1] == [WordRole.QUALIFIER_SIGN]:
            subjects = [text.removeprefix("on ") for text in self._commonest(Facet.SUBJECT)]
            if len(subjects) > _MOST_SUBJECTS:
                subjects[_MOST_SUBJECTS:] = ["..."]
            return "on " + ", ".join(subjects)
        is_code = WordRole.ARROW in roles or roles[:1] == [WordRole.SIGN]
        if self.is_in_pattern() or (is_code and not _ONLY_BLANKS.fullmatch(pattern)):
            return ""
        best = next((text for text in self._commonest(Facet.VALUE) if text not in pattern), "")
        best = one_line(told_apart(best)).removeprefix(pattern).lstrip(": ")
        return best and f"such as {shorten(best, _LONGEST_EXAMPLE)}"

    def _commonest(self, facet: Facet) -> list[str]:
        tallies = sorted(
            _tallies(self._facets[facet]),
            key=lambda t: (-t.files, abs(len(t.text) - _IDEAL_LENGTH), t.text),
        )
        return [tally.text for tally in tallies]

    def is_in_pattern(self) -> bool:
        """Whether there is just one value, and the pattern spells it out."""
        first, *others = self._occurrences.values()
        is_spelled = bool(first.words) or first.value in first.kind or _is_worth_a_mention(first)
        return not others and is_spelled and self.wording.is_whole

    def is_abridged(self) -> bool:
        """Whether a value is too long to be listed in full."""
        briefs = map(self.wording.brief, self._occurrences.values())
        return any(len(one_line(brief)) > _LONGEST_VALUE for brief in briefs)

    def odd_files(self) -> Iterator[tuple[str, list[str]]]:
        """The path of each odd file, with what sets it apart. A file may come more than once."""
        for facet, files in self._facets.items():
            if facet is Facet.NOTE or len(files) == 1:
                continue
            margin = _MARGINS.get(facet, _MARGIN_OF_A_PLACE)
            sizes = {texts: len(paths) for texts, paths in files.items()}
            for texts, unusual in odd_ones(sizes, margin).items():
                why = self._why_odd(facet, sorted(unusual))
                yield from ((path, why) for path in files[texts])

    def _why_odd(self, facet: Facet, unusual: list[str]) -> list[str]:
        """Spells what sets a file apart, and names the edit unless that is a whole instance."""
        spelled = [*map(self._spell, unusual)]
        occurrences = [self._occurrences[text] for text in unusual] if facet is Facet.VALUE else []
        if occurrences and all(o.words and self.wording.brief(o) == o.value for o in occurrences):
            return spelled
        return [f"{'; '.join(spelled)} (edit: {self.wording.text.removesuffix(';')})"]

    def _spell(self, value: str) -> str:
        text = self.wording.brief(self._occurrences[value]) if value in self._occurrences else value
        if len(text) > _LONGEST_VALUE and text == value and value in self._occurrences:
            text = self._from_first_difference(text)
        return abridge(told_apart(text), _LONGEST_VALUE) or _NO_VALUE

    @cached_property
    def _shared_start(self) -> int:
        """How many characters all values start with. It is asked only once all files are added."""
        return sum(takewhile(bool, map(eq, min(self._occurrences), max(self._occurrences))))

    def _from_first_difference(self, value: str) -> str:
        """Leaves out most of a long start that all values share."""
        start = value.rfind(" ", 0, max(self._shared_start - _IDEAL_LENGTH, 0))
        is_worth_it = start > _LONGEST_VALUE // 2 and len(self._occurrences) > 1
        return f"...{value[start:]}" if is_worth_it else value


def _tallies(facet: _Files) -> Iterator[Tally]:
    having = defaultdict[str, list[str]](list)
    for texts, paths in facet.items():
        for text in texts:
            having[text] += paths
    return (Tally(text, len(paths), min(paths)) for text, paths in having.items())
