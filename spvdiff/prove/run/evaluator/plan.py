"""What the evaluator works out about a program once, before any run."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from spvdiff.prove.dependence import Dependence
from spvdiff.prove.ir.code import (
    ANYWHERE,
    DEVICE,
    Access,
    Assumption,
    Compute,
    Intrinsic,
    Lifetime,
    Program,
    Region,
    Statement,
    Storage,
    Trait,
    Unused,
    Variable,
)
from spvdiff.prove.ir.types import BOOL, Type
from spvdiff.prove.lower.matrices import MatrixType
from spvdiff.prove.lower.source import Source
from spvdiff.prove.run.evaluator.memory import UNSEEN, RegionUsage
from spvdiff.prove.run.inputs.pages import LARGEST_OFFSET

FOREVER = 1 << 60  # as a position
# A shader that fills these for a later one finds nothing in them.
_WRITTEN_FOR_LATER = (("hit attributes", "IntersectionKHR"), ("task payload", "TaskEXT"))


class RunPlan:
    """A register is a value's number, or a cell of a local variable that no index reaches."""

    def __init__(self, program: Program, source: Source) -> None:
        self.program = program
        self.source = source
        self.statements = [
            [s for s in block.statements if not isinstance(s, Assumption | Unused)]
            for block in program.blocks
        ]
        self.variables: dict[Variable, None] = {}
        self.usages: dict[Region, RegionUsage] = {}
        self.intrinsics: dict[str, list[Intrinsic]] = {}
        self.register_count = program.value_count
        self.cells: dict[Statement, Sequence[int]] = {}  # of the accesses that need no memory
        # For a register that lanes which wait may still read: the last position where they may.
        self.horizons: dict[int, int] = {}
        self.temporaries: list[list[int]] = [[] for _ in program.blocks]
        self.used: set[int] = set()
        accesses: dict[Region, list[tuple[int, Statement]]] = {}
        for position, statements in enumerate(self.statements):
            for statement in statements:
                if isinstance(statement, Intrinsic):
                    self.intrinsics.setdefault(statement.name, []).append(statement)
                if statement.address:
                    variable = statement.address.variable
                    self.variables[variable] = None
                    accesses.setdefault(variable.region, []).append((position, statement))
        addresses = (statement.address for statement in self.intrinsics.get("address", ()))
        # The variables whose addresses are used as values.
        self.escaping = [*dict.fromkeys(address.variable for address in addresses if address)]
        for region, placed in accesses.items():
            if not self._keep_in_registers(placed):
                self.usages[region] = self._usage([statement for _, statement in placed])
        self._share_usage_of_addresses()
        self._find_lifetimes()

    @cached_property
    def dependence(self) -> Dependence:
        return Dependence(self.program)

    @cached_property
    def has_floats(self) -> bool:
        statements = self.program.statements()
        return any(value.type.kind == "float" for s in statements for value in s.results)

    @cached_property
    def may_synchronize(self) -> bool:
        """Whether it may order accesses through atomics, which finding races does not model."""
        atomics = self.intrinsics.get("atomic", ())
        is_ordered = any(atomic.traits & Trait.ORDERED for atomic in atomics)
        is_read = any(s.results[0].number in self.used for s in atomics)
        return is_ordered or (is_read and "memory barrier" in self.intrinsics)

    def is_result(self, region: Region) -> bool:
        """Whether the outside sees what is written to a region."""
        return region in self.usages and self.usages[region].storage not in UNSEEN

    def _keep_in_registers(self, placed: list[tuple[int, Statement]]) -> bool:
        types: dict[int, Type] = {}
        for _, statement in placed:
            assert statement.address
            variable, start, indexes = statement.address
            if indexes or variable.storage is not Storage.LOCAL or isinstance(statement, Intrinsic):
                return False
            if isinstance(statement, Access):
                values = statement.results or statement.args
                for offset, value in zip(statement.offsets, values, strict=True):
                    if types.setdefault(start + offset, value.type) is not value.type:
                        return False
        if len({type_.size for type_ in types.values()}) > 1 and _overlap(types):
            return False
        registers = {offset: self.register_count + n for n, offset in enumerate(types)}
        self.register_count += len(registers)
        ends = [at for at, s in placed if isinstance(s, Lifetime) and not s.is_start]
        self.horizons |= dict.fromkeys(registers.values(), max(ends, default=FOREVER))
        for _, statement in placed:
            assert statement.address
            if isinstance(statement, Access):
                start = statement.address.offset
                self.cells[statement] = [registers[start + at] for at in statement.offsets]
            else:
                self.cells[statement] = [*registers.values()]
        return True

    def _usage(self, statements: list[Statement]) -> RegionUsage:
        variables = [s.address.variable for s in statements if s.address]
        sizes, is_written = [8], False
        for statement in statements:
            if isinstance(statement, Access):
                sizes += _alignments(statement)
                is_written = is_written or bool(statement.args)
            elif isinstance(statement, Intrinsic):
                sizes.append(_grain(statement))
                is_written = is_written or bool(statement.traits & (Trait.WRITES | Trait.ORDERED))
        first = variables[0]
        is_sized = first.storage is not Storage.IMAGE and all(v.layout.is_sized for v in variables)
        extent = max(v.offset + v.layout.extent for v in variables) if is_sized else LARGEST_OFFSET
        is_blank = (first.region[0], self.source.entry.model) in _WRITTEN_FOR_LATER
        return RegionUsage(
            first.storage, first.name, extent, math.gcd(*sizes), is_written, is_blank
        )

    def _share_usage_of_addresses(self) -> None:
        """Let what is done through an address that may be anywhere count for all it may reach."""
        anywhere = self.usages.get(ANYWHERE)
        if not anywhere:
            return
        for region in self.usages.keys() & {DEVICE, *(each.region for each in self.escaping)}:
            usage = self.usages[region]
            is_reached = anywhere.is_written and usage.storage is not Storage.CONSTANT
            self.usages[region] = usage._replace(
                grain=min(usage.grain, anywhere.grain), is_written=usage.is_written or is_reached
            )

    def _find_lifetimes(self) -> None:
        homes: dict[int, int] = {}
        kept: set[int] = set()  # the search looks at what a comparison compared
        leaving: set[int] = set()
        for block, statements in zip(self.program.blocks, self.statements, strict=True):
            uses = [value for statement in statements for value in statement.operands]
            uses += [value for edge in block.edges for value in edge.args]
            uses += [block.selector] if block.selector else []
            for statement in statements:
                homes |= {value.number: block.position for value in statement.results}
                if isinstance(statement, Compute) and statement.results[0].type is BOOL:
                    kept.update(value.number for value in statement.args)
            self.used.update(value.number for value in uses)
            leaving.update(x.number for x in uses if homes.get(x.number) != block.position)
        is_in_loop, end = [], 0
        for block in self.program.blocks:
            end = max(end, block.loop_end)
            is_in_loop.append(block.position < end)
        for number, position in homes.items():
            if number in leaving and is_in_loop[position]:
                self.horizons[number] = FOREVER
            elif number not in leaving and number not in kept:
                self.temporaries[position].append(number)


def _alignments(access: Access) -> list[int]:
    """The sizes of the scalars of an access, and the distances that their offsets are sums of.

    A stride of one byte is that of a pointer which is a number, and says nothing.
    """
    assert access.address
    _, start, indexes = access.address
    sizes = [value.type.size for value in access.results or access.args]
    strides = [index.stride for index in indexes if index.stride != 1]
    return [*sizes, *strides, *(start + offset for offset in access.offsets)]


def _grain(intrinsic: Intrinsic) -> int:
    """The bytes of the smallest scalar that an intrinsic accesses."""
    match intrinsic.name, intrinsic.details:
        case "atomic", _:
            return intrinsic.results[0].type.size
        case "matrix load" | "matrix store", (MatrixType(element), _):
            return element.size
    return 8


def _overlap(types: dict[int, Type]) -> bool:
    offsets = sorted(types)
    return any(a + types[a].size > b for a, b in pairwise(offsets))
