"""Random compute shaders with floats, shared memory, atomics and subgroup operations.

They have no races and no undefined behaviour, and no result rests on the order of atomics. Only
integers decide branches, and floats stay small, so that rounding makes little difference.
"""

import re

INPUTS = 64  # of each type
RESULTS = 4  # of each type, for each invocation
ATOMICS = ("Add", "Min", "Max", "And", "Or", "Xor")

_REDUCTIONS = [f"{scan}{name}" for scan in ("", "Inclusive", "Exclusive") for name in ATOMICS]
_HEAD = """
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = {size}) in;
layout(binding = 0) readonly buffer In {{ uint u[{inputs}]; float f[{inputs}]; }} given;
layout(binding = 1) buffer Integers {{ uint totals[8]; uint own[]; }};
layout(binding = 2) buffer Floats {{ float floats[]; }};
shared uint su[{size}], counters[8];
shared float sf[{size}];
uint a, b, c, id, lane;
float x, y, z, kept[4];
"""
_START = """
id = gl_LocalInvocationIndex, lane = gl_SubgroupInvocationID;
uint n = id + {size}u * (gl_WorkGroupID.x + gl_NumWorkGroups.x * gl_WorkGroupID.y);
a = given.u[n % {inputs}u], b = gl_GlobalInvocationID.x, c = given.u[gl_SubgroupID];
x = given.f[n % {inputs}u], y = given.f[id], z = 0.5, kept = float[](x, y, z, 1.0);
if (id < 8u) counters[id] = given.u[id];
barrier();
"""
_END = """
barrier();
own[4u * n] = a, own[4u * n + 1u] = b ^ c, own[4u * n + 2u] = counters[id & 7u];
floats[4u * n] = x, floats[4u * n + 1u] = y, floats[4u * n + 2u] = z;
floats[4u * n + 3u] = kept[a & 3u];
"""
# In these, `I` stands for an integer, `F` for a float and `B` for a condition.
_LEAVES = {
    "I": ("a", "b", "c", "id", "lane", "3u", "1u", "given.u[b & 63u]"),
    "F": ("x", "y", "z", "0.75", "kept[c & 3u]", "given.f[a & 63u]"),
    "B": ("(id & 1u) == 0u", "lane < 3u", "(a & 4u) != 0u"),
}
_FORMS = {
    "I": (
        *("(I + I)", "(I - I)", "(I * I)", "(I ^ I)", "(I >> (I & 7u))", "(I / (I | 1u))"),
        *("(I % 7u)", "min(I, I)", "uint(int(I) >> 3)", "uint(bitCount(I))", "(B ? I : I)"),
    ),
    "F": (
        *("(F + F)", "(F - F)", "(F * F)", "(F / (1.0 + abs(F)))", "min(F, F)", "max(F, F)"),
        *("sqrt(abs(F) + 0.25)", "exp2(-abs(F))", "mix(F, F, 0.25)", "float(I & 3u)"),
        *("dot(vec2(F, F), vec2(0.5, F))", "length(vec3(F, F, 1.0))", "(B ? F : F)"),
    ),
    "B": ("I < I", "(I & 3u) == 1u", "int(I) > int(I)", "(B && B)", "(B || B)", "!(B)"),
}
_ANYWHERE = (
    *("a = I;", "b += I;", "c = I;", "x = clamp(F, -2.0, 2.0);", "y = clamp(F, -2.0, 2.0);"),
    *("z = sin(clamp(F, -3.0, 3.0));", "kept[I & 3u] = clamp(F, -2.0, 2.0);"),
    *("b ^= atomicAdd(own[4u * n + 3u], I);", "c += atomicExchange(own[4u * n + 3u], I);"),
    *("a += subgroupBallot(B).x;", "b += subgroupBallotExclusiveBitCount(subgroupBallot(B));"),
    *("c ^= subgroupBroadcastFirst(I);", "if (subgroupElect()) a += I;"),
    *(
        "if (subgroupAny(B)) b++;",
        "if (subgroupAll(B)) c++;",
        "a += uint(subgroupAllEqual(I & 1u));",
    ),
    *(
        "x = subgroupAdd(clamp(F, -2.0, 2.0)) / 8.0;",
        "y = subgroupInclusiveMax(clamp(F, -2.0, 2.0));",
    ),
)
_WHERE_ALL_RUN = (
    "su[id] = I; barrier(); a += su[I % gl_WorkGroupSize.x]; barrier();",
    "sf[id] = clamp(F, -2.0, 2.0); barrier(); y = sf[I % gl_WorkGroupSize.x]; barrier();",
    "barrier(); c += counters[I & 7u]; barrier();",
    *("b = subgroupShuffle(I, I % gl_SubgroupSize);", "x = subgroupShuffleXor(x, 3u);"),
    *("a ^= subgroupQuadSwapDiagonal(I);", "y = subgroupQuadBroadcast(y, 2u);"),
    "{ uint up = subgroupShuffleUp(I, 2u); if (lane >= 2u) c = up; }",
)


