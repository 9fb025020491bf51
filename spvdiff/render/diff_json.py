"""Moved to `render.json_output`."""

from spvdiff.render.json_output import proof_json as proof_json
