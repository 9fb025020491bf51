"""A small project of shader sources, in which two of three shaders share an include."""

import os
import shlex
import shutil
import sys

BRDF = """// Light that a surface scatters.
float diffuse(float cosine) {
    return max(cosine, 0.0) * 0.5;
}
"""
SLIP = BRDF.replace("max", "min")
GLSLANG = "glslang -V {input} -o {output}"


def fragment(value="x", head=""):
    """`head` starts in line 2."""
    return f"""#version 450
{head}
layout(location = 0) in float x;
layout(location = 0) out float color;
void main() {{
    color = {value};
}}
"""


PROJECT = {
    "lib/brdf.glsl": BRDF,
    "shaders/pbr.frag": fragment("diffuse(x)", '#include "../lib/brdf.glsl"'),
    "shaders/toon.frag": fragment("floor(diffuse(x) * 4.0)", "#include <brdf.glsl>"),
    "shaders/sky.frag": fragment(),
}


def changed(files, changes):
    """Each file's old and new text, for `folders`."""
    return {path: (files.get(path), (files | changes)[path]) for path in files | changes}


def only(folder, *programs):
    """Variables with which the PATH has just these programs."""
    (folder / "bin").mkdir()
    for program in programs:
        os.symlink(shutil.which(program), folder / "bin" / program)
    return {"PATH": str(folder / "bin")}


def script(folder, code):
    """A command that runs Python with the input and the output as its arguments."""
    (folder / "compiler.py").write_text("import subprocess, sys\n" + code)
    return shlex.join([sys.executable, str(folder / "compiler.py"), "{input}", "{output}"])
