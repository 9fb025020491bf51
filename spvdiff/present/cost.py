"""Counting a document's instructions and words."""

from collections import Counter

from spvdiff.read.binary import HEADER_WORDS
from spvdiff.results.cost import Cost, Counts, total
from spvdiff.spirv import strings
from spvdiff.spirv.debug import debug_instructions
from spvdiff.spirv.instruction import UNKNOWN_CATEGORY, Form, Instruction, Literal
from spvdiff.spirv.module import Document, Module
from spvdiff.spirv.types import Scalar

_DECLARING = ("Mode-Setting", "Extension", "Annotation", "Type-Declaration", "Constant-Creation")
_CLASSES = {
    **dict.fromkeys(_DECLARING, "declaration"),
    **dict.fromkeys(("@exclude", "Reserved", "Miscellaneous", "Debug", UNKNOWN_CATEGORY), "other"),
}
_WITH_TYPED_LITERALS = ("OpConstant", "OpSpecConstant", "OpSwitch")


def cost_of(old: Document, new: Document) -> Cost:
    return Cost(count(old), count(new))


def count(document: Document) -> Counts:
    return total(_count(part.module) for part in document.parts)


def _count(module: Module) -> Counts:
    debug = debug_instructions(module)
    kept = [i for i in module.instructions if i not in debug]
    classes, opcodes = Counter[str](), Counter[str]()
    words = HEADER_WORDS
    for form, times in Counter(i.form for i in kept).items():
        classes[_class(form)] += times
        opcodes[form.operation] += times
        words += times * _words(form)
    words += sum(_high_words(module, i) for i in kept if i.form.name in _WITH_TYPED_LITERALS)
    return Counts(words, classes, opcodes)


def _class(form: Form) -> str:
    if form.name.startswith("OpExtInst") and form.has_type:
        return "extended"
    return _CLASSES.get(form.category) or form.category.lower().replace("_", "-")


def _words(form: Form) -> int:
    texts = [p for p in form.parts if isinstance(p, Literal) and p.is_string]
    in_strings = sum(len(strings.pack(str(text.value))) for text in texts)
    head = 2 if form.has_result else 1  # the opcode and the result
    return head + len(form.parts) - len(texts) + in_strings


def _high_words(module: Module, instruction: Instruction) -> int:
    """How many words an instruction's literals take beyond one each."""
    form, first = instruction.form, instruction.ids[0] if instruction.ids else 0
    type_ = module.types[first if form.has_type else module.type_of(first)]
    if form.unknown or not isinstance(type_, Scalar):
        return 0
    return max(type_.width - 1, 0) // 32 * len(instruction.literals)
