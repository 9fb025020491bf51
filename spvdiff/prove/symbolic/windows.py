"""Claims about the few instructions around each change in a long function.

If the two functions are alike but for stretches of straight code, it is enough that each pair of
stretches does the same from any state. So the cost follows the change and not the function.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from spvdiff.compare.space import are_spelled_alike
from spvdiff.prove.symbolic.claims import Claim
from spvdiff.prove.symbolic.composites import Local
from spvdiff.prove.symbolic.functions import any_state, claim_of, shared_variables
from spvdiff.prove.symbolic.runs import Run
from spvdiff.prove.symbolic.side import Side, Sides
from spvdiff.prove.symbolic.walker import Walker
from spvdiff.prove.values import Doubt, Stop, Value
from spvdiff.spirv import types
from spvdiff.spirv.instruction import Instruction, operand_ids
from spvdiff.spirv.module import Function

Window = tuple[list[Instruction], list[Instruction]]

_CHAINS = ("OpAccessChain", "OpInBoundsAccessChain")


def windows(
    old: Function, new: Function, partners: dict[Instruction, Instruction], context: int
) -> list[Window] | None:
    """The stretches that differ, each with so many instructions around it.

    `partners` has each instruction of NEW that is the same in OLD. None if more has changed.
    """
    labels = [[block.label for block in function.blocks] for function in (old, new)]
    if labels[0] != labels[1] or not are_spelled_alike(*(_code(f.head) for f in (old, new))):
        return None
    found: list[Window] = []
    for before, after in zip(old.blocks, new.blocks, strict=True):
        if not are_spelled_alike(before.instructions, after.instructions):
            a, b = _parts(before.instructions), _parts(after.instructions)
            if not are_spelled_alike(a[0], b[0]):
                return None
            found += _stretches(a[1], b[1], partners, context)
    return found


def _code(instructions: Sequence[Instruction]) -> list[Instruction]:
    return [i for i in instructions if not i.form.is_debug]


def _parts(block: list[Instruction]) -> tuple[list[Instruction], list[Instruction]]:
    """A block's label, variables, phis and way out, and the code between those."""
    code = _code(block)
    start = next(n for n, i in enumerate(code) if n and not i.form.is_reorderable)
    end = len(code) - 1 - code[-2].form.name.endswith("Merge")
    return code[:start] + code[end:], code[start:end]


def _stretches(
    old: list[Instruction],
    new: list[Instruction],
    partners: dict[Instruction, Instruction],
    context: int,
) -> Iterator[Window]:
    """Between two stretches, the instructions are spelled alike and in one order."""
    position = {instruction: n for n, instruction in enumerate(old)}
    spans: list[list[int]] = []  # a start and an end in OLD, then in NEW
    a = b = 0
    for j, instruction in enumerate([*new, None]):
        i = position.get(partners.get(instruction), -1) if instruction else len(old)  # type: ignore[arg-type]
        if i < a or (instruction and not are_spelled_alike([old[i]], [instruction])):
            continue
        if (i, j) != (a, b):
            if spans and a - spans[-1][1] <= 2 * context:
                spans[-1][1::2] = i, j
            else:
                spans.append([a, i, b, j])
        a, b = i + 1, j + 1
    for old_start, old_end, new_start, new_end in spans:
        before = min(context, old_start)
        yield (
            old[old_start - before : old_end + context],
            new[new_start - before : new_end + context],
        )


def window_claim(sides: Sides, window: Window) -> Claim:
    """Its results are all variables, and the ids that code outside it uses."""
    live: dict[int, None] = {}
    for side, code in zip(sides, window, strict=True):
        inside = Counter(operand_ids(code))
        live |= {
            i.result: None for i in code if i.result and side.uses[i.result] > inside[i.result]
        }
    if not all(live.keys() <= {i.result for i in code} for code in window):
        raise Stop(Doubt.NOT_MODELLED, "a value that moved")
    variables = [
        id_
        for side, code in zip(sides, window, strict=True)
        for id_ in _variables(sides, side, code)
    ]
    if len(shared_variables(sides, variables)) != len(variables):
        raise Stop(Doubt.NOT_MODELLED, "a variable that only one side has")
    old, new = (_run(side, code, variables, live) for side, code in zip(sides, window, strict=True))
    new.effects.update(i for i in window[1] if i.result in live)
    return claim_of(sides, (old, new), [*variables, *(("value", id_) for id_ in live)])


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
            if not are_spelled_alike(*([s.module.definitions[id_]] for s in sides)):
                raise Stop(Doubt.NOT_MODELLED, "a pointer that changed")
            if found.form.name in _CHAINS:
                ids.append(found.ids[1])
            else:
                yield id_


def _is_logical_pointer(side: Side, id_: int) -> bool:
    found = side.module.types[side.module.type_of(id_)]
    return isinstance(found, types.Pointer) and not side.is_address(found)


def _run(side: Side, code: list[Instruction], variables: list[int], live: dict[int, None]) -> Run:
    def earlier(id_: int) -> Value:
        found = side.module.definitions[id_]
        if id_ in side.module.declarations:
            return side.value(id_)
        if not _is_logical_pointer(side, id_):
            return side.declarations.symbols(found.ids[0], "value", id_)
        if found.form.name not in (*_CHAINS, "OpVariable", "OpFunctionParameter"):
            raise Stop(Doubt.NOT_MODELLED, "a variable pointer")
        return walker.code.evaluate(found) if found.form.name in _CHAINS else Local(id_)

    walker = Walker(side, any_state(side, variables), missing=earlier)
    walker.execute(code)
    if walker.code.state.guard is not side.terms.false:
        walker.code.state.variables.update({("value", id_): walker.value(id_) for id_ in live})
    return walker.finish()
