"""Pairs that are proved, and pairs much like them that must not be."""

import pytest

from tests.prove.proofs import QUICK, proof, proof_of, shader
from tests.support import needs

pytestmark = needs("glslang", "spirv-opt")

SUM = "int s = 0; for (int i = 0; i < a.n; i++) s += a.v[i & 7]; b.n = s;"
SHARED = "layout(local_size_x = 4) in; shared int s[4]; ||| uint i = gl_LocalInvocationIndex;"
SPECIAL = "layout(constant_id = 0) const int N = {}; |||"
REFERENCE = """layout(buffer_reference) buffer R { int n; };
layout(push_constant) uniform P { R r, q; }; |||"""
TWIN = "layout(binding = 2) buffer C { int n; uint u; float x; int v[8]; int rest[]; } c; |||"
MATRIX = "coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>"
IMAGES = (
    "".join(f"layout(binding = {n}, r32f) uniform image2D {x};" for n, x in ("2i", "3j")) + "|||"
)
TABLE = """layout(local_size_x = 4) in; shared int s[4][{}]; ||| uint i = gl_LocalInvocationIndex;
s[i][a.u & 3u] = a.n; barrier(); b.v[i] = s[3u - i][a.u & 3u];"""
RELEASE = "atomicStore(a.n, 1, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);"
LOAD = "atomicLoad(a.n, gl_ScopeDevice, 0, 0)"
TEXTURES = "layout(binding = 3) uniform sampler2D ts[]; |||"


def cases(**pairs):
    return pytest.mark.parametrize(("old", "new"), pairs.values(), ids=pairs)


