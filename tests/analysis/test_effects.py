"""What may move past what."""

import pytest

from spvdiff.analysis.effects import PURE as NO_EFFECTS
from spvdiff.analysis.effects import EffectModel
from tests.effects import OBSTACLES, PURE, VALUES, shader
from tests.support import module, parsed


def last_effects(text, count):
    """The model, and the effects of the last instructions of `main`."""
    found = parsed(text)
    model = EffectModel(found)
    return model, [model.of(i) for i in found.functions[0].blocks[-1].instructions[-count - 1 : -1]]


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_the_values_that_may_not_pass(obstacle):
    def conflicts(value):
        model, (first, second) = last_effects(shader(f"{obstacle}\n%x = {value}"), 2)
        assert model.conflict(first, second) == model.conflict(second, first)
        return model.conflict(first, second)

    assert {name for name, value in VALUES.items() if conflicts(value)} == OBSTACLES[obstacle]


def test_which_values_are_pure():
    pure = {n for n, v in VALUES.items() if last_effects(shader(f"%x = {v}"), 1)[1] == [NO_EFFECTS]}
    assert pure == PURE


@pytest.mark.parametrize(
    ("model", "built_in", "is_volatile"),
    [
        ("GLCompute", "SubgroupSize", False),
        ("RayGenerationKHR", "SubgroupSize", True),
        ("IntersectionKHR", "RayTmaxKHR", True),
        ("IntersectionKHR", "PrimitiveId", False),
    ],
)
def test_built_ins_are_volatile_where_vulkan_says_so(model, built_in, is_volatile):
    text = module(
        "%x = OpLoad %uint %v",
        declarations="%p = OpTypePointer Input %uint\n%v = OpVariable %p Input",
        annotations=f"OpDecorate %v BuiltIn {built_in}",
    )
    (effects,) = last_effects(text.replace("GLCompute", model), 1)[1]
    assert effects.is_observable == is_volatile


def test_a_load_of_a_whole_struct_is_as_volatile_as_any_member():
    assert last_effects(shader("%x = OpLoad %Marked %marked"), 1)[1][0].is_observable


def test_a_trace_writes_through_its_payload():
    trace = "OpTraceRayKHR %n %n %n %n %n %n %uv %f1 %uv %f1 %local"
    model, effects = last_effects(shader(f"%x = OpLoad %uint %local\n{trace}"), 2)
    assert model.conflict(*effects)


@pytest.mark.parametrize("callee", ["%main", "%imported"])
def test_recursion_and_functions_without_bodies_have_every_effect(callee):
    text = shader(f"%x = OpLoad %uint %local\n%c = OpFunctionCall %void {callee}")
    model, effects = last_effects(text + "%imported = OpFunction %void None %fn\nOpFunctionEnd", 2)
    assert model.conflict(*effects)


def test_a_pointer_parameter_may_be_any_global_but_no_local():
    found = parsed(shader(""))
    memory, ids = EffectModel(found).memory, {name: n for n, name in found.id_spellings.items()}
    regions = {name: memory.locate(ids[name]).region for name in ("in", "out", "a", "b", "local")}
    aliases = {n for n, region in regions.items() if memory.may_alias([region], {regions["in"]})}
    assert aliases == {"in", "out", "a", "b"}
    assert not memory.may_alias([regions["a"]], {regions["b"]})
