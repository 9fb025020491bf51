"""`spvdiff comment REPORT.md`."""

import codecs
import os

import click

from spvdiff.base.errors import InputError
from spvdiff.base.text import one_line
from spvdiff.cli.output import SAME, Output, say
from spvdiff.forge.marker import DEFAULT_KEY, LONGEST_KEY, is_key, marked
from spvdiff.forge.step_summary import add_to_summary
from spvdiff.forge.target import Head, ReadOnlyFork, find_target, find_token
from spvdiff.render.markdown.fitting import has_news

_LARGEST_REPORT = 16 << 20  # bytes: more than any service takes


def _key(ctx: click.Context, param: click.Parameter, value: str) -> str:
    if not is_key(value):
        raise click.BadParameter(f"give up to {LONGEST_KEY} letters, digits, '.', '-' and '_'")
    return value


@click.command("comment", short_help="Keep a markdown report as one comment on a pull request.")
@click.argument("report", type=click.Path(readable=False, allow_dash=True))
@click.option(
    "--pr",
    "number",
    metavar="N",
    type=click.IntRange(1),
    help="The number of the pull or merge request.  [default: the CI job's]",
)
@click.option(
    "--key",
    metavar="NAME",
    default=DEFAULT_KEY,
    callback=_key,
    help="Each key has a comment of its own.",
)
@click.option("-n", "--dry-run", is_flag=True, help="Print the comment, and send nothing.")
@click.option("-q", "--quiet", is_flag=True, help="Print nothing but errors.")
def command(report: str, number: int | None, key: str, dry_run: bool, quiet: bool) -> int:
    """Post REPORT on a pull request, or edit the comment that an earlier run posted.

    `-` is standard input. A report of no changes updates a comment, but opens none.

    \b
    GitHub and Gitea: GITHUB_TOKEN, GITHUB_API_URL, GITHUB_REPOSITORY, GITHUB_EVENT_PATH
    GitLab: GITLAB_TOKEN, CI_API_V4_URL, CI_PROJECT_ID, CI_MERGE_REQUEST_IID

    \b
    Example:
      spvdiff git main...HEAD --format markdown --fail-on never -o report.md
      spvdiff comment report.md
    """
    output = Output(quiet=quiet)
    text = _read(report)
    body = marked(text, key)
    if dry_run:
        _show(body, number, has_news(text), output)
        return SAME
    summary = os.environ.get("GITHUB_STEP_SUMMARY")
    if summary:
        try:
            add_to_summary(summary, text)
        except InputError as error:
            output.warn(str(error))
            summary = None
    target = find_target(os.environ, number)

    from spvdiff.forge.posting import post  # loads httpx

    try:
        token = find_token(os.environ, target)
        output.write(post(target, token, body, has_news(text), output.warn) + "\n")
    except ReadOnlyFork as refusal:  # no fault of the pull request, so its check does not fail
        output.warn(f"{refusal}{'; the report is in the job summary' if summary else ''}")
    return SAME


def _read(path: str) -> str:
    name = "standard input" if path == "-" else path
    with click.open_file(path, "rb") as file:
        data: bytes = file.read(_LARGEST_REPORT + 1)
    if len(data) > _LARGEST_REPORT:
        raise InputError(name, "too large for a comment")
    from_powershell = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if from_powershell else "utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise InputError(name, "not text; write a report with --format markdown")
    if not text.strip():
        raise InputError(name, "empty; did the command that writes the report fail?")
    return text.replace("\r\n", "\n")


def _show(body: str, number: int | None, may_open: bool, output: Output) -> None:
    output.write("".join(one_line(line) + "\n" for line in body.split("\n")))
    try:
        target = find_target(os.environ, number)
    except InputError as error:
        output.warn(str(error))
        return
    request = target.request
    which = f"at {request.commit}" if isinstance(request, Head) else request
    action = "post this, or update its comment," if may_open else "only update an earlier comment"
    if not output.quiet:
        say(one_line(f"spvdiff: would {action} on request {which} of {target.project}"))
