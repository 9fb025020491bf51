"""Finding shaders whose source changed while the module beside it did not."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from spvdiff.align.by_key import bucket
from spvdiff.base.text import one_line
from spvdiff.triage.files import load_pair
from spvdiff.triage.trees import Pair, Trees

_STAGE = "vert|tesc|tese|geom|frag|comp|task|mesh|rgen|rint|rahit|rchit|rmiss|rcall|vs|fs|ps|cs"
_LANGUAGE = r"\.(?:glsl|hlsl|slang|wgsl|cl)"
_SOURCE_ENDING = re.compile(rf"(?i)(?:\.({_STAGE})(?:{_LANGUAGE})?|{_LANGUAGE})\Z")
_MODULE_ENDING = re.compile(rf"(?i)(?:[._]({_STAGE}))?(?:{_LANGUAGE})?\.(?:spv|spirv)\Z")


def stale_warnings(trees: Trees, pairs: Sequence[Pair], max_size: int) -> Iterator[str]:
    """A warning for each changed source that has modules of its name, none of which changed.

    `blur.frag` leads to `blur.frag.spv` and `blur_frag.spv`, or else to `blur.spv`. `blur.slang`
    leads to the modules of all its stages.
    """
    sources = [(name, p) for p in pairs if p.old and p.new and (name := _name(p, _SOURCE_ENDING))]
    if not sources:
        return
    whole = trees.with_unchanged({posixpath.dirname(pair.path) for _, pair in sources})
    named = ((_name(pair, _MODULE_ENDING), pair) for pair in whole.all_pairs())
    modules = bucket((name[0], (name[1], pair)) for name, pair in named if name)
    for (stem, stage), source in sources:
        own = modules.get(stem, [])
        built = [pair for its, pair in own if its == stage or not stage]
        built = built or [pair for its, pair in own if not its]
        is_changed = bool(built) and not load_pair(trees, source, max_size).is_unchanged
        if is_changed and all(load_pair(whole, pair, max_size).is_unchanged for pair in built):
            said = f"{source.path} changed and {built[0].path} did not"
            yield one_line(f"{said}: the shader may not have been rebuilt")


def _name(pair: Pair, ending: re.Pattern[str]) -> tuple[str, str | None] | None:
    """A file's path without its ending, and the stage that the ending names."""
    found = ending.search(pair.path)
    return (pair.path[: found.start()], found[1]) if found else None
