"""Runs a module in the evaluator on bytes, as a driver would get them."""

import subprocess

from spvdiff.prove.bindings import BINDING
from spvdiff.prove.inputs import Inputs
from spvdiff.prove.machine import SPECIALIZATION, Machine
from spvdiff.prove.memory import BYTE
from spvdiff.prove.program import Common, Program
from spvdiff.prove.state import Execution, Setting
from spvdiff.prove.type_layouts import BuiltInPlaces
from spvdiff.read.document import read_document
from spvdiff.spirv.grammar import load_grammar

_MOST_STEPS = 10**8


class GivenBytes(Inputs):
    """`resources` has the bytes of each, which start at its offset in `starts`, or at 0."""

    def __init__(self, resources, starts):
        super().__init__({})
        self._resources = resources
        self._starts = starts

    def read(self, resource, offset, scalar, *, usual=-1, **_):
        if resource[0] == SPECIALIZATION and resource not in self._resources:
            return usual
        start = offset - self._starts.get(resource, 0)
        data = self._resources[resource][start : start + scalar.size]
        assert start >= 0 and len(data) == scalar.size, f"a read beyond {resource}"
        return int.from_bytes(data, "little")

    def choose(self, what, choices):
        if what[0] == "size":
            return len(self._resources[what[1]])
        return super().choose(what, choices)


def binding(number):
    return BINDING, 0, number


def evaluate(code, resources, starts=None):
    """The execution of one workgroup. An undefined operation gives an unknown value in it."""
    module = read_document(code, "", load_grammar()).parts[0].module
    program = Program(module, module.entry_points[0], Common(BuiltInPlaces(), {}))
    inputs = GivenBytes(resources, starts or {})
    execution = Execution(program, inputs, Setting(buffer_sizes=True), is_reference=False)
    Machine(program).run(execution, range, _MOST_STEPS, _MOST_STEPS)
    return execution


def bytes_after(execution, resource, size, start=0):
    """What a resource holds after the run. Every byte must be known."""
    memory = execution.memory(resource)
    return bytes(memory.read(start + n, BYTE) for n in range(size))


def assembled(text):
    """Assembly as a binary that is valid for Vulkan. This needs spirv-as and spirv-val."""
    target = ["--target-env", "vulkan1.3"]
    code = _through(["spirv-as", *target, "-", "-o", "-"], text.encode())
    _through(["spirv-val", *target, "-"], code)
    return code


def _through(command, data):
    done = subprocess.run(command, input=data, capture_output=True)
    assert not done.returncode, done.stderr.decode()
    return done.stdout
