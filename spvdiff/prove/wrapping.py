"""Integer operations that a module promises will not overflow."""

import operator
from collections.abc import Callable

from spvdiff.prove.integers import Integers
from spvdiff.prove.operations import Function, Site, componentwise
from spvdiff.prove.values import Doubt, Unknown, Value

WRAP_DECORATIONS = ("NoSignedWrap", "NoUnsignedWrap")
_OVERFLOW = Unknown(Doubt.UNDEFINED_BEHAVIOUR, "an overflow that a decoration rules out")
_UNBOUNDED: dict[str, Callable[..., int]] = {
    "OpIAdd": operator.add,
    "OpISub": operator.sub,
    "OpIMul": operator.mul,
    "OpSNegate": operator.neg,
    "OpShiftLeftLogical": lambda a, b: a << min(abs(b), 128),
    "OpExtInst": abs,  # `SAbs` is the only one that may have the decoration
}


def without_wrapping(function: Function, opcode: str, decoration: str, site: Site) -> Function:
    """Wrap an integer function so that its result is undefined where it would overflow."""
    is_signed = decoration == "NoSignedWrap"

    def check(r: Integers, _: Integers, result: int, *operands: int) -> Value:
        exact = _UNBOUNDED[opcode](*(map(r.signed, operands) if is_signed else operands))
        return result if exact == (r.signed(result) if is_signed else result) else _OVERFLOW

    checked = componentwise(check)(site)
    return lambda *operands: checked(function(*operands), *operands)
