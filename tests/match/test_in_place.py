"""The short cut for modules whose ids stand where they stood."""

import pytest

from spvdiff.match.unmoved import ids_in_place
from tests.interface.building import parse
from tests.support import changes, diff_text
from tests.triage.support import AFTER, BEFORE, renumbered

WIDER = BEFORE.replace("OpCapability Shader", "OpCapability Shader\nOpCapability Int64")


@pytest.mark.parametrize(("new", "lines"), [(AFTER, 2), (WIDER, 1)])
@pytest.mark.parametrize("spelled", [str, renumbered])
def test_operators_and_declarations_without_ids_leave_the_ids_in_place(new, lines, spelled):
    old_module, new_module = parse(BEFORE), parse(spelled(new))
    results = ([i.result for i in m.instructions if i.result] for m in (new_module, old_module))
    assert ids_in_place(old_module, new_module) == dict(zip(*results, strict=True))
    assert len(changes(diff_text(BEFORE, spelled(new)))) == lines


@pytest.mark.parametrize(
    ("was", "now"),
    [("%x %u1", "%u1 %x"), ("OpStore %b %x", "OpStore %a %x"), ("OpTypeInt 32", "OpTypeInt 64")],
)
def test_another_operand_or_declaration_needs_the_matcher(was, now):
    assert was in BEFORE
    assert ids_in_place(parse(BEFORE), parse(renumbered(BEFORE.replace(was, now)))) is None
