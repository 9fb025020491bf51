"""What invocations do together: barriers, derivatives and subgroup operations.

All subgroup operations come down to three intrinsics: `ballot`, `shuffle` and `reduce`.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import SUBGROUP, Trait, Value
from spvdiff.prove.ir.types import BOOL, I32, Obstacle
from spvdiff.prove.lower.builder import Builder, Scalars
from spvdiff.prove.lower.context import Handler, Site, require
from spvdiff.prove.lower.instructions.arithmetic import each
from spvdiff.prove.lower.instructions.built_ins import MASK_WORDS, bits_below, read
from spvdiff.prove.lower.instructions.composites import pick
from spvdiff.prove.lower.instructions.glsl import highest_bit, lowest_bit
from spvdiff.prove.lower.instructions.memory import scopes_and_semantics

_PREFIX = "OpGroupNonUniform"


class Reduction(NamedTuple):
    """The details of the intrinsic `reduce`."""

    operation: str
    kind: str  # "Reduce", "InclusiveScan", "ExclusiveScan" or "ClusteredReduce"


def _barrier(site: Site) -> None:
    if site.name == "OpControlBarrier":
        name, traits = "barrier", Trait.ORDERED | Trait.CONVERGENT
    else:
        name, traits = "memory barrier", Trait.ORDERED
    site.b.intrinsic(name, details=scopes_and_semantics(site, site.ids), traits=traits)


def _derivative(site: Site) -> Scalars:
    grain = next((word for word in ("Fine", "Coarse") if word in site.name), "")

    def along(b: Builder, x: Value, axis: int) -> Value:
        return b.intrinsic("derivative", [x.type], [x], (axis, grain), Trait.CONVERGENT)[0]

    def derivative(b: Builder, x: Value) -> Value:
        if "Fwidth" in site.name:
            return b.total([b.compute(op.FABS, along(b, x, axis)) for axis in (0, 1)])
        return along(b, x, int("DPdy" in site.name))

    return each(derivative, "f=")(site)


def _own(site: Site) -> Value:
    return read(site, "SubgroupLocalInvocationId")


def _ballot(b: Builder, predicate: Value) -> Scalars:
    require(predicate.type is BOOL)
    return b.intrinsic("ballot", [I32] * MASK_WORDS, [predicate], traits=Trait.CONVERGENT)


def _shuffled(site: Site, id_: int, lane: Value, *, in_quad: bool = False) -> Scalars:
    site.has_result_type(id_)
    return [
        site.b.intrinsic("shuffle", [x.type], [x, lane], in_quad, Trait.CONVERGENT)[0]
        for x in site.vector(id_)
    ]


def _reduced(b: Builder, x: Value, operation: str, kind: str = "Reduce", *cluster: Value) -> Value:
    details = Reduction(operation, kind), b.mode
    return b.intrinsic("reduce", [x.type], [x, *cluster], details, Trait.CONVERGENT)[0]


def _find_bit(b: Builder, mask: Scalars, *, is_lowest: bool) -> Value:
    position = b.undefined(I32)
    for n in reversed(range(MASK_WORDS)) if is_lowest else range(MASK_WORDS):
        bit = lowest_bit(b, mask[n]) if is_lowest else highest_bit(b, mask[n])
        position = b.select(b.equal(mask[n], 0), position, b.add(bit, 32 * n))
    return position


def _first_active(site: Site) -> Value:
    return _reduced(site.b, _own(site), "umin")


def _mask_operand(site: Site, id_: int, count: Value | None = None) -> Scalars:
    """A mask of invocations, without the bits from `count` on or beyond the subgroup."""
    b, words = site.b, site.vector(id_)
    require(len(words) == MASK_WORDS)
    count = count or read(site, "SubgroupSize")
    return [b.both(word, bits_below(b, count, n)) for n, word in enumerate(words)]


def _index(site: Site, id_: int) -> Value:
    return site.b.resize(site.context.scalar(id_, "int"), I32)


def _uniform(site: Site, id_: int) -> Value:
    index = _index(site, id_)
    if index.bits is None:
        site.b.assume(
            "the index of a broadcast is uniform", [index], "broadcast", is_convergent=True
        )
    return index


def _bit(site: Site, mask: int, index: Value) -> Scalars:
    b, words = site.b, site.vector(mask)
    word = pick(b, words, b.compute(op.LSHR, index, 5))
    is_set = b.equal(b.both(b.compute(op.LSHR, word, index), 1), 1)
    return [b.defined_if(b.less(index, read(site, "SubgroupSize")), is_set)]


def _inverse_ballot(site: Site, mask: int) -> Scalars:
    words = site.vector(mask)
    if any(word.bits is None for word in words):
        reason = "the mask of an inverse ballot is uniform"
        site.b.assume(reason, words, "inverse ballot", is_convergent=True)
    return _bit(site, mask, _own(site))


def _bit_count(site: Site, mask: int) -> Scalars:
    b, kind = site.b, site.literals[0]
    require(kind in ("Reduce", "InclusiveScan", "ExclusiveScan"))
    count = None if kind == "Reduce" else b.add(_own(site), int(kind == "InclusiveScan"))
    counts = [b.compute(op.BIT_COUNT, word) for word in _mask_operand(site, mask, count)]
    return [b.resize(b.total(counts), b.result)]


def _all_equal(site: Site, id_: int) -> Scalars:
    b, first = site.b, _first_active(site)
    tests = [
        b.equal(x, b.intrinsic("shuffle", [x.type], [x, first], False, Trait.CONVERGENT)[0])
        for x in site.vector(id_)
    ]
    return [_reduced(b, reduce(b.both, tests), "and")]


def _rotate(site: Site, id_: int, delta: int, *cluster: int) -> Scalars:
    b, own = site.b, _own(site)
    last = b.sub(_index(site, cluster[0]) if cluster else read(site, "SubgroupSize"), 1)
    within = b.both(b.add(own, _uniform(site, delta)), last)
    return _shuffled(site, id_, b.add(within, b.both(own, b.negate(last))))


def _arithmetic(site: Site, id_: int, *cluster: int, operation: str, kind: str) -> Scalars:
    how = site.literals[0]
    if how.startswith("Partitioned"):
        raise Obstacle("a partitioned subgroup operation")
    require(len(cluster) == (how == "ClusteredReduce") and site.b.result.kind == kind)
    site.has_result_type(id_)
    sizes = [_index(site, size) for size in cluster]
    return [_reduced(site.b, x, operation, how, *sizes) for x in site.vector(id_)]


def _shifted(site: Site, id_: int, delta: int, *, operation: op.Operation) -> Scalars:
    """A shuffle up or down. A distance beyond any subgroup does not wrap around."""
    b, distance = site.b, _index(site, delta)
    shuffled = _shuffled(site, id_, b.compute(operation, _own(site), distance))
    return [b.defined_if(b.less(distance, 32 * MASK_WORDS), x) for x in shuffled]


def _quad_swap(site: Site, id_: int, direction: int) -> Scalars:
    lane = site.b.compute(op.XOR, _own(site), site.b.add(_index(site, direction), 1))
    return _shuffled(site, id_, lane, in_quad=True)


def _quad_broadcast(site: Site, id_: int, index: int) -> Scalars:
    b, within = site.b, _uniform(site, index)
    lane = b.add(b.both(_own(site), ~3), within)
    return [b.defined_if(b.less(within, 4), x) for x in _shuffled(site, id_, lane, in_quad=True)]


_REDUCTIONS = {
    **{f"I{name}": (name.lower(), "int") for name in ("Add", "Mul")},
    **{name: (name.lower(), "int") for name in ("SMin", "UMin", "SMax", "UMax")},
    **{f"F{name}": (f"f{name.lower()}", "float") for name in ("Add", "Mul", "Min", "Max")},
    **{f"Bitwise{name}": (name.lower(), "int") for name in ("And", "Or", "Xor")},
    **{f"Logical{name}": (name.lower(), "bool") for name in ("And", "Or", "Xor")},
}
# Each takes the ids after the scope.
_SUBGROUP_OPERATIONS: dict[str, Callable[..., Scalars]] = {
    "Elect": lambda s: [s.b.equal(_first_active(s), _own(s))],
    "All": lambda s, x: [_reduced(s.b, s.context.scalar(x, "bool"), "and")],
    "Any": lambda s, x: [_reduced(s.b, s.context.scalar(x, "bool"), "or")],
    "AllEqual": _all_equal,
    "Broadcast": lambda s, x, lane: _shuffled(s, x, _uniform(s, lane)),
    "BroadcastFirst": lambda s, x: _shuffled(s, x, _first_active(s)),
    "Ballot": lambda s, x: _ballot(s.b, s.context.scalar(x)),
    "InverseBallot": _inverse_ballot,
    "BallotBitExtract": lambda s, mask, index: _bit(s, mask, _index(s, index)),
    "BallotBitCount": _bit_count,
    "BallotFindLSB": lambda s, mask: [_find_bit(s.b, _mask_operand(s, mask), is_lowest=True)],
    "BallotFindMSB": lambda s, mask: [_find_bit(s.b, _mask_operand(s, mask), is_lowest=False)],
    "Shuffle": lambda s, x, lane: _shuffled(s, x, _index(s, lane)),
    "ShuffleXor": lambda s, x, n: _shuffled(s, x, s.b.compute(op.XOR, _own(s), _index(s, n))),
    "ShuffleUp": partial(_shifted, operation=op.SUB),
    "ShuffleDown": partial(_shifted, operation=op.ADD),
    "RotateKHR": _rotate,
    "QuadBroadcast": _quad_broadcast,
    "QuadSwap": _quad_swap,
    **{
        n: partial(_arithmetic, operation=name, kind=kind)
        for n, (name, kind) in _REDUCTIONS.items()
    },
}


def _in_subgroup(site: Site) -> Scalars:
    scope, *operands = site.ids
    if site.context.scalar(scope, "int").bits != SUBGROUP:
        raise Obstacle(f"{site.name} for another scope than the subgroup")
    return _SUBGROUP_OPERATIONS[site.name.removeprefix(_PREFIX)](site, *operands)


GROUPS: dict[str, Handler] = {
    **dict.fromkeys(("OpControlBarrier", "OpMemoryBarrier"), _barrier),
    **{
        f"Op{n}{grain}": _derivative
        for n in ("DPdx", "DPdy", "Fwidth")
        for grain in ("", "Fine", "Coarse")
    },
    **{_PREFIX + name: _in_subgroup for name in _SUBGROUP_OPERATIONS},
}
