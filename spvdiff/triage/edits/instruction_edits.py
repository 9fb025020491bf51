"""The edits of rows that no tree shows, such as misplaced instructions and unknown opcodes.

A changed instruction is a pattern of its assembly, with the same holes and blanks as a tree's.

    -%9 = OpLoad %2 %7              kind:  OpLoad T $1 -> OpVariable T Function
    +%9 = OpVariable %3 Function    value: OpLoad uint $1 -> OpVariable Private uint* Function
"""

from collections.abc import Iterator, Set
from functools import cached_property

from spvdiff.align.sequences import common_runs, index_pairs
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.rows import Row, in_old_order
from spvdiff.spirv.glsl import Speller
from spvdiff.spirv.indexing import member_steps
from spvdiff.spirv.instruction import Instruction, Literal, Operand
from spvdiff.spirv.module import Module
from spvdiff.spirv.sections import is_type, matters_only_where_used
from spvdiff.triage.edits.kinds import (
    ARROW_WORD,
    Occurrence,
    Word,
    WordRole,
    fixed,
    from_words,
    with_digest,
)

_STRINGS_ARE_KEYWORDS = ("OpExtension", "OpExtInstImport")
_LONGEST_DECLARATION = 72
_SET, _NAME = 1, 2  # among an extended instruction's operands, after its type
_ID = fixed("%", WordRole.HOLE)


class InstructionEdits:
    def __init__(self, diff: ModuleDiff) -> None:
        self._diff = diff
        self._old, self._new = _OperandWords(diff.old), _OperandWords(diff.new)

    def in_row(self, row: Row) -> Iterator[Occurrence]:
        diff, (old, new, _) = self._diff, row
        if old and new and diff.moved.isdisjoint(row.sides):
            yield self._rewrite(old, in_old_order(old, new))
            if diff.space.members and self._members(diff.old, old) != self._members(diff.new, new):
                yield Occurrence(f"{new.form.name} selects another member", "")
            return
        if old:
            yield _whole("moved" if old in diff.moved else "removed", old, self._old)
        if new:
            yield _whole("moved" if new in diff.moved else "added", new, self._new)

    def _rewrite(self, old: Instruction, new: Instruction) -> Occurrence:
        """The pattern of a changed instruction. An operand that stays is a hole, or a keyword."""
        holes: dict[Operand, str] = {}

        def words(instruction: Instruction, side: _OperandWords, kept: Set[int]) -> Iterator[Word]:
            yield fixed(_operation(instruction))
            for n, operand in enumerate(_operands(instruction)):
                word = side.of(operand, instruction.form.name)
                if word == _ID or (n in kept and word.role is WordRole.BLANK):
                    word = fixed(holes.setdefault(operand, f"${len(holes) + 1}"), WordRole.HOLE)
                yield from (fixed(" "), word)

        kept = index_pairs(common_runs(_operands(old), _operands(new)))
        before = list(words(old, self._old, {i for i, _ in kept}))
        return from_words([*before, ARROW_WORD, *words(new, self._new, {j for _, j in kept})])

    def _members(self, module: Module, instruction: Instruction) -> list[tuple[int, int]]:
        """The struct members that an instruction selects, by numbers that both sides share."""
        return [
            (struct, self._diff.space.member_number(module, struct, index or 0))
            for _, struct, index in member_steps(module, instruction)
        ]


class _OperandWords:
    """Spells the operands of one module, without ids and names."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._speller = Speller(module, with_names=False)

    def of(self, operand: Operand, opcode: str) -> Word:
        if isinstance(operand, Literal):
            if operand.is_string:
                is_keyword = opcode in _STRINGS_ARE_KEYWORDS
            else:
                is_keyword = not isinstance(operand.value, int)
            return fixed(operand.text) if is_keyword else Word("#", operand.text, WordRole.BLANK)
        declaration = self._module.declarations.get(operand)
        if declaration and matters_only_where_used(declaration.form):
            blank = "T" if is_type(declaration.form) else "#"
            return Word(blank, self._spell(declaration), WordRole.BLANK)
        return _ID

    def _spell(self, declaration: Instruction) -> str:
        """Spells a declaration, as in `vec2` or `uint 3`. A digest stands for what is left out."""
        spell, id_ = self._speller.spell, declaration.result
        text = spell(id_)
        if self._module.constants.literal(id_):
            text = f"{spell(declaration.ids[0])} {text}"
        if len(text) > _LONGEST_DECLARATION or "..." in text or "struct" in text:
            return with_digest(text, self._structure[id_], _LONGEST_DECLARATION)
        return text

    @cached_property
    def _structure(self) -> dict[int, int]:
        hashes: dict[int, int] = {}
        for id_, i in self._module.declarations.items():
            hashes[id_] = hash((i.form.hash, *[hashes.get(used, 0) for used in i.ids]))
        return hashes


def _whole(verb: str, instruction: Instruction, side: _OperandWords) -> Occurrence:
    """The edit for an instruction that was added, removed or moved."""
    words = [side.of(operand, instruction.form.name) for operand in _operands(instruction)]
    if not instruction.form.has_result:  # which type it decorates or names is of no interest
        words = [_ID if word.kind == "T" else word for word in words]
    keywords = (word.kind for word in words if word.role is WordRole.TEXT)
    kind = " ".join([verb, _operation(instruction), *keywords])
    return Occurrence(kind, " ".join(word.value for word in words))


def _operation(instruction: Instruction) -> str:
    form = instruction.form
    return f"{form.name} {form.operation}" if form.extended else form.name


def _operands(instruction: Instruction) -> list[Operand]:
    """The operands that the operation does not imply."""
    operands = instruction.typed_operands
    return operands[:_SET] + operands[_NAME + 1 :] if instruction.form.extended else operands
