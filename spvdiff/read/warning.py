"""`warnings` is in `read.document`."""

from spvdiff.read.document import warnings as warnings
