"""Where an edit is, and what a qualifier is on, in words that mean the same in any file."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from spvdiff.analysis.effects import CHANGES_INVOCATIONS, PURE
from spvdiff.base.text import plural
from spvdiff.lift.local import PRECISION, LocalTrees
from spvdiff.lift.nodes import Node, Op
from spvdiff.present.statements.operators import function_name
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Function, Module
from spvdiff.spirv.names import address
from spvdiff.spirv.opcodes import ACCESS_CHAINS, IMAGE_CARRIERS, MERGES, POINTER_CARRIERS, VARIABLES
from spvdiff.spirv.types import Matrix, Scalar, Vector
from spvdiff.triage.edits.code_changes import labels_of
from spvdiff.triage.edits.constructs import Outline
from spvdiff.triage.edits.kinds import Circumstance, Facet

_REACH = 48  # instructions either way, in which to look for effects
_MOST_USERS = 4
_MOST_OPERANDS = 64
_MOST_STEPS = 8  # from an access to its variable
_MOST_ENCLOSED = 3
_LEADS_TO_OPERAND = ACCESS_CHAINS | POINTER_CARRIERS | IMAGE_CARRIERS | {"OpRawAccessChainNV"}
_HANDLES = ("Pointer", "Image", "Sampler")
_STAGES = {"GLCompute": "compute", "Kernel": "kernel"}
_NOUNS = {
    "OpFunction": "a function",
    "OpFunctionParameter": "a parameter",
    "OpTypeStruct": "a struct",
}
_MEMORY = {
    "Function": "a local variable",
    "Private": "a private variable",
    "Workgroup": "shared memory",
    "Input": "an input",
    "Output": "an output",
    "StorageBuffer": "a buffer",
    "Uniform": "a buffer",
    "UniformConstant": "an image or sampler",
    "PushConstant": "push constants",
}
_PARTS: dict[str, tuple[str, ...]] = {
    Op.ASSIGN: ("the target of an assignment", "the value of an assignment"),
    Op.ELEMENT: ("what is indexed", "an index"),
}


class Places:
    """Describes places on one side. `operation` says what to call a node's operation."""

    def __init__(self, trees: LocalTrees, operation: Callable[[Node], str]) -> None:
        self._trees = trees
        self._module = trees.module
        self._operation = operation
        self._outlines: dict[Function, Outline] = {}

    def outline(self, function: Function) -> Outline:
        if function not in self._outlines:
            self._outlines[function] = Outline(function)
        return self._outlines[function]

    def as_operand(self, node: Node, around: Node) -> Iterator[Circumstance]:
        operands = around.children if isinstance(around.op, Op) else around.operands
        first = int(around.op in (Op.CALL, Op.CONSTRUCT))  # which start with what they call
        for n in (n for n, operand in enumerate(operands) if operand is node):
            if around.op in _PARTS:
                yield Facet.OPERAND, f"as {_PARTS[around.op][n]}"
            elif len(operands) - first < 2 or n < first or around.op is Op.LOCAL:
                yield Facet.OPERAND, f"in {self._operation(around)}"
            else:
                yield Facet.OPERAND, f"as operand {n + 1 - first} of {self._operation(around)}"

    def in_users(self, id_: int) -> Iterator[Circumstance]:
        """Describes which operand a value is in each of its users, if it has few."""
        users = self._trees.users(id_)
        if len(users) > _MOST_USERS:
            return
        for user in users:
            key = self._trees.operand(id_).node.key
            if labels_of(user):
                yield Facet.OPERAND, "as the test of a branch"
                continue
            if len(user.ids) > _MOST_OPERANDS:
                continue
            for around in self._trees.tree(user).node.walk():
                for node in (child for child in around.children if child.key == key):
                    yield from self.as_operand(node, around)

    def of_statement(self, instruction: Instruction) -> Iterator[Circumstance]:
        here = self._trees.positions[instruction]
        if not here.label:
            return
        yield Facet.ARM, self.outline(here.function).arms.get(here.label, "")
        yield from self.neighbours(instruction)
        yield from self.resource(instruction)

    def neighbours(self, instruction: Instruction) -> Iterator[Circumstance]:
        """Describes the nearest effects before and after that an instruction may not pass."""
        effects, here = self._trees.effects(instruction), self._trees.positions.get(instruction)
        if effects is PURE or not here:
            return
        before = reversed(here.code[max(here.at - _REACH, 0) : here.at])
        after = here.code[here.at + 1 : here.at + 1 + _REACH]
        nearest = [
            f"{word} {self._effect(conflicting)}"
            for word, code in (("after", before), ("before", after))
            if (conflicting := next((i for i in code if self._trees.conflicts(effects, [i])), None))
        ]
        yield Facet.EFFECTS, ", ".join(nearest) or "with no related effect in its block"

    def around(self, enclosed: Sequence[Instruction]) -> Iterator[Circumstance]:
        if len(enclosed) > _MOST_ENCLOSED:
            yield Facet.ENCLOSED, f"around {plural(len(enclosed), 'effect')}"
        elif enclosed:
            yield Facet.ENCLOSED, f"around {' and '.join(map(self._effect, enclosed))}"

    def resource(self, instruction: Instruction) -> Iterator[Circumstance]:
        variable = self._variable(instruction)
        if variable and variable.result in self._module.declarations:
            where = address(self._module, variable.result)
            bound = ", ".join(f"{key} {where[key]}" for key in ("set", "binding") if key in where)
            memory = _memory_name(variable)
            yield Facet.SUBJECT, f"on {memory} at {bound}" if bound else f"on {memory}"

    def precision(self, instructions: Sequence[Instruction]) -> Iterator[Circumstance]:
        decoration = self._module.annotations.decoration
        relaxed = Counter(
            i.form.operation for i in set(instructions) if decoration(i.result, PRECISION)
        )
        if relaxed:
            listed = (
                f"{name} ({n} times)" if n > 1 else name for name, n in sorted(relaxed.items())
            )
            yield Facet.PRECISION, f"with mediump on {', '.join(listed)}"

    def _effect(self, instruction: Instruction) -> str:
        form, effects = instruction.form, self._trees.effects(instruction)
        if form.name == "OpFunctionCall":
            return "a call"
        if form.category == "Barrier":
            return "a barrier"
        if form.name in MERGES:
            return "a construct"
        variable = self._variable(instruction)
        if effects.traits & CHANGES_INVOCATIONS or not (variable or effects.reads | effects.writes):
            return function_name(form.operation)
        memory = _memory_name(variable) if variable else "memory"
        return f"{'a write to' if effects.writes else 'a read of'} {memory}"

    def _variable(self, access: Instruction) -> Instruction | None:
        """The variable that an instruction's first pointer or image comes from."""
        module = self._module

        def is_handle(id_: int) -> bool:
            opcode = module.types.opcode(module.type_of(id_))
            return any(word in opcode for word in _HANDLES)

        source: Instruction | None = access
        for _ in range(_MOST_STEPS):
            ids = source.arguments if source else ()
            source = module.definitions.get(next(filter(is_handle, ids), 0))
            if not source or source.form.name in VARIABLES:
                return source
            if source.form.name not in _LEADS_TO_OPERAND:
                break
        return None


