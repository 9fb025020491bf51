"""Evaluating the instructions of a block on symbols, all but calls and branches."""

from collections.abc import Sequence

from spvdiff.prove.operations import Function
from spvdiff.prove.symbolic.composites import DEVICE, Local, Shared, mapped, terms_of, width_of
from spvdiff.prove.symbolic.cursor import Cursor
from spvdiff.prove.symbolic.terms import BOOL, Term
from spvdiff.prove.symbolic.unmodelled import without_model
from spvdiff.prove.values import Value, scalars_of
from spvdiff.prove.wrapping import WRAP_DECORATIONS
from spvdiff.spirv.instruction import Instruction

# For each, which of its ids are pointers.
_ACCESSES = {"OpLoad": slice(1, 2), "OpStore": slice(1), "OpCopyMemory": slice(2)}
_CHAINS = {f"Op{a}{b}AccessChain" for a in ("", "InBounds") for b in ("", "Ptr")}
_ORDERING = ("Volatile", "MakePointer", "NonPrivatePointer", "AliasScope", "NoAlias")
_WITHOUT_EFFECT = ("OpNop", "OpSelectionMerge", "OpLoopMerge")
_ADDRESS_CASTS = ("OpBitcast", "OpConvertUToPtr", "OpConvertPtrToU")
_MODES = {"RelaxedPrecision": "relaxed", "NoContraction": "precise"}
# The decorations of a value that are dealt with by name.
_KNOWN = {*_MODES, *WRAP_DECORATIONS, "RestrictPointer", "AliasedPointer", "Restrict", "Aliased"}
_DECORATED = "decorated"


class Instructions:
    def __init__(self, at: Cursor) -> None:
        self._at = at
        self._side = at.side
        self._module = at.side.module
        self._functions: dict[object, Function | None] = {}

    def evaluate(self, instruction: Instruction) -> Value:
        """Evaluate an instruction, and return its result if it has one."""
        at, ids = self._at, instruction.ids
        name = "" if instruction.form.unknown else instruction.form.name
        if name in _WITHOUT_EFFECT:
            return None
        if name in _ACCESSES:
            found = self._access(instruction, ids[_ACCESSES[name]])
        elif name in _CHAINS:
            base, *indexes = map(at.operand, ids[1:])
            element = indexes.pop(0) if "Ptr" in name else None
            found = at.accesses.chain(base, self._module.type_of(ids[1]), indexes, element)
        elif name == "OpArrayLength":
            width = width_of(self._side.program.layouts[ids[0]].scalar)
            found = at.accesses.length(at.place(ids[1]), int(instruction.operands[-1]), width)
        elif name == "OpUndef":
            found = self._side.declarations.undefined(ids[0])
        else:
            found = (name in _ADDRESS_CASTS and self._cast(instruction)) or self._compute(
                instruction
            )
        if at.operations.hazards:
            at.note_hazards()
        return self.decorated(instruction.result, found)

    def decorated(self, id_: int, value: Value) -> Value:
        """A value with what its decorations do to it. Most are unknown functions."""
        if id_ not in self._module.annotations.decorations or value is None or type(value) is Local:
            return value
        qualifiers = self._side.declarations.qualifiers(id_)
        others = frozenset(qualifier for qualifier in qualifiers if qualifier[0] not in _KNOWN)

        def wrap(term: Term) -> Term:
            term = (
                self._at.operations.lowered(term) if ("RelaxedPrecision",) in qualifiers else term
            )
            if not others or (term.op, term.data) == (_DECORATED, others):
                return term
            return self._at.terms.term(_DECORATED, term.width, (term,), others)

        if type(value) is Shared:
            return value._replace(address=wrap(value.address))
        return mapped(wrap, value)

    def _access(self, access: Instruction, pointers: Sequence[int]) -> Value:
        at, form, module = self._at, access.form, self._module
        is_volatile = self._side.program.effects.memory.is_volatile
        if any(word in form.key for word in _ORDERING) or any(map(is_volatile, pointers)):
            return without_model(at, access, access.ids[form.has_type :], is_ordered=True)
        self._side.declarations.layout(module.types.pointee(module.type_of(pointers[0])))
        places = [*map(at.place, pointers)]
        for text in access.literals if "Aligned" in form.key else ():
            for place in places:
                if text.isdigit() and isinstance(place, Shared):
                    at.accesses.check_alignment(place, int(text))
        if form.name == "OpStore":
            value = at.operand(access.ids[1])
        else:
            value = at.accesses.load(at.state.variables, places[-1])
            at.note_read(access, places[-1])
        if form.name == "OpLoad":
            return value
        target = places[0]
        if isinstance(target, Local) and self._side.is_relaxed(target.variable):
            value = mapped(at.operations.lowered, value)
        at.trace(access, target[0], at.accesses.store(at.state.variables, target, _plain(value)))
        at.note_write(access, target)
        return None

    def _cast(self, cast: Instruction) -> Term | None:
        """Evaluate a cast to or from a physical pointer, which keeps the address.

        Otherwise None.
        """
        types = [self._module.type_of(id_) for id_ in (cast.result, cast.ids[1])]
        if not any(map(self._module.types.pointee, types)):
            return None
        address = terms_of(_plain(self._at.operand(cast.ids[1])))[0]
        layouts = [self._side.program.layouts[type_] for type_ in types]
        return address if all(not x.count and x.scalar.size == 8 for x in layouts) else None

    def _compute(self, instruction: Instruction) -> Value:
        at, form, module = self._at, instruction.form, self._module
        ids = instruction.ids[form.has_type + bool(form.extended) :]
        decorations = [
            name for name, _ in module.annotations.decorations.get(instruction.result, ())
        ]
        key = form, *map(module.type_of, (instruction.result, *ids)), *decorations
        if key not in self._functions:
            self._functions[key] = self._compile(instruction, set(decorations))
        if not (function := self._functions[key]):
            return without_model(at, instruction, ids)
        operands = [*map(at.operand, ids)]
        for name in filter(WRAP_DECORATIONS.__contains__, decorations):
            rows = zip(*map(scalars_of, operands), strict=True)
            at.note_hazards(*(at.terms.term(name, BOOL, row, form.operation) for row in rows))
        return function(*operands)

    def _compile(self, instruction: Instruction, decorations: set[str]) -> Function | None:
        form, module = instruction.form, self._module
        is_glsl = not form.extended or form.extended.set_name == "GLSL.std.450"
        modes = [mode for name, mode in _MODES.items() if name in decorations]
        if form.unknown or not form.has_type or not is_glsl:
            return None
        if len(modes) > 1 or decorations - _KNOWN - {"NonUniform"}:
            return None
        types = (module.type_of(id_) for id_ in (instruction.result, *instruction.ids))
        if any("Cooperative" in module.types.opcode(type_) for type_ in types):
            return None
        operands = instruction.typed_operands[3 if form.extended else 1 :]
        site = self._side.program.site(instruction.ids[0], operands)
        mode = modes[0] if modes else "precise" * self._side.is_strict
        return self._at.operations.compile(form.operation, site, mode)


def _plain(value: Value) -> Value:
    """A physical pointer as its address."""
    return value.address if type(value) is Shared and value.region == DEVICE else value
