"""What still differs between two functions under the map, and what that votes for."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from spvdiff.align.blocks import arrange, follow, is_worth_another_order
from spvdiff.align.by_key import pair_unique
from spvdiff.align.correspondence import NEW, OLD
from spvdiff.align.sequences import Run, align_in_levels, common_runs_by, gaps
from spvdiff.match.ballot import Ballot
from spvdiff.match.keys import Tokens, plain_tokens
from spvdiff.match.matching import Matching
from spvdiff.match.side import ModuleSide
from spvdiff.spirv.instruction import Instruction, identity
from spvdiff.spirv.module import Block, Function
from spvdiff.spirv.opcodes import VARIABLES

_MOVED_WEIGHT = 0.3  # a vote from out of order counts only if its block can move with it

Labels = tuple[dict[int, int], dict[int, int]]  # what the globals look like, old and new
InstructionPair = tuple[Instruction, Instruction]


class FunctionSide:
    """One side's function; or several in a row, where code moved between a function and helpers."""

    def __init__(
        self, side: ModuleSide, main: Function, functions: Sequence[Function] = ()
    ) -> None:
        functions = self.functions = functions or [main]
        self.entry = main.blocks[0].label if main.blocks else None
        self.blocks = [block for function in functions for block in side.blocks(function)]
        instructions = [i for f in functions for i in f.in_order(side.blocks(f))]
        self.sequence = _code_in_fixed_order(instructions)
        self.reorderable = [i for i in instructions if i.form.is_reorderable]
        self.phis = [i.result for i in self.reorderable if i.form.name == "OpPhi"]
        self.locals = {i.result for i in instructions}
        self.locals -= {0, *(side.functions.keys() & self.locals)}
        self.debug: dict[Instruction, list[Instruction]] = {}  # by the code that they precede
        if len(self.sequence) + len(self.reorderable) < len(instructions):
            waiting = []
            for instruction in instructions:
                if instruction.form.is_debug:
                    waiting.append(instruction)
                elif waiting:
                    self.debug[instruction], waiting = waiting, []
        # A later function's variables are too far down the listing to be context.
        self.late = {i for f in functions[1:] for i in f.instructions if i.form.name in VARIABLES}
        heads = [i for function in functions for i in function.head]
        self.variables = [i.result for i in heads + self.reorderable if i.result in self.locals]

    def in_order(self, blocks: Sequence[Block]) -> list[Instruction]:
        if blocks == self.blocks:
            return self.sequence
        return _code_in_fixed_order(self.functions[0].in_order(blocks))


def _code_in_fixed_order(instructions: list[Instruction]) -> list[Instruction]:
    return [i for i in instructions if not (i.form.is_reorderable or i.form.is_debug)]


class Residual(NamedTuple):
    """What still differs between two functions."""

    cost: int  # in lines
    lost: list[Instruction]  # old instructions with no equal
    gaps: list[tuple[list[Instruction], list[Instruction]]]
    reorderable: list[InstructionPair]  # paired variables and phis that differ
    sequences: tuple[list[Instruction], list[Instruction]]
    runs: list[Run]  # of equal instructions in those

    def equal(self) -> Iterator[InstructionPair]:
        old, new = self.sequences
        for i, j, length in self.runs:
            yield from zip(old[i : i + length], new[j : j + length], strict=True)


def residual(matching: Matching, old: FunctionSide, new: FunctionSide) -> Residual:
    """What still differs between two functions, in the order of blocks that leaves least."""

    def under(old_blocks: Sequence[Block], new_blocks: Sequence[Block]) -> Residual:
        return _residual(matching, old, new, old.in_order(old_blocks), new.in_order(new_blocks))

    given = old.blocks, new.blocks
    if len(old.functions) > 1:
        arranged = old.blocks, follow(old.blocks, new.blocks, matching.to_old)
    elif len(new.functions) > 1:
        arranged = follow(new.blocks, old.blocks, matching.to_new), new.blocks
    else:
        arranged = arrange(*given, matching.to_new, matching.to_old)
    first = under(*arranged)
    if is_worth_another_order(first.cost, arranged, given):
        return min(first, under(*given), key=lambda option: option.cost)
    return first


