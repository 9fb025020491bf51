"""A structural diff for SPIR-V.

What `__all__` lists here, and `spvdiff.testing`, are public. Every other module is private.
"""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from spvdiff.base import options as _options
from spvdiff.base.errors import InputError
from spvdiff.results.verdict import Verdict

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from spvdiff.results.diff import (
        Diff,
        FunctionChange,
        Hunk,
        IdMap,
        Line,
        SourceLine,
        StatementHunk,
        StatementLine,
    )
    from spvdiff.results.interface import InterfaceChange, InterfaceFacts
    from spvdiff.results.proof import InputValue, Proof, ResultValue
    from spvdiff.results.report import (
        Edit,
        FileChange,
        Group,
        Report,
        SkippedFile,
        Tally,
        Variation,
    )

__all__ = [
    "Diff",
    "Edit",
    "FileChange",
    "FunctionChange",
    "Group",
    "Hunk",
    "IdMap",
    "InputError",
    "InputValue",
    "InterfaceChange",
    "InterfaceFacts",
    "Line",
    "Proof",
    "Report",
    "ResultValue",
    "SkippedFile",
    "SourceLine",
    "StatementHunk",
    "StatementLine",
    "Tally",
    "Variation",
    "Verdict",
    "diff",
    "diff_trees",
]

_Given = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def diff(
    old: str | os.PathLike[str] | bytes,
    new: str | os.PathLike[str] | bytes,
    *,
    view: str = _options.INSTRUCTIONS,
    context: int = _options.DEFAULT_CONTEXT,
    full: bool = False,
    raw_id: bool = False,
    comment: bool = False,
    functions: Iterable[str] = (),
    ignore_debug: bool = False,
    ignore_set_binding: bool = False,
    ignore_location: bool = False,
    grammar: str | os.PathLike[str] | None = None,
    max_size: int = _options.DEFAULT_MAX_SIZE,
    compile: Iterable[tuple[str, str]] = (),
    compile_timeout: float = _options.DEFAULT_COMPILE_TIMEOUT,
    prove: bool = False,
    prove_budget: float = 1.0,
    tolerance: float = _options.DEFAULT_TOLERANCE,
    given: _Given = (),
    validate: bool = False,
    target_env: str | None = None,
) -> "Diff":
    """Compare two inputs, each a path or a file's bytes. Bad input raises `InputError`.

    The path of a shader's source is compiled first.
    The keywords mean what the command's flags of the same names do; `context` is `-U`.
    """
    from spvdiff.compile import with_sources_compiled
    from spvdiff.pipeline import diff_inputs
    from spvdiff.read.inputs import load

    options = _checked(
        view=view,
        context=context,
        full=full,
        raw_id=raw_id,
        comment=comment,
        functions=_globs(functions),
        ignore_debug=ignore_debug,
        ignore_set_binding=ignore_set_binding,
        ignore_location=ignore_location,
        grammar=grammar,
        max_size=max_size,
        compile=compile,
        compile_timeout=compile_timeout,
        prove=prove,
        prove_budget=prove_budget,
        tolerance=tolerance,
        given=given,
        validate=validate,
        target_env=target_env,
    )
    inputs = load(old, "old", max_size), load(new, "new", max_size)
    paths = [os.fspath(x) if isinstance(x, str | os.PathLike) else None for x in (old, new)]
    before, after = with_sources_compiled(inputs, paths, options)
    return diff_inputs(before, after, options)


def diff_trees(
    old: str | os.PathLike[str],
    new: str | os.PathLike[str],
    *,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    suffixes: tuple[str, str] | None = None,
    sources: bool = False,
    executor: "Executor | None" = None,
    view: str = _options.INSTRUCTIONS,
    context: int = _options.DEFAULT_CONTEXT,
    ignore_debug: bool = False,
    ignore_set_binding: bool = False,
    ignore_location: bool = False,
    grammar: str | os.PathLike[str] | None = None,
    max_size: int = _options.DEFAULT_MAX_SIZE,
    compile: Iterable[tuple[str, str]] = (),
    compile_timeout: float = _options.DEFAULT_COMPILE_TIMEOUT,
    prove: bool = False,
    prove_budget: float = 1.0,
    tolerance: float = _options.DEFAULT_TOLERANCE,
    given: _Given = (),
    validate: bool = False,
    target_env: str | None = None,
) -> "Report":
    """Compare the SPIR-V files of two folders, and group them by their edits.

    The work is done in this thread unless an `executor` is given. That is sent the files' bytes, so
    its workers need not see the folders, and it is left running. The other keywords mean what the
    command's flags do. A damaged file is a row of the report; a folder that cannot be read, or a
    selection that matches no file, raises `InputError`.
    """
    from spvdiff.triage.running.diffs import without_failing_diffs
    from spvdiff.triage.running.run import Triage
    from spvdiff.triage.running.workers import Workers, core_count
    from spvdiff.triage.trees.folders import folder_trees
    from spvdiff.triage.trees.tree import Selection

    options = _checked(
        view=view,
        context=context,
        grammar=grammar,
        max_size=max_size,
        ignore_debug=ignore_debug,
        ignore_set_binding=ignore_set_binding,
        ignore_location=ignore_location,
        compile=compile,
        compile_timeout=compile_timeout,
        prove=prove,
        prove_budget=prove_budget,
        tolerance=tolerance,
        given=given,
        validate=validate,
        target_env=target_env,
    )
    selection = Selection(_globs(include), _globs(exclude))
    trees = folder_trees(os.fspath(old), os.fspath(new), selection, suffixes)
    if sources or options.compile:
        from spvdiff.triage.trees.compiled import compiled_trees

        trees = compiled_trees(trees, options, core_count())

    def attempt(failed: Mapping[str, str]) -> "Report":
        triage = Triage(trees, options, Workers(executor=executor), failed=failed)
        return triage.with_examples(triage.report())

    return without_failing_diffs(attempt)


def _checked(
    *,
    view: str,
    context: int,
    grammar: str | os.PathLike[str] | None,
    compile: Iterable[tuple[str, str]],
    prove: bool,
    given: _Given,
    validate: bool,
    **others: Any,
) -> _options.Options:
    """The options that the library's keywords stand for. Raises `ValueError` for a bad one."""
    from spvdiff.base.given import given_words, read_given

    if view not in _options.VIEWS:
        raise ValueError(f"view must be {' or '.join(map(repr, _options.VIEWS))}")
    if context < 0:
        raise ValueError("context must not be negative")
    for keyword, largest in (
        ("prove_budget", _options.LARGEST_PROVE_BUDGET),
        ("compile_timeout", _options.LONGEST_COMPILE_TIMEOUT),
    ):
        if not 0 < others[keyword] <= largest:
            raise ValueError(f"{keyword} must be above 0 and up to {largest:,}")
    if not 0 <= others["tolerance"] <= 1:
        raise ValueError("tolerance must be from 0 to 1")
    words = given_words(given)
    conditions, is_whole = read_given(words)
    folder = None if grammar is None else os.fspath(grammar)
    return _options.Options(
        view=view,
        context=context,
        grammar=folder,
        compile=tuple(compile),
        prove=prove or bool(words),
        validate=validate or bool(others["target_env"]),
        given=conditions,
        given_is_whole=is_whole,
        **others,
    )


def _globs(given: Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


if not TYPE_CHECKING:  # or a type checker would allow any name at all

    def __getattr__(name: str) -> object:
        """Loads the types of results on first use: every run of pytest imports this."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from spvdiff.results import diff, interface, proof, report

        return next(getattr(m, name) for m in (diff, interface, proof, report) if hasattr(m, name))
