"""Compiling the files that a command or a call names one by one."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from spvdiff.base.errors import InputError
from spvdiff.base.files import is_inside
from spvdiff.base.options import Options
from spvdiff.compile.commands import Rule, read_rules
from spvdiff.compile.compilers import spirv_version
from spvdiff.compile.includes import SourceTree
from spvdiff.compile.running import Task, compile_all
from spvdiff.compile.shaders import is_compiled, task_for
from spvdiff.pipeline import read
from spvdiff.read.inputs import Input, load


def compile_files(
    inputs: Sequence[Input], paths: Sequence[str | None], options: Options
) -> list[Input]:
    """Compiles the sources. One that is compared with SPIR-V is compiled for that one's version."""
    rules = read_rules(options.compile)
    sources = {}
    for n, (given, path) in enumerate(zip(inputs, paths, strict=True)):
        own = [rule for rule in rules if path and rule.covers(Path(path).as_posix())]
        if path and is_compiled(path, given.data, own):
            if len(own) > 1:
                cause = f"{len(own)} commands of --compile match it; only folders have variants"
                raise InputError(given.name, cause)
            sources[n] = path, own[0] if own else None
    if rules and not any(rule for _, rule in sources.values()):
        raise InputError(f"--compile {rules[0].glob}", "it matches no source")
    if not sources:
        return list(inputs)
    others = (given for n, given in enumerate(inputs) if n not in sources)
    versions = (part.module.header.version for x in others for part in read(x, options).parts)
    version = next(filter(None, versions), None)
    spirv = spirv_version(f"spv{version}" if version else options.target_env)
    tasks = [_task(inputs[n].name, *source, spirv, options) for n, source in sources.items()]
    compiled = [given._replace(lines_aside=True) for given in inputs]
    for n, result in zip(sources, compile_all(tasks, options, os.cpu_count() or 1), strict=True):
        if isinstance(result, InputError):
            raise result
        compiled[n] = compiled[n]._replace(data=result)
    return compiled


def _task(name: str, given_path: str, rule: Rule | None, spirv: str, options: Options) -> Task:
    file = Path(given_path).absolute()
    file = file.parent.resolve() / file.name
    top = _top(file)
    here = Path.cwd().resolve()
    here = here if here.is_relative_to(top) else top

    def read_inside(path: str) -> bytes:
        if not os.path.isfile(top / path) or not is_inside(top / path, [top]):
            raise InputError(path, "not a file of the tree")
        return load(top / path, path, options.max_size).data

    def in_tree(whole: str) -> str | None:
        return os.path.relpath(whole, here) if Path(whole).is_relative_to(top) else None

    def find(included: str) -> Iterator[str]:
        """Looks in each folder above the shader, and in those that its command names."""
        folders = [str(folder) for folder in PurePosixPath(path).parents]
        if rule:
            folders += [tree.here + named.replace(os.sep, "/") for named in rule.paths()]
        for folder in folders:
            yield posixpath.normpath(posixpath.join(folder, included))

    path = file.relative_to(top).as_posix()
    rule = rule and rule.for_copies(in_tree)
    tree = SourceTree(read_inside, find, "".join(p + "/" for p in here.relative_to(top).parts))
    if not tree.has(path):
        raise InputError(name, "not compiled: it is no text file, or a link leads out of its tree")
    return task_for(name, tree, path, rule, spirv)


def _top(file: Path) -> Path:
    """The top of a file's tree: its repository, or else the current folder, or else its own."""
    repository = next((folder for folder in file.parents if (folder / ".git").exists()), None)
    here = Path.cwd().resolve()
    return repository or (here if file.is_relative_to(here) and here.parents else file.parent)
