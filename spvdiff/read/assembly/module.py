"""Reading one module of SPIRV-Tools assembly.

Ids that are numbers keep them, and named ids fill the gaps in order of first mention.

A statement whose operands are plain tokens gets a `_Plan`, which serves every statement that
differs from it only in its ids. The others (raw words, switches, mistakes) are read one by one.
"""

import re
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import count, filterfalse
from typing import NamedTuple

from spvdiff.read.assembly.statements import (
    WrittenInstruction,
    as_words,
    blank_ids,
    count_ids,
    parse_statement,
    split_words,
    stray_line,
    unknown_instruction,
)
from spvdiff.read.builder import CONTEXT_AT, ModuleBuilder
from spvdiff.read.damage import DamageError, quoted
from spvdiff.read.operands import (
    Context,
    DecodedOperands,
    Token,
    raw_signature,
    read_operands,
    unknown_signature,
)
from spvdiff.spirv.grammar import Grammar, Signature
from spvdiff.spirv.instruction import Form, Instruction, blank_instruction
from spvdiff.spirv.module import Header, Module

_COMMENTS = re.compile(r"(?:\s++|;[^\n]*+)*+")
_HEADER_FIELD = re.compile(
    r"^[ \t]*; (?:Version: *([0-9]{1,3}\.[0-9]{1,3}|0x[0-9a-f]{8})|Generator: *(.*\S)"
    r"|Bound: *([0-9]{1,10})|Schema: *([0-9]{1,10}))[ \t\r]*$",
    re.MULTILINE,
)
_ID = re.compile(r"\w+", re.ASCII)
_LONGEST_ID_NUMBER = 10  # digits
_PLANS_KEPT = 8192  # between modules, since the files of one project repeat each other
_LONGEST_PLANNED = 256  # characters in a statement


class _Plan:
    __slots__ = ("form", "mentions", "needs_context")

    def __init__(self, form: Form, mentions: int, needs_context: bool) -> None:
        self.form = form  # if it needs context, this has only its opcode yet
        self.mentions = mentions
        self.needs_context = needs_context


class _Source(NamedTuple):
    """A statement with its ids blanked, and those ids."""

    text: str
    mentions: list[str]
    line: int


def read_assembly(text: str, grammar: Grammar, first_line: int = 1) -> Module:
    """Read one module from assembly. Every string in the text must be closed."""
    assembler = _Assembler(text, grammar)
    spellings = dict(zip(assembler.numbers.values(), assembler.numbers, strict=True))
    return assembler.run(first_line).build(_stated_header(text), spellings)


def _stated_header(text: str) -> Header:
    """What the comments above the first instruction say."""
    comments = _COMMENTS.match(text)
    assert comments
    fields = {f.lastindex: f[f.lastindex or 0] for f in _HEADER_FIELD.finditer(comments.group())}
    bound, schema = (int(fields[group]) if group in fields else None for group in (3, 4))
    return Header(fields.get(1), fields.get(2), bound, schema)


