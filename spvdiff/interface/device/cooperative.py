"""The cooperative matrices and vectors that a module needs.

A device lists the sizes, types and products that it supports, and none is sure to be among them.
The numbers in comments are those of Vulkan's `RuntimeSpirv` rules.
"""

from collections.abc import Iterator

from spvdiff.interface.model.module import ModuleInterface
from spvdiff.spirv.glsl import Speller
from spvdiff.spirv.instruction import Instruction

_WORKGROUP = 2  # a scope
_USES = {"0": "A", "1": "B", "2": "accumulator"}
_COMPONENT_TYPES = {  # `VkComponentTypeKHR`
    str(n): name
    for n, name in enumerate(
        """float16 float32 float64 sint8 sint16 sint32 sint64 uint8 uint16 uint32
        uint64""".split()  # noqa: SIM905
    )
}


def cooperative_features(side: ModuleInterface) -> Iterator[tuple[str, str]]:
    """Each kind of matrix, vector or product that the device must support, with what needs it."""
    speller = _Speller(side)
    for found in side.instructions_of("OpTypeCooperativeMatrix"):  # 06316, 10163, 10165
        yield f"matrices of {speller.matrix(found.result)}", "a cooperative matrix"
    if has_workgroup_matrices(side):  # 10164
        yield "cooperativeMatrixWorkgroupScope", "a cooperative matrix"
    for found in vector_types(side):  # 10095
        yield f"cooperative vectors of {speller.component(found.result)}", "a cooperative vector"
    for found in side.instructions_of("OpCooperativeMatrixMulAdd", "OpCooperativeVector"):
        if feature := _of_operation(speller, found):
            yield feature, found.form.name


def has_workgroup_matrices(side: ModuleInterface) -> bool:
    scopes = (id_ for i in side.instructions_of("OpTypeCooperativeMatrix") for id_ in i.ids[1:2])
    return _WORKGROUP in map(side.module.constants.integer, scopes)


def vector_types(side: ModuleInterface) -> list[Instruction]:
    """The cooperative vector types. Without the capability, their opcode is a long vector's."""
    return side.instructions_of("OpTypeVectorIdEXT") if side.declares("CooperativeVectorNV") else []


class _Speller:
    """Spells types and constants without the module's names, so that a renaming changes nothing."""

    def __init__(self, side: ModuleInterface) -> None:
        self._module = side.module
        self.spell = Speller(side.module, with_names=False).spell

    def matrix(self, id_: int) -> str:
        """The kind of a matrix or a matrix type, as in `16 x 8 half (A, workgroup)`."""
        match self._operands(id_):
            case element, scope, rows, columns, *use:
                notes = [_USES.get(text, text) for text in map(self.spell, use)]
                notes += {"2": ["workgroup"], "3": []}.get(self.spell(scope), [self.spell(scope)])
                size = f"{self.spell(rows)} x {self.spell(columns)} {self.spell(element)}"
                return f"{size} ({', '.join(notes)})" if notes else size
        return "undefined"

    def component(self, id_: int) -> str:
        """The component type of a vector or a vector type."""
        return "".join(map(self.spell, self._operands(id_)[:1]))

    def interpretation(self, id_: int) -> str:
        return _COMPONENT_TYPES.get(self.spell(id_), f"component type {self.spell(id_)}")

    def _operands(self, id_: int) -> tuple[int, ...]:
        type_ = self._module.declarations.get(self._module.type_of(id_) or id_)
        return type_.ids if type_ else ()


def _of_operation(speller: _Speller, found: Instruction) -> str | None:
    read_as = speller.interpretation
    match found.form.name.removeprefix("OpCooperative"), found.ids:
        case "MatrixMulAddKHR" | "MatrixMulAddNV", (result, a, b, c):  # 10059, 10060, 10166
            product = "the product {} * {} + {} = {}".format(
                *map(speller.matrix, (a, b, c, result))
            )
            return " with ".join([product, *(text for text in found.literals if text != "None")])
        case "VectorMatrixMulNV", (result, vector, input_, _, _, matrix, _, _, _, flip, *_):
            added = ""
        case "VectorMatrixMulAddNV", (result, vector, input_, _, _, matrix, _, _, bias, *rest) if (
            len(rest) > 3
        ):
            added, flip = f" + {read_as(bias)}", rest[3]
        case "VectorReduceSumAccumulateNV", (_, _, vector):  # 10092
            return _accumulation(speller.component(vector) == "float")
        case "VectorOuterProductAccumulateNV", (_, _, _, _, _, matrix, *_):  # 10093
            return _accumulation(read_as(matrix) == "float32")
        case _:
            return None
    order = "" if speller.spell(flip) in ("false", "0") else "transposed "  # 10089
    factors = f"{order}{read_as(matrix)} * {speller.component(vector)} as {read_as(input_)}"
    return f"the vector product {factors}{added} = {speller.component(result)}"


def _accumulation(has_32_bits: bool) -> str:
    return f"cooperativeVectorTrainingFloat{32 if has_32_bits else 16}Accumulation"
