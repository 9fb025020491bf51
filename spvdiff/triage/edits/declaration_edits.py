"""The changed declarations and qualifiers of two modules as the pieces of edits.

A type, a constant or a private variable that comes or goes with its users is no edit. What it
states is listed with the edit that it serves.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property

from spvdiff.align.by_key import bucket
from spvdiff.align.correspondence import NEW, OLD
from spvdiff.base.graphs import postorder
from spvdiff.compare.causes import Cause
from spvdiff.compare.rows import Row
from spvdiff.lift.alignment import Aligner
from spvdiff.lift.declarations import DeclarationLifter
from spvdiff.lift.nodes import Node, Op, Statement
from spvdiff.lift.tree_diff import Difference, differences
from spvdiff.present.statements.printer import ending
from spvdiff.spirv.annotations import is_annotation
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.opcodes import FUNCTION_HEAD, VARIABLES, is_execution_mode
from spvdiff.spirv.sections import is_constant, is_type, is_value
from spvdiff.triage.edits.code_changes import CodeChanges
from spvdiff.triage.edits.constructs import Token
from spvdiff.triage.edits.kinds import Circumstance, Facet, Word, WordRole, fixed
from spvdiff.triage.edits.pieces import SIGNS, Piece, PieceSpeller, lone
from spvdiff.triage.edits.places import likeness, passed_over, subject
from spvdiff.triage.edits.same_value import SameValues

_Sides = tuple[Instruction | None, Instruction | None]


class DeclarationEdits:
    """Finds the pieces of edits in declarations. `left_over` are rows that no tree can show."""

    def __init__(self, changes: CodeChanges, speller: PieceSpeller, same: SameValues) -> None:
        diff = changes.diff
        self._changes = changes
        self._trees = changes.trees
        self._modules = diff.old, diff.new
        self._speller = speller
        self._same = same
        folded = {i for row in diff.caused_by(Cause.MEMBER_MOVE) for i in row.sides}
        self._lifters = [DeclarationLifter(trees.leaves, folded) for trees in self._trees]
        # The declarations that only one side has, and that something there uses.
        self._serving = [
            {i.result: i for i in own if i.form.name in VARIABLES} for own in changes.own
        ]
        self._spelled: tuple[set[int], set[int]] = set(), set()
        self._qualifiers: dict[object, Piece] = {}
        self._compared: set[Hashable] = set()
        self.pieces: list[Piece] = []
        subjects: dict[_Sides, list[Row]] = {}
        for row in changes.other_rows:
            for sides in dict.fromkeys(self._subjects(row)):
                subjects.setdefault(sides, []).append(row)
        unshown = [
            row for sides, rows in subjects.items() if not self._show(*sides) for row in rows
        ]
        self.left_over = list(dict.fromkeys(unshown))

    def served(self, side: int, instructions: Iterable[Instruction]) -> Iterator[str]:
        """Spells the one-sided declarations that these instructions use, each only once."""
        serving, trees = self._serving[side], self._trees[side]
        used = [id_ for i in instructions for id_ in i.ids if id_ in serving]

        def parts(id_: int) -> list[int]:
            return [part for part in serving[id_].ids if part in serving]

        for id_ in postorder(used, parts, skip=self._spelled[side]):
            self._spelled[side].add(id_)
            declaration = serving[id_]
            if position := trees.positions.get(declaration):
                node = trees.declaration(declaration)
                yield self._speller.text(side, position.function.id, node)
            elif statements := self._statements(
                side, declaration, is_wanted=id_ in trees.leaves.decorations
            ):
                lines = (
                    self._speller.text(side, 0, _unaliased(s.node)) + ending(s) for s in statements
                )
                yield " ".join(lines).removesuffix(";")

    def _subjects(self, row: Row) -> Iterator[_Sides]:
        """The old and new instructions that a row declares or decorates."""
        for instruction in row.sides:
            form = instruction.form
            is_about = is_annotation(form) and not is_execution_mode(form.name)
            id_ = instruction.ids[0] if is_about and instruction.ids else instruction.result
            old, new = (module.definitions.get(id_) for module in self._modules)
            yield (old, new) if old or new else (row.old, row.new)

    def _show(self, old: Instruction | None, new: Instruction | None) -> bool:
        """Makes the pieces of a subject, and says whether those account for its rows."""
        only = old or new
        assert only
        is_code = any(
            i and i.result and i.result not in module.declarations
            for i, module in zip((old, new), self._modules, strict=True)
        )
        if is_code and (not old or not new or only.result in self._changes.split):
            return only.form.has_type  # its tree has its qualifiers
        if old and new:
            pieces = list(self._of_result(old, new) if is_code else self._altered(old, new))
            self.pieces += pieces
            return bool(pieces) or self._follows(old, new)
        side = NEW if new else OLD
        if self._only_serves(side, only):
            self._serving[side][only.result] = only
            return True
        statements = self._statements(side, only, is_wanted=True)
        if statements:
            self.pieces.append(self._lone(side, statements, only))
        return bool(statements)

    def _follows(self, old: Instruction, new: Instruction) -> bool:
        """Whether an entry point or a function type changed only because other things did."""
        if old.form.name == new.form.name == "OpEntryPoint":
            return old not in self._changes.diff.moved
        return old.form.name == new.form.name == "OpTypeFunction" and self._has_new_heads()

    def _has_new_heads(self) -> bool:
        code = (*self._changes.partners, *self._changes.own[OLD], *self._changes.own[NEW])
        return any(i.form.name in FUNCTION_HEAD for i in code)

    def _only_serves(self, side: int, declaration: Instruction) -> bool:
        module, form = self._modules[side], declaration.form
        if not declaration.result or not module.uses.counts[declaration.result]:
            return False
        if form.name not in VARIABLES:
            return is_type(form) or is_value(form) or form.name == "OpString"
        is_built_in = module.annotations.decoration(declaration.result, "BuiltIn")
        storage = declaration.literals[0] if declaration.literals else ""
        is_hidden = storage in ("Private", "Workgroup") or (storage == "Input" and is_built_in)
        return bool(is_hidden and module.uses.in_code.get(declaration.result))

    def _statements(
        self, side: int, declaration: Instruction, *, is_wanted: bool
    ) -> list[Statement]:
        """A declaration's statements.

        With `is_wanted`, even an inlined type or constant gets one.
        """
        lifter = self._lifters[side]
        statements = lifter.statements_of(declaration)
        if not statements and is_wanted and self._trees[side].leaves.is_inlined(declaration.result):
            return [lifter.declare(declaration)]
        return statements

    def _lone(self, side: int, statements: Sequence[Statement], declaration: Instruction) -> Piece:
        tokens: list[Token] = []
        for statement in statements:
            if tokens:
                tokens.append(" ")
            if statement.node.op is Op.ALIAS:  # a type that something uses only serves that
                tokens += "unused type ", _unaliased(statement.node)
            else:
                tokens += statement.node, ending(statement)
        piece = lone(0, side, tokens, [declaration])
        if declaration.form.name in VARIABLES:
            piece.circumstances.append(subject(self._modules[side], declaration))
        return piece

    def _of_result(self, old: Instruction, new: Instruction) -> Iterator[Piece]:
        """The pieces for the changed qualifiers of a result in a function."""
        sides = (Node(Op.EMPTY, attributes=t.leaves.attributes(old.result)) for t in self._trees)
        for was, now, _, _ in differences(next(sides), next(sides)):
            key = was and was.key, now and now.key
            if key not in self._qualifiers:
                self._qualifiers[key] = self._speller.qualifier(0, was, now)
            piece = Piece(0, words=self._qualifiers[key].words)
            piece.circumstances += self._qualified(new, was, now)
            yield piece

    def _qualified(
        self, target: Instruction, was: Node | None, now: Node | None
    ) -> Iterator[Circumstance]:
        """Describes a qualifier's target and, once for each kind, the like things it is not on."""
        module = self._modules[NEW]
        yield subject(module, target)
        only = None if was and now else was or now
        if not only:
            return
        qualifier, is_added, sort = only.value, bool(now), likeness(module, target)
        if (qualifier, is_added, sort) not in self._compared:
            self._compared.add((qualifier, is_added, sort))
            yield from passed_over(module, self._alike.get(sort, ()), qualifier, is_added=is_added)

    @cached_property
    def _alike(self) -> dict[Hashable, list[Instruction]]:
        """The typed results that both sides have, except constants, grouped by `likeness`."""
        old, new = self._modules
        kept = (
            i for id_, i in new.definitions.items() if i.form.has_type and id_ in old.definitions
        )
        return bucket((likeness(new, i), i) for i in kept if not is_constant(i.form))

    def _altered(self, old: Instruction, new: Instruction) -> Iterator[Piece]:
        if old.form.name == new.form.name == "OpEntryPoint":
            yield from self._listed(old, new)
        leaves = [trees.leaves for trees in self._trees]
        if all(side.is_inlined(old.result) for side in leaves):
            if not self._follows(old, new):
                nodes = [side.expression(old.result).node for side in leaves]
                if Op.NAME in (nodes[OLD].op, nodes[NEW].op):  # too large to stand where it is used
                    nodes = [leaves[OLD].definition(old), leaves[NEW].definition(new)]
                yield from self._rewrites(nodes[OLD], nodes[NEW], old, new)
            return
        before, after = (self._statements(n, i, is_wanted=True) for n, i in enumerate((old, new)))
        if len(before) == len(after) == 1:
            heads = _without_list(before[0].node), _without_list(after[0].node)
            yield from self._rewrites(*heads, old, new)
            return
        for was, now, same in Aligner([Row(old, new)]).align(before, after):
            if was and now and not same:
                yield from self._rewrites(
                    was.compared or was.node, now.compared or now.node, old, new
                )
            elif now and not was:
                yield self._lone(NEW, [now], new)
            elif was and not now:
                yield self._lone(OLD, [was], old)

    def _rewrites(
        self, before: Node, after: Node, old: Instruction, new: Instruction
    ) -> Iterator[Piece]:
        contrast = self._speller.contrast(0, before, after)
        for difference in contrast.differences:
            if _is_rename(difference):
                continue
            was, now = difference[:2]
            piece = self._same.piece(0, was, now) if was and now else None
            piece = piece or self._speller.rewrite(0, difference, contrast)
            piece.instructions = [old], [new]
            if difference.is_attribute and new.result:
                is_member = new.form.name == "OpTypeStruct" and after.op is Op.GLOBAL
                member = [(Facet.SUBJECT, "on a member")]
                piece.circumstances += member if is_member else self._qualified(new, was, now)
            yield piece

    def _listed(self, old: Instruction, new: Instruction) -> Iterator[Piece]:
        """The pieces for variables that both sides have, but only one entry point lists."""
        lists = Counter(old.ids[1:]), Counter(new.ids[1:])
        for side in (OLD, NEW):
            for id_ in lists[side] - lists[1 - side]:
                if id_ in self._modules[1 - side].definitions or lists[side][id_] > 1:
                    name = self._speller.text(side, 0, self._trees[side].leaves.name(id_))
                    sign = fixed(f"{SIGNS[side]}entry point lists ", WordRole.SIGN)
                    yield Piece(0, words=[sign, Word("$1", name, WordRole.HOLE)])


def _unaliased(node: Node) -> Node:
    """The type itself in place of `using _7 = type`, whose name is only an id."""
    return node.children[0].with_attributes(node.attributes) if node.op is Op.ALIAS else node


def _without_list(node: Node) -> Node:
    return node.replace(node.children[:3]) if node.op is Op.ENTRY_POINT else node


def _is_rename(difference: Difference) -> bool:
    """Whether the difference is only a new name, which is an edit of debug information."""
    old, new = difference[:2]
    if not old or not new or old.op != new.op:
        return False
    if old.op is Op.DECLARED_NAME:
        return bool(abs(old.value) == abs(new.value))
    return old.op is Op.DECLARED_MEMBER and _number(old) == _number(new)


def _number(member: Node) -> object:
    """The number that a member has on both sides."""
    identity = member.key[1]
    return identity[0] if isinstance(identity, tuple) else identity
