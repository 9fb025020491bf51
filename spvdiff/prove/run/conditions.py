"""What the conditions of `--given` mean for one pair of entry points."""

import math
from collections.abc import Sequence
from dataclasses import replace

from spvdiff.base.errors import InputError
from spvdiff.base.options import Given
from spvdiff.base.text import one_line
from spvdiff.prove.ir.code import (
    ANYWHERE,
    ARGUMENT,
    BINDING,
    INPUTS,
    Access,
    Intrinsic,
    IrStatement,
    Storage,
    Trait,
    Variable,
)
from spvdiff.prove.ir.layouts import DESCRIPTOR_STRIDE, ScalarLayout
from spvdiff.prove.ir.types import BOOL, I32, Float, Obstacle
from spvdiff.prove.lower.functions import source_for_runs
from spvdiff.prove.lower.source import Bound, Setting, Source
from spvdiff.prove.lower.specialization import SPECIALIZATION, specialization_constants
from spvdiff.prove.lower.variables import built_in_at, built_in_offset
from spvdiff.prove.run.evaluator.lanes import FREE_BUILT_INS, StageShape
from spvdiff.prove.run.evaluator.plan import RunPlan
from spvdiff.prove.run.inputs.batch import Case, value_rows
from spvdiff.prove.run.inputs.catalogue import Catalogue, OneOf
from spvdiff.prove.run.inputs.naming import IN_NEW, NamedScalar, ScalarNames, safe
from spvdiff.prove.run.inputs.regions import (
    DEPTH,
    DISPATCH,
    EXTENT,
    GRADIENT,
    IS_SPECIALIZED,
    NAMED_BY_OFFSET,
    SUBGROUP_SIZE,
    VALUE,
)
from spvdiff.prove.run.search.bench import MOST_VALUES
from spvdiff.prove.run.search.cataloguing import catalogue_of

_LARGEST_IMAGE, _MOST_LAYERS = 4096, 32
_MOST_LANDMARKS = 16


