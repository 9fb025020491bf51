"""Which operand of an old instruction stands where which operand of a new one does."""

from spvdiff.align.sequences import common_runs, gaps, index_pairs
from spvdiff.match.matching import Matching
from spvdiff.spirv.instruction import Instruction


def corresponding_ids(
    matching: Matching, old: Instruction, new: Instruction
) -> list[tuple[int, int]]:
    if old.form.group_width and new.form.group_width == old.form.group_width:
        return _in_free_groups(matching, old, new)
    if len(old.ids) == len(new.ids):
        return list(zip(old.ids, new.ids, strict=True))
    # An operand came or went. Line up those that are paired or alike, then equally long gaps.
    before = [id_ if id_ in matching.to_new else matching.old.shape.get(id_) for id_ in old.ids]
    after = [matching.to_old.get(id_) or matching.new.shape.get(id_) for id_ in new.ids]
    runs = common_runs(before, after)
    places = index_pairs(runs)
    for left, right in gaps(runs, len(before), len(after)):
        if len(left) == len(right):
            places += zip(left, right, strict=True)
    return [(old.ids[i], new.ids[j]) for i, j in places]


def _in_free_groups(
    matching: Matching, old: Instruction, new: Instruction
) -> list[tuple[int, int]]:
    """Pair the operands that come in groups of free order, such as a phi's.

    Groups are matched by their last id. If one is left on each side, those pair too.
    """
    width = old.form.group_width
    before = {old.ids[n + width - 1]: old.ids[n : n + width] for n in range(1, len(old.ids), width)}
    found = [(old.ids[0], new.ids[0])]
    rest = []
    for n in range(1, len(new.ids), width):
        group = new.ids[n : n + width]
        if partner := before.pop(matching.to_old.get(group[-1], -1), None):
            found += zip(partner, group, strict=True)
        else:
            rest.append(group)
    if len(rest) == len(before) == 1:
        found += zip(*before.values(), rest[0], strict=True)
    return found
