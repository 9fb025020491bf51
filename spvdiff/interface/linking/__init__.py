"""Judging a change between stages by the stages on its other side."""
