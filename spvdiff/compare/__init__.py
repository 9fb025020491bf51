"""The strict comparison of two modules under an id map. Nothing here is fuzzy."""
