"""Choosing a compiler and its flags for a shader that has no `--compile` rule."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.base.programs import find_program
from spvdiff.base.sources import LANGUAGE, STAGE
from spvdiff.compile.commands import INPUT, OUTPUT

GIVE_A_COMMAND = "give --compile GLOB COMMAND"

# By each stage's usual suffix: its other names, of which the first is DXC's.
_STAGES = {
    "vert": ("vs", "vsh", "glslv", "vertex"),
    "tesc": ("hs", "tesscontrol"),
    "tese": ("ds", "tesseval"),
    "geom": ("gs", "gsh", "geometry"),
    "frag": ("ps", "fs", "fsh", "psh", "glslf", "fragment", "pixel"),
    "comp": ("cs", "csh", "compute"),
    "task": ("as",),
    "mesh": ("ms",),
}
_SUFFIXES = {name: suffix for suffix, names in _STAGES.items() for name in names}
_STAGE_IN_NAME = re.compile(
    rf"(?i)(?:\.({STAGE}|[vgfpc]sh|glsl[vf])"
    rf"|(?:^|[/._-])({STAGE}|hs|ds|vertex|fragment|pixel|compute)\.(?:{LANGUAGE}))\Z"
)
_STAGE_PRAGMA = re.compile(r"(?m)^[ \t]*#[ \t]*pragma[ \t]+shader_stage[ \t]*\([ \t]*(\w+)")
_VERSION = re.compile(r"(?m)^[ \t]*#[ \t]*version[ \t]+[0-9]")
_MAIN = re.compile(r"\bmain\s*\(")
_MARKED_ENTRY = re.compile(r"\[\s*(?:shader|numthreads)\s*\(")
_COMPUTE_ENTRY = re.compile(r"\[\s*numthreads\s*\([^\]]*\]\s*void\s+(\w+)")
_HLSL = re.compile(
    r"(?i):\s*SV_[a-z]|:\s*register\s*\(|\[\[vk::|\[(?:numthreads|shader)\("
    r"|\bcbuffer\b|\bfloat4\b"
)
_COMMENT = re.compile(r'(?s)("[^"\n]*")|//[^\n]*|/\*.*?(?:\*/|\Z)')
_VULKAN_FOR_SPIRV = {"1.0": "1.0", "1.1": "1.1", "1.2": "1.1", "1.3": "1.1", "1.4": "1.1"}
_VULKAN_FOR_SPIRV |= {"1.5": "1.2", "1.6": "1.3"}
_SPIRV_FOR_VULKAN = {"1.0": "1.0", "1.1": "1.3", "1.2": "1.5", "1.3": "1.6", "1.4": "1.6"}
_DEFAULT_SPIRV = "1.5"  # the first of Vulkan's versions that has every stage
_LINE_FLAGS = {
    "glslang": "-g",
    "glslangvalidator": "-g",
    "glslc": "-g",
    "dxc": "-fspv-debug=line",
    "slangc": "-g1",
}


class Shader(NamedTuple):
    """What a compiler must be told of a source."""

    language: str  # GLSL, HLSL or Slang
    stage: str | None = None  # None if its entry points are marked with their stages
    entry_point: str = "main"


def without_comments(text: str) -> str:
    return _COMMENT.sub(lambda match: match[1] or " ", text)


def has_entry_point(path: str, texts: Sequence[str]) -> bool:
    """Whether a file could be compiled by itself. `texts` are it and its includes."""
    code, all_code = without_comments(texts[0]), without_comments("\n".join(texts))
    if _language(path, code) == "GLSL":
        return bool(_VERSION.search(code) and _MAIN.search(all_code))
    return bool(_MAIN.search(all_code) or _MARKED_ENTRY.search(all_code))


def recognise(path: str, texts: Sequence[str]) -> Shader | None:
    """Tells how to compile a file, if its name or text says. `texts` are it and its includes."""
    code = without_comments(texts[0])
    language = _language(path, code)
    named = _STAGE_PRAGMA.search(code) or _STAGE_IN_NAME.search(path)
    name = "".join(named.groups("")).lower() if named else ""
    stage = _SUFFIXES.get(name, name) or None
    if language == "GLSL":
        stage = stage or ("comp" if "local_size_x" in code and _MAIN.search(code) else None)
        return Shader(language, stage) if stage else None
    all_code = without_comments("\n".join(texts))
    if language == "Slang":
        return Shader(language) if _MARKED_ENTRY.search(all_code) else None
    return _hlsl_shader(stage, code, all_code) if language == "HLSL" else None


def default_command(path: str, shader: Shader, folders: Sequence[str], spirv: str) -> list[str]:
    """The command of the first compiler at hand. Raises `InputError` if there is none."""
    language, stage, entry_point = shader
    vulkan, search = f"vulkan{_VULKAN_FOR_SPIRV[spirv]}", [f"-I{folder}" for folder in folders]
    if language == "Slang":
        if not (program := find_program("slangc")):
            raise _missing(path, language, "slangc")
        target = ["-target", "spirv", "-profile", f"spirv_{spirv.replace('.', '_')}", "-O0"]
        return [program, *target, *search, INPUT, "-o", OUTPUT]
    if language == "HLSL" and (program := find_program("dxc")):
        profile = _STAGES[stage][0] if stage in _STAGES else "lib"
        entry = [] if profile == "lib" else ["-E", entry_point]
        environment = "vulkan1.1spirv1.4" if spirv == "1.4" else vulkan
        target = ["-spirv", f"-fspv-target-env={environment}", "-T", f"{profile}_6_6"]
        return [program, *target, *entry, *search, INPUT, "-Fo", OUTPUT]
    if not stage:
        raise _missing(path, language, "dxc")
    if program := find_program("glslang") or find_program("glslangValidator"):
        target = ["--target-env", vulkan, "--target-env", f"spirv{spirv}", "-S", stage]
        # As glslc does, it takes `#include` without being asked to.
        includes = ["-P#extension GL_GOOGLE_include_directive : enable"]
        flags = ["-D", "-e", entry_point] if language == "HLSL" else includes
        return [program, "--quiet", "-V", *target, *flags, *search, INPUT, "-o", OUTPUT]
    if program := find_program("glslc"):
        target = [f"--target-env={vulkan}", f"--target-spv=spv{spirv}", f"-fshader-stage={stage}"]
        flags = ["-x", language.lower(), f"-fentry-point={entry_point}"]
        return [program, *target, *flags, *search, INPUT, "-o", OUTPUT]
    raise _missing(path, language, "dxc or glslang" if language == "HLSL" else "glslang or glslc")


def spirv_version(target: str | None) -> str:
    """The version to compile for, from an environment such as `vulkan1.1` or `spv1.4`."""
    spirv, vulkan = (re.search(rf"{name}(1\.[0-9])", target or "") for name in ("spv", "vulkan"))
    if spirv and spirv[1] in _VULKAN_FOR_SPIRV:
        return spirv[1]
    return _SPIRV_FOR_VULKAN.get(vulkan[1] if vulkan else "", _DEFAULT_SPIRV)


def with_lines(command: list[str]) -> list[str]:
    """Asks a known compiler for line records, unless the command speaks of debug information."""
    flag = _LINE_FLAGS.get(os.path.basename(command[0]).lower().removesuffix(".exe"))
    if not flag or any(word.startswith(("-g", "-Zi", "-fspv-debug")) for word in command):
        return command
    return [command[0], flag, *command[1:]]


def _language(path: str, code: str) -> str | None:
    ending = path.lower().rpartition(".")[2]
    if ending == "slang" and not _VERSION.search(code):  # RetroArch has GLSL under that name
        return "Slang"
    if ending in ("wgsl", "wesl", "cl"):
        return None
    is_hlsl = ending in ("hlsl", "hlsli", "fx", "usf") or (ending != "glsl" and _HLSL.search(code))
    return "HLSL" if is_hlsl and not _VERSION.search(code) else "GLSL"


def _hlsl_shader(stage: str | None, code: str, all_code: str) -> Shader | None:
    """The entry point must be there: without it, glslang compiles an empty one, and only warns."""
    if re.search(r"\[\s*shader\s*\(", code) and not (stage and _MAIN.search(code)):
        return Shader("HLSL")
    kernels = set(_COMPUTE_ENTRY.findall(code))
    if len(kernels) == 1 and not re.search(r"(?i)\bSV_(?:Target|Position)", code):
        return Shader("HLSL", stage or "comp", kernels.pop())
    if not stage and _MAIN.search(code):
        if re.search(r"(?i)\bSV_Target", code):
            stage = "frag"
        elif re.search(r"(?i)\bSV_Position", code):
            stage = "vert"
    return Shader("HLSL", stage) if stage and _MAIN.search(all_code) else None


def _missing(path: str, language: str, programs: str) -> InputError:
    advice = f"install {programs} (part of the Vulkan SDK), or {GIVE_A_COMMAND}"
    return InputError(path, f"no compiler for this {language} is on the PATH: {advice}")
