"""Instructions as tokens that are equal when they look alike, whatever their ids."""

from collections.abc import Mapping, Sequence
from itertools import repeat

from spvdiff.spirv.instruction import Instruction, stable_hash

Tokens = list[int]

_LONG = 50_000


def plain_tokens(instructions: Sequence[Instruction], labels: Mapping[int, int]) -> Tokens:
    """The form, and the label of each operand that has one."""
    label, zeros = labels.get, repeat(0)
    return [hash((i.form.hash, *map(label, i.ids, zeros))) for i in instructions]


def compacted(tokens: Tokens) -> Tokens:
    """Equal tokens as one object each. That matters for a long list that is kept."""
    shared: dict[int, int] = {}
    return list(map(shared.setdefault, tokens, tokens)) if len(tokens) > _LONG else tokens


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
