"""The SPIR-V format, and the one model of a module: types, constants, annotations and uses."""
