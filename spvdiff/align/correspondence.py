"""What matching proposes, and comparing checks."""

from collections.abc import Mapping
from typing import NamedTuple


class Correspondence(NamedTuple):
    """Two modules by their indexes in their files. One that is added or removed stands alone."""

    old: int | None
    new: int | None
    new_to_old: Mapping[int, int]  # ids
