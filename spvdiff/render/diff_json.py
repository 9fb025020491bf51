"""A `Diff` as JSON. The keys are public: add to them, but never take one away."""

import json

from spvdiff.render import cost
from spvdiff.render.view import View
from spvdiff.results.diff import Diff, FunctionChange, Hunk, IdMap, Line, StatementHunk
from spvdiff.results.interface import InterfaceChange
from spvdiff.results.proof import Proof

SCHEMA = 1

Json = dict[str, object]


def render(diff: Diff, view: View) -> str:
    return json.dumps(as_json(diff)) + "\n"


def as_json(diff: Diff) -> Json:
    asked: Json = (
        {} if diff.statements is None else {"statements": [*map(_statements, diff.statements)]}
    )
    if diff.cost:
        asked["cost"] = cost.as_json(diff.cost)
    if diff.proof:
        asked["proof"] = proof_json(diff.proof)
    return {
        "schema": SCHEMA,
        "old": diff.old_name,
        "new": diff.new_name,
        "verdict": diff.verdict,
        "removed": diff.removed,
        "added": diff.added,
        "interface": [interface_change(change) for change in diff.interface],
        "functions": [_function(function) for function in diff.functions],
        "notes": diff.notes,
        "warnings": diff.warnings,
        "hunks": [_hunk(hunk) for hunk in diff.hunks],
        "id_map": [_id_map(id_map) for id_map in diff.id_maps],
        **asked,
    }


def interface_change(change: InterfaceChange) -> Json:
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
    return {
        **_fields(line, "mark", "kind", "text", "old_number", "new_number", "function", "block"),
        **_fields(line, "paired", "highlights", "moved", "debug", "comment"),
        **_parting(line),
    }


def _parting(line: Line) -> Json:
    return {"parting": True} if line.parting else {}


def _statements(hunk: StatementHunk) -> Json:
    lines = [
        {
            **_fields(line, "mark", "kind", "text", "depth", "paired", "highlights", "moved"),
            **_parting(line),
            **({"source": vars(line.source)} if line.source else {}),
            "instructions": [
                *map(_line, line.instructions if line.kind != "instruction" else [line])
            ],
        }
        for line in hunk.lines
    ]
    return {**_fields(hunk, "heading", "module", "function"), "lines": lines}


def _id_map(id_map: IdMap) -> Json:
    return {
        **_fields(id_map, "old_module", "new_module"),
        "matched": sorted(id_map.matched.items()),
        "fresh": sorted(id_map.fresh.items()),
    }


def _fields(result: object, *names: str) -> Json:
    return {name: getattr(result, name) for name in names}
