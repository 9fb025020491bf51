"""Which declarations and which functions of two modules may no longer mean the same."""

from functools import cached_property

from spvdiff.analysis.calls import code_of
from spvdiff.base.graphs import preorder
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.spirv.annotations import is_annotation
from spvdiff.spirv.instruction import Instruction, operand_ids
from spvdiff.spirv.module import Function
from spvdiff.spirv.sections import is_constant


class Changes:
    def __init__(self, diff: ModuleDiff) -> None:
        self._diff = diff
        old, new = diff.old, diff.new
        rows = [row for row in diff.changed if row not in diff.debug]
        self.added = {row.new for row in rows if row.new and not is_annotation(row.new.form)}
        self.is_continued = any("Continued" in i.form.name for row in rows for i in row.sides)
        before, after = old.annotations.decorations, new.annotations.decorations
        both = old.definitions.keys() & new.definitions.keys()
        self.redecorated: set[int] = set()
        self.qualifiers: set[object] = set()  # the names of the decorations that came or went
        for target in before.keys() | after.keys():
            id_ = target if isinstance(target, int) else target[0]
            if id_ in both and before.get(target) != after.get(target):
                was, now = (
                    {(n, *o) for n, o in found.get(target, ())} for found in (before, after)
                )
                self.redecorated |= {id_} if was != now else set()
                self.qualifiers.update(name for name, *_ in was ^ now)
        self.altered = self._altered()

    def _altered(self) -> set[int]:
        """The declarations of NEW that are not those of OLD, or that rest on such a one."""
        old, new = self._diff.old, self._diff.new
        found = self.redecorated & new.declarations.keys()
        for id_, declaration in new.declarations.items():
            partner = old.declarations.get(id_)
            if not partner or not self._diff.space.are_written_alike([partner], [declaration]):
                found.add(id_)
        users: dict[int, list[int]] = {}
        for id_, declaration in new.declarations.items() if found else ():
            for used in declaration.ids:
                users.setdefault(used, []).append(id_)
        for target, decorations in new.annotations.decorations.items() if found else ():
            for used in (o for _, operands in decorations for o in operands if isinstance(o, int)):
                users.setdefault(used, []).append(target if isinstance(target, int) else target[0])
        return set(preorder(sorted(found), lambda id_: users.get(id_, ())))

    def is_changed(self, old: Function, new: Function) -> bool:
        space = self._diff.space
        is_alike = old in space.unchanged_functions or space.are_written_alike(
            code_of(old), code_of(new)
        )
        return not is_alike or self.is_affected(new)

    def is_affected(self, new: Function, but: frozenset[int] = frozenset()) -> bool:
        """Whether a function uses an altered declaration, or has an id with other decorations."""
        if not self.altered and not self.redecorated:
            return False
        code = code_of(new)
        used = self.altered.intersection(operand_ids(code))
        return not used <= but or any(i.result in self.redecorated for i in code)

    @cached_property
    def wanted(self) -> set[Instruction]:
        """The code that was added or altered, also through a constant that it uses."""
        new = self._diff.new
        constants = (id_ for id_ in self.altered - self.fresh if id_ in new.declarations)
        users = (
            i
            for id_ in constants
            if is_constant(new.declarations[id_].form)
            for i in new.uses.in_code.get(id_, ())
        )
        return (self.added - set(new.globals)).union(users)

    @cached_property
    def fresh(self) -> frozenset[int]:
        """The declarations that only NEW has."""
        return frozenset(self._diff.new.declarations.keys() - self._diff.old.definitions.keys())

    @cached_property
    def partners(self) -> dict[Instruction, Instruction]:
        """OLD's instruction for each of NEW's that is the same."""
        return {new: old for old, new, same in self._diff.rows if same and old and new}
