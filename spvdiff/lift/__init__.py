"""Instructions to statements, as typed trees (`nodes`). Only `present` turns those into text.

A function goes through `coalescing` (phis to variables), `idioms` and `inlining` (instructions to
expressions), `control_flow` (constructs to statements) and `functions` (both sides alike). `diff`
lines the two sides' statements up, and `accounting` checks that they show every changed row.
`excerpt` and `local` make a tree for one instruction, without lifting its function.
"""
