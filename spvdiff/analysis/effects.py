"""What an instruction does besides giving its result, and so what it may be moved past.

This is the one model that folding, moving and grouping ask. An instruction that is not listed here
has every effect.
"""

from collections.abc import Iterable
from enum import Enum
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from spvdiff.analysis.calls import CallGraph
from spvdiff.analysis.memory import ANYWHERE, EXTERNAL, NON_LOCAL, READ_ONLY, Memory
from spvdiff.spirv.annotations import AnnotationTarget
from spvdiff.spirv.instruction import Form, Instruction
from spvdiff.spirv.module import Function, Module
from spvdiff.spirv.opcodes import (
    ACCESS_CHAINS,
    ANY_HIT_EXITS,
    BRANCHES,
    COOPERATIVE_MATRIX_ACCESSES,
    DISCARDS,
    FUNCTION_FRAME,
    MERGES,
    RETURNS,
    VARIABLES,
)

# Traits, as bits.
MAY_BE_UNDEFINED = 1  # for some operands, so a condition may be guarding it
VOLATILE = 2  # each execution counts, in its order
CONVERGENT = 4  # its result depends on which other invocations run it
CHANGES_INVOCATIONS = 8  # afterwards other invocations may be running, or this one may not
UNKNOWN = 16

_NO_REGIONS: frozenset[int] = frozenset()
_MOST_REGIONS = 16  # that a function is said to read or write, before it is "anything non-local"


class HazardKind(Enum):
    """A way in which an instruction that only computes has undefined behaviour."""

    ZERO_DIVISOR = "a division by zero"
    QUOTIENT_OVERFLOW = "a division that overflows"
    INDEX = "an index beyond a vector"
    FLOAT_RANGE = "a float that does not fit the integer type"
    SIGNED_WRAP = "a signed overflow that a decoration rules out"
    UNSIGNED_WRAP = "an unsigned overflow that a decoration rules out"


# The prover's lowering checks for exactly these, so what it proves agrees with what may move.
_HAZARDS = {
    **dict.fromkeys(("OpUDiv", "OpUMod"), (HazardKind.ZERO_DIVISOR,)),
    **dict.fromkeys(
        ("OpSDiv", "OpSRem", "OpSMod"), (HazardKind.ZERO_DIVISOR, HazardKind.QUOTIENT_OVERFLOW)
    ),
    **dict.fromkeys(("OpVectorExtractDynamic", "OpVectorInsertDynamic"), (HazardKind.INDEX,)),
    **dict.fromkeys(("OpConvertFToU", "OpConvertFToS"), (HazardKind.FLOAT_RANGE,)),
}
_DECORATED_HAZARDS = {
    "NoSignedWrap": HazardKind.SIGNED_WRAP,
    "NoUnsignedWrap": HazardKind.UNSIGNED_WRAP,
}


def hazards(opcode: str, decorations: Iterable[str] = ()) -> list[HazardKind]:
    """The hazards of an instruction that only computes, and whose result has these decorations."""
    decorated = (_DECORATED_HAZARDS[name] for name in decorations if name in _DECORATED_HAZARDS)
    return [*_HAZARDS.get(opcode, ()), *decorated]


class Effects(NamedTuple):
    """The memory that an instruction reads and writes, and its traits."""

    reads: frozenset[int] = _NO_REGIONS  # regions of `memory`
    writes: frozenset[int] = _NO_REGIONS
    traits: int = 0

    def __or__(self, other: "Effects") -> "Effects":
        if other is PURE or self is PURE:
            return other if self is PURE else self
        reads, writes, traits = other
        return Effects(self.reads | reads, self.writes | writes, self.traits | traits)

    @property
    def is_observable(self) -> bool:
        """Whether running it twice, or not at all, would make a difference."""
        return bool(self.writes or self.traits & (VOLATILE | CHANGES_INVOCATIONS | UNKNOWN))


