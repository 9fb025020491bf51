"""What to try in a proof: how to read loops, which of them pair, and where to cut windows.

Nothing here is trusted. `check` verifies all that it proposes.
"""
