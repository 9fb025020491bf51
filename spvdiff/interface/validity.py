"""Asking `spirv-val` whether a module that was valid still is."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from spvdiff.base.errors import InputError
from spvdiff.base.programs import find_program
from spvdiff.base.text import one_line, shorten
from spvdiff.compare.documents import DocumentDiff
from spvdiff.results.interface import InterfaceChange, InterfaceFacts
from spvdiff.results.verdict import Verdict
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.module import Document, Module
from spvdiff.spirv.spelling import disassemble

# For text that states no version, as in a log of spirv-opt. The rules differ from 1.4 on.
_LIKELY_VERSIONS = ("1.3", "1.5", "1.0", "1.6", "1.4")
_MESSAGE_WIDTH = 400
_MESSAGE_START = re.compile(r"\Aerror: (?:line \d+: |\d+: \d+: )?")


class Validator:
    """Runs spirv-val on modules.

    `target_env` is one of spirv-val's, such as `vulkan1.2`; None leaves the choice to it.
    """

    def __init__(self, target_env: str | None, grammar: Grammar) -> None:
        self._flags = ["--target-env", target_env] if target_env else []
        self._grammar = grammar

    def check(self) -> None:
        """Raises `InputError` unless spirv-val is there and knows the target environment."""
        if refusal := _run("spirv-val", *self._flags, "--version"):
            raise InputError("spirv-val", refusal)

    def compare(self, diff: DocumentDiff) -> tuple[list[InterfaceChange], list[str]]:
        """A change for each module that became invalid, and a warning for any other invalid one."""
        changes, warnings = [], []
        for part in diff.parts:
            if part.new_index is None:
                continue
            new = diff.new.parts[part.new_index].module
            old = None if part.old_index is None else diff.old.parts[part.old_index].module
            is_same = part.modules.verdict == Verdict.IDENTICAL and old and old.header == new.header
            if is_same or not (faults := self._faults(new)):
                continue
            if old and not self._faults(old):
                # Where the version is a guess, the message of one that the old module passed.
                messages = (f for v, f in faults if len(faults) > 1 and not self._fault(old, v))
                changes.append(_became_invalid(next(messages, faults[0][1]), part.label))
            else:
                where = ": ".join(filter(None, (diff.new.name, part.label)))
                again = ", as it was before" if old else ""
                warnings.append(f"{where} is invalid{again}: {faults[0][1]}")
        return changes, warnings

    def new_fault(self, old: Module, new: Module) -> str | None:
        """The validator's message, if it rejects the new module and not the old one."""
        faults = self._faults(new)
        return faults[0][1] if faults and not self._faults(old) else None

    def warnings(self, document: Document) -> Iterator[str]:
        """A warning for each invalid module of a file that has no old side."""
        each = (self._faults(part.module) for part in document.parts)
        return (f"{document.name} is invalid: {faults[0][1]}" for faults in each if faults)

    def _faults(self, module: Module) -> list[tuple[str, str]]:
        """Each version that the module may have, with its fault; none if it is valid in one."""
        faults = []
        for version in [module.header.version] if module.header.version else _LIKELY_VERSIONS:
            if not (fault := self._fault(module, version)):
                return []
            faults.append((version, fault))
        return faults

    def _fault(self, module: Module, version: str) -> str | None:
        """The validator's message, if it rejects the module. Text is assembled as this version."""
        with tempfile.TemporaryDirectory(prefix="spvdiff-") as folder:
            binary = Path(folder, "module.spv")
            if module.binary:
                binary.write_bytes(module.binary)
            elif refusal := self._assemble(module, version, binary):
                return refusal
            return _run("spirv-val", *self._flags, str(binary))

    def _assemble(self, module: Module, version: str, binary: Path) -> str | None:
        lines = disassemble(module, self._grammar, raw_id=True, indent=False, header=False)
        source = binary.with_suffix(".spvasm")
        source.write_bytes("\n".join(lines).encode(errors="surrogateescape"))
        flags = "--preserve-numeric-ids", "--target-env", f"spv{version}"
        return _run("spirv-as", *flags, str(source), "-o", str(binary))


def _became_invalid(fault: str, label: str | None) -> InterfaceChange:
    return InterfaceChange(
        kind="validity",
        message=f"the module is now invalid: {fault}",
        module=label,
        affects="device",
        old=InterfaceFacts(),
        new=InterfaceFacts(value=fault),
    )


def _run(program: str, *arguments: str) -> str | None:
    """Runs a program of SPIRV-Tools. Gives its message if it refuses its input."""
    if not (path := find_program(program)):
        raise InputError("--validate", f"{program} is not on the PATH; it is part of SPIRV-Tools")
    try:
        done = subprocess.run([path, *arguments], stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise InputError(program, error.strerror or str(error)) from None
    if done.returncode == 0:
        return None
    said = (done.stderr or done.stdout).decode(errors="surrogateescape")
    start = said.find("error: ")
    if done.returncode < 0 or start < 0:
        raise InputError(program, f"it failed with exit code {done.returncode}: {_brief(said)}")
    return _brief(_MESSAGE_START.sub("", said[start:]))


def _brief(text: str) -> str:
    return one_line(shorten(" ".join(text.split()), _MESSAGE_WIDTH))