PURE = Effects()
_NON_LOCAL, _EXTERNAL = frozenset((NON_LOCAL,)), frozenset((EXTERNAL,))
_EVERY_EFFECT = Effects(frozenset((ANYWHERE,)), frozenset((ANYWHERE,)), 2 * UNKNOWN - 1)
_GUARDED, _CONVERGENT = Effects(traits=MAY_BE_UNDEFINED), Effects(traits=CONVERGENT)
_ORDERED = Effects(_NON_LOCAL, _NON_LOCAL, VOLATILE)
_LEAVES = Effects(traits=CHANGES_INVOCATIONS)
_TRACES = _ORDERED | _LEAVES  # a driver may regroup the invocations, and a hit may end the shader


def _each(effects: Effects, names: str) -> dict[str, Effects]:
    return {"Op" + name: effects for name in names.split()}


_BY_CLASS = {
    **dict.fromkeys(
        ("Arithmetic", "Bit", "Relational_and_Logical", "Composite", "Conversion"), PURE
    ),
    **dict.fromkeys(("Derivative", "Non-Uniform"), _CONVERGENT),
    **dict.fromkeys(("Atomic", "Primitive"), _ORDERED),
    "Barrier": _ORDERED | _CONVERGENT,
}
_BY_OPCODE = {
    **_each(PURE, "Nop Undef SizeOf Phi ArrayLength UntypedArrayLengthKHR PtrEqual PtrNotEqual"),
    **dict.fromkeys(FUNCTION_FRAME | MERGES | BRANCHES | RETURNS | ACCESS_CHAINS, PURE),
    **_each(PURE, "ExpectKHR ImageTexelPointer CooperativeMatrixLengthKHR"),
    **_each(PURE, "SampledImage Image ImageQuerySize ImageQueryLevels ImageQuerySamples"),
    **_each(PURE, "ImageQueryFormat ImageQueryOrder ImageSparseTexelsResident"),
    **dict.fromkeys(_HAZARDS, _GUARDED),
    **_each(_GUARDED, "PtrDiff Unreachable"),
    **_each(_GUARDED, "ImageFetch ImageSparseFetch ImageQuerySizeLod"),
    **_each(_CONVERGENT, "ImageQueryLod SubgroupBallotKHR SubgroupFirstInvocationKHR"),
    **_each(_CONVERGENT, "SubgroupAllKHR SubgroupAnyKHR SubgroupAllEqualKHR"),
    **_each(_CONVERGENT, "SubgroupReadInvocationKHR GroupNonUniformRotateKHR"),
    **_each(_CONVERGENT, "CooperativeMatrixMulAddKHR CooperativeMatrixTransposeNV"),
    **_each(_CONVERGENT, "CooperativeMatrixConvertUseEXT CompositeConstructCoopMatQCOM"),
    **_each(_CONVERGENT, "CompositeExtractCoopMatQCOM"),
    **_each(Effects(_EXTERNAL, traits=MAY_BE_UNDEFINED), "ImageRead ImageSparseRead"),
    **_each(Effects(writes=_EXTERNAL), "ImageWrite"),
    **_each(Effects(traits=VOLATILE), "IsHelperInvocationEXT ReadClockKHR"),
    **dict.fromkeys(DISCARDS | ANY_HIT_EXITS | {"OpDemoteToHelperInvocation"}, _LEAVES),
    **_each(_TRACES, "TraceRayKHR ExecuteCallableKHR ReportIntersectionKHR"),
    **_each(_EVERY_EFFECT, "CooperativeMatrixReduceEXT"),  # it calls a function
}
_EXTENDED_SETS = ("GLSL.std.450", "OpenCL.std")
_ONLY_READING = ("OpRayQueryGet", "OpCooperativeMatrixLoadKHR", "vload", "InterpolateAt")
_ONLY_THROUGH_POINTERS = ("OpRayQueryGet", "OpCopyMemory", "OpLifetime")
_SAMPLES = ("OpImageSample", "OpImageSparseSample")
_GATHERS = ("OpImageGather", "OpImageDrefGather", "OpImageSparseGather", "OpImageSparseDrefGather")
_IDS_TO_POINTER = {"OpLoad": 2, "OpStore": 1}  # how many ids there are, up to and with the pointer
_PLAIN_ACCESSES = ("% = OpLoad % %", "OpStore % %")  # without memory operands
_DIVISIONS = {opcode for opcode, kinds in _HAZARDS.items() if HazardKind.ZERO_DIVISOR in kinds}


