"""Moved to `render.formats`."""

from spvdiff.render.formats import DEFAULT_MAX_LENGTH as DEFAULT_MAX_LENGTH
from spvdiff.render.formats import DEFAULT_WIDTH as DEFAULT_WIDTH
from spvdiff.render.formats import View as View
