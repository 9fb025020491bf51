"""Finding where two runs part: the first value behind a difference that is unlike its partner."""

from typing import Any, NamedTuple

from spvdiff.prove.layouts import Layout, Scalar
from spvdiff.prove.memory import Pointer
from spvdiff.prove.outcomes import Place, disagree
from spvdiff.prove.program import Program
from spvdiff.prove.segments import Segment
from spvdiff.prove.state import Invocation
from spvdiff.prove.trials import BEHAVIOUR
from spvdiff.prove.values import Value
from spvdiff.spirv.instruction import Instruction

_BRANCHES = ("OpBranchConditional", "OpSwitch")


class Record(NamedTuple):
    """One execution of an instruction."""

    instruction: Instruction
    invocation: int
    id: int  # of what it gives, stores or tests
    value: Value
    sources: list[int]  # the records of its operands, and of the store that it reads


class Trace:
    """Runs segments step by step, and records each value with those that it came from."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        self.stores: dict[tuple[Any, int], int] = {}  # the last to each scalar of each memory
        self._latest: dict[tuple[int, int], int] = {}  # by invocation and id
        self._invocation = 0
        self.latest_instruction: Instruction | None = None  # at which a run that stopped did so

    def run(self, segment: Segment, invocation: Invocation) -> Segment | None:
        values, self._invocation = invocation.values, invocation.index
        for step, instruction in zip(segment.steps, segment.instructions, strict=False):
            self.latest_instruction = instruction
            step(values, invocation)
            self._note(instruction, values)
        last, calls = segment.instructions[-1], list(invocation.stack[-1:])
        self.latest_instruction = last
        if last.form.name in _BRANCHES:
            self._add(last, last.ids[0], values[last.ids[0]], last.ids[:1])
        following = segment.exit(values, invocation)
        if last.form.name == "OpFunctionCall":
            callee = invocation.execution.program.functions[last.ids[1]]
            self.copies(list(zip(callee.parameters, last.ids[2:], strict=True)), values)
        elif last.form.name == "OpReturnValue" and calls:
            call = invocation.execution.program.module.definitions[calls[0][1]]
            self.copies([(call, last.ids[0])], values)
        return following

    def copies(self, copies: list[tuple[Instruction, int]], values: dict[int, Value]) -> None:
        """Records instructions that each take another value, all at once."""
        made = [self._add(target, target.result, values[id_], [id_]) for target, id_ in copies]
        self._latest |= {
            (self._invocation, t.result): n for (t, _), n in zip(copies, made, strict=True)
        }

    def _note(self, instruction: Instruction, values: dict[int, Value]) -> None:
        name, ids = instruction.form.name, instruction.ids
        id_ = ids[1] if name == "OpStore" else instruction.result
        number = self._add(instruction, id_, values.get(id_), ids)
        self._latest[self._invocation, instruction.result] = number
        if name in ("OpLoad", "OpStore"):
            pointer = values[ids[name == "OpLoad"]]
            places = [
                (pointer.memory, offset) for offset in _offsets(pointer.layout, pointer.offset)
            ]
            if name == "OpStore":
                self.stores |= dict.fromkeys(places, number)
            else:
                self.records[number].sources.extend(
                    {self.stores[p] for p in places if p in self.stores}
                )

    def _add(self, instruction: Instruction, id_: int, value: Value, operands: Any) -> int:
        keys = ((self._invocation, operand) for operand in operands)
        sources = [self._latest[key] for key in keys if key in self._latest]
        self.records.append(Record(instruction, self._invocation, id_, value, sources))
        return len(self.records) - 1


def _offsets(layout: Layout, start: int) -> list[int]:
    if isinstance(layout, Scalar):
        return [start]
    parts = map(layout.part, range(layout.count))
    return [offset for at, part in parts for offset in _offsets(part, start + at)]


def _differs(old: Value, new: Value, layout: Layout) -> bool | None:
    """Whether two values differ, or None if that cannot be told."""
    if type(old) is Pointer or old is None or new is None:
        return None
    if isinstance(layout, Scalar):
        found = type(old) is type(new) and disagree(old, new, layout)
        return found if isinstance(found, bool) else None
    if type(old) is not tuple or len(old) != len(new):
        return None
    parts = {
        _differs(a, b, layout.part(n)[1]) for n, (a, b) in enumerate(zip(old, new, strict=True))
    }
    return True if True in parts else None if None in parts else False


def parting(
    traces: tuple[Trace, Trace],
    new: Program,
    partners: dict[Instruction, Instruction],
    place: Place,
) -> Instruction | None:
    """The instruction of NEW at which the runs part, if they do at one that has a partner.

    The n-th execution of an instruction is compared with the n-th of its partner. Only the values
    count that lead to the result at `place` or to a branch, and not through one that is the same.
    """
    old: dict[tuple[Instruction, int], list[Value]] = {}
    for record in reversed(traces[0].records):
        old.setdefault((record.instruction, record.invocation), []).append(record.value)
    records, verdicts = traces[1].records, list[bool | None]()
    for instruction, invocation, id_, value, _ in records:
        values = old.get((partners.get(instruction, instruction), invocation))
        verdicts.append(_differs(values.pop(), value, new.type_of(id_)) if values else None)
    stores = [n for (m, at), n in traces[1].stores.items() if m and (m.resource, at) == place[:2]]
    turns = [
        n for n, r in enumerate(records) if verdicts[n] and r.instruction.form.name in _BRANCHES
    ]
    waiting, behind = [*stores, *turns[:1]], set()
    while waiting:
        if (n := waiting.pop()) not in behind and verdicts[n] is not False:
            behind.add(n)
            waiting += records[n].sources
    differing = [n for n in sorted(behind) if verdicts[n]] or stores
    if not differing and place == BEHAVIOUR:
        return traces[1].latest_instruction
    differing = differing or [n for n, verdict in enumerate(verdicts) if verdict]
    return records[differing[0]].instruction if differing else None
