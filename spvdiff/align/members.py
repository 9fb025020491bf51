"""Which member of a struct is which member of its new version.

Names decide where there are any. Without them, uses vote: the code that read member 2 now reads
member 3. What is left goes by type, offset and order.
"""

from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from spvdiff.align.by_key import Pairing
from spvdiff.align.by_name import all_named, pair_by_names, stem
from spvdiff.align.sequences import common_runs, index_pairs
from spvdiff.base.subsequences import longest_non_decreasing

Votes = Mapping[tuple[int, int], int]  # for an old and a new index

_PAIR_WORTH = 2  # against 1 for each change in how far members have moved


class Member(NamedTuple):
    number: int
    name: str
    type: Hashable  # equal for equal types
    address: Hashable  # its offset or location; alike for all members that state neither
    offset: int | None
    is_struct: bool
    traits: Hashable = None  # its other decorations

    @property
    def signature(self) -> Hashable:
        return self.address, self.type, self.traits

    @property
    def likenesses(self) -> tuple[Hashable, Hashable]:
        return self.type, None


_MemberPairs = list[tuple[Member, Member]]


def pair_members(old: Sequence[Member], new: Sequence[Member], votes: Votes) -> dict[int, int]:
    """Map the index of each new member that has a partner to the partner's index."""
    if [(m.name, m.address, m.type) for m in old] == [(m.name, m.address, m.type) for m in new]:
        return {member.number: member.number for member in new}
    positional = _are_named_by_index(old) and _are_named_by_index(new)
    pairs = Pairing(old, new) if positional else pair_by_names(old, new)
    if positional or not all_named(pairs):
        options = [_by_offset(pairs), _in_order(pairs)]
        if votes:
            options.append(_by_votes(pairs, votes))
        pairs.add(min(options, key=lambda option: (-_support(option, votes), _cost(option))))
        pairs.by(lambda member: (member.address,))
    else:
        pairs.by(lambda member: (member.address, member.type))
        pairs.by(lambda member: member.is_struct and (member.address,))
    return {after.number: before.number for after, before in pairs.old_of.items()}


def _are_named_by_index(members: Sequence[Member]) -> bool:
    """Whether the names are only `_m0`, `_m1` and so on, which identify nothing."""
    return all(member.name == f"{stem(members[0].name)}{member.number}" for member in members)


def _by_offset(pairs: Pairing[Member]) -> _MemberPairs:
    """Pair the members on the assumption that most kept their offsets."""
    trial = Pairing(pairs.old, pairs.new)
    trial.by(lambda member: member.address and (member.address, member.type))
    return [(old, new) for new, old in trial.old_of.items()] + _in_order(trial)


def _in_order(pairs: Pairing[Member]) -> _MemberPairs:
    """Pair the members on the assumption that most kept their order."""
    runs = common_runs([m.type for m in pairs.old], [m.type for m in pairs.new])
    return [(pairs.old[i], pairs.new[j]) for i, j in index_pairs(runs)]


def _by_votes(pairs: Pairing[Member], votes: Votes) -> _MemberPairs:
    """Pair the members by how the code uses them.

    Two of one type never change places by votes alone, since that is likelier a wrong read.
    """
    old, new = ({member.number: member for member in side} for side in (pairs.old, pairs.new))
    chosen = []
    for i, j in sorted(votes, key=lambda pair: (-votes[pair], pair)):
        if i in old and j in new and (old[i].type == new[j].type or old[i].offset == new[j].offset):
            chosen.append((old.pop(i), new.pop(j)))
    chosen.sort(key=lambda pair: pair[0].number)
    anchors = [chosen[n] for n in longest_non_decreasing([after.number for _, after in chosen])]
    paired = list(anchors)
    numbers = [(-1, -1), *((a.number, b.number) for a, b in anchors), (1 << 32, 1 << 32)]
    for (i, j), (old_stop, new_stop) in pairwise(numbers):
        if old_stop - i > 1 and new_stop - j > 1:
            before = [member for member in pairs.old if i < member.number < old_stop]
            between = Pairing(
                before, [member for member in pairs.new if j < member.number < new_stop]
            )
            paired += min(_by_offset(between), _in_order(between), key=_cost)
    rest = Pairing(pairs.old, pairs.new)
    rest.add(paired)
    rest.by(lambda member: (member.type,), unique=True)
    moved = [(a, b) for b, a in rest.old_of.items() if votes.get((a.number, b.number))]
    return list(dict.fromkeys(paired + moved))


def _support(pairs: _MemberPairs, votes: Votes) -> int:
    return sum(votes.get((old.number, new.number), 0) for old, new in pairs)


def _cost(pairs: _MemberPairs) -> int:
    """Score a pairing. It is lower for more pairs, and for fewer different shifts among them."""
    shifts = [0] + [shift(*pair) for pair in sorted(pairs, key=lambda pair: pair[1].number)]
    return sum(a != b for a, b in pairwise(shifts)) - _PAIR_WORTH * len(pairs)


def shift(old: Member, new: Member) -> int:
    """How many bytes a member has moved."""
    return 0 if old.offset is None or new.offset is None else new.offset - old.offset
