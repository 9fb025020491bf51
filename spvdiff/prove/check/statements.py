"""Evaluating statements on symbols."""

from collections.abc import Callable, Hashable, Sequence

from spvdiff.prove.check.cells import Cells, local_variables
from spvdiff.prove.check.memories import Memories
from spvdiff.prove.check.runs import (
    DIVERGENCE,
    INVOCATIONS,
    WORLD,
    Effect,
    Hazard,
    Moment,
    Reading,
    State,
    SymbolicLoop,
    SymbolicRun,
    Trace,
)
from spvdiff.prove.check.terms import (
    BOOL,
    CHOICE,
    CONSTANT,
    EFFECT,
    IF,
    LENGTH,
    MEMORY,
    OPAQUE,
    UNKNOWN,
    WRITTEN,
    FloatSignature,
    Term,
    width_of,
)
from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import (
    ANYWHERE,
    DEVICE,
    INPUTS,
    PLAIN,
    Access,
    Address,
    Assumption,
    BasicBlock,
    Check,
    Compute,
    Intrinsic,
    IrStatement,
    Lifetime,
    Program,
    Region,
    Storage,
    Trait,
    Unused,
    Value,
    Variable,
)
from spvdiff.prove.ir.types import Obstacle, Type

_TEXEL_ADDRESS = 256  # bits
_BOOLEAN = 32  # bits in memory
_OWN = (Storage.LOCAL, Storage.OUTPUT)


def memory_of(variable: Variable) -> Region:
    """The key of the memory that a variable is in. All that may alias is in one."""
    return (
        DEVICE if variable.may_alias and variable.storage is not Storage.IMAGE else variable.region
    )


