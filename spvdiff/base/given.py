"""Reading `--given`: conditions on the inputs, or the input that an earlier run found."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from spvdiff.base.errors import InputError
from spvdiff.base.options import Given

_FORMS = "give NAME=VALUE, NAME=LOW..HIGH, or a FILE.json from --prove --format json"


def is_file(word: str) -> bool:
    return word.lower().endswith(".json")


def given_words(given: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> list[str]:
    """What the library's keyword `given` holds, as the flags would spell it."""
    several = [given] if isinstance(given, str | os.PathLike) else given
    return [os.fspath(word) for word in several]


def read_given(words: Sequence[str]) -> tuple[tuple[Given, ...], bool]:
    """The conditions, and whether they are a whole input, in which all else is zero.

    A condition replaces a file's value, or an earlier condition, of the same name.
    """
    files = [word for word in words if is_file(word)]
    if len(files) > 1:
        raise InputError(f"--given {files[1]}", "only one file can be given")
    conditions = _input_in(files[0]) if files else []
    conditions += (_condition(word) for word in words if not is_file(word))
    return tuple({given.name: given for given in conditions}.values()), bool(files)


def _condition(word: str) -> Given:
    name, _, values = word.partition("=")
    ends = [end.strip() for end in values.split("..")]
    if not name.strip() or not all(ends) or len(ends) > 2 or "..." in values:
        raise InputError(f"--given {word}", _FORMS)
    with suppress(ValueError):  # what else a value may be depends on the input's type
        if float(ends[0]) > float(ends[-1]):
            raise InputError(f"--given {word}", "the range is empty; the lower end comes first")
    return Given(name.strip(), ends[0], ends[-1])


def _input_in(path: str) -> list[Given]:
    """The input on which a JSON diff, or the one such file of a JSON report, differs."""
    import json

    try:
        with open(path, "rb") as file:
            inputs = _differing_inputs(json.load(file))
    except OSError as error:
        raise InputError(path, f"cannot read: {error.strerror}") from None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise InputError(path, "not a diff or a report from --format json") from None
    if not inputs:
        raise InputError(path, "it has no input, since nothing in it has the outcome `differs`")
    if len(inputs) > 1:
        raise InputError(path, f"{len(inputs)} files in it differ; make a report of only one")
    return inputs[0]


def _differing_inputs(result: Any) -> list[list[Given]]:
    proofs = (each.get("proof") for each in result.get("files", [result]))
    return [
        [
            Given(str(part["name"]), str(part["value"]), str(part["value"]))
            for part in proof["input"]
        ]
        for proof in proofs
        if proof and proof["outcome"] == "differs"
    ]
