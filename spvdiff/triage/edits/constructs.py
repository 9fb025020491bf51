"""The control flow that only one side of a diff has, as a sketch: `if (n < 4) { ... }`."""

from collections.abc import Callable, Container, Mapping
from typing import NamedTuple

from spvdiff.analysis.cfg import Cfg
from spvdiff.lift.local import LocalTrees
from spvdiff.lift.nodes import Expression, Node, Op, literal
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.spirv.module import Function

Token = str | Node

_DEEPEST = 8  # a construct further down is an edit of its own
_MOST_BLOCKS = 64  # that are followed to find where a branch leads
_GAP = " ..."


class Outline:
    """A function's blocks, with the part that each plays in its construct."""

    def __init__(self, function: Function) -> None:
        self.cfg = cfg = Cfg(function)
        self.arms: dict[int, str] = {}  # the innermost one that each block is in
        self.jumps: dict[int, str] = {}  # what a branch to a block is called
        for label in cfg.order:
            here = self.arms.setdefault(label, "outside any construct")
            merge, targets = cfg.merges.get(label), cfg.exits[label].successors
            roles = [here] * len(targets)
            if merge:
                self.arms.setdefault(merge.ids[0], here)
            if merge and cfg.is_loop_header(label):
                self.jumps |= zip(merge.ids[::-1], ("continue", "break"), strict=False)
                self.arms.setdefault(merge.ids[-1], "in the continue block of a loop")
                self.arms[label], roles = "in a loop", ["in a loop"] * len(targets)
            elif merge and cfg.branches[label].form.name == "OpSwitch":
                self.jumps[merge.ids[0]] = "break"
                roles = ["in the default of a switch"] + ["in a case of a switch"] * len(targets)
            elif merge:
                roles = ["in the true arm of an if", "in the false arm of an if"]
            for target, role in zip(targets, roles, strict=False):
                self.arms.setdefault(target, role)

    def destinations(self, label: int, row_of: Callable[[Instruction], int | None]) -> set[int]:
        """The rows of the first code that both sides have, on each path from a block."""
        reached, seen, waiting = set(), {label}, [label]
        while waiting and len(seen) < _MOST_BLOCKS and (label := waiting.pop()) in self.cfg.code:
            rows = (row_of(i) for i in self.cfg.code[label] if i.form.name != "OpBranch")
            if (row := next((n for n in rows if n is not None), None)) is not None:
                reached.add(row)
            else:
                waiting += [new for new in self.cfg.exits[label].successors if new not in seen]
                seen.update(waiting)
        return reached


class Sketch(NamedTuple):
    tokens: list[Token]
    instructions: list[Instruction]  # that it shows
    enclosed: list[Instruction]  # what both sides have in it, but for plain computations


