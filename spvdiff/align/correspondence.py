"""What matching proposes, and comparing checks."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Final, NamedTuple

# The indexes of the two sides, in anything that comes as (old, new).
OLD: Final = 0
NEW: Final = 1

# For each edited struct, by its old id: its new members' indexes, with the old ones.
MemberMaps = Mapping[int, Mapping[int, int]]


class Correspondence(NamedTuple):
    """Two modules by their indexes in their files. One that is added or removed stands alone."""

    old: int | None
    new: int | None
    new_to_old: Mapping[int, int]  # ids
    members: MemberMaps = MappingProxyType({})
    keeps_numbers: bool = False  # of unmatched new ids, where the old module has not used them
