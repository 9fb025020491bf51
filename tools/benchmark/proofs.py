"""Measuring whole proofs: how long a pair takes, in how much memory, and how fast it is run."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmark.measuring import Case, whole_proof

TAPS = "taps-32"
_TAPS_SOURCE = """#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out float occlusion;
layout(binding = 0) uniform sampler2D depths;
layout(binding = 1) uniform Params { vec4 taps[32]; float radius, bias; } params;
void main() {
    float centre = texture(depths, uv).x;
    precise float sum = 0.0;
    for (%s) {
        float depth = texture(depths, uv + params.taps[i].xy * params.radius).x;
        sum += clamp(depth - centre - params.bias, 0.0, 1.0) * params.taps[i].z;
    }
    occlusion = 1.0 - sum / 32.0;
}
"""
# Another order of a precise sum has no proof and no witness, so the search spends its budget.
_LOOPS = "int i = 0; i < 32; i++", "int i = 31; i >= 0; i--"


def write_taps(folder: Path) -> tuple[Path, Path]:
    """The sources of a fragment shader that sums 32 taps, and of one that goes backwards."""
    old, new = folder / "old.frag", folder / "new.frag"
    for path, loop in zip((old, new), _LOOPS, strict=True):
        path.write_text(_TAPS_SOURCE % loop)
    return old, new


def refactors(folder: Path) -> Iterator[tuple[Path, Path]]:
    """Each `base.*` below a folder, with each other source of its stage beside it."""
    for base in sorted(folder.rglob("base.*")):
        sources = sorted(base.parent.glob(f"*{base.suffix}"))
        yield from ((base, source) for source in sources if source != base)


def measure(old: Path, new: Path, scratch: Path, repeats: int) -> Case:
    """Measures `--prove` on two modules. Sources are compiled first, which does not count."""
    modules = _module(old, scratch / "old.spv"), _module(new, scratch / "new.spv")
    case, output = whole_proof(*modules, repeats)
    if case["finished"]:
        proof = json.loads(output)["proof"]
        case |= {"outcome": proof["outcome"], "runs": proof["runs"]}
        case["runs_a_second"] = proof["runs"] / case["seconds"]
    return case


def _module(path: Path, target: Path) -> Path:
    if path.suffix in (".spv", ".spvasm"):
        return path
    command: list[str | Path] = [
        "glslang",
        "-V",
        "--quiet",
        "--target-env",
        "vulkan1.2",
        path,
        "-o",
        target,
    ]
    subprocess.run(command, check=True)
    return target
