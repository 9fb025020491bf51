"""The edits that branches and labels make, where they are in no sketch of a construct."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from enum import StrEnum

from spvdiff.align.by_key import bucket
from spvdiff.align.correspondence import NEW, OLD
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.opcodes import MERGES
from spvdiff.triage.edits.code_changes import CodeChanges, labels_of
from spvdiff.triage.edits.kinds import ARROW, Word, fixed
from spvdiff.triage.edits.pieces import Piece
from spvdiff.triage.edits.places import Places

_NEAR = 12  # unchanged instructions


class PlainFlow(StrEnum):
    """What a label, branch or return that is in no sketch stands for."""

    RETURN = "return;"
    BREAK = "break;"
    CONTINUE = "continue;"
    GOTO = "goto;"
    UNREACHABLE = "unreachable code"
    EMPTY_BLOCK = "empty block"
    BOUNDARY = "block boundary"


class FlowEdits:
    def __init__(self, changes: CodeChanges, places: Sequence[Places]) -> None:
        self._changes = changes
        self._trees = changes.trees
        self._own = [set(side) for side in changes.own]
        self._places = places

    def targets(self, function: int, old: Instruction, new: Instruction) -> Iterator[Piece]:
        """The pieces for a branch with other targets.

        There are none if blocks were only split, merged or added.
        """
        labels = labels_of(old), labels_of(new)
        if labels[OLD] == labels[NEW]:
            return
        reached = [
            [self._destinations(side, i, label) for label in labels[side]]
            for side, i in enumerate((old, new))
        ]
        definitions = [trees.module.definitions for trees in self._trees]
        is_kept = all(
            was == now
            or a == b
            or ((a <= b or b <= a) and (was not in definitions[NEW] or now not in definitions[OLD]))
            for was, now, a, b in zip(*labels, *reached, strict=True)
        )
        is_swapped = labels[OLD] == labels[NEW][::-1] or (
            not is_kept and reached[OLD] == reached[NEW][::-1]
        )
        if is_kept and not is_swapped:
            return
        if is_swapped and new.form.name == "OpBranchConditional":
            words = [fixed("the arms of an if are swapped")]
        else:
            what = "a construct ends" if new.form.name in MERGES else "a branch leads"
            pairs = [(a, b) for a, b in zip(*labels, strict=True) if a != b]
            roles = (f"{self._role(OLD, old, a)}{ARROW}{self._role(NEW, new, b)}" for a, b in pairs)
            words = [fixed(f"{what} elsewhere"), Word("", f": {'; '.join(dict.fromkeys(roles))}")]
        places = list(self._places[NEW].of_statement(new))
        yield Piece(function, words=words, circumstances=places, instructions=([old], [new]))

    def _destinations(self, side: int, branch: Instruction, label: int) -> set[int]:
        numbers, partners = self._changes.row_numbers, self._changes.partners

        def row_of(instruction: Instruction) -> int | None:
            number = numbers[instruction]
            is_paired = numbers[partners.get(instruction, instruction)] == number
            return number if is_paired and instruction not in self._own[side] else None

        function = self._trees[side].positions[branch].function
        return self._places[side].outline(function).destinations(label, row_of)

    def _role(self, side: int, branch: Instruction, label: int) -> str:
        outline = self._places[side].outline(self._trees[side].positions[branch].function)
        return outline.jumps.get(label) or f"a block {outline.arms.get(label, 'that is missing')}"

    def opens_construct(self, side: int, instruction: Instruction) -> bool:
        if not labels_of(instruction):
            return False
        function, label, _, _ = self._trees[side].positions[instruction]
        cfg = self._places[side].outline(function).cfg
        branch = cfg.branches.get(label)
        if instruction is cfg.merges.get(label):
            is_test = branch in self._own[side] and branch and branch.form.name != "OpBranch"
            return cfg.is_loop_header(label) or bool(is_test)
        return instruction is branch

    def _ends_alike(self, side: int, label: int, branch: Instruction) -> bool:
        """Whether a block has the same branch on the other side, which the rows gave to another."""
        other = self._trees[1 - side]
        block = other.module.definitions.get(label)
        position = other.positions.get(block) if block else None
        if not position:
            return False
        last = self._places[1 - side].outline(position.function).cfg.branches.get(label)
        return last is not None and (last.form.name, last.ids) == (branch.form.name, branch.ids)

    def plain(self, side: int, instruction: Instruction) -> PlainFlow | None:
        """Describes a label, branch or return in no sketch; None if another edit covers it."""
        function, label, code, _ = self._trees[side].positions[instruction]
        own, name = self._own[side], instruction.form.name
        if name == "OpFunctionEnd":
            return None
        if name == "OpReturn":  # rows may pair the end of one function with that of another
            is_last = function.blocks and code is function.blocks[-1].instructions
            return None if is_last and own.issuperset(function.end) else PlainFlow.RETURN
        outline = self._places[side].outline(function)
        cfg = outline.cfg
        if name == "OpBranch":
            target = instruction.ids[0]
            if target in outline.jumps:
                return PlainFlow(f"{outline.jumps[target]};")
            is_new_edge = own.isdisjoint((cfg.labels.get(label), cfg.labels.get(target)))
            is_goto = is_new_edge and not self._ends_alike(side, label, instruction)
            return PlainFlow.GOTO if is_goto else None
        sources = cfg.predecessors.get(label)
        if not function.blocks or label == function.blocks[0].label:
            return None
        if not sources:
            return PlainFlow.UNREACHABLE
        if [i.form.name for i in cfg.code[label]] == ["OpBranch"] and label not in cfg.phis:
            return PlainFlow.EMPTY_BLOCK
        is_straight = len(sources) == 1 and len(cfg.exits[min(sources)].successors) == 1
        return PlainFlow.BOUNDARY if is_straight else None


def without_idle_blocks(pieces: Sequence[Piece], changes: CodeChanges) -> list[Piece]:
    """Leaves out the empty blocks and block boundaries that came or went beside another edit.

    They compute nothing, and a branch that leads elsewhere through one is an edit of its own.
    """
    if not any(piece.is_idle_block for piece in pieces):
        return list(pieces)

    def places(piece: Piece) -> list[int]:
        ranks = changes.rows_kept_before
        return [ranks[i] for side in piece.instructions for i in side if i in ranks]

    others = (piece for piece in pieces if not piece.is_idle_block)
    edited = bucket(sorted((piece.function, at) for piece in others for at in places(piece)))

    def is_beside_an_edit(piece: Piece) -> bool:
        near = edited.get(piece.function, [])
        return any(
            bisect_left(near, at - _NEAR) < bisect_left(near, at + _NEAR + 1)
            for at in places(piece)
        )

    return [piece for piece in pieces if not (piece.is_idle_block and is_beside_an_edit(piece))]
