"""The instructions that break a layout rule on one side only. Their order is no longer free."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from spvdiff.align.by_key import bucket
from spvdiff.align.correspondence import NEW, OLD
from spvdiff.analysis.layout_rules import Violation, function_violations, module_violations
from spvdiff.compare.space import CommonSpace
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module


class BrokenRule(NamedTuple):
    side: int
    rule: str
    instructions: list[Instruction]


def broken_rules(space: CommonSpace) -> list[BrokenRule]:
    violations: list[list[Violation]] = [[], []]
    if not _stands_still(space):
        violations = [module_violations(space.old), module_violations(space.new)]
    old, new = ({f.id: f for f in module.functions} for module in (space.old, space.new))
    for id_, function in old.items():
        if id_ in new and space.unchanged_functions.get(function) is not new[id_]:
            violations[OLD] += function_violations(function)
            violations[NEW] += function_violations(new[id_])
    for side, own, other in ((OLD, old, new), (NEW, new, old)):
        violations[side] += (
            v for id_, f in own.items() if id_ not in other for v in function_violations(f)
        )
    return [
        *_one_sided(OLD, violations[OLD], violations[NEW], space.new),
        *_one_sided(NEW, violations[NEW], violations[OLD], space.old),
    ]


def _stands_still(space: CommonSpace) -> bool:
    """Whether no rule outside the bodies of functions can be broken on one side only."""
    old, new = space.old, space.new
    is_code_last = bool(old.functions) and old.is_code_last
    has_bodies = all(function.blocks for function in old.functions + new.functions)
    return is_code_last and has_bodies and space.has_same_declarations


def _one_sided(
    side: int, own: list[Violation], other: list[Violation], other_module: Module
) -> Iterator[BrokenRule]:
    shared, also_broken = set(map(_key, other)), {violation.rule for violation in other}

    def is_news(violation: Violation) -> bool:
        """Whether a violation is this side's alone.

        If both sides break the rule, an instruction that only one has is just added or removed.
        """
        if violation.rule not in also_broken:
            return True
        ends = [i.result for i in (violation.instruction, violation.other) if i and i.result]
        return _key(violation) not in shared and all(id_ in other_module.ids for id_ in ends)

    for rule, violations in bucket((v.rule, v) for v in own if is_news(v)).items():
        # Either end of a violation may be the one that moved: take the ends that are fewer.
        first = list(dict.fromkeys(v.instruction for v in violations))
        second = list(dict.fromkeys(v.other or v.instruction for v in violations))
        yield BrokenRule(side, rule, second if len(second) < len(first) else first)


def _key(violation: Violation) -> Hashable:
    ends = filter(None, (violation.instruction, violation.other))
    return violation.rule, *(i.result or (i.form.name, i.ids[:1]) for i in ends)
