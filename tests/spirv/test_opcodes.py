"""The families of opcodes agree with the grammar."""

from spvdiff.spirv import opcodes
from spvdiff.spirv.grammar import load_grammar

SIGNATURES = list(load_grammar().core)


def test_families_hold_only_main_names():
    families = [value for value in vars(opcodes).values() if isinstance(value, frozenset)]
    assert families
    assert frozenset().union(*families) <= {signature.name for signature in SIGNATURES}


def test_atomics_are_the_class_of_the_grammar():
    atomics = {s.name for s in SIGNATURES if s.category == "Atomic"}
    assert {s.name for s in SIGNATURES if opcodes.is_atomic(s.name)} == atomics