@cases(
    integer_algebra=("b.n = a.n * 4 - a.v[0] - 1;", "b.n = (a.n << 2) + ~a.v[0];"),
    bits_for_a_solver=("b.u = (a.u & b.u) + (a.u | b.u);", "b.u = a.u + b.u;"),
    float_operands_traded=("b.x = a.x * a.y + a.z;", "b.x = a.z + a.y * a.x;"),
    float_doubled=("b.x = a.x * 2.0;", "b.x = -(-(a.x + a.x));"),
    arms_traded=("if (a.n < 3) b.n = 1; else b.n = 2;", "b.n = a.n >= 3 ? 2 : 1;"),
    switch_as_ifs=(
        "switch (a.n) { case 1: b.n = 5; case 2: b.u = 1u; break; default: b.n = 0; }",
        "if (a.n == 1) b.n = 5; if (a.n == 2 || a.n == 1) b.u = 1u; else b.n = 0;",
    ),
    early_return=("if (a.n > 0) return; b.n = 1;", "if (a.n <= 0) b.n = 1;"),
    stores_that_cannot_overlap=("b.n = 1; b.u = 2u; a.n = 3;", "a.n = 3; b.u = 2u; b.n = 1;"),
    stores_at_two_indexes=(
        "int i = a.n & 3; b.v[i] = 1; b.v[i + 4] = 2;",
        "int i = a.n & 3; b.v[i + 4] = 2; b.v[i] = 1;",
    ),
    a_store_read_back=("b.v[a.n] = 7; b.n = b.v[a.n];", "b.v[a.n] = 7; b.n = 7;"),
    an_index_clamped=("b.n = a.v[a.u];", "b.n = a.v[min(a.u, 7u)];"),
    a_variable_initialized=(
        "int x; if (a.n > 0) x = 1; b.n = x;",
        "int x = 0; if (a.n > 0) x = 1; b.n = x;",
    ),
    a_local_array=(
        "int t[2] = int[2](a.n, 4); b.n = t[a.u & 1u];",
        "b.n = (a.u & 1u) == 0u ? a.n : 4;",
    ),
    a_function_inlined=(
        "int f(inout int x) { x += 2; return x; } ||| int y = a.n; b.n = f(y) * 2; b.v[0] = y;",
        "b.n = a.n * 2 + 4; b.v[0] = a.n + 2;",
    ),
    a_loop_respelled=(
        SUM,
        "int s = 0, i = 0; while (true) { if (i >= a.n) break; s = a.v[7 & i] + s; ++i; } b.n = s;",
    ),
    a_second_counter=(SUM, SUM.replace("0;", "0, j = 0;", 1).replace("[i &", "[j++ &")),
    a_loop_unrolled=(SUM.replace("a.n", "3"), "b.n = a.v[2] + a.v[1] + a.v[0];"),
    a_dead_loop_that_ends=(SUM + "b.n = 1;", "b.n = 1;"),
    a_barrier_kept=(
        f"{SHARED} s[i] = a.n * 2; barrier(); b.v[i] = s[3u - i];",
        f"{SHARED} s[i] = a.n << 1; barrier(); b.v[i] = s[-i + 3u];",
    ),
    shared_memory_never_read=(
        f"{SHARED} s[i] = 1; barrier(); b.n = 2;",
        f"{SHARED} barrier(); b.n = 2;",
    ),
    atomics_in_a_loop=(
        "for (int i = 0; i < a.n; i++) b.u += uint(atomicAdd(b.n, i * 2));",
        "for (int i = 0; a.n > i; i++) b.u += uint(atomicAdd(b.n, i + i));",
    ),
    independent_atomics=(
        "atomicAdd(b.n, 1); b.u = 1u; atomicAdd(a.n, 1);",
        "atomicAdd(a.n, 1); atomicAdd(b.n, 1); b.u = 1u;",
    ),
    independent_image_stores=(
        f"{IMAGES} imageStore(i, ivec2(a.n), vec4(1)); imageStore(j, ivec2(a.u), vec4(2));",
        f"{IMAGES} imageStore(j, ivec2(a.u), vec4(2)); imageStore(i, ivec2(a.n), vec4(1));",
    ),
    a_clamp_by_its_definition=("b.x = min(max(a.x, 0.0), 1.0);", "b.x = clamp(a.x, 0.0, 1.0);"),
    a_factored_index=("b.n = b.rest[a.n * b.n + a.n * 4];", "b.n = b.rest[(b.n + 4) * a.n];"),
    a_sign_that_is_clear=("b.x = float(a.n & 7);", "b.x = float(uint(a.n) & 7u);"),
    made_precise=(
        "float r = a.x * a.y + a.z; b.x = r;",
        "precise float r = a.x * a.y + a.z; b.x = r;",
    ),
    made_coherent=(
        "layout(binding = 2) buffer C { int n; } c; ||| b.n = c.n;",
        "layout(binding = 2) coherent buffer C { int n; } c; ||| b.n = c.n;",
    ),
    an_array_sized_by_specialization=(
        SPECIAL.format(4) + "int t[N]; t[a.n] = a.v[0] * 2; b.n = t[a.n];",
        SPECIAL.format(4) + "int t[N]; t[a.n] = a.v[0] << 1; b.n = t[a.n];",
    ),
    a_table_padded=(TABLE.format(4), TABLE.format(5)),
    a_subgroup_sum=(
        "if (a.n > 0) b.n = subgroupAdd(a.n > 0 ? a.v[0] : 5);",
        "if (0 < a.n) b.n = subgroupAdd(a.v[0]);",
    ),
    a_specialization_constant=(
        SPECIAL.format(2) + "b.n = N + N;",
        SPECIAL.format(2) + "b.n = N * 2;",
    ),
    the_length_of_an_array=("b.n = b.rest.length() * 2;", "b.n = b.rest.length() << 1;"),
    a_buffer_reference=(f"{REFERENCE} r.n = a.n * 2;", f"{REFERENCE} r.n = a.n + a.n;"),
    a_cooperative_matrix=(
        f"{MATRIX} m = {MATRIX}(a.x); coopMatStore(m + m, b.rest, 0, a.u * 2u, 0);",
        f"{MATRIX} m = {MATRIX}(a.x); coopMatStore(m + m, b.rest, 0, a.u << 1, 0);",
    ),
)
def test_compute_shaders_are_the_same(old, new):
    assert proof_of(old, new).outcome == "same"


