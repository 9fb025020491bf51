"""The result of comparing two trees of files.

As in a `Diff`, every string is one line that is safe to print. The exceptions are `real_path` and
`real_old_path`, which are for opening files.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from spvdiff.results import INTERNAL
from spvdiff.results.cost import Cost
from spvdiff.results.diff import Diff
from spvdiff.results.interface import InterfaceChange, urgency
from spvdiff.results.proof import Proof
from spvdiff.results.verdict import Verdict

FileVerdict = Verdict | Literal["added", "removed", "error"]

Aspect = Literal["values", "places", "declarations", "counts"]
ASPECTS: tuple[Aspect, ...] = "values", "places", "declarations", "counts"

# From what needs most attention to what needs least.
FILE_VERDICTS: tuple[FileVerdict, ...] = (
    "error",
    Verdict.INTERFACE,
    "removed",
    "added",
    Verdict.CODE,
    Verdict.TEXT,
    Verdict.DEBUG,
    Verdict.EQUIVALENT,
    Verdict.IDENTICAL,
)


@dataclass(frozen=True, kw_only=True, slots=True)
class FileChange:
    """What happened to one file. Paths are relative to the trees, with `/` between folders."""

    path: str  # in the new tree, unless the file was removed
    old_path: str | None = None  # if it was renamed
    verdict: FileVerdict
    removed: int = 0  # instructions, as in `Diff`
    added: int = 0
    group: str | None = None  # an id; None for an error, or an identical or equivalent file
    edits: tuple[str, ...] = ()  # ids
    interface: tuple[InterfaceChange, ...] = ()
    error: str | None = None  # the file's name, the place and the cause
    proof: Proof | None = field(default=None, hash=False)  # if it was asked for
    real_path: str = field(repr=False)
    real_old_path: str | None = field(default=None, repr=False)
    # One for each side that was compared.
    checksums: tuple[str, ...] = field(default=(), repr=False, metadata=INTERNAL)
    # What its proof depends on besides those, and so its digest too.
    conditions: tuple[str, ...] = field(default=(), repr=False, metadata=INTERNAL)
    cost: Cost | None = field(default=None, repr=False, compare=False, metadata=INTERNAL)

    @property
    def severity(self) -> Verdict:
        """The verdict that `--fail-on` goes by. An added or removed file counts as `interface`."""
        if not isinstance(self.verdict, Verdict):
            return Verdict.INTERFACE
        return max(self.verdict, Verdict.TEXT) if self.old_path else self.verdict


@dataclass(frozen=True, kw_only=True, slots=True)
class SkippedFile:
    """A changed file that was not compared, though it may hold SPIR-V or is a shader's source."""

    path: str
    reason: str
    is_source: bool = field(default=False, repr=False, metadata=INTERNAL)


class Tally(NamedTuple):
    """Something that some of a group's files have."""

    text: str
    files: int  # how many
    example: str  # the path of one of them


def tally_interface(files: Iterable[FileChange]) -> list[tuple[InterfaceChange, Tally]]:
    """Count the files that have each interface change. Breaking ones lead, then the rarest."""
    by_message: dict[tuple[int, str], tuple[InterfaceChange, set[str]]] = {}
    for file in files:
        for change in file.interface:
            if not change.is_summed_up:
                _, paths = by_message.setdefault((urgency(change), change.message), (change, set()))
                paths.add(file.path)
    tallies = ((c, Tally(c.message, len(paths), min(paths))) for c, paths in by_message.values())
    return sorted(tallies, key=lambda both: (urgency(both[0]), both[1].files, both[1].text))


@dataclass(frozen=True, kw_only=True, slots=True)
class Edit:
    """One rewrite, wherever it occurs."""

    id: str
    pattern: str
    files: tuple[FileChange, ...]  # by path
    aside: str = field(default="", metadata=INTERNAL)  # for after a pattern that says little
    is_quotation: bool = field(default=False, metadata=INTERNAL)  # of text, and so no code
    is_reviewed: bool = field(default=False, metadata=INTERNAL)  # `--reviewed` names it
    # The paths of the files that stand out among all that have it, with what sets each apart.
    odd: Mapping[str, Sequence[str]] = field(default_factory=dict, compare=False, metadata=INTERNAL)


