"""Moved to `lift.leaves`."""

from spvdiff.lift.leaves import Leaves

Vocabulary = Leaves
