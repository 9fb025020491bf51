"""Making an input on which two modules differ as simple as it can be."""

from spvdiff.prove.floats import Floats
from spvdiff.prove.inputs import Assignment, Reading
from spvdiff.prove.trials import Bench, Trial


def shrink(bench: Bench, trial: Trial, budget: int) -> Trial:
    """Sets what it can to zero, in ever smaller groups, and the rest to short numbers.

    Every step is confirmed, so it may stop at any time.
    """
    limit = bench.steps + budget

    def succeeds(changes: Assignment) -> bool:
        nonlocal trial
        now = trial.inputs.assignment
        if bench.steps > limit or all(now.get(s, bits) == bits for s, bits in changes.items()):
            return False
        simpler = bench.confirm({**now, **changes})
        # Two values say more than that one is now undefined.
        found, before = simpler.disagreements, trial.disagreements
        if found and found[0].is_undefined <= before[0].is_undefined:
            trial = simpler
        return trial is simpler

    def zero(size: int) -> None:
        readings = trial.inputs.readings.items()
        simplest = [(slot, r.choices[0] if r.choices else 0) for slot, r in readings if r.bits]
        for start in range(0, len(simplest), size):
            succeeds(dict(simplest[start : start + size]))

    count = len(trial.inputs.readings)
    for halvings in range(count.bit_length()):
        zero(count >> halvings)
    for slot, reading in list(trial.inputs.readings.items()):
        any(succeeds({slot: bits}) for bits in _simpler(reading))
    zero(1)
    return trial


def _simpler(reading: Reading) -> list[int]:
    """The values to try in place of one, the simplest first."""
    bits, scalar, choices = reading
    options = list(choices[:2]) if choices else [1, 2, 3, (1 << 8 * scalar.size) - 1]
    if isinstance(scalar, Floats):
        number = scalar.number(bits)
        rounded = [round(number, digits) for digits in (0, 1)] if abs(number) < 1e9 else []
        options = [scalar.bits(x) for x in (1.0, -1.0, 0.5, 2.0, *rounded)]
    return options[: options.index(bits) if bits in options else None] if bits else []
