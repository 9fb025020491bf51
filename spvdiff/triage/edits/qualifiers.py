"""What a qualifier is on, and which things like that it is not on."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from spvdiff.base.text import plural
from spvdiff.present.statements.operators import function_name
from spvdiff.spirv.instruction import VARIABLES, Instruction
from spvdiff.spirv.module import Module
from spvdiff.spirv.roles import address
from spvdiff.spirv.types import Matrix, Scalar, Vector
from spvdiff.triage.edits.occurrence import Circumstance, Facet
from spvdiff.triage.edits.places import memory_name, stage_name


def subject(module: Module, target: Instruction) -> Circumstance:
    """What a qualifier is on, as in `on a vertex input`."""
    name = target.form.name
    if name not in VARIABLES:
        nouns = {"OpFunction": "a function", "OpFunctionParameter": "a parameter"}
        other = "a declaration" if target.result in module.declarations else "a value"
        return (
            Facet.SUBJECT,
            f"on {'a struct' if name == 'OpTypeStruct' else nouns.get(name, other)}",
        )
    storage = target.literals[0] if target.literals else ""
    models = {entry.model for entry in module.entry_points if target.result in entry.interface}
    if storage not in ("Input", "Output") or not models:
        return Facet.SUBJECT, f"on {memory_name(target)}"
    stages = " and ".join(sorted(map(stage_name, models)))
    return Facet.SUBJECT, f"on {'an' if stages[0] in 'aeiou' else 'a'} {stages} {storage.lower()}"


def likeness(module: Module, target: Instruction) -> Hashable:
    """A key that is equal for values, or variables of one storage class, of one scalar kind."""
    types, is_variable = module.types, target.form.name in VARIABLES
    type_ = types.held_by(target) if is_variable else module.type_of(target.result)
    found = types[type_]
    for kind in (Matrix, Vector):
        found = types[found.element] if isinstance(found, kind) else found
    scalar = found._replace(kind=found.kind.lstrip("u")) if isinstance(found, Scalar) else type_
    return scalar, *target.literals[: int(is_variable)]


def passed_over(
    module: Module, alike: Iterable[Instruction], qualifier: str, *, is_added: bool
) -> Iterator[Circumstance]:
    """Describes the like things that lack an added qualifier, or keep a removed one."""
    decoration = module.annotations.decoration
    others = (i for i in alike if bool(decoration(i.result, qualifier)) != is_added)
    for name, count in Counter(_name(module, other) for other in others).items():
        times = f" ({plural(count, 'time')})" * (count > 1)
        yield Facet.PASSED_OVER, f"but not on {name}{times}"


def _name(module: Module, other: Instruction) -> str:
    if other.form.name not in VARIABLES:
        return f"a result of {function_name(other.form.operation)}"
    where = ", ".join(f"{key} {value}" for key, value in address(module, other.result).items())
    return memory_name(other) + f" with {where}" * bool(where)
