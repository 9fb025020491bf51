"""Instructions to statements, in a notation close to GLSL. It is for reading, and need not compile.

A function goes through `structure` (blocks to nested constructs), `coalescing` (phis to variables),
`idioms` and `inlining` (instructions to expressions), and `functions` (both sides alike).
`diff` lines the two sides' statements up, and accounts for every changed row.
"""
