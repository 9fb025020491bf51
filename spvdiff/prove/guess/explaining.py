"""Naming what stopped a proof."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from spvdiff.prove.check.claims import ENDING, Claim, Refusal
from spvdiff.prove.check.induction import Knowledge
from spvdiff.prove.check.runs import INVOCATIONS, WORLD, Effect, Loop
from spvdiff.prove.check.statements import memory_of
from spvdiff.prove.check.terms import ALL, BOOL, UNPAIRED, Term
from spvdiff.prove.ir.code import Access, Block, Compute, Intrinsic, Program, Trait
from spvdiff.prove.ir.layouts import paths, spell_path
from spvdiff.spirv.instruction import Instruction

_NOUNS = {"sample": "texture read with an implicit level of detail", "reduce": "subgroup operation"}
_NOUNS |= {"shuffle": "subgroup operation", "ballot": "subgroup operation", "event": "effect"}


class Failure(NamedTuple):
    reason: str
    place: Instruction | None = None  # of NEW
    question: Term | None = None  # a condition on the inputs, under which the results may differ
    was_tried: bool = False  # whether the proof itself failed, and not what it presupposes


def explain(
    programs: Sequence[Program],
    claim: Claim,
    knowledge: Knowledge,
    needed: set[Term],
    refusal: Refusal,
) -> Failure:
    """Say why the checker refused. `knowledge` has the pairs that were found."""
    question = knowledge.equality.refuted
    if hazard := refusal.hazard:
        what = "may be undefined" if hazard.is_real else "differs from OLD in what it relies on"
        reason = hazard.reason.removeprefix("it relies on this: ")
        if reason.startswith("a store"):
            what = "may write where OLD does not"
        return Failure(f"NEW {what} ({reason})", hazard.origin, question)
    if loop := refusal.loop:
        return _unpaired_loop(programs, loop, "is not known to end")._replace(question=question)
    return (
        _less_precise(programs)
        or _unpaired(programs, knowledge, needed, claim.runs[1].body)
        or _unequal(programs, claim, knowledge)
    )._replace(question=question)


def seems_mended(knowledge: Knowledge) -> bool:
    """Whether samples suggest that NEW is defined on an input on which OLD is not."""
    terms, (old, new) = (
        knowledge.terms,
        ([h for h in run.hazards if h.is_real] for run in knowledge.runs),
    )
    kept = {(knowledge.rewritten(h.guard), knowledge.rewritten(h.condition)) for h in new}
    origins = {h.origin.result for h in new if h.origin} | {0}
    gone = [
        h
        for h in old
        if (knowledge.rewritten(h.guard), knowledge.rewritten(h.condition)) not in kept
    ]
    # One that went with its instruction was in dead code.
    blocks = knowledge.runs[1].executed
    origins.update(i.result for block in blocks for i in block.instructions)
    gone = [
        h
        for h in gone
        if h.origin and h.origin.result in origins and not h.condition.flags & UNPAIRED
    ]
    if not gone:
        return False
    only_old = terms.term(
        ALL, BOOL, (terms.negate(knowledge.none_of(gone)), knowledge.none_of(new))
    )
    return knowledge.equality.hints.often_holds(only_old)


def _less_precise(programs: Sequence[Program]) -> Failure | None:
    old, new = (
        {s.origin.result: s for s in p.statements() if isinstance(s, Compute) and s.origin}
        for p in programs
    )
    for id_, statement in new.items():
        if id_ in old and old[id_].mode.is_precise and not statement.mode.is_precise:
            return Failure("an operation is no longer precise (NoContraction)", statement.origin)
    return None


def _unpaired_loop(programs: Sequence[Program], loop: Loop, problem: str) -> Failure:
    is_new = loop.header in programs[1].blocks
    blocks = programs[is_new].blocks[loop.header.position : loop.header.loop_end]
    test = next((block.origin for block in blocks if block.selector), loop.header.origin)
    return Failure(
        f"a loop of {'NEW' if is_new else 'OLD'} that has no counterpart {problem}".rstrip(),
        test if is_new else None,
    )


def _unpaired(
    programs: Sequence[Program], knowledge: Knowledge, needed: set[Term], loop: Loop
) -> Failure | None:
    """The first loop or effect of NEW that nothing of OLD's was found to be."""
    theirs = {
        knowledge.rewritten(e.term)
        for e in knowledge.partners[loop].inside
        if isinstance(e, Effect)
    }
    for item in loop.inside:
        if isinstance(item, Loop):
            failure = (
                _unpaired(programs, knowledge, needed, item)
                if item in knowledge.partners
                else _unpaired_loop(programs, item, "")
            )
            if failure:
                return failure
        elif item.term in needed and knowledge.rewritten(item.term) not in theirs:
            statement = item.statement
            name = (
                _NOUNS.get(statement.name, statement.name)
                if isinstance(statement, Intrinsic)
                else "volatile or synchronizing access"
            )
            is_ordered = not isinstance(statement, Intrinsic) or statement.traits & Trait.ORDERED
            what = "after the same stores" if is_ordered else "in the same invocations"
            return Failure(
                f"OLD has no {name} that is known to run {what}, on the same operands",
                statement.origin,
            )
    return None


def _unequal(programs: Sequence[Program], claim: Claim, knowledge: Knowledge) -> Failure:
    """The first result that seems to differ, with the store that gives it."""
    (old, new), rewrite, hints = claim.runs, knowledge.rewritten, knowledge.equality.hints
    unlike = [
        key
        for key, goals in claim.goals.items()
        if any(rewrite(a) is not rewrite(b) for a, b, _ in goals)
    ]
    suspect = [
        k
        for k in unlike
        if not all(hints.seem_equal(*map(rewrite, goal)) for goal in claim.goals[k])
    ]
    key: Hashable = next(iter((*suspect, *unlike)), ENDING)
    if loop := next(
        (each for each in old.body.nested() if each not in knowledge.partners.values()), None
    ):
        return _unpaired_loop(programs, loop, "")
    if key == ENDING:
        return Failure("the two are not known to end in the same way")
    theirs = {tuple(map(rewrite, (trace.guard, *trace.values))) for trace in old.traces}
    stores = [t for t in new.traces if not isinstance(t.node, Block) and t.node.address]
    stores = [t for t in stores if key in (WORLD, INVOCATIONS) or t.kind == key]
    store = next(
        (
            t.node
            for t in stores
            if t.node.origin and tuple(map(rewrite, (t.guard, *t.values))) not in theirs
        ),
        None,
    )
    if (
        store
        and not isinstance(store, Block)
        and store.address
        and memory_of(store.address.variable) == key
    ):
        variable, offset, indexes = store.address
        name = variable.name
        if isinstance(store, Access) and not indexes and len(store.offsets) == 1:
            at = offset + store.offsets[0] - variable.offset
            name += next(
                (
                    spell_path(variable.layout, path)
                    for _, _, path in paths(variable.layout, at, at + 1)
                ),
                "",
            )
        return Failure(f"{name.lstrip('.') or 'a result'} could not be shown equal", store.origin)
    if key in (WORLD, INVOCATIONS):
        return Failure("OLD has an effect that NEW is not known to have, such as a barrier")
    variables = (
        s.address.variable for program in programs for s in program.statements() if s.address
    )
    name = next((v.name for v in variables if memory_of(v) == key and v.name), "a result")
    return Failure(f"{name} could not be shown equal")
