"""Diffs, reports and steps as JSON. The keys are public: add to them, but never take one away."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from spvdiff.base.text import one_line

if TYPE_CHECKING:
    from spvdiff.render.formats import View
    from spvdiff.results.cost import Cost, Counts
    from spvdiff.results.diff import (
        Diff,
        FunctionChange,
        Hunk,
        IdMap,
        Line,
        StatementHunk,
        StatementLine,
    )
    from spvdiff.results.interface import InterfaceChange
    from spvdiff.results.proof import Proof
    from spvdiff.results.report import Edit, FileChange, Group, Report
    from spvdiff.results.steps import Parting, Series, Step

SCHEMA = 1

Json = dict[str, object]


def render_diff(diff: Diff, view: View) -> str:
    return json.dumps(_diff(diff)) + "\n"


def render_report(report: Report, view: View) -> str:
    from spvdiff.render.cost import of_report
    from spvdiff.render.proof import outcome_counts

    whole: Json = {
        **_head(report),
        "counts": report.counts,
        "warnings": report.warnings,
        "edits": [_edit(edit) for edit in report.edits],
        "groups": [_group(group) for group in report.groups],
        "files": [_file(file) for file in report.files],
        "skipped": [{"path": file.path, "reason": file.reason} for file in report.skipped],
        "other_files": report.other_files,
    }
    if outcomes := outcome_counts(file.proof for file in report.files):
        whole["outcomes"] = outcomes
    if view.cost:
        cost = of_report(report)
        whole["cost"] = _cost(cost.total) | {
            "grew": [path for path, _ in cost.grew],
            "shrank": [path for path, _ in cost.shrank],
        }
    return json.dumps(whole) + "\n"


def render_steps(series: Series, view: View) -> str:
    whole: Json = {
        **_head(series),
        "steps": [_step(step) for step in series.steps],
        "running": series.running,
        "notes": series.notes,
        "warnings": series.warnings,
    }
    if series.cost:
        whole["cost"] = _cost(series.cost)
    if any(step.proof for step in series.steps):
        first = series.first_differing
        whole["first_differing"] = first and first.number
    if series.is_against:
        whole["parting"] = series.parting and _parting(series.parting)
    return json.dumps(whole) + "\n"


def render_failure(message: str) -> str:
    return json.dumps({"schema": SCHEMA, "verdict": "error", "error": message}) + "\n"


def _head(result: Diff | Report | Series) -> Json:
    names = {"old": result.old_name, "new": result.new_name}
    return {"schema": SCHEMA, **names, "verdict": result.verdict}


def _diff(diff: Diff) -> Json:
    whole: Json = {
        **_head(diff),
        "removed": diff.removed,
        "added": diff.added,
        "interface": [_interface_change(change) for change in diff.interface],
        "functions": [_function(function) for function in diff.functions],
        "notes": diff.notes,
        "warnings": diff.warnings,
        "hunks": [_hunk(hunk) for hunk in diff.hunks],
        "id_map": [_id_map(id_map) for id_map in diff.id_maps],
    }
    if diff.statements is not None:
        whole["statements"] = [_statements(hunk) for hunk in diff.statements]
    return whole | _cost_and_proof(diff)


def _cost_and_proof(result: Diff | FileChange | Step) -> Json:
    """The keys that are there only if they were asked for."""
    keys: Json = {}
    if result.cost:
        keys["cost"] = _cost(result.cost)
    if result.proof:
        keys["proof"] = proof_json(result.proof)
    return keys


def _interface_change(change: InterfaceChange) -> Json:
    sides = {"old": change.old and vars(change.old), "new": change.new and vars(change.new)}
    return _fields(change, "kind", "id", "message", "module", "impact", "affects") | sides


def proof_json(proof: Proof) -> Json:
    inputs = [
        {k: v for k, v in vars(part).items() if v is not None and v is not False}
        for part in proof.input
    ]
    return {
        **_fields(proof, "outcome", "reason"),
        "input": inputs,
        "results": [*map(vars, proof.results)],
        **_fields(proof, "unobserved", "module", "entry_point", "function", "statement"),
        **_fields(proof, "file", "line", "runs", "apart", "changed", "reached", "largest_error"),
        **_fields(proof, "given", "given_is_whole"),
    }


def _function(function: FunctionChange) -> Json:
    fields = _fields(function, "name", "old_name", "status", "removed", "added", "module")
    return fields | {"similarity": round(function.similarity, 6)}


def _hunk(hunk: Hunk) -> Json:
    return {
        **_fields(hunk, "old_start", "old_count", "new_start", "new_count", "heading"),
        **_fields(hunk, "module", "section", "function", "block", "input_line"),
        "source": hunk.source and vars(hunk.source),
        "lines": [_line(line) for line in hunk.lines],
    }


def _line(line: Line) -> Json:
    keys = _fields(line, "mark", "kind", "text", "old_number", "new_number", "function", "block")
    keys |= _fields(line, "paired", "highlights", "moved", "debug", "comment")
    if line.parting:
        keys["parting"] = True
    return keys


def _statements(hunk: StatementHunk) -> Json:
    lines = [_statement(line) for line in hunk.lines]
    return {**_fields(hunk, "heading", "module", "function"), "lines": lines}


def _statement(line: StatementLine) -> Json:
    keys = _fields(line, "mark", "kind", "text", "depth", "paired", "highlights", "moved")
    if line.parting:
        keys["parting"] = True
    if line.source:
        keys["source"] = vars(line.source)
    instructions = [line] if line.kind == "instruction" else line.instructions
    keys["instructions"] = [_line(instruction) for instruction in instructions]
    return keys


def _id_map(id_map: IdMap) -> Json:
    return {
        **_fields(id_map, "old_module", "new_module"),
        "matched": sorted(id_map.matched.items()),
        "fresh": sorted(id_map.fresh.items()),
    }


def _edit(edit: Edit) -> Json:
    return {"id": edit.id, "pattern": edit.pattern, "files": [file.path for file in edit.files]}


def _file(file: FileChange) -> Json:
    return {
        **_fields(file, "path", "old_path", "verdict", "removed", "added", "group", "edits"),
        "interface": [_interface_change(change) for change in file.interface],
        "error": file.error,
        **_cost_and_proof(file),
    }


def _group(group: Group) -> Json:
    from spvdiff.results.report import tally_interface

    return {
        **_fields(group, "id", "summary", "verdict", "edits"),
        "files": [file.path for file in group.files],
        "example": group.example.path,
        "more_examples": [file.path for file in group.more_examples],
        "odd_files": [file.path for file in group.odd_files],
        "odd": [
            {"path": o.file.path, "values": o.values, "digest": o.digest, "command": o.command}
            for o in group.odd
        ],
        "digest": group.digest,
        "command": group.command,
        "interface": [
            tally._asdict()
            | {"kind": change.kind, "impact": change.impact, "affects": change.affects}
            for change, tally in tally_interface(group.files)
        ],
        "variations": [
            {"edit": v.edit, "aspect": v.aspect, "values": [each._asdict() for each in v.values]}
            for v in group.variations
        ],
    }


def _step(step: Step) -> Json:
    keys = _fields(step, "number", "name", "verdict", "removed", "added", "edit")
    keys["interface"] = [_interface_change(change) for change in step.interface]
    keys |= _cost_and_proof(step)
    if step.diff:
        keys["diff"] = _diff(step.diff)
    return keys


def _parting(parting: Parting) -> Json:
    old, new = ({"number": place.number, "name": place.name} for place in parting[:2])
    return {"old": old, "new": new, "diff": _diff(parting.diff)}


def _cost(cost: Cost) -> Json:
    return {"old": _counts(cost.old), "new": _counts(cost.new)}


def _counts(counts: Counts) -> Json:
    return {
        "instructions": counts.instructions,
        "words": counts.words,
        "classes": dict(sorted(counts.classes.items())),
        "opcodes": {one_line(name): n for name, n in sorted(counts.opcodes.items())},
    }


def _fields(result: object, *names: str) -> Json:
    return {name: getattr(result, name) for name in names}
