"""`spvdiff show FILE`."""

from collections.abc import Iterator

import click

from spvdiff.base.options import STATEMENTS
from spvdiff.base.text import one_line, statement_margin
from spvdiff.cli.flags import COMPILING, READING, SPELLING, WRITING, Flags, GroupedHelp, with_flags
from spvdiff.cli.settings import Settings, from_flags, load_arguments
from spvdiff.pipeline import read
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.module import Document, Module
from spvdiff.spirv.spelling import disassemble, header_lines


@click.command("show", cls=GroupedHelp, short_help="Disassemble a file.")
@click.argument("file", type=click.Path(readable=False, allow_dash=True))
@with_flags(SPELLING, COMPILING, READING, WRITING)
def command(file: str, flags: Flags) -> None:
    """Print a file's modules as SPIRV-Tools assembly or as statements.

    Any text around them is printed as comments.

    \b
    Example:
      spvdiff show shader.spv
    """
    settings = from_flags(flags)
    document = read(load_arguments([file], settings)[0], settings.options)
    for warning in document.warnings:
        settings.output.warn(one_line(warning))
    settings.output.write("".join(line + "\n" for line in _lines(document, settings)))


def _lines(document: Document, settings: Settings) -> Iterator[str]:
    options = settings.options
    for text, module, _ in document.parts:
        yield from _as_comments(text)
        if options.view == STATEMENTS:
            yield from _statements(module, settings)
            continue
        yield from disassemble(
            module,
            load_grammar(options.grammar),
            raw_id=options.raw_id,
            indent=settings.view.indent,
            header=options.header,
        )
    yield from _as_comments(document.trailing_text)


def _statements(module: Module, settings: Settings) -> Iterator[str]:
    from spvdiff.present.statements.lines import module_lines

    if settings.options.header:
        yield from header_lines(module.header)
    grammar = load_grammar(settings.options.grammar)
    for lines in module_lines(module, grammar, raw_id=settings.options.raw_id):
        yield ""
        for depth, text in lines:
            yield statement_margin(depth) + text if settings.view.indent else text


def _as_comments(text: tuple[str, ...]) -> Iterator[str]:
    return (f";; {one_line(line)}".rstrip() for line in text)
