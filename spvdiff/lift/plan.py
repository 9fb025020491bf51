"""What is settled before a function's instructions are folded into statements."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from spvdiff.analysis.cfg import Cfg
from spvdiff.lift.idioms import Idiom, IdiomFinder
from spvdiff.lift.leaves import Leaves
from spvdiff.lift.nodes import Op
from spvdiff.spirv.instruction import Instruction


class Decisions:
    """What is decided for one side of a function. The sets only grow."""

    def __init__(
        self,
        unfolded: Container[Instruction] = (),
        explicit: Set[Instruction] = frozenset(),
        edited: Container[int] = (),
    ) -> None:
        self.named: set[int] = set()  # values that are not inlined
        self.branching: set[int] = set()  # phis and variables that are not written with `?:`
        self.unfolded = unfolded  # no idiom absorbs these
        self.explicit = explicit  # these keep their opcode, type and operands as they are
        self.edited = edited  # values that both sides have, and compute differently
        self.symbols: Mapping[int, int] = {}  # of phis, and of the values in their variables
        self.coalesced: Set[int] = frozenset()  # the values that share a variable

    def is_named(self, id_: int) -> bool:
        return id_ in self.named or id_ in self.coalesced


class ShortCircuit(NamedTuple):
    """A phi that repeats its branch's condition: `a && b` or `a || b`."""

    op: Op
    operand: int
    absorbed: Sequence[Instruction]


class Ternary(NamedTuple):
    """A selection that may be only an expression: `c ? a : b`, `a && b` or `a || b`."""

    result: int  # its one phi, or the variable that a compiler made for its value
    short_circuit: ShortCircuit | None = None


class InliningPlan(NamedTuple):
    uses: Counter[int]  # as the trees will have them
    idioms: dict[Instruction, Idiom]
    absorbed: set[Instruction]
    temporaries: set[int]  # variables that only carry a value to a call, or out of a `?:`
    ternaries: dict[Instruction, Ternary]  # by merge instruction


def make_plan(
    leaves: Leaves,
    decisions: Decisions,
    uses: Counter[int],
    blocks: Mapping[int, Sequence[Instruction]],
    cfg: Cfg | None,
) -> InliningPlan:
    """Finds the idioms and ternaries in these blocks. `uses` counts those of the whole function."""

    def is_plain(i: Instruction) -> bool:
        is_marked = i.result in leaves.decorations or decisions.is_named(i.result)
        return not is_marked and i not in decisions.unfolded

    finder = IdiomFinder(leaves.module, uses, is_plain)
    idioms = {
        i: idiom
        for code in blocks.values()
        for i, idiom in finder.in_block(code)
        if i not in decisions.explicit
    }
    absorbed = {i for idiom in idioms.values() for i in idiom.absorbed}
    temporaries = _temporaries(leaves, uses, blocks.values())
    ternaries = {}
    if cfg:
        for label in blocks:
            ternary = _ternary(leaves, cfg, label, temporaries, uses, is_plain)
            if ternary and ternary.result not in decisions.branching:
                ternaries[cfg.merges[label]] = ternary
    fewer: Counter[int] = Counter()
    for instruction, idiom in idioms.items():
        fewer.update(id_ for i in (instruction, *idiom.absorbed) for id_ in i.ids)
        fewer.subtract(idiom.operands)
    for _, short_circuit in ternaries.values():
        if short_circuit:
            fewer[short_circuit.operand] += 1
            absorbed.update(short_circuit.absorbed)
    left = Counter(
        {id_: uses[id_] - fewer[id_] for code in blocks.values() for i in code if (id_ := i.result)}
    )
    left.update(
        {
            ternary.result: uses[ternary.result] - fewer[ternary.result]
            for ternary in ternaries.values()
        }
    )
    return InliningPlan(left, idioms, absorbed, temporaries, ternaries)


def _temporaries(
    leaves: Leaves, uses: Counter[int], blocks: Iterable[Sequence[Instruction]]
) -> set[int]:
    """The variables that only carry a value: glslang's `param` to a call, or one out of a `?:`."""
    code = [i for block in blocks for i in block]
    stores = Counter(i.ids[0] for i in code if i.form.key == "OpStore % %")
    passed = {id_ for i in code if i.form.name == "OpFunctionCall" for id_ in i.ids[2:]}
    loaded = {
        i.ids[1]
        for i in code
        if i.form.key == "% = OpLoad % %" and i.result not in leaves.decorations
    }
    temporaries = set()
    for id_, count in stores.items():
        variable, name = leaves.module.definitions.get(id_), leaves.module.names.get(id_, "")
        if (
            variable
            and variable.form.key == "% = OpVariable % Function"
            and id_ not in leaves.decorations
            and uses[id_] == count + 1
        ):
            is_argument = count == 1 and id_ in passed and (not name or name.startswith("param"))
            if is_argument or (count == 2 and id_ in loaded and not name):
                temporaries.add(id_)
    return temporaries


def _ternary(
    leaves: Leaves,
    cfg: Cfg,
    label: int,
    temporaries: set[int],
    uses: Counter[int],
    is_plain: Callable[[Instruction], bool],
) -> Ternary | None:
    merge, branch = cfg.merges.get(label), cfg.code[label][-1:]
    if not merge or merge.form.name != "OpSelectionMerge":
        return None
    if branch[0].form.name != "OpBranchConditional":
        return None
    after, (condition, true, false) = merge.ids[0], branch[0].ids
    phis = cfg.phis.get(after, [])
    if not phis:
        first = cfg.code.get(after, [])[:1]
        if first and first[0].form.name == "OpLoad" and first[0].ids[1] in temporaries:
            return Ternary(first[0].ids[1])
        return None
    if len(phis) > 1 or phis[0].result in leaves.decorations:
        return None
    short_circuit = None
    if (true == after) != (false == after):
        ((_, value),) = cfg.copies(label, after)
        negation = leaves.module.definitions.get(condition)
        if value == condition:
            short_circuit = ShortCircuit(Op.OR if true == after else Op.AND, value, ())
        elif false == after and negation and negation.form.name == "OpLogicalNot":
            is_absorbable = uses[condition] == 1 and negation in cfg.code[label][-3:]
            if negation.ids[1] == value and is_absorbable and is_plain(negation):
                short_circuit = ShortCircuit(Op.OR, value, [negation])
    return Ternary(phis[0].result, short_circuit)
