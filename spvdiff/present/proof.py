"""The proof for two inputs, which is that of their worst pair of modules."""

from collections.abc import Callable
from dataclasses import replace

from spvdiff.base.options import Options
from spvdiff.compare.documents import DocumentDiff, PartDiff
from spvdiff.prove.verdict import Finding, prove_modules
from spvdiff.results.proof import Proof, worst


def prove_documents(
    diff: DocumentDiff, options: Options, advance: Callable[[int, int], None] | None = None
) -> Finding:
    """Proves each pair of modules, up to the first that differs."""
    findings = []
    for part in diff.parts:
        finding = _prove_part(part, options, advance)
        findings.append(finding._replace(proof=replace(finding.proof, module=part.label)))
        if finding.proof.outcome == "differs":
            break
    proof = worst(finding.proof for finding in findings)
    return next(finding for finding in findings if finding.proof is proof)


def _prove_part(
    part: PartDiff, options: Options, advance: Callable[[int, int], None] | None
) -> Finding:
    if part.is_paired:
        return prove_modules(part.modules, options.prove_budget, advance)
    side = "NEW" if part.old_index is None else "OLD"
    return Finding(Proof(outcome="undecided", reason=f"only {side} has this module"))
