"""What stands outside functions, as statements: entry points, structs, resources and constants.

Other types and plain constants are spelled where they are used, so they have none.
"""

from collections.abc import Container, Iterator, Sequence

from spvdiff.align.by_key import bucket
from spvdiff.lift.nodes import Node, Piece, assignment, call, leaf, listed, phrase
from spvdiff.lift.operators import function_name
from spvdiff.lift.statement import Statement
from spvdiff.lift.vocabulary import Vocabulary
from spvdiff.spirv.annotations import AnnotationTarget, decode, is_annotation, target_of
from spvdiff.spirv.instruction import VARIABLES, Instruction, Literal
from spvdiff.spirv.names import built_in_name
from spvdiff.spirv.sections import is_constant, is_type

_QUALIFIERS = {
    "DescriptorSet": "set",
    "Binding": "binding",
    "Location": "location",
    "Component": "component",
    "Index": "index",
    "InputAttachmentIndex": "input_attachment_index",
    "SpecId": "constant_id",
    "Offset": "offset",
    "MatrixStride": "matrix_stride",
    "ColMajor": "column_major",
    "RowMajor": "row_major",
    "Flat": "flat",
    "NoPerspective": "noperspective",
    "NonWritable": "readonly",
    "NonReadable": "writeonly",
    "RelaxedPrecision": "mediump",
}
_ORDER = {name: n for n, name in enumerate(_QUALIFIERS)}
_STORAGE = {
    "Input": "in",
    "Output": "out",
    "Uniform": "uniform",
    "UniformConstant": "uniform",
    "StorageBuffer": "buffer",
    "PushConstant": "push_constant",
    "Workgroup": "shared",
    "Private": "private",
}
_KEYWORDS = {
    "OpCapability": "capability",
    "OpExtension": "extension",
    "OpMemoryModel": "memory_model",
}
_LISTS_EVERY_VARIABLE = (1, 4)  # from this version on, an entry point's interface does


