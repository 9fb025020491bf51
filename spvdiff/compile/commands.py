"""The commands of `--compile`, which only the user gives."""

import os
import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.base.globs import matches
from spvdiff.base.programs import find_program
from spvdiff.base.sources import may_be_included, may_be_source

INPUT, OUTPUT = "{input}", "{output}"
_BEFORE_A_PATH = re.compile(r"-I|--?[\w-]+=|")


class Rule(NamedTuple):
    """A command, and the files that it compiles."""

    glob: str
    words: tuple[str, ...]

    def covers(self, path: str) -> bool:
        """Whether the glob matches a source. A file of another name must have the glob's ending."""
        ending = posixpath.splitext(self.glob)[1]
        is_source = may_be_source(path) or (bool(ending) and path.endswith(ending))
        return is_source and matches([path], [self.glob])

    def paths(self) -> list[str]:
        """All that may be the path of a file or a folder, as the `inc` of `-Iinc` is."""
        return [split_path(word)[1] for word in self.words[1:] if not re.search("[{}]", word)]

    def for_copies(self, in_tree: Callable[[str], str | None]) -> "Rule":
        """The rule for a copy of a tree: an absolute path into the tree leads into the copy.

        `in_tree` gives the relative path for an absolute one, or None if that is not in the tree.
        """

        def moved(word: str) -> str:
            flag, path = split_path(word)
            relative = in_tree(os.path.realpath(path)) if os.path.isabs(path) else None
            return word if relative is None else flag + relative

        return self._replace(words=(self.words[0], *map(moved, self.words[1:])))

    def command(self) -> list[str]:
        """The words, with absolute paths for the program and for a script that follows it.

        Both are found from where the user is, and never in the copy in which the command runs.
        """
        program, *arguments = self.words
        if os.path.dirname(program):
            path = os.path.abspath(program)
        else:
            path = find_program(program.removesuffix(".exe")) or ""
        if not path:
            raise InputError(program, "not found on the PATH")
        first = arguments[0]
        if not first.startswith("-") and os.path.isfile(first) and not may_be_included(first):
            arguments[0] = os.path.abspath(first)
        return [path, *arguments]


def read_rules(given: Iterable[tuple[str, str]]) -> list[Rule]:
    """Splits each command into words. Quotes group them, and nothing else is special."""
    rules = []
    for glob, command in dict.fromkeys(given):
        lexer = shlex.shlex(command, posix=True)
        lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
        try:
            words = tuple(lexer)
        except ValueError as error:
            raise InputError(f"--compile {glob}", str(error).lower()) from None
        if not all(any(blank in word for word in words[1:]) for blank in (INPUT, OUTPUT)):
            raise InputError(f"--compile {glob}", f"the command needs {INPUT} and {OUTPUT}")
        if operator := next((w for w in words if w in ("&&", "||", "|", ";", ">", "<")), None):
            cause = f"no shell runs the command, so {operator} means nothing; use a script"
            raise InputError(f"--compile {glob}", cause)
        rules.append(Rule(glob, words))
    return rules


def variant_names(path: str, rules: Sequence[Rule]) -> list[str]:
    """What to call each result of one source: its path, with the words that set its rule apart."""
    names: list[str] = []
    for number, rule in enumerate(rules, 1):
        own = [word for word in rule.words if not all(word in other.words for other in rules)]
        label = " ".join(re.sub(r"[^=]*[/\\]", "", word.rstrip("/\\")) for word in own)
        name = f"{path} [{label}]" if label else path
        names.append(f"{path} [{number}]" if name in names else name)
    return names


def split_path(word: str) -> tuple[str, str]:
    """Parts a word such as `-Iinc` or `--include=inc` into its flag and what may be a path."""
    flag = _BEFORE_A_PATH.match(word)
    assert flag
    return flag[0], word[flag.end() :]
