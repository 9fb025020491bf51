"""Moved to `render.terminal.unified`."""

from spvdiff.render.terminal.unified import verdict_line as verdict_line
