"""Many operations in one shader, which applies them all to each row of a table of operands.

A case is written `Name type operand ...`, such as `OpFAdd f a b` or `Sin f a`. The type `f` is the
float of the batch's width and `i` the integer; `f3` is a vector, `m23` has two columns of three,
and `f+i32` is a struct. The scalars of a row are `a`, `b`, `c` and so on. `abc` is the vector of
those three, `ab,cd` a matrix, and `&f` a variable that receives a second result.
"""

import re
from string import ascii_lowercase
from typing import NamedTuple

from tests.prove.device import lavapipe
from tests.prove.evaluation import assembled, binding, evaluate

_SLOT = 8  # bytes, for each scalar
_CAPABILITIES = """Shader Int8 Int16 Int64 Float16 Float64 StorageBuffer8BitAccess
    StorageBuffer16BitAccess SignedZeroInfNanPreserve DotProduct DotProductInputAll
    DotProductInput4x8Bit DotProductInput4x8BitPacked"""


class Outcome(NamedTuple):
    """One scalar of a case's result, for one row."""

    row: int
    scalar: object
    ours: object  # the evaluator's value
    theirs: int  # the driver's bits


def name_of(case):
    return case.split()[0]


class Batch:
    """`kind` is `f` or `i`, and a row has `count` scalars of that kind and width."""

    def __init__(self, cases, kind, width, count, *, preserve=False):
        self._kind, self._width, self._count = kind, width, count
        self._declarations, self._variables, self._body = {}, [], []
        self._parts = {}  # of each composite type
        self._operands = set(ascii_lowercase[:count])
        self._results = []  # of each scalar: its case, id and type
        for case in cases:
            self._add(case)
        self._preserve = preserve

    def run(self, rows):
        """The outcomes of each case. A row has the bits of its scalars."""
        device, code = lavapipe(), assembled(self._text(len(rows)))
        data = b"".join(bits.to_bytes(_SLOT, "little") for row in rows for bits in row)
        cells = evaluate(code, {binding(0): data}).memories[binding(1)].cells
        results = device.buffer(bytes(len(rows) * len(self._results) * _SLOT))
        device.run(code, [device.buffer(data), results])
        theirs, found = memoryview(results.bytes[:]).cast("Q"), {}
        for n, bits in enumerate(theirs):
            row, column = divmod(n, len(self._results))
            outcome = Outcome(row, *cells[n * _SLOT], bits)
            found.setdefault(self._results[column][0], []).append(outcome)
        return found

    def _add(self, case):
        name, type_, *words = case.split()
        type_, operands = self._type(type_), [self._operand(word) for word in words]
        call = f"{name} %{type_}" if name.startswith("Op") else f"OpExtInst %{type_} %glsl {name}"
        self._keep(case, self._emit(" ".join([call, *operands])), type_)
        if words[-1].startswith("&"):
            second = self._type(words[-1][1:])
            self._keep(case, self._emit(f"OpLoad %{second} {operands[-1]}"), second)

    def _emit(self, instruction):
        self._body.append(f"%r{len(self._body)} = {instruction}")
        return f"%r{len(self._body) - 1}"

    def _keep(self, case, value, type_):
        if type_ == "bool":
            self._keep(case, self._emit(f"OpSelect %i32 {value} %one %zero"), "i32")
        elif type_ not in self._parts:
            self._results.append((case, value, type_))
        for n, part in enumerate(self._parts.get(type_, ())):
            self._keep(case, self._emit(f"OpCompositeExtract %{part} {value} {n}"), part)

    def _operand(self, word):
        """A word in brackets is another case, with `:` for its spaces. A literal starts with =."""
        if word.startswith("="):
            return word[1:]
        if word.startswith("["):
            name, type_, *words = word[1:-1].split(":")
            return self._emit(" ".join([name, f"%{self._type(type_)}", *map(self._operand, words)]))
        if word.startswith("&"):
            type_, variable = self._type(word[1:]), f"%v{len(self._variables)}"
            self._declarations[f"to_{type_}"] = f"OpTypePointer Function %{type_}"
            self._variables.append(f"{variable} = OpVariable %to_{type_} Function")
            return variable
        if word in self._operands:
            return f"%{word}"
        parts = word.split(",") if "," in word else list(word)
        type_ = f"m{len(parts)}{len(parts[0])}" if "," in word else f"{self._kind}{len(parts)}"
        operands = " ".join(map(self._operand, parts))
        return self._emit(f"OpCompositeConstruct %{self._type(type_)} {operands}")

    def _type(self, word):
        """Declares a type, and gives its name."""
        word = word + str(self._width) if word in ("f", "i") else word
        if "+" in word:
            parts = [self._type(part) for part in word.split("+")]
            name, text = "_".join(parts), "OpTypeStruct %" + " %".join(parts)
        elif found := re.fullmatch(r"m(\d)(\d)", word):
            parts = [self._type("f" + found[2])] * int(found[1])
            name, text = word, f"OpTypeMatrix %{parts[0]} {found[1]}"
        elif found := re.fullmatch(r"(f|i|bool)([234])|(\w+)x([234])", word):
            parts = [self._type(found[1] or found[3])] * int(found[2] or found[4])
            name, text = f"{parts[0]}x{len(parts)}", f"OpTypeVector %{parts[0]} {len(parts)}"
        else:
            return word
        self._parts[name] = parts
        self._declarations.setdefault(name, text)
        return name

    def _text(self, rows):
        own = self._type(self._kind)
        operands = ascii_lowercase[: self._count]
        tables = [[own] * self._count, [type_ for *_, type_ in self._results]]
        annotations, buffers = zip(*map(_table, (0, 1), tables), strict=True)
        widths = (16, 32, 64) if self._preserve else ()
        lines = [
            *(f"OpCapability {name}" for name in _CAPABILITIES.split()),
            '%glsl = OpExtInstImport "GLSL.std.450"',
            "OpMemoryModel Logical GLSL450",
            'OpEntryPoint GLCompute %main "main" %buffer0 %buffer1',
            "OpExecutionMode %main LocalSize 1 1 1",
            *(f"OpExecutionMode %main SignedZeroInfNanPreserve {width}" for width in widths),
            *annotations,
            *(f"%i{width} = OpTypeInt {width} 0" for width in (8, 16, 32, 64)),
            *(f"%f{width} = OpTypeFloat {width}" for width in (16, 32, 64)),
            _START.format(rows=rows),
            *(f"%{name} = {text}" for name, text in self._declarations.items()),
            *buffers,
            "%main = OpFunction %void None %signature\n%entry = OpLabel",
            *self._variables,
            _LOOP,
            *(f"%{x} = OpCompositeExtract %{own} %operands {n}" for n, x in enumerate(operands)),
            *self._body,
            "%results = OpCompositeConstruct %row1 " + " ".join(r[1] for r in self._results),
            _END,
        ]
        return "\n".join(lines)


