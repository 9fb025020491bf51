"""A `Diff` as a unified diff, and the parts of that which other formats share.

Each line above the hunks (the proof, interface changes, notes and the like) starts with `#`, so
that no diff parser takes it for part of a hunk.
"""

from collections.abc import Iterator, Sequence

from spvdiff.base.text import in_module, instruction_margin, statement_margin
from spvdiff.render.formats import View
from spvdiff.render.terminal.paint import (
    ATTENTION,
    FILE,
    NOTE,
    RANGE,
    Painter,
    line_style,
    outcome_style,
    painter,
    pieces,
)
from spvdiff.results.diff import (
    Diff,
    FunctionChange,
    Hunk,
    Line,
    StatementHunk,
    StatementLine,
    defined_id,
)
from spvdiff.results.verdict import MEANINGS, Verdict


def render(diff: Diff, view: View) -> str:
    paint = painter(view.color)
    lines = list(preamble(diff, view, paint))
    if view.stat:
        lines += stat(diff, paint)
    elif hunks := shown_hunks(diff):
        lines += (paint(f"--- {diff.old_name}", FILE), paint(f"+++ {diff.new_name}", FILE))
        for hunk in hunks:
            lines += hunk_lines(hunk, view)
    return "".join(line + "\n" for line in lines)


def shown_hunks(diff: Diff) -> Sequence[Hunk | StatementHunk]:
    return diff.hunks if diff.statements is None else diff.statements


def ranges(hunk: Hunk | StatementHunk) -> str:
    """The `@@` part of a hunk's heading. Statements have no line numbers to put there."""
    if isinstance(hunk, StatementHunk):
        return "@@"
    return f"@@ -{hunk.old_start},{hunk.old_count} +{hunk.new_start},{hunk.new_count} @@"


def hunk_lines(hunk: Hunk | StatementHunk, view: View) -> Iterator[str]:
    """The `@@` line, then the hunk's lines. One that holds a long string has line ends in it."""
    paint = painter(view.color)
    yield f"{paint(ranges(hunk), RANGE)} {hunk.heading}".rstrip()
    for line in hunk.lines:
        start = margin(line) if view.indent else ""
        if view.color:
            text = _painted(line, start, paint)
        else:
            text = line.mark + start + line.text.replace("\n", "\n" + line.mark)
        yield text + paint(comment(line), NOTE) + paint(parting_mark(line), ATTENTION)


def comment(line: Line) -> str:
    return f"  ; {line.comment}" if line.comment else ""


def parting_mark(line: Line) -> str:
    """A comment, in the line's own language, for the line at which the runs part."""
    if not line.parting:
        return ""
    return f"  {'//' if line.kind == 'statement' else ';'} <- the runs part here"


def margin(line: Line) -> str:
    if isinstance(line, StatementLine) and line.kind == "statement":
        return statement_margin(line.depth)
    return instruction_margin(defined_id(line)) if line.kind == "instruction" else ""


def preamble(diff: Diff, view: View, paint: Painter) -> Iterator[str]:
    """The lines above the hunks."""
    yield from _interface(diff, view, paint, breaking=True)
    if diff.proof:
        from spvdiff.render import proof

        style, (outcome, *details) = outcome_style(diff.proof.outcome), proof.lines(diff.proof)
        yield paint(f"# {outcome}", style)
        yield from (f"{paint('#', style)} {line}" for line in details)
    yield from _interface(diff, view, paint, breaking=False)
    if diff.verdict > Verdict.EQUIVALENT:
        yield from (paint(f"# {note}", NOTE) for note in diff.notes)
    if diff.cost:
        from spvdiff.render import cost

        yield from (f"{paint('#', NOTE)} {line}" for line in cost.lines(cost.table(diff.cost)))
    if view.with_id_map:
        yield from id_map_lines(diff)


def stat(diff: Diff, paint: Painter) -> Iterator[str]:
    """The lines of `--stat`: one for each changed function, then the verdict."""
    if diff.verdict <= Verdict.EQUIVALENT:
        return
    rows = [(str(f.status), _title(f), f.removed, f.added, _similarity(f)) for f in diff.functions]
    removed = diff.removed - sum(function.removed for function in diff.functions)
    added = diff.added - sum(function.added for function in diff.functions)
    if removed or added:
        rows.append(("", "(elsewhere)", removed, added, ""))
    name_width = max((len(row[1]) for row in rows), default=0)
    count_width = len(str(max(diff.removed, diff.added))) + 1
    for status, name, removed, added, similarity in rows:
        minus = paint(f"{f'-{removed}':>{count_width}}", "red")
        plus = paint(f"{f'+{added}':>{count_width}}", "green")
        yield f"{status:<8} {name:<{name_width}}  {minus} {plus}  {similarity}".rstrip()
    yield verdict_line(diff)


def verdict_line(diff: Diff) -> str:
    counts = f" (-{diff.removed} +{diff.added})" if diff.removed or diff.added else ""
    return f"{diff.verdict}: {MEANINGS[diff.verdict]}{counts}"


def _interface(diff: Diff, view: View, paint: Painter, *, breaking: bool) -> Iterator[str]:
    if not diff.interface:
        return
    from spvdiff.render.interface import sections

    style = ATTENTION if breaking else NOTE
    for title, is_breaking, messages in sections(diff.interface, view.gate):
        if is_breaking == breaking:
            yield paint(f"# {title}:", style)
            yield from (f"{paint('#', style)}   {message}" for message in messages)


def _title(function: FunctionChange) -> str:
    was = f"{function.old_name} -> " if function.old_name else ""
    return in_module(function.module, was + function.name)


def _similarity(function: FunctionChange) -> str:
    if function.status in ("added", "removed"):
        return ""
    return f"{int(function.similarity * 100):>3}% similar"


def id_map_lines(diff: Diff) -> Iterator[str]:
    for id_map in diff.id_maps:
        if id_map.new_module is None:
            continue
        module = f" of module {id_map.new_module + 1}" if len(diff.id_maps) > 1 else ""
        yield f"# id map{module}: old -> new"
        yield from (f"# {old:>6} -> {new}" for old, new in sorted(id_map.matched.items()))
        yield from (f"# {fresh:>6} -> {new} (new only)" for fresh, new in id_map.fresh.items())


def _painted(line: Line, start: str, paint: Painter) -> str:
    """A line in colour. No colour runs over a line end, since pagers reset it there."""
    mark = paint(line.mark, line_style(line))
    painted = (
        f"\n{mark}".join(paint(part, style) for part in text.replace("\r", "").split("\n"))
        for text, style in pieces(line)
    )
    return mark + start + "".join(painted)
