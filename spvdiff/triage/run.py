"""The steps of a triage: examine every file, pair the renamed ones, and group."""

from collections.abc import Callable, Iterator

from spvdiff.base.options import Options
from spvdiff.base.text import one_line
from spvdiff.results.diff import Diff
from spvdiff.results.report import FileChange, Report, SkippedFile
from spvdiff.spirv.grammar import load_grammar
from spvdiff.triage.examine import FileResult, Job, Wanted, unchanged
from spvdiff.triage.files import Loaded, load_pair
from spvdiff.triage.groups import Grouper
from spvdiff.triage.page_diffs import MOST_HELD
from spvdiff.triage.renames import find_renames
from spvdiff.triage.review import Review
from spvdiff.triage.trees import Pair, Trees
from spvdiff.triage.workers import Workers

Progress = Callable[[int, int], None]  # files done, and files in all


class Triage:
    def __init__(
        self,
        trees: Trees,
        options: Options,
        workers: Workers,
        wanted: Wanted,
        review: Review = Review(),  # noqa: B008
    ) -> None:
        load_grammar(options.grammar)  # a bad one is one error, not one a file
        self.trees = trees
        self.diffs: dict[FileChange, Diff] = {}  # the briefs, or those of the wanted groups
        self._options = options
        self._review = review
        self._workers = workers
        self._whole_groups = wanted.groups
        self._job = Job(options, review, wanted)
        self._skipped: list[SkippedFile] = []
        self._other_files = 0

    def report(self, progress: Progress | None = None) -> Report:
        pairs = self.trees.pairs()
        grouper = Grouper(self._review)
        files = []
        held = 0
        known: set[str] = set()
        warnings = set() if self.trees.only_changes else set(self.trees.unused_globs(pairs))
        for result in self._with_renames(self._examine(pairs, progress), pairs):
            known.update(result.file.edits)
            if not self._review.covers(result.file):
                continue
            files.append(result.file)
            warnings.update(result.warnings)
            grouper.add(result)
            self._job.note(result)
            if result.brief:
                held += result.file.removed + result.file.added
                if self._whole_groups or held <= MOST_HELD:
                    self.diffs[result.file] = result.brief
            elif result.diff and result.file.group in self._whole_groups:
                self.diffs[result.file] = result.diff
        self._review.check(known)
        return Report(
            old_name=one_line(self.trees.old.name),
            new_name=one_line(self.trees.new.name),
            files=tuple(sorted(files, key=lambda file: file.real_path)),
            edits=tuple(grouper.edits()),
            groups=tuple(grouper.groups()),
            warnings=tuple(sorted(warnings)),
            skipped=tuple(sorted(self._skipped, key=lambda file: file.path)),
            other_files=self._other_files,
        )

    def _examine(self, pairs: list[Pair], progress: Progress | None) -> Iterator[FileResult]:
        equal: list[Pair] = []
        done = 0

        def advance() -> None:
            nonlocal done
            done += 1
            if progress:
                progress(done, len(pairs))

        def differing() -> Iterator[Loaded]:
            for file in map(self._load, pairs):
                if file.pair.renamed or not file.is_unchanged:
                    yield file
                    continue
                advance()
                if not self.trees.only_changes and file.is_wanted():
                    equal.append(file.pair)

        for result in self._workers.map(self._job, differing()):
            advance()
            if isinstance(result, SkippedFile):
                self._skipped.append(result)
            elif result:
                yield result
            else:
                self._other_files += 1
        yield from map(unchanged, equal)

    def _with_renames(
        self, results: Iterator[FileResult], pairs: list[Pair]
    ) -> Iterator[FileResult]:
        if all(pair.old for pair in pairs) or all(pair.new for pair in pairs):
            yield from results
            return
        lone: list[FileResult] = []
        for result in results:
            if result.sketch:
                lone.append(result)
            else:
                yield result
        removed, added = (
            {f.file.real_path: f.sketch for f in lone if f.sketch and f.file.verdict == verdict}
            for verdict in ("removed", "added")
        )
        renames = find_renames(removed, added)
        taken = {"removed": set(renames), "added": set(renames.values())}
        yield from (f for f in lone if f.file.real_path not in taken[f.file.verdict])
        yield from self._examine([Pair(*paths, renamed=True) for paths in renames.items()], None)

    def _load(self, pair: Pair) -> Loaded:
        return load_pair(self.trees, pair, self._options.max_size)


def pair_of(file: FileChange) -> Pair:
    old = None if file.verdict == "added" else file.real_old_path or file.real_path
    new = None if file.verdict == "removed" else file.real_path
    return Pair(old, new, renamed=file.old_path is not None)
