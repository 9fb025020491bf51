"""Reading one instruction's operands by the grammar, into its form.

The operands come as items: an `int` is a word, a `str` an assembly token. So the binary and the
text of an instruction, and any mix of the two, give the same form. What the grammar cannot explain
is kept as it came, and the form says so.
"""

from collections.abc import Sequence
from typing import NamedTuple

from spvdiff.read.damage import DamageError, quoted
from spvdiff.spirv import strings
from spvdiff.spirv.grammar import Enumeration, Grammar, InstructionSet, Signature, result_operands
from spvdiff.spirv.instruction import UNKNOWN_CATEGORY, Extended, Form, Literal
from spvdiff.spirv.numbers import FLOAT32, WORD, NumberType

Token = int | str
# What an instruction needs from the rest of its module: a literal's type, or a set's name.
Context = NumberType | str | None

LOST = "lost"  # as a form's `unknown`: the input itself leaves something out
_PAIRS = {
    "PairIdRefIdRef": ("IdRef", "IdRef"),
    "PairIdRefLiteralInteger": ("IdRef", "LiteralInteger"),
    "PairLiteralIntegerIdRef": ("CaseValue", "IdRef"),
}
# SPIRV-Tools has no grammar for these sets, so it reads and writes their instructions by number.
_SETS_SPELLED_BY_NUMBER = ("NonSemantic.DebugPrintf", "NonSemantic.DebugBreak")


class DecodedOperands(NamedTuple):
    form: Form
    result_at: int | None  # places among the items
    ids_at: list[int]
    surplus_at: int | None  # where the grammar had no operand left for the items


class _UnknownError(Exception):
    """The remaining operands cannot be read by the grammar."""


def unknown_signature(name: str, has_result: bool, has_type: bool = False) -> Signature:
    operands = result_operands(has_type=has_type, has_result=has_result)
    return Signature(-1, name, UNKNOWN_CATEGORY, operands, [])


def raw_signature(opcode: int, word_count: int) -> Signature:
    """The signature of an opcode without a name. All is plain words, even a result."""
    return unknown_signature(f"OpUnknown({opcode}, {word_count})", has_result=False)


def read_operands(
    signature: Signature, items: Sequence[Token], context: Context, grammar: Grammar
) -> DecodedOperands:
    if signature.name == "OpConstant" and isinstance(context, NumberType) and context.words == 1:
        match items:  # the commonest instruction that the cache of forms cannot serve
            case [int(), int(), int(bits)] if text := context.spell(bits):
                return DecodedOperands(
                    Form(signature, (0, Literal(text, context.value(bits)))), 1, [0], None
                )
    return OperandReader(signature, items, context, grammar).read()


