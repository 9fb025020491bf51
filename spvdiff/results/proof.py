"""Whether two modules compute the same, as far as that was found out."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from spvdiff.results import INTERNAL

Outcome = Literal["same", "close", "undecided", "differs"]
# From the best to the worst.
OUTCOMES: tuple[Outcome, ...] = "same", "close", "undecided", "differs"


@dataclass(frozen=True, kw_only=True)
class InputValue:
    """A part of the input on which two modules differ.

    `set` and `binding` are None unless it is in a buffer, and `location` and `component` unless it
    is a varying. `offset` and `bytes` are None unless it is in a buffer or among push constants.
    """

    name: str
    value: str
    set: int | None = None
    binding: int | None = None
    offset: int | None = None
    bytes: str | None = None  # in hexadecimal, as they are in memory
    location: int | None = None
    component: int | None = None
    # Of the image, the sampler or the buffer that it describes, if it is no bytes of a buffer.
    resource_set: int | None = None
    resource_binding: int | None = None
    element: int | None = None  # of an array of descriptors, unless it is the first
    constant_id: int | None = None  # of a specialization constant
    is_default: bool = False  # it is what a device or the module has unless told otherwise


@dataclass(frozen=True, kw_only=True)
class ResultValue:
    """A result that differs."""

    name: str
    old: str
    new: str


@dataclass(frozen=True, kw_only=True)
class Proof:
    """Whether two modules compute the same, and why.

    With `differs`, both modules were run on `input`, in which whatever is not listed is zero. With
    `undecided`, it is an input on which results were apart for a reason that proves nothing.
    """

    outcome: Outcome
    reason: str
    input: tuple[InputValue, ...] = ()
    results: tuple[ResultValue, ...] = ()
    unobserved: int = 0  # the added or altered instructions that it says nothing about
    module: str | None = None  # that it is about, when an input has several
    entry_point: str | None = None  # that it is about, when the module has several
    function: str | None = None  # in which the runs part
    statement: str | None = None  # at which they do
    file: str | None = None  # of that statement, if the module says
    line: int | None = None
    runs: int = 0  # the inputs on which both were run and compared
    apart: int = 0  # of those, the ones on which a result was beyond the tolerance
    changed: int = 0  # instructions that those runs could reach
    reached: int = 0  # of those
    largest_error: float | None = None  # of a float result in those runs, relative to its size
    given: tuple[str, ...] = ()  # the conditions on inputs that it keeps to
    given_is_whole: bool = False  # those are a witness, in which all else is zero
    # It differs by a NaN or in its precision, so its reason says more than its results do.
    is_about_floats: bool = field(default=False, repr=False, metadata=INTERNAL)
    # What the inputs are called, also by those conditions, if there are any.
    input_names: tuple[str, ...] = field(default=(), repr=False, metadata=INTERNAL)
    # The same place in the comparison: the index of the pair of modules, and that of its row.
    parting_row: tuple[int, int] | None = field(default=None, repr=False, metadata=INTERNAL)


def undecided(reason: str) -> Proof:
    return Proof(outcome="undecided", reason=reason)


def differs(proof: Proof | None) -> bool:
    return proof is not None and proof.outcome == "differs"


def is_proved(proof: Proof | None) -> bool:
    """Whether the outcome is `same` or `close`, and the proof covers all of the changed code."""
    return proof is not None and proof.outcome in ("same", "close") and not proof.unobserved


def worst(proofs: Iterable[Proof]) -> Proof | None:
    """The first of the proofs that have the worst outcome."""
    return max(proofs, key=lambda proof: OUTCOMES.index(proof.outcome), default=None)
