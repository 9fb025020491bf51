"""Finding the edits of one file: its changes, each cut down to a local pattern."""
