"""The cooperative matrices and vectors that a module needs.

A device lists the sizes, types and products that it supports, and none is sure to be among them.
"""

from spvdiff.interface.device.rules import SUBGROUP, WORKGROUP, Causes, FeatureRules, Features
from spvdiff.interface.model.module import ModuleInterface
from spvdiff.spirv.glsl import Speller
from spvdiff.spirv.instruction import Instruction, Value
from spvdiff.spirv.types import Scalar

RULES = FeatureRules("Cooperative matrices and vectors")

_USES: dict[Value | None, str] = {0: "A", 1: "B", 2: "accumulator"}
_FLOAT32 = 1  # a component type
_COMPONENT_TYPES: dict[Value | None, str] = dict(  # `VkComponentTypeKHR`
    enumerate(
        """float16 float32 float64 sint8 sint16 sint32 sint64 uint8 uint16 uint32
        uint64""".split()  # noqa: SIM905
    )
)


@RULES.needs_one_of("support for it", vuids="06316, 10163, 10165")
def _matrices(side: ModuleInterface) -> Features:
    """Another size, component type, use or scope of cooperative matrix."""
    speller = _CooperativeSpeller(side)
    for type_ in side.instructions_of("OpTypeCooperativeMatrix"):
        yield f"matrices of {speller.matrix(type_.result)}", "a cooperative matrix"


@RULES.needs("cooperativeMatrixWorkgroupScope", vuids="10164")
def _workgroup_matrices(side: ModuleInterface) -> Causes:
    """A cooperative matrix of workgroup scope."""
    if has_workgroup_matrices(side):
        yield "a cooperative matrix"


@RULES.needs_one_of("support for it", vuids="10059, 10060, 10166")
def _matrix_products(side: ModuleInterface) -> Features:
    """Another product of cooperative matrices."""
    speller = _CooperativeSpeller(side)
    for product in side.instructions_of(
        "OpCooperativeMatrixMulAddKHR", "OpCooperativeMatrixMulAddNV"
    ):
        if len(product.ids) == 4:
            result, a, b, c = map(speller.matrix, product.ids)
            flags = (text for text in product.literals if text != "None")
            yield (
                " with ".join([f"the product {a} * {b} + {c} = {result}", *flags]),
                product.form.name,
            )


@RULES.needs_one_of("support for it", vuids="10095")
def _vectors(side: ModuleInterface) -> Features:
    """Another component type of cooperative vector."""
    speller = _CooperativeSpeller(side)
    for type_ in vector_types(side):
        yield f"cooperative vectors of {speller.component(type_.result)}", "a cooperative vector"


@RULES.needs_one_of("support for it", vuids="10089")
def _vector_products(side: ModuleInterface) -> Features:
    """Another product of a matrix and a cooperative vector."""
    speller = _CooperativeSpeller(side)
    read_as = speller.interpretation
    for product in side.instructions_of("OpCooperativeVectorMatrixMul"):
        match product.form.name.removeprefix("OpCooperativeVectorMatrix"), product.ids:
            case "MulNV", (result, vector, input_, _, _, matrix, _, _, _, transpose, *_):
                added = ""
            case "MulAddNV", (
                result,
                vector,
                input_,
                _,
                _,
                matrix,
                _,
                _,
                bias,
                _,
                _,
                _,
                transpose,
                *_,
            ):
                added = f" + {read_as(bias)}"
            case _:
                continue
        order = "" if side.fixed_value(transpose) == 0 else "transposed "
        factors = f"{order}{read_as(matrix)} * {speller.component(vector)} as {read_as(input_)}"
        yield (
            f"the vector product {factors}{added} = {speller.component(result)}",
            product.form.name,
        )


@RULES.needs_one_of(
    "the property for that width, such as `cooperativeVectorTrainingFloat32Accumulation`",
    vuids="10092, 10093",
)
def _accumulations(side: ModuleInterface) -> Features:
    """Cooperative vectors accumulated in another width."""
    for operation in side.instructions_of("OpCooperativeVector"):
        match operation.form.name, operation.ids:
            case "OpCooperativeVectorReduceSumAccumulateNV", (_, _, vector):
                components = _type_operands(side, vector)[:1]
                is_wide = any(side.types[id_] == Scalar("float", 32) for id_ in components)
            case "OpCooperativeVectorOuterProductAccumulateNV", (_, _, _, _, _, matrix, *_):
                is_wide = side.fixed_value(matrix) == _FLOAT32
            case _:
                continue
        width = 32 if is_wide else 16
        yield f"cooperativeVectorTrainingFloat{width}Accumulation", operation.form.name


def has_workgroup_matrices(side: ModuleInterface) -> bool:
    scopes = (id_ for i in side.instructions_of("OpTypeCooperativeMatrix") for id_ in i.ids[1:2])
    return WORKGROUP in map(side.module.constants.integer, scopes)


def vector_types(side: ModuleInterface) -> list[Instruction]:
    """The cooperative vector types. Without the capability, their opcode is a long vector's."""
    return side.instructions_of("OpTypeVectorIdEXT") if side.declares("CooperativeVectorNV") else []


def _type_operands(side: ModuleInterface, id_: int) -> tuple[int, ...]:
    """The operands of a type, or of a value's type."""
    type_ = side.module.declarations.get(side.module.type_of(id_) or id_)
    return type_.ids if type_ else ()


class _CooperativeSpeller:
    """Spells types and constants without the module's names, so that a renaming changes nothing."""

    def __init__(self, side: ModuleInterface) -> None:
        self._side = side
        self._spell = Speller(side.module, with_names=False).spell

    def matrix(self, id_: int) -> str:
        """The kind of a matrix or a matrix type, as in `16 x 8 half (A, workgroup)`."""
        spell, value = self._spell, self._side.fixed_value
        match _type_operands(self._side, id_):
            case element, scope, rows, columns, *uses:
                notes = [_USES.get(value(use)) or spell(use) for use in uses]
                if value(scope) != SUBGROUP:
                    notes.append("workgroup" if value(scope) == WORKGROUP else spell(scope))
                size = f"{spell(rows)} x {spell(columns)} {spell(element)}"
                return f"{size} ({', '.join(notes)})" if notes else size
        return "undefined"

    def component(self, id_: int) -> str:
        """The component type of a vector or a vector type."""
        return "".join(map(self._spell, _type_operands(self._side, id_)[:1]))

    def interpretation(self, id_: int) -> str:
        name = _COMPONENT_TYPES.get(self._side.fixed_value(id_))
        return name or f"component type {self._spell(id_)}"