class Declarations:
    """`folded` are the instructions that only follow from a member's move."""

    def __init__(self, words: Vocabulary, folded: Container[Instruction] = ()) -> None:
        self._words = words
        self._module = module = words.module
        self._folded = folded
        entries = module.entry_points
        # One entry point lists what it is expected to, and each exception says so itself.
        self._listed = set(entries[0].interface) if len(entries) == 1 else None

    def statements(self) -> Iterator[list[Statement]]:
        """Those of each instruction that has any."""
        for instruction in self._module.globals:
            form = instruction.form
            if form.name == "OpTypeStruct":
                yield list(self._struct(instruction))
            elif form.name.startswith("OpExecutionMode") and (mode := decode(instruction)):
                node = phrase(
                    "mode ", self._words.name(instruction.ids[0]), ": ", self._words.attribute(mode)
                )
                yield [self._statement(node, instruction)]
            elif not (form.is_debug or is_annotation(form) or self._is_implicit(instruction)):
                yield [self.declare(instruction)]

    def declare(self, instruction: Instruction) -> Statement:
        words, form, id_ = self._words, instruction.form, instruction.result
        operands = [words.operand(operand) for operand in instruction.typed_operands]
        if form.name in _KEYWORDS:
            node = phrase(_KEYWORDS[form.name] + " ", *listed(operands, " "))
        elif form.name == "OpEntryPoint" and not form.unknown:
            return self._entry_point(instruction, operands)
        elif form.name in VARIABLES and not form.unknown:
            node = self._variable(instruction)
        elif is_constant(form) and form.has_type:
            words.term(id_)
            head = self._qualified(id_, "const ", operands[0], " ", words.declared_name(id_))
            node = assignment(head, words.long_constants.get(id_) or words.constant(instruction))
        elif is_type(form) and id_:
            node = phrase("using ", leaf("name", f"_{id_}", id_), " = ", words.type(id_))
        else:
            node = call(function_name(form.name), operands)
            if id_:
                node = assignment(self._qualified(id_, words.declared_name(id_)), node)
        return self._statement(node, instruction)

    def _is_implicit(self, instruction: Instruction) -> bool:
        id_, words = instruction.result, self._words
        if words.is_inlined(id_):
            return is_type(instruction.form) or not (
                words.term(id_) and id_ in words.long_constants
            )
        return instruction.form.name in (
            "OpExtInstImport",
            "OpDecorationGroup",
            "OpTypeStructContinuedINTEL",
        )

    def _statement(self, node: Node, instruction: Instruction) -> Statement:
        words = self._words
        own = [instruction, *words.annotations.get(instruction.result, ())]
        if instruction in words.space.doubtful:
            return Statement("simple", node, instruction, own, instruction)
        marks = frozenset(i.form.key for i in own if not i.form.is_debug)
        return Statement(
            "simple",
            node,
            instruction,
            own,
            (marks, *(words.term(id_).signature for id_ in instruction.ids)),
        )

    def _entry_point(self, instruction: Instruction, operands: Sequence[Node]) -> Statement:
        model, function, name, *_ = operands
        parts: list[Piece] = ["entry ", model, " ", function]
        if name.text != f'"{function.text}"':
            parts += (" as ", name)
        interface = sorted(instruction.ids[1:])
        variables = (self._module.declarations.get(id_) for id_ in interface)
        is_regular = len(set(interface)) == len(interface) and all(
            v and v.form.name in VARIABLES for v in variables
        )
        if self._listed is None or not is_regular:
            parts += ("(", *listed(map(self._words.name, interface)), ")")
        return Statement(
            "simple", phrase(*parts), instruction, [instruction], tuple(instruction.literals)
        )

    def _variable(self, variable: Instruction) -> Node:
        words, id_, storage = self._words, variable.result, variable.literals[0]
        version = tuple(
            int(n) for n in (self._module.header.version or "").split(".") if n.isdigit()
        )
        is_expected = storage in ("Input", "Output") or version >= _LISTS_EVERY_VARIABLE
        exception = ""
        if self._listed is not None and (id_ in self._listed) != is_expected:
            exception = "unlisted " if is_expected else "listed "
        untyped = "untyped " * (variable.form.name != "OpVariable")
        start = f"{exception}{untyped}{_STORAGE.get(storage, storage)} "
        node = self._qualified(
            id_,
            start,
            words.type(words.types.held_by(variable) or variable.ids[0]),
            " ",
            words.declared_name(id_),
        )
        initializer = variable.ids[1 + (variable.form.name != "OpVariable") :]
        return assignment(node, words.operand(initializer[0])) if initializer else node

    def _struct(self, struct: Instruction) -> Iterator[Statement]:
        words, id_ = self._words, struct.result
        about = bucket((target_of(i), i) for i in words.annotations.get(id_, ()))
        name = leaf("type", words.names.declared(self._module, id_), id_)
        yield Statement(
            "open",
            self._qualified(id_, "struct ", name, " {"),
            struct,
            [struct, *about.get(id_, ())],
        )
        for index, type_ in enumerate(words.types.members(id_)):
            own = about.get((id_, index), [])
            member = leaf("member", words.names.declared_member(self._module, id_, index), id_)
            parts = words.type(type_), " ", member
            anchor = id_, words.space.member_number(self._module, id_, index)
            statement = Statement(
                "simple",
                self._qualified((id_, index), *parts),
                anchor,
                [struct, *own],
                words.term(type_).signature,
            )
            if any(i in self._folded and "Offset" in i.literals for i in own):
                statement.content = self._qualified((id_, index), *parts, without="Offset").text
            yield statement
        yield Statement("close", phrase("};"), ("}", struct))

    def _qualified(self, target: AnnotationTarget, *parts: Piece, without: str = "") -> Node:
        """`layout(set = 0, binding = 1) ...`"""
        words, rest, qualifiers = self._words, phrase(*parts), []
        for decoration in words.decorations.get(target, ()):
            name, operands = decoration
            node = words.attribute(decoration)
            if (
                name == "BuiltIn"
                and operands
                and isinstance(said := operands[0], Literal)
                and rest.text.endswith(" " + built_in_name(said.text))
            ):
                node = leaf("keyword", "builtin")
            elif name in _QUALIFIERS and len(operands) < 2:
                word = _QUALIFIERS[name]
                node = (
                    phrase(f"{word} = ", words.operand(operands[0]))
                    if operands
                    else leaf("keyword", word)
                )
            if name != without:
                qualifiers.append((_ORDER.get(name, len(_ORDER)), node.text, node))
        if not qualifiers:
            return rest
        nodes = (node for *_, node in sorted(qualifiers, key=lambda found: found[:2]))
        return Node("layout", ("layout(", *listed(nodes), ") ", rest))
