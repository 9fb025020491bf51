"""`--sources` and `--compile`, for folders and for repositories."""

import os

import pytest

from tests.cli.terminal import posix_only
from tests.compile.project import BRDF, GLSLANG, PROJECT, SLIP, changed, fragment, script
from tests.support import needs, run
from tests.triage.support import (
    LIT,
    LIT_EDITED,
    Repository,
    contents,
    folders,
    run_json,
    triage,
    verdicts,
    write,
)

pytestmark = needs("glslang", "git")
SLIPPED = changed(PROJECT, {"lib/brdf.glsl": SLIP})
REACHED = {"shaders/pbr.frag": "code", "shaders/toon.frag": "code"}
BROKEN = fragment("y")


@pytest.fixture
def repository(tmp_path):
    repository = Repository(tmp_path / "work")
    repository.commit(PROJECT)
    write(repository.path, {"lib/brdf.glsl": SLIP})
    return repository


def test_an_include_reaches_its_shaders(tmp_path):
    report = triage(tmp_path, SLIPPED | {"a.spv": (LIT, LIT_EDITED)}, sources=True)
    assert verdicts(report).items() >= (REACHED | {"shaders/sky.frag": "identical"}).items()
    assert len(report.files) == 4 and not (report.skipped or report.warnings or report.other_files)


def test_other_shaders_are_not_compiled(tmp_path):
    log = tmp_path / "log"
    command = script(
        tmp_path,
        f"open({str(log)!r}, 'a').write(sys.argv[1] + ' ')\nopen(sys.argv[2], 'wb').write({LIT!r})",
    )
    triage(tmp_path, SLIPPED, compile=[("*.frag", command)])
    assert sorted(log.read_text().split()) == sorted(2 * [f"./{path}" for path in REACHED])


def test_without_the_flag_the_report_names_it(repository):
    assert "lib/brdf.glsl: it is shader source, which only --sources" in repository.spvdiff().stdout


def test_a_repository_is_not_touched_and_nothing_can_be_accepted(repository):
    repository.git("status")  # which refreshes the index
    before = contents(repository.path)
    done = repository.spvdiff("--sources")
    assert done.returncode == 1 and "| lib/brdf.glsl:3" in done.stdout
    assert "to accept" not in done.stdout and contents(repository.path) == before
    assert "takes no --sources" in repository.spvdiff("--sources", "--accept", "--file=a").stderr


def test_includes_come_from_beyond_the_selection(repository, tmp_path):
    assert repository.verdicts("--sources", "--", "shaders") == REACHED
    assert repository.verdicts("--sources", "--include=pbr.*") == {"shaders/pbr.frag": "code"}
    below = repository.spvdiff("--sources", "--relative", within="shaders").stdout
    assert "+++ b/pbr.frag\n@@ diffuse | ../lib/brdf.glsl:3" in below
    report = triage(tmp_path, SLIPPED, sources=True, exclude=["lib", "sky.frag"])
    assert verdicts(report) == REACHED


@needs("glslc")
def test_an_absolute_folder_of_the_checkout_is_each_sides_own(repository):
    rule = f"glslc '-I{repository.path}/lib' {{input}} -o {{output}}"
    assert repository.verdicts("--compile", "*.frag", rule) == REACHED


def test_several_rules_are_variants(tmp_path):
    def source(value):
        return fragment(f"\n#ifdef FOG\n{value}\n#else\nx\n#endif\n")

    pairs = {"a.frag": (source("x * 0.5"), source("x * 0.25"))}
    rules = [("*.frag", GLSLANG), ("a.*", GLSLANG + " -DFOG")]
    report = triage(tmp_path, pairs, compile=rules, include=["*.frag"])
    assert verdicts(report) == {"a.frag": "identical", "a.frag [-DFOG]": "code"}
    assert not report.warnings
    (warning,) = triage(tmp_path, pairs, sources=True).warnings
    assert warning.startswith("a.frag was edited, and no shader changed: for an #if")


