"""Making, in a worker, the diffs of the few files that a report shows once it has its groups."""

from dataclasses import dataclass

from spvdiff.base.errors import InputError
from spvdiff.base.options import Options
from spvdiff.pipeline import diff_documents
from spvdiff.results.diff import Diff
from spvdiff.triage.files import Loaded, read_sides


@dataclass(frozen=True)
class DiffJob:
    options: Options

    def __call__(self, batch: list[Loaded]) -> list[Diff]:
        return [self._diff(file) for file in batch]

    def _diff(self, file: Loaded) -> Diff:
        documents = read_sides(file, self.options)
        assert documents  # since the same bytes were examined
        options = self.options._replace(cost=False)
        try:
            diff = diff_documents(*documents, options, proof=file.proof, interface=file.interface)
        except MemoryError:
            raise InputError(file.pair.path, "out of memory") from None
        if diff.statements:  # code first, since a report may cut the diff short
            diff.statements = tuple(sorted(diff.statements, key=lambda hunk: not hunk.function))
        return diff