def _table(n, types):
    """The annotations and the declarations of a buffer whose rows have these scalars."""
    offsets = "\n".join(
        f"OpMemberDecorate %row{n} {m} Offset {m * _SLOT}" for m in range(len(types))
    )
    annotations = f"""{offsets}
        OpDecorate %rows{n} ArrayStride {len(types) * _SLOT}
        OpDecorate %block{n} Block
        OpMemberDecorate %block{n} 0 Offset 0
        OpDecorate %buffer{n} DescriptorSet 0
        OpDecorate %buffer{n} Binding {n}"""
    declarations = f"""%row{n} = OpTypeStruct %{" %".join(types)}
        %rows{n} = OpTypeArray %row{n} %count
        %block{n} = OpTypeStruct %rows{n}
        %to_row{n} = OpTypePointer StorageBuffer %row{n}
        %to_block{n} = OpTypePointer StorageBuffer %block{n}
        %buffer{n} = OpVariable %to_block{n} StorageBuffer"""
    return annotations, declarations


_START = """%void = OpTypeVoid
    %signature = OpTypeFunction %void
    %bool = OpTypeBool
    %zero = OpConstant %i32 0
    %one = OpConstant %i32 1
    %count = OpConstant %i32 {rows}"""
_LOOP = """OpBranch %loop
    %loop = OpLabel
    %row = OpPhi %i32 %zero %entry %next %loop
    %source = OpAccessChain %to_row0 %buffer0 %zero %row
    %operands = OpLoad %row0 %source"""
_END = """%target = OpAccessChain %to_row1 %buffer1 %zero %row
    OpStore %target %results
    %next = OpIAdd %i32 %row %one
    %goes_on = OpULessThan %bool %next %count
    OpLoopMerge %end %loop None
    OpBranchConditional %goes_on %loop %end
    %end = OpLabel
    OpReturn
    OpFunctionEnd"""