class _Assembler:
    def __init__(self, text: str, grammar: Grammar) -> None:
        self.statements, self.mentions, self.blank_lines = blank_ids(text)
        self.grammar = grammar
        self.numbers = _number_ids(self.mentions)
        self.builder = ModuleBuilder()

    def run(self, first_line: int) -> ModuleBuilder:
        grammar, add = self.grammar, self.builder.add
        ids = tuple(map(self.numbers.__getitem__, self.mentions))
        # An id that is spelled wrongly is found by reading every statement in full.
        longest = _LONGEST_PLANNED if _are_ids(self.numbers) else 0

        def in_context(text: str, at: int, end: int, line: int, context: Context) -> Instruction:
            if plan := _plan(grammar, text, context, True):
                return Instruction(plan.form, ids[at], ids[at + 1 : end], line)
            source = _Source(text, self.mentions[at:end], line)
            statement = parse_statement(text, source.mentions)
            return self._in_context(source, *_items(statement, grammar), context)

        at, line = 0, first_line + self.blank_lines
        for text, line_breaks in self.statements:
            plan = _plan(grammar, text, None, False) if len(text) <= longest else None
            if plan:
                form, end = plan.form, at + plan.mentions
                if plan.needs_context:  # assembly has the result first, and a binary the type
                    words = (ids[at + 1], ids[at], *ids[at + 2 : end])
                    self.builder.postpone(
                        form.name, words, partial(in_context, text, at, end, line)
                    )
                else:
                    add(made := blank_instruction())
                    made.form, made.line = form, line
                    if form.has_result:
                        made.result, made.ids = ids[at], ids[at + 1 : end]
                    else:
                        made.result, made.ids = 0, ids[at:end]
                at = end
            else:
                end = at + count_ids(text)
                self._add_statement(_Source(text, self.mentions[at:end], line))
                at = end
            line += line_breaks
        return self.builder

    def _in_context(
        self, source: _Source, signature: Signature, items: list[Token], context: Context
    ) -> Instruction:
        try:
            return self._build(
                source, items, read_operands(signature, items, context, self.grammar)
            )
        except DamageError as error:
            raise _placed(error, source) from None

    def _add_statement(self, source: _Source) -> None:
        try:
            for mention in filterfalse(_ID.fullmatch, source.mentions):
                raise DamageError(
                    f"{quoted('%' + mention)} is not an id: use letters, digits and _"
                )
            statement = parse_statement(source.text, source.mentions)
            if not statement.opcode:
                self._add_words(source, as_words(statement.operands))
            elif statement.opcode == "OpUnknown":
                self._add_words(source, unknown_instruction(statement))
            else:
                self._add(source, *_items(statement, self.grammar), may_run_on=True)
        except DamageError as error:
            raise _placed(error, source) from None

    def _add_words(self, source: _Source, words: list[Token]) -> None:
        instructions = split_words(words)
        if instructions is None:
            raise DamageError("the word count of a raw instruction does not fit its words")
        for opcode, items in instructions:
            signature = self.grammar.core.by_opcode(opcode)
            self._add(source, signature or raw_signature(opcode, len(items) + 1), items)

    def _add(
        self, source: _Source, signature: Signature, items: list[Token], may_run_on: bool = False
    ) -> None:
        if signature.name in CONTEXT_AT and len(items) > 2:
            decode = partial(self._in_context, source, signature, items)
            self.builder.postpone(signature.name, [*map(self._number, items[:3])], decode)
            return
        reading = read_operands(signature, items, None, self.grammar)
        # Raw words after the last possible operand are further instructions, if they add up.
        surplus = items[reading.surplus_at :] if reading.surplus_at is not None else []
        if may_run_on and surplus and split_words(surplus):
            self._add(source, signature, items[: reading.surplus_at])
            self._add_words(source, surplus)
        else:
            self.builder.add(self._build(source, items, reading))

    def _build(self, source: _Source, items: list[Token], reading: DecodedOperands) -> Instruction:
        if reading.form.unknown and (error := stray_line(*source)):
            raise error
        result = 0 if reading.result_at is None else self._number(items[reading.result_at])
        ids = tuple([self._number(items[at]) for at in reading.ids_at])
        return Instruction(reading.form, result, ids, source.line)

    def _number(self, item: Token) -> int:
        return item if isinstance(item, int) else self.numbers.get(item[1:], 0)


def _placed(error: DamageError, source: _Source) -> DamageError:
    is_instruction = source.text.startswith(("%", "Op", "!"))
    stray = stray_line(*source) if is_instruction else None
    return stray or DamageError(error.cause, line=source.line)


@lru_cache(_PLANS_KEPT)
def _plan(grammar: Grammar, text: str, context: Context, has_context: bool) -> _Plan | None:
    try:
        statement = parse_statement(text)
        if statement.opcode in ("", "OpUnknown", "OpSwitch"):
            return None
        signature, items = _items(statement, grammar)
        if any(isinstance(item, int) for item in items):
            return None
        context_at = None if has_context else CONTEXT_AT.get(signature.name)
        if context_at is None:
            form = read_operands(signature, items, context, grammar).form
        elif len(items) > 2 and all(item == "%" for item in items[: context_at + 1]):
            form = Form(signature, ())
        else:
            return None
    except DamageError:
        return None
    if form.unknown and "\n" in text:
        return None
    return _Plan(form, items.count("%"), context_at is not None)


def _items(statement: WrittenInstruction, grammar: Grammar) -> tuple[Signature, list[Token]]:
    """The operands in the binary's order, and as words from the first raw word on."""
    result, opcode, operands = statement
    signature = grammar.core.by_name(opcode) or unknown_signature(opcode, bool(result))
    if bool(result) != ("IdResult" in signature.operands):
        raise DamageError(f"{opcode} {'has no' if result else 'needs a'} result id")
    raw_at = next((at for at, token in enumerate(operands) if token[0] == "!"), len(operands))
    items = [*operands[:raw_at], *as_words(operands[raw_at:])]
    if result:
        result_at = signature.operands.index("IdResult")
        if len(items) < result_at:
            raise DamageError(f"{opcode} is cut short: its result type is missing")
        items.insert(result_at, result)
    return signature, items


def _are_ids(names: dict[str, int]) -> bool:
    return "" not in names and bool(_ID.fullmatch("_".join(["_", *names])))


def _number_ids(mentions: Sequence[str]) -> dict[str, int]:
    names = dict.fromkeys(mentions)
    numbers = {
        name: int(name)
        for name in filter(str.isdigit, names)
        if name.isascii() and name[0] != "0" and len(name) <= _LONGEST_ID_NUMBER
    }
    free = filterfalse(set(numbers.values()).__contains__, count(1))
    numbers.update(zip([*filterfalse(numbers.__contains__, names)], free, strict=False))
    return numbers
