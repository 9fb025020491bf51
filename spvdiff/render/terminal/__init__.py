"""The formats for a terminal."""
