"""How much one input and one diff may hold, so that a comparison fits in 4 GB of memory.

Counting is far cheaper than reading, so it comes first. `--max-size` raises all limits in step.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from spvdiff.base.options import DEFAULT_MAX_SIZE
from spvdiff.read.damage import DamageError
from spvdiff.spirv.module import Module

_DEFAULTS = {
    "instructions": 1_200_000,
    "lines": 1_500_000,
    "words": 8_000_000,
    "modules": 20_000,
    "distinct literals": 1_000_000,  # each costs far more than an id does
    "lines of diff": 400_000,
}
_WORD = r"[^\s,()]++"
_OPCODE = r"\bOp[A-Z]"


class Allowance:
    """What one input has used so far."""

    def __init__(self, max_size: int = DEFAULT_MAX_SIZE) -> None:
        size = max(max_size, DEFAULT_MAX_SIZE)
        self.most = {noun: most * size // DEFAULT_MAX_SIZE for noun, most in _DEFAULTS.items()}
        self._used: Counter[str] = Counter()

    @property
    def has_modules(self) -> bool:
        return bool(self._used["modules"])

    def spend(self, noun: str, count: int, place: str) -> None:
        self._used[noun] += count
        self.check(noun, self._used[noun], place)

    def check(self, noun: str, count: int, place: str | None = None) -> None:
        if count > self.most[noun]:
            cause = f"more than the limit of {self.most[noun]:,} {noun}; --max-size raises it"
            raise DamageError(cause, place)

    def check_modules(self, modules: Sequence[Module]) -> None:
        """Check the limits that could not be counted before the modules were read."""
        self.check("modules", len(modules))
        self.check("instructions", sum(len(module.instructions) for module in modules))
        forms = {form for module in modules for form in module.forms}
        self.check("distinct literals", sum(len(form.parts) for form in forms))

    def check_text(self, text: str) -> None:
        self.check("lines", text.count("\n"))
        for noun, pattern, bound in (
            ("instructions", _OPCODE, text.count("Op")),
            ("words", _WORD, len(text) // 2),
        ):
            if bound > self.most[noun]:
                matches = islice(re.finditer(pattern, text), self.most[noun] + 1)
                self.check(noun, sum(1 for _ in matches))
