"""Building a module from instructions that a reader decodes in order.

A few cannot be decoded on their own. A constant's literal has the constant's type, a switch's cases
have the selector's, and an extended instruction's number belongs to an imported set. These are
postponed until all else is in, so it does not matter where in the module that context is declared.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from spvdiff.read.operands import Context
from spvdiff.spirv.grammar import Signature
from spvdiff.spirv.instruction import Form, Instruction, Literal
from spvdiff.spirv.module import Header, Module
from spvdiff.spirv.numbers import NumberType, float_type, integer_type

# For each instruction that needs context: which of its operand words is the id that gives it.
CONTEXT_AT = {
    "OpConstant": 0,
    "OpSpecConstant": 0,
    "OpSwitch": 0,
    "OpExtInst": 2,
    "OpExtInstWithForwardRefsKHR": 2,
}
_GIVES_CONTEXT = frozenset(("OpTypeInt", "OpTypeFloat", "OpExtInstImport"))
_CONTEXTS_KEPT = 64
_PLACEHOLDER = Instruction(Form(Signature(-1, "", "", [], []), ()), 0, ())

Decoder = Callable[[Context], Instruction]


class ModuleBuilder:
    """Collects the instructions of one module."""

    def __init__(self) -> None:
        self._instructions: list[Instruction] = []
        self._postponed: list[tuple[int, str, Sequence[int], Decoder]] = []
        self.add = self._instructions.append

    def postpone(self, opcode: str, words: Sequence[int], decode: Decoder) -> None:
        """Keep a place for an instruction, and decode it once the rest is read.

        `words` are its first operands in the binary's order, as far as they are ids.
        """
        self._postponed.append((len(self._instructions), opcode, words, decode))
        self.add(_PLACEHOLDER)

    def build(self, header: Header, id_spellings: Mapping[int, str] | None = None) -> Module:
        instructions = self._instructions
        if not self._postponed:
            return Module(header, instructions, id_spellings)
        given = {i.result: _context(i.form) for i in instructions if i.form.name in _GIVES_CONTEXT}
        types = None
        for index, opcode, words, decode in self._postponed:
            if opcode == "OpSwitch":
                types = types or self._result_types()
                selector = given.get(types.get(words[0], 0))
                instructions[index] = decode(selector if isinstance(selector, NumberType) else None)
            else:
                instructions[index] = decode(given.get(words[CONTEXT_AT[opcode]]))
        self._postponed.clear()
        return Module(header, instructions, id_spellings)

    def _result_types(self) -> dict[int, int]:
        waiting = {
            words[1]: words[0] for _, name, words, _ in self._postponed if name != "OpSwitch"
        }
        return waiting | {i.result: i.ids[0] for i in self._instructions if i.form.has_type}


@lru_cache(_CONTEXTS_KEPT)
def _context(form: Form) -> Context:
    first, *rest = (part.value for part in form.parts if isinstance(part, Literal))
    if isinstance(first, str):
        return first
    if form.name == "OpTypeInt":
        return integer_type(first, rest[0] != 0)
    return float_type(first, " ".join(map(str, rest)))
