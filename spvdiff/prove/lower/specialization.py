"""The specialization constants of a module, and which of them decide a size."""

from typing import NamedTuple

from spvdiff.base.graphs import preorder
from spvdiff.prove.ir.layouts import Scalar
from spvdiff.prove.lower.source import Source
from spvdiff.spirv.constants import Number


class SpecializationConstant(NamedTuple):
    number: int
    name: str
    default: int
    scalar: Scalar
    is_size: bool  # of an array, a vector, a matrix or the workgroup


def specialization_constants(source: Source) -> list[SpecializationConstant]:
    """Those that have a number. Several may share one."""
    module, declarations = source.module, source.declarations
    sizes = [id_ for i in module.globals if i.form.name.startswith("OpType") for id_ in i.ids]
    stated = (*source.workgroup_size, *(x for operands in source.modes.values() for x in operands))
    sizes += [operand for operand in stated if isinstance(operand, int)]

    def operands(id_: int) -> tuple[int, ...]:
        return module.declarations[id_].ids[1:] if module.constants.is_specializable(id_) else ()

    deciding, found = set(preorder(sizes, operands)), []
    for id_ in filter(module.constants.is_specializable, module.declarations):
        constant, number = module.constants[id_], declarations.stated(id_, "SpecId")
        if isinstance(constant, Number) and number is not None:
            scalar = declarations.layout(constant.type)
            if isinstance(scalar, Scalar):
                name = module.names.get(id_, "")
                found.append(
                    SpecializationConstant(number, name, constant.bits, scalar, id_ in deciding)
                )
    return found
