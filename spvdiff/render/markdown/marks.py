"""The hidden line that opens a report and tells `spvdiff comment` whether it holds any news."""

CHANGES = "<!-- spvdiff: changes -->"
NO_CHANGES = "<!-- spvdiff: no changes -->"


def has_news(text: str) -> bool:
    """Whether a text reports changes. Text that spvdiff did not write counts as doing so."""
    lines = text.split("\n")
    return CHANGES in lines or NO_CHANGES not in lines
