"""Facts about one module, each worked out in one place. Nothing here assumes that it is valid."""
