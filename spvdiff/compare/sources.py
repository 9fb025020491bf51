"""Embedded source that runs over several instructions, compared as the one text that it is.

One new line moves every later cut, so each piece differs from its old self at both ends.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spvdiff.align.by_key import pair_unique
from spvdiff.compare.rows import Row
from spvdiff.spirv import strings
from spvdiff.spirv.debug import embedded_sources, joined_text
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.spirv.module import Module


class JoinedSource(NamedTuple):
    first: Row  # the first piece that differs
    joined: tuple[Instruction, Instruction]  # that piece of each side, with all the text after it
    rest: list[Row]


def joined_sources(old: Module, new: Module, changed: Sequence[Row]) -> Iterator[JoinedSource]:
    keyed = ([(source.file, source) for source in embedded_sources(side)] for side in (old, new))
    for before, after in pair_unique(*keyed):
        if len(before.pieces) + len(after.pieces) <= 2:
            continue
        own = {*before.pieces, *before.links, *after.pieces, *after.links}
        rows = [row for row in changed if not own.isdisjoint(row.sides)]
        pieces = zip(before.pieces, after.pieces, strict=False)
        at = next((n for n, (a, b) in enumerate(pieces) if a.form.key != b.form.key), None)
        if at is None or not all(own.issuperset(row.sides) for row in rows):
            continue
        first = Row(before.pieces[at], after.pieces[at])
        joined = _joined(before.pieces[at:]), _joined(after.pieces[at:])
        if first in rows and joined[0].form.key != joined[1].form.key:
            yield JoinedSource(first, joined, [row for row in rows if row != first])


def _joined(pieces: Sequence[Instruction]) -> Instruction:
    text = joined_text(pieces)
    return pieces[0].with_operands(
        [*pieces[0].typed_operands[:-1], Literal(strings.quote(text), text)]
    )
