"""Trees in which each shader's source stands for what it compiles to."""

import os
import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from spvdiff.align.by_key import bucket
from spvdiff.align.correspondence import NEW, OLD
from spvdiff.base.errors import InputError
from spvdiff.base.options import Options, Progress
from spvdiff.base.sources import may_be_source, may_include
from spvdiff.compile.commands import Rule, read_rules, variant_names
from spvdiff.compile.compilers import has_entry_point, recognise, spirv_version, without_comments
from spvdiff.compile.includes import SourceTree
from spvdiff.compile.running import CompileError, Task, compile_all
from spvdiff.compile.shaders import files_of, is_compiled, task_for
from spvdiff.read.inputs import check_size
from spvdiff.triage.trees.tree import Build, Pair, Surroundings, Tree, Trees

_NEVER_COMPILED = "the old version fails too: it may need --compile, with defines or its compiler"


class _Shader(NamedTuple):
    """A variant of a source, on one side."""

    path: str  # as the report has it
    rule: Rule | None
    files: list[str]  # from the top of the tree: the source, and all that it may include


def compiled_trees(
    trees: Trees, options: Options, jobs: int, progress: Progress | None = None
) -> Trees:
    """Compiles the shaders that a change may reach. Others are compiled if they are asked for."""
    return _Builder(trees, options, jobs).trees(progress)


class _Builder:
    def __init__(self, trees: Trees, options: Options, jobs: int) -> None:
        self._trees, self._options, self._jobs = trees, options, jobs
        if trees.old.suffix or trees.new.suffix:
            raise InputError("--suffixes", "sources are compiled only in two whole folders")
        around = trees.surroundings() if trees.surroundings else Surroundings(trees.old, trees.new)
        self._here = around.here
        self._sources = [_source_tree(tree, around.here, options) for tree in around[:2]]
        self._rules = [r.for_copies(_in_tree(around)) for r in read_rules(options.compile)]
        self._whole = whole = trees.whole()
        pairs = whole.all_pairs()
        for rule in self._rules:
            if not any(rule.covers(pair.path) for pair in pairs):
                raise InputError(f"--compile {rule.glob}", "it matches no source")
        self._shaders = [self._shaders_of(OLD, whole.old), self._shaders_of(NEW, whole.new)]
        self._source_of = {name: s.path for side in self._shaders for name, s in side.items()}
        self._results: list[dict[str, bytes | InputError]] = [{}, {}]

    def trees(self, progress: Progress | None) -> Trees:
        trees, source_of = self._trees, self._source_of
        wanted = [n for n, path in source_of.items() if trees.selection.wants(Pair(path, path))]
        changes = {name: self._changed_files(name) for name in wanted}
        touched = [name for name in wanted if changes[name]]
        self._compile([(side, name) for name in touched for side in (OLD, NEW)], progress)
        self._fail_unrecognised(touched)
        warnings = list(self._forget_old_failures(touched))
        reached = bucket((file, name) for name in touched for file in changes[name])
        build = Build(
            source_of=source_of,
            untouched=[name for name in wanted if not changes[name]],
            edited={
                self._from_here(file): names
                for file, names in reached.items()
                if self._is_code_edited(file)
            },
            warnings=warnings,
        )
        compiled = {self._from_here(file) for file in reached} | {*source_of.values()}
        old, new = self._with_binaries((trees.old, trees.new), touched, compiled)
        return trees._replace(
            old=old,
            new=new,
            list_folders=self._list_folders,
            list_selected=lambda: (self._whole.old, self._whole.new),
            build=build,
        )

    def _shaders_of(self, side: int, tree: Tree) -> dict[str, _Shader]:
        """The shaders of a side, by the names of their variants. A file to include is not one."""
        sources, rules = self._sources[side], {}
        for path in tree.paths:
            own = [rule for rule in self._rules if rule.covers(path)]
            text = sources.text(self._here + path) if own or may_be_source(path) else None
            if text and is_compiled(path, text.encode(errors="surrogateescape"), own):
                rules[path] = own
        reached = sources.reached(self._here + path for path in rules)
        included = {other for file in reached for other in sources.source(file).includes}
        shaders = {}
        for path, own in rules.items():
            whole = self._here + path
            if whole in included and not has_entry_point(path, sources.texts(whole)):
                continue
            for name, rule in zip(variant_names(path, own), own, strict=True):
                shaders[name] = _Shader(path, rule, files_of(sources, whole, rule))
            if not own and recognise(path, sources.texts(whole)):
                shaders[path] = _Shader(path, None, files_of(sources, whole, None))
        return shaders

    def _changed_files(self, name: str) -> set[str]:
        """The files of a shader that differ, or that only one side may read."""
        old, new = ({*side[name].files} if name in side else set() for side in self._shaders)
        before, after = self._sources
        return (old ^ new) | {file for file in old & new if before.text(file) != after.text(file)}

    def _is_code_edited(self, file: str) -> bool:
        """Whether both sides have a file, and it differs in more than comments and layout."""
        old, new = (without_comments(side.text(file) or "") for side in self._sources)
        return bool(old and new) and "".join(old.split()) != "".join(new.split())

    def _compile(self, wanted: Iterable[tuple[int, str]], progress: Progress | None) -> None:
        spirv = spirv_version(self._options.target_env)
        tasks: dict[tuple[int, str], Task] = {}
        for side, name in wanted:
            if (shader := self._shaders[side].get(name)) and name not in self._results[side]:
                title = (self._trees.old, self._trees.new)[side].prefix + name
                tree, path = self._sources[side], self._here + shader.path
                try:
                    tasks[side, name] = task_for(title, tree, path, shader.rule, spirv)
                except InputError as error:
                    self._results[side][name] = error
        results = compile_all([*tasks.values()], self._options, self._jobs, progress)
        for (side, name), result in zip(tasks, results, strict=True):
            self._results[side][name] = result

    def _fail_unrecognised(self, names: Iterable[str]) -> None:
        """Makes an error of each shader whose file is still there, but is no longer one."""
        read = {file for shader in self._shaders[NEW].values() for file in shader.files}
        present = set(self._whole.new.paths)
        for name in names:
            if (path := self._source_of[name]) in present and self._here + path not in read:
                cause = "no longer a shader: it is empty, has no entry point, or cannot be read"
                self._results[NEW][name] = InputError(self._trees.new.prefix + name, cause)

    def _forget_old_failures(self, names: Iterable[str]) -> Iterator[str]:
        """Takes a shader that did not compile for one that was not there. Gives warnings."""
        for name in names:
            old, new = (side.get(name) for side in self._results)
            if isinstance(old, InputError) and isinstance(new, InputError):
                if isinstance(old, CompileError) and not self._shaders[OLD][name].rule:
                    cause = f"{new.cause} ({_NEVER_COMPILED})"
                    self._results[NEW][name] = InputError(new.name, cause, new.place)
                del self._results[OLD][name], self._shaders[OLD][name]  # the new error is told
            elif isinstance(old, CompileError):
                del self._results[OLD][name], self._shaders[OLD][name]
                yield f"{old}; so the old version was not compared"

    def _list_folders(self, folders: Collection[str]) -> tuple[Tree, Tree]:
        """All the files of these folders. A shader that fails and did not change is left out."""
        names = [name for name in self._source_of if posixpath.dirname(name) in folders]
        untouched = [name for name in names if not self._changed_files(name)]
        self._compile(((NEW, name) for name in untouched), None)
        self._results[OLD] |= {name: self._results[NEW][name] for name in untouched}
        self._compile(((side, name) for name in names for side in (OLD, NEW)), None)
        failed = {name for name in untouched if isinstance(self._results[NEW][name], InputError)}
        whole = self._trees.with_unchanged(folders)
        listed = [name for name in names if name not in failed]
        return self._with_binaries((whole.old, whole.new), listed, {*self._source_of.values()})

    def _with_binaries(
        self, trees: tuple[Tree, Tree], names: Collection[str], sources: Collection[str]
    ) -> tuple[Tree, Tree]:
        """Two trees that have the results of these shaders, and lack these sources."""
        old, new = (
            _with_results(tree, {n: results[n] for n in names if n in results}, sources)
            for tree, results in zip(trees, self._results, strict=True)
        )
        return old, new

    def _from_here(self, file: str) -> str:
        return posixpath.relpath("/" + file, "/" + self._here)


