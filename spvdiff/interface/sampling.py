"""Which samplers and images the code uses for depth comparison. No declaration has to say so."""

from spvdiff.interface.origins import Origins
from spvdiff.spirv.module import Module

_LEAD_TO_AN_IMAGE = ("OpAccessChain", "OpInBoundsAccessChain", "OpSampledImage", "OpImage")


def used_for_comparison(module: Module) -> set[int]:
    """Every id that leads to the sampled image of a `Dref` instruction."""
    roots = [i.ids[1] for i in module.instructions if "Dref" in i.form.name and len(i.ids) > 1]
    return set(Origins(module, _LEAD_TO_AN_IMAGE).leading_to(roots)) if roots else set()
