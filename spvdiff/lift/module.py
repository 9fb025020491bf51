"""Lifting both sides of a comparison, or one module on its own."""

from collections.abc import Collection, Hashable, Iterator

from spvdiff.align.sides import NEW, OLD
from spvdiff.compare.space import CommonSpace
from spvdiff.lift.declarations import Declarations
from spvdiff.lift.functions import FunctionLifter, Version
from spvdiff.lift.memory import Memory
from spvdiff.lift.names import CommonNames
from spvdiff.lift.plan import Decisions
from spvdiff.lift.statement import Statement, set_depths
from spvdiff.lift.vocabulary import Vocabulary
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Header, Module


class ModuleLifter:
    def __init__(self, space: CommonSpace, *, raw_id: bool = False) -> None:
        self.names = CommonNames(space, raw_id=raw_id)
        signatures: dict[Hashable, int] = {}
        modules = space.old, space.new
        self.words = [Vocabulary(space, module, self.names, signatures) for module in modules]
        if space.has_same_declarations:
            self.words[NEW].share_terms(self.words[OLD])
        self.functions = [{f.id: f for f in module.functions} for module in modules]
        self._memories = [Memory(module, follows_calls=True) for module in modules]

    def function(self, id_: int, wanted: Collection[Instruction] | None = None) -> FunctionLifter:
        """For each side that has it."""
        sides = zip(self.words, self._memories, self.functions, strict=True)
        return FunctionLifter(
            [Version(w, m, by_id[id_]) for w, m, by_id in sides if id_ in by_id], wanted
        )


def module_statements(module: Module, *, raw_id: bool) -> Iterator[list[Statement]]:
    """Its declarations, then each function. Debug information is left out."""
    lifter = ModuleLifter(CommonSpace(module, Module(Header(), []), {}), raw_id=raw_id)
    words = lifter.words[0]
    declarations = Declarations(words)
    statements = [statement for group in declarations.statements() for statement in group]
    unused = (
        i
        for id_, i in module.declarations.items()
        if not module.uses.counts[id_] and words.is_inlined(id_) and not i.form.is_debug
    )
    statements += (declarations.declare(i) for i in unused if i.result not in words.long_constants)
    set_depths(statements)
    yield statements
    for function in module.functions:
        lifter.functions[0][function.id] = function  # an invalid module may use an id twice
        yield lifter.function(function.id).lift(Decisions())[0].statements
