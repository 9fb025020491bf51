"""The results that every renderer reads. `spvdiff` exports the public ones."""

from types import MappingProxyType

# The `metadata` of a public result's field that only spvdiff's own packages may use. Such a field
# is left out of the reference, and may change in any release.
INTERNAL = MappingProxyType({"internal": True})
