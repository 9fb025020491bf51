"""The flags that commands share, so that each means the same everywhere."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import partial, wraps
from typing import Any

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
from spvdiff.cli.values import Flags, TreeFlags
from spvdiff.render.view import DEFAULT_MAX_LENGTH
from spvdiff.results.gate import ID_DIGITS, INTERFACE_KINDS, LEVELS, Gate
from spvdiff.results.verdict import Verdict

_Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
_SIZE_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}
_SHORTEST_MARKDOWN = 500


class _KindOrId(click.Choice[str]):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not (re.fullmatch(rf"[0-9a-f]{{{ID_DIGITS}}}", value) or value in self.choices):
            kinds = ", ".join(self.choices)
            self.fail(f"{value!r} is neither a change's id nor one of {kinds}.", param, ctx)
        return str(value)


def _size(ctx: click.Context, param: click.Parameter, value: str) -> int:
    found = re.fullmatch(r"([0-9]{1,15}) ?([KMG]?)I?B?", value.upper())
    if not found:
        raise click.BadParameter("give bytes, or a number with K, M or G, such as 200M")
    return int(found[1]) * _SIZE_UNITS[found[2]]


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
        Output(None, flags.quiet, None).warn(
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
