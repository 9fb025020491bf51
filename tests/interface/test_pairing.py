"""Names explain a change, and the matcher can neither invent nor hide one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.interface.building import (
    bound,
    parse,
    said,
    shader,
    stripped,
    struct,
    unmatched,
)


def textures(**bindings):
    """The code uses each in turn."""
    loads = [f"%load{n} = OpLoad %texture %{name}" for n, name in enumerate(bindings)]
    variables = [bound(name, "texture", binding) for name, binding in bindings.items()]
    return shader(*variables, body="\n".join(loads))


def test_two_resources_swap_bindings():
    assert said(textures(color=0, normal=1), textures(color=1, normal=0)) == [
        "descriptor: sampled image normal moved from binding 1 to 0 in set 0",
        "descriptor: sampled image color moved from binding 0 to 1 in set 0",
    ]
    assert len(said(textures(tex0=0, tex1=1), textures(tex0=1, tex1=0))) == 2


def test_a_resource_takes_the_place_of_another():
    assert said(textures(color=0, normal=1), textures(normal=0)) == [
        "descriptor: sampled image normal moved from binding 1 to 0 in set 0",
        "descriptor: sampled image color removed (texture2D, set 0, binding 0)",
    ]


def test_an_authors_numbered_names_are_names():
    assert "descriptor: sampled image tex2 moved from binding 1 to 0 in set 0" in unmatched(
        textures(tex1=0, tex2=1), textures(tex2=0, tex3=1)
    )


@pytest.mark.parametrize(
    "new",
    [
        textures(color=0, normal=1),
        textures(x_2=0, x_3=1),
        textures(x_2=1, x_1=0),
        textures(x_1=0, x_2=1, alias=1),
        stripped(textures(x_1=1, x_2=0)),
    ],
)
def test_the_same_bindings_under_other_names(new):
    assert unmatched(textures(x_1=0, x_2=1), new) == []


def test_a_renamed_resource_that_also_changed():
    assert said(
        shader(bound("a", "texture", 0)), shader(bound("b", "texture", 0, "Invariant"))
    ) == ["descriptor: sampled image b (was a; set 0, binding 0) is now invariant"]


ALIASES = stripped(
    shader(
        struct("A", "float a 0", "int b 4"),
        struct("B", "int a 0", "int b 4"),
        bound("a", "A", 0, storage="StorageBuffer"),
        bound("b", "B", 0, storage="StorageBuffer"),
        bound("c", "A", 1, storage="StorageBuffer"),
    )
)
VARIABLES = [i.result for i in parse(ALIASES).globals if i.form.name == "OpVariable"]


@given(st.permutations(VARIABLES))
def test_any_pairing_of_ids(shuffled):
    pairing = list(zip(VARIABLES, shuffled, strict=True))
    assert unmatched(ALIASES, ALIASES, pairing) == []
    assert unmatched(ALIASES, ALIASES.replace("Binding 1", "Binding 2"), pairing) == [
        "descriptor: storage buffer moved from binding 1 to 2 in set 0"
    ]