class GivenConditions:
    """The proof and the search take `setting`, and the search also keeps to `bounds`.

    `met` spells the conditions whose names the entry points have, and `names` suggests others. A
    witness that `is_whole` is one input, so the proof takes only its specialization.
    """

    def __init__(
        self, sources: Sequence[Source], given: Sequence[Given], *, is_whole: bool
    ) -> None:
        self.is_whole = is_whole
        self.bounds: list[Bound] = []
        self.met: dict[Given, str] = {}
        self._stage = StageShape(sources[0].entry.model, (1, 1, 1))
        self._constants = [c for source in sources for c in specialization_constants(source)]
        self._fixed: dict[int, int | None] = {}
        self._assumed: list[Bound] = []
        for condition in given:
            self._specialize(condition)
        self._plans = self._plans_of(sources)
        lowered = [plan.source for plan in self._plans] or sources
        self._names = ScalarNames(lowered, catalogue_of(lowered, self._plans, self._stage))
        for condition in given:
            self._bind(condition)
        self.names = {
            *(c.title for c in self._constants),
            *filter(self._meant, self._names.listed()),
        }
        if is_whole:  # a fix may do without a texture, or move a buffer back
            self.names.update(name for name, _, _ in given if " " in name or "(" in name)
        self.setting = self._setting(sources[0].setting)

    def witness(self, catalogue: Catalogue) -> Case:
        """The one input that a whole witness stands for."""
        rows = [
            (catalogue.numbers[b.variable.region], b.variable.offset, b.scalar.extent, b.bits)
            for b in self.bounds
            if b.variable.region in catalogue.numbers
        ]
        return Case(0, value_rows(rows))

    def _specialize(self, condition: Given) -> None:
        """Apply a condition if it is about a specialization constant."""
        for constant in self._constants:
            region = SPECIALIZATION, constant.number
            if condition.name not in (safe(constant.title), f"{SPECIALIZATION} {constant.number}"):
                continue
            self.met[condition] = _spelled(condition)
            variable = Variable(region, Storage.CONSTANT, constant.scalar, constant.name, VALUE)
            bound = _bound(condition, variable, allows_nan=self.is_whole)
            if bound.is_fixed:
                # A witness cannot specialize it to a default, where the modules' defaults differ.
                is_default = self.is_whole and bound.bits == constant.default
                self._fixed[constant.number] = None if is_default else bound.bits
                return
            self._assumed.append(bound)
            self.bounds.append(bound)
            if not bound.holds(constant.default):
                flag = replace(variable, layout=ScalarLayout(I32), offset=IS_SPECIALIZED)
                self.bounds.append(Bound(flag, 1, 1))

    def _plans_of(self, sources: Sequence[Source]) -> list[RunPlan]:
        """The plans with sizes at their defaults, unless the entry points cannot be lowered."""
        sizes = dict.fromkeys(c.number for c in self._constants if c.is_size)
        try:
            return [RunPlan(source_for_runs(s, sizes | self._fixed), MOST_VALUES) for s in sources]
        except Obstacle:
            return []

    def _bind(self, condition: Given) -> None:
        """Apply a condition to the scalars that have its name."""
        meant = self._meant(condition.name)
        if self.is_whole:
            meant = [named for named in meant if self._is_printed(named, condition.name)] or meant
        for named in {named.place: named for named in reversed(meant)}.values():
            self.met[condition] = _spelled(condition)
            variable = replace(named.view, layout=named.scalar, offset=named.place[1])
            bound = _bound(condition, variable, allows_nan=self.is_whole)
            self.bounds.append(bound)
            if variable.region == DISPATCH:
                axis = variable.offset
                name = "SubgroupSize" if axis == SUBGROUP_SIZE else "NumWorkgroups"
                offset = built_in_offset(name) + axis % SUBGROUP_SIZE
                built_in = Variable(
                    INPUTS, Storage.CONSTANT, ScalarLayout(I32), condition.name, offset
                )
                if not any(plan.source.is_kernel for plan in self._plans):  # which has wider ones
                    self._assumed.append(bound._replace(variable=built_in))
            elif not self.is_whole and self._never_changes(variable):
                self._assumed.append(bound._replace(landmarks=self._landmarks(bound)))

    def _landmarks(self, bound: Bound) -> list[float]:
        """The programs' constants that lie around a range of floats, the nearest first."""
        type_, low, high = bound.scalar.type, bound.low, bound.high
        if not isinstance(type_, Float) or bound.is_fixed:
            return []
        constants = (c for plan in self._plans for c in plan.program.constants if c.type is type_)
        numbers = {type_.number(constant.bits or 0) for constant in constants}
        around = sorted(x for x in numbers if x <= low or x >= high)
        return sorted(around, key=lambda x: max(low - x, x - high))[:_MOST_LANDMARKS]

    def _is_printed(self, named: NamedScalar, name: str) -> bool:
        """Whether a witness has this name for a scalar, and not for a namesake."""
        first = self._names.at(*named.place)
        return bool(first and first.name.endswith(IN_NEW) == name.endswith(IN_NEW))

    def _meant(self, name: str) -> list[NamedScalar]:
        return [named for named in self._names.meant_by(name) if self._can_be_chosen(named)]

    def _can_be_chosen(self, named: NamedScalar) -> bool:
        """Whether an application chooses a scalar. An invocation's id follows from the dispatch."""
        region, offset = named.place
        if region == DISPATCH:
            return offset == SUBGROUP_SIZE or self._stage.has_dispatch
        built_in = built_in_at(offset)[0] if region == INPUTS else None
        if not built_in or built_in in FREE_BUILT_INS:
            return True
        return bool(self._stage.choices_of(built_in, 0, named.scalar.type))

    def _never_changes(self, scalar: Variable) -> bool:
        """Whether an input keeps its value, so that a proof may rely on a bound on it."""
        if scalar.storage is Storage.CONSTANT:
            return scalar.region[0] not in (*NAMED_BY_OFFSET, GRADIENT)  # only runs have these
        if scalar.region[0] not in (BINDING, ARGUMENT) or not self._plans:
            return False
        statements = (s for plan in self._plans for s in plan.beyond_registers)
        return not any(_may_write(statement, scalar) for statement in statements)

    def _setting(self, setting: Setting) -> Setting:
        if self.is_whole:
            ranged = {bound.variable.region for bound in self._assumed}
            numbers = (
                c.number for c in self._constants if (SPECIALIZATION, c.number) not in ranged
            )
            return setting._replace(specialized=dict.fromkeys(numbers) | self._fixed)
        given = {b.place: (b.scalar.type, b.bits) for b in self._assumed if b.is_fixed}
        return setting._replace(specialized=self._fixed, given=given, bounds=self._assumed)


