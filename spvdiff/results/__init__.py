"""The results that every renderer reads. `spvdiff` exports the public ones."""

from types import MappingProxyType

ID_DIGITS = 10  # of a breaking change, as `--allow` takes it

# The `metadata` of a public result's field that only spvdiff's own packages may use. Such a field
# is left out of the reference, and may change in any release.
INTERNAL = MappingProxyType({"internal": True})
