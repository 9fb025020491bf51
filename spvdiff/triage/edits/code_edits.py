"""The changed code of two modules as the pieces of edits.

A piece is local: one altered or one-sided instruction with the one-sided values that serve it, cut
at every value that both sides have. So `a + b + c` is rewritten by the same edit twice.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from spvdiff.align.correspondence import NEW, OLD
from spvdiff.base.graphs import preorder
from spvdiff.compare.rows import Row
from spvdiff.lift.declarations import DeclarationLifter
from spvdiff.lift.nodes import Expression, Node, Op, literal
from spvdiff.lift.tree_diff import Difference
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.spirv.module import Function
from spvdiff.spirv.opcodes import FUNCTION_HEAD, LOAD_AND_STORE, TYPED_ACCESS_CHAINS, VARIABLES
from spvdiff.triage.edits.code_changes import CodeChanges, labels_of, moved_code
from spvdiff.triage.edits.constructs import Sketch, Sketcher
from spvdiff.triage.edits.flow_edits import FlowEdits, PlainFlow, without_idle_blocks
from spvdiff.triage.edits.kinds import ARROW, ARROW_WORD, Circumstance, Word, WordRole, fixed
from spvdiff.triage.edits.pieces import Piece, PieceSpeller, lone
from spvdiff.triage.edits.places import Places
from spvdiff.triage.edits.same_value import SameValues

_MOST_DIFFERENCES = 64  # in one instruction; with more it is one edit
_TESTS = {"OpBranchConditional": Op.IF, "OpSwitch": Op.SWITCH}


class CodeEdits:
    """Finds the pieces of edits in code. `left_over` are the rows that no tree can show."""

    def __init__(self, changes: CodeChanges, speller: PieceSpeller, same: SameValues) -> None:
        self._changes = changes
        self._trees = changes.trees
        self._speller = speller
        self._same = same
        self._own = [set(side) for side in changes.own]
        self._places = [
            Places(trees, printer.operation)
            for trees, printer in zip(self._trees, speller.patterns, strict=True)
        ]
        self._flow = FlowEdits(changes, self._places)
        self._heads: set[int] = set()  # of the functions whose heads were compared
        self.left_over: list[Row] = []
        self.pieces = [piece for pair in changes.altered for piece in self._altered(*pair)]
        self.pieces += self._moved()
        for side in (OLD, NEW):
            self.pieces += self._one_sided(side)
        self.pieces = without_idle_blocks(self.pieces, changes)

    def _altered(self, old: Instruction, new: Instruction) -> Iterator[Piece]:
        function = self._function(OLD, old) or self._function(NEW, new)
        assert function
        if old.form.name in FUNCTION_HEAD and new.form.name in FUNCTION_HEAD:
            yield from self._head(function.id)
            return
        if labels_of(old) and labels_of(new):
            yield from self._flow.targets(function.id, old, new)
        is_same_operation = old.ids == new.ids and old.form.name == new.form.name
        kept = old.ids if is_same_operation and self._changes.split.isdisjoint(old.ids) else ()
        before, after = self._tree(OLD, old, kept), self._tree(NEW, new, kept)
        if before.value.key != after.value.key:
            yield from self._rewrites(function.id, before, after)
        elif new in self._changes.diff.space.doubtful:
            self.left_over.append(Row(old, new))
        else:
            yield from self._written_otherwise(function.id, before, after)

    def _rewrites(self, function: int, before: Expression, after: Expression) -> Iterator[Piece]:
        old, new = before.instructions[-1], after.instructions[-1]
        is_place = before.is_place and after.is_place
        nodes = (before.node, after.node) if is_place else (before.value, after.value)
        contrast = self._speller.contrast(function, *nodes)
        differences = contrast.differences
        places = list(self._places[NEW].resource(new))
        if _accesses_elsewhere(old, new):
            places += self._places[NEW].neighbours(new)
        for side, tree in enumerate((before, after)):
            own = [i for i in tree.instructions if self._trees[side].has_own_qualifiers(i)]
            places += self._places[side].precision(own)
        if len(differences) > _MOST_DIFFERENCES or (
            not old.result and _has_nothing_in_place(*nodes)
        ):
            pieces = [Piece(function, ([[nodes[OLD], ";"]], [[nodes[NEW], ";"]]))]
        else:
            pieces = [
                self._same_value(function, difference)
                or self._speller.rewrite(function, self._unwrapped(difference), contrast)
                for difference in differences
            ]
            for piece, difference in zip(pieces, differences, strict=True):
                piece.circumstances += self._as_operand(difference, new)
        if old.form.name != new.form.name and old.ids[1:] == new.ids[1:] and is_place:
            pieces[0].remark = f" ({old.form.name}{ARROW}{new.form.name})"
        for piece in pieces:
            piece.circumstances += places
            piece.instructions = before.instructions, after.instructions
            yield piece

    def _same_value(self, function: int, difference: Difference) -> Piece | None:
        old, new = difference[:2]
        return self._same.piece(function, old, new) if old and new else None

    def _unwrapped(self, difference: Difference) -> Difference:
        """Expands one of two names, if it is computed from the other.

        That gives `$1 - # -> $1`, and not `$2 -> $1`, though the subtraction stays for another use.
        """
        old, new = difference[:2]
        if not old or not new or old.op is not Op.NAME or new.op is not Op.NAME:
            return difference
        for side, (outer, inner) in enumerate(((old, new), (new, old))):
            definition = self._trees[side].definition(outer)
            tree = definition and self._trees[side].tree(definition).value
            if tree and any(operand.key == inner.key for operand in tree.children):
                old, new = (tree, inner) if side == OLD else (inner, tree)
                return Difference(old, new, difference.around, {inner.key: inner.key})
        return difference

    def _as_operand(self, difference: Difference, root: Instruction) -> Iterator[Circumstance]:
        """Describes which operand of which operation the difference is.

        A whole instruction that is rewritten has no such place, unless it is only wrapped.
        """
        old, new, around, shared = difference
        if new and around:
            yield from self._places[NEW].as_operand(new, around)
        elif old and new and (old.key in shared or new.key in shared) and root.result:
            yield from self._places[NEW].in_users(root.result)

    def _written_otherwise(
        self, function: int, before: Expression, after: Expression
    ) -> Iterator[Piece]:
        """The pieces for two equal trees whose instructions differ in more than their order."""
        old, new = before.instructions[-1], after.instructions[-1]
        instructions = before.instructions, after.instructions
        if old.form.has_type and new.form.has_type:
            was, now = (
                t.leaves.type(i.ids[0]) for t, i in zip(self._trees, (old, new), strict=True)
            )
            if was.key != now.key:
                yield Piece(
                    function, ([[was]], [[now]]), is_rewrite=True, instructions=instructions
                )
                return
        forms = [
            Counter(_form(i) for i in side if i.form.name not in TYPED_ACCESS_CHAINS)
            for side in instructions
        ]
        if forms[OLD] != forms[NEW]:
            went, came = (" ".join(sorted(a - b)) or "nothing" for a, b in (forms, forms[::-1]))
            what = Word("$1", self._speller.mention(NEW, function, after.node), WordRole.HOLE)
            words = [what, fixed(f" is written otherwise: {went}"), ARROW_WORD, fixed(came)]
            yield Piece(function, words=words, instructions=instructions)

    def _head(self, id_: int) -> Iterator[Piece]:
        if id_ in self._heads:
            return
        self._heads.add(id_)
        old, new = (
            self._function(side, trees.module.definitions.get(id_))
            for side, trees in enumerate(self._trees)
        )
        if not old or not new:
            return
        contrast = self._speller.contrast(
            id_, self._trees[OLD].head(old), self._trees[NEW].head(new)
        )
        for difference in contrast.differences:
            piece = self._speller.rewrite(id_, difference, contrast)
            piece.instructions = [old.definition], [new.definition]
            yield piece

    def _moved(self) -> Iterator[Piece]:
        """The pieces for moved code. A value that moves with its user is part of that move."""
        trees, moved = self._trees[NEW], moved_code(self._changes)
        for _, new in self._changes.moved:
            if new.form.name == "OpFunctionParameter" and new in trees.positions:
                yield from self._head(trees.positions[new].function.id)
        used = {id_ for instruction in moved for id_ in instruction.ids}
        values = {instruction.result: instruction for instruction in moved if instruction.result}

        def parts(user: Instruction) -> list[Instruction]:
            return [values.pop(id_) for id_ in user.ids if id_ in values]

        for new in moved:
            if new.result not in used:
                function = trees.positions[new].function.id
                text = self._speller.mention(NEW, function, self._tree(NEW, new).node)
                if new.form.name == "OpLoad":
                    text = f"a read of {text}"
                words = [Word("statement moved", f"statement moved: {text}")]
                places = list(self._places[NEW].of_statement(new))
                for part in preorder(parts(new), parts):
                    places += self._places[NEW].neighbours(part)
                yield Piece(function, words=words, circumstances=places, instructions=((), [new]))

    def _one_sided(self, side: int) -> Iterator[Piece]:
        trees, places, own = self._trees[side], self._places[side], self._own[side]
        sketchers: dict[Function, Sketcher] = {}
        shown: set[Instruction] = set()
        plain_flow = []

        def sketcher(function: Function) -> Sketcher:
            if function not in sketchers:
                statement = partial(self._statement, side)
                sketchers[function] = Sketcher(trees, places.outline(function), own, statement)
            return sketchers[function]

        for instruction in self._changes.own[side]:
            name, (function, label, _, _) = instruction.form.name, trees.positions[instruction]
            if instruction in shown or trees.is_inlined(instruction):
                continue
            if name in VARIABLES and trees.users(instruction.result):
                continue  # it only serves those
            if name == "OpFunctionParameter" and function.definition not in own:
                yield from self._head(function.id)
                continue
            if name in ("OpLabel", "OpBranch", "OpReturn", "OpFunctionEnd"):
                plain_flow.append(instruction)
                continue
            if instruction is function.definition:
                sketch = sketcher(function).function(function)
            elif self._flow.opens_construct(side, instruction):
                sketch = sketcher(function).construct(label)
            else:
                statement = self._statement(side, instruction)
                sketch = Sketch([statement.node, ";"], list(statement.instructions), [])
            shown.update(sketch.instructions)
            yield self._lone(side, instruction, sketch)
        for instruction in plain_flow:
            if instruction not in shown and (flow := self._flow.plain(side, instruction)):
                piece = self._lone(side, instruction, Sketch([flow.value], [], []))
                piece.is_idle_block = flow in (PlainFlow.EMPTY_BLOCK, PlainFlow.BOUNDARY)
                yield piece

    def _lone(self, side: int, anchor: Instruction, sketch: Sketch) -> Piece:
        places, function = self._places[side], self._trees[side].positions[anchor].function
        piece = lone(function.id, side, sketch.tokens, [*sketch.instructions, anchor])
        piece.circumstances += places.of_statement(anchor)
        piece.circumstances += places.around(sketch.enclosed)
        piece.circumstances += places.precision(sketch.instructions)
        return piece

    def _function(self, side: int, instruction: Instruction | None) -> Function | None:
        trees = self._trees[side]
        if instruction and instruction in trees.positions:
            return trees.positions[instruction].function
        if instruction and instruction.form.name == "OpFunction":
            return next((f for f in trees.module.functions if f.definition is instruction), None)
        return None

    def _statement(self, side: int, instruction: Instruction) -> Expression:
        """The tree of a one-sided instruction, which declares its result."""
        trees, tree = self._trees[side], self._tree(side, instruction)
        form = instruction.form
        has_value = form.has_type and not trees.module.types.is_void(instruction.ids[0])
        if not has_value or form.name in VARIABLES:
            return tree
        return _made_of(trees.declaration(instruction, tree.value), tree.instructions)

    def _tree(self, side: int, instruction: Instruction, kept: Sequence[int] = ()) -> Expression:
        """The tree of an instruction, without the blocks that it names."""
        trees, form, ids = self._trees[side], instruction.form, instruction.ids
        if instruction not in trees.positions:
            leaves = trees.leaves
            is_inlined = leaves.is_inlined(instruction.result)
            node = leaves.expression(instruction.result).node
            return _made_of(
                node if is_inlined else DeclarationLifter(leaves).declare(instruction).node,
                [instruction],
            )
        if form.name in (*VARIABLES, "OpFunctionParameter") and not form.unknown:
            return _made_of(trees.declaration(instruction), [instruction])
        if form.name == "OpPhi" and not form.unknown:
            numbers, definitions = self._changes.row_numbers, trees.module.definitions
            edges = zip(ids[1::2], map(definitions.get, ids[2::2]), strict=False)
            values = [
                value for value, _ in sorted(edges, key=lambda e: numbers[e[1]] if e[1] else 0)
            ]
        elif labels := labels_of(instruction):
            values = list(ids[: -len(labels)])
        else:
            return trees.tree(instruction, kept=set(kept))
        operands = list(map(trees.operand, values))
        children = [operand.value for operand in operands]
        children += [literal(part) for part in form.parts if isinstance(part, Literal)]
        op = _TESTS.get(form.name, form.name) if len(children) == 1 else form.name
        parts = [i for operand in operands for i in operand.instructions]
        return _made_of(Node(op, children, ids[0] if form.has_type else 0), [*parts, instruction])


def _made_of(node: Node, instructions: Sequence[Instruction]) -> Expression:
    expression = Expression(node, 0)
    expression.instructions = instructions
    return expression


def _accesses_elsewhere(old: Instruction, new: Instruction) -> bool:
    """Whether it is a load or a store that has another pointer, and so other effects to follow."""
    at = int(new.form.has_type)
    return new.form.name in LOAD_AND_STORE and old.ids[at : at + 1] != new.ids[at : at + 1]


def _has_nothing_in_place(old: Node, new: Node) -> bool:
    """Whether two statements are better read whole than operand by operand."""
    if old.operation != new.operation:
        return True
    pairs = list(zip(old.children, new.children, strict=False))
    return len(pairs) > 1 and all(a.bare_key != b.bare_key for a, b in pairs)


def _form(instruction: Instruction) -> str:
    """An instruction's operation and keywords."""
    parts = (part for part in instruction.form.parts if isinstance(part, Literal))
    keywords = (part.text for part in parts if isinstance(part.value, str) and not part.is_string)
    return " ".join(dict.fromkeys((instruction.form.operation, *keywords)))
