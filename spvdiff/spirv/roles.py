"""`address` is in `spirv.names`."""

from spvdiff.spirv.names import address as address
