"""Assembly that newly uses ids which it does not define."""

import pytest

from tests.interface.building import gate
from tests.support import module

HELPER = "%helper = OpFunction %void None %fn\n%start = OpLabel\nOpReturn\nOpFunctionEnd"
CALL = "%result = OpFunctionCall %void %helper"
SUM = "%sum = OpIAdd %uint %u1 %u2"


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        (module(CALL, functions=HELPER), module(CALL), "%helper,"),
        (module(), module(CALL), "%helper,"),
        (module(SUM), module("%sum = OpIAdd %uint %x %y"), "%x and 1 other id,"),
    ],
    ids=["cut", "new call", "values"],
)
def test_a_whole_module_breaks(tmp_path, old, new, name):
    done = gate(tmp_path, old, new)
    assert done.returncode == 1 and f"now uses {name} which it does not define" in done.stdout
    assert gate(tmp_path, new, old).returncode == 0


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (SUM, f"{SUM}\n{CALL}"),
        (module(CALL), module(f"{SUM}\n{CALL}")),
        (module(), module(SUM, annotations='OpName %gone "gone"')),
    ],
    ids=["snippet", "undefined before", "only a name"],
)
def test_what_does_not_break(tmp_path, old, new):
    done = gate(tmp_path, old, new)
    assert done.returncode == 0 and "\n+" in done.stdout
