"""What the rules can see of a module's code, and so which edits of code they need not look at.

A rule finds an instruction only if it is **watched**, and the tests fail if one asks for any other.
Of the other code, the rules know which globals each function names, and how it reaches into blocks
of built-ins. They read further only from a watched instruction, to tell things without names apart,
or to judge a declaration that has changed.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Set
from functools import cached_property, lru_cache

from spvdiff.analysis.calls import code_of
from spvdiff.compare.space import CommonSpace
from spvdiff.spirv import opcodes
from spvdiff.spirv.instruction import FORMS_KEPT, Form, Instruction, Literal, forms_of, operand_ids
from spvdiff.spirv.module import Function, Module

TEXEL_OFFSETS = ("ConstOffset", "Offset", "ConstOffsets", "Offsets")
# How the operations start that are watched in every module.
_WATCHED = (
    *("OpAtomic", "OpGroupNonUniform", "OpReadClock", "OpFma", "OpArrayLength"),
    *("OpBitCount", "OpBitReverse", "OpBitField", "OpCopyMemorySized", "OpUntyped"),
    *("OpCooperativeMatrixMulAdd", "OpCooperativeVector", "OpTensorRead", "OpTensorWrite"),
    *("OpEmit", "OpEndStreamPrimitive", "OpHitObjectSetShaderBindingTableRecordIndex"),
    *("OpImageTexelPointer", "OpImageSampleWeighted", "OpImageBoxFilter", "OpImageBlockMatch"),
    "InterpolateAtOffset",
)
# All the code is watched in a module that declares one of these, since a load or a sum may matter.
_WATCH_ALL = frozenset(
    """Kernel GraphARM PhysicalStorageBuffer FPFastMathMode DescriptorHeapEXT ResourceHeapEXT
    SamplerHeapEXT OpTypeUntypedPointerKHR""".split()  # noqa: SIM905
)
# A device supports these types only in some stages.
_OPTIONAL_TYPES = ("OpTypeCooperativeMatrix", "OpTypeVectorIdEXT", "OpTypeTensorARM")
_PLAIN_VALUES = frozenset(
    """OpConstant OpConstantTrue OpConstantFalse OpConstantComposite OpConstantNull OpTypeBool
    OpTypeInt OpTypeFloat OpTypeVector OpTypeMatrix""".split()  # noqa: SIM905
)
_BETWEEN_STAGES = ("Input", "Output")
_INTERNAL = ("Private", "Workgroup")


class VisibleCode:
    """What the rules can find in the code of a module, or of one that has the same declarations."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self.declared_forms = set(filter(_counts_if_unused, forms_of(module.globals)))
        variables = (i for i in module.globals if i.form.name in opcodes.VARIABLES)
        # The type that each variable holds, without the arrays around it.
        self.elements = {v: module.types.peel(module.types.held_by(v))[1] for v in variables}

    def watched_among(self, forms: Set[Form]) -> Set[Form]:
        if any(map(_makes_all_watched, self.declared_forms)):
            return forms
        also: tuple[str, ...] = ()
        if any(entry.model != "GLCompute" for entry in self._module.entry_points):
            also += tuple(opcodes.BARRIERS)
        if self.arrays_of_resources():
            also += tuple(opcodes.ACCESS_CHAINS)
        return {form for form in forms if form.name.startswith(also) or _is_always_watched(form)}

    def arrays_of_resources(self) -> list[Instruction]:
        """The variables that are arrays, and that the application binds."""
        types = self._module.types
        bound = (v for v in self.elements if v.literals[0] not in (*_BETWEEN_STAGES, *_INTERNAL))
        return [variable for variable in bound if types.peel(types.held_by(variable))[0]]

    def named_by(self, function: Function) -> set[int]:
        """The variables, functions and optional types that a function names.

        An unknown opcode may name any id that is among its words.
        """
        code = code_of(function)
        return self._nameable.intersection([*operand_ids(code), *self._module.hidden_ids(code)])

    def built_in_accesses(self, functions: Iterable[Function]) -> list[Instruction]:
        """The instructions that name a block of built-ins, such as `gl_PerVertex`."""
        decoration = self._module.annotations.decoration
        blocks = {
            v.result for v, block in self.elements.items() if decoration((block, 0), "BuiltIn")
        }
        if not blocks:
            return []
        return [i for f in functions for i in code_of(f) if not blocks.isdisjoint(i.ids)]

    def are_plain(self, *modules: Module) -> bool:
        """Whether the rules have no way to read further into the code of these modules."""
        if any(module.only_used or module.has_raw_words for module in modules):
            return False
        if self.watched_among({form for module in modules for form in module.forms}):
            return False
        return not self._has_nameless_member() and not self._has_nameless_twins()

    @cached_property
    def _nameable(self) -> set[int]:
        module = self._module
        types = [i for i in module.globals if i.form.name.startswith(_OPTIONAL_TYPES)]
        return {i.result for i in (*self.elements, *types)} | {f.id for f in module.functions}

    def _has_nameless_member(self) -> bool:
        """Whether a member could trade places with another, with only the code to show it."""
        names = self._module.annotations.names
        return any(
            len(members) > 1 and not all(names.get((struct, n)) for n in range(len(members)))
            for struct, members in self._module.types.structs.items()
        )

    def _has_nameless_twins(self) -> bool:
        """Whether two variables or constants could trade places, with only the code to show it."""
        module = self._module
        names, decoration = module.annotations.names, module.annotations.decoration
        nameless = Counter[str]()
        for variable, element in self.elements.items():
            storage, id_ = variable.literals[0], variable.result
            has_name = names.get(id_) or (element in module.types.structs and names.get(element))
            if not (has_name or storage in _INTERNAL or decoration(id_, "BuiltIn")):
                nameless[storage if storage in _BETWEEN_STAGES else "resource"] += 1
        for target in module.annotations.decorations:
            if not names.get(target) and decoration(target, "SpecId"):
                nameless["constant"] += 1
        return any(count > 1 for count in nameless.values())


