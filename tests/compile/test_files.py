"""Sources that a command or a call names one by one, with the real compilers."""

import subprocess

import pytest

import spvdiff
from spvdiff.compile.compilers import Shader, default_command, recognise
from tests.cli.terminal import posix_only
from tests.compile.project import BRDF, GLSLANG, PROJECT, SLIP, changed, fragment, only
from tests.support import SHADERS, needs, run
from tests.triage.support import folders, run_json, write

pytestmark = needs("glslang")
PBR = "old/shaders/pbr.frag", "new/shaders/pbr.frag"
HLSL = "float4 main(float4 c : COLOR) : SV_Target {\n    return c * %s;\n}\n"


def pair(folder, ending, old, new):
    write(folder, {f"old.{ending}": old, f"new.{ending}": new})
    return folder / f"old.{ending}", folder / f"new.{ending}"


@posix_only
@pytest.mark.parametrize("compiler", ["glslang", pytest.param("glslc", marks=needs("glslc"))])
def test_either_compiler_gives_the_file_and_line(tmp_path, compiler):
    folders(tmp_path, changed(PROJECT, {"lib/brdf.glsl": SLIP}))
    path = only(tmp_path, compiler)
    done = run(*PBR, "-s", cwd=tmp_path, env=path)
    assert done.returncode == 1 and "@@ diffuse | new/lib/brdf.glsl:3\n" in done.stdout
    assert "+    return min(cosine, 0.0) * 0.5;" in done.stdout
    done = run(*pair(tmp_path, "hlsl", HLSL % 2, HLSL % 3), "-s", cwd=tmp_path, env=path)
    assert done.returncode == 1 and "new.hlsl:2" in done.stdout
    write(tmp_path, {"new/lib/brdf.glsl": BRDF.replace("max(cosine", "max(cosin")})
    error = "spvdiff: new/shaders/pbr.frag: new/lib/brdf.glsl:3: 'cosin' : undeclared identifier\n"
    assert run(*PBR, cwd=tmp_path, env=path).stderr == error


@needs("slangc")
def test_slang_with_an_import(tmp_path):
    shader = """import util.scale;
    RWStructuredBuffer<float> data;
    [shader("compute")] [numthreads(1, 1, 1)] void run() { data[0] = scaled(data[1]); }"""
    module = "public float scaled(float x) {\n    return x * %s;\n}\n"
    folders(tmp_path, {"a.slang": (shader, shader), "util/scale.slang": (module % 2, module % 3)})
    assert "| util/scale.slang:2\n" in run("old", "new", "--sources", cwd=tmp_path).stdout
    write(tmp_path, {"new/util/scale.slang": module % "y"})
    said = run("old/a.slang", "new/a.slang", cwd=tmp_path).stderr
    assert said.startswith("spvdiff: new/a.slang: new/util/scale.slang:2: undefined identifier")


def test_json_has_the_line_of_each_statement(tmp_path):
    files = pair(tmp_path, "frag", fragment(), fragment("-x", "\n"))
    (hunk,) = run_json("diff", *files, "-s", cwd=tmp_path)["statements"]
    assert [line["source"] for line in hunk["lines"] if line["mark"] != " "] == [
        {"file": "old.frag", "line": 6, "text": "color = x;"},
        {"file": "new.frag", "line": 7, "text": "color = -x;"},
    ]


def test_comments_and_layout_are_no_change_but_a_name_is(tmp_path):
    spaced = fragment("\n(x) /* as it is */", "// more\n\n").replace("\n", "\r\n")
    assert spvdiff.diff(*pair(tmp_path, "frag", fragment(), spaced)).verdict == "identical"
    local = fragment("y").replace("main() {", "main() { float y = x;")
    renamed = local.replace("y = x", "z = x").replace("= y", "= z")
    assert spvdiff.diff(*pair(tmp_path, "frag", local, renamed)).verdict == "debug"


@pytest.mark.parametrize("flags", [[], ["-g"], ["-gVS"], ["--target-env", "vulkan1.3"]])
def test_whether_a_binary_is_stale(tmp_path, flags):
    old, new = pair(tmp_path, "frag", fragment(), fragment("-x"))
    subprocess.run(["glslang", "-V", *flags, old, "-o", tmp_path / "a.spv"], check=True)
    assert run(tmp_path / "a.spv", old).returncode == 0
    assert spvdiff.diff(tmp_path / "a.spv", new).verdict == "code"


