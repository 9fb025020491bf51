"""What is said of a comparison however it is shown: verdict, counts and interface changes."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from spvdiff.base.options import Options
from spvdiff.base.text import one_line
from spvdiff.compare.documents import DocumentDiff
from spvdiff.interface import find_changes
from spvdiff.results.verdict import Verdict
from spvdiff.spirv.grammar import load_grammar

if TYPE_CHECKING:
    from spvdiff.interface.validity import Validator
    from spvdiff.results.interface import InterfaceChange


class Summary(NamedTuple):
    verdict: Verdict
    removed: int
    added: int
    interface: tuple[InterfaceChange, ...]
    warnings: tuple[str, ...]


def summarize(
    diff: DocumentDiff, options: Options, known: tuple[InterfaceChange, ...] | None = None
) -> Summary:
    """Sums a comparison up. `known` are its interface changes, if they were found before."""
    changes = find_changes(diff, load_grammar(options.grammar)) if known is None else known
    said = [*diff.old.warnings, *diff.new.warnings]
    if options.validate:
        from spvdiff.results.interface import finished

        invalid, faults = validator(options).compare(diff)
        changes = finished([*invalid, *changes]) if known is None else known
        said += faults
    warnings = tuple(dict.fromkeys(map(one_line, said)))
    verdict = Verdict.INTERFACE if changes else diff.verdict
    return Summary(verdict, diff.removed, diff.added, changes, warnings)


def validator(options: Options) -> Validator:
    from spvdiff.interface.validity import Validator

    return Validator(options.target_env, load_grammar(options.grammar))
