"""A change between stages is judged by the stages on its other side."""

import json
import subprocess

import pytest

import spvdiff
from tests.support import compiled, needs, run

pytestmark = needs("glslang", "spirv-opt", "spirv-link")
USES = {"normal": "normalize(@)", "tint": "@ * 0.5", "extra": "sin(@)"}


def stage(kind, reads="", writes="", **options):
    """A shader whose varyings are given as `name:location` or `name:location:type`."""
    each, first = ("[]", "[0]") if kind == "geom" else ("", "")
    lines, body = [], ["vec4 sum = vec4(1);"]
    for direction, text in (("in", reads), ("out", writes)):
        for name, location, *type_ in (word.split(":") for word in text.split()):
            type_ = "".join(type_) or "vec3"
            if direction == "in":
                lines.append(f"layout(location = {location}) in {type_} {name}{each};")
                body.append(f"sum.xy += ({USES[name].replace('@', name + first)}).xy;")
            else:
                lines.append(f"layout(location = {location}) out {type_} {name}_;")
                body.append(f"{name}_ = {type_}({USES[name].replace('@', 'sum')});")
    if kind == "frag":
        lines.append("layout(location = 0) out vec4 color;")
        body.append("color = sum;")
    if kind == "geom":
        lines.append("layout(points) in; layout(points, max_vertices = 1) out;")
    return compiled("".join([*lines, "void main() {", *body, "}"]), stage=kind, **options)


def vert(writes, **options):
    return stage("vert", writes=writes, **options)


def frag(reads, **options):
    return stage("frag", reads, **options)


BEFORE, MOVED, SWAPPED = "normal:0 tint:1", "normal:0 tint:2", "normal:1 tint:0"


@pytest.fixture
def judged(tmp_path):
    def judge(old, new, **options):
        """The impact and the end of each message, by file. `new` has the files that differ."""
        for side, files in (("old", old), ("new", old | new)):
            for name, data in files.items():
                path = tmp_path / side / f"{name}.spv"
                path.parent.mkdir(parents=True, exist_ok=True)
                if data is not None:
                    path.write_bytes(data)
        judge.report = spvdiff.diff_trees(tmp_path / "old", tmp_path / "new", **options)
        return {
            file.path.removesuffix(".spv"): {
                f"{c.impact}: {c.message.partition('; ')[2]}".rstrip(": ") for c in file.interface
            }
            for file in judge.report.files
            if file.interface
        }

    return judge


def mesh(varyings, **options):
    return {"mesh.vert": vert(varyings, **options), "mesh.frag": frag(varyings, **options)}


@pytest.mark.parametrize("optimise", [(), ("--strip-debug",)])
@pytest.mark.parametrize("after", [MOVED, SWAPPED, "normal:0 tint:1:vec4"])
def test_both_stages_change_alike(judged, after, optimise):
    assert judged(mesh(BEFORE, optimise=optimise), mesh(after, optimise=optimise)) == {
        "mesh.frag": {"compatible: it fits mesh.vert.spv"},
        "mesh.vert": {"compatible: it fits mesh.frag.spv"},
    }
    for group in judged.report.groups:
        assert {change.impact for change in group.diff.interface} == {"compatible"}


@pytest.mark.parametrize("optimise", [(), ("--strip-debug",)])
@pytest.mark.parametrize("after", [MOVED, SWAPPED, "normal:0 tint:1:vec2"])
def test_one_stage_changes(judged, after, optimise):
    old = mesh(BEFORE, optimise=optimise)
    assert judged(old, {"mesh.vert": vert(after, optimise=optimise)}) == {
        "mesh.vert": {"breaking: it breaks mesh.frag.spv"}
    }
    assert judged(old, {"mesh.frag": frag(after, optimise=optimise)}) == {
        "mesh.frag": {"breaking: it does not fit mesh.vert.spv"}
    }


def test_an_output_may_go_only_if_nothing_reads_it(judged):
    old = {"mesh.vert": vert(BEFORE + " extra:2"), "mesh.frag": frag(BEFORE)}
    assert judged(old, {"mesh.vert": vert(BEFORE)}) == {
        "mesh.vert": {"compatible: it fits mesh.frag.spv"}
    }
    assert judged(old, {"mesh.vert": vert("normal:0 extra:2")}) == {
        "mesh.vert": {"breaking: it breaks mesh.frag.spv"}
    }


def test_an_input_may_come_only_if_it_is_written(judged):
    old = {"mesh.vert": vert(BEFORE), "mesh.frag": frag("normal:0")}
    for reads, said in ((BEFORE, "compatible: it fits"), (MOVED, "breaking: it does not fit")):
        assert judged(old, {"mesh.frag": frag(reads)}) == {"mesh.frag": {f"{said} mesh.vert.spv"}}


def test_a_stage_without_a_namesake_is_linked_to_what_it_fitted(judged):
    others = {"toon.frag": frag("tint:1"), "far.frag": frag("tint:7"), "own/x.frag": frag("tint:1")}
    others |= {"sky.vert": vert(BEFORE), "sky.frag": frag(BEFORE)}
    assert judged(mesh(BEFORE) | others, mesh(MOVED))["mesh.vert"] == {
        "breaking: it breaks toon.frag.spv"
    }


