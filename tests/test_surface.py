"""`surface.txt` records all that is public. A line that goes needs its step in the changelog."""

import dataclasses
import inspect
import json
import re
from importlib.resources import files

import click

import spvdiff
import spvdiff.testing
from spvdiff.cli.group import main
from spvdiff.results import INTERNAL
from tests.support import ROOT

RECORDED = set((ROOT / "tests" / "surface.txt").read_text().splitlines())


def commands():
    context = click.Context(main)
    yield from (f"flag spvdiff {flag}" for parameter in main.params for flag in parameter.opts)
    for name in main.list_commands(context):
        yield f"command {name}"
        for parameter in main.get_command(context, name).params:
            if isinstance(parameter, click.Option):
                flags = parameter.opts + parameter.secondary_opts
                yield from (f"flag {name} {flag}" for flag in flags)
                choices = getattr(parameter.type, "choices", ())
                yield from (f"choice {name} {flags[0]} {choice}" for choice in choices)


def python_names():
    for module in (spvdiff, spvdiff.testing):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            yield f"python {path}"
            if inspect.isfunction(thing):
                for place, parameter in enumerate(inspect.signature(thing).parameters.values()):
                    by_place = f"{place} " * (parameter.kind is parameter.POSITIONAL_OR_KEYWORD)
                    yield f"argument {path} {by_place}{parameter.name}"
            else:
                yield from (f"attribute {path} {a}" for a in attributes(thing) if a[0] != "_")


def attributes(kind):
    if kind is spvdiff.Verdict:
        return kind.__members__
    if kind is spvdiff.InputError:
        return vars(kind("name", "cause"))
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    internal = {field.name for field in fields if field.metadata == INTERNAL}
    return {*vars(kind), *(field.name for field in fields)} - internal


def json_keys():
    def walk(part, path, definitions):
        if "$ref" in part:
            part = definitions[part["$ref"].rpartition("/")[2]]
        for key, value in part.get("properties", {}).items():
            yield f"json {path} {key}"
            yield from walk(value, f"{path}.{key}", definitions)
        for inner in (part.get("items"), *part.get("oneOf", ()), *part.get("anyOf", ())):
            if isinstance(inner, dict):
                yield from walk(inner, path, definitions)

    for name in ("diff", "report", "steps", "failure"):
        schema = json.loads((files("spvdiff") / "schemas" / f"{name}.schema.json").read_text())
        yield from walk(schema, name, schema.get("$defs", {}))


def action_inputs():
    inputs = (ROOT / "action.yml").read_text().partition("\ninputs:\n")[2].partition("\nruns:")[0]
    return (f"action {name}" for name in re.findall(r"(?m)^  ([a-z-]+):", inputs))


def current():
    return {*commands(), *python_names(), *json_keys(), *action_inputs()}


def test_nothing_has_disappeared():
    assert RECORDED - current() == set()


def test_everything_public_is_recorded():
    assert current() - RECORDED == set()


def test_the_reference_lists_every_command_flag_and_python_name():
    pages = (ROOT / "docs" / name for name in ("reference.md", "interface.md"))  # it has the kinds
    reference = "".join(page.read_text(encoding="utf-8") for page in pages)
    listed = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", reference))))
    public = (line for line in RECORDED if not line.startswith(("json", "action")))
    assert {re.split(r"[ .]", line)[-1] for line in public} - listed == set()