def stage_name(model: str) -> str:
    """A stage in words: `tessellation control` for `TessellationControl`."""
    name = model.removesuffix("KHR").removesuffix("EXT").removesuffix("NV")
    spaced = "".join(f" {c.lower()}" if c.isupper() else c for c in name).strip()
    return _STAGES.get(model, spaced)


def _memory_name(variable: Instruction) -> str:
    storage = variable.literals[0] if variable.literals else ""
    return _MEMORY.get(storage, f"{storage} memory")


def subject(module: Module, target: Instruction) -> Circumstance:
    """What a qualifier is on, as in `on a vertex input`."""
    if target.form.name not in VARIABLES:
        other = "a declaration" if target.result in module.declarations else "a value"
        return Facet.SUBJECT, f"on {_NOUNS.get(target.form.name, other)}"
    storage = target.literals[0] if target.literals else ""
    models = {entry.model for entry in module.entry_points if target.result in entry.interface}
    if storage not in ("Input", "Output") or not models:
        return Facet.SUBJECT, f"on {_memory_name(target)}"
    stages = " and ".join(sorted(map(stage_name, models)))
    return Facet.SUBJECT, f"on {'an' if stages[0] in 'aeiou' else 'a'} {stages} {storage.lower()}"


def likeness(module: Module, target: Instruction) -> Hashable:
    """A key that is equal for values, or variables of one storage class, of one scalar kind."""
    types, is_variable = module.types, target.form.name in VARIABLES
    type_ = types.held_by(target) if is_variable else module.type_of(target.result)
    element = types[type_]
    for kind in (Matrix, Vector):
        element = types[element.element] if isinstance(element, kind) else element
    scalar = (
        element._replace(kind=element.kind.lstrip("u")) if isinstance(element, Scalar) else type_
    )
    return (scalar, *target.literals[:1]) if is_variable else (scalar,)


def passed_over(
    module: Module, alike: Iterable[Instruction], qualifier: str, *, is_added: bool
) -> Iterator[Circumstance]:
    """Describes the like things that lack an added qualifier, or keep a removed one."""
    decoration = module.annotations.decoration
    others = (i for i in alike if bool(decoration(i.result, qualifier)) != is_added)
    for name, count in Counter(_name(module, other) for other in others).items():
        times = f" ({plural(count, 'time')})" if count > 1 else ""
        yield Facet.PASSED_OVER, f"but not on {name}{times}"


def _name(module: Module, other: Instruction) -> str:
    if other.form.name not in VARIABLES:
        return f"a result of {function_name(other.form.operation)}"
    where = ", ".join(f"{key} {value}" for key, value in address(module, other.result).items())
    return f"{_memory_name(other)} with {where}" if where else _memory_name(other)
