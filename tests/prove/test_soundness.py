"""Whatever is proved, no run tells apart: real shaders with slips, and random programs."""

import random
import re
import subprocess
from collections import Counter

from spvdiff.prove.guess.explaining import Failure
from spvdiff.prove.prover import Prover
from spvdiff.prove.run.experiment import Experiment
from tests.programs import SIZE, random_program
from tests.prove.evaluation import binding, bytes_after, evaluate
from tests.prove.proofs import proof
from tests.support import TESTDATA, compiled, needs

pytestmark = needs("glslang", "spirv-opt", "spirv-dis")

SHADERS = "shaders/lit.spv", "shaders/snap.spv", "forms/blur.spv"
TWINS = {"FAdd": "FSub", "IAdd": "ISub", "FMul": "FDiv", "SLessThan": "ULessThan"}
TWINS |= {"FOrdLessThan": "FOrdLessThanEqual", "AccessChain": "InBoundsAccessChain"}


def through(*command, data):
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def slips(code, rng):
    """Copies of a module as assembly, each with another operand or opcode in one instruction."""
    lines = through("spirv-dis", "--raw-id", "--no-indent", "-", data=code).decode().splitlines()
    edits, earlier, types = [], {}, {}
    for n, line in enumerate(lines):
        earlier = {} if line.endswith("OpLabel") else earlier
        words = line.split()
        is_typed = re.match(r"%\d+ = Op(?!Type|Label|Function |ExtInstImport)\w+ %", line)
        for at, word in enumerate(words):
            others = [id_ for id_ in earlier.get(types.get(word), ())[-3:] if id_ != word]
            swaps = others if at > 3 * bool(is_typed) else []
            swaps += ["Op" + TWINS[word[2:]]] if word[2:] in TWINS else []
            edits += [(n, " ".join([*words[:at], swap, *words[at + 1 :]])) for swap in swaps]
        if is_typed:
            types[words[0]] = words[3]
            earlier.setdefault(words[3], []).append(words[0])
    for n, line in rng.sample(edits, min(len(edits), 20)):
        yield "\n".join([*lines[:n], line, *lines[n + 1 :]]).encode()


def test_the_search_finds_no_difference_in_a_slip_that_is_proved(monkeypatch):
    rng, proved, outcomes = random.Random(0), [], Counter()
    with monkeypatch.context() as patch:
        for way_to_refute in ("search", "try_example"):
            patch.setattr(Experiment, way_to_refute, lambda *_, **__: None)
        for name in SHADERS:
            old = (TESTDATA / name).read_bytes()
            for code in (old, through("spirv-opt", "-O", "-", "-o", "-", data=old)):
                for new in slips(code, rng):
                    outcomes[outcome := proof(old, new, prove_budget=0.1).outcome] += 1
                    proved += [(old, new)] * (outcome in ("same", "close"))
    assert len(proved) >= 8 and outcomes["undecided"] >= 25, outcomes
    monkeypatch.setattr(Prover, "prove", lambda *_, **__: Failure(""))
    for old, new in proved:
        assert proof(old, new, prove_budget=0.05).outcome != "differs", new.decode()


def test_random_programs_that_are_proved_compute_the_same():
    outcomes = Counter()
    for seed in range(5):
        rng = random.Random(seed)
        source = random_program(rng).glsl
        numbers = list(re.finditer(r"\b\d+(?=u\b)", source))
        edited = rng.choice(numbers)
        slipped = f"{source[: edited.start()]}{int(edited[0]) ^ 1}{source[edited.end() :]}"
        old = compiled(source, stage="comp")
        for text in (source, slipped):
            new = compiled(text, stage="comp", optimise=["-O"])
            outcomes[text is source, outcome := proof(old, new, prove_budget=0.3).outcome] += 1
            for _ in range(10 if outcome == "same" else 0):
                data = {
                    binding(0): b"".join(
                        rng.randrange(9).to_bytes(4, "little") for _ in range(SIZE)
                    )
                }
                before, after = (
                    bytes_after(evaluate(c, data), binding(0), 4 * SIZE) for c in (old, new)
                )
                assert before == after, text
    assert outcomes[True, "same"] >= 4 and not outcomes[True, "differs"], outcomes
