"""A run as a table, and the changes between two runs."""

from collections import Counter
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from rich.box import SIMPLE_HEAD
from rich.table import Table
from rich.text import Text

from benchmark.measuring import Case
from benchmark.phases import PHASES

# A change counts if it is beyond both this share and this amount, and beyond the runs' spread.
_NOISE = {"size": (0.0, 0.0), "seconds": (0.05, 0.005), "megabytes": (0.05, 2.0)}
_PROOF_HEADINGS = "prove s", "with --prove", "prove MB", "outcomes"


class Change(NamedTuple):
    case: str
    figure: str
    before: float
    after: float

    @property
    def share(self) -> float:
        return (self.after - self.before) / (self.before or 1)


def run_table(cases: dict[str, Case]) -> Table:
    ours = "lines", "s", "start-up", *PHASES, "MB", "with -s"
    has_proofs = any("prove" in case for case in cases.values())
    proofs = _PROOF_HEADINGS * has_proofs
    table = _table("case", *ours, *proofs, "peer lines", "peer s", "peer MB", "faster")
    for name, case in cases.items():
        cells = [
            _cell(case, "size", ",d"),
            _cell(case, "seconds", ".3f"),
            _cell(case, "start_up", ".3f"),
        ]
        cells += [*(_cell(case, phase, ".3f") for phase in PHASES), _cell(case, "megabytes", ".0f")]
        cells.append(_ratio(case["statements"], case) if "statements" in case else "")
        if has_proofs:
            cells += _proof_cells(case.get("prove", {}))
        if peer := case.get("peer"):
            cells += [_cell(peer, "size", ",d"), _cell(peer, "seconds", ".3f")]
            cells.append(_cell(peer, "megabytes", ".0f"))
            cells.append(_ratio(peer, case))
        table.add_row(Text(name), *cells)
    return table


def proof_table(cases: dict[str, Case]) -> Table:
    columns = {
        "outcome": "",
        "seconds": ".2f",
        "megabytes": ".0f",
        "runs": ",d",
        "runs_a_second": ",.0f",
    }
    table = _table("pair", "outcome", "s", "MB", "runs", "runs a second")
    for name, case in cases.items():
        table.add_row(Text(name), *(_cell(case, key, spec) for key, spec in columns.items()))
    return table


def proof_summary(folder: str, cases: list[Case]) -> str:
    seconds, megabytes = ([case[key] for case in cases] for key in ("seconds", "megabytes"))
    outcomes = Counter(case.get("outcome", "failed") for case in cases)
    times = f"the median pair takes {median(seconds):.2f} s and the slowest {max(seconds):.2f} s"
    return f"{folder}: {times}, in up to {max(megabytes):.0f} MB; {_counts(outcomes)}."


def peer_failures(cases: dict[str, Case]) -> Iterator[str]:
    """A sentence for each case in which spirv-diff failed, and so gave no time to compare with."""
    for name, case in cases.items():
        if (peer := case.get("peer")) and not peer["finished"]:
            if peer.get("failures"):
                what = f"failed on {peer['failures']} of {peer['pairs']} pairs"
            elif peer.get("pairs") == 0:
                what = "had no pair to diff"
            else:
                what = "failed, or was stopped at a cap"
            yield f"{name}: spirv-diff {what}, so the times are not compared."


def changes(before: dict[str, Case], after: dict[str, Case]) -> list[Change]:
    """The largest first, without the noise."""
    found = [
        c for name in before if name in after for c in _changes(name, before[name], after[name])
    ]
    return sorted(found, key=lambda change: -abs(change.share))


def change_table(found: list[Change]) -> Table:
    table = _table("case", "figure", "before", "after", "change")
    for change in found:
        figures = (f"{change.before:.6g}", f"{change.after:.6g}", f"{change.share:+.1%}")
        table.add_row(Text(change.case), change.figure, *figures)
    return table


def _changes(name: str, before: Case, after: Case) -> Iterator[Change]:
    if before["finished"] != after["finished"]:
        yield Change(name, "finished", before["finished"], after["finished"])
        return
    for figure, (share, amount) in _NOISE.items():
        if figure in before and figure in after:
            if figure == "seconds":
                amount = max(
                    amount, *(2 * (median(c["times"]) - c[figure]) for c in (before, after))
                )
            if abs(after[figure] - before[figure]) > max(share * before[figure], amount):
                yield Change(name, figure, before[figure], after[figure])


def _proof_cells(proof: Case) -> list[str]:
    multiple = _cell(proof, "multiple", ".2f")
    return [
        _cell(proof, "seconds", "+.3f"),
        f"{multiple}x" if proof.get("finished") else multiple,
        _cell(proof, "megabytes", "+.0f"),
        _counts(proof.get("outcomes", {})),
    ]


def _counts(outcomes: dict[str, int]) -> str:
    return ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())


def _ratio(other: Case, ours: Case) -> str:
    """Of their times, in the median turn."""
    if not other["finished"] or not ours["finished"]:
        return ""
    return f"{median(a / b for a, b in zip(other['times'], ours['times'], strict=True)):.2f}x"


def _table(first: str, *others: str) -> Table:
    table = Table(first, box=SIMPLE_HEAD)
    for heading in others:
        table.add_column(heading, justify="right")
    return table


def _cell(case: Case, key: str, spec: str) -> str:
    if key not in case:
        return ""
    return format(case[key], spec) if case["finished"] else "failed"
