"""New modules are grouped by what they do, and their examples show all of it."""

import pytest

from tests.support import run
from tests.triage.support import AFTER, BEFORE, folders, shader, triage

SWAPPED = BEFORE.replace("%x %u1", "%u1 %x")


@pytest.mark.parametrize("old", [None, "SKIP: FAILED\n"], ids=["absent", "skipped"])
def test_new_modules_are_grouped_by_their_operations(tmp_path, old):
    news = {"a.spvasm": BEFORE, "b.spvasm": BEFORE, "c.spvasm": AFTER}
    report = triage(tmp_path, {name: (old, new) for name, new in news.items()})
    assert [len(group.files) for group in report.groups] == [1, 2]
    assert "module added, with * - <<" in report.groups[0].summary


@pytest.mark.parametrize("name", ["unified", "markdown", "html"])
@pytest.mark.parametrize("old", [None, "SKIP: FAILED\n"], ids=["absent", "skipped"])
def test_the_examples_have_every_kind_of_statement(tmp_path, old, name):
    news = {"a.spvasm": BEFORE, "b.spvasm": BEFORE, "c.spvasm": SWAPPED}
    trees = folders(tmp_path, {path: (old, new) for path, new in news.items()})
    text = run(*trees, "--format", name).stdout
    assert "x + 1u" in text and "1u + x" in text and "spvdiff accept" in text
    assert name == "html" or text.count("x + 1u") == 1


def test_no_command_accepts_statements_that_no_example_has(tmp_path):
    def chain(length):
        lines = [f"%n{n + 1} = OpNot %uint %n{n}" for n in range(length)]
        return shader(more="\n".join(["%n0 = OpNot %uint %x", *lines]))

    trees = folders(tmp_path, {f"{n}.spvasm": (None, chain(n)) for n in range(12)})
    text = run(*trees).stdout
    assert text.endswith("1 group\n") and "to accept:" not in text and "to see all of it" in text
