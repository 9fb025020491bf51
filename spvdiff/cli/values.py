"""The values of the flags that commands share. A flag that a command lacks has its default."""

from typing import NamedTuple

from spvdiff.base.options import (
    DEFAULT_COMPILE_TIMEOUT,
    DEFAULT_CONTEXT,
    DEFAULT_MAX_SIZE,
    DEFAULT_TOLERANCE,
)
from spvdiff.render.view import DEFAULT_MAX_LENGTH
from spvdiff.results.verdict import Verdict


class Flags(NamedTuple):
    """How to compare, what to show and where to write it. `flags.py` declares them."""

    format_name: str = "unified"
    side_by_side: bool = False
    grammar: str | None = None
    max_size: int = DEFAULT_MAX_SIZE
    compile: tuple[tuple[str, str], ...] = ()
    compile_timeout: float = DEFAULT_COMPILE_TIMEOUT
    ignore_debug: bool = False
    ignore_set_binding: bool = False
    ignore_location: bool = False
    validate: bool = False
    target_env: str | None = None
    prove: bool = False
    prove_budget: float = 1.0
    tolerance: float = DEFAULT_TOLERANCE
    given: tuple[str, ...] = ()
    view: str | None = None
    statements: bool = False
    raw_id: bool = False
    no_indent: bool = False
    no_header: bool = False
    context: int = DEFAULT_CONTEXT
    full: bool = False
    stat: bool = False
    functions: tuple[str, ...] = ()
    comment: bool = False
    cost: bool = False
    with_id_map: bool = False
    color: bool = False
    no_color: bool = False
    output: str | None = None
    quiet: bool = False
    max_length: int = DEFAULT_MAX_LENGTH
    fail_on: str = Verdict.DEBUG
    allow: tuple[str, ...] = ()


class TreeFlags(NamedTuple):
    """Which of many files to compare, show or accept. `tree_flags.py` declares them."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    sources: bool = False
    partial: bool = False
    suffixes: tuple[str, str] | None = None
    jobs: int | None = None
    groups: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    edit: tuple[str, ...] = ()
    reviewed: tuple[str, ...] = ()
    expect: tuple[str, ...] = ()
    list_paths: bool = False
    nul: bool = False
