"""Plain text as lines (a header, embedded source, the text around modules), and highlights.

A highlight is a slice of a changed line that differs from the line it is paired with.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import accumulate, groupby

from spvdiff.align.sequences import differences
from spvdiff.base.text import in_module, one_line
from spvdiff.compare.documents import PartDiff
from spvdiff.compare.module_diff import both_state_differently
from spvdiff.compare.rows import OPCODE, RESULT
from spvdiff.compare.text import TextDiff
from spvdiff.results.diff import Hunk, Line, LineKind, Mark, StatementHunk, StatementLine
from spvdiff.spirv.module import Header
from spvdiff.spirv.spelling import header_lines


def text_diff_lines(diff: TextDiff, kind: LineKind, old_before: int, new_before: int) -> list[Line]:
    """Every line of both sides, numbered on from the lines before."""

    def line(mark: Mark, i: int | None, j: int | None) -> Line:
        text = diff.new[j] if j is not None else diff.old[i or 0]
        return Line(
            mark=mark,
            kind=kind,
            text=one_line(text.removesuffix("\r")),
            old_number=None if i is None else old_before + i + 1,
            new_number=None if j is None else new_before + j + 1,
        )

    lines: list[Line] = []
    for i, j, same in diff.rows():
        if same or i is None or j is None:
            lines.append(line(" " if same else "-" if j is None else "+", i, j))
        else:
            old, new = line("-", i, None), line("+", None, j)
            old.paired = new.paired = True
            old.highlights, new.highlights = text_slices(old.text, new.text)
            lines += (old, new)
    return lines


Slices = tuple[tuple[int, int], ...]

_LONGEST_TEXT = 200_000  # characters in a pair of lines; longer ones get no highlights


def header_diff(part: PartDiff) -> TextDiff:
    """Compares two modules' headers.

    The bound and the generator are no change, nor is a version that one side leaves out.
    """
    old, new = part.modules.old.header, part.modules.new.header
    show_schema = both_state_differently(old.schema, new.schema)

    def lines(header: Header, index: int | None) -> list[str]:
        version = header.version or old.version or new.version
        shown = Header(version, schema=header.schema if show_schema else None)
        return [] if index is None else header_lines(shown)

    return TextDiff(lines(old, part.old_index), lines(new, part.new_index))


def text_hunks(hunks: Iterable[Hunk]) -> Iterator[StatementHunk]:
    """Turns hunks of a header, embedded source or other text into statement hunks."""
    for hunk in hunks:
        for kind, group in groupby(hunk.lines, lambda line: line.kind):
            lines = () if kind == "instruction" else tuple(map(as_statement_line, group))
            if any(line.mark != " " for line in lines):
                title = "embedded source" if kind == "source" else kind
                yield StatementHunk(
                    heading=in_module(hunk.module, title),
                    title=title,
                    module=hunk.module,
                    function=None,
                    lines=lines,
                )


def as_statement_line(line: Line) -> StatementLine:
    return StatementLine(**{field.name: getattr(line, field.name) for field in fields(line)})


def field_slices(words: Sequence[str], has_result: bool, fields: Iterable[range]) -> Slices:
    """The slices of an instruction's text that hold these fields."""

    def word(field: int) -> int:
        if not has_result:
            return field - OPCODE
        return field + 1 if field > RESULT else field  # the `=` is a word too

    return _slices(words, [range(max(word(f[0]), 0), word(f[-1]) + 1) for f in fields if f])


def text_slices(old: str, new: str) -> tuple[Slices, Slices]:
    """The slices of each of two lines that hold the words which the other lacks."""
    if len(old) + len(new) > _LONGEST_TEXT:
        return (), ()
    before, after = old.split(" "), new.split(" ")
    stretches = differences(before, after)
    return _slices(before, [a for a, _ in stretches]), _slices(after, [b for _, b in stretches])


def _slices(words: Sequence[str], stretches: Sequence[range]) -> Slices:
    ends = [0, *accumulate(map(len, words))]  # without the spaces
    return tuple([(ends[s.start] + s.start, ends[s.stop] + s.stop - 1) for s in stretches if s])
