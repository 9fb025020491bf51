"""A `Report` for a terminal: what was not compared, the edits, each group, then an overview."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from spvdiff.base.text import plural
from spvdiff.render import cost, unified
from spvdiff.render.interface import tallied_sections
from spvdiff.render.paint import ATTENTION, FILE, NOTE, Painter, painter
from spvdiff.render.report_summary import (
    edit_title,
    file_title,
    files_to_name,
    own_edits,
    verdict_line,
)
from spvdiff.render.view import View
from spvdiff.results.diff import Diff
from spvdiff.results.report import Edit, Group, Report, Tally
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
    lines += (f"{paint('skipped:', ATTENTION)} {f.path}: {f.reason}" for f in report.skipped)
    lines += [""] * bool(lines)
    lines += _table(report.edits, len(report.edits) if view.stat else _MOST_ROWS, paint)
    for group in () if view.stat else report.groups:
        lines += describe(group, view)
        if group.diff:
            # The group's own lines tell of the interface.
            lines += _example(render_diff(replace(group.diff, interface=()), view), group, paint)
        lines.append("")
    if view.stat or len(report.groups) > 1:
        lines += _overview(report.groups, paint)
    lines += cost_lines(report, view)
    return "".join(line + "\n" for line in [*lines, paint(verdict_line(report), FILE)])


def cost_lines(report: Report, view: View) -> list[str]:
    return [*cost.lines(cost.tree_table(cost.of_report(report)))] if view.cost else []


def describe(group: Group, view: View, *, whole: bool = False) -> Iterator[str]:
    """All that there is to say of a group but its diffs. Unless `whole`, long lists are cut."""
    paint = painter(view.color)

    def first(lines: Sequence[str], most: int, indent: str, noun: str) -> Iterator[str]:
        shown = lines if whole or len(lines) <= most + 1 else lines[:most]
        yield from (indent + line for line in shown)
        if left := len(lines) - len(shown):
            yield indent + paint(f"... {plural(left, f'more {noun}')}", NOTE)

    def tallies(found: Sequence[Tally], noun: str) -> Iterator[str]:
        lines = [f"{tally.text}  {paint(_share(tally, group), NOTE)}".rstrip() for tally in found]
        return first(lines, _MOST_TALLIES, "    ", noun)

    heading = f"== group {group.id}: {group.verdict}, {plural(len(group.files), 'file')}"
    yield paint(heading, _style(group))
    yield from first(group.edits if whole else own_edits(group), _MOST_EDITS, "  ", "edit")
    for title, is_breaking, changes in tallied_sections(group.files):
        yield "  " + paint(f"{title}:", ATTENTION if is_breaking else NOTE)
        yield from tallies(changes, "change")
    variations = group.variations if whole else group.variations[:_MOST_VARIATIONS]
    for variation in variations:
        yield f"  {paint('values differ', ATTENTION)} in {variation.edit}"
        yield from tallies(variation.values, "value")
    if left := len(group.variations) - len(variations):
        yield f"  {paint('values differ', ATTENTION)} in {plural(left, 'more edit')}"
    if group.odd_files:
        yield "  " + paint("odd files:", ATTENTION)
        yield from first([*map(file_title, group.odd_files)], _MOST_FILES, "    ", "file")
    if not whole and (len(group.files) > 1 or not group.diff):
        yield "  files:"
        yield from first([file_title(file) for file in group.files], _MOST_FILES, "    ", "file")
    if group.command:
        yield f"  {paint('to accept:', NOTE)} {group.command}"


def _share(tally: Tally, group: Group) -> str:
    if tally.files == len(group.files):
        return ""
    return f"({tally.example})" if tally.files == 1 else f"({tally.files:,} files)"


def _example(text: str, group: Group, paint: Painter) -> list[str]:
    lines = text.split("\n")[:-1]
    if len(lines) <= _MOST_EXAMPLE_LINES + 1:
        return lines
    left = plural(len(lines) - _MOST_EXAMPLE_LINES, "more line")
    return [*lines[:_MOST_EXAMPLE_LINES], paint(f"... {left} (--group {group.id} shows all)", NOTE)]


def _table(edits: Sequence[Edit], most: int, paint: Painter) -> Iterator[str]:
    if edits:
        yield paint("edit      files  pattern", NOTE)
        for edit in edits[:most]:
            yield f"{paint(edit.id, FILE)}  {len(edit.files):>5,}  {edit_title(edit)}"
        if rest := edits[most:]:
            yield paint(f"... {plural(len(rest), 'more edit')} (--stat shows all)", NOTE)
        yield ""


def _overview(groups: Sequence[Group], paint: Painter) -> Iterator[str]:
    sizes = [f"{len(group.files):,}" for group in groups]
    size_width = max(map(len, sizes), default=0)
    verdict_width = max((len(group.verdict) for group in groups), default=0)
    for group, size in zip(groups, sizes, strict=True):
        start = f"{group.id}  {size:>{size_width}} {group.verdict:<{verdict_width}}"
        aside = paint(f"  [{named}]", NOTE) if (named := files_to_name(group)) else ""
        yield f"{paint(start, _style(group))}  {group.summary}{aside}"


def _style(group: Group) -> str:
    return ATTENTION if group.verdict == Verdict.INTERFACE else FILE