class OperandReader:
    """Walks the grammar along the operands of one instruction."""

    def __init__(
        self, signature: Signature, items: Sequence[Token], context: Context, grammar: Grammar
    ) -> None:
        self.signature = signature
        self.items = items
        self.context = context
        self.grammar = grammar
        self.at = 0
        self.expected = signature.operands[::-1]  # the next kind is last
        self.extended_set: InstructionSet | None = None
        self.extended: Extended | None = None
        self.parts: list[int | Literal] = []
        self.result_at: int | None = None
        self.ids_at: list[int] = []
        self.raw_words: list[int] = []
        self.unknown: str | None = None

    def read(self) -> DecodedOperands:
        name = self.signature.name
        surplus_at = None
        try:
            self._read_expected()
            if self.signature.category == UNKNOWN_CATEGORY:
                raise _UnknownError("opcode " + name.removeprefix("OpUnknown(").split(",")[0])
            if self.at < len(self.items):
                if not (self.signature.operands or self.unknown or self._words(1)):
                    raise self._mistake("is not expected: it takes no operands")
                surplus_at = self.at
                raise _UnknownError(f"extra operands of {name}")
        except _UnknownError as error:
            self.unknown = self.unknown or str(error)
            self._keep_the_rest()
        if name == "OpSwitch" and not self.unknown:
            self._sort_cases()
        form = Form(
            self.signature,
            self.parts,
            extended=self.extended,
            unknown=self.unknown,
            raw_words=self.raw_words,
        )
        return DecodedOperands(form, self.result_at, self.ids_at, surplus_at)

    def _read_expected(self) -> None:
        expected = self.expected
        while expected:
            kind = expected.pop()
            if self.at == len(self.items):
                if kind[-1] in "?*":
                    continue
                if self.extended:  # sets gain operands from one revision to the next
                    return
                raise DamageError(f"{self.signature.name} is cut short: its {kind} is missing")
            if kind[-1] == "*":
                expected.append(kind)
            self._read_kind(kind.rstrip("?*"))

    def _read_kind(self, kind: str) -> None:
        if kind == "IdResult":
            self.result_at = self._pass_id()
        elif kind.startswith("Id"):
            self._read_id()
        elif kind in _PAIRS:
            self.expected += reversed(_PAIRS[kind])
        elif kind == "LiteralString":
            self._read_string()
        elif kind in ("LiteralInteger", "LiteralFloat"):
            self._read_number(WORD if kind == "LiteralInteger" else FLOAT32)
        elif kind == "CaseValue":
            self._read_case_value()
        elif kind == "LiteralContextDependentNumber":
            self._read_constant()
        elif kind == "LiteralExtInstInteger":
            self._read_extended_instruction()
        elif kind == "LiteralSpecConstantOpInteger":
            self._read_folded_opcode()
        else:
            self._read_enumeration(kind)

    def _read_id(self) -> None:
        self.parts.append(len(self.ids_at))
        self.ids_at.append(self._pass_id())

    def _pass_id(self) -> int:
        """Moves past an id, and returns its place."""
        item = self.items[self.at]
        if isinstance(item, str) and item[0] != "%":
            raise self._mistake("is not an id")
        self.at += 1
        return self.at - 1

    def _read_string(self) -> None:
        item = self.items[self.at]
        if isinstance(item, str):
            if item[0] != '"':
                raise self._mistake("is not a string")
            content, length = strings.unquote(item), 1
        else:
            words = self._words(len(self.items))
            unpacked = strings.unpack(words)
            if not unpacked:
                raise DamageError(f"{self.signature.name} has an open string: no zero byte ends it")
            content, length = unpacked
        self._take(strings.quote(content), content, length)

    def _read_number(self, number_type: NumberType) -> None:
        if isinstance(self.items[self.at], str):
            bits, length = self._parse(number_type), 1
        else:
            words = self._words(number_type.words)
            if len(words) < number_type.words:
                raise _UnknownError(f"literal shorter than its type in {self.signature.name}")
            bits, length = sum(word << 32 * n for n, word in enumerate(words)), len(words)
        text = number_type.spell(bits)
        self._take(text or _raw(self._words(length)), number_type.value(bits), length)

    def _read_case_value(self) -> None:
        if isinstance(self.context, NumberType):
            self._read_number(self.context)
        else:
            raise _UnknownError("selector type of OpSwitch")

    def _read_constant(self) -> None:
        """Read a constant's value, as raw words if its type does not explain them."""
        words = self._words(len(self.items))
        if isinstance(self.context, NumberType) and len(words) in (0, self.context.words):
            self._read_number(self.context)
        elif words:
            self._take(_raw(words), words[0], len(words))
        else:
            raise _UnknownError(f"number type of {self.signature.name}")

    def _read_extended_instruction(self) -> None:
        set_name = self.context if isinstance(self.context, str) else ""
        known = self.extended_set = self.grammar.extended(set_name)
        number = self._number_or_name(known.opcodes if known else {})
        signature = known.by_opcode(number) if known and isinstance(number, int) else None
        if signature:
            self.extended = Extended(set_name, signature.name, signature.labels)
            text = str(number) if set_name in _SETS_SPELLED_BY_NUMBER else signature.name
            self._take(text, signature.name)
            self.expected[:] = signature.operands[::-1]
        else:
            self.extended = Extended(set_name, str(number))
            self._take(
                str(number) if set_name.startswith("NonSemantic.") else _spell(number), number
            )
            self.unknown = (
                f"instruction {number} of {set_name}" if known else f"extended set {set_name!r}"
            )
        if set_name.startswith("NonSemantic."):  # whose operands are all ids, however many
            self.expected.insert(0, "IdRef*")
        elif not signature:
            raise _UnknownError

    def _read_folded_opcode(self) -> None:
        item = self.items[self.at]
        if isinstance(item, str) and "Op" + item in self.grammar.core.opcodes:
            opcode: Token = self.grammar.core.opcodes["Op" + item]
        else:
            opcode = self._number_or_name({})
        signature = self.grammar.core.by_opcode(opcode) if isinstance(opcode, int) else None
        if not signature:
            self._take(_spell(opcode), opcode)
            raise _UnknownError(f"opcode {opcode}")
        self._take(signature.name[2:], signature.name[2:])
        self.expected += [k for k in reversed(signature.operands) if not k.startswith("IdResult")]

    def _read_enumeration(self, kind: str) -> None:
        enumeration = self.extended_set.enumeration(kind) if self.extended_set else None
        enumeration = enumeration or self.grammar.core.enumeration(kind)
        if not enumeration:
            raise _UnknownError(f"operand kind {kind}")
        value = self._enumerated_value(enumeration)
        values = [value]
        if enumeration.is_mask and isinstance(value, int) and value:
            values = [1 << bit for bit in range(value.bit_length()) if value >> bit & 1]
        enumerants = [enumeration.by_value(v) if isinstance(v, int) else None for v in values]
        known = [enumerant for enumerant in enumerants if enumerant]
        parameters = [kind for enumerant in known for kind in enumerant.parameters]
        if len(known) == len(enumerants):
            text = "|".join(enumerant.name for enumerant in known)
        else:
            text = _spell(value)
            self.unknown = self.unknown or f"{kind} {value}"
            if enumeration.has_parameters:  # those of the bits below the first unknown one are sure
                sure = known[: enumerants.index(None)]
                parameters = [*(k for e in sure for k in e.parameters), UNKNOWN_CATEGORY + "?"]
        self._take(text, text)
        self.expected += reversed(parameters)

    def _enumerated_value(self, enumeration: Enumeration) -> Token:
        item = self.items[self.at]
        if isinstance(item, int) or not enumeration.is_mask or "|" not in item:
            return self._number_or_name(enumeration.values if isinstance(item, str) else {})
        return self._named_value(item.split("|"), enumeration)

    def _named_value(self, names: list[str], enumeration: Enumeration) -> Token:
        """The value of these names together, or their text if the grammar lacks any."""
        if all(name in enumeration.values for name in names):
            return sum({enumeration.values[name] for name in names})
        if not all(map(_is_name, names)):
            raise self._mistake("is not a mask" if enumeration.is_mask else "is not a name")
        return "|".join(sorted(set(names)))

    def _number_or_name(self, numbers: dict[str, int]) -> Token:
        """The next item's number, or its name if `numbers` lacks it."""
        item = self.items[self.at]
        if isinstance(item, int):
            return item
        if item in numbers:
            return numbers[item]
        if item.isdigit():
            return self._parse(WORD)
        if not _is_name(item):
            raise self._mistake("is not a name")
        return item

    def _keep_the_rest(self) -> None:
        while self.at < len(self.items):
            item = self.items[self.at]
            if isinstance(item, int):
                self._keep_word(item)
            elif item[0] == "%":
                self._read_id()
            elif item[0] == '"':
                self._read_string()
            elif item.isascii() and item.isprintable() and item not in ("=", "(", ")", ","):
                self._take(item, item)
            else:
                raise self._mistake("is not an operand")

    def _keep_word(self, word: int) -> None:
        self.raw_words.append(word)
        is_bare = self.signature.name.startswith("OpUnknown(")
        self._take(str(word) if is_bare else _spell(word), word)

    def _sort_cases(self) -> None:
        """Put the ids in the order of the sorted case values; the parts stay as written."""
        texts = [part.text for part in self.parts if isinstance(part, Literal)]
        order = sorted(range(len(texts)), key=texts.__getitem__)
        self.ids_at[2:] = [self.ids_at[2 + case] for case in order]
        for rank, case in enumerate(order):
            self.parts[3 + 2 * case] = 2 + rank

    def _words(self, most: int) -> list[int]:
        words = []
        for item in self.items[self.at : self.at + most]:
            if isinstance(item, str):
                break
            words.append(item)
        return words

    def _parse(self, number_type: NumberType) -> int:
        try:
            return number_type.parse(str(self.items[self.at]))
        except ValueError as error:
            raise self._mistake(str(error)) from None

    def _take(self, text: str, value: Token, length: int = 1) -> None:
        self.parts.append(Literal(text, value))
        self.at += length

    def _mistake(self, what: str) -> DamageError:
        return DamageError(f"in {self.signature.name}, {quoted(str(self.items[self.at]))} {what}")


def _is_name(token: str) -> bool:
    return token.isascii() and token.replace("_", "a").isalnum()


def _spell(unknown: Token) -> str:
    return unknown if isinstance(unknown, str) else f"!{unknown}"


def _raw(words: list[int]) -> str:
    return " ".join(f"!{word:#x}" for word in words)
