"""What stands in place of a report when the command failed, in each format."""

import json

from spvdiff.base.text import one_line
from spvdiff.render import report_junit
from spvdiff.render.diff_json import SCHEMA
from spvdiff.render.html.page import fill
from spvdiff.render.markdown.literal import code
from spvdiff.render.markdown.marks import CHANGES


def render_failure(message: str, format_name: str) -> str:
    """The report of a failure with this message. An unknown format gets plain text."""
    message = one_line(message)
    match format_name:
        case "json":
            return json.dumps({"schema": SCHEMA, "verdict": "error", "error": message}) + "\n"
        case "markdown":
            return f"{CHANGES}\n\n**SPIR-V: the comparison failed**\n\nError: {code(message)}\n"
        case "junit":
            return report_junit.render_failure(message)
        case "html":
            return fill("failure_page.html", message=message)
        case _:
            return f"error: {message}\n"
