"""Folding a run of instructions into statements, by putting each value where it is used.

A value is inlined if it has one use, in the same run, and nothing in between could change it. A
path, such as `lights[i].color`, may be repeated at several uses. Any other value gets a name.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from spvdiff.lift.expressions import PLACE_OPCODES, ExpressionBuilder, Terms
from spvdiff.lift.memory import ANYWHERE, Access, Memory
from spvdiff.lift.nodes import ASSIGNMENT, Node, assignment
from spvdiff.lift.plan import Decisions, Plan
from spvdiff.lift.statement import NO_READS, Kind, Statement, Term
from spvdiff.lift.vocabulary import Vocabulary
from spvdiff.spirv.instruction import VARIABLES, Instruction
from spvdiff.spirv.types import Pointer, Scalar

WIDTH = 100  # columns, beyond which an expression is broken with temporaries
_NOT_WORTH_A_NAME = 16  # columns
_LONGEST_REPEATED = 48
_MOST_WAITING = 128
PATH_OPCODES = PLACE_OPCODES | {"OpLoad", "OpCompositeExtract"}


class Context:
    """One pass over one side of a function."""

    def __init__(
        self, vocabulary: Vocabulary, memory: Memory, decisions: Decisions, plan: Plan
    ) -> None:
        self.words = vocabulary
        self.memory = memory
        self.decisions = decisions
        self.uses, self.idioms, self.absorbed, self.cells, self.choices = plan
        self.builder = ExpressionBuilder(vocabulary)
        self.timeless: dict[int, Term] = {}  # paths that mean the same wherever they stand
        self.inlined: set[int] = set()
        self.collapsed: set[int] = set()
        self.silent: list[Instruction] = []  # what has no text of its own

    def by_name(self, id_: int) -> Term:
        words = self.words
        found = words.module.definitions.get(id_)
        if not found or id_ in words.module.declarations or found.form.name == "OpFunction":
            return words.term(id_)
        self.decisions.named.add(id_)
        variable = self.decisions.variables.get(id_)
        is_place = found.form.name in VARIABLES or is_reference(words, found)
        reads = frozenset((variable,)) if variable else NO_READS
        return Term(
            words.name(variable or id_), words.sign(variable or id_), is_place=is_place, reads=reads
        )

    def from_afar(self, id_: int) -> Term:
        """For a use in another run than the definition's."""
        if id_ in self.timeless and id_ not in self.decisions.named:
            self.inlined.add(id_)
            return self.timeless[id_]
        return self.by_name(id_)

    def key(self, instruction: Instruction, *, operation: bool = True) -> Hashable:
        """All of an instruction but its operands."""
        words, form = self.words, instruction.form
        if instruction in words.space.doubtful:
            return instruction
        type_ = words.term(instruction.ids[0]).signature if form.has_type else None
        if instruction.result not in words.decorations:
            return operation and form.key, type_
        return (
            operation and form.key,
            type_,
            *(node.text for node in words.attributes(instruction.result)),
        )

    def with_annotations(self, instructions: Iterable[Instruction]) -> list[Instruction]:
        annotations = self.words.annotations
        return [i for own in instructions for i in (own, *annotations.get(own.result, ()))]


def is_reference(words: Vocabulary, definition: Instruction) -> bool:
    """A parameter that points to its caller's variable is used as that variable is."""
    if definition.form.name != "OpFunctionParameter":
        return False
    pointer = words.types[definition.ids[0]]
    return isinstance(pointer, Pointer) and pointer.storage == "Function"


class _Value(NamedTuple):
    """A statement that is not written yet, since its value may be inlined."""

    id: int
    term: Term
    anchor: Instruction


