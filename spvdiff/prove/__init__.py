"""Whether two modules compute the same.

`lower` turns both into the language of `ir`. `check` proves them the same, with the help of
`guess`, and `run` looks for an input on which they differ. `verdict` puts that together.
"""
