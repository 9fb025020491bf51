"""Proofs that two modules compute the same, by evaluating them on symbols.

`terms` are the values. `conditions`, `algebra` and `memories` build them in normal forms. `walker`
turns a function into terms, `equality` compares two terms, and `pairing` matches the loops and the
effects of two functions. `claims` chooses what to prove, and `coverage` says what is left out.
"""