@cases(
    a_late_turn=(SUM, SUM.replace("s += a.v[i & 7]", "s += i == 100000 ? 0 : a.v[i & 7]")),
    one_more_turn=(SUM, SUM.replace("<", "<=")),
    a_loop_that_may_not_end=("b.n = 1;", "for (int i = 0; i != a.n; i += 2) {} b.n = 1;"),
    an_endless_loop_removed=("while (a.n == 77777) {} b.n = 1;", "b.n = 1;"),
    a_long_count=(SUM.replace("a.n", "100000"), SUM.replace("a.n", "100001")),
    stores_that_may_overlap=("b.v[a.n] = 1; b.v[a.u] = 2;", "b.v[a.u] = 2; b.v[a.n] = 1;"),
    references_that_may_overlap=(
        f"{REFERENCE} r.n = 1; q.n = 2;",
        f"{REFERENCE} q.n = 2; r.n = 1;",
    ),
    a_reference_to_a_buffer=(f"{REFERENCE} r.n = 1; b.n = 2;", f"{REFERENCE} b.n = 2; r.n = 1;"),
    a_reference_made_restrict=(
        f"{REFERENCE} R s = r; s.n = 1;",
        f"{REFERENCE} restrict R s = r; s.n = 1;",
    ),
    the_length_of_another_array=(
        f"{TWIN} b.n = b.rest.length();",
        f"{TWIN} b.n = c.rest.length();",
    ),
    a_store_that_may_race=("if (a.n > 0) b.n = 1;", "int x = b.n; b.n = a.n > 0 ? 1 : x;"),
    a_division_unguarded=(
        "b.u = 0u; if (a.u != 0u) b.u = 9u / a.u;",
        "uint q = 9u / a.u; b.u = a.u != 0u ? q : 0u;",
    ),
    a_load_unguarded=(
        "int x = 0; if (a.n > 0) x = b.rest[a.u]; b.n = x;",
        "int x = b.rest[a.u]; b.n = a.n > 0 ? x : 0;",
    ),
    a_clamp_removed=("b.n = a.v[min(a.u, 7u)];", "b.n = a.v[a.u];"),
    a_mask_removed=("b.u = 1u << (a.u & 31u);", "b.u = 1u << a.u;"),
    an_initializer_removed=(
        "int x = 0; if (a.n > 0) x = 1; b.n = x;",
        "int x; if (a.n > 0) x = 1; b.n = x;",
    ),
    undefined_values_do_not_cancel=("b.n = 0;", "int x, y; b.n = x - y;"),
    undefined_tests_do_not_cancel=("b.n = 1;", "bool x, y; b.n = int(x == y);"),
    old_is_never_defined=(
        "int z = 0; b.n = 1; b.v[0] = 1 / z;",
        "int z = 0; b.n = 2; b.v[0] = 1 / z;",
    ),
    a_read_across_a_barrier=(
        f"{SHARED} s[i] = a.n; barrier(); b.v[i] = s[0];",
        f"{SHARED} s[i] = a.n; int x = s[0]; barrier(); b.v[i] = x;",
    ),
    a_barrier_removed=(
        f"{SHARED} s[i] = 1; barrier(); b.v[i] = s[0];",
        f"{SHARED} s[i] = 1; b.v[i] = s[0];",
    ),
    atomics_that_may_meet_traded=(
        "atomicAdd(b.v[a.u], 1); atomicMax(b.v[a.n], 1);",
        "atomicMax(b.v[a.n], 1); atomicAdd(b.v[a.u], 1);",
    ),
    a_store_past_a_release=(f"b.u = 1u; {RELEASE}", f"{RELEASE} b.u = 1u;"),
    an_atomic_load_repeated=(f"int x = {LOAD}; b.n = x - x;", f"b.n = {LOAD} - {LOAD};"),
    a_table_padded_under_a_matrix=tuple(
        f"""shared float t[16][{pitch}]; ||| t[a.n][a.u & 15u] = 1.0; barrier(); {MATRIX} m;
        coopMatLoad(m, t[0], 0, 16, 0); coopMatStore(m, b.rest, 0, 16, 0);"""
        for pitch in (16, 17)
    ),
    a_table_narrowed=(TABLE.format(4), TABLE.format(3)),
    a_matrix_at_a_lower_precision=tuple(
        f"""{precision} {MATRIX} m; coopMatLoad(m, b.rest, 0, 16, 0);
        coopMatStore(m, b.rest, 256, 16, 0);"""
        for precision in ("highp", "mediump")
    ),
    a_narrower_clamp=("b.x = min(max(a.x, a.y), a.z);", "b.x = clamp(a.x, a.y, a.z);"),
    a_sign_that_matters=("b.x = float(a.n);", "b.x = float(uint(a.n));"),
    a_function_of_constants_edited=("float g = 1.1; b.x = pow(g / 3.0, g);", "b.x = 0.33167;"),
    a_subgroup_sum_moved=(
        "int x = subgroupAdd(a.n); if (a.u > 0u) b.n = x;",
        "if (a.u > 0u) b.n = subgroupAdd(a.n);",
    ),
    other_lanes_add_another_value=(
        "int x = subgroupAdd(a.n); if (a.u > 0u) b.n = x;",
        "int x = subgroupAdd(a.u > 0u ? a.n : 0); if (a.u > 0u) b.n = x;",
    ),
    a_subgroup_sum_out_of_its_turn=(
        "for (int i = 0;; i++) if (i == a.n) { b.n = subgroupAdd(1); break; }",
        "for (int i = 0;; i++) if (i == a.n) break; b.n = subgroupAdd(1);",
    ),
    a_constant_for_its_default=(SPECIAL.format(2) + "b.n = N;", SPECIAL.format(2) + "b.n = 2;"),
    another_default=(SPECIAL.format(2) + "b.n = N;", SPECIAL.format(3) + "b.n = N;"),
    an_array_of_the_default_size=(
        SPECIAL.format(1) + "int t[N]; t[0] = 1; t[a.n] = 2; b.n = t[0];",
        SPECIAL.format(1) + "b.n = 2;",
    ),
    another_workgroup_size=(
        "layout(local_size_x = 2) in; ||| b.n = 1;",
        "layout(local_size_x = 3) in; ||| b.n = 1;",
    ),
    a_volatile_read_shared=(
        "layout(binding = 2) volatile buffer C { int n; } c; ||| b.n = c.n + c.n;",
        "layout(binding = 2) volatile buffer C { int n; } c; ||| b.n = c.n * 2;",
    ),
    no_longer_coherent=(
        "layout(binding = 2) coherent buffer C { int n; } c; ||| b.n = c.n;",
        "layout(binding = 2) buffer C { int n; } c; ||| b.n = c.n;",
    ),
    another_image_format=(
        "layout(binding = 2, rgba8) uniform image2D i; ||| imageStore(i, ivec2(0), vec4(a.x));",
        "layout(binding = 2, rgba16) uniform image2D i; ||| imageStore(i, ivec2(0), vec4(a.x));",
    ),
    a_lower_precision=("b.x = a.x * a.y;", "mediump float x = a.x; b.x = x * a.y;"),
    a_private_initializer=(
        "int g = 1; int f() { return g; } ||| b.n = f();",
        "int g = 2; int f() { return g; } ||| b.n = f();",
    ),
    matrices_subtracted_the_other_way=(
        f"{MATRIX} m = {MATRIX}(a.x), n = {MATRIX}(a.y); coopMatStore(m - n, b.rest, 0, 16, 0);",
        f"{MATRIX} m = {MATRIX}(a.x), n = {MATRIX}(a.y); coopMatStore(n - m, b.rest, 0, 16, 0);",
    ),
    precise_regrouped=(
        "precise float r = (a.x + a.y) + a.z; b.x = r;",
        "precise float r = a.x + (a.y + a.z); b.x = r;",
    ),
    precise_dropped=(
        "precise float r = a.x * a.y + a.z; b.x = r;",
        "float r = a.x * a.y + a.z; b.x = r;",
    ),
    the_next_float=("b.x = a.x * 1.1;", "b.x = a.x * 1.1000001;"),
    a_folded_constant_edited=("b.x = a.x * 0.1 * 3.0;", "b.x = a.x * 0.3000001;"),
    an_edit_that_rounding_would_hide=("b.x = a.x + 1e-9 + 1.0;", "b.x = a.x + 2e-9 + 1.0;"),
    a_divisor_that_may_be_zero=("b.x = a.x;", "b.x = a.x * a.y / a.y;"),
)
def test_compute_shaders_are_not_proved(old, new):
    assert proof_of(old, new, **QUICK).outcome in ("differs", "undecided")


