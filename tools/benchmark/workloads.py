"""Generated pairs of modules: compiler-like code without names, and a small edit to it.

The edit is the same in every kind but `harmless`: a statement inserted near the start, which
renumbers all that follows, and one operator changed near the middle.
"""

import random
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

from spvdiff.read.document import read_document
from spvdiff.spirv import strings
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.spelling import disassemble

_OPERATORS = ("FAdd", "FSub", "FMul")
_TRADED = "FAdd, with its operands traded"
_VARIABLES = 8
_CONSTANTS = 64
_REPEATED_STATEMENTS = 4
_INSTRUCTIONS_PER_STATEMENT = 5
_INSTRUCTIONS_PER_FUNCTION = 20
_INSTRUCTIONS_PER_LINE = 7  # with its line record and that one's constant
_STEPS = 50
_TYPICAL, _MILLION = 10_000, 1_000_000  # instructions
SOURCES, _SHADER_COUNTS = "sources-", (500, 5000)
_CHANGED_FUNCTIONS = 5_000
_DEPTHS = 1_500, 15_000  # nested constructs, or phis; the larger should cost ten times as much
_OUTPUT, _FUNCTION = 3, 7  # storage classes

Statement = tuple[int, int, int, int, str, str]  # target, two variables, constant, two operators


class _Writer:
    """Writes a module as a compiler does, numbering ids as it goes."""

    def __init__(self) -> None:
        self.opcodes = load_grammar().core.opcodes
        self.bound = 1
        self.declarations: list[int] = []
        self.code: list[int] = []
        self.count = 0
        self.constants: dict[float, int] = {}
        self.main = self.new_id()
        self.void = self.declare("TypeVoid")
        self.bool = self.declare("TypeBool")
        self.float = self.declare("TypeFloat", 32)
        self.pointer = self.declare("TypePointer", _FUNCTION, self.float)
        self.output = self.declare(
            "Variable", _OUTPUT, type_id=self.declare("TypePointer", _OUTPUT, self.float)
        )
        self.variables: list[int] = []

    def new_id(self) -> int:
        self.bound += 1
        return self.bound - 1

    def words(self, name: str, *operands: int) -> list[int]:
        self.count += 1
        return [len(operands) + 1 << 16 | self.opcodes["Op" + name], *operands]

    def declare(self, name: str, *operands: int, type_id: int | None = None) -> int:
        result = self.new_id()
        self.declarations += self.words(name, *([type_id] if type_id else []), result, *operands)
        return result

    def constant(self, value: float) -> int:
        if value not in self.constants:
            (bits,) = struct.unpack("<I", struct.pack("<f", value))
            self.constants[value] = self.declare("Constant", bits, type_id=self.float)
        return self.constants[value]

    def emit(self, name: str, *operands: int) -> None:
        self.code += self.words(name, *operands)

    def value(self, name: str, *operands: int, type_id: int | None = None) -> int:
        result = self.new_id()
        self.emit(name, type_id or self.float, result, *operands)
        return result

    def statement(self, statement: Statement) -> None:
        target, left, right, constant, inner, outer = statement
        a, b = (self.value("Load", self.variables[n]) for n in (left, right))
        b = self.value(inner, b, self.constant(constant + 0.5))
        result = self.value("FAdd", b, a) if outer == _TRADED else self.value(outer, a, b)
        self.emit("Store", self.variables[target], result)

    def condition(self, variable: int) -> int:
        loaded = self.value("Load", self.variables[variable])
        return self.value("FOrdLessThan", loaded, self.constant(1), type_id=self.bool)

    def open_main(self) -> None:
        self.emit("Function", self.void, self.main, 0, self.declare("TypeFunction", self.void))
        self.emit("Label", self.new_id())
        self.variables = [
            self.value("Variable", _FUNCTION, type_id=self.pointer) for _ in range(_VARIABLES)
        ]
        for n, variable in enumerate(self.variables):
            self.emit("Store", variable, self.constant(n))

    def close_main(self, result: int | None = None) -> bytes:
        self.emit("Store", self.output, result or self.value("Load", self.variables[0]))
        self.emit("Return")
        self.emit("FunctionEnd")
        words = [
            *(0x07230203, 0x10000, 0, self.bound, 0),
            *self.words("Capability", 1),
            *self.words("MemoryModel", 0, 1),
            *self.words("EntryPoint", 4, self.main, *strings.pack("main"), self.output),
            *self.words("ExecutionMode", self.main, 7),
            *self.words("Decorate", self.output, 30, 0),
            *self.declarations,
            *self.code,
        ]
        return struct.pack(f"<{len(words)}I", *words)


