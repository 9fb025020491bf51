"""Reading an instruction's operands as glslang prints them.

Every number is a word, as in a binary. Enumerants have glslang's own spellings, and the bits of a
mask are separate names. Where the listing has lost something, the form's `unknown` is `LOST`.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

from spvdiff.read.damage import DamageError
from spvdiff.read.operands import LOST, Context, OperandReader, Token
from spvdiff.spirv.grammar import Enumeration, Grammar, Signature
from spvdiff.spirv.opcodes import EXTENDED_INSTRUCTIONS

BAD = "Bad"  # glslang's name for whatever it has no name for
DROPPED = "Dropped"  # with a count: our name for operand words that glslang did not print

# Spellings that are neither a name nor an alias, once a leading kind is taken off. No suffix is
# guessed: `FooEXT` and `FooNV` often have different values.
_SPELLINGS = {
    "BuiltIn": {"HitLLSSRadiiNV": "HitLSSRadiiNV"},
    "Capability": {"RayTraversalPrimitiveCullingProvisionalKHR": "RayTraversalPrimitiveCullingKHR"},
    "CooperativeMatrixOperands": {
        "SaturatingAccumulation": "SaturatingAccumulationKHR",
        **{
            f"{matrix}SignedComponents{suffix}": f"Matrix{matrix}SignedComponentsKHR"
            for matrix in ("A", "B", "C", "Result")
            for suffix in ("", "KHR")
        },
    },
    "ExecutionMode": {
        "MaximallyReconverges": "MaximallyReconvergesKHR",
        "SubgroupUniformControlFlow": "SubgroupUniformControlFlowKHR",
    },
}
# These are always printed by name, so a number in their place means that the names are missing.
_NAMED_MASKS = frozenset(
    (
        "CooperativeMatrixOperands",
        "FunctionControl",
        "ImageOperands",
        "LoopControl",
        "MemoryAccess",
        "SelectionControl",
        "TensorAddressingOperands",
    )
)
# The specification says what the parameters of these are, whatever the decoration or mode.
_ONLY_LITERALS = frozenset(("OpDecorate", "OpMemberDecorate", "OpExecutionMode"))
_ONLY_IDS = frozenset(("OpDecorateId", "OpMemberDecorateIdEXT", "OpExecutionModeId"))
# glslang prints all the operands of these as ids, literals too.
_LABELS_PROVE_NOTHING = EXTENDED_INSTRUCTIONS | {"OpSpecConstantOp"}
_IMAGE_FLAGS = ("depth", "array", "multi-sampled")
_IMAGE_USES = ("runtime", "sampled", "nonsampled")


class ListingReader(OperandReader):
    """Reads the operands of one entry of a listing.

    `labelled` gives the numbers that the line prints with a label.
    """

    def __init__(
        self,
        signature: Signature,
        items: Sequence[Token],
        context: Context,
        grammar: Grammar,
        labelled: Callable[[], set[int]],
    ) -> None:
        super().__init__(signature, items, context, grammar)
        self.find_labelled = labelled
        self.kind = ""
        self.ends_dropped = bool(items) and str(items[-1]).startswith(DROPPED)
        if self.ends_dropped or BAD in items or signature.name == "Op" + BAD:
            self.unknown = LOST

    @cached_property
    def labelled(self) -> set[int]:
        return self.find_labelled()

    def _read_expected(self) -> None:
        """Read the printed operands. The mark for dropped ones is no operand, and stays last."""
        items = self.items
        self.items = items[:-1] if self.ends_dropped else items
        try:
            super()._read_expected()
        finally:
            self.items = items

    def _read_kind(self, kind: str) -> None:
        self.kind = kind
        super()._read_kind(kind)

    def _enumerated_value(self, enumeration: Enumeration) -> Token:
        item = self.items[self.at]
        if isinstance(item, int):
            if self.kind not in _NAMED_MASKS:
                return item
            self.unknown = LOST
            self.at -= 1  # the mask takes no item
            return BAD
        names = [self._standard(item, enumeration)]
        while enumeration.is_mask and names != ["None"] and self._mask_goes_on(enumeration):
            self.at += 1
            names.append(self._standard(str(self.items[self.at]), enumeration))
        return self._named_value(names, enumeration)

    def _mask_goes_on(self, enumeration: Enumeration) -> bool:
        """Whether the next name is another bit of this mask.

        An unknown name is, unless it belongs to the operand that comes next.
        """
        name = self.items[self.at + 1] if self.at + 1 < len(self.items) else 0
        if isinstance(name, int) or name == "None" or name[0] == '"':
            return False
        if self._standard(name, enumeration) in enumeration.values or not self.expected:
            return True
        following = self.grammar.core.enumeration(self.expected[-1].rstrip("?*"))
        return not following or name not in following.values

    def _standard(self, name: str, enumeration: Enumeration) -> str:
        if name in enumeration.values:
            return name
        name = name.removeprefix(self.kind) or name
        return _SPELLINGS.get(self.kind, {}).get(name, name)

    def _keep_word(self, word: int) -> None:
        name = self.signature.name
        if name in _ONLY_LITERALS:
            self._take(str(word), word)
        elif name in _ONLY_IDS or (word in self.labelled and name not in _LABELS_PROVE_NOTHING):
            self._read_id()
        else:
            super()._keep_word(word)


def image_items(items: list[Token]) -> list[Token]:
    """Turn the printed operands of `TypeImage` into those of the binary.

    `TypeImage` prints `<type> <Dim> [depth] [array] [multi-sampled] <use> format:<format>`.
    """
    rest = items[2:]
    flags = []
    for flag in _IMAGE_FLAGS:
        if rest[:1] == [flag]:
            flags.append(1)
            del rest[0]
        else:
            flags.append(0)
    match rest:
        case [str(use), str(format_), *access] if use in _IMAGE_USES and format_[:7] == "format:":
            return [*items[:2], *flags, _IMAGE_USES.index(use), format_[7:] or BAD, *access]
    raise DamageError("OpTypeImage is cut short or damaged: expected its use and then its format")
