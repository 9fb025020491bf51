"""Lowering one instruction or one constant: finding its handler, and applying its decorations."""

from spvdiff.base.graphs import postorder
from spvdiff.prove.ir.code import PLAIN, Address, Mode, Unused
from spvdiff.prove.ir.layouts import ScalarLayout
from spvdiff.prove.ir.types import BOOL, Malformed, Obstacle
from spvdiff.prove.lower import qualifiers
from spvdiff.prove.lower.builder import Builder, Scalars
from spvdiff.prove.lower.context import (
    Context,
    Descriptor,
    Handler,
    Item,
    PointerValue,
    Site,
    require,
)
from spvdiff.prove.lower.declarations import Decorations
from spvdiff.prove.lower.instructions import matrices
from spvdiff.prove.lower.instructions.arithmetic import ARITHMETIC
from spvdiff.prove.lower.instructions.composites import COMPOSITES, construct
from spvdiff.prove.lower.instructions.conversions import CONVERSIONS
from spvdiff.prove.lower.instructions.events import EVENTS, print_values, without_model
from spvdiff.prove.lower.instructions.glsl import GLSL
from spvdiff.prove.lower.instructions.groups import GROUPS
from spvdiff.prove.lower.instructions.images import IMAGES
from spvdiff.prove.lower.instructions.memory import MEMORY
from spvdiff.prove.lower.instructions.opencl import OPENCL
from spvdiff.prove.lower.instructions.pointers import POINTERS, qualified, to_variable
from spvdiff.prove.lower.source import Source
from spvdiff.spirv import constants
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.sections import is_constant

_COMPUTING = ARITHMETIC | CONVERSIONS | COMPOSITES
_CORE = _COMPUTING | POINTERS | MEMORY | IMAGES | GROUPS | EVENTS
_EXTENDED = {"GLSL.std.450": GLSL, "OpenCL.std": OPENCL}
_OF_DECLARATIONS = ("Type-Declaration", "Constant-Creation", "Annotation", "Mode-Setting")
# A driver may evaluate these in another order than their definitions, even if they are precise.
_INHERITING: tuple[str, ...] = ("OpExtInst", "OpDot", "OpFMod", "OpFRem", "OpVectorTimesMatrix")
_INHERITING += ("OpMatrixTimesVector", "OpMatrixTimesMatrix")
# The instructions whose handlers know cooperative matrices, by how their names start.
_MOVING_MATRICES = (
    *("OpLoad", "OpStore", "OpCopyObject", "OpUndef", "OpSelect"),
    *("OpCooperativeMatrixL", "OpCooperativeMatrixS"),
)
_OF_CONSTANTS = {"SpecId", "BuiltIn", "RelaxedPrecision", "NonUniform", "NoContraction"}
# They state something about a value, which may not be true.
_PROMISES = {"Uniform", "Alignment", "MaxByteOffset", "FPFastMathMode"}
_MOST_IN_A_SIZE = 100_000  # values


def lower_instruction(context: Context, instruction: Instruction) -> None:
    """Lower an instruction that is no call, and that does not branch."""
    form, source = instruction.form, context.source
    allowed = qualifiers.OF_CONVERSIONS if "Convert" in form.name else qualifiers.OF_RESULTS
    stated = source.declarations.decorations(instruction.result, allowed)
    site = Site(context, instruction, stated)
    try:
        item = _apply(_handler(site), site)
    except Malformed as error:
        raise Malformed(f"{form.operation}: {error}") from None
    if instruction.result and item is not None:
        define(context, instruction, item, stated)


def define(context: Context, instruction: Instruction, item: Item, stated: Decorations) -> None:
    """Give an instruction's result its value, with what its decorations do to that."""
    b, source = context.b, context.source
    promises = stated.keys() & _PROMISES
    if isinstance(item, PointerValue):
        item = qualified(context, item, stated)
        _promise(context, promises & {"Uniform"}, stated, (), item.address)
    elif isinstance(item, Descriptor):
        item = item._replace(qualifiers=item.qualifiers | stated.keys() & qualifiers.OF_MEMORY)
        _promise(context, promises, stated, [part.element for part in item.parts])
    else:
        if [x.type for x in item] != source.declarations.scalar_types(instruction.ids[0]):
            raise Malformed(f"{instruction.form.operation}: a result of the wrong type")
        if "RelaxedPrecision" in stated:
            item = context.relaxed(item)
        if instruction.form.name in ARITHMETIC or instruction.form.extended:
            promises.discard("FPFastMathMode")  # the operations have it in their mode
        if promises:
            _promise(context, promises, stated, item)
        if item and not source.use_counts[instruction.result]:
            b.emit(Unused(instruction, (), item, source.declarations.digest(instruction.ids[0])))
    context.define(instruction.result, item)


def _promise(
    context: Context,
    names: set[str],
    stated: Decorations,
    values: Scalars,
    address: Address | None = None,
) -> None:
    """State that what some decorations say of values, or of an address, is true."""
    for name in sorted(names):
        key = name, *map(context.source.declarations.operand_key, stated[name])
        reason = f"what {name} promises holds"
        context.b.assume(reason, values, key, address=address, is_convergent=name == "Uniform")


