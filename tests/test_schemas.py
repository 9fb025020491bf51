"""The shipped JSON Schemas describe the real output, all of it, and the docs name every key."""

import json
from importlib.resources import files

import pytest
from jsonschema import Draft202012Validator

from tests.support import ROOT, SHADERS, TESTDATA, run
from tests.triage.support import (
    AFTER,
    BEFORE,
    GOLDENS,
    LFS_POINTER,
    LIT,
    folders,
    run_json,
    shader,
    write,
)


def load(name, on_object):
    """Calls `on_object` with each part of the schema that describes an object's keys."""

    def visit(part):
        if "properties" in part:
            on_object(part)
        return part

    text = (files("spvdiff") / "schemas" / f"{name}.schema.json").read_text()
    return json.loads(text, object_hook=visit)


def validate(name, output):
    """As shipped, a schema allows keys that later versions may add. Here it allows none."""
    schema = load(name, lambda part: part.update(additionalProperties=False))
    Draft202012Validator.check_schema(schema)
    Draft202012Validator(schema).validate(output)


@pytest.mark.parametrize("new", ["lit.spv", "lit-edited.spv", "lit-edited.spvasm"])
def test_two_files(new):
    validate("diff", run_json("diff", SHADERS / "lit.spv", SHADERS / new, "--cost"))


def test_the_source_of_a_statement():
    output = run_json("diff", *(SHADERS / f"debug/{n}.g.spv" for n in ("lit", "cosine")), "-s")
    assert any("source" in line for hunk in output["statements"] for line in hunk["lines"])
    validate("diff", output)


def test_statements():
    output = run_json("diff", SHADERS / "lit.spv", SHADERS / "lit-edited.spv", "-s", "--full")
    assert any(line["instructions"] for hunk in output["statements"] for line in hunk["lines"])
    validate("diff", output)


def test_two_files_with_text_source_lines_and_a_new_module(tmp_path):
    located = shader(
        annotations='%f = OpString "f"\nOpSource GLSL 450 %f "a"', more="OpLine %f 1 1"
    )
    old, new = (
        f"; SPIR-V\n; Version: 1.0\n{x}" for x in (located, located.replace("%b %x", "%b %y"))
    )
    write(tmp_path, {"old": old, "new": f"note\n{new}; SPIR-V\n; Version: 1.0\n{AFTER}"})
    output = run_json("diff", tmp_path / "old", tmp_path / "new")
    assert any(hunk["source"] for hunk in output["hunks"]) and len(output["id_map"]) == 2
    validate("diff", output)


def test_two_trees(tmp_path):
    validate("report", run_json("diff", GOLDENS / "old", GOLDENS / "new", "--cost"))
    pairs = {"a": (BEFORE, None), "b": (None, AFTER), "c": (LIT, None), "d": (LIT, LIT[:50])}
    old, new = folders(tmp_path, pairs)
    skipping = folders(tmp_path / "skipping", {"texture": (None, LFS_POINTER)})
    for trees in ((old, new), (new, old), (old, write(tmp_path / "empty", {})), skipping):
        validate("report", run_json("diff", *trees))


def test_proofs(tmp_path):
    kernels = [TESTDATA / "edits" / "kernel" / f"{side}.spv" for side in ("old", "new")]
    output = run_json("diff", *kernels, "--prove", "-s")
    assert any("bytes" in value for value in output["proof"]["input"])
    validate("diff", output)
    validate("report", run_json("diff", GOLDENS / "old", GOLDENS / "new", "--prove"))
    validate("steps", run_json("steps", *kernels, kernels[1], "--prove"))


def test_a_failure(tmp_path):
    run("missing", "missing", "--format", "json", "-o", "out", cwd=tmp_path)
    validate("failure", json.loads((tmp_path / "out").read_text()))


def test_steps(tmp_path):
    log = f"; IR before pass a\n{BEFORE}; IR before pass b\n{AFTER}; IR after last pass\n{AFTER}"
    write(tmp_path, {"log": log, "other": log.replace("OpIMul", "OpUDiv")})
    chosen = run_json("steps", "log", "--cost", "--step=1", "--step=b", cwd=tmp_path)
    validate("steps", chosen)
    validate("diff", chosen["steps"][0]["diff"])
    for other in ("log", "other"):
        validate("steps", run_json("steps", "log", "--against", other, cwd=tmp_path))


@pytest.mark.parametrize("name", ["diff", "report", "steps", "failure"])
def test_every_key_is_documented(name):
    keys = set()
    load(name, lambda part: keys.update(part["properties"]))
    page = (ROOT / "docs" / "json.md").read_text(encoding="utf-8")
    assert keys and not [key for key in keys if f"`{key}`" not in page]
