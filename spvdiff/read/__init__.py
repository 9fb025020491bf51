"""Bytes to modules: telling the forms apart, and a reader for each."""