class Statements:
    """Evaluates statements in a current state, and records what happens in the run.

    `shared` has the memories that other invocations see, and that either program may write to.
    """

    def __init__(
        self,
        terms: Memories,
        program: Program,
        shared: Sequence[Region],
        reading: Reading,
        *,
        is_old: bool,
    ) -> None:
        self.terms = terms
        self.state = State(terms.true, {})
        self.loop = SymbolicLoop(
            program.blocks[0], None, terms.true, Moment(0, 0), terms.false, Moment(0, 0)
        )
        self.run = SymbolicRun(self.loop)
        self.iteration = terms.constant(OPAQUE, 0)  # how many the innermost loop has made
        self.locals = local_variables(program)
        self.in_state: set[Value] = set()  # the values that depend on which iteration was the last
        self.is_split = False  # whether only some of the invocations are looked at
        self._values = {c: terms.constant(width_of(c.type), c.bits or 0) for c in program.constants}
        self._program = program
        self._shared = shared
        self._plain = reading.plain
        self._is_old = is_old
        self._statement: IrStatement | BasicBlock = program.blocks[0]

    def value(self, value: Value) -> Term:
        """A value's term, without the choices that the path here has decided."""
        term = self.state.variables[value][0] if value in self.in_state else self._values[value]
        guard = self.state.guard
        is_choice = term.op in (IF, CHOICE) or term.width == BOOL
        return self.terms.under(guard, term) if is_choice and guard is not self.terms.true else term

    def define(self, values: Sequence[Value], terms: Sequence[Term]) -> None:
        for value, term in zip(values, terms, strict=True):
            if value in self.in_state:
                self.state.variables[value] = (term,)
            else:
                self._values[value] = term
            if term.op != CONSTANT:
                self.run.varying.add(self._statement.origin)

    def hazard(self, condition: Term, reason: str, *, is_real: bool = False) -> None:
        if condition is not self.terms.false:
            where = self.state.guard, condition, self.loop, self.run.now
            self.run.hazards.append(Hazard(*where, is_real, reason, self._statement.origin))

    def decisive(self, value: Value) -> Term:
        """The term of a value that decides what happens next, and so must be defined."""
        terms, term = self.terms, self.value(value)
        # The symbol keeps a proof from assuming that OLD never gets here.
        matters = terms.symbol(BOOL, "a decision on an undefined value")
        self.hazard(
            terms.both(terms.rests_on_undefined(term), matters),
            "a decision on an undefined value",
            is_real=True,
        )
        return terms.frozen(term)

    def trace(self, kind: Hashable, values: Sequence[Term]) -> None:
        self.run.traces.append(
            Trace(self._statement, kind, self.state.guard, values, self.loop, self.run.now)
        )

    def branch_on(self, block: BasicBlock) -> Term:
        assert block.selector
        self._statement = block
        selector = self.decisive(block.selector)
        self.trace("branch", [selector])
        return selector

    def evaluate(self, statement: IrStatement) -> None:
        self._statement = statement
        match statement:
            case Compute():
                self.define(statement.results, [self._compute(statement)])
            case Access():
                self._access(statement)
            case Check():
                self.hazard(self.decisive(statement.args[0]), statement.reason, is_real=True)
                self.define(statement.results, [*map(self.value, statement.args[1:])])
            case Assumption():
                self._assume(statement)
            case Lifetime(address=Address(variable=variable)) if statement.is_start:
                self.state.variables[variable.region] = self.contents(
                    variable.region, lambda width, _: self.terms.undefined(width)
                )
            case Lifetime(address=Address(variable=variable)):
                del self.state.variables[variable.region]
            case Intrinsic():
                self._intrinsic(statement)
            case Unused():
                self.trace(statement.key, [*map(self.value, statement.args)])

    def contents(self, region: Region, make: Callable[[int, int], Term]) -> tuple[Term, ...]:
        """What a local variable holds, if `make` gives it from a width and a number."""
        types = self.locals[region]
        self.terms.spend(len(types) >> 3)
        return tuple([make(width_of(type_), n) for n, type_ in enumerate(types)]) or (
            make(MEMORY, 0),
        )

    def _compute(self, statement: Compute) -> Term:
        operation, (result,), mode = statement.operation, statement.results, statement.mode
        args = [*map(self.value, statement.args)]
        if statement.origin in self._plain:
            if self._is_old and operation is op.RELAX:
                return args[0]
            if self._is_old and operation is op.UNSPECIFIED:
                return args[1]
            if not self._is_old and mode.is_precise and not mode.controls.startswith("RT"):
                mode = mode._replace(is_precise=False) if "strict" in mode.controls else PLAIN
        types = tuple([arg.type for arg in statement.args])
        has_floats = result.type.kind == "float" or (bool(types) and types[0].kind == "float")
        if operation is op.UNDEFINED:
            return self.terms.undefined(width_of(result.type))
        signature = FloatSignature(result.type, types, mode) if has_floats else None
        return self.terms.apply(operation, width_of(result.type), args, signature)

    def _address(self, address: Address) -> Term:
        terms, variable = self.terms, address.variable
        if variable.region == ANYWHERE and not self._program.has_addresses:
            raise Obstacle("a pointer that chooses between variables")
        width = _TEXEL_ADDRESS if variable.storage is Storage.IMAGE else OPAQUE
        parts = [
            (terms.resize(self.decisive(x), width, signed=True), stride)
            for x, stride, _ in address.indexes
        ]
        if memory_of(variable) == DEVICE and variable.region not in (DEVICE, ANYWHERE):
            parts.append((terms.symbol(OPAQUE, "address", *variable.region), 1))
        return terms.sum(width, address.offset, parts)

    def _memory(self, region: Region) -> Term:
        held = self.state.variables.get(region)
        return held[0] if held else self.terms.symbol(MEMORY, *region)

    def _access(self, access: Access) -> None:
        assert access.address
        terms, variable = self.terms, access.address.variable
        terms.spend(len(access.offsets))
        region, values = memory_of(variable), [*map(self.value, access.args)]
        if self.locals.get(region):
            if access.order:
                self._ordered(access, values, ("volatile", access.order))
            self._access_cells(access, values)
            return
        start = self._address(access.address)
        addresses = [terms.scale(start, 1, at) if at else start for at in access.offsets]
        if access.order and region == INPUTS:  # it changes only at an effect, such as a traced ray
            moment = *self.state.variables[WORLD], start
            self._define_parts(access, terms.term(UNKNOWN, OPAQUE, moment, tuple(access.offsets)))
            return
        if access.order:
            details = "access", region, access.order, *(x.type.size for x in access.results)
            whole = self._ordered(access, [*addresses, *values], details)
            if access.results and region not in self._shared:  # it may change by itself
                self._define_parts(access, whole)
                return
        if access.results:
            loads = zip(addresses, access.results, strict=True)
            self.define(access.results, [self._load(region, at, x.type) for at, x in loads])
            return
        for address, value in zip(addresses, values, strict=True):
            self._store(variable, address, value)
        self.trace(region, [*addresses, *values])

    def _define_parts(self, statement: IrStatement, whole: Term) -> None:
        widths = (width_of(result.type) for result in statement.results)
        self.define(statement.results, [self.terms.part(whole, w, n) for n, w in enumerate(widths)])

    def _load(self, region: Region, address: Term, type_: Type) -> Term:
        terms = self.terms
        word = terms.load(self._memory(region), address, 8 * type_.size)
        if type_.kind != "bool":
            return word
        return terms.apply(op.XOR, BOOL, (terms.equal(word, 0), terms.true))

    def _store(self, variable: Variable, address: Term, value: Term) -> None:
        terms, region, variables = self.terms, memory_of(variable), self.state.variables
        memory = self._memory(region)
        if value.width == BOOL:
            value = terms.select(value, terms.constant(_BOOLEAN, 1), terms.constant(_BOOLEAN, 0))
        if variable.storage not in _OWN:
            # Even a store that changes nothing may race with another invocation's.
            place = *variables[WORLD], address
            written = terms.term(WRITTEN, BOOL, place, (region, value.width))
            self.hazard(written, f"a store to {variable.name or 'memory'}")
            if self._program.has_helpers:
                is_helper = terms.term("is helper", BOOL, variables[INVOCATIONS])
                value = terms.select(is_helper, terms.load(memory, address, value.width), value)
        variables[region] = (terms.store(memory, address, value),)

    def _access_cells(self, access: Access, values: Sequence[Term]) -> None:
        assert access.address
        terms, (variable, start, indexes) = self.terms, access.address
        given = [self.decisive(index.value) for index in indexes]
        cells, held = Cells(terms, access.address, given), self.state.variables[variable.region]
        if access.results:
            self.define(access.results, [cells.load(held, offset) for offset in access.offsets])
            return
        stored = dict(zip(access.offsets, values, strict=True))
        self.state.variables[variable.region] = cells.store(held, stored)
        place = terms.constant(OPAQUE, start), *(terms.resize(index, OPAQUE) for index in given)
        self.trace(variable.region, [*place, *values])

    def _where(self) -> list[Term]:
        """All that decides which other invocations run a statement together with this one."""
        if self.is_split:
            raise Obstacle("an operation across invocations in one of two cases")
        variables = self.state.variables
        return [self.state.guard, self.iteration, *variables[INVOCATIONS], *variables[DIVERGENCE]]

    def _assume(self, assumption: Assumption) -> None:
        args, address = [*map(self.value, assumption.args)], assumption.address
        args += [self._address(address)] if address else []
        args += self._where() if assumption.is_convergent else []
        args += self.state.variables[WORLD] if assumption.is_ordered else ()
        key = assumption.key, address and memory_of(address.variable)
        condition = self.terms.frozen(self.terms.term("assumption", BOOL, args, key))
        self.hazard(condition, assumption.reason)

    def _effect(
        self,
        statement: IrStatement,
        args: Sequence[Term],
        details: Hashable,
        *,
        is_convergent: bool,
    ) -> Term:
        where = self._where() if is_convergent else [self.state.guard, self.iteration]
        whole = self.terms.term(EFFECT, OPAQUE, (*where, *args), details)
        self.loop.inside.append(Effect(whole, self.run.now, statement))
        return whole

    def _seen(self) -> list[Term]:
        return [*self.state.variables[WORLD], *map(self._memory, self._shared)]

    def _ordered(
        self,
        statement: IrStatement,
        args: Sequence[Term],
        details: Hashable,
        *,
        is_convergent: bool = False,
    ) -> Term:
        """Record an effect that keeps its order. It may use all memory that others can see."""
        whole = self._effect(
            statement, [*self._seen(), *args], details, is_convergent=is_convergent
        )
        self.state.variables[WORLD] = (whole,)
        for region in self._shared:
            self.state.variables[region] = (self.terms.part(whole, MEMORY, region),)
        return whole

    def _intrinsic(self, intrinsic: Intrinsic) -> None:
        terms, traits, args = self.terms, intrinsic.traits, [*map(self.value, intrinsic.args)]
        details: Hashable = intrinsic.name, intrinsic.details, tuple(intrinsic.labels)
        if traits & Trait.SIGNALS and self.loop.parent:
            traits |= Trait.ORDERED  # the loop may wait for another invocation, which waits for it
        if address := intrinsic.address:
            region, place = memory_of(address.variable), self._address(address)
            if intrinsic.name == "address" and region == DEVICE:
                self.define(intrinsic.results, [place])
                return
            if intrinsic.name == "length":
                self.define(
                    intrinsic.results,
                    [terms.term(LENGTH, 32, (place,), (region, intrinsic.details))],
                )
                return
            details, args = (details, region), [*args, place]
            if traits & (Trait.READS | Trait.WRITES):
                size = (
                    64
                    if address.variable.storage is Storage.IMAGE
                    else intrinsic.results[0].type.width
                )
                if traits & Trait.READS:
                    args += (
                        terms.load(self._memory(region), place, size),
                        *self.state.variables[WORLD],
                    )
        if traits & Trait.READS_ANYTHING:
            args += self._seen()
        is_convergent = bool(traits & Trait.CONVERGENT)
        if traits & Trait.ORDERED:
            whole = self._ordered(intrinsic, args, details, is_convergent=is_convergent)
        elif is_convergent:
            whole = self._effect(intrinsic, args, details, is_convergent=True)
        else:
            whole = terms.term(UNKNOWN, OPAQUE, args, details)
        if traits & Trait.REGROUPS:
            self.state.variables[INVOCATIONS] = (whole,)
        if address and traits & Trait.WRITES:
            self._store(address.variable, place, terms.part(whole, size, "stored"))
            self.trace(region, [place, whole])
        self._define_parts(intrinsic, whole)
