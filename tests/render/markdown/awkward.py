"""Names that would be markup if they could, results that are full of one, and a rendered page."""

from dataclasses import replace
from functools import cache
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options

from spvdiff.render.formats import View
from spvdiff.render.markdown import diff_comment, report_comment
from spvdiff.results.interface import InterfaceChange
from spvdiff.results.report import FileChange, Group, Report, Tally, Variation
from spvdiff.results.verdict import Verdict
from tests.support import diff_text, module

AWKWARD = [
    *("`", "``", "a`b``c", "` x `", "```", "~~~", "`" * 16, "`" * 90, "`" * 300 + "<b>", " ", ""),
    *("|", "a|b", "a\\|b", "a\\\\|b", "\\", "a\\`b", "x\n|y|z|"),
    *("<b>x</b>", "</code></summary></details><h1>", "<!--", "-->", "&lt;b&gt;", "<img src=x>"),
    *("[x](http://example.invalid)", "![x](y)", "www.example.invalid", "a@example.invalid", "[^1]"),
    *("@author", "` @author `", "#1", "!1", "**x**", "_x_", "$x$", "# x"),
    *("x\n```\n@author\n/close\n", "x\r/close", "x\r\n/close\r\n", "x\u2028/close", "/close"),
    "x\n<!-- spvdiff: no changes -->\n",
    "\x1b[2J\u202e",
]


def diff_with(name):
    """The name is in a string that was removed, one that stays and one that was added."""

    def shader(ending):
        literal = name.replace("\\", "\\\\").replace('"', '\\"')
        return module(head=f'OpExtension "{literal}"\nOpExtension "{literal}{ending}"')

    diff = diff_text(shader("1"), shader("2").replace("OpReturn", "OpNop\nOpReturn"))
    return replace(
        diff,
        old_name=name,
        new_name=name,
        hunks=tuple(replace(hunk, heading=name.replace("\n", "")) for hunk in diff.hunks),
        interface=(InterfaceChange(kind="extension", message=name, module=name),),
        functions=tuple(replace(f, name=name, old_name=name or "old") for f in diff.functions),
        notes=(name,),
        warnings=(name,),
    )


def pair_with(name, **view):
    return diff_comment.render(diff_with(name), View(**view))


def report_with(name, groups=2, files=3, **view):
    return report_comment.render(_report(name, groups, files), View(**view))


@cache
def _report(name, groups, files):
    diff = diff_with(name)
    made = []
    for number in range(groups):
        file = FileChange(path=name, old_path=name, verdict=Verdict.CODE, real_path="")
        seen = (InterfaceChange(kind="layout", message=f"{name}{number}"),)
        members = tuple(
            replace(file, added=n + 1, interface=seen) for n in range(files if number else 1)
        )
        made.append(
            Group(
                id=f"g{number}",
                summary=name,
                verdict=Verdict.CODE,
                edits=(name, name + "!"),
                files=members,
                variations=(Variation(edit=name, values=(Tally(name, 2, name),)),),
                interface=(Tally(f"{name}{number}", 1, name),),
                example=members[0],
                diff=diff,
            )
        )
    broken = FileChange(path=name, verdict="error", error=name, real_path="")
    everything = (broken, *(file for group in made for file in group.files))
    return Report(
        old_name=name, new_name=name, files=everything, groups=tuple(made), warnings=(name,)
    )


class Page(HTMLParser):
    """`outline` is the tags and words outside code; `code` is the text of each piece of code."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.outline, self.code, self.open = [], [], [], []
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        if "code" not in self.open or tag != "span":  # a span in code is a highlighter's
            self.outline.append(f"<{tag}>")
        self.open.append(tag)
        if tag == "code":
            self.code.append("")

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        if "code" in self.open:
            self.code[-1] += data
        else:
            self.outline += data.split()


def on_github(markdown):
    """With raw HTML let through, as GitHub does before it sanitizes."""
    page = Page(cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE))
    assert page.open == []
    return page
