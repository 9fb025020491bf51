"""An instruction's operands with the ids and names taken out, so that files can be compared.

`%9 = OpIAdd %2 %7 %5` has the type `uint`, an id `%`, and the constant `uint 3`.
"""

from collections.abc import Container
from functools import cached_property
from typing import Literal as OneOf
from typing import NamedTuple

from spvdiff.base.text import one_line, shorten
from spvdiff.spirv.glsl import Speller
from spvdiff.spirv.instruction import Instruction, Literal, Operand, stable_hash
from spvdiff.spirv.module import Module
from spvdiff.spirv.sections import is_type, matters_only_where_used

Sort = OneOf["keyword", "number", "string", "constant", "type", "id", "added id", "removed id"]

_STRINGS_ARE_KEYWORDS = ("OpExtension", "OpExtInstImport")
_LONGEST_DECLARATION = 72
_DIGEST_MASK = 0xFFFFFF


class Term(NamedTuple):
    sort: Sort
    value: str  # what is left of the operand without ids and names


def abridge(text: str, width: int) -> str:
    """Shortens a text to one line of bounded length. Different texts stay different."""
    text = one_line(text)
    return text if len(text) <= width else _with_digest(text, stable_hash(text), width)


def _with_digest(text: str, hash_: int, width: int) -> str:
    digest = f" #{hash_ % _DIGEST_MASK:06x}"
    return shorten(text, width - len(digest)) + digest


class Glossary:
    """What the operands of a diff mean in one of its two modules."""

    def __init__(self, module: Module, one_sided: Container[int], one_sided_sort: Sort) -> None:
        self._module = module
        self._speller = Speller(module, with_names=False)
        self._one_sided = one_sided  # ids that the other module lacks
        self._one_sided_sort = one_sided_sort

    def term(self, operand: Operand, opcode: str) -> Term:
        if isinstance(operand, Literal):
            if operand.is_string:
                return Term(
                    "keyword" if opcode in _STRINGS_ARE_KEYWORDS else "string", operand.text
                )
            return Term("number" if isinstance(operand.value, int) else "keyword", operand.text)
        found = self._module.declarations.get(operand)
        if found and matters_only_where_used(found.form):
            return Term("type" if is_type(found.form) else "constant", self._spell(found))
        return Term(self._one_sided_sort if operand in self._one_sided else "id", "%")

    def _spell(self, declaration: Instruction) -> str:
        """Spells a declaration, as in `vec2` or `uint 3`. A digest stands for what is left out."""
        spell, id_ = self._speller.spell, declaration.result
        text = spell(id_)
        if self._module.constants.literal(id_):
            text = f"{spell(declaration.ids[0])} {text}"
        if len(text) > _LONGEST_DECLARATION or "..." in text or "struct" in text:
            return _with_digest(text, self._structure[id_], _LONGEST_DECLARATION)
        return text

    @cached_property
    def _structure(self) -> dict[int, int]:
        hashes: dict[int, int] = {}
        for id_, i in self._module.declarations.items():
            hashes[id_] = hash((i.form.hash, *[hashes.get(used, 0) for used in i.ids]))
        return hashes
