"""What `--format markdown` says about a pair and about two folders."""

import shutil

from spvdiff.render.markdown.fitting import has_news
from tests.render.markdown.awkward import on_github
from tests.support import SHADERS, run

LIT, EDITED = SHADERS / "lit.spv", SHADERS / "lit-edited.spv"


def markdown(*args):
    return run(*args, "--format", "markdown").stdout


def folders(tmp_path, old, new):
    for side, files in (("old", old), ("new", new)):
        (tmp_path / side).mkdir()
        for name, source in files.items():
            shutil.copy(source, tmp_path / side / name)
    return tmp_path / "old", tmp_path / "new"


def test_a_pair_has_the_hunks_of_the_unified_diff():
    text = markdown(LIT, EDITED, "--color")
    unified = run(LIT, EDITED, "-s").stdout
    assert unified[unified.index("@@") :] in on_github(text).code
    parts = ["**SPIR-V: the interface differs**", "1 breaking interface change", "```diff"]
    assert sorted(parts, key=text.index) == parts and has_news(text)
    assert "<details" not in text and "| `ripple` |" not in text


def test_a_long_diff_is_folded_under_its_functions():
    text = markdown(LIT, EDITED, "--view=instructions", "-U40")
    assert text.index("| `ripple` |") < text.index("<details>") < text.index("```diff")


def test_stat_and_the_id_map():
    assert "```" not in markdown(LIT, EDITED, "--stat")
    assert "# id map: old -> new" in markdown(LIT, EDITED, "--with-id-map")


def test_only_identical_inputs_are_no_news(tmp_path):
    assert not has_news(markdown(LIT, LIT))
    text = markdown(*folders(tmp_path, {"a.spv": LIT}, {"a.spv": LIT}))
    assert text == "<!-- spvdiff: no changes -->\n\n**SPIR-V: no changes**\n"


def test_a_report_has_an_example_for_each_group(tmp_path):
    old = {"a.spv": LIT, "b.spv": LIT, "same.spv": LIT}
    text = markdown(*folders(tmp_path, old, {**old, "a.spv": EDITED, "b.spv": EDITED}))
    assert "**SPIR-V: the interface differs** (3 files: 2 interface, 1 identical;" in text
    parts = ["in 2 files, such as `a.spv`", "**`a.spv` and 1 more file** (interface; breaking)"]
    parts += ["```diff", "Other files:\n\n- `b.spv`"]
    assert sorted(parts, key=text.index) == parts and has_news(text)
    assert on_github(text).tags.count("pre") == 2 and "left out" not in text


def test_added_and_renamed_files_are_news(tmp_path):
    old, new = folders(tmp_path, {"a.spv": LIT}, {"b.spv": LIT})
    text = markdown(old, new)
    assert "files were renamed" in text and "`a.spv -> b.spv`" in text and has_news(text)
    shutil.copy(EDITED, new / "c.spv")
    assert "**SPIR-V: files were added**" in markdown(old, new)
