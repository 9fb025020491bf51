"""The flags that commands share, so that each means the same everywhere, and their `--help`."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import partial, wraps
from typing import Any, NamedTuple

import click

from spvdiff.base.options import (
    DEFAULT_COMPILE_TIMEOUT,
    DEFAULT_CONTEXT,
    DEFAULT_MAX_SIZE,
    DEFAULT_TOLERANCE,
    LARGEST_PROVE_BUDGET,
    LONGEST_COMPILE_TIMEOUT,
    VIEW_VARIABLE,
    VIEWS,
)
from spvdiff.cli.output import Output
from spvdiff.cli.tree_flags import TreeFlags
from spvdiff.render.formats import DEFAULT_MAX_LENGTH
from spvdiff.results import ID_DIGITS
from spvdiff.results.gate import INTERFACE_KINDS, LEVELS, Gate
from spvdiff.results.verdict import Verdict

_Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
_SIZE_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}
_SHORTEST_MARKDOWN = 500


class Flags(NamedTuple):
    """The values of the shared flags. A flag that a command lacks has its default."""

    format_name: str = "unified"
    side_by_side: bool = False
    grammar: str | None = None
    max_size: int = DEFAULT_MAX_SIZE
    compile: tuple[tuple[str, str], ...] = ()
    compile_timeout: float = DEFAULT_COMPILE_TIMEOUT
    ignore_debug: bool = False
    ignore_set_binding: bool = False
    ignore_location: bool = False
    validate: bool = False
    target_env: str | None = None
    prove: bool = False
    prove_budget: float = 1.0
    tolerance: float = DEFAULT_TOLERANCE
    given: tuple[str, ...] = ()
    view: str | None = None
    statements: bool = False
    raw_id: bool = False
    no_indent: bool = False
    no_header: bool = False
    context: int = DEFAULT_CONTEXT
    full: bool = False
    stat: bool = False
    functions: tuple[str, ...] = ()
    comment: bool = False
    cost: bool = False
    with_id_map: bool = False
    color: bool = False
    no_color: bool = False
    output: str | None = None
    quiet: bool = False
    max_length: int = DEFAULT_MAX_LENGTH
    fail_on: str = Verdict.DEBUG
    allow: tuple[str, ...] = ()


class _KindOrId(click.Choice[str]):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not (re.fullmatch(rf"[0-9a-f]{{{ID_DIGITS}}}", value) or value in self.choices):
            kinds = ", ".join(self.choices)
            self.fail(f"{value!r} is neither a change's id nor one of {kinds}.", param, ctx)
        return str(value)


def _size(ctx: click.Context, param: click.Parameter, value: str) -> int:
    size = re.fullmatch(r"([0-9]{1,15}) ?([KMG]?)I?B?", value.upper())
    if not size:
        raise click.BadParameter("give bytes, or a number with K, M or G, such as 200M")
    return int(size[1]) * _SIZE_UNITS[size[2]]


def _up_to(largest: int, ctx: click.Context, param: click.Parameter, value: float) -> float:
    if not 0 < value <= largest:  # `click.FloatRange` would let "nan" pass
        raise click.BadParameter(f"give a number above 0 and up to {largest:,}")
    return value


def _tolerance(ctx: click.Context, param: click.Parameter, value: float) -> float:
    if not 0 <= value <= 1:
        raise click.BadParameter("give a number from 0 to 1")
    return value


def _switch(*names: str, help: str) -> _Decorator:
    return click.option(*names, is_flag=True, help=help)


def _warn_if_allow_is_idle(flags: Flags) -> None:
    """Warns of an `--allow` that can have no effect. A job may keep it while its gate is off."""
    if flags.allow and not Gate(flags.fail_on).is_about_interface:
        levels = ", ".join(level for level in LEVELS if Gate(level).is_about_interface)
        Output(quiet=flags.quiet).warn(
            f"--allow has no effect with --fail-on {flags.fail_on}; it needs one of {levels}"
        )


def with_flags(*groups: Iterable[_Decorator]) -> _Decorator:
    """Gives a command these groups of flags.

    Their values reach it as `flags: Flags`, and as `tree: TreeFlags` if it has any of those.
    """

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def with_records(**values: Any) -> Any:
            for keyword, record in (("flags", Flags), ("tree", TreeFlags)):
                if own := {name: values.pop(name) for name in record._fields if name in values}:
                    values[keyword] = record(**own)
            _warn_if_allow_is_idle(values.get("flags", Flags()))
            return command(**values)

        decorated: Callable[..., Any] = with_records
        for flag in reversed([flag for group in groups for flag in group]):
            decorated = flag(decorated)
        return decorated

    return decorate


def format_flags(names: Collection[str]) -> list[_Decorator]:
    return [
        click.option(
            "--format",
            "format_name",
            type=click.Choice(list(names)),
            metavar="NAME",
            default="unified",
            help=f"{', '.join(names)}.  [default: unified]",
        ),
        _switch("-y", "--side-by-side", help="Show old and new in two columns."),
    ]


READING = [
    click.option(
        "--grammar",
        metavar="DIR",
        type=click.Path(exists=True, file_okay=False),
        help="Load newer Khronos grammar JSON from this folder.",
    ),
    click.option(
        "--max-size",
        metavar="SIZE",
        default=f"{DEFAULT_MAX_SIZE >> 20}M",
        show_default=True,
        callback=_size,
        help="Refuse a larger input.",
    ),
]
COMPILING = [
    click.option(
        "--compile",
        nargs=2,
        metavar="GLOB COMMAND",
        multiple=True,
        help="Compile these sources with a command that has {input} and {output}. May be repeated.",
    ),
    click.option(
        "--compile-timeout",
        metavar="SECONDS",
        type=float,
        callback=partial(_up_to, LONGEST_COMPILE_TIMEOUT),
        default=DEFAULT_COMPILE_TIMEOUT,
        help=f"Stop a compiler after this long.  [default: {DEFAULT_COMPILE_TIMEOUT:g}]",
    ),
]
COMPARING = [
    _switch("--ignore-debug", help="Leave debug differences out of hunks, counts and verdict."),
    _switch("--ignore-set-binding", help="Do not match variables by set and binding."),
    _switch("--ignore-location", help="Do not match variables by location."),
    _switch("--validate", help="Run spirv-val: a module that is no longer valid is breaking."),
    click.option(
        "--target-env",
        metavar="ENV",
        help="Validate for this environment, such as vulkan1.2. Implies --validate.",
    ),
]
PROVING = [
    _switch(
        "--prove", help="Prove that both sides compute the same, or find an input that differs."
    ),
    click.option(
        "--prove-budget",
        metavar="FACTOR",
        type=float,
        callback=partial(_up_to, LARGEST_PROVE_BUDGET),
        default=1.0,
        help="With --prove: multiply the work that a proof may take.  [default: 1]",
    ),
    click.option(
        "--tolerance",
        metavar="ERROR",
        type=float,
        callback=_tolerance,
        default=DEFAULT_TOLERANCE,
        show_default=True,
        help="With --prove: the largest error of a float result that does not count as a "
        "difference, relative to its size.",
    ),
    click.option(
        "--given",
        metavar="NAME=VALUE",
        multiple=True,
        help="Fix an input, bound it with NAME=LOW..HIGH, or take the input of a FILE.json. "
        "Implies --prove. May be repeated.",
    ),
]
SPELLING = [
    click.option(
        "--view",
        type=click.Choice(VIEWS),
        metavar="VIEW",
        envvar=VIEW_VARIABLE,
        show_envvar=True,
        help="instructions or statements.  [default: statements only in html and markdown]",
    ),
    _switch("-s", "--statements", help="Read the code as statements, close to GLSL."),
    _switch("--raw-id", help="Print ids as numbers, not as names."),
    _switch("--no-indent", help="Do not indent instructions."),
    _switch("--no-header", help="Leave out the module's header comments."),
]
SHOWING = [
    click.option(
        "-U",
        "--unified",
        "context",
        metavar="N",
        type=click.IntRange(0),
        default=DEFAULT_CONTEXT,
        show_default=True,
        help="Lines of context.",
    ),
    _switch("--full", help="Print every instruction, and fold nothing."),
    _switch("--stat", help="Print a summary in place of the hunks."),
    click.option(
        "--function",
        "functions",
        metavar="GLOB",
        multiple=True,
        help="Show only the hunks of these functions. May be repeated.",
    ),
    _switch("--comment", help="With --raw-id: say what the ids of each changed line are."),
    _switch("--cost", help="Also print static counts of instructions and words, old and new."),
    _switch("--with-id-map", help="Also print which old id is which new id."),
    _switch("--color", help="Use colour.  [default: at a terminal, unless NO_COLOR is set]"),
    _switch("--no-color", help="Use none, even with --color."),
]
WRITING = [
    click.option(
        "-o",
        "--output",
        metavar="FILE",
        type=click.Path(dir_okay=False, readable=False),
        help="Write to this file, atomically.",
    ),
]
QUIET = [_switch("-q", "--quiet", help="Print nothing but errors.")]
JUDGING = [
    click.option(
        "--max-length",
        metavar="N",
        type=click.IntRange(_SHORTEST_MARKDOWN),
        default=DEFAULT_MAX_LENGTH,
        show_default=True,
        help="The most characters of markdown.",
    ),
    click.option(
        "--fail-on",
        type=click.Choice(LEVELS),
        default=str(Verdict.DEBUG),
        show_default=True,
        metavar="LEVEL",
        help=f"Exit 1 from this level up: {', '.join(LEVELS)}. differs and unproved imply --prove.",
    ),
    click.option(
        "--allow",
        metavar="KIND|ID",
        type=_KindOrId(INTERFACE_KINDS),
        multiple=True,
        help="Let this kind of interface change, or this one, pass the gate. May be repeated.",
    ),
    *QUIET,
]
EVERY_COMPARISON = (SHOWING, SPELLING, COMPARING, PROVING, COMPILING, READING, WRITING, JUDGING)


# `--help` has the flags in groups. The few that most people need come first.
_FIRST = "Options"  # these, and a command's own flags
_COMMON = ("-s", "-y", "--format", "-o", "-U", "--stat", "--fail-on")
_GROUPS = {
    "Choosing files": ("--include", "--exclude", "--suffixes", "--partial", "--list", "-z", "-j"),
    "Shader sources": ("--sources", "--compile", "--compile-timeout"),
    "Reviewing many files": ("--group", "--file", "--edit", "--reviewed", "--expect"),
    "What counts": ("--ignore-debug", "--ignore-set-binding", "--ignore-location", "--allow"),
    "Checking": (
        "--prove",
        "--given",
        "--tolerance",
        "--prove-budget",
        "--validate",
        "--target-env",
    ),
    "What is shown": ("--full", "--function", "--cost", "--with-id-map", "--max-length", "-q"),
    "How it is spelled": (
        *("--view", "--raw-id", "--comment", "--no-indent", "--no-header"),
        *("--color", "--no-color"),
    ),
    "Reading": ("--grammar", "--max-size"),
}
_FEW_FLAGS = 10  # need no groups


class GroupedHelp(click.Command):
    """A command whose `--help` lists its flags in groups."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [option for option in self.get_params(ctx) if isinstance(option, click.Option)]
        groups = _GROUPS if len(options) > _FEW_FLAGS else {}
        by_flag = {flag: option for option in options for flag in option.opts}
        sections = {
            title: [by_flag[flag] for flag in flags if flag in by_flag]
            for title, flags in ({_FIRST: _COMMON} | groups).items()
        }
        grouped = {option for section in sections.values() for option in section}
        *own, help_option = (option for option in options if option not in grouped)
        sections[_FIRST] = [*own, *sections[_FIRST], help_option]
        for title, section in sections.items():
            if records := [record for option in section if (record := option.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(records)
