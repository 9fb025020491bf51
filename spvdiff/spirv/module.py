"""A module as global instructions and functions, and a function as blocks.

What the instructions mean (`annotations`, `types`, `constants`, `uses`) is worked out on first use.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple

from spvdiff.spirv.annotations import Annotations
from spvdiff.spirv.constants import Constants
from spvdiff.spirv.instruction import Form, Instruction, forms_of, operand_ids
from spvdiff.spirv.opcodes import FUNCTION_ENDS, FUNCTION_STARTS
from spvdiff.spirv.types import Types

_BOUNDARIES = FUNCTION_STARTS | FUNCTION_ENDS | {"OpLabel"}


class Header(NamedTuple):
    """A module's header. A field is None if the input, being text, does not state it."""

    version: str | None = None
    generator: str | None = None
    bound: int | None = None
    schema: int | None = None


class Block(NamedTuple):
    label: int
    instructions: list[Instruction]  # from its OpLabel on


class Function:
    """A function's instructions, split into its head, its blocks and its end."""

    def __init__(self, head: list[Instruction]) -> None:
        self.definition = head[-1]
        self.id = self.definition.result
        self.head = head  # line records that cover it, its OpFunction, then its parameters
        self.blocks: list[Block] = []
        self.end: list[Instruction] = []  # its OpFunctionEnd, unless that is missing

    @property
    def parameters(self) -> list[Instruction]:
        return [i for i in self.head if i.form.name == "OpFunctionParameter"]

    def in_order(self, blocks: Sequence[Block]) -> list[Instruction]:
        """All its instructions, with the blocks in the given order."""
        instructions = self.head.copy()
        for block in blocks:
            instructions += block.instructions
        return instructions + self.end

    @cached_property
    def instructions(self) -> list[Instruction]:
        return self.in_order(self.blocks)


class EntryPoint(NamedTuple):
    model: str
    name: str
    function: int
    interface: tuple[int, ...]


class Uses:
    """The def-use index: which instructions use each id."""

    def __init__(self, module: "Module") -> None:
        self._instructions = module.instructions
        self._functions = module.functions
        self._annotations = module.annotations
        self._declarations = module.declarations
        self._globals_used: dict[Function, tuple[int, ...]] = {}

    def globals_used_by(self, function: Function) -> tuple[int, ...]:
        """The declarations and functions that its code names, in order, debug information aside."""
        if function not in self._globals_used:
            ids = operand_ids([i for i in function.instructions if not i.form.is_debug])
            is_global = self._global_ids.__contains__
            self._globals_used[function] = tuple(dict.fromkeys(filter(is_global, ids)))
        return self._globals_used[function]

    @cached_property
    def _global_ids(self) -> set[int]:
        return {*self._declarations, *(function.id for function in self._functions)}

    @cached_property
    def counts(self) -> Counter[int]:
        """How many operands name each id, not counting as the target of an annotation."""
        counts = Counter(operand_ids(self._instructions))
        counts.subtract({id_: len(about) for id_, about in self._annotations.by_id.items()})
        return counts

    @cached_property
    def in_code(self) -> dict[int, list[Instruction]]:
        """The instructions of functions that use each id, once a use, debug information aside."""
        users: dict[int, list[Instruction]] = {}
        for function in self._functions:
            for instruction in function.instructions:
                if not instruction.form.is_debug:
                    for id_ in instruction.ids:
                        users.setdefault(id_, []).append(instruction)
        return users


