"""The statement that heads a hunk of instructions."""

from spvdiff.base.options import Options
from spvdiff.compare.space import CommonSpace
from spvdiff.lift.excerpt import Excerpts
from spvdiff.lift.symbols import Symbols
from spvdiff.lift.vocabulary import Vocabulary
from spvdiff.present.statements.printer import Printer
from spvdiff.present.statements.symbol_names import SymbolNames
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.instruction import Instruction


class Headings:
    def __init__(self, space: CommonSpace, options: Options) -> None:
        symbols, grammar = Symbols(space), load_grammar(options.grammar)
        names, modules = SymbolNames(symbols, raw_id=options.raw_id), (space.old, space.new)
        self._excerpts = [Excerpts(Vocabulary(m, symbols, grammar, {})) for m in modules]
        self._printers = [Printer(module, names) for module in modules]

    def statement(self, side: int, function: int, block: int, found: Instruction) -> str | None:
        statement = self._excerpts[side].statement(function, block, found)
        if not statement:
            return None
        return self._printers[side].line(function, statement).text.removesuffix(" {")
