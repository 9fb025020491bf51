"""Condensing Khronos's JSON grammars into the compact tables that `grammar` reads.

A table has `instructions`, mapping each opcode to `[names, class, operands, operand labels]`, and
`kinds`, mapping each enumerated operand kind to `[is a mask, {value: [names, parameters]}]`.
Names are the main name and its aliases; operands are kinds with their `?` or `*`. Both are joined
with spaces, and labels with `|`. A capability has a third item: those that it implicitly declares.
"""

import json
import os
from typing import Any

Table = dict[str, Any]

CORE = "core"
CORE_FILE = "spirv.core.grammar.json"


def table_name(text: str) -> str:
    """The name of a grammar's table, from either its file name or the name it is imported by."""
    return "".join(filter(str.isalnum, text.lower()))


def grammar_files(folder: str) -> dict[str, str]:
    """The path of each grammar in a folder, by its table's name."""
    from glob import glob  # only `--grammar` needs it

    names = {
        table_name(name.removeprefix("extinst.").removesuffix(".grammar.json")): name
        for name in sorted(glob("extinst.*.grammar.json", root_dir=folder))
    }
    if os.path.isfile(os.path.join(folder, CORE_FILE)):
        names[CORE] = CORE_FILE
    return {table: os.path.join(folder, name) for table, name in names.items()}


def condense(path: str) -> Table:
    with open(path, "rb") as file:
        source = json.load(file)
    is_core = os.path.basename(path) == CORE_FILE
    instructions: Table = {}
    for entry in source["instructions"]:
        operands = entry.get("operands", [])
        labels = "" if is_core else "|".join(o.get("name", "").strip("'") for o in operands)
        row = [_names(entry, "opname"), str(entry.get("class", "")), _kinds(operands), labels]
        _add(instructions, int(entry["opcode"]), row)
    kinds = {}
    for kind in source.get("operand_kinds", []):
        if kind["category"] in ("BitEnum", "ValueEnum"):
            values: Table = {}
            for entry in kind.get("enumerants", []):
                row = [_names(entry, "enumerant"), _kinds(entry.get("parameters", []))]
                if kind["kind"] == "Capability":
                    row.append(" ".join(entry.get("capabilities", [])))
                _add(values, int(str(entry["value"]), 0), row)
            kinds[kind["kind"]] = [kind["category"] == "BitEnum", values]
    table: Table = {"instructions": instructions, "kinds": kinds}
    if is_core:
        table["version"] = [int(source[f"{part}_version"]) for part in ("major", "minor")]
        table["revision"] = int(source["revision"])
    return table


def _add(rows: Table, number: int, row: list[str]) -> None:
    """Add a row to a table. Older grammars list an alias as a second row with the same number."""
    first = rows.setdefault(str(number), row)
    if first is not row:
        first[0] += " " + row[0]


def _names(entry: Table, key: str) -> str:
    return " ".join([entry[key], *entry.get("aliases", [])])


def _kinds(operands: list[Table]) -> str:
    return " ".join(operand["kind"] + operand.get("quantifier", "") for operand in operands)
