"""Moved to `present.statements.expression_printer`."""

from spvdiff.present.statements.expression_printer import Text as Text
from spvdiff.present.statements.expression_printer import listed as listed
