"""Write the grammar tables in `spvdiff/spirv/tables` from KhronosGroup/SPIRV-Headers.

Example: python tools/make_grammar.py SPIRV-Headers/include/spirv
"""

import json
from pathlib import Path
from xml.etree import ElementTree

import click

from spvdiff.spirv import khronos

TABLES = Path(__file__).resolve().parent.parent / "spvdiff" / "spirv" / "tables"


def generators(registry: Path) -> dict[str, str]:
    ids = ElementTree.parse(registry).findall("ids[@type='vendor']/id")
    return {
        entry.attrib["value"]: " ".join(filter(None, map(entry.get, ("vendor", "tool"))))
        for entry in ids
    }


def write(path: Path, table: khronos.Table) -> None:
    """One row a line, so that a new revision reads well as a diff."""
    text = json.dumps(table, separators=(",", ":")).replace('],"', '],\n"')
    path.write_text(text + "\n", encoding="utf-8", newline="\n")


@click.command(help=__doc__)
@click.argument("headers", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--output", type=click.Path(file_okay=False, path_type=Path), default=TABLES)
def main(headers: Path, output: Path) -> None:
    files = khronos.grammar_files(str(headers / "unified1"))
    if khronos.CORE not in files:
        raise click.UsageError(f"{headers} has no unified1/{khronos.CORE_FILE}")
    for stale in output.glob("*.json"):
        stale.unlink()
    for name, path in files.items():
        write(output / f"{name}.json", khronos.condense(path))
    extended = sorted(set(files) - {khronos.CORE})
    index = {"extended": extended, "generators": generators(headers / "spir-v.xml")}
    write(output / "index.json", index)


if __name__ == "__main__":
    main()