@dataclass(frozen=True, kw_only=True, slots=True)
class Variation:
    """How an edit that all of a group's files have differs between them, in one aspect."""

    edit: str
    aspect: Aspect = "values"
    values: tuple[Tally, ...]  # the rarest first


class OddFile(NamedTuple):
    """A file that its group's command does not take. Not public."""

    file: FileChange
    values: tuple[str, ...]  # that set it apart
    digest: str  # of this file alone
    command: str | None = None  # that takes it


@dataclass(frozen=True, kw_only=True, slots=True)
class Group:
    """Files with the same kinds of edit."""

    id: str
    summary: str  # one line, of bounded length
    verdict: FileVerdict  # of each of its files; never "error"
    edits: tuple[str, ...]  # each kind of edit in words; the summary has only the first few
    files: tuple[FileChange, ...]  # by path
    variations: tuple[Variation, ...]
    interface: tuple[Tally, ...]  # its files' interface changes: breaking, then the rarest first
    example: FileChange  # the one with the smallest diff, of those that are not odd
    diff: Diff | None  # the example's; None if the files were added, removed or only renamed
    odd_files: tuple[FileChange, ...] = ()  # their values are unlike those that most share
    digest: str = ""  # of the paths and bytes of its other files, on both sides
    odd: tuple[OddFile, ...] = field(default=(), metadata=INTERNAL)
    edit_ids: tuple[str, ...] = field(default=(), metadata=INTERNAL)  # one for each of `edits`
    # With the example, they show every kind of statement that its new modules have.
    more_examples: tuple[FileChange, ...] = field(default=(), metadata=INTERNAL)
    # Some value that all its files share is in no pattern, so only the example shows it.
    needs_example: bool = field(default=False, metadata=INTERNAL)
    # Some value in `variations` is abridged, so only its file's diff shows it.
    needs_every_diff: bool = field(default=False, metadata=INTERNAL)
    # For a shell: the command that takes all but the odd files, and one that prints every diff.
    command: str | None = field(default=None, metadata=INTERNAL)
    show_command: str | None = field(default=None, metadata=INTERNAL)


def usual_files(group: Group) -> tuple[FileChange, ...]:
    """The files that accepting a group takes: all but the odd ones."""
    odd = {file.real_path for file in group.odd_files}
    return tuple(file for file in group.files if file.real_path not in odd)


class AcceptCommand(NamedTuple):
    """The pieces, each spelled for a shell, of a command that accepts any groups and files."""

    start: str
    groups: Mapping[str, str]  # by id, the flags that choose one, with its digest
    files: Mapping[FileChange, str]  # the same for each changed file
    deleting: frozenset[FileChange]  # the files that need `--delete`
    end: str


@dataclass(frozen=True, kw_only=True, slots=True)
class Report:
    old_name: str
    new_name: str
    files: tuple[FileChange, ...]  # by path
    groups: tuple[Group, ...]  # breaking, differing, other interface, lone files, the largest
    edits: tuple[Edit, ...] = ()  # the commonest first
    warnings: tuple[str, ...] = ()
    skipped: tuple[SkippedFile, ...] = ()  # by path
    other_files: int = 0  # changed files with no sign of SPIR-V, besides the skipped ones
    # How many sources changed though their modules did not. The first warnings name them.
    stale_sources: int = field(default=0, metadata=INTERNAL)
    diffs: Mapping[FileChange, Diff] = field(
        default_factory=dict, repr=False, compare=False, metadata=INTERNAL
    )
    accept: AcceptCommand | None = field(default=None, repr=False, compare=False, metadata=INTERNAL)

    @property
    def errors(self) -> tuple[FileChange, ...]:
        return tuple(file for file in self.files if file.verdict == "error")

    @property
    def verdict(self) -> Verdict | Literal["error", "skipped"]:
        """The highest severity of any file, unless one could not be compared.

        Trees are never `identical` while a changed file is skipped.
        """
        if self.errors:
            return "error"
        highest = max((file.severity for file in self.files), default=Verdict.IDENTICAL)
        return "skipped" if self.skipped and highest == Verdict.IDENTICAL else highest

    @property
    def counts(self) -> dict[FileVerdict, int]:
        """The number of files of each verdict that occurs, in order of attention."""
        counts = Counter(file.verdict for file in self.files)
        return {verdict: counts[verdict] for verdict in FILE_VERDICTS if verdict in counts}
