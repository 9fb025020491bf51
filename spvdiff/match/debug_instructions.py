"""Debug instructions inside functions. They follow the code, and have no say in how it is aligned.

Otherwise, in repeated code, a line number that now belongs to the next statement would pull every
statement one place along, and a new comment would look like a change of code.
"""

from collections.abc import Iterator

from spvdiff.align.sequences import align_in_levels
from spvdiff.match.matching import Matching
from spvdiff.match.residual import FunctionSide, InstructionPair, Residual
from spvdiff.match.tokens import opcode_tokens, plain_tokens


def debug_pairs(
    matching: Matching, old: FunctionSide, new: FunctionSide, found: Residual
) -> Iterator[InstructionPair]:
    """Pair the debug instructions that stand before the same code."""
    if not old.debug or not new.debug:
        return
    partners = dict(found.equal())
    for gone, come in found.gaps:
        if gone and come and gone[0].form.name == come[0].form.name:
            partners[gone[0]] = come[0]
    for code, before in old.debug.items():
        paired = matching.new.definitions.get(matching.to_new.get(code.result, 0))
        partner = paired or partners.get(code)
        if partner and (after := new.debug.get(partner)):
            if len(before) == len(after) == 1 and before[0].form.key == after[0].form.key:
                yield before[0], after[0]
                continue
            exact = (
                [hash((i.form.hash, *i.ids)) for i in before],
                plain_tokens(after, matching.to_old),
            )
            levels = [exact, (opcode_tokens(before), opcode_tokens(after))]
            for i, j, length in align_in_levels(levels, matching.budget):
                yield from zip(before[i : i + length], after[j : j + length], strict=True)
