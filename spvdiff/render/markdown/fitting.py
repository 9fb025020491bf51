"""The frame of a comment: a hidden line that tells `spvdiff comment` of any news, and its length.

A comment that is too long is drawn again with less detail. Nothing is ever cut.
"""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence

CHANGES = "<!-- spvdiff: changes -->"
NO_CHANGES = "<!-- spvdiff: no changes -->"

Limits = Mapping[str, int]  # for each kind of detail, how many items to show

_MARKER_ROOM = 100  # for the line that `spvdiff comment` puts in front


def has_news(text: str) -> bool:
    """Whether a text reports changes. Text that spvdiff did not write counts as doing so."""
    lines = text.split("\n")
    return CHANGES in lines or NO_CHANGES not in lines


def fit(
    headline: str,
    draw: Callable[[Limits], list[str]],
    steps: Sequence[tuple[str, int]],
    max_length: int,
    is_news: bool,
) -> str:
    """Draws a comment with less and less detail, until it fits `max_length`.

    Each step lowers one limit as far as is needed, but no further than the step's number.
    """
    room = max_length - _MARKER_ROOM
    footer = f"_Shortened to fit {max_length:,} characters. `--format html` shows more._"

    def join(*blocks: str) -> str:
        return "\n\n".join([CHANGES if is_news else NO_CHANGES, headline, *blocks]) + "\n"

    # More items than characters never fit.
    limits = dict.fromkeys((kind for kind, _ in steps), max_length)
    text = join(*draw(limits))
    for kind, least in steps:
        if len(text) <= room:
            return text

        def shortened(count: int, kind: str = kind) -> str:
            return join(*draw({**limits, kind: count}), footer)

        text = shortened(least)
        if len(text) <= room:
            counts = range(least + 1, limits[kind])
            return shortened(least + bisect_right(counts, room, key=lambda n: len(shortened(n))))
        limits[kind] = least
    return text if len(text) <= room else join("_All details left out._", footer)
