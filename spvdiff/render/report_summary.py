"""The words about a `Report` that every format shares."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from enum import Enum

from spvdiff.base.text import plural
from spvdiff.render.interface import ImpactSection, sections_by_impact, with_ids
from spvdiff.render.proof import is_partial, label, label_counts
from spvdiff.results.gate import Gate, is_breaking
from spvdiff.results.proof import Proof, differs
from spvdiff.results.report import (
    FILE_VERDICTS,
    Edit,
    FileChange,
    Group,
    OddFile,
    Report,
    Tally,
    tally_interface,
)
from spvdiff.results.verdict import Verdict

_MOST_NAMED = 3
_BLANKS = {
    r"\$[0-9]": "$1 is a value or a variable",
    r"#": "# is a constant or a component",
    r"\bT\b": "T is a type",
    r"(?<![\w\"])_(?![\w\"])": "_ has no name",
    r"[ (]\.\.\.": "... is unchanged, or more of the same",
}


class Diffs(Enum):
    """Which of a group's diffs a report shows in full."""

    NONE, EXAMPLE, ALL = range(3)


def shows_every_value(group: Group, diffs: Diffs) -> bool:
    """Whether these diffs, beside the group's uncut lists, leave no value of its files unseen.

    A report prints the commands that accept a group's files only if so.
    """
    if diffs is Diffs.ALL:
        return True
    return not group.needs_every_diff and (diffs is Diffs.EXAMPLE or not group.needs_example)


def can_be_accepted(group: Group) -> bool:
    return bool(group.command or any(odd.command for odd in group.odd))


def odd_heading(group: Group) -> str:
    if differs(group.example.proof):
        return "files that differ, which are accepted only one by one:"
    return "odd files, which the group's command leaves out:"


def odd_title(odd: OddFile) -> str:
    return f"{file_title(odd.file)}: {'; '.join(odd.values)}"


def verdict_line(report: Report) -> str:
    """The last line of a report, as in `code: 570 files (16 code, 554 equivalent); 3 groups`."""
    files = f"{plural(len(report.files), 'file')} ({file_counts(report)}{breaking_files(report)})"
    said = [files if report.files else "no SPIR-V files to compare"]
    said += [plural(len(report.groups), "group")] * bool(report.groups)
    said += outcomes_line(report)
    is_renaming = report.verdict == Verdict.TEXT and Verdict.TEXT not in report.counts
    return (
        f"{'renamed' if is_renaming else report.verdict}: {'; '.join(said + not_compared(report))}"
    )


def file_counts(report: Report) -> str:
    """The number of files of each verdict, as in `16 code, 2 renamed, 554 equivalent`."""
    return ", ".join(f"{count:,} {word}" for word, count in counts_by_verdict(report).items())


def counts_by_verdict(report: Report) -> Counter[str]:
    """Count the files by verdict. One that only moved counts as `renamed`."""
    counts = Counter[str]()
    for file in sorted(
        report.files, key=lambda f: (FILE_VERDICTS.index(f.verdict), not f.old_path)
    ):
        is_same = file.verdict in (Verdict.IDENTICAL, Verdict.EQUIVALENT)
        counts["renamed" if file.old_path and is_same else file.verdict] += 1
    return counts


def outcomes_line(report: Report) -> list[str]:
    """A line such as `outcomes: 1 differs, 8 same`, or none if no proof was asked for."""
    return [f"outcomes: {listed}"] if (listed := proof_counts(report)) else []


def proof_counts(report: Report) -> str:
    """Counts such as `1 differs, 2 same in part, 8 same`; empty without proofs."""
    counts = label_counts(file.proof for file in report.files)
    return ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items())


def group_outcomes(group: Group) -> str:
    """A group's outcomes, as in `1 differs, 2 undecided`, or the one that all share."""
    counts = label_counts(file.proof for file in group.files)
    return ", ".join(
        f"{n:,} {outcome}" if len(counts) > 1 else outcome for outcome, n in counts.items()
    )


def unproved_files(report: Report) -> list[tuple[FileChange, Proof]]:
    """The files that differ, the undecided ones, then those that are proved only in part.

    Those that are listed as errors are left out.
    """
    found = [(f, f.proof) for f in report.files if f.proof and not f.error]
    return [
        (f, p) for outcome in ("differs", "undecided") for f, p in found if p.outcome == outcome
    ] + [(f, p) for f, p in found if is_partial(p)]


def not_compared(report: Report) -> list[str]:
    sources = sum(file.is_source for file in report.skipped)
    unreadable = len(report.skipped) - sources
    said = [f"{plural(unreadable, 'file')} skipped"] * bool(unreadable)
    if sources:
        said.append(f"{plural(sources, 'shader source')} not compared")
    others = f"{plural(report.other_files, 'other changed file')} not looked into"
    if report.stale_sources:
        said.append(f"{plural(report.stale_sources, 'shader')} may not have been rebuilt")
    return said + [others] * bool(report.other_files)


def skipped_lines(report: Report, most_sources: int) -> list[str]:
    """A line for each skipped file, with its reason. Further shader sources are only counted."""
    sources = [file for file in report.skipped if file.is_source]
    shown = [file for file in report.skipped if not file.is_source] + sources[:most_sources]
    lines = [f"{file.path}: {file.reason}" for file in shown]
    if rest := sources[most_sources:]:
        lines.append(f"{plural(len(rest), 'more shader source')} (--stat shows all)")
    return lines


def breaking_files(report: Report) -> str:
    count = sum(map(is_breaking, report.files))
    return f"; {count:,} with breaking changes" if count else ""


def tallied_sections(files: Iterable[FileChange], gate: Gate) -> list[ImpactSection[Tally]]:
    """The interface changes of many files, each once. In a section the rarest come first."""
    told = (replace(f, interface=with_ids(f.interface, gate)) for f in files if f.interface)
    return sections_by_impact(tally_interface(told))


def file_title(file: FileChange) -> str:
    return f"{file.old_path} -> {file.path}" if file.old_path else file.path


def outcome_aside(file: FileChange) -> str:
    return f" ({label(file.proof)})" if file.proof else ""


def edit_title(edit: Edit) -> str:
    title = f"{edit.pattern.removesuffix(';')}, {edit.aside}" if edit.aside else edit.pattern
    return f"{title} (reviewed)" if edit.is_reviewed else title


def legend(edits: Iterable[Edit]) -> str:
    """What the blanks in these edits' patterns stand for, in a line; empty if they have none."""
    titles = "\n".join(map(edit_title, edits))
    return "; ".join(meaning for blank, meaning in _BLANKS.items() if re.search(blank, titles))


def files_to_name(group: Group) -> str:
    """The name of a group's only file, or those of its odd files; otherwise empty."""
    if len(group.files) == 1:
        return file_title(group.example)
    named, rest = group.odd_files[:_MOST_NAMED], group.odd_files[_MOST_NAMED:]
    more = f" and {len(rest):,} more" if rest else ""
    why = "" if differs(group.example.proof) else "odd: "
    return f"{why}{', '.join(map(file_title, named))}{more}" if named else ""
