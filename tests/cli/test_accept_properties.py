"""Whatever is reviewed, rebuilt and accepted, in any order, a golden gets only what was shown.

A build of a file has bytes of its own, and a factor that is its value. A printed command may take
a file only if the output that held the command was made from those bytes, and named that factor.
"""

import html
import random
import re
import shlex
from itertools import count

import pytest

from tests.support import needs, run
from tests.triage.support import Repository, contents, run_json, scaled, write

FORMATS = (
    *[[]] * 4,
    ["--format=json"],
    ["--format=junit"],
    ["--format=html"],
    ["--format=markdown"],
    ["--format=markdown", "--max-length=2500"],
    ["--format=markdown", "--stat"],
)
MAJORITY, HALVES, ALL_UNLIKE = [0] * 9 + [7], [0, 1], range(500)
COMMAND = re.compile(r"spvdiff (?:accept|diff|git) [\w =-]*--(?:group|file) [\w =-]+")


class Project:
    """Goldens in a folder."""

    reporting, accepting = ["diff", "old", "new"], ["accept", "old", "new"]

    def __init__(self, path, names):
        self.path = path
        write(path / "old", dict.fromkeys(names, scaled()))

    def goldens(self):
        return contents(self.path / "old")


class StagedProject(Project):
    """Goldens in git's index."""

    reporting, accepting = ["git"], ["git", "--accept"]

    def __init__(self, path, names):
        self.path, self._repository = path / "new", Repository(path / "new")
        self._repository.commit(dict.fromkeys(names, scaled()))

    def goldens(self):
        folder = self.path.parent / "index"
        self._repository.git("checkout-index", "--all", "--force", f"--prefix={folder}/")
        return contents(folder)


@pytest.mark.parametrize(
    ("kind", "seed"),
    [
        *((Project, seed) for seed in (0, 1, 2, 4, 5)),
        pytest.param(StagedProject, 3, marks=needs("git")),
    ],
)
def test_no_accepted_file_has_bytes_or_values_that_no_report_showed(tmp_path, kind, seed):
    rng = random.Random(seed)
    names = [f"f{n}" for n in range((4, 12, 18)[seed % 3])]
    project = kind(tmp_path, names)
    builds, factors, printed, taken = {}, {}, [], 0
    serial = count()

    def rebuild(some):
        base = 1000 * rng.randrange(1, 9)
        spread = rng.choice([MAJORITY, HALVES, ALL_UNLIKE, ALL_UNLIKE])
        for name in some:
            factor = base + rng.choice(spread)
            text = scaled(factor, "OpNoLine" * (rng.random() < 0.2)) + f"; {next(serial)}\n"
            builds[name], factors[text.encode()] = text.encode(), factor
        write(tmp_path / "new", builds)

    def execute(words, seen=None, shown=""):
        """Runs a command that came with the output `shown`, made when the builds were `seen`."""
        nonlocal taken
        before = project.goldens()
        done = run(*words, cwd=project.path)
        for name, data in project.goldens().items():
            if data != before[name]:
                assert seen and data == seen[name], words
                is_new = factors[data] != factors.get(before[name])
                assert not is_new or re.search(rf"\b{factors[data]}u", shown), (words, shown)
                is_odd = re.search(rf"(?m)^    {name}: ", shown)
                assert not is_odd or "--file" in words, (words, shown)
                taken += 1
        text = html.unescape(done.stdout + done.stderr)
        printed.extend((shlex.split(c)[1:], dict(builds), text) for c in COMMAND.findall(text))

    rebuild(names)
    for _ in range(18):
        action = rng.choices(["rebuild", "review", "by hand", "printed"], [3, 4, 1, 2])[0]
        if action == "rebuild":
            rebuild(rng.sample(names, rng.choice([1, len(names)])))
        elif action == "printed" and printed:
            execute(*rng.choice(printed[-4:]))
        else:
            report = run_json(*project.reporting, cwd=project.path)
            edits = [[f"--reviewed={edit['id']}"] for edit in report["edits"]]
            groups = [["--group", group["id"]] for group in report["groups"]]
            if action == "by hand":
                execute(project.accepting + rng.choice([*edits, *groups, ["--file", names[0]]]))
            else:
                execute(project.reporting + rng.choice([[], *edits]) + rng.choice(FORMATS))
            if printed and rng.random() < 0.5:
                execute(*rng.choice(printed[-2:]))
    assert taken