def look_alike(space: CommonSpace) -> bool:
    """Whether the rules would see the same in both modules, and so find no change."""
    old, new = space.old, space.new
    if not (space.has_same_declarations or _differ_in_plain_values(space)):
        return False
    visible = VisibleCode(old)
    return (
        visible.are_plain(old, new)
        and space.are_written_alike(*(visible.built_in_accesses(m.functions) for m in (old, new)))
        and all(
            was in space.unchanged_functions or visible.named_by(was) == visible.named_by(now)
            for was, now in zip(old.functions, new.functions, strict=True)
        )
    )


def states(form: Form, *names: str) -> bool:
    """Whether one of these enumerants is among a form's operands, alone or in a mask."""
    return not _enumerants(form).isdisjoint(names)


@lru_cache(FORMS_KEPT)
def _enumerants(form: Form) -> frozenset[str]:
    masks = (part.text for part in form.parts if isinstance(part, Literal))
    return frozenset(name for mask in masks for name in mask.split("|"))


def _differ_in_plain_values(space: CommonSpace) -> bool:
    """Whether the declarations are written alike, but for plain values that came, went or moved."""
    ordered: list[list[Instruction]] = []
    shared: list[set[Hashable]] = []
    for module, other in ((space.old, space.new), (space.new, space.old)):
        heads = [function.definition for function in module.functions]
        ordered.append([i for i in module.globals if _counts_if_unused(i.form)] + heads)
        shared.append(set(space.keys(i for i in module.globals if i.result in other.ids)))
    return space.are_written_alike(*ordered) and shared[0] == shared[1]


def _counts_if_unused(form: Form) -> bool:
    """Whether the rules can find such a declaration by itself, and not only from what uses it."""
    return form.name in opcodes.NAMES or not (form.is_debug or form.name in _PLAIN_VALUES)


@lru_cache(FORMS_KEPT)
def _makes_all_watched(form: Form) -> bool:
    return not _WATCH_ALL.isdisjoint(form.key.split())


@lru_cache(FORMS_KEPT)
def _is_always_watched(form: Form) -> bool:
    if form.is_debug:
        return False
    if form.name.startswith("OpImage") and ("Dref" in form.name or states(form, *TEXEL_OFFSETS)):
        return True
    return form.operation.startswith(_WATCHED) or form.name == "OpExtInstWithForwardRefsKHR"
