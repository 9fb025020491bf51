"""One module for each subcommand. `group.py` loads the `command` of the one that runs."""
