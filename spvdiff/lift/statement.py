"""Moved to `lift.nodes`."""

from spvdiff.lift.nodes import Expression as Expression
from spvdiff.lift.nodes import Statement as Statement
