"""Each word of the grammar is modelled, is meaningless for a stated reason, or stops a proof."""

import pytest

from spvdiff.prove.ir.types import Obstacle
from spvdiff.prove.lower import qualifiers
from spvdiff.spirv.grammar import load_grammar
from tests.prove.refusals import refusal
from tests.support import module

CORE = load_grammar().core
VOCABULARIES = {
    "Decoration": qualifiers.DECORATIONS,
    "MemoryAccess": qualifiers.MEMORY_OPERANDS,
    "ImageOperands": qualifiers.IMAGE_OPERANDS,
    "ExecutionMode": qualifiers.EXECUTION_MODES,
    "LoopControl": qualifiers.LOOP_CONTROLS,
    "FunctionControl": qualifiers.FUNCTION_CONTROLS,
    "StorageClass": qualifiers.STORAGE_CLASSES,
    "Type": qualifiers.TYPES,
}
SHADER = module(
    """OpBranch %loop
    %loop = OpLabel
    OpLoopMerge %end %loop None
    OpBranchConditional %true %end %loop
    %end = OpLabel
    %at = OpAccessChain %to_float %buffer %u0
    %x = OpLoad %float %at None
    %picture = OpLoad %Image %image
    %texel = OpImageRead %float %picture %u1 None
    %sum = OpFAdd %float %x %texel
    OpStore %at %sum""",
    annotations="""OpDecorate %Block BufferBlock
    OpMemberDecorate %Block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0
    OpDecorate %image DescriptorSet 0
    OpDecorate %image Binding 1""",
    declarations="""%u0 = OpConstant %uint 0
    %Block = OpTypeStruct %float
    %to_block = OpTypePointer Uniform %Block
    %to_float = OpTypePointer Uniform %float
    %buffer = OpVariable %to_block Uniform
    %Image = OpTypeImage %float 1D 0 0 0 2 R32f
    %to_image = OpTypePointer UniformConstant %Image
    %image = OpVariable %to_image UniformConstant""",
)


def enumerants(kind):
    enumeration = CORE.enumeration(kind)
    return [enumeration.by_value(value) for value in sorted(set(enumeration.values.values()))]


def names(kind):
    if kind == "Type":
        return [signature.name for signature in CORE if signature.name.startswith("OpType")]
    return [enumerant.name for enumerant in enumerants(kind)]


def operands(kinds):
    """Some operands of these kinds, without those that may be left out."""
    words = []
    for kind in kinds:
        if kind.startswith("Id"):
            words.append("%u2")
        elif kind == "LiteralString":
            words.append('"text"')
        else:
            words.append(names(kind)[0] if CORE.enumeration(kind.rstrip("?*")) else "2")
    return " ".join(word for word, kind in zip(words, kinds, strict=True) if kind[-1] not in "?*")


def spelled(enumerant):
    return f"{enumerant.name} {operands(enumerant.parameters)}"


def id_suffix(enumerant):
    return "Id" if any(kind.startswith("Id") for kind in enumerant.parameters) else ""


def added(line):
    return SHADER.replace("OpDecorate", f"{line}\nOpDecorate", 1)


def proved(kind, edit):
    """The enumerants of a kind with which an edit of the shader is proved the same."""
    return {each.name for each in enumerants(kind) if not refusal(SHADER, edit(each))}


@pytest.mark.parametrize("kind", VOCABULARIES)
def test_each_word_has_one_standing(kind):
    vocabulary = VOCABULARIES[kind]
    assert {*vocabulary.modelled, *vocabulary.meaningless} <= set(names(kind))
    for name in names(kind):
        if name in vocabulary.meaningless:
            assert vocabulary.meaningless[name] and name not in vocabulary.modelled
            assert vocabulary.known([name]) == []
        elif name in vocabulary.modelled:
            assert vocabulary.known([name]) == [name]
        else:
            with pytest.raises(Obstacle, match=f"^the {vocabulary.noun} {name}$"):
                vocabulary.known([name])


def test_a_decoration_on_a_result():
    def edit(each):
        return added(f"OpDecorate{id_suffix(each)} %sum {spelled(each)}")

    stricter = {"NoContraction", "NonUniform"}
    assert proved("Decoration", edit) == {*qualifiers.DECORATIONS.meaningless, *stricter}


@pytest.mark.parametrize("target", ["OpDecorate{} %buffer", "OpMemberDecorate{} %Block 0"])
def test_no_decoration_without_a_model_is_passed_over_on_memory(target):
    known = {*qualifiers.DECORATIONS.modelled, *qualifiers.DECORATIONS.meaningless}
    for each in enumerants("Decoration"):
        suffix = id_suffix(each) and ("IdEXT" if "Member" in target else "Id")
        if each.name not in known:
            new = added(f"{target.format(suffix)} {spelled(each)}")
            reason = refusal(SHADER, new)
            assert reason.startswith(("not ", "NEW is not ")), each.name
            assert "decoration" in reason, each.name


def test_an_execution_mode():
    def edit(each):
        return added(f"OpExecutionMode{id_suffix(each)} %main {spelled(each)}")

    assert proved("ExecutionMode", edit) == {*qualifiers.EXECUTION_MODES.meaningless}


@pytest.mark.parametrize(
    ("kind", "place", "idle"),
    [
        ("MemoryAccess", "%at None", {"Aligned"}),  # a logical pointer is aligned anyway
        ("ImageOperands", "%u1 None", {"ZeroExtend"}),  # a float is not extended
        ("LoopControl", "%loop None", set()),
        ("FunctionControl", "%void None", set()),
    ],
)
def test_a_bit_of_a_mask(kind, place, idle):
    def edit(each):
        return SHADER.replace(place, place.replace("None", spelled(each)))

    assert proved(kind, edit) == {*VOCABULARIES[kind].meaningless, *idle}


def with_a_store(storage, type_, declarations=""):
    """The shader with a new variable, to which it stores an undefined value."""
    declarations += f"""
    %to_extra = OpTypePointer {storage} {type_}
    %extra = OpVariable %to_extra {storage}
    %anything = OpUndef {type_}
    %main = """
    store = "OpStore %extra %anything\nOpReturn"
    return SHADER.replace("%main = ", declarations).replace("OpReturn", store)


def test_a_storage_class():
    unseen = {"Private", "Workgroup", "RayPayloadKHR", "CallableDataKHR"}
    assert proved("StorageClass", lambda each: with_a_store(each.name, "%uint")) == unseen


def test_a_type_without_a_model():
    known = {*qualifiers.TYPES.modelled, *qualifiers.TYPES.meaningless}
    for signature in map(CORE.by_name, sorted(set(names("Type")) - known)):
        if signature.operands[0] == "IdResult":
            declaration = f"%Extra = {signature.name} {operands(signature.operands[1:])}"
            new = with_a_store("Private", "%Extra", declaration)
            assert refusal(SHADER, new) == f"not modelled: the type {signature.name}"
