"""Which code of two modules is sure to mean the same, so that no proof has to look at it.

The two share one id space. Whatever paired their ids, the same id is taken for the same thing only
where all that defines it is written alike.
"""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from spvdiff.analysis.calls import code_of
from spvdiff.base.graphs import preorder
from spvdiff.prove.ir.types import Obstacle
from spvdiff.prove.lower.functions import is_reference
from spvdiff.prove.lower.source import Source
from spvdiff.prove.lower.structure import labels_of
from spvdiff.spirv.annotations import AnnotationTarget
from spvdiff.spirv.grammar import Signature
from spvdiff.spirv.instruction import Form, Instruction, operand_ids
from spvdiff.spirv.module import Block, Function, Module
from spvdiff.spirv.opcodes import MERGES, RETURNS, TYPED_ACCESS_CHAINS, VARIABLES

OPENING = ("OpLabel", "OpPhi")
_RETURN = Instruction(Form(Signature(-1, "OpReturn", "Control-Flow", [], []), []), 0, ())

Cut = tuple[range, range]  # of OLD's `body_of` a function, and of NEW's


class Window(NamedTuple):
    """Two stretches, each as a function, and the ids in them that other code uses."""

    stretches: tuple[Function, Function]
    live: list[int]


def are_alike(old: Sequence[Instruction], new: Sequence[Instruction]) -> bool:
    if len(old) != len(new):
        return False
    for a, b in zip(old, new, strict=True):
        if a.ids != b.ids or a.result != b.result:
            return False
        if a.form is not b.form and _spelling(a.form) != _spelling(b.form):
            return False
    return True


def _spelling(form: Form) -> object:
    return form.key, form.parts, form.extended


def _id_of(target: AnnotationTarget) -> int:
    return target if isinstance(target, int) else target[0]


def _body_of(function: Function) -> list[Instruction]:
    """A function's blocks, without debug information and variables."""
    code = chain.from_iterable(block.instructions for block in function.blocks)
    return [i for i in code if not i.form.is_debug and i.form.name not in VARIABLES]


