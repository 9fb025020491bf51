"""Pointers, and the loads and stores through them, on symbols."""

from collections.abc import Callable, Sequence
from functools import partial

from spvdiff.prove.inputs import Resource
from spvdiff.prove.layouts import Layout, Record, Repeated, Scalar, sized
from spvdiff.prove.memory import DESCRIPTOR_STRIDE
from spvdiff.prove.symbolic.algebra import EQUAL, linear
from spvdiff.prove.symbolic.composites import DEVICE, Local, Shared, terms_of, width_of
from spvdiff.prove.symbolic.declarations import Declarations
from spvdiff.prove.symbolic.operations import Operations
from spvdiff.prove.symbolic.runs import WORLD, Variables
from spvdiff.prove.symbolic.terms import BOOL, CONSTANT, MEMORY, OPAQUE, Term
from spvdiff.prove.values import Doubt, Stop, Value
from spvdiff.spirv import types

_BOOLEAN = 32  # bits in memory


class Accesses:
    """Evaluates loads and stores on a state's variables. A region they lack is read-only."""

    def __init__(self, declarations: Declarations, operations: Operations) -> None:
        self._declarations = declarations
        self._module = declarations.module
        self._terms = declarations.terms
        self._operations = operations

    def target(self, pointer: Value, type_: int) -> Local | Shared:
        """Where a value of a pointer type points. A physical pointer is a plain address."""
        if type(pointer) is not Term:
            found: Local | Shared = pointer
            return found
        pointer_type = self._module.types[type_]
        if not isinstance(pointer_type, types.Pointer):
            raise Stop(Doubt.NOT_MODELLED, "an untyped pointer")
        is_kernel = self._declarations.program.is_kernel and pointer_type.storage != "Function"
        if not is_kernel and pointer_type.storage != "PhysicalStorageBuffer":
            raise Stop(Doubt.NOT_MODELLED, "a variable pointer")
        return Shared(DEVICE, pointer, self._declarations.program.layouts.pointee(type_))

    def chain(
        self, base: Value, type_: int, indexes: Sequence[Term], element: Term | None
    ) -> Value:
        """An access chain from a pointer of this type. `element` is that of `OpPtrAccessChain`."""
        terms, layouts = self._terms, self._declarations.program.layouts
        place, inner = self.target(base, type_), self._module.types.pointee(type_)
        if isinstance(place, Local):
            if element and element is not terms.constant(element.width, 0):
                raise Stop(Doubt.NOT_MODELLED, "a pointer that is moved within a variable")
            for index in indexes:
                inner = self._part(inner, index)
            return Local(place.variable, (*place.indexes, *indexes))
        region, address, layout = place
        if element:
            if region != DEVICE:
                raise Stop(Doubt.NOT_MODELLED, "OpPtrAccessChain on a variable pointer")
            address = self._moved(
                address, self._operations.decisive(element), layouts.stride(type_)
            )
        for index in indexes:
            if isinstance(layout, Repeated) and not layout.count:
                where = address, terms.resize(self._operations.decisive(index), OPAQUE, signed=True)
                self._hazard("beyond the end", where, (region, layout.stride))
            outer, inner = inner, self._part(inner, index)
            if isinstance(layout, Record):
                at, layout = layout.part(index.data)
                address = terms.scale(address, 1, at)
            else:
                assert isinstance(layout, Repeated)
                if layout.stride == DESCRIPTOR_STRIDE and index.op != CONSTANT:
                    self._hazard("not uniform", [index], region)
                address, layout = self._moved(address, index, layout.stride), layout.element
            self._check_layout(outer, inner, index)
        is_plain = type(base) is Term and layout is layouts[inner]
        return address if is_plain else Shared(region, address, layout)

    def _part(self, type_: int, index: Term) -> int:
        """The type of the part at an index, which must be in bounds."""
        match self._module.types[type_]:
            case types.Struct(members) if index.op == CONSTANT:
                return members[int(index.data)]
            case types.Vector(element, size) | types.Matrix(element, size):
                self._operations.checked(index, size)
                return element
            case types.Array(element, length):
                if length:
                    self._operations.checked(index, self._declarations.constant(length))
                return element
        raise Stop(Doubt.NOT_MODELLED, f"a pointer into {self._module.types.opcode(type_)}")

    def _check_layout(self, outer: int, inner: int, index: Term) -> None:
        """Stop the proof if an unstated offset or stride depends on a specialization constant."""
        resizable, stated = (
            self._declarations.resizable,
            self._declarations.program.layouts.bytes.stated,
        )
        if outer not in resizable:
            return
        if isinstance(self._module.types[outer], types.Struct):
            is_fixed = stated((outer, index.data), "Offset") is not None
        else:
            is_fixed = inner not in resizable or stated(outer, "ArrayStride") is not None
        if not is_fixed:
            raise Stop(Doubt.NOT_MODELLED, "a layout that rests on a specialization constant")

    def _moved(self, address: Term, index: Term, stride: int) -> Term:
        return self._terms.add(address, self._terms.resize(index, OPAQUE, signed=True), stride)

    def length(self, block: Local | Shared, member: int, width: int) -> Term:
        """The length of the runtime array that is a member of a block."""
        if isinstance(block, Local) or isinstance(block.layout, Scalar):
            raise Stop(Doubt.NOT_MODELLED, "the length of an array in no known buffer")
        offset, array = block.layout.part(member)
        assert isinstance(array, Repeated)
        start = self._terms.scale(block.address, 1, offset)
        return self._terms.term("length", width, (start,), (block.region, array.stride))

    def memory(self, variables: Variables, region: Resource) -> Term:
        return variables.get(region) or self._terms.symbol(MEMORY, *region)

    def load(self, variables: Variables, place: Local | Shared) -> Value:
        if isinstance(place, Local):
            return self._extract(self._held(variables, place), place.indexes)
        terms, memory = self._terms, self.memory(variables, place.region)

        def read(address: Term, scalar: Scalar) -> Term:
            if (width := width_of(scalar)) != BOOL:
                return terms.load(memory, address, width)
            word = terms.load(memory, address, _BOOLEAN)
            return terms.negate(terms.compare(EQUAL, word, terms.constant(_BOOLEAN, 0)))

        return self._each_scalar(place, read)

    def store(self, variables: Variables, place: Local | Shared, value: Value) -> list[Term]:
        """Store a value, and return the terms that say where it was stored and what it was."""
        terms, scalars = self._terms, terms_of(value)
        if isinstance(place, Local):
            variables[place.variable] = self._insert(
                self._held(variables, place), place.indexes, value
            )
            return [*(terms.resize(index, OPAQUE) for index in place.indexes), *scalars]
        if place.region not in variables:
            raise Stop(Doubt.INVALID, "a store to read-only memory")
        stored = []
        addresses = terms_of(self._each_scalar(place, lambda address, _: address))
        for address, scalar in zip(addresses, scalars, strict=True):
            if scalar.width == BOOL:
                scalar = terms.select(scalar, *(terms.constant(_BOOLEAN, n) for n in (1, 0)))
            variables[place.region] = terms.store(variables[place.region], address, scalar)
            # Even a store that changes nothing may race with another invocation's.
            self._hazard("written", (variables[WORLD], address), (place.region, scalar.width))
            stored += [address, scalar]
        return stored

    def check_alignment(self, place: Shared, alignment: int) -> None:
        constant, factors = linear(place.address)
        rest = ((term, factor % alignment) for term, factor in factors.items())
        self._hazard("misaligned", [self._terms.sum(OPAQUE, constant % alignment, rest)], alignment)

    def _held(self, variables: Variables, place: Local) -> Value:
        if place.variable not in variables:
            raise Stop(Doubt.NOT_MODELLED, "a variable that is too large, or of no fixed size")
        return variables[place.variable]

    def _each_scalar(self, place: Shared, f: Callable[[Term, Scalar], Term]) -> Value:
        def visit(layout: Layout, offset: int) -> Value:
            if not isinstance(layout, Scalar):
                parts = map(layout.part, range(layout.count))
                return tuple([visit(part, offset + at) for at, part in parts])
            if width_of(layout) % 8:
                raise Stop(
                    Doubt.NOT_MODELLED, "a scalar in memory that is no whole number of bytes"
                )
            address = self._terms.scale(place.address, 1, offset) if offset else place.address
            if place.region == DEVICE:
                self._hazard("stray", (self._operations.decisive(address),), layout.size)
            return f(address, layout)

        self._terms.spend(sized(place.layout).scalars)
        return visit(place.layout, 0)

    def _extract(self, value: Value, indexes: Sequence[Term]) -> Value:
        if not indexes:
            return value
        return self._operations.extract(
            value, indexes[0], partial(self._extract, indexes=indexes[1:])
        )

    def _insert(self, value: Value, indexes: Sequence[Term], part: Value) -> Value:
        if not indexes:
            return part
        change = partial(self._insert, indexes=indexes[1:], part=part)
        return self._operations.insert(value, indexes[0], change)

    def _hazard(self, name: str, args: Sequence[Term], data: object) -> None:
        """Record a hazard of unknown condition, so NEW must use only arguments that OLD does."""
        self._operations.hazards.append(self._terms.term(name, BOOL, args, data))
