"""Pairing the items of two interfaces, and reporting how they differ."""