def _handler(site: Site) -> Handler:
    form = site.instruction.form
    if form.unknown:
        raise Obstacle(f"{form.operation}, which the grammar does not explain")
    if form.category in _OF_DECLARATIONS:
        raise Malformed("it is out of place")
    if form.extended and form.extended.set_name.startswith("NonSemantic."):
        is_print = form.extended.set_name == "NonSemantic.DebugPrintf"
        return print_values if is_print else lambda _: None
    may_use_matrices = site.source.has_matrices and not site.name.startswith(_MOVING_MATRICES)
    if may_use_matrices and matrices.has_matrices(site):
        return _on_matrices
    handlers = _EXTENDED.get(form.extended.set_name, {}) if form.extended else _CORE
    return handlers.get(site.name, without_model)


def _on_matrices(site: Site) -> Item | None:
    if scalars := matrices.compute(site):
        return scalars
    return COMPOSITES[site.name](site) if "Composite" in site.name else without_model(site)


def _apply(handler: Handler, site: Site) -> Item | None:
    b, context, form = site.b, site.context, site.instruction.form
    b.origin, b.mode = site.instruction, _mode(site)
    b.result = site.source.declarations.first_type(site.type)
    if "RelaxedPrecision" in site.decorations:
        is_computed = site.name in _COMPUTING or site.name in GROUPS
        context.relaxes_operands = is_computed or bool(form.extended)
    item = handler(site)
    context.relaxes_operands = False
    return item


def _mode(site: Site) -> Mode:
    is_precise = "NoContraction" in site.decorations
    if not is_precise and not site.source.setting.is_strict:
        return PLAIN
    controls = ["strict"] if site.source.setting.is_strict else []
    for name in ("FPFastMathMode", "FPRoundingMode"):
        for operand in site.decorations.get(name, ()):
            controls.append(str(site.source.declarations.operand_key(operand)))
    if site.instruction.form.name in _INHERITING:
        controls.append(site.name)
    return Mode(is_precise, " ".join(controls))


class Globals:
    """The items of constants and global variables. What they take goes in the first block."""

    def __init__(self, source: Source, builder: Builder) -> None:
        self._source = source
        self._b = builder
        self.context = Context(source, builder, self._missing)

    def __getitem__(self, id_: int) -> Item:
        items = self.context.items
        if id_ not in items:
            with self._b.in_first_block():
                for inner in postorder([id_], self._operands, items):
                    items[inner] = self._lower(inner)
        return items[id_]

    def _missing(self, id_: int) -> Item:
        raise Malformed("a constant that rests on itself")

    def _operands(self, id_: int) -> list[int]:
        module = self._source.module
        declaration, constant = module.declarations.get(id_), module.constants[id_]
        if isinstance(constant, constants.Composite):
            return list(constant.constituents)
        is_operation = isinstance(constant, constants.SpecOperation)
        return list(declaration.ids[1:]) if declaration and is_operation else []

    def _lower(self, id_: int) -> Item:
        source = self._source
        declaration = source.module.declarations.get(id_)
        if id_ in source.globals:
            return to_variable(self.context, source.variables[source.globals[id_]], id_)
        if not declaration or not is_constant(declaration.form):
            raise Malformed("an id is used where its definition has not run, or is no value")
        constant = source.module.constants[id_]
        opcode = constant.opcode if isinstance(constant, constants.SpecOperation) else None
        stated = source.declarations.decorations(id_, _OF_CONSTANTS)
        site = Site(self.context, declaration, stated, opcode)
        if opcode and opcode not in _CORE:
            raise Obstacle(f"{opcode} as a specialization constant")
        item = _apply(_CORE[opcode] if opcode else _constant, site)
        if item is None or isinstance(item, Descriptor):
            raise Obstacle(site.name)
        require(isinstance(item, PointerValue) or [x.type for x in item] == site.types)
        return item


def _constant(site: Site) -> Scalars:
    b, source, id_ = site.b, site.source, site.instruction.result
    match source.module.constants[id_]:
        case constants.Number(_, bits):
            has_literal = site.name.endswith("Constant")
            require(isinstance(site.layout, ScalarLayout) and has_literal == (b.result is not BOOL))
            number = source.declarations.stated(id_, "SpecId")
            if number is None or not source.module.constants.is_specializable(id_):
                return [b.bits(b.result, bits)]
            if number in source.setting.specialized:
                fixed = source.setting.specialized[number]
                return [b.bits(b.result, bits if fixed is None else fixed)]
            return b.intrinsic("specialization", [b.result], details=(number, bits))
        case constants.Composite(_, parts, is_replicated):
            if matrices.is_matrix(site, site.type):
                require(len(parts) == 1)
                return [matrices.splat(site, site.context.scalar(parts[0]))]
            return construct(site, [*parts] * (site.layout.count if is_replicated else 1))
        case constants.Null() if matrices.is_matrix(site, site.type):
            return [matrices.splat(site, b.bits(matrices.matrix_type(site, site.type).element, 0))]
        case constants.Null():
            return [b.bits(type_, 0) for type_ in site.types]
        case constants.Undefined():
            return [*map(b.undefined, site.types)]
    raise Obstacle(site.name)


def constant_bits(source: Source, id_: int) -> tuple[int, ...] | None:
    """The bits of a constant's scalars, unless the application chooses some."""
    builder = Builder(_MOST_IN_A_SIZE)
    scalars = Context(source, builder, Globals(source, builder).__getitem__).scalars(id_)
    bits = tuple(scalar.bits for scalar in scalars if scalar.bits is not None)
    return bits if len(bits) == len(scalars) else None


def constant_value(source: Source, id_: int) -> int | None:
    """The bits of a scalar constant, unless the application chooses them."""
    bits = constant_bits(source, id_)
    require(bits is None or len(bits) == 1)
    return bits[0] if bits else None
