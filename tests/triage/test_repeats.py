"""A change that several files repeat is examined once, and reported for each."""

from dataclasses import replace

import pytest

from spvdiff.triage.running import examine, repeats
from tests.triage.support import AFTER, BEFORE, LIT, LIT_EDITED, OTHERWISE, triage, verdicts

UNKNOWN = AFTER.replace("OpStore %b %x", "OpStore %b %x\nOpNotYetInvented %x")
TREE = {
    "a.spvasm": (BEFORE, AFTER),
    "b.spvasm": (BEFORE, OTHERWISE),
    "c.spvasm": (BEFORE, AFTER),
    "d.spv": (LIT, LIT_EDITED),
    "e/d.spv": (LIT, LIT_EDITED),
    "broken1.spv": (LIT, LIT[:50]),
    "broken2.spv": (LIT, LIT[:50]),
    "first.spvasm": (f"first\n{BEFORE}", f"first failed\n{BEFORE}"),
    "second.spvasm": (f"first\n{BEFORE}", f"first failed\n{BEFORE}"),
    "unknown1.spvasm": (BEFORE, UNKNOWN),
    "unknown2.spvasm": (BEFORE, UNKNOWN),
    "y.spvasm": (BEFORE, "plain text\n"),
    "y.spv": (BEFORE, "plain text\n"),
    "z.spvasm": (BEFORE, AFTER),
}


@pytest.mark.parametrize("prove", [False, True])
def test_the_report_is_that_of_examining_every_file(tmp_path, monkeypatch, prove):
    report = triage(tmp_path, TREE, prove=prove)
    monkeypatch.setattr(repeats, "_change", lambda file: None)
    assert report == triage(tmp_path, TREE, prove=prove)
    assert [file.error.count(file.path) for file in report.errors] == [1, 1, 1]
    assert sum("unknown" in warning for warning in report.warnings) == 2


def test_a_repeated_change_is_compared_once(tmp_path, monkeypatch):
    compared = []

    def compare(old, *rest, real=examine.compare):
        compared.append(old.name[-1])
        return real(old, *rest)

    monkeypatch.setattr(examine, "compare", compare)
    report = triage(tmp_path, {**dict.fromkeys("acd", (BEFORE, AFTER)), "b": (BEFORE, OTHERWISE)})
    assert compared == ["a", "b"] and verdicts(report) == dict.fromkeys("abcd", "code")
    assert report.files[3] == replace(report.files[0], path="d", real_path="d")
