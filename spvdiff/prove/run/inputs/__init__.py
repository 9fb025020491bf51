"""The inputs of runs. An input is bytes at offsets of regions, as the outside sees them."""
