"""What a module's global variables are to the outside: where each points, and what it promises."""

from collections.abc import Hashable, Iterator
from functools import cached_property, partial

from spvdiff.prove.bindings import BINDING, Binding, Kind, binding_of, bindings_of
from spvdiff.prove.inputs import Resource
from spvdiff.prove.layouts import Layout, Record, Repeated
from spvdiff.prove.machine import attempt
from spvdiff.prove.symbolic.composites import DEVICE, Local, Shared, width_of
from spvdiff.prove.symbolic.declarations import Declarations, Qualifier
from spvdiff.prove.symbolic.terms import OPAQUE
from spvdiff.prove.values import Doubt, Stop
from spvdiff.spirv import types
from spvdiff.spirv.instruction import VARIABLES, Instruction

_READ_ONLY = ("Input", "UniformConstant", "PushConstant", "ShaderRecordBufferKHR")
# The address of each scalar says the same as these.
_PLACING = {"Binding", "DescriptorSet", "Location", "Component", "BuiltIn", "Block", "BufferBlock"}
_BYTE_LAYOUT = {"Offset", "ArrayStride", "MatrixStride", "RowMajor", "ColMajor"}
_BYTE_LAYOUT |= {"GLSLShared", "GLSLPacked"}
_REQUIRED = {"Binding", "DescriptorSet", "Location", "BuiltIn", "Block", "Offset"}
_ALIKE: dict[Hashable, str] = {"BufferBlock": "Block"}
_PER_SAMPLE = {("BuiltIn", "SampleId"), ("BuiltIn", "SamplePosition"), ("Sample",)}
_VARYINGS = (Kind.INPUT, Kind.OUTPUT)
_MOST_PLACES = 1 << 14  # that are listed for one variable

Meaning = dict[Hashable, Hashable]