class _Writer:
    def __init__(self, rng):
        self._rng = rng
        self._loops = 0

    def filled(self, template, depth=2):
        """A template with expressions in place of its letters."""

        def expression(match):
            if not depth or self._rng.random() < 0.3:
                return self._rng.choice(_LEAVES[match[0]])
            return self.filled(self._rng.choice(_FORMS[match[0]]), depth - 1)

        return re.sub(r"\b[IFB]\b", expression, template)

    def block(self, depth, *, is_uniform=False, in_loop=False):
        count = self._rng.randint(1, 3) if depth else 8
        return "\n".join(self._statement(depth, is_uniform, in_loop) for _ in range(count))

    def _statement(self, depth, is_uniform, in_loop):
        rng, roll = self._rng, self._rng.random()
        if roll < 0.3 and depth < 3:
            return self._construct(depth + 1, is_uniform, in_loop)
        if roll < 0.4 and in_loop:
            jump = rng.choice(("break", "continue"))
            return self.filled(f"if (B) {{ {rng.choice(_ANYWHERE)} {jump}; }}")
        if roll < 0.5 and is_uniform:
            return self.filled(rng.choice(_WHERE_ALL_RUN))
        if roll < 0.6:  # each counter has one kind of atomic
            number, array = rng.randrange(len(ATOMICS)), rng.choice(("totals", "counters"))
            return self.filled(f"atomic{ATOMICS[number]}({array}[{number}], I);")
        if roll < 0.7:
            return self.filled(f"{rng.choice('abc')} += subgroup{rng.choice(_REDUCTIONS)}(I);")
        return self.filled(rng.choice(_ANYWHERE))

    def _construct(self, depth, is_uniform, in_loop):
        self._loops += 1
        i, kind = f"i{self._loops}", self._rng.choice(("if", "switch", "loop", "uniform loop"))
        if kind == "uniform loop":
            body = self.block(depth, is_uniform=is_uniform)
            return f"for (uint {i} = 0u; {i} <= gl_WorkGroupID.x; {i}++) {{\n{body}\n}}"
        if kind == "loop":
            head = self.filled(f"for (uint {i} = I & 3u; {i} > 0u; {i}--)")
            return f"{head} {{\n{self.block(depth, in_loop=True)}\n}}"
        first, second = (self.block(depth, in_loop=in_loop) for _ in range(2))
        if kind == "if":
            return f"if ({self.filled('B')}) {{\n{first}\n}} else {{\n{second}\n}}"
        head = self.filled("switch (I & 3u)")
        return f"{head} {{\ncase 1u: {first} break;\ncase 2u: {second} break;\n}}"


def random_kernel(rng, subgroup_size):
    """The GLSL of a shader, and the size of its workgroups, which have whole subgroups."""
    sizes = {"size": max(subgroup_size, 8) * rng.randint(1, 4), "inputs": INPUTS}
    head, start = _HEAD.format(**sizes), _START.format(**sizes)
    body = _Writer(rng).block(0, is_uniform=True)
    return f"{head}void main() {{{start}{body}{_END}}}", sizes["size"]
