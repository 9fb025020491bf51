"""Deciding whether NEW may stand for OLD. Only this package can make a pair `same` or `close`.

It evaluates programs on symbols, and checks the guesses that it is handed as data. A wrong guess
can only lose a proof.
"""
