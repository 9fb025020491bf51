"""`INTERNAL` is in `results`."""

from spvdiff.results import INTERNAL as INTERNAL
