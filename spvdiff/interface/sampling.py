"""Which samplers and images the code uses for depth comparison. No declaration has to say so."""

from spvdiff.align.by_key import bucket
from spvdiff.base.graphs import preorder
from spvdiff.spirv.module import Module

_CARRIERS = frozenset(
    """OpLoad OpCopyObject OpPhi OpSelect OpAccessChain OpInBoundsAccessChain OpSampledImage
    OpImage OpFunctionCall""".split()  # noqa: SIM905
)


def used_for_comparison(module: Module) -> set[int]:
    """Every id that leads to the sampled image of a `Dref` instruction."""
    roots = [i.ids[1] for i in module.instructions if "Dref" in i.form.name and len(i.ids) > 1]
    if not roots:
        return set()
    sources = bucket(_flows(module))
    return set(preorder(roots, lambda id_: sources.get(id_, ())))


def _flows(module: Module) -> list[tuple[int, int]]:
    """Each id, with one that it may take its value from."""
    parameters = {f.id: [i.result for i in f.parameters] for f in module.functions}
    flows: list[tuple[int, int]] = []
    for function in module.functions:
        for found in function.instructions:
            name, ids = found.form.name, found.ids
            if name in _CARRIERS:
                only_first = "AccessChain" in name or name == "OpFunctionCall"
                flows += ((found.result, id_) for id_ in ids[1 : 2 if only_first else None])
            if name == "OpFunctionCall":
                flows += zip(parameters.get(ids[1], ()), ids[2:], strict=False)
            elif name == "OpStore":
                flows.append((ids[0], ids[1]))
            elif name == "OpReturnValue":
                flows.append((function.id, ids[0]))
    return flows