class Run:
    """The statements of one arm. Values wait here until they are used, or can wait no longer."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._slots: list[Statement | _Value | None] = []
        self._waiting: dict[int, int] = {}  # each value's slot
        self._uses_left: dict[int, int] = {}
        self._paths: set[int] = set()

    def finish(self) -> list[Statement]:
        return [s if isinstance(s, Statement) else self._written(s) for s in self._slots if s]

    def emit(self, *statements: Statement) -> None:
        """For control flow, past which nothing is inlined."""
        self._waiting.clear()
        self._slots += statements

    def add(self, instruction: Instruction) -> None:
        context, form, ids = self._context, instruction.form, instruction.ids
        if instruction in context.absorbed:
            return
        is_plain = len(form.parts) == 2 and instruction not in context.decisions.explicit
        if (
            form.name == "OpStore"
            and is_plain
            and ids[0] in context.cells
            and instruction not in context.idioms
        ):
            term = self.combine(ids[1:], lambda terms: terms[ids[1]].value, [instruction], form.key)
            self.define(ids[0], term, instruction)
            return
        term = self._evaluate(instruction)
        is_void = form.has_type and context.words.types[ids[0]] == Scalar("void")
        if instruction.result and (not is_void or context.uses[instruction.result]):
            self.define(instruction.result, term, instruction)
            return
        is_whole_store = (
            form.name == "OpStore"
            and term.node.precedence == ASSIGNMENT
            and instruction not in context.idioms
        )
        kind: Kind = "jump" if form.category == "Control-Flow" else "simple"
        target = ids[0] if is_whole_store else 0
        self._slots.append(
            Statement(
                kind, term.node, instruction, term.instructions, term.signature, target=target
            )
        )

    def define(self, id_: int, term: Term, anchor: Instruction) -> None:
        context = self._context
        decisions, uses = context.decisions, 1 if id_ in context.cells else context.uses[id_]
        if variable := decisions.variables.get(id_):
            self.overwrite(variable)
        elif id_ in context.cells:
            self.overwrite(id_)
        elif uses > 1 or term.is_path:
            # Two loads of one place in a row must not read as one load that is used twice.
            is_repeat = term.signature in self._paths
            self._paths.add(term.signature)
            if term.is_place:  # such as `a[i + 1]`, which `+=` both loads and stores
                is_repeatable = term.is_path or uses == 2
            else:
                is_short = len(term.node.text) <= _LONGEST_REPEATED
                is_repeatable = term.is_path and is_short and not is_repeat
            if uses > 2 and any(i.result in decisions.edited for i in term.instructions):
                is_repeatable = False  # one edit, so one line
            uses = uses if uses == 1 or is_repeatable else 0
        if not uses or variable or id_ in decisions.named:
            decisions.named.add(id_)
        elif term.is_path and not term.reads and not term.has_effects and id_ not in context.cells:
            context.timeless[id_] = term
            return
        else:
            if len(self._waiting) > _MOST_WAITING:
                del self._waiting[next(iter(self._waiting))]
            self._waiting[id_], self._uses_left[id_] = len(self._slots), uses
        self._slots.append(_Value(id_, term, anchor))

    def overwrite(self, variable: int) -> None:
        self._order(Access(NO_READS, frozenset((variable,))))

    def assign(self, statement: Statement) -> None:
        self.overwrite(statement.target)
        self._slots.append(statement)

    def combine(
        self,
        operands: Sequence[int],
        build: Callable[[Terms], Node],
        instructions: Sequence[Instruction],
        key: Hashable,
        parts: Sequence[Term] = (),
    ) -> Term:
        """A term from these operands, which are inlined as far as the line has room.

        `parts` are terms of other runs that are in it too.
        """
        context = self._context
        terms = {id_: self._resolve(id_) for id_ in operands}
        node = build(terms)
        while len(node.text) > WIDTH:
            inlined = (
                id_ for id_, term in terms.items() if term.instructions and not term.is_place
            )
            widest = max(inlined, key=lambda id_: len(terms[id_].node.text), default=None)
            if widest is None or len(terms[widest].node.text) <= _NOT_WORTH_A_NAME:
                break
            if (
                node.label == "="
                and len(node.text) - len(terms[widest].node.text) <= _NOT_WORTH_A_NAME
            ):
                break  # a temporary would be assigned in the same way
            self._waiting.pop(widest, None)
            terms[widest] = context.by_name(widest)
            node = build(terms)
        for id_ in operands:
            if terms[id_].instructions:
                context.inlined.add(id_)
                self._use(id_)
        every = [*terms.values(), *parts]
        covered = [i for term in every for i in term.instructions] + context.with_annotations(
            instructions
        )
        signature = context.words.sign(
            key, *[terms[id_].signature for id_ in operands], *[p.signature for p in parts]
        )
        reads = NO_READS.union(*[term.reads for term in every])
        has_effects = any(term.has_effects for term in every)
        term = Term(
            node,
            signature,
            covered,
            is_path=all(t.is_path for t in every),
            reads=reads,
            has_effects=has_effects,
        )
        if any(part.reads or part.has_effects for part in parts):
            self._order(Access(reads, frozenset((ANYWHERE,)) if has_effects else NO_READS))
        return term

    def _evaluate(self, instruction: Instruction) -> Term:
        context, form = self._context, instruction.form
        idiom = context.idioms.get(instruction)
        operands = idiom.operands if idiom else instruction.ids[form.has_type :]
        explicit = instruction in context.decisions.explicit
        is_place = False
        carried = [id_ for id_ in operands if id_ in context.cells and id_ in self._waiting]

        def build(terms: Terms) -> Node:
            nonlocal is_place
            if form.name == "OpLoad" and not terms[operands[0]].is_place and carried:
                return terms[operands[0]].node
            node, is_place = context.builder.build(instruction, idiom, terms, explicit=explicit)
            return node

        own = [*idiom.absorbed, instruction] if idiom else [instruction]
        term = self.combine(operands, build, own, tuple(map(context.key, own)))
        term.is_place = is_place
        term.is_path &= form.name in PATH_OPCODES or bool(idiom and idiom.form == "swizzle")
        reads, writes = context.memory.access(instruction)
        if carried:
            gone = frozenset(id_ for id_ in carried if id_ in context.inlined)
            reads, writes = reads - gone, writes - gone
        if reads or writes:
            self._order(Access(reads, writes))
            term.reads |= reads
            term.has_effects |= bool(writes)
        return term

    def _resolve(self, id_: int) -> Term:
        if id_ in self._waiting and id_ not in self._context.decisions.named:
            value = self._slots[self._waiting[id_]]
            assert isinstance(value, _Value)
            return value.term
        context = self._context
        is_timeless = id_ in context.timeless and id_ not in context.decisions.named
        return context.timeless[id_] if is_timeless else context.by_name(id_)

    def _use(self, id_: int) -> None:
        if id_ in self._waiting:
            self._uses_left[id_] -= 1
            if self._uses_left[id_] <= 0:
                self._slots[self._waiting.pop(id_)] = None

    def _order(self, access: Access) -> None:
        """Values that this access could change, or be changed by, are not moved past it."""
        may_alias = self._context.memory.may_alias
        for id_, slot in list(self._waiting.items()):
            value = self._slots[slot]
            if isinstance(value, _Value):
                term = value.term
                is_stale = term.reads and may_alias(term.reads, access.writes)
                is_overtaken = term.has_effects and (
                    access.writes or may_alias(term.reads, access.reads)
                )
                if is_stale or is_overtaken:
                    del self._waiting[id_]

    def _written(self, value: _Value) -> Statement:
        context = self._context
        id_, term, anchor = value
        variable = context.decisions.variables.get(id_, id_)
        if id_ not in context.cells:  # whose stores may yet become the arms of a `?:`
            context.decisions.named.add(id_)
        node = assignment(
            context.words.name(variable), term.value, may_update=id_ in context.decisions.variables
        )
        signature = variable, term.signature
        return Statement(
            "simple", node, anchor, term.instructions, signature, target=variable, term=term
        )
