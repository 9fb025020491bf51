"""What `--given` and `--tolerance` come to, once the proofs are made."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches

from spvdiff.base.errors import InputError
from spvdiff.base.options import DEFAULT_TOLERANCE, Options
from spvdiff.results.proof import Proof

_MOST_NAMES, _CLOSE_ENOUGH = 3, 0.4


def check_given(
    proofs: Iterable[Proof | None],
    options: Options,
    is_elsewhere: Callable[[str], bool] = lambda _: False,
) -> None:
    """Raises `InputError` for a name of `--given` that none of the proved modules has.

    `is_elsewhere` says whether a module that needed no proof may have it.
    """
    names = {name for proof in proofs if proof for name in proof.input_names}
    for name in (given.name for given in options.given):
        if names and name not in names and not is_elsewhere(name):
            nearest = get_close_matches(name, sorted(names), _MOST_NAMES, _CLOSE_ENOUGH)
            hint = f"; the nearest names are {', '.join(nearest)}" if nearest else ""
            raise InputError(f"--given {name}", f"no compared module has this input{hint}")


def conditions_of(proof: Proof | None, options: Options) -> tuple[str, ...]:
    """All that an outcome depends on, besides the two modules."""
    if not proof:
        return ()
    conditions = sorted(proof.given)
    if options.given_is_whole:
        conditions.append("all else zero")
    if options.tolerance != DEFAULT_TOLERANCE:
        conditions.append(f"tolerance {options.tolerance}")
    return tuple(conditions)
