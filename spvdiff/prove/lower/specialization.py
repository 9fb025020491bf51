"""The specialization constants of a module, and which of them decide a size."""

from typing import NamedTuple

from spvdiff.base.graphs import preorder
from spvdiff.prove.ir.layouts import ScalarLayout
from spvdiff.prove.lower.source import Source
from spvdiff.spirv.constants import Number

SPECIALIZATION = "specialization constant"  # the kind of region


class SpecializationConstant(NamedTuple):
    id: int
    number: int
    name: str
    default: int
    scalar: ScalarLayout
    is_size: bool  # of an array, a vector, a matrix or the workgroup

    @property
    def title(self) -> str:
        return self.name or f"{SPECIALIZATION} {self.number}"


def specialization_constants(source: Source) -> list[SpecializationConstant]:
    """Those that have a number. Several may share one."""
    module, declarations = source.module, source.declarations
    sizes = [id_ for i in module.globals if i.form.name.startswith("OpType") for id_ in i.ids]
    stated = (*source.workgroup_size, *(x for operands in source.modes.values() for x in operands))
    sizes += [operand for operand in stated if isinstance(operand, int)]

    def operands(id_: int) -> tuple[int, ...]:
        return module.declarations[id_].ids[1:] if module.constants.is_specializable(id_) else ()

    deciding, constants = set(preorder(sizes, operands)), []
    for id_ in filter(module.constants.is_specializable, module.declarations):
        constant, number = module.constants[id_], declarations.stated(id_, "SpecId")
        if not isinstance(constant, Number) or number is None:
            continue
        scalar, name = declarations.layout(constant.type), module.names.get(id_, "")
        if isinstance(scalar, ScalarLayout):
            is_size = id_ in deciding
            constants.append(
                SpecializationConstant(id_, number, name, constant.bits, scalar, is_size)
            )
    return constants
