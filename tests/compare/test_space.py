"""The id space that two modules share."""

from spvdiff.compare import space
from tests.support import module, parsed


def test_a_very_large_module_is_renumbered_alike_and_shares_what_is_equal(monkeypatch):
    old = parsed(module("%a = OpIAdd %uint %u1 %u2\n%b = OpIMul %uint %a %a"))
    new = parsed(module("%a = OpIAdd %uint %u1 %u2\n%c = OpNot %uint %a\n%b = OpIMul %uint %c %a"))
    old_ids = {name: id_ for id_, name in old.id_spellings.items()}
    new_to_old = {id_: old_ids[name] for id_, name in new.id_spellings.items() if name in old_ids}
    small = space.CommonSpace(old, new, new_to_old).new
    monkeypatch.setattr(space, "_VERY_LARGE", 0)
    large = space.CommonSpace(old, new, new_to_old).new

    assert space.are_spelled_alike(small.instructions, large.instructions)
    assert large.definitions[old_ids["a"]].ids is old.definitions[old_ids["a"]].ids
    assert large.definitions[old_ids["b"]].ids != old.definitions[old_ids["b"]].ids
    assert new.ids == new.id_spellings.keys()
