"""What belongs to one entry point: its inputs, outputs and kernel parameters."""

from collections.abc import Iterator

from spvdiff.analysis.locations import ARRAYED
from spvdiff.interface.model import qualifiers
from spvdiff.interface.model.members import members
from spvdiff.interface.model.module import Item, ModuleInterface, number
from spvdiff.interface.model.resources import count, with_contents
from spvdiff.interface.model.usage import used_members
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import EntryPoint

# Only transform feedback gives an offset a meaning here.
_IGNORED = {"Input": qualifiers.LAYOUT, "Output": qualifiers.STRIDES}
# What a built-in is by nature, and compilers state or not as they please.
_IMPLIED_BY_BUILT_IN = ("Flat", "Patch", "Constant", "LinkageAttributes", "Location")
_SIZED_BUILT_INS = ("ClipDistance", "CullDistance")
# The built-in inputs that an earlier shader writes. The others ask nothing of anyone.
_FROM_A_SHADER = (
    *_SIZED_BUILT_INS,
    *("Position", "PointSize", "Layer", "ViewportIndex", "TessLevelInner", "TessLevelOuter"),
)
_WITH_THE_APPLICATION = {("Vertex", "Input"), ("Fragment", "Output")}
_MOST_BUILT_INS = 64  # in a block; a larger one is compared as any other block is


class StageInterfaces:
    """Reads the inputs, outputs and parameters of one module's entry points."""

    def __init__(self, side: ModuleInterface) -> None:
        self.side = side
        self._functions = {function.id: function for function in side.module.functions}
        variables = [v for v in side.variables if v.literals[0] in _IGNORED]
        # glslang declares all of gl_PerVertex, whatever the shader does with it.
        peeled = {v.result: side.types.peel(side.types.held_by(v)) for v in variables}
        blocks = {v: len(arrays) for v, (arrays, t) in peeled.items() if _has_built_ins(side, t)}
        self._used_built_ins = used_members(side, blocks)
        self._variables = {variable.result: variable for variable in variables}
        self._known: dict[tuple[int, str], list[Item]] = {}

    def of(self, entry: EntryPoint) -> list[Item]:
        ids = (id_ for id_ in dict.fromkeys(entry.interface) if id_ in self._variables)
        listed = [item for id_ in ids for item in self._items(id_, entry.model)]
        return listed + list(self._parameters(entry)) if entry.model == "Kernel" else listed

    def unlisted(self) -> list[Item]:
        """The inputs and outputs that no entry point lists, if used or in a library."""
        module = self.side.module
        listed = {id_ for entry in module.entry_points for id_ in entry.interface}
        ids = [id_ for id_ in self._variables if id_ not in listed]
        if ids and module.entry_points:
            used = set().union(*map(self.side.code.named_by, module.functions))
            ids = [id_ for id_ in ids if id_ in used]
        return [item for id_ in ids for item in self._items(id_, "")]

    def _items(self, id_: int, model: str) -> list[Item]:
        """The items of an input or output variable. `model` is empty for an unknown stage."""
        if (id_, model) not in self._known:
            variable = self._variables[id_]
            is_host = (model, variable.literals[0]) in _WITH_THE_APPLICATION
            items = [
                item for item in self._variable(variable, model) if _matters_to_others(item, model)
            ]
            for item in items:
                is_captured = item.kind == "output" and _has_offset(self.side, item)
                item.affects = "application" if is_host or is_captured else "stage"
                item.is_captured = is_captured
            self._known[id_, model] = items
        return self._known[id_, model]

    def _variable(self, variable: Instruction, model: str) -> Iterator[Item]:
        side, storage = self.side, variable.literals[0]
        kind, type_ = storage.lower(), side.types.held_by(variable)
        item = side.item(kind, kind, variable.result)
        inside = members(side, side.elements[variable], frozenset())
        if "BuiltIn" in item.traits:
            yield self._built_in(item, type_)
        elif item.id in self._used_built_ins:
            used = self._used_built_ins[item.id]
            for member in inside:
                if used is None or member.id in used:
                    traits = item.traits | member.traits | member.place
                    yield self._built_in(Item(kind, kind, item.id, "", traits), member.type)
        else:
            if inside and "Location" in inside[0].place:
                item.traits["Location"] = inside[0].place["Location"]
            item.place_by("Location", "Component", "Index")
            # Only the fragment shader's inputs say how to interpolate.
            interpolates = storage == "Input" and model in ("Fragment", "")
            ignored = _IGNORED[storage]
            if not interpolates:
                ignored |= qualifiers.INTERPOLATION
            with_contents(side, item, type_, ignored)
            is_arrayed = model in ARRAYED[storage] or "PerVertexKHR" in item.traits
            if is_arrayed and "Patch" not in item.traits and (arrays := side.types.peel(type_)[0]):
                side.give_type(item, arrays[0].ids[0])
            yield item

    def _built_in(self, item: Item, type_: int) -> Item:
        """Make the item a built-in. Its type is ignored, except for the number of distances."""
        item.noun, item.name = f"built-in {item.kind}", ""
        item.place_by("BuiltIn")
        for name in _IMPLIED_BY_BUILT_IN:
            item.traits.pop(name, None)
        if item.built_in in _SIZED_BUILT_INS:
            name = "count" if item.kind == "input" else qualifiers.WRITTEN
            item.traits[name] = count(self.side, self.side.types.peel(type_)[0][-1:])
        return item

    def _parameters(self, entry: EntryPoint) -> Iterator[Item]:
        function = self._functions.get(entry.function)
        if not function:
            return
        for index, parameter in enumerate(function.parameters):
            item = self.side.item("kernel-parameter", "kernel parameter", parameter.result)
            item.place["position"] = self.side.value([number(index)])
            self.side.give_type(item, parameter.ids[0])
            yield item


def _matters_to_others(item: Item, model: str) -> bool:
    """Whether an item asks anything of another stage or the application. Most built-ins do not."""
    is_named_built_in = item.built_in[:1].isalpha()  # one newer than the grammar has a number
    if item.kind == "output" or not is_named_built_in:
        return True
    return item.built_in in _FROM_A_SHADER or (item.built_in, model) == ("PrimitiveId", "Fragment")


def _has_offset(side: ModuleInterface, item: Item) -> bool:
    """Whether an output or its member has an offset, so that transform feedback captures it."""
    inside = members(side, side.types.peel(item.type)[1], frozenset())
    return "Offset" in item.traits or any("Offset" in member.place for member in inside)


def _has_built_ins(side: ModuleInterface, type_: int) -> bool:
    inside = members(side, type_, frozenset())
    return 0 < len(inside) <= _MOST_BUILT_INS and all(
        "BuiltIn" in member.traits for member in inside
    )
