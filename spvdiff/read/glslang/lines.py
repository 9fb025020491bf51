"""Cutting the lines of a glslang listing into entries, an instruction each.

    15:    6(float) Load 14(x)

is the result 15, the type 6, the opcode `OpLoad` and the item 14. The labels in parentheses are not
escaped and need not balance. Nor are strings escaped, so one that may span lines is taken to end at
the first quote that ends a line and is followed by an instruction.
"""

import re
from itertools import dropwhile
from typing import NamedTuple

from spvdiff.read.damage import DamageError, quoted
from spvdiff.read.glslang.operands import BAD, DROPPED
from spvdiff.read.operands import Token
from spvdiff.spirv.grammar import Grammar

_RESULT_WIDTH = 16  # columns, unless a label makes it wider
_LABEL = re.compile(r"\([^)]*\)")
_LABEL_OR_QUOTE = re.compile(r'(?<![0-9])([0-9]+)\(|"')
_LINE = re.compile(r"(?: {30}| *+([0-9]+): *+(?:([0-9]+) )?) *+([A-Z]\w*+|d)(?!\S)(.*)", re.ASCII)
_NEWER_OPCODE = re.compile(r" {30}(?:[A-Z][a-z]\w*+|d)(?: ++[0-9]|\s*+$)")
_MORE = {
    "OpSwitch": re.compile(r" +case ([0-9]+): ([0-9]+)\s*"),
    "OpGroupMemberDecorate": re.compile(r" +Type ([0-9]+), member ([0-9]+)\s*"),
}
_MISCOUNT = r"(?:\. +At ([0-9]{1,9}) instead of ([0-9]{1,9}))?"
_TOO_MANY_OPERANDS = " ERROR, incorrect number of operands consumed"
_SEVERAL_WORDS = ("FP Rounding Mode", "FP Fast Math Mode", "Linkage Attributes")
_OPCODES = {
    "d": BAD,
    "ExtInstWithForwardRefs": "ExtInstWithForwardRefsKHR",
    "HitObjectGetFrontFaceNV": "HitObjectGetHitKindNV",
    "HitObjectReorderExecuteEXT": "HitObjectReorderExecuteShaderEXT",
    "TypeRayQueryProvisionalKHR": "TypeRayQueryKHR",
}
CONSTANT_DATA = ("OpConstantDataKHR", "OpSpecConstantDataKHR")
_MAY_SPAN_LINES = ("OpString", "OpSource", "OpSourceContinued", "OpModuleProcessed", *CONSTANT_DATA)
_WORD_DIGITS = 10


class ListingEntry(NamedTuple):
    line: int
    opcode: str
    head: tuple[Token, ...]  # the type and the result, as far as it has them
    items: list[Token]


class _Items(dict[str, Token]):
    """A cache that turns each token into a word or a name."""

    def __missing__(self, token: str) -> Token:
        is_number = token.isascii() and token.isdigit()
        if is_number and (len(token) > _WORD_DIGITS or int(token) >> 32):
            raise DamageError(f"{quoted(token)} does not fit a word")
        if not token[0].isalnum():
            raise DamageError(f"{quoted(token)} is not an operand")
        item = self[token] = int(token) if is_number else token
        return item


