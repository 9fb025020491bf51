"""Moved to `render.formats`."""

from spvdiff.render.formats import render_failure as render_failure
