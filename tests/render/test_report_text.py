"""A report reads without a key."""

from tests.support import run
from tests.triage.support import AFTER, BEFORE, GOLDENS, folders, shader


def test_a_group_lists_the_patterns_that_other_groups_have_too(tmp_path):
    news = (shader("OpIMul", more=f"%n = {name} %uint %x") for name in ("OpNot", "OpSNegate"))
    trees = folders(
        tmp_path, {f"{n}.spvasm": (BEFORE, new) for n, new in enumerate([AFTER, *news])}
    )
    assert run(*trees).stdout.count("\n  $1 + $2 -> $1 * $2\n") == 3


def test_the_legend_has_the_blanks_that_occur_and_stat_says_what_broke():
    lines = run(GOLDENS / "old", GOLDENS / "new", "--stat").stdout.splitlines()
    assert "$1 is a value or a variable; # is a constant or a component" in lines
    assert any("moved from binding 1 to 2" in line and "sky.spv" in line for line in lines)


def test_the_legend_is_for_code_whatever_its_first_word(tmp_path):
    """The pattern starts as that of changed text does, and the text has the sign of a blank."""
    declared = "%pu = OpTypePointer Private %uint\n%texture = OpVariable %pu Private"
    old = shader(more="%n = OpLoad %uint %texture\nOpStore %texture %n", declarations=declared)
    new = shader(more="OpStore %texture CONSTANT", declarations=declared)
    pairs = {f"{id_}.spvasm": (old, new.replace("CONSTANT", f"%{id_}")) for id_ in ("u1", "u2")}
    pairs["text.spvasm"] = BEFORE + "\nwas\n", BEFORE + "\nT\n"
    lines = run(*folders(tmp_path, pairs), "--stat").stdout.splitlines()
    assert any("texture -> #" in line for line in lines)
    assert "# is a constant or a component" in lines


def test_a_rename_is_called_one(tmp_path):
    trees = folders(tmp_path, {"a.spvasm": (BEFORE, None), "b.spvasm": (None, BEFORE)})
    assert run(*trees).stdout.endswith("renamed: 1 file (1 renamed); 1 group\n")
