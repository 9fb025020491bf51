"""The specification's rules on the order of instructions, and where a module breaks them.

Order is free only among legal orders, so a comparison asks this of both modules. Only rules on
order are checked: this is no validator.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from spvdiff.analysis.cfg import Exits, control_flow, immediate_dominators
from spvdiff.base.graphs import preorder
from spvdiff.base.subsequences import longest_non_decreasing
from spvdiff.spirv.annotations import is_annotation
from spvdiff.spirv.instruction import UNKNOWN_CATEGORY, Instruction
from spvdiff.spirv.module import Function, Module
from spvdiff.spirv.opcodes import VARIABLES
from spvdiff.spirv.sections import DECLARATIONS, RANKS, has_free_order, section_of

SECTIONS = "the sections of a module come in a fixed order"
DEFINITION_FIRST = "an id must be defined before it is used"
GROUP_LAST = "a decoration group must follow its decorations"
DECLARATIONS_FIRST = "function declarations must precede definitions"
DOMINATOR_FIRST = "a block must follow its dominator"
FALL_THROUGH = "a case must be listed just before the one that it falls through to"
VARIABLES_FIRST = "a function's variables must start its first block"
PHIS_FIRST = "phis must start their block"

_MAY_REFER_AHEAD = ("OpEntryPoint", "OpConditional", "OpExtInstWithForwardRefs")
_OLDER_DEBUG_FORWARD_REFERENCES = ("DebugTypeComposite", "DebugFunction")


class Violation(NamedTuple):
    """A broken rule on order. Moving `instruction`, or else `other`, would mend it."""

    rule: str
    instruction: Instruction
    other: Instruction | None = None


def module_violations(module: Module) -> list[Violation]:
    """The violations outside the bodies of functions."""
    return [*_sections(module), *_definitions(module), *_groups(module), *_prototypes(module)]


def function_violations(function: Function) -> list[Violation]:
    violations = list(_leading_instructions(function))
    if len(function.blocks) > 2:
        graph = control_flow(function)
        violations += (*_block_order(function, graph), *_fall_throughs(function, graph))
    return violations


def _sections(module: Module) -> Iterator[Violation]:
    """Find the fewest instructions that must move to put the sections in order."""
    placed: list[Instruction] = []
    ranks: list[int] = []
    has_function = False
    for item in module.items:
        if isinstance(item, Function):
            has_function = True
            continue
        if item.form.category == UNKNOWN_CATEGORY:
            continue
        rank = RANKS[section_of(item.form)]
        if not has_function:
            placed.append(item)
            ranks.append(rank)
        elif rank < RANKS[DECLARATIONS] or (has_free_order(item.form) and not item.form.extended):
            yield Violation(SECTIONS, item)
    if ranks != sorted(ranks):
        kept = set(longest_non_decreasing(ranks))
        yield from (Violation(SECTIONS, i) for n, i in enumerate(placed) if n not in kept)


def _definitions(module: Module) -> Iterator[Violation]:
    ahead = dict(module.declarations)
    for item in module.items:
        if isinstance(item, Function):
            if ahead:
                for user in item.instructions:
                    yield from _early_uses(user, ahead)
            continue
        if item.form.name == "OpTypeForwardPointer" and item.ids:
            ahead.pop(item.ids[0], None)
        if not ahead.keys().isdisjoint(item.ids):
            yield from _early_uses(item, ahead)
        ahead.pop(item.result, None)


def _early_uses(user: Instruction, ahead: dict[int, Instruction]) -> Iterator[Violation]:
    form, ids = user.form, user.ids
    if form.name.startswith("OpGroup") and is_annotation(form):
        ids = ids[:1]
    elif (
        form.category == UNKNOWN_CATEGORY
        or is_annotation(form)
        or form.name.startswith(_MAY_REFER_AHEAD)
    ):
        return
    elif form.extended and not form.extended.set_name.startswith("NonSemantic."):
        ids = ids[:2] if form.operation in _OLDER_DEBUG_FORWARD_REFERENCES else ids
    for id_ in ids:
        if id_ in ahead and id_ != user.result:
            yield Violation(DEFINITION_FIRST, ahead[id_], user)


def _groups(module: Module) -> Iterator[Violation]:
    groups: dict[int, Instruction] = {}
    for instruction in module.globals:
        name = instruction.form.name
        if name == "OpDecorationGroup":
            groups[instruction.result] = instruction
        elif groups and name.startswith("OpDecorate"):
            for id_ in groups.keys() & instruction.ids[:1]:
                yield Violation(GROUP_LAST, instruction, groups[id_])


def _prototypes(module: Module) -> Iterator[Violation]:
    has_definition = False
    for function in module.functions:
        has_definition |= bool(function.blocks)
        if has_definition and not function.blocks and function.definition.form.name == "OpFunction":
            yield Violation(DECLARATIONS_FIRST, function.definition)


def _leading_instructions(function: Function) -> Iterator[Violation]:
    for n, (_, instructions) in enumerate(function.blocks):
        is_leading = True
        for instruction in instructions[1:]:
            form = instruction.form
            if not form.is_reorderable:
                is_leading &= form.is_debug
            elif form.name in VARIABLES and (n or not is_leading):
                yield Violation(VARIABLES_FIRST, instruction)
            elif not is_leading:
                yield Violation(PHIS_FIRST, instruction)


def _block_order(function: Function, graph: dict[int, Exits]) -> Iterator[Violation]:
    # If some earlier block leads to each one, a path of earlier blocks does, past every dominator.
    reached = {function.blocks[0].label}
    passed = set()
    for label, exits in graph.items():
        if label in reached:
            reached.update(exits.successors)
        else:
            passed.add(label)
    if passed.isdisjoint(reached):
        yield from _early_uses_in_dead_code(function, reached)
        return
    labels = {block.label: block.instructions[0] for block in function.blocks}
    places = {label: n for n, label in enumerate(labels)}
    dominators = immediate_dominators(graph)
    for label, dominator in dominators.items():
        if places[label] < places[dominator]:
            yield Violation(DOMINATOR_FIRST, labels[label], labels[dominator])
    yield from _early_uses_in_dead_code(function, {function.blocks[0].label, *dominators})


def _early_uses_in_dead_code(function: Function, reachable: set[int]) -> Iterator[Violation]:
    """Find uses before definitions in unreachable blocks, which have no dominator to go by."""
    if len(reachable) == len(function.blocks):
        return
    ahead = {i.result: b for b in function.blocks for i in b.instructions[1:] if i.result}
    for label, instructions in function.blocks:
        for user in instructions:
            ahead.pop(user.result, None)
            if label not in reachable and user.form.name != "OpPhi":
                homes = (ahead[id_] for id_ in user.ids if id_ in ahead)
                for home in (block for block in homes if block.label != label):
                    yield Violation(DEFINITION_FIRST, instructions[0], home.instructions[0])


def _fall_throughs(function: Function, graph: dict[int, Exits]) -> Iterator[Violation]:
    headers = {merge: label for label, exits in graph.items() for merge in exits.merges}
    for label, instructions in function.blocks:
        switch = instructions[-1]
        if switch.form.name == "OpSwitch" and graph[label].merges and not switch.form.unknown:
            default, *cases = (id_ for id_ in switch.typed_operands[1:] if isinstance(id_, int))
            targets = ({default, *cases} & graph.keys()) - {graph[label].merges[0]}
            falls_to = {t: _next_case(t, targets, graph, headers) for t in targets}
            if not _are_listed_in_order(default, cases, falls_to):
                yield Violation(FALL_THROUGH, switch)


def _next_case(
    case: int, cases: set[int], graph: dict[int, Exits], headers: dict[int, int]
) -> int | None:
    """The case that this one branches to without leaving the switch."""
    inside: set[int] = set()

    def children(label: int) -> list[int]:
        if label in cases and label != case:
            return []
        inside.add(label)
        return [to for to in graph[label].successors if headers.get(to, label) in inside]

    return next((label for label in preorder([case], children)[1:] if label in cases), None)


def _are_listed_in_order(
    default: int, cases: Sequence[int], falls_to: dict[int, int | None]
) -> bool:
    for case, following in pairwise([*cases, None]):
        target = falls_to.get(case or 0)
        if target == default and default not in cases:  # which has no place in the list
            target = falls_to.get(default)
        if target and following not in (case, target):
            return False
    return True
