"""Naming what stopped a proof."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from spvdiff.prove.check.claims import ENDING, Claim, Refusal
from spvdiff.prove.check.induction import Knowledge
from spvdiff.prove.check.runs import INVOCATIONS, WORLD, Effect, SymbolicLoop
from spvdiff.prove.check.statements import memory_of
from spvdiff.prove.check.terms import ALL, BOOL, UNPAIRED, WRITTEN, Term
from spvdiff.prove.guess.attempts import computations
from spvdiff.prove.ir.code import Access, Intrinsic, IrStatement, Program, Trait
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
        if hazard.condition.op == WRITTEN:
            what = "may write where OLD does not"
        return Failure(f"NEW {what} ({hazard.reason})", hazard.origin, question)
    if loop := refusal.loop:
        return _unpaired_loop(programs, loop, "is not known to end")._replace(question=question)
    return (
        _less_precise(programs)
        or _unpaired(programs, knowledge, needed, claim.runs[1].body)
        or _unequal(programs, claim, knowledge)
    )._replace(question=question)


def seems_mended(knowledge: Knowledge) -> bool:
    """Whether samples suggest that NEW is defined on an input on which OLD is not."""
    terms, rewrite = knowledge.terms, knowledge.rewritten
    old, new = ([hazard for hazard in run.hazards if hazard.is_real] for run in knowledge.runs)
    kept = {(rewrite(h.guard), rewrite(h.condition)) for h in new}
    # One that went with its instruction was in dead code.
    ids = {0, *(i.result for block in knowledge.runs[1].executed for i in block.instructions)}
    alive = (h for h in old if h.origin and h.origin.result in ids)
    sampled = (h for h in alive if not h.condition.flags & UNPAIRED)
    gone = [h for h in sampled if (rewrite(h.guard), rewrite(h.condition)) not in kept]
    if not gone:
        return False
    only_old = terms.negate(knowledge.none_of(gone)), knowledge.none_of(new)
    return knowledge.equality.hints.often_holds(terms.term(ALL, BOOL, only_old))


def _less_precise(programs: Sequence[Program]) -> Failure | None:
    old, new = map(computations, programs)
    precise = {instruction.result for instruction, s in old if s.mode.is_precise}
    kept = {instruction for instruction, s in new if s.mode.is_precise}
    for instruction, _ in new:
        if instruction.result in precise and instruction not in kept:
            return Failure("an operation is no longer precise (NoContraction)", instruction)
    return None


def _unpaired_loop(programs: Sequence[Program], loop: SymbolicLoop, problem: str = "") -> Failure:
    is_new = loop.header in programs[1].blocks
    program = programs[1] if is_new else programs[0]
    blocks = program.blocks[loop.header.position : loop.header.loop_end]
    test = next((block.origin for block in blocks if block.selector), loop.header.origin)
    reason = f"a loop of {'NEW' if is_new else 'OLD'} that has no counterpart {problem}"
    return Failure(reason.rstrip(), test if is_new else None)


def _unpaired(
    programs: Sequence[Program], knowledge: Knowledge, needed: set[Term], loop: SymbolicLoop
) -> Failure | None:
    """The first loop or effect of NEW that nothing of OLD's was found to be."""
    effects = (item for item in knowledge.partners[loop].inside if isinstance(item, Effect))
    theirs = {knowledge.rewritten(effect.term) for effect in effects}
    for item in loop.inside:
        if isinstance(item, Effect):
            if item.term in needed and knowledge.rewritten(item.term) not in theirs:
                return _unpaired_effect(item.statement)
        elif item not in knowledge.partners:
            return _unpaired_loop(programs, item)
        elif failure := _unpaired(programs, knowledge, needed, item):
            return failure
    return None


def _unpaired_effect(statement: IrStatement) -> Failure:
    name, when = "volatile or synchronizing access", "after the same stores"
    if isinstance(statement, Intrinsic):
        name = _NOUNS.get(statement.name, statement.name)
        if statement.traits & Trait.CONVERGENT and not statement.traits & Trait.ORDERED:
            when = "in the same invocations"
    reason = f"OLD has no {name} that is known to run {when}, on the same operands"
    return Failure(reason, statement.origin)


def _unequal(programs: Sequence[Program], claim: Claim, knowledge: Knowledge) -> Failure:
    """The first result that seems to differ, with the store that gives it."""
    (old, new), rewrite = claim.runs, knowledge.rewritten
    for loop in old.body.nested():
        if loop not in knowledge.partners.values():
            return _unpaired_loop(programs, loop)
    key = _suspect(claim, knowledge)
    if key == ENDING:
        return Failure("the two are not known to end in the same way")
    if key in (WORLD, INVOCATIONS):
        return Failure("OLD has an effect that NEW is not known to have, such as a barrier")
    theirs = {tuple(map(rewrite, (trace.guard, *trace.values))) for trace in old.traces}
    for store, kind, guard, values, *_ in new.traces:
        is_store = kind == key and isinstance(store, IrStatement)
        if is_store and store.origin and tuple(map(rewrite, (guard, *values))) not in theirs:
            assert isinstance(store, IrStatement)
            return Failure(f"{_target(store)} could not be shown equal", store.origin)
    addresses = filter(None, (s.address for program in programs for s in program.statements()))
    names = (variable.name for variable, _, _ in addresses if memory_of(variable) == key)
    return Failure(f"{next(filter(None, names), 'a result')} could not be shown equal")


def _suspect(claim: Claim, knowledge: Knowledge) -> Hashable:
    """The key of the first goals that fail on samples, or else that are not plainly true."""
    unlike = []
    for key, goals in claim.goals.items():
        rewritten = [tuple(map(knowledge.rewritten, goal)) for goal in goals]
        if any(old is not new for old, new, _ in rewritten):
            unlike.append(key)
            if not all(knowledge.equality.hints.seem_equal(*goal) for goal in rewritten):
                return key
    return unlike[0] if unlike else ENDING


def _target(store: IrStatement) -> str:
    """The name of what a statement stores to."""
    assert store.address
    variable, offset, indexes = store.address
    name = variable.name
    if isinstance(store, Access) and not indexes and len(store.offsets) == 1:
        at = offset + store.offsets[0] - variable.offset
        for _, _, path in [*paths(variable.layout, at, at + 1)][:1]:
            name += spell_path(variable.layout, path)
    return name.lstrip(".") or "a result"
