"""Which pieces are one edit: those at one place in a function that need each other.

A check that is added around a load brings a variable for the result, a store to it, and another
operand for the load's user. These share new ids. Statements in a row belong together if they are
about the same variable or value.
"""

from collections.abc import Container, Hashable, Iterator, Sequence

from spvdiff.align.by_key import bucket
from spvdiff.align.correspondence import NEW, OLD
from spvdiff.base.graphs import preorder
from spvdiff.spirv.instruction import VARIABLES
from spvdiff.triage.edits.code_changes import CodeChanges
from spvdiff.triage.edits.pieces import Piece, PieceSpeller

_MOST_PIECES = 6  # more would make an edit that no other file has
_WIDEST_PLACE = 12  # unchanged instructions


def joined(
    pieces: Sequence[Piece], changes: CodeChanges, speller: PieceSpeller
) -> Iterator[Sequence[Piece]]:
    if len(pieces) < 2 or not any(changes.own):
        yield from ([piece] for piece in pieces)
        return
    own = [{i.result for i in side if i.form.name != "OpFunction"} - {0} for side in changes.own]
    for side, row in ((side, row) for row in changes.other_rows for side in (OLD, NEW)):
        if len(row.sides) == 1 and (i := (row.old, row.new)[side]) and i.form.name in VARIABLES:
            own[side].add(i.result)
    anchors = [(piece.instructions[NEW] or piece.instructions[OLD])[-1] for piece in pieces]
    ranks = [changes.rows_kept_before.get(anchor, -1) for anchor in anchors]
    ties = [set(_ties(piece, rank, own)) for piece, rank in zip(pieces, ranks, strict=True)]
    tied = bucket((tie, n) for n, found in enumerate(ties) for tie in found)
    done: set[int] = set()
    for start in range(len(pieces)):
        if start in done:
            continue
        group = preorder([start], lambda n: [k for tie in ties[n] for k in tied.pop(tie, ())])
        done.update(group)
        is_one_place = max(ranks[n] for n in group) - min(ranks[n] for n in group) <= _WIDEST_PLACE
        if 1 < len(group) <= _MOST_PIECES and is_one_place:
            group.sort(key=lambda n: changes.row_numbers[anchors[n]])
            kinds = [
                speller.occurrence([pieces[n]]).kind for n in group if not pieces[n].is_statement
            ]
            if len(set(kinds)) == len(kinds):  # and not one rewrite at several places
                yield [pieces[n] for n in group]
                continue
        yield from ([pieces[n]] for n in sorted(group))


def _ties(piece: Piece, rank: int, own: Sequence[Container[int]]) -> Iterator[Hashable]:
    for side, instructions in enumerate(piece.instructions):
        ids = (id_ for i in instructions for id_ in (i.result, *i.ids))
        yield from ((side, piece.function, id_) for id_ in ids if id_ in own[side])
        for tree in piece.nodes(side) if piece.is_statement else ():
            yield from (("name", piece.function, rank, symbol) for symbol in tree.symbols())
