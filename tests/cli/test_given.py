"""`--given` and `--tolerance`, as far as the commands and the library have a part in them."""

import pytest

import spvdiff
from tests.support import compiled, needs, run
from tests.triage.support import LIT, folders

pytestmark = needs("glslang")


def kernel(value):
    source = "layout(binding = 0) buffer B { int v[]; } data; void main() { data.v[0] = %s; }"
    return compiled(source % value, stage="comp")


def test_the_printed_commands_repeat_both(tmp_path):
    folders(tmp_path, {f"{n}.spv": (kernel("data.v[1]"), kernel(n)) for n in range(10, 19)})
    report = run("old", "new", "--given=data.v[1]=1..5", "--tolerance=0", cwd=tmp_path).stdout
    assert "old new --prove --tolerance=0.0 '--given=data.v[1]=1..5' --group " in report


@pytest.mark.parametrize("tolerance", ["-1", "1.5", "nan"])
def test_a_tolerance_is_from_0_to_1(tolerance):
    done = run("a", "b", f"--tolerance={tolerance}")
    assert done.returncode == 2 and "--tolerance" in done.stderr
    with pytest.raises(ValueError, match="tolerance"):
        spvdiff.diff(LIT, LIT, tolerance=float(tolerance))
