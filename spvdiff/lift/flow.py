"""A function's blocks and edges, as lifting needs them. Nothing here assumes that it is valid."""

from spvdiff.spirv.cfg import MERGES, structured_order
from spvdiff.spirv.instruction import UNKNOWN_CATEGORY, VARIABLES, Instruction
from spvdiff.spirv.module import Function, Module

_BRANCHES = {"OpBranch": 0, "OpBranchConditional": 1, "OpSwitch": 1}  # with their first target
_ENDS_A_BLOCK = (
    "OpReturn",
    "OpKill",
    "OpUnreachable",
    "OpTerminate",
    "OpIgnoreIntersectionKHR",
    "OpEmitMeshTasksEXT",
    "OpAbort",
)


class Flow:
    def __init__(self, module: Module, function: Function) -> None:
        self._module = module
        blocks = {block.label: block for block in structured_order(function)}
        self.order = list(blocks)
        self.labels = {label: block.instructions[0] for label, block in blocks.items()}
        self.code: dict[int, list[Instruction]] = {}  # no debug information, variables or phis
        self.phis: dict[int, list[Instruction]] = {}
        self.variables: list[Instruction] = []
        self.merges: dict[int, Instruction] = {}
        self.branches: set[Instruction] = set()
        self.predecessors: dict[int, set[int]] = {label: set() for label in blocks}
        self.mentioned_labels: set[int] = set()  # by an instruction that is printed as a call
        for label, block in blocks.items():
            code = self.code[label] = [i for i in block.instructions[1:] if not i.form.is_debug]
            if code and code[-1].form.name in _BRANCHES and not code[-1].form.unknown:
                self.branches.add(branch := code[-1])
                for target in branch.ids[_BRANCHES[branch.form.name] :]:
                    self.predecessors.get(target, set()).add(label)
                if len(code) > 1 and code[-2].form.name in MERGES:
                    self.merges[label] = code[-2]
        for label, code in self.code.items():
            if code and code[0].form.is_reorderable:
                self._take_leading(label, code)
            for instruction in (
                code[: -1 - (label in self.merges)] if code and code[-1] in self.branches else code
            ):
                if instruction.form.category in ("Control-Flow", UNKNOWN_CATEGORY):
                    self.mentioned_labels.update(id_ for id_ in instruction.ids if id_ in blocks)

    def copies(self, source: int, target: int) -> list[tuple[Instruction, int]]:
        phis = self.phis.get(target, ())
        return [(phi, phi.ids[2 * phi.ids[2::2].index(source) + 1]) for phi in phis]

    def has_one_entry(self, label: int) -> bool:
        """A loop's back edge aside."""
        is_loop = label in self.merges and self.merges[label].form.name == "OpLoopMerge"
        return label in self.code and len(self.predecessors[label]) <= 1 + is_loop

    def is_single_pass(self, switch: Instruction) -> bool:
        return len(switch.ids) == 2 and self._module.constants.integer(switch.ids[0]) == 0

    @staticmethod
    def is_terminator(instruction: Instruction) -> bool:
        return bool(instruction.form.unknown) or instruction.form.name.startswith(_ENDS_A_BLOCK)

    def _take_leading(self, label: int, code: list[Instruction]) -> None:
        """A phi whose blocks are not the predecessors stays among the code."""
        count = next((n for n, i in enumerate(code) if not i.form.is_reorderable), len(code))
        left = []
        for instruction in sorted(code[:count], key=lambda i: i.result):
            parents = sorted(instruction.ids[2::2])
            if instruction.form.name in VARIABLES:
                self.variables.append(instruction)
            elif (
                parents
                and parents == sorted(self.predecessors[label])
                and not instruction.form.unknown
            ):
                self.phis.setdefault(label, []).append(instruction)
            else:
                left.append(instruction)
        code[:count] = left
