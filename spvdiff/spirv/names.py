"""What ids are called: by the rules of `spirv-dis`, as in `%main`, `%v4float` and `%uint_3`.

A variable without a name is known by its set and binding, its location or its built-in.
"""

import re
from collections.abc import Callable, Container, Iterable, Iterator

from spvdiff.spirv.annotations import Decoration, decode
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.spirv.module import Module

_LONGEST_NAME = 256
_NOT_IN_A_NAME = re.compile(rb"[^A-Za-z0-9_]")

_BUILT_INS = {
    **{
        name: "gl_" + name.replace("Id", "ID").replace("Workgroup", "WorkGroup")
        for name in """Position PointSize ClipDistance CullDistance VertexId InstanceId PrimitiveId
        InvocationId Layer ViewportIndex TessLevelOuter TessLevelInner TessCoord PatchVertices
        FragCoord PointCoord FrontFacing SampleId SamplePosition SampleMask FragDepth
        HelperInvocation NumWorkgroups WorkgroupSize WorkgroupId LocalInvocationId
        GlobalInvocationId LocalInvocationIndex VertexIndex InstanceIndex BaseInstance""".split()  # noqa: SIM905
    },
    **{
        name: name
        for name in """WorkDim GlobalSize EnqueuedWorkgroupSize GlobalOffset GlobalLinearId
        SubgroupSize SubgroupMaxSize NumSubgroups NumEnqueuedSubgroups SubgroupId
        SubgroupLocalInvocationId""".split()  # noqa: SIM905
    },
    **{f"Subgroup{test}Mask": f"Subgroup{test}MaskKHR" for test in ("Eq", "Ge", "Gt", "Le", "Lt")},
}
_INTEGERS = {"8": "char", "16": "short", "32": "int", "64": "long"}
_FLOATS = {"16": "half", "32": "float", "64": "double"}
_ENCODINGS = {"BFloat16KHR": "bfloat16", "Float8E4M3EXT": "fp8e4m3", "Float8E5M2EXT": "fp8e5m2"}
# Filled in with the operands; `{id}` is the result's number.
_PATTERNS = {
    "OpTypeVoid": "void",
    "OpTypeBool": "bool",
    "OpTypeVector": "v{1}{0}",
    "OpTypeMatrix": "mat{1}{0}",
    "OpTypeArray": "_arr_{0}_{1}",
    "OpTypeRuntimeArray": "_runtimearr_{0}",
    "OpTypeNodePayloadArrayAMDX": "_payloadarr_{0}",
    "OpTypePointer": "_ptr_{0}_{1}",
    "OpTypeUntypedPointerKHR": "_ptr_{0}",
    "OpTypeStruct": "_struct_{id}",
    "OpTypeOpaque": "Opaque_{0}",
    "OpTypePipe": "Pipe{0}",
    "OpTypeEvent": "Event",
    "OpTypeDeviceEvent": "DeviceEvent",
    "OpTypeReserveId": "ReserveId",
    "OpTypeQueue": "Queue",
    "OpTypePipeStorage": "PipeStorage",
    "OpTypeNamedBarrier": "NamedBarrier",
    "OpConstantTrue": "true",
    "OpConstantFalse": "false",
}
_NAMING = frozenset((*_PATTERNS, "OpName", "OpDecorate", "OpTypeInt", "OpTypeFloat", "OpConstant"))
_ADDRESSES = {
    "DescriptorSet": "set",
    "Binding": "binding",
    "Location": "location",
    "Component": "component",
    "Index": "index",
    "SpecId": "constant id",
    "BuiltIn": "built-in",
}


class _Spellings(dict[int, str]):
    def __missing__(self, id_: int) -> str:
        self[id_] = spelling = f"%{id_}"
        return spelling


class Names:
    """Hands out unique names. An id that has none is spelled as its number."""

    def __init__(self, *ids: Container[int]) -> None:
        self._ids = ids
        self._named: set[int] = set()
        self.spelled = _Spellings()  # with the `%`
        self._next_suffix: dict[str, int] = {}

    def __getitem__(self, id_: int) -> str:
        return self.spelled[id_][1:]

    def __contains__(self, id_: int) -> bool:
        return id_ in self._named

    def __iter__(self) -> Iterator[int]:
        return iter(self._named)

    def is_free(self, name: str) -> bool:
        return name not in self._next_suffix

    def suggestion(self, instruction: Instruction) -> tuple[int, str] | None:
        """The id that this instruction would name, and the name before it is made unique."""
        if instruction.form.name not in _NAMING or instruction.form.unknown:
            return None
        return _suggest(instruction, self.__getitem__)

    def give(self, id_: int, suggestion: str) -> None:
        if id_ in self._named:
            return
        self._named.add(id_)
        encoded = suggestion.encode(errors="surrogateescape")
        if len(encoded) > _LONGEST_NAME:
            return
        base = name = _NOT_IN_A_NAME.sub(b"_", encoded).decode() or "_"
        while name in self._next_suffix or self._is_another_ids_number(name, id_):
            suffix = self._next_suffix.get(base, 0)
            self._next_suffix[base] = suffix + 1
            name = f"{base}_{suffix}"
        self.spelled[id_] = "%" + name
        self._next_suffix[name] = 0

    def _is_another_ids_number(self, name: str, id_: int) -> bool:
        return name.isdigit() and name != str(id_) and any(int(name) in ids for ids in self._ids)


def built_in_name(built_in: str) -> str:
    """The GLSL name of a built-in, even of one that `spirv-dis` does not name."""
    return "gl_" + _BUILT_INS.get(built_in, built_in).removeprefix("gl_")


def friendly_names(instructions: Iterable[Instruction], ids: Container[int]) -> Names:
    names = Names(ids)
    for instruction in instructions:
        if suggestion := names.suggestion(instruction):
            names.give(*suggestion)
    return names


def _suggest(instruction: Instruction, name_of: Callable[[int], str]) -> tuple[int, str] | None:
    form, result = instruction.form, instruction.result
    if form.name == "OpName":
        return instruction.ids[0], str(instruction.operands[1])
    if form.name == "OpDecorate":
        match decode(instruction):
            case Decoration("BuiltIn", [Literal(text)]) if text in _BUILT_INS:
                return instruction.ids[0], _BUILT_INS[text]
        return None
    words = [
        str(part.value) if isinstance(part, Literal) else name_of(instruction.ids[part])
        for part in form.parts
    ]
    if form.name == "OpTypeInt":
        width, is_unsigned = words[0], words[1] == "0"
        if is_unsigned:
            return result, "u" + _INTEGERS.get(width, width)
        return result, _INTEGERS.get(width, "i" + width)
    if form.name == "OpTypeFloat":
        return result, _ENCODINGS.get(words[-1]) or _FLOATS.get(words[0], "fp" + words[0])
    if form.name == "OpConstant":
        value = "_".join(part.text for part in form.parts if isinstance(part, Literal))
        return result, f"{words[0]}_{value.replace('-', 'n')}"
    return result, _PATTERNS[form.name].format(*words, id=result)


def address(module: Module, id_: int) -> dict[str, str]:
    """Where a variable is bound or located, as in `{"set": "1", "binding": "2"}`."""
    stated = {
        name: operands[0].text
        for name, operands in module.annotations.decorations.get(id_, ())
        if operands and isinstance(operands[0], Literal)
    }
    return {noun: stated[name] for name, noun in _ADDRESSES.items() if name in stated}
