"""Moved to `lift.leaves`."""

from spvdiff.lift.leaves import Symbols as Symbols
