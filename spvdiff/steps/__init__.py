"""Following one module through the passes of an optimiser, or through a series of files."""
