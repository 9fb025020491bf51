"""Instructions as tokens that are equal when they look alike, whatever their ids."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat

from spvdiff.align.sequences import Budget, Run, common_runs, gaps
from spvdiff.spirv.instruction import Instruction, stable_hash

Tokens = list[int]


def plain_tokens(instructions: Sequence[Instruction], labels: Mapping[int, int]) -> Tokens:
    """The form, and the label of each operand that has one."""
    label, zeros = labels.get, repeat(0)
    return [hash((i.form.hash, *map(label, i.ids, zeros))) for i in instructions]


def opcode_tokens(instructions: Sequence[Instruction]) -> Tokens:
    return [stable_hash(i.form.operation) for i in instructions]


def deeper_tokens(instructions: Sequence[Instruction], tokens: Tokens) -> Tokens:
    """Each token together with those of the instructions that compute its operands."""
    defined = dict(zip([i.result for i in instructions], tokens, strict=True)).get
    zeros = repeat(0)
    return [
        hash((token, *map(defined, i.ids, zeros)))
        for i, token in zip(instructions, tokens, strict=True)
    ]


def align(levels: Sequence[tuple[Tokens, Tokens]], budget: Budget) -> Iterator[Run]:
    """Align by the first level's tokens, then what is left between by the next level's."""
    open_gaps = [(range(len(levels[0][0])), range(len(levels[0][1])))]
    for old, new in levels:
        remaining = []
        for left, right in open_gaps:
            runs = common_runs(
                old[left.start : left.stop], new[right.start : right.stop], budget=budget
            )
            yield from (Run(left.start + i, right.start + j, length) for i, j, length in runs)
            remaining += [
                (left[a.start : a.stop], right[b.start : b.stop])
                for a, b in gaps(runs, len(left), len(right))
                if a and b
            ]
        open_gaps = remaining
