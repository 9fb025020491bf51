"""A function's control-flow graph: its edges, its dominators and a canonical order of blocks."""

from enum import Enum, auto
from typing import NamedTuple

from spvdiff.base.graphs import postorder
from spvdiff.spirv.instruction import UNKNOWN_CATEGORY, Instruction
from spvdiff.spirv.module import Block, Function
from spvdiff.spirv.opcodes import BRANCHES, MERGES, VARIABLES

_OTHER_TERMINATORS = (
    "OpReturn",
    "OpKill",
    "OpUnreachable",
    "OpTerminate",
    "OpIgnoreIntersectionKHR",
    "OpEmitMeshTasksEXT",
    "OpAbort",
)


class JumpKind(Enum):
    """How an edge leaves the constructs that it starts in."""

    BREAK = auto()  # out of the innermost loop or switch
    BREAK_LOOP = auto()  # out of a loop, from a switch inside it
    CONTINUE = auto()
    RETURN = auto()
    GOTO = auto()
    GOTO_CASE = auto()  # a fall-through
    MISSING = auto()  # the block has no terminator


class Exits(NamedTuple):
    """Where a block leads, as labels of the same function."""

    successors: list[int]
    merges: list[int]  # the merge block, then a loop's continue target


def control_flow(function: Function) -> dict[int, Exits]:
    """The edges that leave each block."""
    is_label = {block.label for block in function.blocks}.__contains__
    graph = {}
    for label, code in function.blocks:
        if code[-1].form.is_debug or (len(code) > 1 and code[-2].form.is_debug):
            code = [i for i in code if not i.form.is_debug]
        merge = code[-2 if len(code) > 1 else 0]
        merges = list(filter(is_label, merge.ids)) if merge.form.name in MERGES else []
        graph[label] = Exits(list(filter(is_label, code[-1].ids)), merges)
    return graph


def immediate_dominators(graph: dict[int, Exits]) -> dict[int, int]:
    """For each block that the entry leads to, the last block that every path to it passes."""
    import networkx  # slow to import, so callers first rule out the easy cases

    edges: networkx.DiGraph[int] = networkx.DiGraph()
    edges.add_nodes_from(graph)
    edges.add_edges_from((label, to) for label, exits in graph.items() for to in exits.successors)
    dominators = networkx.immediate_dominators(edges, next(iter(graph)))
    return {label: dominator for label, dominator in dominators.items() if label != dominator}


def structured_order(function: Function, graph: dict[int, Exits] | None = None) -> list[Block]:
    """Blocks as a compiler writes them: each construct's body, continue target, then merge block.

    That is a reverse postorder. Blocks that the entry does not lead to come last,
    sorted by their content.
    """
    if len(function.blocks) < 3:
        return function.blocks
    blocks = {block.label: block for block in function.blocks}
    if len(blocks) < len(function.blocks):
        return function.blocks
    exits = graph or control_flow(function)

    def children(label: int) -> list[int]:
        successors, merges = exits[label]
        return merges + successors[::-1]

    order = dict.fromkeys(reversed(postorder([function.blocks[0].label], children)))
    if len(order) < len(blocks):
        rest = [block for block in function.blocks if block.label not in order]
        led_to = {target for block in rest for edges in exits[block.label] for target in edges}
        rest.sort(key=lambda b: (b.label in led_to, [i.form.hash for i in b.instructions]))
        for block in rest:
            order |= dict.fromkeys(reversed(postorder([block.label], children, skip=order)))
    return [blocks[label] for label in order]


def may_end_block(instruction: Instruction) -> bool:
    """Whether it ends a block without branching, as a return does. An unknown one may."""
    return bool(instruction.form.unknown) or instruction.form.name.startswith(_OTHER_TERMINATORS)


class Cfg:
    """The graph with each block taken apart: its label, phis, code, merge and branch."""

    def __init__(self, function: Function) -> None:
        self.exits = control_flow(function)
        blocks = {block.label: block for block in structured_order(function, self.exits)}
        self.order = list(blocks)
        self.labels = {label: block.instructions[0] for label, block in blocks.items()}
        self.code: dict[int, list[Instruction]] = {}  # no debug information, variables or phis
        self.phis: dict[int, list[Instruction]] = {}
        self.variables: list[Instruction] = []
        self.merges: dict[int, Instruction] = {}
        self.branches: dict[int, Instruction] = {}
        self.predecessors: dict[int, set[int]] = {label: set() for label in blocks}
        self.mentioned_labels: set[int] = set()  # by something else than a merge or a branch
        self._copies: dict[tuple[int, int], list[tuple[Instruction, int]]] = {}
        for label, block in blocks.items():
            code = self.code[label] = [i for i in block.instructions[1:] if not i.form.is_debug]
            if code and code[-1].form.name in BRANCHES and not code[-1].form.unknown:
                self.branches[label] = code[-1]
                for target in self.exits[label].successors:
                    self.predecessors[target].add(label)
                if len(code) > 1 and code[-2].form.name in MERGES:
                    self.merges[label] = code[-2]
        for label, code in self.code.items():
            if code and code[0].form.is_reorderable:
                self._take_leading(label, code)
            stop = len(code)
            if label in self.branches:
                stop -= 2 if label in self.merges else 1
            for i in code[:stop]:
                if i.form.category in ("Control-Flow", UNKNOWN_CATEGORY):
                    self.mentioned_labels.update(id_ for id_ in i.ids if id_ in blocks)

    def copies(self, source: int, target: int) -> list[tuple[Instruction, int]]:
        """The phis of the target, each with the value that it receives on this edge."""
        return self._copies.get((source, target), [])

    def is_loop_header(self, label: int) -> bool:
        return label in self.merges and self.merges[label].form.name == "OpLoopMerge"

    def has_one_entry(self, label: int) -> bool:
        """Whether at most one edge leads to the block, not counting a loop's back edge."""
        most = 2 if self.is_loop_header(label) else 1
        return label in self.code and len(self.predecessors[label]) <= most

    def _take_leading(self, label: int, code: list[Instruction]) -> None:
        """Takes out variables and phis. A phi whose blocks are not the predecessors stays."""
        count = next((n for n, i in enumerate(code) if not i.form.is_reorderable), len(code))
        predecessors, malformed = sorted(self.predecessors[label]), []
        for i in sorted(code[:count], key=lambda i: i.result):
            if i.form.name in VARIABLES:
                self.variables.append(i)
            elif predecessors and sorted(i.ids[2::2]) == predecessors and not i.form.unknown:
                self.phis.setdefault(label, []).append(i)
                for value, source in zip(i.ids[1::2], i.ids[2::2], strict=False):
                    self._copies.setdefault((source, label), []).append((i, value))
            else:
                malformed.append(i)
        code[:count] = malformed