def test_with_no_partner_in_sight_it_stays_breaking(judged):
    old = {"mesh.vert": vert(BEFORE), "depth.frag": frag(""), "far.frag": frag("tint:7")}
    assert judged(old, {"mesh.vert": vert(MOVED)}) == {"mesh.vert": {"breaking"}}


@pytest.mark.parametrize("names", [("a_vs", "a_fs"), ("vert", "frag"), ("aVS", "aPS")])
def test_other_names_of_one_stem(judged, names):
    old = dict(zip(names, (vert("normal:0"), frag("")), strict=True))
    new = dict(zip(names, (vert("normal:1"), frag("")), strict=True))
    assert judged(old, new) == {names[0]: {f"compatible: it fits {names[1]}.spv"}}


def test_a_geometry_shader_stands_between(judged):
    old = mesh(BEFORE) | {"mesh.geom": stage("geom", BEFORE, BEFORE)}
    new = {"mesh.vert": vert(MOVED), "mesh.geom": stage("geom", MOVED, BEFORE)}
    assert judged(old, new)["mesh.vert"] == {"compatible: it fits mesh.geom.spv"}
    assert judged(old, mesh(MOVED))["mesh.frag"] == {"breaking: it does not fit mesh.geom.spv"}


def test_the_members_of_a_block_must_move_alike(judged):
    def both(members):
        block = f"layout(location = 0) @ B {{ vec3 {members}; }} v;"
        writes = block.replace("@", "out") + "void main() { v.a = vec3(1); v.b = vec3(2); }"
        reads = block.replace("@", "in") + "void main() { vec3 d = v.a - v.b; }"
        return {"m.vert": compiled(writes, stage="vert"), "m.frag": compiled(reads)}

    old, new = both("a, b"), both("b, a")
    assert judged(old, new)["m.vert"] == {"compatible: it fits m.frag.spv"}
    assert judged(old, {"m.vert": new["m.vert"]}) == {"m.vert": {"breaking: it breaks m.frag.spv"}}


def test_no_partner_makes_up_for_transform_feedback(judged):
    source = "layout(location = 3, xfb_offset = 0) out vec4 kept; void main() {}"
    old = {"m.vert": compiled(source, stage="vert"), "m.frag": frag("")}
    new = {"m.vert": compiled(source.replace("vec4", "vec2"), stage="vert")}
    assert {said[:8] for said in judged(old, new)["m.vert"]} == {"breaking"}


def test_a_shader_that_cannot_be_read_might_be_a_partner(judged):
    old = mesh(BEFORE) | {"toon.frag": frag(BEFORE)[:-6]}
    assert judged(old, mesh(MOVED))["mesh.vert"] == {"breaking"}
    assert "not linked: toon.frag.spv: cut short" in judged.report.warnings[0]
    assert judged(old, mesh(MOVED), exclude="toon*")["mesh.vert"] != {"breaking"}


def test_a_renamed_stage(judged):
    new = {"mesh.vert": vert(MOVED), "mesh.frag": None, "lit.frag": frag(MOVED)}
    assert judged(mesh(BEFORE), new)["mesh.vert"] == {"compatible: it fits lit.frag.spv"}


def test_the_entry_points_of_one_module(tmp_path):
    def linked(*modules):
        paths = [tmp_path / f"{n}.spv" for n in range(len(modules))]
        for path, data in zip(paths, modules, strict=True):
            path.write_bytes(data)
        subprocess.run(["spirv-link", *paths, "-o", tmp_path / "all.spv"], check=True)
        return (tmp_path / "all.spv").read_bytes()

    old = linked(vert(BEFORE), frag(BEFORE))
    both = spvdiff.diff(old, linked(vert(MOVED), frag(MOVED)))
    assert [change.impact for change in both.interface] == ["compatible"] * 2
    (change,) = spvdiff.diff(old, linked(vert(MOVED), frag(BEFORE))).interface
    assert change.message.endswith("location 1 to 2; it breaks fragment entry point main")


@needs("git")
def test_git_links_the_files_that_did_not_change(tmp_path):
    def git(*arguments):
        identity = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
        subprocess.run(
            ["git", *identity, *arguments], cwd=tmp_path, check=True, capture_output=True
        )

    def write(files):
        for name, data in files.items():
            (tmp_path / "shaders" / f"{name}.spv").write_bytes(data)

    (tmp_path / "shaders").mkdir()
    write(mesh(BEFORE) | {"toon.frag": frag("tint:1")})
    git("init")
    git("add", ".")
    git("commit", "-m", "first")
    write(mesh(MOVED))
    for folder, more in ((".", ()), ("shaders", ("--relative", "--", "mesh.vert.spv"))):
        done = run("git", "--fail-on=breaking", "--format=json", *more, cwd=tmp_path / folder)
        (change,) = json.loads(done.stdout)["files"][-1]["interface"]
        assert done.returncode == 1 and change["message"].endswith("it breaks toon.frag.spv")
    write({"toon.frag": frag("tint:2")})
    assert run("git", "--fail-on=breaking", cwd=tmp_path).returncode == 0
