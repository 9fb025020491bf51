"""The proof for two inputs, which is that of their worst pair of modules."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from spvdiff.base.options import Options, Progress
from spvdiff.base.programs import find_program
from spvdiff.base.text import one_line, shorten
from spvdiff.compare.documents import DocumentDiff, PartDiff
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.interface.validity import Validator
from spvdiff.lift.diff import StatementDiff
from spvdiff.present.hunks import source_place
from spvdiff.present.listing import Listing
from spvdiff.present.parting import find_statement
from spvdiff.present.places import RowPosition, row_positions
from spvdiff.present.statements.lines import RowPrinter
from spvdiff.prove.verdict import Finding, prove_modules
from spvdiff.results.diff import SourceLine
from spvdiff.results.proof import Proof, undecided, worst
from spvdiff.results.verdict import Verdict
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.instruction import Instruction

_MOST_CAUSES = 8  # that are looked up
_LONGEST_STATEMENT = 100


def prove_documents(diff: DocumentDiff, options: Options, progress: Progress | None) -> Proof:
    """Proves each pair of modules, and stops at the first that differs."""
    proofs = []
    for index, part in enumerate(diff.parts):
        if not part.is_paired:
            side = "NEW" if part.old_index is None else "OLD"
            proof = undecided(f"only {side} has this module")
        else:
            advance = progress and _of_module(progress, index, len(diff.parts))
            proof = _worded(prove_modules(part.modules, options, advance), index, part, options)
            if proof.outcome in ("same", "close") and part.modules.verdict >= Verdict.CODE:
                proof = _validated(proof, diff, part, options)
        proofs.append(proof if proof.outcome == "same" else replace(proof, module=part.label))
        if proof.outcome == "differs":
            return proofs[-1]
    worst_proof = worst(proofs) or undecided("neither side has a module")
    return replace(worst_proof, unobserved=sum(proof.unobserved for proof in proofs))


def _of_module(progress: Progress, index: int, modules: int) -> Progress:
    """Counts whole modules where an input has several."""
    return progress if modules == 1 else lambda *_: progress(index, modules)


def _validated(proof: Proof, diff: DocumentDiff, part: PartDiff, options: Options) -> Proof:
    """Take a proof back if spirv-val is at hand, and says that the module became invalid."""
    assert part.old_index is not None and part.new_index is not None
    old, new = diff.old.parts[part.old_index].module, diff.new.parts[part.new_index].module
    needed = ("spirv-val",) if old.binary and new.binary else ("spirv-val", "spirv-as")
    if not all(map(find_program, needed)):
        return proof
    fault = Validator(options.target_env, load_grammar(options.grammar)).new_fault(old, new)
    if not fault:
        return proof
    return replace(proof, outcome="undecided", reason=f"no proof: spirv-val rejects NEW: {fault}")


class _Place(NamedTuple):
    """Where an instruction of NEW is."""

    row: int
    function: str | None
    text: str
    is_statement: bool  # or else no statement has it, and the text is the instruction
    source: SourceLine | None

    def __str__(self) -> str:
        where = f" ({source_place(self.source)})" if self.source else ""
        return shorten(self.text.removesuffix(";"), _LONGEST_STATEMENT) + where


def _worded(finding: Finding, index: int, part: PartDiff, options: Options) -> Proof:
    """A finding's proof, with the statements that its instructions are in."""
    proof, places = finding.proof, _Places(part.modules, options)
    if finding.unproved:
        place = places.first(filter(None, [finding.unproved_at]))
        reason = f"no proof: {finding.unproved}" + (f", at: {place}" if place else "")
        # What stops the proof may stop the runs too, and is told once.
        of_runs = proof.reason.removeprefix(f"{finding.unproved}; ")
        proof = replace(proof, reason="; ".join(filter(None, (of_runs, reason))))
    accesses = dict.fromkeys(str(place) for i in finding.accesses if (place := places.first([i])))
    if accesses:
        race, *others = proof.results
        how = "between {} and {}" if len(accesses) > 1 else "between two invocations at {}"
        race = replace(race, new=f"{race.new}, {how.format(*accesses)}")
        proof = replace(proof, results=(race, *others))
    if place := places.first(finding.causes[:_MOST_CAUSES]):
        row = index, place.row
        proof = replace(proof, function=place.function, statement=place.text, parting_row=row)
        if place.source:
            proof = replace(proof, file=place.source.file, line=place.source.line)
    return proof


class _Places:
    def __init__(self, diff: ModuleDiff, options: Options) -> None:
        self._diff = diff
        self._options = options

    @cached_property
    def _rows(self) -> dict[Instruction, int]:
        return {row.new: n for n, row in enumerate(self._diff.rows) if row.new}

    @cached_property
    def _positions(self) -> list[RowPosition]:
        return row_positions(self._diff, (0, 0))

    @cached_property
    def _statements(self) -> StatementDiff:
        return StatementDiff(self._diff, load_grammar(self._options.grammar), context=0)

    def first(self, instructions: Iterable[Instruction]) -> _Place | None:
        """The place of the first instruction that a statement has, or else of the first."""
        fallback = None
        for instruction in instructions:
            if instruction in self._rows:  # `--ignore-debug` may have left its row out
                place = self._of(instruction)
                if place.is_statement:
                    return place
                fallback = fallback or place
        return fallback

    def _of(self, instruction: Instruction) -> _Place:
        diff, options, at = self._diff, self._options, self._rows[instruction]
        line = Listing(diff, options).row_lines(diff.rows[at], self._positions[at])[-1]
        text = one_line(line.text)
        if statement := find_statement(diff, self._statements, instruction, context=0):
            printer = RowPrinter(self._statements.lifter.symbols, raw_id=options.raw_id)
            lines = printer.lines(statement.function, statement.row)
            of_new = (each.text.strip() for each in lines if each.mark != "-")
            text = " ".join(of_new).removesuffix(" {")
        return _Place(at, line.function, text, bool(statement), diff.source_lines.get(instruction))
