"""Proposing a one-to-one map between the ids of two modules."""
