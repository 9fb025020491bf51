"""A progress bar on standard error, for someone at a terminal who is kept waiting."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from time import monotonic
from typing import TYPE_CHECKING

from spvdiff.base.options import Progress
from spvdiff.cli.settings import Settings

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

_PATIENCE = 0.3  # seconds before it appears
_FRAME = 0.1  # seconds between drawings


@contextmanager
def progress_bar(title: str, *, quiet: bool) -> Iterator[Progress | None]:
    """Shows a bar, and yields a function to call with the items done and their total."""
    bar = None
    due = monotonic() + _PATIENCE

    def update(done: int, total: int) -> None:
        nonlocal bar, due
        if monotonic() < due:
            return
        if not bar:
            bar = stack.enter_context(_new_bar())
            bar.add_task(title)
        bar.update(bar.task_ids[0], completed=done, total=total, refresh=True)
        due = monotonic() + _FRAME

    with ExitStack() as stack:
        yield update if sys.stderr.isatty() and not quiet else None


def proof_progress(settings: Settings) -> AbstractContextManager[Progress | None]:
    """A bar for work that is long only if it includes proofs."""
    return progress_bar("Proving", quiet=settings.output.quiet or not settings.options.prove)


def _new_bar() -> "Bar":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn
    from rich.progress import Progress as Bar

    # It has no thread of its own to draw it, since workers may yet be forked.
    return Bar(
        *Bar.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
