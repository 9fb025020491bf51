"""Assembly's ways around the grammar: `!word` and `OpUnknown(opcode, count)`."""

from collections.abc import Sequence

from spvdiff.read.assembly.statements import WrittenInstruction
from spvdiff.read.damage import DamageError
from spvdiff.read.operands import Token
from spvdiff.spirv import strings
from spvdiff.spirv.numbers import FLOAT32, WORD, NumberType

_SIGNED_WORD = NumberType(32, signed=True)


def as_words(tokens: Sequence[str]) -> list[Token]:
    """Turn numbers and strings into their words. Ids and names stay tokens."""
    items: list[Token] = []
    for token in tokens:
        number = token.removeprefix("!")
        if token[0] == '"':
            items += strings.pack(strings.unquote(token))
            continue
        try:
            kind = FLOAT32 if "." in number else _SIGNED_WORD if number[:1] == "-" else WORD
            items.append(kind.parse(number))
        except ValueError as error:
            if token[0] == "!":
                raise DamageError(f"the raw word '{token}' {error}") from None
            items.append(token)
    return items


def split_words(words: Sequence[Token]) -> list[tuple[int, list[Token]]] | None:
    """Split words into opcodes with operands, or give None if they are not whole instructions."""
    instructions = []
    at = 0
    while at < len(words):
        first = words[at]
        if isinstance(first, str) or not at < at + (first >> 16) <= len(words):
            return None
        instructions.append((first & 0xFFFF, list(words[at + 1 : at + (first >> 16)])))
        at += first >> 16
    return instructions


def unknown_instruction(statement: WrittenInstruction) -> list[Token]:
    """The words of an `OpUnknown` statement."""
    match as_words(statement.operands):
        case ["(", int(opcode), ",", int(count), ")", *operands] if not statement.result:
            if max(opcode, count) <= 0xFFFF:
                return [count << 16 | opcode, *operands]
    raise DamageError("expected OpUnknown(opcode, word count), with no result id before it")
