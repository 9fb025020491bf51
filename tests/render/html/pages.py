"""Modules for the tests of the pages, and a page's parts without a browser."""

from functools import cache
from html.parser import HTMLParser
from typing import NamedTuple

from spvdiff.base.options import WHOLE_LISTING, Options
from spvdiff.cli.group import main
from spvdiff.pipeline import diff_inputs
from spvdiff.read.inputs import load
from spvdiff.render.formats import View
from spvdiff.render.html.page import render_diff
from spvdiff.results.interface import InterfaceChange
from spvdiff.results.report import FileChange, Group, Report, Tally, Variation
from tests.support import SHADERS, module

LIT = SHADERS / "lit.spv", SHADERS / "lit-edited.spv"
MARKUP = "</script><img src=x>"


def page_diff(old, new, **options):
    """As the command compares for a page. A string is assembly."""
    options = Options(context=WHOLE_LISTING, graphs=True, **options)
    sides = (side.encode() if isinstance(side, str) else side for side in (old, new))
    return diff_inputs(*(load(side, "file", options.max_size) for side in sides), options)


@cache
def markup_of(old, new, **options):
    return render_diff(page_diff(old, new, **options), View())


def chain(length, edited=()):
    """A function of this many blocks after the entry. Block `n` is `%bn`, and computes `%vn`."""
    names = "".join(f'OpName %{x}{n} "{x}{n}"\n' for n in range(length) for x in "bv")
    body = "%start = OpCopyObject %uint %u1\n"
    for n in range(length):
        operation = "OpIMul" if n in edited else "OpIAdd"
        last = f"%v{n - 1}" if n else "%start"
        body += f"OpBranch %b{n}\n%b{n} = OpLabel\n%v{n} = {operation} %uint {last} %u2\n"
    return module(body, annotations=names)


def functions(operation):
    """Forty functions, where `fn` computes `%rn`."""
    text = "".join(
        f"%f{n} = OpFunction %void None %fn\n%l{n} = OpLabel\n"
        f"%r{n} = {operation} %uint %u1 %u2\nOpReturn\nOpFunctionEnd\n"
        for n in range(40)
    )
    names = "".join(f'OpName %{x}{n} "{x}{n}"\n' for n in range(40) for x in "fr")
    return module(functions=text, annotations=names)


def stores(count, operation, factor=2):
    """A shader with this many statements. That of number `n` stores to `gn`."""
    return module(
        "".join(
            f"%x{n} = OpLoad %uint %g{n}\n%y{n} = {operation} %uint %x{n} %k\nOpStore %g{n} %y{n}\n"
            for n in range(count)
        ),
        declarations=f"%k = OpConstant %uint {factor}\n%ptr = OpTypePointer Private %uint\n"
        + "".join(f"%g{n} = OpVariable %ptr Private\n" for n in range(count)),
        annotations="".join(f'OpName %g{n} "g{n}"\n' for n in range(count)),
    )


def switch(cases, operation):
    """Each case computes a value, and one phi takes them all."""
    targets = " ".join(f"{n} %c{n}" for n in range(cases))
    body = (
        f"OpBranch %top\n%top = OpLabel\nOpSelectionMerge %end None\nOpSwitch %u1 %end {targets}\n"
    )
    for n in range(cases):
        body += f"%c{n} = OpLabel\n%v{n} = {operation} %uint %u1 %u2\nOpBranch %end\n"
    values = " ".join(f"%v{n} %c{n}" for n in range(cases))
    return module(f"{body}%end = OpLabel\n%phi = OpPhi %uint %u1 %top {values}")


def written(folder, *arguments):
    """The page that the command writes."""
    main([*map(str, arguments), "--format=html", "-o", str(folder / "out")], standalone_mode=False)
    return (folder / "out").read_text("utf-8")


def report_of(*diffs, text="words"):
    """A group for each diff (None: an added file) and an error, with `text` wherever text goes."""

    def group(n, diff):
        verdict = diff.verdict if diff else "added"
        seen = (InterfaceChange(kind="layout", message=f"interface {text}"),)
        file = FileChange(
            path=f"{text}/{n}",
            old_path=text,
            verdict=verdict,
            group=f"id{n}",
            interface=seen,
            real_path="",
        )
        tallies = (Tally(f"value {text}", 1, file.path),)
        return Group(
            id=f"id{n}",
            summary=f"summary {text}",
            verdict=verdict,
            edits=(f"first edit {text}", f"second edit {text}"),
            edit_ids=("first", "second"),
            files=(file,),
            variations=(Variation(edit=f"varying {text}", values=tallies),),
            interface=(Tally(f"interface {text}", 1, file.path),),
            example=file,
            diff=diff,
        )

    groups = tuple(group(n, diff) for n, diff in enumerate(diffs))
    error = FileChange(path="bad", verdict="error", error=f"bad: {text}", real_path="")
    files = (error, *(group.example for group in groups))
    return Report(
        old_name=text, new_name=text, files=files, groups=groups, warnings=(f"unknown {text}",)
    )


class Element(NamedTuple):
    tag: str
    attributes: dict
    texts: list
    is_folded: bool

    @property
    def text(self):
        return "".join(self.texts).strip()


class Parsed(HTMLParser):
    """Checks that tags nest, that no id repeats, and that every link leads to one."""

    def __init__(self, page):
        super().__init__()
        self.elements, self._open = [], []
        self.feed(page)
        assert not self._open
        ids = [e.attributes["id"] for e in self.elements if "id" in e.attributes]
        links = {e.attributes["href"][1:] for e in self.all("a") if "href" in e.attributes}
        assert len(ids) == len(set(ids)) and links <= set(ids)
        self.text = self.all("main")[0].text

    def all(self, tag, class_=""):
        return [
            e for e in self.elements if e.tag == tag and class_ in e.attributes.get("class", "")
        ]

    def handle_starttag(self, tag, attrs):
        is_folded = any(element.tag == "details" for element in self._open)
        self.elements.append(Element(tag, dict(attrs), [], is_folded))
        if tag not in ("meta", "link", "input"):
            self._open.append(self.elements[-1])

    def handle_endtag(self, tag):
        assert self._open.pop().tag == tag

    def handle_data(self, data):
        for element in self._open:
            element.texts.append(data)
