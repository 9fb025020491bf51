"""A function's blocks as nested constructs, following its merge instructions.

Every edge becomes the natural flow of the text, or an explicit jump. Control flow without merge
instructions, or with wrong ones, becomes labels and `goto`. A phi becomes a copy on each edge.
"""

from collections.abc import Container, Mapping
from functools import cached_property
from itertools import accumulate, count
from typing import NamedTuple

from spvdiff.analysis.cfg import Cfg, JumpKind, may_end_block
from spvdiff.spirv.constants import Constants
from spvdiff.spirv.instruction import Instruction, Literal


class Copies(NamedTuple):
    """What the phis of a block receive on one edge, all at once."""

    source: int  # the label of the block that the edge leaves
    values: list[tuple[Instruction, int]]  # each phi with its value


class Jump(NamedTuple):
    kind: JumpKind
    target: int
    branch: Instruction


class Label(NamedTuple):
    instruction: Instruction


class If(NamedTuple):
    header: int
    branch: Instruction
    merge: Instruction | None
    arms: "tuple[list[Element], list[Element]]"


class Loop(NamedTuple):
    merge: Instruction
    arms: "tuple[list[Element], list[Element]]"  # the body and the continue construct


class Switch(NamedTuple):
    branch: Instruction
    merge: Instruction | None
    cases: list[list[Literal | None]]  # the values that lead to each arm; None is the default
    arms: "list[list[Element]]"


Element = Instruction | Copies | Jump | Label | If | Loop | Switch | None  # None: code left out


class _Scope(NamedTuple):
    follow: int  # where the text leads when it ends
    jumps: Mapping[int, JumpKind]


class _PendingArm(NamedTuple):
    """An arm to fill: from an edge, or from the start of a block that is already claimed."""

    elements: list[Element]
    source: int | None
    target: int
    scope: _Scope
    is_claimed: bool = False


# How an arm goes on: the block that an edge leaves, the next block, and whether that is claimed.
_Next = tuple[int | None, int | None, bool]
_END: _Next = None, None, False


def is_single_pass(switch: Instruction, constants: Constants) -> bool:
    """Whether a switch has only a default. Optimisers write one to have something to break from."""
    return len(switch.ids) == 2 and constants.integer(switch.ids[0]) == 0


