"""The tables of the features and limits that code needs, though no capability says so.

A rule is a function that finds what needs a feature, or counts against a limit. The first paragraph
of its docstring says what it finds, and `tools/make_device_page.py` puts that in `docs/device.md`.
`vuids` are the numbers of the Vulkan specification's `RuntimeSpirv` rules.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from typing import Generic, NamedTuple, TypeVar

from spvdiff.interface.code import states
from spvdiff.interface.device.vulkan import Need
from spvdiff.interface.model.module import ModuleInterface
from spvdiff.spirv.instruction import Instruction

DEVICE, WORKGROUP, SUBGROUP = 1, 2, 3  # scopes

Causes = Iterator[str]  # what needs a rule's feature
Features = Iterator[tuple[str, str]]  # a feature, and what needs it
# A limit, how much is taken of it, and by what. A dimension follows its name: `maxSize[0]`.
Demands = Iterator[tuple[str, float, str]]

_FindCauses = Callable[[ModuleInterface], Causes]
_FindFeatures = Callable[[ModuleInterface], Features]
_Subject = TypeVar("_Subject")


class FeatureRule(NamedTuple):
    find: Callable[[ModuleInterface], Iterator[tuple[Need, str]]]
    needs: str  # as the manual says it
    vuids: str


class FeatureRules:
    def __init__(self, title: str) -> None:
        self.title = title
        self.rules: list[FeatureRule] = []

    def needs(self, *ways: str, vuids: str = "") -> Callable[[_FindCauses], None]:
        """Add a rule for one feature. Of several ways to have it, any will do."""

        def add(find: _FindCauses) -> None:
            paired = wraps(find)(lambda side: ((ways, cause) for cause in find(side)))
            self.rules.append(FeatureRule(paired, " or ".join(f"`{way}`" for way in ways), vuids))

        return add

    def needs_one_of(self, family: str, *, vuids: str = "") -> Callable[[_FindFeatures], None]:
        """Add a rule that picks its feature from a family, such as one for each width."""

        def add(find: _FindFeatures) -> None:
            paired = wraps(find)(lambda side: (((name,), cause) for name, cause in find(side)))
            self.rules.append(FeatureRule(paired, family, vuids))

        return add


class LimitRule(NamedTuple, Generic[_Subject]):
    find: Callable[[_Subject], Demands]
    guaranteed: Mapping[str, float]  # what every device has of each of its limits
    vuids: str


class Excess(NamedTuple):
    """A demand beyond what every device has."""

    limit: str
    value: float
    guaranteed: float
    cause: str


class LimitRules(Generic[_Subject]):
    def __init__(self, title: str) -> None:
        self.title = title
        self.rules: list[LimitRule[_Subject]] = []

    def limits(
        self, guaranteed: Mapping[str, float], *, vuids: str = ""
    ) -> Callable[[Callable[[_Subject], Demands]], None]:
        """Add a rule for these limits, given what every device has of each."""
        return lambda find: self.rules.append(LimitRule(find, guaranteed, vuids))

    def exceeded_by(self, subject: _Subject) -> Iterator[Excess]:
        for rule in self.rules:
            for limit, value, cause in rule.find(subject):
                guaranteed = rule.guaranteed[limit.partition("[")[0]]
                if abs(value) > abs(guaranteed):
                    yield Excess(limit, value, guaranteed, cause)


def decorations_with(side: ModuleInterface, name: str) -> list[Instruction]:
    """The instructions that decorate an id or a member, and that state this enumerant."""
    return side.instructions_of("OpDecorate", "OpMemberDecorate", where=lambda f: states(f, name))
