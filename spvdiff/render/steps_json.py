"""A `Series` as JSON. The keys are public: add to them, but never take one away."""

import json

from spvdiff.render import cost
from spvdiff.render.diff_json import SCHEMA, Json, as_json, interface_change, proof_json
from spvdiff.render.view import View
from spvdiff.results.steps import Parting, Series, Step


def render(series: Series, view: View) -> str:
    whole: Json = {
        "schema": SCHEMA,
        "old": series.old_name,
        "new": series.new_name,
        "verdict": series.verdict,
        "steps": [_step(step) for step in series.steps],
        "running": series.running,
        "notes": series.notes,
        "warnings": series.warnings,
    }
    if series.cost:
        whole["cost"] = cost.as_json(series.cost)
    if any(step.proof for step in series.steps):
        first = series.first_differing
        whole["first_differing"] = first and first.number
    if series.is_against:
        whole["parting"] = series.parting and _parting(series.parting)
    return json.dumps(whole) + "\n"


def _step(step: Step) -> Json:
    names = "number", "name", "verdict", "removed", "added", "edit"
    found = {name: getattr(step, name) for name in names}
    found["interface"] = [interface_change(change) for change in step.interface]
    if step.cost:
        found["cost"] = cost.as_json(step.cost)
    if step.proof:
        found["proof"] = proof_json(step.proof)
    if step.diff:
        found["diff"] = as_json(step.diff)
    return found


def _parting(parting: Parting) -> Json:
    old, new = ({"number": place.number, "name": place.name} for place in parting[:2])
    return {"old": old, "new": new, "diff": as_json(parting.diff)}
