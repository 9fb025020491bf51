"""The words about a `Series` that every format shares."""

from spvdiff.base.text import plural, shorten
from spvdiff.results.steps import RunPosition, Series, Step

_EDIT_WIDTH = 70


def rows(series: Series) -> list[Step]:
    return [] if series.is_against else [s for s in series.steps if s.changes_something]


def headline(series: Series) -> str:
    """One line that sums up a series. It holds no text from an input, so needs no escaping."""
    if series.is_against:
        if not series.parting:
            return "the runs do not part"
        old, new, _ = series.parting
        if not old.number and not new.number:
            return "the runs start from different modules"
        numbers = dict.fromkeys(place.number for place in (old, new) if not place.has_ended)
        return f"the runs part at step {' and step '.join(map(str, numbers))}"
    text = f"{series.changing:,} of {plural(series.length, 'step')} changed something"
    shown = len(rows(series))
    if series.changing and series.steps and not shown:
        return f"{text}, but not step {' or '.join(str(step.number) for step in series.steps)}"
    if shown != series.changing:
        text += f"; {shown or 'none'} of them shown"
    if not any(step.proof for step in rows(series)):
        return text
    among = "" if shown == series.changing else "of those, "
    if first := series.first_differing:
        return f"{text}; {among}step {first.number} is the first that differs"
    return f"{text}; {among}none was found to differ"


def sides(series: Series) -> list[str]:
    """The pass on each side, where two runs part."""
    if not series.parting:
        return []
    names = series.old_name, series.new_name
    return [
        f"{name}: {_where(place)}" for name, place in zip(names, series.parting[:2], strict=True)
    ]


def edits(step: Step) -> str:
    rest = f"; {plural(step.other_edits, 'more edit')}" if step.other_edits else ""
    return shorten(step.edit or "", _EDIT_WIDTH) + rest


def _where(place: RunPosition) -> str:
    step = f"step {place.number}, {place.name}" if place.number else "its input"
    return f"ended after {step}" if place.has_ended else step
