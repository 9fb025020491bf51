"""An instruction, split into its ids and its form: everything that is not an id.

`%9 = OpLoad %2 %7 Aligned 4` has the result 9, the ids `(2, 7)` and the form
`% = OpLoad % % Aligned 4`. Instructions share forms, so most questions about one are answered once.
Two instructions are the same exactly when their forms' keys, results and ids are.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from itertools import chain, count
from typing import NamedTuple
from zlib import adler32, crc32

from spvdiff.spirv.grammar import Signature, result_operands
from spvdiff.spirv.opcodes import VARIABLES

Value = int | str
Identity = tuple[str, int, tuple[int, ...]]

FORMS_KEPT = 1024  # by each cache of answers about forms; the files of a project repeat each other
_LINE_RECORDS = frozenset(("OpLine", "OpNoLine", "DebugLine", "DebugNoLine"))
UNKNOWN_CATEGORY = "Unknown"  # of an opcode that the grammar lacks
# After the first id, the ids of these instructions come in groups whose order means nothing.
_FREE_GROUP_WIDTHS = {"OpPhi": 2, "OpEntryPoint": 1, "OpGroupDecorate": 1}
_READ_BY_DRIVERS = '% = OpString "kernel_arg_type'  # OpenCL's answers to clGetKernelArgInfo


class Literal(NamedTuple):
    """An operand that is not an id."""

    text: str  # as `spirv-dis` spells it; different words never have the same text
    value: Value  # an integer, a float's bits, a string's content or an enumerant's name

    @property
    def is_string(self) -> bool:
        return self.text[0] == '"'

    @property
    def plain(self) -> str:
        """The operand's text. For a string, that is without quotes or escapes."""
        return str(self.value) if self.is_string else self.text


Operand = int | Literal  # an id, or a literal


class Extended(NamedTuple):
    """What an `OpExtInst` calls."""

    set_name: str
    name: str
    labels: Sequence[str] = ()  # what the operands are called


class Form:
    """An opcode with its literal operands and the places of its ids."""

    __slots__ = (
        "category",
        "extended",
        "group_width",
        "has_free_operands",
        "has_result",
        "has_type",
        "hash",
        "height",
        "is_debug",
        "is_line",
        "is_reorderable",
        "key",
        "name",
        "operation",
        "parts",
        "raw_words",
        "unknown",
    )

    def __init__(
        self,
        signature: Signature,
        parts: Sequence[int | Literal],
        *,
        extended: Extended | None = None,
        unknown: str | None = None,
        raw_words: Sequence[int] = (),
    ) -> None:
        name = self.name = signature.name
        self.category = signature.category
        self.has_type = "IdResultType" in signature.operands
        self.has_result = "IdResult" in signature.operands
        # The operands as written, the type first. An integer is an index into the ids.
        self.parts = tuple(parts)
        self.extended = extended
        self.operation = extended.name if extended else name
        # What the grammar lacks to read this, and the words that may therefore be hidden ids.
        self.unknown = unknown
        self.raw_words = tuple(raw_words)
        texts = [part.text if isinstance(part, Literal) else "%" for part in parts]
        if name == "OpSwitch" and not unknown:
            texts[2::2] = sorted(texts[2::2])  # the reader sorts the ids to match
        self.key = " ".join([f"% = {name}" if self.has_result else name, *texts])
        self.hash = stable_hash(self.key)
        self.height = self.key.count("\n") + 1
        in_debug_set = extended is not None and is_debug_set(extended.set_name)
        self.is_debug = in_debug_set or (
            self.category == "Debug" and not self.key.startswith(_READ_BY_DRIVERS)
        )
        self.is_line = self.is_debug and self.operation in _LINE_RECORDS
        # Variables, and phis, may change places with their neighbours of the same kind.
        self.is_reorderable = name == "OpPhi" or name in VARIABLES
        self.group_width = 0 if unknown else _FREE_GROUP_WIDTHS.get(name, 0)
        self.has_free_operands = bool(self.group_width) or (
            name == "OpGroupMemberDecorate" and not unknown
        )


class Instruction:
    """One instruction of a module. It is equal only to itself."""

    __slots__ = ("form", "ids", "line", "result")

    def __init__(self, form: Form, result: int, ids: tuple[int, ...], line: int = 0) -> None:
        self.form = form
        self.result = result  # 0 if there is none
        self.ids = ids  # the type first, if there is one
        self.line = line  # in the input file; 0 for a binary

    @property
    def arguments(self) -> tuple[int, ...]:
        """Its ids, without the type of its result."""
        return self.ids[1:] if self.form.has_type else self.ids

    @property
    def operands(self) -> list[Value]:
        """Ids and literal values as written, the type first and without the result."""
        return [p.value if isinstance(p, Literal) else self.ids[p] for p in self.form.parts]

    @property
    def typed_operands(self) -> list[Operand]:
        """The operands, in a form in which an id can be told from a number."""
        return [p if isinstance(p, Literal) else self.ids[p] for p in self.form.parts]

    @property
    def literals(self) -> list[str]:
        return list(_literals(self.form))

    def with_operands(self, operands: Sequence[Operand]) -> "Instruction":
        """The same operation and result, on other operands."""
        form, places = self.form, count()
        kinds = result_operands(has_type=form.has_type, has_result=form.has_result)
        parts = [operand if isinstance(operand, Literal) else next(places) for operand in operands]
        made = Form(
            Signature(-1, form.name, form.category, kinds, []), parts, extended=form.extended
        )
        ids = tuple([operand for operand in operands if isinstance(operand, int)])
        return Instruction(made, self.result, ids, self.line)

    def __repr__(self) -> str:
        return f"<{self.form.key}: {self.result} {self.ids}>"


# Makes an instruction whose four fields the caller must set. The few loops that make all the
# instructions of a module use it, since a call of `__init__` takes twice as long.
blank_instruction: Callable[[], Instruction] = partial(object.__new__, Instruction)


@lru_cache(FORMS_KEPT)
def _literals(form: Form) -> list[str]:
    return [part.plain for part in form.parts if isinstance(part, Literal)]


def operand_ids(instructions: Iterable[Instruction]) -> list[int]:
    """Every id that the instructions use, in order."""
    ids: list[int] = []
    for instruction in instructions:
        ids += instruction.ids
    return ids


def forms_of(instructions: Iterable[Instruction]) -> set[Form]:
    """The distinct forms of the instructions. They are few, so they are quick to search."""
    return {instruction.form for instruction in instructions}


def is_debug_set(import_name: str) -> bool:
    """Whether an extended set only describes the source. `NonSemantic.DebugPrintf` does not."""
    return "DebugInfo" in import_name.split(".")


def identity(form: Form, result: int, ids: tuple[int, ...]) -> Identity:
    """What two instructions must share to be the same. Operands in free order are sorted."""
    if form.group_width == 1:
        ids = (ids[0], *sorted(ids[1:]))
    elif form.group_width == 2:
        ids = (ids[0], *chain.from_iterable(sorted(zip(ids[1::2], ids[2::2], strict=True))))
    return form.key, result, ids


def stable_hash(text: str) -> int:
    """A hash of a string that, unlike `hash`, is the same in every run.

    Tuples of integers need no such function: their `hash` is already stable.
    """
    data = text.encode(errors="surrogatepass")
    return crc32(data) << 28 ^ adler32(data)
