"""The parts of a comment. Each shows only so many items, and says how many it left out.

A part is a list of markdown blocks, to be joined by blank lines.
"""

from collections.abc import Callable, Sequence
from itertools import groupby, pairwise

from spvdiff.base.text import plural
from spvdiff.render.cost import CAVEAT, CostTable
from spvdiff.render.formats import View
from spvdiff.render.interface import ImpactSection
from spvdiff.render.markdown.literal import code, diff_line, fenced, is_cut
from spvdiff.render.proof import claim, label
from spvdiff.render.proof import details as proof_details
from spvdiff.render.terminal.unified import hunk_lines
from spvdiff.results.diff import Diff, Hunk, StatementHunk
from spvdiff.results.proof import Proof, differs

# A comment should not push the conversation off the screen: further items are folded.
_OPEN_BULLETS = 10
_OPEN_ROWS = 20
_OPEN_PROOFS = 5
_OPEN_DIFF_LINES = 60


def details(summary: str, blocks: list[str], is_open: bool = False) -> list[str]:
    opening = f"<details{' open' if is_open else ''}>\n<summary>{summary}</summary>"
    return [opening, *blocks, "</details>"]


def bullets(
    title: str, items: Sequence[str], most: int, noun: str, in_view: int = _OPEN_BULLETS
) -> list[str]:
    def draw(some: Sequence[str]) -> str:
        return "\n".join(f"- {item}" for item in some)

    heading = [title] if items and most else []
    return heading + _folded(draw, items, most, in_view, noun)


def interface(sections: Sequence[ImpactSection[str]], most: int) -> tuple[list[str], list[str]]:
    """Lists the breaking interface changes, and the others, which are the first to go."""
    breaking: list[str] = []
    others: list[str] = []
    shown = 0
    for title, is_breaking, items in sections:
        some = items[: most - shown]
        part = breaking if is_breaking else others
        part += bullets(f"**{title}:**" if is_breaking else f"{title}:", some, len(some), "change")
        part += left_out(
            len(items) - len(some), "breaking change" if is_breaking else "interface change"
        )
        shown += len(some)
    return breaking, others


def proof_item(proof: Proof, subject: str = "") -> str:
    """A proof as an item for `bullets`. `subject` is markdown that says what it is about."""
    outcome = f"**{proof.outcome}**" if differs(proof) else label(proof)
    first = ": ".join(filter(None, (outcome, subject, code(claim(proof)))))
    return "\n  - ".join([first, *map(code, proof_details(proof))])


def proofs(items: Sequence[str], most: int) -> list[str]:
    return bullets("Do they compute the same?", items, most, "outcome", _OPEN_PROOFS)


def outcome(proof: Proof | None) -> str:
    """The outcome of a proof, for the end of a headline or a caption."""
    return f"; outcome: **{label(proof)}**" if proof else ""


def table(head: str, rows: Sequence[str], most: int, noun: str) -> list[str]:
    return _folded(lambda some: "\n".join([head, *some]), rows, most, _OPEN_ROWS, noun)


def cost(cost_table: CostTable | None, most: int) -> list[str]:
    """The whole cost table or, without room, a line that says that it is left out."""
    if not cost_table:
        return []
    if not most:
        return left_out(1, "cost table")
    head = "| Count | Old | New | Change |\n|---|--:|--:|--:|"
    remarks = [f"- {title}: {code(text)}" for title, text in cost_table.remarks]
    counts = "\n".join([head, *(row(*cells) for cells in cost_table.rows)])
    blocks = [f"Cost, as {CAVEAT}:", counts]
    if remarks:
        blocks.append("\n".join(remarks))
    return blocks


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def counts(removed: int, added: int) -> str:
    return f" (-{removed:,} +{added:,})" if removed or added else ""


def diff_lines(hunks: Sequence[Hunk | StatementHunk], view: View) -> list[str]:
    """The lines of these hunks, made safe for a fenced block; none with `--stat`."""
    if view.stat:
        return []
    plain = view._replace(color=False)
    texts = (text for hunk in hunks for text in hunk_lines(hunk, plain))
    lines = [line for text in texts for line in text.split("\n")]
    runs = [list(run) for _, run in groupby(range(len(lines)), lambda n: lines[n][0])]
    partners: dict[int, str] = {}
    for removed, added in pairwise(runs):
        if lines[removed[0]][0] + lines[added[0]][0] == "-+":
            for old, new in zip(removed, added, strict=False):
                partners |= {old: lines[new], new: lines[old]}
    return [diff_line(line, partners.get(n, "")) for n, line in enumerate(lines)]


def is_long(lines: Sequence[str]) -> bool:
    return len(lines) > _OPEN_DIFF_LINES


def diff_or_fold(lines: Sequence[str], most: int) -> list[str]:
    """A diff, which is folded if it is long."""
    block = diff_block(lines, most)
    return details(f"The diff: {len(lines):,} lines", block) if most and is_long(lines) else block


def diff_block(lines: Sequence[str], most: int) -> list[str]:
    if 0 < most < len(lines) and lines[most - 1][0] + lines[most][0] in ("-+", "@ ", "@-", "@+"):
        most -= 1  # a changed line would look removed, or a hunk empty
    shown = [fenced(lines[:most])] if lines and most else []
    return shown + left_out(len(lines) - most, "diff line")


def is_whole(lines: Sequence[str], most: int) -> bool:
    """Whether `diff_block` shows all of these lines, and none was too long."""
    return len(lines) <= most and not any(map(is_cut, lines))


def notes(diff: Diff) -> list[str]:
    return [*map(code, (*diff.notes, *diff.warnings))]


def left_out(count: int, noun: str) -> list[str]:
    return [f"_{plural(count, noun)} left out._"] if count > 0 else []


def _folded(
    draw: Callable[[Sequence[str]], str], items: Sequence[str], most: int, in_view: int, noun: str
) -> list[str]:
    first, rest = items[: min(most, in_view)], items[in_view:most]
    blocks = [draw(first)] if first else []
    if rest:
        blocks += details(plural(len(rest), f"more {noun}"), [draw(rest)])
    return blocks + left_out(len(items) - most, noun)