def _with_results(
    tree: Tree, results: Mapping[str, bytes | InputError], sources: Collection[str]
) -> Tree:
    def read(path: str, size: int) -> bytes:
        result = results[path] if path in results else tree.read(path, size)
        if isinstance(result, InputError):
            raise result
        return result

    return tree._replace(
        paths=[*results, *(p for p in tree.paths if p not in sources and p not in results)],
        read=read,
        leads_outside=lambda path: path not in results and tree.leads_outside(path),
        compiled=results.keys(),
    )


def _source_tree(tree: Tree, here: str, options: Options) -> SourceTree:
    paths = set(tree.paths)
    by_name = bucket((posixpath.basename(path).lower(), path) for path in sorted(paths))

    def read(path: str) -> bytes:
        if path not in paths or tree.leads_outside(path):
            raise InputError(path, "not a file of the tree")
        data = tree.read(path, options.max_size + 1)
        check_size(path, len(data), options.max_size)
        return data

    def find(name: str) -> list[str]:
        """Letter case is left for the compiler to judge, since on Windows it does not count."""
        namesakes = by_name.get(posixpath.basename(name).lower(), ())
        return [path for path in namesakes if may_include(name.lower(), path.lower())]

    return SourceTree(read, find, here)


def _in_tree(around: Surroundings) -> Callable[[str], str | None]:
    def relative(whole: str) -> str | None:
        for top in map(os.path.realpath, around.tops):
            if Path(whole).is_relative_to(top):
                start = "".join(part + "/" for part in Path(whole).relative_to(top).parts)
                paths = (*around.old.paths, *around.new.paths)
                if any(f"{path}/".startswith(start) for path in paths):
                    return posixpath.relpath("/" + start, "/" + around.here)
        return None

    return relative
