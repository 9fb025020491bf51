"""Approving one breaking change by its id."""

import json
import re

import pytest

from tests.interface.building import bound, shader, struct
from tests.support import run

GATE = "--fail-on=breaking"


def textures(first, second, body=""):
    declared = bound("a", "texture", first), bound("b", "texture", second)
    return shader(*declared, interface="%a %b", body=body)


@pytest.fixture
def gate(tmp_path):
    def compare(old, new, *flags):
        for side, files in (("old", old), ("new", new)):
            (tmp_path / side).mkdir(exist_ok=True)
            for name, text in files.items():
                (tmp_path / side / f"{name}.spvasm").write_text(text)
        return run("old", "new", *flags, cwd=tmp_path)

    return compare


def ids(done):
    return list(dict.fromkeys(re.findall(r"to approve: --allow ([0-9a-f]+)", done.stdout)))


def allowing(found):
    return [f"--allow={id_}" for id_ in found]


def test_an_id_approves_its_change_and_no_other_of_its_kind(gate):
    sides = {"x": textures(0, 1)}, {"x": textures(2, 3)}
    first, second = ids(gate(*sides, GATE))
    done = gate(*sides, GATE, "--allow", first)
    assert done.returncode == 1 and ids(done) == [second] and "[allowed]" in done.stdout
    assert gate(*sides, GATE, *allowing([first, second])).returncode == 0


def test_an_id_lasts_through_other_edits_but_not_through_another_move(gate):
    old = {"x": textures(0, 1)}
    allowed = allowing(ids(gate(old, {"x": textures(0, 2)}, GATE)))
    edited = textures(0, 2, "%sum = OpIAdd %uint %u1 %u2")
    assert gate(old, {"x": edited}, GATE, *allowed).returncode == 0
    assert gate(old, {"x": textures(0, 3)}, GATE, *allowed).returncode == 1


@pytest.mark.parametrize("format_name", ["unified", "side-by-side", "markdown", "html"])
def test_every_format_shows_the_id_that_json_has(gate, tmp_path, format_name):
    sides = {"x": textures(0, 1)}, {"x": textures(0, 2)}
    (change,) = json.loads(gate(*sides, "--format=json").stdout)["files"][0]["interface"]
    assert ids(gate(*sides, GATE, "--format", format_name)) == [change["id"]]
    pair = run("old/x.spvasm", "new/x.spvasm", GATE, "--format", format_name, cwd=tmp_path)
    assert ids(pair) == [change["id"]]
    assert not ids(gate(*sides, "--format", format_name))


def test_the_ids_that_are_shown_approve_what_is_summed_up(gate):
    def block(names):
        members = struct("Block", *(f"float {name} {4 * n}" for n, name in enumerate(names)))
        return {"x": shader(members, bound("u", "Block", 0, storage="Uniform"), interface="%u")}

    sides = block("abcdefghij"), block("bcdefghij")
    (id_,) = ids(gate(*sides, GATE))
    assert gate(*sides, GATE, "--allow", id_).returncode == 0


def test_each_removed_file_has_an_id(gate):
    sides = {"x": textures(0, 1), "y": shader(), "z": shader()}, {"z": shader()}
    found = ids(gate(*sides, GATE))
    assert len(found) == 2
    assert gate(*sides, GATE, *allowing(found[:1])).returncode == 1
    assert gate(*sides, GATE, *allowing(found)).returncode == 0


def test_what_is_neither_a_kind_nor_an_id_is_refused(gate):
    done = gate({"x": shader()}, {"x": shader()}, "--allow=bindings")
    assert done.returncode == 2 and "neither a change's id nor one of module" in done.stderr
