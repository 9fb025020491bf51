"""The statement view as plain lines."""

import spvdiff

INPUTS = """
layout(location = 0) in vec4 v;
layout(location = 1) flat in int n;
layout(location = 0) out vec4 o;
layout(binding = 0) uniform sampler2D s;
layout(binding = 1) buffer B { mat4 m; float a[]; } b;
"""


def shader(body, functions=""):
    return f"{INPUTS}{functions}\nvoid main() {{\n{body}\n}}\n"


def statement_diff(old, new, **options):
    """A string is assembly."""
    sides = (side.encode() if isinstance(side, str) else side for side in (old, new))
    return spvdiff.diff(*sides, view="statements", **options)


def lines_of(diff):
    return [line for hunk in diff.statements for line in hunk.lines]


def edits(old, new, **options):
    """The `-` and `+` lines, each with its mark."""
    lines = lines_of(statement_diff(old, new, **options))
    return [line.mark + line.text for line in lines if line.mark != " "]


def body_of(module, function="main"):
    """A function's statements on one line."""
    lines = lines_of(statement_diff(module, module, full=True))
    return " ".join([x.text for x in lines if x.function == function][1:-1])
