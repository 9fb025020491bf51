"""A report as text and as JUnit XML."""

from xml.etree import ElementTree

import pytest

from spvdiff import Verdict
from spvdiff.render.formats import View, render_report
from spvdiff.results.gate import Gate
from tests.triage.support import AFTER, BEFORE, LIT, LIT_EDITED, shader, triage


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    def constant(n):
        return shader(declarations=f"%c = OpConstant %uint {n}")

    pairs = {f"constant{n}": (BEFORE, constant(n)) for n in range(10, 19)} | {
        "bad": (LIT, LIT[:50]),
        "long": (LIT, AFTER),
        "name&": (BEFORE, shader(annotations='OpName %a "<\x1b]]>"')),
        "quiet": (LIT_EDITED, LIT_EDITED),
    }
    return triage(tmp_path_factory.mktemp("report"), pairs)


def test_text_puts_errors_first_and_says_what_it_cut(report):
    text = render_report(report, "unified", View())
    assert text.startswith("error: ") and "quiet" not in text and "\x1b" not in text
    assert f"more lines (--group {report.groups[0].id} shows all)" in text
    assert "differ in + const uint c = #;\n    + const uint c = 10u;  (constant10)\n" in text
    assert "... 4 more values" in text and "... 4 more files" in text
    assert text.endswith(
        "13 files (1 error, 1 interface, 9 code, 1 debug, 1 identical; 1 with breaking changes)"
        "; 3 groups\n"
    )


def test_stat_is_a_row_for_each_group(report):
    rows = render_report(report, "unified", View(stat=True)).rpartition("\n\n")[2].splitlines()[:-1]
    assert [row.split()[:3] for row in rows] == [
        [group.id, str(len(group.files)), group.verdict] for group in report.groups
    ]


@pytest.mark.parametrize(
    ("fail_on", "failures"), [(Verdict.DEBUG, 11), (Verdict.CODE, 10), ("never", 0)]
)
def test_junit_fails_what_fails_the_run(report, fail_on, failures):
    root = ElementTree.fromstring(
        render_report(report, "junit", View(color=True, gate=Gate(fail_on)))
    )
    names = [case.get("name") for case in root.iter("testcase")]
    assert names[:2] == ["bad", "long"] and sorted(names) == [f.path for f in report.files]
    assert (len(root.findall(".//failure")), len(root.findall(".//error"))) == (failures, 1)
    assert [root[0].get(key) for key in ("tests", "failures", "errors")] == [
        "13",
        str(failures),
        "1",
    ]
    assert r'"<\x1b]]>"' in "".join(root.itertext())


def test_a_junit_case_keeps_its_class_and_an_error_has_its_cause_in_the_body(report):
    root = ElementTree.fromstring(render_report(report, "junit", View()))
    assert {case.get("classname") for case in root.iter("testcase")} == {"spvdiff"}
    assert root.find(".//error").text == report.errors[0].error