def _residual(
    matching: Matching,
    old: FunctionSide,
    new: FunctionSide,
    before: list[Instruction],
    after: list[Instruction],
) -> Residual:
    get = matching.to_old.get

    def old_keys(code: Sequence[Instruction]) -> Tokens:
        return [hash((i.form.hash, i.result, *i.ids)) for i in code]

    def new_keys(code: Sequence[Instruction]) -> Tokens:
        return [hash((i.form.hash, get(i.result), *map(get, i.ids))) for i in code]

    runs = common_runs_by(before, after, (old_keys, new_keys), matching.budget)
    differing = [
        (before[left.start : left.stop], after[right.start : right.stop])
        for left, right in gaps(runs, len(before), len(after))
        if left or right
    ]
    lost = [i for gone, _ in differing for i in gone]
    changed = []
    for instruction in old.reorderable:
        id_ = matching.to_new.get(instruction.result, 0)
        partner = matching.new.definitions[id_] if id_ in new.locals else None
        key = identity(instruction.form, instruction.result, instruction.ids)
        if (
            not partner
            or key != matching.as_old(partner)
            or instruction in old.late
            or partner in new.late
        ):
            lost.append(instruction)
            if partner:
                changed.append((instruction, partner))
    growth = len(after) + len(new.reorderable) - len(before) - len(old.reorderable)
    cost = 2 * (len(lost) + _lost_annotations(matching, old)) + growth
    return Residual(cost, lost, differing, changed, (before, after), runs)


def vote(ballot: Ballot, matching: Matching, rest: Residual, alike: list[InstructionPair]) -> None:
    ballot.count_as_lost(rest.lost)
    for old, new in rest.reorderable:
        ballot.vote(old, new, in_place=False)
    placed: set[Instruction] = set()
    for old, new in alike:
        ballot.vote(old, new)
        if old.form.key == new.form.key:
            placed.update((old, new))
    # What is left may have moved.
    before, after = (
        [i for gap in rest.gaps for i in gap[side] if i not in placed] for side in (OLD, NEW)
    )
    old_tokens, new_tokens = _mapped_tokens(matching, before, after)
    keyed = zip(old_tokens, before, strict=True), zip(new_tokens, after, strict=True)
    for old, new in pair_unique(*keyed):
        ballot.vote(old, new, weight=_MOVED_WEIGHT)


def _lost_annotations(matching: Matching, joined: FunctionSide) -> int:
    """Names and decorations of the old function's own ids that their partners lack."""
    old, new = matching.old.annotations, matching.new.annotations
    count = 0
    for id_ in joined.locals & old.keys():
        codes = {i.form.hash for i in new.get(matching.to_new.get(id_, 0), ())}
        count += sum(i.form.hash not in codes for i in old[id_])
    return count


def look_alikes(
    matching: Matching, old: list[Instruction], new: list[Instruction], labels: Labels
) -> Iterator[InstructionPair]:
    if len(old) == len(new) == 1:
        if old[0].form.name == new[0].form.name or _share_an_operand(matching, old[0], new[0]):
            yield old[0], new[0]
    elif old and new:
        mapped = _mapped_tokens(matching, old, new)
        old_results = [i.result if i.result in matching.to_new else 0 for i in old]
        new_results = [matching.to_old.get(i.result, 0) for i in new]
        plain = plain_tokens(old, labels[OLD]), plain_tokens(new, labels[NEW])
        levels: list[tuple[Sequence[Hashable], Sequence[Hashable]]] = [
            (_joined(mapped[0], old_results), _joined(mapped[1], new_results)),
            mapped,
            plain,
            ([i.form.operation for i in old], [i.form.operation for i in new]),
            ([i.ids for i in old], [matching.as_old(i)[2] for i in new]),
        ]
        for i, j, length in align_in_levels(levels, matching.budget):
            for a, b in zip(range(i, i + length), range(j, j + length), strict=True):
                is_alike = (
                    len(old) == len(new)
                    or plain[OLD][a] == plain[NEW][b]
                    or _same_form_and_type(matching, old[a], new[b])
                )
                if is_alike or _share_an_operand(matching, old[a], new[b]):
                    yield old[a], new[b]


def _mapped_tokens(
    matching: Matching, old: Sequence[Instruction], new: Sequence[Instruction]
) -> tuple[Tokens, Tokens]:
    """Tokens for both sides that are equal where operands are paired, or both unmatched."""
    paired = matching.to_new
    return (
        [hash((i.form.hash, *[id_ if id_ in paired else 0 for id_ in i.ids])) for i in old],
        plain_tokens(new, matching.to_old),
    )


def _joined(first: Tokens, second: Tokens) -> Tokens:
    return list(map(hash, zip(first, second, strict=True)))


def _same_form_and_type(matching: Matching, old: Instruction, new: Instruction) -> bool:
    """Whether two instructions have the same form and paired types.

    Loads do not count: there are too many for that to mean anything.
    """
    form = old.form
    if form.key != new.form.key or not form.has_type or form.category == "Memory":
        return False
    return matching.to_old.get(new.ids[0]) == old.ids[0]


def _share_an_operand(matching: Matching, old: Instruction, new: Instruction) -> bool:
    operands = old.ids[1:] if old.form.has_type else old.ids
    return any(matching.to_old.get(id_) in operands for id_ in new.ids)
