"""Two programs side by side, and running both on the same inputs."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from spvdiff.prove.ir.code import DEVICE, INPUTS, Access, Storage, Trait, Variable
from spvdiff.prove.ir.layouts import Layout, Scalar
from spvdiff.prove.ir.types import F16, F32, F64, I32, Float, OverBudget, Type
from spvdiff.prove.lower.functions import lower_entry_point
from spvdiff.prove.lower.source import Source
from spvdiff.prove.lower.specialization import specialization_constants
from spvdiff.prove.lower.variables import built_in_at, built_in_offset
from spvdiff.prove.run.accesses import buffer_sizes
from spvdiff.prove.run.draws import Draws
from spvdiff.prove.run.events import declare_specialization
from spvdiff.prove.run.faults import Cause
from spvdiff.prove.run.inputs import GRADIENT, Batch, Case, Catalogue
from spvdiff.prove.run.lanes import Lanes, Stage, declare_dispatch, workgroup_counts
from spvdiff.prove.run.machine import Observer, execute
from spvdiff.prove.run.numbers import COPIES, AsWritten, Drivers
from spvdiff.prove.run.pages import Meter
from spvdiff.prove.run.plan import Plan
from spvdiff.prove.run.state import Run
from spvdiff.prove.run.textures import declare_image, image_of
from spvdiff.spirv.types import Pointer

_LARGEST_WORKGROUP = 1024
_MOST_LANES = 8192  # in a batch
_MOST_IN_A_DISPATCH = 2048  # lanes
_MOST_BYTES = 300 << 20  # that a batch may hold in memories
_REGISTER_BYTES = 100 << 20
_DRIVERS_PATIENCE = 8  # times the usual allowance
_NEEDING_QUADS = ("derivative", "level of detail")
_FLOATS = {"16": F16, "32": F32, "64": F64}


class Trial(NamedTuple):
    """The runs of both programs on a batch that has so many copies of each input."""

    old: Run
    new: Run
    copies: int = 1

    @property
    def runs(self) -> tuple[Run, Run]:
        return self.old, self.new


class Bench:
    """`allowance` is about the most work that one run may take."""

    def __init__(self, sources: Sequence[Source], most_values: int, allowance: float) -> None:
        self.plans = [Plan(lower_entry_point(source, most_values), source) for source in sources]
        self.work = 12.0 * sum(plan.program.value_count for plan in self.plans)
        self.stages = [self._stage(plan) for plan in self.plans]
        self.kept = _kept_types(sources[0]) & _kept_types(sources[1])
        self.catalogue = self._catalogue()
        self._allowance = allowance
        self._as_written = AsWritten()
        self._latest: dict[bool, Trial] = {}

    @cached_property
    def group_lanes(self) -> int:
        return max(stage.group_lanes for stage in self.stages)

    @cached_property
    def most_lanes(self) -> int:
        """How many lanes a batch may have, for the memory that each takes."""
        most = _MOST_LANES
        for plan in self.plans:
            lasting = plan.register_count - sum(map(len, plan.temporaries))
            registers = lasting + max(map(len, plan.temporaries))
            private = (u.extent for u in plan.usages.values() if u.storage is Storage.LOCAL)
            widest = max(
                (len(s.offsets) for s in plan.program.statements() if isinstance(s, Access)),
                default=1,
            )
            each = (
                4 * registers + 3 * sum(min(extent, 1 << 16) for extent in private) + 200 * widest
            )
            most = min(most, _REGISTER_BYTES // each)
        return max(most, self.group_lanes)

    def run(
        self,
        cases: Sequence[Case],
        *,
        with_drivers: int = 0,
        records: bool = False,
        is_swapped: bool = False,
        observers: Sequence[Observer | None] = (None, None),
    ) -> Trial:
        """Run both programs. The memories of the previous such trial are given up.

        `with_drivers` is the seed of the drivers that run copies of each input. Without it, each
        is run once as written. If it `is_swapped`, NEW takes the place of OLD.
        """
        for run in self._latest.pop(bool(with_drivers), ())[:2]:
            run.release()
        copies, meter = COPIES if with_drivers else 1, Meter(_MOST_BYTES)
        batch = Batch(
            self.catalogue, [case for case in cases for _ in range(copies)], meter, records=records
        )
        allowance = self._allowance * (_DRIVERS_PATIENCE if with_drivers else 1)
        groups = workgroup_counts(batch, self.stages[0]).prod(axis=0)
        is_wanted = (groups == 1) | (
            (groups > 0) & (groups * self.group_lanes <= _MOST_IN_A_DISPATCH)
        )
        runs = list[Run]()
        try:
            sides = [*zip(self.plans, self.stages, observers, strict=True)]
            for plan, stage, observer in sides[::-1] if is_swapped else sides:
                lanes, numbers = Lanes(batch, stage, is_wanted), self._as_written
                if with_drivers:
                    numbers = Drivers(
                        lanes.case % copies, self.kept, plan.source.is_kernel, with_drivers
                    )
                run = Run(plan, lanes, numbers, runs[0] if runs else None)
                runs.append(run)
                run.skip(~is_wanted, Cause.IMPOSSIBLE)
                execute(run, allowance, observer)
                is_wanted = run.fault_numbers == 0
        except OverBudget:
            for run in runs:
                run.release()
            raise
        finally:
            self.work += meter.work
        trial = self._latest[bool(with_drivers)] = Trial(runs[0], runs[1], copies)
        return trial

    def _stage(self, plan: Plan) -> Stage:
        source, model = plan.source, plan.source.entry.model
        size = [source.size(operand) or 1 for operand in source.workgroup_size]
        if model == "TessellationControl":
            size = [
                *(source.size(x) or 1 for x in source.modes.get("OutputVertices", ())),
                1,
                1,
                1,
            ][:3]
        size = size or [4 if source.is_kernel and _is_parallel(plan) else 1, 1, 1]
        if math.prod(size) > _LARGEST_WORKGROUP:
            raise OverBudget(f"a workgroup of {math.prod(size):,} invocations")
        intrinsics = [s for each in self.plans for group in each.intrinsics.values() for s in group]
        needs_quads = any(
            s.name in _NEEDING_QUADS
            or (s.name == "shuffle" and s.details)
            or (s.name in ("sample", "gather") and s.traits & Trait.CONVERGENT)
            for s in intrinsics
        )
        subgroup = [source.size(x) or 0 for x in source.modes.get("SubgroupSize", ())]
        if any(s.name.startswith("matrix") for s in intrinsics):
            subgroup.append(math.gcd(math.prod(size), 32))
        is_triangle = "Triangles" in source.modes
        return Stage(
            model,
            size,
            model == "Fragment" and needs_quads,
            next(iter(subgroup), 0),
            max((source.size(x) or 1 for x in source.modes.get("Invocations", ())), default=1),
            is_triangle if is_triangle or source.modes.keys() & {"Quads", "Isolines"} else None,
        )

    def _catalogue(self) -> Catalogue:
        plans, (old, new) = self.plans, (plan.source for plan in self.plans)
        makes_addresses = any(
            f.name == "OpConvertUToPtr" for s in (old, new) for f in s.module.forms
        )
        catalogue = Catalogue(
            Draws(*self._mentioned(), self.kept),
            self.stages[0].choices_of,
            _pointees(old) or _pointees(new),
            makes_addresses and not old.is_kernel,
        )
        declare_dispatch(catalogue, {axis for plan in plans for axis in _dispatch_axes(plan)})
        asks_lengths = any(f.name == "OpArrayLength" for s in (old, new) for f in s.module.forms)
        for plan in plans:
            declared = [plan.source.variables[i] for i in plan.source.interface]
            for variable in dict.fromkeys((*declared, *plan.variables)):
                if variable.storage in (Storage.CONSTANT, Storage.BUFFER):
                    catalogue.add(variable)
                if variable.region == INPUTS and not built_in_at(variable.offset)[0]:
                    for axis in (0, 1):
                        catalogue.add(
                            Variable(
                                (GRADIENT, axis),
                                Storage.CONSTANT,
                                variable.layout,
                                variable.name,
                                variable.offset,
                            )
                        )
                is_buffer = variable.storage is Storage.BUFFER and variable.region != DEVICE
                if is_buffer and asks_lengths and (sizes := buffer_sizes(variable)):
                    catalogue.declare(*sizes, variable.name)
            for constant in specialization_constants(plan.source):
                declare_specialization(catalogue, constant.number, constant.scalar, constant.name)
        for name in ("VertexIndex", "InstanceIndex") if old.entry.model == "Vertex" else ():
            catalogue.add(
                Variable(INPUTS, Storage.CONSTANT, Scalar(I32), f"gl_{name}", built_in_offset(name))
            )
        self._declare_images(catalogue)
        return catalogue

    def _declare_images(self, catalogue: Catalogue) -> None:
        uses = [
            [
                (s.name, image)
                for group in plan.intrinsics.values()
                for s in group
                if (image := image_of(s))
            ]
            for plan in self.plans
        ]
        names = {
            variable.region: variable.name
            for plan in reversed(self.plans)
            for variable in (
                *plan.variables,
                *map(plan.source.variables.__getitem__, plan.source.interface),
            )
        }
        declared = [
            {
                plan.source.variables[i].region
                for i in plan.source.interface
                if i.literals[0] == "UniformConstant"
            }
            for plan in self.plans
        ]
        catalogue.has_same_samplers = declared[0] == declared[1]
        addressed = {
            image.image
            for name, image in uses[0] + uses[1]
            if name in ("fetch", "atomic") or image.is_storage
        }
        for _, image in uses[0] + uses[1]:
            sampler = (
                names.get(image.sampler or (), "")
                if catalogue.has_same_samplers
                else "every sampler"
            )
            declare_image(
                catalogue,
                image,
                names.get(image.image, ""),
                sampler,
                is_addressed=image.image in addressed,
            )

    def _mentioned(self) -> tuple[list[int], list[float]]:
        """The integers and floats that the programs mention. Inputs near them reach branches."""
        integers, floats = list[int](), list[float]()
        for plan in self.plans:
            for constant in plan.program.constants:
                type_, bits = constant.type, constant.bits or 0
                if isinstance(type_, Float):
                    floats += filter(math.isfinite, [type_.number(bits)])
                elif type_.kind == "int":
                    integers.append(type_.signed(bits))
            integers += (case for block in plan.program.blocks for case in block.cases)
        return sorted(set(integers)), sorted(set(floats))


def _kept_types(source: Source) -> set[Type]:
    """The float types whose infinities and NaNs a module says must be preserved."""
    if source.is_kernel:
        is_fast = any("FPFastMath" in instruction.form.key for instruction in source.module.globals)
        return set() if is_fast else set(_FLOATS.values())
    widths = map(source.declarations.operand_key, source.modes.get("SignedZeroInfNanPreserve", ()))
    return {_FLOATS[str(width)] for width in widths if width in _FLOATS}


def _pointees(source: Source) -> dict[int, Layout]:
    """The layouts that buffer references point to. Blocks come first."""
    types, layouts = source.module.types, dict[int, Layout]()
    pointers = (types[id_] for id_ in source.module.declarations)
    pointees = [
        p.pointee
        for p in pointers
        if isinstance(p, Pointer) and p.storage == "PhysicalStorageBuffer"
    ]
    for pointee in sorted(pointees, key=lambda type_: not types.members(type_)):
        layouts[pointee] = source.declarations.layout(pointee)
    return layouts


def _built_ins_read(plan: Plan) -> dict[object, tuple[str, int]]:
    """For each value that is a built-in: its name and its component."""
    read: dict[object, tuple[str, int]] = {}
    for statement in plan.program.statements():
        if (
            isinstance(statement, Access)
            and statement.address
            and statement.address.variable.region == INPUTS
        ):
            for result, offset in zip(statement.results, statement.offsets, strict=True):
                name, within = built_in_at(statement.address.offset + offset)
                read |= {result: (name, within // result.type.size)} if name else {}
    return read


def _is_parallel(plan: Plan) -> bool:
    return any("Invocation" in name for name, _ in _built_ins_read(plan).values())


def _dispatch_axes(plan: Plan) -> set[int]:
    """The axes along which the results depend on the workgroup. Along others, all do the same."""
    ids = {
        value: axis
        for value, (name, axis) in _built_ins_read(plan).items()
        if name in ("WorkgroupId", "GlobalInvocationId")
    }
    if not ids:
        return set()
    dependence = plan.dependence
    results = [region for region in dependence.written if plan.is_result(region)]
    roots = [node for region in results for node in dependence.at_the_end(region)]
    return {ids[node] for node in dependence.slice(roots) if node in ids}
