"""Comparing a matrix with another, or with the vectors that stand for it."""

from spvdiff.analysis.byte_layout import Placed
from spvdiff.interface import wording
from spvdiff.interface.impact import BREAKING, UNUSED, Assessment, Phrase
from spvdiff.interface.model.matrix_uses import MatrixUse
from spvdiff.interface.model.module import ModuleInterface
from spvdiff.spirv.types import Matrix

_TRANSPOSED = Assessment(False, "its uses are transposed too, so do not transpose the data")
_PARTLY_TRANSPOSED = Assessment(
    True, "its products are transposed too, so check its other uses before you transpose the data"
)
_NOT_TRANSPOSED = Assessment(True, "the data must be transposed")


def matrix_changes(
    old: ModuleInterface,
    new: ModuleInterface,
    before: Placed,
    after: Placed,
    ignored: frozenset[str],
) -> list[Phrase] | None:
    """Describe how a matrix's layout changed.

    None unless both hold the same vectors, or are matrices of one type.
    """
    first, second = old.sizes.columns(before), new.sizes.columns(after)
    are_matrices = all(
        isinstance(t, Matrix) for t in (old.types[before.type], new.types[after.type])
    )
    is_same_type = are_matrices and old.shapes.of(before.type) == new.shapes.of(after.type)
    is_same_data = bool(first and second and first._replace(stride=second.stride) == second)
    if "MatrixStride" in ignored or not (is_same_type or is_same_data):
        return None
    phrases = []
    if first and second:
        strides: list[int | None] = [first.stride, second.stride]
    else:
        strides = [old.sizes.stride(before), new.sizes.stride(after)]
    if strides[0] != strides[1]:
        texts = (str(stride or "none") for stride in strides)
        phrases.append(Phrase(f"changed matrix stride{wording.from_to(*texts)}", BREAKING))
    is_row_major = new.sizes.is_row_major(after)
    is_flipped = are_matrices and old.sizes.is_row_major(before) != is_row_major
    if is_flipped and before.member and after.member:
        uses = old.matrix_uses.of(before.member), new.matrix_uses.of(after.member)
        assessment = _of_transposing(*uses) if is_same_data else BREAKING
        values = ("ColMajor", "RowMajor") if is_row_major else ("RowMajor", "ColMajor")
        phrases.append(
            Phrase(f"is {'now' if is_row_major else 'no longer'} row-major", assessment, values)
        )
    return phrases


def _of_transposing(old: MatrixUse, new: MatrixUse) -> Assessment:
    if not new:
        return UNUSED
    before, after = old & ~MatrixUse.OTHER, new & ~MatrixUse.OTHER
    if before not in (MatrixUse.BEFORE_VECTOR, MatrixUse.AFTER_VECTOR) or not after:
        return BREAKING  # without products, or with both kinds, nothing tells
    if after == before.transposed():
        return _PARTLY_TRANSPOSED if MatrixUse.OTHER in old | new else _TRANSPOSED
    return _NOT_TRANSPOSED if after == before else BREAKING
