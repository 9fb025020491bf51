"""A `Report` for a terminal: errors, breaks, differences, edits, groups, then an overview."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from spvdiff.base.text import plural
from spvdiff.render import cost, proof
from spvdiff.render.formats import View
from spvdiff.render.hunks import without_repeated_source
from spvdiff.render.interface import ImpactSection
from spvdiff.render.report_summary import (
    FEW_GROUPS,
    Diffs,
    SharedOutcome,
    can_be_accepted,
    edit_title,
    file_title,
    files_to_name,
    group_status,
    legend,
    member_titles,
    needs_edit_table,
    odd_heading,
    odd_title,
    shared_outcomes,
    shows_every_value,
    skipped_lines,
    table_edits,
    tallied_sections,
    verdict_line,
)
from spvdiff.render.terminal import side_by_side, unified
from spvdiff.render.terminal.paint import ATTENTION, FILE, NOTE, Painter, outcome_style, painter
from spvdiff.results.diff import Diff
from spvdiff.results.proof import differs
from spvdiff.results.report import Edit, Group, OddFile, Report, Tally
from spvdiff.results.verdict import Verdict

_SCREEN = 60  # lines
_MOST_SOURCES = 30
_MOST_BREAKS = 10  # for each audience
_MOST_INPUTS = 5
_MOST_REASONS = 3
_MOST_EDITS = 12
_MOST_VARIATIONS = 6
_MOST_TALLIES = 5
_MOST_FILES = 5
_MOST_EXAMPLE_LINES = 40
_ERROR = "bold red"

_Item = TypeVar("_Item")


def render(
    report: Report, view: View, render_diff: Callable[[Diff, View], str] = unified.render
) -> str:
    paint = painter(view.color)
    lines = [f"{paint('error:', _ERROR)} {file.error}" for file in report.errors]
    if lines:
        lines.append("")
    breaking = [s for s in tallied_sections(report.files, view.gate) if s.is_breaking]
    for section in breaking:
        lines += _what_broke(section, view, paint)
    lines += _not_settled(report, view, paint)
    if view.stat:
        lines += _table(report.edits, paint)
        lines += _overview(report.groups, paint)
        lines += _where_to_start(report.groups, paint)
    else:
        already_shown = [section for section in breaking if len(section.items) <= _MOST_BREAKS + 1]
        body = [
            line
            for g in report.groups
            for line in _group(g, report, view, render_diff, already_shown)
        ]
        lines += _with_tables(body, report, paint)
    lines += cost_lines(report, view)
    return "".join(line + "\n" for line in [*lines, paint(verdict_line(report), FILE)])


def render_side_by_side(report: Report, view: View) -> str:
    return render(report, view, side_by_side.render)


def cost_lines(report: Report, view: View) -> list[str]:
    return [*cost.lines(cost.report_table(report))] if view.cost else []


def describe(
    group: Group,
    view: View,
    *,
    whole: bool = False,
    diffs: Diffs = Diffs.NONE,
    already_shown: Container[ImpactSection[Tally]] = (),
) -> Iterator[str]:
    """All that there is to say of a group but its diffs. Unless `whole`, long lists are cut.

    `diffs` are those that the caller shows with it, and `already_shown` the interface changes.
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

    def tallies(values: Sequence[Tally], noun: str) -> Iterator[str]:
        lines = [f"{tally.text}  {paint(_share(tally, group), NOTE)}".rstrip() for tally in values]
        return first(lines, _MOST_TALLIES, "    ", noun)

    heading = f"== group {group.id}: {group.verdict}, {plural(len(group.files), 'file')}"
    yield paint("; ".join(filter(None, (heading, group_status(group)))), _style(group))
    with_ids = [f"{id_}  {edit}" for id_, edit in zip(group.edit_ids, group.edits, strict=True)]
    yield from first(with_ids if whole else group.edits, _MOST_EDITS, "  ", "edit")
    for section in tallied_sections(group.files, view.gate):
        if section not in already_shown:
            yield "  " + paint(f"{section.title}:", ATTENTION if section.is_breaking else NOTE)
            yield from tallies(section.items, "change")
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
        titles = [title + aside for title, aside in member_titles(group).values()]
        yield from first(titles, most, "    ", "file")
    if may_accept and group.command:
        yield f"  {paint('to accept:', NOTE)} {group.command}"
    elif not may_accept and can_be_accepted(group):
        yield f"  {paint('to see all of it, and how to accept it:', NOTE)} {group.show_command}"


def _with_tables(body: Sequence[str], report: Report, paint: Painter) -> Iterator[str]:
    """The lines of all groups, with the table of edits and the overview if they save reading."""
    count, has_table = len(report.groups), needs_edit_table(report)
    has_overview = count > FEW_GROUPS or (count > 1 and len(body) > _SCREEN)
    if has_table:
        yield from _table(report.edits, paint)
    if has_overview:
        yield paint(
            f"{count:,} groups to review, the most urgent first; a list ends the report", NOTE
        )
        yield ""
    yield from body
    if not has_table and (key := legend(report.edits)):
        yield paint(key, NOTE)
    if has_overview:
        yield from _overview(report.groups, paint)


