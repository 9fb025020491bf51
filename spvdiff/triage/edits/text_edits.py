"""Changed text as edits: the text around modules, and embedded source.

Changed lines that stand together, as those of an error message do, are one edit. It has the words
that differ, with `/` between lines. Numbers, ids and quotes are its values.

    -blur.wgsl:3: error: unknown type 'f17'     kind:  text: type _ -> name _
    +blur.wgsl:3: error: unknown name 'g'       value: text: type 'f17' -> name 'g'
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from spvdiff.align.correspondence import NEW, OLD
from spvdiff.align.sequences import differences
from spvdiff.compare.text import TextDiff
from spvdiff.spirv.instruction import Instruction
from spvdiff.triage.edits.kinds import ARROW, Occurrence, sentence

_Change = tuple[str | None, str | None]  # a line on each side that has it

_VALUES = re.compile(r"\"[^\"]*\"|'[^']*'|%\w+|\b(?:0x)?[a-f]*[0-9][0-9a-f]*\b|[0-9]+")
_SHORTEST_OWN_NAME = 3
_WIDEST_GAP = 3  # unchanged lines within one edit


def text_edits(text: TextDiff, own_name: str) -> Iterator[Occurrence]:
    """The edits in the text around modules. One rewrite on several lines counts once for each."""
    for passage in _passages(text):
        changes = _without_name(passage, own_name)
        by_line = [_edit([change]) for change in changes]
        yield from by_line if len({edit.kind for edit in by_line}) == 1 else [_edit(changes)]


def with_a_lone_module(text: TextDiff, own_name: str) -> Iterator[Occurrence]:
    """The edit for text beside a module that came or went: its heading, or why it is missing."""
    if changes := _without_name(text.changes(), own_name):
        yield Occurrence("text changed with the module", _edit(changes).value, is_quotation=True)


def source_edits(sides: tuple[Instruction, Instruction]) -> Iterator[Occurrence]:
    lines = ("".join(side.literals[-1:]).replace("\r\n", "\n").split("\n") for side in sides)
    values = [ARROW.join(_differing_words(*change)) for change in TextDiff(*lines).changes()]
    return (Occurrence("embedded source changed", v, is_quotation=True) for v in values or [""])


def _passages(text: TextDiff) -> list[list[_Change]]:
    passages: list[list[_Change]] = []
    gap = _WIDEST_GAP + 1
    for old, new, same in text.rows():
        if same:
            gap += 1
            continue
        if gap > _WIDEST_GAP:
            passages.append([])
        gap = 0
        passages[-1].append(
            (None if old is None else text.old[old], None if new is None else text.new[new])
        )
    return passages


def _without_name(changes: Iterable[_Change], own_name: str) -> list[_Change]:
    """Puts `FILE` for each path or word that holds the file's own name."""
    if len(own_name) < _SHORTEST_OWN_NAME:
        return list(changes)
    mention = re.compile(
        rf"(?<![\w./\\-])[\w./\\-]*?(?<![^\W_]){re.escape(own_name)}(?![^\W_])[\w.]*"
    )
    return [
        (old and mention.sub("FILE", old), new and mention.sub("FILE", new)) for old, new in changes
    ]


def _edit(changes: Sequence[_Change]) -> Occurrence:
    """The edit for some changed lines. Each leaves a trace in it, even a blank one."""
    words = [(change, _differing_words(*change)) for change in changes]
    old, new = (
        [said[side] for lines, said in words if lines[side] is not None] for side in (OLD, NEW)
    )
    kinds = ([_VALUES.sub("_", line) for line in side] for side in (old, new))
    edit = sentence(_phrase(*kinds), _phrase(old, new))
    return edit._replace(is_rewrite=bool(old and new), is_quotation=True)


def _phrase(old: Sequence[str], new: Sequence[str]) -> str:
    was, now = " / ".join(old), " / ".join(new)
    if old and new:
        return f"text: {was}{ARROW}{now}"
    return f"text added: {now}" if new else f"text removed: {was}"


def _differing_words(old: str | None, new: str | None) -> tuple[str, str]:
    """The words that only the old line has, and those that only the new one has."""
    before, after = (old or "").split(" "), (new or "").split(" ")
    stretches = differences(before, after)
    was = " ".join(word for left, _ in stretches for n in left for word in before[n].split())
    now = " ".join(word for _, right in stretches for n in right for word in after[n].split())
    if was or now:
        return was or "nothing", now or "nothing"
    if old is not None and new is not None:
        return "(spacing)", "(other spacing)"
    return (
        "nothing" if old is None else "(blank line)",
        "nothing" if new is None else "(blank line)",
    )