def _stated_effects(form: Form) -> tuple[Effects, bool]:
    """The effects that any instruction of this form has, and whether it uses its pointers too."""
    name = form.name
    if form.unknown:
        return _EVERY_EFFECT, False
    if form.is_debug or name in VARIABLES:
        return PURE, False
    if name in _BY_OPCODE:
        return _BY_OPCODE[name], _BY_OPCODE[name] is _TRACES
    if form.extended:
        is_known = form.extended.set_name in _EXTENDED_SETS and form.operation != "printf"
        return (PURE, True) if is_known else (_EVERY_EFFECT, False)
    if name.startswith(_SAMPLES) and name.endswith("Lod"):
        return _CONVERGENT if name.endswith("ImplicitLod") else PURE, False
    if name in _GATHERS:  # with a bias, a gather has an implicit level of detail
        return _CONVERGENT if "Bias" in form.key else PURE, False
    if name.startswith(_ONLY_THROUGH_POINTERS):
        return PURE, True
    if name in COOPERATIVE_MATRIX_ACCESSES:
        return _CONVERGENT | _GUARDED, True
    effects = _BY_CLASS.get(form.category, _EVERY_EFFECT)
    return effects, form.category == "Atomic"


class EffectModel:
    """The effects of one module's instructions.

    Without `follows_calls`, a call may do all that a function can. That costs no look at callees.
    """

    def __init__(self, module: Module, *, follows_calls: bool = True) -> None:
        self._follows_calls = follows_calls
        self.memory = Memory(module)
        self._module = module
        self.calls = CallGraph(module)
        self._stated: dict[Form, tuple[Effects, bool]] = {}
        self._functions: dict[int, Effects] = {}

    def of(self, instruction: Instruction) -> Effects:
        form, ids = instruction.form, instruction.ids
        name = "" if form.unknown else form.name
        if name == "OpLoad":
            return self._access(form, ids[1], reads=True, writes=False)
        if name == "OpStore":
            return self._access(form, ids[0], reads=False, writes=True)
        if name == "OpFunctionCall":
            return self._call(instruction)
        if form not in self._stated:
            self._stated[form] = _stated_effects(form)
        effects, uses_pointers = self._stated[form]
        if instruction.result in self._must_not_wrap:
            effects |= _GUARDED
        if name in _DIVISIONS and self._module.constants.integer(ids[2]) not in (None, 0, -1):
            return PURE
        if name in ("OpImageRead", "OpImageSparseRead", "OpImageWrite") and (
            "Volatile" in form.key or self.memory.is_volatile_image(ids[1 if form.has_type else 0])
        ):
            return effects | Effects(traits=VOLATILE)
        if not uses_pointers:
            return effects
        for pointer in self._pointers(ids):
            writes = not form.operation.startswith(_ONLY_READING)
            effects |= self._access(form, pointer, reads=True, writes=writes)
            if form.operation.startswith(("vload", "vstore")):  # at an offset from the pointer
                effects |= _GUARDED
        return effects

    @cached_property
    def _must_not_wrap(self) -> set[AnnotationTarget]:
        decorated = self._module.annotations.decorations.items()
        return {id_ for id_, stated in decorated if hazards("", (name for name, _ in stated))}

    def conflict(self, a: Effects, b: Effects) -> bool:
        """Whether instructions with these effects must keep their order."""
        return a is not PURE and b is not PURE and (self._affects(a, b) or self._affects(b, a))

    def _affects(self, a: Effects, b: Effects) -> bool:
        return bool(
            a.traits & UNKNOWN
            or (a.traits & VOLATILE and b.is_observable)
            or (a.traits & CHANGES_INVOCATIONS and (b.traits or b.writes))
            or (a.writes and self.memory.may_alias(b.reads | b.writes, a.writes))
        )

    def _pointers(self, ids: Iterable[int]) -> list[int]:
        types, type_of = self._module.types, self._module.type_of
        return [id_ for id_ in ids if "Pointer" in types.opcode(type_of(id_))]

    def _access(self, form: Form, pointer: int, *, reads: bool, writes: bool) -> Effects:
        region, _, may_be_invalid = self.memory.locate(pointer)
        traits = MAY_BE_UNDEFINED if may_be_invalid else 0
        if "Volatile" in form.key or "MakePointer" in form.key or self.memory.is_volatile(pointer):
            traits |= VOLATILE
        if region == READ_ONLY and not writes:
            return Effects(traits=traits) if traits else PURE
        regions = frozenset((region or ANYWHERE,))  # a write to read-only memory is invalid
        return Effects(
            regions if reads else _NO_REGIONS, regions if writes else _NO_REGIONS, traits
        )

    def _call(self, call: Instruction) -> Effects:
        """The callee's effects, with each parameter's region replaced by its argument's."""
        callee = call.ids[1]
        if not self._follows_calls:
            passed = (
                self._access(call.form, p, reads=True, writes=True)
                for p in self._pointers(call.ids)
            )
            return reduce(or_, passed, _TRACES | _CONVERGENT)
        if callee not in self._functions:
            unknown = self.calls.callees_first([callee], skip=self._functions)
            self._functions |= dict.fromkeys([callee, *unknown], _EVERY_EFFECT)  # for recursion
            for id_ in unknown:
                self._functions[id_] = self._of_function(self.calls.functions[id_])
        inside = self._functions[callee]
        function = self.calls.functions.get(callee)
        if inside is PURE or not function:
            return inside
        arguments = dict(zip((p.result for p in function.parameters), call.ids[2:], strict=False))
        effects = Effects(
            inside.reads - set(arguments), inside.writes - set(arguments), inside.traits
        )
        for parameter, argument in arguments.items():
            reads, writes = parameter in inside.reads, parameter in inside.writes
            if reads or writes:
                effects |= self._access(call.form, argument, reads=reads, writes=writes)
        return effects if any(effects) else PURE

    def _of_function(self, function: Function) -> Effects:
        """The effects that a function's caller can notice. One without a body may have any."""
        if not function.blocks:
            return _EVERY_EFFECT
        # Equal instructions have equal effects, and a load's depend only on its pointer.
        distinct = {
            (i.form, i.ids[: _IDS_TO_POINTER.get(i.form.name)]): i
            for i in function.instructions
            if self._stated.get(i.form) != (PURE, False) or i.result in self._must_not_wrap
        }
        own = self.memory.plain_locals(function)
        inside = {
            self.of(i)
            for (form, ids), i in distinct.items()
            if not (form.key in _PLAIN_ACCESSES and ids[-1] in own)
        }
        parameters = {parameter.result for parameter in function.parameters}

        def visible(regions: Iterable[frozenset[int]]) -> frozenset[int]:
            seen = frozenset(r for some in regions for r in some if not self.memory.is_local(r))
            is_long = len(seen - parameters) > _MOST_REGIONS
            return seen & (parameters | {ANYWHERE}) | _NON_LOCAL if is_long else seen

        traits = reduce(or_, (effects.traits for effects in inside), 0)
        total = Effects(visible(e.reads for e in inside), visible(e.writes for e in inside), traits)
        return total if any(total) else PURE
