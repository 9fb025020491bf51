"""Moved to `render.markdown.fitting`."""

from spvdiff.render.markdown.fitting import CHANGES as CHANGES
from spvdiff.render.markdown.fitting import NO_CHANGES as NO_CHANGES
from spvdiff.render.markdown.fitting import has_news as has_news
