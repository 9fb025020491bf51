"""Finding the changed shader sources of two trees, and the modules that were built from them.

`blur.frag` leads to `blur.frag.spv` and `blur_frag.spv`, or else to `blur.spv`. `blur.slang` leads
to the modules of all its stages.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from spvdiff.align.by_key import bucket
from spvdiff.base.errors import InputError
from spvdiff.base.graphs import preorder
from spvdiff.base.sources import (
    LANGUAGE,
    STAGE,
    included_names,
    is_source,
    may_be_included,
    may_be_source,
    may_include,
)
from spvdiff.base.text import one_line
from spvdiff.triage.trees.files import load_pair
from spvdiff.triage.trees.tree import Pair, Tree, Trees

_LANGUAGE = rf"\.(?:{LANGUAGE})"
_SOURCE_ENDING = re.compile(rf"(?i)(?:\.({STAGE})(?:{_LANGUAGE})?|{_LANGUAGE})\Z")
_MODULE_ENDING = re.compile(rf"(?i)(?:[._]({STAGE}))?(?:{_LANGUAGE})?\.(?:spv|spirv)\Z")


def sources_among(changed: Sequence[Pair], trees: Trees, max_size: int) -> list[Pair]:
    """Those of these files that are the source of a shader, or that one includes."""
    sources, headers = [], []
    for pair in changed:
        sides = load_pair(trees, pair, max_size).sides if may_be_source(pair.path) else []
        if any(is_source(pair.path, side.data) for side in sides):
            sources.append(pair)
        elif may_be_included(pair.path):
            headers.append(pair)
    if headers:
        paths = [pair.path for pair in headers]
        included = _included(trees.whole().new, paths, max_size)
        sources += (pair for pair in headers if pair.path in included)
    return sources


def _included(tree: Tree, more_paths: Collection[str], max_size: int) -> set[str]:
    """The sources of a tree and all that they include, from the tree or from `more_paths`."""
    by_name = bucket((posixpath.basename(path), path) for path in {*tree.paths, *more_paths})

    def text(path: str) -> bytes:
        with suppress(InputError):
            return tree.read(path, max_size) if path in present else b""
        return b""

    def includes(path: str) -> list[str]:
        return [
            other
            for name in included_names(text(path))
            for other in by_name.get(posixpath.basename(name), ())
            if may_include(name, other)
        ]

    present = set(tree.paths)
    sources = [path for path in present if may_be_source(path) and is_source(path, text(path))]
    return set(preorder(sources, includes))


def not_rebuilt(
    sources: Sequence[Pair], trees: Trees, compared: Collection[str], max_size: int
) -> Iterator[tuple[Pair, str | None]]:
    """Each source that has no module among the `compared` paths.

    It comes with a warning if it was edited and has modules, none of which changed.
    """
    if not sources:
        return
    whole = trees.with_unchanged({posixpath.dirname(pair.path) for pair in sources})
    named = ((_name(pair, _MODULE_ENDING), pair) for pair in whole.all_pairs())
    modules = bucket((name[0], (name[1], pair)) for name, pair in named if name)
    for source in sources:
        stem, stage = _name(source, _SOURCE_ENDING) or (source.path, None)
        own = modules.get(stem, [])
        built = [pair for its, pair in own if its == stage or not stage]
        built = built or [pair for its, pair in own if not its]
        if any(pair.path in compared for pair in built):
            continue
        warning = None
        is_edited = source.old and source.new
        if is_edited and built and all(load_pair(whole, p, max_size).is_unchanged for p in built):
            said = f"{source.path} changed and {built[0].path} did not"
            warning = one_line(f"{said}: the shader may not have been rebuilt")
        yield source, warning


def _name(pair: Pair, ending: re.Pattern[str]) -> tuple[str, str | None] | None:
    """A file's path without its ending, and the stage that the ending names."""
    match = ending.search(pair.path)
    return (pair.path[: match.start()], match[1]) if match else None
