"""Lifting both sides of a comparison, or one module on its own."""

from collections.abc import Collection, Hashable, Iterator

from spvdiff.analysis.effects import EffectModel
from spvdiff.compare.space import CommonSpace
from spvdiff.lift.declarations import Declarations
from spvdiff.lift.functions import FunctionLifter, Version
from spvdiff.lift.statement import Statement
from spvdiff.lift.symbols import Symbols
from spvdiff.lift.vocabulary import Vocabulary
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Header, Module


class ModuleLifter:
    def __init__(self, space: CommonSpace, grammar: Grammar) -> None:
        self.symbols = Symbols(space)
        signatures: dict[Hashable, int] = {}
        modules = space.old, space.new
        self.words = [Vocabulary(module, self.symbols, grammar, signatures) for module in modules]
        self.functions = [{f.id: f for f in module.functions} for module in modules]
        self.models = [EffectModel(module) for module in modules]

    @classmethod
    def of_one(cls, module: Module, grammar: Grammar) -> "ModuleLifter":
        """A lifter for a single module, which it takes as the old side."""
        return cls(CommonSpace(module, Module(Header(), []), {}), grammar)

    def function(self, id_: int, wanted: Collection[Instruction] | None = None) -> FunctionLifter:
        """The lifter of a function, for each side that has it."""
        sides = zip(self.words, self.models, self.functions, strict=True)
        return FunctionLifter(
            [Version(w, m, by_id[id_]) for w, m, by_id in sides if id_ in by_id], wanted
        )

    def old_statements(self) -> Iterator[tuple[int, list[Statement]]]:
        """The declarations under the id 0, then each function. Debug information is left out."""
        words = self.words[0]
        module, declarations = words.module, Declarations(words)
        statements = [statement for group in declarations.statements() for statement in group]
        unused = (
            i
            for id_, i in module.declarations.items()
            if not module.uses.counts[id_] and words.is_inlined(id_) and not i.form.is_debug
        )
        statements += (
            declarations.declare(i) for i in unused if not words.is_large_constant(i.result)
        )
        yield 0, statements
        for function in module.functions:  # an invalid module may use an id twice
            lifter = FunctionLifter([Version(words, self.models[0], function)], None)
            yield function.id, lifter.lift()[0].statements
