"""The choices that shape a diff, whichever command or call asked for it."""

from collections.abc import Callable
from typing import NamedTuple

DEFAULT_CONTEXT = 3
DEFAULT_MAX_SIZE = 64 * 1024 * 1024  # bytes in one input
WHOLE_LISTING = 1 << 60  # as `context`: leave nothing unchanged out
VIEWS = INSTRUCTIONS, STATEMENTS = "instructions", "statements"
VIEW_VARIABLE = "SPVDIFF_VIEW"
LARGEST_PROVE_BUDGET = 1_000_000
DEFAULT_TOLERANCE = 1e-4
DEFAULT_COMPILE_TIMEOUT, LONGEST_COMPILE_TIMEOUT = 60.0, 86_400  # seconds

Progress = Callable[[int, int], None]  # is told how much of the work is done, and how much there is


class Given(NamedTuple):
    """The range of an input. Its ends are text, since only the module knows their type."""

    name: str
    low: str
    high: str  # the same as `low` for a fixed value


class Options(NamedTuple):
    view: str = INSTRUCTIONS
    expanded: bool = True  # give each statement the instruction lines that it stands for
    both_views: bool = True  # make the hunks of instructions even if the view is statements
    context: int = DEFAULT_CONTEXT
    full: bool = False  # the whole listing, with nothing folded
    raw_id: bool = False
    comment: bool = False  # with `raw_id`: comment on changed lines all the same
    header: bool = True
    functions: tuple[str, ...] = ()  # globs; if any, only these functions have hunks
    ignore_debug: bool = False
    ignore_set_binding: bool = False
    ignore_location: bool = False
    grammar: str | None = None  # a folder of Khronos JSON
    max_size: int = DEFAULT_MAX_SIZE
    compile: tuple[tuple[str, str], ...] = ()  # globs, each with the command for its sources
    compile_timeout: float = DEFAULT_COMPILE_TIMEOUT  # for one run of a compiler
    cost: bool = False  # count the instructions of both sides
    graphs: bool = False  # give each changed function its control-flow graph
    prove: bool = False  # find out whether both sides compute the same
    prove_budget: float = 1.0  # as a multiple of the usual budget
    tolerance: float = DEFAULT_TOLERANCE  # the relative error of a float that is no difference
    given: tuple[Given, ...] = ()
    given_is_whole: bool = False  # whether every input that `given` does not name is zero
    validate: bool = False  # ask spirv-val about what changed
    target_env: str | None = None  # of spirv-val
