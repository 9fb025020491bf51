"""The ids that release 2.0.0 printed still approve the changes that are now worded otherwise."""

import pytest

from spvdiff.results.gate import Gate
from tests.interface.building import heap_shader
from tests.support import diff_text, module


def passes(old, new, id_):
    diff = diff_text(old, new)
    return not Gate("breaking", frozenset([id_])).fails(diff.verdict, diff.interface)


@pytest.mark.parametrize(
    ("added", "id_"),
    [
        ("OpCapability SplitBarrierINTEL", "8e46441070"),
        ("OpCapability AbortKHR", "331f5b3e88"),
        ("OpCapability RayTracingOpacityMicromapEXT", "77b2fec886"),
        ('OpExtension "SPV_KHR_abort"', "a783b670c5"),
    ],
)
def test_a_capability_or_an_extension_that_newer_tables_know_better(added, id_):
    old = module("")
    new = old.replace("OpCapability Shader", f"OpCapability Shader\n{added}")
    assert passes(old, new, id_)
    assert not passes(old, new, "0123456789")


def test_a_member_of_a_buffer_in_a_heap():
    assert passes(heap_shader("uint count 8"), heap_shader("uint count 0"), "7b6b62b4c4")
