"""One module as the application sees it: items, each with a place, traits and a type."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from spvdiff.align.by_key import bucket
from spvdiff.analysis.byte_layout import ByteLayout
from spvdiff.analysis.calls import CallGraph
from spvdiff.analysis.locations import Component, Locations
from spvdiff.interface.code import VisibleCode
from spvdiff.interface.model import qualifiers
from spvdiff.interface.model.flow import DataFlow
from spvdiff.interface.model.matrix_uses import MatrixUses
from spvdiff.interface.model.roles import Roles
from spvdiff.interface.model.shapes import Shapes
from spvdiff.results.interface import Audience, Place
from spvdiff.spirv.annotations import AnnotationTarget, Decoration
from spvdiff.spirv.glsl import Speller, brief
from spvdiff.spirv.instruction import Form, Instruction, Literal, Operand, Value
from spvdiff.spirv.module import Function, Module
from spvdiff.spirv.types import Scalar


class ItemTrait(NamedTuple):
    key: Hashable  # what is compared
    text: str  # what is said
    value: Value | None = None  # if it is one number, name or string, and cannot be specialized


Traits = dict[str, ItemTrait]  # by decoration, or by a name in lower case such as "count"


class Item:
    """A variable, a struct's member, a specialization constant, a parameter or a linked symbol."""

    def __init__(self, kind: str, noun: str, id_: int, name: str, traits: Traits) -> None:
        self.kind = kind  # of the changes to it
        self.affects: Audience = "application"
        self.noun = noun  # of a descriptor, a `DescriptorType`
        self.id = id_  # for a member, its index
        self.nodes = [id_]  # the ids whose uses in the code are uses of this item alone
        self.name = name
        self.traits = traits
        self.place: Traits = {}  # where the application finds it
        self.type = 0  # stays 0 where the type is none of the application's business
        self.shape = -1
        self.ignored: frozenset[str] = frozenset()  # decorations that say nothing inside its type
        self.users = 0  # of a resource: a bit for each entry point whose code refers to it
        self.is_used = True
        self.must_stay = False  # whether its removal breaks, where that of its kind need not
        self.is_export = False  # of a linked symbol
        self.is_paired_by_use = False  # only the code says that it has traded or shifted places
        self.is_captured = False  # of an output: whether transform feedback writes it to a buffer

    def place_by(self, *decorations: str) -> None:
        self.place |= {name: self.traits.pop(name) for name in decorations if name in self.traits}

    @property
    def address(self) -> Hashable:
        return self.kind, *((name, value.key) for name, value in self.place.items())

    @property
    def built_in(self) -> str:
        """The name of the built-in that it is, or the empty string."""
        return enumerant(self.place.get("BuiltIn"))

    @property
    def varying_place(self) -> Place | None:
        """Where the next stage, or the one before, finds an input or an output."""
        if self.built_in:
            return self.built_in, 0
        location = integer(self.place.get("Location"))
        return None if location is None else (location, integer(self.place.get("Component")) or 0)

    @property
    def likenesses(self) -> tuple[Hashable, Hashable]:
        return (self.noun, self.shape), self.kind

    @property
    def signature(self) -> Hashable:
        """A key for all that the application sees of this item."""
        traits = frozenset((name, value.key) for name, value in self.traits.items())
        return self.address, self.noun, self.shape, traits


