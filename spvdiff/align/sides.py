"""The indexes of the two sides, in anything that comes as (old, new)."""

from typing import Final

OLD: Final = 0
NEW: Final = 1
