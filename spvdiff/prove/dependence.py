"""What the statements of a program depend on: through values, through memory and by control.

Nothing is proved with it. It aims the search, names the cause of a difference, and finds the code
that feeds no result.
"""

from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, cast

from spvdiff.base.graphs import preorder
from spvdiff.prove.ir.code import (
    ANYWHERE,
    Access,
    BasicBlock,
    Intrinsic,
    IrStatement,
    Lifetime,
    Program,
    Region,
    Storage,
    Trait,
    Value,
)

_MOST_FOLLOWED = 200_000  # cells at the ends of blocks; after that, a load rests on every store


class Cell(NamedTuple):
    """What a place in memory holds before a statement. No offset stands for any."""

    region: Region
    offset: int | None
    block: BasicBlock
    number: int  # of the statement


class Reached(NamedTuple):
    """That a block is run."""

    block: BasicBlock


# A block stands for its choice of an edge.
Node = IrStatement | Value | BasicBlock | Cell | Reached


class Dependence:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.places: dict[IrStatement, tuple[BasicBlock, int]] = {}
        self._definitions: dict[Value, IrStatement] = {}
        self._parameters: dict[Value, list[Node]] = {}
        self._stores: dict[Region, dict[BasicBlock, list[int]]] = {}
        self._predecessors: dict[BasicBlock, list[BasicBlock]] = {
            block: [] for block in program.blocks
        }
        self._followed = 0
        for block in program.blocks:
            for index, statement in enumerate(block.statements):
                self.places[statement] = block, index
                self._definitions.update(dict.fromkeys(statement.results, statement))
                if statement.address and _writes(statement):
                    region = statement.address.variable.region
                    self._stores.setdefault(region, {}).setdefault(block, []).append(index)
            for target, args in block.edges:
                self._predecessors[target].append(block)
                for parameter, arg in zip(target.parameters, args, strict=True):
                    sources = self._parameters.setdefault(parameter, [])
                    sources += arg, block if block.selector else Reached(block)

    @property
    def written(self) -> list[Region]:
        return list(self._stores)

    def at_the_end(self, region: Region, offset: int | None = None) -> list[Node]:
        """What a place holds wherever the program ends."""
        ends = (block for block in self._program.blocks if not block.edges)
        return [Cell(region, offset, block, len(block.statements)) for block in ends]

    def slice(
        self, roots: Iterable[Node], *, by_control: bool = True, stops: Container[object] = ()
    ) -> list[Node]:
        """These nodes and all that they depend on, but not through the instructions in `stops`."""

        def sources(node: Node) -> list[Node]:
            if isinstance(node, Reached):
                return self._controls(node.block) if by_control else []
            origin = self._definitions.get(node) if isinstance(node, Value) else node
            if stops and isinstance(origin, IrStatement | BasicBlock) and origin.origin in stops:
                return []
            return [*self._sources(node)]

        self._followed = 0
        return preorder([*roots], sources)

    def guards(self, blocks: Iterable[BasicBlock]) -> list[BasicBlock]:
        """The blocks whose branches decide whether these are run."""

        def controls(node: Node) -> list[Node]:
            if isinstance(node, Reached):
                return self._controls(node.block)
            return [Reached(cast(BasicBlock, node))]

        roots: list[Node] = [*map(Reached, blocks)]
        nodes = preorder(roots, controls)
        return [node for node in nodes if isinstance(node, BasicBlock)]

    def _sources(self, node: IrStatement | Value | BasicBlock | Cell) -> Iterator[Node]:
        if isinstance(node, Value):
            statement = self._definitions.get(node)
            if isinstance(statement, Access):  # only this one of its scalars counts
                offset = statement.offsets[statement.results.index(node)]
                yield from self._loaded(statement, offset)
            yield from [statement] if statement else self._parameters.get(node, ())
        elif isinstance(node, BasicBlock):
            if node.selector:
                yield node.selector
            yield Reached(node)
        elif isinstance(node, Cell):
            yield from self._stored(node)
        else:
            yield Reached(self.places[node][0])
            if isinstance(node, Access):
                yield from node.operands[len(node.args) :]
                return
            yield from node.operands
            if isinstance(node, Intrinsic) and node.address:
                yield Cell(node.address.variable.region, None, *self.places[node])
            if isinstance(node, Intrinsic) and node.traits & (Trait.ORDERED | Trait.READS_ANYTHING):
                yield from (Cell(region, None, *self.places[node]) for region in self._shared)

    def _loaded(self, load: Access, offset: int) -> Iterator[Node]:
        assert load.address
        variable, start, indexes = load.address
        regions = self._stores if variable.region == ANYWHERE else (variable.region, ANYWHERE)
        for region in regions:
            is_exact = not indexes and region == variable.region
            if region in self._stores:
                yield Cell(region, start + offset if is_exact else None, *self.places[load])

    def _stored(self, cell: Cell) -> Iterator[Node]:
        """The stores that a cell may hold the value of."""
        region, offset, block, index = cell
        stores = self._stores.get(region, {})
        self._followed += 1
        if self._followed > _MOST_FOLLOWED:
            every = [b.statements[n] for b, indexes in stores.items() for n in indexes]
            yield from (node for store in every for node in with_arguments(store))
            return
        if offset is None:
            yield from self._everywhere(cell)
            return
        indexes = stores.get(block, [])
        for earlier in reversed(range(bisect_left(indexes, index))):
            store = block.statements[indexes[earlier]]
            assert store.address
            if isinstance(store, Lifetime):
                return
            if not isinstance(store, Access) or store.address.indexes:
                yield from with_arguments(store)
            elif offset - store.address.offset in store.offsets:
                yield from (store, store.args[store.offsets.index(offset - store.address.offset)])
                return
        yield from (Cell(region, offset, b, len(b.statements)) for b in self._predecessors[block])

    def _everywhere(self, cell: Cell) -> Iterator[Node]:
        """Each place of a region that is stored to, and the stores whose places are computed."""
        for block, indexes in self._stores.get(cell.region, {}).items():
            for store in (block.statements[index] for index in indexes):
                assert store.address
                if isinstance(store, Access) and not store.address.indexes:
                    start = store.address.offset
                    yield from (Cell(cell.region, start + at, *cell[2:]) for at in store.offsets)
                elif not isinstance(store, Lifetime):
                    yield from with_arguments(store)

    @cached_property
    def _shared(self) -> list[Region]:
        """The regions that the program writes, and that other invocations see."""
        stores = (next(iter(blocks.items())) for blocks in self._stores.values())
        addresses = (block.statements[indexes[0]].address for block, indexes in stores)
        own = (Storage.LOCAL, Storage.OUTPUT)
        return [a.variable.region for a in addresses if a and a.variable.storage not in own]

    def _controls(self, block: BasicBlock) -> list[Node]:
        return self._controllers[block.position]

    @cached_property
    def _controllers(self) -> list[list[Node]]:
        """For each block, the latest branch that may pass it by, and the exits of its loop."""
        blocks, end = self._program.blocks, len(self._program.blocks)
        joins = [end] * (end + 1)  # where all paths from each block meet
        for block in reversed(blocks):
            targets = (edge.target for edge in block.edges)
            ahead = [t.position if t.position > block.position else t.loop_end for t in targets]
            join = ahead[0] if ahead else end
            for other in ahead[1:]:
                while join != other:
                    join, other = (joins[join], other) if join < other else (join, joins[other])
            joins[block.position] = join
        controllers: list[list[Node]] = []
        branches, loops = list[BasicBlock](), list[BasicBlock]()
        for block in blocks:
            while branches and joins[branches[-1].position] <= block.position:
                branches.pop()
            while loops and loops[-1].loop_end <= block.position:
                loops.pop()
            controllers.append([*branches[-1:], *map(Reached, loops[-1:])])
            if block.loop_end:
                loops.append(block)
            for loop in loops:
                if not all(loop.position <= t.position < loop.loop_end for t, _ in block.edges):
                    controllers[loop.position].append(block)
            if block.selector:
                branches.append(block)
        return controllers


def with_arguments(statement: IrStatement) -> list[Node]:
    return [statement, *statement.args]


def _writes(statement: IrStatement) -> bool:
    if isinstance(statement, Intrinsic):
        return bool(statement.traits & (Trait.WRITES | Trait.ORDERED))
    if isinstance(statement, Access):
        return bool(statement.args)
    return isinstance(statement, Lifetime)