@cases(
    a_read_moved_into_a_branch=(
        "vec4 c = texture(t, p.xy); colour = vec4(0); if (k > 0) colour = c;",
        "colour = vec4(0); if (k > 0) colour = texture(t, p.xy);",
    ),
    a_derivative_past_a_discard=(
        "vec4 d = dFdx(p); if (p.x > 0.0) discard; colour = d;",
        "if (p.x > 0.0) discard; colour = dFdx(p);",
    ),
    a_store_past_a_demotion=("b.n = 1; if (k > 0) demote;", "if (k > 0) demote; b.n = 1;"),
    another_interpolation=(
        "layout(location = 2) in vec4 q; ||| colour = q;",
        "layout(location = 2) noperspective in vec4 q; ||| colour = q;",
    ),
    shading_for_each_sample=("colour = p;", "int unused = gl_SampleID; colour = p;"),
    early_tests=("b.n = k;", "layout(early_fragment_tests) in; ||| b.n = k;"),
    no_longer_non_uniform=(
        f"{TEXTURES} colour = texture(ts[nonuniformEXT(k)], p.xy);",
        f"{TEXTURES} colour = texture(ts[k], p.xy);",
    ),
    an_index_that_may_not_be_uniform=(
        f"{TEXTURES} colour = k > 0 ? textureLod(ts[0], p.xy, 0.0) : textureLod(ts[1], p.xy, 0.0);",
        f"{TEXTURES} colour = textureLod(ts[k > 0 ? 0 : 1], p.xy, 0.0);",
    ),
    another_texture_of_a_table=(
        "layout(binding = 3) uniform sampler2D ts[2][2]; ||| colour = texture(ts[0][1], p.xy);",
        "layout(binding = 3) uniform sampler2D ts[2][2]; ||| colour = texture(ts[1][0], p.xy);",
    ),
)
def test_fragment_shaders_are_not_proved(old, new):
    assert proof_of(old, new, stage="frag", **QUICK).outcome in ("differs", "undecided")