class Sameness:
    def __init__(self, old: Module, new: Module) -> None:
        self._old, self._new = old, new
        self.body_of = cache(_body_of)
        self._variables_of = cache(_variables_of)
        before, after = old.annotations.decorations, new.annotations.decorations
        self.redecorated: set[int] = set()
        for target in before.keys() | after.keys():
            if before.get(target) != after.get(target):
                was, now = ({(n, *o) for n, o in each.get(target, ())} for each in (before, after))
                if was != now:
                    self.redecorated.add(_id_of(target))
        self.altered = self._altered()

    def _altered(self) -> set[int]:
        """The declarations of NEW that are not those of OLD, or that rest on such a one."""
        old, new = self._old, self._new
        continued = (
            [i for i in m.globals if "Continued" in i.form.name and not i.form.is_debug]
            for m in (old, new)
        )
        if not are_alike(*continued):
            raise Obstacle("a changed declaration that takes several instructions")
        altered = self.redecorated & new.declarations.keys()
        for id_, declaration in new.declarations.items():
            if id_ not in old.declarations or not are_alike([old.declarations[id_]], [declaration]):
                altered.add(id_)
        if not altered:
            return altered
        users: dict[int, list[int]] = {}
        for id_, declaration in new.declarations.items():
            for used in declaration.ids:
                users.setdefault(used, []).append(id_)
        for target, decorations in new.annotations.decorations.items():
            for used in (o for _, operands in decorations for o in operands if isinstance(o, int)):
                users.setdefault(used, []).append(_id_of(target))
        return set(preorder(sorted(altered), lambda id_: users.get(id_, ())))

    def is_unchanged(self, old: Function, new: Function) -> bool:
        """Whether two functions do the same, provided that the functions which they call do."""
        return self._mean_the_same(code_of(old), code_of(new))

    def _mean_the_same(self, old: Sequence[Instruction], new: Sequence[Instruction]) -> bool:
        if not are_alike(old, new):
            return False
        if not self.altered and not self.redecorated:
            return True
        results = {i.result for i in new}
        is_altered = not self.altered.isdisjoint(chain(results, operand_ids(new)))
        return not is_altered and self.redecorated.isdisjoint(results)

    def start_alike(self, sources: Sequence[Source]) -> bool:
        """Whether the global variables of two entry points start with the same values."""
        outputs = [
            {i.result for i in s.interface if i.literals[0] == "Output" and i.ids[1:]}
            for s in sources
        ]
        both = sources[0].globals.keys() & sources[1].globals.keys() & self.altered
        is_initialized = any(source.globals[id_].ids[1:] for id_ in both for source in sources)
        return outputs[0] == outputs[1] and not is_initialized

    def windows(
        self, sources: Sequence[Source], old: Function, new: Function, cuts: Sequence[Cut]
    ) -> list[Window]:
        """The windows at some cuts. Raises `Obstacle` unless all other code means the same."""
        bodies = self.body_of(old), self.body_of(new)
        outside: tuple[list[Instruction], ...] = [], []
        starts = [0, 0]
        for cut in (*cuts, tuple(range(len(body), len(body)) for body in bodies)):
            gaps = [span.start - start for span, start in zip(cut, starts, strict=True)]
            if not 0 <= gaps[0] == gaps[1] or any(span.stop < span.start for span in cut):
                raise Obstacle("windows that do not line up")
            for side in (0, 1):
                outside[side].extend(bodies[side][starts[side] : cut[side].start])
                starts[side] = cut[side].stop
        variables = self._variables_of(old), self._variables_of(new)
        kept = {i.result for i in variables[0]} & {i.result for i in variables[1]}
        kept.update(operand_ids(outside[1]))
        heads = _head(old, variables[0], kept), _head(new, variables[1], kept)
        if not self._mean_the_same(*outside) or not self._mean_the_same(*heads):
            raise Obstacle("a change outside the windows")
        return [self._window(sources, (old, new), bodies, cut) for cut in cuts]

    def _window(
        self,
        sources: Sequence[Source],
        functions: Sequence[Function],
        bodies: Sequence[list[Instruction]],
        cut: Cut,
    ) -> Window:
        codes = [body[span.start : span.stop] for body, span in zip(bodies, cut, strict=True)]
        stretches = [*map(_stretch, functions, bodies, cut)]
        live: dict[int, None] = {}
        for source, code in zip(sources, codes, strict=True):
            inside, results = Counter(operand_ids(code)), (i.result for i in code if i.result)
            live |= {id_: None for id_ in results if source.use_counts[id_] > inside[id_]}
        defined = [{i.result: i for i in code} for code in codes]
        waiting, values = [*live], []
        for id_ in waiting:
            pair = [each[id_] for each in defined if id_ in each]
            if not pair:  # an operand of an access chain, from outside
                continue
            if len(pair) < 2 or pair[0].ids[:1] != pair[1].ids[:1]:
                raise Obstacle("a value that a window shares with other code")
            old, new = pair
            if new.form.name == "OpLabel":
                is_last = all(stretch.blocks[-1].label == id_ for stretch in stretches)
                if not is_last or not self._only_phis_use(id_, codes[1]):
                    raise Obstacle("a block that a window shares with other code")
            elif not is_reference(sources[1], new.ids[0]):
                values.append(id_)
            elif new.form.name in TYPED_ACCESS_CHAINS and self._mean_the_same([old], [new]):
                waiting += new.ids[1:]
            else:
                raise Obstacle("a pointer or an image that leaves a window")
        self._check_available(functions[1], bodies[1], cut[1], codes, defined[1])
        return Window((stretches[0], stretches[1]), values)

    def _only_phis_use(self, label: int, code: Iterable[Instruction]) -> bool:
        users = set(self._new.uses.in_code[label]).difference(code)
        return all(user.form.name == "OpPhi" for user in users)

    def _check_available(
        self,
        function: Function,
        body: list[Instruction],
        span: range,
        codes: Sequence[list[Instruction]],
        defined: Iterable[int],
    ) -> None:
        """Check that NEW's window uses only ids that are sure to be defined before it."""
        unsure = set(operand_ids(codes[1])).difference(operand_ids(codes[0]))
        unsure = unsure.difference(defined, self._new.declarations)
        unsure -= {i.result for i in (*function.head, *self._variables_of(function))}
        unsure -= {other.id for other in self._new.functions}
        for position in range(span.start - 1, -1, -1):
            unsure.discard(body[position].result)
            if not unsure or body[position].form.name == "OpLabel":
                break
        if unsure:
            raise Obstacle("a value from outside a window")


def _variables_of(function: Function) -> list[Instruction]:
    return [i for i in function.blocks[0].instructions if i.form.name in VARIABLES]


def _head(
    function: Function, variables: Iterable[Instruction], kept: Container[int]
) -> list[Instruction]:
    """A function's definition and parameters, and those of its variables that are `kept`."""
    variables = sorted(variables, key=lambda i: i.result)
    head = [i for i in function.head if not i.form.is_debug]
    return head + [variable for variable in variables if variable.result in kept]


def _stretch(whole: Function, body: list[Instruction], span: range) -> Function:
    """A part of a function's body that no jump enters or leaves, as a function of its own.

    It starts with the label of the block that it starts in, and ends with a return.
    """
    inside = body[span.start : span.stop]
    defined = {i.result for i in inside if i.form.name == "OpLabel"}
    is_cut_cleanly = all(
        0 < at < len(body)
        and body[at].form.name not in OPENING
        and body[at - 1].form.name not in MERGES
        for at in (span.start, span.stop)
    )
    returns = any(i.form.name in RETURNS for i in inside)
    jumps_out = not all(defined.issuperset(labels_of(i)) for i in inside)
    if not is_cut_cleanly or returns or jumps_out:
        raise Obstacle("a window that has more than one way in or out")
    label = next(body[n] for n in range(span.start - 1, -1, -1) if body[n].form.name == "OpLabel")
    stretch = Function([whole.definition])
    for instruction in (label, *inside, _RETURN):
        if instruction.form.name == "OpLabel":
            stretch.blocks.append(Block(instruction.result, []))
        stretch.blocks[-1].instructions.append(instruction)
    return stretch
