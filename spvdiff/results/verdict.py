"""How much a difference matters."""

from enum import StrEnum


class Verdict(StrEnum):
    """How much a difference matters, in rising order. `<` and `>` follow that order."""

    IDENTICAL = "identical"
    EQUIVALENT = "equivalent"  # only ids and free order differ
    DEBUG = "debug"  # only names, lines, embedded source and debug information
    TEXT = "text"  # only text around the modules
    CODE = "code"
    INTERFACE = "interface"  # what the application or the device sees

    def __lt__(self, other: str) -> bool:
        return _RANKS[self] < _RANKS[Verdict(other)]

    def __le__(self, other: str) -> bool:
        return _RANKS[self] <= _RANKS[Verdict(other)]

    def __gt__(self, other: str) -> bool:
        return not self <= other

    def __ge__(self, other: str) -> bool:
        return not self < other


_RANKS = {verdict: rank for rank, verdict in enumerate(Verdict)}

MEANINGS = {
    Verdict.IDENTICAL: "no differences",
    Verdict.EQUIVALENT: "only ids and free order differ",
    Verdict.DEBUG: "only debug information differs",
    Verdict.TEXT: "the code is the same, the text around it differs",
    Verdict.CODE: "the code differs, the interface is the same",
    Verdict.INTERFACE: "the interface differs",
}
