"""How a result should look, whichever format shows it."""

from typing import NamedTuple

from spvdiff.results.gate import Gate

DEFAULT_WIDTH = 160  # columns, where no terminal says
DEFAULT_MAX_LENGTH = 65_536  # characters in a GitHub comment


class View(NamedTuple):
    color: bool = False
    width: int = DEFAULT_WIDTH
    indent: bool = True
    stat: bool = False  # a row for each function in place of the hunks
    with_id_map: bool = False
    cost: bool = False
    max_length: int = DEFAULT_MAX_LENGTH  # of markdown
    gate: Gate = Gate()  # JUnit tells passes from failures