def test_the_command_that_shows_a_group_compiles_too(tmp_path):
    folders(tmp_path, {f"{n}.frag": (fragment(), fragment(f"{n}.5")) for n in range(2)})
    report = run("old", "new", "--compile", "*.frag", GLSLANG, "--stat", cwd=tmp_path).stdout
    assert f"spvdiff diff -s old new --compile '*.frag' '{GLSLANG}' --group " in report


def test_a_file_that_is_only_included_is_no_shader(tmp_path):
    main = '#version 450\n#include "head.comp"\nvoid main() { data = N; }\n'
    head = "layout(binding = 0) buffer B { int data; };\nconst int N = %d;\n"
    pairs = {"a.comp": (main, main), "head.comp": (head % 1, head % 2), "lone.glsl": (BRDF, SLIP)}
    report = triage(tmp_path, pairs, sources=True)
    assert verdicts(report) == {"a.comp": "code"}
    assert [file.path for file in report.skipped] == ["lone.glsl"]


def test_a_shader_stays_one_if_a_comment_includes_it(tmp_path):
    other = fragment("x", '// #include "a.frag"')
    shader = '#version 450\n#define N %d\n#include "main.glsl"\n'
    main = fragment("N").partition("\n")[2]
    pairs = {"a.frag": (shader % 1, shader % 2), "b.frag": (other,) * 2, "main.glsl": (main,) * 2}
    assert verdicts(triage(tmp_path, pairs, sources=True))["a.frag"] == "code"


def test_errors(tmp_path):
    pairs = {
        "breaks.frag": (fragment(), BROKEN),
        "emptied.frag": (fragment(), ""),
        "fixed.frag": (BROKEN, fragment()),
        "good.frag": (fragment(), fragment("-x")),
        "never.frag": (BROKEN, BROKEN),
        "never-edited.frag": (BROKEN, "\n" + BROKEN),
    }
    folders(tmp_path, pairs)
    report = run_json("diff", "old", "new", "--sources", cwd=tmp_path)
    assert [*verdicts(report).values()] == ["error", "error", "added", "code", "error", "identical"]
    breaks, emptied, never = (file["error"] for file in report["files"] if file["error"])
    assert breaks == "new/breaks.frag: breaks.frag:6: 'y' : undeclared identifier"
    assert "no longer a shader" in emptied and "never-edited.frag:7" in never
    assert report["warnings"] == [
        "old/fixed.frag: fixed.frag:6: 'y' : undeclared identifier; "
        "so the old version was not compared"
    ]


@posix_only
def test_a_compiler_that_hangs_is_stopped_with_its_children(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    command = script(tmp_path, f"subprocess.run(['sleep', '600'], stdout=open({str(pipe)!r}, 'w'))")
    pairs = {"a.frag": (None, fragment())}
    (file,) = triage(tmp_path, pairs, compile=[("*", command)], compile_timeout=0.5).files
    assert "was stopped after 0.5 s" in file.error
    os.set_blocking(reader, True)
    assert os.read(reader, 1) == b""  # so nothing has it open any more


def test_an_unchanged_stage_has_its_say(tmp_path):
    def vertex(outputs):
        return f"#version 450\n{outputs}\nvoid main() {{ gl_Position = vec4(0); }}\n"

    output = "layout(location = %d) out float v;"
    for location, code in ((0, 1), (1, 0)):  # the fragment shader reads only the first
        both = output % 0 + (output % 1).replace("v;", "w;")
        kept = (output % 1).replace("v;", "w;") if location == 0 else output % 0
        pairs = {"a.vert": (vertex(both), vertex(kept)), "a.frag": (fragment(),) * 2}
        trees = folders(tmp_path / str(location), pairs)
        assert run(*trees, "--sources", "--fail-on=breaking").returncode == code


def test_a_gate_passes_when_no_shader_changed(repository):
    assert repository.spvdiff("HEAD", "HEAD", "--sources", "--fail-on=differs").returncode == 0
