"""Declaring a function's variables and named values where they are first given a value."""

from collections.abc import Container, Sequence

from spvdiff.lift.inlining import WIDTH, Context
from spvdiff.lift.nodes import ASSIGNMENT, Node, assignment, attributed, call, phrase
from spvdiff.lift.statement import Statement, set_depths
from spvdiff.spirv.instruction import VARIABLES, Instruction


def with_declarations(
    context: Context,
    body: list[Statement],
    variables: Sequence[Instruction],
    used_elsewhere: Container[int],
) -> list[Statement]:
    """A variable whose uses are not all in the scope of its first store is declared at the top."""
    set_depths(body)
    own = {variable.result: variable for variable in variables}
    first: dict[int, int] = {}
    last: dict[int, int] = {}
    for n, statement in enumerate(body):
        for id_ in (
            own.keys() & {id_ for i in statement.instructions for id_ in i.ids} if own else ()
        ):
            first.setdefault(id_, n)
            last[id_] = n
    scope_ends = _scope_ends(body)
    declared = set()
    for n, statement in enumerate(body):
        id_ = statement.target
        if not id_ or id_ in declared or statement.node.label != "=":
            continue
        definition = context.words.module.definitions.get(id_)
        if id_ in own:
            is_first = (
                first.get(id_) == n
                and sum(id_ in i.ids for i in statement.instructions if i.form.category == "Memory")
                == 1
            )
            if (
                not is_first
                or last[id_] >= scope_ends[n]
                or len(own[id_].ids) > 1
                or id_ in used_elsewhere
            ):
                continue
        elif not statement.term or (definition and definition.form.name in VARIABLES):
            continue
        declared.add(id_)
        _declare(context, statement, own.get(id_))
    top = []
    for id_, variable in own.items():
        if id_ in context.inlined:
            context.silent += context.with_annotations([variable])
        elif id_ not in declared:
            top.append(_declaration(context, variable))
    return top + _with_initialized_loops(body)


def _scope_ends(body: Sequence[Statement]) -> list[int]:
    """For each statement, the index of the one that ends its arm."""
    ends = [len(body)] * len(body)
    arms: list[list[int]] = [[]]
    for n, statement in enumerate(body):
        if statement.kind in ("close", "reopen") and len(arms) > 1:
            for inside in arms.pop():
                ends[inside] = n + (statement.kind == "close")  # a `do` loop's test may use it
        arms[-1].append(n)
        if statement.kind in ("open", "reopen"):
            arms.append([])
    return ends


def _declare(context: Context, statement: Statement, variable: Instruction | None) -> None:
    words = context.words
    main = variable or statement.anchor
    main = main[0] if isinstance(main, tuple) else main
    assert isinstance(main, Instruction)
    if variable:
        head = _head(context, variable)
        statement.instructions = [*context.with_annotations([variable]), *statement.instructions]
        statement.signature = context.key(variable), statement.signature
    else:
        type_ = words.module.type_of(main.result) or words.module.type_of(statement.target)
        name = words.declared_name(statement.target)
        head = phrase(words.type(type_) if type_ else "auto", " ", name)
        if main.form.name == "OpPhi":
            head = attributed(words.attributes(main.result), head)
    statement.node = assignment(head, statement.node.children[1])


def _head(context: Context, variable: Instruction) -> Node:
    words = context.words
    storage = "".join(f"{word} " for word in variable.literals if word != "Function")
    held = words.types.held_by(variable)
    head = phrase(
        storage, words.type(held or variable.ids[0]), " ", words.declared_name(variable.result)
    )
    return attributed(words.attributes(variable.result), head)


def _declaration(context: Context, variable: Instruction) -> Statement:
    """An initializer takes effect once, on entry, wherever the variable is first used."""
    node = _head(context, variable)
    terms = [
        context.by_name(id_) for id_ in variable.ids[1 + (variable.form.name != "OpVariable") :]
    ]
    if terms:
        node = assignment(node, call("initial", [term.value for term in terms]))
    signature = context.key(variable), *(term.signature for term in terms)
    return Statement("simple", node, variable, context.with_annotations([variable]), signature)


def _with_initialized_loops(body: list[Statement]) -> list[Statement]:
    """`i = 0; for (; i < 4; i++)` is `for (i = 0; i < 4; i++)`, if the test uses the variable."""
    joined: list[Statement] = []
    for statement in body:
        if statement.node.label.startswith("for (; $"):
            tested = {node.id for node in statement.node.children[0].walk()}
            at = _initializer(joined, tested)
            if at is not None and len(joined[at].text) + len(statement.text) <= WIDTH:
                start = joined.pop(at)
                statement.node = phrase(
                    "for (", start.node, *statement.node.parts[1:], precedence=ASSIGNMENT
                )
                statement.instructions = [*start.instructions, *statement.instructions]
                statement.signature = start.signature, statement.signature
        joined.append(statement)
    return joined


def _initializer(before: Sequence[Statement], tested: Container[int]) -> int | None:
    """The last statement, or a constant among the copies to phis, which have no order."""
    for at in reversed(range(len(before))):
        statement = before[at]
        is_copy = isinstance(statement.anchor, tuple) and statement.kind == "simple"
        if statement.kind == "simple" and statement.target and statement.target in tested:
            later = {node.id for other in before[at + 1 :] for node in other.node.walk()}
            is_constant = statement.node.children[-1].role == "constant"
            return (
                at
                if not later or (is_copy and is_constant and statement.target not in later)
                else None
            )
        if not is_copy:
            break
    return None
