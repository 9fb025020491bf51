"""Prints, as JSON, the seconds that each phase of one diff takes. Arguments: OLD NEW."""

import gc
import json
import sys
import time

from spvdiff import pipeline
from spvdiff.align.sequences import Budget
from spvdiff.base.options import Options
from spvdiff.compare.documents import compare_documents
from spvdiff.present.diff import present
from spvdiff.present.summary import summarize
from spvdiff.read.inputs import load
from spvdiff.render.formats import View
from spvdiff.render.terminal import unified

PHASES = ("read", "match", "compare", "render")  # presenting counts as rendering


def measure(paths: list[str]) -> dict[str, float]:
    options, budget = Options(), Budget()
    marks = [time.perf_counter()]
    old, new = (pipeline.read(load(path, path, options.max_size), options) for path in paths)
    marks.append(time.perf_counter())
    pairings = pipeline.match(old, new, options, budget)
    marks.append(time.perf_counter())
    comparison = compare_documents(old, new, pairings, budget)
    summary = summarize(comparison, options)
    marks.append(time.perf_counter())
    diff = present(comparison, summary, options)
    unified.render(diff, View())
    marks.append(time.perf_counter())
    seconds = {phase: marks[n + 1] - marks[n] for n, phase in enumerate(PHASES)}
    return {"size": diff.removed + diff.added, **seconds}


if __name__ == "__main__":
    gc.disable()  # as good as the command does
    print(json.dumps(measure(sys.argv[1:])))