def _spelled(condition: Given) -> str:
    name, low, high = condition
    return one_line(f"{name}={low}" if low == high else f"{name}={low}..{high}")


def _may_write(statement: IrStatement, scalar: Variable) -> bool:
    """Whether a statement may change a scalar of a buffer."""
    if isinstance(statement, Intrinsic):
        has_effect = statement.traits & (Trait.WRITES | Trait.ORDERED)
        if not has_effect or statement.name.endswith("barrier"):
            return False
    elif not isinstance(statement, Access) or not statement.args:
        return False
    if not statement.address:
        return True
    variable, start, indexes = statement.address
    if variable.region != scalar.region:
        return variable.region == ANYWHERE or (variable.may_alias and scalar.may_alias)
    if variable.may_alias or not isinstance(statement, Access):
        return True
    first = start + min(statement.offsets)
    last = start + max(statement.offsets) + max(value.type.size for value in statement.args) - 1
    reach = sum((count - 1) * stride if count else math.inf for _, stride, count in indexes)
    return first < scalar.offset + scalar.layout.extent and scalar.offset <= last + reach


def _bound(condition: Given, variable: Variable, *, allows_nan: bool) -> Bound:
    """Read the ends of a condition. Raises `InputError` unless a scalar can have them."""
    scalar = variable.layout
    assert isinstance(scalar, ScalarLayout)
    ends = [_number(text, scalar) for text in (condition.low, condition.high)]
    numbers = [end for end in ends if end is not None and (allows_nan or not math.isnan(end))]
    if len(numbers) < 2 or numbers[0] > numbers[1]:
        raise InputError(f"--given {_spelled(condition)}", f"this input takes {_wanted(scalar)}")
    bound = Bound(variable, numbers[0], numbers[1])
    if isinstance(scalar, OneOf) and (cause := _why_impossible(bound, scalar)):
        raise InputError(f"--given {_spelled(condition)}", cause)
    return bound


def _number(text: str, scalar: ScalarLayout) -> float | None:
    """The value that some text stands for, if a scalar can have it."""
    type_ = scalar.type
    if (words := _words(scalar)) and text in words:
        return words.index(text)
    try:
        if isinstance(type_, Float):
            return type_.number(type_.bits(float(text)))
        digits = text.removesuffix(" bytes").removesuffix(" byte")
        number = int(digits, 16 if "x" in digits.lower() else 10)
    except ValueError:
        return None
    least, most = _limits(scalar)
    return number if least <= number <= most else None


def _words(scalar: ScalarLayout) -> Sequence[str]:
    if scalar.type is BOOL:
        return "false", "true"
    return scalar.words if isinstance(scalar, OneOf) else ()


def _limits(scalar: ScalarLayout) -> tuple[int, int]:
    if words := _words(scalar):
        return 0, len(words) - 1
    type_ = scalar.type
    return (-type_.sign, type_.sign - 1) if scalar.is_signed else (0, type_.mask)


def _wanted(scalar: ScalarLayout) -> str:
    if words := _words(scalar):
        return " or ".join(words)
    if isinstance(scalar.type, Float):
        return "a number"
    return "a whole number from {} to {}".format(*_limits(scalar))


def _why_impossible(bound: Bound, choice: OneOf) -> str | None:
    """Say why no run can have a size within a bound."""
    region, offset = bound.place
    if (region, offset) == (DISPATCH, SUBGROUP_SIZE):
        sizes = sorted(set(choice.choices))
        if not any(bound.low <= size <= bound.high for size in sizes):
            return f"runs have the sizes {', '.join(map(str, sizes))}"
    elif not choice.words and bound.low < 1:
        return "a size is at least 1"
    elif region[0] == EXTENT and not choice.words:
        most = _MOST_LAYERS if offset % DESCRIPTOR_STRIDE == DEPTH else _LARGEST_IMAGE
        if bound.high > most:
            return f"runs have sizes up to {most}"
    return None
