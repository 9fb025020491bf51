"""Evaluating the instructions of a block on symbols, all but calls and branches."""

from collections.abc import Callable, Sequence
from functools import partial

from spvdiff.analysis.effects import (
    CHANGES_INVOCATIONS,
    CONVERGENT,
    MAY_BE_UNDEFINED,
    VOLATILE,
)
from spvdiff.prove.layouts import Repeated
from spvdiff.prove.operations import Function
from spvdiff.prove.symbolic.accesses import Accesses
from spvdiff.prove.symbolic.composites import (
    DEVICE,
    Local,
    Shared,
    mapped,
    numbered,
    terms_of,
)
from spvdiff.prove.symbolic.operations import Operations
from spvdiff.prove.symbolic.runs import (
    INVOCATIONS,
    WORLD,
    Hazard,
    Point,
    Run,
    State,
    Trace,
)
from spvdiff.prove.symbolic.side import Side
from spvdiff.prove.symbolic.terms import BOOL, IF, MEMORY, OPAQUE, POINT, UNKNOWN, Term
from spvdiff.prove.values import Doubt, Stop, Value
from spvdiff.prove.wrapping import WRAP_DECORATIONS
from spvdiff.spirv.instruction import Instruction

_CHAINS = {f"Op{a}{b}AccessChain" for a in ("", "InBounds") for b in ("", "Ptr")}
_ORDERING = ("Volatile", "MakePointer", "NonPrivatePointer", "AliasScope", "NoAlias")
_WITHOUT_EFFECT = ("OpNop", "OpSelectionMerge", "OpLoopMerge")
_ADDRESS_CASTS = ("OpBitcast", "OpConvertUToPtr", "OpConvertPtrToU", "OpCopyObject")
_IMAGES = ("images",)  # the region of texel pointers, which only atomics use
_MODES = {"RelaxedPrecision": "relaxed", "NoContraction": "precise"}
_ALIASING = ("RestrictPointer", "AliasedPointer", "Restrict", "Aliased")


