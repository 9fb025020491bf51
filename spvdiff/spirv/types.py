"""A module's types, decoded as they are asked for.

A type refers to others by id, since pointers can form cycles. One that has no class here, or that
is malformed, is None.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from spvdiff.spirv.instruction import FORMS_KEPT, Form, Instruction

ARRAYS = ("OpTypeArray", "OpTypeRuntimeArray", "OpTypeNodePayloadArrayAMDX")
POINTER, STRUCT = "OpTypePointer", "OpTypeStruct"
_MOST_LAYERS = 8  # arrays and pointers looked through at once


class Scalar(NamedTuple):
    kind: str  # "void", "bool", "int", "uint" or "float"
    width: int = 0
    encoding: str = ""  # of a float that is not IEEE 754


class Vector(NamedTuple):
    element: int
    size: int


class Matrix(NamedTuple):
    element: int  # the type of a column
    size: int


class Array(NamedTuple):
    element: int
    length: int | None  # the id of a constant; None for a runtime array


class Struct(NamedTuple):
    members: tuple[int, ...]


class Pointer(NamedTuple):
    storage: str
    pointee: int


class Image(NamedTuple):
    element: int
    dim: str
    is_depth: bool
    is_arrayed: bool
    is_multisampled: bool
    sampled: int  # 1 if used with a sampler, 2 if without, 0 if known only at run time
    format: str
    access: tuple[str, ...]


class SampledImage(NamedTuple):
    image: int


Type = Scalar | Vector | Matrix | Array | Struct | Pointer | Image | SampledImage | None


class Types:
    """The types of one module, by id."""

    def __init__(
        self, instructions: Sequence[Instruction], declarations: Mapping[int, Instruction]
    ) -> None:
        self._instructions = instructions
        self._declarations = declarations
        self._decoded: dict[int, Type] = {}

    def __getitem__(self, id_: int) -> Type:
        if id_ not in self._decoded:
            declaration = self._declarations.get(id_)
            if declaration and declaration.form.name == STRUCT:
                self._decoded[id_] = Struct(tuple(self.members(id_)))
            else:
                self._decoded[id_] = (
                    _decode(declaration.form, declaration.ids) if declaration else None
                )
        return self._decoded[id_]

    @cached_property
    def structs(self) -> dict[int, list[int]]:
        """The member types of each struct, with those of its continuations."""
        structs: dict[int, list[int]] = {}
        members: list[int] = []
        for instruction in self._instructions:
            if instruction.form.name == STRUCT:
                members = structs[instruction.result] = list(instruction.ids)
            elif instruction.form.name == "OpTypeStructContinuedINTEL":
                members += instruction.ids
        return structs

    def members(self, id_: int) -> list[int]:
        """The types of a struct's members; none for any other type."""
        return self.structs.get(id_, [])

    def opcode(self, id_: int) -> str:
        """The opcode that declares a type, or "" if the id is not declared."""
        declaration = self._declarations.get(id_)
        return declaration.form.name if declaration else ""

    def is_void(self, id_: int) -> bool:
        return self.opcode(id_) == "OpTypeVoid"

    def peel(self, id_: int, opcodes: Sequence[str] = ARRAYS) -> tuple[list[Instruction], int]:
        """The arrays around a type, outermost first, and the type inside them."""
        layers: list[Instruction] = []
        while len(layers) < _MOST_LAYERS and self.opcode(id_) in opcodes:
            if not (layer := self._declarations[id_]).ids:
                break
            layers.append(layer)
            id_ = layer.ids[0]
        return layers, id_

    def pointee(self, id_: int) -> int:
        """The type that a typed pointer points to, or 0 for any other type."""
        pointer = self[id_]
        return pointer.pointee if isinstance(pointer, Pointer) else 0

    def held_by(self, variable: Instruction) -> int:
        """The type of what a variable holds; 0 if it states none."""
        if variable.form.name != "OpVariable":
            return variable.ids[1] if len(variable.ids) > 1 else 0
        return self.pointee(variable.ids[0])


@lru_cache(FORMS_KEPT)
def _decode(form: Form, ids: tuple[int, ...]) -> Type:
    match form.name, *Instruction(form, 0, ids).operands:
        case [("OpTypeVoid" | "OpTypeBool") as name]:
            return Scalar(name.removeprefix("OpType").lower())
        case "OpTypeInt", int(width), int(signed):
            return Scalar("int" if signed else "uint", width)
        case "OpTypeFloat", int(width), *encoding:
            return Scalar("float", width, " ".join(map(str, encoding)))
        case "OpTypeVector", int(element), int(size):
            return Vector(element, size)
        case "OpTypeMatrix", int(element), int(size):
            return Matrix(element, size)
        case name, int(element), *_ if name in ARRAYS:
            return Array(element, ids[1] if len(ids) > 1 else None)
        case "OpTypePointer", str(storage), int(pointee):
            return Pointer(storage, pointee)
        case "OpTypeImage", int(element), str(dim), depth, array, multi, int(use), *rest if rest:
            format_, access = str(rest[0]), tuple(map(str, rest[1:]))
            return Image(element, dim, depth == 1, array == 1, multi == 1, use, format_, access)
        case "OpTypeSampledImage", int(image):
            return SampledImage(image)
    return None
