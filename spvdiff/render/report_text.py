"""A `Report` for a terminal: what was not compared, proofs, edits, groups, then an overview."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from spvdiff.base.text import plural
from spvdiff.render import cost, proof, unified
from spvdiff.render.paint import ATTENTION, FILE, NOTE, Painter, painter
from spvdiff.render.report_summary import (
    Diffs,
    can_be_accepted,
    edit_title,
    file_title,
    files_to_name,
    group_outcomes,
    legend,
    odd_heading,
    odd_title,
    outcome_aside,
    shows_every_value,
    skipped_lines,
    tallied_sections,
    unproved_files,
    verdict_line,
)
from spvdiff.render.view import View
from spvdiff.results.diff import Diff
from spvdiff.results.report import Edit, Group, OddFile, Report, Tally
from spvdiff.results.verdict import Verdict

_MOST_ROWS = 30
_MOST_EDITS = 12
_MOST_VARIATIONS = 6
_MOST_TALLIES = 5
_MOST_FILES = 5
_MOST_EXAMPLE_LINES = 40
_ERROR = "bold red"


def render(
    report: Report, view: View, render_diff: Callable[[Diff, View], str] = unified.render
) -> str:
    paint = painter(view.color)
    lines = [f"{paint('error:', _ERROR)} {file.error}" for file in report.errors]
    skipped = skipped_lines(report, len(report.skipped) if view.stat else _MOST_ROWS)
    lines += (f"{paint('skipped:', ATTENTION)} {line}" for line in skipped)
    lines += _proofs(report, len(report.files) if view.stat else _MOST_ROWS, paint)
    lines += [""] * bool(lines)
    lines += _table(report.edits, len(report.edits) if view.stat else _MOST_ROWS, paint)
    for group in () if view.stat else report.groups:
        # The group's own lines tell of the interface, and the report's first lines of the proof.
        examples = [
            render_diff(replace(diff, interface=(), proof=None), view).split("\n")[:-1]
            for diff in (group.diff, *map(report.diffs.get, group.more_examples))
            if diff
        ]
        is_whole = all(len(example) <= _MOST_EXAMPLE_LINES + 1 for example in examples)
        lines += describe(group, view, diffs=Diffs.EXAMPLE if is_whole else Diffs.NONE)
        lines += (line for example in examples for line in _cut_short(example, group, paint))
        lines.append("")
    if view.stat:
        lines += _what_broke(report, view, paint)
    if view.stat or len(report.groups) > 1:
        lines += _overview(report.groups, paint)
    lines += cost_lines(report, view)
    return "".join(line + "\n" for line in [*lines, paint(verdict_line(report), FILE)])


def cost_lines(report: Report, view: View) -> list[str]:
    return [*cost.lines(cost.tree_table(cost.of_report(report)))] if view.cost else []


def describe(
    group: Group, view: View, *, whole: bool = False, diffs: Diffs = Diffs.NONE
) -> Iterator[str]:
    """All that there is to say of a group but its diffs. Unless `whole`, long lists are cut.

    `diffs` are those that the caller shows with it.
    """
    paint = painter(view.color)
    is_cut = False

    def first(lines: Sequence[str], most: int, indent: str, noun: str) -> Iterator[str]:
        nonlocal is_cut
        shown = lines if whole or len(lines) <= most + 1 else lines[:most]
        yield from (indent + line for line in shown)
        if left := len(lines) - len(shown):
            is_cut = True
            yield indent + paint(f"... {plural(left, f'more {noun}')}", NOTE)

    def tallies(found: Sequence[Tally], noun: str) -> Iterator[str]:
        lines = [f"{tally.text}  {paint(_share(tally, group), NOTE)}".rstrip() for tally in found]
        return first(lines, _MOST_TALLIES, "    ", noun)

    heading = f"== group {group.id}: {group.verdict}, {plural(len(group.files), 'file')}"
    yield paint("; ".join(filter(None, (heading, group_outcomes(group)))), _style(group))
    yield from first(group.edits, _MOST_EDITS, "  ", "edit")
    for title, is_breaking, changes in tallied_sections(group.files, view.gate):
        yield "  " + paint(f"{title}:", ATTENTION if is_breaking else NOTE)
        yield from tallies(changes, "change")
    variations = group.variations if whole else group.variations[:_MOST_VARIATIONS]
    for variation in variations:
        yield f"  {paint(f'{variation.aspect} differ', ATTENTION)} in {variation.edit}"
        yield from tallies(variation.values, "value")
    if left := len(group.variations) - len(variations):
        is_cut = True
        yield "  " + paint(f"... {plural(left, 'more list')} of what differs", NOTE)
    may_accept = not is_cut and shows_every_value(group, diffs)
    if group.odd:
        yield "  " + paint(odd_heading(group), ATTENTION)
        odd = [_odd_lines(odd, may_accept, paint) for odd in group.odd]
        yield from "\n".join(first(odd, _MOST_FILES, "    ", "file")).split("\n")
    if not whole and (len(group.files) > 1 or not group.diff):
        yield "  files:"
        # Of files that only came, went or moved, the names are all that there is to review.
        most = _MOST_FILES if group.diff else len(group.files)
        titles = [file_title(file) + outcome_aside(file) for file in group.files]
        yield from first(titles, most, "    ", "file")
    if may_accept and group.command:
        yield f"  {paint('to accept:', NOTE)} {group.command}"
    elif not may_accept and can_be_accepted(group):
        yield f"  {paint('to see all of it, and how to accept it:', NOTE)} {group.show_command}"


def _odd_lines(odd: OddFile, may_accept: bool, paint: Painter) -> str:
    command = f"\n      {paint('to accept it alone:', NOTE)} {odd.command}"
    return odd_title(odd) + command * bool(may_accept and odd.command)


def _share(tally: Tally, group: Group) -> str:
    return "" if tally.files == len(group.files) else _holders(tally)


def _holders(tally: Tally) -> str:
    return f"({tally.example})" if tally.files == 1 else f"({tally.files:,} files)"


def _cut_short(lines: list[str], group: Group, paint: Painter) -> list[str]:
    if len(lines) <= _MOST_EXAMPLE_LINES + 1:
        return lines
    left = plural(len(lines) - _MOST_EXAMPLE_LINES, "more line")
    return [*lines[:_MOST_EXAMPLE_LINES], paint(f"... {left} (--group {group.id} shows all)", NOTE)]


def _proofs(report: Report, most: int, paint: Painter) -> Iterator[str]:
    unproved = unproved_files(report)
    for file, found in unproved[:most]:
        outcome = paint(f"{found.outcome}:", proof.style(found))
        yield f"{outcome} {file_title(file)}: {proof.claim(found)}"
        yield from (f"  {line}" for line in proof.details(found))
    if rest := unproved[most:]:
        yield paint(f"... {plural(len(rest), 'more file')} (--stat shows all)", NOTE)


def _table(edits: Sequence[Edit], most: int, paint: Painter) -> Iterator[str]:
    if edits:
        yield paint("edit      files  pattern", NOTE)
        for edit in edits[:most]:
            yield f"{paint(edit.id, FILE)}  {len(edit.files):>5,}  {edit_title(edit)}"
        if rest := edits[most:]:
            yield paint(f"... {plural(len(rest), 'more edit')} (--stat shows all)", NOTE)
        if key := legend(edits[:most]):
            yield paint(key, NOTE)
        yield ""


def _what_broke(report: Report, view: View, paint: Painter) -> Iterator[str]:
    for title, is_breaking, tallies in tallied_sections(report.files, view.gate):
        if is_breaking:
            yield paint(f"{title}:", ATTENTION)
            yield from (f"  {tally.text}  {paint(_holders(tally), NOTE)}" for tally in tallies)
            yield ""


def _overview(groups: Sequence[Group], paint: Painter) -> Iterator[str]:
    sizes = [f"{len(group.files):,}" for group in groups]
    size_width = max(map(len, sizes), default=0)
    verdict_width = max((len(group.verdict) for group in groups), default=0)
    outcomes = [*map(group_outcomes, groups)]
    outcome_width = max(map(len, outcomes), default=0)
    for group, size, outcome in zip(groups, sizes, outcomes, strict=True):
        start = f"{group.id}  {size:>{size_width}} {group.verdict:<{verdict_width}}"
        start += f"  {outcome:<{outcome_width}}" * bool(outcome_width)
        aside = paint(f"  [{named}]", NOTE) if (named := files_to_name(group)) else ""
        yield f"{paint(start, _style(group))}  {group.summary}{aside}"


def _style(group: Group) -> str:
    return ATTENTION if group.verdict == Verdict.INTERFACE else FILE