class Outside:
    def __init__(self, declarations: Declarations) -> None:
        self._declarations = declarations
        self._module = module = declarations.module
        self.variables = {i.result: i for i in module.globals if i.form.name in VARIABLES}
        self._pointers: dict[int, Local | Shared] = {}

    def pointer(self, id_: int) -> Local | Shared:
        if id_ not in self._pointers:
            self._pointers[id_] = self._pointer(self.variables[id_])
        return self._pointers[id_]

    def writable_regions(self) -> list[Resource]:
        """The regions of memory that this invocation, or another, may write to."""
        pointers = (attempt(partial(self.pointer, id_)) for id_ in self.variables)
        found = zip(self.variables.values(), pointers, strict=True)
        return [p.region for v, p in found if type(p) is Shared and not self._is_read_only(v)]

    def _pointer(self, variable: Instruction) -> Local | Shared:
        terms, id_ = self._declarations.terms, variable.result
        if variable.form.name != "OpVariable":
            raise Stop(Doubt.NOT_MODELLED, variable.form.name)
        binding, storage = binding_of(self._declarations.program, variable), variable.literals[0]
        if storage == "Private" or (storage == "Workgroup" and self._is_never_read(id_)):
            return Local(id_)
        if storage == "UniformConstant" and binding.kind is Kind.PRIVATE and not self._is_physical:
            return Local(id_)
        resource = self._resource(binding)
        if self._may_alias(binding):
            return Shared(DEVICE, terms.symbol(OPAQUE, "address", *resource), binding.layout)
        return Shared(resource, terms.constant(OPAQUE, binding.offset), binding.layout)

    def _resource(self, binding: Binding) -> Resource:
        is_placed = binding.kind not in (Kind.PRIVATE, Kind.NOT_MODELLED)
        return binding.resource if is_placed else ("variable", binding.variable.result)

    def _may_alias(self, binding: Binding) -> bool:
        """Whether something else may point to its memory. A buffer reference may, to any buffer."""
        variable = binding.variable
        if self._is_physical:
            return variable.literals[0] != "Input"
        if binding.kind is Kind.NOT_MODELLED:
            return not self._is_read_only(variable)
        if binding.kind is not Kind.BUFFER or binding.resource[0] != BINDING:
            return False
        has_references = self._addressing != "Logical" and not self._is_read_only(variable)
        return has_references or any(name == "Aliased" for _, (name, *_) in self._promises(binding))

    def _is_read_only(self, variable: Instruction) -> bool:
        if variable.literals[0] != "Uniform":
            return variable.literals[0] in _READ_ONLY
        block = self._module.types.peel(self._module.types.held_by(variable))[1]
        return not self._module.annotations.decoration(block, "BufferBlock")

    def _is_never_read(self, id_: int) -> bool:
        """Whether a variable of the workgroup is only stored to, so that no other can tell."""
        variable = self.variables[id_]
        if self._module.annotations.decoration(self._module.types.held_by(variable), "Block"):
            return False
        pointers = [id_]
        for pointer in pointers:
            for user in self._module.uses.in_code.get(pointer, ()):
                if user.form.name in ("OpAccessChain", "OpInBoundsAccessChain"):
                    pointers.append(user.result)
                elif user.form.key != "OpStore % %" or user.ids[1] == pointer:
                    return False
        return self._module.types.held_by(variable) not in self._declarations.resizable

    @cached_property
    def _memory_model(self) -> Instruction:
        return next(i for i in self._module.globals if i.form.name == "OpMemoryModel")

    @property
    def _addressing(self) -> str:
        return self._memory_model.literals[0]

    @property
    def _is_physical(self) -> bool:
        return self._declarations.program.effects.memory.is_physical

    def meaning(self, variables: list[Instruction]) -> Meaning:
        """All that gives a meaning to the bits at each place, such as how they are interpolated.

        Two modules that both have a place must agree on that.
        """
        found: dict[Hashable, set[Hashable]] = {}
        for variable in variables:
            if variable.form.name != "OpVariable" or variable.literals[0] == "Private":
                continue
            binding = binding_of(self._declarations.program, variable)
            resource, held = self._resource(binding), self._module.types.held_by(variable)
            if binding.kind in _VARYINGS:
                promises = list(self._promises(binding))
                for offset, promise in promises:
                    found.setdefault((resource, offset), set()).add(promise)
                continue
            facts = found.setdefault(resource, set())
            if binding.kind in (Kind.BUFFER, Kind.WORKGROUP):
                facts.update(self._promises(binding))
            else:
                inner = self._module.types.peel(held)[1] if binding.kind is Kind.HANDLE else held
                facts |= {
                    self._declarations.type(inner),
                    self._declarations.qualifiers(variable.result),
                }
            facts.update(map(self._declarations.constant, variable.ids[1:]))
        return {place: frozenset(facts) for place, facts in found.items()}

    def _promises(self, binding: Binding) -> Iterator[tuple[int, Qualifier]]:
        """The decorations that hold at each offset. A varying also has the type of each scalar."""
        qualifiers, is_varying = self._declarations.qualifiers, binding.kind in _VARYINGS
        placing = _PLACING if is_varying else _PLACING | _BYTE_LAYOUT
        held = self._module.types.held_by(binding.variable)
        work: list[tuple[int, Layout, int, frozenset[Qualifier]]]
        work = [(held, binding.layout, binding.offset, qualifiers(binding.variable.result))]
        for type_, layout, offset, inherited in work:
            if len(work) > _MOST_PLACES:
                raise Stop(Doubt.BUDGET, "a variable of too many members")
            found, own = self._module.types[type_], inherited | qualifiers(type_)
            if isinstance(found, types.Struct) and isinstance(layout, Record):
                members = enumerate(zip(found.members, layout.members, strict=True))
                work += [
                    (t, inner, offset + at, own | qualifiers((type_, n)))
                    for n, (t, (at, inner)) in members
                ]
            elif isinstance(layout, Repeated):
                assert isinstance(found, types.Array | types.Matrix | types.Vector)
                if is_varying and any(name == "BuiltIn" for name, *_ in own):
                    own |= {("length", layout.count)}  # it says how many clip distances there are
                indexes = range(max(layout.count, 1) if is_varying else 1)
                work += [
                    (found.element, layout.element, offset + n * layout.stride, own)
                    for n in indexes
                ]
            else:
                yield from ((offset, q) for q in own if q[0] not in placing)
                # A decoration that is missing is not one that says zero.
                stated = {_ALIKE.get(name, name) for name, *_ in own} & _REQUIRED
                if is_varying or binding.kind is Kind.BUFFER:
                    yield offset if is_varying else 0, (frozenset(stated),)
                if is_varying:
                    yield offset, (type(layout).__name__, width_of(layout.scalar))

    def stage(self) -> Meaning:
        """What holds for the whole entry point. A module that lacks one of these differs in it."""
        program, declarations = self._declarations.program, self._declarations
        modes = self._module.annotations.modes.get(program.entry.function, ())
        found: Meaning = {
            "the memory model": self._memory_model.form.key,
            "an execution mode": frozenset(
                (name, *map(declarations.operand, operands)) for name, operands in modes
            ),
        }
        for id_ in self._module.annotations.decorations:
            is_size = program.layouts.built_in(id_) == "WorkgroupSize"
            if is_size and isinstance(id_, int) and id_ not in self.variables:
                size = tuple(map(declarations.operand, self._module.declarations[id_].ids[1:]))
                stated = program.modes.get("LocalSize", ())
                if size != tuple(map(declarations.operand, stated)):
                    found["the size of the workgroup"] = size
        inputs = [b for b in bindings_of(program) if b.kind is Kind.INPUT]
        promises = {q for b in inputs for _, q in self._promises(b)}
        promises.update(*(declarations.qualifiers(b.variable.result) for b in inputs))
        found["whether it runs for each sample"] = bool(promises & _PER_SAMPLE)
        return found
