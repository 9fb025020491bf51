"""The edits to the code and the declarations of one pair of modules."""

from collections.abc import Container, Hashable, Iterator, Sequence

from spvdiff.align.by_key import bucket
from spvdiff.align.correspondence import NEW, OLD
from spvdiff.base.graphs import preorder
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.rows import Row
from spvdiff.lift.leaves import leaves_of_both
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.opcodes import VARIABLES
from spvdiff.triage.edits.code_changes import CodeChanges
from spvdiff.triage.edits.code_edits import CodeEdits
from spvdiff.triage.edits.declaration_edits import DeclarationEdits
from spvdiff.triage.edits.kinds import Facet, Occurrence
from spvdiff.triage.edits.pieces import Piece, PieceSpeller
from spvdiff.triage.edits.same_value import SameValues

_MOST_PIECES = 6  # more would make an edit that no other file has
_WIDEST_PLACE = 12  # unchanged instructions


def edits_in(
    diff: ModuleDiff, rows: Sequence[Row], grammar: Grammar
) -> tuple[list[Occurrence], list[Row]]:
    """The edits that these changed rows make, and those of the rows that no tree can show."""
    leaves = leaves_of_both(diff.space, grammar)
    changes = CodeChanges(diff, rows, leaves)
    speller = PieceSpeller(changes.trees)
    same = SameValues(changes.trees, speller)
    code, declarations = CodeEdits(changes, speller, same), DeclarationEdits(changes, speller, same)
    edits = [*_joined(code.pieces, changes, speller), *([piece] for piece in declarations.pieces)]
    spelled = [(speller.occurrence(pieces), pieces) for pieces in edits]
    # A declaration that serves several edits goes with the same one in every file.
    spelled.sort(key=lambda both: both[0].kind)
    occurrences = [_with_declarations(*both, declarations) for both in spelled]
    left_over = code.left_over + declarations.left_over
    if not occurrences and not left_over:
        occurrences = [Occurrence("instructions rearranged", "")]
    return occurrences, left_over


def _with_declarations(
    occurrence: Occurrence, pieces: Sequence[Piece], declarations: DeclarationEdits
) -> Occurrence:
    def texts() -> Iterator[str]:
        for side, word in ((OLD, "without"), (NEW, "with")):
            instructions = (i for piece in pieces for i in piece.instructions[side])
            yield from (f"{word} {text}" for text in declarations.served(side, instructions))

    served = tuple((Facet.DECLARATIONS, text) for text in texts())
    circumstances = occurrence.circumstances + served
    return occurrence._replace(circumstances=circumstances, is_in_code=bool(pieces[0].function))


def _joined(
    pieces: Sequence[Piece], changes: CodeChanges, speller: PieceSpeller
) -> Iterator[Sequence[Piece]]:
    """Joins the pieces that are one edit: those at one place in a function that need each other.

    A check that is added around a load brings a variable for the result, a store to it, and another
    operand for the load's user. These share new ids. Statements in a row belong together if they
    are about the same variable or value.
    """
    if len(pieces) < 2 or not any(changes.own):
        yield from ([piece] for piece in pieces)
        return
    own = [{i.result for i in side if i.form.name != "OpFunction"} - {0} for side in changes.own]
    for row in changes.other_rows:
        if len(row.sides) == 1 and row.sides[0].form.name in VARIABLES:
            own[OLD if row.old else NEW].add(row.sides[0].result)
    anchors = [(piece.instructions[NEW] or piece.instructions[OLD])[-1] for piece in pieces]
    ranks = [changes.rows_kept_before.get(anchor, -1) for anchor in anchors]
    ties = [set(_ties(piece, rank, own)) for piece, rank in zip(pieces, ranks, strict=True)]
    tied = bucket((tie, n) for n in range(len(pieces)) for tie in ties[n])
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
        if piece.is_statement:
            for tree in piece.nodes(side):
                yield from (("name", piece.function, rank, symbol) for symbol in tree.symbols())
