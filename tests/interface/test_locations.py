"""Which locations and components a type takes."""

import pytest

from spvdiff.analysis.locations import Locations
from tests.interface.building import parse, shader, struct

WIDE = """%half = OpTypeFloat 16
%double = OpTypeFloat 64
%hvec4 = OpTypeVector %half 4
%dvec2 = OpTypeVector %double 2
%dvec3 = OpTypeVector %double 3"""


def located(*declarations):
    """The locations of a module, and the id of its type `%t`."""
    module = parse(shader(WIDE, *declarations))
    (id_,) = (id_ for id_, spelling in module.id_spellings.items() if spelling == "t")
    return Locations(module, module.constants.integer), id_


@pytest.mark.parametrize(
    ("declaration", "count"),
    [
        ("%t = OpTypeInt 64 0", 1),
        ("%t = OpTypeArray %hvec4 %u3", 3),
        ("%t = OpTypeArray %dvec2 %u3", 3),
        ("%t = OpTypeMatrix %dvec3 2", 4),
        ("%t = OpTypeArray %mat4 %u2", 8),
        (struct("t", "float a", "dvec3 b", "mat4 c"), 7),
    ],
)
def test_a_type_has_components_in_every_location_that_it_takes(declaration, count):
    locations, type_ = located(declaration)
    assert locations.count(type_) == count
    assert {c.location for c in locations.components(type_, 5, 0)} == set(range(5, 5 + count))


def test_a_member_follows_the_one_before_unless_it_has_a_location():
    locations, type_ = located(struct("t", "dvec3 a", "float b", "mat4 c; Location 9", "float d"))
    assert list(locations.of_members(type_, 1)) == [1, 3, 9, 13]


def test_each_element_of_an_array_starts_at_the_same_component():
    locations, type_ = located("%t = OpTypeArray %double %u2")
    assert [c[:2] for c in locations.components(type_, 1, 2)] == [(1, 2), (1, 3), (2, 2), (2, 3)]


def test_a_type_that_contains_itself_has_an_end():
    locations, type_ = located("%t = OpTypeStruct %float %t")
    assert locations.count(type_) == 2
    assert len(locations.components(type_, 0, 0)) < 1024
