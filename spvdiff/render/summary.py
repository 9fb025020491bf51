"""What the text formats say above the hunks: the proof, interface changes, notes and the like.

Every such line starts with `#`, so that no diff parser takes it for part of a hunk.
"""

from collections.abc import Iterator

from spvdiff.render import cost
from spvdiff.render.terminal.paint import ATTENTION, NOTE, Painter
from spvdiff.render.view import View
from spvdiff.results.diff import Diff, FunctionChange
from spvdiff.results.verdict import MEANINGS, Verdict


def verdict_line(diff: Diff) -> str:
    counts = f" (-{diff.removed} +{diff.added})" if diff.removed or diff.added else ""
    return f"{diff.verdict}: {MEANINGS[diff.verdict]}{counts}"


def preamble(diff: Diff, view: View, paint: Painter) -> Iterator[str]:
    yield from _interface(diff, view, paint, breaking=True)
    if diff.proof:
        from spvdiff.render import proof

        style, (outcome, *details) = proof.style(diff.proof), proof.lines(diff.proof)
        yield paint(f"# {outcome}", style)
        yield from (f"{paint('#', style)} {line}" for line in details)
    yield from _interface(diff, view, paint, breaking=False)
    if diff.verdict > Verdict.EQUIVALENT:
        yield from (paint(f"# {note}", NOTE) for note in diff.notes)
    if diff.cost:
        yield from (f"{paint('#', NOTE)} {line}" for line in cost.lines(cost.table(diff.cost)))
    if view.with_id_map:
        yield from _id_maps(diff)


def stat(diff: Diff, paint: Painter) -> Iterator[str]:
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


def in_module(module: str | None, text: str) -> str:
    return f"{module}: {text}" if module else text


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


def _id_maps(diff: Diff) -> Iterator[str]:
    for id_map in diff.id_maps:
        if id_map.new_module is None:
            continue
        module = f" of module {id_map.new_module + 1}" if len(diff.id_maps) > 1 else ""
        yield f"# id map{module}: old -> new"
        yield from (f"# {old:>6} -> {new}" for old, new in sorted(id_map.matched.items()))
        yield from (f"# {fresh:>6} -> {new} (new only)" for fresh, new in id_map.fresh.items())