class Scanner:
    """Reads the entries of one module. `at` is the index of the next line."""

    def __init__(self, lines: list[str], at: int, grammar: Grammar) -> None:
        self.lines = lines
        self.at = at
        self.grammar = grammar
        self._item = _Items().__getitem__
        self._odd_names: dict[str, str] = {}  # by id: those that would derail a label

    def next_entry(self) -> ListingEntry | None:
        """Read an entry, or give None at a line that is neither blank nor an instruction."""
        lines, item = self.lines, self._item
        while self.at < len(lines) and not lines[self.at].strip():
            self.at += 1
        if self.at == len(lines):
            return None
        number = self.at + 1
        line = self._plain_labels(lines[self.at]) if self._odd_names else lines[self.at]
        start, quote, string = line.partition('"')
        shape = _shape(start, lines[self.at])
        if not shape:
            return None
        result, type_, name, rest = shape.groups()
        opcode = "Op" + _OPCODES.get(name, name)
        try:
            if "," in rest or "Decorate" in name:
                rest = _respelled(rest)
            items = list(map(item, rest.split()))
            if quote:
                items += self._strings(opcode, items, string)
            self.at += 1
            if opcode in _MORE:
                items += self._continuation(_MORE[opcode])
            head = (item(type_), item(result)) if type_ else (item(result),) if result else ()
        except DamageError as error:
            raise DamageError(error.cause, line=number) from None
        return ListingEntry(number, opcode, head, items)

    def labelled(self, line: int) -> set[int]:
        """The operands that a line prints with a label, and never without."""
        text = _without_labels(self._plain_labels(self.lines[line - 1]).partition('"')[0], "()")
        operands = list(dropwhile(lambda token: not token[0].isalpha(), text.split()))
        bare = {token[:-2] for token in operands if token.endswith("()")} - set(operands)
        return {int(token) for token in bare if token.isascii() and token.isdigit()}

    def _strings(self, opcode: str, before: list[Token], text: str) -> list[Token]:
        """The items from a line's first quote on."""
        if opcode in _MAY_SPAN_LINES:
            return [_token(self._long_string(text))]
        content, closed, after = text.rpartition('"')
        if not closed:
            raise DamageError("an open string: no quote closes it")
        if opcode == "OpName" and before:
            if ")" in content or '"' in content:
                self._odd_names[str(before[0])] = content
            else:
                self._odd_names.pop(str(before[0]), None)
        contents = content.split('" "') if "DecorateString" in opcode else [content]
        return [*map(_token, contents), *map(self._item, _without_labels(after).split())]

    def _long_string(self, first: str) -> str:
        """Read a string that spans lines.

        If it would swallow instructions, its closing quote is taken to be missing.
        """
        pieces = [first]
        was_instruction = False
        while not (pieces[-1].rstrip().endswith('"') and self._instruction_follows()):
            self.at += 1
            line = self.lines[self.at] if self.at < len(self.lines) else None
            is_code = line is not None and is_instruction(line, self.grammar)
            if line is None or (is_code and (was_instruction or line.endswith('"'))):
                raise DamageError("an open string: no quote closes it")
            pieces.append(line)
            was_instruction = is_code
        return "\n".join(pieces).rstrip()[:-1]

    def _instruction_follows(self) -> bool:
        for at in range(self.at + 1, len(self.lines)):
            if (line := self.lines[at]).strip():
                return is_instruction(line, self.grammar) or bool(_NEWER_OPCODE.match(line))
        return True

    def _continuation(self, pattern: re.Pattern[str]) -> list[Token]:
        items: list[Token] = []
        while self.at < len(self.lines):
            match = pattern.fullmatch(_without_labels(self._plain_labels(self.lines[self.at])))
            if not match:
                break
            items += map(self._item, match.groups())
            self.at += 1
        return items

    def _plain_labels(self, line: str) -> str:
        """The line with its labels emptied where they hold unusual names."""
        pieces = []
        done = at = 0
        while (label := _LABEL_OR_QUOTE.search(line, at)) and label[1]:
            name = self._odd_names.get(label[1])
            at = label.end()
            if name and line.startswith(name + ")", at):
                pieces.append(line[done:at])
                done = at = at + len(name)
        return "".join(pieces) + line[done:]


def is_instruction(line: str, grammar: Grammar) -> bool:
    """Whether a line amid other text is surely an instruction."""
    shape = _shape(line.partition('"')[0], line)
    return shape is not None and bool(shape[1] or "Op" + shape[3] in grammar.core.opcodes)


def _shape(start: str, line: str) -> re.Match[str] | None:
    shape = _LINE.match(_without_labels(start))
    # A syntax tree dump has numbers and colons too, but not in this column.
    if shape and shape[1] and "):" not in line and line.find(":") < _RESULT_WIDTH:
        return None
    return shape


def _without_labels(text: str, mark: str = "") -> str:
    end = text.rfind(")") + 1  # past which every `(` would be searched from in vain
    return _LABEL.sub(mark, text[:end]) + text[end:] if end else text


def _respelled(operands: str) -> str:
    for name in _SEVERAL_WORDS:
        operands = operands.replace(name, name.replace(" ", ""))
    operands, error, counts = operands.partition(_TOO_MANY_OPERANDS)
    if error and (miscount := re.match(_MISCOUNT, counts)):
        operands += f" {DROPPED}{abs(int(miscount[2]) - int(miscount[1])) if miscount[1] else ''}"
    return operands


def _token(content: str) -> str:
    """The string as assembly would hold it."""
    return '"' + content.replace("\\", "\\\\").replace('"', '\\"') + '"'
