"""The steps of a triage: examine every file, pair the renamed ones, group, then diff examples."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from spvdiff.base.errors import InputError
from spvdiff.base.options import Options, Progress
from spvdiff.base.sources import may_be_included
from spvdiff.base.text import one_line
from spvdiff.present.given import check_given
from spvdiff.present.summary import validator
from spvdiff.results.diff import Diff
from spvdiff.results.interface import depends_on_partners
from spvdiff.results.proof import Proof
from spvdiff.results.report import FileChange, Report, SkippedFile
from spvdiff.results.verdict import Verdict
from spvdiff.spirv.grammar import load_grammar
from spvdiff.triage.groups.grouping import FileResult, Grouper
from spvdiff.triage.groups.review import Review
from spvdiff.triage.running.diffs import DiffFailed, DiffJob
from spvdiff.triage.running.examine import Job, unchanged
from spvdiff.triage.running.repeats import examine_once
from spvdiff.triage.running.workers import Workers
from spvdiff.triage.trees.files import Loaded, load_pair, pair_of
from spvdiff.triage.trees.renames import find_renames
from spvdiff.triage.trees.shaders import has_spirv_suffix
from spvdiff.triage.trees.sources import not_rebuilt, sources_among
from spvdiff.triage.trees.tree import Pair, Trees

_NOT_COMPILED = "it is shader source, which only --sources compiles"
_NOT_REACHED = "no shader that was compiled is made from it; give --compile GLOB COMMAND"


class Triage:
    def __init__(
        self,
        trees: Trees,
        options: Options,
        workers: Workers,
        review: Review = Review(),  # noqa: B008
        failed: Mapping[str, str] | None = None,
    ) -> None:
        """`failed` has the real paths of files to report as errors, each with the cause."""
        load_grammar(options.grammar)  # a bad one is one error, not one a file
        if options.validate:
            validator(options).check()
        self.trees = trees
        self.options = options
        self._review = review
        self._workers = workers
        self._skipped: list[SkippedFile] = []
        self._failed = failed or {}
        self._other_files: list[Pair] = []  # changed, with no sign of SPIR-V
        self._examined: set[str] = set()  # paths, as the report spells them

    def report(self, progress: Progress | None = None) -> Report:
        """Compares and groups the files. The groups have no diffs yet."""
        pairs = self.trees.pairs()
        grouper = Grouper(self._review)
        files = []
        known: set[str] = set()
        warnings: set[str] = set()
        changed: set[str] = set()  # real paths
        proofs: dict[str, Proof] = {}  # those that know their inputs' names, by real path
        results = self._with_renames(self._examine(pairs, progress), pairs)
        for result in chain(self._with_partners(results), self._untouched()):
            known.update(result.file.edits)
            self._examined.update(filter(None, (result.file.path, result.file.old_path)))
            if result.file.verdict != Verdict.IDENTICAL or result.file.old_path:
                changed.update(filter(None, (result.file.real_path, result.file.real_old_path)))
            if result.file.proof and result.file.proof.input_names:
                proofs[result.file.real_path] = result.file.proof
            grouper.add(result)
            if self._review.covers(result.file):
                files.append(result.file)
                warnings.update(result.warnings)
        self._review.check(known)
        check_given(proofs.values(), self.options, partial(self._is_mentioned, proofs.keys()))
        max_size = self.options.max_size
        all_sources = sources_among(self._other_files, self.trees, max_size)
        if self.trees.build:
            sources: dict[Pair, str | None] = dict.fromkeys(all_sources)
        else:
            sources = dict(not_rebuilt(all_sources, self.trees, changed, max_size))
        stale = sorted(filter(None, sources.values()))
        reason = _NOT_REACHED if self.trees.build else _NOT_COMPILED
        self._skipped += (
            SkippedFile(path=one_line(pair.path), reason=reason, is_source=True) for pair in sources
        )
        return Report(
            old_name=one_line(self.trees.old.name),
            new_name=one_line(self.trees.new.name),
            files=tuple(sorted(files, key=lambda file: file.real_path)),
            edits=tuple(grouper.edits()),
            groups=tuple(grouper.groups()),
            warnings=(*stale, *self._build_warnings(changed), *sorted(warnings)),
            stale_sources=len(stale),
            skipped=tuple(sorted(self._skipped, key=lambda file: file.path)),
            other_files=len(self._other_files) - len(sources),
        )

    def has_spirv(self) -> bool:
        """Whether any selected file, changed or not, is SPIR-V by its name or by what it holds."""
        if self.trees.build and self.trees.build.source_of:
            return True
        return _has_spirv(self.trees, self.options) or _has_spirv(self.trees.whole(), self.options)

    def paths_on_disk(self) -> Iterator[str]:
        """Where the files are that were compared or skipped, also those that `--edit` left out."""
        paths = self._examined | {file.path for file in self._skipped}
        for pair in self.trees.pairs():
            for tree, path in ((self.trees.old, pair.old), (self.trees.new, pair.new)):
                if path and tree.folder is not None and one_line(pair.path) in paths:
                    yield os.path.join(tree.folder, path)

    def with_examples(self, report: Report) -> Report:
        """Gives each group its example's diff, unless its files only came, went or moved.

        The diffs of further examples go in `Report.diffs`.
        """
        examples = [
            group.example
            for group in report.groups
            if isinstance(group.verdict, Verdict) and group.verdict > Verdict.EQUIVALENT
        ]
        more = [file for group in report.groups for file in group.more_examples]
        files = examples + more
        diffs = dict(zip(files, self.diffs(files, self.options), strict=True))
        others = {file: diffs.pop(file) for file in more}
        groups = (replace(group, diff=diffs.get(group.example)) for group in report.groups)
        return replace(report, groups=tuple(groups), diffs=others)

    def diffs(self, files: Sequence[FileChange], options: Options) -> Iterator[Diff]:
        """The diffs of these files of the report, in their order. May raise `DiffFailed`."""
        singly = self._workers.has_processes  # or the few examples would all go to one of them
        diffs = self._workers.map(DiffJob(options), map(self.reload, files), singly=singly)
        for file, diff in zip(files, diffs, strict=True):
            if isinstance(diff, str):
                raise DiffFailed(file.real_path, diff)
            yield diff

    def reload(self, file: FileChange) -> Loaded:
        """Reads a file of the report again. Raises `InputError` if its bytes have changed."""
        loaded = self._load(pair_of(file))
        if loaded.checksums() != file.checksums:
            raise InputError(file.path, "it changed while it was compared: run this again")
        is_paired = isinstance(file.verdict, Verdict)
        return loaded._replace(proof=file.proof, interface=file.interface if is_paired else None)

    def _is_mentioned(self, proved: Collection[str], name: str) -> bool:
        """Whether a shader with no proof has each word of an input's name.

        A job keeps its `--given` for every change, also for one that leaves that shader alone.
        """
        build, whole = self.trees.build, self.trees.whole()
        done = {build.source_of.get(path, path) for path in proved} if build else proved
        words = [word.encode() for word in re.findall(r"[^\W\d]\w*", name)]
        missing = {re.compile(rb"(?<!\w)%s(?!\w)" % word) for word in words}
        for pair in whole.pairs():
            if pair.path not in done:
                file = load_pair(whole, pair, self.options.max_size)
                if (build and may_be_included(pair.path)) or file.is_spirv():
                    missing -= {w for w in missing if any(w.search(s.data) for s in file.sides)}
            if not missing:
                return bool(words)
        return False

    def _untouched(self) -> Iterator[FileResult]:
        """The results for the shaders that were not compiled, since no change reaches them."""
        if self.trees.build and not self.trees.only_changes:
            for name in self.trees.build.untouched:
                yield unchanged(Pair(name, name), self.options)

    def _build_warnings(self, changed: Collection[str]) -> Iterator[str]:
        if build := self.trees.build:
            yield from build.warnings
            for path, shaders in sorted(build.edited.items()):
                if not any(name in changed for name in shaders):
                    hint = "for an #if or another entry point, give --compile"
                    yield one_line(f"{path} was edited, and no shader changed: {hint}")

    def _examine(self, pairs: list[Pair], progress: Progress | None) -> Iterator[FileResult]:
        job = Job(self.options, self._review)
        settled: list[FileResult] = []  # without a worker
        done = 0

        def advance() -> None:
            nonlocal done
            done += 1
            if progress:
                progress(done, len(pairs))

        def differing() -> Iterator[Loaded]:
            for file in map(self._load, pairs):
                if cause := self._failed.get(file.pair.path):
                    settled.append(job.failed(file, cause))
                elif file.pair.renamed or not file.is_unchanged:
                    yield file
                    continue
                elif not self.trees.only_changes and file.is_wanted():
                    settled.append(unchanged(file.pair, self.options))
                advance()

        for result in examine_once(differing(), job, self._workers, self._load):
            advance()
            if isinstance(result, SkippedFile):
                self._skipped.append(result)
            elif isinstance(result, Pair):
                self._other_files.append(result)
            else:
                yield result
        yield from settled

    def _with_renames(
        self, results: Iterator[FileResult], pairs: list[Pair]
    ) -> Iterator[FileResult]:
        if all(pair.old for pair in pairs) or all(pair.new for pair in pairs):
            yield from results
            return
        lone: list[FileResult] = []
        for result in results:
            if result.fingerprint:
                lone.append(result)
            else:
                yield result
        removed, added = (
            {
                f.file.real_path: f.fingerprint
                for f in lone
                if f.fingerprint and f.file.verdict == verdict
            }
            for verdict in ("removed", "added")
        )
        renames = find_renames(removed, added)
        taken = {"removed": set(renames), "added": set(renames.values())}
        yield from (f for f in lone if f.file.real_path not in taken[f.file.verdict])
        yield from self._examine([Pair(*paths, renamed=True) for paths in renames.items()], None)

    def _with_partners(self, results: Iterator[FileResult]) -> Iterator[FileResult]:
        """The same results. Those that other stages have a say in come last, judged again."""
        waiting: list[FileResult] = []
        renames: list[Pair] = []
        for result in results:
            if result.file.old_path:
                renames.append(pair_of(result.file))
            if depends_on_partners(result.file.interface):
                waiting.append(result)
            else:
                yield result
        if waiting:  # which few commits have
            from spvdiff.triage.running.neighbours import judged_with_partners

            trees, options, workers = self.trees, self.options, self._workers
            yield from judged_with_partners(waiting, renames, trees, options, workers)

    def _load(self, pair: Pair) -> Loaded:
        return load_pair(self.trees, pair, self.options.max_size)


def _has_spirv(trees: Trees, options: Options) -> bool:
    pairs = trees.pairs()
    if any(has_spirv_suffix(pair.path) for pair in pairs):
        return True
    files = (load_pair(trees, pair, options.max_size) for pair in pairs)
    return any(file.is_spirv() or file.is_known_shader() for file in files)
