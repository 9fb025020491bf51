"""The one way to spell a type or a constant for people, much as GLSL does.

`mat4[3]`, `usampler2DArray`, `(N * 2)`. The text is of bounded length, so two different things may
read alike.
"""

from contextlib import suppress

from spvdiff.base.text import shorten
from spvdiff.spirv.instruction import Instruction, Literal, Operand
from spvdiff.spirv.module import Module
from spvdiff.spirv.numbers import FLOAT32
from spvdiff.spirv.types import Array, Image, Matrix, Pointer, SampledImage, Scalar, Struct, Vector

NAME_WIDTH = 120
_DEPTH = 4  # of nesting; what lies deeper is "..."
_MOST_PARTS = 8  # operands, parameters
_FLOAT_DIGITS = 9

# A scalar's name, and the prefix that it gives a vector, matrix or image.
_SCALARS = {
    Scalar("void"): ("void", ""),
    Scalar("bool"): ("bool", "b"),
    Scalar("int", 32): ("int", "i"),
    Scalar("uint", 32): ("uint", "u"),
    Scalar("float", 32): ("float", ""),
    Scalar("float", 64): ("double", "d"),
}
_SPACES = {
    "PhysicalStorageBuffer": "",
    "CrossWorkgroup": "global ",
    "Workgroup": "local ",
    "UniformConstant": "constant ",
    "Function": "private ",
    "Generic": "generic ",
}
_OPERATORS = {"IAdd": "+", "ISub": "-", "IMul": "*", "UDiv": "/", "SDiv": "/"}
_ATTACHMENTS = {"SubpassData": "subpassInput", "TileImageDataEXT": "attachmentEXT"}


def brief(name: str) -> str:
    return shorten(name, NAME_WIDTH)


class Speller:
    """Spells the types and constants of one module."""

    def __init__(self, module: Module, *, with_names: bool = True) -> None:
        self.module = module
        self._names = module.names if with_names else {}
        self.types = module.types
        self._spellings: dict[tuple[int, int], str] = {}

    def spell(self, operand: Operand, depth: int = _DEPTH) -> str:
        if isinstance(operand, Literal):
            return brief(operand.plain)
        declaration = self.module.declarations.get(operand)
        if not declaration:
            is_hidden = operand in self.module.only_used and operand not in self.module.undefined
            return "unknown" if is_hidden else "undefined"
        if not depth:
            return "..."
        if (operand, depth) not in self._spellings:
            speller = self._constant if declaration.form.has_type else self._type
            text = speller(declaration, depth - 1) or self._by_grammar(declaration, depth - 1)
            self._spellings[operand, depth] = brief(text)
        return self._spellings[operand, depth]

    def number(self, constant: Instruction) -> str:
        """A scalar's value, in the fewest digits that give the same bits."""
        text = self.module.constants.text(constant.result) or " ".join(constant.literals)
        if self.types[constant.ids[0]] != Scalar("float", 32) or "." not in text or "x" in text:
            return text
        bits = constant.operands[-1]
        for digits in range(1, _FLOAT_DIGITS):
            with suppress(ValueError):  # rounded up out of range
                if FLOAT32.parse(short := f"{float(text):.{digits}g}") == bits:
                    return short
        return text

    def _type(self, declaration: Instruction, depth: int) -> str | None:
        match self.types[declaration.result]:
            case Scalar() as scalar:
                return _scalar(scalar)[0]
            case Struct():
                return self._names.get(declaration.result) or "struct"
            case Array():
                layers, element = self.types.peel(declaration.result)
                return self.spell(element, depth) + "".join(
                    f"[{self._extent(i, depth)}]" for i in layers
                )
            case Pointer(storage, pointee):
                return f"{_SPACES.get(storage, storage + ' ')}{self.spell(pointee, depth)}*"
            case Vector(element, size) if isinstance(self.types[element], Scalar):
                return f"{self._prefix(element)}vec{size}"
            case Matrix(column_type, columns):
                column = self.types[column_type]
                if isinstance(column, Vector) and isinstance(self.types[column.element], Scalar):
                    shape = columns if column.size == columns else f"{columns}x{column.size}"
                    return f"{self._prefix(column.element)}mat{shape}"
            case SampledImage(inner) if isinstance(image := self.types[inner], Image):
                return self._image(image, "sampler")
            case Image() as image:
                return self._image(image, "texture" if image.sampled == 1 else "image")
            case None if declaration.form.name == "OpTypeFunction":
                return self._as_call(declaration, depth)
        return None

    def _extent(self, array: Instruction, depth: int) -> str:
        return "".join(self.spell(length, depth) for length in array.ids[1:2])

    def _prefix(self, element: int) -> str:
        scalar = self.types[element]
        return _scalar(scalar)[1] if isinstance(scalar, Scalar) else ""

    def _image(self, image: Image, stem: str) -> str:
        name = _ATTACHMENTS.get(image.dim) or stem + image.dim.replace("Rect", "2DRect")
        if image.is_multisampled:
            name += "MS"
        if image.is_arrayed:
            name += "Array"
        if image.is_depth:
            name += "Shadow"
        formats = [] if image.format == "Unknown" else [image.format.lower()]
        return " ".join([*image.access, *formats, self._prefix(image.element) + name])

    def _constant(self, declaration: Instruction, depth: int) -> str | None:
        if spec_id := self.module.annotations.decoration(declaration.result, "SpecId"):
            number = " ".join(self.spell(operand, 0) for operand in spec_id.operands)
            return self._names.get(declaration.result) or f"specialization constant {number}"
        if declaration.form.name == "OpSpecConstantOp":
            operation = declaration.literals[0]
            if operation in _OPERATORS and len(declaration.ids) == 3:
                left, right = (self.spell(id_, depth) for id_ in declaration.ids[1:])
                return f"({left} {_OPERATORS[operation]} {right})"
            return f"{operation}({self._list(declaration, 2, depth)})"
        if "Composite" in declaration.form.name:
            return self._as_call(declaration, depth)
        return self.module.constants.text(declaration.result)

    def _as_call(self, declaration: Instruction, depth: int) -> str:
        """Its first operand, a type, and then the others in parentheses."""
        return f"{self.spell(declaration.ids[0], depth)}({self._list(declaration, 1, depth)})"

    def _by_grammar(self, declaration: Instruction, depth: int) -> str:
        name = declaration.form.name.removeprefix("Op").removeprefix("Type")
        name = name[:1].lower() + name[1:]
        return f"{name}<{self._list(declaration, 0, depth)}>" if declaration.form.parts else name

    def _list(self, declaration: Instruction, start: int, depth: int) -> str:
        parts = declaration.typed_operands[start:]
        texts = [self.spell(part, depth) for part in parts[:_MOST_PARTS]]
        if len(parts) > _MOST_PARTS:
            texts.append("...")
        return ", ".join(texts)


def _scalar(scalar: Scalar) -> tuple[str, str]:
    kind, width, encoding = scalar
    if encoding:
        return encoding, encoding + " "
    return _SCALARS.get(scalar) or (f"{kind}{width}_t", f"{kind[0]}{width}")
