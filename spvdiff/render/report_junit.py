"""A `Report` as JUnit XML: a test case for each file, which fails if the file fails the run."""

from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from spvdiff.base.text import one_line
from spvdiff.render import proof
from spvdiff.render.formats import View
from spvdiff.render.interface import sections
from spvdiff.render.report_summary import Diffs, file_title
from spvdiff.render.terminal import unified
from spvdiff.render.terminal.report_text import describe
from spvdiff.results.gate import is_breaking
from spvdiff.results.proof import differs
from spvdiff.results.report import FileChange, Group, Report

_NAME = "spvdiff"  # also every case's class: CI services know a case by its class and name


def render(report: Report, view: View) -> str:
    groups = {group.id: group for group in report.groups}
    suite = Element("testsuite", name=f"{report.old_name} -> {report.new_name}")
    for file in sorted(report.files, key=_urgency):
        group = groups.get(file.group or "")
        case = SubElement(suite, "testcase", classname=_NAME, name=file.path)
        if file.error:
            SubElement(case, "error", type="error", message=file.error).text = file.error
            continue
        details = _details(file, group, view)
        if view.gate.fails_file(file):
            kind, message = str(file.verdict), group.summary if group else str(file.verdict)
            if file.proof and view.gate.fails_proof(file.proof):
                kind, message = proof.label(file.proof), proof.claim(file.proof)
            SubElement(case, "failure", type=kind, message=message).text = details
        elif details:
            SubElement(case, "system-out").text = details
    for skipped in report.skipped:
        case = SubElement(suite, "testcase", classname=_NAME, name=skipped.path)
        SubElement(case, "skipped", message=skipped.reason)
    return _document(suite)


def render_failure(message: str) -> str:
    """One test case, with the error that stopped the command."""
    suite = Element("testsuite", name=_NAME)
    case = SubElement(suite, "testcase", classname=_NAME, name=_NAME)
    SubElement(case, "error", type="error", message=message).text = message
    return _document(suite)


def _urgency(file: FileChange) -> tuple[bool, bool, bool]:
    return not file.error, not is_breaking(file), not differs(file.proof)


def _document(suite: Element) -> str:
    counts = {
        "tests": str(len(suite)),
        "failures": str(len(suite.findall("*/failure"))),
        "errors": str(len(suite.findall("*/error"))),
    }
    suite.attrib |= counts | {"skipped": str(len(suite.findall("*/skipped")))}
    root = Element("testsuites", {"name": _NAME} | counts)
    root.append(suite)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _details(file: FileChange, group: Group | None, view: View) -> str:
    """The text of a file's test case. A group's example also has the group and its commands."""
    proved = proof.lines(file.proof) if file.proof else []
    if not group:
        return "\n".join(proved)
    lines = [
        f"{file_title(file)}: {file.verdict} (-{file.removed} +{file.added})",
        *proved,
        f"group {group.id}: {group.summary}",
    ]
    if file == group.example:
        plain = view._replace(color=False)
        diffs = Diffs.NONE if view.stat else Diffs.EXAMPLE
        lines += describe(group, plain, whole=True, diffs=diffs)
        if group.diff:
            lines += unified.render(replace(group.diff, proof=None), plain).splitlines()
    else:
        lines += (f"odd: {'; '.join(odd.values)}" for odd in group.odd if odd.file == file)
        for title, _, messages in sections(file.interface, view.gate):
            lines += [f"{title}:", *(f"  {message}" for message in messages)]
        lines.append(f"for {'a diff' if group.diff else 'the group'}, see {group.example.path}")
    return "\n".join(map(one_line, lines))
