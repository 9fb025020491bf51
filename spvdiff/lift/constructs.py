"""Writing nested constructs as statements: `if`, `?:`, `&&`, `||`, `switch` and the loops.

Each arm is written by a generator of its own, and these are kept on a stack, so that no depth of
nesting overflows Python's.
"""

from collections.abc import Callable, Generator, Sequence

from spvdiff.lift.expressions import Terms
from spvdiff.lift.inlining import WIDTH, Context, Run
from spvdiff.lift.nodes import (
    AND,
    ASSIGNMENT,
    CHOICE,
    OR,
    Node,
    Piece,
    assignment,
    attributed,
    binary,
    bound,
    leaf,
    listed,
    phrase,
)
from spvdiff.lift.statement import Kind, Statement, Term
from spvdiff.lift.structure import Copies, Element, If, Jump, Label, Loop, Switch
from spvdiff.lift.vocabulary import literal
from spvdiff.spirv.instruction import Instruction, Literal

_ROOM_FOR_A_TEST = 16  # columns
_MOST_STEPS = 3  # statements in the head of a `for`

_Writing = Generator[Sequence[Element], list[Statement], list[Statement]]
_Arms = Generator[Sequence[Element], list[Statement], None]


class ConstructWriter:
    """`may_hoist` says whether a phi's variable is free to be assigned at the end of a block."""

    def __init__(self, context: Context, may_hoist: Callable[[int, int], bool]) -> None:
        self._context = context
        self._words = context.words
        self._may_hoist = may_hoist
        self._lengths: dict[Statement, int] = {}  # of each `if`, in statements

    def write(self, elements: Sequence[Element]) -> list[Statement]:
        stack = [self._arm(elements)]
        written = None
        while stack:
            try:
                arm = next(stack[-1]) if written is None else stack[-1].send(written)
                stack.append(self._arm(arm))
                written = None
            except StopIteration as done:
                stack.pop()
                written = done.value
        return written or []

    def _arm(self, elements: Sequence[Element]) -> _Writing:
        run = Run(self._context)
        for element in elements:
            match element:
                case Instruction():
                    run.add(element)
                case Copies():
                    self._copy(run, element)
                case If():
                    yield from self._if(run, element)
                case Loop():
                    yield from self._loop(run, element)
                case Switch():
                    yield from self._switch(run, element)
                case Jump(word, label, branch):
                    node = phrase(word + " ", self._words.name(label)) if label else phrase(word)
                    own = [branch] if branch.form.name == "OpBranch" else []
                    run.emit(Statement("jump", node, (word, branch), own))
                case Label(instruction):
                    node = phrase(self._words.name(instruction.result), ":")
                    run.emit(Statement("label", node, instruction, [instruction]))
                case None:
                    run.emit(Statement("gap", phrase("..."), None))
        return run.finish()

    def _copy(self, run: Run, copies: Copies) -> None:
        """The copies happen at once, so one that reads a variable goes before the one to it."""
        context, words = self._context, self._words
        variables = context.decisions.variables
        left: dict[int, tuple[Instruction, Term]] = {}
        for phi, value in copies.values:
            variable = variables.get(phi.result, phi.result)
            if variables.get(value, value) == variable:
                context.silent += context.with_annotations([phi])
                continue

            def build(terms: Terms, value: int = value) -> Node:
                return terms[value].value

            left[variable] = (
                phi,
                run.combine([value], build, [phi], context.key(phi, operation=False)),
            )
        reads = {v: {node.id for node in term.node.walk()} - {v} for v, (_, term) in left.items()}
        while left:
            needed = set().union(*map(reads.__getitem__, left))
            ready = [variable for variable in left if variable not in needed]
            for variable in ready:
                phi, term = left.pop(variable)
                node = assignment(words.name(variable), term.node, may_update=True)
                signature = variable, term.signature
                run.assign(
                    Statement(
                        "simple",
                        node,
                        (phi, copies.source),
                        term.instructions,
                        signature,
                        target=variable,
                        term=term,
                    )
                )
            if not ready:
                terms = [term for _, term in left.values()]
                names, values = listed(map(words.name, left)), listed(term.node for term in terms)
                node = phrase("(", *names, ") = (", *values, ")", precedence=ASSIGNMENT)
                covered = [i for term in terms for i in term.instructions]
                run.emit(
                    Statement(
                        "simple", node, copies.source, covered, tuple(t.signature for t in terms)
                    )
                )
                return

    def _if(self, run: Run, construct: If) -> _Arms:
        _, merge, arms = construct
        hoisted = [self._hoistable(arm) if merge else None for arm in arms]
        if all(hoisted):
            hoisted = [None, None]
        written = []
        for arm, copies in zip(arms, hoisted, strict=True):
            written.append([] if copies or not arm else (yield arm))
        if merge and self._collapse(run, construct, merge, written, hoisted):
            return
        for copies in filter(None, hoisted):
            self._copy(run, copies)
        self._write_if(run, construct, *written)

    def _hoistable(self, arm: Sequence[Element]) -> Copies | None:
        """An edge straight to the merge block: its copies read better before the `if`."""
        match arm:
            case [Copies(source, values) as copies]:
                if all(self._may_hoist(phi.result, source) for phi, _ in values):
                    return copies
        return None

    def _write_if(
        self, run: Run, construct: If, true: list[Statement], false: list[Statement]
    ) -> None:
        branch, merge, _ = construct
        own = [merge, branch] if merge else [branch]
        test = self._test(run, branch, own)
        start: tuple[Piece, ...] = (
            "if (",
            test.node,
            ") " + "{} else " * (not true and bool(false)),
        )
        attributes = self._attributes(own)

        def head(
            kind: Kind, end: Piece, more: Sequence[Instruction] = (), signature: object = None
        ) -> Statement:
            node = attributed(attributes, phrase(*start, end, precedence=ASSIGNMENT))
            return Statement(
                kind,
                node,
                branch,
                [*test.instructions, *more],
                (test.signature, signature),
                term=test,
            )

        match true, false:
            case ([only], []) | ([], [only]) if (
                only.kind == "jump"
                and only.node.label not in ("return $", "[[]]")
                and not only.term
            ):
                is_test = not true and only.text == "break;" and not attributes
                run.emit(
                    head(
                        "exit test" if is_test else "jump",
                        only.node,
                        only.instructions,
                        only.signature,
                    )
                )
                return
        statements = [head("open", "{"), *(true or false)]
        if true and false and self._lengths.get(false[0]) == len(false):
            false[0].kind, false[0].node = "reopen", phrase("} else ", false[0].node)
            statements += false
        else:
            if true and false:
                statements += (Statement("reopen", phrase("} else {"), ("else", branch)), *false)
            statements.append(_closing(branch))
        self._lengths[statements[0]] = len(statements)
        run.emit(*statements)

    def _test(self, run: Run, branch: Instruction, own: Sequence[Instruction]) -> Term:
        """The first operand of a branch. The targets show in the shape of the text."""
        key = tuple(i.form.name if i.form.name == "OpSwitch" else i.form.key for i in own)
        return run.combine(branch.ids[:1], lambda terms: terms[branch.ids[0]].value, own, key)

    def _attributes(self, instructions: Sequence[Instruction]) -> list[Node]:
        """Selection and loop controls, and branch weights."""
        stated = (i for i in instructions if i.form.name != "OpSwitch")
        parts = [p for i in stated for p in i.form.parts if isinstance(p, Literal)]
        return [literal(part) for part in parts if part.text != "None"]

    def _collapse(
        self,
        run: Run,
        construct: If,
        merge: Instruction,
        written: list[list[Statement]],
        hoisted: list[Copies | None],
    ) -> bool:
        """`c ? a : b`, `a && b` or `a || b`, if each arm only gives one variable its value."""
        context, branch = self._context, construct.branch
        decisions = context.decisions
        lone = [arm[0] for arm in written if len(arm) == 1 and arm[0].target and arm[0].term]
        direct = [copies.values[0] for copies in hoisted if copies and len(copies.values) == 1]
        choice = context.choices.get(merge)
        if not choice:
            return False
        result = choice.result
        variable = decisions.variables.get(result, result)
        own = [merge, branch, *(phi for phi, _ in direct)]
        values = [arm[0].term if arm else None for arm in written]
        is_exact = len(lone) + len(direct) == 2 and all(s.target == variable for s in lone)
        width = sum(len(term.node.text) for term in values if term)
        if (
            not is_exact
            or width > WIDTH - _ROOM_FOR_A_TEST
            or self._attributes(own[:2])
            or result in decisions.branching
            or not decisions.explicit.isdisjoint(own)
        ):
            decisions.branching.add(result)
            return False
        shortcut = choice.shortcut if direct else None
        condition = shortcut.operand if shortcut else branch.ids[0]
        own += shortcut.absorbed if shortcut else ()
        parts = [term for term in values if term]
        if not shortcut:
            parts = [term or context.from_afar(direct[0][1]) for term in values]

        def build(terms: Terms) -> Node:
            test = terms[condition].value
            if shortcut:
                return binary(
                    shortcut.symbol, AND if shortcut.symbol == "&&" else OR, test, parts[0].value
                )
            true, false = (
                bound(part.value, least) for part, least in zip(parts, (OR, CHOICE), strict=True)
            )
            return Node("?:", (*bound(test, OR), " ? ", *true, " : ", *false), CHOICE)

        key = tuple(instruction.form.name for instruction in own)
        term = run.combine([condition], build, own, key, parts)
        term.is_path = False
        context.collapsed.add(result)
        run.define(result, term, branch)
        return True

    def _loop(self, run: Run, loop: Loop) -> _Arms:
        merge, arms = loop
        body = yield arms[0]
        steps = yield arms[1]
        test = body.pop(0) if body and body[0].kind == "exit test" else None
        end = _closing(merge)
        head: tuple[Piece, ...]
        used = [test] if test else []
        condition: Piece = test.term.node if test and test.term else "true"
        if not any(statement.text.endswith("continue;") for statement in body):
            # Nothing skips the end of the body, so only what steps the loop need be set apart.
            stepped = {node.id for node in test.node.walk()} - {0} if test else set()
            at = len(steps) - (len(steps) > 0 and steps[-1].kind == "exit test" and not test)
            while at and steps[at - 1].kind == "simple" and steps[at - 1].target in stepped:
                at -= 1
            body, steps = body + steps[:at], steps[at:]
        is_short = len(steps) <= _MOST_STEPS and sum(len(s.text) for s in (*steps, *used)) < WIDTH
        if steps and is_short and all(step.kind == "simple" for step in steps):
            head = ("for (", "; ", condition, "; ", *listed(step.node for step in steps), ") {")
            used, steps = used + steps, []
        elif not test and len(steps) == 1 and steps[0].kind == "exit test" and steps[0].term:
            head, end = ("do {",), steps.pop()
            end.kind, end.node = (
                "close",
                phrase("} while (", end.term.node if end.term else "", ");"),
            )
        else:
            head = ("while (", condition, ") {")
        if steps:
            body += (
                Statement("open", phrase("continuing {"), ("continuing", merge)),
                *steps,
                _closing((merge,)),
            )
        node = attributed(self._attributes([merge]), phrase(*head, precedence=ASSIGNMENT))
        covered = [merge, *(i for statement in used for i in statement.instructions)]
        signature = merge.form.key, *(statement.signature for statement in used)
        run.emit(Statement("open", node, merge, covered, signature), *body, end)

    def _switch(self, run: Run, switch: Switch) -> _Arms:
        branch, merge, cases, arms = switch
        own = [merge, branch] if merge else [branch]
        is_once = (
            cases == [["default"]]
            and self._words.module.constants.integer(branch.ids[0]) == 0
            and merge
        )
        body: list[Statement] = []
        for values, arm in zip(cases, arms, strict=True):
            if not is_once:
                parts = [
                    p
                    for v in values
                    for p in (
                        (" default:",) if v == "default" else (" case ", leaf("constant", v), ":")
                    )
                ]
                parts[0] = str(parts[0]).lstrip()
                body.append(Statement("label", phrase(*parts), (branch, values[0]), [branch]))
            body += yield arm
        test = self._test(run, branch, own)
        head = ("once {",) if is_once else ("switch (", test.node, ") {")
        node = attributed(self._attributes(own), phrase(*head, precedence=ASSIGNMENT))
        run.emit(
            Statement("open", node, branch, test.instructions, test.signature),
            *body,
            _closing(branch),
        )


def _closing(anchor: object) -> Statement:
    return Statement("close", phrase("}"), ("}", anchor))
