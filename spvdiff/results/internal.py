"""Marking the fields of a public result that only spvdiff's own packages may use."""

from types import MappingProxyType

# The `metadata` of such a field. It is left out of the reference, and may change in any release.
INTERNAL = MappingProxyType({"internal": True})