class Constructs:
    """Builds the nested constructs of one function.

    If `wanted` is given, only those instructions are kept, with the constructs around them.
    """

    def __init__(
        self, cfg: Cfg, constants: Constants, wanted: Container[Instruction] | None = None
    ) -> None:
        self._cfg = cfg
        self._constants = constants
        self._wanted = wanted
        self._claimed: set[int] = set()
        self._loops: set[int] = set()  # the headers of those that have been opened
        self._loop_merges: set[int] = set()
        self._pending: list[_PendingArm] = []
        self._arms: list[list[Element]] = []
        self._labelled = set(cfg.mentioned_labels)
        self.elements: list[Element] = []
        self.continued: set[int] = set()  # the continue targets that a `continue` leads to
        self.cases: dict[int, Literal | None] = {}  # the first value that leads to each case
        self.silent: list[Instruction] = []  # control flow that the text shows by its shape alone
        for label in cfg.order:
            if label not in self._claimed:
                if self.elements:
                    self._labelled.add(label)
                self._claimed.add(label)
                self._pending.append(_PendingArm(self.elements, None, label, _Scope(0, {}), True))
                while self._pending:
                    self._fill(self._pending.pop())
        for arm in reversed([self.elements, *self._arms]):
            arm[:] = self._pruned(arm)

    def _arm(
        self, source: int | None, target: int, scope: _Scope, *, is_claimed: bool = False
    ) -> list[Element]:
        arm: list[Element] = []
        self._arms.append(arm)
        self._pending.append(_PendingArm(arm, source, target, scope, is_claimed))
        return arm

    def _fill(self, arm: _PendingArm) -> None:
        elements, source, _, scope, is_claimed = arm
        target: int | None = arm.target
        while target is not None:
            if source is not None and (values := self._cfg.copies(source, target)):
                elements.append(Copies(source, values))
            if (
                not is_claimed
                and source is not None
                and not self._enter(elements, source, target, scope)
            ):
                return
            if merge := self._pass_over(target):
                elements.append(None)
                source, target, is_claimed = None, merge, True
            else:
                source, target, is_claimed = self._block(elements, target, scope)

    def _pass_over(self, header: int) -> int | None:
        """The merge block of the construct that starts here, if nothing in it is wanted."""
        cfg = self._cfg
        if self._wanted is None or header not in cfg.merges or header in self._loops:
            return None
        places, wanted_before = self._wanted_blocks
        merge = cfg.merges[header].ids[0]
        start, stop = places[header], places.get(merge, 0)
        is_idle = start < stop and wanted_before[start] == wanted_before[stop + 1]
        return merge if is_idle and self._claim(*cfg.order[start + 1 : stop + 1]) else None

    @cached_property
    def _wanted_blocks(self) -> tuple[dict[int, int], list[int]]:
        """Each block's place, and how many before each place hold or feed what is wanted."""
        cfg, is_wanted = self._cfg, (self._wanted or ()).__contains__
        labels = {label for label, code in cfg.code.items() if any(map(is_wanted, code))}
        labels.update(label for label, instruction in cfg.labels.items() if is_wanted(instruction))
        for label, phis in cfg.phis.items():
            if any(map(is_wanted, phis)):
                labels.update((label, *cfg.predecessors[label]))
        counts = accumulate(map(labels.__contains__, cfg.order), initial=0)
        return dict(zip(cfg.order, count(), strict=False)), list(counts)

    def _enter(self, elements: list[Element], source: int, target: int, scope: _Scope) -> bool:
        """Follow an edge, and return whether the target's code comes next.

        If not, the arm ends, perhaps with a jump.
        """
        if target == scope.follow:
            return False
        if target in scope.jumps:
            elements.append(self._jump(scope.jumps[target], source, target))
        elif target in self._claimed or not self._cfg.has_one_entry(target):
            elements.append(self._jump(JumpKind.GOTO, source, target))
        else:
            self._claimed.add(target)
            return True
        return False

    def _jump(self, kind: JumpKind, source: int, target: int) -> Jump:
        if kind is JumpKind.GOTO:
            self._labelled.add(target)
        elif kind is JumpKind.CONTINUE:
            self.continued.add(target)
        return Jump(kind, target, self._cfg.branches[source])

    def _claim(self, *labels: int) -> bool:
        are_free = len(set(labels)) == len(labels) and self._claimed.isdisjoint(labels)
        if are_free := are_free and all(label in self._cfg.code for label in labels):
            self._claimed.update(labels)
        return are_free

    def _block(self, elements: list[Element], label: int, scope: _Scope) -> _Next:
        """Adds a block, or the construct that it heads, and says how the arm goes on."""
        cfg = self._cfg
        merge = cfg.merges.get(label)
        if merge and merge.form.name == "OpLoopMerge" and label not in self._loops:
            after, continuing = merge.ids[:2]
            if self._claim(after, *{continuing} - {label}):
                self._loops.add(label)
                self._loop_merges.add(after)
                elements.append(Label(cfg.labels[label]))
                inside = _Scope(continuing, {after: JumpKind.BREAK, continuing: JumpKind.CONTINUE})
                tail = []
                if continuing != label:
                    back = _Scope(label, {after: JumpKind.BREAK})
                    tail = self._arm(None, continuing, back, is_claimed=True)
                elements.append(
                    Loop(merge, (self._arm(None, label, inside, is_claimed=True), tail))
                )
                return self._after(after)
        code = cfg.code[label]
        if label in self._loops:
            code, merge = [i for i in code if i is not merge], None
        else:
            elements.append(Label(cfg.labels[label]))
        branch = cfg.branches.get(label)
        if not branch:
            elements += code
            if not code or not may_end_block(code[-1]):
                elements.append(Jump(JumpKind.MISSING, 0, cfg.labels[label]))
            return _END
        is_choice = branch.form.name != "OpBranch"
        if merge and not (
            is_choice and merge.form.name == "OpSelectionMerge" and self._claim(merge.ids[0])
        ):
            self._labelled.update(merge.ids)  # it stays among the code, as a call
            merge = None
        elements += code[: -2 if merge else -1]
        if not is_choice:
            self.silent.append(branch)
            return label, branch.ids[0], False
        if branch.form.name == "OpSwitch":
            if merge and self._is_for_early_returns(branch, merge.ids[0]):
                after = merge.ids[0]
                self.silent += (merge, branch, cfg.labels[after], *cfg.code[after])
                inside = _Scope(0, {**scope.jumps, after: JumpKind.RETURN})
                self._pending.append(_PendingArm(elements, label, branch.ids[1], inside))
                return _END
            self._switch(elements, label, branch, merge, scope)
        elif merge:
            inside = scope._replace(follow=merge.ids[0])
            false, true = (self._arm(label, to, inside) for to in reversed(branch.ids[1:]))
            elements.append(If(label, branch, merge, (true, false)))
        else:
            return self._unmerged_if(elements, label, branch, scope)
        return self._after(merge.ids[0]) if merge else _END

    def _is_for_early_returns(self, switch: Instruction, after: int) -> bool:
        """Whether an optimiser put this `switch` around a function, to return by `break`."""
        cfg = self._cfg
        only_returns = [i.form.name for i in cfg.code[after]] == ["OpReturn"]
        is_left_only_here = not cfg.phis.get(after) and switch.ids[1] != after
        return is_single_pass(switch, self._constants) and only_returns and is_left_only_here

    def _after(self, merge: int) -> _Next:
        """Goes on at a merge block, unless it only marks that nothing leaves the construct."""
        code = self._cfg.code[merge]
        if not self._cfg.predecessors[merge] and [i.form.name for i in code] == ["OpUnreachable"]:
            self.silent += (self._cfg.labels[merge], *code)
            return _END
        return None, merge, True

    def _unmerged_if(
        self, elements: list[Element], label: int, branch: Instruction, scope: _Scope
    ) -> _Next:
        """Adds a branch without a merge instruction: one way jumps, and the arm takes the other."""
        targets = branch.ids[1:]
        leaving = [to in scope.jumps and to != scope.follow for to in targets]
        jumping = 1 if not leaving[0] and (leaving[1] or targets[0] == scope.follow) else 0
        arms: tuple[list[Element], list[Element]] = [], []
        if values := self._cfg.copies(label, targets[jumping]):
            arms[jumping].append(Copies(label, values))
        kind = scope.jumps.get(targets[jumping], JumpKind.GOTO)
        arms[jumping].append(self._jump(kind, label, targets[jumping]))
        self._arms += arms
        elements.append(If(label, branch, None, arms))
        return label, targets[1 - jumping], False

    def _switch(
        self,
        elements: list[Element],
        label: int,
        branch: Instruction,
        merge: Instruction | None,
        scope: _Scope,
    ) -> None:
        cfg, (_, default, *rest) = self._cfg, branch.typed_operands
        after = merge.ids[0] if merge else 0
        cases: dict[int, list[Literal | None]] = {}
        pairs = (
            (v, to)
            for v, to in zip(rest[::2], rest[1::2], strict=True)
            if isinstance(v, Literal) and isinstance(to, int)
        )
        for value, to in sorted(pairs, key=lambda pair: int(pair[0].value)):
            cases.setdefault(to, []).append(value)
        if default != after or cfg.copies(label, after):
            cases.setdefault(branch.ids[1], []).append(None)
        jumps = self._from_inside_switch(scope.jumps) | ({after: JumpKind.BREAK} if merge else {})
        own = [to for to in cases if merge and to not in jumps and self._claim(to)]
        self.cases |= {to: cases[to][0] for to in own}
        inside = _Scope(
            after if is_single_pass(branch, self._constants) else 0,
            jumps | {to: JumpKind.GOTO_CASE for to in own if not cfg.phis.get(to)},
        )
        arms = [self._arm(label, to, inside, is_claimed=to in own) for to in cases]
        elements.append(Switch(branch, merge, list(cases.values()), arms))

    def _from_inside_switch(self, jumps: Mapping[int, JumpKind]) -> dict[int, JumpKind]:
        """Of the jumps around a switch, those that can be made from inside it."""
        kept = {to: k for to, k in jumps.items() if k in (JumpKind.CONTINUE, JumpKind.RETURN)}
        return {**kept, **dict.fromkeys(self._loop_merges.intersection(jumps), JumpKind.BREAK_LOOP)}

    def _pruned(self, arm: list[Element]) -> list[Element]:
        """The arm without the labels that no `goto` needs. Unwanted code becomes one gap."""
        wanted = self._wanted
        kept: list[Element] = []
        for element in arm:
            if isinstance(element, Label):
                label = element.instruction.result
                if label not in self._labelled:
                    self.silent.append(element.instruction)
                    continue
                if (
                    kept
                    and isinstance(last := kept[-1], Jump)
                    and last[:2] == (JumpKind.GOTO, label)
                ):
                    kept.pop()
            if wanted is None or (element and _is_wanted(element, wanted)):
                kept.append(element)
            elif not kept or kept[-1] is not None:
                kept.append(None)
        return kept


def _is_wanted(element: Element, wanted: Container[Instruction]) -> bool:
    match element:
        case Instruction():
            return element in wanted
        case Label(instruction) | Jump(branch=instruction):
            return instruction in wanted
        case Copies(values=values):
            return any(phi in wanted for phi, _ in values)
        case If(branch=head) | Switch(branch=head) | Loop(merge=head):
            return head in wanted or any(map(any, element.arms))
    return False
