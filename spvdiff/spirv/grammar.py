"""The grammar: which operands each instruction takes, and what the enumerants are called."""

import json
import os
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.spirv import khronos
from spvdiff.spirv.khronos import CORE, Table

_TABLES = os.path.join(os.path.dirname(__file__), "tables")
_GRAMMARS_KEPT = 8
# Where the JSON is, from a checkout of SPIRV-Headers or an installation prefix down.
_SUBFOLDERS = (".", "unified1", "include/spirv/unified1")


class Signature(NamedTuple):
    """What the grammar says of one opcode."""

    opcode: int
    name: str
    category: str
    operands: list[str]  # kinds, each followed by `?` if optional or `*` if repeated
    labels: list[str]  # what the operands are called; extended instructions only


def result_operands(*, has_type: bool, has_result: bool) -> list[str]:
    """The kinds that a signature's operands start with."""
    kinds = ["IdResultType"] if has_type else []
    return [*kinds, "IdResult"] if has_result else kinds


class Enumerant(NamedTuple):
    value: int
    name: str
    parameters: list[str]


class Enumeration:
    """The enumerants, or mask bits, of one operand kind."""

    def __init__(self, is_mask: bool, rows: Table) -> None:
        self.is_mask = is_mask
        self._rows = rows

    def by_value(self, value: int) -> Enumerant | None:
        row = self._rows.get(str(value))
        return Enumerant(value, row[0].split()[0], row[1].split()) if row else None

    @cached_property
    def values(self) -> dict[str, int]:
        """Every name and alias, with its value."""
        return _numbers_by_name(self._rows)

    def names_of(self, name: str) -> list[str]:
        """All the names of the enumerant that has this one, the main name first."""
        row = self._rows.get(str(self.values.get(name)))
        return row[0].split() if row else [name]

    def implied_by(self, name: str) -> list[str]:
        """The capabilities that this one declares implicitly, by their main names."""
        row = self._rows.get(str(self.values.get(name)))
        implied = (self.by_value(self.values[other]) for other in row[2].split()) if row else ()
        return [capability.name for capability in implied if capability]

    @cached_property
    def has_parameters(self) -> bool:
        return any(row[1] for row in self._rows.values())


class InstructionSet:
    """The core instructions, or one extended set."""

    def __init__(self, table: Table) -> None:
        self._rows: Table = table["instructions"]
        self._signatures: dict[int, Signature] = {}
        self._kinds = {kind: Enumeration(*entry) for kind, entry in table["kinds"].items()}

    def __iter__(self) -> Iterator[Signature]:
        return (signature for key in self._rows if (signature := self.by_opcode(int(key))))

    def by_opcode(self, opcode: int) -> Signature | None:
        if opcode not in self._signatures and (row := self._rows.get(str(opcode))):
            name, operands, labels = row[0].split()[0], row[2].split(), row[3].split("|")
            self._signatures[opcode] = Signature(opcode, name, row[1], operands, labels)
        return self._signatures.get(opcode)

    def by_name(self, name: str) -> Signature | None:
        opcode = self.opcodes.get(name)
        return None if opcode is None else self.by_opcode(opcode)

    def enumeration(self, kind: str) -> Enumeration | None:
        return self._kinds.get(kind)

    @cached_property
    def opcodes(self) -> dict[str, int]:
        """Every name and alias, with its opcode."""
        return _numbers_by_name(self._rows)


class Grammar:
    """The core grammar, and extended sets loaded when a module imports them."""

    def __init__(self, newer: dict[str, Table]) -> None:
        core = newer.get(CORE) or _bundled(CORE)
        self.core = InstructionSet(core)
        self.version: tuple[int, ...] = tuple(core["version"])
        self.title = "SPIR-V {}.{} revision {}".format(*self.version, core["revision"])
        self._newer = newer
        self._extended: dict[str, InstructionSet] = {}

    def extended(self, import_name: str) -> InstructionSet | None:
        """The set imported by this name. One grammar may serve all versions of a set."""
        exact = khronos.table_name(import_name)
        for name in (exact.rstrip("0123456789"), exact, exact + "100"):
            if name not in self._extended and name != CORE:
                if name in self._newer:
                    self._extended[name] = InstructionSet(self._newer[name])
                elif name in _bundled("index")["extended"]:
                    self._extended[name] = InstructionSet(_bundled(name))
            if name in self._extended:
                return self._extended[name]
        return None


def load_grammar(folder: str | None = None) -> Grammar:
    """The bundled grammar, overlaid with any Khronos JSON files in `folder`."""
    return _load_grammar(folder, None if folder is None else os.path.abspath(folder))


@lru_cache(_GRAMMARS_KEPT)
def _load_grammar(folder: str | None, _absolute: str | None) -> Grammar:
    """The absolute path is in the cache's key, since the current folder may change."""
    if folder is None:
        return Grammar({})
    folders = (os.path.normpath(os.path.join(folder, below)) for below in _SUBFOLDERS)
    files = next(filter(None, map(khronos.grammar_files, folders)), None)
    if not files:
        raise InputError(folder, f"no {khronos.CORE_FILE} or extinst.*.grammar.json here")
    tables = {}
    for name, path in files.items():
        try:
            tables[name] = khronos.condense(path)
        except json.JSONDecodeError as error:
            raise InputError(path, f"not JSON: {error.msg}", f"line {error.lineno}") from None
        except (
            OSError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            RecursionError,
        ) as error:
            raise InputError(path, f"not a Khronos grammar: {error!r}") from None
    for name in tables.keys() & {CORE, *_bundled("index")["extended"]}:
        _keep_main_names(tables[name], _bundled(name))
    return Grammar(tables)


def _keep_main_names(table: Table, bundled: Table) -> None:
    """Make a renamed opcode or enumerant keep its bundled name, which is what the rules know."""
    pairs = [(table["instructions"], bundled["instructions"])]
    for kind in table["kinds"].keys() & bundled["kinds"].keys():
        pairs.append((table["kinds"][kind][1], bundled["kinds"][kind][1]))
    for rows, known in pairs:
        for number in rows.keys() & known.keys():
            names, known_names = rows[number][0].split(), known[number][0].split()
            if not set(names).isdisjoint(known_names):
                rows[number][0] = " ".join(dict.fromkeys(known_names + names))


def generator_name(word: int) -> str:
    """A header's generator word as `spirv-dis` spells it."""
    tool = _bundled("index")["generators"].get(str(word >> 16), f"Unknown({word >> 16})")
    return f"{tool}; {word & 0xFFFF}"


@cache
def _bundled(name: str) -> Table:
    with open(os.path.join(_TABLES, name + ".json"), "rb") as file:
        table: Table = json.load(file)
    return table


def _numbers_by_name(rows: Table) -> dict[str, int]:
    return {name: int(number) for number, row in rows.items() for name in row[0].split()}
