"""Where an edit is, in words that mean the same in any file."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from spvdiff.analysis.cfg import MERGES
from spvdiff.analysis.effects import CHANGES_INVOCATIONS, PURE
from spvdiff.base.text import plural
from spvdiff.lift.local import PRECISION, LocalTrees
from spvdiff.lift.nodes import Node, Op
from spvdiff.present.statements.operators import function_name
from spvdiff.spirv.instruction import VARIABLES, Instruction
from spvdiff.spirv.module import Function
from spvdiff.spirv.roles import address
from spvdiff.triage.edits.constructs import Outline, labels_of
from spvdiff.triage.edits.occurrence import Circumstance, Facet

_REACH = 48  # instructions either way, in which to look for effects
_MOST_USERS = 4
_MOST_OPERANDS = 64
_MOST_STEPS = 8  # from an access to its variable
_MOST_ENCLOSED = 3
_LEADS_TO_OPERAND = ("OpImageTexelPointer", "OpCopyObject", "OpSampledImage", "OpImage", "OpLoad")
_HANDLES = ("Pointer", "Image", "Sampler")
_STAGES = {"GLCompute": "compute", "Kernel": "kernel"}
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
        for user in users if len(users) <= _MOST_USERS else ():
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
            f"{word} {self._effect(found)}"
            for word, code in (("after", before), ("before", after))
            if (found := next((i for i in code if self._trees.conflicts(effects, [i])), None))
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
            yield Facet.SUBJECT, f"on {memory_name(variable)}" + f" at {bound}" * bool(bound)

    def precision(self, instructions: Sequence[Instruction]) -> Iterator[Circumstance]:
        decoration = self._module.annotations.decoration
        relaxed = Counter(
            i.form.operation for i in set(instructions) if decoration(i.result, PRECISION)
        )
        if relaxed:
            listed = (name + f" ({n} times)" * (n > 1) for name, n in sorted(relaxed.items()))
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
        memory = memory_name(variable) if variable else "memory"
        return f"{'a write to' if effects.writes else 'a read of'} {memory}"

    def _variable(self, access: Instruction) -> Instruction | None:
        """The variable that an instruction's first pointer or image comes from."""
        module = self._module

        def is_handle(id_: int) -> bool:
            opcode = module.types.opcode(module.type_of(id_))
            return any(word in opcode for word in _HANDLES)

        found: Instruction | None = access
        for _ in range(_MOST_STEPS):
            ids = found.ids[found.form.has_type :] if found else ()
            found = module.definitions.get(next(filter(is_handle, ids), 0))
            if not found or found.form.name in VARIABLES:
                return found
            if "AccessChain" not in found.form.name and found.form.name not in _LEADS_TO_OPERAND:
                break
        return None


def stage_name(model: str) -> str:
    """A stage in words: `tessellation control` for `TessellationControl`."""
    name = model.removesuffix("KHR").removesuffix("EXT").removesuffix("NV")
    spaced = "".join(f" {c.lower()}" if c.isupper() else c for c in name).strip()
    return _STAGES.get(model, spaced)


def memory_name(variable: Instruction) -> str:
    storage = variable.literals[0] if variable.literals else ""
    return _MEMORY.get(storage, f"{storage} memory")
