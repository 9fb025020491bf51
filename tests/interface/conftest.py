"""Each module that a test gives to the rules also checks that they see no more than `code` says."""

from functools import cache

import pytest

from spvdiff.compare.space import CommonSpace
from spvdiff.interface import changes
from spvdiff.interface.code import VisibleCode, look_alike
from spvdiff.interface.model.module import ModuleInterface
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.instruction import Form, Instruction, operand_ids
from spvdiff.spirv.module import Module
from tests.interface.building import parse

_LABEL, _NAMING = parse("%1 = OpLabel\n%2 = OpCompositeConstruct %3 %4").instructions


@cache
def forms_of_code(prefixes):
    """A form for each opcode that starts with one of these, and that is no declaration."""
    declaring = ("OpType", "OpConstant", "OpDecorate", "OpMemberDecorate", "OpUntypedVariable")
    named = (s for s in load_grammar().core if s.name.startswith(prefixes))
    return {Form(s, ()) for s in named if not s.name.startswith(declaring)}


@pytest.fixture(autouse=True)
def rules_ask_only_for_watched_code(monkeypatch):
    """Whether or not the module has such an instruction, it would be found."""
    find = ModuleInterface.instructions_of

    def checked(side, *prefixes, where=None):
        forms = {form for form in forms_of_code(prefixes) if not where or where(form)}
        assert {form.name for form in forms - side.code.watched_among(forms)} == set()
        return find(side, *prefixes, where=where)

    monkeypatch.setattr(ModuleInterface, "instructions_of", checked)


def without_plain_code(module):
    """The module with as little code, and as few declarations, as leaves it looking alike."""
    visible, code = VisibleCode(module), []
    accesses = set(visible.built_in_accesses(module.functions))
    for function in module.functions:
        kept = [i for i in function.instructions if i in accesses]
        named = visible.named_by(function) - set(operand_ids(kept))
        naming = [Instruction(_NAMING.form, 0, (id_, id_)) for id_ in named]
        code += [*function.head, Instruction(_LABEL.form, 0, ()), *kept, *naming, *function.end]
    used = set(operand_ids(module.globals + code))
    declared = [i for i in module.globals if i.result in used or i.form in visible.declared_forms]
    hollow = Module(module.header, declared + code)
    hollow.only_used = set()  # the operands of what is kept have lost their definitions
    return hollow


@pytest.fixture(autouse=True)
def rules_see_no_plain_code(monkeypatch):
    """A rule that found plain code by itself would be skipped when only that code changes."""
    find = changes.interface_changes

    def checked(space, grammar):
        for module in (space.old, space.new):
            if module.functions and VisibleCode(module).are_plain(module):
                both = CommonSpace(module, without_plain_code(module), {i: i for i in module.ids})
                assert look_alike(both) and not find(both, grammar)
        return find(space, grammar)

    monkeypatch.setattr(changes, "interface_changes", checked)
    monkeypatch.setattr("tests.interface.building.interface_changes", checked)
