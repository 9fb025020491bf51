"""From a source to the task of compiling it, by a rule or else by its name and its text."""

import posixpath
from collections.abc import Sequence

from spvdiff.base.errors import InputError
from spvdiff.base.sources import is_source, may_be_included
from spvdiff.compile.commands import Rule
from spvdiff.compile.compilers import GIVE_A_COMMAND, default_command, recognise, with_lines
from spvdiff.compile.includes import SourceTree
from spvdiff.compile.running import Task
from spvdiff.read.sniff import looks_like_spirv


def is_compiled(path: str, data: bytes, rules: Sequence[Rule]) -> bool:
    """Whether a file is source. Goldens often have SPIR-V under the name of their source."""
    return bool(data and (rules or is_source(path, data))) and not looks_like_spirv(data)


def files_of(tree: SourceTree, path: str, rule: Rule | None) -> list[str]:
    """A shader, and then every file that compiling it may read."""
    named = [p for p in rule.paths() if may_be_included(p)] if rule else []
    return tree.reached([path, *(posixpath.normpath(tree.here + p) for p in named)])


def task_for(name: str, tree: SourceTree, path: str, rule: Rule | None, spirv: str) -> Task:
    """Raises `InputError` if the compiler is missing, or nothing says how to compile the file."""
    files = files_of(tree, path, rule)
    if rule:
        return Task(name, tree, files, with_lines(rule.command()))
    if not (shader := recognise(path, tree.texts(path))):
        raise InputError(name, f"its name and text do not say how to compile it; {GIVE_A_COMMAND}")
    folders = dict.fromkeys(folder for file in files for folder in tree.source(file).folders)
    command = default_command(name, shader, [*map(tree.from_here, folders)], spirv)
    return Task(name, tree, files, with_lines(command))
