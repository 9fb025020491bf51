"""What a comment says about one group: its diff, how its files differ, and how to accept it."""

from collections.abc import Mapping

from spvdiff.base.text import plural
from spvdiff.render.formats import View
from spvdiff.render.hunks import without_repeated_source
from spvdiff.render.markdown import blocks
from spvdiff.render.markdown.fitting import Limits
from spvdiff.render.markdown.literal import code, command, html_code
from spvdiff.render.report_summary import (
    Diffs,
    can_be_accepted,
    file_title,
    member_titles,
    odd_heading,
    odd_title,
    shows_every_value,
    verdict_and_status,
)
from spvdiff.render.terminal.unified import shown_hunks
from spvdiff.results.diff import Diff
from spvdiff.results.proof import differs
from spvdiff.results.report import FileChange, Group, Tally

_MOST_LISTED = 50  # however much room there is
_MOST_OTHER_FILES = 10  # beside a diff that stands for them


def tally_item(tally: Tally) -> str:
    several = f"{tally.files:,} files, such as " if tally.files > 1 else ""
    return f"{code(tally.text)} in {several}{code(tally.example)}"


class GroupSection:
    """The part of a comment for one group. It is spelled once, and drawn at many sizes."""

    def __init__(self, group: Group, diffs: Mapping[FileChange, Diff], view: View) -> None:
        def lines(diff: Diff) -> list[str]:
            return blocks.diff_lines(shown_hunks(without_repeated_source(diff)), view)

        self._group, self._is_stat = group, view.stat
        self._edits = [*map(code, group.edits)]
        self._variations = [
            (f"The {v.aspect} of {code(v.edit)} differ:", [*map(tally_item, v.values)])
            for v in group.variations
        ]
        self._lines = lines(group.diff) if group.diff else []
        self._more = [
            (code(file_title(file)), lines(diffs[file]))
            for file in group.more_examples
            if file in diffs and not view.stat
        ]
        self._notes = blocks.notes(group.diff) if group.diff else []
        titles = member_titles(group)
        self._title, self._outcome = titles.pop(group.example)
        self._others = [code(title) + aside for title, aside in titles.values()]
        self._and_others = f" and {plural(len(self._others), 'more file')}" if self._others else ""

    def in_view(self, most: Limits) -> list[str]:
        """The section with only its long parts folded."""
        group = self._group
        status = verdict_and_status(group)
        title = f"**{code(self._title)}{self._outcome}{self._and_others}** ({status})"
        lists = self._lists(most)
        if lists and self._others:
            summary = "How the files differ" if self._variations else "The other files"
            lists = blocks.details(summary, lists)
        return [
            title,
            *self._edit_list(most),
            *blocks.diff_or_fold(self._lines, most["lines"]),
            *self._more_examples(most),
            *lists,
            *self._commands(most),
        ]

    def folded(self, most: Limits) -> list[str]:
        files = f"{html_code(self._title)}{self._outcome}{self._and_others}"
        body = [
            *self._edit_list(most),
            *blocks.diff_block(self._lines, most["lines"]),
            *self._more_examples(most),
            *self._lists(most),
            *self._commands(most),
        ]
        return blocks.details(f"{html_code(self._group.id)}: {files}", body)

    def has_patterns(self, most: Limits) -> bool:
        """Whether it lists the edits. A lone file's short diff says as much."""
        diff_says_it = self._lines and not blocks.is_long(self._lines) and self._has_examples(most)
        return bool(self._others) or not diff_says_it

    def _has_examples(self, most: Limits) -> bool:
        diffs = self._lines, *(lines for _, lines in self._more)
        return not self._is_stat and all(blocks.is_whole(lines, most["lines"]) for lines in diffs)

    def _edit_list(self, most: Limits) -> list[str]:
        if not self.has_patterns(most):
            return []
        title = "Each has these edits:" if self._others else "Its edits:"
        return blocks.bullets(title, self._edits, _listed(most), "edit")

    def _more_examples(self, most: Limits) -> list[str]:
        parts: list[str] = []
        for title, lines in self._more:
            if parts or self._lines:
                parts.append(f"{title} has other kinds of statement:")
            elif self._others:
                parts.append(f"For example, {title}:")
            parts += blocks.diff_or_fold(lines, most["lines"])
        return parts

    def _lists(self, most: Limits) -> list[str]:
        listed = _listed(most)
        parts = blocks.bullets("Notes:", self._notes, listed, "note")
        for title, values in self._variations[:listed]:
            parts += blocks.bullets(title, values, listed, "value")
        parts += blocks.left_out(len(self._variations) - listed, "other list")
        return parts + blocks.bullets("Other files:", self._others, self._named(most), "file")

    def _named(self, most: Limits) -> int:
        """How many of the other files to name."""
        return min(most["files"], _MOST_OTHER_FILES if self._group.diff else _MOST_LISTED)

    def _may_accept(self, most: Limits) -> bool:
        """Whether the section shows all that a reviewer must see before accepting."""
        sizes = [len(self._variations), *(len(values) for _, values in self._variations)]
        if self.has_patterns(most):
            sizes.append(len(self._edits))
        # Of files that only came, went or moved, the names are all that there is to review.
        has_names = bool(self._group.diff) or len(self._others) <= self._named(most)
        diffs = Diffs.EXAMPLE if self._has_examples(most) else Diffs.NONE
        return has_names and max(sizes) <= _listed(most) and shows_every_value(self._group, diffs)

    def _commands(self, most: Limits) -> list[str]:
        group, most_odd = self._group, min(most["files"], _MOST_LISTED)
        if not most["commands"] or not can_be_accepted(group):
            return []
        if not self._may_accept(most):
            titles = [code(odd_title(odd)) for odd in group.odd] if self._others else []
            return [
                *blocks.bullets(odd_heading(group).capitalize(), titles, most_odd, "odd file"),
                "To see all of it, and how to accept it:",
                command(group.show_command or ""),
            ]
        parts = []
        for odd in group.odd[:most_odd]:
            if differs(odd.file.proof):
                parts.append(f"To accept {code(file_title(odd.file))}, though it differs:")
            else:
                parts.append(f"Odd, and accepted only alone: {code(odd_title(odd))}")
            parts.append(command(odd.command or ""))
        parts += blocks.left_out(len(group.odd) - most_odd, "odd file")
        if group.command:
            parts.append("To accept all but the odd files:" if group.odd else "To accept:")
            parts.append(command(group.command))
        return parts


def _listed(most: Limits) -> int:
    return min(most["listed"], _MOST_LISTED)
