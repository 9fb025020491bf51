"""Comparing the edits of many files, and gathering the files into groups."""