class Instructions:
    """`value` gives an id's value. `state`, `loop` and `turn` say where the run is."""

    def __init__(self, side: Side, run: Run, state: State, value: Callable[[int], Value]) -> None:
        self.state = state
        self.loop = run.body
        self.turn = side.terms.constant(OPAQUE, 0)  # of the innermost loop
        self._side = side
        self._module = side.module
        self._terms = side.terms
        self._run = run
        self._value = value
        self.operations = Operations(side.terms)
        self.accesses = Accesses(side.declarations, self.operations)
        self._functions: dict[object, Function | None] = {}

    def operand(self, id_: int) -> Value:
        """An id's value, without the choices that the path here has decided."""
        value, guard = self._value(id_), self.state.guard
        return value if guard is self._terms.true else self._under(guard, value)

    def _under(self, guard: Term, value: Value) -> Value:
        if type(value) is Term:
            return self._terms.under(guard, value) if value.op == IF or not value.width else value
        return tuple([self._under(guard, x) for x in value]) if type(value) is tuple else value

    def evaluate(self, instruction: Instruction) -> Value:
        """Its result, if it has one."""
        form = instruction.form
        name = "" if form.unknown else form.name
        if name in ("OpLoad", "OpStore", "OpCopyMemory") and not self._is_ordered(instruction):
            found = self._access(instruction)
        elif name in _CHAINS:
            base, *indexes = map(self.operand, instruction.ids[1:])
            element = indexes.pop(0) if "Ptr" in name else None
            found = self.accesses.chain(
                base, self._module.type_of(instruction.ids[1]), indexes, element
            )
        elif name == "OpUndef":
            found = self._side.declarations.undefined(instruction.ids[0])
        elif name in _WITHOUT_EFFECT:
            return None
        else:
            found = self._compute(instruction)
        found = self.decorated(instruction.result, found)
        self.note_hazards()
        return found

    def note_hazards(self) -> None:
        """Adds those that operations have met to the run."""
        guard, hazards = self.state.guard, self.operations.hazards
        for condition in hazards:
            if condition is not self._terms.false:
                self._run.hazards.append(Hazard(guard, condition, self.loop, self._run.now))
        hazards.clear()

    def trace(self, instruction: Instruction, kind: object, values: list[Term]) -> None:
        run = self._run
        run.traces.append(Trace(instruction, kind, self.state.guard, values, self.loop, run.now))

    def decorated(self, id_: int, value: Value) -> Value:
        """A value with what its decorations do to it. Most are unknown functions."""
        if id_ not in self._module.annotations.decorations or value is None:
            return value
        terms, names = self._terms, self._side.declarations.qualifiers(id_)
        if ("RelaxedPrecision",) in names and type(value) in (Term, tuple):
            value = mapped(self.operations.lowered, value)
        others = frozenset(q for q in names if q[0] not in (*_MODES, *WRAP_DECORATIONS, *_ALIASING))
        if not others or type(value) is Local:
            return value

        def wrap(term: Term) -> Term:
            is_wrapped = (term.op, term.data) == ("decorated", others)
            return term if is_wrapped else terms.term("decorated", term.width, (term,), others)

        return (
            value._replace(address=wrap(value.address))
            if type(value) is Shared
            else mapped(wrap, value)
        )

    def _is_ordered(self, access: Instruction) -> bool:
        form = access.form
        pointers = access.ids[form.has_type :][: 1 + (form.name == "OpCopyMemory")]
        is_volatile = self._side.program.effects.memory.is_volatile
        return any(word in form.key for word in _ORDERING) or any(map(is_volatile, pointers))

    def _place(self, id_: int) -> Local | Shared:
        return self.accesses.target(self.operand(id_), self._module.type_of(id_))

    def _access(self, access: Instruction) -> Value:
        name, ids, variables = access.form.name, access.ids, self.state.variables
        self._side.declarations.layout(
            self._module.types.pointee(self._module.type_of(ids[name == "OpLoad"]))
        )
        places = [
            self._place(id_) for id_ in {"OpLoad": ids[1:2], "OpStore": ids[:1]}.get(name, ids[:2])
        ]
        for place in places if "Aligned" in access.form.key else ():
            if isinstance(place, Shared):
                for alignment in (int(text) for text in access.literals if text.isdigit()):
                    self.accesses.check_alignment(place, alignment)
        if name == "OpStore":
            value = self.operand(ids[1])
        else:
            value = self.accesses.load(variables, places[-1])
            self._note_read(access, places[-1])
        if name == "OpLoad":
            return value
        place = places[0]
        if type(value) is Shared and value.region == DEVICE:
            value = value.address
        if isinstance(place, Local) and self._side.is_relaxed(place.variable):
            value = mapped(self.operations.lowered, value)
        self.trace(access, place[0], self.accesses.store(variables, place, value))
        self._note_write(access, place)
        return None

    def _note_read(self, reader: Instruction, place: Local | Shared) -> None:
        if isinstance(place, Local) and (last := self._run.writers.get(place.variable)):
            self._run.sources.setdefault(reader, set()).add(last[0])

    def _note_write(self, writer: Instruction, place: Local | Shared) -> None:
        """An earlier write shows through, unless this one covers it on all its paths."""
        if isinstance(place, Local):
            last, guard = self._run.writers.get(place.variable), self.state.guard
            if last and (place.indexes or last[1] is not guard):
                self._note_read(writer, place)
            self._run.writers[place.variable] = writer, guard

    def _compute(self, instruction: Instruction) -> Value:
        form, module = instruction.form, self._module
        ids = instruction.ids[form.has_type + bool(form.extended) :]
        decorations = module.annotations.decorations.get(instruction.result, ())
        names = [name for name, _ in decorations]
        if form.name in _ADDRESS_CASTS and (address := self._cast(instruction)):
            return address
        key = form, *map(module.type_of, (instruction.result, *ids)), *names
        if key not in self._functions:
            self._functions[key] = self._compile(instruction, names)
        if not (function := self._functions[key]):
            return self._without_model(instruction, ids)
        operands = [*map(self.operand, ids)]
        for name in names:
            if name in WRAP_DECORATIONS:
                self._promise(f"{name} {form.operation}", operands)
        return function(*operands)

    def _promise(self, name: str, operands: Sequence[Value]) -> None:
        def overflow(*args: Term) -> None:
            self.operations.hazards.append(self._terms.term(name, BOOL, args))

        mapped(overflow, *operands)

    def _cast(self, cast: Instruction) -> Term | None:
        """A physical pointer is its address, whatever it points to."""
        layouts = [self._side.program.type_of(id_) for id_ in (cast.result, cast.ids[1])]
        types = (self._module.type_of(id_) for id_ in (cast.result, cast.ids[1]))
        if not any(map(self._module.types.pointee, types)) or cast.form.name == "OpCopyObject":
            return None
        value = self.operand(cast.ids[1])
        value = value.address if type(value) is Shared and value.region == DEVICE else value
        terms_of(value)
        is_whole = all(not layout.count and layout.scalar.size == 8 for layout in layouts)
        return value if is_whole else None

    def _compile(self, instruction: Instruction, decorations: list[str]) -> Function | None:
        form, module = instruction.form, self._module
        if (
            form.unknown
            or not form.has_type
            or (form.extended and form.extended.set_name != "GLSL.std.450")
        ):
            return None
        types = (module.type_of(id_) for id_ in (instruction.result, *instruction.ids))
        if any("Cooperative" in module.types.opcode(type_) for type_ in types):
            return None
        harmless = (*_MODES, *WRAP_DECORATIONS, "NonUniform", *_ALIASING)
        if any(name not in harmless for name in decorations) or set(_MODES) <= set(decorations):
            return None
        mode = next((_MODES[name] for name in decorations if name in _MODES), "")
        operands = instruction.typed_operands[3 if form.extended else 1 :]
        site = self._side.program.site(instruction.ids[0], operands)
        return self.operations.compile(
            form.operation, site, mode or "precise" * self._side.is_strict
        )

    def _without_model(self, instruction: Instruction, ids: Sequence[int]) -> Value:
        """An unknown function of its operands, and of all else that its effects say it rests on."""
        form, terms, side = instruction.form, self._terms, self._side
        variables, declarations = self.state.variables, side.declarations
        effects = side.program.effects.of(instruction)
        if form.name in ("OpLoad", "OpStore", "OpCopyMemory"):
            effects = effects._replace(traits=effects.traits | VOLATILE)
        places = [self._place(id_) for id_ in ids if self._is_followed(id_, form.name)]
        args = [term for id_ in ids for term in self._arguments(instruction, id_)]
        if form.has_type:
            args.append(declarations.type(instruction.ids[0]))
        qualifiers = declarations.qualifiers(instruction.result)
        regions = [place.region for place in places if isinstance(place, Shared)]
        extended = form.extended and form.extended.set_name
        data = form.key, extended, qualifiers, tuple(regions)
        if form.name == "OpImageTexelPointer":
            layout = side.program.layouts.pointee(instruction.ids[0])
            return Shared(_IMAGES, terms.term(UNKNOWN, OPAQUE, args, data), layout)
        is_private = bool(places) and not regions
        is_ordered = bool(effects.traits & (VOLATILE | CHANGES_INVOCATIONS))
        if is_ordered or (effects.writes and not is_private):
            whole = self.event(instruction, args, data)
            if effects.traits & CHANGES_INVOCATIONS:
                variables[INVOCATIONS] = whole
        else:
            if form.name not in ("OpArrayLength", "OpPtrEqual", "OpPtrNotEqual"):
                args += [
                    self.accesses.memory(variables, p) for p in places if isinstance(p, Shared)
                ]
            if effects.reads and not places:  # an image, which may be a view of a buffer
                args += [variables[WORLD], variables[DEVICE]]
            if effects.traits & CONVERGENT:
                whole = self._point([variables[INVOCATIONS], *args], data)
            else:
                whole = terms.term(UNKNOWN, OPAQUE, args, data)
            if effects.traits & MAY_BE_UNDEFINED or places:
                self.operations.hazards.append(terms.term("invalid", BOOL, (whole,)))
        for n, place in enumerate(places):
            if isinstance(place, Local) and effects.writes:
                old = self.accesses.load(variables, place)
                self.accesses.store(variables, place, self._written(whole, n, old))
                self._run.writers[place.variable] = instruction, self.state.guard
        if not form.has_type or self._module.types.opcode(instruction.ids[0]) == "OpTypeVoid":
            return None
        return numbered(declarations.layout(instruction.ids[0]), partial(terms.part, whole))

    def _written(self, whole: Term, operand: int, old: Value) -> Value:
        """What an instruction without a model leaves behind one of its pointers."""
        numbers = iter(range(1 << 32))
        return mapped(lambda x: self._terms.part(whole, x.width, (operand, next(numbers))), old)

    def _is_followed(self, id_: int, opcode: str) -> bool:
        """Whether an operand is a pointer that the instruction may go through."""
        if "Pointer" not in self._module.types.opcode(self._module.type_of(id_)):
            return False
        return type(self._value(id_)) is not Term or not opcode.startswith(
            ("OpConvert", "OpBitcast")
        )

    def _arguments(self, instruction: Instruction, id_: int) -> list[Term]:
        """An operand as terms, with its type. A pointer to a variable gives what that holds."""
        module, declarations = self._module, self._side.declarations
        found, type_ = module.definitions[id_], module.type_of(id_)
        if found.form.name.startswith("OpType"):
            return [declarations.type(id_)]
        if found.form.name == "OpString":
            return [self._terms.symbol(OPAQUE, found.form.key)]
        if not type_ or found.form.name == "OpFunction":
            raise Stop(Doubt.NOT_MODELLED, instruction.form.operation)
        if not self._is_followed(id_, instruction.form.name):
            return [declarations.type(type_), *terms_of(self.operand(id_))]
        place = self._place(id_)
        described = [declarations.type(type_), declarations.type(module.types.pointee(type_))]
        if isinstance(place, Shared):
            return [*described, place.address, self._terms.symbol(OPAQUE, _strides(place))]
        if not self._side.program.effects.of(instruction).reads:
            raise Stop(Doubt.NOT_MODELLED, "a pointer that is used as a value")
        self._note_read(instruction, place)
        return [*described, *terms_of(self.accesses.load(self.state.variables, place))]

    def event(self, instruction: Instruction, args: list[Term], data: object) -> Term:
        """An effect that keeps its order. It may read and write all memory that others can see."""
        variables, regions = self.state.variables, self._side.regions
        before = [variables[WORLD], variables[INVOCATIONS], *(variables[r] for r in regions)]
        whole = variables[WORLD] = self._point([*before, *args], data)
        variables.update({region: self._terms.part(whole, MEMORY, region) for region in regions})
        self._run.effects.add(instruction)
        return whole

    def _point(self, args: list[Term], data: object) -> Term:
        found = self._terms.term(POINT, OPAQUE, (self.state.guard, self.turn, *args), data)
        self.note_hazards()
        self.loop.inside.append(Point(found, self._run.now))
        return found


def _strides(place: Shared) -> tuple[int, ...]:
    """The layout of a matrix, which its type does not tell."""
    layout, found = place.layout, []
    while isinstance(layout, Repeated):
        found.append(layout.stride)
        layout = layout.element
    return tuple(found)
