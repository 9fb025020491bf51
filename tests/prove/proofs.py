"""Proofs of pairs of small shaders."""

import spvdiff
from tests.support import compiled

QUICK = {"prove_budget": 0.2}  # for pairs that the search would try for long
BUFFERS = """
layout(binding = 0) buffer A { int n; uint u; float x, y, z; int v[8]; } a;
layout(binding = 1) buffer B { int n; uint u; float x; int v[8]; int rest[]; } b;
"""
FRAGMENT = """
layout(location = 0) in vec4 p;
layout(location = 1) flat in int k;
layout(location = 0) out vec4 colour;
layout(binding = 2) uniform sampler2D t;
"""
_EXTENSIONS = "".join(
    f"#extension GL_{name} : enable\n"
    for name in (
        *("KHR_shader_subgroup_arithmetic", "EXT_control_flow_attributes"),
        *("EXT_nonuniform_qualifier", "EXT_buffer_reference", "EXT_demote_to_helper_invocation"),
        *("KHR_cooperative_matrix", "KHR_memory_scope_semantics"),
        "EXT_shader_explicit_arithmetic_types",
    )
)


def shader(text, *, stage="comp", optimise=()):
    """`text` is the body of `main`, after any declarations and a `|||`."""
    head, _, body = text.rpartition("|||")
    common = BUFFERS + FRAGMENT * (stage == "frag")
    source = f"{_EXTENSIONS}{common}{head}\nvoid main() {{ {body} }}"
    return compiled(source, "--target-env", "vulkan1.2", stage=stage, optimise=optimise)


def proof(old, new, **options):
    return spvdiff.diff(old, new, prove=True, **options).proof


def proof_of(old, new, *, stage="comp", optimise=(), **options):
    """Only NEW is optimised."""
    return proof(shader(old, stage=stage), shader(new, stage=stage, optimise=optimise), **options)
