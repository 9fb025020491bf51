"""Judging changes between stages by the other shaders of their folder, changed or not."""

import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from spvdiff.align.by_key import bucket
from spvdiff.base.errors import InputError
from spvdiff.base.options import Options
from spvdiff.base.text import one_line
from spvdiff.interface import find_changes
from spvdiff.interface.linking.links import Pipelines
from spvdiff.interface.linking.varyings import Stage, stages_in, unchanged_stages
from spvdiff.pipeline import compare
from spvdiff.results.interface import finished
from spvdiff.spirv.grammar import load_grammar
from spvdiff.triage.groups.grouping import FileResult
from spvdiff.triage.running.workers import Workers
from spvdiff.triage.trees.files import Loaded, Skipped, load_pair, read_sides
from spvdiff.triage.trees.tree import Pair, Selection, Trees


@dataclass(frozen=True)
class _StageJob:
    options: Options

    def __call__(self, file: Loaded) -> list[Stage] | str:
        """Reads the stages of a file, or gives the reason why it could not be read."""
        path = file.pair.path
        is_unchanged = file.is_unchanged or not file.pair.new
        try:
            documents = read_sides(file._replace(new=None) if is_unchanged else file, self.options)
            if not documents or is_unchanged:
                return unchanged_stages(path, documents[0]) if documents else []
            diff = compare(*documents, self.options)
            return stages_in(path, diff, find_changes(diff, load_grammar(self.options.grammar)))
        except Skipped:
            return []
        except InputError as error:
            return self.failed(file, error.cause)

    def failed(self, file: Loaded, cause: str) -> str:
        return f"{file.pair.path}: {cause}"


def judged_with_partners(
    waiting: Iterable[FileResult],
    renames: list[Pair],
    trees: Trees,
    options: Options,
    workers: Workers,
) -> Iterator[FileResult]:
    """Judges these results again, now that the other stages of their folders have a say."""
    by_folder = bucket((posixpath.dirname(result.file.real_path), result) for result in waiting)
    whole = trees.with_unchanged(by_folder.keys())
    pairs = bucket((posixpath.dirname(pair.path), pair) for pair in _pairs(whole, renames))
    for folder, own in by_folder.items():
        files = (load_pair(whole, pair, options.max_size) for pair in pairs.get(folder, ()))
        by_file = list(workers.map(_StageJob(options), files))
        if trouble := next((each for each in by_file if isinstance(each, str)), None):
            warning = one_line(f"the stages of a folder were not linked: {trouble}")
            yield from (result._replace(warnings=(*result.warnings, warning)) for result in own)
            continue
        stages = [stage for each in by_file if not isinstance(each, str) for stage in each]
        pipelines = Pipelines(stages, (result.file.real_path for result in own))
        for result in own:
            changes = finished(pipelines.judge(result.file.real_path, result.file.interface))
            yield result._replace(file=replace(result.file, interface=changes))


def _pairs(trees: Trees, renames: list[Pair]) -> list[Pair]:
    """The files of the new tree and, with `--partial`, those that only the old tree has."""
    renamed = {path for pair in renames for path in (pair.old, pair.new)}
    return renames + [
        pair
        for pair in trees.all_pairs()
        if (pair.new or trees.selection.partial)
        and pair.path not in renamed
        and Selection(exclude=trees.selection.exclude).wants(pair)
    ]
