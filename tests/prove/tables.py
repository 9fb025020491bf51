"""Runs one instruction in the evaluator, on Python's numbers.

A type is a word such as `i8`, `u32`, `f16`, `bf16`, `bool` or `f32x2`. An operand is a number, a
tuple for a vector, a string for a literal, or `UNDEFINED_VALUE`.
"""

from spvdiff.prove.ir.code import ARGUMENT, OUTPUTS
from spvdiff.prove.ir.types import BOOL, Float
from tests.prove.evaluation import ENCODINGS, TYPES, Evaluator, values_after

UNDEFINED_VALUE, UNDEFINED_BEHAVIOUR = ..., "undefined behaviour"

_KERNEL = """OpCapability Kernel
    %set = OpExtInstImport "OpenCL.std"
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %main "main"
    {declarations}
    %pointer = OpTypePointer CrossWorkgroup %{result}
    %signature = OpTypeFunction %void %pointer
    %main = OpFunction %void None %signature
    %out = OpFunctionParameter %pointer"""
_SHADER = """OpCapability Shader
    %set = OpExtInstImport "GLSL.std.450"
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "main" %out
    OpDecorate %out Location 0
    {declarations}
    %pointer = OpTypePointer Output %{result}
    %out = OpVariable %pointer Output
    %signature = OpTypeFunction %void
    %main = OpFunction %void None %signature"""


class Call:
    """A module with one instruction, whose operands are specialization constants.

    `types` is a list, or the one type of all operands. An instruction of `GLSL.std.450` is always
    in a shader.
    """

    def __init__(self, name, result, types, *operands, in_shader=False, decorations=()):
        self._result = result
        self._is_shader = in_shader or (name[0].isupper() and not name.startswith("Op"))
        self._annotations = [f"OpDecorate %result {decoration}" for decoration in decorations]
        self._declarations, self._values = {"%void": "OpTypeVoid"}, {}
        types = types if type(types) is list else [types] * len(operands)
        given = " ".join(map(self._operand, types, operands))
        result = self._type(result)
        call = f"{name} %{result}" if name.startswith("Op") else f"OpExtInst %{result} %set {name}"
        lines = [*self._annotations, *(f"{x} = {text}" for x, text in self._declarations.items())]
        template = _SHADER if self._is_shader else _KERNEL
        head = template.format(declarations="\n".join(lines), result=result)
        text = f"""{head}
            %entry = OpLabel
            %result = {call} {given}
            OpStore %out %result
            OpReturn
            OpFunctionEnd"""
        self.evaluator = Evaluator(text.encode(), self._values)

    def _type(self, word):
        word = word.replace("i", "u")
        scalar, _, count = word.partition("x")
        if count:
            text = f"OpTypeVector %{self._type(scalar)} {count}"
        elif word in ENCODINGS:
            text = "OpTypeFloat {} {}".format(*ENCODINGS[word])
        else:
            text = {
                "b": "OpTypeBool",
                "u": f"OpTypeInt {word[1:]} 0",
                "f": f"OpTypeFloat {word[1:]}",
            }[word[0]]
        self._declarations.setdefault(f"%{word}", text)
        return word

    def _operand(self, word, operand):
        if type(operand) is str:
            return operand
        declared, type_ = self._type(word), TYPES[word.partition("x")[0]]
        if operand is UNDEFINED_VALUE:
            return self._declare(f"OpUndef %{declared}")
        if type(operand) is tuple:
            parts = [self._operand(word.partition("x")[0], part) for part in operand]
            return self._declare(f"OpSpecConstantComposite %{declared} {' '.join(parts)}")
        id_ = self._declare(
            "OpSpecConstantFalse %bool" if type_ is BOOL else f"OpSpecConstant %{declared} 0"
        )
        bits = type_.bits(operand) if isinstance(type_, Float) else operand & type_.mask
        self._annotations.append(f"OpDecorate {id_} SpecId {len(self._values)}")
        self._values[len(self._values)] = bits.to_bytes(type_.size, "little")
        return id_

    def _declare(self, text):
        id_ = f"%c{len(self._declarations)}"
        self._declarations[id_] = text
        return id_

    def results(self, **options):
        """The scalars of the result and their taints, or None if the behaviour is undefined."""
        run = self.evaluator.run({}, is_reference=True, **options)
        if run.faults and run.faults[0].is_undefined:
            return None
        scalar, _, count = self._result.partition("x")
        type_, region = TYPES[scalar], OUTPUTS if self._is_shader else (ARGUMENT, 0)
        stride = max(type_.size, 4) if self._is_shader else type_.size
        values, taints = values_after(
            run, region, type_, range(0, int(count or 1) * stride, stride)
        )
        return values.view(f"i{type_.size}") if scalar[0] == "i" else values, taints


def call(*case, **options):
    """The result as it is written."""
    results = Call(*case, **options).results()
    if not results:
        return UNDEFINED_BEHAVIOUR
    values, taints = (array[0].tolist() for array in results)
    scalars = [UNDEFINED_VALUE if taint else x for x, taint in zip(values, taints, strict=True)]
    return tuple(scalars) if scalars[1:] else scalars[0]


def by_drivers(*case, **options):
    """A scalar result as each of the evaluator's drivers gives it."""
    values, _ = Call(*case, **options).results(with_drivers=True)
    return values[:, 0]
