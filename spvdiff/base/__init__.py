"""Small tools that know nothing of SPIR-V, for every other package."""
