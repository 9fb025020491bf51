"""Comparing two trees of files, in folders or in git, and accepting the reviewed files."""
