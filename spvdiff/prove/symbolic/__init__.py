"""Proofs that two modules compute the same, by evaluating them on symbols.

`terms` are the values, which `conditions`, `algebra` and `memories` build in normal forms. `walker`
turns a function into terms. `equality` compares two terms, and `pairing` matches the loops and the
effects of two functions. `prover` chooses what to prove, and `coverage` says what that speaks for.
"""
