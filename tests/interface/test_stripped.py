"""Without names, how the code uses a thing says whether it moved."""

import pytest

import spvdiff
from tests.interface.building import shader, stripped, struct, variable
from tests.support import compiled, diff_text, needs

glslang = needs("glslang", "spirv-opt")
STRIP = ("--strip-debug",)
INFERRED = "; it has no name, so this goes by how the code uses it"
HEAD = "layout(location = 0) out vec4 o; layout(location = 0) in vec2 uv;\n"


def breaking(old, new, stage="frag", before=STRIP, after=STRIP):
    sides = compiled(old, stage=stage, optimise=before), compiled(new, stage=stage, optimise=after)
    said = [c.message for c in spvdiff.diff(*sides).interface if c.impact == "breaking"]
    assert all(message.endswith(INFERRED) for message in said)
    return [message.removesuffix(INFERRED) for message in said]


def block(members, code, kind="binding = 0"):
    return f"{HEAD}layout({kind}) uniform U {{ float {members}; }}; void main() {{ {code}; }}"


def textures(names, code):
    declared = (f"layout(binding = {n}) uniform sampler2D {t};" for n, t in enumerate(names))
    for name in names:
        code = code.replace(f"@{name}", f"texture({name}, uv)")
    return f"{HEAD}{''.join(declared)} void main() {{ {code}; }}"


@glslang
@pytest.mark.parametrize("flags", [STRIP, ("-O", *STRIP)])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("o = vec4(a, b, k * k, 1)", "o = vec4(a, 0, k * k, 1)"),
        ("o = vec4(a, b, k, 1)", "o = vec4(a, 0, k, 1)"),
        ("o = vec4(a + b + k)", "o = vec4(a + k)"),
        ("o = vec4(a * b * k)", "o = vec4(a * k)"),
        ("o = vec4((uv.x * a + b) * k)", "o = vec4(uv.x * a * k)"),
        ("o = vec4(a, pow(uv.x, k), 0, 1)", "o = vec4(a, pow(uv.y + 1, k), 0, 1)"),
        ("float t = a; t += b; if (k > 0) t = -t; o = vec4(t)", "o = vec4(a); if (k > 0) o = -o"),
    ],
)
def test_a_member_goes_and_the_next_moves_up(old, new, flags):
    assert breaking(block("a, b, k", old), block("a, k", new), before=flags, after=flags) == [
        "uniform buffer (set 0, binding 0): member 1 moved from offset 8 to 4"
    ]


@glslang
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("o = vec4(a, b, k * k, 1)", "o = vec4(a, b, 0, 1)"),
        ("o = vec4(a, b, k, 1)", "o = vec4(a, b, 0, 1)"),
        ("o = vec4(a + b)", "o = vec4(a - b)"),
        ("o = vec4(sin(a) + cos(b) + k)", "o = vec4(sin(a) + cos(b))"),
    ],
)
def test_the_last_member_goes(old, new):
    assert breaking(block("a, b, k", old), block("a, b", new)) == []


@glslang
def test_members_trade_places_beside_another_edit():
    old = block("near, far", "o = vec4(far / (uv.x - near))", "push_constant")
    new = block("far, near", "o = vec4(far / (uv.x - near)); o.a = 1", "push_constant")
    assert len(breaking(old, new)) == 2


@glslang
def test_a_texture_goes_and_the_next_takes_its_binding():
    old = textures("abc", "o = @a * @b.r + @c * 0.5")
    assert breaking(old, textures("ac", "o = @a + @c * 0.5")) == [
        "combined image sampler moved from binding 2 to 1 in set 0"
    ]
    assert breaking(old, textures("ab", "o = @a * @b.r")) == []


@glslang
@pytest.mark.parametrize("after", [STRIP, ("-O", *STRIP), ()])
@pytest.mark.parametrize(
    "code",
    [
        "o = @a - @b",
        "o.r = @a.r; o.g = @b.r",
        "vec4 x = @a, y = @b; o = x + y * 0.5",
        "vec4 t = @a; o = t; t = @b; o.a = t.r",
    ],
)
def test_two_textures_trade_bindings(code, after):
    assert len(breaking(textures("ab", code), textures("ba", code), after=after)) == 2
    assert breaking(textures("ab", code), textures("ab", code), after=after) == []


@glslang
@pytest.mark.parametrize("code", ["o = linear(@a) - linear(@b)", "o = look(a) - look(b)"])
def test_two_textures_that_go_through_one_helper(code):
    helpers = "vec4 linear(vec4 c) { return c * c; }"
    helpers += "vec4 look(sampler2D s) { return texture(s, uv); }"
    old, new = (textures(n, code).replace("void main", helpers + "void main") for n in ("ab", "ba"))
    assert len(breaking(old, new)) == 2


@glslang
def test_other_places_tell_apart_what_is_used_alike():
    second = "layout(location = 1) out vec4 p;"
    old, new = (second + textures(names, "o = @a; p = @b") for names in ("ab", "ba"))
    assert breaking(old, new)


@glslang
def test_an_output_is_put_in_front_of_another():
    head = "layout(location = 0) in vec3 p; layout(location = 0) out vec3 a;"
    old = head + "layout(location = 1) out vec3 b; void main() { a = p; b = normalize(p); }"
    more = "layout(location = {}) out vec3 b; layout(location = {}) out vec3 c;"
    main = "void main() { a = p; b = normalize(p); c = p * 2; }"
    assert breaking(old, head + more.format(1, 2) + main, "vert") == []
    assert breaking(old, head + more.format(2, 1) + main, "vert") == [
        "output moved from location 1 to 2"
    ]


@glslang
def test_specialization_constants_trade_ids():
    old = HEAD + "layout(constant_id = 0) const float a = 1; layout(constant_id = 1) const float"
    old += " b = 1; void main() { o = vec4(sin(a * uv.x), b, 0, 0); }"
    new = old.replace("id = 0", "id = 2").replace("id = 1", "id = 0").replace("id = 2", "id = 1")
    assert len(breaking(old, new)) == 2


def test_a_thousand_members_move_up():
    def reading(numbers):
        members = struct("Block", *(f"float m{n} {4 * at}" for at, n in enumerate(numbers)))
        constants = [f"%i{n} = OpConstant %int {n}" for n in range(1000)]
        constants += [f"%f{n} = OpConstant %float {n}" for n in range(1000)]
        body = "".join(
            f"%p{n} = OpAccessChain %pointer %v %i{at}\n%x{n} = OpLoad %float %p{n}\n"
            f"%y{n} = OpFMul %float %x{n} %f{n}\n"
            for at, n in enumerate(numbers)
        )
        pointer = "%pointer = OpTypePointer PushConstant %float"
        pushed = variable("v", "PushConstant", "Block")
        return stripped(shader(members, pushed, pointer, *constants, body=body))

    changes = diff_text(reading(range(1000)), reading(range(1, 1000))).interface
    assert sum(change.impact == "breaking" for change in changes) == 999
