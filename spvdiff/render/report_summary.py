"""The words about a `Report` that every format shares."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import Enum
from typing import NamedTuple

from spvdiff.base.text import plural
from spvdiff.render.interface import ImpactSection, sections_by_impact, with_ids
from spvdiff.render.proof import claim, is_partial, label, label_counts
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

FEW_GROUPS = 3  # so many are read more quickly than a table of them

_MOST_NAMED = 3
_MOST_EDITS = 15  # in a table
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


class SharedOutcome(NamedTuple):
    """An input on which files differ, or a reason why they are not proved."""

    proof: Proof  # that of the first file, without what is not true of the others
    files: list[FileChange]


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
    if not can_be_accepted(group):
        return "files that differ:" if differs(group.example.proof) else "odd files:"
    if differs(group.example.proof):
        return "files that differ, which are accepted only one by one:"
    return "odd files, which the group's command leaves out:"


def odd_title(odd: OddFile) -> str:
    return f"{file_title(odd.file)}: {'; '.join(v.removesuffix(';') for v in odd.values)}"


def verdict_line(report: Report) -> str:
    """The last line of a report, as in `code: 570 files (16 code, 554 equivalent); 3 groups`."""
    files = f"{plural(len(report.files), 'file')} ({file_counts(report)}{breaking_files(report)})"
    parts = [files if report.files else "no SPIR-V files to compare"]
    if report.groups:
        parts.append(plural(len(report.groups), "group"))
    if outcomes := proof_counts(report):
        parts.append(f"outcomes: {outcomes}")
    parts += not_compared(report)
    is_renaming = report.verdict == Verdict.TEXT and Verdict.TEXT not in report.counts
    return f"{'renamed' if is_renaming else report.verdict}: {'; '.join(parts)}"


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


def proof_counts(report: Report) -> str:
    """Counts such as `1 differs, 2 same in part, 8 same`; empty without proofs."""
    counts = label_counts(file.proof for file in report.files)
    return ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items())


def group_status(group: Group) -> str:
    """Whether a group breaks the interface, and its outcomes: `breaking; 1 same, 2 undecided`."""
    counts = label_counts(file.proof for file in group.files)
    outcomes = ", ".join(
        f"{n:,} {outcome}" if len(counts) > 1 else outcome for outcome, n in counts.items()
    )
    status = "breaking" if any(map(is_breaking, group.files)) else ""
    return "; ".join(filter(None, (status, outcomes)))


def verdict_and_status(group: Group) -> str:
    return "; ".join(filter(None, (group.verdict, group_status(group))))


def _unproved_files(report: Report) -> list[tuple[FileChange, Proof]]:
    """The files that differ, the undecided ones, then those that are proved only in part.

    Those that are listed as errors are left out.
    """
    proofs = [(f, f.proof) for f in report.files if f.proof and not f.error]
    return [
        *((file, proof) for file, proof in proofs if proof.outcome == "differs"),
        *((file, proof) for file, proof in proofs if proof.outcome == "undecided"),
        *((file, proof) for file, proof in proofs if is_partial(proof)),
    ]


def shared_outcomes(report: Report) -> list[SharedOutcome]:
    """Each input or reason once, with its files. The worst outcome leads, then the commonest."""
    alike = defaultdict(list)
    for file, proof in _unproved_files(report):
        general = replace(proof, module=None, entry_point=None, unobserved=0)
        alike[label(proof), claim(general), proof.input, proof.results].append((file, proof))
    shared = []
    for pairs in alike.values():
        files, proofs = zip(*pairs, strict=True)
        proof = replace(proofs[0], unobserved=sum(proof.unobserved for proof in proofs))
        if len({(other.module, other.entry_point) for other in proofs}) > 1:
            proof = replace(proof, module=None, entry_point=None)
        shared.append(SharedOutcome(proof, list(files)))
    labels = list(label_counts(each.proof for each in shared))
    return sorted(shared, key=lambda f: (labels.index(label(f.proof)), -len(f.files)))


def needs_edit_table(report: Report) -> bool:
    """Whether it saves reading to decide by edit and not by group, or that has begun."""
    if any(edit.is_reviewed for edit in report.edits):
        return True
    is_shared = any(len({file.group for file in edit.files}) > 1 for edit in report.edits)
    return is_shared and len(report.groups) > FEW_GROUPS


def table_edits(edits: Sequence[Edit]) -> tuple[list[Edit], str]:
    """The edits for a table, and words for the rest. Of many, it has the commonest shared ones."""
    if len(edits) <= _MOST_EDITS + 1:
        return list(edits), ""
    shared = sorted((e for e in edits if len(e.files) > 1), key=lambda edit: -len(edit.files))
    chosen = {edit.id for edit in shared[:_MOST_EDITS]}
    most = max(len(edit.files) for edit in edits if edit.id not in chosen)
    count = plural(len(edits) - len(chosen), "more edit" if chosen else "edit")
    spread = f"none in more than {most:,} files" if most > 1 else "each in one file"
    return [edit for edit in edits if edit.id in chosen], f"{count}, {spread}"


def not_compared(report: Report) -> list[str]:
    """A phrase for each kind of file that was left out."""
    sources = sum(file.is_source for file in report.skipped)
    counts = (
        (len(report.skipped) - sources, "file", "skipped"),
        (sources, "shader source", "not compared"),
        (report.stale_sources, "shader", "may not have been rebuilt"),
        (report.other_files, "other changed file", "not looked into"),
    )
    return [f"{plural(count, noun)} {what}" for count, noun, what in counts if count]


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
    with_hints = (replace(f, interface=with_ids(f.interface, gate)) for f in files if f.interface)
    return sections_by_impact(tally_interface(with_hints))


def file_title(file: FileChange) -> str:
    return f"{file.old_path} -> {file.path}" if file.old_path else file.path


def member_titles(group: Group) -> dict[FileChange, tuple[str, str]]:
    """Each file's title, and its outcome in brackets unless the whole group has the same."""
    is_mixed = len(label_counts(file.proof for file in group.files)) > 1
    return {
        file: (file_title(file), f" ({label(file.proof)})" if file.proof and is_mixed else "")
        for file in group.files
    }


def edit_title(edit: Edit) -> str:
    title = f"{edit.pattern.removesuffix(';')}, {edit.aside}" if edit.aside else edit.pattern
    return f"{title} (reviewed)" if edit.is_reviewed else title


def legend(edits: Iterable[Edit]) -> str:
    """What the blanks in these edits' patterns stand for, in a line; empty if they have none."""
    titles = "\n".join(edit_title(e) for e in edits if not e.is_quotation)
    return "; ".join(meaning for blank, meaning in _BLANKS.items() if re.search(blank, titles))


def files_to_name(group: Group) -> str:
    """The name of a group's only file, or those of its odd files; otherwise empty."""
    if len(group.files) == 1:
        return file_title(group.example)
    named, rest = group.odd_files[:_MOST_NAMED], group.odd_files[_MOST_NAMED:]
    more = f" and {len(rest):,} more" if rest else ""
    why = "" if differs(group.example.proof) else "odd: "
    return f"{why}{', '.join(map(file_title, named))}{more}" if named else ""