class ModuleInterface:
    """One side of a comparison. `shape_numbers` is shared with the other side."""

    def __init__(self, module: Module, shape_numbers: dict[Hashable, int]) -> None:
        self.module = module
        self.types = module.types
        self.annotations = module.annotations
        self.speller = Speller(module)
        self.code = VisibleCode(module)
        self.elements = self.code.elements
        self.variables = list(self.elements)
        self.models = list(dict.fromkeys(entry.model for entry in module.entry_points))
        self.calls = CallGraph(module)
        self.by_opcode = bucket((i.form.name, i) for i in module.globals if not i.result)
        self.is_kernel = self.declares("Kernel")
        self.shapes = Shapes(module, shape_numbers)
        self.sizes = ByteLayout(module)
        # Not a method: `locations` would then hold this object in a cycle, and the module with it.
        self.default_of = partial(_default_of, module)
        self.locations = Locations(module, self.default_of)
        self.member_cache: dict[Hashable, list[Item]] = {}
        self.shared_cache: dict[int, Traits] = {}
        self._watched = self.code.watched_among(module.forms)
        self._forms = bucket((form.name, form) for form in self.code.declared_forms | self._watched)
        self._code: dict[str, list[Instruction]] = {}

    def name(self, target: AnnotationTarget) -> str:
        return self.annotations.names.get(target, "")

    def components(self, item: Item) -> list[Component]:
        """The components that an input or an output takes; none if it has no location."""
        location = integer(item.place.get("Location"))
        if location is None:
            return []
        first = integer(item.place.get("Component")) or 0
        return self.locations.components(item.type, location, first)

    def built_in(self, id_: int) -> str:
        """The name of the built-in that an id is, or the empty string."""
        if not self.annotations.decoration(id_, "BuiltIn"):
            return ""
        return enumerant(self.traits(id_)["BuiltIn"])

    def storage_of(self, id_: int) -> str:
        """The storage class that a value points into; empty if it is no pointer."""
        type_ = self.module.declarations.get(self.module.type_of(id_))
        return "".join(type_.literals[:1]) if type_ and "Pointer" in type_.form.name else ""

    def is_untyped(self, pointer: int) -> bool:
        return self.types.opcode(self.module.type_of(pointer)) == "OpTypeUntypedPointerKHR"

    def declares(self, capability: str) -> bool:
        return any(i.literals == [capability] for i in self.by_opcode.get("OpCapability", ()))

    def instructions_of(
        self, *prefixes: str, where: Callable[[Form], bool] | None = None
    ) -> list[Instruction]:
        """The instructions whose opcodes start with one of these, and whose forms pass a test.

        Of the code, only what is watched is found.
        """
        names = [name for name in self._forms if name.startswith(prefixes)]
        forms = {form for name in names for form in self._forms[name] if not where or where(form)}
        if not forms:
            return []
        is_declared = forms.isdisjoint(self._watched)
        searched = self.module.globals if is_declared else self.module.instructions
        return [i for i in searched if i.form in forms]

    def code_in(self, model: str) -> list[Instruction]:
        """The watched code that the entry points of a stage can reach."""
        if model not in self._code:
            code = (i for function in self._functions_in(model) for i in function.instructions)
            self._code[model] = [i for i in code if i.form in self._watched]
        return self._code[model]

    def globals_in(self, model: str) -> set[int]:
        """The variables and the optional types that the code of a stage names."""
        return set().union(*map(self.code.named_by, self._functions_in(model)))

    def _functions_in(self, model: str) -> list[Function]:
        roots = [entry.function for entry in self.module.entry_points if entry.model == model]
        return [self.calls.functions[id_] for id_ in self.calls.reachable(roots)]

    def item(self, kind: str, noun: str, id_: int) -> Item:
        return Item(kind, noun, id_, self.name(id_), self.traits(id_))

    def give_type(self, item: Item, type_: int) -> None:
        item.type, item.shape = type_, self.shapes.of(type_)

    def value(self, operands: Sequence[Operand], separator: str = " ") -> ItemTrait:
        text = separator.join([self.speller.spell(operand) for operand in operands])
        value = self.fixed_value(operands[0]) if len(operands) == 1 else None
        return ItemTrait(tuple(map(self.shapes.of, operands)), brief(text), value)

    def fixed_value(self, operand: Operand) -> Value | None:
        """The value of a literal, or of an integer constant that the application cannot set."""
        if isinstance(operand, Literal):
            return operand.value
        return None if self.annotations.decoration(operand, "SpecId") else self.default_of(operand)

    def values(self, decorations: Iterable[Decoration]) -> Traits:
        """The decorations' values, by name. One that is stated several times has them all."""
        stated: dict[str, dict[Hashable, ItemTrait]] = {}
        for name, operands in decorations:
            trait = self.value(operands)
            stated.setdefault(name, {})[trait.key] = trait
        return {name: _joined(by_key) for name, by_key in stated.items()}

    @cached_property
    def heaps(self) -> dict[int, str]:
        """The variables that are descriptor heaps, each with the heap's name."""
        built_ins = ((v.result, self.built_in(v.result)) for v in self.variables)
        return {id_: qualifiers.HEAPS[name] for id_, name in built_ins if name in qualifiers.HEAPS}

    @cached_property
    def flow(self) -> DataFlow:
        return DataFlow(self.module)

    @cached_property
    def matrix_uses(self) -> MatrixUses:
        return MatrixUses(self.module, self.flow)

    @cached_property
    def roles(self) -> Roles:
        return Roles(self.module, self.flow)

    def traits(self, target: AnnotationTarget) -> Traits:
        """The decorations that the application can see."""
        if target not in self.annotations.decorations:
            return {}
        traits = self.values(filter(self._is_seen, self.annotations.decorations[target]))
        for name in qualifiers.ZERO_BY_DEFAULT:
            if name in traits and traits[name].value == 0:
                del traits[name]
        return traits

    def _is_seen(self, decoration: Decoration) -> bool:
        if decoration.name == "FuncParamAttr":
            return self.value(decoration.operands).value not in qualifiers.UNSEEN_ATTRIBUTES
        return decoration.name not in qualifiers.UNSEEN


def _joined(by_key: dict[Hashable, ItemTrait]) -> ItemTrait:
    traits = list(by_key.values())
    if len(traits) == 1:
        return traits[0]
    return ItemTrait(frozenset(by_key), brief(" and ".join(sorted(trait.text for trait in traits))))


def integer(trait: ItemTrait | None) -> int | None:
    """A trait's value, if that is a count or a place."""
    return trait.value if trait and isinstance(trait.value, int) and trait.value >= 0 else None


def enumerant(trait: ItemTrait | None) -> str:
    return trait.value if trait and isinstance(trait.value, str) else ""


def number(value: int) -> Literal:
    return Literal(str(value), value)


def _default_of(module: Module, constant: int) -> int | None:
    """The value of an integer constant, or its default if it can be specialized."""
    literal = module.constants.literal(constant)
    type_ = module.types[module.type_of(constant)]
    is_float = isinstance(type_, Scalar) and type_.kind == "float"
    return literal.value if literal and isinstance(literal.value, int) and not is_float else None
