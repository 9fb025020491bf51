"""A `Report` as JSON. The keys are public: add to them, but never take one away."""

import json

from spvdiff.render import cost
from spvdiff.render.diff_json import SCHEMA, Json, interface_change, proof_json
from spvdiff.render.proof import outcome_counts
from spvdiff.render.view import View
from spvdiff.results.report import Edit, FileChange, Group, Report, Tally, tally_interface


def render(report: Report, view: View) -> str:
    whole: Json = {
        "schema": SCHEMA,
        "old": report.old_name,
        "new": report.new_name,
        "verdict": report.verdict,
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
        whole["cost"] = cost.tree_json(cost.of_report(report))
    return json.dumps(whole) + "\n"


def _edit(edit: Edit) -> Json:
    return {"id": edit.id, "pattern": edit.pattern, "files": [file.path for file in edit.files]}


def _file(file: FileChange) -> Json:
    return {
        "path": file.path,
        "old_path": file.old_path,
        "verdict": file.verdict,
        "removed": file.removed,
        "added": file.added,
        "group": file.group,
        "edits": file.edits,
        "interface": [interface_change(change) for change in file.interface],
        "error": file.error,
        **({"cost": cost.as_json(file.cost)} if file.cost else {}),
        **({"proof": proof_json(file.proof)} if file.proof else {}),
    }


def _group(group: Group) -> Json:
    return {
        "id": group.id,
        "summary": group.summary,
        "verdict": group.verdict,
        "edits": group.edits,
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
            _tally(tally)
            | {"kind": change.kind, "impact": change.impact, "affects": change.affects}
            for change, tally in tally_interface(group.files)
        ],
        "variations": [
            {"edit": v.edit, "aspect": v.aspect, "values": [*map(_tally, v.values)]}
            for v in group.variations
        ],
    }


def _tally(tally: Tally) -> Json:
    return tally._asdict()
