"""What the prover says of two modules by itself, without a search that could overrule it."""

import re
import subprocess
from unittest.mock import patch

import spvdiff
from spvdiff.prove.prover import Prover


class _Refused(Exception):
    pass


def refusal(old, new):
    """Why the prover refuses two modules, as text or as bytes. None if it proves them."""
    prove = Prover.prove

    def prove_or_stop(self, sources, *, is_thorough):
        if failure := prove(self, sources, is_thorough=True):
            raise _Refused(failure.reason)

    sides = [side.encode() if isinstance(side, str) else side for side in (old, new)]
    with (
        patch.object(Prover, "prove", prove_or_stop),
        patch("spvdiff.present.proof.find_program", return_value=None),
    ):
        try:
            proof = spvdiff.diff(*sides, prove=True).proof
        except _Refused as refused:
            return str(refused)
    return None if proof.outcome in ("same", "close") else proof.reason


def disassembled(code):
    command = ["spirv-dis", "--no-indent", "-"]
    return subprocess.run(command, input=code, capture_output=True, check=True).stdout.decode()


def decorated(assembly, pattern, decoration):
    """Assembly with a decoration on the result of the first instruction that fits a pattern."""
    id_ = re.search(rf"(%\w+) = {pattern}", assembly)[1]
    return assembly.replace("OpDecorate", f"OpDecorate {id_} {decoration}\nOpDecorate", 1)
