"""A move is folded only where the effects allow it, whatever else was edited."""

import random

import pytest

from tests.effects import OBSTACLES, PURE, VALUES, shader
from tests.lift.support import edits
from tests.support import as_binary, module
from tests.triage.support import triage

BRANCH = """OpSelectionMerge %end None
OpBranchConditional %true %arm %end
%arm = OpLabel"""


def pair(name, obstacle, rng):
    """The value is computed before the obstacle, and then after it. A constant changes too."""
    value = f"%x = {VALUES[name]}"
    use = f"%use = OpCopyObject {VALUES[name].split()[1]} %x"
    end = "OpBranch %end\n%end = OpLabel" * (obstacle == BRANCH)
    place = rng.choice((0, 4))
    for order, constant in (((value, obstacle), "%u1"), ((obstacle, value), "%u3")):
        lines = [*order, use, end]
        lines.insert(place, f"OpStore %edited {constant}")
        yield as_binary(shader("\n".join(lines)))


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_a_move_shows_exactly_where_the_effects_forbid_it(obstacle):
    rng = random.Random(obstacle)
    shown = set()
    for name in VALUES:
        sides = list(pair(name, obstacle, rng))
        found = edits(*rng.sample(sides, 2))
        assert len([line for line in found if line.endswith((" = 1u;", " = 3u;"))]) >= 2
        shown |= {name} if len(found) > 2 else set()
    assert shown == OBSTACLES[obstacle]


@pytest.mark.parametrize("name", sorted(VALUES.keys() - PURE))
def test_a_move_out_of_a_branch_shows(name):
    assert len(edits(*pair(name, BRANCH, random.Random(name)))) > 2


def test_triage_sets_a_file_with_a_forbidden_move_apart(tmp_path):
    rng, discard = random.Random(0), "%o = OpFunctionCall %void %clip"
    names = "sum", "explicit lod", "private", "implicit lod"
    files = {f"{n}.spvasm": [side.encode() for side in pair(n, discard, rng)] for n in names}
    groups = [[file.path for file in group.files] for group in triage(tmp_path, files).groups]
    assert sorted(map(len, groups)) == [1, 3] and ["implicit lod.spvasm"] in groups


@pytest.mark.parametrize(("storage", "is_shown"), [("Workgroup", True), ("Private", False)])
def test_a_second_read_is_a_change_where_another_invocation_may_write(storage, is_shown):
    declarations = f"%p = OpTypePointer {storage} %uint\n%n = OpVariable %p {storage}"

    def side(code, constant):
        body = f"%a = OpLoad %uint %n\n{code}\n%unused = OpNot %uint {constant}"
        return as_binary(module(body, declarations=declarations))

    once = side("%r = OpISub %uint %a %a", "%u1")
    twice = side("%b = OpLoad %uint %n\n%r = OpISub %uint %a %b", "%u2")
    assert (len(edits(once, twice)) > 2) == is_shown