def _group(
    group: Group,
    report: Report,
    view: View,
    render_diff: Callable[[Diff, View], str],
    already_shown: Container[ImpactSection[Tally]],
) -> Iterator[str]:
    # The group's own lines tell of the interface, and the report's first lines of the proof.
    examples = [
        render_diff(replace(without_repeated_source(diff), interface=(), proof=None), view).split(
            "\n"
        )[:-1]
        for diff in (group.diff, *map(report.diffs.get, group.more_examples))
        if diff
    ]
    is_whole = all(len(example) <= _MOST_EXAMPLE_LINES + 1 for example in examples)
    yield from describe(
        group, view, diffs=Diffs.EXAMPLE if is_whole else Diffs.NONE, already_shown=already_shown
    )
    for example in examples:
        yield from _cut_short(example, group, painter(view.color))
    yield ""


def _odd_lines(odd: OddFile, may_accept: bool, paint: Painter) -> str:
    if may_accept and odd.command:
        return f"{odd_title(odd)}\n      {paint('to accept it alone:', NOTE)} {odd.command}"
    return odd_title(odd)


def _share(tally: Tally, group: Group) -> str:
    return "" if tally.files == len(group.files) else _holders(tally)


def _holders(tally: Tally) -> str:
    return f"({tally.example})" if tally.files == 1 else f"({tally.files:,} files)"


def _cut_short(lines: list[str], group: Group, paint: Painter) -> list[str]:
    if len(lines) <= _MOST_EXAMPLE_LINES + 1:
        return lines
    left = plural(len(lines) - _MOST_EXAMPLE_LINES, "more line")
    return [*lines[:_MOST_EXAMPLE_LINES], paint(f"... {left} (--group {group.id} shows all)", NOTE)]


def _what_broke(section: ImpactSection[Tally], view: View, paint: Painter) -> Iterator[str]:
    shown, rest = _cut(section.items, _MOST_BREAKS, view)
    yield paint(f"{section.title}:", ATTENTION)
    yield from (f"  {tally.text}  {paint(_holders(tally), NOTE)}" for tally in shown)
    if rest:
        yield paint(f"  ... {plural(len(rest), 'more change')} (--stat shows all)", NOTE)
    yield ""


def _not_settled(report: Report, view: View, paint: Painter) -> list[str]:
    """The files that differ, that are not proved, and that were skipped."""
    outcomes = shared_outcomes(report)
    lines = [
        *_outcome_lines([f for f in outcomes if differs(f.proof)], _MOST_INPUTS, "input", view),
        *_outcome_lines(
            [f for f in outcomes if not differs(f.proof)], _MOST_REASONS, "reason", view
        ),
    ]
    skipped = skipped_lines(report, len(report.skipped) if view.stat else _MOST_SOURCES)
    lines += (f"{paint('skipped:', ATTENTION)} {line}" for line in skipped)
    return [*lines, ""] if lines else []


def _outcome_lines(
    outcomes: Sequence[SharedOutcome], most: int, noun: str, view: View
) -> Iterator[str]:
    paint = painter(view.color)
    shown, rest = _cut(outcomes, most, view)
    for result, files in shown:
        outcome = paint(f"{proof.label(result)}:", outcome_style(result.outcome))
        if len(files) == 1:
            yield f"{outcome} {file_title(files[0])}: {proof.claim(result)}"
        else:
            example = paint(f"(such as {file_title(files[0])})", NOTE)
            yield f"{outcome} {len(files):,} files: {proof.claim(result)}  {example}"
        yield from (f"  {line}" for line in proof.details(result))
    if rest:
        count = plural(sum(len(each.files) for each in rest), "file")
        yield paint(
            f"... {plural(len(rest), f'more {noun}')}, for {count} (--stat shows all)", NOTE
        )


def _cut(items: Sequence[_Item], most: int, view: View) -> tuple[Sequence[_Item], Sequence[_Item]]:
    """The items to show, and the rest, which `--stat` shows too."""
    return (items, ()) if view.stat or len(items) <= most + 1 else (items[:most], items[most:])


def _table(edits: Sequence[Edit], paint: Painter) -> Iterator[str]:
    shown, rest = table_edits(edits)
    if shown:
        yield paint("edit      files  pattern", NOTE)
    for edit in shown:
        yield f"{paint(edit.id, FILE)}  {len(edit.files):>5,}  {edit_title(edit)}"
    if rest:
        yield paint(f"... {rest} (--group lists those of a group)", NOTE)
    if key := legend(shown):
        yield paint(key, NOTE)
    if edits:
        yield ""


def _where_to_start(groups: Sequence[Group], paint: Painter) -> Iterator[str]:
    if groups and groups[0].show_command:
        which = "the first group" if len(groups) > 1 else "it"
        yield f"{paint(f'to review {which}:', NOTE)} {groups[0].show_command}"


def _overview(groups: Sequence[Group], paint: Painter) -> Iterator[str]:
    sizes = [f"{len(group.files):,}" for group in groups]
    size_width = max(map(len, sizes), default=0)
    verdict_width = max((len(group.verdict) for group in groups), default=0)
    outcomes = [*map(group_status, groups)]
    outcome_width = max(map(len, outcomes), default=0)
    for group, size, outcome in zip(groups, sizes, outcomes, strict=True):
        start = f"{group.id}  {size:>{size_width}} {group.verdict:<{verdict_width}}"
        if outcome_width:
            start += f"  {outcome:<{outcome_width}}"
        aside = paint(f"  [{named}]", NOTE) if (named := files_to_name(group)) else ""
        yield f"{paint(start, _style(group))}  {group.summary}{aside}"


def _style(group: Group) -> str:
    return ATTENTION if group.verdict == Verdict.INTERFACE else FILE
