"""Random integer programs, each as GLSL and as Python that computes the same.

A program reads and writes `b.v`, a buffer of 8 unsigned integers. It has no undefined behaviour,
and does not depend on the order in which operands are evaluated.
"""

from typing import NamedTuple

SIZE = 8
MASK = 2**32 - 1
LOCALS = "xyz"


class Both(NamedTuple):
    glsl: str
    python: str


class Program(NamedTuple):
    glsl: str
    python: str

    def run(self, values):
        scope = {"v": list(values), "g": [1]}
        exec(self.python + "\nmain()", scope)
        return scope["v"]


class _Writer:
    def __init__(self, rng):
        self.rng = rng
        self.glsl, self.python = [], []
        self.counters = []
        self.loops = 0
        self.may_call = False

    def index(self):
        if self.rng.random() < 0.6:
            return Both(*[str(self.rng.randrange(SIZE))] * 2)
        name = self.rng.choice([*LOCALS, *self.counters])
        return Both(f"{name} & 7u", f"{name} & 7")

    def place(self):
        roll = self.rng.random()
        if roll < 0.7:
            return Both(*[self.rng.choice(LOCALS)] * 2)
        if roll < 0.8:
            return Both("g", "g[0]")
        index = self.index()
        return Both(f"b.v[{index.glsl}]", f"v[{index.python}]")

    def value(self, depth=2):
        rng, roll = self.rng, self.rng.random()
        if not depth or roll < 0.3:
            if roll < 0.08 or (not depth and roll > 0.8):
                return Both(f"{(n := rng.randrange(6))}u", str(n))
            if self.counters and rng.random() < 0.3:
                return Both(*[rng.choice(self.counters)] * 2)
            return self.place()
        a, b = self.value(depth - 1), self.value(depth - 1)
        if roll < 0.42:
            test = self.test(depth - 1)
            return Both(
                f"({test.glsl} ? {a.glsl} : {b.glsl})",
                f"({a.python} if {test.python} else {b.python})",
            )
        symbol = rng.choice("++-*^&|")
        return Both(f"({a.glsl} {symbol} {b.glsl})", f"(({a.python} {symbol} {b.python}) & {MASK})")

    def test(self, depth=1):
        if depth and self.rng.random() < 0.3:
            a, b = self.test(depth - 1), self.test(depth - 1)
            symbol, word = self.rng.choice((("&&", "and"), ("||", "or")))
            return Both(f"({a.glsl} {symbol} {b.glsl})", f"({a.python} {word} {b.python})")
        a, b, symbol = self.value(depth), self.value(0), self.rng.choice(("<", "!=", ">="))
        return Both(
            f"({a.glsl} & 3u) {symbol} ({b.glsl} & 3u)",
            f"({a.python} & 3) {symbol} ({b.python} & 3)",
        )

    def add(self, depth, glsl, python=None):
        self.glsl.append("  " * depth + glsl)
        self.python += [" " * depth + python] if python else []

    def block(self, depth, jumps, returns):
        self.add(depth, "", "pass")
        for _ in range(self.rng.randint(1, 3)):
            self.statement(depth, jumps, returns)

    def statement(self, depth, jumps, returns):
        rng = self.rng
        roll = rng.random() * (0.5 if depth > 3 else 1)
        target, value = self.place(), self.value()
        if roll < 0.08:
            a, b = rng.sample(LOCALS, 2)
            self.add(depth, f"{{ uint t = {a}; {a} = {b}; {b} = t; }}", f"{a}, {b} = {b}, {a}")
        elif roll < 0.14 and self.may_call:
            # The old value is read before the call, which may change it.
            self.add(depth, f"{{ uint t = {target.glsl};", f"t = {target.python}")
            self.add(depth, f"uint r = f({value.glsl});", f"r = f({value.python})")
            self.add(depth, "x = t - r; }", f"x = (t - r) & {MASK}")
        elif roll < 0.22:
            self.add(
                depth, f"{target.glsl} = {(n := rng.randrange(3))}u;", f"{target.python} = {n}"
            )
        elif roll < 0.35:
            self.add(depth, f"{target.glsl} = {value.glsl};", f"{target.python} = {value.python}")
        elif roll < 0.5:
            total = f"({target.python} + {value.python}) & {MASK}"
            self.add(depth, f"{target.glsl} += {value.glsl};", f"{target.python} = {total}")
        elif roll < 0.6:
            test, jump = self.test(), rng.choice([*jumps, *jumps, returns])
            self.add(depth, f"if ({test.glsl}) {jump.glsl};", f"if {test.python}: {jump.python}")
        elif roll < 0.8:
            test = self.test()
            self.add(depth, f"if ({test.glsl}) {{", f"if {test.python}:")
            self.block(depth + 1, jumps, returns)
            if rng.random() < 0.6:
                self.add(depth, "} else {", "else:")
                self.block(depth + 1, jumps, returns)
            self.add(depth, "}")
        elif roll < 0.85:
            self.switch(depth, value, returns)
        else:
            self.loop(depth, returns)

    def switch(self, depth, value, returns):
        self.loops += 1
        chosen = f"s{self.loops}"
        self.add(depth, f"switch ({value.glsl} & 3u) {{", f"{chosen} = {value.python} & 3")
        reaching = []
        for label, numbers in (("case 0u", [0]), ("case 2u", [2]), ("default", [1, 3])):
            reaching += numbers
            self.add(depth, f"{label}:", f"if {chosen} in {reaching}:")
            self.block(depth + 1, [], returns)
            if self.rng.random() < 0.7:
                self.add(depth, "break;")
                reaching = []
        self.add(depth, "}")

    def loop(self, depth, returns):
        self.loops += 1
        i, bound = f"i{self.loops}", f"n{self.loops}"
        value = self.value(0)
        self.add(depth, f"uint {bound} = {value.glsl} & 3u;", f"{bound} = {value.python} & 3")
        is_do = self.rng.random() < 0.3
        if is_do:
            self.add(depth, f"uint {i} = 0u; do {{", f"for {i} in range(max({bound}, 1)):")
        else:
            start = f"for (uint {i} = 0u; {i} < {bound}; {i}++) {{"
            self.add(depth, start, f"for {i} in range({bound}):")
        self.counters.append(i)
        self.block(depth + 1, [Both(word, word) for word in ("break", "continue")], returns)
        self.counters.pop()
        self.add(depth, f"}} while (++{i} < {bound});" if is_do else "}")


def random_program(rng):
    writer = _Writer(rng)
    add = writer.add
    add(0, f"layout(binding = 0) buffer B {{ uint v[{SIZE}]; }} b; uint g;")
    add(0, "uint f(uint x) {", "def f(x):")
    add(1, "uint y = g, z = 2u;", "y, z = g[0], 2")
    writer.statement(1, [], Both("return y", "return y"))
    add(1, "g += x; return x + z; }", f"g[0] = (g[0] + x) & {MASK}; return (x + z) & {MASK}")
    add(0, "void main() {", "def main():")
    add(1, "uint x = b.v[0], y = b.v[1], z = 0u; g = 1u;", "x, y, z = v[0], v[1], 0")
    writer.may_call = True
    for _ in range(3):
        writer.statement(1, [], Both("return", "return"))
    add(1, "b.v[0] = x; b.v[1] = y; b.v[2] = z + g; }", f"v[:3] = x, y, (z + g[0]) & {MASK}")
    return Program("\n".join(writer.glsl), "\n".join(writer.python))
