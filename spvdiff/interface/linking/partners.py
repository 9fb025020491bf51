"""Which stages of a folder make a pipeline. Only their names and what fitted before can tell."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from spvdiff.align.by_key import bucket
from spvdiff.interface.linking.varyings import Stage, Varying

# The stages that may come just before each. Of a row, a pipeline has the first that is there.
_BEFORE = {
    "TessellationControl": [["Vertex"]],
    "TessellationEvaluation": [["TessellationControl"]],
    "Geometry": [["TessellationEvaluation", "Vertex"]],
    "Fragment": [["Geometry", "TessellationEvaluation", "Vertex"], ["MeshEXT"], ["MeshNV"]],
}
# What a file's name may call each stage.
_WORDS = {
    "Vertex": "vertex|vert|vsh|vs",
    "TessellationControl": "tesc|tcs|hull|hs",
    "TessellationEvaluation": "tese|tes|domain|ds",
    "Geometry": "geometry|geom|gs",
    "Fragment": "fragment|frag|pixel|fsh|fs|ps",
    "MeshEXT": "mesh|ms",
    "MeshNV": "mesh|ms",
}

Link = tuple[int, int]  # the indexes of a stage and of the one after it


def find_links(stages: Sequence[Stage], wanted: Collection[int]) -> dict[Link, bool]:
    """The links of the wanted stages, each with whether it shows who reads the first's outputs.

    Stages of one stem are linked. One that is left without a partner on a side is linked to every
    stage that it fitted there before.
    """
    fit = _Fit(stages)
    links = dict(_within_stems(stages, fit))
    fitting = [link for link in links if fit.before(link) or fit.now(link)]
    has_next = {link[0] for link in fitting if links[link]}
    has_previous = {link[1] for link in fitting}
    by_model = bucket((stage.key[0], n) for n, stage in enumerate(stages))
    for model, rows in _BEFORE.items():
        producers = [n for row in rows for before in row for n in by_model.get(before, ())]
        wanted_producers = [n for n in producers if n in wanted]
        for second in by_model.get(model, ()):
            has_inputs = fit.has_inputs(second)
            for first in producers if second in wanted else wanted_producers:
                is_lone = second not in has_previous or (has_inputs and first not in has_next)
                if is_lone and fit.before((first, second)):
                    links.setdefault((first, second), has_inputs)
    return {link: links[link] for link in links if link[0] in wanted or link[1] in wanted}


def _within_stems(stages: Sequence[Stage], fit: "_Fit") -> Iterator[tuple[Link, bool]]:
    """Link the stages whose files have the same stem.

    Where a stem has several stages of one kind, those that fit each other are linked.
    """
    files = Counter(stage.path for stage in stages)
    stems = ((_stem(s) if files[s.path] == 1 else s.path, n) for n, s in enumerate(stages))
    for numbers in bucket(stems).values():
        by_model = bucket((stages[n].key[0], n) for n in numbers)
        for second in numbers:
            for row in _BEFORE.get(stages[second].key[0], ()):
                producers = next((by_model[model] for model in row if model in by_model), [])
                links = [(first, second) for first in producers]
                if len(links) == 1:
                    yield links[0], True
                    continue
                fitting = list(filter(fit.before, links)) or list(filter(fit.now, links))
                yield from ((link, fit.has_inputs(second)) for link in fitting)


def _stem(stage: Stage) -> tuple[str, ...]:
    """The words of a stage's file name, without the last one that names the stage."""
    words = re.split(r"[._-]|(?<=[a-z0-9])(?=[A-Z])", posixpath.basename(stage.path))
    for at in reversed(range(len(words))):
        if re.fullmatch(_WORDS[stage.key[0]], words[at], re.IGNORECASE):
            return (*words[:at], *words[at + 1 :])
    return tuple(words)


class _Fit:
    """Whether a stage writes all that the next one reads. Built-ins play no part."""

    def __init__(self, stages: Sequence[Stage]) -> None:
        def taken(varyings: Sequence[Varying]) -> frozenset[object]:
            located = (v for v in varyings if isinstance(v.place[0], int))
            return frozenset(slot for varying in located for slot in varying.slots)

        self._written = [[*map(taken, stage.outputs)] for stage in stages]
        self._read = [[*map(taken, stage.inputs)] for stage in stages]

    def before(self, link: Link) -> bool:
        return self._read[link[1]][0] <= self._written[link[0]][0]

    def now(self, link: Link) -> bool:
        return self._read[link[1]][1] <= self._written[link[0]][1]

    def has_inputs(self, stage: int) -> bool:
        """Whether the stage read any input. If not, it fitted every stage, which shows nothing."""
        return bool(self._read[stage][0])
