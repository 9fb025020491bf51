"""Binaries that are written out inside another file, such as C arrays and hex dumps."""
