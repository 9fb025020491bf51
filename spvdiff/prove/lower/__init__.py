"""Lowering SPIR-V to the language of `ir`, where spellings that mean the same become one.

What it does not know is an obstacle, or an intrinsic that equals only itself.
"""
