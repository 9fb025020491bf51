"""The edits to the code and the declarations of one pair of modules."""

from collections.abc import Hashable, Iterator, Sequence

from spvdiff.align.correspondence import NEW, OLD
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.rows import Row
from spvdiff.lift.symbols import Symbols
from spvdiff.lift.vocabulary import Vocabulary
from spvdiff.spirv.grammar import Grammar
from spvdiff.triage.edits.code_changes import CodeChanges
from spvdiff.triage.edits.code_edits import CodeEdits
from spvdiff.triage.edits.declaration_edits import DeclarationEdits
from spvdiff.triage.edits.joining import joined
from spvdiff.triage.edits.occurrence import Facet, Occurrence
from spvdiff.triage.edits.pieces import Piece, PieceSpeller
from spvdiff.triage.edits.same_value import SameValues


def edits_in(
    diff: ModuleDiff, rows: Sequence[Row], grammar: Grammar
) -> tuple[list[Occurrence], list[Row]]:
    """The edits that these changed rows make, and those of the rows that no tree can show."""
    symbols = Symbols(diff.space)
    signatures: dict[Hashable, int] = {}
    words = [Vocabulary(module, symbols, grammar, signatures) for module in (diff.old, diff.new)]
    changes = CodeChanges(diff, rows, words)
    speller = PieceSpeller(changes.trees)
    same = SameValues(changes.trees, speller)
    code, declarations = CodeEdits(changes, speller, same), DeclarationEdits(changes, speller, same)
    edits = [*joined(code.pieces, changes, speller), *([piece] for piece in declarations.pieces)]
    spelled = [(speller.occurrence(pieces), pieces) for pieces in edits]
    # A declaration that serves several edits goes with the same one in every file.
    spelled.sort(key=lambda both: both[0].kind)
    found = [_with_declarations(*both, declarations) for both in spelled]
    left_over = code.left_over + declarations.left_over
    return found or [Occurrence("instructions rearranged", "")] * (not left_over), left_over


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
