"""Binaries that lie inside another file: in a container, a program's source or a hex dump."""