class Module:
    """A module's instructions, and the facts that follow from them."""

    def __init__(
        self,
        header: Header,
        instructions: list[Instruction],
        id_spellings: Mapping[int, str] | None = None,
    ) -> None:
        self.header = header
        self.instructions = instructions
        self.id_spellings = id_spellings or {}  # how assembly wrote its ids, without the `%`
        self.binary = b""  # the words that it was read from, unless that was assembly or a listing
        # Renumbering leaves raw words as they are. This has the id that each then stands for.
        self.raw_word_ids: Mapping[int, int] = {}
        self.items = _split(instructions)
        self.globals = [item for item in self.items if isinstance(item, Instruction)]
        self.functions = [item for item in self.items if isinstance(item, Function)]

    @cached_property
    def forms(self) -> Set[Form]:
        """The distinct forms of its instructions."""
        return forms_of(self.instructions)

    @cached_property
    def definitions(self) -> dict[int, Instruction]:
        by_id = {instruction.result: instruction for instruction in self.instructions}
        by_id.pop(0, None)
        return by_id

    @cached_property
    def ids(self) -> Set[int]:
        """Every id that is defined or used."""
        return (
            self.definitions.keys() | self.only_used if self.only_used else self.definitions.keys()
        )

    def forget_definitions(self) -> None:
        """Frees `definitions` and `ids`. They are built again if they are asked for."""
        for name in ("definitions", "ids"):
            vars(self).pop(name, None)

    @cached_property
    def only_used(self) -> set[int]:
        return set(filterfalse(self.definitions.__contains__, operand_ids(self.instructions)))

    @cached_property
    def undefined(self) -> dict[int, str]:
        """The ids that are used but not defined, as in a pasted fragment.

        Each comes with its name, or else its number. An unknown opcode's words may define an id
        unseen.
        """
        missing = set(self.only_used)
        if missing:
            missing -= self.hidden_ids(self.instructions)
        return {id_: self.id_spellings.get(id_) or str(id_) for id_ in sorted(missing)}

    @cached_property
    def has_raw_words(self) -> bool:
        """Whether the grammar cannot explain some of its words."""
        return any(form.raw_words for form in self.forms)

    def id_in(self, word: int) -> int:
        """The id that a raw word stands for, if it is one. It may be 0 if it cannot be."""
        return self.raw_word_ids.get(word, word)

    def hidden_ids(self, instructions: Iterable[Instruction]) -> set[int]:
        """The ids that these may use or define, in words that the grammar cannot explain."""
        if not self.has_raw_words:
            return set()
        return {self.id_in(word) for form in forms_of(instructions) for word in form.raw_words}

    def type_of(self, id_: int) -> int:
        """The type of an id, or 0 if it has none."""
        definition = self.definitions.get(id_)
        return definition.ids[0] if definition and definition.form.has_type else 0

    @cached_property
    def declarations(self) -> dict[int, Instruction]:
        """The definitions outside functions."""
        return {i.result: i for i in self.globals if i.result}

    @cached_property
    def annotations(self) -> Annotations:
        return Annotations(self.globals)

    @cached_property
    def names(self) -> dict[int, str]:
        """The first `OpName` of each id."""
        return {id_: name for id_, name in self.annotations.names.items() if isinstance(id_, int)}

    @cached_property
    def types(self) -> Types:
        return Types(self.globals, self.declarations)

    @cached_property
    def constants(self) -> Constants:
        return Constants(self.globals, self.declarations, self.types)

    @cached_property
    def uses(self) -> Uses:
        return Uses(self)

    @cached_property
    def entry_points(self) -> list[EntryPoint]:
        stated = [i for i in self.globals if i.form.name == "OpEntryPoint" and i.ids]
        return [
            EntryPoint(str(o[0]), str(o[2]), i.ids[0], i.ids[1:])
            for i in stated
            if len(o := i.operands) > 2
        ]

    @property
    def has_memory_model(self) -> bool:
        """Whether it has an `OpMemoryModel`, which tells a whole module from a snippet."""
        return any(i.form.name == "OpMemoryModel" for i in self.globals)

    @property
    def is_code_last(self) -> bool:
        """Whether no global instruction follows a function."""
        return self.items[: len(self.globals)] == self.globals

    @property
    def unfinished(self) -> Function | None:
        """The function that the module ends inside of, if it was cut short."""
        last = self.items[-1] if self.items else None
        return last if isinstance(last, Function) and not last.end else None


class Part(NamedTuple):
    """A module in a file, with the lines of other text that come before it."""

    text: tuple[str, ...]
    module: Module
    name: str | None = None  # what the file calls it, such as the name of its array


class Document(NamedTuple):
    """One input: any number of modules, and the text around them."""

    name: str
    parts: tuple[Part, ...]
    trailing_text: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    # For a source file: the reading in which its preprocessor lines are text too. They count
    # against another source file, but not against a binary.
    as_source: "Document | None" = None
    is_quoted: bool = False  # its modules stand in the strings or code blocks of other text


def _split(instructions: list[Instruction]) -> list[Instruction | Function]:
    """Group the instructions of each function; the rest stand alone, wherever they are."""
    items: list[Instruction | Function] = []
    function: Function | None = None
    boundaries = [n for n, i in enumerate(instructions) if i.form.name in _BOUNDARIES]
    items += instructions[: boundaries[0] if boundaries else None]
    for start, stop in zip(boundaries, [*boundaries[1:], None], strict=False):
        first = instructions[start]
        if function and first.form.name == "OpLabel":
            function.blocks.append(Block(first.result, instructions[start:stop]))
        elif first.form.name in FUNCTION_STARTS:
            head = [first]
            while items and isinstance(last := items[-1], Instruction) and last.form.is_line:
                head.append(last)
                items.pop()
            items.append(function := Function(head[::-1]))
            function.head += instructions[start + 1 : stop]
        elif function:
            function.end.append(first)
            function = None
            items += instructions[start + 1 : stop]
        else:
            items += instructions[start:stop]
    return items
