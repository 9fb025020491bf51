"""Sizes and alignments, stated and standard."""

import pytest

from spvdiff.analysis.byte_layout import ByteLayout, Placed
from tests.support import module, parsed

MODULE = parsed(
    module(
        annotations="""OpDecorate %padded ArrayStride 16
        OpMemberDecorate %Rows 0 Offset 16
        OpMemberDecorate %Rows 0 MatrixStride 8
        OpMemberDecorate %Rows 0 RowMajor""",
        declarations="""%v3 = OpTypeVector %float 3
        %m2x3 = OpTypeMatrix %v3 2
        %padded = OpTypeArray %float %u3
        %packed = OpTypeArray %v3 %u2
        %open = OpTypeRuntimeArray %float
        %Plain = OpTypeStruct %float %v3
        %Rows = OpTypeStruct %m2x3
        %sampler = OpTypeSampler""",
    )
)


@pytest.mark.parametrize(
    ("name", "size", "alignment"),
    [
        ("v3", 12, 16),
        ("m2x3", 32, 16),
        ("padded", 48, 4),
        ("packed", 32, 16),
        ("open", 0, 4),
        ("Plain", 28, 16),
        ("Rows", 40, 16),
        ("sampler", None, None),
    ],
)
def test_extents(name, size, alignment):
    (id_,) = (id_ for id_, spelled in MODULE.id_spellings.items() if spelled == name)
    layout = ByteLayout(MODULE)
    assert (layout.of(Placed(id_)), layout.alignment(id_)) == (size, alignment)
