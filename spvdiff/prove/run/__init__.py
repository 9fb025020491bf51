"""Running two programs as a GPU does, to find an input on which they differ.

A value is an array with one lane for each invocation of each input. Only this package uses numpy.
`search` uses `evaluator`, and both use `inputs`.
"""