class Sketcher:
    """Sketches in one function. `statement` gives the tree of an instruction of `own`."""

    def __init__(
        self,
        trees: LocalTrees,
        outline: Outline,
        own: Container[Instruction],
        statement: Callable[[Instruction], Expression],
    ) -> None:
        self._trees = trees
        self._cfg = outline.cfg
        self._jumps: Mapping[int, str] = outline.jumps
        self._own = own
        self._statement = statement
        self._walked: set[int] = set()
        self._has_code = False  # whether the latest arm has any that both sides have
        self._sketch = Sketch([], [], [])

    def function(self, function: Function) -> Sketch:
        self._sketch = Sketch([self._trees.head(function)], [*function.head], [])
        if function.blocks:
            self._arm(function.blocks[0].label, 0, 1)
        return self._sketch

    def construct(self, label: int) -> Sketch:
        """The construct, or the test, with which this block ends."""
        self._sketch = Sketch([], [], [])
        self._walked.add(label)
        self._ending(label, 0, 0)
        self._sketch.tokens[0] = str(self._sketch.tokens[0]).lstrip()
        return self._sketch

    def _say(self, *tokens: Token) -> None:
        if tokens != (_GAP,) or self._sketch.tokens[-1:] != [_GAP]:
            self._sketch.tokens.extend(tokens)

    def _show(self, *instructions: Instruction | None) -> None:
        self._sketch.instructions.extend(i for i in instructions if i and i in self._own)

    def _arm(self, label: int, end: int, depth: int) -> None:
        self._say(" {")
        self._has_code = False
        self._blocks(label, end, depth)
        if self._has_code and self._sketch.tokens[-1] == " {":
            self._say(_GAP)
        self._say(" }")

    def _blocks(self, label: int | None, end: int, depth: int, entry: int = 0) -> None:
        """Sketches the code from a block up to `end`. Reaching `entry` is not a jump."""
        cfg = self._cfg
        while label and label != end:
            if label in self._walked or label not in cfg.code:
                self._say(f" {self._jumps.get(label, 'goto')};")
                return
            if label in self._jumps and label != entry:
                self._say(f" {self._jumps[label]};")
                return
            self._walked.add(label)
            self._show(cfg.labels[label])
            for instruction in (*cfg.phis.get(label, ()), *cfg.code[label]):
                if instruction not in (cfg.branches.get(label), cfg.merges.get(label)):
                    self._instruction(instruction)
            merge = cfg.merges.get(label)
            label, entry = self._ending(label, end, depth), merge.ids[0] if merge else 0

    def _instruction(self, instruction: Instruction) -> None:
        if instruction not in self._own:
            effects = self._trees.effects(instruction)
            self._has_code = True
            if effects.writes or effects.traits or instruction.form.category == "Control-Flow":
                self._sketch.enclosed.append(instruction)
                self._say(_GAP)
        elif not self._trees.is_inlined(instruction):
            statement = self._statement(instruction)
            self._sketch.instructions.extend(statement.instructions)
            self._say(" ", statement.node, ";")

    def _ending(self, label: int, end: int, depth: int) -> int | None:
        """Sketches how a block ends. Gives the block at which the code goes on."""
        branch, merge = self._cfg.branches.get(label), self._cfg.merges.get(label)
        if not branch:
            return None
        is_loop = self._cfg.is_loop_header(label)
        if merge and ((merge if is_loop else branch) not in self._own or depth >= _DEEPEST):
            if depth or not is_loop:
                self._sketch.enclosed.append(merge)
                self._say(_GAP)
                return merge.ids[0]
            merge = None  # only the loop's test is new
        if not merge:
            return self._branch(branch, end)
        after = merge.ids[0]
        self._show(merge, self._cfg.labels.get(after))
        if controls := [control for control in merge.literals if control != "None"]:
            self._say(f" [[{' '.join(controls)}]]")
        if is_loop:
            self._loop(label, branch, merge.ids[-1], depth + 1)
        elif branch.form.name == "OpSwitch":
            self._switch(branch, after, depth + 1)
        else:
            self._if(branch, after, depth + 1)
        return after

    def _loop(self, header: int, branch: Instruction, continuing: int, depth: int) -> None:
        self._say(" loop {")
        self._blocks(self._branch(branch, continuing), continuing, depth)
        self._say(" continuing {")
        self._blocks(continuing, header, depth, entry=continuing)
        self._say(" } }")

    def _switch(self, branch: Instruction, after: int, depth: int) -> None:
        selector = self._tested(branch)
        if len(branch.ids) == 2 and selector.op is Op.CONSTANT:  # only to be left by `break`
            self._say(" once")
            self._arm(branch.ids[1], after, depth)
            return
        self._say(" switch (", selector, ") {")
        cases: dict[int, list[Token]] = {branch.ids[1]: [" default:"]}
        values = (part for part in branch.form.parts if isinstance(part, Literal))
        for value, target in zip(values, branch.ids[2:], strict=False):
            cases.setdefault(target, []).extend((" case ", literal(value), ":"))
        for target, heading in cases.items():
            self._say(*heading)
            self._blocks(target, after, depth)
        self._say(" }")

    def _if(self, branch: Instruction, after: int, depth: int) -> None:
        if branch.form.name != "OpBranchConditional":
            self._blocks(self._branch(branch, after), after, depth)
            return
        true, false = branch.ids[1:3]
        self._test(branch, is_negated=true == after != false)
        self._arm(false if true == after else true, after, depth)
        if after not in (true, false):
            self._say(" else")
            self._arm(false, after, depth)

    def _branch(self, branch: Instruction, end: int) -> int | None:
        """A branch that opens no construct, such as the test of a loop."""
        if branch.form.name == "OpBranch":
            self._show(branch)
            return branch.ids[0]
        targets = branch.ids[1:]
        leaving = [n for n, t in enumerate(targets) if t in self._jumps and t != end]
        if branch not in self._own:
            self._say(_GAP)
        elif branch.form.name == "OpSwitch":
            self._say(" switch (", self._tested(branch), ") goto;")
        else:
            self._test(branch, is_negated=leaving[:1] == [1])
            self._say(f" {self._jumps[targets[leaving[0]]] if leaving else 'goto'};")
        return targets[1 - leaving[0]] if leaving and len(targets) == 2 else None

    def _test(self, branch: Instruction, *, is_negated: bool) -> None:
        test = self._tested(branch)
        self._say(" if (", Node("OpLogicalNot", [test]) if is_negated else test, ")")

    def _tested(self, branch: Instruction) -> Node:
        value = self._trees.operand(branch.ids[0])
        self._sketch.instructions.extend((*value.instructions, branch))
        return value.value
