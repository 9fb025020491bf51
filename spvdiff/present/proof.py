"""The proof for two inputs, which is that of their worst pair of modules."""

from dataclasses import replace

from spvdiff.base.options import Options, Progress
from spvdiff.base.text import one_line
from spvdiff.compare.documents import DocumentDiff, PartDiff
from spvdiff.lift.diff import StatementDiff
from spvdiff.present.listing import Listing
from spvdiff.present.parting import find_statement
from spvdiff.present.places import row_positions
from spvdiff.present.statement_lines import RowPrinter
from spvdiff.prove.verdict import prove_modules
from spvdiff.results.proof import Proof, undecided, worst
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.instruction import Instruction


def prove_documents(diff: DocumentDiff, options: Options, progress: Progress | None) -> Proof:
    """Proves each pair of modules, and stops at the first that differs."""
    proofs = []
    for index, part in enumerate(diff.parts):
        if not part.is_paired:
            side = "NEW" if part.old_index is None else "OLD"
            proof = undecided(f"only {side} has this module")
        else:
            advance = progress and _of_module(progress, index, len(diff.parts))
            finding = prove_modules(part.modules, options.prove_budget, advance)
            proof, parting = finding.proof, finding.parting
            proof = _with_parting(proof, index, part, parting, options) if parting else proof
        proofs.append(proof if proof.outcome == "same" else replace(proof, module=part.label))
        if proof.outcome == "differs":
            return proofs[-1]
    found = worst(proofs) or undecided("neither side has a module")
    return replace(found, unobserved=sum(proof.unobserved for proof in proofs))


def _of_module(progress: Progress, index: int, modules: int) -> Progress:
    """Counts whole modules where an input has several."""
    return progress if modules == 1 else lambda *_: progress(index, modules)


def _with_parting(
    proof: Proof, index: int, part: PartDiff, parting: Instruction, options: Options
) -> Proof:
    """Names the statement at which the runs part, or the instruction if no statement has it."""
    diff = part.modules
    at = next((n for n, row in enumerate(diff.rows) if row.new is parting), None)
    if at is None:  # `--ignore-debug` left its row out
        return proof
    line = Listing(diff, options).row_lines(diff.rows[at], row_positions(diff, (0, 0))[at])[-1]
    text = one_line(line.text)
    statements = StatementDiff(diff, load_grammar(options.grammar), context=0)
    if found := find_statement(diff, statements, parting, context=0):
        printer = RowPrinter(statements.lifter.symbols, raw_id=options.raw_id)
        lines = printer.lines(found.function, found.row)
        text = " ".join(each.text.strip() for each in lines if each.mark != "-").removesuffix(" {")
    return replace(proof, function=line.function, statement=text, parting_row=(index, at))
