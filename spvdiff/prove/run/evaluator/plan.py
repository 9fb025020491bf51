"""What the evaluator works out about a program once, before any run."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from spvdiff.prove.dependence import Dependence
from spvdiff.prove.ir.code import (
    ANYWHERE,
    DEVICE,
    Access,
    Assumption,
    BasicBlock,
    Compute,
    Intrinsic,
    IrStatement,
    Lifetime,
    Region,
    Storage,
    Trait,
    Unused,
    Value,
    Variable,
)
from spvdiff.prove.ir.types import BOOL, Type
from spvdiff.prove.lower.functions import lower_entry_point
from spvdiff.prove.lower.instructions.matrices import MatrixType
from spvdiff.prove.lower.source import Source
from spvdiff.prove.run.evaluator.memory import UNSEEN, RegionUsage
from spvdiff.prove.run.inputs.pages import LARGEST_OFFSET

_ONLY_FOR_PROOFS = (Assumption, Unused)
FOREVER = 1 << 60  # as a position
# A shader that fills these for a later one finds nothing in them.
_WRITTEN_FOR_LATER = (("hit attributes", "IntersectionKHR"), ("task payload", "TaskEXT"))


class RunPlan:
    """A lowered entry point, with its registers and the memories that it uses.

    A register is a value's number, or a cell of a local variable that no index reaches.
    """

    def __init__(self, source: Source, most_values: int) -> None:
        self.source = source
        self.program = program = lower_entry_point(source, most_values)
        self.statements = [
            [s for s in block.statements if type(s) not in _ONLY_FOR_PROOFS]
            for block in program.blocks
        ]
        self._intrinsics: dict[str, list[Intrinsic]] = {}  # by name
        self.variables: dict[Variable, None] = {}
        self.usages: dict[Region, RegionUsage] = {}
        self.register_count = program.value_count
        self.cells: dict[IrStatement, Sequence[int]] = {}  # of the accesses that need no memory
        # For a register that lanes which wait may still read: the last position where they may.
        self.horizons: dict[int, int] = {}
        self.temporaries: list[list[int]] = [[] for _ in program.blocks]
        ends: dict[Region, int] = {}  # where each local variable's life last ends
        accesses: defaultdict[Region, list[IrStatement]] = defaultdict(list)
        for position, statements in enumerate(self.statements):
            for statement in statements:
                if isinstance(statement, Intrinsic):
                    self._intrinsics.setdefault(statement.name, []).append(statement)
                if statement.address:
                    variable = statement.address.variable
                    self.variables[variable] = None
                    accesses[variable.region].append(statement)
                    if isinstance(statement, Lifetime) and not statement.is_start:
                        ends[variable.region] = position
        self.intrinsics = self.named(*self._intrinsics)
        addresses = (statement.address for statement in self.named("address"))
        # The variables whose addresses are used as values.
        self.escaping = [*dict.fromkeys(address.variable for address in addresses if address)]
        for region, statements in accesses.items():
            if not self._keep_in_registers(statements, ends.get(region, FOREVER)):
                self.usages[region] = self._usage(statements)
        self._share_usage_of_addresses()
        self._find_lifetimes()

    def named(self, *names: str) -> list[Intrinsic]:
        """The intrinsics that have one of these names."""
        return [intrinsic for name in names for intrinsic in self._intrinsics.get(name, ())]

    @cached_property
    def beyond_registers(self) -> list[IrStatement]:
        """The statements that work on more than registers."""
        statements = (s for each in self.statements for s in each if type(s) is not Compute)
        return [statement for statement in statements if statement not in self.cells]

    @cached_property
    def used(self) -> set[Value]:
        """The values that anything reads."""
        used = {x for statements in self.statements for s in statements for x in s.operands}
        return used.union(*map(_read_by_edges, self.program.blocks))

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
        atomics = self.named("atomic")
        is_ordered = any(atomic.traits & Trait.ORDERED for atomic in atomics)
        is_read = any(s.results[0] in self.used for s in atomics)
        return is_ordered or (is_read and bool(self.named("memory barrier")))

    def is_result(self, region: Region) -> bool:
        """Whether the outside sees what is written to a region."""
        return region in self.usages and self.usages[region].storage not in UNSEEN

    def _keep_in_registers(self, statements: list[IrStatement], horizon: int) -> bool:
        """Give a region's scalars a register each, unless its accesses need a memory."""
        types: dict[int, Type] = {}  # by offset, as are the registers
        registers: dict[int, int] = {}
        cells: dict[IrStatement, Sequence[int]] = {}
        all_cells: list[int] = []
        for statement in statements:
            assert statement.address
            variable, start, indexes = statement.address
            if indexes or variable.storage is not Storage.LOCAL or isinstance(statement, Intrinsic):
                return False
            if not isinstance(statement, Access):
                cells[statement] = all_cells
                continue
            own = []
            for number, value in enumerate(statement.results or statement.args):
                offset = start + statement.offsets[number]
                if offset not in types:
                    types[offset], registers[offset] = value.type, self.register_count + len(types)
                elif types[offset] is not value.type:
                    return False
                own.append(registers[offset])
            cells[statement] = own
        if len({type_.size for type_ in types.values()}) > 1 and _overlap(types):
            return False
        all_cells += registers.values()
        self.cells |= cells
        self.horizons |= dict.fromkeys(all_cells, horizon)
        self.register_count += len(all_cells)
        return True

    def _usage(self, statements: list[IrStatement]) -> RegionUsage:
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
        """Find the values that only their block reads, and those that outlive a loop's round."""
        homes: dict[Value, int] = {}
        compared: set[Value] = set()  # the search looks at these after the run
        leaving: set[Value] = set()
        for block, statements in zip(self.program.blocks, self.statements, strict=True):
            read, defined = _read_by_edges(block), list[Value]()
            for statement in statements:
                read += statement.args
                defined += statement.results
                if statement.address:
                    for index in statement.address.indexes:
                        read.append(index.value)
                elif type(statement) is Compute and statement.results[0].type is BOOL:
                    compared.update(statement.args)
            leaving |= set(read).difference(defined)
            homes |= dict.fromkeys(defined, block.position)
        is_in_loop, end = [], 0
        for block in self.program.blocks:
            end = max(end, block.loop_end)
            is_in_loop.append(block.position < end)
        for value, position in homes.items():
            if value in leaving:
                if is_in_loop[position]:
                    self.horizons[value.number] = FOREVER
            elif value not in compared:
                self.temporaries[position].append(value.number)


def _read_by_edges(block: BasicBlock) -> list[Value]:
    read = [value for edge in block.edges for value in edge.args]
    if block.selector:
        read.append(block.selector)
    return read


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
