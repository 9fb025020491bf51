"""Many operations in one shader, which applies them all to a row of a table in each workgroup.

A case is written `Name type operand ...`, such as `OpFAdd f a b` or `Sin f a`. The type `f` is the
float of the batch's width and `i` the integer; `f3` is a vector, `m23` has two columns of three,
and `f+i32` is a struct. The scalars of a row are `a`, `b`, `c` and so on. `abc` is the vector of
those three, `ab,cd` a matrix, and `&f` a variable that receives a second result.
"""

import re
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from spvdiff.prove.run.numbers import from_bits, unsigned
from tests.prove.device import lavapipe
from tests.prove.evaluation import TYPES, Evaluator, assembled, binding, every_way

_SLOT = 8  # bytes, for each scalar
_CAPABILITIES = """Shader Int8 Int16 Int64 Float16 Float64 StorageBuffer8BitAccess
    StorageBuffer16BitAccess SignedZeroInfNanPreserve DotProduct DotProductInputAll
    DotProductInput4x8Bit DotProductInput4x8BitPacked"""


class Outcome(NamedTuple):
    """One scalar of a case's result. Each array has a column for each row of the table."""

    case: str
    type: object
    ours: object  # the evaluator's `Values`
    theirs: object  # the driver's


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
        """The outcomes of all cases. A row has the bits of its scalars."""
        device, code = lavapipe(), assembled(self.text(len(rows)))
        data, workgroups = np.array(rows, unsigned(_SLOT)).tobytes(), (len(rows), 1, 1)
        results = device.buffer(bytes(len(rows) * len(self._results) * _SLOT))
        device.run(code, [device.buffer(data), results], workgroups=workgroups)
        theirs = np.frombuffer(results.bytes[:], unsigned(_SLOT)).reshape(len(rows), -1)
        runs = Evaluator(code).runs({binding(0): data}, workgroups=workgroups)
        for column, (case, _, name) in enumerate(self._results):
            type_ = TYPES[name]
            offsets = (np.arange(len(rows)) * len(self._results) + column) * _SLOT
            bits = theirs[:, column].astype(unsigned(type_.size))
            ours = every_way(runs, binding(1), type_, offsets)
            yield Outcome(case, type_, ours, from_bits(bits, type_))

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

    def text(self, rows):
        own, _ = self._type(self._kind), self._type("i32x3")
        operands = ascii_lowercase[: self._count]
        tables = [[own] * self._count, [type_ for *_, type_ in self._results]]
        annotations, buffers = zip(*map(_table, (0, 1), tables), strict=True)
        widths = (16, 32, 64) if self._preserve else ()
        lines = [
            *(f"OpCapability {name}" for name in _CAPABILITIES.split()),
            '%glsl = OpExtInstImport "GLSL.std.450"',
            "OpMemoryModel Logical GLSL450",
            'OpEntryPoint GLCompute %main "main" %buffer0 %buffer1 %group',
            "OpExecutionMode %main LocalSize 1 1 1",
            *(f"OpExecutionMode %main SignedZeroInfNanPreserve {width}" for width in widths),
            "OpDecorate %group BuiltIn WorkgroupId",
            *annotations,
            *(f"%i{width} = OpTypeInt {width} 0" for width in (8, 16, 32, 64)),
            *(f"%f{width} = OpTypeFloat {width}" for width in (16, 32, 64)),
            _START.format(rows=rows),
            *(f"%{name} = {text}" for name, text in self._declarations.items()),
            "%to_ids = OpTypePointer Input %i32x3\n%group = OpVariable %to_ids Input",
            *buffers,
            "%main = OpFunction %void None %signature\n%entry = OpLabel",
            *self._variables,
            _LOAD,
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
_LOAD = """%group_ids = OpLoad %i32x3 %group
    %row = OpCompositeExtract %i32 %group_ids 0
    %source = OpAccessChain %to_row0 %buffer0 %zero %row
    %operands = OpLoad %row0 %source"""
_END = """%target = OpAccessChain %to_row1 %buffer1 %zero %row
    OpStore %target %results
    OpReturn
    OpFunctionEnd"""