@cases(
    an_explicit_level_moved_into_a_branch=(
        "vec4 c = textureLod(t, p.xy, 0.0); colour = vec4(0); if (k > 0) colour = c;",
        "colour = vec4(0); if (k > 0) colour = textureLod(t, p.xy, 0.0);",
    ),
    an_output_before_a_discard=(
        "colour = p; if (k > 0) discard;",
        "if (k > 0) discard; colour = p;",
    ),
    swizzles=(
        "colour = texture(t, p.yx).wzyx;",
        "vec4 c = texture(t, vec2(p.y, p.x)); colour = vec4(c.w, c.zy, c.x);",
    ),
)
def test_fragment_shaders_are_the_same(old, new):
    assert proof_of(old, new, stage="frag").outcome == "same"


@pytest.mark.parametrize(
    ("old", "new", "rewrite"),
    [
        ("(a.x + a.y) + a.z", "a.x + (a.y + a.z)", "sums and products regrouped"),
        ("a.x * a.y + a.x * a.z", "a.x * (a.y + a.z)", "sums and products regrouped"),
        ("a.x * a.y + a.z", "fma(a.x, a.y, a.z)", "a fused multiply-add"),
        ("a.x * 0.1 * 3.0", "a.x * 0.3", "constants folded"),
        ("sin(a.x / 3.0)", "sin(a.x * 0.33333334)", "a quotient as a product"),
        (
            "min(max(a.x, a.y - abs(a.z)), a.y + abs(a.z))",
            "clamp(a.x, a.y - abs(a.z), a.y + abs(a.z))",
            "comparisons that differ only for NaN",
        ),
        ("a.x / (1.0 / (a.y * a.z))", "a.x * (a.y * a.z)", "a quotient as a product"),
        ("a.x - a.y + a.y", "a.x", "operations that cancel left out"),
        ("a.x < a.y ? 1.0 : 2.0", "a.x >= a.y ? 2.0 : 1.0", "comparisons that differ only for NaN"),
    ],
)
def test_close_names_the_rewrites_that_it_took(old, new, rewrite):
    found = proof_of(f"b.x = {old};", f"b.x = {new};")
    assert (found.outcome, found.reason.rpartition(": ")[2]) == ("close", rewrite)


def test_a_function_of_folded_constants_is_close():
    assert (
        proof_of("float g = 1.1; b.x = pow(g / 3.0, g);", "b.x = pow(1.1 / 3.0, 1.1);").outcome
        == "close"
    )


def test_an_invariant_position_is_never_close():
    old, new = (
        shader(f"invariant gl_Position; ||| gl_Position = vec4({value});", stage="vert")
        for value in ("(a.x + a.y) + a.z", "a.x + (a.y + a.z)")
    )
    assert proof(old, new, **QUICK).outcome == "undecided"


def test_the_solver_finds_the_one_input_that_differs():
    found = proof_of("b.u = 1u;", "b.u = a.u * 2654435761u + 12345u == 99u ? 2u : 1u;")
    assert found.outcome == "differs"
    assert (int(found.input[0].value) * 2654435761 + 12345) % 2**32 == 99


def test_a_proof_needs_its_budget():
    old, new = "b.u = (a.u & b.u) + (a.u | b.u);", "b.u = a.u + b.u;"
    assert proof_of(old, new, prove_budget=1e-4).outcome == "undecided"
