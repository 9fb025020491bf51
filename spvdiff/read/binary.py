"""Reading SPIR-V binaries, in either byte order."""

from array import array
from collections.abc import Sequence
from functools import partial

from spvdiff.base.text import plural
from spvdiff.read.builder import CONTEXT_AT, ModuleBuilder
from spvdiff.read.damage import DamageError
from spvdiff.read.form_cache import FormCache
from spvdiff.read.limits import Allowance
from spvdiff.read.operands import Context, DecodedOperands, Token, raw_signature, read_operands
from spvdiff.read.surrounding_text import Contents
from spvdiff.spirv.grammar import Grammar, Signature, generator_name
from spvdiff.spirv.instruction import Instruction, blank_instruction
from spvdiff.spirv.module import Header, Module, Part

MAGIC = 0x07230203
HEADER_WORDS = 5
MAGIC_BYTES = MAGIC.to_bytes(4, "little"), MAGIC.to_bytes(4, "big")
_TOO_FEW_TO_COUNT = 1 << 18  # words: far within every limit
_WITH_LONG_STRINGS = (2, 3, 7)  # OpSourceContinued, OpSource and OpString
_BEFORE_ENTRY_POINTS = ("OpMemoryModel", "OpSamplerImageAddressingModeNV")

Words = tuple[int, ...]


def is_binary(data: bytes) -> bool:
    """Whether the data opens with the magic number, or is a truncated magic number."""
    return bool(data) and any(magic.startswith(data[:4]) for magic in MAGIC_BYTES)


def read_binary(data: bytes, grammar: Grammar, allowance: Allowance) -> list[Module]:
    """Read one module, or several that were joined end to end."""
    count, leftover = divmod(len(data), 4)
    if leftover:
        raise DamageError("cut short in the middle of a word", f"word {count}")
    words = as_words(data)
    needs_counting = (
        count > _TOO_FEW_TO_COUNT or allowance.has_modules or data.find(data[:4], 4) > 0
    )
    starts = _module_starts(words, allowance) if needs_counting else [0]
    allowance.spend("modules", len(starts), "word 0")
    # In a large module, the mentions of an id share one integer object.
    shared: dict[int, int] = {}
    is_large = count > _TOO_FEW_TO_COUNT
    decoder = _BinaryDecoder(
        tuple(map(shared.setdefault, words, words) if is_large else words), grammar
    )
    shared.clear()
    modules = []
    for start, end in zip(starts, [*starts[1:], count], strict=True):
        modules.append(decoder.module(start, end))
        modules[-1].binary = data[4 * start : 4 * end]
    return modules


def binary_contents(data: bytes, grammar: Grammar, allowance: Allowance) -> Contents:
    return Contents([Part((), module) for module in read_binary(data, grammar, allowance)])


def as_words(data: bytes) -> "array[int]":
    """Split data into words, in the byte order of the magic number that it opens with."""
    words = array("I", data[: len(data) // 4 * 4])
    if words and words[0] != MAGIC:
        words.byteswap()
    return words


def binary_header(version: int, generator: int, bound: int, schema: int) -> Header:
    is_regular = not version & 0xFF0000FF
    spelled = f"{version >> 16}.{version >> 8 & 0xFF}" if is_regular else f"{version:#010x}"
    return Header(spelled, generator_name(generator), bound, schema)


def _module_starts(words: "array[int]", allowance: Allowance) -> list[int]:
    """Find the first word of each module. Raises as soon as the contents pass a limit."""
    starts = []
    at = instructions = in_strings = 0
    most = allowance.most["instructions"]
    while at < len(words) and (count := words[at] >> 16) and instructions <= most:
        if words[at] == MAGIC:
            starts.append(at)
            count = HEADER_WORDS
        elif words[at] & 0xFFFF in _WITH_LONG_STRINGS:
            in_strings += count
            allowance.spend("lines", words[at : at + count].tobytes().count(b"\n"), f"word {at}")
        at += count
        instructions += 1
    allowance.spend("instructions", instructions, f"word {at}")
    allowance.spend("words", at - in_strings, f"word {at}")
    return starts


def _missing_part(module: Module) -> str | None:
    """Say what a binary lacks, if anything. Unlike assembly, a binary is never a snippet."""
    if function := module.unfinished:
        return f"cut short inside function %{function.id}: no OpFunctionEnd"
    if not module.has_memory_model:
        return "cut short or incomplete: no OpMemoryModel"
    if module.undefined:
        first, *others = module.undefined
        more = f" and {plural(len(others), 'other id')} are" if others else " is"
        return f"cut short or incomplete: %{first}{more} used but never defined"
    is_library = any(i.form.key == "OpCapability Linkage" for i in module.globals)
    if module.instructions[-1].form.name in _BEFORE_ENTRY_POINTS and not is_library:
        return "cut short before its first entry point"
    return None


class _BinaryDecoder:
    def __init__(self, words: Words, grammar: Grammar) -> None:
        self.words = words
        self.grammar = grammar
        self.needs_context = {
            signature.opcode: name
            for name in CONTEXT_AT
            if (signature := grammar.core.by_name(name))
        }

    def module(self, start: int, end: int) -> Module:
        body = start + HEADER_WORDS
        if end < body:
            raise DamageError("cut short inside the header", f"word {end}")
        module = self._decode(body, end).build(binary_header(*self.words[start + 1 : body]))
        if cause := _missing_part(module):
            raise DamageError(cause, f"word {end}")
        return module

    def _decode(self, at: int, end: int) -> ModuleBuilder:
        words, needs_context = self.words, self.needs_context
        cache = FormCache(self.grammar, self._read)
        instruction, plain = cache.instruction, cache.plain.get
        builder = ModuleBuilder()
        add = builder.add

        def in_context(at: int, operands: Words, context: Context) -> Instruction:
            return instruction((words[at], context), at, operands, context)

        while True:  # Python 3.11 does not speed up a loop that ends with a test
            if at >= end:
                return builder
            first = words[at]
            stop = at + (first >> 16)
            if not at < stop <= end:
                raise self._bad_word_count(at, end)
            operands = words[at + 1 : stop]
            if known := plain(first):
                form, result_at, ids = known
                add(made := blank_instruction())
                made.form, made.ids, made.line = form, ids(operands), 0
                made.result = 0 if result_at is None else operands[result_at]
            elif first & 0xFFFF in needs_context and len(operands) > 2:
                opcode = needs_context[first & 0xFFFF]
                builder.postpone(opcode, operands, partial(in_context, at, operands))
            else:
                add(instruction(first, at, operands, None))
            at = stop

    def _read(self, at: int, operands: Sequence[Token], context: Context) -> DecodedOperands:
        try:
            return read_operands(self._signature(at), operands, context, self.grammar)
        except DamageError as error:
            raise DamageError(error.cause, f"word {at}") from None

    def _signature(self, at: int) -> Signature:
        count, opcode = divmod(self.words[at], 0x10000)
        return self.grammar.core.by_opcode(opcode) or raw_signature(opcode, count)

    def _bad_word_count(self, at: int, end: int) -> DamageError:
        count = self.words[at] >> 16
        if count == 0:
            return DamageError("an instruction has a word count of zero", f"word {at}")
        name = self._signature(at).name
        return DamageError(f"cut short: {name} needs {count} words, {end - at} left", f"word {at}")
