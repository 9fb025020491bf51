"""Moved to `present.summary`."""

from spvdiff.present.summary import FOLDED as FOLDED
