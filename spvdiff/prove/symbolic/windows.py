"""The claim that two stretches of a long function do the same, from any state.

If the functions are alike but for such stretches, that is enough. So the cost of a proof follows
the change and not the function.
"""

from collections import Counter
from collections.abc import Iterator

from spvdiff.compare.space import are_spelled_alike
from spvdiff.prove.symbolic.claims import Claim
from spvdiff.prove.symbolic.composites import Local
from spvdiff.prove.symbolic.functions import any_state, claim_of, shared_variables
from spvdiff.prove.symbolic.runs import RESULT, Run
from spvdiff.prove.symbolic.shapes import Shape
from spvdiff.prove.symbolic.side import Side, Sides
from spvdiff.prove.symbolic.walker import Walker
from spvdiff.prove.values import Doubt, Stop, Value
from spvdiff.spirv import types
from spvdiff.spirv.instruction import Instruction, operand_ids
from spvdiff.spirv.module import Function

_CHAINS = ("OpAccessChain", "OpInBoundsAccessChain")


def window_claim(sides: Sides, stretches: tuple[Function, Function]) -> Claim:
    """Its results are the variables that both sides have, and the ids that other code uses."""
    codes = [[i for block in found.blocks for i in block.instructions] for found in stretches]
    live: dict[int, None] = {}
    for side, code in zip(sides, codes, strict=True):
        inside = Counter(operand_ids(code))
        values = (i.result for i in code if i.form.has_type)
        live |= {id_: None for id_ in values if side.uses[id_] > inside[id_]}
    if not all(live.keys() <= {i.result for i in code} for code in codes):
        raise Stop(Doubt.NOT_MODELLED, "a value that moved")
    own = [[*_variables(sides, side, code)] for side, code in zip(sides, codes, strict=True)]
    both = shared_variables(sides, own[0] + own[1])
    old, new = (_run(sides[n], stretches[n], own[n] + both, live) for n in (0, 1))
    new.effects.update(i for i in codes[1] if i.result in live)
    return claim_of(sides, (old, new), [*both, *((RESULT, id_) for id_ in live)])


def _variables(sides: Sides, side: Side, code: list[Instruction]) -> Iterator[int]:
    """The private and local variables that the code may reach."""
    own, ids = {i.result for i in code}, list(dict.fromkeys(operand_ids(code)))
    for id_ in ids:
        found = side.module.definitions[id_]
        if found.form.name == "OpFunction":
            yield from side.privates(id_)
        elif id_ in side.outside.variables:
            yield from [id_] * isinstance(side.value(id_), Local)
        elif id_ not in own and _is_logical_pointer(side, id_):
            both = [s.module.definitions[id_] for s in sides if id_ in s.module.definitions]
            if not are_spelled_alike(both[:1], both[-1:]):
                raise Stop(Doubt.NOT_MODELLED, "a pointer that changed")
            if found.form.name in _CHAINS:
                ids.append(found.ids[1])
            else:
                yield id_


def _is_logical_pointer(side: Side, id_: int) -> bool:
    found = side.module.types[side.module.type_of(id_)]
    return isinstance(found, types.Pointer) and not side.is_address(found)


def _run(side: Side, stretch: Function, variables: list[int], live: dict[int, None]) -> Run:
    def earlier(id_: int) -> Value:
        found = side.module.definitions[id_]
        if id_ in side.module.declarations:
            return side.value(id_)
        if not _is_logical_pointer(side, id_):
            return side.declarations.symbols(found.ids[0], "value", id_)
        if found.form.name not in (*_CHAINS, "OpVariable", "OpFunctionParameter"):
            raise Stop(Doubt.NOT_MODELLED, "a variable pointer")
        return walker.instructions.evaluate(found) if found.form.name in _CHAINS else Local(id_)

    walker = Walker(side, any_state(side, variables), missing=earlier)
    return walker.stretch(Shape(stretch), live)
