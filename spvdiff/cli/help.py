"""`--help`, with the flags in groups. The few that most people need come first."""

import click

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
