"""Whether two modules compute the same.

`machine` runs an entry point on `inputs`, with the table of `operations`. `search` looks for an
input on which two differ, `trials` makes sure of it, and `parting` finds where the runs part.
`verdict` puts that together for two modules.
"""