def _statement(rng: random.Random) -> Statement:
    target, left, right = (rng.randrange(_VARIABLES) for _ in range(3))
    return (
        target,
        left,
        right,
        rng.randrange(_CONSTANTS),
        rng.choice(_OPERATORS),
        rng.choice(_OPERATORS),
    )


def _edited(statements: list[Statement], edit: bool) -> list[Statement]:
    if edit:
        middle = len(statements) // 2
        statements[middle] = (*statements[middle][:5], "FDiv")
    return statements


def _open(edit: bool) -> _Writer:
    writer = _Writer()
    writer.open_main()
    if edit:
        writer.statement((0, 1, 2, _CONSTANTS, "FMul", "FAdd"))
    return writer


def _in_one_block(statements: list[Statement], edit: bool) -> bytes:
    writer = _open(edit)
    for statement in _edited(statements, edit):
        writer.statement(statement)
    return writer.close_main()


def straight(size: int, edit: bool, seed: int = 1) -> bytes:
    rng = random.Random(seed)
    return _in_one_block(
        [_statement(rng) for _ in range(size // _INSTRUCTIONS_PER_STATEMENT)], edit
    )


def harmless(size: int, edit: bool) -> bytes:
    """Straight code in which the edit only trades the operands of a sum."""
    rng = random.Random(1)
    statements = [_statement(rng) for _ in range(size // _INSTRUCTIONS_PER_STATEMENT)]
    middle = len(statements) // 2
    statements[middle] = (*statements[middle][:5], _TRADED if edit else "FAdd")
    return _in_one_block(statements, False)


def unrolled(size: int, edit: bool) -> bytes:
    rng = random.Random(2)
    body = [_statement(rng) for _ in range(_REPEATED_STATEMENTS)]
    return _in_one_block(body * (size // _INSTRUCTIONS_PER_STATEMENT // len(body)), edit)


def branches(size: int, edit: bool) -> bytes:
    """A construct has 14 instructions on average, its statement among them."""
    rng = random.Random(3)
    writer = _open(edit)
    for statement in _edited([_statement(rng) for _ in range(size // 14)], edit):
        body, merge = writer.new_id(), writer.new_id()
        if rng.random() < 0.5:
            condition, after_body = writer.condition(statement[1]), merge
            writer.emit("SelectionMerge", merge, 0)
        else:
            header, after_body = writer.new_id(), writer.new_id()
            writer.emit("Branch", header)
            writer.emit("Label", header)
            condition = writer.condition(statement[1])
            writer.emit("LoopMerge", merge, after_body, 0)
        writer.emit("BranchConditional", condition, body, merge)
        writer.emit("Label", body)
        writer.statement(statement)
        writer.emit("Branch", after_body)
        if after_body != merge:
            writer.emit("Label", after_body)
            writer.emit("Branch", header)
        writer.emit("Label", merge)
    return writer.close_main()


def functions(size: int, edit: bool, edit_all: bool = False) -> bytes:
    """Functions that differ in one constant, and not always in that, called in a chain."""
    writer = _Writer()
    signature = writer.declare("TypeFunction", writer.float, writer.float)
    count = size // _INSTRUCTIONS_PER_FUNCTION
    ids = []
    for n in range(count):
        ids.append(writer.value("Function", 0, signature))
        value = parameter = writer.value("FunctionParameter")
        writer.emit("Label", writer.new_id())
        if edit and n == 0:
            value = writer.value("FNegate", value)
        for step in range(_INSTRUCTIONS_PER_FUNCTION - 7):
            value = writer.value(_OPERATORS[step % len(_OPERATORS)], value, parameter)
        operator = "FDiv" if edit and (edit_all or n == count // 2) else "FMul"
        writer.emit("ReturnValue", writer.value(operator, value, writer.constant(n % 997 + 0.5)))
        writer.emit("FunctionEnd")
    writer.open_main()
    value = writer.constant(1)
    for id_ in ids:
        value = writer.value("FunctionCall", id_, value)
    return writer.close_main(value)


def nested(depth: int, edit: bool) -> bytes:
    """Each `if` holds a statement and the next `if`. The innermost statement is edited."""
    rng = random.Random(7)
    writer = _open(edit)
    merges = []
    for n in range(depth):
        statement, body = _statement(rng), writer.new_id()
        merges.append(writer.new_id())
        condition = writer.condition(statement[1])
        writer.emit("SelectionMerge", merges[-1], 0)
        writer.emit("BranchConditional", condition, body, merges[-1])
        writer.emit("Label", body)
        writer.statement((*statement[:5], "FDiv") if edit and n == depth - 1 else statement)
    for merge in reversed(merges):
        writer.emit("Branch", merge)
        writer.emit("Label", merge)
    return writer.close_main()


def phis(count: int, edit: bool) -> bytes:
    """A loop in which each phi takes the value of the one before. The first takes a sum."""
    writer = _open(edit)
    before, header, body, merge, first = (writer.new_id() for _ in range(5))
    writer.emit("Branch", before)
    writer.emit("Label", before)
    writer.emit("Branch", header)
    writer.emit("Label", header)
    values = [first]
    for n in range(count):
        start = writer.constant(n % _CONSTANTS + (0.25 if edit and n == count // 2 else 0.5))
        values.append(writer.value("Phi", start, before, values[-1], body))
    condition = writer.value("FOrdLessThan", values[-1], writer.constant(1), type_id=writer.bool)
    writer.emit("LoopMerge", merge, body, 0)
    writer.emit("BranchConditional", condition, body, merge)
    writer.emit("Label", body)
    writer.emit("FDiv" if edit else "FAdd", writer.float, first, values[1], writer.constant(2))
    writer.emit("Branch", header)
    writer.emit("Label", merge)
    return writer.close_main(values[-1])


def dumps(size: int) -> Iterator[bytes]:
    """The input, and the result of each step. As in a real log, one step in four changes it."""
    rng = random.Random(5)
    statements = [_statement(rng) for _ in range(size // _INSTRUCTIONS_PER_STATEMENT)]
    for step in range(_STEPS + 1):
        if step % 4 == 3:
            del statements[rng.randrange(len(statements))]
            statements[rng.randrange(len(statements))] = _statement(rng)
        yield _in_one_block(statements, False)


def write_log(folder: Path, size: int) -> None:
    """`log.txt` as spirv-opt would print it, and its modules as `dumps/NN.spv`."""
    (folder / "dumps").mkdir(parents=True)
    grammar = load_grammar()
    with (folder / "log.txt").open("w") as log:
        for step, data in enumerate(dumps(size)):
            (folder / "dumps" / f"{step:02}.spv").write_bytes(data)
            module = read_document(data, "", grammar).parts[0].module
            print(
                f"; IR before pass p{step}" if step < _STEPS else "; IR after last pass", file=log
            )
            lines = disassemble(module, grammar, raw_id=False, indent=False, header=False)
            print(*lines, "", sep="\n", file=log)


def with_debug_information(size: int, edit: bool) -> bytes:
    """Compiled by `glslang -gVS`. The inserted line shifts the whole line table."""
    rng = random.Random(6)
    statements = [_statement(rng) for _ in range(size // _INSTRUCTIONS_PER_LINE)]
    signs = {"FAdd": "+", "FSub": "-", "FMul": "*", "FDiv": "/"}
    lines = ["#version 450", "layout(location = 0) out float result;", "void main() {"]
    lines += [f"float v{n} = {n}.0;" for n in range(_VARIABLES)] + ["v0 = v1 * v2;"] * edit
    for target, left, right, constant, inner, outer in _edited(statements, edit):
        lines.append(f"v{target} = v{left} {signs[outer]} (v{right} {signs[inner]} {constant}.5);")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.frag").write_text("\n".join([*lines, "result = v0;", "}", ""]))
        subprocess.run(["glslang", "-V", "-gVS", "--quiet", "a.frag"], cwd=folder, check=True)
        return Path(folder, "frag.spv").read_bytes()


KINDS: dict[str, Callable[[int, bool], bytes]] = {
    kind.__name__: kind for kind in (straight, harmless, unrolled, branches, functions)
}


def write_sources(folder: Path, count: int) -> None:
    """Two trees of shaders that share one include. One line of one shader differs."""
    library = "".join(
        f"float f{n}(float x) {{\n    return sin(x) * {n}.5;\n}}\n" for n in range(100)
    )
    for side in ("old", "new"):
        (folder / side / "lib").mkdir(parents=True)
        (folder / side / "lib" / "common.glsl").write_text(library)
        for n in range(count):
            steps = "".join(f"    color += f{(n + k) % 100}(color + {n}.0);\n" for k in range(40))
            first = "-x" if side == "new" and n == count // 2 else "x"
            path = folder / side / f"pass{n // 10}" / f"{n}.frag"
            path.parent.mkdir(exist_ok=True)
            path.write_text(
                '#version 450\n#include "../lib/common.glsl"\n'
                "layout(location = 0) in float x;\nlayout(location = 0) out float color;\n"
                f"void main() {{\n    color = {first};\n{steps}}}\n"
            )


def generate(folder: Path, sizes: list[int]) -> Iterator[Path]:
    """A folder with `old.spv` and `new.spv` for each case.

    A million instructions are only straight code. The largest other size gets the cliffs too.
    """
    cases = {
        f"{name}-{size // 1000}k": (kind(size, False), kind(size, True))
        for size in sizes
        for name, kind in KINDS.items()
        if size < _MILLION or kind is straight
    }
    if size := max((size for size in sizes if size < _MILLION), default=0):
        changed = min(size, _CHANGED_FUNCTIONS * _INSTRUCTIONS_PER_FUNCTION)
        cases[f"unrelated-{size // 1000}k"] = straight(size, False), branches(size, False)
        cases[f"reshuffled-{size // 1000}k"] = straight(size, False), straight(size, False, seed=4)
        cases[f"all-changed-{changed // 1000}k"] = (
            functions(changed, False),
            functions(changed, True, edit_all=True),
        )
    if _TYPICAL in sizes:
        for kind, count in product((nested, phis), _DEPTHS):
            cases[f"{kind.__name__}-{count}"] = kind(count, False), kind(count, True)
        write_log(folder / "steps-10k", _TYPICAL)
        yield folder / "steps-10k"
        if shutil.which("glslang"):
            old, new = (with_debug_information(_TYPICAL, edit) for edit in (False, True))
            cases["debug-info-10k"] = old, new
            for count in _SHADER_COUNTS:
                write_sources(folder / f"{SOURCES}{count}", count)
                yield folder / f"{SOURCES}{count}"
    for name, modules in cases.items():
        (folder / name).mkdir(parents=True)
        for side, data in zip(("old", "new"), modules, strict=True):
            (folder / name / f"{side}.spv").write_bytes(data)
        yield folder / name