def test_show_and_steps(tmp_path):
    write(tmp_path, {"1.frag": fragment(), "2.frag": fragment("-x"), "3.frag": fragment("(-x)")})
    assert "    color = -x;\n" in run("show", "-s", tmp_path / "2.frag").stdout
    steps = run_json("steps", tmp_path)["steps"]
    assert [step["verdict"] for step in steps] == ["code", "identical"]


def test_a_rule_gives_defines_and_folders(tmp_path):
    head = '#extension GL_GOOGLE_include_directive : enable\n#include "brdf.glsl"'
    write(tmp_path, {"far away/brdf.glsl": BRDF})
    files = pair(tmp_path, "frag", fragment("N", head), fragment("diffuse(N)", head))
    for folder in ("far away", tmp_path / "far away"):
        rule = "--compile", "*.frag", f"{GLSLANG} -DN=2.0 '-I{folder}'"
        assert "| far away/brdf.glsl:2" in run(*files, "-s", *rule, cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ([("*.frag", "glslang -V {input}")], "the command needs {input} and {output}"),
        ([("*.frag", GLSLANG + " 'a")], "no closing quotation"),
        ([("*.frag", GLSLANG + " && true")], "no shell runs the command"),
        ([("*.vert", GLSLANG)], r"--compile \*.vert: it matches no source"),
        ([("*.frag", "nothing {input} {output}")], "nothing: not found on the PATH"),
        ([("*.frag", GLSLANG), ("*", GLSLANG + " -DA")], "only folders have variants"),
    ],
)
def test_a_bad_rule(tmp_path, rules, cause):
    with pytest.raises(spvdiff.InputError, match=cause):
        spvdiff.diff(*pair(tmp_path, "frag", fragment(), fragment()), compile=rules)


@posix_only
def test_with_no_compiler_the_error_says_what_to_install(tmp_path):
    done = run(*pair(tmp_path, "frag", fragment(), fragment()), env=only(tmp_path))
    assert done.returncode == 2 and "install glslang or glslc" in done.stderr


def test_spirv_under_the_name_of_a_source_is_not_compiled(tmp_path):
    sides = ((SHADERS / name).read_bytes() for name in ("lit.spv", "lit-edited.spvasm"))
    assert spvdiff.diff(*pair(tmp_path, "frag", *sides)).verdict >= spvdiff.Verdict.CODE


@pytest.mark.parametrize(
    ("path", "text", "shader"),
    [
        ("a.RGEN", "#version 460", ("GLSL", "rgen", "main")),
        ("a_vs.glsl", "", ("GLSL", "vert", "main")),
        ("a.glsl", "#pragma shader_stage(fragment)", ("GLSL", "frag", "main")),
        ("a.glsl", "// #pragma shader_stage(fragment)\nvoid main() {}", None),
        ("a.frag", HLSL, ("HLSL", "frag", "main")),
        ("a.hlsl", "[numthreads(8, 1, 1)]\nvoid Blur() {}", ("HLSL", "comp", "Blur")),
        ("a.hlsl", '[shader("miss")] void Miss() {}', ("HLSL", None, "main")),
        ("a.ps.hlsl", HLSL.replace("main", "PSMain"), None),
        ("a.slang", "float f();", None),
        ("a.wgsl", "@compute fn main() {}", None),
    ],
)
def test_what_a_name_and_a_text_say(path, text, shader):
    assert recognise(path, [text]) == shader


def test_dxc_is_preferred_for_hlsl(monkeypatch):
    monkeypatch.setattr("spvdiff.compile.compilers.find_program", str)
    command = " ".join(default_command("", Shader("HLSL", "frag"), ["./inc"], "1.5"))
    flags = "-fspv-target-env=vulkan1.2 -T ps_6_6 -E main -I./inc"
    assert command == f"dxc -spirv {flags} {{input}} -Fo {{output}}"


def test_a_page_quotes_the_source_of_a_changed_statement(tmp_path):
    files = pair(tmp_path, "frag", fragment(), fragment("-x"))
    page = run(*files, "--format=html", cwd=tmp_path).stdout
    statements = page.partition('class="view statements"')[2].partition("view instructions")[0]
    assert "<span>new.frag:6</span> color = -x;" in statements
