"""The small language that both the evaluator and the checker read.

A program is one graph of blocks, with every call inlined. Its values are typed scalars.
"""
